"""A thread that runs trio for one engine, for programs that block or run asyncio.

So the engine is looked after between calls, whatever the program does. A call crosses to the thread once
and its answer crosses back once; no task is started for it.
"""

import atexit
import os
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress
from functools import cache

import trio

from bridge.api.connection import Connection, connect, log_for
from bridge.api.waiting import Waiters
from bridge.settings.adapter import Adapter

_running: set["EngineThread"] = set()  # a forked worker has its parent's here too


class EngineThread:
    """Holds a connection open from `start` until `ask_to_end`."""

    def __init__(self, adapter: Adapter) -> None:
        self.waiters = Waiters()  # for `has_started` and `has_ended`
        self._pid = os.getpid()
        self._started: Future[Connection] = Future()
        self._closing = trio.Event()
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
            if self._started.done():
                self._crash = error
            else:
                self._started.set_exception(error)
        finally:
            _running.discard(self)
            self.waiters.wake()

    async def _serve(self, adapter: Adapter) -> None:
        with log_for(adapter) as log:
            async with connect(adapter, log, for_other_threads=True) as connection:
                self._started.set_result(connection)
                self.waiters.wake()
                await self._closing.wait()

    def has_started(self) -> bool:
        return self._started.done()

    def connection(self) -> Connection:
        """Once it has started: the connection, or the error that kept it from opening."""
        return self._started.result()

    def ask_to_end(self) -> None:
        """This does not wait, so the garbage collector may call it, in any thread."""
        if not self.has_ended():
            self._started.add_done_callback(self._end_connection)

    def _end_connection(self, started: Future[Connection]) -> None:
        if not started.exception():
            with suppress(trio.RunFinishedError):
                started.result().token.run_sync_soon(self._closing.set)

    def has_ended(self) -> bool:
        """Whether there is nothing to wait for. In a forked worker there never is."""
        if self._pid != os.getpid() or not self._thread.ident:
            return True
        return self.has_started() and self not in _running

    def join(self) -> None:
        """Once it has ended: let the thread go, and raise what it crashed with, if it did."""
        if self._thread.is_alive():
            self._thread.join()
        if self._crash:
            raise self._crash


def _close_all() -> None:
    threads = _running.copy()
    for thread in threads:
        thread.ask_to_end()
    for thread in threads:
        thread.waiters.block_until(thread.has_ended)


@cache
def _close_all_at_exit(pid: int) -> None:
    """Arranged once for each process."""
    atexit.register(_close_all)
    if "multiprocessing" in sys.modules:
        from multiprocessing import parent_process, util

        if parent_process():  # a forked worker skips `atexit`
            util.Finalize(None, _close_all, exitpriority=0)
