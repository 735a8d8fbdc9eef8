"""`sei-bridge tak-engine`: the searcher behind the bridge's own TINUE face."""

import argparse
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from math import inf
from queue import Empty, SimpleQueue

from bridge import __version__
from bridge.core.fallback import any_move
from bridge.core.host_side import Outcome
from bridge.core.time_policy import TimePolicy, planned_share
from bridge.games.base import Rules
from bridge.games.tak import GAME
from bridge.games.tak.board import PIECES, TakPosition
from bridge.legacy.host import LegacyHost
from bridge.link import Link
from bridge.log import Log
from bridge.model import Configured, Description, Done, Info, Line, Report, Search
from bridge.options import Option, Value
from bridge.settings.files import convert
from bridge.settings.schema import Settings
from bridge.settings.table import load_table
from bridge.timers import Timers
from bridge.tools.tak_search import Searcher

_MAX_DEPTH = 64


class SearchOver(Exception):
    pass


def _now() -> float:
    return time.monotonic() * 1000


class TakEngine:
    """A backend for a host side, in place of the core."""

    def __init__(self, komi: float) -> None:
        self.settings = convert({"komi": [komi], "stop_ms": 4}, Settings, "--komi")
        self.description: Description | None = Description(
            "sei-bridge tak-engine",
            GAME.identifiers((size, int(komi * 2)) for size in PIECES),
            {"max_depth": Option("int", _MAX_DEPTH, 1, _MAX_DEPTH)},
            __version__,
            "the sei-bridge authors",
        )
        self.events: deque[Outcome] = deque()
        self.failure: str | None = None
        self.every_line = True
        self.pending: Search | None = None  # asked for, and not yet begun
        self._search: Search | None = None
        self._info = Info()
        self._max_depth = _MAX_DEPTH

    def serve_legacy_host(self) -> None:
        pass

    def set_options(self, values: dict[str, Value]) -> None:
        self._max_depth = int(values.get("max_depth", _MAX_DEPTH))

    def set_option(self, name: str, value: Value | None) -> None:
        self._max_depth = int(value or _MAX_DEPTH)

    def set_debug(self, on: bool) -> None:
        pass

    def new_game(self, rules: Rules) -> None:
        pass

    def game_over(self, result: str) -> None:
        pass

    def sync(self) -> None:
        self.events.append(Configured())

    def ponderhit(self, search: Search) -> None:
        self.search(search)

    def make_way(self) -> None:
        self.stop()

    def search(self, search: Search) -> None:
        self.pending = self._search = search
        self._info = Info()

    def stop(self, by: float = inf) -> None:
        if search := self._search:
            lines = self._info.variations
            self._info.elapsed = int(_now() - search.received)
            self.events.append(Done(lines[0].pv[0] if lines else any_move(search), self._info))
            self.abandon()

    def abandon(self) -> None:
        self.pending = self._search = None

    def step(self) -> None:
        pass

    def give_up_opening(self) -> None:
        pass

    def think(self, listen: Callable[[], None]) -> None:
        search, self.pending = self.pending, None
        assert search and isinstance(search.history.tip, TakPosition)
        until = TimePolicy().deadlines(search, self.settings, hard_movetime=True).stop
        if search.clock:
            until = min(until, search.received + planned_share(search.clock))

        def poll() -> None:
            listen()
            if self._search is not search or (_now() > until and self._info.variations):
                raise SearchOver

        searcher = Searcher(search.history.tip, poll)
        with suppress(SearchOver):
            for depth, line in searcher.deepen(min(search.limits.depth or _MAX_DEPTH, self._max_depth)):
                self._info = Info([line], depth, nodes=searcher.nodes, elapsed=int(_now() - search.received))
                report = Report(depth=depth, nodes=searcher.nodes, elapsed=self._info.elapsed)
                self.events.append(Line(report, line.pv, line.score))
                poll()
        if self._search is search and not search.infinite:
            self.stop(0)


class Stdout:
    backlog = 0

    def write(self, data: bytes) -> None:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


def main(args: argparse.Namespace) -> int:
    engine, timers, log = TakEngine(args.komi), Timers(_now()), Log("error")
    link = Link("host", Stdout(), log)
    host = LegacyHost(engine, link, timers, load_table("tinue"))
    chunks: SimpleQueue[bytes] = SimpleQueue()

    def read() -> None:
        with suppress(OSError):
            while chunk := os.read(0, 1 << 16):
                chunks.put(chunk)
        chunks.put(b"")

    def listen(wait: float = 0) -> None:
        with suppress(Empty):
            chunk = chunks.get(timeout=None if wait == inf else wait)
            timers.now = _now()
            host.receive(*link.read(chunk or b"\n"))
            if not chunk:
                host.close()
        host.step()
        if host.status is not None:
            engine.abandon()

    threading.Thread(target=read, daemon=True).start()
    while host.status is None:
        if engine.pending:
            engine.think(listen)
            host.step()
        else:
            listen(inf)
    log.close()
    return host.status
