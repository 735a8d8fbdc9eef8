"""Time that is the engine's own, so that a busy machine is not held against it."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
import trio

Delays = dict[str, float]

_LEAST_SHARE = 0.1  # of the time that passes, so that every wait ends


def delays_of(pid: int) -> Delays:
    """The seconds that each thread, of ours and of this process tree, has waited for a processor.

    Only Linux tells. Elsewhere there are none.
    """
    processes = [psutil.Process()]
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        processes += [root, *root.children(recursive=True)]
    delays = {}
    for process in processes:
        with suppress(OSError):
            for thread in Path(f"/proc/{process.pid}/task").iterdir():
                delays[thread.name] = int((thread / "schedstat").read_text().split()[1]) / 1e9
    return delays


class Stopwatch:
    """Counts the time since it was made, less what was spent waiting for a processor."""

    def __init__(self, delays: Callable[[], Delays]) -> None:
        self._delays = delays
        self._before = delays()
        self._began = trio.current_time()

    def seconds(self) -> float:
        passed = trio.current_time() - self._began
        held_up = sum(delay - self._before.get(thread, 0) for thread, delay in self._delays().items())
        return max(passed - held_up, passed * _LEAST_SHARE)
