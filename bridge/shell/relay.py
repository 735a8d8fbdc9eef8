"""A session in a trio nursery, with its engine processes and its timer."""

import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

import trio

from bridge.core.engine_side import Launch
from bridge.core.host_side import Flow
from bridge.link import Pipe
from bridge.log import Log
from bridge.session import Session
from bridge.settings.adapter import Adapter
from bridge.shell.alarm import Alarm
from bridge.shell.child import Child
from bridge.shell.engines import Engines
from bridge.shell.pauses import PauseFinder, follow_job_control
from bridge.shell.pipes import Valve
from bridge.shell.signals import endings, status_after
from bridge.shell.spawn import Tree
from bridge.shell.stderr import StderrCopy

# Linux wakes the reader of a pipe on the writer's core, where it waits for us. Windows has no such call.
_give_way: Callable[[], None] = getattr(os, "sched_yield", lambda: None)


class Relay:
    """The host's end of a session: give it what the host sends, and it writes the answers to `host`."""

    def __init__(
        self,
        adapter: Adapter,
        host: Pipe,
        log: Log,
        engines: Engines,
        host_can_wait: bool,
        may_run_alone: bool,
        launch: Launch | None,
    ) -> None:
        self.status: int | None = None
        self.finished = trio.Event()
        self.host_valve = Valve()  # open while the session wants what the host sends
        self._engines, self._flow = engines, Flow()
        self._alarm = Alarm(self.tick)
        self._timekeeping = trio.CancelScope()
        self._seconds = trio.lowlevel.current_clock().current_time
        now = self._seconds()
        self._pauses = PauseFinder(now)
        self.session = Session(
            adapter,
            host,
            self._start_engine,
            log,
            now * 1000,
            host_can_wait=host_can_wait,
            may_run_alone=may_run_alone,
            launch=launch,
            give_way=_give_way,
        )

    def send(self, data: bytes) -> None:
        self.call(self.session.host_data, data)

    def close(self) -> None:
        """The host's input has ended."""
        self.call(self.session.host_closed)

    def tick(self) -> None:
        """A deadline has come, or the host has taken all its output."""
        self.call(self.session.tick)

    def call(self, method: Callable[..., None], *arguments: object) -> None:
        """Call a method of the session with the time, unless it is over. It hears of any pause first."""
        if self.status is not None:
            return
        now = self._seconds()
        if paused := self._pauses.find(now):
            self.session.resume(now * 1000, paused * 1000)
        method(now * 1000, *arguments)
        self._settle(now)

    def settle(self) -> None:
        """Follows a call to the session that was not made through `call`."""
        self._settle(self._seconds())

    def _settle(self, now: float) -> None:
        """After each call, the session may be over, want other input, or need its `tick` sooner."""
        session = self.session
        if session.flow != self._flow:
            self._flow = session.flow
            self._engines.follow(session.flow)
            self.host_valve.set(session.flow.reads_host)
        if session.status is not None:
            self.finish(session.status)
            return
        self._alarm.ring_by(self._pauses.plan(now, session.deadline / 1000))

    def finish(self, status: int) -> None:
        if self.status is None:
            self.status = status
            self.session.close()
            self.host_valve.set(True)  # a host that is stuck in a write could not read our last answers
            self._timekeeping.cancel()
            self.finished.set()

    async def keep_time(self) -> None:
        with self._timekeeping:
            await self._alarm.run()

    def _start_engine(self) -> Child:
        def heard(data: bytes) -> None:
            if child.ended and child is self._newest:
                self.session.engine_parting_words(data)
            elif data and not child.ended:
                self.call(self.session.engine_data, data)

        self._newest = child = self._engines.start(
            heard,
            lambda data: self.call(self.session.engine_stderr, data),
            lambda status: self.call(self.session.engine_ended, status),
        )
        return child


@asynccontextmanager
async def open_relay(
    adapter: Adapter,
    host: Pipe,
    log: Log,
    started: Tree | None = None,
    stderr: StderrCopy | None = None,
    host_can_wait: bool = False,
    may_run_alone: bool = False,
    launch: Launch | None = None,
) -> AsyncIterator[Relay]:
    """On leaving, also by cancellation, the engine has been asked to quit and is gone."""
    async with trio.open_nursery() as nursery:
        engines = Engines(adapter, log, nursery, started, stderr)
        try:
            relay = Relay(adapter, host, log, engines, host_can_wait, may_run_alone, launch)
            nursery.start_soon(relay.keep_time)
            try:
                yield relay
            finally:
                relay.finish(0)
            await engines.wait()
        finally:
            engines.hurry()


async def watch_signals(
    on_signal: Callable[[int], None], task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED
) -> None:
    """For a command, until cancelled. A signal that ends it is called back with the exit status."""
    async with trio.open_nursery() as nursery:
        nursery.start_soon(follow_job_control)
        if not (wanted := endings()):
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
            await nursery.start(watch_signals, interrupt)
            with work:
                statuses.append(await main())
            nursery.cancel_scope.cancel()

    trio.run(guarded)
    return statuses[0]
