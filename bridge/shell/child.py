"""The one owner of an engine process: it feeds it, drains it, and reaps it on every path."""

from collections.abc import Callable

import trio

from bridge.shell.pipes import Outlet, in_thread, read_all
from bridge.shell.spawn import Popen, kill

_QUIT_WAIT = 0.4
_LAST_WORDS = 0.05  # between its exit and the end of its output, whichever comes first


class Child:
    def __init__(
        self,
        process: Popen,
        on_stdout: Callable[[bytes], None],
        on_stderr: Callable[[bytes], None],
        on_end: Callable[[int | None], None],
    ) -> None:
        assert process.stdin and process.stdout and process.stderr
        self._process = process
        self._pipes = process.stdin, process.stdout, process.stderr
        self._on_stdout, self._on_stderr, self._on_end = on_stdout, on_stderr, on_end
        self._input = Outlet(process.stdin.fileno())
        self._feeding = trio.CancelScope()
        self._over = trio.Event()
        self._ended = self._gently = False
        self.exited = trio.Event()

    @property
    def backlog(self) -> int:
        return self._input.backlog

    def write(self, data: bytes) -> None:
        if not self._feeding.cancel_called:
            self._input.write(data)

    def close_input(self) -> None:
        self._feeding.cancel()

    def end(self, gently: bool) -> None:
        self._ended, self._gently = True, gently
        self._over.set()
        if not gently:
            kill(self._process)

    async def run(self) -> None:
        """Returns once the process and its group are gone."""
        stdin, stdout, stderr = self._pipes
        stdout_closed, stderr_closed = trio.Event(), trio.Event()

        async def feed() -> None:
            with self._feeding:
                await self._input.run()
            stdin.close()

        async def drain(fd: int, deliver: Callable[[bytes], None], closed: trio.Event) -> None:
            await read_all(fd, lambda data: None if self._ended else deliver(data))
            closed.set()
            if closed is stdout_closed:
                self._over.set()

        async def watch() -> None:
            await in_thread(self._process.wait)
            self.exited.set()
            self._over.set()

        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(feed)
                nursery.start_soon(drain, stdout.fileno(), self._on_stdout, stdout_closed)
                nursery.start_soon(drain, stderr.fileno(), self._on_stderr, stderr_closed)
                nursery.start_soon(watch)
                await self._over.wait()
                if not self._ended:
                    with trio.move_on_after(_LAST_WORDS):
                        for event in (self.exited, stdout_closed, stderr_closed):
                            await event.wait()
                if not self._ended:
                    self._on_end(self._process.returncode)
                with trio.move_on_after(_QUIT_WAIT if self._gently else 0):
                    await self._input.drain()
                    self.close_input()
                    await self.exited.wait()
                nursery.cancel_scope.cancel()
        finally:
            kill(self._process)
            with trio.move_on_after(1, shield=True):
                await in_thread(self._process.wait)
            for pipe in self._pipes:
                pipe.close()
