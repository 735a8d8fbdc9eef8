"""The bridge as an SEI host.

Invariant: at most one `hello`, `configure` or `search` is awaited, and events for any other are ignored.
"""

from collections.abc import Hashable, Mapping
from enum import Enum, auto
from math import inf

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bridge import __version__
from bridge.core.clocks import after_spending, as_periods
from bridge.core.engine_side import (
    Answer,
    Attempt,
    EngineSide,
    Failure,
    Opened,
    Plan,
    Readiness,
    Ready,
    Run,
)
from bridge.core.events import Note
from bridge.core.reports import Progress
from bridge.core.requests import GameOver, NewGame, Queued, Search, SetDebug, SetOption, Sync
from bridge.errors import Illegal, Invalid, Unsupported, quoted
from bridge.games import announcement, known_rules, why_no_rules_are_known
from bridge.games.base import Position
from bridge.games.stand_in import StandIn, with_stand_ins
from bridge.link import EngineLink
from bridge.model import NO_LIMITS, Limits, Periods, Report, Side, Times
from bridge.options import Change, Value
from bridge.sei.lines import events, extension
from bridge.sei.lines.envelope import encode
from bridge.sei.lines.events import Fields, get
from bridge.sei.lines.requests import START, VERSION, Counters, PlainRequest, SearchRequest, Strength

_REFUSALS = {refusal.code: refusal for refusal in (Invalid, Unsupported, Illegal)}
_PROGRESS = ("depth", "seldepth", "nodes", "elapsed", "hashfull", "variations")


def read_event(line: str) -> Fields | None:
    try:
        event = msgspec.json.decode(line)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return None
    return event if isinstance(event, dict) and isinstance(event.get("ev"), str) else None


class SeiProgress(Progress):
    """An `info`, with what earlier ones have said if it has variations."""

    fields: Fields

    def shape(self) -> Hashable:
        return tuple(self.fields)

    def read(self, root: Position) -> list[Report]:
        if self.reports is None:
            self.reports = events.read_reports(self.fields)
        return self.reports


class SeiPhase(Enum):
    """Which request awaits its `done` or `error`."""

    IDLE = auto()  # none
    OPENING = auto()  # `hello`
    CONFIGURING = auto()
    SEARCHING = auto()
    CANCELLING = auto()  # the search, which has had its `cancel`


SEI_TRANSITIONS = {
    SeiPhase.IDLE: {SeiPhase.OPENING, SeiPhase.CONFIGURING, SeiPhase.SEARCHING},
    SeiPhase.OPENING: {SeiPhase.IDLE},
    SeiPhase.CONFIGURING: {SeiPhase.IDLE},
    SeiPhase.SEARCHING: {SeiPhase.CANCELLING, SeiPhase.IDLE},
    SeiPhase.CANCELLING: {SeiPhase.IDLE},
}
_IN_SEARCH = (SeiPhase.SEARCHING, SeiPhase.CANCELLING)


class Awaited(Struct):
    """The request that awaits its end."""

    id: int
    request: Fields | SearchRequest
    sent_at: float
    is_a_retry: bool = False


