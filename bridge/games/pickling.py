"""How positions, rules and games are pickled and copied, so that no plug-in has to see to it.

The classes of `games/base.py` inherit from these. That module imports this one, so here their type is `Any`.
"""

import sys
from collections.abc import Callable
from functools import lru_cache
from operator import methodcaller
from typing import Any, Self

from bridge.errors import Illegal, Invalid
from bridge.games.notation import parse_feen

Recipe = tuple[Callable[..., Any], tuple[Any, ...]]  # what `__reduce__` gives to pickle


class PositionPickling:
    """A position is pickled with its whole game."""

    __slots__ = ()

    def __reduce__(self: Any) -> Recipe:
        """Pickled as what any game can read back: a move from its parent, so that they share their past."""
        rules = self.rules
        if self.parent:
            return _after, (self.move, *_ancestors(self))
        if self is rules.start:
            return getattr, (rules, "start")
        if not rules.is_checked or _is_all_in_its_text(self):
            return methodcaller("read_text", self.text()), (rules,)
        return methodcaller("position_of", parse_feen(self.feen()), self.halfmove, self.ply), (rules,)

    def __copy__(self) -> Self:
        """A new object with the same fields, since a game may make its next position from one."""
        other = object.__new__(type(self))
        state: Any = object.__getstate__(self)
        for fields in state:  # those in a `__dict__`, and those in slots
            for name, value in (fields or {}).items():
                object.__setattr__(other, name, value)
        return other

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it never changes


def _is_all_in_its_text(position: Any) -> bool:
    """A FEN has no captured pieces, for one."""
    try:
        read = position.rules.read_text(position.text())
    except Illegal:
        return False
    return (read.feen(), read.halfmove, read.ply) == (position.feen(), position.halfmove, position.ply)


def _ancestors(position: Any) -> list[Any]:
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


def _after(move: str, *ancestors: Any) -> Any:
    return ancestors[-1].play_move(move)


class RulesPickling:
    """Rules come back as the one object that stands for them."""

    def __reduce__(self: Any) -> Recipe:
        """The start's FEEN shows the pairing, and the parameters that the identifier leaves open."""
        arguments = self.game, self.id, self.start.feen()
        if _rules_with_start(*arguments) is not self:
            raise Invalid(f"{self!r} cannot be pickled: its identifier and start lead to another object")
        return _rules_with_start, arguments

    def __copy__(self) -> Self:
        return self  # the same rules are the same object

    def __deepcopy__(self, memo: object) -> Self:
        return self


@lru_cache(maxsize=256)
def _rules_with_start(game: Any, identifier: str, feen: str) -> Any:
    named = game.rules(identifier)
    return named and named.read_feen(parse_feen(feen)).rules


class GamePickling:
    """So does a game."""

    def __reduce__(self: Any) -> str:
        """Pickled by its name in its class's module, since a plug-in need not be installed."""
        for name, value in vars(sys.modules[type(self).__module__]).items():
            if value is self:
                return name
        raise Invalid(f"the game {self.name!r} cannot be pickled: its module has no name for it")
