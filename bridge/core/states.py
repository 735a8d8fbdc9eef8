"""The states of the engine as the core sees it, and every way from one to another.

The diagram in docs/states.md is drawn from `TRANSITIONS`. A step that is not in it raises.
"""

from enum import StrEnum


class State(StrEnum):
    """What the engine process is doing."""

    OPENING = "opening"  # it has been started, and owes its handshake
    IDLE = "idle"  # it owes nothing
    PREPARING = "preparing"  # it has been given options or a new game, and owes `readyok`
    SEARCHING = "searching"  # it works on the host's search
    STOPPING = "stopping"  # the same, but it has been told to stop
    ABANDONED = "abandoned"  # it works on a search that has ended without it; its answer belongs to nobody
    SETTLING = "settling"  # it has answered, and would lose a command for `settle_ms`
    CLOSED = "closed"  # there is no process any more


class Step(StrEnum):
    """What moves the engine from one state to another."""

    HANDSHAKE = "handshake"
    SET_UP = "set up"
    READY = "ready"
    GO = "go"
    STOP = "stop"
    ANSWER = "answer"
    ABANDON = "abandon"
    SETTLED = "settled"
    RESTART = "restart"
    CLOSE = "close"


# A process can be replaced or ended in any state.
FROM_ANY_STATE = {Step.RESTART: State.OPENING, Step.CLOSE: State.CLOSED}

TRANSITIONS: dict[State, dict[Step, State]] = {
    State.OPENING: {Step.HANDSHAKE: State.IDLE},
    State.IDLE: {Step.SET_UP: State.PREPARING, Step.GO: State.SEARCHING},
    State.PREPARING: {Step.READY: State.IDLE},
    State.SEARCHING: {Step.ANSWER: State.SETTLING, Step.STOP: State.STOPPING},
    State.STOPPING: {Step.ANSWER: State.SETTLING, Step.ABANDON: State.ABANDONED},
    State.ABANDONED: {Step.ANSWER: State.SETTLING},
    State.SETTLING: {Step.SETTLED: State.IDLE},
    State.CLOSED: {},
}

AT_WORK = (State.SEARCHING, State.STOPPING)
OWING = (State.OPENING, State.PREPARING, State.SEARCHING, State.STOPPING, State.ABANDONED)


def after(state: State, step: Step) -> State:
    return FROM_ANY_STATE.get(step) or TRANSITIONS[state][step]
