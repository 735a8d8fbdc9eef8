"""How long the engine takes to answer `stop`. One slow answer moves no deadline."""

from collections import deque

_SLOW = 100  # a lag up to this, or up to `stop_ms`, may only be the engine's way of reading its input
_FACTOR, _JITTER = 1.25, 8  # the next lag may be longer, and timers ring late


def is_quick(lag: float, stop_ms: float) -> bool:
    return lag <= max(_SLOW, stop_ms)


class Lags:
    """A part of `Beliefs`. It keeps the last ten quick lags, and the slow ones since the last of those."""

    def __init__(self) -> None:
        self._quick: deque[float] = deque(maxlen=10)
        self._slow: deque[float] = deque(maxlen=10)
        self._keeps_movetime = False  # since the last slow one; an engine may do that, and be slow to stop
        self._was_ever_slow = False

    def add(self, lag: float, was_told_the_time: bool, stop_ms: float) -> bool:
        """True if this is the first time that two slow ones have come in a row."""
        if not is_quick(lag, stop_ms):
            self._slow.append(lag)
            self._keeps_movetime = False
            is_news = len(self._slow) > 1 and not self._was_ever_slow
            self._was_ever_slow |= is_news
            return is_news
        self._quick.append(lag)
        self._keeps_movetime = True
        if not was_told_the_time or len(self._slow) == 1:
            self._slow.clear()
        return False

    def kept_its_movetime(self) -> None:
        """It needed no `stop`. Old lags are forgotten too, since no new ones may ever take their place."""
        self._keeps_movetime = True
        if len(self._slow) == 1:
            self._slow.clear()
        if self._quick:
            self._quick.popleft()

    def allowance(self, stop_ms: float, round_trip: float, of_a_movetime: bool) -> float:
        """`stop_ms` is the first guess. A lag over it counts only if another was as long."""
        lags = sorted(self._quick)
        if lags and lags[-1] > stop_ms:
            del lags[-1]
        if len(self._slow) > 1 and not (of_a_movetime and self._keeps_movetime):
            lags = sorted(self._slow)[:-1]
        if not lags:
            return stop_ms + round_trip * _FACTOR
        # A move that was already on its way shows a lag shorter than any `stop` can have.
        return max(lags[-1], round_trip) * _FACTOR + _JITTER
