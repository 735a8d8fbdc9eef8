"""Chess, Chess960 and Sanki, as docs/chess-for-sei.md and docs/sanki.md spell them."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING

from bridge.errors import Invalid, Unsupported, quoted
from bridge.games.base import Game, Played, Rules
from bridge.games.chess.rules import CHESS960, PLAIN, SANKI, Chess960Rules, ChessRules, SankiRules
from bridge.games.chess.styles import STYLES
from bridge.games.legacy import Abilities, Record, Repertoire
from bridge.options import Option

if TYPE_CHECKING:
    from bridge.games.book import BookNotation

_SHUFFLED = Option("bool", False)
_ORDINARY_CASTLINGS = ("e1a1", "e1h1", "e8a8", "e8h8")  # as Chess960 writes them


class ChessRepertoire(Repertoire[Rules]):
    """Rules under one variant name, of which an option selects Chess960."""

    def options(self) -> dict[str, Option]:
        return {"chess960": _SHUFFLED} if any(rules.id == CHESS960 for rules in self.played) else {}

    def select(self, values: Mapping[str, str]) -> Rules:
        """Some hosts switch Chess960 on for every game, without looking whether the engine has it."""
        shuffled = _asks_for_chess960(values)
        for rules in self.played:
            if (rules.id == CHESS960) == shuffled:
                return rules
        if not shuffled:
            raise Unsupported("the engine plays chess only with Chess960")
        return self.played[0]

    def settle(
        self, values: Mapping[str, str], fields: Mapping[str, str], record: Record
    ) -> tuple[Rules, str | None]:
        rules = self.select(values)
        lacks_chess960 = rules.id != CHESS960 and _asks_for_chess960(values)
        if lacks_chess960 and record.start and _needs_chess960(rules, record.start):
            raise Unsupported(f"the engine plays {rules.variant} only without Chess960")
        return rules, None


def _asks_for_chess960(values: Mapping[str, str]) -> bool:
    shuffled = "chess960" in values and _SHUFFLED.read(values["chess960"])
    if isinstance(shuffled, str):
        raise Invalid(f"the option for Chess960 must be true or false, not {quoted(shuffled)}")
    return bool(shuffled)


def _needs_chess960(rules: Rules, fen: str) -> bool:
    """Whether a player may castle in a way that ordinary chess lacks."""
    chess960 = rules.game.rules(CHESS960)
    assert isinstance(chess960, Chess960Rules)
    if rules.pairing != chess960.pairing:
        return False
    position = chess960.read_text(fen)
    ways = (way for first in (True, False) for way in position.castlings(first))
    return any(way.move.text not in _ORDINARY_CASTLINGS for way in ways)


class Chess(Game):
    """The games on the 8 by 8 board."""

    name = "chess"
    seats = ("White", "Black")
    counts_halfmoves = True
    choices = MappingProxyType(
        {"variant": "chess, chess960 or sanki", "pairing": "a pairing of Sanki, such as WJ"}
    )
    parameters = MappingProxyType({"chess960": "the host chooses the game"})
    notation, suffix = "UCI", ".pgn"

    def __init__(self) -> None:
        sanki: list[Rules] = []
        sanki += (SankiRules(self, first + second, sanki) for first in STYLES for second in STYLES)
        self._rules = {PLAIN: ChessRules(self), SANKI: sanki[0], CHESS960: Chess960Rules(self)}
        self._rules[PLAIN].stand_in, sanki[0].stands_in_for = sanki[0], self._rules[PLAIN]

    def rules(self, identifier: str) -> Rules | None:
        return self._rules.get(identifier)

    def offer(self, engine: Abilities) -> list[Rules]:
        shuffled = [self._rules[CHESS960]] if "chess960" in engine.options else []
        return [self._rules[PLAIN], *self._rules[SANKI].pairings(), *shuffled]

    def repertoire(self, played: Sequence[Rules]) -> ChessRepertoire:
        return ChessRepertoire(played)

    def summary(self, played: Sequence[Rules]) -> str:
        names = ["chess"] if any(rules.pairing == "WW" and rules.id != CHESS960 for rules in played) else []
        if any(rules.id == CHESS960 for rules in played):
            names.append("Chess960")
        pairings = [rules.pairing for rules in played if rules.id == SANKI]
        if set(pairings) - {"WW"}:
            names.append(f"Sanki ({', '.join(pairings)})")
        return " and ".join(names)

    def book_notation(self) -> "BookNotation":
        from bridge.games.chess.book import ChessBookNotation

        return ChessBookNotation()

    def write_record(self, game: Played) -> str:
        from bridge.games.chess.pgn import write_pgn

        return write_pgn(game)


GAME = Chess()
