"""The hub: SEI's requests and events as typed values. Every duration is in milliseconds.

`Clock` and `Limits` have the shape and the domains of SEI's own objects, so they are read from and
written to the wire as they are.
"""

from typing import Annotated

from msgspec import Meta, Struct, field

from bridge.games.base import Position
from bridge.games.history import History
from bridge.options import Option

Natural = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]


class Strict(Struct, forbid_unknown_fields=True, omit_defaults=True, frozen=True):
    pass


class Period(Strict, frozen=True):
    time: Natural
    inc: Natural = 0
    moves: Positive | None = None
    carry: bool | None = None


class Side(Strict, frozen=True):
    remaining: Natural
    deadline: Natural | None = None
    inc: Natural = 0
    togo: Positive | None = None
    time: Natural | None = None
    carry: bool | None = None
    next: tuple[Period, ...] = ()


class Clock(Strict, frozen=True):
    own: Side
    opp: Side | None = None
    overhead: Natural = 0


class Limits(Strict, frozen=True):
    depth: Positive | None = None
    nodes: Positive | None = None
    movetime: Natural | None = None
    mate: Positive | None = None


NO_LIMITS = Limits()


class Search(Struct):
    history: History
    received: float
    clock: Clock | None = None
    limits: Limits = NO_LIMITS
    fresh: bool = False
    lines: int = 1
    elo: int | None = None
    roots: dict[str, str] | None = None  # PMN to text; None for every legal move
    patient: bool = False  # its time runs only once the engine has been set up for it

    @property
    def infinite(self) -> bool:
        return self.clock is None and self.limits == NO_LIMITS


class Score(Struct, omit_defaults=True):
    """For the side to move; `mate` counts half-moves."""

    cp: int | None = None
    mate: int | None = None
    bound: str | None = None
    wdl: list[int] | None = None


class Variation(Struct):
    pv: list[Position]  # the position after each move
    score: Score


class Info(Struct):
    """Where a search stands."""

    variations: list[Variation] = field(default_factory=list)
    depth: int | None = None
    seldepth: int | None = None
    nodes: int | None = None
    hashfull: int | None = None
    elapsed: int = 0


class Done(Struct):
    best: Position | None  # the position after the move; None if the game is over
    info: Info | None = None
    ponder: Position | None = None
    advice: str | None = None
    claim: str | None = None  # "win": the engine declares a win instead of moving
    fallback: str | None = None  # why the move is not the engine's answer
    restarts: int = 0  # since the last `Done`, for faults


class Note(Struct):
    """Free text from the engine, for hosts that can show it."""

    text: str


class Configured(Struct):
    """The configuration is in force, and the engine is ready."""


class Description(Struct):
    """What an engine can do: the `done` of `hello`."""

    name: str
    rules: list[str]
    options: dict[str, Option] = field(default_factory=dict)
    version: str | None = None
    author: str | None = None
    about: str | None = None
    lines: int = 1
    strength: tuple[int, int] | None = None
    roots: bool = False
    advice: bool = False
