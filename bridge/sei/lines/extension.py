"""What SEI cannot say, for two bridges back to back: the feature `x_seibridge_hub`.

It is announced only to a host that names it in `hello`. From the first request that carries it, the inner
bridge serves the outer one as it would a legacy host. docs/translation.md describes the fields.
"""

from enum import Enum, auto
from typing import Any

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from bridge.core.clocks import as_times
from bridge.core.requests import Search
from bridge.model import Description, Line, Periods, Report, Strict, Times
from bridge.options import Change, Option

HUB = "x_seibridge_hub"
LINES, LINE, PONDER, NOTE = (f"x_seibridge_{name}" for name in ("lines", "line", "ponder", "note"))


class Use(Enum):
    """How far the other bridge has gone with the extension. It goes only from each to the next."""

    NONE = auto()
    ASKED_FOR = auto()  # in `hello`, or announced in its answer
    USED = auto()  # so there is a legacy host or a Python program at the far end


class Feature(Struct):
    """The feature's parameters: the engine as a legacy host sees it."""

    options: dict[str, Option]
    dialect: str | None = None
    may_have_roots: bool = False


class HubGame(Strict, frozen=True):
    """The game that begins, as a `search` would name it."""

    rules: str
    position: str


class HubSetup(Strict, frozen=True):
    """In a `configure`, instead of `options`."""

    changes: list[Change] = field(default_factory=list)
    debug: bool = False
    result: str | None = None
    new_game: HubGame | None = None
    sync: bool = False


class HubGo(Strict, frozen=True):
    """In a `search`: how the legacy host wrote it."""

    given: list[str] = field(default_factory=list)
    others: dict[str, int] | None = None
    default_movetime: bool = False


def write_feature(engine: Description) -> Feature:
    options = {
        name: replace(option.declared or option, line=None)
        for name, option in engine.options.items()
        if option.feature != "milliseconds"
    }
    return Feature(options, engine.dialect, engine.may_have_roots)


def read_feature(fields: object) -> Feature | None:
    try:
        return msgspec.convert(fields, Feature)
    except msgspec.ValidationError:
        return None


def write_go(search: Search) -> HubGo:
    given = [name for name in search.limits.__struct_fields__ if getattr(search.limits, name) is not None]
    if isinstance(times := search.clock, Times):
        own, opp = ("first", "second") if search.history.tip.first else ("second", "first")
        fields = {
            f"{own}_time": times.own,
            f"{opp}_time": times.opp,
            "byoyomi": times.byoyomi,
            "togo": times.togo,
        }
        fields |= {
            f"{own}_inc": times.own_inc,
            f"{opp}_inc": times.opp_inc,
            "no_inc": times.lacks_inc or None,
        }
        given += (name for name in fields if fields[name] is not None)
    remarks = (remark.partition(" ") for remark in search.remarks)
    others = {word: int(value) for word, _, value in remarks if value.removeprefix("-").isdecimal()}
    return HubGo(given, others or None, search.default_movetime)


def read_go(go: HubGo, search: Search) -> None:
    """Put the search back into the form in which the legacy host gave it."""
    search.remarks = tuple(f"{word} {value}" for word, value in (go.others or {}).items())
    search.default_movetime, search.lines = go.default_movetime, None if search.lines == 1 else search.lines
    if isinstance(search.clock, Periods):
        times, given = as_times(search.clock, has_byoyomi=True), set(go.given)
        if not (times.own_inc or times.opp_inc or given.isdisjoint(("first_inc", "second_inc"))):
            times = replace(times, own_inc=0, opp_inc=0)
        byoyomi = times.byoyomi or (0 if "byoyomi" in given else None)
        search.clock = replace(times, byoyomi=byoyomi, lacks_inc="no_inc" in given)


def write_line(line: Line) -> Report:
    """The report again, with its checked moves in PMN."""
    currmove = line.currmove.pmn if line.currmove else None
    return replace(line.report, pv=[after.pmn for after in line.pv], score=line.score, currmove=currmove)


def read_lines(fields: Any) -> list[Report]:
    try:
        return msgspec.convert(fields, list[Report])
    except msgspec.ValidationError:
        return []
