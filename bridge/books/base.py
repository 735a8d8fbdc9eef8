"""What every kind of book offers."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bridge.errors import ConfigError, Illegal
from bridge.games.base import Position, Rules


class Book(ABC):
    """An opening book. It says which moves there are; choosing one, and leaving the book, is for its user."""

    def __init__(self, path: Path, max_mib: int) -> None:
        self.path, self.size = path, path.stat().st_size
        if self.size > max_mib << 20:
            raise ConfigError(f"{path}: the book is over the limit of {max_mib:,} MiB")

    @abstractmethod
    def prepare(self, rules: Rules, plies: int | None) -> None:
        """Get ready for a game in which at most `plies` half-moves are wanted. Only the first call is slow.

        Raises `ConfigError` for an illegal move, or a book of another game. A book for other rules of
        the same game is no error: it just has no moves.
        """

    @abstractmethod
    def _entries(self, position: Position) -> Iterable[tuple[str, int]]:
        """The moves that the book lists, as text, with their weights. One may be illegal, or listed twice."""

    def moves(self, position: Position) -> list[tuple[Position, int]]:
        """The position after each legal book move, with its weight. The heaviest comes first."""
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


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ConfigError(f"{path}: the book cannot be read: {error.strerror}") from None
