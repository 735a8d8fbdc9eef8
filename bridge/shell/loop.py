"""Calls that are made when a descriptor is readable, or when a time has come.

Waking a trio task costs about as much as translating a line, and a move takes some eight wake-ups. So `run`
and `serve` wait in a selector that makes these calls itself. trio is its guest, and still owns the tasks,
cancellation and signals. In a program's own trio, and on Windows, a task waits and makes the same calls.

So a call may run outside any task, and shortly after its task was cancelled. An exception that it raises
comes out in that task.
"""

import os
import selectors
import sys
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import closing
from functools import partial
from math import inf
from typing import Any, TypeVar

import trio

T = TypeVar("T")

_ALARM_SLACK = 1.0  # seconds; a little early, a sleeping task costs less than moving it for every line
_LONGEST_WAIT = 86_400.0  # seconds; a selector's timeout overflows after some weeks

_loop = trio.lowlevel.RunVar["_Loop | None"]("loop", default=None)


async def call_when_readable(fd: int, read: Callable[[], bool]) -> None:
    """Call `read` whenever there is something to read, until it gives False."""
    if loop := _loop.get():
        await loop.call_when_readable(fd, read)
        return
    await trio.lowlevel.wait_readable(fd)
    while read():
        await trio.lowlevel.wait_readable(fd)


class Alarm:
    """Rings when it starts to run, and then whenever its deadline has come. It may ring sooner.

    What is readable by then is read first. If the machine held us up, the engine's move may be waiting,
    and it is better than a fallback.
    """

    def __init__(self, on_ring: Callable[[], None]) -> None:
        self.deadline = -inf  # in trio's seconds
        self._on_ring = on_ring
        # These two are used only where a task waits.
        self._sleep: trio.CancelScope | None = None
        self._wakes_at = inf

    def set(self, deadline: float) -> None:
        self.deadline = deadline
        if self._sleep and not self._wakes_at <= deadline <= self._wakes_at + _ALARM_SLACK:
            self._sleep.deadline = self._wakes_at = deadline

    def ring(self) -> None:
        self.deadline = inf
        self._on_ring()

    async def run(self) -> None:
        """It rings only while this runs, which is until it is cancelled."""
        if loop := _loop.get():
            await loop.ring_when_due(self)
            return
        while True:
            self.ring()
            self._wakes_at = self.deadline
            with trio.CancelScope(deadline=self.deadline) as self._sleep:
                await trio.sleep_forever()
            # In one round trio finds what is readable, and by the end of the next it has been read.
            await trio.lowlevel.checkpoint()
            await trio.lowlevel.checkpoint()


class _Call:
    """A call that the loop repeats for a waiting task, until it gives False or raises an exception."""

    def __init__(self, call: Callable[[], bool], unregister: Callable[[], object]) -> None:
        self._call, self._unregister = call, unregister
        self._is_wanted = True
        self._over = trio.Event()
        self._error: Exception | None = None

    def make(self) -> None:
        try:
            if self._is_wanted and self._call():
                return
        except Exception as error:
            self._error = error
        self._withdraw()
        self._over.set()

    def _withdraw(self) -> None:
        if self._is_wanted:
            self._is_wanted = False
            self._unregister()

    async def wait(self) -> None:
        try:
            await self._over.wait()
        finally:
            self._withdraw()
            if self._error:
                raise self._error


class _Loop:
    """The host loop of trio's guest mode."""

    def __init__(self) -> None:
        self._selector = selectors.DefaultSelector()
        self._alarms: dict[Alarm, Callable[[], None]] = {}
        self._steps: deque[Callable[[], object]] = deque()  # trio's, each announced by a byte in the pipe
        self._announced, self._announce = os.pipe()
        self._selector.register(self._announced, selectors.EVENT_READ, self._step_trio)

    async def call_when_readable(self, fd: int, read: Callable[[], bool]) -> None:
        call = _Call(read, partial(self._selector.unregister, fd))
        self._selector.register(fd, selectors.EVENT_READ, call.make)
        await call.wait()

    async def ring_when_due(self, alarm: Alarm) -> None:
        def ring() -> bool:
            alarm.ring()
            return True

        call = _Call(ring, partial(self._alarms.pop, alarm))
        self._alarms[alarm] = call.make
        await call.wait()

    def _step_trio_soon(self, step: Callable[[], object]) -> None:
        self._steps.append(step)
        os.write(self._announce, b".")

    def _step_trio(self) -> None:
        os.read(self._announced, 1)
        self._steps.popleft()()

    def run(self, main: Callable[[], Awaitable[T]]) -> T:
        async def guest() -> T:
            _loop.set(self)
            return await main()

        outcomes: list[Any] = []
        trio.lowlevel.start_guest_run(
            guest, run_sync_soon_threadsafe=self._step_trio_soon, done_callback=outcomes.append
        )
        seconds = trio.lowlevel.current_clock().current_time
        while not outcomes:
            now, timeout = seconds(), _LONGEST_WAIT
            for alarm in self._alarms:
                timeout = min(timeout, alarm.deadline - now)
            for key, _ in self._selector.select(max(timeout, 0)):
                key.data()
            if timeout <= 0:  # due before this reading, so nothing that came in time is still unread
                self._ring(now)
        result: T = outcomes[0].unwrap()
        return result

    def _ring(self, now: float) -> None:
        for alarm, ring in list(self._alarms.items()):
            if alarm.deadline <= now:
                ring()

    def close(self) -> None:
        self._selector.close()
        os.close(self._announced)
        os.close(self._announce)


def run_in_loop(main: Callable[[], Awaitable[T]]) -> T:
    """Like `trio.run`, for a command that passes a game's lines on."""
    if sys.platform == "win32":  # no selector there can wait for a pipe
        return trio.run(main)
    with closing(_Loop()) as loop:
        return loop.run(main)
