"""One `go` after another: how far the engine has got with each, and which of its moves answers it.

Invariants:

- Each `go` gets exactly one `Answer`. Any other move is the caller's to drop or to pass on.
- After an answer, an `isready` goes out as a barrier. Whatever comes before its `readyok` is about the
  search that has ended.
- USI engines reload at `isready`, so they get that barrier only once they are known to repeat moves. Until
  then, an answer that may be such a repeat is held for a moment, to see whether the search goes on.
"""

from collections.abc import Callable
from enum import Enum, auto
from math import inf

from msgspec import Struct

from bridge.core.beliefs import Beliefs, Fault
from bridge.core.engine_side import Answer
from bridge.errors import Illegal
from bridge.games.base import Position
from bridge.legacy.engine.sync import Purpose, Synchronizer
from bridge.log import Log
from bridge.timers import Timers

_STOP_HOLD = 5  # Ethereal loses a `stop` that arrives together with `go`
_FIRST_REPEAT, _LONGEST_REPEAT = 100, 2000  # of a `stop` that may have been lost all the same
_HOLD = 100
_WITH_ITS_GO = 100  # a `stop` this soon may be read together with the `go`


class GoPhase(Enum):
    """How far the engine has got with its last `go`."""

    ANSWERED = auto()
    ASKED = auto()  # it has reported nothing yet
    THINKING = auto()
    MAYBE_REPEATED = auto()  # it has answered at once, with what may be the last search's move again
    STOPPING = auto()


GO_TRANSITIONS = {
    GoPhase.ANSWERED: {GoPhase.ASKED},
    GoPhase.ASKED: {GoPhase.THINKING, GoPhase.MAYBE_REPEATED, GoPhase.STOPPING, GoPhase.ANSWERED},
    GoPhase.THINKING: {GoPhase.STOPPING, GoPhase.ANSWERED},
    GoPhase.MAYBE_REPEATED: {GoPhase.THINKING, GoPhase.ANSWERED},
    GoPhase.STOPPING: {GoPhase.ANSWERED},
}


class SentGo(Struct):
    """What we need to remember of a `go`."""

    root: Position
    extras: frozenset[str]  # what it holds beyond the safe subset
    has_clock: bool
    is_infinite: bool
    sent_at: float
    follows_options: bool  # the engine may have to apply them before it reads this
    error: str | None = None  # that the engine has reported, if it has done nothing since
    was_probed: bool = False
    has_begun: bool = False  # the engine has reported on it, or answered it


