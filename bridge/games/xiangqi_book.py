"""Opening books of xiangqi."""

from bridge.games.base import Position
from bridge.games.family.book import FamilyBookNotation


class XiangqiBookNotation(FamilyBookNotation):
    """Moves as UCCI or ICCS has them: h2e2 or H2-E2."""

    def play(self, position: Position, move: str) -> Position:
        return position.play(move[:2] + move[3:] if move[2:3] == "-" else move)
