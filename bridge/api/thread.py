"""A thread that runs trio for one engine, for programs that block or run asyncio.

So the engine is looked after between calls, whatever the program does. A call crosses to the thread once
and its answer crosses back once; no task is started for it.
"""

import atexit
import os
import sys
import threading
from contextlib import suppress
from functools import cache

import trio

from bridge.api.connection import Connection, connect, log_for
from bridge.api.host import CLOSED
from bridge.api.waiting import Pending
from bridge.errors import Invalid
from bridge.settings.adapter import Adapter

_running: set["EngineThread"] = set()  # a forked worker has its parent's here too


class EngineThread:
    """Holds a connection open from `start` until `ask_to_end`."""

    connection: Connection  # once it has `opened`

    def __init__(self, adapter: Adapter) -> None:
        self.opened, self.ended = Pending(), Pending()
        self._pid = os.getpid()
        self._is_wanted = True
        self._token: trio.lowlevel.TrioToken | None = None
        self._work = trio.CancelScope()
        self._crash: BaseException | None = None
        # A daemon, since Python would wait for any other thread before it runs `_close_all`.
        self._thread = threading.Thread(target=self._run, args=(adapter,), name="sei-bridge", daemon=True)

    def start(self) -> None:
        _close_all_at_exit(self._pid)
        self._thread.start()

    def _run(self, adapter: Adapter) -> None:
        _running.add(self)
        try:
            trio.run(self._serve, adapter)
        except BaseException as error:
            if self.opened.is_over:
                self._crash = error
            else:
                self.opened.end(error)
        if not self.opened.is_over:
            self.opened.end(Invalid(CLOSED))
        _running.discard(self)
        self.ended.end()

    async def _serve(self, adapter: Adapter) -> None:
        self._token = trio.lowlevel.current_trio_token()
        if not self._is_wanted:  # `ask_to_end` came before the token
            return
        with self._work, log_for(adapter) as log:
            async with connect(adapter, log, for_other_threads=True) as self.connection:
                self.opened.end()
                await trio.sleep_forever()

    def ask_to_end(self) -> None:
        """This does not wait, so the garbage collector may call it, in any thread."""
        self._is_wanted = False
        if self._token and self.is_running:
            with suppress(trio.RunFinishedError):
                self._token.run_sync_soon(self._work.cancel)

    @property
    def is_running(self) -> bool:
        """Whether `ended` is still to come. In a forked worker it never is."""
        return self._pid == os.getpid() and bool(self._thread.ident) and not self.ended.is_over

    def join(self) -> None:
        """Wait for its end, and raise what it crashed with, if it did."""
        if self.is_running:
            self.ended.block()
        if self._thread.is_alive():
            self._thread.join()
        if self._crash:
            raise self._crash


def _close_all() -> None:
    threads = [thread for thread in _running.copy() if thread.is_running]
    for thread in threads:
        thread.ask_to_end()
    for thread in threads:
        thread.ended.block()


@cache
def _close_all_at_exit(pid: int) -> None:
    """Arranged once for each process."""
    atexit.register(_close_all)
    if "multiprocessing" in sys.modules:
        from multiprocessing import parent_process, util

        if parent_process():  # a forked worker skips `atexit`
            util.Finalize(None, _close_all, exitpriority=0)
