"""Tic-tac-toe for sei-bridge. A position as text is its nine squares from a3 to c1, as in `O...X...X`."""

import re

from bridge.errors import Illegal
from bridge.games.base import Ending, Game, Position, Rules
from bridge.games.notation import write_board

SQUARES = [file + rank for rank in "321" for file in "abc"]
LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


class Grid(Position):
    """The marks so far."""

    def __init__(self, rules, marks, parent=None, move="", pmn=""):
        self.rules, self.marks, self.parent, self.move, self.pmn = rules, marks, parent, move, pmn
        self.ply, self.halfmove = 10 - marks.count("."), 0
        self.first = self.ply % 2 == 1

    @property
    def ending(self):
        if any(self.marks[a] == self.marks[b] == self.marks[c] != "." for a, b, c in LINES):
            return Ending("three in a row", not self.first)
        return None if "." in self.marks else Ending("full board", None)

    def legal(self):
        free = [square for square, mark in zip(SQUARES, self.marks, strict=True) if mark == "."]
        return {} if self.ending else {self._pmn(square): square for square in free}

    def _pmn(self, square):
        return f"{'X' if self.first else 'o'}*{square}"

    def play(self, text):
        square = text.lower()
        if square not in self.legal().values():
            raise self.refuse(text)
        marks = list(self.marks)
        marks[SQUARES.index(square)] = "X" if self.first else "O"
        return Grid(self.rules, "".join(marks), self, square, self._pmn(square))

    def cells(self):
        pieces = [{"X": "X", "O": "o", ".": ""}[mark] for mark in self.marks]
        return [pieces[0:3], pieces[3:6], pieces[6:9]]

    def text(self):
        return self.marks

    def feen(self):
        return f"{write_board(self.cells())} / {'N/n' if self.first else 'n/N'}"


class Standard(Rules):
    """The only rules."""

    id = "example.tictactoe/1"
    pairing = "NN"

    def start_text(self):
        return "........."

    def read_text(self, text):
        if not re.fullmatch(r"[XO.]{9}", text) or text.count("X") - text.count("O") not in (0, 1):
            raise Illegal(f"{text!r} is no position of tic-tac-toe")
        return Grid(self, text)

    def position_of(self, feen, halfmove, ply):
        return self.read_text("".join(piece.upper() or "." for row in feen.rows for piece in row))

    def quiet_moves(self):
        return ["a2"]

    def winning_moves(self):
        return ["a1", "a2", "b1", "b2", "c1"]


class TicTacToe(Game):
    """What the entry point names."""

    name = "tictactoe"
    seats = ("X", "O")

    def rules(self, identifier):
        return RULES if identifier == RULES.id else None

    def offer(self, engine):
        return [RULES]


GAME, RULES = TicTacToe(), Standard()
RULES.game = GAME
