"""How the values of any game are pickled: as what a plug-in can read back, never as its own fields."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from bridge.errors import Illegal, Invalid
from bridge.games.notation import parse_feen

if TYPE_CHECKING:
    from bridge.games.base import Game, Position, Rules

Recipe = tuple[Callable[..., Any], tuple[Any, ...]]  # what `__reduce__` gives


def game_recipe(game: Game) -> str:
    """By its name in its class's module, since a plug-in need not be installed."""
    for name, value in vars(sys.modules[type(game).__module__]).items():
        if value is game:
            return name
    raise Invalid(f"the game {game.name!r} cannot be pickled: its module has no name for it")


def rules_recipe(rules: Rules) -> Recipe:
    """The start's FEEN shows the pairing, and the parameters that the identifier leaves open."""
    if not rules.is_checked:
        return _variant, (rules.game, rules.id, rules.variant)
    arguments = rules.game, rules.id, rules.start.feen()
    if _rules(*arguments) is not rules:
        raise Invalid(f"{rules!r} cannot be pickled: its identifier and start lead to another object")
    return _rules, arguments


def _variant(game: Game, identifier: str, variant: str) -> Rules | None:
    named = game.rules(identifier)
    return named and named.chosen({"variant": variant})


@lru_cache(maxsize=256)
def _rules(game: Game, identifier: str, feen: str) -> Rules | None:
    named = game.rules(identifier)
    return named and named.read_feen(parse_feen(feen)).rules


def position_recipe(position: Position) -> Recipe:
    """A move from its parent, so that the positions of one game still share their past."""
    if position.parent:
        return _after, (position.move, *_ancestors(position))
    rules = position.rules
    if position is rules.start:
        return getattr, (rules, "start")
    if not rules.is_checked:
        return _from_text, (rules, position.text())
    feen = position.feen()
    with suppress(Illegal):
        read = rules.read_text(position.text())
        if (read.feen(), read.halfmove, read.ply) == (feen, position.halfmove, position.ply):
            return _from_text, (rules, position.text())
    return _from_feen, (rules, feen, position.halfmove, position.ply)  # a FEN has no captured pieces, for one


def _ancestors(position: Position) -> list[Position]:
    """Those 1, 2, 4... moves back, as far as that number divides the ply. The earliest comes first.

    pickle recurses into each position that it has not met. With only the parent to go by, it would go as
    deep as the game is long. These let it leap, so the depth grows with the logarithm.
    """
    ancestors, ancestor, distance = [], position, 0
    while ancestor.parent and distance < max(position.ply & -position.ply, 1):
        ancestor, distance = ancestor.parent, distance + 1
        if distance.bit_count() == 1:
            ancestors.append(ancestor)
    return ancestors[::-1]


def _after(move: str, *ancestors: Position) -> Position:
    return ancestors[-1].play_move(move)


def _from_text(rules: Rules, text: str) -> Position:
    return rules.read_text(text)


def _from_feen(rules: Rules, feen: str, halfmove: int, ply: int) -> Position:
    return rules.position_of(parse_feen(feen), halfmove, ply)
