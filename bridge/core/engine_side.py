"""What the core needs from a protocol in order to drive one engine process."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Collection
from math import inf
from typing import Any, Literal

from msgspec import Struct, field

from bridge.errors import Refusal
from bridge.games.base import Position, Rules
from bridge.games.history import History
from bridge.games.stand_in import StandIn
from bridge.link import EngineLink
from bridge.model import Description, Limits, Note, Report, Search
from bridge.options import Change, Value
from bridge.settings.adapter import Adapter
from bridge.timers import Action, Timers


class Setup(Struct):
    """How the engine must stand before a search. The engine side clears each request that it has sent."""

    options: dict[str, Value] = field(default_factory=dict)  # in the order of setting; replaced, never edited
    debug: bool = False
    rules: Rules | None = None
    history: History | None = None
    lines: int | None = None
    elo: int | None = None
    legacy_host: bool = False  # it sets every option itself, and its deadlines are soft but for the flag
    # Requests.
    changes: list[Change] = field(default_factory=list)  # to be sent in this order, new value or not
    result: str | None = None  # of the game that has ended: `win`, `lose`, `draw`, or empty if unknown
    fresh: bool = False
    sync: bool = False  # the host has asked the engine itself whether it is ready


class Experience(Struct):
    """What this run has shown about the engine. It outlives the engine's restarts."""

    precautions: dict[str, Any] = field(default_factory=dict)  # profile settings, for want of a profile
    answered: set[Collection[str]] = field(default_factory=set)  # the kinds of `go` that have worked
    has_stopped: bool = False  # it has obeyed a `stop`
    ignored_stops: int = 0
    missed_flags: int = 0  # in a row, of those on a short clock
    repeats_answers: bool = False
    works_quietly: bool = False  # a `stop` has shown it at work when it seemed to have ignored its `go`
    trials: dict[str, str] = field(default_factory=dict)  # what test positions have shown of its games
    remarks: set[str] = field(default_factory=set)  # that have been logged


class Turn(Struct):
    """One `go` of a search. A search has several after a restart, or if the engine cannot be stopped."""

    search: Search
    began: float  # when this try began
    stop_at: float  # when a hard deadline will have the engine stopped
    hard_movetime: bool
    step: int  # how many partial searches came before


class Plan(Struct):
    """What the engine was asked, as far as the core must enforce the rest."""

    stop_at: float = inf
    watched: Limits | None = None  # not sent, and reached when the engine's reports say so
    measured_by: float = inf  # if by then it has reported none of them, it never will
    partial: bool = False  # its answer is only a step, and it is to be asked again
    ponders: bool = False  # `ponderhit` can continue it
    short_clock: bool = False  # the engine has the clock, and could overspend it in one move


class Opened(Struct):
    """The handshake is over."""

    description: Description


class Ready(Struct):
    """The engine has taken in its set-up."""


class Progress(Struct):
    """`take_reports` has something new."""


class Answer(Struct):
    """The end of a search, unchecked."""

    move: str | None  # empty if it found none; None if it has a reason to give none, such as `advice`
    ponder: str | None = None
    report: Report | None = None  # a score that came with the move
    advice: str | None = None
    claim: str | None = None
    fallback: str | None = None


class Failure(Struct):
    """The process is of no more use."""

    reason: str
    is_misconfigured: bool = False


Event = Opened | Ready | Progress | Report | Note | Answer | Refusal | Failure
# "ready": a search may start. "load" and "wait": `Ready` will follow, slowly or not.
Preparation = Literal["ready", "load", "wait", "restart"]


class EngineSide(ABC):
    """Lives as long as its process. It tells the core things only through `events`."""

    silence_ms = inf  # the longest that its protocol lets it leave a probe unanswered

    def __init__(self, adapter: Adapter, link: EngineLink, timers: Timers, experience: Experience) -> None:
        self.adapter, self.link, self.timers, self.experience = adapter, link, timers, experience
        self.settings = adapter.settings  # with the engine's profile, once it is `Opened`
        self.events: deque[Event] = deque()
        self.every_report = False  # if not, a report may wait unread, and be replaced by a newer one
        self._stand_in = StandIn()
        self._actions: tuple[Action, ...] = ()

    @abstractmethod
    def receive(self, lines: list[str]) -> None: ...

    @abstractmethod
    def prepare(self, setup: Setup, needed: bool) -> Preparation:
        """Take the idle engine a step towards `setup`. Unless it is `needed` now, nothing is awaited."""

    @abstractmethod
    def go(self, turn: Turn) -> Plan:
        """Start a search. One `Answer` or `Refusal` ends it."""

    @abstractmethod
    def stop(self) -> None: ...

    @abstractmethod
    def probe(self) -> None:
        """Ask a silent, idle engine for a sign of life, if that does it no harm."""

    @abstractmethod
    def play(self, position: Position, move: str) -> Position:
        """Play a move as this protocol spells it."""

    @abstractmethod
    def take_reports(self) -> list[Report]:
        """The reports that have waited unread, oldest first."""

    @property
    def hears_probes(self) -> bool:
        """Whether a sound engine would answer a probe while it searches."""
        return True

    @property
    def least_lag(self) -> float:
        """How long before a deadline it must be stopped, whatever lag it has shown."""
        return 0

    @property
    def is_on_trial(self) -> bool:
        """Whether it is trying something that the next process will be spared, if this one fails."""
        return False

    @property
    def may_be_applying_options(self) -> bool:
        """Whether it may not have reached its search yet, because options came just before."""
        return False

    def set_position(self, history: History) -> None:
        """Tell the idle engine the game ahead of its `go`, if the protocol has a way and it is safe."""

    def ponderhit(self, turn: Turn) -> Plan | None:
        """Let a pondering engine go on under the search's clock. None if that takes a new search."""
        return None

    def may_have_ignored_go(self) -> bool:
        """Whether it reads its input, but has shown no sign of taking up a `go` that may be beyond it."""
        return False

    def complaint(self) -> str | None:
        """The error that it has reported in this search."""
        return None

    def take_precautions(self, would_not_stop: bool) -> dict[str, Any]:
        """The last `position` or `go` went wrong. Gives the settings that change for the next process."""
        return {}

    def tidy_up(self) -> None:
        """Do what could wait until the host had its answer."""

    def close(self, grace_ms: float) -> None:
        self.timers.cancel(*self._actions)
        self.link.process.end(grace_ms)

    def _restate(self, history: History, past_draws: bool) -> History | None:
        """A game as the engine can be told it. With None, the search has been answered already."""
        if past_draws:
            return history
        history = self._stand_in.restate(history)
        if history.tip.ending:
            self.events.append(Answer(None, fallback="under the engine's rules the game is over"))
            return None
        return history
