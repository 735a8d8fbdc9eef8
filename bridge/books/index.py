"""The moves of a text book, by position."""

from array import array
from collections import Counter
from collections.abc import Hashable, Iterator
from sys import intern

from bridge.games.base import Position
from bridge.games.book import BookNotation
from bridge.games.history import count_shared

_BUCKETS = 4096


class MoveIndex:
    """Entries of a key, a move and a weight. They take 24 bytes each, since no position is kept."""

    def __init__(self, notation: BookNotation) -> None:
        self._notation = notation
        self._keys = array("q")  # the hash of the position before the move
        self._moves: list[str] = []
        self._weights = array("I")
        self._buckets = [array("I") for _ in range(_BUCKETS)]  # the entries' numbers, spread by key
        # The last opening: its moves as written, their entries, and its positions from the start on.
        self._words: list[str] = []
        self._entries: list[int] = []
        self._positions: list[Position] = []

    def add(self, start: Position, moves: list[str]) -> Iterator[None]:
        """Play an opening, with a pause after each move. One that raises `Illegal` adds no weight.

        What it shares with the last opening is not played again, so they should come sorted.
        """
        if not self._positions or self._positions[0] is not start:
            self._words, self._entries, self._positions = [], [], [start]
        words, entries, positions = self._words, self._entries, self._positions
        shared = count_shared(words, moves)
        del words[shared:], entries[shared:], positions[shared + 1 :]
        for move in moves[shared:]:
            after = self._notation.play(positions[-1], move)
            words.append(move)
            entries.append(self._enter(positions[-1], after))
            positions.append(after)
            yield
        for entry in entries:
            self._weights[entry] += 1

    def _enter(self, before: Position, after: Position) -> int:
        key, entry = hash(self._notation.key(before)), len(self._moves)
        self._keys.append(key)
        self._moves.append(intern(after.move))
        self._weights.append(0)
        if after.parent is before:  # a plug-in may have words that are no move
            self._buckets[key % _BUCKETS].append(entry)
        return entry

    def weights(self, position: Position) -> Counter[str]:
        """A position that is in the book as written gets its own moves; any other, those of its images."""
        weights = self._under(self._notation.key(position))
        if not weights:
            for key, turn_back in self._notation.images(position):
                weights.update({turn_back(move): weight for move, weight in self._under(key).items()})
        return weights

    def _under(self, key: Hashable) -> Counter[str]:
        """A move has an entry for each order of moves that led to the position."""
        wanted, weights = hash(key), Counter[str]()
        for entry in self._buckets[wanted % _BUCKETS]:
            if self._keys[entry] == wanted and self._weights[entry]:
                weights[self._moves[entry]] += self._weights[entry]
        return weights
