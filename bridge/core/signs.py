"""An engine's signs of life: it prints, or it uses CPU time."""

from bridge.link import EngineLink

_BUSY = 0.02  # of a core; an idle runtime uses less


class Signs:
    """Follows one process through one wait. Times are in milliseconds, on the clock of `link.heard_at`."""

    def __init__(self, link: EngineLink, now: float) -> None:
        self.has_used_cpu = False  # whether it has been seen using CPU time
        self._link, self._busy_at = link, now
        self._reading: tuple[float, float] | None = None  # when the CPU time was last read, and what it was

    @property
    def last_at(self) -> float:
        """When it last showed one, or else when the wait began."""
        return max(self._busy_at, self._link.heard_at)

    def is_idle(self, now: float, usual_silence: float = 0) -> bool:
        """Whether it has used no CPU time since the last call. The first call only takes a reading.

        Reading has a cost, so an engine that has printed within its `usual_silence` is taken to be at work.
        """
        if now - self._link.heard_at < usual_silence:
            self._reading = None
            return False
        earlier, self._reading = self._reading, (now, self._link.process.cpu_ms())
        if not earlier:
            return False
        then, cpu_ms = earlier
        # The total also falls, when one of its children exits.
        if abs(self._reading[1] - cpu_ms) > _BUSY * (now - then):
            self._busy_at, self.has_used_cpu = now, True
            return False
        return True
