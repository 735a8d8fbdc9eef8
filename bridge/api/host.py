"""A Python program as a host: values go in and out, and nothing is written. No I/O happens here."""

from collections import deque

from bridge.api import convert
from bridge.api.values import Result, Variation
from bridge.api.waiting import Pending
from bridge.core.core import Core
from bridge.core.events import Configured, Done, Event, InfoLine, Note, Refused
from bridge.core.host_side import IN_SEARCH, HostPhase, HostSide
from bridge.core.requests import NewGame, Open, PonderHit, Search, SetOption
from bridge.errors import BridgeError, ConfigError, EngineError, Illegal, Invalid, Refusal
from bridge.games.base import Rules
from bridge.games.history import MAX_MOVES
from bridge.link import Link
from bridge.model import Description
from bridge.options import checked
from bridge.timers import Timers

Subject = Search | Rules | list[SetOption]  # a search, a new game, or options to set

CLOSED = "the engine has been closed"
_MAX_UNREAD, _MAX_NOTES = 10_000, 100


class Call(Pending):
    """What a program has asked for, and what has come of it."""

    result: Result  # of a search that has ended well

    def __init__(self, subject: Subject) -> None:
        super().__init__()
        self.subject = subject
        self.variations: deque[Variation] = deque(maxlen=_MAX_UNREAD)  # of an analysis, until they are read
        self.is_stopped = False


class ApiHost(HostSide[Call]):
    """Serves calls in turn. Only a clock's flag is a hard deadline."""

    def __init__(self, core: Core, link: Link, timers: Timers) -> None:
        super().__init__(core, link, timers)
        self.opened = Pending()  # the handshake; the engine loads at the first call, with the options in it
        self._call: Call | None = None  # that the core is working on
        self._ended: tuple[type[BridgeError], str] | None = None  # why no call can be served any more
        self._notes: deque[str] = deque(maxlen=_MAX_NOTES)
        self._rules: Rules | None = None  # of the game that was last searched or begun
        self._has_pondered = False

    # Calls.

    def accept(self, call: Call) -> None:
        if self._ended:
            kind, message = self._ended
            call.end(kind(message))
            return
        if isinstance(call.subject, Search):
            call.subject.received = self.timers.now
        self._enqueue(call)

    def stop(self, call: Call) -> None:
        """End a search, whether or not it has begun. Other calls run their course."""
        call.is_stopped = True
        if call is self._call and self.phase in IN_SEARCH:
            self._stop()

    def hit(self, call: Call) -> None:
        """Let a pondering search go on under its clock, whether or not it has begun."""
        assert isinstance(call.subject, Search)
        if call.subject.ponder and not call.is_stopped:
            hit = PonderHit(self.timers.now)
            call.subject = call.subject.after(hit)
            if call is self._call and self.core.search:
                self.core.submit(hit)

    def abandon(self, call: Call) -> None:
        """Nobody waits for this call any more."""
        if call is self._call:
            self.stop(call)
        elif not call.is_over:
            call.end(Invalid("the call was given up before its turn"))

    def close(self) -> None:
        self._refuse_all(Invalid, CLOSED)

    # Calls, in their turn.

    def _open(self, engine: Description) -> None:
        self.core.submit(Open(summary=True))
        self.opened.end()

    def _make_way_for(self, call: Call) -> bool:
        """A search that has no end of its own gives way to the next call."""
        search = self.core.search
        if not call.is_over and search and (search.infinite or self.phase is HostPhase.STOPPING):
            assert self._call
            self._call.is_stopped = True
            self._stop(next_is_waiting=True)
        return self.phase is HostPhase.IDLE or call.is_over

    def _serve(self, call: Call) -> None:
        if call.is_over:
            return
        self._call = call
        match call.subject:
            case Search() as search:
                self._start(search, call)
            case Rules() as rules:
                self._rules = rules
                self.core.submit(NewGame(rules))
                self._sync()
            case changes:
                for change in changes:
                    self.core.submit(change)
                self._sync()

    def _start(self, search: Search, call: Call) -> None:
        try:
            if search.history.plies > MAX_MOVES:
                raise Invalid(f"a game may have at most {MAX_MOVES} moves")
            self._check_start(search.history.start)
        except Refusal as error:
            self._end_call(error)
            return
        engine, rules = self.core.description, search.history.tip.rules
        if engine and not engine.dialect and rules is not self._rules:
            self.core.submit(NewGame(rules))  # for SEI's `fresh`; a legacy engine's side sees it for itself
        self._rules = rules
        if not search.clock:
            search.received = self.timers.now  # only a clock runs while a call waits
        if search.ponder:
            self._announce_pondering()
        self._begin(search)
        if call.is_stopped:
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
        if info.progress.text:
            self._notes.append(info.progress.text)
        if (call := self._call) and isinstance(call.subject, Search) and call.subject.is_analysis:
            elapsed = self.timers.now - call.subject.received
            call.variations += (convert.variation_of(line, elapsed) for line in info.read() if line.pv)
            call.wake()

    def _add_result(self, done: Done) -> None:
        call = self._call
        assert call and isinstance(call.subject, Search)
        if call.subject.ponder and call.is_stopped:
            self._end_call(Invalid("the pondering was stopped, by another call or the end of its block"))
        elif done.best:
            call.result = convert.result_of(done, self._notes)
            self._notes.clear()
            self._end_call()
        else:
            self._end_call(Illegal("the engine has no move, so the game may have ended"))

    def _end_call(self, error: BridgeError | None = None) -> None:
        call, self._call = self._call, None
        if call:
            call.end(error)

    def _say_fatal(self, message: str, code: str) -> None:
        failure = self.core.failure
        self._refuse_all(ConfigError if failure and failure.is_misconfigured else EngineError, message)

    def _refuse_all(self, kind: type[BridgeError], message: str) -> None:
        self._ended = self._ended or (kind, message)
        if not self.opened.is_over:
            self.opened.end(kind(message))
        self._end_call(kind(message))
        while self._queue:
            self._queue.popleft()[0].end(kind(message))
