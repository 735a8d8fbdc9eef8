"""Copying the engine's stderr to ours, where a bare engine would have written it."""

import trio

from bridge.log import Log
from bridge.shell.pipes import Outlet

_MAX_KEPT = 64 << 10
_MAX_BACKLOG = 8 << 20
_STALLED = 1.0  # seconds; many hosts never read stderr, and wait for us to exit all the same


class StderrCopy:
    """It never blocks. What a reader leaves unread beyond a limit is dropped."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._outlet = Outlet(2, is_shared=True)
        self._shown: bool | None = None
        self._kept = b""
        self._has_dropped = False

    def set_shown(self, shown: bool | None) -> None:
        """With None, as before the host has spoken, the beginning is kept until that is known."""
        self._shown = shown
        if self._kept and shown is not None:
            kept, self._kept = self._kept, b""
            self.write(kept)

    def write(self, data: bytes) -> None:
        if self._shown is None:
            self._kept += data[: _MAX_KEPT - len(self._kept)]
        elif self._shown and self._outlet.backlog < _MAX_BACKLOG:
            self._outlet.write(data)
        elif self._shown and not self._has_dropped:
            self._has_dropped = True
            self._log.warning("some of the engine's stderr was dropped, because ours was not read")

    async def run(self) -> None:
        """Writes, until cancelled."""
        await self._outlet.run()

    async def drain(self) -> None:
        """Waits for as long as the reader gets on."""
        backlog = None
        while self._outlet.backlog not in (0, backlog):
            backlog = self._outlet.backlog
            with trio.move_on_after(_STALLED):
                await self._outlet.drain()
