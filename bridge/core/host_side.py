"""What is the same for every protocol that a host may speak: requests wait their turn, and it all ends."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from typing import Protocol

from bridge.errors import Refusal, Unsupported
from bridge.games.base import Position, Rules
from bridge.link import Link
from bridge.model import Configured, Description, Done, Info, Note, Search
from bridge.options import Value
from bridge.settings.schema import Settings
from bridge.timers import Timers

MAX_QUEUED, MAX_QUEUED_BYTES = 10_000, 16 << 20
MAX_BACKLOG = 16 << 20
_INFO_BACKLOG = 64 << 10
_LAST_SEARCH = 400  # what a search gets once the input has ended
_LAST_REQUESTS = 1400  # SEI's reference host waits 2 s for the exit

Outcome = Info | Note | Done | Refusal | Configured


class Backend(Protocol):
    """What stands behind a host side: the core, or the built-in engine."""

    description: Description | None
    settings: Settings
    events: deque[Outcome]
    failure: str | None

    def set_options(self, values: dict[str, Value], debug: bool = False) -> None: ...
    def sync(self, new_game: Rules | None = None) -> None: ...
    def search(self, search: Search) -> None: ...
    def stop(self, by: float) -> None: ...
    def abandon(self) -> None: ...
    def step(self) -> None: ...
    def give_up_opening(self) -> None: ...


class HostSide(ABC):
    def __init__(self, backend: Backend, link: Link, timers: Timers) -> None:
        self.backend, self.link, self.timers = backend, link, timers
        self.status: int | None = None  # the exit status, once the session is over
        self._search: Search | None = None
        self._blocked = False  # until the backend's next `Done` or `Configured`
        self._served = False  # whether the engine was ever ready for this host
        self._closed = False
        self._queue: deque[tuple[Callable[[], bool | None], int]] = deque()
        self._queued_bytes = 0

    @abstractmethod
    def receive(self, too_long: bool, whole: bytes) -> None: ...

    @abstractmethod
    def _report(self, outcome: Outcome) -> None: ...

    @abstractmethod
    def _say_fatal(self, message: str, code: str) -> None: ...

    def step(self) -> None:
        backend = self.backend
        while self.status is None:
            backend.step()
            if backend.events:
                outcome = backend.events.popleft()
                if not isinstance(outcome, Info | Note):
                    self._report(outcome)
                    self._search, self._blocked, self._served = None, False, True
                elif self._search and self.link.pipe.backlog < _INFO_BACKLOG:
                    self._report(outcome)
            elif backend.failure:
                self.fatal(backend.failure)
            elif self.link.pipe.backlog > MAX_BACKLOG:
                self.fatal(f"the host has left over {MAX_BACKLOG >> 20} MiB of answers unread")
            elif self._blocked or not self._queue:
                return
            else:
                # A request returns False to be tried again, once what it waits for has happened.
                request, size = self._queue[0]
                if request() is not False:
                    self._queue.popleft()
                    self._queued_bytes -= size
                elif not self._blocked:
                    return

    def close(self) -> None:
        """The input has ended. Requests that came before that are still answered, if it can be done soon."""
        if not self._closed:
            self._enqueue(self._leave)
            self._closed = True
            self.timers.after(_LAST_REQUESTS, self._overdue)

    def fatal(self, message: str, code: str = "internal") -> None:
        self._say_fatal(message, code)
        self.link.log.error(message)
        self.status = 1

    def _enqueue(self, request: Callable[[], bool | None], size: int = 0) -> None:
        if self._closed:
            return
        self._queue.append((request, size))
        self._queued_bytes += size
        if len(self._queue) > MAX_QUEUED or self._queued_bytes > MAX_QUEUED_BYTES:
            self._closed = True
            self.fatal(f"over {MAX_QUEUED} requests or {MAX_QUEUED_BYTES >> 20} MiB are waiting", "invalid")

    def _interrupt(self, by: float) -> bool:
        """End the active search. True if there is one, and the request that asks must wait for it."""
        if self._search:
            self._blocked = True
            self.backend.stop(by)
        return self._blocked

    def _begin(self, search: Search) -> None:
        self._search = search
        self.backend.search(search)

    def _check_start(self, start: Position) -> None:
        if start is not start.rules.start and not self.backend.settings.positions:
            raise Unsupported("the engine plays only from the start position")

    def _leave(self) -> bool:
        if self._interrupt(self.timers.now + _LAST_SEARCH):
            return False
        self.status = 0
        return True

    def _overdue(self) -> None:
        if self._search:
            self.backend.stop(self.timers.now)
            self.timers.after(1, self._overdue)
            return
        if not self._served:
            self.backend.give_up_opening()
        self.status = 0
