"""Chess in Sanki's spelling. `rust_chess` knows the moves; markers, hands and counters are ours."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from typing import cast

import rust_chess

from bridge.errors import Illegal, quoted
from bridge.games.base import Ending, Game, Position, Rules
from bridge.games.notation import Feen, read_board, write_board, write_feen

SANKI = "sashite.sanki.kernel/1"
PLAIN = "sei-bridge.chess/1"

_UCI = re.compile(r"[a-h][1-8][a-h][1-8][qrbn]?")
_PMN = re.compile(r"([a-h][1-8])[-+~]([a-h][1-8])(?:=([A-Za-z]))?")
_FEN = re.compile(
    r"((?:[1-8pnbrqkPNBRQK]{1,8}/){7}[1-8pnbrqkPNBRQK]{1,8}) ([wbWB]) (-|[KQkq]{1,4}) (-|[a-hA-H][36])"
    r"(?: ([0-9]{1,16})(?: ([0-9]{1,16}))?)?"
)
# Each castling right: its rook's square and the king's move.
_RIGHTS = {"K": ("h1", "e1g1"), "Q": ("a1", "e1c1"), "k": ("h8", "e8g8"), "q": ("a8", "e8c8")}
_KING_ONTO_ROOK = {move[:2] + rook: move for rook, move in _RIGHTS.values()}
_read_uci = rust_chess.Move.from_uci
_DARK_SQUARES = 0xAA55AA55AA55AA55
_MAX_COUNTER = 9999  # engines keep FEN's counters in small integers


def _spell(board: rust_chess.Board, move: rust_chess.Move, uci: str, white: bool) -> str:
    if board.is_capture(move):
        operator = "~" if board.is_en_passant(move) else "+"
    else:
        operator = "~" if board.is_castling(move) else "-"
    if len(uci) == 4:
        return f"{uci[:2]}{operator}{uci[2:]}"
    return f"{uci[:2]}{operator}{uci[2:4]}={uci[4].upper() if white else uci[4]}"


def _index(square: str) -> tuple[int, int]:
    return 8 - int(square[1]), ord(square[0]) - ord("a")


def _attacked(rows: list[list[str]], square: str, by_white: bool) -> bool:
    """The library only looks at the king of the side to move; Sanki's markers are for both sides."""
    rank, file = _index(square)
    forward = 1 if by_white else -1
    for down, right in ((down, right) for down in range(-2, 3) for right in range(-2, 3)):
        leap = abs(down * right) == 2
        if not leap and max(abs(down), abs(right)) != 1:
            continue
        far = "n" if leap else "qb" if down and right else "qr"
        near = far if leap else far + "k" + "p" * (down == forward and right != 0)
        for steps in range(1, 2 if leap else 8):
            row, column = rank + down * steps, file + right * steps
            if not (0 <= row < 8 and 0 <= column < 8):
                break
            if piece := rows[row][column]:
                if piece.isupper() == by_white and piece.lower() in (near if steps == 1 else far):
                    return True
                break
    return False