class SeiEngine(EngineSide):
    """Drives one process that speaks SEI."""

    silence_ms = 2000  # section 8.2: a `ping` that is left unanswered for a second means a hang
    _awaited: Awaited  # in any phase but IDLE

    def __init__(self, link: EngineLink, run: Run) -> None:
        super().__init__(link, run)
        self._sent: dict[str, bytes] = {}  # the last request of each kind, in order
        self.phase = SeiPhase.IDLE
        self._id = 0
        self._ping_id: int | None = None
        self._announced: dict[str, list[str]] = {}
        self._gives_advice = False
        self._is_bridge = False  # it has announced our extension
        self._options: Mapping[str, Value] | None = None  # as it was last told them
        self._debug = self.settings.debug
        self._synced: Sync | None = None
        self._is_new_game = False
        self._stand_in = StandIn()
        self._start: tuple[Position, str] | None = None
        self._periods: dict[bool, tuple[int, int]] = {}  # each seat's last `togo`, and that period's time
        self._state: Fields = {}  # each field of an `info` replaces the last one's
        host = {"name": "sei-bridge", "version": __version__}
        self._ask(SeiPhase.OPENING, {"op": "hello", "versions": [VERSION], "host": host, extension.HUB: True})

    @property
    def _uses_the_hub(self) -> bool:
        """An SEI host can say all that it means without our extension."""
        return self._is_bridge and self.run.host.every_line

    def _send(self, request: Fields | PlainRequest) -> int:
        self._id += 1
        numbered = {"id": self._id, **request} if isinstance(request, dict) else replace(request, id=self._id)
        line, op = encode(numbered), request["op"] if isinstance(request, dict) else request.op
        self.link.write(line + b"\n")
        self._sent.pop(op, None)
        self._sent[op] = line
        return self._id

    def _enter(self, phase: SeiPhase) -> None:
        assert phase in SEI_TRANSITIONS[self.phase], (self.phase, phase)
        self.phase = phase

    def _ask(self, phase: SeiPhase, request: Fields | SearchRequest) -> None:
        self._enter(phase)
        self._awaited = Awaited(self._send(request), request, self.timers.now)

    def replay(self) -> list[str]:
        return [line.decode() for op, line in self._sent.items() if op != "ping"]

    def parting_words(self, lines: list[str]) -> list[Note]:
        return [Note(line.strip()) for line in lines if not read_event(line)]

    def probe(self) -> None:
        if self._ping_id is None:
            self._ping_id = self._send({"op": "ping"})

    # Reading.

    def receive(self, lines: list[str]) -> None:
        for line in lines:
            if event := read_event(line):
                self._handle(event)
            elif line.strip():
                self.link.keep(line)
                self.events.append(Note(line.strip()))

    def _handle(self, event: Fields) -> None:
        ev, re = event["ev"], get(event, "re", int)
        if ev == "error" and "re" not in event:
            message = quoted(get(event, "message", str) or "", 1000)
            self.events.append(Failure(f"reported the fatal error {message}"))
        elif ev == extension.NOTE:
            self.events.append(Note(get(event, "text", str) or "", get(event, "error", bool) or False))
        elif re is not None and re == self._ping_id and ev in ("done", "error"):
            self._ping_id = None
        elif self.phase is SeiPhase.IDLE or re != self._awaited.id:
            if ev == "error":
                self.events.append(Note(get(event, "message", str) or "", is_error=True))
        elif ev == "info" and self.phase in _IN_SEARCH:
            self._progressed(event)
        elif ev == "error":
            self._refused(event)
        elif ev == "done":
            self._done(event)
            self._enter(SeiPhase.IDLE)

    def _progressed(self, event: Fields) -> None:
        if self._uses_the_hub:
            reports = extension.read_lines(event.get(extension.LINES))
            self.events += (Progress(reports=[report], text=report.text) for report in reports)
        elif not self._state and event["ev"] == "info" and (move := events.safety_net(event)):
            self.events.append(Progress(reports=[Report([move], safety_net=True)]))
        elif news := {name: event[name] for name in _PROGRESS if name in event}:
            self._state |= news
            fields = dict(self._state if "variations" in news else news)
            if "elapsed" not in news:
                fields["elapsed"] = int(self.timers.now - self._awaited.sent_at)
            self.events.append(SeiProgress(fields))

    def _done(self, event: Fields) -> None:
        if self.phase is SeiPhase.OPENING:
            self._opened(event)
        elif self.phase is SeiPhase.CONFIGURING:
            self.events.append(Ready())
        else:
            answer = events.read_answer(event)
            if self._uses_the_hub:
                answer.ponder = get(event, extension.PONDER, str)
                answer.report = next(iter(extension.read_lines([event.get(extension.LINE)])), None)
            else:
                self.events += map(Note, events.read_texts(event))
                self._progressed(event)
            self.events.append(answer if self._gives_advice else replace(answer, advice=None))

    def _refused(self, event: Fields) -> None:
        """The actions of section 9.4. An unknown code counts as `internal`."""
        code, message, path = (get(event, name, str) or "" for name in ("code", "message", "path"))
        awaited = self._awaited
        op = awaited.request["op"] if isinstance(awaited.request, dict) else awaited.request.op
        what = f"refused `{op}` as {quoted(code)}" + (f" at {quoted(path)}" if path else "")
        what += f": {quoted(message, 1000)}" if message else ""
        if code not in _REFUSALS and not awaited.is_a_retry:
            self.link.log.warning(f"asking again: the engine {what}")
            self._awaited = replace(awaited, id=self._send(awaited.request), is_a_retry=True)
            if self.phase is SeiPhase.CANCELLING:
                self._send({"op": "cancel"})
            return
        self._enter(SeiPhase.IDLE)
        if code in _REFUSALS and op == "search":
            # We checked the request ourselves, so the engine's rules differ, and asking again is no use.
            self.events.append(_REFUSALS[code](f"the engine {what}", path or None))
        else:
            self.events.append(Failure(what))

    def _opened(self, event: Fields) -> None:
        description = events.read_hello(event)
        self._announced, self._gives_advice = description.rules, description.advice
        if hub := extension.read_feature((get(event, "features", dict) or {}).get(extension.HUB)):
            self._is_bridge = True
            description.options, description.dialect = hub.options, hub.dialect
            description.may_have_roots = hub.may_have_roots
        if get(event, "version", int) != VERSION:
            self.events.append(Failure(f"does not speak SEI {VERSION}"))
        elif not description.rules:
            self.events.append(Failure(why_no_rules_are_known(get(event, "rules", dict) or ())))
        elif self.settings.send_roots and not description.roots:
            self.events.append(Failure("does not announce `roots`, which the setting `send_roots` needs"))
        else:
            played = with_stand_ins(known_rules(description.rules))
            description.rules = announcement(
                each for each in played if each.game.allows(each, self.settings.game_keys)
            )
            self.events.append(Opened(description))

    # Writing.

    def prepare(self, request: Queued, options: Mapping[str, Value]) -> Readiness:
        self._is_new_game |= isinstance(request, NewGame)
        if self._uses_the_hub:
            return self._pass_on(request, options)
        if not isinstance(request, (Search, Sync)) or options == self._options:
            return Readiness.READY
        self._options = options
        self._ask(SeiPhase.CONFIGURING, {"op": "configure", "options": options})
        return Readiness.LOAD

    def _pass_on(self, request: Queued, options: Mapping[str, Value]) -> Readiness:
        """The other bridge serves these in order, so only a `sync` is waited for."""
        changes: list[Change] = [(request.name, request.value)] if isinstance(request, SetOption) else []
        if self._options is None:  # the adapter's own
            changes[:0] = (change for change in options.items() if change not in changes)
            self._options = options
        self._debug = request.on if isinstance(request, SetDebug) else self._debug
        setup = extension.HubSetup(
            changes, self._debug, request.result if isinstance(request, GameOver) else None
        )
        if isinstance(request, NewGame) and request.rules.id in self._announced:
            setup = replace(setup, new_game=extension.HubGame(request.rules.id, request.rules.start.feen()))
        if isinstance(request, Sync) and request is not self._synced:
            self._synced = request
            self._ask(SeiPhase.CONFIGURING, {"op": "configure", extension.HUB: replace(setup, sync=True)})
            return Readiness.LOAD
        if changes or setup.new_game or isinstance(request, (SetDebug, GameOver)):
            self._send({"op": "configure", extension.HUB: setup})
        return Readiness.READY

    def go(self, attempt: Attempt) -> Plan:
        search, history = attempt.search, attempt.search.history
        if history.tip.rules.id not in self._announced:
            history = self._stand_in.restate(history)
        if history.tip.ending:
            self.events.append(Answer(None, fallback="under the engine's rules the game is over"))
            return Plan()
        fresh, self._is_new_game, self._state = search.fresh or self._is_new_game, False, {}
        if fresh:
            self._periods.clear()
        limits = NO_LIMITS if search.ponder else self._limits(attempt)
        counters = Counters(history.start.halfmove, history.start.ply)
        roots = search.roots or (history.tip.legal() if self.settings.send_roots else None)
        request = SearchRequest(
            id=0,
            op="search",
            rules=history.tip.rules.id,
            position=self._feen(history.start),
            moves=history.pmn,
            counters=START if counters == START else counters,
            clock=self._clock(search),
            limits=None if limits == NO_LIMITS else limits,
            fresh=fresh,
            lines=search.lines if search.lines != 1 else None,
            strength=None if search.elo is None else Strength(search.elo),
            roots=list(roots) if roots else None,
            x_seibridge_hub=extension.write_go(search) if self._uses_the_hub else None,
        )
        self._ask(SeiPhase.SEARCHING, request)
        self.link.give_way()
        return Plan(movetime_ends=inf if limits.movetime is None else self.timers.now + limits.movetime)

    def _limits(self, attempt: Attempt) -> Limits:
        limits = attempt.search.limits
        if limits.movetime is None or not self.run.host.hard_movetime:
            return limits
        return replace(limits, movetime=max(int(min(limits.movetime, attempt.stop_at - self.timers.now)), 0))

    def _clock(self, search: Search) -> Periods | None:
        if not search.clock or search.ponder:
            return None
        first = search.history.tip.first
        clock = as_periods(after_spending(search.clock, int(self.timers.now - search.received)), first)
        if isinstance(search.clock, Times) and search.clock.togo:
            opp = clock.opp and self._with_its_period(clock.opp, not first)
            return Periods(self._with_its_period(clock.own, first), opp, clock.overhead)
        return clock

    def _with_its_period(self, side: Side, first: bool) -> Side:
        """SEI wants the time with which a period began, and no dialect says it."""
        if not side.togo or side.carry is False:
            return side
        last_togo, time = self._periods.get(first, (0, 0))
        self._periods[first] = side.togo, side.remaining if side.togo > last_togo else time
        return replace(side, time=self._periods[first][1])

    def _feen(self, start: Position) -> str:
        if not self._start or self._start[0] is not start:
            self._start = start, start.feen()
        return self._start[1]

    def stop(self) -> None:
        if self.phase is SeiPhase.SEARCHING:
            self._enter(SeiPhase.CANCELLING)
            self._send({"op": "cancel"})

    def play(self, position: Position, move: str) -> Position:
        return position.play_pmn(move)
