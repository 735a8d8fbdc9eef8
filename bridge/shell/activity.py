"""Whether an engine's processes are at work. Finding them means a look at every process of the machine."""

import sys
from contextlib import suppress
from typing import TYPE_CHECKING

import trio

from bridge.shell.errand import Errand
from bridge.shell.spawn import Tree

if TYPE_CHECKING:
    import psutil  # slow to import, and only a silent engine needs it


class CpuMeter:
    """Reads the CPU time of the processes that it knows, and has a thread look for new ones."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._members: list[psutil.Process] | None = None
        self._zero = 0.0  # what they had used when they were first found
        self._first_asked: float | None = None
        self._asked = trio.Event()

    def read_ms(self) -> float:
        """Counts from the first reading."""
        self._asked.set()
        if self._members is not None:
            return _cpu_ms(self._members) - self._zero
        # Until its processes are found, it counts as busy: we would rather wait than restart a sound engine.
        now = trio.current_time()
        if self._first_asked is None:
            self._first_asked = now
        return (now - self._first_asked) * 1000

    async def run(self) -> None:
        while True:
            await self._asked.wait()
            await Errand(self._find_members).finish()
            self._asked = trio.Event()

    def _find_members(self) -> None:
        members = self._tree.members()
        if self._members is None:
            self._zero = _cpu_ms(members)
        self._members = members


class WorkMeter:
    """Tells whether an engine computes, reads, writes, or is in the middle of writing a file."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._totals = (0.0, 0)
        self._has_worked = False

    async def has_worked(self) -> bool:
        """Since this was last asked."""
        await Errand(self._look).finish()
        return self._has_worked

    def _look(self) -> None:
        members = self._tree.members()
        earlier, self._totals = self._totals, (_cpu_ms(members), sum(map(_io_calls, members)))
        self._has_worked = self._totals != earlier or any(map(_is_writing, members))


def _cpu_ms(members: "list[psutil.Process]") -> float:
    seconds = 0.0
    for process in members:
        with suppress(Exception):  # psutil raises more than its own errors
            times = process.cpu_times()
            if process.is_running():  # or else its number may have gone to a stranger
                seconds += times.user + times.system + times.children_user + times.children_system
    return seconds * 1000


def _io_calls(process: "psutil.Process") -> int:
    import psutil

    if count := getattr(process, "io_counters", None):  # macOS has none
        with suppress(psutil.Error, OSError):
            calls = count()
            return int(calls.read_count + calls.write_count)
    return 0


def _is_writing(process: "psutil.Process") -> bool:
    """A slow disk, or a sleep between two writes, shows in no counter. Only Linux tells a file's mode."""
    import psutil

    if sys.platform == "linux":
        with suppress(psutil.Error, OSError):
            is_open = any(file.mode != "r" for file in process.open_files())
            return is_open or process.status() == psutil.STATUS_DISK_SLEEP
    return False
