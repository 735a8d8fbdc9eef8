"""What a game and the legacy sides tell each other, so that the sides need not know any game.

A *parameter* is something that legacy protocols set apart from the position, such as a board size. A game
names its parameters, and a dialect's table says which options and fields carry them.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from msgspec import Struct, field

from bridge.options import Option

R = TypeVar("R", covariant=True)  # a game's class of rules


class Record(Struct):
    """A game as a legacy host gives it."""

    words: list[str]
    start: str | None = None
    tags: dict[str, str] = field(default_factory=dict)  # by lowercase name


class Abilities(Struct, frozen=True):
    """What a legacy engine can be told about a game."""

    options: Mapping[str, Option]  # its options, by the parameter that each carries
    boards: Sequence[Mapping[str, str]]  # the fields of the lines in which it listed its boards
    keys: Mapping[str, Any]  # the games' own keys in its adapter and profile, for `Game.read_keys`
    presets: Mapping[str, str] = {}  # the values that its adapter gives those options, by parameter


class Peers(Struct, frozen=True):
    """What a repertoire may need to know of the host and the engine."""

    engine: Abilities | None = None  # None for one that speaks SEI
    share_a_dialect: bool = False
    host_sees_defaults: bool = False  # those of `Repertoire.options`, so it need not set one to mean it


class Spelling(Struct, frozen=True):
    """One of several ways in which programs write a game's moves. It converts every move in a text."""

    name: str
    read: Callable[[str], str]  # into the game's own spelling
    write: Callable[[str], str]


class Repertoire(Generic[R]):
    """The rules that an engine plays under one variant name, among which a legacy host chooses.

    `values` are the parameters that the host has set, as it wrote them.
    """

    peers = Peers()  # the bridge sets this before it asks anything

    def __init__(self, played: Sequence[R]) -> None:
        self.played = played

    def options(self) -> dict[str, Option]:
        """The options to declare, by parameter."""
        return {}

    def boards(self) -> list[dict[str, str]]:
        """The fields of each line that lists boards, in dialects that have one."""
        return []

    def omissions(self) -> list[str]:
        """For the log: what the engine could also play, and which setting that takes."""
        return []

    def meaning(self, parameter: str) -> str | None:
        """The parameter that a host means by setting this one. With None, it is an option like any other."""
        return parameter

    def shown_by(self, record: Record) -> Mapping[str, str]:
        """The values that a game's moves show. They hold until the next game, as if the host had set them."""
        return {}

    def select(self, values: Mapping[str, str]) -> R:
        """The rules that the host means, or a refusal that names what the engine lacks."""
        return self.played[0]

    def settle(
        self, values: Mapping[str, str], fields: Mapping[str, str], record: Record
    ) -> tuple[R, str | None]:
        """The same for a `position` line, which may state parameters itself; and a remark for the host."""
        return self.select(values), None

    def untold_moves(self, rules: Any) -> int:
        """How many of a game's first moves the engine cannot be told. It gets the position after them."""
        return 0
