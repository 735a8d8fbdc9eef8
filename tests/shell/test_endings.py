"""However the bridge ends, and whenever, it leaves no process and shows no traceback."""

import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import product

import psutil
import pytest

from tests.support import BRIDGE
from tests.support.hosts import PATIENCE, all_gone, bridge
from tests.support.processes import WRAPPERS, running_in, stubborn, wait_until

SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")
WAYS = ("quit", "end of input", "closed output", *SIGNALS, "SIGKILL")
# The engine's manner, what the host sends after the handshake, and the stage that the engine then reaches.
STATES = {
    "starting": ("mute", b"", "started"),
    "idle": ("healthy", b"", "started"),
    "searching": ("healthy", b"position startpos\ngo infinite\n", "searching"),
    "restarting": ("crashing", b"position startpos\ngo infinite\n", "restarted"),
}


@contextmanager
def running(command, folder, **streams):
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE} | streams
    with (
        open(folder / "stderr", "wb") as stderr,
        subprocess.Popen(command, **streams, stderr=stderr, bufsize=0) as process,
    ):
        try:
            yield process
        finally:
            for each in running_in(folder):
                with suppress(psutil.NoSuchProcess):
                    each.kill()
    assert "Traceback" not in (folder / "stderr").read_text()


def greet(process):
    process.stdin.write(b"uci\nisready\n")
    assert b"readyok\n" in process.stdout


def end(process, way, folder):
    """Gives the exit status. Only after SIGKILL may anything outlast the bridge, and then not for long."""
    started = psutil.Process(process.pid).children(recursive=True) + running_in(folder)
    assert len(started) > 2
    if way == "quit":
        process.stdin.write(b"quit\n")
    elif way == "end of input":
        process.stdin.close()
    elif way == "closed output":
        process.stdout.close()
    else:
        process.send_signal(signal.Signals[way])
    status = process.wait(PATIENCE)
    assert way == "SIGKILL" or not running_in(folder)
    assert all_gone(started) and not running_in(folder)
    return status


def status_after(way):
    if way in SIGNALS:
        return 128 + signal.Signals[way]
    return {"closed output": 1, "SIGKILL": -signal.SIGKILL}.get(way, 0)


