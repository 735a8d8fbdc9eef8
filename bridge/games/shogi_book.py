"""Opening books of shogi."""

from collections.abc import Hashable

from bridge.games.base import Position
from bridge.games.book import BookNotation

_ENDINGS = ("resign", "win", "rep_draw", "draw", "timeout", "break")


class ShogiBookNotation(BookNotation):
    """USI's `position` lines."""

    def move_in(self, word: str) -> str:
        return "" if word.lower() in _ENDINGS else super().move_in(word)

    def key(self, position: Position) -> Hashable:
        return position.text().rpartition(" ")[0]
