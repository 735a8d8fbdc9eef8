"""How long an engine is worth waiting for, and when it has failed once too often.

Slow is not dead: the short limits here are for an engine with no sign of life.
"""

from math import inf

from bridge.core.distance import Distance
from bridge.core.states import State
from bridge.settings.schema import Settings

_SILENT_SEARCHES = 3
_STEADY = 500  # an engine that has been up this long has got over its last failure
_LEAST_SILENCE = 250  # CPU time comes in ticks of 10 ms, and a busy machine can starve a process
_SILENCE_AFTER_STOP = 800  # so that the host is answered within a second
_LEAST_START = 400
# The part of its clock that an engine may spend with no sign of life. Both leave it over half.
_SHARE_IF_PROBED, _SHARE_IF_DEAF = 0.25, 0.45


def silence_on_clock(clock_ms: float, probed: bool) -> float:
    return max(clock_ms * (_SHARE_IF_PROBED if probed else _SHARE_IF_DEAF), _LEAST_SILENCE)


class RestartPolicy:
    """Keeps the engine's record. Nothing else writes to it."""

    def __init__(self, distance: Distance) -> None:
        self.distance = distance
        self._failures = 0  # in this search, or in a row between searches
        self._has_failed_in_search = False
        self._starts = 0  # for faults, since a process was last ready
        self._unreported = 0
        self._silent_searches = 0  # in a row
        self._starts_since_a_move = 0
        self._slowest = 0.0  # the longest handshake or set-up that has ended well
        self._started_at = 0.0
        self._thinks_unseen = False

    # What has happened.

    def started(self, now: float) -> None:
        self._started_at = now
        self._starts_since_a_move += 1

    def waited(self, ms: float) -> None:
        """A handshake or a set-up has ended well."""
        self._slowest = max(self._slowest, ms)

    def ready(self) -> None:
        self._starts = 0

    def new_search(self) -> None:
        self._has_failed_in_search = False
        if not self._starts:
            self._failures = 0

    def asked(self) -> None:
        """Each search has two tries, once the restart that an earlier one began has worked."""
        if not self._has_failed_in_search:
            self._failures = 0

    def thought(self) -> None:
        """The engine has reported or played a move."""
        self._silent_searches = self._starts_since_a_move = 0

    def answered_unseen(self) -> None:
        """It has answered after showing no sign of life, as a deaf engine on another machine does."""
        self._thinks_unseen = True

    def replaced(self) -> None:
        self._starts += 1
        self._unreported += 1

    def take_restarts(self) -> int:
        """How many restarts the host has not yet been told of."""
        restarts, self._unreported = self._unreported, 0
        return restarts

    # Whether to go on.

    def may_retry(self, state: State, now: float) -> bool:
        """Count a failure. False if it is the second."""
        if state is State.ABANDONED:
            return True  # the end of an abandoned search is not held against the next one
        if state is State.IDLE and now - self._started_at > _STEADY:
            self._failures = 0
        self._failures += 1
        self._has_failed_in_search = True
        return self._failures < 2

    @property
    def is_second_try(self) -> bool:
        return self._failures > 0

    def too_many_silent_searches(self) -> int:
        """Count a search that reached the engine and got nothing. Gives their number if that is too many."""
        self._silent_searches += 1
        return self._silent_searches if self._silent_searches >= _SILENT_SEARCHES else 0

    # How long to wait. `clock_ms` is the time to the flag of the search that is at stake, if there is one.

    def silence_allowed(self, state: State, settings: Settings, clock_ms: float, probed: bool) -> float:
        """How long the engine may show no sign of life."""
        on_clock = silence_on_clock(clock_ms, probed)
        if state is State.STOPPING:
            return min(on_clock, _SILENCE_AFTER_STOP)
        if state is State.SEARCHING and self._thinks_unseen:
            return inf
        if state is State.SEARCHING and not probed and (self._failures or self.distance.is_remote):
            return inf  # `ssh` itself finds out whether its connection is dead
        if state is State.SEARCHING and self._failures:
            on_clock = inf  # it may be loading at its first `go`, and a third try will not come
        if state in (State.OPENING, State.PREPARING):
            # Loading may take as long as it has before. If it has been cut short once, it gets all its time.
            on_clock = max(on_clock, _LEAST_START + 2 * self._slowest) if self._starts < 2 else inf
        return min(on_clock, settings.handshake_ms if state is State.OPENING else settings.ready_ms)

    def worth_waiting(self, settings: Settings, clock_ms: float, lag: float) -> float:
        """How long after its `stop` an engine may hold up the next request, before a restart is cheaper."""
        return max(lag, self._slowest + min(settings.grace_ms, clock_ms * _SHARE_IF_PROBED))

    @property
    def may_load_at_go(self) -> bool:
        """Whether a restart has failed to bring a move."""
        return self._starts_since_a_move > 1

    @property
    def is_first_restart(self) -> bool:
        return self._starts == 1
