"""Shogi as docs/shogi-for-sei.md spells it. `rsshogi` knows the moves."""

from __future__ import annotations

import re
from collections import Counter
from functools import lru_cache
from typing import TYPE_CHECKING

from rsshogi.core import Board, Move

from bridge.errors import Illegal, quoted
from bridge.games.base import Ending, Game, Position, Rules
from bridge.games.legacy import Abilities
from bridge.games.notation import Feen, is_whole, read_board, without_remarks, write_board, write_feen

if TYPE_CHECKING:
    from bridge.games.book import BookNotation

_FILES, _RANKS = "abcdefghi", "123456789"
_CELLS = {f"{9 - x}{_FILES[8 - y]}": _FILES[x] + _RANKS[y] for x in range(9) for y in range(9)}
_SQUARES = {cell: square for square, cell in _CELLS.items()}
_USI = re.compile(r"([rbgsnlp])[*@]([1-9][a-i])|[1-9][a-i][1-9][a-i]\+?")  # Sjaak II drops with @
_PMN = re.compile(r"(?:([A-Za-z])\*|([a-i][1-9])[-+])([a-i][1-9])(=\+[A-Za-z])?(?:/[A-Za-z])?")
_ROW = r"(?:[1-9]|[kgKG]|\+?[rbsnlpRBSNLP]){1,9}"
_HELD = r"([1-9][0-9]?)?([rbgsnlpRBGSNLP])"
_SFEN = re.compile(
    rf"((?:{_ROW}/){{8}}{_ROW})(?: ([bwBW])(?: (-|(?:{_HELD}){{1,14}}))?)?(?: (?P<ply>[0-9]{{1,16}}))?"
)
_MOST = Counter(K=2, R=3, B=3, G=7, S=7, N=7, L=7, P=31)  # what a hand holds, in `rsshogi` as in engines
_MAX_PLY = 9999  # engines keep the counter in a small integer


@lru_cache(maxsize=16384)
def _read_move(text: str) -> tuple[str, Move] | None:
    match = _USI.fullmatch(text.lower())
    if not match or match[0][:2] == match[0][2:4]:
        return None
    usi = f"{match[1].upper()}*{match[2]}" if match[1] else match[0]
    return usi, Move.from_usi(usi)


class ShogiPosition(Position):
    """A position of shogi, or of a problem in which one side has no king."""

    # A library board carries its whole history, so copying one would grow with the game.
    __slots__ = ("_sfen", "is_repaired")

    _sfen: str

    @property
    def ending(self) -> Ending | None:
        return None if Board(self._sfen).legal_moves() else Ending("checkmate", not self.first)

    def in_check(self) -> bool:
        return Board(self._sfen).is_in_check()

    def defect(self) -> str:
        issues = Board(self._sfen).validate_all().issues
        return next((issue.message for issue in issues if str(issue.kind) != "NO_KING"), "")

    def usual_promotion(self) -> str:
        return "+"

    def passed(self) -> Position:
        if self.ending or self.in_check():
            raise self.refuse("null", "the side to move is in check")
        board, _, hands, _ = self._sfen.split()
        return self.rules.read_text(f"{board} {'w' if self.first else 'b'} {hands} {self.ply + 1}")

    def text_of(self, pmn: str) -> str:
        match = _PMN.fullmatch(pmn)
        if not match:
            raise Illegal(f"{quoted(pmn)} is no move of shogi")
        dropped, source, target, promoted = match.groups()
        start = f"{dropped}*" if dropped else _SQUARES[source]
        return start + _SQUARES[target] + ("+" if promoted else "")

    def play(self, text: str) -> ShogiPosition:
        parsed = _read_move(text)
        if parsed is None:
            raise self.refuse(text, "expected a move such as 7g7f, 8h2b+ or P*5e")
        usi, move = parsed
        board = Board(self._sfen)
        if not board.is_legal_move(move):
            raise self.refuse(text)
        pmn = self._spell(board, usi, move)
        board.apply_move(move)
        after = _position(self.rules, board, not self.first, self.ply + 1)
        after.parent, after.move, after.pmn = self, usi, pmn
        return after

    def _spell(self, board: Board, usi: str, move: Move) -> str:
        own = str.upper if self.first else str.lower
        target = _CELLS[usi[2:4]]
        if usi[1] == "*":
            return f"{own(usi[0])}*{target}"
        promoted = f"=+{board.piece_on(move.from_sq)}" if len(usi) > 4 else ""
        if board.is_square_empty(move.to_sq):
            return f"{_CELLS[usi[:2]]}-{target}{promoted}"
        return f"{_CELLS[usi[:2]]}+{target}{promoted}/{own(str(board.piece_on(move.to_sq))[-1])}"

    def legal(self) -> dict[str, str]:
        board = Board(self._sfen)
        return {self._spell(board, usi := move.to_usi(), move): usi for move in board.legal_moves()}

    def any_move(self) -> str:
        return Board(self._sfen).legal_moves()[0].to_usi()

    def may_claim_win(self) -> bool:
        """The entering-king declaration, in its 27-point form."""
        own = str.isupper if self.first else str.islower
        rows = self.cells()
        camp = [
            piece[-1].upper() for row in (rows[:3] if self.first else rows[6:]) for piece in row if own(piece)
        ]
        pieces = [*camp, *self._hands()[not self.first].elements()]
        points = sum(5 if piece in "RBrb" else 1 for piece in pieces) - 1
        entered = "K" in camp and len(camp) > 10 and not self.in_check()
        return entered and points >= 27 + self.first

    def cells(self) -> list[list[str]]:
        return read_board(self._sfen.split()[0])

    def text(self) -> str:
        return f"{self._sfen.rpartition(' ')[0]} {min(self.ply, _MAX_PLY)}"

    def feen(self) -> str:
        king = "K" if self.first else "k"
        tokens = {"K": "K^", "k": "k^", king: f"-{king}^" if self.in_check() else f"{king}^"}
        marked = ((tokens.get(piece, piece) for piece in row) for row in self.cells())
        return write_feen(write_board(marked), self._hands(), self.first, self.rules.pairing)

    def _hands(self) -> list[Counter[str]]:
        held = _read_held(self._sfen.split()[2])
        return [Counter(filter(own, held)) for own in (str.isupper, str.islower)]


