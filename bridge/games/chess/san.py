"""Reading moves in SAN, in long algebraic notation and in UCI's, for every army on the 8 by 8 board."""

import re
from functools import lru_cache

from msgspec import Struct

from bridge.errors import Illegal
from bridge.games.chess.styles import BOARD
from bridge.games.family.board import squares_in
from bridge.games.family.position import FamilyPosition

_SAN = re.compile(r"([A-Z]?)([a-h]?)([1-8]?)[-x:]?([a-h][1-8])=?([A-Za-z]?)")
_IS_SHORT = {"o-o": True, "0-0": True, "o-o-o": False, "0-0-0": False}
_FIGURINES = str.maketrans("♔♕♖♗♘♙♚♛♜♝♞♟", "KQRBNP" * 2)


class San(Struct, frozen=True):
    """What a written move says."""

    letter: str  # of the piece, in lowercase; empty for a foot soldier
    sources: int  # the squares that it may come from
    target: int
    ending: str  # the target and the promotion, as UCI has them


def play_san(position: FamilyPosition, text: str) -> FamilyPosition:
    if "@" in text:
        return position.play(text)
    if (is_short := _IS_SHORT.get(text.lower())) is not None:
        for way in position.castlings(position.first):
            if (way.rook > way.move.source) == is_short and position.is_open(way, position.first):
                return position.play(way.move.text)
        raise position.refuse(text)
    readings = _readings(text)
    for san in readings:
        fitting = _moves_that_fit(position, san)
        if len(fitting) == 1:
            return fitting[0]
        if fitting:
            raise position.refuse(text, f"it could be {' or '.join(sorted(each.move for each in fitting))}")
    raise position.refuse(text, "" if readings else "expected a move such as Nf3 or g1f3")


@lru_cache(maxsize=16384)
def _readings(text: str) -> list[San]:
    """The likeliest comes first. A word that is all in one case does not show whether b is a bishop."""
    text = text.translate(_FIGURINES)
    spellings = (text.lower(), text.capitalize()) if text.islower() or text.isupper() else (text,)
    return [_read(*match.groups()) for match in map(_SAN.fullmatch, spellings) if match]


def _read(letter: str, file: str, rank: str, target: str, promotion: str) -> San:
    if not letter and not file:
        file = target[0]  # a pawn that changes its file names it
    sources = sum(1 << square for square, name in enumerate(BOARD.names) if file in name and rank in name)
    return San(letter.lower(), sources, BOARD.names.index(target), target + promotion.lower())


def _moves_that_fit(position: FamilyPosition, san: San) -> list[FamilyPosition]:
    fitting = []
    for source in squares_in(position.own & san.sources & BOARD.lines[san.target]):
        if _fits(position, source, san):
            try:
                fitting.append(position.play(BOARD.names[source] + san.ending))
            except Illegal:
                continue  # SAN does not tell a piece from one that is pinned
    return fitting


def _fits(position: FamilyPosition, source: int, san: San) -> bool:
    """Whether this is the piece that is named, and its way is free. It spares `play` most refusals."""
    piece = position.pieces[source]
    assert piece
    if not san.letter and san.sources == 1 << source:
        return True  # UCI names no piece
    if piece.letter.lower() != san.letter and (san.letter or not piece.foot):
        return False
    between = piece.moves[source].get(san.target, piece.captures[source].get(san.target))
    return between is not None and not between & (position.own | position.other)
