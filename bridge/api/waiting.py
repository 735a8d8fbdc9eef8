"""Waiting in a thread, under trio or under asyncio. It is all that differs between the forms of a call."""

import os
import threading
from collections.abc import Awaitable, Callable, Sized
from contextlib import suppress

import trio

from bridge.errors import Invalid

Wake = Callable[[], object]

ONE_PROCESS = "an engine belongs to the process that opened it, so let each worker open its own"
# Ctrl-C does not interrupt a lock on Windows, or anywhere if it comes just before the wait.
_LONGEST_WAIT = 0.1


def check_process(pid: int) -> None:
    """A forked worker has a copy of an engine, but nothing that runs it."""
    if pid != os.getpid():
        raise Invalid(ONE_PROCESS)


class Pending:
    """Something that ends once, well or with an error. Any number of threads and tasks may wait for that."""

    def __init__(self) -> None:
        self.is_over = False
        self._error: BaseException | None = None
        self._pid = os.getpid()
        self._wakes: set[Wake] = set()

    def end(self, error: BaseException | None = None) -> None:
        self._error, self.is_over = error, True
        self.wake()

    def wake(self) -> None:
        """Call this when there is news. A waiter that is slow to run is still woken only once."""
        for wake in self._wakes.copy():
            self._wakes.discard(wake)
            wake()

    def block(self, news: Sized = ()) -> None:
        """Return as soon as `news` holds something. Otherwise wait for the end, and raise its error."""
        check_process(self._pid)
        while not (self.is_over or news):
            asleep = threading.Lock()  # quicker than an event
            asleep.acquire()
            self._wakes.add(asleep.release)
            try:
                if not (self.is_over or news):  # another thread may have made the change just now
                    asleep.acquire(timeout=_LONGEST_WAIT)
            finally:
                self._wakes.discard(asleep.release)
        if self._error and not news:
            raise self._error

    async def wait(self, news: Sized = ()) -> None:
        """The same for a task. It always lets other tasks run."""
        check_process(self._pid)
        if self.is_over or news:
            await checkpoint()
        while not (self.is_over or news):
            wake, sleep = _task_event()
            self._wakes.add(wake)
            try:
                if not (self.is_over or news):
                    await sleep()
            finally:
                self._wakes.discard(wake)
        if self._error and not news:
            raise self._error


def _task_event() -> tuple[Wake, Callable[[], Awaitable[object]]]:
    """Under trio the engine runs in the task's own thread, and under asyncio in another."""
    if trio.lowlevel.in_trio_task():
        own = trio.Event()
        return own.set, own.wait
    import asyncio  # a program that gets here has imported it, and no other should pay for it

    loop, event = asyncio.get_running_loop(), asyncio.Event()

    def wake() -> None:
        with suppress(RuntimeError):  # the loop was closed with the task still waiting
            loop.call_soon_threadsafe(event.set)

    return wake, event.wait


async def checkpoint() -> None:
    """Let other tasks run, and a cancellation arrive."""
    if trio.lowlevel.in_trio_task():
        await trio.lowlevel.checkpoint()
    else:
        import asyncio

        await asyncio.sleep(0)


async def checkpoint_if_cancelled() -> None:
    """asyncio has no such thing: there a task hears of its cancellation when it next waits."""
    if trio.lowlevel.in_trio_task():
        await trio.lowlevel.checkpoint_if_cancelled()
