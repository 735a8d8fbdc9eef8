"""Playing from the adapter's opening book: when it is used, and which move is chosen."""

from collections import deque
from collections.abc import Callable, Mapping
from math import inf
from random import Random

from bridge.core.book_keeper import BookKeeper
from bridge.core.clocks import time_to_flag
from bridge.core.events import Event
from bridge.core.requests import Configure, NewGame, Queued, Request, Search, SetOption, SetPosition, Sync
from bridge.games.base import Position
from bridge.log import Log
from bridge.options import fold
from bridge.settings.adapter import Adapter
from bridge.timers import Timers

_LONGEST_WAIT = 1000
_SHARE_OF_CLOCK = 20  # a search waits for the book for at most this part of its time
_ANALYSE_MODE = fold("UCI_AnalyseMode")


class BookPlayer:
    """Sees every request before the core does, and answers the searches that are play."""

    def __init__(
        self,
        adapter: Adapter,
        events: deque[Event],
        timers: Timers,
        log: Log,
        submit: Callable[[Request], None],
    ) -> None:
        """`submit` takes a request that has been held back."""
        self._keeper = BookKeeper(adapter, events, timers, log, submit)
        self._settings, self._is_served, self._timers = adapter.settings.book, adapter.is_served, timers
        self._random = Random()
        self._analyses_by_default = _analyse_mode(adapter.settings.options, False)
        self._analyses = self._analyses_by_default

    @property
    def held_search(self) -> Search | None:
        return self._keeper.held if isinstance(self._keeper.held, Search) else None

    def holds_back(self, request: Request) -> bool:
        """Whether a request waits for the book. If so, it is submitted later."""
        keeper = self._keeper
        keeper.release()
        match request:
            case NewGame():
                keeper.expect(request.rules, is_new_game=True)
            case SetPosition():
                keeper.expect(request.history.tip.rules, is_new_game=False)
            case Search():
                keeper.expect(request.history.tip.rules, is_new_game=False)
                return self._is_for_the_book(request) and keeper.hold(request, _wait_ends(request))
            case Sync():
                return keeper.hold(request, self._timers.now + _LONGEST_WAIT)
            case SetOption() if request.value is not None:
                self._analyses = _analyse_mode({request.name: request.value}, self._analyses)
            case Configure():
                self._analyses = _analyse_mode(request.values, self._analyses_by_default)
        return False

    def follow(self, request: Queued) -> None:
        """Take in a request that is no search. Raises `ConfigError` if the book is of no use in its game."""
        self._keeper.check()
        if isinstance(request, Sync):
            self._keeper.report(is_a_search=False)

    def move(self, search: Search) -> Position | None:
        """Raises `ConfigError` likewise."""
        self._keeper.check()
        self._keeper.report(is_a_search=True)
        edition, tip = self._keeper.edition, search.history.tip
        if not (edition and self._is_for_the_book(search)):
            return None
        moves = [each for each in edition.moves(tip) if not search.roots or each[0].pmn in search.roots]
        if not moves:
            return None
        repeats = self._settings.seed is not None or search.fresh
        random = Random(f"{self._settings.seed} {tip.text()}") if repeats else self._random
        chances = self._chances([weight for _, weight in moves])
        return random.choices([after for after, _ in moves], chances)[0]

    def _chances(self, weights: list[int]) -> list[int]:
        match self._settings.choose:
            case "best":
                return [weight == max(weights) for weight in weights]
            case "evenly":
                return [1] * len(weights)
        return weights

    def _is_for_the_book(self, search: Search) -> bool:
        plies = self._settings.plies
        if search.infinite or search.is_analysis or (plies is not None and search.history.tip.ply > plies):
            return False
        return bool(search.clock) or self._settings.always or self._is_a_bots_first_move(search)

    def _is_a_bots_first_move(self, search: Search) -> bool:
        """No clock runs for a side's first move on lichess, so its bots ask with a `movetime`."""
        if self._is_served or self._analyses or search.default_movetime or not search.limits.movetime:
            return False
        history = search.history
        return history.start is history.tip.rules.start and history.plies < 2


def _wait_ends(search: Search) -> float:
    time = min(time_to_flag(search.clock) if search.clock else inf, search.limits.movetime or inf)
    return search.received + min(time / _SHARE_OF_CLOCK, _LONGEST_WAIT)


def _analyse_mode(options: Mapping[str, object], otherwise: bool) -> bool:
    """Whether these options switch UCI's mode of analysis on. One that the engine lacks has a prefix."""
    for name, value in options.items():
        if fold(name).endswith(_ANALYSE_MODE):
            return str(value).lower() in ("true", "1")
    return otherwise
