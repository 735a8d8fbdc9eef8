"""Time odds: the engine is told a clock of its own, which is a share of the host's.

That clock starts at the share, gains the share of all that the real one gains, and loses all that the engine
spends. So it is the share of the real clock, less the rest of what has been spent. Only this debt is kept,
and increments and new periods need no bookkeeping.
"""

from msgspec import Struct
from msgspec.structs import replace

from bridge.core.clocks import movers_times, pooled
from bridge.core.requests import Search
from bridge.games.base import Position
from bridge.model import Periods, Side, Times

_LEAST = 50  # ms that an empty account still shows, since the engine has to find some move


class Account(Struct, frozen=True):
    """Where one seat stood after its last move."""

    tip: Position  # from which it moved
    left: tuple[int, ...]  # on the real clock, before that move; on both, if either may be the seat's
    togo: int | None
    debt_before: float
    debt: float


class Odds:
    """The one owner of the engine's accounts. It has one for each seat, as it may play both.

    Where the turn is unknown, `first` is only whoever moved from the set-up position. That serves as well.
    """

    def __init__(self, share: float) -> None:
        self._share = share
        self._accounts: dict[bool, Account] = {}

    def new_game(self) -> None:
        self._accounts.clear()

    def share_of(self, ms: int) -> int:
        """Never from something to nothing, since 0 often means no limit."""
        return max(round(ms * self._share), min(ms, 1))

    def clock_for(self, search: Search, clock: Periods | Times) -> Periods | Times:
        debt, overhead = round(self._debt(search, clock)), self.share_of(clock.overhead)
        if isinstance(clock, Periods):
            return Periods(self._side(clock.own, debt, _LEAST + overhead), clock.opp, overhead)
        least = 0 if clock.byoyomi else _LEAST + overhead
        told = replace(
            clock,
            own=_less(self.share_of(clock.own), debt, least),
            own_inc=clock.own_inc and self.share_of(clock.own_inc),
            byoyomi=clock.byoyomi and self.share_of(clock.byoyomi),
            overhead=overhead,
        )
        if not clock.may_be_swapped:
            return told
        opp = clock.opp and _less(self.share_of(clock.opp), debt, least)
        return replace(told, opp=opp, opp_inc=clock.opp_inc and self.share_of(clock.opp_inc))

    def _side(self, side: Side, debt: int, least: int) -> Side:
        side, share_of = pooled(side), self.share_of
        whole = share_of(side.remaining)
        remaining = _less(whole, debt, 0 if side.next and not side.togo else least)
        paid = whole - remaining if side.remaining or side.inc or side.next else debt
        return replace(
            side,
            remaining=remaining,
            deadline=side.deadline and _less(share_of(side.deadline), paid, least),
            inc=share_of(side.inc),
            time=side.time and share_of(side.time),
            next=tuple(replace(each, time=share_of(each.time), inc=share_of(each.inc)) for each in side.next),
        )

    def charge(self, search: Search, clock: Periods | Times, ms: float) -> None:
        """The move took this long on the real clock."""
        before, (left, togo) = self._debt(search, clock), _period(clock)
        debt = before + (1 - self._share) * ms
        if togo == 1 and isinstance(clock, Periods) and clock.own.carry is False:
            before = debt = 0  # what the real clock has saved is lost with its period
        tip = search.history.tip
        self._accounts[tip.first] = Account(tip, left, togo, before, debt)

    def _debt(self, search: Search, clock: Periods | Times) -> float:
        last, (left, togo) = self._accounts.get(search.history.tip.first), _period(clock)
        if not last or not _follows(search, last.tip) or (togo and not last.togo):
            return 0  # a new game, or the start of overtime
        # Some hosts give the same time for every move, and a move that cost nothing there costs nothing here.
        return last.debt_before if left == last.left else last.debt


def _less(ms: int, debt: int, least: int) -> int:
    return max(ms - debt, min(ms, least))


def _period(clock: Periods | Times) -> tuple[tuple[int, ...], int | None]:
    """The times that may be the mover's, and the moves to make in this period."""
    if isinstance(clock, Times):
        return movers_times(clock), clock.togo
    return (clock.own.remaining or clock.own.deadline or 0,), clock.own.togo


def _follows(search: Search, last: Position) -> bool:
    """Whether the search is later in the same game. Not every host says when a game begins."""
    tip = search.history.tip
    if search.fresh:  # which some hosts send with every search
        return tip.ply == last.ply + 2
    # A host that sends bare positions may give them all one move number.
    return tip.ply > last.ply or (tip.ply == last.ply and tip.text() != last.text())
