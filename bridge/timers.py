"""Time as the protocol logic sees it: a number of milliseconds that comes in from outside."""

from collections.abc import Callable
from math import inf

Action = Callable[[], None]


class Timers:
    """Each action is due at most once; setting it again moves it."""

    def __init__(self, now: float) -> None:
        self.now = now
        self._due: dict[Action, float] = {}

    @property
    def deadline(self) -> float:
        return min(self._due.values()) if self._due else inf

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
        if self.deadline > self.now:
            return False
        action = min(self._due, key=self._due.__getitem__)
        del self._due[action]
        action()
        return True
