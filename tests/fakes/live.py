"""A `HomeMade` engine outside a test's `World`: under trio for `init`, or as a real process.

python -m tests.fakes.live '{"dialect": "tei", "clock": "ignores"}'
"""

import json
import os
import random
import select
import sys
import time
from math import inf

import trio

from tests.fakes.home_made import Habits, HomeMade
from tests.fakes.world import World


class Live:
    """It stands where the engine's process would. To its own `World`, it is the session."""

    backlog, deadline, status = 0, inf, None

    def __init__(self, habits, on_stdout, on_end):
        self.world = World(random.Random(0))
        self.world.session, self._engine = self, HomeMade(self.world, habits)
        self._on_stdout, self._on_end = on_stdout, on_end
        self._began, self._sleep, self.ended = self._seconds(), trio.CancelScope(), False

    _seconds = staticmethod(trio.current_time)

    def _catch_up(self):
        self.world.run(1000 * (self._seconds() - self._began))

    def engine_data(self, now, data):
        self._on_stdout(data)

    def engine_stderr(self, now, data):
        pass

    def engine_ended(self, now, status):
        self._on_end(status)
        self.end(0)

    def write(self, data):
        self._catch_up()
        if not self.ended:
            self._engine.write(data)
            self._sleep.cancel()

    def close_input(self):
        self.write(b"quit\n")

    def end(self, grace_ms, busy_ms=0):
        self.ended = self._engine.ended = True
        self._sleep.cancel()

    def set_reading(self, wanted):
        pass

    def cpu_ms(self):
        self._catch_up()
        return self._engine.cpu_ms()

    def delays(self):
        return {(1, 1): 0}

    async def run(self):
        while not self.ended:
            with trio.CancelScope() as self._sleep:
                await trio.sleep_until(self._began + self.world.next_event / 1000 + 1e-6)
            self._catch_up()


class RealProcess(Live):
    _seconds = staticmethod(time.monotonic)

    def serve(self):
        """It keeps waking while it thinks, so that it uses some CPU time."""
        unread = b""
        while True:
            is_idle = self.world.next_event == inf and not self._engine.at_work()
            if select.select([0], [], [], None if is_idle else 0.001)[0]:
                lines, end, unread = (unread + (os.read(0, 4096) or sys.exit())).rpartition(b"\n")
                self.write(lines + end)
            self._catch_up()


if __name__ == "__main__":
    RealProcess(Habits(**json.loads(sys.argv[1])), lambda data: os.write(1, data), sys.exit).serve()
