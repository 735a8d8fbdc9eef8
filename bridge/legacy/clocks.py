"""Clocks between SEI and a dialect. Times here are milliseconds, under the keys of a table's `[go]`."""

from msgspec.structs import replace

from bridge.core.time_policy import one_period, pooled
from bridge.games.base import Position
from bridge.model import Clock, Period, Search, Side
from bridge.settings.schema import Profile
from bridge.settings.table import Go

LONGEST = 2**31 - 1  # engines overflow beyond it, and some search for ever on 0
UNIT_MS = {"ms": 1, "cs": 10, "s": 1000}
TIMES = ("first_time", "second_time", "first_inc", "second_inc", "byoyomi", "movetime")
NO_INC = "no_inc"  # in a search's `given`: the host left out an increment that its dialect needs
_KEYS = {"first": ("first_time", "first_inc"), "second": ("second_time", "second_inc")}


def seats(first: bool, go: Go) -> tuple[str, str]:
    """How the keys of `[go]` begin for the mover, and for its opponent."""
    return ("first", "second") if first or go.by_mover else ("second", "first")


def write_time(ms: int, go: Go) -> str:
    """Rounded down, but never from something to nothing."""
    if go.time_unit == "ms":
        return str(ms)
    steps = 10**go.time_decimals
    return f"{max(ms * steps // UNIT_MS[go.time_unit], min(ms, 1)) / steps:.{go.time_decimals}f}"


def clamp(ms: float, least: int = 1) -> int:
    return least if ms < least else LONGEST if ms > LONGEST else int(ms)


def has_fixed_time(go: Go) -> bool:
    """Whether the dialect has a usual way to give the time for one move."""
    return bool(go.movetime or go.byoyomi or (go.by_mover and go.togo))


def fixed_time(ms: float, go: Go) -> dict[str, int]:
    """The time for one move. Where there is no word for it, a clock that has no more than that."""
    if go.byoyomi:
        return {"first_time": 0, "second_time": 0, "byoyomi": clamp(ms)}
    if go.movetime:
        return {"movetime": clamp(ms)}
    times = ("first_time",) if go.by_mover else ("first_time", "second_time")
    return dict.fromkeys(times, clamp(ms)) | ({"togo": 1} if go.togo else {})


def time_left(own: Side, side: Side) -> int:
    """With the increment, if the mover's deadline shows that it is granted before the move."""
    delay = (own.deadline or 0) - own.remaining
    if delay <= 0 or not own.inc:
        return side.remaining
    return side.remaining + (min(delay, own.inc) if side is own else side.inc)


def to_legacy(clock: Clock, search: Search, go: Go, settings: Profile) -> dict[str, int] | None:
    """The closest true picture that the dialect can give, or None if the bridge must plan the move."""
    if not (go.first_time and go.second_time):
        return None
    overhead, position = clock.overhead, search.history.tip
    overtime = _byoyomi(clock.own, search, settings) if go.byoyomi else None
    simplify = pooled if overtime else one_period
    own = simplify(clock.own)
    opp = own if settings.clocks == "mirrored" or not clock.opp else simplify(clock.opp)
    mover, other = seats(position.first != (settings.clocks == "swapped"), go)
    if overtime:
        main_time, byoyomi = overtime
        return {
            f"{mover}_time": clamp(main_time - overhead, least=0),
            f"{other}_time": clamp((main_time if opp is own else opp.remaining) - overhead, least=0),
            "byoyomi": clamp(byoyomi - overhead),
        }

    fields = _quota(own, position, go, settings)
    if fields is None:
        return None
    has_inc = own.inc > overhead or opp.inc > overhead
    needs_inc = go.needs_inc and not own.togo and NO_INC not in search.given
    for seat, side in ((mover, own), (other, opp)):
        time, inc = _KEYS[seat]
        advance = side.inc if go.inc_in_advance and has_inc else 0
        fields[time] = clamp(time_left(own, side) - advance - overhead)
        if has_inc or needs_inc or inc in search.given:
            fields[inc] = clamp(side.inc - overhead, least=0)
    if "byoyomi" in search.given and go.byoyomi:
        fields["byoyomi"] = 0
    return fields


def _is_per_move(side: Side) -> bool:
    return side.togo == 1 and not side.remaining


def _byoyomi(own: Side, search: Search, settings: Profile) -> tuple[int, int] | None:
    """The main time and the time for each move after it, if the clock is best told that way."""
    own = pooled(own)
    if own.next and not own.togo and not own.inc and own.next[0].moves == 1:
        return own.remaining, min(own.next[0].time + own.next[0].inc, (own.deadline or 0) - own.remaining)
    own = one_period(own)
    # Engines keep more in hand under `byoyomi`, so it is sent only if the host did, or for want of more.
    if _is_per_move(own) and (search.given or not settings.movetime):
        return 0, min(own.inc, own.deadline or 0)
    return None


def _quota(own: Side, position: Position, go: Go, settings: Profile) -> dict[str, int] | None:
    """The field that says how many moves the time is for, or None if the move gets a fixed time."""
    if not own.togo:
        return {}
    if _is_per_move(own) or "togo" not in settings.limits:
        return None
    if go.togo:
        return {"togo": own.togo}
    return {"control": position.number + own.togo - 1} if go.control else None


class ClockReader:
    """Remembers each period's budget, which SEI wants and no dialect says."""

    def __init__(self, go: Go, overhead: int) -> None:
        self._go, self._overhead = go, overhead
        self._periods: dict[str, tuple[int, int]] = {}  # for each seat, the last `togo` and the budget

    def forget(self) -> None:
        self._periods.clear()

    def read(self, fields: dict[str, int], position: Position) -> Clock | None:
        seat, other = seats(position.first, self._go)
        byoyomi = max(fields.get("byoyomi", 0), 0)
        if _KEYS[seat][0] not in fields and not byoyomi:
            return None
        togo = fields["control"] - position.number + 1 if "control" in fields else fields.get("togo", 0)
        own = self._side(fields, seat, togo, byoyomi)
        own = replace(own, deadline=own.remaining + (byoyomi or (own.inc if self._go.inc_in_advance else 0)))
        opp = None
        if _KEYS[other][0] in fields:
            # When `second` is to move, `first` has already made this move of the period.
            opp = self._side(fields, other, togo - (not position.first), byoyomi)
        return Clock(own, opp, self._overhead)

    def _side(self, fields: dict[str, int], seat: str, togo: int, byoyomi: int) -> Side:
        time_key, inc_key = _KEYS[seat]
        left, inc = max(fields.get(time_key, 0), 0), max(fields.get(inc_key, 0), 0)
        if byoyomi and left:
            return Side(left, next=(Period(0, byoyomi, 1, False),))
        if byoyomi:
            return Side(0, inc=byoyomi, togo=1, time=0, carry=False)
        if togo < 1:
            return Side(left, inc=inc)
        last_togo, budget = self._periods.get(seat, (0, 0))
        self._periods[seat] = togo, left if togo > last_togo else budget
        return Side(left, inc=inc, togo=togo, time=self._periods[seat][1])
