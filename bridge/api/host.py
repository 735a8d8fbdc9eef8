"""A Python program as a host: values go in and out, and nothing is written. No I/O happens here."""

from collections import deque
from collections.abc import Callable
from enum import Enum, auto

from msgspec import Struct
from msgspec.structs import replace

from bridge.api import convert
from bridge.api.values import Clock, Result, Variation
from bridge.core.core import Core
from bridge.core.events import Configured, Done, Event, InfoLine, Note, Refused
from bridge.core.host_side import IN_SEARCH, HostPhase, HostSide
from bridge.core.requests import NewGame, Open, PonderHit, Search, SetOption
from bridge.errors import BridgeError, ConfigError, EngineError, Illegal, Invalid, Refusal
from bridge.games.base import Position, Rules
from bridge.games.history import MAX_MOVES, History
from bridge.link import Link
from bridge.model import Description, Limits
from bridge.options import Change, checked
from bridge.timers import Timers

CLOSED = "the engine has been closed"
_MAX_UNREAD, _MAX_NOTES = 10_000, 100


class SearchKind(Enum):
    """Which of the engine's methods asks for a search."""

    PLAY = auto()
    ANALYSE = auto()  # the caller wants each variation, and need give no limit
    PONDER = auto()  # the limit and the clock count only from the hit


class Question(Struct):
    """A search that has been checked against what the engine can do."""

    position: Position
    limits: Limits
    clock: Clock | None
    lines: int | None
    elo: int | None
    roots: dict[str, str] | None
    kind: SearchKind


class Ticket:
    """One call, and what has come of it. The host calls `wake` after each change."""

    def __init__(self, wake: Callable[[], object]) -> None:
        self.wake = wake
        self.variations: deque[Variation] = deque(maxlen=_MAX_UNREAD)
        self.result: Result | None = None
        self.error: BridgeError | None = None
        self.is_over = False
        self.is_stopped = False
        self.hit_at: float | None = None  # when the opponent played the move that was pondered on

    def end(self, error: BridgeError | None = None) -> None:
        self.error, self.is_over = error, True
        self.wake()


class QueuedCall(Struct):
    """What a program has asked for: a search, a new game, these options, or with None the handshake."""

    ticket: Ticket
    subject: Question | Rules | list[Change] | None
    received: float


