"""Engines for trio and asyncio programs."""

from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from typing import Any

import trio

from bridge.api.connection import Command, Connection, OptionValue, adapter_for, connect, log_for
from bridge.api.engine import BaseEngine
from bridge.api.host import ApiHost, Call, Subject
from bridge.api.thread import EngineThread
from bridge.api.values import Clock, Limit, Result, Variation
from bridge.api.waiting import checkpoint, checkpoint_if_cancelled
from bridge.games.base import Position
from bridge.log import Log
from bridge.settings.adapter import Adapter


class AsyncAnalysis:
    """A search under way. `async for` gives each variation as the engine reports it."""

    def __init__(self, connection: Connection, call: Call) -> None:
        self._connection, self._call = connection, call

    def __aiter__(self) -> "AsyncAnalysis":
        return self

    async def __anext__(self) -> Variation:
        variations = self._call.variations
        await self._call.wait(news=variations)
        if variations:
            return variations.popleft()
        raise StopAsyncIteration

    def stop(self) -> None:
        """Ask the engine to finish. Its last variations and its result still come."""
        self._connection.send(ApiHost.stop, self._call)

    async def result(self) -> Result:
        """Wait for the end of the search. One with no limit ends only after `stop`."""
        await self._call.wait()
        return self._call.result


class AsyncPondering:
    """A search on the opponent's time."""

    def __init__(self, connection: Connection, call: Call) -> None:
        self._connection, self._call = connection, call

    async def hit(self) -> Result:
        """The expected reply was played: start the clock, and wait for the move."""
        self._connection.send(ApiHost.hit, self._call)
        await self._call.wait()
        return self._call.result


class AsyncEngine(BaseEngine):
    """An open engine. Calls from several tasks are served in turn, and a cancelled one stops its search."""

    async def _ask(self, subject: Subject) -> Call:
        await checkpoint_if_cancelled()
        with self._connection.ask(subject) as call:
            await call.wait()
        return call

    async def configure(self, options: Mapping[str, OptionValue | None]) -> None:
        """Set options, in this order, and wait until the engine is ready. None presses a button."""
        await self._ask(self._changes(options))

    async def new_game(self, start: Position) -> None:
        """Say that another game begins, and wait until the engine is ready for it."""
        await self._ask(self._rules_of(start))

    async def play(
        self,
        position: Position,
        limit: Limit | None = None,
        *,
        clock: Clock | None = None,
        lines: int | None = None,
        elo: int | None = None,
        moves: Iterable[object] | None = None,
    ) -> Result:
        """A legal move, under a limit, a clock or both.

        `lines` is how many variations to give, `elo` weakens the engine, and `moves` are all it may choose.
        """
        return (await self._ask(self._search(position, limit, clock, lines, elo, moves))).result

    @asynccontextmanager
    async def analyse(
        self,
        position: Position,
        limit: Limit | None = None,
        *,
        lines: int | None = None,
        moves: Iterable[object] | None = None,
    ) -> AsyncIterator[AsyncAnalysis]:
        """Search until the limit, `stop` or the end of the block. With no limit, any other call stops it."""
        search = self._search(position, limit, None, lines, None, moves, is_analysis=True)
        await checkpoint()
        with self._connection.ask(search) as call:
            yield AsyncAnalysis(self._connection, call)

    @asynccontextmanager
    async def ponder(
        self,
        position: Position,
        limit: Limit | None = None,
        *,
        clock: Clock | None = None,
        lines: int | None = None,
        elo: int | None = None,
        moves: Iterable[object] | None = None,
    ) -> AsyncIterator[AsyncPondering]:
        """Begin `play` on the opponent's time, in the position after the reply that is expected.

        Call `hit` if that reply comes. The end of the block, or any other call before the hit, stops it.
        """
        search = self._search(position, limit, clock, lines, elo, moves, ponder=True)
        await checkpoint()
        with self._connection.ask(search) as call:
            yield AsyncPondering(self._connection, call)


async def _ready(connection: Connection, options: Mapping[str, OptionValue] | None) -> AsyncEngine:
    engine = AsyncEngine(connection)
    await engine.configure(options or {})
    return engine


@asynccontextmanager
async def open_adapter(
    adapter: Adapter, log: Log, options: Mapping[str, OptionValue] | None = None
) -> AsyncIterator[AsyncEngine]:
    """An engine in the caller's own trio. The bridge's commands, which have a log already, begin here."""
    await checkpoint_if_cancelled()
    async with connect(adapter, log) as connection:
        yield await _ready(connection, options)


@asynccontextmanager
async def _connect_from_asyncio(adapter: Adapter) -> AsyncIterator[Connection]:
    from asyncio import CancelledError

    thread = EngineThread(adapter)
    try:
        thread.start()
        await thread.opened.wait()
        yield thread.connection
    finally:
        thread.ask_to_end()
        cancelled = None
        while thread.is_running:  # as under trio, a cancellation waits until the engine is gone
            try:
                await thread.ended.wait()
            except CancelledError as error:
                cancelled = error
        thread.join()
        if cancelled:
            raise cancelled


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
    if trio.lowlevel.in_trio_task():
        with log_for(adapter) as log:
            async with open_adapter(adapter, log, options) as engine:
                yield engine
    else:
        async with _connect_from_asyncio(adapter) as connection:
            yield await _ready(connection, options)
