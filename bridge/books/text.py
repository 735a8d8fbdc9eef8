"""Books in text: a game's own records, or one opening a row."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec import Struct

from bridge.books.base import Book, reading
from bridge.books.index import MoveIndex
from bridge.books.reader import Opening, OpeningReader, Unclosed
from bridge.errors import ConfigError, Refusal
from bridge.games.base import Game, Position, Rules
from bridge.games.book import BookNotation, notation_of

MAX_MIB = 128

_TAIL_BYTES = 16 << 10
_SAMPLE_OPENINGS = 1000
_FILES_OF_GAMES = (".pgn", ".ptn")


class Heading(Struct, frozen=True):
    """What an opening says of its rules and its start."""

    tags: tuple[tuple[str, str], ...] = ()
    start: str = ""

    @classmethod
    def of(cls, opening: Opening, notation: BookNotation) -> "Heading":
        tags = tuple((name, opening.tags[name]) for name in notation.tags if opening.tags.get(name))
        return cls(tags, opening.start or opening.tags.get(notation.start_tag, ""))


class TextBook(Book):
    """A book that is checked and indexed once its game is known.

    Each opening is played by its own rules, whatever the host plays. So an opening for another board
    size or variant is no error: its positions are just never found.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path, MAX_MIB)
        self._assumed: dict[Rules, Rules] = {}
        self._prepared: dict[tuple[Rules, int | None], MoveIndex | str] = {}  # or what is wrong with it
        self._in_use: dict[Game, MoveIndex] = {}
        self._check_the_end()

    def _check_the_end(self) -> None:
        with self.path.open("rb") as file:
            file.seek(max(self.size - _TAIL_BYTES, 0))
            tail = file.read()
        if b"\0" in tail:
            raise ConfigError(f"{self.path}: the book is neither UTF-8 text nor a PolyGlot book named *.bin")
        with suppress(Unclosed):
            list(OpeningReader(str, 0, False).read(tail.decode(errors="replace").splitlines()))
            return
        # The tail may begin anywhere, so only the whole file can say what is open, and on which line.
        list(self._openings(BookNotation(), 0))

    def prepare(self, rules: Rules, plies: int | None) -> None:
        self._in_use.pop(rules.game, None)
        assumed = self._assumed_rules(rules)
        if (assumed, plies) not in self._prepared:
            try:
                self._prepared[assumed, plies] = self._index(assumed, plies)
            except ConfigError as error:
                self._prepared[assumed, plies] = str(error)
        index = self._prepared[assumed, plies]
        if isinstance(index, str):
            raise ConfigError(index)
        self._in_use[rules.game] = index

    def _entries(self, position: Position) -> Iterable[tuple[str, int]]:
        index = self._in_use.get(position.rules.game)
        return index.entries(position) if index else ()

    def _assumed_rules(self, played: Rules) -> Rules:
        """The rules of the openings that state none, for which the game may look at the first few."""
        notation = notation_of(played.game)
        usual = notation.assumed_rules(played, ())
        if usual not in self._assumed:
            first = islice(self._openings(notation, None), _SAMPLE_OPENINGS)
            rows = (" ".join(row.moves) for row in first if Heading.of(row, notation) == Heading())
            self._assumed[usual] = notation.assumed_rules(usual, rows)
        return self._assumed[usual]

    def _index(self, assumed: Rules, plies: int | None) -> MoveIndex:
        notation = notation_of(assumed.game)
        counts: defaultdict[Heading, Counter[str]] = defaultdict(Counter)
        for opening in self._openings(notation, plies):
            counts[Heading.of(opening, notation)][" ".join(opening.moves)] += 1
        if not counts and plies != 0:
            raise ConfigError(f"{self.path}: the book has no moves")
        index = MoveIndex(notation)
        try:
            for heading, openings in counts.items():
                index.add(notation.start(assumed, dict(heading.tags), heading.start), openings)
        except Refusal:
            raise self._first_mistake(assumed, plies) from None
        return index

    def _first_mistake(self, assumed: Rules, plies: int | None) -> ConfigError:
        """The index has its own order and keeps no line numbers, so play the book again from the top."""
        notation = notation_of(assumed.game)
        for opening in self._openings(notation, plies):
            line, heading = opening.line, Heading.of(opening, notation)
            try:
                position = notation.start(assumed, dict(heading.tags), heading.start)
                for index, move in enumerate(opening.moves):
                    line = opening.lines[index]
                    position = notation.play(position, move)
            except Refusal as error:
                return ConfigError(f"{self.path}, line {line}: {error} (the game is {assumed.game.name})")
        return ConfigError(f"{self.path}: the book changed while it was read")

    def _openings(self, notation: BookNotation, plies: int | None) -> Iterator[Opening]:
        holds_games = self.path.suffix.lower() in _FILES_OF_GAMES
        reader = OpeningReader(notation.move_in, sys.maxsize if plies is None else plies, holds_games)
        # Names and comments come in any encoding, but moves are ASCII.
        with reading(self.path), self.path.open(encoding="utf-8-sig", errors="replace") as file:
            try:
                yield from reader.read(file)
            except Unclosed as error:
                raise ConfigError(
                    f"{self.path}, line {error.line}: {error}; is the book cut short?"
                ) from None
