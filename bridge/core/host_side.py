"""What is the same for every kind of host: its commands wait their turn, and the session has an end.

Invariants:

- Commands are served in the order of receipt. One that must wait holds up all behind it.
- The phase says what the host is waiting for. Only the core's answer ends SEARCHING, STOPPING or
  CONFIGURING, so the core never has two searches.
- The search itself belongs to the core. A side that needs to know about it reads `core.search`.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Mapping
from enum import Enum, auto
from math import inf
from typing import Generic, TypeVar

from msgspec import Struct

from bridge.core.core import Core
from bridge.core.events import Closed, Configured, Done, Event, Note, Refused
from bridge.core.requests import Search, Stop, Sync
from bridge.core.supervisor import QUIT_MS
from bridge.errors import Unsupported
from bridge.games.base import Position
from bridge.games.history import MoreToCheck
from bridge.link import Link
from bridge.model import Description
from bridge.timers import Timers

C = TypeVar("C")

MAX_QUEUED, MAX_QUEUED_BYTES = 10_000, 16 << 20
MAX_BACKLOG = 16 << 20
INFO_BACKLOG = 1 << 20
_FULL, _FULL_BYTES = 1000, 1 << 20  # a host that can wait is not read while so much waits for the engine
_FULL_BACKLOG = 256 << 10  # and the engine is not read while so much waits for that host
_RETRY = 10
_COMMANDS_A_STEP = 32  # then the shell has a turn, since it may have other sessions to serve


class HostPhase(Enum):
    """What the host is waiting for."""

    OPENING = auto()  # the engine's handshake
    IDLE = auto()  # nothing
    CONFIGURING = auto()  # `Configured`
    SEARCHING = auto()  # a move; commands are still served
    STOPPING = auto()  # a move that it has asked for now; commands wait for that
    HOLDING = auto()  # its own `stop` or `ponderhit`, before it may be told that there is no move
    LEAVING = auto()  # `Closed`
    OVER = auto()


# Besides, the session can be OVER in any phase, as by a fatal error.
HOST_TRANSITIONS = {
    HostPhase.OPENING: {HostPhase.IDLE, HostPhase.LEAVING},
    HostPhase.IDLE: {HostPhase.CONFIGURING, HostPhase.SEARCHING, HostPhase.HOLDING, HostPhase.LEAVING},
    HostPhase.CONFIGURING: {HostPhase.IDLE},
    HostPhase.SEARCHING: {HostPhase.IDLE, HostPhase.STOPPING, HostPhase.HOLDING},
    HostPhase.STOPPING: {HostPhase.IDLE},
    HostPhase.HOLDING: {HostPhase.IDLE},
    HostPhase.LEAVING: set(),
    HostPhase.OVER: set(),
}
IN_SEARCH = (HostPhase.SEARCHING, HostPhase.STOPPING)


class Flow(Struct, frozen=True):
    """What the shell is to read, and to show."""

    reads_host: bool = True
    reads_engine: bool = True
    shows_stderr: bool | None = None  # the engine's; None until the host has spoken


class HostSide(ABC, Generic[C]):
    """Turns a host's commands, of the type `C`, into requests, and the core's events into its answers."""

    can_wait = False  # a host that is not read, or does not read, is slowed down rather than refused

    def __init__(self, core: Core, link: Link, timers: Timers) -> None:
        self.core, self.link, self.timers = core, link, timers
        self.phase = HostPhase.OPENING
        self.status: int | None = None  # the exit status, once the session is over
        self.flow = Flow(shows_stderr=False)
        self._queue: deque[tuple[C, int]] = deque()  # each with its size
        self._queued_bytes = 0
        self._output: list[bytes] = []

    @abstractmethod
    def _open(self, engine: Description) -> None:
        """The engine is known. Submit `Open`, or end the session if the two have no game in common."""

    @abstractmethod
    def _make_way_for(self, command: C) -> bool:
        """The host is waiting for something. End that, if this command does. True if it is its turn."""

    @abstractmethod
    def _serve(self, command: C) -> None:
        """If this raises `MoreToCheck`, it is called again after the shell has read what has come."""

    @abstractmethod
    def _report(self, event: Event) -> None: ...

    @abstractmethod
    def _say_fatal(self, message: str, code: str) -> None: ...

    def receive(self, too_long: bool, whole: bytes) -> None:
        """Take in whole lines. `too_long` says that one before them was thrown away."""

    def close(self) -> None:
        """The input has ended."""

    def pass_on_parting_words(self, notes: list[Note]) -> None:
        """The engine has printed these since the session ended."""

    @property
    def quit_ms(self) -> tuple[float, float]:
        """How long the engine may take to exit, and how long if it is still at work then."""
        return QUIT_MS, 0

    # Serving.

    def step(self) -> None:
        """Do all that can be done now. What the host is to hear goes out in one write."""
        core, served = self.core, 0
        while self.status is None:
            failure = core.step()
            while core.events and self.status is None:
                self._deliver(core.events.popleft())
            if self.status is not None:
                break
            if failure:
                self.fatal(failure.reason, evidence=failure.evidence)
            elif self.phase is HostPhase.OPENING and core.description:
                self._enter(HostPhase.IDLE)
                self._log_omissions(core.description)
                self._open(core.description)
            elif self.link.pipe.backlog > MAX_BACKLOG:
                self.fatal(f"the host has left over {MAX_BACKLOG >> 20} MiB of answers unread")
            elif self._queue and served < _COMMANDS_A_STEP and self._serve_next():
                served += 1
            else:
                break
        if has_more := served == _COMMANDS_A_STEP:
            self.timers.after(0.001, self._on_continue)
        if self._output:
            self._flush()
        if self.phase not in IN_SEARCH:
            core.rest()
        if self.can_wait and self.status is None:
            self._keep_pace()
        elif has_more is self.flow.reads_host:
            self.flow = Flow(reads_host=not has_more, shows_stderr=False)

    def _log_omissions(self, engine: Description) -> None:
        for omission in engine.omissions:
            self.link.log.info(omission)

    def _serve_next(self) -> bool:
        command, size = self._queue[0]
        if self._is_behind or not (self.phase is HostPhase.IDLE or self._make_way_for(command)):
            return bool(self.core.events) or self.core.needs_a_step  # making way may bring some
        try:
            self._serve(command)
        except MoreToCheck:
            self.timers.after(0.001, self._on_continue)
            return False
        self._queue.popleft()
        self._queued_bytes -= size
        return True

    def _on_continue(self) -> None:
        """A step follows every timer, which is all that is needed."""

    def _deliver(self, event: Event) -> None:
        if isinstance(event, (Done, Refused, Configured, Closed)):
            self._report(event)
            if self.phase in ((HostPhase.CONFIGURING,) if isinstance(event, Configured) else IN_SEARCH):
                self._enter(HostPhase.IDLE)
        elif self.link.pipe.backlog < INFO_BACKLOG:  # which only a running clock lets a waiting host reach
            self._report(event)

    def _flush(self) -> None:
        if self._output:
            whole, self._output = b"".join(self._output), []
            self.link.write(whole)

    def _enqueue(self, command: C, size: int = 0) -> None:
        self._queue.append((command, size))
        self._queued_bytes += size
        is_over = len(self._queue) > MAX_QUEUED or self._queued_bytes > MAX_QUEUED_BYTES
        if is_over and not self.can_wait and self.status is None:
            self.fatal(f"over {MAX_QUEUED} requests or {MAX_QUEUED_BYTES >> 20} MiB are waiting", "invalid")

    # Keeping pace with a host that can wait.

    def _keep_pace(self) -> None:
        """As a pipe would, hold back whichever side is ahead."""
        is_full = len(self._queue) > _FULL or self._queued_bytes > _FULL_BYTES
        if self.core.engine_backlog > _FULL_BYTES:
            is_full = True
            self.timers.after(_RETRY, self._on_continue)
        self.timers.is_paused = is_behind = self._is_behind
        self.flow = Flow(reads_host=not is_full, reads_engine=not is_behind, shows_stderr=True)

    @property
    def _is_behind(self) -> bool:
        """Whether the host has so much to read that the engine and its own commands should wait."""
        return self.can_wait and self.link.pipe.backlog > _FULL_BACKLOG and not self.core.has_deadline

    # For the sides.

    def _enter(self, phase: HostPhase) -> None:
        assert phase is HostPhase.OVER or phase in HOST_TRANSITIONS[self.phase], (self.phase, phase)
        self.phase = phase

    def _begin(self, search: Search) -> None:
        self._enter(HostPhase.SEARCHING)
        self.core.submit(search)

    def _sync(self, always_asks: bool = True, options_may_follow: bool = False) -> None:
        self._enter(HostPhase.CONFIGURING)
        self.core.submit(Sync(always_asks, options_may_follow))

    def _stop(self, by: float = inf, next_is_waiting: bool = False) -> None:
        if self.phase is HostPhase.SEARCHING:
            self._enter(HostPhase.STOPPING)
        self.core.submit(Stop(by, next_is_waiting))

    def _end(self, status: int) -> None:
        self._enter(HostPhase.OVER)
        self.status = status

    def fatal(
        self, message: str, code: str = "internal", evidence: Mapping[str, object] | None = None
    ) -> None:
        self._say_fatal(message, code)
        self.link.log.error(message, **(evidence or {}))
        self._end(1)

    def _check_start(self, start: Position) -> None:
        if start is not start.rules.start and not self.core.settings.positions:
            raise Unsupported("the engine plays only from the start position")
        if (engine := self.core.description) and engine.abilities:
            start.rules.check_start(start, engine.abilities)