class ChessPosition(Position):
    __slots__ = ("_board", "_held", "_seen")

    rules: ChessRules
    parent: ChessPosition | None
    _board: rust_chess.Board
    _held: str  # the pieces in both hands, of a position that has no parent
    _seen: tuple[int, ...]  # positions since the last irreversible move, where repetition ends a game

    def play(self, text: str) -> ChessPosition:
        board, uci = self._board, text.lower()
        if self.ending or not _UCI.fullmatch(uci):
            raise self.refuse(text, "expected a move such as e2e4 or e7e8q")
        move = _read_uci(uci)
        if not board.is_legal_move(move):
            if uci in _KING_ONTO_ROOK and board.get_piece_type_on(move.source) == rust_chess.KING:
                return self.play(_KING_ONTO_ROOK[uci])
            raise self.refuse(text)
        after = ChessPosition()
        after.rules, after.parent, after.move = self.rules, self, uci
        after.pmn = _spell(board, move, uci, self.first)
        after.first, after.ply = not self.first, self.ply + 1
        after._board = board.make_move_new(move, False)
        if board.is_zeroing(move):
            after.halfmove, after._seen = 0, ()
        else:
            after.halfmove, after._seen = self.halfmove + 1, self._seen
        after.ending = after._judge()
        return after

    def _captured(self) -> str:
        position, captured = self, ""
        while before := position.parent:
            move = _read_uci(position.move)
            if before._board.is_capture(move):
                piece = str(before._board.get_piece_type_on(move.dest) or "p")
                captured += piece.lower() if before.first else piece.upper()
            position = before
        return captured + position._held

    def _judge(self) -> Ending | None:
        board = self._board
        if board.is_checkmate():
            return Ending("checkmate", not self.first)
        if board.is_stalemate():
            return Ending("stalemate", None)
        if not self.rules.draws:
            return None
        if not self._seen and _insufficient(board):  # only an irreversible move changes the material
            return Ending("insufficient", None)
        # An en passant square that no pawn may use makes no difference to a repetition.
        same = board if board.en_passant is None or self._en_passant() else _load(self.text())
        self._seen += (same.zobrist_hash,)
        if self._seen.count(self._seen[-1]) >= 3:
            return Ending("repetition", None)
        if self.halfmove >= 100:
            return Ending("movelimit", None)
        return Ending("movecap", None) if self.ply > 600 else None

    def _moves(self) -> Iterable[rust_chess.Move]:
        self._board.reset_move_generator()
        return cast("Iterable[rust_chess.Move]", self._board.generate_legal_moves())

    def _en_passant(self) -> str | None:
        if self._board.en_passant is None:
            return None
        return next((str(move.dest) for move in self._moves() if self._board.is_en_passant(move)), None)

    def legal(self) -> dict[str, str]:
        if self.ending:
            return {}
        board, first = self._board, self.first
        return {_spell(board, move, uci := move.get_uci(), first): uci for move in self._moves()}

    def any_move(self) -> str:
        return next(iter(self._moves())).get_uci()

    def cells(self) -> list[list[str]]:
        return read_board(self._board.get_fen().split()[0])

    def text(self) -> str:
        # The library's own en passant field and counters are not FEN's.
        board = " ".join(self._board.get_fen().split()[:3])
        counters = f"{min(self.halfmove, _MAX_COUNTER)} {min(self.number, _MAX_COUNTER)}"
        return f"{board} {self._en_passant() or '-'} {counters}"

    def feen(self) -> str:
        rows = self.cells()
        _, _, rights, en_passant, *_ = self.text().split()
        marked = [[piece + "^" * (piece in ("K", "k")) for piece in row] for row in rows]

        def mark(square: str, sign: str) -> None:
            rank, file = _index(square)
            marked[rank][file] = sign + marked[rank][file]

        for file in "abcdefgh":
            for square, pawn in ((file + "2", "P"), (file + "7", "p")):
                if _piece(rows, square) == pawn:
                    mark(square, "+")
        if en_passant != "-":
            mark(en_passant[0] + ("5" if self.first else "4"), "-")
        if self._board.is_check():
            mark(str(self._board.get_king_square(self._board.turn)), "-")
        for right in rights.strip("-"):
            rook = _RIGHTS[right][0]
            between, crossed = ("fg", "efg") if rook[0] == "h" else ("bcd", "edc")
            blocked = any(_piece(rows, file + rook[1]) for file in between) or any(
                _attacked(rows, file + rook[1], right.islower()) for file in crossed
            )
            mark(rook, "-" if blocked else "+")
        captured = self._captured()
        hands = (Counter(filter(held, captured)) for held in (str.islower, str.isupper))
        return write_feen(write_board(marked), hands, self.first, GAME.pairing)


def _piece(rows: list[list[str]], square: str) -> str:
    rank, file = _index(square)
    return rows[rank][file]


def _insufficient(board: rust_chess.Board) -> bool:
    """Sanki's test. The library's own misses several bishops of one colour."""
    squares = board.get_piece_type_bitboard
    if int(squares(rust_chess.PAWN)) or int(squares(rust_chess.ROOK)) or int(squares(rust_chess.QUEEN)):
        return False
    knights, bishops = int(squares(rust_chess.KNIGHT)), int(squares(rust_chess.BISHOP))
    if knights:
        return (knights | bishops).bit_count() == 1
    return bishops & _DARK_SQUARES in (0, bishops)


def _load(fen: str) -> rust_chess.Board:
    return rust_chess.Board(" ".join(fen.split()[:4]) + " 0 1", rust_chess.RepetitionDetectionMode.NONE)


