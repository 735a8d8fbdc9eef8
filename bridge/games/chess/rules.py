"""The rules on the 8 by 8 board: chess, Chess960, and Sanki in its nine pairings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from bridge.games.base import Game, Position, Rules
from bridge.games.chess.fen import at_home, read_fen
from bridge.games.chess.position import ChessPosition
from bridge.games.chess.sanki import SankiPosition
from bridge.games.chess.styles import ARRAYS, BOARD, STYLES
from bridge.games.family.diagram import diagram_of, set_up, squares_of
from bridge.games.family.rules import FamilyRules
from bridge.games.legacy import Abilities
from bridge.games.notation import Feen

if TYPE_CHECKING:
    from random import Random

PLAIN = "sei-bridge.chess/1"
CHESS960 = "sei-bridge.chess960/1"
SANKI = "sashite.sanki.kernel/1"

# How any army mates a second player of each style.
_QUICK_WINS = {
    "W": "e2e3 f7f6 f1e2 g7g5 e2h5",
    "J": "b1c3 d8e6 h2h3 e6g5 h3h4 b8c6 c3d5 c6d8 d5c7",
    "C": "b1c3 a7a6 c3d5 a6a5 d5c7",
}


class ChessRules(FamilyRules):
    """Chess that ends only at checkmate or stalemate, and what the other rules on its board share with it."""

    id = PLAIN
    position_type = ChessPosition
    example = "e2e4 or e7e8q"
    names: tuple[str, ...] = ("chess",)  # by which a user chooses it
    unusualness: tuple[float, ...] = (1,)

    def __init__(self, game: Game, pairing: str = "WW") -> None:
        super().__init__(BOARD, STYLES[pairing[0]], STYLES[pairing[1]])
        self.game = game

    def start_text(self) -> str:
        (first, first_foot), (second, second_foot) = (ARRAYS[style] for style in self.pairing)
        return f"{second}/{second_foot * 8}/8/8/8/8/{first_foot.upper() * 8}/{first.upper()} w KQkq - 0 1"

    def read_text(self, text: str) -> ChessPosition:
        return set_up(self.position_type, self, read_fen(self, text))

    def position_of(self, feen: Feen, halfmove: int, ply: int) -> ChessPosition:
        diagram = diagram_of(BOARD, feen, halfmove, ply)
        # Only a fu can stand on its second rank after it has moved.
        diagram.unmoved = at_home(diagram.letters, "ps")
        fus = at_home(diagram.letters, "f")
        for square, token in enumerate(squares_of(BOARD, feen.rows)):
            if token in ("+F", "+f"):
                diagram.unmoved |= 1 << square & fus
            elif token in ("+R", "-R", "+r", "-r"):
                diagram.unmoved |= 1 << square & self.home[token.isupper()]
            elif diagram.first and token in ("-p", "-f", "-s") and square // 8 == 4:
                diagram.skipped = square + 8
            elif not diagram.first and token in ("-P", "-F", "-S") and square // 8 == 3:
                diagram.skipped = square - 8
        return set_up(self.position_type, self, diagram)

    @property
    def variant(self) -> str:
        return "chess" if self.pairing == "WW" else f"sanki-{self.pairing.lower()}"

    def option_values(self, engine: Abilities) -> Mapping[str, bool]:
        return {"chess960": self.shuffled}

    def chosen(self, wanted: Mapping[str, str]) -> Rules | None:
        variant, pairing = wanted.get("variant", self.names[0]), wanted.get("pairing", self.pairing)
        return self if variant.lower() in self.names and pairing.upper() == self.pairing else None

    def quiet_moves(self) -> list[str]:
        return ["a2a3", "h7h6", "b2b3", "g7g6"]

    def winning_moves(self) -> list[str]:
        if self.pairing == "WW":
            return ["f2f3", "e7e5", "g2g4", "d8h4"]
        return _QUICK_WINS[self.pairing[1]].split()


class Chess960Rules(ChessRules):
    """Chess from a shuffled first rank."""

    id = CHESS960
    shuffled = True
    names = ("chess960",)
    unusualness = (3,)

    def opening(self, rng: Random) -> Position:
        while True:
            array = "".join(rng.sample("rnbqkbnr", 8))
            if array.index("r") < array.index("k") < array.rindex("r") and array[::2].count("b") == 1:
                return self.shared(
                    self.read_text(f"{array}/{'p' * 8}/8/8/8/8/{'P' * 8}/{array.upper()} w KQkq - 0 1")
                )


class SankiRules(ChessRules):
    """One pairing of Sanki, in which draws are automatic."""

    id = SANKI
    position_type = SankiPosition
    draws = True

    def __init__(self, game: Game, pairing: str, siblings: Sequence[Rules]) -> None:
        super().__init__(game, pairing)
        self._siblings = siblings
        self.names = ("sanki", self.variant)
        if pairing == "JC":  # a general holds the king in, and a fu must promote
            self.trial = "6g1/F7/8/8/8/8/r7/7K[] w - - 0 1"
        self.unusualness = (0,) if pairing == "WW" else (2,)

    def pairings(self) -> Sequence[Rules]:
        return self._siblings
