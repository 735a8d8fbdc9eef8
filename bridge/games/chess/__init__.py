"""Chess, Chess960 and Sanki, as docs/chess-for-sei.md and docs/sanki.md spell them."""

from collections.abc import Iterable, Sequence
from types import MappingProxyType

from bridge.games.base import Game, Played, Rules
from bridge.games.chess.rules import CHESS960, PLAIN, SANKI, Chess960Rules, ChessRules, SankiRules
from bridge.games.chess.styles import STYLES


class Chess(Game):
    """The games on the 8 by 8 board."""

    name = "chess"
    pairing = "WW"
    seats = ("White", "Black")
    counts_halfmoves = True
    choices = MappingProxyType(
        {"variant": "chess, chess960 or sanki", "pairing": "a pairing of Sanki, such as WJ"}
    )
    notation, suffix = "UCI", ".pgn"

    def __init__(self) -> None:
        sanki: list[Rules] = []
        sanki += (SankiRules(self, first + second, sanki) for first in STYLES for second in STYLES)
        self._rules = {PLAIN: ChessRules(self), SANKI: sanki[0], CHESS960: Chess960Rules(self)}
        self._rules[PLAIN].stand_in = sanki[0]

    def rules(self, identifier: str) -> Rules | None:
        return self._rules.get(identifier)

    def identifiers(self, boards: Iterable[tuple[int, int]]) -> list[str]:
        return [PLAIN, SANKI]

    def summary(self, played: Sequence[Rules]) -> str:
        names = ["chess"] if any(rules.pairing == "WW" and rules.id != CHESS960 for rules in played) else []
        if any(rules.id == CHESS960 for rules in played):
            names.append("Chess960")
        pairings = [rules.pairing for rules in played if rules.id == SANKI]
        if set(pairings) - {"WW"}:
            names.append(f"Sanki ({', '.join(pairings)})")
        return " and ".join(names)

    def write_record(self, game: Played) -> str:
        from bridge.games.chess.pgn import write_pgn

        return write_pgn(game)


GAME = Chess()
