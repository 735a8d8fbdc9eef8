"""A session in a trio nursery, with its engine processes and its timer."""

import errno
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

import trio

from bridge.link import Pipe
from bridge.log import Log
from bridge.session import Session
from bridge.settings.adapter import Adapter
from bridge.shell.alarm import Alarm
from bridge.shell.child import Child
from bridge.shell.pipes import Outlet, read_all
from bridge.shell.signals import endings, status_after
from bridge.shell.spawn import Tree, spawn

_LAST_OUTPUT = 5.0  # seconds that the last answers wait for a host that is not reading
_LAST_INPUT = 0.05  # seconds; a host that leaves in good order may close our output just before our input
_HOST_GONE = (errno.EPIPE, errno.ECONNRESET, errno.EINVAL)  # the last is what Windows says


class Relay:
    """The host's end of a session: give it what the host sends, and it writes the answers to `host`."""

    def __init__(self, adapter: Adapter, host: Pipe, log: Log, engines: "_Engines") -> None:
        self.status: int | None = None
        self.finished = trio.Event()
        self._alarm = Alarm(self._tick)
        self._timekeeping = trio.CancelScope()
        self._seconds = trio.lowlevel.current_clock().current_time

        def start_engine() -> Child:
            return engines.start(self._engine_data, self._engine_stderr, self._engine_ended)

        self.session = Session(adapter, host, start_engine, log, self._seconds() * 1000)

    def send(self, data: bytes) -> None:
        if self.status is None:
            self.session.host_data(self._seconds() * 1000, data)
            self.settle()

    def close(self) -> None:
        """The host's input has ended."""
        if self.status is None:
            self.session.host_closed(self._seconds() * 1000)
            self.settle()

    def _engine_data(self, data: bytes) -> None:
        if self.status is None:
            self.session.engine_data(self._seconds() * 1000, data)
            self.settle()

    def _engine_stderr(self, data: bytes) -> None:
        if self.status is None:
            self.session.engine_stderr(self._seconds() * 1000, data)
            self.settle()

    def _engine_ended(self, status: int | None) -> None:
        if self.status is None:
            self.session.engine_ended(self._seconds() * 1000, status)
            self.settle()

    def _tick(self) -> None:
        if self.status is None:
            self.session.tick(self._seconds() * 1000)
            self.settle()

    def settle(self) -> None:
        """Follows each call to the session: it may be over, or need its `tick` sooner."""
        if self.session.status is not None:
            self.finish(self.session.status)
        else:
            self._alarm.ring_by(self.session.deadline / 1000)

    def finish(self, status: int) -> None:
        if self.status is None:
            self.status = status
            self.session.close()
            self._timekeeping.cancel()
            self.finished.set()

    async def keep_time(self) -> None:
        with self._timekeeping:
            await self._alarm.run()


class _Engines:
    """A session's processes. Cancellation does not reach them, so each gets the grace that it was given."""

    def __init__(self, adapter: Adapter, nursery: trio.Nursery, started: Tree | None) -> None:
        self._adapter, self._nursery, self._started = adapter, nursery, started
        self._running: set[Child] = set()

    def start(
        self,
        on_stdout: Callable[[bytes], None],
        on_stderr: Callable[[bytes], None],
        on_end: Callable[[int | None], None],
    ) -> Child:
        settings = self._adapter.settings
        tree = self._started or spawn(self._adapter.command, settings.cwd, settings.env)
        self._started = None
        child = Child(tree, on_stdout, on_stderr, on_end)
        self._running.add(child)
        self._nursery.start_soon(self._run, child)
        return child

    async def _run(self, child: Child) -> None:
        with trio.CancelScope(shield=True):
            await child.run()
        self._running.remove(child)

    def end_the_rest(self) -> None:
        for child in self._running:
            if not child.ended:
                child.end(grace_ms=0)


@asynccontextmanager
async def open_relay(
    adapter: Adapter, host: Pipe, log: Log, started: Tree | None = None
) -> AsyncIterator[Relay]:
    """On leaving, also by cancellation, the engine has been asked to quit and is gone."""
    async with trio.open_nursery() as nursery:
        engines = _Engines(adapter, nursery, started)
        try:
            relay = Relay(adapter, host, log, engines)
            nursery.start_soon(relay.keep_time)
            try:
                yield relay
            finally:
                relay.finish(0)
        finally:
            engines.end_the_rest()


async def _watch_signals(
    on_signal: Callable[[int], None], task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED
) -> None:
    """Calls back with the exit status."""
    wanted = endings()
    if not wanted:
        task_status.started()
        return
    with trio.open_signal_receiver(*wanted) as signals:
        task_status.started()
        async for number in signals:
            on_signal(status_after(number))


def run_tool(main: Callable[[], Awaitable[int]]) -> int:
    """Run a command that starts engines, so that a signal cancels it and they are reaped."""
    statuses = []
    work = trio.CancelScope()

    def interrupt(status: int) -> None:
        statuses.append(status)
        work.cancel()

    async def guarded() -> None:
        async with trio.open_nursery() as nursery:
            await nursery.start(_watch_signals, interrupt)
            with work:
                statuses.append(await main())
            nursery.cancel_scope.cancel()

    trio.run(guarded)
    return statuses[0]


async def run_on_stdio(adapter: Adapter, log: Log, started: Tree | None, held: list[int]) -> int:
    """`held` has the exit statuses of the signals that came before we could act on them."""
    output = Outlet(1)
    last_output = trio.CancelScope()

    async def listen() -> None:
        await read_all(0, relay.send)
        relay.close()

    async def watch_output() -> None:
        await output.broken.wait()
        if not output.error:
            await trio.sleep(_LAST_INPUT)
        relay.finish(1)

    def interrupt(status: int) -> None:
        relay.finish(status)
        last_output.cancel()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(output.run)
        nursery.start_soon(output.watch_reader)
        async with open_relay(adapter, output, log, started) as relay:
            await nursery.start(_watch_signals, interrupt)
            for status in held:
                interrupt(status)
            nursery.start_soon(listen)
            nursery.start_soon(watch_output)
            await relay.finished.wait()
        with last_output, trio.move_on_after(_LAST_OUTPUT):
            await output.drain()
        nursery.cancel_scope.cancel()
    if output.error and output.error.errno not in _HOST_GONE:
        log.error(f"cannot write the output: {output.error.strerror}")
    return relay.status or (1 if output.error else 0)
