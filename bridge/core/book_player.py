"""Playing from the adapter's opening book: when it is read, when it is used, and which move is chosen."""

from contextlib import suppress
from random import Random

from bridge.books import Book
from bridge.core.requests import Search
from bridge.errors import ConfigError
from bridge.games import known_rules, unusualness
from bridge.games.base import Position, Rules
from bridge.log import Log
from bridge.model import Description
from bridge.settings.schema import BookSettings


class BookPlayer:
    """Chooses among the book's moves by their weights."""

    def __init__(self, book: Book, settings: BookSettings, log: Log) -> None:
        self._book, self._settings, self._log = book, settings, log
        self._random = Random()
        self._seen: set[Rules] = set()

    def guess_the_game(self, engine: Description) -> None:
        """Read the book while no clock runs, since some hosts name the game only with their first search."""
        offered = [rules for rules in known_rules(engine.rules) if rules.is_checked]
        if offered and not self._seen:
            with suppress(ConfigError):  # it is raised again if the guess was right
                self.prepare(min(offered, key=unusualness))

    def prepare(self, rules: Rules) -> None:
        """The game is known. Raises `ConfigError` if the book does not fit it."""
        is_new = rules not in self._seen
        self._seen.add(rules)
        if rules.is_checked:
            self._book.prepare(rules, self._settings.plies)
        elif is_new:
            self._log.warning("the book is not used while the game is unchecked")

    def move(self, search: Search) -> Position | None:
        settings, tip = self._settings, search.history.tip
        self.prepare(tip.rules)  # every time, since the sessions of `serve` share one book
        is_play = not (search.infinite or search.is_analysis) and (search.clock or settings.always)
        has_left = settings.plies is not None and tip.ply > settings.plies
        if not is_play or has_left or not tip.rules.is_checked:
            return None
        moves = [each for each in self._book.moves(tip) if not search.roots or each[0].pmn in search.roots]
        if not moves:
            return None
        repeats = settings.seed is not None or search.fresh
        random = Random(f"{settings.seed} {tip.text()}") if repeats else self._random
        return random.choices([after for after, _ in moves], [weight for _, weight in moves])[0]
