"""Engines for plain programs.

Each engine has a thread that runs trio, so it is looked after between calls, whatever loop the caller has.
A call crosses to that thread once and its answer crosses back once; no task is started for it.
"""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any, Self

import trio

from bridge.api.connection import Command, Connection, OptionValue, adapter_for, connect, log_for
from bridge.api.engine import BaseEngine, check, result_of
from bridge.api.host import Ticket
from bridge.api.values import Clock, Limit, Move, Result, Variation
from bridge.games.base import Position
from bridge.settings.adapter import Adapter

_LONGEST_WAIT = 0.1 if sys.platform == "win32" else None  # there, Ctrl-C does not interrupt a lock


class _Loop:
    """The thread of one engine."""

    def __init__(self, adapter: Adapter) -> None:
        self._started: Future[tuple[Connection, trio.lowlevel.TrioToken]] = Future()
        self._closing = trio.Event()
        # A daemon, so that an engine which was never closed cannot keep the program from ending.
        self._thread = threading.Thread(target=self._run, args=(adapter,), name="sei-bridge", daemon=True)

    def _run(self, adapter: Adapter) -> None:
        try:
            trio.run(self._serve, adapter)
        except BaseException as error:
            if self._started.done():
                raise
            self._started.set_exception(error)

    async def _serve(self, adapter: Adapter) -> None:
        with log_for(adapter) as log:
            async with connect(adapter, log) as connection:
                self._started.set_result((connection, trio.lowlevel.current_trio_token()))
                await self._closing.wait()

    def start(self) -> None:
        self._thread.start()
        self._connection, self._token = self._started.result()
        self.host = self._connection.host

    def call(self, method: Callable[..., None], *arguments: object) -> None:
        try:
            self._token.run_sync_soon(self._connection.call, method, *arguments)
        except trio.RunFinishedError:
            method(*arguments)  # it is refused, with the reason

    def close(self) -> None:
        if not self._thread.ident:
            return
        if not self._started.exception():
            with suppress(trio.RunFinishedError):
                self._started.result()[1].run_sync_soon(self._closing.set)
        self._thread.join()


class _Call:
    """A call to the host that threads can wait for."""

    def __init__(self, loop: _Loop) -> None:
        self.loop, self.changed = loop, threading.Condition()
        self.ticket = Ticket(self._wake)

    def _wake(self) -> None:
        with self.changed:
            self.changed.notify_all()

    def finish(self) -> Ticket:
        with self.changed:
            while not self.ticket.is_over:
                self.changed.wait(_LONGEST_WAIT)
        check(self.ticket)
        return self.ticket

    def abandon(self) -> None:
        if not self.ticket.is_over:
            self.loop.call(self.loop.host.abandon, self.ticket)


class Analysis:
    """A search under way. `for` gives each variation as the engine reports it."""

    def __init__(self, call: _Call) -> None:
        self._call = call

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Variation:
        ticket, changed = self._call.ticket, self._call.changed
        with changed:
            while not (ticket.is_over or ticket.variations):
                changed.wait(_LONGEST_WAIT)
            if ticket.variations:
                return ticket.variations.popleft()
        check(ticket)
        raise StopIteration

    def stop(self) -> None:
        """Ask the engine to finish, from any thread. Its last variations and its result still come."""
        loop = self._call.loop
        loop.call(loop.host.stop, self._call.ticket)

    def result(self) -> Result:
        """Wait for the end of the search. One with no limit ends only after `stop`."""
        return result_of(self._call.finish())


class Engine(BaseEngine):
    """An open engine. Calls from several threads are served in turn, and Ctrl-C in one stops its search."""

    def __init__(self, adapter: Adapter, options: Mapping[str, OptionValue]) -> None:
        self._loop = _Loop(adapter)
        try:
            self._loop.start()
            self._host = self._loop.host
            self._ask(self._host.open)
            self.configure(options)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ask the engine to quit, and return once its processes and our threads are gone."""
        self._loop.close()

    def _ask(self, method: Callable[..., None], *arguments: object) -> Ticket:
        call = _Call(self._loop)
        try:
            self._loop.call(method, call.ticket, *arguments)
            return call.finish()
        finally:
            call.abandon()

    def configure(self, options: Mapping[str, OptionValue | None]) -> None:
        """Set options, in this order, and wait until the engine is ready. None presses a button."""
        self._ask(self._host.configure, self._changes(options))

    def new_game(self, start: Position) -> None:
        """Say that another game begins, and wait until the engine is ready for it."""
        self._ask(self._host.new_game, self._rules_of(start))

    def play(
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
        return result_of(self._ask(self._host.search, question))

    @contextmanager
    def analyse(
        self,
        position: Position,
        limit: Limit | None = None,
        *,
        lines: int | None = None,
        moves: Iterable[Move | str] | None = None,
    ) -> Iterator[Analysis]:
        """Search until the limit, `stop` or the end of the block. With no limit, any other call stops it."""
        question = self._question(position, limit, None, lines, None, moves, streams=True)
        call = _Call(self._loop)
        try:
            self._loop.call(self._host.search, call.ticket, question)
            yield Analysis(call)
        finally:
            call.abandon()


def open_engine(
    command: Command,
    protocol: str | None = None,
    *,
    options: Mapping[str, OptionValue] | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Engine:
    """Start an engine and wait until it is ready. Use it in a `with` block, or call its `close`.

    `command` is a program, or a list of a program and its arguments; without a `protocol`, it is an adapter
    file. `options` are the engine's, and `settings` are any of an adapter's.
    """
    return Engine(adapter_for(command, protocol, settings), options or {})