def all_at_once(test, cases, tmp_path):
    """Each case mostly waits for a grace to pass. Its folder is named after it."""

    def run(case):
        folder = tmp_path / ", ".join(case)
        folder.mkdir()
        test(folder, *case)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(run, cases))


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
def test_each_way_in_each_state(way, tmp_path):
    def test(folder, state, wrapper):
        manner, requests, stage = STATES[state]
        with running(bridge("uci", *stubborn(folder, manner, wrapper)), folder) as process:
            if state == "starting":
                process.stdin.write(b"uci\n")
            else:
                greet(process)
            process.stdin.write(requests)
            wait_until((folder / stage).exists)
            status = end(process, way, folder)
            # A host that still waits for an engine that never gets ready may be told so.
            failed = status == 1 and manner != "healthy" and way in ("quit", "end of input")
            assert failed or status == status_after(way)

    all_at_once(test, product(STATES, ("plain", "setsid in a script")), tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("way", ["end of input", "SIGKILL"])
def test_each_wrapper_works_and_ends_with_all_that_its_engine_started(way, tmp_path):
    def test(folder, wrapper, manner):
        with running(bridge("uci", *stubborn(folder, manner, wrapper)), folder) as process:
            greet(process)
            wait_until((folder / ("forked" if manner == "forking" else "started")).exists)
            time.sleep(0.2)  # long enough for a wrapper's exit to be mistaken for the engine's
            process.stdin.write(b"position startpos\ngo infinite\n")
            wait_until((folder / "searching").exists)
            assert end(process, way, folder) == status_after(way)
        assert "restarting" not in (folder / "stderr").read_text()

    # A helper that has shed every sign, the environment too, cannot be known.
    cases = [(wrapper, "healthy" if "environment" in wrapper else "forking") for wrapper in WRAPPERS]
    all_at_once(test, cases, tmp_path)


@pytest.mark.slow
def test_an_engine_has_time_to_save(tmp_path):
    def test(folder, way, wrapper):
        with running(bridge("uci", *stubborn(folder, "saving", wrapper)), folder) as process:
            greet(process)
            end(process, way, folder)
        assert (folder / "saved").exists()

    all_at_once(test, product(("quit", "closed output", "SIGTERM"), ("plain", "orphan")), tmp_path)


@pytest.mark.slow
def test_a_signal_to_another_command_leaves_the_engine_time_to_save(tmp_path):
    command = [*BRIDGE, "play", f"--save={tmp_path}/games", "--time=600"]
    players = [f"uci:{' '.join(stubborn(tmp_path, 'saving'))}"] * 2
    with running(command + players, tmp_path) as process:
        wait_until((tmp_path / "searching").exists)
        assert end(process, "SIGINT", tmp_path) == 130
    assert (tmp_path / "saved").exists()


@pytest.mark.slow
def test_a_host_on_a_socket_has_gone_only_when_it_closes_it(tmp_path):
    ours, theirs = socket.socketpair()
    with (
        ours,
        theirs,
        running(bridge("uci", *stubborn(tmp_path, "saving")), tmp_path, stdout=theirs) as process,
    ):
        ours.shutdown(socket.SHUT_WR)
        with ours.makefile("rb") as answers:
            for _ in range(2):
                process.stdin.write(b"uci\n")
                assert b"uciok\n" in answers
                time.sleep(0.2)
        ours.close()
        assert process.wait(PATIENCE) == 1


@pytest.mark.slow
def test_nohup_is_honoured(tmp_path):
    with running(["nohup", *bridge("uci", *stubborn(tmp_path, "saving"))], tmp_path) as process:
        greet(process)
        process.send_signal(signal.SIGHUP)
        time.sleep(0.2)
        greet(process)
        assert end(process, "quit", tmp_path) == 0


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_at_any_moment_of_start_up(name, tmp_path):
    # The signal is sent as the named module is imported, and from where an exception would be printed.
    script = f"""
import os, signal, sys
class Sender:
    def __del__(self):
        os.kill(os.getpid(), signal.{name})
        for _ in range(1000): pass
def hook(event, arguments):
    if event == "import" and arguments[0] == sys.argv[1]:
        Sender()
sys.addaudithook(hook)
from bridge.cli import main
main(sys.argv[2:])
"""

    def test(folder, module):
        words = bridge("uci", *stubborn(folder), flags=["--host=uci"])[len(BRIDGE) :]
        with running([sys.executable, "-c", script, module, *words], folder) as process:
            assert process.wait(PATIENCE) == status_after(name) and not running_in(folder)

    all_at_once(test, [("argparse",), ("msgspec",), ("subprocess",), ("trio",), ("lark",)], tmp_path)


@pytest.mark.parametrize("module", ["bridge.errors", "bridge.shell", "bridge.shell.signals"])
def test_ctrl_c_during_the_very_first_imports(module):
    script = f"""
import os, signal, sys
def hook(event, arguments):
    if event == "import" and arguments[0] == "{module}":
        os.kill(os.getpid(), signal.SIGINT)
sys.addaudithook(hook)
from bridge.cli import main
main(["--version"])
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (result.returncode, result.stderr) == (130, b"")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("closed", "status", "told"), [("<&-", 0, ""), (">&-", 1, "output is closed"), ("2>&- </dev/null", 0, "")]
)
def test_a_standard_stream_that_is_closed_from_the_start(closed, status, told, tmp_path):
    command = ["/bin/sh", "-c", f'exec "$@" {closed}', "sh", *bridge("uci", *stubborn(tmp_path, "saving"))]
    # With pipes, since a copy of one that took the closed stream's number would be waited on for ever.
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, **pipes, text=True) as process:
        try:
            assert process.wait(PATIENCE) == status and not running_in(tmp_path)
        finally:
            process.kill()
        stdout, stderr = process.communicate()
    assert stdout == "" and told in stderr and "Traceback" not in stderr
