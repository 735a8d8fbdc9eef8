"""`check` and `init` through the command, on real processes."""

import os
import subprocess
import sys
import tomllib
from functools import partial

import pytest

from bridge.tools.check import sei
from bridge.tools.check.stopwatch import delays_of
from tests.support import BRIDGE, ROOT, SHOGI, TAK5, TAK_ENGINE, program
from tests.support.examining import check_process, debian, having
from tests.support.hosts import SeiHost, bridge, call, play_game, random_mover, tampered

pytestmark = pytest.mark.slow
MINIMAL = [sys.executable, ROOT / "docs/examples/minimal_engine.py"]


@pytest.mark.parametrize("face", ["sei", "tinue", "tei", "uci", "usi"])
def test_our_own_faces_pass(face):
    engines = {"uci": ("uci", "stockfish"), "sei": ("uci", "stockfish"), "usi": ("usi", "fairy-stockfish")}
    protocol, name = engines.get(face, ("tinue", None))
    checks = check_process("--engine", face, "--", *bridge(protocol, *(debian(name) if name else TAK_ENGINE)))
    assert [checks[name] for name in having("fail", checks)] == []
    assert len(having("pass", checks)) >= 20


@pytest.mark.parametrize(
    ("name", "faults"),
    [
        ("glaurung", ["increment", "infinite-holds"]),
        ("ethereal-chess", ["nodes", "roots", "infinite-holds", "terminal"]),
        ("gnuchess --uci", ["roots", "terminal", "quit"]),
        ("sjaakii", ["roots", "terminal"]),
    ],
)
def test_known_faults_are_reported(name, faults, tmp_path):
    only = [f"--only={check}" for check in ("legality", *faults)]
    checks = check_process(*only, "--", *debian(name), cwd=tmp_path)
    assert (having("fail", checks), having("pass", checks)) == (set(faults), {"legality"})


ANSWER = 'SAY {"re":\\1,"ev":"done"}'
SEI_FAULTS = {
    "handshake": [("out", '"name":"Stockfish[^"]*",', "")],
    "declarations": [("out", '"default":16,', '"default":0,')],
    "negotiation": [("in", "2147483648", "1")],
    "lines": [("in", ".{100000}", "EXIT\n")],
    "configure": [("in", '"no_such_option":\\[]', "")],
    "strictness": [("in", ',"extra":1', "")],
    "domains": [("in", '"depth":true', '"depth":1')],
    "error-codes": [("out", '"illegal"', '"invalid"')],
    "error-order": [("in", ',"nonsense"', "")],
    "legality": [("out", r'"best":"(..).(..)"', r'"best":"\1\2"')],
    "variations": [("out", r'"pv":\["[^"]*",', '"pv":[')],
    "safety-net": [("out", '.*"ev":"info".*', "")],
    "terminal": [("out", '"best":null', '"best":"a2-a3"')],
    "movetime": [("in", '"movetime":200', '"movetime":6000')],
    "limits": [("in", '"depth":2', '"depth":6')],
    "clock": [("in", '"deadline":600', '"deadline":15000')],
    "roots": [("in", r',"roots":\[[^]]*]', "")],
    "infinite": [("in", '"op":"search"', '"op":"search","limits":{"depth":1}')],
    "liveness": [("in", '"op":"ping"', '"op":"cancel"')],
    "order": [("out", r'\{"re":6,.*', "\\g<0>\n\\g<0>")],
    "bounded-stop": [("in", '.*"cancel".*', "SLEEP\n" * 5 + "\\g<0>")],
    "envelope-json": [("in", "^nonsense", "")],
    "envelope-keys": [("in", ',"op":"ping","op"', ',"op"')],
    "envelope-id": [("in", r'\{"id":(1),"op":"ping".*', ANSWER)],
    "envelope-hello": [("in", r'\{"id":(2),"op":"hello".*', ANSWER)],
    "envelope-opening": [("in", r'\{"id":(1),"op":"cancel".*', ANSWER)],
    "end-of-input": [("in", "EOF", "")],
}


