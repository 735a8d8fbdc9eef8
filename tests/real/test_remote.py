"""The recipe of docs/remote.md, through the command, with OpenSSH at both ends."""

import json
import re
import shlex
import time
import tomllib
from contextlib import suppress

import psutil
import pytest

from tests.support import BRIDGE, ROOT, program
from tests.support.hosts import PATIENCE, LegacyHost, all_gone
from tests.support.network import another_machine
from tests.support.processes import running_in, stubborn, wait_until

pytestmark = pytest.mark.slow

EXAMPLE = ROOT / "configs/examples/stockfish-on-another-machine.toml"
(SERVER_LINES,) = re.findall(r"```text\n(.*?)```", (ROOT / "docs/remote.md").read_text(), re.S)
POSITION = "position startpos moves e2e4 e7e5"


@pytest.fixture
def machine(tmp_path):
    with another_machine(tmp_path, SERVER_LINES) as network_and_server:
        yield network_and_server
    for process in running_in(tmp_path):  # only after a failure
        with suppress(psutil.NoSuchProcess):
            process.kill()


def through_ssh(folder, *engine):
    """A GUI with the example adapter, in which only the engine and the file of ssh's settings are changed."""
    text = EXAMPLE.read_text().replace('"ssh",', f'"ssh", "-F", {json.dumps(str(folder / "ssh_config"))},')
    text = text.replace(json.dumps(tomllib.loads(text)["command"][-1]), json.dumps(shlex.join(engine)))
    if "stockfish" not in engine[0]:
        text = text.partition("[options]")[0]
    (folder / "adapter.toml").write_text(text)
    return LegacyHost([*BRIDGE, "run", f"--transcript={folder}/transcript", folder / "adapter.toml"], "uci")


@pytest.mark.parametrize("cut", ["close", "go_silent"])
def test_stockfish_gives_its_own_move_in_time_when_the_connection_is_cut(machine, tmp_path, cut):
    network, server = machine
    network.delay = 0.025
    with through_ssh(tmp_path, program("stockfish")) as gui:
        first = server.children(recursive=True)
        assert "stockfish" in [process.name() for process in first]
        began = time.monotonic()
        gui.send("setoption name MultiPV value 2", POSITION, "go wtime 60000 btime 60000 movetime 2000")
        while " pv " not in gui.read():
            pass
        getattr(network.connections[0], cut)()
        lines = gui.until("bestmove")
        assert time.monotonic() - began < 30  # half its clock
        assert "fallback" not in " ".join(lines) and " multipv 2 " in lines[-2]
        assert lines[-1].split()[1] == lines[-3].partition(" pv ")[2].split()[0]
        assert len(network.connections) == 2 and all_gone(first)
        second = server.children(recursive=True)
        assert gui.finish() == 0 and all_gone(second)
    second_try = (tmp_path / "transcript").read_text().rpartition("uciok")[2]
    for line in ("setoption name Hash value 128", "setoption name MultiPV value 2", POSITION):
        assert line in second_try


@pytest.mark.parametrize("cut", ["close", "go_silent"])
def test_an_engine_that_ignores_the_end_of_its_input_is_not_left_running(machine, tmp_path, cut):
    network, _ = machine
    with through_ssh(tmp_path, *stubborn(tmp_path, wrapper="script")) as gui:
        gui.send("position startpos", "go infinite")
        wait_until((tmp_path / "searching").exists)
        first = running_in(tmp_path)
        (tmp_path / "searching").unlink()
        getattr(network.connections[0], cut)()
        wait_until((tmp_path / "searching").exists)
        gui.send("stop")
        restart, move = gui.until("bestmove")
        assert "restarted the engine" in restart and move == "bestmove e2e4"
        assert len(first) >= 2 and all_gone(first)
        assert gui.finish() == 0 and all_gone(running_in(tmp_path))


def test_a_far_and_quiet_engine_is_left_alone_and_stopped_in_time_for_its_first_flag(machine, tmp_path):
    network, _ = machine
    network.delay = 0.2
    with through_ssh(tmp_path, *stubborn(tmp_path)) as gui:
        gui.send("position startpos", "go wtime 4000 btime 4000")
        assert gui.until("bestmove") == ["bestmove e2e4"] and len(network.connections) == 1


def test_the_engines_words_stay_text_and_its_exit_status_comes_back(machine, tmp_path):
    word = "it's $HOME; `true` *"
    engine = (
        "while read -r command _; do case $command in "
        'uci) echo uciok;; isready) echo readyok;; go) echo "given $1" >&2; exit 7;; esac; done'
    )
    with through_ssh(tmp_path, "sh", "-c", engine, "sh", word) as gui:
        gui.send("position startpos", "go movetime 100")
        assert gui.process.wait(PATIENCE) == 1
        assert "exit status 7" in gui.stderr and f"given {word}" in gui.stderr
