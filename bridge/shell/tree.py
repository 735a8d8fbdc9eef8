"""An engine's whole tree of processes on Linux and macOS: finding it, and ending it.

A wrapper can leave the process group (`timeout`, `setsid`) and lose its parent, so no one sign finds every
process. A process is the engine's if it is in the engine's group, has the engine's mark in its environment,
reads the engine's input pipe, or descends from one that does. A sign can be wrong, so whatever the signs say,
a process that is older than the watchdog, or is an ancestor of the bridge, is not the engine's.

The group's leader is a watchdog: a shell that sleeps on a pipe which only the bridge holds. If the bridge is
killed, that pipe closes and the shell runs this file as a script. So it imports nothing of the bridge's.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from math import inf
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

assert sys.platform != "win32"

_WATCHDOG = 'trap "" HUP INT TERM TTIN TTOU; read _; "$@" $$; kill -s KILL 0'
_KERNEL = 0  # macOS lists it as a process, while `getpgid` and `kill` take 0 to mean the caller
_PATIENCE = 2.0  # seconds for killed processes to go; freeing a large hash table takes a while

_living: set["Tree"] = set()
# A fork waits for this, so that it knows every pipe that it inherits, and no import is left half done.
_starting = threading.RLock()


def _if_possible() -> suppress:
    """Around a call about a process. psutil raises more than its own errors: `SystemError` on macOS."""
    return suppress(Exception)


class Family:
    """Knows an engine's processes by their signs, among those that could be the engine's at all."""

    def __init__(self, mark: str, pipe_inode: int, bridge: int, host: int, watchdog: int) -> None:
        """`host` is the bridge's parent. Its ancestors are found through it once the bridge is dead."""
        self._mark, self._pipe, self._watchdog = mark, f"pipe:[{pipe_inode}]", watchdog
        self._bridge, self._host = bridge, host
        self._began = inf  # the watchdog's `create_time()`
        self._strangers: set[int] = set()  # remembered, so that a second look is cheap

    def members(self, afresh: bool = False) -> "list[psutil.Process]":
        """Look `afresh` before sending a signal, since a stranger's number may have gone to a member."""
        with _starting:
            import psutil

        pids = set(psutil.pids())
        found, others = [], []
        for process in self._candidates(pids if afresh else pids - self._strangers):
            with _if_possible():
                if self._shows_a_sign(process):
                    found.append(process)
                else:
                    others.append((process.ppid(), process))
        for member in found:  # the list grows, and so takes in every generation
            children = (process for parent, process in others if parent == member.pid)
            found += [child for child in children if child.create_time() >= member.create_time()]
        self._strangers = pids - {member.pid for member in found}
        return found

    def _candidates(self, pids: set[int]) -> "list[psutil.Process]":
        """Those that are no older than the watchdog, and no ancestor of the bridge."""
        import psutil

        with _if_possible():  # each time, since setting the system's clock moves every such value
            self._began = psutil.Process(self._watchdog).create_time()
        candidates = []
        for pid in pids - {_KERNEL, self._watchdog} - _with_ancestors(os.getpid(), self._bridge, self._host):
            with _if_possible():
                if (process := psutil.Process(pid)).create_time() >= self._began:
                    candidates.append(process)
        return candidates

    def _shows_a_sign(self, process: "psutil.Process") -> bool:
        with _if_possible():
            if os.getpgid(process.pid) == self._watchdog:
                return True
        with _if_possible():  # only Linux has this folder
            if os.readlink(f"/proc/{process.pid}/fd/0") == self._pipe:
                return True
        with _if_possible():
            return self._mark in process.environ()
        return False

    def kill(self) -> list[str]:
        """Gives their names once all are dead. One may start another as it dies, so it looks again."""
        with _starting:
            import psutil

        dying: set[psutil.Process] = set()
        names: dict[int, str] = {}
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            known, dying = dying.union(self.members(afresh=not dying)), set()
            for process in filter(_is_alive, known):
                name = f"process {process.pid}"
                with _if_possible():
                    name = process.name()
                with _if_possible():
                    process.kill()  # which psutil refuses if the number has gone to another process
                    names[process.pid] = name
                    dying.add(process)
            if not dying:
                break
            time.sleep(0.002)
        return list(names.values())


def _with_ancestors(*pids: int) -> set[int]:
    import psutil

    known: set[int] = set()
    for pid in pids:
        with _if_possible():
            while pid not in known:
                known.add(pid)
                pid = psutil.Process(pid).ppid()
    return known


def _is_alive(process: "psutil.Process") -> bool:
    import psutil

    with _if_possible():
        # Linux shows a zombie as soon as the first thread has gone.
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    return False


class Tree:
    """Starts an engine so that none of its processes can outlive the bridge."""

    def __init__(self, command: list[str], cwd: str | None, env: dict[str, str]) -> None:
        mark = f"SEI_BRIDGE_{os.urandom(8).hex()}"  # a name of its own, since one bridge can run another
        with _starting, ExitStack() as always, ExitStack() as on_failure:
            reading, writing = os.pipe()
            always.callback(os.close, reading)
            self.stdin = on_failure.enter_context(open(writing, "wb", buffering=0))
            numbers = os.fstat(reading).st_ino, os.getpid(), os.getppid()
            script = [sys.executable, "-P", os.path.abspath(__file__), mark, *map(str, numbers)]
            self._watchdog = subprocess.Popen(
                ["/bin/sh", "-c", _WATCHDOG, "sei-bridge-watchdog", *script],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                process_group=0,
            )
            on_failure.callback(self._dismiss_watchdog)
            self.process = subprocess.Popen(
                command,
                stdin=reading,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                cwd=cwd,
                env=env | {mark: "1"},
                process_group=self._watchdog.pid,  # not ours, so Ctrl-C reaches the bridge alone
            )
            on_failure.pop_all()
            self._family = Family(mark, *numbers, self._watchdog.pid)
            _living.add(self)

    def members(self, afresh: bool = False) -> "list[psutil.Process]":
        return self._family.members(afresh)

    def kill(self) -> list[str]:
        """Blocks until every process is dead, and gives the names of those that it killed. Call it once."""
        try:
            return self._family.kill()
        finally:
            with suppress(OSError):
                self.process.kill()
            self._dismiss_watchdog()
            _living.discard(self)

    def disown(self) -> None:
        """In a forked process: let go of the pipes whose end tells the engine and its watchdog of ours."""
        with open(os.devnull, "wb") as nowhere:
            for pipe in (self.stdin, self._watchdog.stdin):
                if pipe and not pipe.closed:
                    # Closing would free the number, which the parent's objects here still hold.
                    os.dup2(nowhere.fileno(), pipe.fileno(), inheritable=False)

    def _dismiss_watchdog(self) -> None:
        with self._watchdog, suppress(OSError):
            os.killpg(self._watchdog.pid, signal.SIGKILL)


@contextmanager
def all_suspended() -> Iterator[None]:
    """Stop every engine for a while. The watchdogs stay awake, in case we are killed meanwhile."""
    members = [member for tree in list(_living) for member in tree.members(afresh=True)]
    for member in members:
        with _if_possible():
            member.suspend()
    try:
        yield
    finally:
        for member in reversed(members):
            with _if_possible():
                member.resume()


def _after_fork_in_child() -> None:
    _starting.release()
    while _living:
        _living.pop().disown()


os.register_at_fork(
    before=_starting.acquire, after_in_parent=_starting.release, after_in_child=_after_fork_in_child
)

if __name__ == "__main__":
    Family(sys.argv[1], *map(int, sys.argv[2:])).kill()
