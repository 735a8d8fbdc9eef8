"""The bridge as the host of a legacy engine."""

from collections.abc import Iterator

from bridge.core.budget import Budget
from bridge.core.engine_side import (
    Answer,
    Complaint,
    EngineSide,
    Failure,
    Opened,
    Plan,
    Ready,
    Report,
    Setup,
    Step,
)
from bridge.errors import ConfigError
from bridge.games.base import Position
from bridge.games.history import History
from bridge.legacy import go
from bridge.legacy.dialect import fill, grammar_of
from bridge.legacy.handshake import Handshake
from bridge.legacy.info import InfoReader
from bridge.legacy.parser import Message
from bridge.legacy.position import write_position
from bridge.link import EngineLink
from bridge.model import Search
from bridge.settings.adapter import Adapter
from bridge.settings.table import Table
from bridge.timers import Timers

_STOP_HOLD = 5  # Ethereal loses a `stop` that arrives together with `go`
_NUDGE, _NUDGE_AFTER_STOP = 100, 5
_BARRIER_WAIT = 1000


class LegacyEngine(EngineSide):
    def __init__(self, adapter: Adapter, link: EngineLink, timers: Timers, table: Table) -> None:
        super().__init__(adapter, link, timers)
        self._actions = (self._send_stop, self._nudge, self._barrier_lost)
        self._table, self._commands = table, table.commands
        link.send(table.commands.hello)  # first, so that the engine works while we build the parser
        self._grammar = grammar_of(table, "engine")
        self._info_prefix = f"{table.replies.info} " if table.replies.info else "\n"
        self._handshake = Handshake(table)
        self._reader: InfoReader | None = None  # once the handshake is over
        self._chooser: go.GoChooser
        self._values: dict[str, str | None] = {}
        self._applied: tuple[object, ...] | None = None
        self._debug = False
        self._board: tuple[int, int] | None = None  # of the game that the engine has begun
        self._history: History | None = None  # last searched in that game
        self._has_pong: bool | None = None if table.commands.ping else False  # None until it is known
        self._syncing = self._searching = self._stopped = False
        self._behind = False  # what it prints is from before the barrier, so about an earlier search
        self._hold_until = 0.0
        self._expect()

    def receive(self, lines: list[str]) -> None:
        prefix = self._info_prefix
        infos: list[str] = []
        for line in lines:
            if line.startswith(prefix) and "error" not in line:  # no need to parse it yet
                infos.append(line)
                continue
            message = self._grammar.parse(line)
            if message and message.kind == "info":
                infos.append(line)
            elif message:
                self._progress(infos)
                infos = []
                self._handle(message, line)
            elif line.strip():
                self.link.log.skipped("engine", line)
        self._progress(infos)

    def _progress(self, infos: list[str]) -> None:
        if infos and self._searching and not self._behind:
            self._hold_until = 0
            self._keep(infos)

    def _handle(self, message: Message, line: str) -> None:
        kind = message.kind
        if kind == "best":
            self._best(message.fields, line)
        elif kind == "error":
            self.events.append(Complaint(message.fields.get("text", "")))
        elif kind in ("registration", "copyprotection"):
            if message.fields.get("text", "").lower() == "error":
                if kind == "copyprotection":
                    self.events.append(Failure("failed its copy protection check"))
                elif self._commands.register:
                    self.link.send(self._commands.register)
        elif not self._reader:
            if self._handshake.add(message):
                self._opened()
        elif kind == "pong" or (kind == "sync_done" and not self._has_pong):
            if kind == "pong" or self._syncing:
                self._has_pong = kind == "pong"
            if self._syncing:
                self.events.append(Ready())
            elif self._behind:
                self.timers.cancel(self._barrier_lost)
            self._syncing = self._behind = False

    def _opened(self) -> None:
        try:
            self.settings, description = self._handshake.conclude(self.adapter)
        except ConfigError as error:
            self.events.append(Failure(f"does not fit {self.adapter.source}: {error}"))
            return
        self._reader = InfoReader(self._table.info, self.settings, self._grammar.fills("info", "fields"))
        self._chooser = go.GoChooser(self._table, self.settings, self._reader.reported)
        self._values = self._handshake.initial()
        self.events.append(Opened(description))

    def _best(self, fields: dict[str, str], line: str) -> None:
        if not self._searching or self._behind:
            self.link.log.skipped("engine", line)
            if self._behind and not self.timers.is_set(self._barrier_lost):
                self.timers.after(_BARRIER_WAIT, self._barrier_lost)
            return
        assert self._reader and self._history
        self._searching = False
        self.timers.cancel(self._send_stop)
        replies, move = self._table.replies, fields.get("move", "")
        answer = Answer("" if move == replies.no_move else move, fields.get("ponder"))
        if move and move == replies.resign:
            answer = Answer(None, advice="resign")
        elif move and move == replies.win:
            answer = Answer(None, claim="win")
        elif "score" in fields:
            answer.report = Report([move])
            self._reader.add_score(answer.report, {"cp": fields["score"]}, self._history.tip)
        self.events.append(answer)

    def _barrier_lost(self) -> None:
        self.events.append(Failure(f"gave a move without answering `{self._commands.sync}` first"))

    def prepare(self, setup: Setup) -> Step:
        settings, commands = self.settings, self._commands
        board = (setup.rules.size, setup.rules.halfkomi) if setup.rules else self._board
        fixed = settings.restart_to_change and self._board
        if (applied := (setup.options, setup.debug, board, setup.lines, setup.elo)) != self._applied:
            wanted = self._handshake.wanted(setup)
            changes = {name: text for name, text in wanted.items() if text != self._values[name]}
            # An option that declares no default gets it back only in a new process.
            if None in changes.values() or (fixed and (changes or board != self._board)):
                return "restart"
            lines = self._handshake.set_options(changes)
            if setup.debug != self._debug and commands.debug:
                lines.append(fill(commands.debug, state="on" if setup.debug else "off"))
            slow = not self._applied or setup.options != self._applied[0]
            self._values, self._applied, self._debug = wanted, applied, setup.debug
            if (lines or slow) and self._sync(*lines):
                return "load" if slow else "wait"

        last, next_one = self._history, setup.history
        jumps = settings.new_game_on_jump and last and next_one and not next_one.extends(last)
        if not board or not (board != self._board or (last and setup.fresh) or jumps):
            return "ready"
        self._board, self._history = board, None
        if not (line := self._handshake.new_game(*board)):
            return "restart" if last and setup.fresh and not settings.stateless else "ready"
        if commands.sync_new_game:
            return "wait" if self._sync(line) else "ready"
        self.link.send(line)
        return "ready"

    def _probes(self) -> list[str]:
        """`ready` cannot be counted where a dialect has `pong`, so that is used once the engine shows it."""
        ping, sync = self._commands.ping, self._commands.sync
        return [line for line in {None: (ping, sync), True: (ping,), False: (sync,)}[self._has_pong] if line]

    def _sync(self, *lines: str) -> bool:
        """Send these lines. True if `Ready` will follow."""
        probes = self._probes()
        if lines or probes:
            self.link.send(*lines, *probes)
        self._syncing = bool(probes)
        self._expect()
        return self._syncing

    def _expect(self, delay: float = _NUDGE) -> None:
        if self._commands.ping:
            self.timers.after(delay, self._nudge)

    def _nudge(self) -> None:
        """An engine that does not flush shows its answer only when it reads the next command."""
        if not self._reader or self._syncing or self._searching:
            if not self.link.pipe.backlog:
                self.link.send(*self._probes()[:1])
            self._expect()

    def go(self, search: Search, budget: Budget, step: int) -> Plan:
        now, settings, commands = self.timers.now, self.settings, self._commands
        as_it_is = (
            settings.plays_past_draws or not settings.positions or not search.history.tip.may_be_drawn()
        )
        if not (history := self._begin(search.history, as_it_is)):
            return Plan()
        fields, plan = self._chooser.choose(search, budget, step, now)
        barrier = self._probes() if settings.barrier and (self._has_pong or not commands.ping) else []
        history = history.recent(settings.max_history) if settings.positions else history
        self.link.send(*barrier, write_position(history, commands), go.write(fields, search, self._table))
        self._history, self._hold_until = search.history, now + _STOP_HOLD
        self._searching, self._stopped, self._behind = True, False, bool(barrier)
        self._expect()
        return plan

    def stop(self) -> None:
        if self._searching and not self._stopped and self._commands.stop:
            self._stopped = True
            if self.timers.now < self._hold_until:
                self.timers.at(self._hold_until, self._send_stop)
            else:
                self._send_stop()

    def _send_stop(self) -> None:
        self.link.send(self._commands.stop)
        self._expect(_NUDGE_AFTER_STOP)

    def close(self, gently: bool) -> None:
        if gently and (
            lines := [line for line in (self._searching * self._commands.stop, self._commands.quit) if line]
        ):
            self.link.send(*lines)
        super().close(gently)

    def play(self, position: Position, move: str) -> Position:
        return position.play(move)

    def _read(self, lines: list[str]) -> Iterator[Report]:
        reader, history = self._reader, self._history
        if not (reader and history):
            return
        for line in reader.worth_reading(lines):
            if message := self._grammar.parse(line):
                yield reader.read(message, history.tip)
