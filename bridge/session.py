"""One host and one engine, joined through the core. Bytes and the time go in; nothing here does I/O."""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any, TypeVar

from bridge.core.core import Core
from bridge.core.engine_side import EngineSide, Failure, Launch, Run
from bridge.core.host_side import Flow, HostSide
from bridge.core.supervisor import QUIT_MS
from bridge.legacy.lines.table import DIALECTS, Table, load_table
from bridge.link import MAX_LINE, EngineLink, Link, Pipe, Process, split_lines
from bridge.log import Log
from bridge.sei.host import SeiHost
from bridge.settings.adapter import Adapter
from bridge.timers import Timers

H = TypeVar("H", bound=HostSide[Any])

_FIRST_LINE_WAIT = 1000  # a fatal error waits this long to learn which protocol to say it in
_EXIT_WAIT = 1000  # `stockfish uci` greets as an engine would, and then exits
_MOST_HELD = 1 << 20


class Role(Enum):
    """What the program has shown itself to be. One with arguments, such as `bench`, may need no host."""

    UNKNOWN = auto()  # it has not greeted; its output is held, and it has no deadline
    GREETED = auto()  # its output is still held, since it may yet exit
    ENGINE = auto()  # it has stayed, or the host has spoken


class Session:
    """After each call, `deadline` says when `tick` is due, `flow` what to read, and `status` how it ended."""

    _engine: EngineSide  # of the newest process

    def __init__(
        self,
        adapter: Adapter,
        host: Pipe,
        spawn: Callable[[], Process],
        log: Log,
        now: float,
        host_can_wait: bool = False,
        may_run_alone: bool = False,
        launch: Launch | None = None,
        give_way: Callable[[], None] = lambda: None,
    ) -> None:
        """An engine that `may_run_alone` has arguments, such as `bench`, that may leave it no need of a host.

        `launch` makes the side of an engine that is no process. `give_way` lets another process run.
        """
        self._adapter, self._spawn, self._log, self._host_can_wait = adapter, spawn, log, host_can_wait
        self._timers = Timers(now)
        self._link = Link("host", host, log)
        self._link.give_way = give_way
        self._host: HostSide[Any] | None = None
        self._role = Role.UNKNOWN if may_run_alone else Role.ENGINE
        self._held = bytearray()
        self._input_has_ended = False
        self.status: int | None = None
        self.flow = Flow(shows_stderr=True if may_run_alone else None)
        self._make_side = launch or self._start_process
        self._core = Core(adapter, self._launch, self._timers, log)
        if adapter.settings.host:
            self._speak(adapter.host_table)
        self._settle()

    # Time.

    @property
    def deadline(self) -> float:
        return self._timers.deadline

    def resume(self, now: float, paused_ms: float) -> None:
        """The bridge has not run for so long. A clock has, so under one the pause is only a sign of life."""
        if self._core.has_deadline:
            self._timers.set_time(now)
            self._engine.link.heard_at = self._timers.now
        else:
            self._timers.leave_out(paused_ms, now)

    def tick(self, now: float) -> None:
        self._timers.set_time(now)
        if not self.flow.reads_engine:
            self._settle()  # the host may have caught up
        while self.status is None and self._timers.run_next():
            self._settle()

    # The host.

    def attach(self, make: Callable[[Core, Link, Timers], H]) -> H:
        """Serve a host in this process, which makes calls rather than sending bytes."""
        self._timers.cancel(self._assume_sei)
        self._host = host = make(self._core, self._link, self._timers)
        self._settle()
        return host

    def host_call(self, now: float, method: Callable[..., None], *arguments: object) -> None:
        """Call a method of the attached host, or of an engine side in this process."""
        self._timers.set_time(now)
        method(*arguments)
        self._settle()

    def host_data(self, now: float, data: bytes) -> None:
        self._timers.set_time(now)
        too_long, whole = self._link.read(data)
        if too_long or whole.strip():
            self._role, self._timers.is_paused = Role.ENGINE, not self.flow.reads_engine
            host = self._host or self._speak(dialect_of(whole, self._adapter.engine_table))
            host.receive(too_long, whole)
            self._settle()

    def host_closed(self, now: float) -> None:
        self.host_data(now, b"\n" if self._link.lines.partial else b"")  # a last line may lack its LF
        self._input_has_ended = True
        if self.status is None and self._role is Role.ENGINE:
            (self._host or self._speak(None)).close()
            self._settle()

    def _assume_sei(self) -> None:
        self._speak(None)

    def _speak(self, table: Table | None) -> HostSide[Any]:
        self._timers.cancel(self._assume_sei)
        if not table:
            self._host = SeiHost(self._core, self._link, self._timers)
            return self._host
        from bridge.legacy.host.side import LegacyHost

        self._host = LegacyHost(self._core, self._link, self._timers, table, self._adapter)
        self._host.can_wait = self._host_can_wait
        return self._host

    # The engine.

    def engine_data(self, now: float, data: bytes) -> None:
        self._timers.set_time(now)
        engine = self._engine
        engine.link.heard_at = self._timers.now
        if self._role is not Role.ENGINE:
            self._hold(data)
        too_long, whole = engine.link.read(data)
        if too_long:
            self._log.warning(f"skipped a line of over {MAX_LINE >> 20} MiB from the engine")
        if whole:
            engine.receive(split_lines(whole))
            if engine.events:
                self._settle()

    def _hold(self, data: bytes) -> None:
        self._held += data
        if len(self._held) > _MOST_HELD:  # no handshake is this long
            self._link.write(bytes(self._held))
            self._held.clear()

    def _stop_holding(self) -> None:
        if self._role is Role.GREETED:
            self._role, self.flow = Role.ENGINE, Flow()
            if self._input_has_ended:
                (self._host or self._speak(None)).close()

    def engine_stderr(self, now: float, data: bytes) -> None:
        self._timers.set_time(now)
        link = self._engine.link
        link.heard_at = self._timers.now
        link.read_stderr(data)

    def engine_ended(self, now: float, status: int | None) -> None:
        """It has exited with this status, or with None, only closed its output."""
        engine = self._engine
        engine.link.status = status
        if self._role is not Role.ENGINE:
            self._link.write(bytes(self._held))
            self.status = 1 if status is None else status if status >= 0 else 128 - status
            return
        self.engine_data(now, b"\n" if engine.link.lines.partial else b"")
        if engine is self._engine and self.status is None:
            engine.events.append(Failure("closed its output" if status is None else "exited"))
            self._settle()

    def engine_parting_words(self, data: bytes) -> None:
        """What it prints once the session has ended in good order. Empty `data` is the end of that."""
        link = self._engine.link
        whole = link.read(data or (b"\n" if link.lines.partial else b""))[1]
        if whole and self._host and self.status == 0:
            self._host.pass_on_parting_words(self._engine.parting_words(split_lines(whole)))

    def _launch(self, run: Run) -> EngineSide:
        self._engine = self._make_side(run)
        return self._engine

    def _start_process(self, run: Run) -> EngineSide:
        link, adapter = EngineLink(self._spawn(), self._log), self._adapter
        link.give_way = self._link.give_way
        # Each protocol is imported only when it is spoken: lark alone is a tenth of our start-up.
        if adapter.engine_table:
            from bridge.legacy.engine.side import LegacyEngine

            return LegacyEngine(adapter, link, run, adapter.engine_table)
        from bridge.sei.engine import SeiEngine

        return SeiEngine(link, run)

    # Both.

    def close(self) -> None:
        self._core.close(*(self._host.quit_ms if self._host else (QUIT_MS, 0)))

    def _settle(self) -> None:
        """Do all that follows from the last call."""
        if (host := self._host) and self._role is Role.ENGINE:
            host.step()
            self.status, self.flow = host.status, host.flow
            return
        core, timers = self._core, self._timers
        core.step()
        if self._role is Role.UNKNOWN:
            if core.description or core.failure:
                self._role = Role.GREETED
                timers.after(_EXIT_WAIT, self._stop_holding)
            timers.is_paused = self._role is Role.UNKNOWN
        elif self._role is Role.ENGINE and core.failure:
            timers.sooner(timers.now + _FIRST_LINE_WAIT, self._assume_sei)


def dialect_of(lines: bytes, engine: Table | None) -> Table | None:
    """The dialect that a host's first line greets, or else the engine's. None is SEI."""
    line = lines.decode("utf-8-sig", errors="replace").lstrip().partition("\n")[0]
    if line.startswith(("{", "[", '"')):
        return None
    words = line.lower().split()
    for table in filter(None, [engine, *map(load_table, DIALECTS)]):
        hello = table.commands.hello.lower().split()
        if words[-len(hello) :] == hello and not (table is engine and _has_a_shipped_greeting(table)):
            return table  # UCI says to skip unknown words before a command
    return load_table(engine.extends) if engine and _has_a_shipped_greeting(engine) else engine


def _has_a_shipped_greeting(table: Table) -> bool:
    """A table that changes a shipped dialect describes the engine. A host speaks that dialect as it is."""
    return bool(table.extends) and load_table(table.extends).commands.hello == table.commands.hello
