"""One host and one engine, joined through the core. Bytes and the time go in; nothing here does I/O."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from bridge.core.backend import Core
from bridge.core.engine_side import EngineSide, Experience, Failure
from bridge.core.host_side import QUIT_MS, Backend, HostSide
from bridge.link import MAX_LINE, EngineLink, Link, Pipe, Process, split_lines
from bridge.log import Log
from bridge.sei.host import SeiHost
from bridge.settings.adapter import Adapter
from bridge.settings.table import DIALECTS, Table, load_table
from bridge.timers import Timers

H = TypeVar("H", bound=HostSide)

_FIRST_LINE_WAIT = 1000  # a fatal error waits this long to learn which protocol to say it in


class Session:
    """After each call, `deadline` says when `tick` is due, and `status` whether the session is over."""

    def __init__(
        self,
        adapter: Adapter,
        host: Pipe,
        spawn: Callable[[], Process],
        log: Log,
        now: float,
        host_can_wait: bool = False,
        may_run_alone: bool = False,
    ) -> None:
        self._can_wait, self._alone = host_can_wait, may_run_alone
        self._printed = bytearray()
        self._stalled, self._lost, self._last = False, 0.0, now
        self._adapter, self._spawn, self._log = adapter, spawn, log
        self._timers = Timers(now)
        self._link = Link("host", host, log)
        self._engine: EngineSide
        self._core = Core(adapter, self._launch, self._timers, log)
        self._host: HostSide | None = None
        self.status: int | None = None
        if adapter.settings.host:
            self._speak(adapter.host_table)
        self._settle()

    @property
    def deadline(self) -> float:
        return self._timers.deadline + self._lost if self.wants_engine_data else float("inf")

    @property
    def _waits(self) -> bool:
        return self._can_wait and self._host is not None and not isinstance(self._host, SeiHost)

    @property
    def wants_host_data(self) -> bool:
        return not (self._waits and self._host and len(self._host._queue) > 1000)

    @property
    def wants_engine_data(self) -> bool:
        self._stalled = self._waits and self._link.pipe.backlog > 256 << 10
        return not self._stalled

    def _advance(self, now: float) -> float:
        if self._stalled:
            self._lost += now - self._last
        self._last = now
        return now - self._lost

    @property
    def shows_stderr(self) -> bool | None:
        return self._waits if self._host else self._alone or None

    def resume(self, now: float, paused_ms: float) -> None:
        if hasattr(self, "_engine"):
            self._engine.link.heard_at = now

    def tick(self, now: float) -> None:
        self._timers.now = now = self._advance(now)
        while self.status is None and self._timers.run_next():
            self._settle()

    def attach(self, make: Callable[[Backend, Link, Timers], H]) -> H:
        """Serve a host in this process, which makes calls rather than sending bytes."""
        self._timers.cancel(self._assume_sei)
        self._host = host = make(self._core, self._link, self._timers)
        self._settle()
        return host

    def host_call(self, now: float, method: Callable[..., None], *arguments: object) -> None:
        """Call a method of the attached host."""
        self._timers.now = now = self._advance(now)
        method(*arguments)
        self._settle()

    def host_data(self, now: float, data: bytes) -> None:
        self._timers.now = now = self._advance(now)
        too_long, whole = self._link.read(data)
        if not self._host and (too_long or whole.strip()):
            self._speak(dialect_of(whole, self._adapter.engine_table))
        if self._host:
            self._host.receive(too_long, whole)
            self._settle()

    def host_closed(self, now: float) -> None:
        self.host_data(now, b"\n" if self._link.lines.partial else b"")  # a last line may lack its LF
        if self.status is None and (self._host or not self._alone):
            (self._host or self._speak(None)).close()
            self._settle()

    def engine_data(self, now: float, data: bytes) -> None:
        self._timers.now = now = self._advance(now)
        link = self._engine.link
        link.heard_at = now
        if self._alone and not self._core.description:
            self._printed += data
        too_long, whole = link.read(data)
        if too_long:
            self._log.warning(f"skipped a line of over {MAX_LINE >> 20} MiB from the engine")
        if whole:
            self._engine.receive(split_lines(whole))
            if self._engine.events:
                self._settle()

    def engine_stderr(self, now: float, data: bytes) -> None:
        self._engine.link.heard_at = self._advance(now)
        self._engine.link.read_stderr(data)

    def engine_ended(self, now: float, status: int | None) -> None:
        """It has exited with this status, or with None, only closed its output."""
        engine = self._engine
        if self._alone and not self._core.description:
            self._link.write(bytes(self._printed))
            self.status = status
            return
        engine.link.status = status
        self.engine_data(now, b"\n" if engine.link.lines.partial else b"")
        if engine is self._engine and self.status is None:
            engine.events.append(Failure("closed its output" if status is None else "exited"))
            self._settle()

    def close(self) -> None:
        if self._host and not isinstance(self._host, SeiHost) and self.status == 0:
            process: Any = self._engine.link.process
            process.end = partial(process.end, busy_ms=self._core.settings.ready_ms)
            self._core.close(self._host.quit_ms)
            del process.end
        self._core.close(self._host.quit_ms if self._host else QUIT_MS)

    def _settle(self) -> None:
        if self._host:
            self._host.step()
            self.status = self._host.status
            self._core.tidy_up()
            return
        self._core.step()
        if self._core.failure and not self._timers.is_set(self._assume_sei):
            self._timers.after(_FIRST_LINE_WAIT, self._assume_sei)

    def _launch(self, experience: Experience) -> EngineSide:
        link = EngineLink(self._spawn(), self._log)
        if self._alone:
            self._log.skipped = lambda source, line: None  # type: ignore[method-assign]
        # Each protocol is imported only when it is spoken: lark alone is a tenth of our start-up.
        if self._adapter.engine_table:
            from bridge.legacy.engine import LegacyEngine

            self._engine = LegacyEngine(
                self._adapter, link, self._timers, experience, self._adapter.engine_table
            )
        else:
            from bridge.sei.engine import SeiEngine

            self._engine = SeiEngine(self._adapter, link, self._timers, experience)
        return self._engine

    def _assume_sei(self) -> None:
        self._speak(None)

    def _speak(self, table: Table | None) -> HostSide:
        self._timers.cancel(self._assume_sei)
        engine = self._adapter.engine_table
        self._host = host_side(table, self._core, self._link, self._timers, engine)
        self._host.can_wait = self._can_wait
        return self._host


def dialect_of(lines: bytes, own: Table | None = None) -> Table | None:
    """The dialect, shipped or `own`, whose handshake these lines begin with. The rest is SEI's to answer."""
    line = lines.lstrip().partition(b"\n")[0]
    if line.startswith(b"{"):
        return None
    words = line.decode("utf-8-sig", errors="replace").lower().split()
    for table in filter(None, [*map(load_table, DIALECTS), own]):
        hello = table.commands.hello.lower().split()
        if words[-len(hello) :] == hello:  # UCI says to skip unknown words before a command
            return table
    return None


def host_side(
    table: Table | None, backend: Backend, link: Link, timers: Timers, engine: Table | None = None
) -> HostSide:
    """For a host that speaks this dialect, or with None, SEI."""
    if not table:
        return SeiHost(backend, link, timers)
    from bridge.legacy.host import LegacyHost

    return LegacyHost(backend, link, timers, table, engine.games if engine else ())
