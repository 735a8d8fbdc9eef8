"""Books in text: a game's own records, or one opening a row.

A large one takes many seconds to read. That work is a generator, which a session runs a slice at a time.
It yields the cost of each step, counted in words, so that a slice is short without a look at the clock.
"""

import heapq
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from bridge.books.base import Book, Edition
from bridge.books.file import encoding_of, lines_of
from bridge.books.index import MoveIndex
from bridge.books.reader import Opening, OpeningReader
from bridge.errors import ConfigError, Refusal
from bridge.games.base import Game, Position, Rules
from bridge.games.book import BookNotation, notation_of

MAX_MIB = 128
HUGE_MIB, HUGE_PLIES = 16, 20  # by default, a larger book is read only so deep

_LINE, _MOVE, _OPENING = 10, 50, 20  # what it costs to read a line, play a move and file an opening
_SLICE = 5000  # about 2 ms
_BATCH = 1024  # so many openings are sorted at once
_SAMPLE_OPENINGS = 1000
_FIT_LINES, _FIT_OPENINGS, _FIT_PLIES = 400, 20, 12
_FILES_OF_GAMES = (".pgn", ".ptn")

Tags = tuple[tuple[str, str], ...]


class Filed(NamedTuple):
    """An opening that waits to be played. Sorted, those that begin alike stand together."""

    tags: Tags
    start: str
    moves: str
    line: int

    @classmethod
    def of(cls, opening: Opening, notation: BookNotation, plies: int | None) -> "Filed":
        tags = tuple((name, opening.tags[name]) for name in notation.tags if opening.tags.get(name))
        start = opening.start or opening.tags.get(notation.start_tag, "")
        return cls(tags, start, " ".join(opening.moves()[:plies]), opening.line)


class TextBook(Book):
    """A book that is checked and indexed once for each game that uses it."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, MAX_MIB, "; for chess, `polyglot make-book` turns a PGN into a .bin")
        self._encoding = encoding_of(path, self.size)
        self._editions: dict[tuple[Game, int | None], list[TextEdition]] = {}

    def edition(self, rules: Rules, plies: int | None) -> Edition:
        editions = self._editions.setdefault((rules.game, plies), [])
        for edition in editions:
            if not edition.is_finished or edition.serves(rules):
                return edition
        editions.append(TextEdition(self, rules, plies))
        return editions[-1]

    def fit(self, rules: Rules) -> float:
        notation, legal = notation_of(rules.game), 0
        ended = chain.from_iterable(openings for _, openings in self.read(notation, _FIT_LINES))
        first = [Filed.of(opening, notation, _FIT_PLIES) for opening in islice(ended, _FIT_OPENINGS)]
        for opening in first:
            with suppress(Refusal):
                position = notation.start(rules, dict(opening.tags), opening.start)
                for move in opening.moves.split():
                    position = notation.play(position, move)
                legal += 1
        return legal / len(first) if first else 0

    def read(self, notation: BookNotation, lines: int | None = None) -> Iterator[tuple[int, list[Opening]]]:
        reader = OpeningReader(notation, holds_games=self.path.suffix.lower() in _FILES_OF_GAMES)
        return reader.read(islice(lines_of(self.path, self._encoding), lines))


class TextEdition(Edition):
    """Reads the file once: first all its text, and then the moves, in an order that plays each only once."""

    def __init__(self, book: TextBook, played: Rules, plies: int | None) -> None:
        super().__init__(book.path, notation_of(played.game))
        if plies is None and book.size > HUGE_MIB << 20:
            plies = HUGE_PLIES
            self.warnings.append(
                f"the book {self.path.name} is over {HUGE_MIB} MiB, so only {plies} half-moves of each "
                "opening were read; `book.plies` sets another depth"
            )
        self.is_finished = False
        self._played, self._index = played, MoveIndex(self.notation)
        self._sample: list[str] = []  # the first openings that do not state their rules
        self._assumed_rules = lru_cache(maxsize=256)(self._assume)
        self._skipped = 0
        self._first_skipped: tuple[int, str] | None = None  # its line, and why
        self._steps = self._read(book, plies)

    def serves(self, rules: Rules) -> bool:
        """Whether reading it for these rules would come to the same."""
        return self._assumed_rules(rules) is self._assumed_rules(self._played)

    def _assume(self, played: Rules) -> Rules:
        return self.notation.assumed_rules(played, self._sample)

    def read_on(self) -> None:
        spent = 0
        try:
            for cost in self._steps:
                if (spent := spent + cost) >= _SLICE:
                    return
        except ConfigError as error:
            self.failure = str(error)
        self.is_finished = True

    def _entries(self, position: Position) -> Iterable[tuple[str, int]]:
        return self._index.weights(position).items()

    def _read(self, book: TextBook, plies: int | None) -> Iterator[int]:
        batches: list[list[Filed]] = [[]]
        for words, openings in book.read(self.notation):
            yield _LINE + words
            for opening in openings:
                if len(batches[-1]) == _BATCH:
                    batches.append([])
                self._file(opening, plies, batches[-1])
                yield _OPENING
        for batch in batches:
            batch.sort(reverse=True)
            yield len(batch)
        yield from self._play(heapq.merge(*map(_drained, batches)))
        self._conclude()

    def _file(self, opening: Opening, plies: int | None, batch: list[Filed]) -> None:
        if opening.fault:
            self._skip(opening.line, opening.fault)
            return
        batch.append(filed := Filed.of(opening, self.notation, plies))
        states_its_rules = filed.start or opening.tags.get(self.notation.size_tag)
        if len(self._sample) < _SAMPLE_OPENINGS and not states_its_rules:
            self._sample.append(" ".join(opening.moves()))

    def _play(self, openings: Iterable[Filed]) -> Iterator[int]:
        assumed = self._assumed_rules(self._played)

        @lru_cache(maxsize=1)
        def start_of(tags: Tags, text: str) -> Position:
            return self.notation.start(assumed, dict(tags), text)

        for opening in openings:
            try:
                start = start_of(opening.tags, opening.start)
                for _ in self._index.add(start, opening.moves.split()):
                    yield _MOVE
                self.counts[self.notation.name(start.rules)] += 1
            except Refusal as error:
                self._skip(opening.line, str(error))
                yield _MOVE
            yield _OPENING + 4 * len(opening.start)

    def _skip(self, line: int, why: str) -> None:
        self._skipped += 1
        if not self._first_skipped or line < self._first_skipped[0]:
            self._first_skipped = line, why

    def _conclude(self) -> None:
        if not self._first_skipped:
            if not self.counts:
                hint = "; EPD lists positions, not openings" * (self.path.suffix.lower() == ".epd")
                raise ConfigError(f"{self.path}: the book has no moves{hint}")
            return
        line, why = self._first_skipped
        if not self.counts:
            game = self._played.game.name
            raise ConfigError(f"{self.path}, line {line}: {why}; the book has no usable opening for {game}")
        self.warnings.append(
            f"skipped {self._skipped:,} of the {self._skipped + self.counts.total():,} openings in "
            f"{self.path.name}; the first begins on line {line}: {why}"
        )


def _drained(batch: list[Filed]) -> Iterator[Filed]:
    """From its end. Freeing a whole book at once would hold the session up."""
    while batch:
        yield batch.pop()
