"""Speaking SEI directly, for the checks. Every line is held to the rules that the reference host enforces."""

from collections.abc import Callable

import trio

from bridge.errors import Illegal, quoted
from bridge.games import known_rules, unusualness
from bridge.games.base import Position, Rules
from bridge.games.history import History
from bridge.log import Log
from bridge.sei.engine import read_event
from bridge.sei.envelope import encode
from bridge.sei.events import Fields, get, read_hello
from bridge.sei.requests import VERSION
from bridge.settings.adapter import Adapter
from bridge.tools.check.probe import Broken, Inapplicable, Probe, require


class SeiProbe(Probe):
    def __init__(self, adapter: Adapter, nursery: trio.Nursery, log: Log) -> None:
        self.id = 0
        self.infos: list[Fields] = []
        self._pending: set[int] = set()
        super().__init__(adapter, nursery, log)

    def request(self, op: str, **fields: object) -> int:
        self.id += 1
        self._pending.add(self.id)
        self.send(encode({"id": self.id, "op": op, **fields}).decode())
        return self.id

    def expect(self) -> int:
        """The id for a request that the caller writes itself."""
        self.id += 1
        self._pending.add(self.id)
        return self.id

    async def next_end(self, seconds: float) -> Fields | None:
        """The next `done` or `error`."""

        def match(line: str) -> Fields | None:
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

        return await self.listen(match, seconds)

    async def end_of(self, re: int | None, seconds: float = 2) -> Fields:
        if not (event := await self.next_end(seconds)):
            raise Broken(f"no answer within {seconds * 1000:.0f} ms")
        require(event.get("re") == re, f"expected the end of {f'request {re}' if re else 'the session'} next")
        return event

    async def done(self, re: int, seconds: float = 2) -> Fields:
        event = await self.end_of(re, seconds)
        require(event["ev"] == "done", f"a sound request was refused as {event.get('code')!r}")
        return event

    async def refused(self, re: int | None, code: str, path: str | None = None) -> None:
        event = await self.end_of(re, self.start_seconds)
        require(event["ev"] == "error" and event.get("code") == code, f"expected the error `{code}`")
        require(event.get("path", path) == path, f"expected the path {path}")

    async def dies(self) -> None:
        await self.refused(None, "invalid")
        require(await self.exit_status(2), "it did not exit with a non-zero status")

    @property
    def start_seconds(self) -> float:
        return self.adapter.settings.handshake_ms / 1000

    async def open(self) -> None:
        self.hello = await self.done(self.request("hello", versions=[VERSION]), self.start_seconds)
        require(self.hello.get("version") == VERSION, f"`hello` did not agree on version {VERSION}")
        self.description = read_hello(self.hello)

    @property
    def rules(self) -> Rules:
        offered = known_rules(self.description.rules)
        if not offered:
            raise Inapplicable("sei-bridge knows none of its games")
        return min(offered, key=unusualness)

    def search(self, position: Callable[[Rules], History], **fields: object) -> int:
        """Like the reference host, give every legal move to an engine that takes `roots`."""
        history = position(self.rules)
        self.root, self.infos = history.tip, []
        roots = {"roots": list(self.root.legal())} if self.description.roots and not self.root.ending else {}
        game = {"rules": self.rules.id, "position": history.start.feen(), "moves": history.pmn, **roots}
        return self.request(
            "search", **{name: value for name, value in (game | fields).items() if value is not None}
        )

    async def best(self, re: int, seconds: float) -> tuple[Position, Fields]:
        done = await self.done(re, seconds)
        try:
            return self.root.play_pmn(get(done, "best", str) or ""), done
        except Illegal:
            raise Broken(f"`best` is {done.get('best')!r}, which is not a legal, canonical move") from None