class ApiHost(HostSide[QueuedCall]):
    """Serves calls in turn. Only a clock's flag is a hard deadline."""

    def __init__(self, core: Core, link: Link, timers: Timers) -> None:
        super().__init__(core, link, timers)
        self._call: QueuedCall | None = None  # that the core is working on
        self._ended: tuple[type[BridgeError], str] | None = None  # why no call can be served any more
        self._notes: deque[str] = deque(maxlen=_MAX_NOTES)
        self._history: History | None = None  # the game, as it was last searched or begun
        self._has_pondered = False

    # Calls.

    def open(self, ticket: Ticket) -> None:
        """Wait for the handshake. The engine loads at the first `configure`, with the options given there."""
        self._accept(ticket, None)

    def configure(self, ticket: Ticket, changes: list[Change]) -> None:
        self._accept(ticket, changes)

    def new_game(self, ticket: Ticket, rules: Rules) -> None:
        self._accept(ticket, rules)

    def search(self, ticket: Ticket, question: Question) -> None:
        self._accept(ticket, question)

    def stop(self, ticket: Ticket) -> None:
        """End a search, whether or not it has begun. Other calls run their course."""
        ticket.is_stopped = True
        if self._call and self._call.ticket is ticket and self.phase in IN_SEARCH:
            self._stop()

    def hit(self, ticket: Ticket) -> None:
        """Let a pondering search go on under its clock, whether or not it has begun."""
        if ticket.is_stopped or ticket.hit_at is not None:
            return
        ticket.hit_at = self.timers.now
        if self._call and self._call.ticket is ticket and self.core.search:
            self.core.submit(PonderHit(ticket.hit_at))

    def abandon(self, ticket: Ticket) -> None:
        """Nobody waits for this call any more."""
        if any(call.ticket is ticket for call, _ in self._queue):
            ticket.end(Invalid("the call was given up before its turn"))
        self.stop(ticket)

    def close(self) -> None:
        self._refuse_all(Invalid, CLOSED)

    def _accept(self, ticket: Ticket, subject: Question | Rules | list[Change] | None) -> None:
        if self._ended:
            kind, message = self._ended
            ticket.end(kind(message))
        else:
            self._enqueue(QueuedCall(ticket, subject, self.timers.now))

    # Calls, in their turn.

    def _open(self, engine: Description) -> None:
        self.core.submit(Open(summary=True))

    def _make_way_for(self, call: QueuedCall) -> bool:
        """A search that has no end of its own gives way to the next call."""
        search = self.core.search
        if not call.ticket.is_over and search and (search.infinite or self.phase is HostPhase.STOPPING):
            assert self._call
            self._call.ticket.is_stopped = True
            self._stop(next_is_waiting=True)
        return self.phase is HostPhase.IDLE or call.ticket.is_over

    def _serve(self, call: QueuedCall) -> None:
        ticket, subject = call.ticket, call.subject
        if ticket.is_over:
            return
        if subject is None:
            ticket.end()
            return
        self._call = call
        if isinstance(subject, Question):
            try:
                self._start(subject, call)
            except Refusal as error:
                self._end_call(error)
            return
        if isinstance(subject, Rules):
            self._begin_game(subject)
        else:
            for key, value in subject:
                self.core.submit(SetOption(key, value))
        self._sync()

    def _begin_game(self, rules: Rules) -> None:
        self._history = History(rules.start, rules.start)
        self.core.submit(NewGame(rules))

    def _start(self, question: Question, call: QueuedCall) -> None:
        position, last = question.position, self._history
        history = (last or History(position.rules.start, position.rules.start)).leading_to(position)
        if history.plies > MAX_MOVES:
            raise Invalid(f"a game may have at most {MAX_MOVES} moves")
        self._check_start(history.start)
        engine = self.core.description
        if engine and not engine.dialect and not (last and last.tip.rules is position.rules):
            self._begin_game(position.rules)  # for SEI's `fresh`; a legacy engine's side sees it for itself
        self._history = history
        search = Search(history, self.timers.now, None, question.limits)
        search.is_analysis = question.kind is SearchKind.ANALYSE
        search.lines, search.elo, search.roots = question.lines, question.elo, question.roots
        if question.clock:
            clock = question.clock
            if not position.rules.is_checked and history.start is not position.rules.start:
                # We cannot read which side is to move, so both get the mover's time.
                clock = replace(clock, opponent_seconds=None, opponent_increment_seconds=None)
            search.clock = convert.hub_times(clock, self.core.settings.overhead_ms)
            search.received = call.ticket.hit_at or call.received  # only a clock runs while a call waits
        if question.kind is SearchKind.PONDER and call.ticket.hit_at is None:
            search.ponder = True
            self._announce_pondering()
        self._begin(search)
        if call.ticket.is_stopped:
            self._stop()

    def _announce_pondering(self) -> None:
        """An engine plans its time by its `Ponder` option, so the first use switches that on."""
        if self._has_pondered or not (engine := self.core.description):
            return
        self._has_pondered = True
        switches = {key: True for key, option in engine.options.items() if option.feature == "ponder"}
        for key, value in checked(engine.options, switches, "options").items():
            self.core.submit(SetOption(key, value))

    # What comes of them.

    def _report(self, event: Event) -> None:
        match event:
            case InfoLine():
                self._add_line(event)
            case Done():
                self._add_result(event)
            case Note() if event.text:
                self._notes.append(event.text)
            case Configured():
                self._end_call()
            case Refused():
                self._end_call(event.error)

    def _add_line(self, info: InfoLine) -> None:
        call, search = self._call, self.core.search
        if info.progress.text:
            self._notes.append(info.progress.text)
        if call and isinstance(call.subject, Question) and call.subject.kind is SearchKind.ANALYSE:
            elapsed = self.timers.now - (search or call).received
            call.ticket.variations += (convert.variation_of(line, elapsed) for line in info.read() if line.pv)
            call.ticket.wake()

    def _add_result(self, done: Done) -> None:
        assert self._call and isinstance(self._call.subject, Question)
        ticket = self._call.ticket
        if self._call.subject.kind is SearchKind.PONDER and ticket.is_stopped and ticket.hit_at is None:
            self._end_call(Invalid("the pondering was stopped, by another call or the end of its block"))
        elif done.best:
            ticket.result = convert.result_of(done, self._notes)
            self._notes.clear()
            self._end_call()
        else:
            self._end_call(Illegal("the engine has no move, so the game may have ended"))

    def _end_call(self, error: BridgeError | None = None) -> None:
        call, self._call = self._call, None
        if call:
            call.ticket.end(error)

    def _say_fatal(self, message: str, code: str) -> None:
        self._refuse_all(ConfigError if self.core.supervisor.is_misconfigured else EngineError, message)

    def _refuse_all(self, kind: type[BridgeError], message: str) -> None:
        self._ended = self._ended or (kind, message)
        self._end_call(kind(message))
        while self._queue:
            self._queue.popleft()[0].ticket.end(kind(message))
