"""An engine spoken to directly, with nothing repaired, and the ways to wait for it.

A wait is for the first thing that a `match` function makes of a line. Times are in seconds.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from math import ceil
from typing import Literal, TypeVar

import trio

from bridge.core.signs import Signs
from bridge.link import EngineLink, split_lines
from bridge.log import Log
from bridge.model import Description
from bridge.settings.adapter import Adapter
from bridge.shell.child import Child
from bridge.shell.spawn import spawn
from bridge.tools.check.stopwatch import Stopwatch
from bridge.tools.check.verdicts import Broken, Findings, Silent, Unflushed

T = TypeVar("T")
Match = Callable[[str], T | None]
# Of a run of "info" lines, a finding shows the last. An "echo" only answers the probe's own prodding.
LineKind = Literal["info", "echo", "other"]

STILL_THINKING = "it is still thinking, and may only be slow"
_KEPT_LINES = 14
_MAX_SHOWN = 300
_LOOK = 0.5  # between two looks for a sign of life; any sooner, one tick of CPU time would pass for work
_PATIENCE = 2


class Ended(Broken):
    """The engine's process has ended."""


class Probe(ABC):
    """One engine process. A subclass speaks one protocol to it."""

    description: Description  # once it is greeted

    def __init__(self, adapter: Adapter, log: Log, findings: Findings, nursery: trio.Nursery) -> None:
        self.adapter, self.findings = adapter, findings
        self.settings = adapter.settings
        self.exchange: deque[str] = deque(maxlen=_KEPT_LINES)
        self.greeted = self.opened = self.searching = False
        self.spent = False  # whether the next check needs a new process
        self._inbox: deque[str] = deque(maxlen=10_000)
        self._news = trio.lowlevel.ParkingLot()
        self._last_was_info = self._over = False
        tree = spawn(adapter.command, adapter.settings.cwd, adapter.settings.env)
        self.pid = tree.process.pid
        self.child = Child(tree, self._heard, lambda data: self.link.read_stderr(data), self._ended)
        self.link: EngineLink = EngineLink(self.child, log)
        nursery.start_soon(self.child.run)

    async def say_hello(self) -> None:
        """Only see that it speaks this protocol."""
        await self.greet()

    @abstractmethod
    async def greet(self) -> None:
        """Go through the handshake, and set `greeted`."""

    @abstractmethod
    async def open(self) -> None:
        """Bring a greeted engine to where it searches at its usual speed, and set `opened`."""

    @abstractmethod
    def kind_of(self, line: str) -> LineKind: ...

    def send(self, *lines: str, end: str = "\n") -> None:
        self.exchange.extend(f"> {line[:_MAX_SHOWN]}" for line in lines)
        self._last_was_info = False
        self.link.write("".join(line + end for line in lines).encode(errors="surrogateescape"))

    def _heard(self, data: bytes) -> None:
        _, whole = self.link.read(data)
        for line in split_lines(whole) if whole else ():
            self._inbox.append(line)
            kind = self.kind_of(line)
            if kind == "echo":
                continue
            if kind == "info" and self._last_was_info and self.exchange:
                self.exchange.pop()
            self.exchange.append(f"< {line[:_MAX_SHOWN]}")
            self._last_was_info = kind == "info"
            self.link.heard_at = 1000 * trio.current_time()
        self._news.unpark_all()

    def _ended(self, status: int | None) -> None:
        self._over, self.link.status = True, status
        self._news.unpark_all()

    def patience(self, step: str = "move") -> float:
        """How long a silence is too long, given how slow the engine has been at this step."""
        return _PATIENCE + 3 * self.findings.slowest.get(step, 0)

    async def listen(self, match: Match[T], seconds: float) -> T | None:
        """Wait by the clock on the wall."""
        with trio.move_on_after(seconds):
            while True:
                while self._inbox:
                    if (found := match(self._inbox.popleft())) is not None:
                        return found
                if self._over:
                    raise Ended(f"it ended: {self.link.postmortem(with_stdout=False)}")
                await self._news.park()
        return None

    async def listen_fairly(self, match: Match[T], seconds: float) -> T | None:
        """Wait for so much of the engine's own time."""
        watch, left = Stopwatch(self.pid), seconds
        while (found := await self.listen(match, max(left, 0.01))) is None and left > 0:
            left = seconds - watch.seconds()
        return found

    async def listen_until(self, match: Match[T], deadline: float, slack: float) -> T | None:
        """Wait for a deadline that the engine knows, and then for some `slack` of its own time."""
        found = await self.listen(match, deadline)
        return await self.listen_fairly(match, slack) if found is None else found

    async def listen_while_alive(self, match: Match[T], silence: float, most: float) -> T | None:
        """Wait while it prints or computes, up to `most`. So much `silence` is a fault."""
        began = trio.current_time()
        signs = Signs(self.link, 1000 * began)
        found = await self.listen(match, _LOOK)  # most answers come now, and need no stopwatch
        while found is None:
            now = trio.current_time()
            if signs.is_idle(1000 * now) and now >= signs.last_at / 1000 + silence:
                raise Silent(f"no sign of life for {silence:.0f} s")
            if now >= began + max(most, silence + _LOOK):
                break
            found = await self.listen_fairly(match, _LOOK)
        return found

    async def await_step(self, match: Match[T], step: str, awaited: str, first_ms: int) -> T:
        """Wait for an answer that is due but has no deadline.

        The first time at a step, the engine may be silent for `first_ms`. After that its pace is known.
        """
        slowest = self.findings.slowest
        silence, most = first_ms / 1000, self.settings.ready_ms / 1000
        if step in slowest:
            silence, most = self.patience(step), 5 * self.patience(step)
        began = trio.current_time()
        try:
            found = await self.listen_while_alive(match, silence, most)
        except Silent as fault:
            await self._look_for_unflushed(match, awaited)
            fix = "handshake_ms = 60000" if step == "handshake" else None
            raise Silent(f"no {awaited}, and {fault}", fix) from None
        took = trio.current_time() - began
        if found is None:
            await self._look_for_unflushed(match, awaited)
            fix = None if step in slowest else f"ready_ms = {5 * self.settings.ready_ms}"
            raise Broken(f"no {awaited} within {took:.0f} s, though it was busy", fix)
        slowest[step] = max(took, slowest.get(step, 0))
        return found

    def ask_to_exit(self) -> None:
        self.spent = True
        self.child.close_input()

    async def _look_for_unflushed(self, match: Match[T], awaited: str) -> None:
        """A program's buffers are written out when it exits, so an answer that comes just then was in one."""
        self.ask_to_exit()
        try:
            answer = await self.listen_fairly(match, _LOOK)
        except Broken:
            return
        if answer is not None and await self.exit_status(_LOOK) is not None:
            raise Unflushed(f"its {awaited} came only when it exited")

    def handshake_ms_needed(self) -> int | None:
        """A longer `handshake_ms`, if the engine came near the present one."""
        needed = 1000 * ceil(2 * self.findings.slowest.get("handshake", 0))
        return needed if needed > self.settings.handshake_ms else None

    def handshake_advice(self) -> str | None:
        needed = self.handshake_ms_needed()
        return f"handshake_ms = {needed}" if needed else None

    async def exit_status(self, seconds: float) -> int | None:
        """None if it is still running after so much of its own time."""
        self.spent = True
        try:
            await self.listen_fairly(lambda _: None, seconds)
        except Ended:
            return self.link.status
        return None