@pytest.mark.parametrize("name", [check.name for check in sei.CHECKS])
def test_each_sei_check_fails_on_an_engine_that_breaks_its_rule(name):
    engine = tampered(SEI_FAULTS[name], bridge("uci", *debian("stockfish"), flags=["--host=sei"]))
    checks = check_process("--engine=sei", "--only", name, "--", *engine)
    assert checks[name]["status"] == "fail" and checks[name]["observed"]


@pytest.mark.parametrize("name", ["usi", "built-in"])
def test_init_writes_an_adapter_that_plays(name, tmp_path):
    arguments, rules = {
        "usi": (["--engine", "usi", "--", program("fairy-stockfish")], SHOGI),
        "built-in": (["--", *TAK_ENGINE], TAK5),
    }[name]
    result = call("init", *arguments, cwd=tmp_path)
    assert result.returncode == 0 and "stop:" in result.stderr
    (tmp_path / "engine.toml").write_text(result.stdout)
    with SeiHost([*BRIDGE, "run", tmp_path / "engine.toml"]) as host:
        engine = partial(host.move, limits={"depth": 2 if rules == TAK5 else 4})
        assert play_game(rules, engine, random_mover(5)).ply > 5


def test_init_sends_roots_only_to_an_sei_engine_that_needs_them():
    needy = tomllib.loads(call("init", "--engine=sei", "--", *MINIMAL).stdout)
    able = tomllib.loads(call("init", "--engine=sei", "--", *bridge("uci", *debian("stockfish"))).stdout)
    assert needy["send_roots"] is True and able["engine"] == "sei" and "send_roots" not in able


@pytest.mark.parametrize("tool", ["init", "check"])
@pytest.mark.parametrize(
    ("command", "cause"), [("/no/such", "no such executable file"), ("/bin/true", "answers none of")]
)
def test_what_is_no_engine_gets_one_line(tool, command, cause):
    result = call(tool, "--", command)
    assert (result.returncode, result.stdout) == (1, "") and cause in result.stderr.splitlines()[-1]
    assert "handshake_ms" not in result.stderr


@pytest.mark.parametrize("tool", ["init", "check --only=handshake", "check --only=handshake --json"])
@pytest.mark.parametrize(("redirection", "cause"), [(">/dev/full", "No space left"), (">&-", "closed")])
def test_output_that_cannot_be_written_gets_one_line(tool, redirection, cause):
    command = [*BRIDGE, *tool.split(), "--engine=sei", "--", *MINIMAL]
    result = subprocess.run(
        ["sh", "-c", f'"$@" {redirection}', "sh", *command], capture_output=True, text=True
    )
    assert result.returncode == 1 and cause in result.stderr.splitlines()[-1]
    assert "\nTraceback" not in f"\n{result.stderr}"


def test_half_an_adapter_is_not_left_in_a_file(tmp_path):
    """The limit on a file's size, of one block, stands in for a disk that fills up."""
    command = [*BRIDGE, "init", "--engine=sei", f"--set=name={'x' * 2000}", "--", *MINIMAL]
    script = 'ulimit -f 1; "$@" > engine.toml'
    result = subprocess.run(
        ["sh", "-c", script, "sh", *command], capture_output=True, text=True, cwd=tmp_path
    )
    assert result.returncode == 1 and "cannot write the output" in result.stderr
    assert (tmp_path / "engine.toml").read_bytes() == b""


@pytest.mark.skipif(not os.path.exists("/proc/self/schedstat"), reason="only Linux tells")
def test_the_time_that_a_process_waits_for_a_processor_is_seen():
    """Two that spin on one processor each wait for about as long as they run."""
    spin = (
        f"import os, time; os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}]); child = os.fork()\n"
        "while time.process_time() < 0.3: pass\n"
        "if child: os.wait(); print(flush=True); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", spin], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        waited = delays_of(process.pid)[process.pid, process.pid]
        process.communicate(b"\n")
    assert waited > 0.1
