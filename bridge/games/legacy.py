"""What a game and the legacy sides tell each other, so that the sides need not know any game.

A *parameter* is something that legacy protocols set apart from the position, such as a board size. A game
names its parameters, and a dialect's table says which options and fields carry them.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from bridge.options import Option

if TYPE_CHECKING:
    from bridge.games.base import Record, Rules


class Abilities(Struct, frozen=True):
    """What a legacy engine can be told about a game."""

    options: Mapping[str, Option]  # its options, by the parameter that each carries
    boards: Sequence[Mapping[str, str]]  # the fields of the lines in which it listed its boards
    keys: Mapping[str, Any]  # the games' own keys in its adapter and profile, for `Game.read_keys`


class Spelling(Struct, frozen=True):
    """One of several ways in which programs write a game's moves. It converts every move in a text."""

    name: str
    read: Callable[[str], str]  # into the game's own spelling
    write: Callable[[str], str]


class Repertoire:
    """The rules that an engine plays under one variant name, among which a legacy host chooses.

    `values` are the parameters that the host has set, as it wrote them.
    """

    def __init__(self, played: Sequence[Rules]) -> None:
        self.played = played

    def options(self) -> dict[str, Option]:
        """The options to declare, by parameter."""
        return {}

    def boards(self) -> list[dict[str, str]]:
        """The fields of each line that lists boards, in dialects that have one."""
        return []

    def select(self, values: Mapping[str, str]) -> Rules:
        """The rules that the host means, or a refusal that names what the engine lacks."""
        return self.played[0]

    def settle(
        self, values: Mapping[str, str], fields: Mapping[str, str], record: Record
    ) -> tuple[Rules, str | None]:
        """The same for a `position` line, which may state parameters itself; and a remark for the host."""
        return self.select(values), None
