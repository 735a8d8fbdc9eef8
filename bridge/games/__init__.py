"""The games. Each is one module with a `GAME`, imported only when used."""

from collections.abc import Iterable
from functools import lru_cache
from importlib import import_module
from typing import cast

from bridge.games.base import Game, Rules

# The start of a rules identifier says which game to ask about it.
_PREFIXES = {
    "tak": ("sei-bridge.tak.",),
    "chess": ("sei-bridge.chess/", "sashite.sanki."),
    "shogi": ("sei-bridge.shogi/",),
}


def game_named(name: str) -> Game:
    return cast(Game, import_module(f"bridge.games.{name}").GAME)


@lru_cache(maxsize=1024)
def rules_named(identifier: str) -> Rules | None:
    for name, prefixes in _PREFIXES.items():
        if identifier.startswith(prefixes):
            return game_named(name).rules(identifier)
    return None


def known_rules(identifiers: Iterable[str]) -> list[Rules]:
    return [rules for rules in map(rules_named, identifiers) if rules]


def unusualness(rules: Rules) -> float:
    """Orders board sizes for a command that must pick one: 5, then 6, then outwards."""
    return abs(rules.size - 5.1)
