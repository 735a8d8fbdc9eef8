"""Following an engine through commands that we cannot read, such as `d`, `bench` and `go perft 2`."""

from enum import Enum, auto


class UnknownPhase(Enum):
    """What the engine may still say because of such commands."""

    NONE = auto()  # nothing
    NO_MOVE = auto()  # it has had an idle `stop`, which a UCCI engine answers with `nobestmove`
    COMMAND = auto()  # anything, until it answers `isready`
    GO = auto()  # the same, but it has had a `go`, and has not yet shown whether that is a search
    SEARCH = auto()  # anything, until its move: it answers `isready` while it searches


class UnknownStep(Enum):
    """What is sent or heard."""

    FORWARD = auto()
    COMMAND = auto()
    GO = auto()
    INFO = auto()
    MOVE = auto()
    TEXT = auto()  # a line that is no part of the protocol, as `go perft` prints
    READY = auto()


_P, _S = UnknownPhase, UnknownStep
# A step that is not listed leaves the phase as it is.
UNKNOWN_TRANSITIONS = {
    _P.NONE: {_S.FORWARD: _P.NO_MOVE, _S.COMMAND: _P.COMMAND, _S.GO: _P.GO},
    _P.NO_MOVE: {_S.COMMAND: _P.COMMAND, _S.GO: _P.GO, _S.READY: _P.NONE},
    _P.COMMAND: {_S.GO: _P.GO, _S.READY: _P.NONE},
    _P.GO: {_S.INFO: _P.SEARCH, _S.MOVE: _P.COMMAND, _S.TEXT: _P.COMMAND},
    _P.SEARCH: {_S.MOVE: _P.COMMAND},
}


class UnknownCommands:
    """Knows whether the engine's lines may belong to such a command, so that they answer no search."""

    def __init__(self) -> None:
        self.phase = UnknownPhase.NONE
        self.gos: list[str] = []  # that may still bring a move

    @property
    def are_at_work(self) -> bool:
        return self.phase not in (UnknownPhase.NONE, UnknownPhase.NO_MOVE)

    def sent(self, line: str, is_go: bool) -> None:
        self.gos += [line] * is_go
        self.step(UnknownStep.GO if is_go else UnknownStep.COMMAND)

    def step(self, step: UnknownStep) -> None:
        if step is UnknownStep.MOVE and len(self.gos) > 1:
            del self.gos[0]
            return
        self.phase = UNKNOWN_TRANSITIONS[self.phase].get(step, self.phase)
        if self.phase is UnknownPhase.COMMAND:
            self.gos.clear()
