"""Any game whose rules the bridge does not know. Its positions and moves are just words."""

from collections.abc import Mapping
from functools import lru_cache
from types import MappingProxyType

from bridge.errors import Illegal, Unsupported, quoted
from bridge.games.base import UNCHECKED, Game, Position, Recipe, Rules
from bridge.games.history import History
from bridge.games.legacy import Abilities
from bridge.games.notation import Feen

_START = "startpos"


def _needs_rules() -> Unsupported:
    return Unsupported("this needs the rules of the game, and the game is unchecked")


class UncheckedPosition(Position):
    """A start, as some text, and the words that were played from it. The seats are taken to alternate."""

    __slots__ = ("_start_text",)

    ending = None

    def __init__(self, rules: Rules, text: str, parent: Position | None = None, move: str = "") -> None:
        self.rules, self.parent, self.move, self.pmn, self._start_text = rules, parent, move, move, text
        self.ply = parent.ply + 1 if parent else 1
        self.first, self.halfmove = self.ply % 2 == 1, 0

    def play(self, text: str) -> Position:
        if not text.isprintable() or len(text.split()) != 1:
            raise Illegal(f"a move is one word, not {quoted(text)}")
        return UncheckedPosition(self.rules, self._start_text, self, text.strip())

    def legal(self) -> dict[str, str]:
        return {}

    def any_move(self) -> str:
        return "a1"  # any word will do

    def text(self) -> str:
        moves = History(self.rules.start, self.rules.start).leading_to(self).moves_text
        return f"{self._start_text} moves{moves}" if moves else self._start_text

    def feen(self) -> str:
        raise _needs_rules()

    def cells(self) -> list[list[str]]:
        raise _needs_rules()


class UncheckedRules(Rules):
    """An unchecked game, which an engine with a choice of variants may know by a name."""

    id, pairing, is_checked, unusualness = UNCHECKED, "", False, (100,)

    def __init__(self, variant: str) -> None:
        self.game, self._variant = GAME, variant

    def __reduce__(self) -> Recipe:
        return rules_of_variant, (self._variant,)

    @property
    def variant(self) -> str:
        return self._variant

    def start_text(self) -> str:
        return _START

    def read_text(self, text: str) -> Position:
        if not text.isprintable():
            raise Illegal(f"a position is one line of text, not {quoted(text)}")
        return UncheckedPosition(self, text)

    def shared(self, position: Position) -> Position:
        return self.start if position.text() == _START else position

    def chosen(self, wanted: Mapping[str, str]) -> Rules:
        return rules_of_variant(wanted.get("variant", self._variant).lower())

    def position_of(self, feen: Feen, halfmove: int, ply: int) -> Position:
        raise _needs_rules()

    def quiet_moves(self) -> list[str]:
        return []

    def winning_moves(self) -> list[str]:
        raise _needs_rules()


@lru_cache(maxsize=1024)
def rules_of_variant(variant: str) -> Rules:
    return UncheckedRules(variant)


class Unchecked(Game):
    """The game of a table or an adapter that says `game = "unchecked"`, and of any unknown variant."""

    name = UNCHECKED
    choices = MappingProxyType({"variant": "any that the engine lists"})

    def rules(self, identifier: str) -> Rules | None:
        return rules_of_variant(UNCHECKED) if identifier == UNCHECKED else None

    def offer(self, engine: Abilities) -> list[Rules]:
        return [rules_of_variant(UNCHECKED)]

    def summary(self, played: object) -> str:
        return "an unchecked game"

    def play_word(self, position: Position, word: str) -> Position:
        return position.play_move(word)


GAME = Unchecked()

# Whatever position the engine has after a command that we do not know. No other process can be told it.
_UNKNOWN = UncheckedPosition(rules_of_variant(UNCHECKED), "the engine's own position")
AS_IT_STANDS = History(_UNKNOWN, _UNKNOWN)
