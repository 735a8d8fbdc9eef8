"""What an adapter's book is for, before any host has said."""

from collections.abc import Iterator
from contextlib import suppress

from bridge.books.base import Book
from bridge.errors import ConfigError
from bridge.games import all_games, game_named, known_rules
from bridge.games.base import UNCHECKED, Rules
from bridge.games.book import notation_of
from bridge.settings.adapter import Adapter

UNCHECKED_WARNING = "the book is not used while the game is unchecked"

_LARGE_BYTES = 4 << 20


def guess_the_rules(book: Book, adapter: Adapter) -> Rules | None:
    """Of the rules that the engine may play, those that fit the book best. None if its game is unchecked."""
    fits: dict[Rules, float] = {}
    for rules in _candidates(adapter):
        fits[rules] = 0
        with suppress(ConfigError):  # reading it will fail likewise, and is reported
            fits[rules] = book.fit(rules)
        if fits[rules] == 1:
            break
    return max(fits, key=fits.__getitem__, default=None)


def _candidates(adapter: Adapter) -> Iterator[Rules]:
    settings, table = adapter.settings, adapter.engine_table
    if settings.game == UNCHECKED:
        return
    yield from (rules for rules in known_rules(settings.rules or ()) if rules.is_checked)
    # Backwards, Tak comes last. Almost any list of squares is an opening of Tak.
    for game in map(game_named, table.games) if table else reversed(all_games()):
        if game.name != UNCHECKED:
            yield from notation_of(game).likely_rules(game)


def describe_book(adapter: Adapter) -> list[str]:
    """Read the whole book, for a command that says what it holds. Raises `ConfigError` if it is of no use."""
    if not (book := adapter.book):
        return []
    if not (rules := guess_the_rules(book, adapter)):
        return [UNCHECKED_WARNING]
    edition = book.edition(rules, adapter.settings.book.plies)
    is_slow = not edition.is_finished and book.size > _LARGE_BYTES
    while not edition.is_finished:
        edition.read_on()
    if edition.failure:
        raise ConfigError(edition.failure)
    lines = [edition.summary(), *edition.warnings]
    if is_slow and edition.notation.advice:
        lines.append(f"every run reads it anew; {edition.notation.advice}")
    return lines
