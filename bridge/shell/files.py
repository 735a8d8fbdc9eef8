"""Writing to files whole or not at all, so that a full disk leaves nothing cut short."""

import errno
import os
import select
import sys
from contextlib import suppress
from io import FileIO

from bridge.errors import BridgeError

if sys.platform == "win32":
    import ctypes
    import msvcrt
    from ctypes import wintypes

    _FILE_APPEND_DATA, _SHARE_READ_AND_WRITE, _OPEN_ALWAYS = 4, 3, 4
    _create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
    _create_file.restype = wintypes.HANDLE

    def _opener(path: str, _flags: int) -> int:
        """There, `O_APPEND` is a seek and then a write, and another process can write in between."""
        handle = _create_file(path, _FILE_APPEND_DATA, _SHARE_READ_AND_WRITE, None, _OPEN_ALWAYS, 0, None)
        if handle == wintypes.HANDLE(-1).value:
            raise ctypes.WinError(ctypes.get_last_error())
        return msvcrt.open_osfhandle(handle, os.O_NOINHERIT)

else:
    _opener = None


def open_to_append(path: str) -> FileIO:
    """Each write goes to the end of the file, even while other processes append to it."""
    return FileIO(os.fspath(path), "a", opener=_opener)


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
        with open_to_append(path) as file:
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
