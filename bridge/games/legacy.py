"""What a game and the legacy sides tell each other, so that the sides need not know any game.

A *parameter* is something that legacy protocols set apart from the position, such as a board size. A game
names its parameters, and a dialect's table says which options and fields carry them.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from bridge.options import Option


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


if not TYPE_CHECKING:  # or a checker would accept any name from here

    def __getattr__(name: str) -> Any:
        """Plug-ins may take `Repertoire` from here too. It is in base.py, which builds on this module."""
        if name == "Repertoire":
            return import_module("bridge.games.base").Repertoire
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
