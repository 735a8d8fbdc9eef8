"""The states of the engine as the core sees it. The diagram in docs/states.md is drawn from `TRANSITIONS`."""

from enum import StrEnum


class State(StrEnum):
    """What the engine process is doing."""

    OPENING = "opening"  # it has been started, and has not finished its handshake
    IDLE = "idle"  # it has answered everything
    PREPARING = "preparing"  # it has been given options or a new game, and has not said `readyok`
    SEARCHING = "searching"  # it works on the host's search
    STOPPING = "stopping"  # the same, but it has been told to stop
    ABANDONED = "abandoned"  # it works on a search that has ended without it; its answer belongs to nobody
    SETTLING = "settling"  # it has answered, and would lose a command for `settle_ms`
    CLOSED = "closed"  # there is no process


_ANSWER = {State.IDLE: "answer", State.SETTLING: "answer"}
# The states that can follow each, with what leads there. Besides, a process can be closed in any state.
TRANSITIONS = {
    State.CLOSED: {State.OPENING: "start"},
    State.OPENING: {State.IDLE: "handshake"},
    State.IDLE: {State.PREPARING: "set up", State.SEARCHING: "go"},
    State.PREPARING: {State.IDLE: "ready"},
    State.SEARCHING: {State.STOPPING: "stop", **_ANSWER},
    State.STOPPING: {State.ABANDONED: "abandon", **_ANSWER},
    State.ABANDONED: _ANSWER,
    State.SETTLING: {State.IDLE: "settled"},
}

AT_WORK = (State.SEARCHING, State.STOPPING)
AWAITED = (State.OPENING, State.PREPARING, State.SEARCHING, State.STOPPING, State.ABANDONED)
