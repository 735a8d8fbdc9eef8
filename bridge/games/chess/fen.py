"""FEN, with X-FEN's and Shredder-FEN's castling rights, and with Fairy-Stockfish's additions for Sanki.

Those are `U` for a soldier that has not moved, `~` after a piece that is captured as a fu, and ōgi's hands
in brackets.
"""

import re

from bridge.errors import Illegal, quoted
from bridge.games.chess.styles import BOARD
from bridge.games.family.diagram import MAX_COUNTER, Diagram, impossible, squares_of
from bridge.games.family.position import NOWHERE, FamilyPosition
from bridge.games.family.rules import FamilyRules
from bridge.games.notation import is_whole, read_board, without_remarks, write_board

_ROW = r"(?:[1-8]|[A-Za-z]~?){1,8}"
_FEN = re.compile(
    rf"((?:{_ROW}/){{7}}{_ROW})(?:\[([A-Za-z]{{0,62}}|-)\])?(?: ([wbWB]))?(?: (-|[KQA-Hkqa-h]{{1,4}}))?"
    r"(?: (-|[a-hA-H][1-8]))?(?: ([0-9]{1,16})(?: ([0-9]{1,16}))?)?"
)
_SOLDIERS = str.maketrans("Uu", "Ss", "~")


def read_fen(rules: FamilyRules, text: str) -> Diagram:
    match = _FEN.fullmatch(without_remarks(text, 4))
    if not match:
        raise Illegal(f"bad FEN {quoted(text)}: expected a board, a side, castling rights and en passant")
    placement, held, side, rights, skipped, halfmove, number = match.groups("")
    first = side not in ("b", "B")
    if "~" in placement and not any(style.drops for style in rules.styles.values()):
        raise Illegal(f"bad FEN {quoted(text)}: no piece of this game has a ~")
    letters = squares_of(BOARD, read_board(placement.translate(_SOLDIERS)))
    diagram = Diagram(letters, first, int(halfmove or 0), 2 * max(int(number or 1), 1) - first)
    diagram.hands = "".join(filter(str.isupper, held)), "".join(filter(str.islower, held))
    diagram.unmoved = at_home(letters, "pfs")
    for right in rights.strip("-"):
        diagram.unmoved |= 1 << _rook_of(right, letters, rules.shuffled)
    diagram.is_repaired = not (number and is_whole(text, 6))
    if skipped.strip("-"):
        diagram.skipped = BOARD.names.index(skipped.lower())
    return diagram


def at_home(letters: list[str], kinds: str) -> int:
    """The squares of these kinds of foot soldier on their second ranks."""
    first = (square for square in range(8, 16) if letters[square] in tuple(kinds.upper()))
    second = (square for square in range(48, 56) if letters[square] in tuple(kinds))
    return sum(1 << square for square in (*first, *second))


def _rook_of(right: str, letters: list[str], shuffled: bool) -> int:
    corner, rook = (0, "R") if right.isupper() else (56, "r")
    king = "K" if right.isupper() else "k"
    if right not in "KQkq":
        square = corner + "abcdefgh".index(right.lower())
        can_castle = letters[square] == rook and king in letters[corner : corner + 8]
        if can_castle and not shuffled and (letters[corner + 4] != king or square % 8 not in (0, 7)):
            raise impossible(f"the castling right {right} needs the game to be Chess960")
        return square
    inwards = range(corner + 7, corner - 1, -1) if right in "Kk" else range(corner, corner + 8)
    if not shuffled:
        return inwards[0]
    for square in inwards:  # X-FEN means the outermost rook on that side of the king
        if letters[square] == rook:
            return square
        if letters[square] == king:
            break
    return inwards[0]  # where there is no rook, so the right is dropped


def write_fen(position: FamilyPosition) -> str:
    rules = position.rules
    tokens = position.letters()
    held = ""
    if rules.pairing != "WW":
        _mark_for_sanki(position, tokens)
    if "J" in rules.pairing:
        hands = (hand for hand, style in zip(position.hands, rules.pairing, strict=True) if style == "J")
        held = f"[{''.join(sorted(''.join(hands)))}]"
    rights = ""
    for first in (True, False):
        for way in position.castlings(first):
            letter = BOARD.names[way.rook][0] if rules.shuffled else "k" if way.rook % 8 else "q"
            rights += letter.upper() if first else letter
    # The engine knows only a pawn's en passant.
    takes = position.skipped != NOWHERE and rules.styles[position.first].letter == "W"
    skipped = BOARD.names[position.skipped] if takes else "-"
    board = write_board(BOARD.rows(tokens)) + held
    counters = f"{min(position.halfmove, MAX_COUNTER)} {min(position.number, MAX_COUNTER)}"
    return f"{board} {'w' if position.first else 'b'} {rights or '-'} {skipped} {counters}"


def _mark_for_sanki(position: FamilyPosition, tokens: list[str]) -> None:
    mixed_with_ogi = position.rules.pairing.count("J") == 1
    for square, piece in (position.army(True) | position.army(False)).items():
        if piece.letter in "Ss" and position.unmoved >> square & 1:
            tokens[square] = "U" if piece.first else "u"
        # Between ōgi and another style no capture brings a piece back, so the engine must see none coming.
        is_lost = piece.letter not in "Ff" and not piece.royal and mixed_with_ogi
        if piece.letter in "Tt" or is_lost:
            tokens[square] += "~"
