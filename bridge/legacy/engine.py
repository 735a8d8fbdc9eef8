"""The bridge as the host of a legacy engine."""

from typing import Any

from msgspec.structs import asdict, replace

from bridge.core.engine_side import (
    Answer,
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
from bridge.core.fallback import any_move
from bridge.errors import ConfigError
from bridge.games.base import Position
from bridge.games.history import History
from bridge.legacy import go
from bridge.legacy.asking import SearchWriter, within_engines_rules
from bridge.legacy.best import is_legal, read_best
from bridge.legacy.handshake import Handshake
from bridge.legacy.info import InfoReader
from bridge.legacy.limits import LimitChooser
from bridge.legacy.preparation import Preparer
from bridge.legacy.sent import SAFE_HISTORY, SentGo
from bridge.legacy.sync import Synchronizer
from bridge.legacy.unread import UnreadLines
from bridge.link import EngineLink
from bridge.model import Note, Report
from bridge.settings.adapter import Adapter
from bridge.settings.grammar import Message, clean, grammar_of
from bridge.settings.table import Table, fill
from bridge.timers import Timers

_STOP_HOLD = 5  # Ethereal loses a `stop` that arrives together with `go`
_FIRST_REPEAT, _LONGEST_REPEAT = 100, 2000  # of a `stop` that may have been lost
_NUDGE, _NUDGE_AFTER_STOP = 100, 5
_QUEUED = 150  # how late the answer to `stop` may show, if it has to be nudged out
_BARRIER_WAIT = 1000
_FIRST_SYNC_WAIT = 250  # in idle silence, from an engine that may not know `isready`
_STRAY_WAIT = 100  # for more to follow an answer that looks like the last search's


class LegacyEngine(EngineSide):
    """Drives one process in one dialect."""

    _reader: InfoReader
    _chooser: LimitChooser
    _preparer: Preparer
    _writer: SearchWriter
    _unread: UnreadLines

    def __init__(
        self, adapter: Adapter, link: EngineLink, timers: Timers, experience: Experience, table: Table
    ) -> None:
        super().__init__(adapter, link, timers, experience)
        self._actions = (
            self._on_stop_due,
            self._on_nudge_due,
            self._on_barrier_lost,
            self._on_no_stray,
            self._on_first_sync_due,
        )
        self._table, self._commands = table, table.commands
        link.send(table.commands.hello)  # first, so that the engine works while we build the parser
        self._grammar = grammar_of(table, "engine")
        self._handshake = Handshake(adapter, experience, link.send)
        self._sync = Synchronizer(table.commands, link)
        self._is_open = False
        self._go: SentGo | None = None  # the one that awaits its answer
        self._last: SentGo | None = None
        self._position: History | None = None  # sent ahead of its `go`, and still the engine's
        self._is_position_untried = False  # nothing yet shows that the engine has survived the last one
        self._doubted: Answer | None = None
        self._owes_barrier = False
        self._repeat_ms = self._cpu_ms = 0.0
        self._expect_an_answer()

    # Reading.

    def receive(self, lines: list[str]) -> None:
        if self._is_open and self._writer.spelling:
            lines = list(map(self._writer.spelling.read, lines))
        had_unread = bool(self._go and self._unread.lines)
        for line in lines:
            if self._go and not self.every_report and not self._sync.is_behind and self._unread.add(line):
                self._note_progress()
            elif message := self._grammar.parse(line):
                self._handle(message, line)
            elif line.strip():
                self.link.keep(line)
                self.link.log.skipped("engine", line)
        if not (self._go and self._unread.lines):
            return
        if self._unread.is_due(self.timers.now - self._go.sent_at):
            self.events += self.take_reports()
        elif not had_unread:
            self.events.append(Progress())

    def take_reports(self) -> list[Report]:
        current = self._go or self._last
        return self._unread.take(current.root) if current else []

    def _handle(self, message: Message, line: str) -> None:
        kind, text = message.kind, message.fields.get("text", "")
        if self._handshake.is_on_trial:
            if self._handshake.add(message):
                self._opened()
        elif kind == "info":
            self._info(message, line)
        elif kind == "best":
            self._best(message.fields, line)
        elif kind == "error":
            self._complained(text, line)
        elif kind == "copyprotection" and text.lower() == "error":
            self.events.append(Failure("failed its copy protection check"))
        elif kind == "registration" and text.lower() == "error" and self._commands.register:
            self._sync.send(self._commands.register)
        elif not self._is_open:
            self.link.keep(line)
            if self._handshake.add(message):
                self._opened()
        elif kind in ("pong", "sync_done"):
            if self._sync.heard(kind):
                self.events.append(Ready())
            if not self._sync.is_behind:
                self.timers.cancel(self._on_barrier_lost)

    def _opened(self) -> None:
        try:
            self.settings, description = self._handshake.conclude()
        except ConfigError as error:
            self.events.append(Failure(f"does not fit {self.adapter.source}: {error}", is_misconfigured=True))
            return
        self._table, self._writer = self._handshake.table, SearchWriter(self._handshake, self.settings)
        self._reader = InfoReader(self._table.info, self.settings, self._grammar.fills("info", "fields"))
        self._chooser = LimitChooser(self._table, self.settings, self._reader.reported, self.experience)
        self._preparer = Preparer(self._table, self.settings, self._handshake)
        self._unread = UnreadLines(self._grammar, self._reader, self._table.replies)
        if self.settings.roots is False:  # it is asked without the list, and the core checks its move
            description.may_have_roots = bool(self._table.go.roots or self._commands.ban)
        self._is_open = True
        self._sync.greeted()
        self.link.stdout.clear()
        remarks = {*self._handshake.trials.remarks, self.settings.remark}
        for remark in sorted(filter(None, remarks - self.experience.remarks)):
            self.experience.remarks.add(remark)
            self.link.log.info(remark)
        self.events.append(Opened(description))

    def _info(self, message: Message, line: str) -> None:
        text = message.fields.get("text")
        if text:
            self.link.keep(text)
        if not self._go or self._sync.is_behind:
            if text:
                self.events.append(Note(text))
            return
        report = self._reader.read(message, self._go.root)
        if report.pv or report.depth or report.nodes or report.wording:
            self._note_progress()
        self.events += self.take_reports()  # those came first
        self.events.append(report)

    def _note_progress(self) -> None:
        assert self._go
        self._go.note_report()
        self._is_position_untried = False
        if self._doubted:
            self._drop_stray("an answer that the search then went on after")

    def _complained(self, text: str, line: str) -> None:
        self.link.keep(line)
        self.link.log.warning("the engine reported an error", text=text)
        self.events.append(Note(text, is_error=True))
        self._position = None  # it may have been refused, which the next `go` should hear of
        if self._go:
            self._go.complaint = text

    # Answers.

    def _best(self, fields: dict[str, str], line: str) -> None:
        current, move = self._go, fields.get("move", "")
        if not current or self._sync.is_behind:
            self._drop_stray(line)
            if current and not self.timers.is_set(self._on_barrier_lost):
                self.timers.after(_BARRIER_WAIT, self._on_barrier_lost)
            return
        answer, last = (
            read_best(fields, current.root, self._table.replies, self._reader, self.settings),
            self._last,
        )
        if answer.move == "" and self.settings.adjudicates:
            self._adjudicated(current)
            return
        if self._doubted:
            self._drop_stray("an answer that another followed")
        elif last and not current.has_reported and not current.was_stopped:
            repeated = move == last.move
            if repeated and answer.move and not current.complaint and not is_legal(current.root, move):
                current.complaint = f"{clean(line)} (as in the last search)"
                self._drop_stray(line)
                return
            # It came with no `info`, from an engine that gave some last time.
            if last.has_reported and (repeated or (last.was_stopped and not self._has_barrier())):
                self._doubted, current.move = answer, move
                self.timers.after(_STRAY_WAIT, self._on_no_stray)
                return
        current.move = move
        self._answered(answer)

    def _adjudicated(self, current: SentGo) -> None:
        """The engine calls the game over, perhaps for a repetition, which is the host's to judge."""
        history = current.search.history
        if current.was_stopped or current.was_asked_again or not history.moves_text:
            self._answered(Answer(None, fallback="the engine has no move, and may take the game to be over"))
            return
        current.was_asked_again = True
        if not current.search.ponder:
            current.fields.pop("ponder", None)
        position = self._position_line(history.since(history.tip))
        self._sync.send(position, *self._writer.go(current.fields, current.search))

    def _drop_stray(self, what: str) -> None:
        self._doubted = None
        self.timers.cancel(self._on_no_stray)
        self.experience.repeats_answers = True
        self.link.log.skipped("engine", what)

    def _on_no_stray(self) -> None:
        assert self._doubted
        self._answered(self._doubted)

    def _on_barrier_lost(self) -> None:
        self.events.append(Failure(f"gave a move without answering `{self._commands.sync}` first"))

    def _answered(self, answer: Answer) -> None:
        current = self._go
        assert current
        self._go, self._last, self._doubted, self._owes_barrier = None, current, None, True
        self._is_position_untried = False
        self.timers.cancel(self._on_stop_due, self._on_no_stray)
        self.experience.answered.add(frozenset(current.fields))
        if current.was_probed:
            self._sync.forget_probes()
        self.events.append(answer)

    # Writing.

    def prepare(self, setup: Setup, needed: bool) -> Preparation:
        lines, preparation = self._preparer.next_step(setup, needed)
        # An option may reset the engine's position, and so may an `isready` that makes it reload.
        if lines or (preparation != "ready" and not self.settings.barrier):
            self._position = None
        if preparation in ("load", "wait"):
            if self._sync.ask(*lines):
                self._expect_an_answer()
                if self._sync.has_sync is None:
                    self._await_the_first_sync()
                return preparation
            return self.prepare(setup, needed)
        if lines:
            self._sync.send(*lines)
        return preparation

    def _await_the_first_sync(self) -> None:
        self._cpu_ms = self.link.process.cpu_ms()
        self.timers.after(_FIRST_SYNC_WAIT, self._on_first_sync_due)

    def _on_first_sync_due(self) -> None:
        if self._sync.has_sync:
            return
        if self.link.process.cpu_ms() != self._cpu_ms:  # it may be loading
            self._await_the_first_sync()
            return
        self.link.log.info(f"the engine does not answer `{self._commands.sync}`, so it is not waited for")
        self._sync.do_without()
        self.events.append(Ready())

    def _has_barrier(self) -> bool:
        return (self.settings.barrier or self.experience.repeats_answers) and self._sync.can_count

    def _barrier_if_owed(self) -> list[str]:
        owed, self._owes_barrier = self._owes_barrier, False
        return [self._sync.barrier()] if owed and self._has_barrier() else []

    def tidy_up(self) -> None:
        """The barrier follows the answer, so that it is not on the engine's clock."""
        if self._owes_barrier and self._has_barrier():
            self._sync.send(*self._barrier_if_owed())

    def set_position(self, history: History) -> None:
        """The engine then replays the game while we work out its `go`, or before its clock has started."""
        if history is self._position or self.link.pipe.backlog:
            return
        if self._preparer.is_ready_for(history) and self._plays_past_draws(history.tip):
            self._sync.send(*self._position_lines(history))
            self._preparer.told(history)
            self._position = history

    def _plays_past_draws(self, tip: Position) -> bool:
        return self.settings.plays_past_draws or not self._writer.may_restate(tip) or not tip.may_be_drawn()

    def _position_lines(self, history: History) -> list[str]:
        self.link.stdout.clear()  # only what it prints from now on can explain a failure
        self._is_position_untried = True
        return [*self._barrier_if_owed(), self._position_line(history)]

    def _position_line(self, history: History) -> str:
        line, commands = self._writer.position(history), self._commands
        if commands.sync and self._sync.has_sync is False:
            # UCCI does not require `startpos` either. Others keep it, since Sjaak cannot read the usual FEN.
            return line.replace(commands.start, fill(commands.position, position=history.start.text()))
        return line

    def go(self, turn: Turn) -> Plan:
        search = turn.search
        sent_ahead, self._position = self._position, None
        self._unread.new_search()
        if not (history := self._restate(search.history, self._plays_past_draws(search.history.tip))):
            return Plan()
        told = replace(search, roots=None) if search.roots and self.settings.roots is False else search
        if not (asked := within_engines_rules(told)):
            self.events.append(Answer(any_move(search).move))  # the engine lacks the only way out
            return Plan()
        fields, plan = self._chooser.choose(turn, self.timers.now)
        lines = [] if history is sent_ahead else self._position_lines(history)
        self._sync.send(*lines, *self._writer.go(fields, asked))
        self._go = SentGo(search, fields, self.timers.now)
        self._go.follows_options = self._preparer.has_unawaited_options
        self._preparer.searched(search.history)
        self._expect_an_answer()
        return plan

    def ponderhit(self, turn: Turn) -> Plan | None:
        current = self._go
        if not current:
            return None
        fields, plan = self._chooser.choose(turn, self.timers.now)
        late_fields = (
            go.write_fields(fields, self._table.go) if turn.search.given != current.search.given else []
        )
        self._sync.send(" ".join([self._commands.ponderhit, *late_fields]))
        current.search = turn.search
        return plan

    def stop(self) -> None:
        current = self._go
        if not current or current.was_stopped or not self._commands.stop:
            return
        current.was_stopped = True
        if self._doubted:
            self._on_no_stray()  # there is no more time to doubt it
            return
        self._repeat_ms = max(_FIRST_REPEAT, 2 * self.settings.stop_ms)
        if current.has_reported or self.timers.now >= current.sent_at + _STOP_HOLD:
            self._on_stop_due()
        else:
            self.timers.at(current.sent_at + _STOP_HOLD, self._on_stop_due)

    def _on_stop_due(self) -> None:
        if not self.link.pipe.backlog:
            self._sync.send(self._commands.stop)
        if self.settings.hears_stop != "never":
            self.timers.after(self._repeat_ms, self._on_stop_due)
            self._repeat_ms = min(2 * self._repeat_ms, _LONGEST_REPEAT)
        self._expect_an_answer(_NUDGE_AFTER_STOP)

    def close(self, grace_ms: float) -> None:
        lines = [line for line in (self._commands.stop if self._go else "", self._commands.quit) if line]
        if grace_ms and lines:
            self._sync.send(*lines)
        super().close(grace_ms)

    # Signs of life.

    def _expect_an_answer(self, delay: float = _NUDGE) -> None:
        if not self._sync.flushes:
            self.timers.after(delay, self._on_nudge_due)

    def _on_nudge_due(self) -> None:
        """An engine that does not flush shows its answer only when it reads the next command."""
        if not self._sync.flushes and (not self._is_open or self._sync.is_waiting or self._go):
            self._sync.probe()
            self._expect_an_answer()

    @property
    def least_lag(self) -> float:
        return 0 if self._sync.flushes else _QUEUED

    @property
    def _may_probe(self) -> bool:
        return (self.settings.barrier and self._sync.has_sync is not False) or bool(self._commands.ping)

    @property
    def hears_probes(self) -> bool:
        return self._may_probe and self.settings.hears_stop == "always"

    def probe(self) -> None:
        # In a handshake or a set-up it already has a question to answer, and only `ping` can overtake that.
        asked_already = not self._go and not self._commands.ping
        # Where `isready` is no barrier, it is kept from a search in which a sound engine may wait for `stop`.
        harmless = self._may_probe or (self._go and not self._go.search.infinite)
        if harmless and not asked_already and self._sync.has_answered_all:
            self._sync.probe()
            if self._go:
                self._go.was_probed = True
        if self._go and self._sync.flushes:
            # Its move may be waiting to be written. If it does flush, its `pong` will show that again.
            self._sync.doubt_flushing()
            self._expect_an_answer()

    @property
    def may_be_applying_options(self) -> bool:
        return self._go is not None and self._go.follows_options and not self._go.has_reported

    def may_have_ignored_go(self) -> bool:
        current = self._go
        if not current or not self._sync.has_answered_all or (self._sync.has_sync and not current.was_probed):
            return False
        return bool(current.complaint) or current.is_untried(self.experience, self._table)

    @property
    def is_on_trial(self) -> bool:
        return self._handshake.is_on_trial

    def complaint(self) -> str | None:
        return self._go.complaint if self._go else None

    def take_precautions(self, would_not_stop: bool) -> dict[str, Any]:
        current, experience = self._go, self.experience
        if not (current or self._is_position_untried):
            return {}
        if current and would_not_stop:
            current.learn_from_ignored_stop(experience)
        elif current and not self._sync.is_behind:
            current.learn_from_failure(experience, self._table)
        if self.link.status is not None and self._is_position_untried:  # that may have killed it
            experience.precautions |= SAFE_HISTORY
        now, then = asdict(self.settings), asdict(self._handshake.settings(experience.precautions))
        return {name: value for name, value in then.items() if value != now[name]}

    def play(self, position: Position, move: str) -> Position:
        return position.play_completed(move)
