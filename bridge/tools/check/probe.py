"""An engine spoken to directly, with nothing repaired, and the running of checks on it."""

from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, Generic, Literal, TypeVar

import trio
from msgspec import Struct, field

from bridge.link import EngineLink
from bridge.log import Log
from bridge.settings.adapter import Adapter
from bridge.shell.child import Child
from bridge.shell.spawn import spawn

T = TypeVar("T")
P = TypeVar("P", bound="Probe")

_KEPT_LINES = 14
_MAX_SHOWN = 300


class Broken(Exception):
    """The engine broke the rule; the message says how."""


class Inapplicable(Exception):
    """The check can say nothing about this engine."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Broken(otherwise)


class Probe:
    """One engine process. A subclass speaks one protocol to it."""

    def __init__(self, adapter: Adapter, nursery: trio.Nursery, log: Log) -> None:
        self.adapter = adapter
        self.exchange: deque[str] = deque(maxlen=_KEPT_LINES)
        self.spent = False  # whether the next check needs a new process
        self._inbox: deque[str] = deque(maxlen=10_000)
        self._news = trio.lowlevel.ParkingLot()
        self._over = False
        process = spawn(adapter.command, adapter.settings.cwd, adapter.settings.env)
        self.child = Child(process, self._heard, lambda data: self.link.read_stderr(data), self._ended)
        self.link: EngineLink = EngineLink(self.child, log)
        nursery.start_soon(self.child.run)

    async def open(self) -> None:
        """Bring the engine to where it can search."""
        raise NotImplementedError

    def is_chatter(self, line: str) -> bool:
        """Whether a line is one of the many that a search prints, of which the exchange shows the last."""
        return "info" in line

    def send(self, *lines: str, end: str = "\n") -> None:
        self.exchange.extend(f"> {line[:_MAX_SHOWN]}" for line in lines)
        self.link.write("".join(line + end for line in lines).encode())

    def _heard(self, data: bytes) -> None:
        for line in self.link.read(data)[1].decode(errors="replace").split("\n")[:-1]:
            self._inbox.append(line)
            if (
                self.is_chatter(line)
                and self.exchange
                and self.exchange[-1][0] == "<"
                and self.is_chatter(self.exchange[-1])
            ):
                self.exchange.pop()
            self.exchange.append(f"< {line[:_MAX_SHOWN]}")
        self._news.unpark_all()

    def _ended(self, status: int | None) -> None:
        self._over, self.link.status = True, status
        self._news.unpark_all()

    async def listen(self, match: Callable[[str], T | None], seconds: float) -> T | None:
        """The first thing that `match` makes of a line, or None once the time is up."""
        with trio.move_on_after(seconds):
            while True:
                while self._inbox:
                    if (found := match(self._inbox.popleft())) is not None:
                        return found
                require(not self._over, f"it ended: {self.link.postmortem(with_stdout=False)}")
                await self._news.park()
        return None

    async def exit_status(self, seconds: float) -> int | None:
        self.spent = True
        with trio.move_on_after(seconds):
            while not self._over:
                await self._news.park()
        return self.link.status


class Check(Struct, Generic[P]):
    name: str
    level: Literal["must", "should"]
    clause: str
    run: Callable[[P], Awaitable[None]]
    workaround: str | None = None
    unopened: bool = False  # it wants a new process, before any handshake


def collect(checks: list[Check[P]]) -> Callable[..., Callable[[Callable[[P], Awaitable[None]]], None]]:
    """A decorator that adds a function to these checks. Its name is the check's, its docstring the clause."""

    def decorator(
        level: Literal["must", "should"], **more: Any
    ) -> Callable[[Callable[[P], Awaitable[None]]], None]:
        def add(run: Callable[[P], Awaitable[None]]) -> None:
            checks.append(
                Check(run.__name__.strip("_").replace("_", "-"), level, run.__doc__ or "", run, **more)
            )

        return add

    return decorator


class Result(Struct):
    name: str
    level: str
    clause: str
    status: Literal["pass", "fail", "skip"]
    observed: str | None = None
    exchange: list[str] = field(default_factory=list)
    workaround: str | None = None


class Lab(Generic[P]):
    """Runs checks one by one. A process serves the next check only if it came through the last unharmed."""

    def __init__(self, start: Callable[[], P]) -> None:
        self.probe: P | None = None
        self._start = start

    async def run(self, check: Check[P]) -> Result:
        result = Result(check.name, check.level, check.clause, "pass")
        reused = self.probe and not self.probe.spent and not check.unopened
        if not reused:
            self.close()
        probe = self.probe = self.probe or self._start()
        probe.exchange.clear()
        try:
            if not reused and not check.unopened:
                await probe.open()
                probe.exchange.clear()
            await check.run(probe)
        except Inapplicable as reason:
            result.status, result.observed = "skip", str(reason)
        except Broken as fault:
            result.status, result.observed, result.workaround = "fail", str(fault), check.workaround
            result.exchange, probe.spent = list(probe.exchange), True
        return result

    def close(self) -> None:
        if self.probe:
            self.probe.child.end(grace_ms=0)
            self.probe = None


@asynccontextmanager
async def open_lab(start: Callable[[trio.Nursery], P]) -> AsyncIterator[Lab[P]]:
    async with trio.open_nursery() as nursery:
        lab = Lab(lambda: start(nursery))
        try:
            yield lab
        finally:
            lab.close()
