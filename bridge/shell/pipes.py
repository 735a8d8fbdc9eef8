"""Reading and writing file descriptors without ever blocking the session.

trio's own streams switch tasks for each write. Here a write goes straight to the kernel, and only
what does not fit waits for a task. Files, terminals and Windows take the portable path, a thread.
"""

import os
import select
import stat
import sys
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import trio

T = TypeVar("T")

_CHUNK = 8 << 10  # small enough that a flood cannot hold up a `ping`
_RETRY = 0.01  # seconds, for a terminal that another program has made non-blocking


def _pollable(fd: int) -> bool:
    if sys.platform == "win32":
        return False
    status = os.fstat(fd)
    if sys.platform == "darwin" and stat.S_ISFIFO(status.st_mode):
        return not status.st_dev  # kqueue does not report the end of a named FIFO, which is on a device
    return stat.S_ISFIFO(status.st_mode) or stat.S_ISSOCK(status.st_mode)


def take_stdin() -> int:
    """The descriptor to read the standard input from. If a thread will read it, nothing else may find it.

    On Windows a waiting read blocks every other call on that pipe, and NumPy makes one as it is imported.
    """
    if _pollable(0):
        return 0
    own = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return own


async def _in_thread(call: Callable[..., T], *arguments: object) -> T:
    # A limiter of its own: trio's shared one has 40 places, and these calls block for as long as they like.
    limiter = trio.CapacityLimiter(1)
    return await trio.to_thread.run_sync(call, *arguments, abandon_on_cancel=True, limiter=limiter)


def _read(fd: int) -> bytes | None:
    """None if there is nothing yet. An error counts as the end."""
    try:
        return os.read(fd, _CHUNK)
    except BlockingIOError:
        return None
    except OSError:
        return b""


def is_readable(fd: int) -> bool:
    """Whether a pipe is known to hold something."""
    if sys.platform == "win32":
        return False
    poll = select.poll()
    poll.register(fd, select.POLLIN)
    return bool(poll.poll(0))


class Valve:
    """While it is closed, a stream is not read. Its writer then waits, as it would for any slow reader."""

    def __init__(self) -> None:
        self.is_open = True
        self._waiting = trio.lowlevel.ParkingLot()

    def set(self, is_open: bool) -> None:
        if is_open and not self.is_open:
            self._waiting.unpark_all()
        self.is_open = is_open

    async def wait(self) -> None:
        while not self.is_open:
            await self._waiting.park()


async def read_all(fd: int, deliver: Callable[[bytes], None], valve: Valve | None = None) -> None:
    """Deliver what can be read, until its end."""
    pollable = _pollable(fd)
    while True:
        if pollable:
            await trio.lowlevel.wait_readable(fd)
            data = _read(fd)
        elif (data := await _in_thread(_read, fd)) is None:
            await trio.sleep(_RETRY)
        if valve and not valve.is_open:
            await valve.wait()  # with one chunk in hand, since it may have closed while we waited for that
        if data:
            deliver(data)
        elif data is not None:
            return


class Outlet:
    """Writes to a descriptor. After a write fails, `broken` is set and what is written is dropped."""

    def __init__(self, fd: int, send: Callable[[bytes], int] | None = None, is_shared: bool = False) -> None:
        """A socket comes with its `send`, because on Windows it is no file.

        A shared descriptor is written in a thread, since other programs expect it to stay blocking.
        """
        self.on_drained: Callable[[], None] | None = None  # called when all that had to wait is written
        self.is_closed = False
        self.broken = trio.Event()
        self.error: OSError | None = None
        self._fd, self._pollable = fd, bool(send) or (not is_shared and _pollable(fd))
        self._send = send or partial(os.write, fd)
        self._waiting = bytearray()
        self._wake = trio.Event()
        self._drained = trio.lowlevel.ParkingLot()
        self._was_blocking = False
        if sys.platform != "win32" and self._pollable:
            self._was_blocking = os.get_blocking(fd)
            os.set_blocking(fd, False)

    @property
    def backlog(self) -> int:
        return len(self._waiting)

    def write(self, data: bytes) -> None:
        if self._pollable and not self._waiting:
            written = self._try_write(data)
            if written == len(data):
                return
            data = data[written:]
        self._waiting += data
        self._wake.set()

    def close(self) -> None:
        """Nothing more will be written. The descriptor is still its owner's to close."""
        self.is_closed = True
        self._wake.set()

    def _try_write(self, data: bytes) -> int:
        try:
            return self._send(data)
        except BlockingIOError:
            return 0
        except OSError as error:
            self._fail(error)
            return len(data)

    async def _write_in_thread(self, data: bytes) -> int:
        try:
            return await _in_thread(self._send, data)
        except BlockingIOError:
            await trio.sleep(_RETRY)
            return 0
        except OSError as error:
            self._fail(error)
            return len(data)

    def _fail(self, error: OSError) -> None:
        self.error = error
        self.broken.set()

    async def run(self) -> None:
        """Writes what had to wait, until it is cancelled, or closed with nothing left."""
        try:
            while self._waiting or not self.is_closed:
                await self._wake.wait()
                while self._waiting:
                    chunk = bytes(self._waiting[:_CHUNK])
                    if self._pollable:
                        await trio.lowlevel.wait_writable(self._fd)
                        written = self._try_write(chunk)
                    else:
                        written = await self._write_in_thread(chunk)
                    del self._waiting[:written]
                self._wake = trio.Event()
                self._drained.unpark_all()
                if self.on_drained:
                    self.on_drained()
        finally:
            if sys.platform != "win32" and self._was_blocking:
                os.set_blocking(self._fd, True)  # the flag is shared with whoever else holds the pipe

    async def drain(self) -> None:
        while self._waiting:
            await self._drained.park()

    def is_read(self) -> bool | None:
        """Whether anyone still holds the other end, or None where only a write can tell."""
        if sys.platform == "win32" or not self._pollable:
            return None
        poll = select.poll()
        poll.register(self._fd, select.POLLOUT)
        return not any(events & (select.POLLERR | select.POLLHUP) for _, events in poll.poll(0))

    async def watch_reader(self) -> None:
        """Sets `broken` when the other end is closed, even if nothing is being written."""
        if not self._pollable:
            return
        if sys.platform == "linux":
            with select.epoll() as hangups:
                hangups.register(self._fd, 0)  # with no event asked for, it reports only the end
                await trio.lowlevel.wait_readable(hangups.fileno())
        else:
            while self.is_read():
                await trio.sleep(1)
        self.broken.set()
