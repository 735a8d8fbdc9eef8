"""How long the engine takes to answer `stop`. One slow answer moves no deadline."""

from collections import deque

_SLOW = 100  # a lag up to this, or up to `stop_ms`, may only be the engine's way of reading its input
_FACTOR, _JITTER = 1.25, 8  # the next lag may be longer, and timers ring late


def is_quick(lag: float, stop_ms: float) -> bool:
    return lag <= max(_SLOW, stop_ms)


class Lags:
    """A part of `Beliefs`. It keeps the last ten quick lags, and the slow ones since the last of those.

    An engine may keep a `movetime` exactly, and still be slow to obey `stop`. So a `movetime` that ends on
    time speaks only for other such searches.
    """

    def __init__(self) -> None:
        self._quick: deque[float] = deque(maxlen=10)
        self._slow: list[tuple[float, bool]] = []  # each with whether the engine had been told that time
        self._keeps_movetime = False  # since the last slow one

    @property
    def is_slow(self) -> bool:
        return len(self._slow) > 1

    def add(self, lag: float, was_told_the_time: bool, stop_ms: float) -> None:
        if not is_quick(lag, stop_ms):
            self._slow, self._keeps_movetime = [*self._slow[-9:], (lag, was_told_the_time)], False
            return
        self._quick.append(lag)
        if was_told_the_time:
            self._ended_on_time()
        else:
            self._slow = []

    def kept_its_movetime(self) -> None:
        """It needed no `stop`. An old lag is forgotten too, since no new one may ever take its place."""
        self._ended_on_time()
        if self._quick:
            self._quick.popleft()

    def _ended_on_time(self) -> None:
        self._slow, self._keeps_movetime = [(lag, told) for lag, told in self._slow if not told], True

    def allowance(self, stop_ms: float, round_trip: float, of_a_movetime: bool) -> float:
        """`stop_ms` is the first guess. A lag over it counts only if another was as long."""
        is_slow = self.is_slow and not (of_a_movetime and self._keeps_movetime)
        lags = sorted([lag for lag, _ in self._slow] if is_slow else self._quick)
        if lags and lags[-1] > stop_ms:
            del lags[-1]
        if not lags:
            return stop_ms + round_trip * _FACTOR
        # A move that was already on its way shows a lag shorter than any `stop` can have.
        return max(lags[-1], round_trip) * _FACTOR + _JITTER
