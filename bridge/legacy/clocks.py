"""Clocks between SEI and a dialect. Times here are milliseconds, under the keys of a table's `[go]`."""

from msgspec.structs import replace

from bridge.games.base import Position
from bridge.model import Clock, Period, Search, Side
from bridge.settings.schema import Profile
from bridge.settings.table import Go

LONGEST = 2**31 - 1  # engines overflow beyond it, and some search for ever on 0
UNIT_MS = {"ms": 1, "cs": 10, "s": 1000}
TIMES = ("first_time", "second_time", "first_inc", "second_inc", "byoyomi", "movetime")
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


def fixed_time(ms: float, go: Go) -> dict[str, int]:
    if go.byoyomi:
        return {"first_time": 0, "second_time": 0, "byoyomi": clamp(ms)}
    if go.by_mover and go.togo and not go.movetime:
        return {"first_time": clamp(ms), "togo": 1}
    return {"movetime": clamp(ms)}


def time_left(clock: Clock, side: Side) -> int:
    """With the increment, if the mover's deadline shows that it is granted before the move."""
    own = clock.own
    delay = (own.deadline or 0) - own.remaining
    if delay <= 0 or own.next or not own.inc:
        return side.remaining
    return side.remaining + (min(delay, own.inc) if side is own else side.inc)


def to_legacy(clock: Clock, search: Search, go: Go, settings: Profile) -> dict[str, int] | None:
    """The closest true picture that the dialect can give, or None if the bridge must plan the move."""
    own, overhead, position = clock.own, clock.overhead, search.history.tip
    fields = _periods(clock, search, go, settings)
    if fields is None or not (go.first_time and go.second_time):
        return None
    if "byoyomi" in search.given and go.byoyomi:
        fields.setdefault("byoyomi", 0)

    opp = own if settings.clocks == "mirrored" else clock.opp or own
    mover, other = seats(position.first != (settings.clocks == "swapped"), go)
    in_byoyomi = fields.get("byoyomi")
    has_inc = own.inc > overhead or opp.inc > overhead
    for seat, side in ((mover, own), (other, opp)):
        time, inc = _KEYS[seat]
        if in_byoyomi:
            fields[time] = clamp(side.remaining - overhead, least=0)
            continue
        advance = side.inc if go.inc_in_advance and has_inc else 0
        fields[time] = clamp(time_left(clock, side) - advance - overhead)
        if has_inc or inc in search.given:
            fields[inc] = clamp(side.inc - overhead, least=0)
    return fields


def _periods(clock: Clock, search: Search, go: Go, settings: Profile) -> dict[str, int] | None:
    """The fields that say what follows the time left, or None if the dialect has no such fields."""
    own, position = clock.own, search.history.tip
    if own.togo == 1 and not own.remaining:
        # Engines keep more in hand under `byoyomi`, so it is sent only if the host did, or for want of more.
        as_byoyomi = go.byoyomi and (search.given or not settings.movetime)
        return {"byoyomi": clamp(min(own.inc, own.deadline or 0) - clock.overhead)} if as_byoyomi else None
    if own.togo:
        if "togo" not in settings.limits or not (go.togo or go.control):
            return None
        return {"togo": clamp(own.togo)} if go.togo else {"control": clamp(position.number + own.togo - 1)}
    if not own.next:
        return {}
    overtime = own.next[0]
    if not go.byoyomi or overtime.moves != 1 or own.inc:
        return None
    time = min(overtime.time + overtime.inc, (own.deadline or 0) - own.remaining)
    return {"byoyomi": clamp(time - clock.overhead)}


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
