"""Speaking a dialect directly, for the checks.

Lines are written and read by the code that the bridge itself uses. What to send, how long to wait and
what to make of the answer is decided here, so that none of the bridge's repairs hides a fault.
"""

import re
from collections.abc import Callable, Iterable
from typing import Any

import trio
from msgspec import Struct

from bridge.core.engine_side import Readiness
from bridge.core.requests import NewGame, Queued, Search, SetOption, Sync
from bridge.errors import ConfigError, Illegal, quoted
from bridge.games import known_rules, unusualness
from bridge.games.base import Position, Rules
from bridge.games.history import History
from bridge.legacy.engine.asking import SearchWriter, within_engines_rules
from bridge.legacy.engine.handshake import Handshake
from bridge.legacy.engine.preparation import Preparer
from bridge.legacy.lines.best import read_best
from bridge.legacy.lines.go import fields_of, fixed_time
from bridge.legacy.lines.grammar import Message, grammar_of
from bridge.legacy.lines.info import InfoReader
from bridge.legacy.lines.words import key
from bridge.log import Log
from bridge.model import Report, Times
from bridge.options import Change, checked
from bridge.settings.adapter import Adapter
from bridge.tools.check.positions import quiet
from bridge.tools.check.probe import LineKind, Match, Probe, T
from bridge.tools.check.verdicts import Broken, Findings, Inapplicable, Late, Unknown, require

LONG_MS = 600_000  # a search that no check waits out
HOUR_MS = 3_600_000
SLACK = 0.1  # allowed on every deadline
_PING_EVERY = 0.05
_HURRY = 0.3  # when a quick move is asked for again, with `stop`
_MAX_GREETING = 10_000  # lines


class Found(Struct):
    """A search that has ended."""

    move: str
    reports: list[Report]
    seconds: float


