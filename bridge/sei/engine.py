"""The bridge as an SEI host."""

from math import inf

import msgspec
from msgspec.structs import replace

from bridge import __version__
from bridge.core.engine_side import (
    EngineSide,
    Experience,
    Failure,
    Opened,
    Plan,
    Preparation,
    Progress,
    Ready,
    Setup,
    Turn,
)
from bridge.core.time_policy import clock_at, overrun
from bridge.errors import Illegal, Invalid, Unsupported, quoted
from bridge.games import announcement, known_rules
from bridge.games.base import Position
from bridge.games.stand_in import with_stand_ins
from bridge.link import EngineLink
from bridge.model import NO_LIMITS, Limits, Note, Report
from bridge.options import Value
from bridge.sei import events, extension
from bridge.sei.envelope import encode
from bridge.sei.events import Fields, get
from bridge.sei.requests import START, VERSION, Counters, Request, SearchRequest, Strength
from bridge.settings.adapter import Adapter
from bridge.timers import Timers

_REFUSALS = {refusal.code: refusal for refusal in (Invalid, Unsupported, Illegal)}
_PROGRESS = ("depth", "seldepth", "nodes", "elapsed", "hashfull", "variations")


def read_event(line: str) -> Fields | None:
    try:
        event = msgspec.json.decode(line)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return None
    return event if isinstance(event, dict) and isinstance(event.get("ev"), str) else None


