"""The `go` line, read from a host and written for an engine. Times here are milliseconds."""

from collections.abc import Mapping, Sequence

from msgspec import Struct, field

from bridge.errors import quoted
from bridge.games.base import Position
from bridge.legacy.lines.table import GoWords, fill
from bridge.legacy.lines.words import key, number
from bridge.model import Times

Fields = dict[str, int]  # numbers under the keys of a table's `[go]`; a flag is 1

LONGEST = 2**31 - 1  # engines overflow beyond it, and some search for ever on 0
COUNTED = ("depth", "nodes", "mate")
CLOCKS = ("first_time", "second_time", "first_inc", "second_inc", "byoyomi")
_TIMES = (*CLOCKS, "movetime")
_FLAGS = ("ponder", "infinite")
_IN_ORDER = (*_FLAGS, *CLOCKS, "togo", "control", "movetime", *COUNTED)
_IN_ORDER_BY_MOVER = (
    *_FLAGS,
    "first_time",
    "togo",
    "first_inc",
    "second_time",
    "second_inc",
    "movetime",
    *COUNTED,
)
_UNIT_MS = {"ms": 1, "cs": 10, "s": 1000}
_FIRST, _SECOND = ("first_time", "first_inc"), ("second_time", "second_inc")


class GoFields(Struct):
    """What a host's `go` says."""

    numbers: Fields = field(default_factory=dict)
    remarks: tuple[str, ...] = ()  # those of the table's `others`, each with its value
    unknown: str | None = None  # the first thing in it that we cannot read
    unread: list[str] = field(default_factory=list)  # all such words


class GoReader:
    """Reads the words after `go`."""

    def __init__(self, words: GoWords) -> None:
        self._names = {key(getattr(words, name)): name for name in _IN_ORDER if getattr(words, name)}
        self._others = {word.lower() for word in words.others}
        # A field may have several words, and those of `extra` are checked apart.
        self._skipped = {word for name in _IN_ORDER for word in getattr(words, name).lower().split()[:-1]}
        self._facts = {word.lower() for word in words.extra}

    def read(self, text: str, unit: str) -> GoFields:
        go, words = GoFields(), text.lower().split()[::-1]
        while words:
            word = words.pop()
            name, value = self._names.get(word), words[-1] if words else ""
            if name in _FLAGS:
                go.numbers[name] = 1
            elif name and (amount := number(value, _UNIT_MS[unit] if name in _TIMES else 1)) is not None:
                go.numbers[name] = amount
                words.pop()
            elif word in self._others:
                go.remarks += (word if number(value) is None else f"{word} {words.pop()}",)
            elif word in self._facts:
                del words[-1:]
            elif name and self._names.get(value) != "infinite":  # UCCI has `go depth infinite`
                go.unknown = go.unknown or f"`{word}` needs a number, not {quoted(value)}"
                go.unread.append(word)
            elif not name and word not in self._skipped:
                go.unknown = go.unknown or f"the engine cannot be told {quoted(word)}"
                go.unread.append(word)
        return go


def seats(first_moves: bool, words: GoWords) -> tuple[tuple[str, str], tuple[str, str]]:
    """The keys of the mover's time and increment, and those of its opponent's."""
    return (_FIRST, _SECOND) if first_moves or words.by_mover else (_SECOND, _FIRST)


def times_of(fields: Fields, words: GoWords, position: Position) -> Times | None:
    """Without the mover's time there is no clock."""
    own, opp = seats(position.first, words)
    if own[0] not in fields and fields.get("byoyomi", 0) <= 0:
        return None
    given = {name: max(value, 0) for name, value in fields.items()}.get
    togo = fields["control"] - position.number + 1 if "control" in fields else fields.get("togo", 0)
    return Times(
        given(own[0], 0),
        given(opp[0]),
        given(own[1]),
        given(opp[1]),
        given("byoyomi"),
        togo if togo > 0 else None,
        words.inc_in_advance,
        lacks_inc=words.needs_inc and own[1] not in fields and opp[1] not in fields,
    )


def clamp(ms: float, least: int = 1) -> int:
    return least if ms < least else LONGEST if ms > LONGEST else int(ms)


def fields_of(times: Times, words: GoWords, position: Position, first_moves: bool) -> Fields:
    """The clock in a dialect that has the words for it."""
    own_inc, opp_inc = times.own_inc, times.own_inc if times.opp is None else times.opp_inc
    needs_inc = words.needs_inc and not (times.togo or times.lacks_inc)
    sides = ((times.own, own_inc), (times.own if times.opp is None else times.opp, opp_inc))
    advance = 0 if times.byoyomi else times.inc_in_advance - words.inc_in_advance
    fields = {}
    for (time_key, inc_key), (left, inc) in zip(seats(first_moves, words), sides, strict=True):
        fields[time_key] = clamp(
            left + advance * (inc or 0) - times.overhead, least=0 if times.byoyomi else 1
        )
        if inc is not None or needs_inc or own_inc or opp_inc:
            fields[inc_key] = clamp((inc or 0) - times.overhead, least=0)
    if times.byoyomi is not None:
        fields["byoyomi"] = times.byoyomi and clamp(times.byoyomi - times.overhead)
    if times.togo:
        fields |= {"togo": times.togo} if words.togo else {"control": position.number + times.togo - 1}
    return fields


def has_fixed_time(words: GoWords) -> bool:
    """Whether the dialect has a usual way to give the time for one move."""
    return bool(words.movetime or words.byoyomi or (words.by_mover and words.togo))


def fixed_time(ms: float, words: GoWords) -> Fields:
    """The time for one move. Where there is no word for it, a clock that has no more than that."""
    if words.byoyomi:
        return {"first_time": 0, "second_time": 0, "byoyomi": clamp(ms)}
    if words.movetime:
        return {"movetime": clamp(ms)}
    times = ("first_time",) if words.by_mover else ("first_time", "second_time")
    return dict.fromkeys(times, clamp(ms)) | ({"togo": 1} if words.togo else {})


def _write_time(ms: int, words: GoWords) -> str:
    """Rounded down, but never from something to nothing."""
    if words.time_unit == "ms":
        return str(ms)
    steps = 10**words.time_decimals
    return f"{max(ms * steps // _UNIT_MS[words.time_unit], min(ms, 1)) / steps:.{words.time_decimals}f}"


def write_fields(fields: Fields, words: GoWords) -> list[str]:
    written = []
    for name in _IN_ORDER_BY_MOVER if words.by_mover else _IN_ORDER:
        if name in fields and (word := getattr(words, name)):
            written.append(word)
            if name not in _FLAGS:
                written.append(_write_time(fields[name], words) if name in _TIMES else str(fields[name]))
    return written


def write_go(
    command: str,
    fields: Fields,
    words: GoWords,
    position: Position,
    remarks: Sequence[str] = (),
    roots: Mapping[str, str] | None = None,
) -> str:
    written = [command, *write_fields(fields, words)]
    if words.extra and position.rules.is_checked:
        facts = position.facts()
        written += (f"{word} {fill(value, **facts)}" for word, value in words.extra.items())
    written += (remark for remark in remarks if remark.partition(" ")[0] in words.others)
    if roots and words.roots:
        written += words.roots, *roots.values()  # last, since engines take the rest of the line as moves
    return " ".join(written)
