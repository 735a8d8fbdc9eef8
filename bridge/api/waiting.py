"""Waiting in a thread, under trio or under asyncio. It is all that differs between the forms of a call."""

import sys
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress

import trio

Wake = Callable[[], object]
Condition = Callable[[], object]

_LONGEST_WAIT = 0.1 if sys.platform == "win32" else None  # there, Ctrl-C does not interrupt a lock


class Waiters:
    """The threads and tasks that wait for something to change."""

    def __init__(self) -> None:
        self._wakes: set[Wake] = set()

    def wake(self) -> None:
        """Call this after each change. A waiter that is slow to run is still woken only once."""
        for wake in self._wakes.copy():
            self._wakes.discard(wake)
            wake()

    def block_until(self, is_ready: Condition) -> None:
        while not is_ready():
            event = threading.Event()
            self._wakes.add(event.set)
            try:
                if not is_ready():  # another thread may have made the change just now
                    event.wait(_LONGEST_WAIT)
            finally:
                self._wakes.discard(event.set)

    async def wait_until(self, is_ready: Condition) -> None:
        while not is_ready():
            wake, wait = _task_event()
            self._wakes.add(wake)
            try:
                if not is_ready():
                    await wait()
            finally:
                self._wakes.discard(wake)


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
