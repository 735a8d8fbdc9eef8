"""The one owner of an engine process: it feeds it, drains it, and reaps it on every path."""

from collections.abc import Callable
from math import inf

import trio

from bridge.shell.activity import CpuMeter, WorkMeter
from bridge.shell.errand import Errand
from bridge.shell.pipes import Outlet, Valve, is_readable, read_all
from bridge.shell.spawn import Tree

_EXITING = 0.25  # seconds from the end of its output to its exit status
_LAST_WORDS = 0.05  # seconds from its exit to the end of its output, which a helper may hold open
_LAST_ROUNDS = 10  # of that wait; each reads a chunk at least, and a helper may print without end
_REAPING = 1.0  # seconds; a process that we may not kill, such as one behind `sudo`, must not hang us
_LOOK_MS = 250  # between two looks at an engine that should exit
_LONGEST_REST_MS = 10_000  # one that sleeps, or waits for a server, shows no sign of work for a while


class Child:
    """A started engine. `on_end` hears of an end that nobody asked for, with the exit status if any.

    After `end`, only its output is still passed on. `on_stdout` gets empty data at the end of that.
    """

    def __init__(
        self,
        tree: Tree,
        on_stdout: Callable[[bytes], None],
        on_stderr: Callable[[bytes], None],
        on_end: Callable[[int | None], None],
    ) -> None:
        self.ended = False  # whether `end` has been called
        self.exited = trio.Event()  # by itself
        self.waited_ms = 0.0  # for its exit, since `end`
        self.killed: list[str] = []  # the names of the processes that were still there in the end
        self._tree = tree
        self._on_stdout, self._on_stderr, self._on_end = on_stdout, on_stderr, on_end
        self._input = Outlet(tree.stdin.fileno())
        self._stdout_valve = Valve()
        self._stdout_closed, self._stderr_closed = trio.Event(), trio.Event()
        self._over = trio.Event()
        self._cpu = CpuMeter(tree)
        self._grace_ms = self._busy_ms = inf

    @property
    def pid(self) -> int:
        return self._tree.process.pid

    @property
    def backlog(self) -> int:
        return self._input.backlog

    def write(self, data: bytes) -> None:
        if not self._input.is_closed:
            self._input.write(data)

    def close_input(self) -> None:
        """What has been written still goes first."""
        self._input.close()

    def set_reading(self, wanted: bool) -> None:
        """Whether its stdout is read. That of an ended engine always is, so that it can exit."""
        self._stdout_valve.set(wanted or self.ended)

    def cpu_ms(self) -> float:
        return self._cpu.read_ms()

    def end(self, grace_ms: float, busy_ms: float = 0) -> None:
        """It has `grace_ms` to exit, and up to `busy_ms` while it works. A second call only shortens."""
        self.ended = True
        self._grace_ms = min(self._grace_ms, self.waited_ms + grace_ms)
        self._busy_ms = min(self._busy_ms, self.waited_ms + max(grace_ms, busy_ms))
        self.close_input()
        self.set_reading(True)
        self._over.set()

    @trio.lowlevel.enable_ki_protection
    async def run(self) -> None:
        """Returns once the whole tree is gone. Cancelling it kills the engine with no grace."""
        process = self._tree.process
        assert process.stdout and process.stderr
        reaping = Errand(process.wait)
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._feed)
                nursery.start_soon(self._read_stdout, process.stdout.fileno())
                nursery.start_soon(self._read_stderr, process.stderr.fileno())
                nursery.start_soon(self._watch, reaping)
                nursery.start_soon(self._cpu.run)
                await self._over.wait()
                await self._hear_last_words(process.stdout.fileno())
                if not self.ended:
                    self._on_end(process.returncode)
                if self.ended:
                    await self._wait_for_exit()
                if self.exited.is_set():
                    await _read_the_rest(process.stdout.fileno(), self._stdout_closed)
                    await _read_the_rest(process.stderr.fileno(), self._stderr_closed)
                nursery.cancel_scope.cancel()
        finally:
            self.close_input()
            await Errand(self._kill).finish()
            with trio.move_on_after(_REAPING, shield=True):
                await reaping.wait()
            for pipe in (self._tree.stdin, process.stdout, process.stderr):
                pipe.close()

    async def _hear_last_words(self, stdout: int) -> None:
        """An end that nobody asked for is reported after all that the engine has printed."""
        if self.ended:
            return
        with trio.move_on_after(_EXITING):
            await self.exited.wait()
        await _read_the_rest(stdout, self._stdout_closed, self._stdout_valve)
        with trio.move_on_after(_LAST_WORDS):
            await self._stderr_closed.wait()

    async def _wait_for_exit(self) -> None:
        meter, worked_at = WorkMeter(self._tree), 0.0
        while not self.exited.is_set():
            allowed = min(max(self._grace_ms, worked_at + _LONGEST_REST_MS), self._busy_ms)
            if self.waited_ms >= allowed:
                return
            began = trio.current_time()
            with trio.move_on_after(min(allowed - self.waited_ms, _LOOK_MS) / 1000):
                await self.exited.wait()
                return
            if self._busy_ms > self._grace_ms and await meter.has_worked():
                worked_at = self.waited_ms + _LOOK_MS
            # If a look took much longer, we were suspended, and so was the engine.
            self.waited_ms += min((trio.current_time() - began) * 1000, 2 * _LOOK_MS)

    def _kill(self) -> None:
        self.killed = self._tree.kill()

    async def _feed(self) -> None:
        await self._input.run()
        self._tree.stdin.close()

    async def _read_stdout(self, fd: int) -> None:
        await read_all(fd, self._on_stdout, self._stdout_valve)
        self._on_stdout(b"")
        self._stdout_closed.set()
        self._over.set()

    async def _read_stderr(self, fd: int) -> None:
        await read_all(fd, self._on_stderr)
        self._stderr_closed.set()

    async def _watch(self, reaping: Errand) -> None:
        await reaping.wait()
        # A wrapper such as `setsid --fork` exits at once, and leaves the pipes to the engine.
        if self._tree.process.returncode == 0 and not self._tree.stdin.closed and self._input.is_read():
            await self._stdout_closed.wait()
        self.exited.set()
        self._over.set()


async def _read_the_rest(fd: int, closed: trio.Event, valve: Valve | None = None) -> None:
    """Wait until the task that reads this pipe has come to its end, or has had all that is in it."""
    for _ in range(_LAST_ROUNDS):
        if valve:
            await valve.wait()
        with trio.move_on_after(_LAST_WORDS):
            await closed.wait()
        if closed.is_set() or not (is_readable(fd) or (valve and not valve.is_open)):
            return
