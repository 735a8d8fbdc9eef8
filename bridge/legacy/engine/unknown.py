"""Following an engine through commands that we cannot read, such as `d`, `bench` and `go perft 2`.

Such a command is over when the engine has answered `isready` and is idle, whatever it has printed.
"""

from collections.abc import Callable
from enum import Enum, auto
from math import inf

from bridge.core.beliefs import Beliefs
from bridge.core.engine_side import EngineEvent, Failure, Ready
from bridge.core.requests import Queued, Search, SetPosition, UnknownCommand
from bridge.core.signs import Signs
from bridge.legacy.engine.sync import Synchronizer
from bridge.timers import Timers

_INTERVAL = 250  # a busy machine can starve a process for less than this
_PROMPTLY = 10
_UNSEEN_SILENCE = 5000  # after which a search is over, where CPU time shows nothing


class UnknownPhase(Enum):
    """What the engine may still say because of such commands."""

    NONE = auto()  # nothing
    NO_MOVE = auto()  # it has had an idle `stop`, which a UCCI engine answers with `nobestmove`
    COMMAND = auto()  # anything, until it answers `isready`
    GO = auto()  # the same, but it has had a `go`, and has not yet shown whether that is a search
    SEARCH = auto()  # anything, until its move or until it is idle: it answers `isready` while it searches


class UnknownStep(Enum):
    """What is sent or heard."""

    FORWARD = auto()
    COMMAND = auto()
    GO = auto()
    INFO = auto()
    MOVE = auto()  # of the last `go`
    EARLIER_MOVE = auto()  # of one of several
    TEXT = auto()  # a line that is no part of the protocol, as `go perft` prints
    IDLE = auto()  # it has been silent for a while, and used no CPU time
    READY = auto()


_P, _S = UnknownPhase, UnknownStep
# A step that is not listed leaves the phase as it is.
UNKNOWN_TRANSITIONS = {
    _P.NONE: {_S.FORWARD: _P.NO_MOVE, _S.COMMAND: _P.COMMAND, _S.GO: _P.GO},
    _P.NO_MOVE: {_S.COMMAND: _P.COMMAND, _S.GO: _P.GO, _S.READY: _P.NONE},
    _P.COMMAND: {_S.GO: _P.SEARCH, _S.READY: _P.NONE},
    _P.GO: {
        **dict.fromkeys((_S.MOVE, _S.TEXT, _S.IDLE), _P.COMMAND),
        **dict.fromkeys((_S.COMMAND, _S.GO, _S.INFO, _S.EARLIER_MOVE), _P.SEARCH),
    },
    _P.SEARCH: {_S.MOVE: _P.COMMAND, _S.IDLE: _P.COMMAND},
}


