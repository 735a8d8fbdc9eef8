"""Printing for `check` and `init`, where a full disk or a closed output is a message like any other."""

import os
import stat
import sys
from contextlib import suppress

from bridge.errors import BridgeError, printable


def write_stdout(data: bytes) -> None:
    """Write all of it. A file that cannot take it is left as it was, since half of it could mislead."""
    if sys.stdout is None:
        raise BridgeError("cannot write the output: it is closed")
    fd = sys.stdout.fileno()
    before, written = os.fstat(fd), 0
    try:
        while written < len(data):
            written += os.write(fd, data[written:])
    except BrokenPipeError:
        raise  # the reader has seen enough, which needs no message
    except OSError as error:
        if written and stat.S_ISREG(before.st_mode):
            with suppress(OSError):
                os.ftruncate(fd, before.st_size)
        raise BridgeError(f"cannot write the output: {error.strerror}") from None


def say(line: str) -> None:
    encoding = sys.stdout.encoding if sys.stdout else "utf-8"
    write_stdout(f"{printable(line)}\n".encode(encoding, "backslashreplace"))


def progress(line: str) -> None:
    """A line on stderr. The work goes on if nobody can read it."""
    if sys.stderr:
        with suppress(OSError):
            os.write(
                sys.stderr.fileno(), f"{printable(line)}\n".encode(sys.stderr.encoding, "backslashreplace")
            )
