"""Xiangqi as docs/xiangqi-for-sei.md spells it. Moves as text number the ranks from 0, as UCCI does."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from types import MappingProxyType
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta, Struct

from bridge.errors import Illegal, quoted
from bridge.games.base import Game, Played, Rules
from bridge.games.family.board import Board
from bridge.games.family.diagram import MAX_COUNTER, Diagram, diagram_of, set_up, squares_of
from bridge.games.family.pieces import DIAGONAL, FORWARD, KNIGHT, SIDEWAYS, STRAIGHT, Kind, Style, Way
from bridge.games.family.position import FamilyPosition
from bridge.games.family.rules import FamilyRules
from bridge.games.legacy import Abilities, Spelling
from bridge.games.notation import Feen, is_whole, read_board, without_remarks, write_board

if TYPE_CHECKING:
    from bridge.games.book import BookNotation

_ROW = r"[1-9kabehnrcpKABEHNRCP]{1,9}"
_FEN = re.compile(
    rf"((?:{_ROW}/){{9}}{_ROW})(?: ([wrbWRB]))?(?: -){{0,2}}(?: ([0-9]{{1,16}})(?: ([0-9]{{1,16}}))?)?"
)
_FROM_FEN = str.maketrans("KBNkbn", "GEHgeh")
_TO_FEN = str.maketrans("GEHgeh", "KBNkbn")
_MAX_HALFMOVE = 119  # Pikafish exits on more
_MOVE = re.compile(r"(?<![\w/])([a-i])(-?[0-9]{1,2})([a-i])(-?[0-9]{1,2})(?![\w/])", re.IGNORECASE)


def _shift_ranks(by: int, text: str) -> str:
    return _MOVE.sub(lambda move: f"{move[1]}{int(move[2]) + by}{move[3]}{int(move[4]) + by}", text)


_FROM_0 = Spelling("0-9", str, str)
_FROM_1 = Spelling("1-10", partial(_shift_ranks, -1), partial(_shift_ranks, 1))


def _in_palace(file: int, rank: int) -> bool:
    return 3 <= file <= 5 and rank <= 2


def _on_own_bank(file: int, rank: int) -> bool:
    return rank <= 4


_FACING = Way(FORWARD, slides=True, moves=False, captures=False)
_STYLE = Style(
    "X",
    {
        "g": Kind((Way(STRAIGHT), _FACING), zone=_in_palace, royal=True),
        "a": Kind((Way(DIAGONAL),), zone=_in_palace),
        "e": Kind((Way(((2, 2), (2, -2), (-2, -2), (-2, 2)), lame=True),), zone=_on_own_bank),
        "h": Kind((Way(KNIGHT, lame=True),)),
        "r": Kind((Way(STRAIGHT, slides=True),)),
        "c": Kind((Way(STRAIGHT, slides=True),), screens=1),
        "p": Kind((Way(FORWARD), Way(SIDEWAYS, ranks=range(5, 10)))),
    },
)


def _can_reach(letter: str, file: int, rank: int) -> bool:
    """Whether a piece can get to a point. Ranks count from its own side."""
    match letter:
        case "g":
            return _in_palace(file, rank)
        case "a":
            return _in_palace(file, rank) and (file + rank) % 2 == 1
        case "e":
            return _on_own_bank(file, rank) and rank % 2 == 0 and (file + rank) % 4 == 2
        case "p":
            return rank >= 5 or (rank >= 3 and file % 2 == 0)
    return True


class XiangqiPosition(FamilyPosition):
    """A position of xiangqi."""

    __slots__ = ()

    def text(self) -> str:
        board = write_board(self.cells()).translate(_TO_FEN)
        counters = f"{min(self.halfmove, _MAX_HALFMOVE)} {min(self.number, MAX_COUNTER)}"
        return f"{board} {'w' if self.first else 'b'} - - {counters}"

    def defect(self) -> str:
        for letter, count in Counter(piece.letter for piece in self.pieces if piece).items():
            if count > (5 if letter in "Pp" else 2):
                return f"no side has {count} of the piece {letter}"
        for square, piece in enumerate(self.pieces):
            rank, file = divmod(square, 9)
            if piece and not _can_reach(piece.letter.lower(), file, rank if piece.first else 9 - rank):
                return f"the piece {piece.letter} cannot reach {self.rules.board.cells[square]}"
        return ""


class XiangqiRules(FamilyRules):
    """Xiangqi, which ends only when a side cannot move."""

    id = "sei-bridge.xiangqi/1"
    example = "h2e2"
    trial = "R3k4/9/9/9/9/9/9/9/9/3K5 b - - 0 1"
    stalemate_loses = True
    unusualness = (4,)

    def __init__(self, game: Game) -> None:
        super().__init__(Board(9, 10, lowest_rank=0), _STYLE, _STYLE)
        self.game = game

    def start_text(self) -> str:
        return "rnbakabnr/9/1c5c1/p1p1p1p1p/9/9/P1P1P1P1P/1C5C1/9/RNBAKABNR w - - 0 1"

    def read_text(self, text: str) -> XiangqiPosition:
        match = _FEN.fullmatch(without_remarks(text, 2))
        if not match:
            raise Illegal(f"bad FEN {quoted(text)}: expected ten ranks of xiangqi pieces, and w or b")
        placement, side, halfmove, number = match.groups("0")
        first = side not in "bB"
        letters = squares_of(self.board, read_board(placement.translate(_FROM_FEN)))
        diagram = Diagram(letters, first, int(halfmove), 2 * max(int(number), 1) - first)
        diagram.is_repaired = not (int(number) and is_whole(text, 6)) or diagram.halfmove > _MAX_HALFMOVE
        return set_up(XiangqiPosition, self, diagram)

    def position_of(self, feen: Feen, halfmove: int, ply: int) -> XiangqiPosition:
        return set_up(XiangqiPosition, self, diagram_of(self.board, feen, halfmove, ply))

    def chosen(self, wanted: Mapping[str, str]) -> Rules | None:
        return self if wanted.get("variant", self.variant).lower() == self.variant else None

    def quiet_moves(self) -> list[str]:
        return ["a0a1", "i9i8", "i3i4", "a6a5"]

    def winning_moves(self) -> list[str]:
        return ["h2e2", "a9a8", "e2e6", "a8a9", "b2b4", "a9a8", "b4e4"]


class XiangqiKeys(Struct):
    """Xiangqi's adapter keys."""

    ranks: Annotated[
        Literal["0-9", "1-10"] | None,
        Meta(description="How the engine numbers the ranks. If unknown, a test position finds out."),
    ] = None
    host_ranks: Annotated[
        Literal["0-9", "1-10"] | None,
        Meta(description="How the host numbers the ranks. By default its first moves decide."),
    ] = None


