"""The one owner of an engine process: it feeds it, drains it, and reaps it on every path."""

from collections.abc import Callable
from contextlib import suppress

import trio

from bridge.shell.pipes import Outlet, in_thread, read_all
from bridge.shell.spawn import Popen, kill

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
        self._ended = False
        self._grace_ms = 0.0
        self.exited = trio.Event()

    @property
    def backlog(self) -> int:
        return self._input.backlog

    def write(self, data: bytes) -> None:
        if not self._feeding.cancel_called:
            self._input.write(data)

    def close_input(self) -> None:
        self._feeding.cancel()

    def cpu_ms(self) -> float:
        import psutil  # only a silent engine needs it

        seconds = 0.0
        with suppress(psutil.Error):
            root = psutil.Process(self._process.pid)
            for process in (root, *root.children(recursive=True)):
                with suppress(psutil.Error):
                    times = process.cpu_times()
                    seconds += times.user + times.system + times.children_user + times.children_system
        return seconds * 1000

    def end(self, grace_ms: float) -> None:
        self._ended, self._grace_ms = True, grace_ms
        self._over.set()
        if not grace_ms:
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
                with trio.move_on_after(self._grace_ms / 1000):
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
