"""Writing to files whole or not at all, so that a full disk leaves nothing cut short."""

import errno
import os
import select
from contextlib import suppress
from io import FileIO

from bridge.errors import BridgeError


def write_whole(file: FileIO, data: bytes) -> None:
    """Add to an unbuffered file. If that fails half-way, take back the part written and raise OSError."""
    written = 0
    try:
        while written < len(data):
            count = file.write(data[written:])
            if count is None:  # a full pipe, which is non-blocking because it is also our stdout
                select.select([], [file], [])
            else:
                written += count
    except OSError:
        if written:
            with suppress(OSError):  # a pipe cannot take anything back
                file.seek(-written, os.SEEK_CUR)
                file.truncate()
        raise


def append_text(path: str, text: str) -> None:
    try:
        with open(path, "ab", buffering=0) as file:
            write_whole(file, text.encode(errors="replace"))
    except OSError as error:
        raise BridgeError(f"cannot write to {path}: {error.strerror}") from None


def write_program(path: str, data: bytes, replace: bool) -> None:
    """Write an executable file. What was at `path` stays until the new one is complete."""
    if not replace and os.path.lexists(path):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), path)
    draft = os.path.join(os.path.dirname(path), f".sei-bridge-{os.urandom(4).hex()}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o777)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())  # some file systems report a full disk only now
        os.replace(draft, path)
    finally:
        with suppress(OSError):
            os.unlink(draft)
