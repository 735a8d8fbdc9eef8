"""The rules on the 8 by 8 board: chess, Chess960, and Sanki in its nine pairings."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from bridge.games.base import Game, Position, Rules
from bridge.games.chess.defects import defects, drop_stale_rights
from bridge.games.chess.fen import at_home, read_fen, write_fen
from bridge.games.chess.styles import ARRAYS, BOARD, STYLES
from bridge.games.family.board import squares_in
from bridge.games.family.position import NOWHERE, FamilyPosition
from bridge.games.family.rules import Diagram, FamilyRules
from bridge.games.legacy import Abilities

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
    example = "e2e4 or e7e8q"
    names: tuple[str, ...] = ("chess",)  # by which a user chooses it
    unusualness: tuple[float, ...] = (1,)

    def __init__(self, game: Game, pairing: str = "WW") -> None:
        super().__init__(BOARD, STYLES[pairing[0]], STYLES[pairing[1]])
        self.game = game

    def start_text(self) -> str:
        (first, first_foot), (second, second_foot) = (ARRAYS[style] for style in self.pairing)
        return f"{second}/{second_foot * 8}/8/8/8/8/{first_foot.upper() * 8}/{first.upper()} w KQkq - 0 1"

    def read_text(self, text: str) -> FamilyPosition:
        return self.set_up(read_fen(self, text))

    def write_text(self, position: FamilyPosition) -> str:
        return write_fen(position)

    def defects(self, position: FamilyPosition) -> Iterator[str]:
        return defects(position)

    def drop_stale_rights(self, position: FamilyPosition) -> None:
        drop_stale_rights(position)

    def read_markers(self, tokens: list[str], diagram: Diagram) -> None:
        # Only a fu can stand on its second rank after it has moved.
        diagram.unmoved = at_home(diagram.letters, "ps")
        fus = at_home(diagram.letters, "f")
        for square, token in enumerate(tokens):
            if token in ("+F", "+f"):
                diagram.unmoved |= 1 << square & fus
            elif token in ("+R", "-R", "+r", "-r"):
                diagram.unmoved |= 1 << square & self.home[token.isupper()]
            elif diagram.first and token in ("-p", "-f", "-s") and square // 8 == 4:
                diagram.skipped = square + 8
            elif not diagram.first and token in ("-P", "-F", "-S") and square // 8 == 3:
                diagram.skipped = square - 8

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

    def is_insufficient(self, position: FamilyPosition) -> bool:
        others = (position.own | position.other) ^ (1 << position.own_royal | 1 << position.other_royal)
        if self.pairing != "WW":
            droppable = position.hands[0].isupper() or position.hands[1].islower()
            return not (others or droppable or self.recycles)
        colours = set()
        for square in squares_in(others):
            piece = position.pieces[square]
            assert piece
            if piece.letter not in "Bb":
                return piece.letter in "Nn" and others == 1 << square
            colours.add((square + square // 8) % 2)
        return len(colours) < 2

    # Legacy engines play the mixed pairings by configs/variants/sanki.ini. docs/sanki.md has the differences.

    def told_from(self, position: FamilyPosition) -> Position | None:
        if self.pairing == "WW":
            return None
        while before := position.parent:
            move = BOARD.read(position.move)
            piece = before.pieces[move.source]
            first_step = piece and piece.letter in "Ss" and before.unmoved & move.leaves
            if first_step or "+" in position.pmn or "~" in position.pmn:
                break
            position = before
        return position

    def told_moves(self, position: FamilyPosition) -> dict[str, str] | None:
        style = self.styles[position.first].letter
        if style == "J":
            return position.legal()
        if style != "C" or position.skipped == NOWHERE:
            return None
        # To the engine a soldier's en passant is a quiet step, which may not answer a check.
        quiet = self.read_text(position.text())
        known = set(quiet.legal().values())
        return {pmn: move for pmn, move in position.legal().items() if move in known}
