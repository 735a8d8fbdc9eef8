"""A Python program as a host: values go in and out, and nothing is written. No I/O happens here."""

from collections import deque
from collections.abc import Callable
from functools import partial

from msgspec import Struct

from bridge.api import convert
from bridge.api.values import Clock, Result, Variation
from bridge.core.host_side import Backend, HostSide, Outcome
from bridge.errors import BridgeError, ConfigError, EngineError, Invalid, Refusal
from bridge.games.base import Position, Rules
from bridge.games.history import MAX_MOVES, History
from bridge.legacy.clocks import ClockReader
from bridge.link import Link
from bridge.model import Configured, Done, Limits, Line, Note, Search
from bridge.options import Change, Value
from bridge.settings.table import Go
from bridge.timers import Timers

CLOSED = "the engine has been closed"
_MAX_UNREAD, _MAX_NOTES = 10_000, 100


class Question(Struct):
    """A search that has been checked against what the engine can do."""

    position: Position
    limits: Limits
    clock: Clock | None
    lines: int | None
    elo: int | None
    roots: dict[str, str] | None
    streams: bool  # whether the caller wants each variation


class Ticket:
    """One call, and what has come of it. The host calls `wake` after each change."""

    def __init__(self, wake: Callable[[], object]) -> None:
        self.wake = wake
        self.variations: deque[Variation] = deque(maxlen=_MAX_UNREAD)
        self.result: Result | None = None
        self.error: BridgeError | None = None
        self.is_over = False
        self.is_stopped = False

    def end(self, error: BridgeError | None = None) -> None:
        self.error, self.is_over = error, True
        self.wake()


