"""The promises about slow and faulty engines, through the command and with real processes."""

import re
import signal
import sys

import pytest

from benchmarks.programs import engines_of
from tests.support import program
from tests.support.hosts import LegacyHost, bridge, call

pytestmark = pytest.mark.slow

# It reads nothing while it works, in a child process, and it takes longer than `handshake_ms` over each step.
WORKS_IN_A_CHILD = """
import subprocess, sys
WORK = "import time\\nend = time.time() + 1.5\\nwhile time.time() < end: pass"
for line in sys.stdin:
    word = line.split()[0]
    if word in ("uci", "go"):
        subprocess.run([sys.executable, "-c", WORK])
    print({"uci": "uciok", "isready": "readyok", "go": "bestmove e2e4"}.get(word, ""), flush=True)
"""

# It answers at once, but the bridge sees that only after the flag.
HOLDS_UP_ITS_BRIDGE = """
import os, signal, sys, time
for line in sys.stdin:
    word = line.split()[0]
    if word == "go":
        time.sleep(0.01)
        os.kill(os.getppid(), signal.SIGSTOP)
        time.sleep(0.01)
    if reply := {"uci": "uciok", "isready": "readyok", "go": "bestmove e2e4"}.get(word):
        print(reply, flush=True)
    if word == "go":
        time.sleep(0.4)
        os.kill(os.getppid(), signal.SIGCONT)
"""


def test_a_frozen_stockfish_is_replaced_with_over_half_its_clock_left(tmp_path):
    transcript = tmp_path / "transcript"
    with LegacyHost(bridge("uci", program("stockfish"), flags=[f"--transcript={transcript}"]), "uci") as gui:
        (engine,) = engines_of(gui.process.pid)
        engine.send_signal(signal.SIGSTOP)
        gui.send("position startpos moves e2e4 e7e5", "go wtime 9000 btime 9000")
        lines = gui.until("bestmove")
        assert "fallback" not in " ".join(lines) and " pv " in lines[-2] and gui.finish() == 0
    _, first, second = map(int, re.findall(r'"line": "go wtime (\d+)', transcript.read_text()))
    assert first > second > 4500


def test_a_move_that_came_while_the_bridge_was_held_up_is_no_fallback():
    with LegacyHost(bridge("uci", sys.executable, "-c", HOLDS_UP_ITS_BRIDGE), "uci") as gui:
        for _ in range(5):
            gui.send("position startpos", "go wtime 300 btime 300")
            assert gui.until("bestmove") == ["bestmove e2e4"]


def test_cpu_time_anywhere_in_the_engines_tree_is_a_sign_of_life():
    command = bridge("uci", sys.executable, "-c", WORKS_IN_A_CHILD, flags=["--set=handshake_ms=1000"])
    with LegacyHost(command, "uci") as gui:
        gui.send("go movetime 10", "stop")
        assert gui.until("bestmove") == ["bestmove e2e4"] and "restarting" not in gui.stderr


def test_a_script_gets_the_move_of_the_search_that_it_asked_for():
    script = "uci\nposition startpos\ngo depth 16\n"
    result = call("run", "--engine=uci", "--", program("stockfish"), input=script)
    *_, last_line, answer = result.stdout.splitlines()
    assert last_line.startswith("info depth 16 ") and answer.startswith("bestmove ") and not result.returncode


def test_the_host_hears_why_stockfish_exits():
    script = "uci\nsetoption name EvalFile value nowhere.nnue\nposition startpos\ngo depth 1\n"
    result = call("run", "--engine=uci", "--", program("stockfish"), input=script)
    assert re.search("^info string ERROR: .* nowhere.nnue was not loaded", result.stdout, re.MULTILINE)
    assert result.returncode == 1
