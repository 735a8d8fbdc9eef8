"""The `position` line, as it is written for an engine."""

from functools import lru_cache

from bridge.games.base import Position
from bridge.games.history import History
from bridge.legacy.lines.table import Commands, fill


def write_position(history: History, commands: Commands) -> str:
    line = _write_start(history.start, commands.start, commands.position)
    played = history.moves_text.lstrip()
    moves = fill(commands.moves, moves=played) if played else commands.no_moves
    return f"{line} {moves}" if moves else line


@lru_cache(maxsize=4)
def _write_start(start: Position, usual: str, set_up: str) -> str:
    """It is the same for every move of a game."""
    if start is start.rules.start and usual:
        return fill(usual, **start.rules.fields())
    return fill(set_up, position=start.text())
