"""Time that is the engine's own, so that a busy machine is not held against it."""

from contextlib import suppress
from pathlib import Path

import psutil
import trio

_LEAST_SHARE = 0.1  # of the time that passes, so that every wait ends


def delays_of(pid: int) -> dict[tuple[int, int], float]:
    """The seconds that each thread, of ours and of this process tree, has waited for a processor.

    They go by process and thread. Only Linux tells. Elsewhere there are none.
    """
    processes = [psutil.Process()]
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        processes += [root, *root.children(recursive=True)]
    delays = {}
    for process in processes:
        with suppress(OSError):
            for thread in Path(f"/proc/{process.pid}/task").iterdir():
                nanoseconds = (thread / "schedstat").read_text().split()[1]
                delays[process.pid, int(thread.name)] = int(nanoseconds) / 1e9
    return delays


class Stopwatch:
    """Counts the time since it was made, less what was spent waiting for a processor."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._before = delays_of(pid)
        self._began = trio.current_time()

    def seconds(self) -> float:
        passed = trio.current_time() - self._began
        # A line passes through the processes in turn, but the threads of one wait side by side.
        held_up: dict[int, float] = {}
        for (process, thread), delay in delays_of(self._pid).items():
            added = delay - self._before.get((process, thread), 0)
            held_up[process] = max(added, held_up.get(process, 0))
        return max(passed - sum(held_up.values()), passed * _LEAST_SHARE)


def stop_ms_for(lag: float) -> int:
    """The setting for an engine whose move comes so many seconds late."""
    return round(round(1500 * lag, -1))
