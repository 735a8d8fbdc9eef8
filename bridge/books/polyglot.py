"""PolyGlot's `.bin`: entries of 16 bytes in the order of their keys, which are searched where they lie."""

import struct
import weakref
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from pathlib import Path

from bridge.books.base import Book, Edition, file_errors
from bridge.errors import ConfigError, Unsupported
from bridge.games.base import Position, Rules
from bridge.games.book import notation_of

MAX_MIB = 16_384

_ENTRY = struct.Struct(">QHH4x")  # the key, the move and its weight
_MOST_ENTRIES = 512  # for one position, which has at most 218 moves
_SAMPLES = 16
_SQUARES = [file + rank for rank in "12345678" for file in "abcdefgh"]
_PROMOTIONS = ("", *"nbrq???")


class PolyglotBook(Book):
    """A book of chess that is never loaded."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, MAX_MIB)
        # Not mapped into memory: a book that is overwritten during a game would then kill the process.
        self._file = path.open("rb", buffering=0)
        weakref.finalize(self, self._file.close)
        self.count, spare = divmod(self.size, _ENTRY.size)
        if spare:
            raise ConfigError(
                f"{path}: the book is cut short, or is no PolyGlot book: "
                f"its {self.size:,} bytes are not whole entries of {_ENTRY.size}"
            )
        keys = [self._key_at((self.count - 1) * step // _SAMPLES) for step in range(_SAMPLES + 1)]
        if keys != sorted(keys) or not keys[-1]:
            raise ConfigError(f"{path}: the book is damaged, or is no PolyGlot book: its keys do not rise")

    def edition(self, rules: Rules, plies: int | None) -> Edition:
        return PolyglotEdition(self, rules)

    def fit(self, rules: Rules) -> float:
        return not self.edition(rules, None).failure

    def entries(self, wanted: int) -> Iterator[tuple[str, int]]:
        """The moves under a key, with their weights."""
        with file_errors(self.path):
            first = bisect_left(range(self.count), wanted, key=self._key_at)
            entries = self._read(first, _MOST_ENTRIES)
        for key, move, weight in _ENTRY.iter_unpack(entries):
            if key != wanted:
                break
            # Castling is the king's move onto the rook, which `play` reads.
            yield _SQUARES[move >> 6 & 63] + _SQUARES[move & 63] + _PROMOTIONS[move >> 12 & 7], weight

    def _key_at(self, index: int) -> int:
        return int.from_bytes(self._read(index, 1)[:8])

    def _read(self, first: int, count: int) -> bytes:
        """Whole entries only, even if the file has shrunk."""
        self._file.seek(first * _ENTRY.size)
        entries = self._file.read(count * _ENTRY.size)
        return entries[: len(entries) - len(entries) % _ENTRY.size]


class PolyglotEdition(Edition):
    """It is ready at once, since the book is searched where it lies."""

    def __init__(self, book: PolyglotBook, rules: Rules) -> None:
        super().__init__(book.path, notation_of(rules.game))
        self._book = book
        try:
            self.notation.polyglot_key(rules.start)
        except Unsupported as error:
            self.failure = f"{book.path}: {error}"
        else:
            self.counts["chess"], self.unit = book.count, "move"

    def _entries(self, position: Position) -> Iterable[tuple[str, int]]:
        key = self.notation.polyglot_key(position)
        return () if key is None else self._book.entries(key)