class Xiangqi(Game):
    """Chinese chess."""

    name = "xiangqi"
    seats = ("Red", "Black")
    files, ranks = "abcdefghi", "9876543210"
    counts_halfmoves = True
    choices = MappingProxyType({"variant": "xiangqi"})
    notation, suffix = "ICCS", ".pgn"
    perpetual_check_loses = True
    adapter_keys = XiangqiKeys

    def __init__(self) -> None:
        self._rules = XiangqiRules(self)

    def rules(self, identifier: str) -> Rules | None:
        return self._rules if identifier == self._rules.id else None

    def offer(self, engine: Abilities) -> list[Rules]:
        return [self._rules]

    def spellings(self, named: bool) -> Sequence[Spelling]:
        # Those who choose the game by name follow Fairy-Stockfish.
        return (_FROM_1, _FROM_0) if named else (_FROM_0, _FROM_1)

    def engine_spelling(self, keys: Mapping[str, Any]) -> str | None:
        return keys.get("ranks")

    def host_spelling(self, keys: Mapping[str, Any]) -> str | None:
        return keys.get("host_ranks")

    def book_notation(self) -> "BookNotation":
        from bridge.games.xiangqi_book import XiangqiBookNotation

        return XiangqiBookNotation()

    def write_record(self, game: Played) -> str:
        """PGN as xiangqi programs have it, with moves in ICCS coordinates."""
        from bridge.games.tagged import write_tagged

        tags = {"Game": "Chinese Chess", "Format": "ICCS", "FEN": game.positions[0].text()}
        moves = [f"{after.move[:2]}-{after.move[2:]}".upper() for after in game.positions[1:]]
        return write_tagged(game, self.seats, tags, moves)


GAME = Xiangqi()