def _defect(rows: list[list[str]], first: bool, rights: str, en_passant: str) -> str | None:
    """Why no game can reach a position. Engines crash on these, and so could the library."""
    if any(len(row) != 8 for row in rows):
        return "each rank needs 8 squares"
    pieces = "".join(map("".join, rows))
    if pieces.count("K") != 1 or pieces.count("k") != 1:
        return "each side needs one king"
    if max(pieces.count("P"), pieces.count("p")) > 8:
        return "a side has more than 8 pawns"
    if max(sum(map(str.isupper, pieces)), sum(map(str.islower, pieces))) > 16:
        return "a side has more than 16 pieces"
    if "p" in "".join(rows[0] + rows[7]).lower():
        return "a pawn stands on the first or last rank"
    for right in rights.strip("-"):
        rook, move = _RIGHTS[right]
        if _piece(rows, rook) + _piece(rows, move[:2]) != ("RK" if right.isupper() else "rk"):
            return f"the castling right {right} needs its king and rook at home"
    if en_passant != "-":
        ranks, pawn = ("567", "p") if first else ("432", "P")
        passed = [_piece(rows, en_passant[0] + rank) for rank in ranks]
        if en_passant[1] != ranks[1] or passed != [pawn, "", ""]:
            return f"no pawn has just passed {en_passant}"
    squares = (file + rank for file in "abcdefgh" for rank in "12345678")
    waiting_king = next(square for square in squares if _piece(rows, square) == ("k" if first else "K"))
    return "the side that is not to move is in check" if _attacked(rows, waiting_king, first) else None


class ChessRules(Rules):
    size = 8

    def __init__(self, identifier: str, stand_in: Rules | None = None) -> None:
        self.id, self.game, self.stand_in, self.draws = identifier, GAME, stand_in, not stand_in

    def start_text(self) -> str:
        return "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"

    def read_text(self, text: str) -> ChessPosition:
        match = _FEN.fullmatch(" ".join(text.split()))
        if not match:
            raise Illegal(f"bad FEN {quoted(text)}: expected a board, a side, KQkq rights and en passant")
        placement, side, rights, en_passant, halfmove, number = match.groups("0")
        first = side in "wW"
        ply = 2 * max(int(number), 1) - first
        return self._set_up(read_board(placement), first, rights, en_passant.lower(), int(halfmove), ply)

    def _read_feen(self, feen: Feen, halfmove: int, ply: int) -> ChessPosition:
        if feen.shape != (8, 8):
            raise Illegal("a chess board is 8 by 8")
        rows = [[piece.strip("-+^'") for piece in row] for row in feen.rows]
        captured = "".join((feen.hands[0] + feen.hands[1]).elements())
        if not (set("".join(map("".join, rows)).lower()) <= set("pnbrqk") >= {"k", *captured.lower()}):
            raise Illegal("there is a piece that chess does not have")
        marked = (right for right, (rook, _) in _RIGHTS.items() if _piece(feen.rows, rook)[1:] in ("R", "r"))
        rank, pawn, passed = ("5", "-p", "6") if feen.first else ("4", "-P", "3")
        en_passant = next(
            (file + passed for file in "abcdefgh" if _piece(feen.rows, file + rank) == pawn), "-"
        )
        position = self._set_up(rows, feen.first, "".join(marked) or "-", en_passant, halfmove, ply)
        position._held = captured
        return position

    def shared(self, position: Position) -> Position:
        return super().shared(position) if position.feen() == self.start.feen() else position

    def _set_up(
        self, rows: list[list[str]], first: bool, rights: str, en_passant: str, halfmove: int, ply: int
    ) -> ChessPosition:
        if defect := _defect(rows, first, rights, en_passant):
            raise Illegal(f"impossible position: {defect}")
        position = ChessPosition()
        position.rules, position.parent, position.move, position.pmn = self, None, "", ""
        position.first, position.halfmove, position.ply = first, halfmove, ply
        position._board = _load(f"{write_board(rows)} {'w' if first else 'b'} {rights} {en_passant}")
        position._held, position._seen = "", ()
        position.ending = position._judge()
        return position


class Chess(Game):
    name = "chess"
    pairing = "WW"
    seats = ("White", "Black")
    counts_halfmoves = True

    def rules(self, identifier: str) -> Rules | None:
        return _RULES.get(identifier)

    def identifiers(self, boards: Iterable[tuple[int, int]]) -> list[str]:
        return list(_RULES)

    def text_of(self, pmn: str) -> str:
        match = _PMN.fullmatch(pmn)
        if not match:
            raise Illegal(f"{quoted(pmn)} is no move of chess")
        return "".join(match.groups(""))


GAME = Chess()
_SANKI = ChessRules(SANKI)
_RULES = {PLAIN: ChessRules(PLAIN, _SANKI), SANKI: _SANKI}
