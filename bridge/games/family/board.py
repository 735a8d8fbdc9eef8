"""A board's geometry, and moves as far as they can be understood without a position.

Square 0 is a1 and square 1 is b1. A set of squares is an integer with one bit for each.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import TypeVar

from msgspec import Struct

T = TypeVar("T")

_FILES = "abcdefghi"
_TEXT = re.compile(r"(?:([a-i][0-9])|([a-z])@)([a-i][0-9])([a-z]?)")
_PMN = re.compile(r"(?:([a-i][0-9]+)[-+~]|([A-Za-z])\*)([a-i][0-9]+)(?:=([A-Za-z]))?(?:/[A-Za-z])?")


class BySquare(dict[int, T]):
    """A table whose entries are worked out when first needed, so that starting costs nothing."""

    def __init__(self, work_out: Callable[[int], T]) -> None:
        self._work_out = work_out

    def __missing__(self, square: int) -> T:
        self[square] = entry = self._work_out(square)
        return entry


class BoardMove(Struct, frozen=True, gc=False):
    """A move that fits on the board. Whether it is legal is for a position to say."""

    text: str
    source: int  # of a drop, the same as the target
    target: int
    letter: str  # of the piece promoted to or dropped, in lowercase
    leaves: int  # the source as a set of squares, which is empty for a drop
    lands: int  # the target as a set of squares
    quiet: str  # PMN without suffixes
    capture: str


def squares_in(squares: int) -> Iterator[int]:
    while squares:
        square = squares.bit_length() - 1
        yield square
        squares ^= 1 << square


class Board:
    """The squares of one size of board, and their names."""

    def __init__(self, width: int, height: int, lowest_rank: int) -> None:
        """`lowest_rank` is the number of the first rank in legacy moves. In PMN it is 1."""
        self.width, self.height = width, height
        self.squares = range(width * height)
        self.cells = [f"{file}{rank + 1}" for rank in range(height) for file in _FILES[:width]]
        self.names = [f"{file}{rank + lowest_rank}" for rank in range(height) for file in _FILES[:width]]
        self.lines = BySquare(self._lines)
        # Text that is no move raises, so these caches hold short strings only.
        self.read = lru_cache(maxsize=16384)(self._read)
        self.text_of = lru_cache(maxsize=16384)(self._text_of)

    def rank(self, rank: int) -> int:
        return ((1 << self.width) - 1) << (rank * self.width)

    def rows(self, squares: list[str]) -> list[list[str]]:
        """One entry a square, cut into ranks from the top down."""
        return [squares[start : start + self.width] for start in reversed(self.squares[:: self.width])]

    def _lines(self, square: int) -> int:
        """Wherever an attacker of a square could stand: a queen's move or a knight's move away."""
        rank, file = divmod(square, self.width)
        lines = 0
        for other in self.squares:
            up, right = abs(other // self.width - rank), abs(other % self.width - file)
            if other != square and (up == right or up * right in (0, 2)):
                lines |= 1 << other
        return lines

    def move(self, source: int, target: int, letter: str = "") -> BoardMove:
        text = self.names[source] + self.names[target] + letter
        start, end = self.cells[source], self.cells[target]
        return BoardMove(
            text, source, target, letter, 1 << source, 1 << target, f"{start}-{end}", f"{start}+{end}"
        )

    def drop(self, letter: str, target: int) -> BoardMove:
        text = f"{letter.upper()}@{self.names[target]}"
        return BoardMove(text, target, target, letter, 0, 1 << target, f"*{self.cells[target]}", "")

    def _read(self, text: str) -> BoardMove:
        """The move of a legacy spelling, or `ValueError`."""
        match = _TEXT.fullmatch(text.lower())
        if not match or (match[2] and match[4]):
            raise ValueError(text)
        source, dropped, target, promoted = match.groups()
        if dropped:
            return self.drop(dropped, self.names.index(target))
        return self.move(self.names.index(source), self.names.index(target), promoted)

    def _text_of(self, pmn: str) -> str:
        """The legacy spelling of a PMN move's squares, or `ValueError`."""
        match = _PMN.fullmatch(pmn)
        if not match:
            raise ValueError(pmn)
        source, dropped, target, promoted = match.groups("")
        if dropped:
            return self.drop(dropped, self.cells.index(target)).text
        return self.move(self.cells.index(source), self.cells.index(target), promoted.lower()).text
