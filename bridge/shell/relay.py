"""A session in a trio nursery, with its engine processes and its timer."""

import signal
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import trio

from bridge.link import Pipe
from bridge.log import Log
from bridge.session import Session
from bridge.settings.adapter import Adapter
from bridge.shell.child import Child
from bridge.shell.pipes import Outlet, read_all
from bridge.shell.spawn import Popen, spawn

_LAST_OUTPUT = 5.0  # how long the last answers wait for a host that is not reading


class Relay:
    """The host's end of a session: give it what the host sends, and it writes the answers to `host`."""

    def __init__(
        self, adapter: Adapter, host: Pipe, log: Log, engines: trio.Nursery, started: Popen | None
    ) -> None:
        self.status: int | None = None
        self.finished = trio.Event()
        self._adapter, self._engines, self._started = adapter, engines, started
        self._alarm = trio.CancelScope()
        self._armed = 0.0
        self._now = trio.lowlevel.current_clock().current_time
        self.session = Session(adapter, host, self._spawn, log, self._now() * 1000)
        self.send = partial(self._deliver, Session.host_data)
        self.close = partial(self._deliver, Session.host_closed)

    def _spawn(self) -> Child:
        settings = self._adapter.settings
        process, self._started = (
            self._started or spawn(self._adapter.command, settings.cwd, settings.env),
            None,
        )
        handlers = (Session.engine_data, Session.engine_stderr, Session.engine_ended)
        child = Child(process, *(partial(self._deliver, handler) for handler in handlers))
        self._engines.start_soon(child.run)
        return child

    def _deliver(self, handler: Callable[..., None], *arguments: Any) -> None:
        session = self.session
        if self.status is None:
            handler(session, self._now() * 1000, *arguments)
            if session.status is not None:
                self.finish(session.status)
            # An alarm that rings early costs less than moving it for every request.
            elif (deadline := session.deadline) < self._armed:
                self._armed, self._alarm.deadline = deadline, deadline / 1000

    def finish(self, status: int) -> None:
        if self.status is None:
            self.status = status
            self.session.close()
            self.finished.set()

    async def keep_time(self) -> None:
        while self.status is None:
            self._deliver(Session.tick)
            self._armed = self.session.deadline
            with trio.CancelScope(deadline=self._armed / 1000) as self._alarm:
                await self.finished.wait()


@asynccontextmanager
async def open_relay(
    adapter: Adapter, host: Pipe, log: Log, started: Popen | None = None
) -> AsyncIterator[Relay]:
    """On leaving, the engine has been asked to quit and is gone."""
    async with trio.open_nursery() as nursery:
        relay = Relay(adapter, host, log, nursery, started)
        nursery.start_soon(relay.keep_time)
        try:
            yield relay
        finally:
            relay.finish(0)


async def until_signal(
    on_signal: Callable[[int], None], task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED
) -> None:
    """Calls back with the exit status that a shell would report."""
    endings = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    with trio.open_signal_receiver(*endings) as signals:
        task_status.started()
        async for number in signals:
            on_signal(128 + number)


def run_tool(main: Callable[[], Awaitable[int]]) -> int:
    """Run a command that starts engines, so that a signal cancels it and they are reaped."""

    async def guarded() -> int:
        statuses = []
        async with trio.open_nursery() as nursery:
            with trio.CancelScope() as scope:

                def interrupt(status: int) -> None:
                    statuses.append(status)
                    scope.cancel()

                await nursery.start(until_signal, interrupt)
                statuses.append(await main())
            nursery.cancel_scope.cancel()
        return statuses[0]

    return trio.run(guarded)


async def run_on_stdio(adapter: Adapter, log: Log, started: Popen | None) -> int:
    output = Outlet(1)

    async def listen() -> None:
        await read_all(0, relay.send)
        relay.close()

    async def watch_output() -> None:
        await output.broken.wait()
        relay.finish(1)

    def interrupt(status: int) -> None:
        relay.finish(status)
        last_output.cancel()

    last_output = trio.CancelScope()
    async with trio.open_nursery() as nursery:
        nursery.start_soon(output.run)
        async with open_relay(adapter, output, log, started) as relay:
            await nursery.start(until_signal, interrupt)
            nursery.start_soon(listen)
            nursery.start_soon(watch_output)
            await relay.finished.wait()
        with last_output:
            await output.drain(_LAST_OUTPUT)
        nursery.cancel_scope.cancel()
    return relay.status or int(output.broken.is_set())
