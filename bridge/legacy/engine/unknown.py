"""Following an engine through commands that we cannot read, such as `d`, `bench` and `go perft 2`."""

from enum import Enum, auto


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

    def __init__(self) -> None:
        self.phase = UnknownPhase.NONE
        self.gos: list[str] = []  # that may still bring a move
        self.has_commands = False  # other than `go`, since it last answered `isready`
        self._last_move: str | None = None

    @property
    def are_at_work(self) -> bool:
        return self.phase not in (UnknownPhase.NONE, UnknownPhase.NO_MOVE)

    def sent(self, line: str, is_go: bool) -> None:
        self.gos += [line] * is_go
        self.step(UnknownStep.GO if is_go else UnknownStep.COMMAND)

    def step_of_move(self, line: str) -> UnknownStep:
        """The same line twice may be one `go`'s, so it does not show that the next has ended."""
        is_repeated, self._last_move = line == self._last_move, line
        return UnknownStep.TEXT if is_repeated else UnknownStep.MOVE

    def step(self, step: UnknownStep) -> None:
        if step in (UnknownStep.COMMAND, UnknownStep.READY):
            self.has_commands = step is UnknownStep.COMMAND
        if step is UnknownStep.MOVE and len(self.gos) > 1:
            del self.gos[0]
            self.phase = UnknownPhase.UNCLEAR  # the move may be a later one's, if the first had none
            return
        self.phase = UNKNOWN_TRANSITIONS[self.phase].get(step, self.phase)
        if self.phase is UnknownPhase.COMMAND:
            self.gos.clear()
