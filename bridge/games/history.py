"""The moves of a game, checked once each however often a host repeats them."""

from collections.abc import Callable
from operator import attrgetter

from msgspec import Struct

from bridge.errors import Illegal, Invalid
from bridge.games.base import Position

MAX_MOVES = 10_000


class History(Struct, frozen=True):
    """A start position and the moves from it, in both spellings."""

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
        return self.since(start)

    def since(self, start: Position) -> "History":
        """The same position, from a later start on the way to it."""
        cut = start.ply - self.start.ply
        return History(start, self.tip, self.moves[cut:], self.pmn[cut:])


class Replay:
    """Plays a list of words, reusing whatever it shares with the last list.

    A word may be no move at all, or a null move. The history then starts anew after the last null move.
    """

    def __init__(
        self, play: Callable[[Position, str], Position], spell: Callable[[Position], str] = attrgetter("move")
    ) -> None:
        """`spell` gives the word for the move that led to a position."""
        self._play, self._spell = play, spell
        self._words: list[str] = []
        self._reached: list[Position] = []  # the start, then the position after each word
        self._starts: list[Position] = []  # the start, then the position after each null move
        self._moves: list[str] = []
        self._pmn: list[str] = []
        self.expected: tuple[Position | None, ...] = ()  # after moves that may come next, already checked

    def __call__(self, start: Position, words: list[str]) -> History:
        self.advance(start, words, len(words))
        skipped = self._starts[-1].ply - start.ply
        return History(self._starts[-1], self._reached[-1], self._moves[skipped:], self._pmn[skipped:])

    def advance(self, start: Position, words: list[str], most: int) -> bool:
        """Play at most `most` of the words that are new. True if none is left, so that a call is quick."""
        if len(words) > MAX_MOVES:
            raise Invalid(f"a history may have at most {MAX_MOVES} moves", "/moves")
        if not self._reached or self._reached[0] is not start:
            self._reached, self._starts = [start], [start]
            self._rewind(0)
        elif words[: len(self._words)] != self._words:
            pairs = enumerate(zip(self._words, words, strict=False))
            self._rewind(next((n for n, (old, new) in pairs if old != new), len(words)))
        tip, done = self._reached[-1], len(self._words)
        for word in words[done : done + most]:
            after = self._after(tip, word)
            if after is not tip:
                tip = after
                self._moves.append(tip.move)
                self._pmn.append(tip.pmn)
                if not tip.parent:
                    self._starts.append(tip)
            self._words.append(word)
            self._reached.append(tip)
        return len(self._words) == len(words)

    def _after(self, tip: Position, word: str) -> Position:
        for after in self.expected:
            if after and after.parent is tip and self._spell(after) == word:
                return after
        try:
            return self._play(tip, word)
        except Illegal as error:
            error.path = f"/moves/{len(self._words)}"
            raise

    def _rewind(self, words: int) -> None:
        del self._words[words:], self._reached[words + 1 :]
        ply = self._reached[-1].ply
        while self._starts[-1].ply > ply:
            self._starts.pop()
        moves = ply - self._reached[0].ply
        del self._moves[moves:], self._pmn[moves:]
