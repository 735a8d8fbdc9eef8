"""Reading the host's first line before there is a session to give it to."""

import trio

from bridge.link import MAX_LINE
from bridge.shell.pipes import read_all


class FirstLine:
    """Holds what standard input gives, until that has a whole line or ends."""

    def __init__(self) -> None:
        self.data = bytearray()  # it may have more than that line
        self.is_over = trio.Event()
        self._reading = trio.CancelScope()

    async def read(self) -> None:
        """Only this ends the reading: a read that is given up in its thread would lose what it gets."""
        with self._reading:
            await read_all(0, self._add)
        self.is_over.set()

    def _add(self, data: bytes) -> None:
        self.data += data
        if len(self.data) > MAX_LINE or (b"\n" in data and b"\n" in self.data.lstrip()):
            self._reading.cancel()
