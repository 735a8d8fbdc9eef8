"""The board and the armies of a game of the family: what its positions look up and never change."""

from functools import cache, cached_property

from bridge.games.base import Rules
from bridge.games.family.board import Board
from bridge.games.family.pieces import Kind, Piece, Style


@cache
def _piece(letter: str, kind: Kind, first: bool, board: Board) -> Piece:
    """Pairings share their pieces, and so their tables."""
    return Piece(letter, kind, first, board)


class FamilyRules(Rules):
    """Rules in which two armies, each with one royal piece, meet on a board."""

    example: str  # of a legacy move
    shuffled = False  # whether castling is written as in Chess960
    stalemate_loses = False

    def __init__(self, board: Board, first: Style, second: Style) -> None:
        self.board, self.size, self.pairing = board, board.width, first.letter + second.letter
        self.styles = {True: first, False: second}
        self.home = {True: board.rank(0), False: board.rank(board.height - 1)}
        self.recycles = first.drops and second.drops  # so a position can recur after a capture

    @cached_property
    def armies(self) -> dict[bool, dict[str, Piece]]:
        """Each side's pieces, by lowercase letter."""
        return {
            first: {letter: _piece(letter, kind, first, self.board) for letter, kind in style.kinds.items()}
            for first, style in self.styles.items()
        }

    @cached_property
    def held(self) -> dict[Piece, str]:
        """The letter that enters the capturer's hand for each victim."""
        held = {}
        for first, army in self.armies.items():
            for victim in army.values():
                if not self.styles[not first].drops:
                    held[victim] = victim.held_as
                elif self.recycles:
                    held[victim] = victim.held_as.swapcase()
                else:  # a foreign piece changes into the capturer's foot soldier
                    held[victim] = next(p.letter for p in self.armies[not first].values() if p.foot)
        return held
