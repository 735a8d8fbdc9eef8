"""An engine that is still at work after `quit` is waited for, and a kill is logged."""

import os
import signal
import subprocess
import sys

import psutil
import pytest
import trio

from bridge.shell.child import Child
from bridge.shell.spawn import spawn
from tests.shell.scripted import engine
from tests.support import ROOT
from tests.support.hosts import PATIENCE, Peer, all_gone, bridge
from tests.support.processes import running_in, stubborn, wait_until

pytestmark = pytest.mark.slow

FOR_A_WHILE = "until = time.monotonic() + 2\nwhile time.monotonic() < until:\n    "
WORK = {
    "computing": FOR_A_WHILE + "pass",
    "printing": FOR_A_WHILE + "print('.', flush=True); time.sleep(0.1)",
    "writing": FOR_A_WHILE + "open(folder + '/book', 'a').write('.'); time.sleep(0.1)",
    "waiting with its file open": "book = open(folder + '/book', 'w'); time.sleep(2)",
}


def test_an_engine_may_sleep_for_four_seconds_before_it_saves(tmp_path):
    with Peer(bridge("uci", *engine(tmp_path, quit="time.sleep(4); reach('saved')"))) as gui:
        gui.send("uci", "isready", "quit")
        assert gui.finish() == 0 and (tmp_path / "saved").exists() and "killed" not in gui.stderr


@pytest.mark.parametrize(
    ("work", "busy_ms", "saved"),
    [*((work, 60_000, True) for work in WORK), ("computing", 1000, False), ("nothing", 60_000, False)],
)
def test_after_its_grace_only_an_engine_at_work_is_waited_for(work, busy_ms, saved, tmp_path, monkeypatch):
    monkeypatch.setattr("bridge.shell.child._LONGEST_REST_MS", 800)

    async def main():
        command = engine(tmp_path, quit=WORK.get(work, "time.sleep(5)") + "\nreach('saved')")
        greeted = trio.Event()
        child = Child(spawn(command), lambda _: greeted.set(), print, print)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(child.run)
            child.write(b"uci\n")
            await greeted.wait()
            child.end(grace_ms=100, busy_ms=busy_ms)
        return child.killed

    assert bool(trio.run(main)) != saved and (tmp_path / "saved").exists() == saved


def test_ready_ms_limits_the_wait_and_the_kill_is_logged(tmp_path):
    command = bridge("uci", *engine(tmp_path, quit="while True: pass"), flags=["--set=ready_ms=4000"])
    with Peer(command) as gui:
        gui.send("uci", "isready", "quit")
        assert gui.finish() == 0 and "killed the engine" in gui.stderr and not running_in(tmp_path)


def test_killing_what_an_engine_left_behind_is_logged_too(tmp_path):
    with Peer(bridge("uci", *engine(tmp_path, start="os.system('sleep 600 >/dev/null 2>&1 &')"))) as gui:
        gui.send("uci", "isready", "quit")
        assert gui.finish() == 0 and "left behind" in gui.stderr and "sleep" in gui.stderr


def test_a_signal_cuts_the_wait_short(tmp_path):
    command = engine(tmp_path, quit="reach('quit')\nwhile True: pass")
    with Peer(bridge("uci", *command, flags=["--set=ready_ms=600000"])) as gui:
        gui.send("uci", "isready", "quit")
        wait_until((tmp_path / "quit").exists)
        gui.process.terminate()
        assert gui.finish() == 128 + signal.SIGTERM
        assert "killed the engine" in gui.stderr and not running_in(tmp_path)


def test_a_forked_worker_does_not_keep_the_engine_of_a_killed_owner_alive(tmp_path):
    script = f"""
import os, time, bridge
engine = bridge.open_engine({stubborn(tmp_path)!r}, "uci")
if not os.fork():
    print(os.getpid(), flush=True)
time.sleep(600)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, cwd=ROOT) as owner:
        worker = psutil.Process(int(owner.stdout.readline()))
        try:
            engines = running_in(tmp_path)
            owner.kill()
            assert engines and all_gone(engines) and worker.is_running()
        finally:
            os.kill(worker.pid, signal.SIGKILL)
            owner.wait(PATIENCE)
