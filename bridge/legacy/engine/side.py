"""The bridge as the host of a legacy engine.

`handshake.py` opens it, `preparation.py` sets it up, `search.py` follows each `go`, and `unknown.py` the
commands that we cannot read.

Invariants:

- Only `stop`, `ponderhit`, a probe and the host's unknown commands are sent in a search.
- A line that is no part of the search under way becomes a `Note`, so the host still hears it. Only the
  answers to our own questions, and a repeated move, are dropped.
- An `info` line is not parsed here unless it holds text.
"""

from collections.abc import Mapping

from msgspec.structs import replace

from bridge.core.beliefs import Fault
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
from bridge.core.fallback import any_move
from bridge.core.requests import Forward, PonderHit, Queued, Quit, Search, SetPosition, UnknownCommand
from bridge.errors import ConfigError
from bridge.games.base import Position
from bridge.games.unchecked import AS_IT_STANDS
from bridge.legacy.engine.asking import SearchWriter, within_engines_rules
from bridge.legacy.engine.handshake import Handshake
from bridge.legacy.engine.limits import LimitChooser
from bridge.legacy.engine.preparation import Preparer
from bridge.legacy.engine.search import GoPhase, GoTracker, SentGo
from bridge.legacy.engine.sync import Knows, Synchronizer
from bridge.legacy.engine.unknown import UnknownCommands, UnknownPhase, UnknownStep
from bridge.legacy.lines.best import read_best
from bridge.legacy.lines.go import write_fields
from bridge.legacy.lines.grammar import Message, clean, grammar_of
from bridge.legacy.lines.info import InfoReader, LegacyProgress
from bridge.legacy.lines.table import Table
from bridge.legacy.lines.words import first_word
from bridge.link import EngineLink
from bridge.model import NO_LIMITS
from bridge.options import Value
from bridge.settings.adapter import Adapter


