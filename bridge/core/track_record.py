"""An engine's record: how long it is worth waiting for, and when it has failed once too often."""

from math import inf

_SILENT_SEARCHES = 3
_WARM_WAIT, _RESTART_WAIT = 2000, 400  # each on top of four times the longest wait so far
_STEADY = 500  # an engine that has been ready this long has got over its last failure


class TrackRecord:
    def __init__(self) -> None:
        self.failures = 0  # in a row
        self.restarts = 0  # for faults, since the host was last told
        self.repairs = 0  # such restarts since the engine was last asked
        self.warm = False  # this process has answered a search
        self.since = 0.0  # when the last wait began
        self._slowest = 0.0
        self._silences: list[bool] = []  # for each search in a row that got nothing, whether it was asked

    def answered(self) -> None:
        self.failures = 0
        self.spoke()

    def spoke(self) -> None:
        self._silences.clear()

    def silent(self, asked: bool) -> int:
        """Count a search that got nothing. Gives their number if that is too many, else 0.

        It takes two that reached the engine, so that a restart has had its chance.
        """
        self._silences = [*self._silences[-999:], asked]
        searches, reached = len(self._silences), sum(self._silences)
        return searches if searches >= _SILENT_SEARCHES and reached > 1 else 0

    def failed(self, now: float, idle: bool) -> None:
        self.failures = 1 if idle and now - self.since > _STEADY else self.failures + 1

    def begin_wait(self, now: float, loading: bool) -> float:
        """How long experience says to wait for the engine to open or get ready."""
        self.since = now
        if self.hasty:
            return _RESTART_WAIT + 4 * self._slowest
        return _WARM_WAIT + 4 * self._slowest if self.warm and not loading else inf

    def end_wait(self, now: float) -> None:
        self._slowest = max(self._slowest, now - self.since)

    @property
    def hasty(self) -> bool:
        """A game may be waiting, so the first restart gets little time. The next one gets it all."""
        return self.repairs == 1
