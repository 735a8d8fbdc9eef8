"""When the bridge steps in on a search. Until then, the time is the engine's to spend.

There are three hard deadlines: a clock's flag, SEI's `movetime`, and SEI's 50 ms after `cancel`.
Before one of them the engine is told to stop; at it, the host gets a fallback.
"""

from collections import deque
from math import inf

from msgspec import Struct
from msgspec.structs import replace

from bridge.model import Clock, Search, Side
from bridge.settings.schema import Settings

_MOVES_AHEAD = 30
_LEAST_MOVETIME = 30  # no flag falls on a `movetime`, so a tiny one still gets the engine's move
_FALLEN, _AFTER_THE_FLAG = 4, 20  # a flag this near cannot be saved, so the engine gets a moment all the same
_LAGS_KEPT = 8
_LAG_FACTOR, _JITTER = 1.25, 8  # the next lag may exceed the worst so far, and timers ring late
_PAST_MOVETIME = 100  # a legacy `movetime` is the engine's to keep, until it is this late


class Deadlines(Struct, frozen=True):
    """The moments of a search's nearest hard deadline."""

    stop: float = inf  # when the engine is told to stop
    answer: float = inf  # when the host is answered, whatever the engine does


NO_DEADLINES = Deadlines()


class TimePolicy:
    """Sets deadlines by the lag that the engine has shown in this run."""

    def __init__(self) -> None:
        self._lags: deque[float] = deque(maxlen=_LAGS_KEPT)

    def record_lag(self, ms: float) -> None:
        """The engine answered this long after it was told to stop."""
        self._lags.append(ms)

    def lag(self, settings: Settings) -> float:
        return max(self._lags) * _LAG_FACTOR + _JITTER if self._lags else settings.stop_ms

    def deadlines(self, search: Search, settings: Settings, hard_movetime: bool) -> Deadlines:
        movetime = search.limits.movetime if hard_movetime else None
        if search.ponder or (search.clock is None and movetime is None):
            return NO_DEADLINES
        stop = answer = inf
        lag = self.lag(settings)
        if search.clock:
            flag = time_to_flag(search.clock)
            answer = flag - min(settings.margin_ms, flag / 4) if flag > _FALLEN else _AFTER_THE_FLAG
            stop = answer - min(lag, answer / 2)
        if movetime is not None:
            answer = min(answer, max(movetime, _LEAST_MOVETIME))
            stop = min(stop, movetime - min(lag, movetime / 2))
        return Deadlines(search.received + stop, search.received + answer)


def time_to_flag(clock: Clock) -> int:
    own = clock.own
    deadline = own.deadline or 0
    # A period with a quota cannot be overspent, even if the host's deadline is later.
    if own.togo and (own.remaining or own.inc):
        deadline = min(deadline, own.remaining + own.inc)
    return deadline - clock.overhead


def overrun(movetime: float) -> float:
    """How long after its `go` an engine has clearly run past a legacy `movetime`."""
    return movetime + _PAST_MOVETIME


def clock_at(search: Search, now: float) -> Clock | None:
    """The search's clock, less the time really spent since it arrived."""
    clock, spent = search.clock, int(now - search.received)
    if not clock or spent <= 0 or search.ponder:
        return clock
    own = clock.own
    left = replace(own, remaining=max(own.remaining - spent, 0), deadline=max((own.deadline or 0) - spent, 0))
    return replace(clock, own=left)


def pooled(side: Side) -> Side:
    """The side with the banks that follow it added to its own, since an overspend is charged to them."""
    while side.next and not side.togo and not side.next[0].moves:
        side = replace(side, remaining=side.remaining + _spare(side, side.next[0].time), next=side.next[1:])
    return side


def one_period(side: Side) -> Side:
    """The closest clock with no further periods. Time that is lost if unused becomes a time per move."""
    side = pooled(side)
    if side.next and not side.togo:
        side = _with_overtime(side)
    if not side.remaining and not side.inc and side.deadline:  # the host gave nothing else to plan by
        side = replace(side, remaining=side.deadline)
    if side.togo == 1 and side.carry is False:
        return replace(side, remaining=0, inc=side.remaining + side.inc, next=())
    return replace(side, next=()) if side.next else side


def _with_overtime(side: Side) -> Side:
    """Main time and then a quota of moves: each move can count on its share of the overtime."""
    overtime = side.next[0]
    share = overtime.time // (overtime.moves or 1) + overtime.inc
    if side.remaining > share:
        remaining = side.remaining + _spare(side, share)
        return Side(remaining, side.deadline and min(side.deadline, remaining), max(side.inc, share))
    # This move will use up the main time, so the overtime has as good as begun.
    remaining = side.remaining + _spare(side, overtime.time)
    return Side(remaining, side.deadline, overtime.inc, overtime.moves, carry=overtime.carry)


def _spare(side: Side, ms: int) -> int:
    """As much of this time as fits between the side's budget and its deadline."""
    return ms if side.deadline is None else max(min(ms, side.deadline - side.remaining), 0)


def planned_share(clock: Clock) -> float:
    """The time for one move, if it cannot be saved or the engine cannot be told the clock."""
    own = one_period(clock.own)
    if own.togo:
        share = own.remaining / own.togo
        return max(share + own.inc - clock.overhead, share / 2)
    return max(own.remaining - clock.overhead, 0) / _MOVES_AHEAD + max(own.inc - clock.overhead, 0)
