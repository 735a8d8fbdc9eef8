"""Printing for `check` and `init`. The command line turns a failed write into a message."""

import os
import sys
from contextlib import suppress

from bridge.errors import printable
from bridge.shell.files import write_whole


def write_stdout(data: bytes) -> None:
    """A file that cannot take all of it is left as it was, since half an adapter could pass for one."""
    with open(sys.stdout.fileno(), "wb", buffering=0, closefd=False) as stdout:
        write_whole(stdout, data)


def progress(line: str) -> None:
    """A line on stderr. The work goes on if nobody can read it."""
    with suppress(OSError):
        fd = sys.stderr.fileno()
        os.write(fd, f"{printable(line)}\n".encode(sys.stderr.encoding, "backslashreplace"))