def _read_held(text: str) -> str:
    return "".join(piece * int(count or 1) for count, piece in re.findall(_HELD, text))


def _position(rules: Rules, board: Board, first: bool, ply: int) -> ShogiPosition:
    position = ShogiPosition()
    position.rules, position.parent, position.move, position.pmn = rules, None, "", ""
    position.first, position.ply, position.halfmove = first, ply, 0
    position._sfen, position.is_repaired = board.to_sfen(), False
    return position


class ShogiRules(Rules):
    """Shogi, which ends only when a side cannot move."""

    id = "sei-bridge.shogi/1"
    pairing = "SS"
    size = 9

    def __init__(self) -> None:
        self.game = GAME

    def start_text(self) -> str:
        return "lnsgkgsnl/1r5b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL b - 1"

    def read_text(self, text: str) -> Position:
        match = _SFEN.fullmatch(without_remarks(text, 3))
        if not match:
            raise Illegal(f"bad SFEN {quoted(text)}: expected a board of shogi pieces, b or w, and the hands")
        rows, first = read_board(match[1]), match[2] not in ("w", "W")
        if any(len(row) != 9 for row in rows):
            raise Illegal("impossible position: each rank needs 9 squares")
        held = _read_held(match[3] or "")
        pieces = "".join(piece[-1:] for row in rows for piece in row) + held
        if sorted((pieces.count("K"), pieces.count("k"))) not in ([0, 1], [1, 1]):
            raise Illegal("impossible position: it needs one king a side, or in a problem one king in all")
        for kind in Counter(pieces.upper()) - _MOST:
            raise Illegal(f"impossible position: a game may have at most {_MOST[kind]} of the piece {kind}")
        counts = Counter(held)
        hands = "".join(f"{counts[p] if counts[p] > 1 else ''}{p}" for p in "RBGSNLPrbgsnlp" if counts[p])
        board, passed = (
            Board(f"{write_board(rows)} {side} {hands or '-'} 1") for side in ("bw" if first else "wb")
        )
        if passed.is_in_check():
            raise Illegal("impossible position: the side that is not to move is in check")
        position = _position(self, board, first, max(int(match["ply"] or 1), 1))
        position.is_repaired = not is_whole(text, 4)
        return position

    def quiet_moves(self) -> list[str]:
        return ["1g1f", "9c9d", "9g9f", "1c1d"]

    def winning_moves(self) -> list[str]:
        return ["7g7f", "6a7b", "8h3c+", "4a4b", "3c4b", "5a6a", "G*5b"]

    def position_of(self, feen: Feen, halfmove: int, ply: int) -> Position:
        if feen.shape != (9, 9):
            raise Illegal("a shogi board is 9 by 9")
        board = write_board((piece.strip("-^") for piece in row) for row in feen.rows)
        held = "".join(f"{count}{piece}" for hand in feen.hands for piece, count in hand.items())
        return self.read_text(f"{board} {'b' if feen.first else 'w'} {held or '-'} {ply}")


class Shogi(Game):
    """Japanese chess."""

    name = "shogi"
    seats = ("Black", "White")
    files, ranks = "987654321", "abcdefghi"
    notation, suffix = "USI", ".usi"
    repetitions, perpetual_check_loses = 4, True

    def rules(self, identifier: str) -> Rules | None:
        return _RULES if identifier == _RULES.id else None

    def offer(self, engine: Abilities) -> list[Rules]:
        return [_RULES]

    def book_notation(self) -> BookNotation:
        from bridge.games.shogi_book import ShogiBookNotation

        return ShogiBookNotation()


GAME = Shogi()
_RULES = ShogiRules()
