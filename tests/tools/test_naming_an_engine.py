"""Every command takes an engine in the same ways, and a mistake gets one sentence that says what to type."""

import json
import shlex
import subprocess
import sys
import tomllib

import psutil
import pytest

from tests.support import BRIDGE, ROOT, TAK5, program
from tests.support.hosts import LegacyHost, Peer, SeiHost, call

EXAMPLE = [sys.executable, str(ROOT / "docs/examples/tinue_engine.py")]


@pytest.fixture
def folder(tmp_path):
    """It has a TINUE engine as `my engine`, and an adapter for it that names no protocol."""
    (tmp_path / "my engine").write_text(
        f"#!/bin/sh\necho $$ >> {tmp_path}/started\nexec {shlex.join(EXAMPLE)}\n"
    )
    (tmp_path / "my engine").chmod(0o755)
    (tmp_path / "a.toml").write_text('command = ["./my engine"]\nsizes = [4]\n')
    (tmp_path / "hash.toml").write_text('command = ["stockfish"]\nHash = 64\n')
    (tmp_path / "bare.toml").write_text("command = stockfish\n")
    (tmp_path / "script.py").touch()
    return tmp_path


@pytest.mark.slow
@pytest.mark.parametrize(
    "words",
    [
        ["./my engine"],
        ["my engine"],
        ["a.toml"],
        ["tinue:my engine"],
        [shlex.join(EXAMPLE)],
        ["--", *EXAMPLE],
    ],
    ids=["path", "bare name", "adapter", "protocol first", "one word", "after --"],
)
def test_each_way_to_name_an_engine(folder, words):
    result = call("check", "--only=handshake", *words, cwd=folder)
    assert result.returncode == 0 and " as tinue\n" in result.stdout


@pytest.mark.slow
def test_init_keeps_what_an_adapter_says_and_adds_the_protocol(folder):
    written = tomllib.loads(call("init", folder / "a.toml").stdout)
    assert (written["engine"], written["sizes"], written["cwd"]) == ("tinue", [4], str(folder))


@pytest.mark.slow
def test_run_finds_another_protocol_than_the_hosts_and_leaves_no_trial_running(folder):
    with SeiHost([*BRIDGE, "run", folder / "my engine"]) as host:
        assert TAK5 in host.hello["rules"]
        trials = [int(pid) for pid in (folder / "started").read_text().split()[:-1]]
        assert len(trials) == 6 and not any(map(psutil.pid_exists, trials))


@pytest.mark.slow
@pytest.mark.parametrize("stdin", ["a pipe", "a file"])
def test_nothing_that_the_host_sends_meanwhile_is_lost(folder, stdin):
    lines = "\r\ntinue\r\n" + "isready\n" * 2000 + "position 5\ngo\n"
    (folder / "input").write_text(lines)
    with (folder / "input").open() as file:
        given = {"input": lines} if stdin == "a pipe" else {"stdin": file}
        said = call("run", folder / "my engine", **given).stdout.splitlines()
    assert said[-1].startswith("move ") and said.count("ready") == 2002


@pytest.mark.slow
def test_a_launcher_records_only_an_engines_one_protocol(folder):
    call("launcher", "-o", "one", "my engine", cwd=folder)
    assert "--engine=tinue" in (folder / "one").read_text()
    call("launcher", "-o", "several", "--transcript=t", program("fairy-stockfish"), cwd=folder)
    assert "--engine" not in (folder / "several").read_text()
    for dialect, move in (("usi", "7g7f"), ("uci", "e2e4")):
        with LegacyHost([folder / "several"], dialect) as gui:
            gui.send(f"position startpos moves {move}", "go depth 1")
            assert not [line for line in gui.until("bestmove") if "error" in line]
            assert gui.finish() == 0
        records = map(json.loads, (folder / "t").read_text().splitlines())
        greetings = [r["line"] for r in records if r.get("link") == "engine" and r["line"] in ("uci", "usi")]
        assert greetings[-1] == dialect
    job = subprocess.run(
        [folder / "several", "compiler"], stdin=subprocess.PIPE, capture_output=True, text=True
    )
    assert job.returncode == 0 and "Compiled by" in job.stdout


@pytest.mark.parametrize(("engine", "cause"), [("/no/such", "no such"), ("/bin/true", "answers none of")])
def test_run_tells_the_host_of_an_engine_that_speaks_nothing(engine, cause):
    result = call("run", engine, input='{"id":1,"op":"hello","versions":[1]}\n')
    assert result.returncode == 1 and cause in json.loads(result.stdout)["message"]


def test_a_signal_ends_the_trials():
    with Peer([*BRIDGE, "run", "-v", "--host=tinue", "--", "/bin/sh", "-c", "read x; read x"]) as host:
        while "engine <- bridge" not in host.stderr:
            assert host.process.poll() is None
        host.process.terminate()
        assert host.process.wait() == 143 and "Traceback" not in host.stderr


@pytest.mark.parametrize(
    ("typed", "told"),
    [
        ("run --engine stockfish", "the engine needs no flag: sei-bridge run stockfish"),
        ("launcher -o x --engine stockfish", "sei-bridge launcher -o x stockfish"),
        ("play --engine stockfish", "sei-bridge play stockfish"),
        ("run --engine uic stockfish", "the nearest valid name is"),
        ("run hash.toml", "unknown key 'Hash'; an option of the engine goes below a line `[options]`"),
        ("run --set Threads=2 stockfish", "or after --option"),
        ("run --engine uci gnuchess --uci", "sei-bridge run --engine uci -- gnuchess --uci"),
        ("check --engine tei ./taktician tei", "sei-bridge check --engine tei -- ./taktician tei"),
        ("check gnuchess -- --uci", "sei-bridge check -- gnuchess --uci"),
        ("check stockfish --verbos", "the nearest is --verbose"),
        ("run --protocol uci stockfish", "no flag '--protocol'; a protocol goes after --engine"),
        ("run --set protocol=uci stockfish", "its protocol is `engine`"),
        ("run bare.toml", "text needs quotes: command = 'stockfish'"),
        ("check script.py", "python3 script.py"),
        ("check", "sei-bridge check ./my-engine"),
        ("play --komi x", "--komi takes the flats added to Black's count, not 'x'"),
        ("play gnuchess --uci", "'gnuchess --uci'"),
        ("play --games x", "see sei-bridge play --help"),
    ],
)
def test_a_mistake_gets_one_sentence(folder, typed, told):
    result = call(*typed.split(), cwd=folder)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.count("\n") == 1 and told in result.stderr


@pytest.mark.parametrize("typed", ["launcher -o x", "run --engine uci"])
@pytest.mark.parametrize(
    ("name", "told"), [("no-such-engine", "on PATH; give its whole path"), ("tak_engine", "is tak-engine")]
)
def test_a_program_that_is_not_found(folder, typed, name, told):
    result = call(*typed.split(), name, cwd=folder, input="uci\n")
    assert result.returncode == 1 and told in result.stderr