class SeiEngine(EngineSide):
    """Drives one process that speaks SEI."""

    silence_ms = 2000  # section 8.2: a `ping` that is left unanswered for a second means a hang

    def __init__(self, adapter: Adapter, link: EngineLink, timers: Timers, experience: Experience) -> None:
        super().__init__(adapter, link, timers, experience)
        self._id = 0
        self._request: Fields | SearchRequest = {}  # the one that awaits its end
        self._re: int | None = None
        self._op = ""
        self._retried = self._cancelled = False
        self._ping_id: int | None = None
        self._options: dict[str, Value] | None = None
        self._debug = False
        self._announced: dict[str, list[str]] = {}
        self._advice = False
        self._is_bridge = False  # it has announced our extension
        self._relays = False  # which is in use, for a legacy host
        self._start: tuple[Position, str] | None = None
        self._state: Fields = {}  # each field of an `info` replaces the last one's
        self._unread: set[str] = set()
        self._asked_at = 0.0
        host = {"name": "sei-bridge", "version": __version__}
        self._ask("hello", {"op": "hello", "versions": [VERSION], "host": host, extension.HUB: True})

    def _ask(self, op: str, request: Fields | SearchRequest, retry: bool = False) -> None:
        self._id += 1
        self._re, self._op, self._request, self._retried = self._id, op, request, retry
        numbered = {"id": self._id, **request} if isinstance(request, dict) else replace(request, id=self._id)
        self.link.write(encode(numbered) + b"\n")

    def _tell(self, op: str) -> int:
        self._id += 1
        self.link.write(encode(Request(self._id, op)) + b"\n")
        return self._id

    def probe(self) -> None:
        if self._ping_id is None:
            self._ping_id = self._tell("ping")

    # Reading.

    def receive(self, lines: list[str]) -> None:
        for line in lines:
            if event := read_event(line):
                self._handle(event)
            elif line.strip():
                self.link.keep(line)
                self.link.log.skipped("engine", line)

    def _handle(self, event: Fields) -> None:
        ev, re = event["ev"], get(event, "re", int)
        if ev == "error" and "re" not in event:
            message = quoted(get(event, "message", str) or "", 1000)
            self.events.append(Failure(f"reported the fatal error {message}"))
        elif ev == extension.NOTE:
            self.events.append(Note(get(event, "text", str) or "", get(event, "error", bool) or False))
        elif re is None:
            return
        elif re == self._ping_id and ev in ("done", "error"):
            self._ping_id = None
        elif re == self._re and ev == "info" and self._op == "search":
            self._progressed(event)
        elif re == self._re and ev == "error":
            self._re = None
            self._refused(get(event, "code", str) or "", get(event, "message", str), get(event, "path", str))
        elif re == self._re and ev == "done":
            self._re = None
            self._done(event)

    def _progressed(self, event: Fields) -> None:
        if self._relays:
            self.events += extension.read_lines(event.get(extension.LINES))
        elif not self._state and (move := events.safety_net(event)):
            self.events.append(Report([move], safety_net=True))
        elif news := {name: event[name] for name in _PROGRESS if name in event}:
            if not (self._unread or self.every_report):
                self.events.append(Progress())
            self._state |= news
            self._unread |= news.keys()
            if self.every_report:
                self.events += self.take_reports()

    def take_reports(self) -> list[Report]:
        unread, self._unread = self._unread, set()
        if not unread:
            return []
        state = {
            name: value for name, value in self._state.items() if name in unread or "variations" in unread
        }
        if "elapsed" not in unread:
            state["elapsed"] = int(self.timers.now - self._asked_at)
        return events.read_reports(state)

    def _done(self, event: Fields) -> None:
        if self._op == "hello":
            self._opened(event)
        elif self._op == "configure":
            self.events.append(Ready())
        else:
            answer = events.read_answer(event)
            if self._relays:
                answer.ponder = get(event, extension.PONDER, str)
                answer.report = next(iter(extension.read_lines([event.get(extension.LINE)])), None)
            else:
                news = {name: event[name] for name in _PROGRESS if name in event}
                self._state |= news
                self._unread |= news.keys()
                self.events += map(Note, events.read_texts(event))
            self.events.append(answer if self._advice else replace(answer, advice=None))

    def _refused(self, code: str, message: str | None, path: str | None) -> None:
        """The actions of section 9.4. An unknown code counts as `internal`."""
        what = f"refused `{self._op}` as {quoted(code)}" + (f" at {quoted(path)}" if path else "")
        what += f": {quoted(message, 1000)}" if message else ""
        if code not in _REFUSALS and not self._retried:
            self.link.log.warning(f"asking again: the engine {what}")
            self._ask(self._op, self._request, retry=True)
            if self._cancelled and self._op == "search":
                self._tell("cancel")
        elif code in _REFUSALS and self._op == "search":
            # We checked the request ourselves, so the engine's rules differ, and asking again is no use.
            self.events.append(_REFUSALS[code](f"the engine {what}", path))
        else:
            self.events.append(Failure(what))

    def _opened(self, event: Fields) -> None:
        description = events.read_hello(event)
        self._announced, self._advice = description.rules, description.advice
        if hub := extension.read_feature((get(event, "features", dict) or {}).get(extension.HUB)):
            self._is_bridge = True
            description.options, description.dialect = hub.options, hub.dialect
            description.may_have_roots = hub.may_have_roots
        if get(event, "version", int) != VERSION:
            self.events.append(Failure(f"does not speak SEI {VERSION}"))
        elif not description.rules:
            theirs = quoted(", ".join(get(event, "rules", dict) or ()), 500)
            self.events.append(Failure(f"plays no game that the bridge knows; it announces {theirs}"))
        elif self.settings.send_roots and not description.roots:
            self.events.append(Failure("does not announce `roots`, which the setting `send_roots` needs"))
        else:
            played = with_stand_ins(known_rules(description.rules))
            description.rules = announcement(
                each for each in played if each.game.allows(each, self.settings.game_keys)
            )
            self.events.append(Opened(description))

    # Writing.

    def prepare(self, setup: Setup, needed: bool) -> Preparation:
        self._relays = self._is_bridge and setup.legacy_host
        if self._relays:
            request: Fields = {extension.HUB: hub} if (hub := self._relayed_setup(setup)) else {}
        else:
            request = {"options": setup.options} if needed and setup.options != self._options else {}
        if request:
            self._options, self._debug = setup.options, setup.debug
        setup.changes, setup.result, setup.fresh, setup.sync = [], None, False, False
        if not request:
            return "ready"
        self._ask("configure", {"op": "configure", **request})
        return "load"

    def _relayed_setup(self, setup: Setup) -> extension.Setup | None:
        told = {key for key, _ in setup.changes}
        presets = [change for change in setup.options.items() if change[0] not in told]
        changes = setup.changes if self._options is not None else [*presets, *setup.changes]
        new_game = None
        if setup.fresh and setup.rules and not setup.history and setup.rules.id in self._announced:
            new_game = extension.NewGame(setup.rules.id, setup.rules.start.feen())
        if changes or new_game or setup.sync or setup.result is not None or setup.debug != self._debug:
            return extension.Setup(changes, setup.debug, setup.result, new_game, setup.sync)
        return None

    def go(self, turn: Turn) -> Plan:
        search, now = turn.search, self.timers.now
        self._state, self._unread, self._asked_at = {}, set(), now
        if not (history := self._restate(search.history, search.history.tip.rules.id in self._announced)):
            return Plan()
        limits = NO_LIMITS if search.ponder else self._limits(turn)
        counters = Counters(history.start.halfmove, history.start.ply)
        roots = search.roots or (history.tip.legal() if self.settings.send_roots else None)
        request = SearchRequest(
            id=0,
            op="search",
            rules=history.tip.rules.id,
            position=self._feen(history.start),
            moves=history.pmn,
            counters=START if counters == START else counters,
            clock=None if search.ponder else clock_at(search, now),
            limits=None if limits == NO_LIMITS else limits,
            fresh=search.fresh,
            lines=search.lines if search.lines > 1 else None,
            strength=None if search.elo is None else Strength(search.elo),
            roots=list(roots) if roots else None,
            x_seibridge_hub=extension.write_go(search) if self._relays else None,
        )
        self._cancelled = False
        self._ask("search", request)
        return Plan(inf if limits.movetime is None else now + overrun(limits.movetime))

    def _limits(self, turn: Turn) -> Limits:
        limits = turn.search.limits
        if limits.movetime is None or not turn.hard_movetime:
            return limits
        return replace(limits, movetime=max(int(turn.stop_at - self.timers.now), 0))

    def _feen(self, start: Position) -> str:
        if not self._start or self._start[0] is not start:
            self._start = start, start.feen()
        return self._start[1]

    def stop(self) -> None:
        if self._re is not None and not self._cancelled:
            self._cancelled = True
            self._tell("cancel")

    def play(self, position: Position, move: str) -> Position:
        return position.play_pmn(move)
