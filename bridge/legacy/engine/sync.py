"""Keeping in step with an engine, whose protocol numbers nothing: it answers `isready` and `ping` in order.

TINUE's `ready` may follow any command, so it tells nothing by itself. There `ping` is the question that
is counted, and the first `ready` after its `pong` means that the engine is ready.
"""

from collections import deque
from collections.abc import Callable
from enum import Enum, auto
from math import inf

from bridge.core.signs import Signs
from bridge.legacy.engine.replay import Recap
from bridge.legacy.lines.table import Commands
from bridge.link import EngineLink
from bridge.timers import Timers

_PING, _PING_AFTER_STOP = 100, 5  # brings out the answer of an engine that does not flush
_UNFLUSHED_LAG = 150  # how late its answer to `stop` may then show
_MOST_COMPLAINTS, _PROMPTLY = 10, 500  # pings in a row that bring only text, and how soon such text comes
_FIRST_SYNC_WAIT = 250  # in idle silence, from an engine that may not know `isready`


class Purpose(Enum):
    """Why a question was sent."""

    READY = auto()  # the core waits for the answer
    BARRIER = auto()  # all that the engine prints before answering it is about an earlier search
    AFTER_MOVE = auto()  # the same, and that search has had its move
    PROBE = auto()  # any answer is a sign of life


class Knows(Enum):
    """Whether the engine answers a command that its dialect does not insist on."""

    YES = auto()
    NO = auto()
    UNTRIED = auto()


