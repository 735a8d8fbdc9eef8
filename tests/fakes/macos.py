"""A `sitecustomize` that shows real processes to psutil as macOS would.

The table holds only the processes that one test has marked, so even a broken bridge can harm no others.
"""

import os

import psutil

MARK = "TEST_PROCESS_TABLE"
_pids, _Process = psutil.pids, psutil.Process


def _environ(pid):
    try:
        return _Process(pid).environ()
    except psutil.Error:
        return {}


def pids():
    return [0, *(pid for pid in _pids() if _environ(pid).get(MARK) == os.environ[MARK])]


class Kernel:
    pid = 0

    def ppid(self):
        return 0

    def create_time(self):
        return psutil.boot_time()

    def __getattr__(self, name):
        raise psutil.AccessDenied(0)


class Process(_Process):
    def __new__(cls, pid=None):
        return Kernel() if pid == 0 else super().__new__(cls)

    def ppid(self):
        parent = super().ppid()
        return parent if parent in pids() else 0

    def environ(self):
        if "UNREADABLE" in (variables := super().environ()):
            raise SystemError("<built-in function proc_environ> returned a result with an exception set")
        return variables


psutil.pids, psutil.Process = pids, Process
