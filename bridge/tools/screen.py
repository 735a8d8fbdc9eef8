"""What `play` shows: a line for each move, and under them the board, kept live on a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.live import Live
from rich.text import Text

from bridge.games.base import Position
from bridge.tools.terminal import FAINT, Part, Terminal, styled

SEAT_STYLES = {True: "bold yellow", False: "bold cyan"}  # by whether the player is `first`


def draw(position: Position, width: int) -> list[Text]:
    rows, game = position.cells(), position.rules.game
    files, ranks = game.files[: len(rows[0])], game.ranks[-len(rows) :]
    room = max((width - 3) // len(files) - 1, 1)
    cell = min(max(3, *(len(square) for row in rows for square in row)), room)

    def show(square: str) -> Part:
        text = square if len(square) <= cell else ("~" + square[1 - cell :] if cell > 2 else square[-cell:])
        return f" {(text or '.').center(cell)}", SEAT_STYLES[game.is_firsts(square)] if square else FAINT

    lines = [styled((rank.ljust(2), FAINT), *map(show, row)) for rank, row in zip(ranks, rows, strict=True)]
    lines.append(styled(("   " + " ".join(file.center(cell) for file in files), FAINT)))
    for line in lines:
        line.rstrip()
    return [Text(), *lines]


class Screen(Terminal):
    """The terminal, or plain lines where the output is none."""

    def __init__(self, live: bool) -> None:
        super().__init__()
        self._is_live = live and self.is_interactive
        self._board = Live(
            console=self, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
        )

    @contextmanager
    def live_board(self) -> Iterator[None]:
        """Within this block, the board of `follow` stays under all that is said."""
        if not self._is_live:
            yield
            return
        self._board.update("")
        with self._board:
            self.show_cursor()  # rich hides it, and Ctrl-Z would leave the shell without one
            yield

    def follow(self, position: Position) -> None:
        if self._is_live:
            lines = draw(position, self.width)
            self._board.update(Text("\n").join(lines if len(lines) < self.height else []), refresh=True)

    def keep(self, position: Position) -> None:
        """Leave a board on the screen for good."""
        lines = draw(position, self.width if self.is_terminal else 1000)
        self.print(Text("\n").join([*lines, Text()]), soft_wrap=True)
