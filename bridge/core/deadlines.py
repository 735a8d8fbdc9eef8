"""When the bridge steps in on a search. Until then, the time is the engine's to spend.

There are three hard deadlines: a clock's flag, SEI's `movetime`, and SEI's 50 ms after `cancel`.
Before one of them the engine is told to stop; at it, the host gets a fallback.
"""

from math import inf

from msgspec import Struct

from bridge.core.beliefs import Beliefs
from bridge.core.clocks import as_periods, as_times, planned_share, time_to_flag
from bridge.model import Periods, Times

_LEAST_MOVETIME = 30  # no flag falls on a `movetime`, so a tiny one still gets the engine's move
_FALLEN, _AFTER_THE_FLAG = 4, 20  # a flag this near cannot be saved, so the engine gets a moment all the same
# Shares of the time to the flag, for an engine that may ignore its clock.
_UNPROVEN_SHARE, _HABIT_SHARE = 0.25, 0.375
DEAF_SHARE = 0.1  # after which it is replaced, if it has not obeyed that `stop`
_EXCESS_SHARE = 1 / 15  # by which a fixed time may exceed what the bridge would plan
_BRIEF = 50  # searches shorter than this are alike because of the pipes and timers
_INCREMENTS = 2.5  # that it may spend on top of its share, if they are large
OVERRUN = 100  # a `movetime` that is no hard deadline is the engine's to keep, until it is this late


class Deadlines(Struct, frozen=True):
    """The moments of a search's nearest hard deadline."""

    stop: float = inf  # when the engine is told to stop
    answer: float = inf  # when the host is answered, whatever the engine does


def deadlines_of(
    received: float, to_flag: float, movetime: int | None, beliefs: Beliefs, least_lag: float
) -> Deadlines:
    """`movetime` is given if it is hard. `least_lag` is what the engine needs, whatever lag it has shown."""
    stop = answer = inf
    if to_flag < inf:
        margin = min(beliefs.settings.margin_ms, to_flag / 4)
        answer = to_flag - margin if to_flag > _FALLEN else _AFTER_THE_FLAG
        stop = answer - min(max(beliefs.lag(), least_lag), answer / 2)
    if movetime is not None:
        answer = min(answer, max(movetime, _LEAST_MOVETIME))
        stop = min(stop, movetime - min(max(beliefs.lag(of_a_movetime=True), least_lag), movetime / 2))
    return Deadlines(received + stop, received + answer)


def _as_the_engine_sees(clock: Periods | Times) -> tuple[Times, int]:
    """Its times, and the time to its flag. It is not told of a deadline that comes sooner."""
    times = as_times(as_periods(clock), has_byoyomi=False)
    return times, max(time_to_flag(clock), times.own)


def time_to_manage_its_clock(clock: Periods | Times, beliefs: Beliefs) -> float | None:
    """How long an engine may think before we take it to ignore its clock. None if we never would.

    Where a sound engine may spend all that it has, this is past the flag, whose own deadline then serves.
    """
    times, to_flag = _as_the_engine_sees(clock)
    inc = times.own_inc or times.byoyomi or 0
    extra = _INCREMENTS * inc if inc > times.own / 10 else 0
    if 0 < (times.togo or 0) < 4:
        extra = inf
    if beliefs.longest_think is None:
        return to_flag * _UNPROVEN_SHARE + extra
    # One that thinks to a fixed depth also ends its searches by itself, until its clock cannot afford that.
    is_in_reach = to_flag * _HABIT_SHARE < 2 * beliefs.longest_think
    return to_flag * _HABIT_SHARE if is_in_reach and not extra else None


def cannot_afford_its_habit(clock: Periods | Times, beliefs: Beliefs) -> bool:
    """Whether it takes the same time whatever its clock says, and that is now too long for one move."""
    _, to_flag = _as_the_engine_sees(clock)
    return beliefs.fixed_think > max(min(planned_share(clock) + to_flag * _EXCESS_SHARE, to_flag), _BRIEF)
