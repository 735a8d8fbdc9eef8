"""Clocks between SEI and a dialect. Times here are milliseconds, under the keys of a table's `[go]`."""

from msgspec.structs import replace

from bridge.games.base import Position
from bridge.model import Clock, Period, Side
from bridge.settings.schema import Profile
from bridge.settings.table import Go

LONGEST = 2**31 - 1  # engines overflow beyond it, and some search for ever on 0
UNIT_MS = {"ms": 1, "cs": 10, "s": 1000}
TIMES = ("first_time", "second_time", "first_inc", "second_inc", "byoyomi", "movetime")
SEATS = {True: ("first", "second"), False: ("second", "first")}


def write_time(ms: int, go: Go) -> str:
    """Rounded down, but never from something to nothing."""
    if go.time_unit == "ms":
        return str(ms)
    steps = 10**go.time_decimals
    return f"{max(ms * steps // UNIT_MS[go.time_unit], min(ms, 1)) / steps:.{go.time_decimals}f}"


def clamp(ms: float) -> int:
    return 1 if ms < 1 else LONGEST if ms > LONGEST else int(ms)


def fixed_time(ms: float, go: Go) -> dict[str, int]:
    if go.byoyomi:
        return {"first_time": 0, "second_time": 0, "byoyomi": clamp(ms)}
    return {"movetime": clamp(ms)}


def time_left(clock: Clock, side: Side) -> int:
    """With the increment, if the mover's deadline shows that it is granted before the move."""
    own = clock.own
    delay = 0 if own.next else min(max((own.deadline or 0) - own.remaining, 0), own.inc)
    return side.remaining + (delay if side is own else side.inc if delay else 0)


def to_legacy(
    clock: Clock, position: Position, go: Go, settings: Profile, waited: float
) -> dict[str, int] | None:
    """The closest true picture that the dialect can give, or None if the bridge must plan the move."""
    own, overhead = clock.own, clock.overhead
    fields: dict[str, int] = {}
    if not (go.first_time and go.second_time):
        return None
    if own.togo:
        per_move = own.togo == 1 and not own.remaining
        if per_move or "togo" not in settings.limits or not (go.togo or go.control):
            return None
        fields = {"togo": clamp(own.togo)} if go.togo else {"control": clamp(position.number + own.togo - 1)}
    elif own.next:
        overtime = own.next[0]
        if not go.byoyomi or overtime.moves != 1 or own.inc:
            return None
        fields["byoyomi"] = clamp(overtime.time + overtime.inc - overhead)

    opp = own if settings.clocks == "mirrored" else clock.opp or own
    sides = dict(zip(SEATS[position.first != (settings.clocks == "swapped")], (own, opp), strict=True))
    has_inc = "byoyomi" not in fields and any(side.inc > overhead for side in sides.values())
    for seat, side in sides.items():
        left = time_left(clock, side) - (side.inc if go.inc_in_advance and has_inc else 0)
        fields[f"{seat}_time"] = clamp(left - overhead - (waited if side is own else 0))
        if has_inc:
            fields[f"{seat}_inc"] = clamp(side.inc - overhead)
    return fields


class ClockReader:
    """Remembers each period's budget, which SEI wants and no dialect says."""

    def __init__(self, go: Go, overhead: int) -> None:
        self._go, self._overhead = go, overhead
        self._periods: dict[str, tuple[int, int]] = {}  # for each seat, the last `togo` and the budget

    def forget(self) -> None:
        self._periods.clear()

    def read(self, fields: dict[str, int], position: Position) -> Clock | None:
        seat, other = SEATS[position.first]
        byoyomi = max(fields.get("byoyomi", 0), 0)
        if f"{seat}_time" not in fields and not byoyomi:
            return None
        togo = fields["control"] - position.number + 1 if "control" in fields else fields.get("togo", 0)
        own = self._side(fields, seat, togo, byoyomi)
        own = replace(own, deadline=own.remaining + (byoyomi or (own.inc if self._go.inc_in_advance else 0)))
        # When `second` is to move, `first` has already made this move of the period.
        opp = (
            self._side(fields, other, togo - (not position.first), byoyomi)
            if f"{other}_time" in fields
            else None
        )
        return Clock(own, opp, self._overhead)

    def _side(self, fields: dict[str, int], seat: str, togo: int, byoyomi: int) -> Side:
        left, inc = max(fields.get(f"{seat}_time", 0), 0), max(fields.get(f"{seat}_inc", 0), 0)
        if byoyomi and left:
            return Side(left, next=(Period(0, byoyomi, 1, False),))
        if byoyomi:
            return Side(0, inc=byoyomi, togo=1, time=0, carry=False)
        if togo < 1:
            return Side(left, inc=inc)
        last_togo, budget = self._periods.get(seat, (0, 0))
        self._periods[seat] = togo, left if togo > last_togo else budget
        return Side(left, inc=inc, togo=togo, time=self._periods[seat][1])
