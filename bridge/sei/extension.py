"""What SEI cannot say, for two bridges back to back: the feature `x_seibridge_hub`.

It is announced only to a host that names it in `hello`. From the first request that carries it, the inner
bridge serves the outer one as it would a legacy host. docs/translation.md describes the fields.
"""

from typing import Any

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from bridge.model import Description, Line, Report, Search, Strict
from bridge.options import Change, Option

HUB = "x_seibridge_hub"
LINES, LINE, PONDER, NOTE = (f"x_seibridge_{name}" for name in ("lines", "line", "ponder", "note"))


class Feature(Struct):
    """The feature's parameters: the engine as a legacy host sees it."""

    options: dict[str, Option]
    dialect: str | None = None
    may_have_roots: bool = False


class NewGame(Strict, frozen=True):
    """The game that begins, as a `search` would name it."""

    rules: str
    position: str


class Setup(Strict, frozen=True):
    """In a `configure`, instead of `options`."""

    changes: list[Change] = field(default_factory=list)
    debug: bool = False
    result: str | None = None
    new_game: NewGame | None = None
    sync: bool = False


class Go(Strict, frozen=True):
    """In a `search`: how the legacy host wrote it."""

    given: list[str] = field(default_factory=list)
    others: dict[str, int] | None = None
    default_movetime: bool = False


def write_feature(engine: Description) -> Feature:
    options = {name: option.declared or option for name, option in engine.options.items()}
    return Feature(options, engine.dialect, engine.may_have_roots)


def read_feature(fields: object) -> Feature | None:
    try:
        return msgspec.convert(fields, Feature)
    except msgspec.ValidationError:
        return None


def write_go(search: Search) -> Go:
    return Go(list(search.given), dict(search.others) if search.others else None, search.default_movetime)


def write_line(line: Line) -> Report:
    """The report again, with its checked moves in PMN."""
    currmove = line.currmove.pmn if line.currmove else None
    return replace(line.report, pv=[after.pmn for after in line.pv], score=line.score, currmove=currmove)


def read_lines(fields: Any) -> list[Report]:
    try:
        return msgspec.convert(fields, list[Report])
    except msgspec.ValidationError:
        return []