class LegacyProbe(Probe):
    """A probe for an engine that speaks a dialect."""

    rules: Rules  # once it is greeted

    def __init__(self, adapter: Adapter, log: Log, findings: Findings, nursery: trio.Nursery) -> None:
        assert adapter.engine_table
        self.table = adapter.engine_table
        self.commands = self.table.commands
        self.grammar = grammar_of(self.table, "engine")
        self.handshake = Handshake(adapter, {}, self.send)
        self.greeting: list[str] = []
        self.has_fractions = False  # in its scores
        self._history: History | None = None
        self._reports: list[Report] = []
        self._inspect: Callable[[Report], None] | None = None
        self._began = 0.0
        super().__init__(adapter, log, findings, nursery)

    def kind_of(self, line: str) -> LineKind:
        message = self.grammar.parse(line)
        if message and message.kind == "info":
            return "info"
        if message and message.kind in ("pong", "sync_done") and self.commands.ping:
            return "echo"
        return "other"

    def ask_to_exit(self) -> None:
        if self.commands.quit:
            self.send(self.commands.quit)
        super().ask_to_exit()

    async def listen_without_pings(self, match: Match[T], seconds: float) -> T | None:
        return await super().listen(match, seconds)

    async def listen(self, match: Match[T], seconds: float) -> T | None:
        """Where the dialect has `ping`, it is repeated: an engine that does not flush needs that."""
        if not self.commands.ping or self.spent:
            return await super().listen(match, seconds)
        with trio.move_on_after(seconds):
            while (found := await super().listen(match, _PING_EVERY)) is None:
                self.link.send(self.commands.ping)
            return found
        return None

    def message(self, *kinds: str) -> Match[Message]:
        """Matches these messages, and follows the search on the way."""

        def match(line: str) -> Message | None:
            spelling = self._writer.spelling if self.greeted else None
            message = self.grammar.parse(spelling.read(line) if spelling else line)
            if message and self.searching:
                self._follow(message)
            return message if message and message.kind in kinds else None

        return match

    def _follow(self, message: Message) -> None:
        assert self._history
        if message.kind == "info":
            self._reports.append(self._reader.read(message, self._history.tip))
            fraction = rf"\b{re.escape(key(self.table.info.cp))}\s+\S*\.\d"
            self.has_fractions |= bool(re.search(fraction, message.fields.get("fields", ""), re.IGNORECASE))
            if self._inspect:
                self._inspect(self._reports[-1])
        elif message.kind == "best":
            self.searching = False
            if "score" in message.fields:
                score = self._reader.read_score({"cp": message.fields["score"]}, self._history.tip)
                self._reports.append(Report(score=score))
                self.has_fractions |= "." in message.fields["score"]

    def answer(self, line: str) -> Found | None:
        """Matches the end of the search."""
        if message := self.message("best")(line):
            return Found(message.fields.get("move", ""), self._reports, trio.current_time() - self._began)
        return None

    async def say_hello(self) -> None:
        await self._await_greeting(self._ends_the_greeting)

    def _ends_the_greeting(self, message: Message | None, line: str) -> bool:
        replies = self.table.replies
        ends = "sync_done" if replies.hello_done == replies.sync_done else "hello_done"
        return message is not None and message.kind == ends

    async def _await_greeting(self, is_the_end: Callable[[Message | None, str], bool]) -> None:
        done = self.table.replies.hello_done

        def match(line: str) -> bool | None:
            self.greeting.append(line)
            require(len(self.greeting) < _MAX_GREETING, f"no `{done}` in {_MAX_GREETING} lines")
            return is_the_end(self.grammar.parse(line), line) or None

        self.send(self.commands.hello)
        await self.await_step(match, "handshake", f"`{done}`", self.settings.handshake_ms)

    async def greet(self) -> None:
        await self._await_greeting(self.handshake.add)
        self.settings, self.description = self.handshake.conclude()
        declared = self.handshake.declared
        self.table, self._writer = declared.table, SearchWriter(declared, self.settings)
        self._reader = InfoReader(self.table, self.settings, self.grammar)
        self._preparer = Preparer(declared, self.settings, self._writer)
        self._options = checked(declared.options, self.settings.options, "options")
        allowed = self.settings.rules or self.description.rules
        offered = [rules for rules in known_rules(self.description.rules) if rules.id in allowed]
        require(offered, "it offers no game that can be played")
        self.rules = min(offered, key=unusualness)
        if not self.rules.is_checked:
            raise ConfigError(
                "an engine cannot be examined in an unchecked game, since every trial needs the rules;"
                " examine it in a game that the bridge knows, if it plays one"
            )
        self.greeted = True

    async def open(self) -> None:
        await self.prepare("set-up")
        await self._quick_answer()  # some engines load only now
        self.opened = True

    async def prepare(self, step: str, changes: Iterable[Change] = ()) -> None:
        """Begin a game under `rules`, or set options, as a host of the engine's own dialect would."""
        requests: list[Queued] = [SetOption(key, value) for key, value in changes]
        requests += [Sync()] if requests else [NewGame(self.rules), Sync(always_asks=False)]
        for request in requests:
            if isinstance(request, SetOption) and request.value is not None:
                self._options = {**self._options, request.name: request.value}
            while True:
                lines, readiness = self._preparer.lines_for(request, self._options)
                if readiness is Readiness.RESTART:
                    raise Inapplicable("its adapter says that this takes a new process")
                self.send(*lines)
                if readiness is Readiness.READY:
                    break
                await self.sync(f"{step}: {readiness.name.lower()}")

    async def sync(self, step: str) -> None:
        if self.commands.sync:
            self.send(self.commands.sync)
            awaited = f"`{self.table.replies.sync_done}`"
            await self.await_step(self.message("sync_done"), step, awaited, self.settings.ready_ms)

    async def new_game(self) -> None:
        self._history = None
        await self.prepare("new game")

    def needs_field(self, *fields: str) -> None:
        if not any(getattr(self.table.go, name) for name in fields):
            raise Inapplicable("the protocol has no such field")

    def needs_command(self, command: str) -> None:
        if not command:
            raise Inapplicable("the protocol has no such command")

    def needs_clocks(self) -> None:
        self.needs_field("first_time")
        if self.findings.needed.get("clocks") == "none":
            raise Inapplicable("it cannot be left to manage a clock")

    def fixed(self, ms: int) -> dict[str, int]:
        return fixed_time(ms, self.table.go)

    def clocks(self, own: int, opp: int, at: History | None = None) -> dict[str, int]:
        """With increments of 0, since some engines plan a move only when they are told all four times."""
        tip = (at or quiet(self.rules)).tip
        return fields_of(Times(own, opp, 0, 0), self.table.go, tip, tip.first)

    @property
    def quickest_move(self) -> float:
        """The seconds that it needs for a move, however little time it is given."""
        return min(self.findings.quick_moves, default=0)

    def short_clock(self, ms: int) -> int:
        """This clock, or a longer one for an engine that is too slow to make any move in it."""
        return ms if self.quickest_move < 2 * _HURRY else ms + 1000 * round(3 * self.quickest_move)

    async def go(
        self,
        fields: dict[str, int],
        *then: str,
        at: History | None = None,
        root: Position | None = None,
        jump: bool = False,
        inspect: Callable[[Report], None] | None = None,
    ) -> None:
        """Start a search, by default of the quiet position. Its reports go to `inspect`.

        Another line of play is a new game, unless it is a `jump`.
        """
        history = at or quiet(self.rules)
        await self.listen(self.message(), self.settings.settle_ms / 1000 + 0.01)
        if self._history and not jump and not history.extends(self._history):
            await self.new_game()
        self._history, self._reports, self._inspect = history, [], inspect
        search = Search(history, 0, roots={root.pmn: root.move} if root else None)
        asked = within_engines_rules(search) or search
        position = self._writer.position(history)
        self.send(*position, *self._writer.go(fields, asked, self.table.go), *then)
        self._preparer.told(history)
        self._preparer.searched(search)
        self.searching, self._began = True, trio.current_time()

    def legal(self, answered: Found) -> Position:
        """The position after the engine's move."""
        assert self._history
        meaning = read_best({"move": answered.move}, "", self.table.replies)
        if meaning.advice == "resign":
            raise Unknown("it resigned")
        if meaning.claim == "pass":
            raise Unknown(f"it answered {quoted(answered.move)}, which is permitted but is no move")
        try:
            return self._history.tip.play_move(answered.move)
        except Illegal:
            raise Broken(f"it answered {quoted(answered.move)}, which is not a legal move") from None

    async def on_time(self, ms: int, circumstance: str = "") -> Found:
        """The legal answer of a search that has this much on its clock."""
        answered = await self.listen_until(self.answer, ms / 1000, SLACK)
        if not answered:
            raise Late(f"no move on a clock of {ms} ms{circumstance}")
        self.legal(answered)
        return answered

    @property
    def may_stop(self) -> bool:
        return bool(self.commands.stop) and not self.findings.failed("stop")

    async def _quick_answer(self, **asked: Any) -> Found:
        """An engine need not keep to its time here: one that goes on is stopped, and is waited for."""
        await self.go(self.fixed(60), **asked)
        answered = await self.listen_fairly(self.answer, _HURRY)
        if answered:
            self.findings.slowest.setdefault("move", 0)
        else:
            if self.may_stop:
                self.send(self.commands.stop)
            answered = await self.await_step(self.answer, "move", "move", self.settings.handshake_ms)
        self.findings.quick_moves.append(answered.seconds)
        return answered

    async def quick_move(self, **asked: Any) -> tuple[Position, list[Report]]:
        """Takes the keywords of `go`."""
        answered = await self._quick_answer(**asked)
        return self.legal(answered), answered.reports

    async def keep_thinking(self, fields: dict[str, int], seconds: float) -> None:
        await self.go(fields)
        if await self.listen(self.answer, seconds):
            raise Unknown("it answered before it could be interrupted")

    async def abandon(self) -> bool:
        """End a search that has served its purpose. False if no move comes of it."""
        self._inspect = None
        if self.may_stop:
            self.send(self.commands.stop)
            await self.listen_fairly(self.answer, self.patience() / 2)
        return not self.searching
