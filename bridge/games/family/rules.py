"""What the games of the family share besides their moves: armies, set-up positions and FEEN."""

from __future__ import annotations

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property

from msgspec import Struct

from bridge.errors import Illegal
from bridge.games.base import Position, Rules
from bridge.games.family.board import Board, squares_in
from bridge.games.family.pieces import Kind, Piece, Style
from bridge.games.family.position import NOWHERE, FamilyPosition
from bridge.games.notation import Feen, write_board, write_feen

MAX_COUNTER = 9999  # engines keep FEN's counters in small integers


class Diagram(Struct):
    """A position as a FEN or a FEEN gives it, before it is checked."""

    letters: list[str]  # on each square, or ""
    first: bool
    halfmove: int
    ply: int
    hands: tuple[str, str] = ("", "")
    unmoved: int = 0
    skipped: int = NOWHERE
    is_repaired: bool = False


def impossible(why: str) -> Illegal:
    return Illegal(f"impossible position: {why}")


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

    @abstractmethod
    def write_text(self, position: FamilyPosition) -> str: ...

    @abstractmethod
    def defects(self, position: FamilyPosition) -> Iterator[str]:
        """Each reason why no game of these rules could reach a position."""

    def drop_stale_rights(self, position: FamilyPosition) -> None:
        """Take from a position that is being set up the rights that its board does not bear out."""

    def is_insufficient(self, position: FamilyPosition) -> bool:
        return False

    def told_from(self, position: FamilyPosition) -> Position | None:
        return None

    def told_moves(self, position: FamilyPosition) -> dict[str, str] | None:
        return None

    def rows(self, squares: list[str]) -> list[list[str]]:
        """One entry a square, cut into ranks from the top down."""
        width = self.board.width
        return [squares[rank * width : (rank + 1) * width] for rank in reversed(range(self.board.height))]

    def squares(self, rows: list[list[str]]) -> list[str]:
        """The opposite of `rows`."""
        board = self.board
        if len(rows) != board.height or any(len(row) != board.width for row in rows):
            raise impossible(f"it needs {board.height} ranks of {board.width} squares")
        return [square for row in reversed(rows) for square in row]

    def write_feen(self, position: FamilyPosition) -> str:
        tokens = [piece.letter if piece else "" for piece in position.pieces]
        tokens[position.own_royal] += "^"
        tokens[position.other_royal] += "^"
        signs = dict.fromkeys(squares_in(position.unmoved), "+")
        for first in (True, False):
            signs |= {way.rook: "-" for way in position.castlings(first) if not position.is_open(way, first)}
        if position.skipped != NOWHERE:
            signs[position.stepped()] = "-"
        if position.in_check():
            signs[position.own_royal] = "-"
        for square, sign in signs.items():
            tokens[square] = sign + tokens[square]
        hands = map(Counter, position.hands)
        return write_feen(write_board(self.rows(tokens)), hands, position.first, self.pairing)

    def position_of(self, feen: Feen, halfmove: int, ply: int) -> FamilyPosition:
        if len(feen.shape) != 2:
            raise impossible("the board needs two dimensions")
        tokens = self.squares(feen.rows)
        first_hand, second_hand = ("".join(hand.elements()) for hand in feen.hands)
        letters = [token.strip("-+^'") for token in tokens]
        diagram = Diagram(letters, feen.first, halfmove, ply, (first_hand, second_hand))
        self.read_markers(tokens, diagram)
        return self.set_up(diagram)

    def read_markers(self, tokens: list[str], diagram: Diagram) -> None:
        """Take from FEEN's markers what the board does not show."""

    def set_up(self, diagram: Diagram) -> FamilyPosition:
        first, position = diagram.first, FamilyPosition()
        position.rules, position.parent, position.move, position.pmn = self, None, "", ""
        position.first, position.halfmove, position.ply = first, diagram.halfmove, diagram.ply
        position.hands, position.unmoved, position.skipped = diagram.hands, diagram.unmoved, diagram.skipped
        position.seen = position.draw = position.first_move = ""
        position.can_move = False
        position.pieces = [self._piece_of(letter) if letter else None for letter in diagram.letters]
        position.own, position.own_royal = self._side(position, first)
        position.other, position.other_royal = self._side(position, not first)
        for side, hand in zip((True, False), diagram.hands, strict=True):
            self._check_hand(side, hand)
        if position.attackers(position.other_royal, position.own, position.own | position.other):
            raise impossible("the side that is not to move is in check")
        self.drop_stale_rights(position)
        dropped = (position.unmoved, position.skipped) != (diagram.unmoved, diagram.skipped)
        position.is_repaired = diagram.is_repaired or dropped
        if position.skipped != NOWHERE:
            position.allow_en_passant(position.skipped)
        if self.draws:
            position.judge_draw(new_material=True)
        return position

    def _piece_of(self, letter: str) -> Piece:
        if piece := self.armies[letter.isupper()].get(letter.lower()):
            return piece
        raise impossible(f"{letter} is no piece of the style {self.styles[letter.isupper()].letter}")

    def _side(self, position: FamilyPosition, first: bool) -> tuple[int, int]:
        """A side's squares, and its royal's."""
        pieces = {n: piece for n, piece in enumerate(position.pieces) if piece and piece.first == first}
        royals = [square for square, piece in pieces.items() if piece.royal]
        if len(royals) != 1:
            raise impossible("each side needs one king or general")
        return sum(1 << square for square in pieces), royals[0]

    def _check_hand(self, first: bool, hand: str) -> None:
        if self.styles[first].drops:
            allowed = {piece.held_as for piece in self.armies[first].values() if not piece.royal}
        else:
            allowed = {piece.held_as for piece in self.armies[not first].values()}
        if strange := set(hand) - allowed:
            raise impossible(f"{'the first' if first else 'the second'} hand cannot hold {min(strange)}")
