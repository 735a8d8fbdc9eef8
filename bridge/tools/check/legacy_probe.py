"""Speaking a dialect directly, for the checks."""

from collections.abc import Callable

import trio
from msgspec import Struct, field

from bridge.core.engine_side import Report, Setup
from bridge.errors import Illegal, quoted
from bridge.games import known_rules, unusualness
from bridge.games.base import Position, Rules
from bridge.games.history import History
from bridge.legacy import clocks, go
from bridge.legacy.dialect import grammar_of
from bridge.legacy.handshake import Handshake
from bridge.legacy.info import InfoReader
from bridge.legacy.parser import Message
from bridge.legacy.position import write_position
from bridge.log import Log
from bridge.model import Search
from bridge.options import checked
from bridge.settings.adapter import Adapter
from bridge.tools.check.probe import Broken, Inapplicable, Probe

_NUDGE = 0.05


class Answered(Struct):
    move: str
    reports: list[Report]


class Findings(Struct):
    """What is learned of an engine in one process and holds for the next."""

    late_ms: list[float] = field(default_factory=list)  # after a `stop` or a `movetime`


class LegacyProbe(Probe):
    rules: Rules

    def __init__(self, adapter: Adapter, nursery: trio.Nursery, log: Log, findings: Findings) -> None:
        assert adapter.engine_table
        self.table, self.findings = adapter.engine_table, findings
        self.commands = self.table.commands
        self.grammar = grammar_of(self.table, "engine")
        self.handshake = Handshake(self.table)
        self.greeting: list[str] = []
        self._history: History | None = None
        self._reports: list[Report] = []
        super().__init__(adapter, nursery, log)

    async def hear(
        self, wanted: Callable[[Message], bool], seconds: float, nudge: bool = True
    ) -> Message | None:
        def match(line: str) -> Message | None:
            if not hasattr(self, "rules"):
                self.greeting.append(line)
            message = self.grammar.parse(line)
            if message and message.kind == "info" and self._history:
                self._reports.append(self._reader.read(message, self._history.tip))
            return message if message and wanted(message) else None

        if not (nudge and self.commands.ping):
            return await self.listen(match, seconds)
        with trio.move_on_after(seconds):
            while not (message := await self.listen(match, _NUDGE)):
                self.link.send(self.commands.ping)  # for an engine that does not flush
            return message
        return None

    async def greet(self, seconds: float | None = None) -> None:
        seconds = seconds or self.adapter.settings.handshake_ms / 1000
        self.send(self.commands.hello)
        if not await self.hear(self.handshake.add, seconds):
            raise Broken(f"no `{self.table.replies.hello_done}` within {seconds:g} s")
        self.settings, self.description = self.handshake.conclude(self.adapter)
        self._reader = InfoReader(self.table.info, self.settings, structured=True)
        offered = known_rules(self.description.rules)
        if not offered:
            raise Broken("it offers no size that can be played")
        self.rules = min(offered, key=unusualness)

    async def open(self) -> None:
        await self.greet()
        handshake = self.handshake
        wanted = handshake.wanted(
            Setup(checked(handshake.options, self.settings.options, "options"), rules=self.rules)
        )
        initial = handshake.initial()
        self.send(*handshake.set_options({key: text for key, text in wanted.items() if text != initial[key]}))
        await self.sync(self.settings.ready_ms / 1000)
        await self.new_game()

    async def sync(self, seconds: float = 2) -> None:
        if self.commands.sync:
            self.send(self.commands.sync)
            if not await self.hear(lambda message: message.kind == "sync_done", seconds):
                raise Broken(f"no `{self.table.replies.sync_done}` within {seconds:g} s")

    async def new_game(self) -> None:
        self._history = None
        if line := self.handshake.new_game(self.rules.size, self.rules.halfkomi):
            self.send(line)
            await self.sync(10)

    def needs(self, *words: str) -> None:
        if not any(getattr(self.table.go, word) for word in words):
            raise Inapplicable("the protocol has no such field")

    def fixed(self, ms: int) -> dict[str, int]:
        return clocks.fixed_time(ms, self.table.go)

    async def go(
        self,
        history: History,
        fields: dict[str, int],
        *then: str,
        root: str | None = None,
        jump: bool = False,
    ) -> None:
        """Start a search. Unless it is to `jump`, another line of play gets a new game first."""
        await trio.sleep(self.settings.settle_ms / 1000 + 0.01)
        if self._history and not jump and not history.extends(self._history):
            await self.new_game()
        self._history, self._reports = history, []
        search = Search(history, 0, roots={root: root} if root else None)
        self.send(write_position(history, self.commands), go.write(fields, search, self.table), *then)

    async def answer(self, seconds: float) -> Answered | None:
        message = await self.hear(lambda message: message.kind == "best", seconds)
        return Answered(message.fields.get("move", ""), self._reports) if message else None

    async def legal_answer(self, seconds: float, since: str = "") -> tuple[Position, list[Report]]:
        assert self._history
        if not (answered := await self.answer(seconds)):
            raise Broken(f"no move within {seconds * 1000:.0f} ms {since}".strip())
        try:
            return self._history.tip.play(answered.move), answered.reports
        except Illegal:
            raise Broken(f"it answered {quoted(answered.move)}, which is not a legal move") from None

    async def quick_move(self, history: History, jump: bool = False) -> tuple[Position, list[Report]]:
        await self.go(history, self.fixed(60), jump=jump)
        return await self.legal_answer(2)

    async def keep_thinking(self, history: History, fields: dict[str, int], seconds: float = 0.25) -> None:
        await self.go(history, fields)
        if await self.answer(seconds):
            raise Inapplicable("it answered before it could be interrupted")

    async def stopped(self) -> float:
        """Send `stop`, and give the milliseconds until the move."""
        self.send(self.commands.stop)
        began = trio.current_time()
        await self.legal_answer(1, f"of `{self.commands.stop}`")
        self.findings.late_ms.append(late := (trio.current_time() - began) * 1000)
        return late
