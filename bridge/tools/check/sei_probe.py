"""Speaking SEI directly, for the checks. Every line is held to the rules that the reference host enforces."""

from collections.abc import Callable

import trio

from bridge.errors import Illegal, quoted
from bridge.games import known_rules, unusualness
from bridge.games.base import Position, Rules
from bridge.games.history import History
from bridge.log import Log
from bridge.sei.engine import read_event
from bridge.sei.lines.envelope import encode
from bridge.sei.lines.events import Fields, get, read_hello
from bridge.sei.lines.requests import VERSION
from bridge.settings.adapter import Adapter
from bridge.tools.check.positions import quiet
from bridge.tools.check.probe import LineKind, Probe
from bridge.tools.check.verdicts import Broken, Findings, Inapplicable, Late, require

_TOLERANCE = 0.05  # SEI's bound for `ping` and `cancel`, and our allowance on other times


class SeiProbe(Probe):
    """A probe for an engine that speaks SEI."""

    def __init__(self, adapter: Adapter, log: Log, findings: Findings, nursery: trio.Nursery) -> None:
        self.id = 0
        self.infos: list[Fields] = []
        self._pending: set[int] = set()
        super().__init__(adapter, log, findings, nursery)

    def kind_of(self, line: str) -> LineKind:
        event = read_event(line)
        return "info" if event and event["ev"] == "info" else "other"

    def next_id(self) -> int:
        """The id for a request that is about to be written."""
        self.id += 1
        self._pending.add(self.id)
        return self.id

    def request(self, op: str, **fields: object) -> int:
        self.send(encode({"id": self.next_id(), "op": op, **fields}).decode())
        return self.id

    def end(self, line: str) -> Fields | None:
        """Matches a `done` or an `error`."""
        if not line.strip():
            return None
        if not (event := read_event(line)):
            raise Broken(f"section 5: {quoted(line)} is not an event")
        if event["ev"] not in ("info", "done", "error"):
            return None
        if "re" in event and get(event, "re", int) not in self._pending:
            raise Broken(f"section 7, rule 4: an event for request {event['re']!r}, which is not pending")
        if event["ev"] == "info":
            self.infos.append(event)
            return None
        self._pending.discard(event.get("re"))
        return event

    async def end_of(self, re: int | None, step: str = "move", deadline: float | None = None) -> Fields:
        """The end of a request, or with None of the session. `deadline` is in seconds from now."""
        if deadline is None:
            step = step if self.greeted else "handshake"
            first_ms = self.settings.ready_ms if step == "options" else self.settings.handshake_ms
            event = await self.await_step(self.end, step, "answer", first_ms)
        elif timely := await self.listen_until(self.end, deadline, _TOLERANCE):
            event = timely
        else:
            raise Late(f"no answer within {(deadline + _TOLERANCE) * 1000:.0f} ms")
        require(event.get("re") == re, f"expected the end of {f'request {re}' if re else 'the session'} next")
        return event

    async def done(self, re: int, step: str = "move", deadline: float | None = None) -> Fields:
        event = await self.end_of(re, step, deadline)
        require(event["ev"] == "done", f"a sound request was refused as {event.get('code')!r}")
        return event

    async def refused(self, re: int | None, code: str, path: str | None = None) -> None:
        event = await self.end_of(re, "refusal")
        require(event["ev"] == "error" and event.get("code") == code, f"expected the error `{code}`")
        require(event.get("path", path) == path, f"expected the path {path}")

    async def dies(self) -> None:
        await self.refused(None, "invalid")
        require(await self.exit_status(self.patience()), "it did not exit with a non-zero status")

    async def greet(self) -> None:
        self.hello = await self.done(self.request("hello", versions=[VERSION]))
        require(self.hello.get("version") == VERSION, f"`hello` did not agree on version {VERSION}")
        self.description = read_hello(self.hello)
        self.findings.slowest.setdefault("refusal", 0)  # it needs no loading
        self.greeted = True

    async def open(self) -> None:
        await self.end_of(self.search(limits={"movetime": 60}))  # some engines load only now
        self.opened = True

    @property
    def rules(self) -> Rules:
        offered = [rules for rules in known_rules(self.description.rules) if rules.is_checked]
        if not offered:
            raise Inapplicable("sei-bridge knows none of its games")
        return min(offered, key=unusualness)

    def search(self, position: Callable[[Rules], History] = quiet, /, **fields: object) -> int:
        """Like the reference host, give every legal move to an engine that takes `roots`."""
        history = position(self.rules)
        self.root, self.infos = history.tip, []
        request = {"rules": self.rules.id, "position": history.start.feen(), "moves": history.pmn} | fields
        if self.description.roots and not self.root.ending:
            request.setdefault("roots", list(self.root.legal()))
        return self.request("search", **{name: value for name, value in request.items() if value is not None})

    async def best(self, re: int, deadline: float | None = None) -> tuple[Position, Fields]:
        done = await self.done(re, deadline=deadline)
        try:
            return self.root.play_pmn(get(done, "best", str) or ""), done
        except Illegal:
            raise Broken(f"`best` is {done.get('best')!r}, which is not a legal, canonical move") from None
