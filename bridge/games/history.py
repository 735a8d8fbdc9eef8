"""The moves of a game, checked once each however often a host repeats them."""

from collections.abc import Callable

from msgspec import Struct

from bridge.errors import Illegal, Invalid
from bridge.games.base import Position

MAX_MOVES = 10_000


class History(Struct, frozen=True):
    start: Position
    tip: Position
    moves: list[str]
    pmn: list[str]

    def extends(self, other: "History") -> bool:
        return self.start is other.start and self.moves[: len(other.moves)] == other.moves

    def recent(self, most: int) -> "History":
        """The same position with at most `most` moves, from the last irreversible one if it can be."""
        if len(self.moves) <= most:
            return self
        count = min(most, self.tip.halfmove if self.tip.rules.game.counts_halfmoves else most)
        start = self.tip
        for _ in range(count):
            start = start.parent or start
        cut = len(self.moves) - count
        return History(start, self.tip, self.moves[cut:], self.pmn[cut:])


class Replay:
    """Plays a list of words, reusing whatever it shares with the last list."""

    def __init__(self, play: Callable[[Position, str], Position]) -> None:
        self._play = play
        self._words: list[str] = []
        self._reached: list[Position] = []  # the start, then the position after each word
        self._moves: list[str] = []
        self._pmn: list[str] = []

    def __call__(self, start: Position, words: list[str]) -> History:
        if len(words) > MAX_MOVES:
            raise Invalid(f"a history may have at most {MAX_MOVES} moves", "/moves")
        if not self._reached or self._reached[0] is not start:
            self._reached = [start]
            self._rewind(0)
        elif words[: len(self._words)] != self._words:
            differing = (
                n for n, (old, new) in enumerate(zip(self._words, words, strict=False)) if old != new
            )
            self._rewind(next(differing, len(words)))
        tip = self._reached[-1]
        for word in words[len(self._words) :]:
            try:
                after = self._play(tip, word)
            except Illegal as error:
                error.path = f"/moves/{len(self._words)}"
                raise
            if after is not tip:
                tip = after
                self._moves.append(tip.move)
                self._pmn.append(tip.pmn)
            self._words.append(word)
            self._reached.append(tip)
        return History(start, tip, self._moves[:], self._pmn[:])

    def _rewind(self, words: int) -> None:
        del self._words[words:], self._reached[words + 1 :]
        moves = self._reached[-1].ply - self._reached[0].ply
        del self._moves[moves:], self._pmn[moves:]
