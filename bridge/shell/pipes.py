"""Reading and writing file descriptors without ever blocking the session.

trio's own streams switch tasks for each write. Here a write goes straight to the kernel, and only
what does not fit waits for a task. Files, terminals and Windows take the portable path, a thread.
"""

import os
import stat
import sys
from collections.abc import Callable
from math import inf
from typing import TypeVar

import trio

T = TypeVar("T")

_CHUNK = 32 << 10  # small enough that a flood cannot hold up a `ping`


def _pollable(fd: int) -> bool:
    mode = os.fstat(fd).st_mode
    return sys.platform != "win32" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))


async def in_thread(call: Callable[..., T], *arguments: object) -> T:
    return await trio.to_thread.run_sync(
        call, *arguments, abandon_on_cancel=True, limiter=trio.CapacityLimiter(1)
    )


async def read_all(fd: int, deliver: Callable[[bytes], None]) -> None:
    """Deliver what can be read, until its end."""
    pollable = _pollable(fd)
    while True:
        try:
            if pollable:
                await trio.lowlevel.wait_readable(fd)
                data = os.read(fd, _CHUNK)
            else:
                data = await in_thread(os.read, fd, _CHUNK)
        except BlockingIOError:
            await trio.sleep(0 if pollable else 0.01)
            continue
        except OSError:
            return
        if not data:
            return
        deliver(data)


class Outlet:
    """Once the other end is gone, `broken` is set and what is written is dropped."""

    def __init__(self, fd: int) -> None:
        self.broken = trio.Event()
        self._fd, self._pollable = fd, _pollable(fd)
        self._waiting = bytearray()
        self._wake = trio.Event()
        self._drained = trio.Event()
        self._was_blocking = self._pollable and os.get_blocking(fd)
        if self._pollable:
            os.set_blocking(fd, False)

    @property
    def backlog(self) -> int:
        return len(self._waiting)

    def write(self, data: bytes) -> None:
        if self._pollable and not self._waiting:
            data = data[self._try_write(data) :]
        if data:
            self._waiting += data
            self._wake.set()

    def _try_write(self, data: bytes) -> int:
        try:
            return os.write(self._fd, data)
        except BlockingIOError:
            return 0
        except OSError:
            self.broken.set()
            return len(data)

    async def run(self) -> None:
        try:
            while True:
                await self._wake.wait()
                while self._waiting:
                    chunk = bytes(self._waiting[:_CHUNK])
                    if self._pollable:
                        await trio.lowlevel.wait_writable(self._fd)
                        del self._waiting[: self._try_write(chunk)]
                    else:
                        del self._waiting[: await self._write_in_thread(chunk)]
                self._wake = trio.Event()
                self._drained.set()
        finally:
            if self._was_blocking:
                os.set_blocking(self._fd, True)  # the flag is shared with whoever else holds the pipe

    async def _write_in_thread(self, chunk: bytes) -> int:
        try:
            return await in_thread(os.write, self._fd, chunk)
        except OSError:
            self.broken.set()
            return len(chunk)

    async def drain(self, seconds: float = inf) -> None:
        with trio.move_on_after(seconds):
            if self._waiting:
                self._drained = trio.Event()
                await self._drained.wait()
