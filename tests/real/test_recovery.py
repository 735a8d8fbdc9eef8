"""What follows a passing fault, and what is told of it, with real processes."""

import json
import os
import re
import signal
import subprocess
import sys
import time

import pytest

import bridge as api
from benchmarks.programs import engines_of
from bridge.games import rules_named
from tests.support import ROOT, SANKI, program
from tests.support.hosts import ENVIRONMENT, PATIENCE, Peer, SeiHost, bridge

pytestmark = pytest.mark.slow

START = {"rules": SANKI, "position": rules_named(SANKI).start.feen()}
# It crashes on one position, under one option.
FRAGILE = """
import os, sys
style = position = ""
for line in map(str.strip, sys.stdin):
    word = line.split()[0]
    if word == "uci":
        print("id name Fragile 1.0\\noption name Style type string default calm\\nuciok", flush=True)
    elif word == "isready":
        print("readyok", flush=True)
    elif word == "setoption":
        style = line.split()[-1]
    elif word == "position":
        position = line
    elif word == "go" and (style, position[-4:]) == ("wild", "e7e5") and "depth" in line:
        print("index out of range", file=sys.stderr, flush=True)
        os._exit(70)
    elif word == "go":
        print("info depth 9 score cp 0 pv g1f3\\nbestmove g1f3", flush=True)
"""
PARTING = """
import sys, time
for line in sys.stdin:
    if line == "quit\\n":
        break
    print({"uci": "uciok", "isready": "readyok"}.get(line.strip(), ""), flush=True)
print("saving", flush=True)
time.sleep(0.3)
print("games played: 1\\n" * 20_000 + "\\ngoodbye", end="")
"""


def lines_to_the_engine(transcript):
    records = map(json.loads, transcript.read_text().splitlines())
    return [
        each["line"] for each in records if (each.get("link"), each.get("direction")) == ("engine", "out")
    ]


def test_one_stall_across_a_deadline_does_not_shorten_stockfishs_next_searches(tmp_path):
    traffic = tmp_path / "traffic"
    with SeiHost(bridge("uci", program("stockfish"), flags=[f"--transcript={traffic}"])) as host:
        host.ask("search", **START, limits={"depth": 1})
        (engine,) = engines_of(host.process.pid)
        engine.suspend()
        assert "x_seibridge_fallback" in host.ask("search", **START, limits={"movetime": 200})
        time.sleep(0.6)
        engine.resume()
        host.ask("search", **START, limits={"depth": 1})
        host.ask("search", **START, limits={"movetime": 1000})
    assert int(re.findall(r"go movetime (\d+)", "\n".join(lines_to_the_engine(traffic)))[-1]) > 950


def test_stockfish_is_restarted_when_it_freezes_after_a_stall_that_it_survived():
    with Peer(bridge("uci", program("stockfish"))) as host:
        host.send("uci", "isready")
        host.until("readyok")
        (engine,) = engines_of(host.process.pid)
        engine.suspend()
        host.send("position startpos", "go depth 1")
        time.sleep(3.5)
        engine.resume()
        host.until("bestmove")
        engine.send_signal(signal.SIGSTOP)
        host.send("go wtime 6000 btime 6000")
        heard = "\n".join(host.until("bestmove"))
        assert "restarted the engine: it showed no sign of life" in heard and "fallback" not in heard


def test_stockfish_is_soon_found_not_to_speak_tinue():
    flags = ["--set", "handshake_ms=1000", "--set", "ready_ms=600000"]
    with Peer(bridge("tinue", program("stockfish"), flags=flags)) as host:
        host.send("tinue")
        assert "handshake_ms" in host.until("error")[-1]


@pytest.fixture
def crashed(tmp_path):
    """A folder with the log and the transcript of two runs, in each of which the engine crashed once."""
    (tmp_path / "my-engine").write_text(f"#!{sys.executable}\n{FRAGILE}")
    (tmp_path / "my-engine").chmod(0o755)
    flags = ["--set", f"log_file={tmp_path / 'bridge.log'}", f"--transcript={tmp_path / 'traffic'}"]
    batch = "uci\nsetoption name Style value wild\nposition startpos\ngo depth 9\n"
    batch += "position startpos moves e2e4 e7e5\ngo depth 9\n"
    for _ in range(2):
        command = bridge("uci", tmp_path / "my-engine", flags=flags)
        run = subprocess.run(command, input=batch, capture_output=True, text=True, timeout=PATIENCE)
        assert run.returncode == 0 and run.stdout.count("restarted the engine: it exited") == 1
    return tmp_path


def test_the_manuals_commands_count_the_crashes_and_repeat_one_on_the_bare_engine(crashed):
    page = (ROOT / "docs/troubleshooting.md").read_text().partition("## The engine crashed")[2]
    count, repeat = re.search(r"```sh\n(.*?)```", page, re.DOTALL)[1].splitlines()
    here = {"cwd": crashed, "capture_output": True, "text": True, "shell": True}
    assert subprocess.run(count, **here).stdout == "2\n"
    bare = subprocess.run(repeat, **here)
    assert (bare.returncode, bare.stderr) == (70, "index out of range\n")


def test_each_record_says_when_and_in_which_run(crashed):
    log = (crashed / "bridge.log").read_text()
    pattern = (
        r"^\d{4}-\d\d-\d\d [\d:.]+ .* restarting .*index out of range.*'Fragile 1.0' process=\d+ run=(\d+)$"
    )
    runs = re.findall(pattern, log, re.MULTILINE)
    assert len(set(runs)) == 2
    assert re.findall(r"the run needed repairs restarts=1 fallbacks=0 run=(\d+)", log) == runs
    records = [
        each for each in map(json.loads, (crashed / "traffic").read_text().splitlines()) if "replay" in each
    ]
    assert [str(each["run"]) for each in records] == runs and records[0]["replay"][-1] == "go depth 9"


def test_a_python_program_finds_the_restart_in_its_result():
    with api.open_engine([sys.executable, "-c", FRAGILE], "uci", options={"Style": "wild"}) as engine:
        result = engine.play(api.position("chess", moves=["e2e4", "e7e5"]), api.Limit(depth=9))
    assert result.restarts == 1
    assert "sei-bridge restarted the engine: it exited, with exit status 70" in result.notes


def side_by_side(engine, batch):
    how = {"input": batch, "capture_output": True, "text": True, "timeout": PATIENCE, "env": ENVIRONMENT}
    return subprocess.run(engine, **how), subprocess.run(bridge("uci", *engine), **how)


def test_all_that_an_engine_prints_after_quit_arrives():
    bare, bridged = side_by_side([sys.executable, "-c", PARTING], "uci\nisready\nquit\n")
    assert bridged.stdout == f"{bare.stdout}\n" and bridged.returncode == 0


def test_stockfish_without_its_network_fails_in_eval_as_it_does_bare():
    batch = f"uci\nsetoption name EvalFile value {os.devnull}x\nposition startpos\neval\nquit\n"
    bare, bridged = side_by_side([program("stockfish")], batch)
    assert bridged.returncode == bare.returncode == 1
    assert bare.stdout.splitlines()[-1] in bridged.stdout and "exited in 'eval'" in bridged.stdout


def test_stockfish_shows_the_same_board_after_a_restart():
    with Peer(bridge("uci", program("stockfish"))) as host:
        host.send("uci", "position startpos moves e2e4", "d", "isready")
        (before,) = [line for line in host.until("readyok") if line.startswith("Fen:")]
        engines_of(host.process.pid)[0].kill()
        assert "restarted the engine" in host.read()
        host.send("d")
        assert host.until("Fen:")[-1] == before
