"""What an adapter makes of the host's searches: caps, time odds and an opening book.

The core has a `Shaper` only if one of them is set. The engine side sees the shaped search as it would a
host's own, while the core's deadlines stay with the search that the host gave.
"""

from collections import deque

from msgspec.structs import replace

from bridge.core.book_player import BookPlayer
from bridge.core.clocks import time_to_flag
from bridge.core.events import Event, Note
from bridge.core.odds import Odds
from bridge.core.requests import NewGame, PonderHit, Queued, Search, UnknownCommand
from bridge.errors import quoted
from bridge.games.base import Position
from bridge.log import Log
from bridge.model import NO_LIMITS, Limits
from bridge.settings.adapter import Adapter
from bridge.settings.schema import Cap


class Shaper:
    """Stands in front of the engine side, and outlives its restarts."""

    def __init__(self, adapter: Adapter, events: deque[Event], log: Log, book: BookPlayer | None) -> None:
        settings = adapter.settings
        self._cap, self._events, self._log = settings.cap, events, log
        self._odds = Odds(settings.time_odds) if settings.time_odds < 1 else None
        self._book = book
        self._has_limits = bool(self._odds) or self._cap != Cap()
        self._must_send_fresh = (
            False  # the book has answered a `fresh` search, so the engine has not heard it
        )

    def follow(self, request: Queued) -> None:
        """Take in a request that is no search. Raises `ConfigError` if the book does not fit its game."""
        if self._book:
            self._book.follow(request)
        match request:
            case NewGame() if self._odds:
                self._odds.new_game()
            case UnknownCommand(is_go=True) if self._has_limits:
                # It may be no search at all, as `go perft` is not, so it passes as it came.
                message = f"no cap or time odds apply to {quoted(request.line)}, which has an unknown word"
                self._log.warning(message)
                self._events.append(Note(message, is_error=True))

    def book_move(self, search: Search) -> Position | None:
        """Raises `ConfigError` likewise."""
        move = self._book.move(search) if self._book else None
        if move and search.fresh:
            self._must_send_fresh = True
        return move

    def shape(self, search: Search) -> Search:
        """What the engine is to be asked. That is the very same search, if nothing applies to it."""
        if self._must_send_fresh:
            self._must_send_fresh = False
            return replace(self._limited(search), fresh=True)
        return self._limited(search)

    def _limited(self, search: Search) -> Search:
        if not (self._has_limits and search.has_an_end):
            return search
        cap, odds, clock, given = self._cap, self._odds, search.clock, search.limits
        movetime = given.movetime
        if odds:
            clock = clock and odds.clock_for(search, clock)
            if movetime and not search.default_movetime:
                movetime = odds.share_of(movetime)
        # The host's flag comes first under a short clock, which may then pass as it came.
        cap_ms = cap.movetime_ms
        if cap_ms and search.clock and cap_ms >= time_to_flag(search.clock):
            cap_ms = None
        is_a_cap = bool(cap_ms) and (movetime is None or search.default_movetime)
        limits = Limits(
            _least(given.depth, cap.depth),
            _least(given.nodes, cap.nodes),
            _least(movetime, cap_ms),
            given.mate,
        )
        if limits == given:
            if clock == search.clock and not is_a_cap:
                return search
            limits = given  # NO_LIMITS is known by its identity
        return replace(search, clock=clock, limits=limits, movetime_is_a_cap=is_a_cap, line=None)

    def shape_hit(self, hit: PonderHit) -> PonderHit:
        """A `ponderhit` that brings a clock or limits is written anew, from the shaped search."""
        return replace(hit, line=None) if self._has_limits and (hit.clock or hit.limits != NO_LIMITS) else hit

    def may_continue(self, ponder: Search) -> bool:
        """Whether `ponderhit` may go on with this search. One that had no end yet was told no cap."""
        return ponder.has_an_end or not (self._cap.nodes or self._cap.depth)

    def ended(self, search: Search, now: float) -> None:
        """The host has its answer to this search of its own. A missed ponder was on nobody's clock."""
        if self._odds and search.clock and not search.ponder:
            self._odds.charge(search, search.clock, now - search.received)


def _least(given: int | None, cap: int | None) -> int | None:
    return given if cap is None else cap if given is None else min(given, cap)
