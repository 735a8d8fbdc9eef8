"""An engine's whole tree of processes on Windows, where a job object holds it.

Windows kills a job's processes when its last handle closes, which also happens when the bridge is killed.
"""

import ctypes
import subprocess
import sys
from contextlib import suppress
from ctypes import wintypes

import psutil

assert sys.platform == "win32"

_CREATE_SUSPENDED = 0x4
_PROCESS_SET_QUOTA_AND_TERMINATE = 0x101
_KILL_ON_JOB_CLOSE = 0x2000
_PROCESS_ID_LIST, _EXTENDED_LIMITS = 3, 9  # values of JOBOBJECTINFOCLASS
_PATIENCE = 2.0  # seconds for killed processes to go

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE


class _BasicLimits(ctypes.Structure):
    """JOBOBJECT_BASIC_LIMIT_INFORMATION."""

    _fields_ = (
        ("user_times", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("active_processes", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("classes", wintypes.DWORD * 2),
    )


class _ExtendedLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION."""

    _fields_ = (("basic", _BasicLimits), ("io", ctypes.c_uint64 * 6), ("memory", ctypes.c_size_t * 4))


class _ProcessIds(ctypes.Structure):
    """JOBOBJECT_BASIC_PROCESS_ID_LIST."""

    _fields_ = (("assigned", wintypes.DWORD), ("listed", wintypes.DWORD), ("ids", ctypes.c_size_t * 1024))


def _checked(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


class JobTree:
    """Starts an engine so that none of its processes can outlive the bridge."""

    def __init__(self, command: list[str], cwd: str | None, env: dict[str, str]) -> None:
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            cwd=cwd,
            env=env,
            # Suspended, it starts nothing before it is in the job. With no window, it misses our Ctrl-C.
            creationflags=_CREATE_SUSPENDED | subprocess.CREATE_NO_WINDOW,
        )
        assert self.process.stdin
        self.stdin = self.process.stdin
        self._job = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
        try:
            self._join_job()
            psutil.Process(self.process.pid).resume()
        except BaseException:
            with self.process:
                self.kill()
            raise

    def _join_job(self) -> None:
        limits = _ExtendedLimits(_BasicLimits(flags=_KILL_ON_JOB_CLOSE))
        size = ctypes.sizeof(limits)
        _checked(_kernel.SetInformationJobObject(self._job, _EXTENDED_LIMITS, ctypes.byref(limits), size))
        opened = _kernel.OpenProcess(_PROCESS_SET_QUOTA_AND_TERMINATE, False, self.process.pid)
        handle = wintypes.HANDLE(_checked(opened))
        try:
            _checked(_kernel.AssignProcessToJobObject(self._job, handle))
        finally:
            _kernel.CloseHandle(handle)

    def members(self) -> list[psutil.Process]:
        answer, found = _ProcessIds(), []
        size = ctypes.sizeof(answer)
        if self._job:  # with no handle, Windows would answer for the job that the bridge itself is in
            _kernel.QueryInformationJobObject(self._job, _PROCESS_ID_LIST, ctypes.byref(answer), size, None)
        for pid in answer.ids[: answer.listed]:
            with suppress(psutil.Error):
                found.append(psutil.Process(pid))
        return found

    def kill(self) -> list[str]:
        """Blocks until every process is dead, and gives the names of those that it killed. Call it once."""
        members, names = self.members(), []
        for member in members:
            names.append(f"process {member.pid}")
            with suppress(psutil.Error, OSError):  # a name is only for the log, and must not prevent the kill
                names[-1] = member.name()
        job, self._job = self._job, wintypes.HANDLE()
        _kernel.TerminateJobObject(job, 1)
        _kernel.CloseHandle(job)
        with suppress(OSError):
            self.process.kill()
        with suppress(psutil.Error):
            psutil.wait_procs(members, _PATIENCE)
        return [name for name in names if name.lower() != "conhost.exe"]  # Windows' own, for the console
