"""Set-up positions: from what a FEN or a FEEN says, to a position that can be played."""

from typing import TypeVar

from msgspec import Struct

from bridge.errors import Illegal
from bridge.games.family.board import Board
from bridge.games.family.pieces import Piece
from bridge.games.family.position import NOWHERE, FamilyPosition
from bridge.games.family.rules import FamilyRules
from bridge.games.notation import Feen

P = TypeVar("P", bound=FamilyPosition)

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


def squares_of(board: Board, rows: list[list[str]]) -> list[str]:
    """The opposite of `Board.rows`."""
    if len(rows) != board.height or any(len(row) != board.width for row in rows):
        raise impossible(f"it needs {board.height} ranks of {board.width} squares")
    return [square for row in reversed(rows) for square in row]


def diagram_of(board: Board, feen: Feen, halfmove: int, ply: int) -> Diagram:
    """What a FEEN shows without its markers."""
    if len(feen.shape) != 2:
        raise impossible("the board needs two dimensions")
    letters = [token.strip("-+^'") for token in squares_of(board, feen.rows)]
    first_hand, second_hand = ("".join(hand.elements()) for hand in feen.hands)
    return Diagram(letters, feen.first, halfmove, ply, (first_hand, second_hand))


def set_up(position_type: type[P], rules: FamilyRules, diagram: Diagram) -> P:
    first, position = diagram.first, position_type()
    position.rules, position.parent, position.move, position.pmn = rules, None, "", ""
    position.first, position.halfmove, position.ply = first, diagram.halfmove, diagram.ply
    position.hands, position.unmoved, position.skipped = diagram.hands, diagram.unmoved, diagram.skipped
    position.draw, position.first_move, position.can_move = "", "", False
    position.pieces = [_piece_of(rules, letter) if letter else None for letter in diagram.letters]
    position.own, position.own_royal = _side(position, first)
    position.other, position.other_royal = _side(position, not first)
    for side, hand in zip((True, False), diagram.hands, strict=True):
        _check_hand(rules, side, hand)
    if position.attackers(position.other_royal, position.own, position.own | position.other):
        raise impossible("the side that is not to move is in check")
    position.drop_stale_rights()
    dropped = (position.unmoved, position.skipped) != (diagram.unmoved, diagram.skipped)
    position.is_repaired = diagram.is_repaired or dropped
    if position.skipped != NOWHERE:
        position.allow_en_passant(position.skipped)
    position.judge_draw()
    return position


def _piece_of(rules: FamilyRules, letter: str) -> Piece:
    if piece := rules.armies[letter.isupper()].get(letter.lower()):
        return piece
    raise impossible(f"{letter} is no piece of the style {rules.styles[letter.isupper()].letter}")


def _side(position: FamilyPosition, first: bool) -> tuple[int, int]:
    """A side's squares, and its royal's."""
    army = position.army(first)
    royals = [square for square, piece in army.items() if piece.royal]
    if len(royals) != 1:
        raise impossible("each side needs one king or general")
    return sum(1 << square for square in army), royals[0]


def _check_hand(rules: FamilyRules, first: bool, hand: str) -> None:
    if rules.styles[first].drops:
        allowed = {piece.held_as for piece in rules.armies[first].values() if not piece.royal}
    else:
        allowed = {piece.held_as for piece in rules.armies[not first].values()}
    if strange := set(hand) - allowed:
        raise impossible(f"{'the first' if first else 'the second'} hand cannot hold {min(strange)}")
