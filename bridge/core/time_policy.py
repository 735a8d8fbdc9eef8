"""When the bridge steps in on a search. Until then, the time is the engine's to spend.

There are three hard deadlines: a clock's flag, SEI's `movetime`, and SEI's 50 ms after `cancel`.
Before one of them the engine is told to stop; at it, the host gets a fallback.
"""

from collections import deque
from math import inf

from bridge.core.distance import Distance
from bridge.core.job import Deadlines, Job
from bridge.settings.schema import Settings

_LEAST_MOVETIME = 30  # no flag falls on a `movetime`, so a tiny one still gets the engine's move
_FALLEN, _AFTER_THE_FLAG = 4, 20  # a flag this near cannot be saved, so the engine gets a moment all the same
_LAGS_KEPT = 8
_LAG_FACTOR, _JITTER = 1.25, 8  # the next lag may exceed the worst so far, and timers ring late
OVERRUN = 100  # a legacy `movetime` is the engine's to keep, until it is this late


class TimePolicy:
    """Sets deadlines by the lag that the engine has shown in this run, and by its round trip."""

    def __init__(self, distance: Distance) -> None:
        self._distance = distance
        self._lags: deque[float] = deque(maxlen=_LAGS_KEPT)

    def record_lag(self, ms: float) -> None:
        """The engine answered this long after it was told to stop."""
        self._lags.append(ms)

    def lag(self, settings: Settings) -> float:
        round_trip = self._distance.round_trip
        if not self._lags:
            return settings.stop_ms + round_trip * _LAG_FACTOR
        # A move that was already on its way shows a lag shorter than any `stop` can have.
        return max(*self._lags, round_trip) * _LAG_FACTOR + _JITTER

    def deadlines(self, job: Job, settings: Settings, least_lag: float) -> Deadlines:
        """`least_lag` is what the engine needs, whatever it has shown."""
        search, flag = job.given, job.clock_ms
        movetime = search.limits.movetime if job.host.hard_movetime and not search.ponder else None
        stop = answer = inf
        lag = max(self.lag(settings), least_lag)
        if flag < inf:
            answer = flag - min(settings.margin_ms, flag / 4) if flag > _FALLEN else _AFTER_THE_FLAG
            stop = answer - min(lag, answer / 2)
        if movetime is not None:
            answer = min(answer, max(movetime, _LEAST_MOVETIME))
            stop = min(stop, movetime - min(lag, movetime / 2))
        return Deadlines(search.received + stop, search.received + answer)
