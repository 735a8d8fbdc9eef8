"""Time as the protocol logic sees it: a number of milliseconds that comes in from outside.

It stands still while the bridge does not run or does not read the engine. Such time is nobody's silence.
"""

from collections.abc import Callable
from math import inf

Action = Callable[[], None]


class Timers:
    """Each action is due at most once; setting it again moves it."""

    def __init__(self, now: float) -> None:
        self.now = now
        self.is_paused = False
        self._lost_ms = 0.0  # how far `now` is behind the time outside
        self._due: dict[Action, float] = {}

    def set_time(self, outside: float) -> None:
        if self.is_paused:
            self._lost_ms = outside - self.now
        else:
            self.now = outside - self._lost_ms

    def leave_out(self, ms: float, outside: float) -> None:
        """So much of the time since it was last set does not count."""
        self._lost_ms = min(self._lost_ms + ms, outside - self.now)

    @property
    def deadline(self) -> float:
        """When the next action is due, in the time outside."""
        return min(self._due.values()) + self._lost_ms if self._due and not self.is_paused else inf

    def at(self, when: float, action: Action) -> None:
        if when < inf:
            self._due[action] = when
        else:
            self._due.pop(action, None)

    def sooner(self, when: float, action: Action) -> None:
        """Like `at`, but an action that is due earlier stays so."""
        if when < self._due.get(action, inf):
            self._due[action] = when

    def after(self, delay: float, action: Action) -> None:
        self._due[action] = self.now + delay

    def is_set(self, action: Action) -> bool:
        return action in self._due

    def cancel(self, *actions: Action) -> None:
        for action in actions:
            self._due.pop(action, None)

    def run_next(self) -> bool:
        """Run the earliest action if it is due."""
        action = min(self._due, key=self._due.__getitem__, default=None)
        if not action or self.is_paused or self._due[action] > self.now:
            return False
        del self._due[action]
        action()
        return True
