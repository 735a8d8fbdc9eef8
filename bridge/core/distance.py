"""How far away the engine is. On another machine its lines take time, and its CPU time cannot be seen.

Every reply takes at least a round trip, so the quickest one is the best measure of it. But a local engine
can be slow too. So unless the command is `ssh`, the measure counts only once a reply has come late with no
work to be seen here.
"""

from math import inf
from pathlib import PurePath

from bridge.link import EngineLink
from bridge.settings.schema import Settings
from bridge.timers import Timers

_NEAR = 20  # a round trip this short fits in the usual margins, and CPU time is too coarse to judge it
_FARTHEST = 1000  # a slower reply was spent on something else
_TICK = 10  # of CPU time; a program that only carries the lines uses one now and then


class Distance:
    """A part of `Beliefs`. It times the engine's replies, until one of them has been quick."""

    def __init__(self, settings: Settings, timers: Timers) -> None:
        self._timers = timers
        self._is_ssh = any(PurePath(program).stem.lower() == "ssh" for program in settings.command[:1])
        self._quickest = inf
        self._late_replies = 0
        self._is_measured = False  # the quickest reply is known not to have been work on this machine
        self._question: tuple[float, float | None] | None = None  # being timed: when, and any CPU time

    @property
    def round_trip(self) -> float:
        return self._quickest if self._is_measured and self._quickest > _NEAR else 0

    @property
    def is_remote(self) -> bool:
        return self._is_ssh or self.round_trip > 0

    def greeted(self, ms: float) -> None:
        """A handshake takes in the engine's start, so it is only an upper bound."""
        self._quickest = min(self._quickest, ms)

    def asked(self, link: EngineLink) -> bool:
        if self._quickest > _NEAR:
            # Reading the CPU time has a cost, which an engine whose first reply is quick never pays.
            is_in_doubt = self._late_replies and not self.is_remote
            self._question = self._timers.now, link.process.cpu_ms() if is_in_doubt else None
        return self._quickest > _NEAR

    def replied(self, link: EngineLink) -> None:
        """This is its first reply to the question."""
        assert self._question
        now = self._timers.now
        (then, cpu_ms), self._question = self._question, None
        if link.heard_at < then:
            return  # the bridge has answered in its place
        self._quickest = min(self._quickest, now - then)
        if now - then > _NEAR:
            self._late_replies += 1
            was_idle = cpu_ms is not None and round(abs(link.process.cpu_ms() - cpu_ms)) <= _TICK
            self._is_measured |= now - then <= _FARTHEST and (self._is_ssh or was_idle)