class GoTracker:
    """Follows one process through its searches."""

    go: SentGo  # the last

    def __init__(
        self,
        stop: str,
        sync: Synchronizer,
        beliefs: Beliefs,
        on_answer: Callable[[Answer], None],
        timers: Timers,
        log: Log,
    ) -> None:
        self._stop, self._sync, self._beliefs = stop, sync, beliefs
        self._on_answer, self._timers, self._log = on_answer, timers, log
        self.phase = GoPhase.ANSWERED
        self._answer = Answer("")  # the last, or the one that is held
        self._answered_in: GoPhase | None = None  # until a barrier follows that answer
        self._gives_info = False
        self._repeat_ms = 0.0

    def _enter(self, phase: GoPhase) -> None:
        assert phase in GO_TRANSITIONS[self.phase], (self.phase, phase)
        self.phase = phase

    @property
    def has_barrier(self) -> bool:
        return self._beliefs.settings.barrier and self._sync.can_count

    def barrier(self) -> list[str]:
        """The barrier, if none has followed the last answer yet. The caller sends it."""
        if not (self._answered_in and self.has_barrier):
            return []
        self._answered_in = None
        return [self._sync.barrier(Purpose.AFTER_MOVE)]

    def sent(self, go: SentGo) -> None:
        self.go = go
        self._beliefs.tried(*go.extras)
        self._enter(GoPhase.ASKED)

    def reported(self) -> None:
        self.go.error = None
        if self.phase is GoPhase.MAYBE_REPEATED:
            self.drop(self._answer)
        if self.phase in (GoPhase.ASKED, GoPhase.MAYBE_REPEATED):
            self._enter(GoPhase.THINKING)
        if not self.go.has_begun:
            self._gives_info, self.go.follows_options = True, False
            self._begun()

    def _begun(self) -> None:
        self.go.has_begun = True
        self._beliefs.went_well(self.go.extras)
        if self.phase is not GoPhase.STOPPING:
            self._sync.has_unread_stop = False

    def answered(self, answer: Answer) -> None:
        if self.phase is GoPhase.MAYBE_REPEATED:
            self.drop(self._answer)
        elif self.phase is GoPhase.ASKED and self._may_be_repeated(answer):
            if self.go.is_infinite and _is_illegal(answer, self.go.root):
                self.drop(answer)  # the core lets a pondering engine's illegal move pass, so we must not
                return
            self._enter(GoPhase.MAYBE_REPEATED)
            self._answer = answer
            self._timers.after(_HOLD, self._on_held)
            return
        self._end(answer)

    def _may_be_repeated(self, answer: Answer) -> bool:
        """Whether an answer with no `info` and no barrier before it may be the last search's second."""
        if not self._gives_info or self._answered_in in (None, GoPhase.ASKED, GoPhase.MAYBE_REPEATED):
            return False
        return answer.move == self._answer.move or self._answered_in is not GoPhase.THINKING

    def is_repeated(self, answer: Answer, comes_at_once: bool) -> bool:
        """Whether this is the last answer again, rather than what an unknown command has brought."""
        if answer.line != self._answer.line:
            return False
        if self.has_barrier:
            return bool(self._answered_in) or self._sync.is_behind_a_move
        return comes_at_once

    def drop(self, answer: Answer) -> None:
        self._timers.cancel(self._on_held)
        self._beliefs.saw(Fault.REPEATS_MOVES)
        self._log.skipped("engine", answer.line or "")

    def _on_held(self) -> None:
        self._end(self._answer)

    def _end(self, answer: Answer) -> None:
        self._answer, self._answered_in = answer, self.phase
        if self.phase not in (GoPhase.ASKED, GoPhase.THINKING):
            self.cancel_timers()
        if not self.go.has_begun:
            self._begun()
        self._enter(GoPhase.ANSWERED)
        if self.go.was_probed:
            self._sync.forget_probes()
        self._on_answer(answer)

    def stop(self) -> None:
        if self.phase is GoPhase.MAYBE_REPEATED:
            self._on_held()  # there is no more time to wait for another
        elif self._stop:
            earliest = self.go.sent_at + _STOP_HOLD if self.phase is GoPhase.ASKED else 0
            self._enter(GoPhase.STOPPING)
            self._repeat_ms = (
                max(_FIRST_REPEAT, 2 * self._beliefs.settings.stop_ms) if self._may_lose_stop else inf
            )
            if self._timers.now < earliest:
                self._timers.at(earliest, self._on_stop_due)
            else:
                self._on_stop_due()

    @property
    def _may_lose_stop(self) -> bool:
        """Only then is `stop` repeated. An engine that is merely slow would read the others when idle."""
        settings, go = self._beliefs.settings, self.go
        is_at_once = self._timers.now - go.sent_at < _WITH_ITS_GO
        return settings.idle_stop and settings.hears_stop != "never" and (go.is_infinite or is_at_once)

    def _on_stop_due(self) -> None:
        settings = self._beliefs.settings
        is_of_use = settings.idle_stop or settings.hears_stop != "never"
        self._sync.send_stop(self._stop if is_of_use else "")
        self._timers.at(self._timers.now + self._repeat_ms, self._on_stop_due)
        self._repeat_ms = min(2 * self._repeat_ms, _LONGEST_REPEAT)

    def cancel_timers(self) -> None:
        self._timers.cancel(self._on_stop_due, self._on_held)


def _is_illegal(answer: Answer, root: Position) -> bool:
    try:
        if answer.move:
            root.play_completed(answer.move)
    except Illegal:
        return True
    return False
