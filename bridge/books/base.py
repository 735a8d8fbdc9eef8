"""What every kind of book offers."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bridge.errors import ConfigError, Illegal
from bridge.games.base import Position, Rules
from bridge.games.book import BookNotation


class Edition(ABC):
    """A book as one game reads it. It says which moves there are; choosing one is for its user.

    Each opening is played by its own rules, whatever the host plays. So an opening for another board
    size or pairing is no error: its positions are just never found.
    """

    def __init__(self, path: Path, notation: BookNotation) -> None:
        self.path, self.notation = path, notation
        self.is_finished = True  # of its reading; the other fields count from then on
        self.failure: str | None = None  # why it has nothing to offer
        self.counts: Counter[str] = Counter()  # by the name of the rules
        self.unit = "opening"  # what is counted
        self.warnings: list[str] = []

    def read_on(self) -> None:
        """Read for a few milliseconds."""
        return

    @abstractmethod
    def _entries(self, position: Position) -> Iterable[tuple[str, int]]:
        """The moves that the book lists, as text, with their weights. One may be illegal, or listed twice."""

    def moves(self, position: Position) -> list[tuple[Position, int]]:
        """The position after each legal book move, with its weight. The heaviest comes first."""
        if self.failure or not self.is_finished:
            return []
        weights: Counter[str] = Counter()
        reached = {}
        for move, weight in self._entries(position):
            try:
                after = position.play(move)
            except Illegal:
                continue  # two positions have one key, or the rules differ, as in their reserves
            reached[after.move] = after
            weights[after.move] += weight
        ranked = sorted(weights, key=lambda move: (-weights[move], move))
        return [(reached[move], weights[move]) for move in ranked if weights[move]]

    def summary(self) -> str:
        parts = (f"{n:,} {self.unit}{'s' * (n != 1)} for {name}" for name, n in self.counts.most_common())
        return f"the book {self.path.name} has {', '.join(parts)}"


class Book(ABC):
    """An opening book's file. Whoever has the same `Book` shares its reading."""

    def __init__(self, path: Path, max_mib: int, advice: str = "") -> None:
        self.path, self.size = path, path.stat().st_size
        if self.size > max_mib << 20:
            raise ConfigError(f"{path}: the book is over the limit of {max_mib:,} MiB{advice}")

    @abstractmethod
    def edition(self, rules: Rules, plies: int | None) -> Edition:
        """The one for a game in which at most `plies` half-moves are wanted.

        An unfinished edition may turn out to be for other rules, so ask again when it has been read.
        """

    @abstractmethod
    def fit(self, rules: Rules) -> float:
        """How much of the book's beginning is legal under these rules, from 0 to 1."""


@contextmanager
def file_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ConfigError(f"{path}: the book cannot be read: {error.strerror}") from None
