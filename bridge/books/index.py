"""The moves of a text book, by position."""

from array import array
from collections.abc import Iterator, Mapping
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

    def add(self, start: Position, openings: Mapping[str, int]) -> None:
        """Play openings, each with its count, or raise `Illegal`. Moves that they share are played once."""
        last: list[str] = []
        positions = [start]  # and then the position after each of the last opening's moves
        entries: list[int] = []  # the entry of each of those moves
        for opening in sorted(openings):
            moves = opening.split()
            shared = count_shared(last, moves)
            del positions[shared + 1 :], entries[shared:]
            for move in moves[shared:]:
                after = self._notation.play(positions[-1], move)
                entries.append(self._enter(positions[-1], after))
                positions.append(after)
            count = openings[opening]
            for entry in entries:
                self._weights[entry] += count
            last = moves

    def _enter(self, before: Position, after: Position) -> int:
        key, entry = hash(self._notation.key(before)), len(self._moves)
        self._keys.append(key)
        self._moves.append(intern(after.move))
        self._weights.append(0)
        if after.parent is before:  # a plug-in may have words that are no move
            self._buckets[key % _BUCKETS].append(entry)
        return entry

    def entries(self, position: Position) -> Iterator[tuple[str, int]]:
        """A move comes once for each order of moves that led to the position."""
        key = hash(self._notation.key(position))
        for entry in self._buckets[key % _BUCKETS]:
            if self._keys[entry] == key:
                yield self._moves[entry], self._weights[entry]