class LegacyEngine(EngineSide):
    """Drives one process in one dialect."""

    # These are there once the handshake is over.
    _reader: InfoReader
    _chooser: LimitChooser
    _preparer: Preparer
    _writer: SearchWriter
    _tracker: GoTracker | None = None

    def __init__(self, adapter: Adapter, link: EngineLink, run: Run, table: Table) -> None:
        super().__init__(link, run)
        self._table, self._commands, self._source = table, table.commands, adapter.source
        link.send(table.commands.hello)  # first, so that the engine works while we build the parser
        self._grammar = grammar_of(table, "engine")
        self._sync = Synchronizer(table.commands, link, self.timers, self._awaits_an_answer, self._lacks_sync)
        self._handshake = Handshake(adapter, self.beliefs.trials, self._send_for_trial)
        self._unknown = UnknownCommands(self.beliefs, self._sync, self.timers, self.events.append)
        self._previous_line = ""

    @property
    def _go(self) -> SentGo | None:
        """The one that awaits its answer."""
        return self._tracker.go if self._tracker and self._tracker.phase is not GoPhase.ANSWERED else None

    def _awaits_an_answer(self) -> bool:
        return not self._tracker or self._go is not None

    def _send_for_trial(self, *lines: str) -> None:
        self.link.send(*lines)
        self._sync.replay.add(lines)

    # Reading.

    def receive(self, lines: list[str]) -> None:
        if lines:
            self._unknown.printed()
        for line in lines:
            line = line.rstrip("\r")
            if not (tracker := self._tracker):
                self._greeting(line)
                continue
            if spelling := self._writer.spelling:
                line = spelling.read(line)
            if self._reader.has_only_fields(line):
                self._reported(tracker, LegacyProgress(self._reader, line=line))
            else:
                self._handle(tracker, self._grammar.parse(line), line)
            self._previous_line = line

    def parting_words(self, lines: list[str]) -> list[Note]:
        """The host has had its answers, and its `bye`."""
        notes = []
        for line in (line.rstrip("\r") for line in lines):
            message = self._grammar.parse(line)
            is_an_answer = message and message.kind in ("pong", "sync_done", "best")
            if not is_an_answer and (not line or clean(line) != self._table.replies.bye):
                notes.append(_note_of(message, line))
        return notes

    def _greeting(self, line: str) -> None:
        message, handshake = self._grammar.parse(line), self._handshake
        if message and message.kind not in ("info", "error"):
            self._sync.spoke_the_dialect()
        if handshake.is_on_trial:
            pass
        elif message and message.kind not in ("info", "error", "registration", "copyprotection"):
            self.link.keep(line)
        else:
            self._remark(message, line)
        if handshake.add(message, line):
            self._opened()

    def _opened(self) -> None:
        declared, sync, log = self._handshake.declared, self._sync, self.link.log
        try:
            settings, description = self._handshake.conclude()
        except ConfigError as error:
            self.events.append(Failure(f"does not fit {self._source}: {error}", is_misconfigured=True))
            return
        is_first = not self.beliefs.is_identified
        self.beliefs.identified(settings, declared.stated)
        self._table = declared.table
        self._writer = SearchWriter(declared, settings)
        self._reader = InfoReader(self._table, settings, self._grammar)
        self._preparer = Preparer(declared, settings, self._writer, lambda: self.run.host)
        self._chooser = self._new_chooser()
        self._tracker = GoTracker(
            self._commands.stop, sync, self.beliefs, self.events.append, self.timers, log
        )
        sync.greeted()
        self.link.stdout.clear()
        for level, remark in declared.remarks if is_first else ():
            getattr(log, level)(remark)
        self.events.append(Opened(description))

    def _new_chooser(self) -> LimitChooser:
        return LimitChooser(self._table, self.run, self._reader.reported, self._preparer.options)

    def _handle(self, tracker: GoTracker, message: Message | None, line: str) -> None:
        if not message:
            self._remark(message, line)
            self._unknown.step(UnknownStep.TEXT)
        elif message.kind == "best":
            self._best(tracker, message, line)
        elif message.kind in ("pong", "sync_done"):
            self._synchronized(message.kind)
        elif message.kind == "info" and (progress := self._reader.progress(message, line)):
            if progress.text:
                self.link.keep(progress.text)
            self._reported(tracker, progress)
        else:
            self._remark(message, line)

    def _remark(self, message: Message | None, line: str) -> None:
        """A line that is no part of a search. The host hears it, as it is or as free text."""
        kind, text = (message.kind, message.fields.get("text", "")) if message else (None, clean(line))
        self.link.keep(text if kind == "info" else line)
        if kind == "error":
            self.link.log.warning("the engine reported an error", text=text)
            if go := self._go:
                go.error = text
            if self._tracker:
                self._preparer.doubt_position()  # it may have been refused
        elif kind == "copyprotection" and text.lower() == "error":
            self.events.append(Failure("failed its copy protection check"))
        elif kind == "registration" and text.lower() == "error":
            self._send(self._commands.register)
        self.events.append(_note_of(message, line, not self._tracker and bool(self._handshake.greeting)))

    def _reported(self, tracker: GoTracker, progress: LegacyProgress) -> None:
        if tracker.phase is GoPhase.ANSWERED or self._sync.is_behind:
            self._unknown.step(UnknownStep.INFO)
            self.events.append(Note(progress.text or "", line=progress.line))
        else:
            tracker.reported()
            self.events.append(progress)

    def _best(self, tracker: GoTracker, message: Message, line: str) -> None:
        answer, unknown = read_best(message.fields, line, self._table.replies), self._unknown
        if tracker.phase is not GoPhase.ANSWERED and not self._sync.is_behind:
            if "score" in message.fields:
                answer.report = self._reader.score_of_move(message.fields, tracker.go.root)
            tracker.answered(answer)
        elif self._is_for_unknown_command(tracker, answer):
            self.events.append(Note("", line=line))
            unknown.moved(line)
        else:
            tracker.drop(answer)

    def _is_for_unknown_command(self, tracker: GoTracker, answer: Answer) -> bool:
        unknown = self._unknown
        if not unknown.are_at_work:
            return unknown.owes_a_move or (unknown.phase is UnknownPhase.NO_MOVE and answer.move == "")
        return not tracker.is_repeated(answer, answer.line == self._previous_line and not unknown.gos)

    def _synchronized(self, kind: str) -> None:
        if self._sync.heard(kind):
            self._ready()
        if self._sync.has_answered_all:
            self._unknown.answered_all()
            if not (self._tracker and self._tracker.phase is GoPhase.STOPPING):
                self._sync.has_unread_stop = False
        if self._unknown.phase is UnknownPhase.NO_MOVE and not self._sync.is_behind:
            self._unknown.step(UnknownStep.READY)

    def _lacks_sync(self) -> None:
        self._writer.do_without_start()
        self._ready()

    def _ready(self) -> None:
        self._unknown.step(UnknownStep.READY)
        self.events.append(Ready())

    # Between searches.

    def prepare(self, request: Queued, options: Mapping[str, Value]) -> Readiness:
        unknown = self._unknown
        match request:
            case SetPosition(history) if not history.line and (self.link.pipe.backlog or history.tip.ending):
                return Readiness.READY  # TEI engines die on a finished game, and `go` brings any other anyway
            case Search() if unknown.gos:
                return Readiness.RUN
            case Quit():
                self.stop()
                self._send(self._commands.quit)
                return Readiness.EXIT if self._commands.quit else Readiness.READY
        must_end = unknown.phase is not UnknownPhase.NONE and unknown.must_end_before(request)
        if must_end and not isinstance(request, Search):  # whose own lines can share the one `isready`
            lines, readiness = list[str](), Readiness.WAIT
        else:
            lines, readiness = self._preparer.lines_for(request, options)
        if readiness is Readiness.READY and not must_end:
            self._tell(request, lines)
        elif readiness is not Readiness.RESTART:
            if self._sync.ask(*lines):
                return Readiness.RUN if must_end or unknown.are_at_work else readiness
            unknown.step(UnknownStep.READY)
            return self.prepare(request, options)
        return readiness

    def _tell(self, request: Queued, lines: list[str]) -> None:
        assert self._tracker
        if isinstance(request, UnknownCommand):
            self._sync.send(*self._tracker.barrier(), *lines, request.line)
            self._unknown.sent(request.line, request.is_go)
        elif isinstance(request, Forward):
            is_stop = first_word(request.line) == self._commands.stop
            self._send(*lines, "" if is_stop and not self.settings.idle_stop else request.line)
            if is_stop:
                self._unknown.stopped()
            if self._tracker.has_barrier:
                self._unknown.step(UnknownStep.FORWARD)
                self._sync.send(self._sync.barrier())
        elif lines:
            self.link.stdout.clear()  # only what it prints from now on can explain a failure
            self._sync.send(*self._tracker.barrier(), *lines)

    def _send(self, *lines: str) -> None:
        """Those that the dialect has."""
        if said := [line for line in lines if line]:
            self._sync.send(*said)

    def stop_waiting(self) -> None:
        """The search only waited for an unknown `go` to end. The host's `stop` must not wait for that too."""
        if self._unknown.gos and not self._sync.is_waiting:
            self.events.append(Ready())

    def rest(self) -> None:
        """The barrier follows the answer, so that it is not on the engine's clock."""
        if self._tracker and (barrier := self._tracker.barrier()):
            self._sync.send(*barrier)

    def close(self, grace_ms: float, busy_ms: float = 0) -> None:
        if grace_ms and self.link.status is None:
            self._send(
                self._commands.stop if self._go and self.settings.idle_stop else "", self._commands.quit
            )
        self._sync.cancel_timers()
        self._unknown.cancel_timers()
        if self._tracker:
            self._tracker.cancel_timers()
        super().close(grace_ms, busy_ms)

    # Searching.

    def go(self, attempt: Attempt) -> Plan:
        search, now, tracker, chooser = attempt.search, self.timers.now, self._tracker, self._current_chooser
        assert tracker
        if search.history is not AS_IT_STANDS and self._writer.has_ended:
            self.events.append(Answer(None, fallback="under the engine's rules the game is over"))
            return Plan()
        if search.roots and self.settings.roots is False:  # the core still holds it to the list
            search = replace(search, roots=None, line=None, ban_line=None)
        if not (asked := within_engines_rules(search)):
            self.events.append(Answer(any_move(attempt.search).move))  # the engine lacks the only way out
            return Plan()
        go = (asked.line and chooser.as_it_came(attempt, now)) or chooser.choose(attempt, now)
        self._sync.send(*tracker.barrier(), *self._writer.go(go.fields, asked, chooser.words, go.as_it_came))
        self.link.give_way()
        plan, follows_options = go.plan, self._preparer.has_unawaited_options
        tip, has_clock = search.history.tip, plan.is_on_its_clock
        tracker.sent(
            SentGo(tip, chooser.extras_of(go, search), has_clock, search.infinite, now, follows_options)
        )
        self._unknown.owes_a_move = False
        self._preparer.searched(attempt.search)
        if self._unknown.phase is UnknownPhase.COMMAND:
            self._unknown.step(UnknownStep.READY)
        self._sync.expect_an_answer()
        return plan

    def ponderhit(self, attempt: Attempt, hit: PonderHit) -> Plan | None:
        if not (go := self._go):
            return None
        chosen, has_fields = self._current_chooser.choose(attempt, self.timers.now), hit.limits != NO_LIMITS
        late_fields = write_fields(chosen.fields, self._chooser.words) if hit.clock or has_fields else []
        self._sync.send(hit.line or " ".join([self._commands.ponderhit, *late_fields]))
        go.is_infinite = attempt.search.infinite
        return chosen.plan

    @property
    def _current_chooser(self) -> LimitChooser:
        if self._chooser.settings is not self.beliefs.settings:
            self._chooser = self._new_chooser()
        return self._chooser

    def interject(self, line: str) -> None:
        self._sync.send(line)
        self._unknown.sent(line, is_go=False)

    def stop(self) -> None:
        if self._tracker and self._go:
            self._tracker.stop()
        elif self._unknown.gos:
            self._unknown.stopped()
            self._send(self._commands.stop)

    def play(self, position: Position, move: str) -> Position:
        return position.play_completed(move)

    # Signs of life.

    @property
    def least_lag(self) -> float:
        return self._sync.least_lag

    @property
    def _has_harmless_probe(self) -> bool:
        return bool(self._commands.ping) or (self.settings.barrier and self._sync.knows_sync is not Knows.NO)

    @property
    def hears_probes(self) -> bool:
        return self._has_harmless_probe and self.settings.hears_stop == "always"

    def probe(self) -> None:
        sync = self._sync
        if not (go := self._go):
            # It has a question to answer already, and only `ping` can overtake that.
            if self._commands.ping and sync.has_answered_all:
                sync.probe()
            return
        # A USI engine that has solved its position waits idly for `stop`, and `isready` would make it reload.
        if (self._has_harmless_probe or not go.is_infinite) and sync.has_answered_all:
            sync.probe()
            go.was_probed = True
        sync.check_flushing_again()

    @property
    def is_on_trial(self) -> bool:
        return self._handshake.is_on_trial

    @property
    def may_be_applying_options(self) -> bool:
        return bool(self._go and self._go.follows_options)

    @property
    def last_error(self) -> str | None:
        return self._go.error if self._go else None

    @property
    def has_unknown_commands(self) -> bool:
        return self._unknown.are_at_work

    @property
    def unknown_command(self) -> str | None:
        return self._unknown.unfinished

    def may_have_ignored_go(self) -> bool:
        if not ((go := self._go) and self._sync.has_answered_all):
            return False
        has_answered_a_probe = go.was_probed or self._sync.knows_sync is not Knows.YES
        is_untried = not self.beliefs.have_gone_well(go.extras - {"clock"})  # a clock has its own deadline
        return has_answered_a_probe and (bool(go.error) or is_untried)

    # When it has failed.

    def replay(self) -> list[str]:
        return self._sync.replay.lines()

    def learn_from_death(self, will_retry: bool) -> None:
        go, is_stopping = self._go, bool(self._tracker and self._tracker.phase is GoPhase.STOPPING)
        if self._sync.has_unread_stop:
            # If it dies again though it is spared the idle ones, it can take no `stop` at all.
            was_idle = not is_stopping and self.settings.idle_stop
            self.beliefs.saw(Fault.DIES_ON_IDLE_STOP if was_idle else Fault.DIES_ON_STOP, will_retry)
        elif go and not (go.has_begun or self._sync.is_behind):
            self.beliefs.failed_on_go(go.extras, will_retry)  # tiltak dies on `depth`

    def learn_from_silence(self, will_retry: bool) -> None:
        if (go := self._go) and not go.has_begun:
            self.beliefs.failed_on_go(go.extras, will_retry)  # Taktician lets `depth` pass

    def learn_from_deafness(self) -> None:
        if go := self._go:
            self.beliefs.saw(Fault.IGNORES_STOP_ON_THE_CLOCK if go.has_clock else Fault.IGNORES_STOP)


def _note_of(message: Message | None, line: str, is_in_greeting: bool = False) -> Note:
    """A line that is no part of a search. Only some kinds have text for a host of another protocol."""
    if not message:
        return Note(clean(line), False, line, is_in_greeting)
    text = message.fields.get("text", "") if message.kind in ("info", "error") else ""
    return Note(text, message.kind == "error", line, is_in_greeting)
