"""The bridge as an SEI host."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from bridge import __version__
from bridge.core.budget import Budget
from bridge.core.engine_side import EngineSide, Failure, Opened, Plan, Ready, Report, Setup, Step
from bridge.errors import Illegal, Invalid, Unsupported, quoted
from bridge.games import known_rules
from bridge.games.base import Position
from bridge.games.history import History
from bridge.games.stand_in import with_stand_ins
from bridge.link import EngineLink
from bridge.model import NO_LIMITS, Search
from bridge.options import Value
from bridge.sei import events
from bridge.sei.envelope import encode
from bridge.sei.events import Fields, get
from bridge.sei.requests import START, VERSION, Counters, Request, SearchRequest, Strength
from bridge.settings.adapter import Adapter
from bridge.timers import Timers

_PING_INTERVAL = 1000  # and how long one may go unanswered
_REFUSALS = {refusal.code: refusal for refusal in (Invalid, Unsupported, Illegal)}


def read_event(line: str) -> Fields | None:
    try:
        event = msgspec.json.decode(line)
    except (msgspec.DecodeError, RecursionError):
        return None
    return event if isinstance(event, dict) and isinstance(event.get("ev"), str) else None


class SeiEngine(EngineSide):
    def __init__(self, adapter: Adapter, link: EngineLink, timers: Timers) -> None:
        super().__init__(adapter, link, timers)
        self._actions = (self._ping,)
        self._id = self._asked = 0
        self._request: Fields | SearchRequest = {}  # the one that awaits its end
        self._re: int | None = None
        self._op = ""
        self._retried = self._cancelled = False
        self._ping_id: int | None = None
        self._options: dict[str, Value] | None = None
        self._announced: list[str] = []
        self._advice = False
        self._start: tuple[Position, str] | None = None
        host = {"name": "sei-bridge", "version": __version__}
        self._ask("hello", {"op": "hello", "versions": [VERSION], "host": host})

    def _ask(self, op: str, request: Fields | SearchRequest, retry: bool = False) -> None:
        self._id += 1
        self._re = self._asked = self._id
        self._op, self._request, self._retried = op, request, retry
        numbered = {"id": self._id, **request} if isinstance(request, dict) else replace(request, id=self._id)
        self.link.write(encode(numbered) + b"\n")
        if not self.timers.is_set(self._ping):
            self.timers.after(_PING_INTERVAL, self._ping)

    def _tell(self, op: str) -> int:
        self._id += 1
        self.link.write(encode(Request(self._id, op)) + b"\n")
        return self._id

    def _ping(self) -> None:
        if self._re is None:
            return
        if self._ping_id is None:
            self._ping_id = self._tell("ping")
        elif self._announced:  # until it has answered `hello`, it may still be starting
            self.events.append(Failure("left a ping unanswered"))
        self.timers.after(_PING_INTERVAL, self._ping)

    def receive(self, lines: list[str]) -> None:
        infos: list[str] = []
        for line in lines:
            if '"info"' in line and '"done"' not in line and '"error"' not in line:
                if self._re is not None:
                    infos.append(line)
            elif event := read_event(line):
                self._keep(infos)
                infos = []
                self._handle(event, line)
            elif line.strip():
                self.link.log.skipped("engine", line)
        self._keep(infos)

    def _handle(self, event: Fields, line: str) -> None:
        ev, re = event["ev"], get(event, "re", int)
        message = get(event, "message", str) or ""
        if ev == "error" and "re" not in event:
            self.events.append(Failure(f"reported the fatal error {quoted(message, 1000)}"))
        elif re is None or ev not in ("done", "error"):
            return
        elif re == self._ping_id:
            self._ping_id = None
        elif re == self._re:
            self._re = None
            if ev == "error":
                self._refused(get(event, "code", str) or "", message, get(event, "path", str))
            elif self._op == "search":
                self._keep([line])
                answer = events.read_answer(event)
                self.events.append(answer if self._advice else replace(answer, advice=None))
            elif self._op == "configure":
                self.events.append(Ready())
            else:
                self._opened(event)

    def _refused(self, code: str, message: str, path: str | None) -> None:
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
        self._ping_id = None  # one that was sent while it started has had no fair time
        if get(event, "version", int) != VERSION:
            self.events.append(Failure(f"does not speak SEI {VERSION}"))
        elif not description.rules:
            theirs = quoted(", ".join(get(event, "rules", dict) or ()), 500)
            self.events.append(Failure(f"plays no game that the bridge knows; it announces {theirs}"))
        elif self.settings.send_roots and not description.roots:
            self.events.append(Failure("does not announce `roots`, which the setting `send_roots` needs"))
        else:
            played = known_rules(with_stand_ins(description.rules))
            sizes, komi = self.settings.sizes, self.settings.komi
            description.rules = [
                rules.id
                for rules in played
                if not rules.game.sizes
                or ((sizes is None or rules.size in sizes) and (komi is None or rules.halfkomi / 2 in komi))
            ]
            self.events.append(Opened(description))

    def prepare(self, setup: Setup) -> Step:
        if setup.options == self._options:
            return "ready"
        self._options = setup.options
        self._ask("configure", {"op": "configure", "options": setup.options})
        return "load"

    def go(self, search: Search, budget: Budget, step: int) -> Plan:
        now = self.timers.now
        if not (history := self._begin(search.history, search.history.tip.rules.id in self._announced)):
            return Plan()
        clock, limits = search.clock, search.limits
        counters = Counters(history.start.halfmove, history.start.ply)
        if clock and (waited := int(now - search.received)):
            deadline, remaining = (
                max((left or 0) - waited, 0) for left in (clock.own.deadline, clock.own.remaining)
            )
            clock = replace(clock, own=replace(clock.own, deadline=deadline, remaining=remaining))
        if limits.movetime is not None:
            limits = replace(limits, movetime=max(int(budget.think - now), 0))
        roots = search.roots or (history.tip.legal() if self.settings.send_roots else None)
        request = SearchRequest(
            id=0,
            op="search",
            rules=history.tip.rules.id,
            position=self._feen(history),
            moves=history.pmn,
            counters=START if counters == START else counters,
            clock=clock,
            limits=None if limits == NO_LIMITS else limits,
            fresh=search.fresh,
            lines=search.lines if search.lines > 1 else None,
            strength=None if search.elo is None else Strength(search.elo),
            roots=list(roots) if roots else None,
        )
        self._cancelled = False
        self._ask("search", request)
        return Plan(budget.patience)

    def _feen(self, history: History) -> str:
        if not self._start or self._start[0] is not history.start:
            self._start = history.start, history.start.feen()
        return self._start[1]

    def stop(self) -> None:
        if self._re is not None and not self._cancelled:
            self._cancelled = True
            self._tell("cancel")

    def play(self, position: Position, move: str) -> Position:
        return position.play_pmn(move)

    def _read(self, lines: list[str]) -> Iterator[Report]:
        for line in reversed(lines[-64:]):
            event = read_event(line)
            if event and event["ev"] in ("info", "done") and get(event, "re", int) == self._asked:
                reports = events.read_reports(event)
                if event["ev"] == "info" and events.is_safety_net(reports):
                    reports[1].score, reports[1].arbitrary = None, True
                yield from reports
