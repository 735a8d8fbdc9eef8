"""The key of a chess position in a PolyGlot book, as PolyGlot's book_format.html defines it."""

from bridge.games.chess.polyglot_numbers import NUMBERS
from bridge.games.chess.styles import BOARD
from bridge.games.family.position import NOWHERE, FamilyPosition

_PIECES = "pPnNbBrRqQkK"
_CASTLING, _EN_PASSANT, _TURN = 768, 772, 780  # where their numbers begin


def polyglot_key(position: FamilyPosition) -> int:
    key = NUMBERS[_TURN] if position.first else 0
    for square, piece in enumerate(position.pieces):
        if piece:
            key ^= NUMBERS[64 * _PIECES.index(piece.letter) + square]
    for white in (True, False):
        for way in position.castlings(white):
            is_long = way.rook < way.move.source
            key ^= NUMBERS[_CASTLING + (0 if white else 2) + is_long]
    if (file := _en_passant_file(position)) is not None:
        key ^= NUMBERS[_EN_PASSANT + file]
    return key


def _en_passant_file(position: FamilyPosition) -> int | None:
    if position.skipped != NOWHERE:
        return position.skipped % 8
    if not position.parent:
        return None
    # PolyGlot also counts a capture that is illegal, which a position does not keep.
    move, army = BOARD.read(position.move), position.rules.armies
    if position.pieces[move.target] is not army[not position.first]["p"]:
        return None
    rank, file = divmod(move.target, 8)
    beside = [position.pieces[8 * rank + other] for other in (file - 1, file + 1) if 0 <= other < 8]
    return file if abs(move.target - move.source) == 16 and army[position.first]["p"] in beside else None