class Synchronizer:
    """Sends every line after the handshake, and matches each answer with its question."""

    _signs: Signs  # since its first `isready`

    def __init__(
        self,
        commands: Commands,
        link: EngineLink,
        timers: Timers,
        awaits_an_answer: Callable[[], bool],
        on_no_sync: Callable[[], None],
    ) -> None:
        """`on_no_sync` ends the wait for an engine that turns out not to know `isready`."""
        self._commands, self.link, self._timers = commands, link, timers
        self._awaits_an_answer, self._on_no_sync = awaits_an_answer, on_no_sync
        self._question = commands.ping or commands.sync
        self._unanswered: deque[Purpose] = deque()
        self._knows_ping = Knows.UNTRIED if commands.ping else Knows.NO
        self.knows_sync = (
            Knows.UNTRIED if commands.sync_is_optional else Knows.YES if commands.sync else Knows.NO
        )
        self.is_waiting = False  # for the engine to be ready
        # The TINUE example shows an answer only when it reads a later command.
        self.flushes = not commands.ping
        self._unanswered_pings = 0  # never forgotten, as a probe may be
        self._last_line = ""
        self.has_unread_stop = False  # it has been sent one, and has not been seen to survive that
        self.replay = Recap(commands)
        self._complaints: int | None = 0  # None once it has printed anything else
        self._pinged_at = inf
        self.expect_an_answer()

    def send(self, *lines: str) -> None:
        self.link.send(*lines)
        self._last_line = lines[-1]
        self.replay.add(lines)
        if self._commands.ping:
            self._unanswered_pings += lines.count(self._commands.ping)

    @property
    def is_behind(self) -> bool:
        """Whether the engine has yet to reach a barrier."""
        return Purpose.AFTER_MOVE in self._unanswered or Purpose.BARRIER in self._unanswered

    @property
    def is_behind_a_move(self) -> bool:
        return Purpose.AFTER_MOVE in self._unanswered

    @property
    def has_answered_all(self) -> bool:
        return not self._unanswered

    @property
    def can_count(self) -> bool:
        return (self._knows_ping if self._commands.ping else self.knows_sync) is Knows.YES

    def ask(self, *lines: str) -> bool:
        """Send these lines, and ask whether the engine is ready. False if it cannot be asked."""
        known = ((self._commands.ping, self._knows_ping), (self._commands.sync, self.knows_sync))
        questions = [command for command, knows in known if knows is not Knows.NO]
        if lines or questions:
            self.send(*lines, *questions)
        if self._question in questions:
            self._unanswered.append(Purpose.READY)
        self.is_waiting = bool(questions)
        self.expect_an_answer()
        if self.knows_sync is Knows.UNTRIED:
            self._signs = Signs(self.link, self._timers.now)
            self._on_first_sync_due()
        return self.is_waiting

    def _on_first_sync_due(self) -> None:
        if self.knows_sync is Knows.YES:
            return
        if not self._signs.is_idle(self._timers.now):  # it may be loading
            self._timers.after(_FIRST_SYNC_WAIT, self._on_first_sync_due)
            return
        self.link.log.info(f"the engine does not answer `{self._commands.sync}`, so it is not waited for")
        self.knows_sync, self.is_waiting = Knows.NO, False
        self._unanswered.clear()
        self._on_no_sync()

    def send_stop(self, line: str) -> None:
        if line and not self.link.pipe.backlog:
            self.send(line)
            self.has_unread_stop = True
        self.expect_an_answer(_PING_AFTER_STOP)

    def barrier(self, purpose: Purpose = Purpose.BARRIER) -> str:
        """A line for the caller to send."""
        self._unanswered.append(purpose)
        return self._question

    def probe(self) -> None:
        """Send a line that changes nothing, and that a living engine answers."""
        if self.link.pipe.backlog or not (self._commands.ping or self.knows_sync is Knows.YES):
            return
        if self._only_complains():
            return
        if self._commands.ping and self._knows_ping is Knows.NO:
            self.send(self._commands.sync or self._question)
        else:
            self._unanswered.append(Purpose.PROBE)
            self.send(self._question)

    def _only_complains(self) -> bool:
        """An engine of another dialect complains of each `ping`, which must not pass for life."""
        if self._complaints is None:
            return False
        delay = self.link.heard_at - self._pinged_at
        if delay > _PROMPTLY:
            self._complaints = None  # it prints unasked, as one does that is loading
        elif self._complaints >= _MOST_COMPLAINTS:
            return True
        elif delay >= 0:
            self._complaints += 1
        self._pinged_at = self._timers.now
        return False

    def spoke_the_dialect(self) -> None:
        self._complaints = None

    def greeted(self) -> None:
        """The handshake is over. If it needed no probe to bring it out, the engine flushes."""
        self.flushes |= not self._last_line
        self.forget_probes()

    def forget_probes(self) -> None:
        """Glaurung loses a probe that comes in a search, and others one that comes before their handshake."""
        if self._knows_ping is not Knows.YES and Purpose.PROBE in self._unanswered:
            self._unanswered.clear()

    def expect_an_answer(self, delay: float = _PING) -> None:
        if not self.flushes:
            self._timers.after(delay, self._on_ping_due)

    def _on_ping_due(self) -> None:
        if not self.flushes and (self.is_waiting or self._awaits_an_answer()):
            self.probe()
            self.expect_an_answer()

    @property
    def least_lag(self) -> float:
        return 0 if self.flushes else _UNFLUSHED_LAG

    def check_flushing_again(self) -> None:
        """An idle engine's move may be waiting to be written. If it does flush, its `pong` will show it."""
        if self.flushes and self._knows_ping is Knows.YES:
            self.flushes = False
            self.expect_an_answer()

    def cancel_timers(self) -> None:
        self._timers.cancel(self._on_ping_due, self._on_first_sync_due)

    def heard(self, kind: str) -> bool:
        """Take in a `pong` or a `sync_done`. True if the engine has just become ready."""
        if kind == "pong":
            self._knows_ping, self._unanswered_pings = Knows.YES, max(self._unanswered_pings - 1, 0)
        elif self._commands.sync:
            self.knows_sync = Knows.YES
            if self._knows_ping is Knows.UNTRIED and self.is_waiting:
                self._knows_ping = Knows.NO
        # Only the answer to our very last question can have come without a command to bring it out.
        asked = self._question if kind == "pong" else self._commands.sync
        self.flushes |= not self._unanswered_pings and self._last_line == asked
        if self._unanswered and (kind == "pong" or not self._commands.ping):
            self._unanswered.popleft()
        ends_a_wait = self.is_waiting and (kind == "sync_done" or not self._commands.sync)
        if ends_a_wait and (Purpose.READY not in self._unanswered or not self.can_count):
            self.is_waiting = False
            return True
        return False
