"""What `play` shows: a line for each move, and under them the board, kept live on a terminal."""

import os
import shutil
import sys
import textwrap

from bridge.errors import printable
from bridge.games.base import Position

_FIRST, _SECOND, _FAINT, _PLAIN = "\x1b[1;33m", "\x1b[1;36m", "\x1b[2m", "\x1b[0m"


def draw(position: Position, width: int, colour: bool) -> list[str]:
    rows, game = position.cells(), position.rules.game
    files, ranks = game.files[: len(rows[0])], game.ranks[-len(rows) :]
    room = max((width - 3) // len(files) - 1, 1)
    cell = min(max(3, *(len(square) for row in rows for square in row)), room)

    def paint(text: str, style: str) -> str:
        return f"{style}{text}{_PLAIN}" if colour else text

    def show(square: str) -> str:
        text = square if len(square) <= cell else ("~" + square[1 - cell :] if cell > 2 else square[-cell:])
        if not square:
            return paint(".".center(cell), _FAINT)
        return paint(text.center(cell), _FIRST if game.is_firsts(square) else _SECOND)

    lines = [
        f"{paint(rank.ljust(2), _FAINT)} {' '.join(map(show, row))}"
        for rank, row in zip(ranks, rows, strict=True)
    ]
    return ["", *lines, "   " + paint(" ".join(file.center(cell) for file in files), _FAINT)]


class Screen:
    """The terminal, or plain lines where the output is none."""

    def __init__(self, live: bool) -> None:
        self._live = live and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        self._colour = self._live and not os.environ.get("NO_COLOR")
        self._drawn = 0

    def say(self, text: str, position: Position | None = None) -> None:
        """Add a line, above the live board of `position`."""
        columns, rows = shutil.get_terminal_size()
        board = draw(position, columns, self._colour) if position and self._live else []
        lines = (
            textwrap.wrap(printable(text), max(columns, 20), subsequent_indent="      ") if self._live else []
        )
        self._show(lines or [printable(text)], board if len(board) < rows else [])

    def keep(self, position: Position) -> None:
        """Leave a board on the screen for good."""
        width = shutil.get_terminal_size().columns if self._live else 1000
        self._show([*draw(position, width, self._colour), ""], [])

    def _show(self, lines: list[str], board: list[str]) -> None:
        erase = f"\r\x1b[{self._drawn}A\x1b[J" if self._drawn else ""
        self._drawn = len(board)
        print(erase + "\n".join(line.rstrip() for line in lines + board), flush=True)
