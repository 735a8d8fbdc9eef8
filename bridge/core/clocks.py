"""The two forms of a clock: SEI's periods, and the times of a legacy `go`.

A clock stays in the form in which it came until the other side needs the other one.
"""

from msgspec.structs import replace

from bridge.model import Period, Periods, Side, Times

_MOVES_AHEAD = 30


def time_to_flag(clock: Periods | Times) -> int:
    if isinstance(clock, Times):
        clock = the_shorter(clock) if clock.may_be_swapped else clock
        return clock.own + _in_advance(clock) - clock.overhead
    own = clock.own
    deadline = own.deadline or 0
    # A period with a quota cannot be overspent, even if the host's deadline is later.
    if own.togo and (own.remaining or own.inc):
        deadline = min(deadline, own.remaining + own.inc)
    return deadline - clock.overhead


def movers_times(times: Times) -> tuple[int, ...]:
    """The mover's time left, or both times if either may be the mover's."""
    return (times.own, times.opp) if times.may_be_swapped and times.opp is not None else (times.own,)


def the_shorter(times: Times) -> Times:
    """For a mover who may have either clock: the less of each, with no opponent."""
    own = min(movers_times(times))
    inc = times.own_inc if times.opp is None else times.own_inc and min(times.own_inc, times.opp_inc or 0)
    return replace(times, own=own, own_inc=inc, opp=None, opp_inc=None, may_be_swapped=False)


def _in_advance(times: Times) -> int:
    """What this move may take beyond the main time."""
    return times.byoyomi or (times.own_inc or 0) * times.inc_in_advance


def after_spending(clock: Periods | Times, ms: int) -> Periods | Times:
    if ms <= 0:
        return clock
    if isinstance(clock, Times):
        beyond = max(ms - clock.own, 0)
        byoyomi = clock.byoyomi and max(clock.byoyomi - beyond, 1)
        opp = clock.opp and max(clock.opp - ms * clock.may_be_swapped, 0)
        return replace(clock, own=max(clock.own - ms, 0), opp=opp, byoyomi=byoyomi)
    own = clock.own
    left = replace(own, remaining=max(own.remaining - ms, 0), deadline=max((own.deadline or 0) - ms, 0))
    return replace(clock, own=left)


def planned_share(clock: Periods | Times) -> float:
    """The time for one move, if it cannot be saved or the engine cannot be told the clock."""
    own = _one_period(pooled(as_periods(clock).own))
    if own.togo:
        share = own.remaining / own.togo
        return max(share + own.inc - clock.overhead, share / 2)
    return max(own.remaining - clock.overhead, 0) / _MOVES_AHEAD + max(own.inc - clock.overhead, 0)


# From times to periods.


def as_periods(clock: Periods | Times, first_moves: bool = True) -> Periods:
    if isinstance(clock, Periods):
        return clock
    if clock.may_be_swapped:
        clock = the_shorter(clock)
    own = _side(clock.own, clock.own_inc, clock.togo, clock.byoyomi)
    own = replace(own, deadline=clock.own + _in_advance(clock))
    if clock.opp is None:
        return Periods(own, None, clock.overhead)
    # When `second` is to move, `first` has already made this move of the period.
    togo = clock.togo and clock.togo - (not first_moves)
    return Periods(own, _side(clock.opp, clock.opp_inc, togo, clock.byoyomi), clock.overhead)


def _side(left: int, inc: int | None, togo: int | None, byoyomi: int | None) -> Side:
    if byoyomi and left:
        return Side(left, next=(Period(0, byoyomi, 1, False),))
    if byoyomi:
        return Side(0, inc=byoyomi, togo=1, time=0, carry=False)
    return Side(left, inc=inc or 0, togo=togo or None, time=left if togo else None)


# From periods to times.


def as_times(clock: Periods, has_byoyomi: bool) -> Times:
    """The closest times that never pass the deadline. Time that is lost if unused is `byoyomi` alone."""
    own, opp = pooled(clock.own), pooled(clock.opp) if clock.opp else None
    if has_byoyomi and own.next and not own.togo and not own.inc and own.next[0].moves == 1:
        byoyomi = min(own.next[0].time + own.next[0].inc, (own.deadline or 0) - own.remaining)
        return Times(
            own.remaining, opp.remaining if opp else None, byoyomi=max(byoyomi, 1), overhead=clock.overhead
        )
    own, opp = _one_period(own), _one_period(opp) if opp else None
    if own.togo == 1 and not own.remaining:
        byoyomi = max(min(own.inc, own.deadline or 0), 1)
        return Times(0, opp.remaining if opp else None, byoyomi=byoyomi, overhead=clock.overhead)
    # A deadline beyond the time left shows that the increment is granted before the move.
    delay = max(min((own.deadline or 0) - own.remaining, own.inc), 0)
    own_inc, opp_inc = own.inc, (opp or own).inc
    has_inc = max(own_inc, opp_inc) > clock.overhead
    return Times(
        own.remaining + delay,
        opp.remaining + (opp.inc if delay else 0) if opp else None,
        own_inc if has_inc else None,
        opp_inc if has_inc else None,
        togo=own.togo,
        overhead=clock.overhead,
    )


def pooled(side: Side) -> Side:
    """The side with the banks that follow it added to its own, since an overspend is charged to them."""
    while side.next and not side.togo and not side.next[0].moves:
        side = replace(side, remaining=side.remaining + _spare(side, side.next[0].time), next=side.next[1:])
    return side


def _one_period(side: Side) -> Side:
    """The closest to a pooled clock with no further periods. Time that is lost if unused is time per move."""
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
