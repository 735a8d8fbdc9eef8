"""What the core needs from a protocol in order to drive one engine process."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from math import inf
from typing import Literal

from msgspec import Struct, field

from bridge.core.budget import Budget
from bridge.errors import Refusal
from bridge.games.base import Position, Rules
from bridge.games.history import History
from bridge.games.stand_in import StandIn
from bridge.link import EngineLink
from bridge.model import Description, Limits, Score, Search
from bridge.options import Value
from bridge.settings.adapter import Adapter
from bridge.timers import Action, Timers

_MAX_UNREAD = 256 << 10


class Setup(Struct):
    """How the engine must stand before a search."""

    options: dict[str, Value] = field(default_factory=dict)
    debug: bool = False
    rules: Rules | None = None
    history: History | None = None
    lines: int = 1
    elo: int | None = None
    fresh: bool = False


class Plan(Struct):
    """What the engine was asked, as far as the core must enforce the rest."""

    stop_at: float = inf
    watched: Limits | None = None  # reached when the engine's reports say so
    expected_by: float = inf  # if by then it has reported none of them, it never will
    partial: bool = False  # its answer is only a step, and it is to be asked again


class Report(Struct):
    """One line of analysis, unchecked."""

    pv: list[str] = field(default_factory=list)
    score: Score | None = None
    decisive: int = 0  # the sign of a forced result whose distance the engine did not give
    rank: int = 1
    depth: int | None = None
    seldepth: int | None = None
    nodes: int | None = None
    hashfull: int | None = None
    text: str | None = None
    arbitrary: bool = False  # a safety net: legal, but no sign that the engine is thinking


class Opened(Struct):
    description: Description


class Ready(Struct):
    pass


class Progress(Struct):
    """`reports` has something new. If it is `urgent`, it is too much to keep."""

    urgent: bool = False


class Answer(Struct):
    """The end of a search, unchecked."""

    move: str | None  # empty if it found none; None if it has a reason to give none, such as `advice`
    ponder: str | None = None
    report: Report | None = None  # a score that came with the move
    advice: str | None = None
    claim: str | None = None
    fallback: str | None = None


class Complaint(Struct):
    """The engine reported an error, and may or may not still answer."""

    text: str


class Failure(Struct):
    reason: str


Event = Opened | Ready | Progress | Answer | Complaint | Refusal | Failure
# "ready": a search may start. "load" and "wait": `Ready` will follow, slowly or not.
Step = Literal["ready", "load", "wait", "restart"]


class EngineSide(ABC):
    """Lives as long as its process. It tells the core things only through `events`."""

    def __init__(self, adapter: Adapter, link: EngineLink, timers: Timers) -> None:
        self.adapter, self.link, self.timers = adapter, link, timers
        self.settings = adapter.settings  # with the engine's profile, once it is `Opened`
        self.events: deque[Event] = deque()
        self._unread: list[str] = []
        self._unread_size = 0
        self._stand_in = StandIn()
        self._actions: tuple[Action, ...] = ()

    @abstractmethod
    def receive(self, lines: list[str]) -> None: ...

    @abstractmethod
    def prepare(self, setup: Setup) -> Step:
        """Take the next step towards `setup`. The engine is idle."""

    @abstractmethod
    def go(self, search: Search, budget: Budget, step: int) -> Plan:
        """Start a search; `step` counts the partial ones before it. One `Answer` or `Refusal` ends it."""

    @abstractmethod
    def stop(self) -> None: ...

    @abstractmethod
    def play(self, position: Position, move: str) -> Position:
        """Play a move as this protocol spells it."""

    @abstractmethod
    def _read(self, lines: list[str]) -> Iterator[Report]:
        """The reports in these lines, newest first, parsed only as they are taken."""

    def _begin(self, history: History, past_draws: bool) -> History | None:
        """A new search, as the engine can be told it. With None, it has been answered already."""
        self._unread, self._unread_size = [], 0
        history = history if past_draws else self._stand_in.restate(history)
        if history.tip.ending:
            self.events.append(Answer(None, fallback="under the engine's rules the game is over"))
            return None
        return history

    def reports(self) -> Iterator[Report]:
        lines, self._unread, self._unread_size = self._unread, [], 0
        return self._read(lines)

    def close(self, gently: bool) -> None:
        self.timers.cancel(*self._actions)
        self.link.process.end(400 if gently else 0)

    def _keep(self, lines: list[str]) -> None:
        """Set `info` lines aside. Most are superseded before anyone wants them, and are never parsed."""
        if not lines:
            return
        self._unread_size += sum(map(len, lines))
        urgent = self._unread_size > _MAX_UNREAD
        if urgent or not self._unread:
            self.events.append(Progress(urgent))
        self._unread += lines
