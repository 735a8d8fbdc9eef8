"""The engine processes of one session."""

from collections.abc import Callable

import trio

from bridge.core.host_side import Flow
from bridge.core.supervisor import QUIT_MS
from bridge.log import Log
from bridge.settings.adapter import Adapter
from bridge.shell.child import Child
from bridge.shell.spawn import Tree, spawn
from bridge.shell.stderr import StderrCopy


class Engines:
    """A session's processes. Cancellation does not reach them, so each gets the grace that it was given."""

    def __init__(
        self,
        adapter: Adapter,
        log: Log,
        nursery: trio.Nursery,
        started: Tree | None,
        stderr: StderrCopy | None,
    ) -> None:
        self._adapter, self._log, self._nursery = adapter, log, nursery
        self._started, self._stderr = started, stderr
        self._running: set[Child] = set()
        self._is_read = True
        self._one_has_gone = trio.lowlevel.ParkingLot()

    def start(
        self,
        on_stdout: Callable[[bytes], None],
        on_stderr: Callable[[bytes], None],
        on_end: Callable[[int | None], None],
    ) -> Child:
        def heard_stderr(data: bytes) -> None:
            if self._stderr:
                self._stderr.write(data)
            if not child.ended:
                on_stderr(data)

        settings = self._adapter.settings
        tree = self._started or spawn(self._adapter.command, settings.cwd, settings.env)
        self._started = None
        child = Child(tree, on_stdout, heard_stderr, on_end)
        child.set_reading(self._is_read)
        self._running.add(child)
        self._nursery.start_soon(self._run, child)
        return child

    def follow(self, flow: Flow) -> None:
        """Do as the session now wants."""
        self._is_read = flow.reads_engine
        for child in self._running:
            child.set_reading(self._is_read)
        if self._stderr:
            self._stderr.set_shown(flow.shows_stderr)

    async def wait(self) -> None:
        """Until those that were told to end have gone."""
        while any(child.ended for child in self._running):
            await self._one_has_gone.park()

    def hurry(self) -> None:
        """The bridge itself has to end, so even an engine that is still at work has only the usual grace."""
        for child in self._running:
            child.end(grace_ms=QUIT_MS if child.ended else 0)

    async def _run(self, child: Child) -> None:
        try:
            with trio.CancelScope(shield=True):
                await child.run()
        finally:
            self._running.remove(child)
            self._one_has_gone.unpark_all()
        if child.killed:
            self._log_the_kill(child)

    def _log_the_kill(self, child: Child) -> None:
        if child.exited.is_set():
            self._log.warning("killed the processes that the engine left behind", processes=child.killed)
        elif child.waited_ms:
            why = f"it had not exited after {child.waited_ms / 1000:.1f} s"
            self._log.warning(f"killed the engine: {why}", processes=child.killed)
        else:  # the session has said why it gave the engine up
            self._log.info("killed the engine", processes=child.killed)
