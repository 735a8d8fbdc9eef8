"""Blocking calls about processes, kept off the event loop."""

import threading
from collections.abc import Callable
from contextlib import suppress

import trio


class Errand:
    """A blocking call in a thread that ends with it. trio's own threads would linger for ten seconds."""

    def __init__(self, call: Callable[[], object]) -> None:
        self._done = trio.Event()
        self._thread = threading.Thread(
            target=self._run, args=(call, trio.lowlevel.current_trio_token()), daemon=True
        )
        self._thread.start()

    def _run(self, call: Callable[[], object], token: trio.lowlevel.TrioToken) -> None:
        try:
            call()
        finally:
            with suppress(trio.RunFinishedError):
                token.run_sync_soon(self._done.set)

    async def wait(self) -> None:
        await self._done.wait()
        self._thread.join()

    async def finish(self) -> None:
        """Wait for it, even if we are cancelled."""
        with trio.CancelScope(shield=True):
            await self.wait()
