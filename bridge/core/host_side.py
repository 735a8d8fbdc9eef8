"""What is the same for every protocol that a host may speak: requests wait their turn, and it all ends."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from math import inf
from typing import Protocol

from bridge.errors import Invalid, Refusal, Unsupported
from bridge.games.base import Position, Rules
from bridge.games.history import History
from bridge.link import Link
from bridge.model import Configured, Description, Done, Info, Line, Note, Search
from bridge.options import Value
from bridge.settings.schema import Settings
from bridge.timers import Timers

MAX_QUEUED, MAX_QUEUED_BYTES = 10_000, 16 << 20
MAX_BACKLOG = 16 << 20
INFO_BACKLOG = 1 << 20
QUIT_MS = 3000  # an engine may save its book or its hash before it exits
MOVES_AT_ONCE = 400  # of a long history, so that a `ping` does not wait for the whole of it

Outcome = Info | Line | Note | Done | Refusal | Configured
Request = Callable[[], bool]  # gives False to be tried again, once what it waits for has happened


class Backend(Protocol):
    """What stands behind a host side: the core, or an engine in this process."""

    description: Description | None
    settings: Settings
    events: deque[Outcome]
    failure: str | None
    is_misconfigured: bool  # the failure is a mistake in the adapter
    every_line: bool  # a host that wants only the move clears it, and variations are then thinned

    def serve_legacy_host(self) -> None:
        """Give each `Line` rather than an `Info`, and treat no deadline as hard but a clock's."""

    def set_options(self, values: dict[str, Value]) -> None:
        """The whole configuration. It holds from the next `sync` or `search`."""

    def set_option(self, name: str, value: Value | None) -> None:
        """One option, at once. With None, it is a button."""

    def set_debug(self, on: bool) -> None: ...

    def new_game(self, rules: Rules) -> None: ...

    def game_over(self, result: str) -> None:
        """`win`, `lose` or `draw` for the engine, or empty."""

    def sync(self) -> None:
        """Get the engine ready now, rather than on the clock. `Configured` follows."""

    def set_position(self, history: History) -> None:
        """The next search is likely to be of this game, so the engine may begin to read it."""

    def search(self, search: Search) -> None:
        """One `Done` or `Refusal` follows."""

    def ponderhit(self, search: Search) -> None:
        """The search that was pondering goes on as this one."""

    def stop(self, by: float = inf) -> None:
        """End the search with the best result that can be had by then."""

    def make_way(self) -> None:
        """Stop the search, for which the host's next one is waiting."""

    def step(self) -> None:
        """Turn what the engine has done into `events`."""

    def give_up_opening(self) -> None:
        """The input has ended before the engine was ready."""


class HostSide(ABC):
    """Reads a host's requests, has the backend serve them one by one, and writes what comes of them."""

    can_wait = False

    def __init__(self, backend: Backend, link: Link, timers: Timers) -> None:
        self.backend, self.link, self.timers = backend, link, timers
        self.status: int | None = None  # the exit status, once the session is over
        self._search: Search | None = None
        self._blocked = False  # until the backend's next `Done` or `Configured`
        self._closed = False
        self._queue: deque[tuple[Request, int]] = deque()
        self._queued_bytes = 0
        self._put_off: deque[Callable[[], None]] = deque()
        self._output: list[bytes] = []

    @abstractmethod
    def receive(self, too_long: bool, whole: bytes) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """The input has ended."""

    @abstractmethod
    def _report(self, outcome: Outcome) -> None: ...

    @abstractmethod
    def _say_fatal(self, message: str, code: str) -> None: ...

    @property
    def quit_ms(self) -> float:
        """How long the engine may take to exit."""
        return QUIT_MS

    def step(self) -> None:
        """Do all that can be done now."""
        self._serve()
        self._flush()

    def _flush(self) -> None:
        """What the host is to hear goes out in one write. An answer's does not wait for the step to end."""
        if self._output:
            whole, self._output = b"".join(self._output), []
            self.link.write(whole)

    def _serve(self) -> None:
        backend = self.backend
        while self.status is None:
            backend.step()
            if backend.events:
                while backend.events:
                    self._deliver(backend.events.popleft())
            elif backend.failure:
                self.fatal(backend.failure)
            elif self.link.pipe.backlog > MAX_BACKLOG:
                self.fatal(f"the host has left over {MAX_BACKLOG >> 20} MiB of answers unread")
            elif self._blocked or not self._queue:
                return
            else:
                request, size = self._queue[0]
                if request():
                    self._queue.popleft()
                    self._queued_bytes -= size
                elif not self._blocked:
                    return

    def _deliver(self, outcome: Outcome) -> None:
        if isinstance(outcome, (Line, Info, Note)):
            if self.link.pipe.backlog < INFO_BACKLOG:
                self._report(outcome)
        else:
            self._report(outcome)
            self._search, self._blocked = None, False
            while self._put_off:
                self._put_off.popleft()()

    def _after_the_search(self, action: Callable[[], None]) -> None:
        """Do this now, unless it could change the search under way."""
        if not self._search:
            action()
        elif len(self._put_off) < MAX_QUEUED:
            self._put_off.append(action)
        else:
            raise Invalid(f"over {MAX_QUEUED} commands are waiting for the search to end")

    def fatal(self, message: str, code: str = "internal") -> None:
        self._say_fatal(message, code)
        self.link.log.error(message)
        self.status = 1

    def _enqueue(self, request: Request, size: int = 0) -> None:
        if self._closed:
            return
        self._queue.append((request, size))
        self._queued_bytes += size
        if len(self._queue) > MAX_QUEUED or self._queued_bytes > MAX_QUEUED_BYTES:
            self._closed = True
            self.fatal(f"over {MAX_QUEUED} requests or {MAX_QUEUED_BYTES >> 20} MiB are waiting", "invalid")

    def _interrupt(self, by: float = inf) -> bool:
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
        if (engine := self.backend.description) and engine.abilities:
            start.rules.check_start(start, engine.abilities)

    def _continue_soon(self) -> None:
        """Let the shell read what has come, and then try the waiting request again."""
        self.timers.after(0.001, self._on_continue)

    def _on_continue(self) -> None:
        """A step follows every timer, which is all that is needed."""
