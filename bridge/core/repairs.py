"""Telling of what the bridge has mended. A repair is never silent."""

from collections import deque
from collections.abc import Iterable

from bridge.core.engine_side import Restarted
from bridge.core.events import Done, Event, Note
from bridge.log import Log


class Repairs:
    """Tells the host of each restart, and the log of each fallback and of a run's total."""

    def __init__(self, events: deque[Event], log: Log) -> None:
        self._events, self._log = events, log
        self._restarts = self._fallbacks = 0
        self._restarts_at_last_answer = 0
        self._unkept: set[str] = set()

    def restarted(self, event: Restarted) -> None:
        if event.why:
            self._restarts += 1
            status = f", with {event.exit_status}" if event.exit_status else ""
            self._events.append(Note(f"sei-bridge restarted the engine: {event.why}{status}"))

    def answered(self, done: Done) -> None:
        done.restarts, self._restarts_at_last_answer = (
            self._restarts - self._restarts_at_last_answer,
            self._restarts,
        )
        if done.fallback and done.best:
            self._fallbacks += 1
            self._log.warning("fallback move", move=done.best.move, reason=done.fallback)

    def cannot_keep(self, limits: Iterable[str]) -> None:
        """Each is said once in a run."""
        for name in limits:
            if name not in self._unkept:
                self._unkept.add(name)
                why = "it can be neither told that limit nor stopped at it"
                message = f"sei-bridge cannot hold this engine to `{name}`: {why}"
                self._log.warning(message.removeprefix("sei-bridge "))
                self._events.append(Note(message))

    def run_ended(self) -> None:
        if self._restarts or self._fallbacks:
            self._log.warning("the run needed repairs", restarts=self._restarts, fallbacks=self._fallbacks)
        self._restarts = self._fallbacks = self._restarts_at_last_answer = 0
