"""The hub's values: SEI's, plus what SEI cannot say. Every duration is in milliseconds.

`Periods` and `Limits` have the shape and the domains of SEI's own objects, so they are read from and
written to the wire as they are.
"""

from typing import Annotated

from msgspec import Meta, Struct, field

from bridge.games.base import Position
from bridge.games.legacy import Abilities
from bridge.options import Option

Natural = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]


class Strict(Struct, forbid_unknown_fields=True, omit_defaults=True, frozen=True):
    """An object of an SEI request, in which an unknown field is an error."""


class Period(Strict, frozen=True):
    """A period of a clock that has not begun yet."""

    time: Natural
    inc: Natural = 0
    moves: Positive | None = None
    carry: bool | None = None


class Side(Strict, frozen=True):
    """One player's clock."""

    remaining: Natural
    deadline: Natural | None = None
    inc: Natural = 0
    togo: Positive | None = None
    time: Natural | None = None
    carry: bool | None = None
    next: tuple[Period, ...] = ()


class Periods(Strict, frozen=True):
    """Both players' clocks; `own` is the mover's."""

    own: Side
    opp: Side | None = None
    overhead: Natural = 0


class Limits(Strict, frozen=True):
    """Caps on a search. The first one reached ends it."""

    depth: Positive | None = None
    nodes: Positive | None = None
    movetime: Natural | None = None
    mate: Positive | None = None


NO_LIMITS = Limits()


class Times(Struct, frozen=True):
    """A clock as a legacy `go` gives it, seen from the mover. What the host left out is None."""

    own: int
    opp: int | None = None
    own_inc: int | None = None
    opp_inc: int | None = None
    byoyomi: int | None = None
    togo: int | None = None
    inc_in_advance: bool = False  # the increment may be spent on the move that earns it
    overhead: int = 0
    lacks_inc: bool = False  # in a dialect that needs one, so the engine may read more into that


class Evaluation(Struct, omit_defaults=True):
    """For the side to move. It has both `cp` and `mate` where an engine's huge number means a mate."""

    cp: int | None = None
    mate: int | None = None  # in half-moves; 0 if the game is over
    bound: str | None = None
    wdl: list[int] | None = None
    winner: int = 0  # 1 or -1 for a forced result whose `mate` is unknown, or is 0 and so has no sign
    solved: bool = False  # the engine used TEI's words for a forced result
    draw_in: int | None = None  # half-moves to a forced draw


class Report(Struct, omit_defaults=True):
    """One `info` line, as the engine gave it. Its moves have not been checked."""

    pv: list[str] = field(default_factory=list)
    score: Evaluation | None = None
    rank: int | None = None
    depth: int | None = None
    seldepth: int | None = None
    nodes: int | None = None
    nps: int | None = None
    hashfull: int | None = None
    elapsed: int | None = None
    currmove: str | None = None
    others: str = ""  # fields that the hub has no name for, such as `tbhits 0`
    text: str | None = None
    wording: str | None = None  # the free text that the fields were read from
    mate_number: int = 0  # as the engine wrote it, if that was taken for moves but may count half-moves
    depth_completed: bool = False  # without a `pv`, a legacy `depth` may be one that is only starting
    safety_net: bool = False  # its move is legal, but is no sign that the engine is thinking


class Line(Struct):
    """A report whose moves have been checked. Each move is the position after it."""

    report: Report
    pv: list[Position]
    score: Evaluation | None
    currmove: Position | None = None


class ScoredLine(Struct):
    """A line of play with its score."""

    pv: list[Position]  # the position after each move
    score: Evaluation


class Info(Struct):
    """Where a search stands, as SEI says it: each score is either `cp` or a `mate` other than 0."""

    variations: list[ScoredLine] = field(default_factory=list)
    depth: int | None = None
    seldepth: int | None = None
    nodes: int | None = None
    hashfull: int | None = None
    elapsed: int | None = 0


class Description(Struct):
    """What an engine can do: the `done` of `hello`."""

    name: str
    rules: dict[str, list[str]]  # each identifier, with its pairings
    options: dict[str, Option] = field(default_factory=dict)
    version: str | None = None
    author: str | None = None
    about: str | None = None
    lines: int = 1
    strength: tuple[int, int] | None = None
    roots: bool = False
    advice: bool = False
    # Like `rules`, with those that it may play though nothing says so. A legacy host may try them.
    possible_rules: dict[str, list[str]] = field(default_factory=dict)
    may_have_roots: bool = False  # not known to work, so never announced, but passed on if a host asks
    dialect: str | None = None  # the first command of the dialect that it speaks, such as `uci`
    # The lines of its handshake, each after its kind of message. An "option" has the option's name instead.
    greeting: list[tuple[str, str]] = field(default_factory=list)
    abilities: Abilities | None = None  # what a legacy engine can be told about its games
    omissions: list[str] = field(default_factory=list)  # for the log: which games are not offered, and why
