"""Castling, as Chess960 defines it. The usual kind has the king on e and the rooks in the corners."""

from functools import cache

from msgspec import Struct

from bridge.games.family.board import Board, BoardMove, squares_in


class Castling(Struct, frozen=True):
    """One castling move of a king and a rook on given squares."""

    move: BoardMove  # as legacy protocols write it
    pmn: str
    spellings: tuple[str, ...]  # that are read as this move
    king_to: int
    rook: int
    rook_to: int
    clear: int  # the squares that must be empty
    crossed: range  # the king's squares, which must not be attacked


@cache
def castlings(board: Board, king: int, rooks: int, shuffled: bool) -> list[Castling]:
    """One with each of a set of rooks, from the h side to the a side."""
    return [_castling(board, king, rook, shuffled) for rook in squares_in(rooks)]


def _castling(board: Board, king: int, rook: int, shuffled: bool) -> Castling:
    corner = king - king % board.width
    king_to, rook_to = (corner + 6, corner + 5) if rook > king else (corner + 2, corner + 3)
    crossed = _span(king, king_to)
    clear = sum(1 << square for square in {*crossed, *_span(rook, rook_to)} - {king, rook})
    onto_rook, by_king = board.move(king, rook), board.move(king, king_to)
    # A king that goes one square or none cannot be told from a plain move by its own squares.
    spellings = (onto_rook.text, by_king.text) if len(crossed) > 2 else (onto_rook.text,)
    source, target = (king, king_to) if king != king_to else (rook, rook_to)
    pmn = f"{board.cells[source]}~{board.cells[target]}"
    return Castling(
        onto_rook if shuffled else by_king, pmn, spellings, king_to, rook, rook_to, clear, crossed
    )


def _span(one: int, other: int) -> range:
    return range(min(one, other), max(one, other) + 1)