class ApiHost(HostSide):
    """Serves calls in turn. The engine is treated as for a legacy host: only a clock's flag is hard."""

    def __init__(self, backend: Backend, link: Link, timers: Timers) -> None:
        super().__init__(backend, link, timers)
        self._tickets: deque[Ticket] = deque()  # the first is being served
        self._ended: tuple[type[BridgeError], str] | None = None  # why no call can be served any more
        self._notes: deque[str] = deque(maxlen=_MAX_NOTES)
        self._history: History | None = None  # last searched in this game
        self._clocks = ClockReader(Go(), backend.settings.overhead_ms)
        self._configured: dict[str, Value] = {}
        self._overridden: dict[str, Value] = {}  # options that carry the last search's `lines` or `elo`
        self._features: dict[str, str] = {}  # the key of each option that has a meaning for us

    # Calls.

    def open(self, ticket: Ticket) -> None:
        """Wait for the handshake. The engine loads at the first `configure`, with the options given there."""
        self._submit(ticket, self._meet)

    def configure(self, ticket: Ticket, changes: list[Change]) -> None:
        self._submit(ticket, partial(self._configure, changes))

    def new_game(self, ticket: Ticket, rules: Rules) -> None:
        self._submit(ticket, partial(self._new_game, rules))

    def search(self, ticket: Ticket, question: Question) -> None:
        self._submit(ticket, partial(self._start, question, self.timers.now))

    def stop(self, ticket: Ticket) -> None:
        """End a search, whether or not it has begun. Other calls run their course."""
        ticket.is_stopped = True
        self._hurry()

    def abandon(self, ticket: Ticket) -> None:
        """Nobody waits for this call any more."""
        if ticket in self._tickets and ticket is not self._tickets[0]:
            ticket.end(Invalid("the call was given up before its turn"))
        self.stop(ticket)

    def close(self) -> None:
        self._refuse_all(Invalid, CLOSED)

    def receive(self, too_long: bool, whole: bytes) -> None:
        """This host sends no lines."""

    def _submit(self, ticket: Ticket, action: Callable[[], None]) -> None:
        if self._ended:
            kind, message = self._ended
            ticket.end(kind(message))
            return
        self._tickets.append(ticket)
        self._enqueue(partial(self._process, ticket, action))
        self._hurry()

    def _hurry(self) -> None:
        """A search that has no end of its own gives way to the next call."""
        if not self._search or not self._tickets:
            return
        is_stopped = self._tickets[0].is_stopped
        if len(self._tickets) > 1 and (is_stopped or self._search.infinite):
            self.backend.make_way()
        elif is_stopped:
            self.backend.stop()

    # Calls, in their turn.

    def _process(self, ticket: Ticket, action: Callable[[], None]) -> bool:
        if not self.backend.description:
            return False
        if ticket.is_over:
            self._tickets.popleft()
            return True
        try:
            action()
        except Refusal as error:
            self._tickets.popleft().end(error)
        self._hurry()
        return True

    def _sync(self) -> None:
        self._blocked = True
        self.backend.sync()

    def _meet(self) -> None:
        engine = self.backend.description
        assert engine
        self._features = {option.feature: key for key, option in engine.options.items() if option.feature}
        self.backend.serve_legacy_host()
        self._tickets.popleft().end()

    def _configure(self, changes: list[Change]) -> None:
        for key, value in changes:
            self.backend.set_option(key, value)
            self._overridden.pop(key, None)
            if value is not None:
                self._configured[key] = value
        self._sync()

    def _new_game(self, rules: Rules) -> None:
        self._history = None
        self.backend.new_game(rules)
        self._sync()

    def _start(self, question: Question, called: float) -> None:
        position, last = question.position, self._history
        history = _history_of(position, last)
        self._check_start(history.start)
        search = Search(
            history, self.timers.now, None, question.limits, elo=question.elo, roots=question.roots
        )
        search.fresh = not last or last.tip.rules is not position.rules
        self.backend.every_line = question.streams
        if search.fresh:
            self._clocks.forget()
        if question.clock:
            search.given = fields = convert.clock_fields(question.clock, position)
            search.clock = self._clocks.read(fields, position)
            search.received = called  # only a clock runs while the call waits its turn
        self._set_features(question)
        search.lines = question.lines or int(self._usual(self._features.get("lines")) or 1)
        self._history, self._blocked = history, True
        self._begin(search)

    def _set_features(self, question: Question) -> None:
        """A legacy engine has options for `lines` and `elo`. They hold for one search."""
        values: dict[str, Value] = {"lines": question.lines} if question.lines else {}
        if question.elo is not None:
            values |= {"limit_strength": True, "elo": question.elo}
        if not values and not self._overridden:
            return
        wanted = {self._features[name]: value for name, value in values.items() if name in self._features}
        for key in self._overridden | wanted:
            value = wanted.get(key, self._usual(key))
            if value is not None and value != self._overridden.get(key, self._usual(key)):
                self.backend.set_option(key, value)
        self._overridden = wanted

    def _usual(self, key: str | None) -> Value | None:
        engine = self.backend.description
        return self._configured.get(key, engine.options[key].default) if key and engine else None

    # What comes of them.

    def _report(self, outcome: Outcome) -> None:
        match outcome:
            case Line():
                self._add_line(outcome)
            case Done():
                ticket = self._tickets.popleft()
                ticket.result = convert.result_of(outcome, self._notes)
                self._notes.clear()
                ticket.end()
            case Note():
                self._notes.append(outcome.text)
            case Configured():
                self._tickets.popleft().end()
            case Refusal():
                self._tickets.popleft().end(outcome)

    def _add_line(self, line: Line) -> None:
        if line.report.text:
            self._notes.append(line.report.text)
        if self.backend.every_line and line.pv and self._search:
            ticket = self._tickets[0]
            ticket.variations.append(convert.variation_of(line, self.timers.now - self._search.received))
            ticket.wake()

    def _say_fatal(self, message: str, code: str) -> None:
        self._refuse_all(ConfigError if self.backend.is_misconfigured else EngineError, message)

    def _refuse_all(self, kind: type[BridgeError], message: str) -> None:
        self._ended = self._ended or (kind, message)
        while self._tickets:
            self._tickets.popleft().end(kind(message))


def _history_of(tip: Position, known: History | None) -> History:
    """The way from the start to a position. What it shares with the last search is not walked again."""
    history = (known or History(tip.rules.start, tip.rules.start)).leading_to(tip)
    if history.plies > MAX_MOVES:
        raise Invalid(f"a game may have at most {MAX_MOVES} moves")
    return history
