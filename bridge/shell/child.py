"""The one owner of an engine process: it feeds it, drains it, and reaps it on every path."""

import threading
from collections.abc import Callable
from contextlib import suppress

import trio

from bridge.shell.pipes import Outlet, read_all
from bridge.shell.spawn import Tree

_LAST_WORDS = 0.05  # seconds between its exit and the end of its output, whichever comes first
_REAPING = 1.0  # seconds; a process that we may not kill, such as one behind `sudo`, must not hang us


class _Errand:
    """A blocking call in a thread that ends with it. trio's own threads would linger for ten seconds."""

    def __init__(self, call: Callable[[], object]) -> None:
        self._done = trio.Event()
        self._thread = threading.Thread(
            target=self._run, args=(call, trio.lowlevel.current_trio_token()), daemon=True
        )
        self._thread.start()

    def _run(self, call: Callable[[], object], token: trio.lowlevel.TrioToken) -> None:
        try:
            call()
        finally:
            with suppress(trio.RunFinishedError):
                token.run_sync_soon(self._done.set)

    async def wait(self) -> None:
        await self._done.wait()
        self._thread.join()


class Child:
    """A started engine. `on_end` hears of an end that nobody asked for, with the exit status if any."""

    def __init__(
        self,
        tree: Tree,
        on_stdout: Callable[[bytes], None],
        on_stderr: Callable[[bytes], None],
        on_end: Callable[[int | None], None],
    ) -> None:
        self.ended = False  # whether `end` has been called
        self.exited = trio.Event()
        self._tree = tree
        self._on_stdout, self._on_stderr, self._on_end = on_stdout, on_stderr, on_end
        self._input = Outlet(tree.stdin.fileno())
        self._input_over = trio.Event()
        self._stdout_closed, self._stderr_closed = trio.Event(), trio.Event()
        self._over = trio.Event()
        self._life = trio.CancelScope()

    @property
    def backlog(self) -> int:
        return self._input.backlog

    def write(self, data: bytes) -> None:
        if not self._input_over.is_set():
            self._input.write(data)

    def close_input(self) -> None:
        """What has been written still goes first."""
        self._input_over.set()

    def cpu_ms(self) -> float:
        import psutil  # only a silent engine needs it

        seconds = 0.0
        for process in self._tree.members():
            with suppress(psutil.Error):
                times = process.cpu_times()
                seconds += times.user + times.system + times.children_user + times.children_system
        return seconds * 1000

    def end(self, grace_ms: float) -> None:
        """A second call can shorten the grace, but not lengthen it."""
        self.ended = True
        self.close_input()
        self._over.set()
        self._life.deadline = min(self._life.deadline, trio.current_time() + grace_ms / 1000)

    @trio.lowlevel.enable_ki_protection
    async def run(self) -> None:
        """Returns once the whole tree is gone. Cancelling it kills the engine with no grace."""
        process = self._tree.process
        assert process.stdout and process.stderr
        reaping = _Errand(process.wait)
        try:
            with self._life:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._feed)
                    nursery.start_soon(self._read_stdout, process.stdout.fileno())
                    nursery.start_soon(self._read_stderr, process.stderr.fileno())
                    nursery.start_soon(self._watch, reaping)
                    await self._wait_for_the_end()
                    nursery.cancel_scope.cancel()
        finally:
            self.close_input()
            with trio.CancelScope(shield=True):
                await _Errand(self._tree.kill).wait()
                with trio.move_on_after(_REAPING):
                    await reaping.wait()
            for pipe in (self._tree.stdin, process.stdout, process.stderr):
                pipe.close()

    async def _wait_for_the_end(self) -> None:
        await self._over.wait()
        if not self.ended:
            with trio.move_on_after(_LAST_WORDS):
                for event in (self.exited, self._stdout_closed, self._stderr_closed):
                    await event.wait()
        if not self.ended:
            self._on_end(self._tree.process.returncode)
        if self.ended:
            await self.exited.wait()  # the grace is the deadline of `_life`

    async def _feed(self) -> None:
        await self._input.run_until(self._input_over)
        self._tree.stdin.close()

    async def _read_stdout(self, fd: int) -> None:
        await read_all(fd, self._heard_stdout)
        self._stdout_closed.set()
        self._over.set()

    async def _read_stderr(self, fd: int) -> None:
        await read_all(fd, self._heard_stderr)
        self._stderr_closed.set()

    def _heard_stdout(self, data: bytes) -> None:
        if not self.ended:
            self._on_stdout(data)

    def _heard_stderr(self, data: bytes) -> None:
        if not self.ended:
            self._on_stderr(data)

    async def _watch(self, reaping: _Errand) -> None:
        await reaping.wait()
        # A wrapper such as `setsid --fork` exits at once, and leaves the pipes to the engine.
        if self._tree.process.returncode == 0 and not self._tree.stdin.closed and self._input.is_read():
            await self._stdout_closed.wait()
        self.exited.set()
        self._over.set()
