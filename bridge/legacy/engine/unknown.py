"""Following an engine through commands that we cannot read, such as `d`, `bench` and `go perft 2`."""

from collections.abc import Callable
from enum import Enum, auto
from math import inf

from bridge.core.engine_side import EngineEvent, Failure, Ready
from bridge.core.requests import Queued, Search, SetPosition, UnknownCommand
from bridge.core.signs import Signs
from bridge.legacy.engine.sync import Synchronizer
from bridge.settings.schema import Settings
from bridge.timers import Timers

_LOOK = 250  # a busy machine can starve a process for less than this


class UnknownPhase(Enum):
    """What the engine may still say because of such commands."""

    NONE = auto()  # nothing
    NO_MOVE = auto()  # it has had an idle `stop`, which a UCCI engine answers with `nobestmove`
    COMMAND = auto()  # anything, until it answers `isready`
    GO = auto()  # the same, but it has had a `go`, and has not yet shown whether that is a search
    SEARCH = auto()  # anything, until its move: it answers `isready` while it searches
    UNCLEAR = auto()  # the same, or until it is idle: its text may be for another command, or end a search


class UnknownStep(Enum):
    """What is sent or heard."""

    FORWARD = auto()
    COMMAND = auto()
    GO = auto()
    INFO = auto()
    MOVE = auto()
    TEXT = auto()  # a line that is no part of the protocol, as `go perft` prints
    IDLE = auto()  # it has been silent for a while, and used no CPU time
    READY = auto()


_P, _S = UnknownPhase, UnknownStep
# A step that is not listed leaves the phase as it is.
UNKNOWN_TRANSITIONS = {
    _P.NONE: {_S.FORWARD: _P.NO_MOVE, _S.COMMAND: _P.COMMAND, _S.GO: _P.GO},
    _P.NO_MOVE: {_S.COMMAND: _P.COMMAND, _S.GO: _P.GO, _S.READY: _P.NONE},
    _P.COMMAND: {_S.GO: _P.UNCLEAR, _S.READY: _P.NONE},
    _P.GO: {
        **dict.fromkeys((_S.MOVE, _S.TEXT, _S.IDLE), _P.COMMAND),
        **dict.fromkeys((_S.COMMAND, _S.GO), _P.UNCLEAR),
        _S.INFO: _P.SEARCH,
    },
    _P.SEARCH: {_S.MOVE: _P.COMMAND, _S.TEXT: _P.UNCLEAR},
    _P.UNCLEAR: {_S.INFO: _P.SEARCH, _S.MOVE: _P.COMMAND, _S.IDLE: _P.COMMAND},
}


class UnknownCommands:
    """Knows whether the engine's lines may belong to such a command, so that they answer no search."""

    _signs: Signs  # since the last `go`

    def __init__(
        self, settings: Settings, sync: Synchronizer, timers: Timers, report: Callable[[EngineEvent], None]
    ) -> None:
        self.phase = UnknownPhase.NONE
        self.gos: list[str] = []  # that may still bring a move
        self._settings, self._sync, self._timers, self._report = settings, sync, timers, report
        self._has_commands = False  # other than `go`, since it last answered `isready`
        self._last_move: str | None = None
        self._stopped_at = inf  # since the last `go`

    @property
    def are_at_work(self) -> bool:
        return self.phase not in (UnknownPhase.NONE, UnknownPhase.NO_MOVE)

    def must_end_before(self, request: Queued) -> bool:
        """Whether `isready` is needed now, so that no move of a `bench` is taken for a later one."""
        if not self._settings.barrier:  # any later, and `isready` would make the engine lose its position
            return self._has_commands and isinstance(request, SetPosition)
        if isinstance(request, Search):
            return self.are_at_work
        return self._has_commands and isinstance(request, UnknownCommand) and request.is_go

    def sent(self, line: str, is_go: bool) -> None:
        if is_go:
            self.gos.append(line)
            self._stopped_at, self._signs = inf, Signs(self._sync.link, self._timers.now)
            self._on_look()
        self.step(UnknownStep.GO if is_go else UnknownStep.COMMAND)

    def stopped(self) -> None:
        self._stopped_at = min(self._stopped_at, self._timers.now)

    def moved(self, line: str) -> None:
        """The same line twice may be one `go`'s, so it does not show that the next has ended."""
        is_repeated, self._last_move = line == self._last_move, line
        if is_repeated:
            self.step(UnknownStep.TEXT)
        elif len(self.gos) > 1:
            del self.gos[0]
            self.phase = UnknownPhase.UNCLEAR  # the move may be a later one's, if the first had none
        else:
            self.step(UnknownStep.MOVE)

    def step(self, step: UnknownStep) -> None:
        if step in (UnknownStep.COMMAND, UnknownStep.READY):
            self._has_commands = step is UnknownStep.COMMAND
        self.phase = UNKNOWN_TRANSITIONS[self.phase].get(step, self.phase)
        if self.phase is UnknownPhase.COMMAND and self.gos:
            self.gos.clear()
            if not self._sync.is_waiting:
                self._report(Ready())  # a search may be waiting for this

    def _on_look(self) -> None:
        """A `go` may have ended with no move. While it works it is left alone, unless it ignores `stop`."""
        now = self._timers.now
        if self.gos and self._signs.is_idle(now) and now - self._sync.link.heard_at >= _LOOK:
            self.step(UnknownStep.IDLE)
        if self.gos:
            self._timers.after(_LOOK, self._on_look)
            if now - self._stopped_at >= self._settings.ready_ms:
                self._report(Failure("did not stop"))

    def cancel_timers(self) -> None:
        self._timers.cancel(self._on_look)
