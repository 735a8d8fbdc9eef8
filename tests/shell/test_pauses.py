"""Time in which the bridge did not run is nobody's silence, and Ctrl-Z suspends the engine too."""

import signal
import subprocess
import time
from contextlib import contextmanager

import psutil
import pytest

from tests.shell.scripted import engine
from tests.support.hosts import PATIENCE, all_gone, bridge
from tests.support.processes import WRAPPERS, running_in, wait_until

pytestmark = pytest.mark.slow


@contextmanager
def job(folder, command, flags=()):
    """A bridge in a process group of its own, as a shell starts it, and its engine's processes."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        bridge("uci", *command, flags=flags), **pipes, bufsize=0, process_group=0
    ) as process:
        try:
            process.stdin.write(b"uci\nisready\n")
            assert b"readyok\n" in process.stdout
            yield process, [each for each in running_in(folder) if each.pid != process.pid]
        finally:
            process.kill()


def stopped(*processes):
    return [psutil.Process(each.pid).status() == psutil.STATUS_STOPPED for each in processes]


def analyst(folder):
    return engine(folder, go="reach('searching')", stop="print('bestmove a2a3', flush=True)")


@pytest.mark.parametrize("wrapper", ["plain", "setsid in a script"])
def test_ctrl_z_suspends_the_whole_engine_and_fg_continues_it(wrapper, tmp_path):
    with job(tmp_path, WRAPPERS[wrapper] + analyst(tmp_path)) as (process, engines):
        process.stdin.write(b"position startpos\ngo infinite\n")
        wait_until((tmp_path / "searching").exists)
        for _ in range(2):
            process.send_signal(signal.SIGTSTP)
            wait_until(lambda: all(stopped(process, *engines)))
            process.send_signal(signal.SIGCONT)
            wait_until(lambda: not any(stopped(process, *engines)))
        stdout, stderr = process.communicate(b"stop\nquit\n", PATIENCE)
        assert engines and b"bestmove a2a3" in stdout and b"restarting" not in stderr


def test_a_bridge_that_is_killed_while_suspended_leaves_nothing(tmp_path):
    with job(tmp_path, analyst(tmp_path)) as (process, engines):
        process.send_signal(signal.SIGTSTP)
        wait_until(lambda: all(stopped(process, *engines)))
        process.kill()
        assert all_gone(engines)


def test_a_suspension_does_not_use_up_the_time_to_save(tmp_path):
    saving = "reach('quit')\nfor _ in range(20): time.sleep(0.05)\nreach('saved')"
    with job(tmp_path, engine(tmp_path, quit=saving)) as (process, _):
        process.terminate()
        wait_until((tmp_path / "quit").exists)
        process.send_signal(signal.SIGTSTP)
        wait_until(lambda: all(stopped(process)))
        time.sleep(4)
        assert not (tmp_path / "saved").exists()
        process.send_signal(signal.SIGCONT)
        process.wait(PATIENCE)
        assert (tmp_path / "saved").exists()


def test_an_engine_that_was_frozen_with_the_bridge_is_not_replaced(tmp_path):
    with job(tmp_path, analyst(tmp_path), flags=["--set=ready_ms=4000"]) as (process, engines):
        process.stdin.write(b"position startpos\ngo infinite\n")
        wait_until((tmp_path / "searching").exists)
        time.sleep(2.5)  # until the bridge has seen it idle
        for each in (process, *engines):
            each.send_signal(signal.SIGSTOP)
        time.sleep(5)
        for each in (*engines, process):
            each.send_signal(signal.SIGCONT)
        time.sleep(1.5)
        stdout, stderr = process.communicate(b"stop\nquit\n", PATIENCE)
        assert b"bestmove a2a3" in stdout and b"restarting" not in stderr
