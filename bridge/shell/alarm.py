"""The one way to wait for a session's deadline."""

from collections.abc import Callable
from math import inf

import trio


class Alarm:
    """Rings when it starts to run, and then whenever its deadline has come. It may ring sooner.

    What is readable by then is read first. If the machine held us up, the engine's move may be waiting,
    and it is better than a fallback.
    """

    def __init__(self, on_ring: Callable[[], None]) -> None:
        self.rings_at = inf  # in trio's seconds
        self._on_ring = on_ring
        self._sleep = trio.CancelScope()

    def ring_by(self, deadline: float) -> None:
        """It is never put off, since ringing once for nothing costs less than moving it for every line.

        With no deadline it is switched off, so that a session between two searches sleeps.
        """
        if deadline < self.rings_at or (deadline == inf and self.rings_at < inf):
            self._sleep.deadline = self.rings_at = deadline

    async def run(self) -> None:
        """It rings only while this runs, which is until it is cancelled."""
        while True:
            self.rings_at, self._sleep = inf, trio.CancelScope()
            self._on_ring()
            with self._sleep:
                await trio.sleep_forever()
            # In one round trio finds what is readable, and by the end of the next it has been read.
            await trio.lowlevel.checkpoint()
            await trio.lowlevel.checkpoint()
