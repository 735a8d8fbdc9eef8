"""What the core needs from a protocol in order to drive one engine process."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Mapping
from enum import Enum, auto
from math import inf

from msgspec import Struct

from bridge.core.beliefs import Beliefs
from bridge.core.events import Closed, Note
from bridge.core.reports import Progress
from bridge.core.requests import NO_HOST, Open, PonderHit, Queued, Search
from bridge.errors import Refusal
from bridge.games.base import Position
from bridge.link import EngineLink
from bridge.model import Description, Limits, Report
from bridge.options import Value
from bridge.settings.schema import Settings
from bridge.timers import Timers


class Run(Struct):
    """What an engine side needs of the session. It outlives the engine's restarts."""

    timers: Timers
    beliefs: Beliefs
    host: Open = NO_HOST  # only the core sets it


class Readiness(Enum):
    """What must happen before the engine has taken in a request."""

    READY = auto()  # nothing
    WAIT = auto()  # `Ready` will follow soon
    LOAD = auto()  # `Ready` will follow, and a restart would only begin the loading again
    RUN = auto()  # `Ready` will follow a command that we do not know, which may take any time
    EXIT = auto()  # the engine will finish such a command, and exit
    RESTART = auto()  # only a new process can take it


class Attempt(Struct):
    """One `go` of a search. A search has several after a restart, or if the engine cannot be stopped."""

    search: Search
    began: float  # when this try began
    stop_at: float  # when a hard deadline will have the engine stopped
    answer_by: float  # and when the host must have its move
    step: int  # how many partial searches came before


class Plan(Struct, frozen=True):
    """What the engine was asked, as far as the core must enforce the rest."""

    stop_at: float = inf  # for a time that the engine was not told
    movetime_ends: float = inf  # for one that it was
    watched: Limits | None = None  # not sent, and reached when the engine's reports say so
    measured_by: float = inf  # if by then it has reported none of them, it never will
    partial: bool = False  # its answer is only a step, and it is to be asked again
    ponders: bool = False  # `ponderhit` can continue it
    is_on_its_clock: bool = False  # it was told the clock, and chooses its own time
    unkept: tuple[str, ...] = ()  # limits that can be neither sent nor watched


class Opened(Struct):
    """The handshake is over."""

    description: Description


class Ready(Struct):
    """The wait that `prepare` asked for is over."""


class Answer(Struct):
    """The end of a search, unchecked."""

    move: str | None  # empty if it found none; None if it has a reason to give none, such as `advice`
    ponder: str | None = None
    report: Report | None = None  # a score that came with the move
    advice: str | None = None
    claim: str | None = None
    fallback: str | None = None
    line: str | None = None


class Failure(Struct):
    """The process is of no more use."""

    reason: str
    is_misconfigured: bool = False  # by a mistake in the adapter
    evidence: Mapping[str, object] = {}  # for the log


class Restarted(Struct):
    """From the supervisor: this process has taken the last one's place."""

    why: str | None = None  # None if that was no failure
    exit_status: str = ""  # of the last one, in words, if it exited
    was_last_try: bool = False  # for the job


class Unanswered(Struct):
    """From the supervisor: the answer to `stop` has been waited for long enough."""


EngineEvent = Opened | Ready | Progress | Note | Answer | Refusal | Failure | Restarted | Unanswered | Closed


class EngineSide(ABC):
    """Lives as long as its process. It tells the core things only through `events`."""

    silence_ms = inf  # the longest that its protocol lets it leave a probe unanswered

    def __init__(self, link: EngineLink, run: Run) -> None:
        self.link, self.run, self.timers, self.beliefs = link, run, run.timers, run.beliefs
        self.events: deque[EngineEvent] = deque()

    @property
    def settings(self) -> Settings:
        """With the engine's profile once it is `Opened`, and with what the run has shown."""
        return self.beliefs.settings

    def receive(self, lines: list[str]) -> None:
        """Take in what its process has printed."""

    def parting_words(self, lines: list[str]) -> list[Note]:
        """What the host should hear of the lines that it prints after `close`."""
        return []

    @abstractmethod
    def prepare(self, request: Queued, options: Mapping[str, Value]) -> Readiness:
        """Tell the idle engine a request; of a search, all but its `go`. `options` are all that are set.

        After a wait, this is called again with the same request.
        """

    @abstractmethod
    def go(self, attempt: Attempt) -> Plan:
        """Start a search. One `Answer` or `Refusal` ends it."""

    @abstractmethod
    def stop(self) -> None: ...

    @abstractmethod
    def play(self, position: Position, move: str) -> Position:
        """Play a move as this protocol spells it."""

    def probe(self) -> None:
        """Ask a silent, idle engine for a sign of life, if that does it no harm."""

    def ponderhit(self, attempt: Attempt, hit: PonderHit) -> Plan | None:
        """Let a pondering engine go on under the search's clock. None if that takes a new search."""
        return None

    def interject(self, line: str) -> None:
        """Pass on an unknown command while the engine searches."""

    def stop_waiting(self) -> None:
        """The search that it was being prepared for is no longer wanted."""

    def rest(self) -> None:
        """Do what could wait until the host had its answer."""

    def close(self, grace_ms: float, busy_ms: float = 0) -> None:
        """A side that has timers cancels them too."""
        self.link.process.end(grace_ms, busy_ms)

    # What the supervisor asks, to tell a slow engine from a failed one.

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

    @property
    def last_error(self) -> str | None:
        """The error that it has reported in this search, if it has done nothing since."""
        return None

    @property
    def has_unknown_commands(self) -> bool:
        """Whether it may still be at work on a command that we do not know."""
        return False

    @property
    def unknown_command(self) -> str | None:
        """Such a command that it has not been seen to finish, so that the host may be waiting for it."""
        return None

    def may_have_ignored_go(self) -> bool:
        """Whether it reads its input, but has shown no sign of beginning a `go` that may be beyond it."""
        return False

    # When it has failed.

    def last_words(self) -> str:
        return self.link.postmortem()

    def replay(self) -> list[str]:
        """The lines that bring a fresh process to where this one is."""
        return []

    def learn_from_death(self, will_retry: bool) -> None:
        """Tell the beliefs what it may have died of. `will_retry` says that its search gets a second try."""

    def learn_from_silence(self, will_retry: bool) -> None:
        """Likewise, it has let its `go` pass."""

    def learn_from_deafness(self) -> None:
        """Likewise, it has gone on working after `stop`."""


Launch = Callable[[Run], EngineSide]
