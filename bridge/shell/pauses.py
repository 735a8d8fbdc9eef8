"""Times in which the bridge did not run: Ctrl-Z, SIGSTOP, or a machine that slept."""

import signal
import sys
from math import inf

import trio

_PULSE = 1.0  # seconds; while the session waits we run this often, or a pause could go unnoticed
_LATE = 1.0  # seconds; a busy machine does not hold us up so long

_continuations = 0  # how often this process has had SIGCONT


class PauseFinder:
    """Finds a pause by SIGCONT, or by our running later than we meant to."""

    def __init__(self, now: float) -> None:
        self._ran_at, self._due = now, inf
        self._continuations = _continuations

    def plan(self, now: float, deadline: float) -> float:
        """When we must run again, in trio's seconds."""
        self._ran_at = now
        self._due = min(max(deadline, now), now + _PULSE) if deadline < inf else inf
        return self._due

    def find(self, now: float) -> float:
        """The seconds since we last ran, if there was a pause in them. Otherwise 0."""
        if now <= self._due + _LATE and self._continuations == _continuations:
            return 0
        self._continuations = _continuations
        return now - self._ran_at


async def follow_job_control() -> None:
    """For a command, until cancelled. Ctrl-Z misses the engines, which have process groups of their own."""
    if sys.platform == "win32":
        return
    from bridge.shell import tree

    # Not through trio, which could tell a session of its overdue deadline first.
    earlier = signal.signal(signal.SIGCONT, _count_continuation)
    try:
        if signal.getsignal(signal.SIGTSTP) == signal.SIG_IGN:
            await trio.sleep_forever()
        with trio.open_signal_receiver(signal.SIGTSTP) as requests:
            async for number in requests:
                with tree.all_suspended():
                    receiver = signal.signal(number, signal.SIG_DFL)
                    signal.raise_signal(number)  # returns after `fg`
                    signal.signal(number, receiver)
    finally:
        signal.signal(signal.SIGCONT, earlier)


def _count_continuation(*_: object) -> None:
    global _continuations
    _continuations += 1
