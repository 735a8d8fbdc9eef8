"""Sanki's three armies: chess (W), ōgi (J) and xiongqi (C)."""

from bridge.games.family.board import Board
from bridge.games.family.pieces import DIAGONAL, FORWARD, KNIGHT, SIDEWAYS, STRAIGHT, Kind, Style, Way

BOARD = Board(8, 8, lowest_rank=1)

_ROOK = Way(STRAIGHT, slides=True)
_BISHOP = Way(DIAGONAL, slides=True)
_KNIGHT = Way(KNIGHT)
_AHEAD = ((1, 1), (-1, 1))
_DOUBLE_STEP = Way(((0, 2),), lame=True, captures=False, ranks=range(1, 2))

_COMMON = {"r": Kind((_ROOK,)), "b": Kind((_BISHOP,)), "n": Kind((_KNIGHT,))}
_KING = Kind((Way(STRAIGHT + DIAGONAL),), royal=True)
_GENERAL = Kind((Way(STRAIGHT, captures=False), Way(STRAIGHT, slides=True, moves=False)), royal=True)
_PAWN = Kind(
    (Way(FORWARD, captures=False), Way(_AHEAD, moves=False), _DOUBLE_STEP), foot=True, promotions="qrbn"
)
_FU = Kind((Way(FORWARD), _DOUBLE_STEP), foot=True, promotions="t")
_TOKIN = Kind((Way(STRAIGHT + _AHEAD),), held_as="f")
_SOLDIER = Kind((Way(FORWARD), Way(SIDEWAYS, ranks=range(4, 8)), _DOUBLE_STEP), foot=True, promotions="erbn")

STYLES = {
    "W": Style("W", {**_COMMON, "k": _KING, "q": Kind((_ROOK, _BISHOP)), "p": _PAWN}),
    "J": Style(
        "J", {**_COMMON, "k": _KING, "i": Kind((_BISHOP, _KNIGHT)), "f": _FU, "t": _TOKIN}, drops=True
    ),
    "C": Style("C", {**_COMMON, "g": _GENERAL, "e": Kind((_ROOK, _KNIGHT)), "s": _SOLDIER}),
}

# Each army's first two ranks, in FEN's letters.
ARRAYS = {"W": ("rnbqkbnr", "p"), "J": ("rnbikbnr", "f"), "C": ("rnbegbnr", "u")}