class UnknownCommands:
    """Knows whether the engine's lines may belong to such a command, so that they answer no search."""

    _signs: Signs  # since the last command

    def __init__(
        self, beliefs: Beliefs, sync: Synchronizer, timers: Timers, report: Callable[[EngineEvent], None]
    ) -> None:
        self.phase = UnknownPhase.NONE
        self.gos: list[str] = []  # that may still bring a move
        self.owes_a_move = False  # a `go` has gone idle with none, as one does that waits for `stop`
        self._beliefs, self._sync, self._timers, self._report = beliefs, sync, timers, report
        self._has_commands = False  # other than `go`, since it last answered `isready`
        self._last_move: str | None = None
        self._unfinished: str | None = None
        self._has_printed = False  # since that command
        self._asked_at = -inf  # `isready`, because its `go` seemed to be over
        self._was_idle = False  # at some check since then
        self._stopped_at = inf  # since the last `go`

    @property
    def are_at_work(self) -> bool:
        return self.phase not in (UnknownPhase.NONE, UnknownPhase.NO_MOVE)

    @property
    def unfinished(self) -> str | None:
        """The last command, until the engine is seen to have finished it.

        Without `isready`, the only sign of that is that it has printed something, and then been idle.
        """
        return None if self._is_past_checking and self._has_printed else self._unfinished

    @property
    def _is_past_checking(self) -> bool:
        return self._was_idle and not (self.gos or self._may_ask)

    def must_end_before(self, request: Queued) -> bool:
        """Whether `isready` is needed now, so that no move of a `bench` is taken for a later one."""
        if (
            not self._beliefs.settings.barrier
        ):  # any later, and `isready` would make the engine lose its position
            return self._has_commands and isinstance(request, SetPosition)
        if isinstance(request, Search):
            return self.are_at_work
        return self._has_commands and isinstance(request, UnknownCommand) and request.is_go

    @property
    def _may_ask(self) -> bool:
        """Whether the engine can be asked `isready` without harm."""
        return self._beliefs.settings.barrier and self._sync.can_count

    def sent(self, line: str, is_go: bool) -> None:
        now = self._timers.now
        self._unfinished, self._signs = line, Signs(self._sync.link, now)
        self._asked_at, self._has_printed, self._was_idle = -inf, False, False
        self.step(UnknownStep.GO if is_go else UnknownStep.COMMAND)
        if is_go:
            self.gos.append(line)
            self._stopped_at = inf
            self._on_check()
        else:
            self._ask()
            self._timers.sooner(now + _INTERVAL, self._on_check)

    def _ask(self) -> None:
        if self._may_ask:
            self._sync.probe()

    def answered_all(self) -> None:
        """The engine has answered every `isready` that it was sent."""
        if not self.gos:
            self._unfinished = None
        elif self._timers.now - self._asked_at <= _PROMPTLY + self._beliefs.round_trip:
            self.step(UnknownStep.IDLE)  # so it was not stalled

    def printed(self) -> None:
        self._has_printed = True

    def stopped(self) -> None:
        self._stopped_at = min(self._stopped_at, self._timers.now)

    def moved(self, line: str) -> None:
        """The same line twice may be one `go`'s, so it does not show that the next has ended."""
        is_repeated, self._last_move = line == self._last_move, line
        if is_repeated:
            self.step(UnknownStep.TEXT)
        elif len(self.gos) > 1:
            del self.gos[0]
            self.step(UnknownStep.EARLIER_MOVE)
        else:
            self.step(UnknownStep.MOVE)

    def step(self, step: UnknownStep) -> None:
        if step in (UnknownStep.COMMAND, UnknownStep.READY):
            self._has_commands = step is UnknownStep.COMMAND
        if step is UnknownStep.READY and self._is_past_checking:
            self._unfinished = None  # the host has gone on, so it waits for nothing from that command
        self.phase = UNKNOWN_TRANSITIONS[self.phase].get(step, self.phase)
        if self.phase is UnknownPhase.COMMAND and self.gos:
            self.gos.clear()
            self.owes_a_move = step is UnknownStep.IDLE
            if step is UnknownStep.MOVE and not self._has_commands:
                self._unfinished = None
            else:
                self._ask()
            if not self._sync.is_waiting:
                self._report(Ready())  # a search may be waiting for this

    def _on_check(self) -> None:
        """While the engine works it is left alone, unless it ignores `stop`."""
        now, ready_ms = self._timers.now, self._beliefs.settings.ready_ms
        if not (self.gos or self._unfinished) or self._is_past_checking:
            return
        self._timers.after(_INTERVAL, self._on_check)
        silence = now - self._signs.last_at if self._signs.is_idle(now) else 0
        is_unseen = self.phase is UnknownPhase.SEARCH and self._beliefs.sign_of_life != "cpu"
        is_idle = silence >= (_UNSEEN_SILENCE if is_unseen else _INTERVAL)
        # A stalled engine looks idle too, but does not answer. So idleness counts only beside an answer.
        has_answered = self._asked_at > -inf and self._sync.has_answered_all
        if self.gos and is_idle and (has_answered or not self._may_ask):
            self.step(UnknownStep.IDLE)
        elif self.gos and now - self._stopped_at >= ready_ms:
            self._report(Failure("did not stop"))
        elif silence >= ready_ms:
            self._report(Failure("showed no sign of life"))
        elif self.gos and is_idle and self._asked_at == -inf:
            self._asked_at = now
            self._ask()
        elif not is_idle and self._sync.has_answered_all:
            self._asked_at = -inf
        self._was_idle |= is_idle

    def cancel_timers(self) -> None:
        self._timers.cancel(self._on_check)
