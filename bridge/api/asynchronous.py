"""Engines for trio programs."""

from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import asynccontextmanager
from typing import Any

import trio

from bridge.api.connection import Command, Connection, OptionValue, adapter_for, connect, log_for
from bridge.api.engine import BaseEngine, check, result_of
from bridge.api.host import Ticket
from bridge.api.values import Clock, Limit, Move, Result, Variation
from bridge.games.base import Position
from bridge.log import Log
from bridge.settings.adapter import Adapter


class _Call:
    """A call to the host that tasks can wait for."""

    def __init__(self, connection: Connection, method: Callable[..., None], *arguments: object) -> None:
        self.connection, self.waiting = connection, trio.lowlevel.ParkingLot()
        self.ticket = Ticket(self.waiting.unpark_all)
        connection.call(method, self.ticket, *arguments)

    async def finish(self) -> Ticket:
        if self.ticket.is_over:
            await trio.lowlevel.checkpoint()
        while not self.ticket.is_over:
            await self.waiting.park()
        check(self.ticket)
        return self.ticket

    def abandon(self) -> None:
        if not self.ticket.is_over:
            self.connection.call(self.connection.host.abandon, self.ticket)


class AsyncAnalysis:
    """A search under way. `async for` gives each variation as the engine reports it."""

    def __init__(self, call: _Call) -> None:
        self._call = call

    def __aiter__(self) -> "AsyncAnalysis":
        return self

    async def __anext__(self) -> Variation:
        ticket = self._call.ticket
        await trio.lowlevel.checkpoint()
        while not (ticket.variations or ticket.is_over):
            await self._call.waiting.park()
        if ticket.variations:
            return ticket.variations.popleft()
        check(ticket)
        raise StopAsyncIteration

    def stop(self) -> None:
        """Ask the engine to finish. Its last variations and its result still come."""
        connection = self._call.connection
        connection.call(connection.host.stop, self._call.ticket)

    async def result(self) -> Result:
        """Wait for the end of the search. One with no limit ends only after `stop`."""
        return result_of(await self._call.finish())


class AsyncEngine(BaseEngine):
    """An open engine. Calls from several tasks are served in turn, and a cancelled one stops its search."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._host = connection, connection.host

    async def _ask(self, method: Callable[..., None], *arguments: object) -> Ticket:
        await trio.lowlevel.checkpoint_if_cancelled()
        call = _Call(self._connection, method, *arguments)
        try:
            return await call.finish()
        finally:
            call.abandon()

    async def configure(self, options: Mapping[str, OptionValue | None]) -> None:
        """Set options, in this order, and wait until the engine is ready. None presses a button."""
        await self._ask(self._host.configure, self._changes(options))

    async def new_game(self, start: Position) -> None:
        """Say that another game begins, and wait until the engine is ready for it."""
        await self._ask(self._host.new_game, self._rules_of(start))

    async def play(
        self,
        position: Position,
        limit: Limit | None = None,
        *,
        clock: Clock | None = None,
        lines: int | None = None,
        elo: int | None = None,
        moves: Iterable[Move | str] | None = None,
    ) -> Result:
        """A legal move, under a limit, a clock or both.

        `lines` is how many variations to give, `elo` weakens the engine, and `moves` are all it may choose.
        """
        question = self._question(position, limit, clock, lines, elo, moves, streams=False)
        return result_of(await self._ask(self._host.search, question))

    @asynccontextmanager
    async def analyse(
        self,
        position: Position,
        limit: Limit | None = None,
        *,
        lines: int | None = None,
        moves: Iterable[Move | str] | None = None,
    ) -> AsyncIterator[AsyncAnalysis]:
        """Search until the limit, `stop` or the end of the block. With no limit, any other call stops it."""
        question = self._question(position, limit, None, lines, None, moves, streams=True)
        await trio.lowlevel.checkpoint()
        call = _Call(self._connection, self._host.search, question)
        try:
            yield AsyncAnalysis(call)
        finally:
            call.abandon()


@asynccontextmanager
async def open_adapter(
    adapter: Adapter, log: Log, options: Mapping[str, OptionValue] | None = None
) -> AsyncIterator[AsyncEngine]:
    """For the bridge's own commands, which have an adapter and a log already."""
    await trio.lowlevel.checkpoint_if_cancelled()
    async with connect(adapter, log) as connection:
        engine = AsyncEngine(connection)
        await engine._ask(connection.host.open)
        await engine.configure(options or {})
        yield engine


@asynccontextmanager
async def open_async_engine(
    command: Command,
    protocol: str | None = None,
    *,
    options: Mapping[str, OptionValue] | None = None,
    settings: Mapping[str, Any] | None = None,
) -> AsyncIterator[AsyncEngine]:
    """Start an engine, as `open_engine` does. However the block is left, its processes are gone."""
    adapter = adapter_for(command, protocol, settings)
    with log_for(adapter) as log:
        async with open_adapter(adapter, log, options) as engine:
            yield engine
