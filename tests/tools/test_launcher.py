"""A launcher stands in for its engine: it takes the same arguments, in the same folder."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from bridge.tools.launcher import WINDOWS_SCRIPT
from tests.shell.scripted import engine
from tests.support import program
from tests.support.hosts import PATIENCE, Peer, call

ODD_WORDS = ["--weights=a b.pb", "--", "-v", "--help", "", "$(touch x) '\"", "é"]
REPORT = "import json; json.dump([os.getcwd(), sys.argv[2:]], open(folder + '/report', 'w'))"


@pytest.fixture
def made(tmp_path):
    """The folder in which the launcher is written, which is not the host's."""
    (tmp_path / "made").mkdir()
    return tmp_path / "made"


def launcher(folder, *words):
    result = call("launcher", "-o", "launcher", *words, cwd=folder)
    assert result.returncode == 0, result.stderr
    return folder / "launcher"


def started(command, folder):
    """The engine's working folder and arguments."""
    with Peer(command, env={}, cwd=folder) as gui:
        gui.send("uci")
        gui.until("uciok")
    cwd, arguments = json.loads((folder / "report").read_text())
    return Path(cwd), arguments


def test_arguments_follow_the_engines_own_in_the_hosts_folder(tmp_path, made):
    path = launcher(made, "--engine=uci", "--", *engine(tmp_path, start=REPORT), "own", "--")
    assert started([path, *ODD_WORDS], tmp_path) == (tmp_path, ["own", "--", *ODD_WORDS])


def test_an_adapter_keeps_its_folder_and_takes_arguments_too(tmp_path, made):
    python, *_, script, folder = engine(tmp_path, start=REPORT)
    (made / "engine.py").write_text(script)
    command = json.dumps([python, "engine.py", folder, "a.toml"])
    (made / "a.toml").write_text(f'engine = "uci"\ncommand = {command}')
    path = launcher(made, "a.toml")
    assert started([path], tmp_path) == (made, ["a.toml"])
    assert started([path, *ODD_WORDS], tmp_path) == (made, ["a.toml", *ODD_WORDS])


def test_only_the_words_that_name_files_are_made_absolute(tmp_path, made):
    for name in ("net.pb", "book", "tei", "2"):
        (made / name).touch()
    (made / "tables").mkdir()
    words = {
        "net.pb": f"{made}/net.pb",
        "book": f"{made}/book",
        "--weights=net.pb": f"--weights={made}/net.pb",
        "--syzygy=tables": f"--syzygy={made}/tables",
        "./tables": f"{made}/tables",
        **{word: word for word in ("missing.pb", "tei", "2", "--threads=2", "tables", "--name=", "")},
    }
    path = launcher(made, "--engine=uci", "--", *engine(tmp_path, start=REPORT), *words)
    assert started([path], tmp_path) == (tmp_path, list(words.values()))


def test_with_a_folder_of_its_own_the_engine_gets_its_words_as_they_are(tmp_path, made):
    (made / "net.pb").touch()
    path = launcher(made, "--engine=uci", "--set=cwd=.", "--", *engine(tmp_path, start=REPORT), "net.pb")
    assert started([path], tmp_path) == (made, ["net.pb"])


def test_paths_in_flags_mean_what_they_meant_when_it_was_written(tmp_path, made):
    (made / "net.nnue").touch()
    declare = "print('option name EvalFile type string default x')"
    flags = ["--engine=uci", "--transcript=traffic", "--set=log_file=log", "--option=EvalFile=net.nnue"]
    with Peer([launcher(made, *flags, "--", *engine(tmp_path, start=declare))], cwd=tmp_path) as gui:
        gui.send("uci", "isready")
        gui.until("readyok")
    assert f"EvalFile value {made}/net.nnue" in (made / "traffic").read_text() and (made / "log").exists()


@pytest.mark.slow
@pytest.mark.parametrize("stdin", [subprocess.DEVNULL, subprocess.PIPE], ids=["no input", "a silent host"])
def test_with_arguments_and_no_greeting_the_caller_gets_all_and_the_status(stdin, tmp_path, made):
    start = (
        "time.sleep(2); print('result\\n' * 50_000, end='!'); print('total', file=sys.stderr); sys.exit(7)"
    )
    command = [launcher(made, "--engine=uci", "--", *engine(tmp_path, start=start)), "bench"]
    with subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.read() == b"result\n" * 50_000 + b"!"
        assert (process.stderr.read(), process.wait(PATIENCE)) == (b"total\n", 7)


@pytest.mark.slow
def test_stockfish_bench_prints_what_it_prints_bare(made):
    def bench(path):
        command = [path, "bench", "16", "1", "5"]
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        timings = r"(time|nps|Total time \(ms\) :|Nodes/second +:) \d+"
        return result.returncode, re.sub(timings, "", result.stdout), re.sub(timings, "", result.stderr)

    bare = bench(program("stockfish"))
    assert "Nodes searched" in bare[2]
    assert bench(launcher(made, "--engine=uci", "--", program("stockfish"))) == bare


def test_the_script_inside_an_exe_passes_arguments_and_keeps_the_folder(tmp_path, made):
    command = engine(tmp_path, start=REPORT)
    words = ["run", "--engine=uci", f"--own-words={len(command)}", "--", *command]
    (made / "script").write_text(WINDOWS_SCRIPT.format(words=words, path=""))
    assert started([sys.executable, made / "script", *ODD_WORDS], tmp_path) == (tmp_path, ODD_WORDS)
