"""Reading the adapter's book beside the session: who waits for it, and what the host is told of it.

Invariants:

- The book is read a short slice at a time, from a timer. A thread would take the interpreter from the
  session for longer, and at moments that we do not choose.
- At most one request is held back, and any later request releases it first. So their order stands.
- Only one `Sync` and one search wait for a reading, or a slow book would cost time on every move.
"""

from collections import deque
from collections.abc import Callable

from bridge.books import Edition
from bridge.books.survey import UNCHECKED_WARNING, guess_the_rules
from bridge.core.events import Event, Note
from bridge.core.requests import Request, Search, Sync
from bridge.errors import ConfigError
from bridge.games.base import Rules
from bridge.log import Log
from bridge.settings.adapter import Adapter
from bridge.timers import Timers

_SLICE_MS = 1  # less than a slice takes, so the next is due as soon as the shell has looked at its pipes


class BookKeeper:
    """Has the book ready for the host's game, or until the host names one, for the book's own."""

    def __init__(
        self,
        adapter: Adapter,
        events: deque[Event],
        timers: Timers,
        log: Log,
        submit: Callable[[Request], None],
    ) -> None:
        """`submit` takes a request that has been held back."""
        assert adapter.book
        self._book, self._plies = adapter.book, adapter.settings.book.plies
        self._events, self._timers, self._log, self._submit = events, timers, log, submit
        self.held: Sync | Search | None = None
        self._guess = guess_the_rules(self._book, adapter)
        self._played: Rules | None = None
        self._ready: Edition | None = None  # for the present game
        self._has_waited: set[tuple[Edition, type]] = set()
        self._told: set[str] = set()
        self._reported: tuple[Edition, Rules | None] | None = None  # so that no search words it all again
        self._game_began_without_it = False
        timers.after(0, self._on_slice)

    @property
    def edition(self) -> Edition | None:
        """It may be unfinished. An unchecked game has none."""
        rules = self._played or self._guess
        if self._ready or not (rules and rules.is_checked):
            return self._ready
        edition = self._book.edition(rules, self._plies)
        if edition.is_finished:
            self._ready = edition
        return edition

    def expect(self, rules: Rules, is_new_game: bool) -> None:
        """The host has named its game."""
        if is_new_game:
            self._game_began_without_it = False
        if rules is not self._played:
            self._played, self._ready = rules, None
            self._on_slice()  # which is all that a small book needs

    # Reading, and waiting for it.

    def _on_slice(self) -> None:
        if edition := self.edition:
            edition.read_on()
        if (edition := self.edition) and not edition.is_finished:
            self._timers.after(_SLICE_MS, self._on_slice)
        else:
            self.release()

    def hold(self, request: Sync | Search, until: float) -> bool:
        """Keep a request until the book is ready, if it is to wait at all."""
        edition = self.edition
        if not edition or edition.is_finished or (edition, type(request)) in self._has_waited:
            return False
        self._has_waited.add((edition, type(request)))
        self.held = request
        self._timers.at(until, self.release)
        return True

    def release(self) -> None:
        if request := self.held:
            self.held = None
            self._timers.cancel(self.release)
            self._submit(request)

    # What the host hears.

    def check(self) -> None:
        """Raises `ConfigError` if the book is of no use in the host's game, unless that is under way."""
        edition = self.edition
        if edition and edition.failure and self._played and not self._game_began_without_it:
            raise ConfigError(edition.failure)

    def report(self, is_a_search: bool) -> None:
        """Tell a host that is waiting for an answer what it has not yet heard."""
        edition, played = self.edition, self._played
        if not edition:
            if played:
                self._tell(UNCHECKED_WARNING)
        elif not edition.is_finished:
            self._game_began_without_it |= is_a_search
            waiting = f"the book {edition.path.name} is still being read, and until then the engine plays"
            self._tell("; ".join(filter(None, [waiting, edition.notation.advice])))
        elif edition.failure:
            if played:  # or else only our guess may be wrong
                self._tell(edition.failure)
        elif self._reported != (edition, played):
            self._reported = edition, played
            self._tell(edition.summary(), is_warning=False)
            for warning in edition.warnings:
                self._tell(warning)
            if played and (name := edition.notation.name(played)) not in edition.counts:
                self._tell(f"the book {edition.path.name} has no opening for {name}, so the engine plays")

    def _tell(self, message: str, is_warning: bool = True) -> None:
        if message not in self._told:
            self._told.add(message)
            (self._log.warning if is_warning else self._log.info)(message)
            self._events.append(Note(f"sei-bridge: {message}"))
