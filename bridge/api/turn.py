"""What the function of a written engine is given for one search."""

import time
from collections.abc import Callable, Iterable, Mapping
from math import inf

from bridge.api import convert
from bridge.api.arguments import check_type, moves_in
from bridge.api.values import Clock, Limit
from bridge.core.requests import Search
from bridge.errors import Illegal
from bridge.games.base import Position, play_given
from bridge.model import Evaluation, Report
from bridge.options import Value


def now_ms() -> float:
    return time.monotonic() * 1000


class Turn:
    """The limits of one search, the sign to stop, and the way to report progress."""

    def __init__(
        self,
        search: Search,
        options: Mapping[str, Value],
        is_new_game: bool,
        time_ms: float,
        send: Callable[["Turn", Report], None],
    ) -> None:
        self.limit: Limit = convert.api_limit(search.limits)
        self.clock: Clock | None = convert.api_clock(search.clock) if search.clock else None
        self.options = options  # the value of each declared option
        self.is_new_game = is_new_game
        self.is_cancelled = False  # the answer is wanted at once, whatever time is left
        self.is_measured = False  # it has reported something that a limit can be compared with
        self._search, self._send, self._began_ms = search, send, now_ms()
        self._until_ms = self._began_ms + time_ms

    def allows(self, after: Position) -> bool:
        return not self._search.roots or after.pmn in self._search.roots

    @property
    def moves(self) -> list[str]:
        """Those to choose from: every legal move, unless the host has named some."""
        return list((self._search.roots or self._search.history.tip.legal()).values())

    @property
    def seconds_left(self) -> float:
        """Of the time limit, or of a fair share of the clock. It is infinite if there is neither."""
        return max(self._until_ms - now_ms(), 0) / 1000

    @property
    def should_stop(self) -> bool:
        """Whether to return now: the host has said so, the time is up, or a report has reached a limit."""
        return self.is_cancelled or now_ms() >= self._until_ms

    def report(
        self,
        moves: Iterable[object],
        *,
        cp: int | None = None,
        mate_plies: int | None = None,
        depth: int | None = None,
        nodes: int | None = None,
    ) -> None:
        """Tell the host the best line so far, scored for the side to move. A bad move raises `Illegal`."""
        for name, number in ("cp", cp), ("mate_plies", mate_plies), ("depth", depth), ("nodes", nodes):
            if number is not None and not hasattr(number, "__int__"):  # NumPy's numbers will do
                check_type(name, number, int, "a number")
        position, pv = self._search.history.tip, list[str]()
        for move in moves_in(moves):
            try:
                position = play_given(position.play_move, move)
            except Illegal as error:
                raise Illegal(f"move {len(pv) + 1} of the reported line: {error}") from None
            pv.append(position.move)
        score = None
        if mate_plies:
            score = Evaluation(mate=int(mate_plies))
        elif cp is not None:
            score = Evaluation(cp=round(cp))
        elapsed = int(now_ms() - self._began_ms)
        self._send(self, Report(pv, score, depth=_whole(depth), nodes=_whole(nodes), elapsed=elapsed))
        limit = self.limit
        self.is_measured |= bool(
            (limit.depth and depth) or (limit.nodes and nodes) or (limit.mate_plies and score)
        )
        if self._reaches_a_limit(mate_plies or 0, depth or 0, nodes or 0):
            self._until_ms = -inf

    def _reaches_a_limit(self, mate_plies: int, depth: int, nodes: int) -> bool:
        limit = self.limit
        if self._search.ponder:
            return False
        has_mate = 0 < mate_plies <= (limit.mate_plies or 0)
        return has_mate or depth >= (limit.depth or inf) or nodes >= (limit.nodes or inf)


def _whole(number: int | None) -> int | None:
    """Such as NumPy's integers, which JSON does not know."""
    return None if number is None else int(number)
