"""Engines for plain programs."""

import threading
import warnings
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

from bridge.api.connection import Command, Connection, OptionValue, adapter_for
from bridge.api.engine import BaseEngine
from bridge.api.host import ApiHost, Call, Subject
from bridge.api.thread import EngineThread
from bridge.api.values import Clock, Limit, Result, Variation
from bridge.games.base import Position
from bridge.settings.adapter import Adapter


class Analysis:
    """A search under way. `for` gives each variation as the engine reports it."""

    def __init__(self, engine: "Engine", connection: Connection, call: Call) -> None:
        self._engine = engine  # an engine that nothing refers to is closed
        self._connection, self._call = connection, call
        self._reading = threading.Lock()  # or another thread could take the variation that woke this one

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Variation:
        variations = self._call.variations
        with self._reading:
            self._call.block(news=variations)
            if variations:
                return variations.popleft()
        raise StopIteration

    def stop(self) -> None:
        """Ask the engine to finish, from any thread. Its last variations and its result still come."""
        self._connection.send(ApiHost.stop, self._call)

    def result(self) -> Result:
        """Wait for the end of the search. One with no limit ends only after `stop`."""
        self._call.block()
        return self._call.result


class Pondering:
    """A search on the opponent's time."""

    def __init__(self, engine: "Engine", connection: Connection, call: Call) -> None:
        self._engine = engine  # an engine that nothing refers to is closed
        self._connection, self._call = connection, call

    def hit(self) -> Result:
        """The expected reply was played: start the clock, and wait for the move."""
        self._connection.send(ApiHost.hit, self._call)
        self._call.block()
        return self._call.result


def _close_forgotten(thread: EngineThread, program: str) -> None:
    if thread.is_running:
        thread.ask_to_end()
        warnings.warn(f"the engine {program} was never closed", ResourceWarning, stacklevel=3)


class Engine(BaseEngine):
    """An open engine. Calls from several threads are served in turn, and Ctrl-C in one stops its search."""

    def __init__(self, adapter: Adapter, options: Mapping[str, OptionValue] | None) -> None:
        self._thread = thread = EngineThread(adapter)
        # At the program's end the threads are closed all at once, and with no warning.
        weakref.finalize(self, _close_forgotten, thread, adapter.command[0]).atexit = False
        try:
            thread.start()
            thread.opened.block()
            super().__init__(thread.connection)
            self.configure(options or {})
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ask the engine to quit, and return once its processes and our threads are gone."""
        self._thread.ask_to_end()
        self._thread.join()

    def _ask(self, subject: Subject) -> Call:
        with self._connection.ask(subject) as call:
            call.block()
        return call

    def configure(self, options: Mapping[str, OptionValue | None]) -> None:
        """Set options, in this order, and wait until the engine is ready. None presses a button."""
        self._ask(self._changes(options))

    def new_game(self, start: Position) -> None:
        """Say that another game begins, and wait until the engine is ready for it."""
        self._ask(self._rules_of(start))

    def play(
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
        return self._ask(self._search(position, limit, clock, lines, elo, moves)).result

    @contextmanager
    def analyse(
        self,
        position: Position,
        limit: Limit | None = None,
        *,
        lines: int | None = None,
        moves: Iterable[object] | None = None,
    ) -> Iterator[Analysis]:
        """Search until the limit, `stop` or the end of the block. With no limit, any other call stops it."""
        search = self._search(position, limit, None, lines, None, moves, is_analysis=True)
        with self._connection.ask(search) as call:
            yield Analysis(self, self._connection, call)

    @contextmanager
    def ponder(
        self,
        position: Position,
        limit: Limit | None = None,
        *,
        clock: Clock | None = None,
        lines: int | None = None,
        elo: int | None = None,
        moves: Iterable[object] | None = None,
    ) -> Iterator[Pondering]:
        """Begin `play` on the opponent's time, in the position after the reply that is expected.

        Call `hit` if that reply comes. The end of the block, or any other call before the hit, stops it.
        """
        search = self._search(position, limit, clock, lines, elo, moves, ponder=True)
        with self._connection.ask(search) as call:
            yield Pondering(self, self._connection, call)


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
    return Engine(adapter_for(command, protocol, settings), options)
