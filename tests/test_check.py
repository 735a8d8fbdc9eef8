"""`sei-bridge check` and `sei-bridge init`."""

import json
import tomllib
from functools import partial

import pytest

from bridge.tools.check import legacy, sei
from tests.support import SANKI, SHOGI, TAK5, TAK_ENGINE, program
from tests.support.hosts import SeiHost, bridge, call, play_game, random_mover, tampered

DEBIAN = ["stockfish", "fairy-stockfish", "gnuchess --uci", "toga2", "glaurung", "ethereal-chess", "sjaakii"]


def debian(name):
    return [program(name.split()[0]), *name.split()[1:]]


def check(*arguments, cwd=None):
    result = call("check", "--json", *arguments, cwd=cwd)
    report = json.loads(result.stdout)
    assert result.returncode == (not report["conforms"])
    return {found["name"]: found for found in report["checks"] if found["status"] == "fail"}, report


@pytest.mark.parametrize("face", ["sei", "tinue", "tei", "uci", "usi"])
def test_our_own_faces_pass(face):
    engines = {"uci": ("uci", "stockfish"), "sei": ("uci", "stockfish"), "usi": ("usi", "fairy-stockfish")}
    protocol, name = engines.get(face, ("tinue", None))
    failed, report = check("--engine", face, "--", *bridge(protocol, *(debian(name) if name else TAK_ENGINE)))
    assert failed == {} and sum(found["status"] == "pass" for found in report["checks"]) > 20


@pytest.mark.parametrize(
    ("name", "faults"),
    [
        ("glaurung", {"increment", "liveness", "infinite-holds"}),
        ("ethereal-chess", {"nodes", "roots", "stop-at-once", "infinite-holds", "terminal"}),
        ("gnuchess --uci", {"crlf", "nodes", "roots", "terminal", "quit", "end-of-input"}),
        ("sjaakii", {"nodes", "roots", "stop", "liveness", "infinite-holds", "terminal"}),
    ],
)
def test_known_faults_are_reported(name, faults, tmp_path):
    failed, report = check("--", *debian(name), cwd=tmp_path)
    assert report["protocol"] == "uci" and not report["conforms"] and set(failed) >= faults


def test_a_finding_has_its_clause_its_lines_and_the_way_round():
    result = call("check", "--only", "roots", "--", *debian("ethereal-chess"))
    for part in (
        "FAIL roots",
        "MUST: go searchmoves",
        "> go movetime 60 searchmoves",
        "< bestmove d8h4",
        "roots = false",
    ):
        assert part in result.stdout
    assert result.returncode == 1


ENDLESS = "go infinite"
UCI_FAULTS = {
    "handshake": [("out", "uciok", "")],
    "identity": [("out", "id name.*", "")],
    "declarations": [("out", "Hash type spin default 16", "Hash type spin default 0")],
    "ready": [("in", "^ucinewgame", "SAY readyok\nSLEEP\nSLEEP\nSLEEP\nSLEEP")],
    "legality": [("out", r"bestmove \w+", "bestmove a1a8")],
    "variations": [("out", r" pv (\w+)", r" pv \1 \1")],
    "position": [("in", "position fen.*", "EXIT")],
    "takeback": [("in", "position startpos moves a2a3.*", "")],
    "options": [("in", "setoption name Hash.*", "EXIT")],
    "unknown-command": [("in", "nonesuch", "EXIT")],
    "crlf": [("in", ".*\r", "")],
    "movetime": [("in", "movetime 300", "movetime 700")],
    "depth": [("in", "go depth.*", ENDLESS)],
    "nodes": [("in", "go nodes.*", "go depth 1")],
    "mate": [("in", "go mate.*", "go depth 1 searchmoves a7a6")],
    "clock": [("in", r"wtime (\d+) btime (\d+)", r"wtime \2 btime \1")],
    "increment": [("in", "go wtime 400.*", "go movetime 2000")],
    "togo": [("in", ".*movestogo.*", "")],
    "roots": [("in", "searchmoves.*", "")],
    "stop": [("in", "stop", "")],
    "stop-promptly": [("in", "stop", "SLEEP\nstop")],
    "stop-on-clock": [("in", "go wtime.*", "SLEEP\n" * 6)],
    "stop-at-once": [("in", "stop", "")],
    "stop-when-idle": [("in", "stop", "SAY bestmove e2e4")],
    "liveness": [("in", "go movetime.*", "\\g<0>\n" + "SLEEP\n" * 5)],
    "infinite": [("in", ENDLESS, "go depth 1")],
    "infinite-holds": [("in", ENDLESS, "go mate 1")],
    "terminal": [("out", r"\(none\)", "a1a1")],
    "quit": [("in", "quit", "EXIT")],
    "end-of-input": [("in", "EOF", "")],
}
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
    "movetime": [("in", '"movetime":200', '"movetime":600')],
    "limits": [("in", '"nodes":1000', '"depth":99')],
    "clock": [("in", '"deadline":600', '"deadline":1500')],
    "roots": [("in", r',"roots":\[[^]]*]', "")],
    "infinite": [("in", '"op":"search"', '"op":"search","limits":{"depth":1}')],
    "liveness": [("in", '"op":"ping"', '"op":"cancel"')],
    "order": [("out", r'\{"re":5,.*', "\\g<0>\n\\g<0>")],
    "bounded-stop": [("in", '.*"cancel".*', "SLEEP\n\\g<0>")],
    "envelope-json": [("in", "^nonsense", "")],
    "envelope-keys": [("in", ',"op":"ping","op"', ',"op"')],
    "envelope-id": [("in", r'\{"id":(1),"op":"ping".*', ANSWER)],
    "envelope-hello": [("in", r'\{"id":(2),"op":"hello".*', ANSWER)],
    "envelope-opening": [("in", r'\{"id":(1),"op":"cancel".*', ANSWER)],
    "end-of-input": [("in", "EOF", "")],
}


@pytest.mark.parametrize(
    ("protocol", "name"),
    [*(("uci", check.name) for check in legacy.CHECKS), *(("sei", check.name) for check in sei.CHECKS)],
)
def test_each_check_fails_on_an_engine_that_breaks_its_rule(protocol, name):
    sound, faults = debian("stockfish"), UCI_FAULTS
    if protocol == "sei":
        sound, faults = bridge("uci", *sound, flags=["--host=sei"]), SEI_FAULTS
    flags = [
        "--engine",
        protocol,
        "--only",
        name,
        *["--set=handshake_ms=1000"] * (name == "handshake" and protocol == "uci"),
    ]
    failed, _ = check(*flags, "--", *tampered(faults[name], sound))
    assert list(failed) == [name] and failed[name]["observed"]


@pytest.mark.parametrize("name", [*DEBIAN, "usi", "built-in"])
def test_init_writes_an_adapter_that_plays(name, tmp_path):
    arguments, rules = {
        "usi": (["--engine", "usi", "--", program("fairy-stockfish")], SHOGI),
        "built-in": (["--", *TAK_ENGINE], TAK5),
    }.get(name) or (["--", *debian(name)], SANKI)
    result = call("init", *arguments, cwd=tmp_path)
    assert result.returncode == 0 and "stop:" in result.stderr
    (tmp_path / "engine.toml").write_text(result.stdout)
    with SeiHost([*TAK_ENGINE[:-1], "run", tmp_path / "engine.toml"]) as host:
        assert (
            play_game(
                rules, partial(host.move, limits={"depth": 4 - (rules == TAK5) * 2}), random_mover(5)
            ).ply
            > 5
        )


def test_init_measures_an_engine_that_has_no_profile(tmp_path):
    rules = [
        ("out", "id name.*", 'id name New "one"'),
        ("in", "^position [378].*", "EXIT"),
        ("in", "^position 4", "position 5"),
        ("in", "^stop", ""),
    ]
    result = call("init", "--", *tampered(rules, TAK_ENGINE), cwd=tmp_path)
    adapter = tomllib.loads(result.stdout)
    assert (adapter["engine"], adapter["sizes"], adapter["hears_stop"]) == ("tinue", [5, 6], "never")
    assert adapter["limits"] == ["depth", "togo"] and adapter["cwd"] == str(tmp_path)


def test_init_finds_swapped_clocks():
    rules = [("out", "id name.*", "id name New"), *UCI_FAULTS["clock"]]
    adapter = tomllib.loads(call("init", "--", *tampered(rules, debian("stockfish"))).stdout)
    assert (adapter["clocks"], adapter["roots"], adapter["hears_stop"]) == ("swapped", True, "always")


@pytest.mark.parametrize("tool", ["init", "check"])
@pytest.mark.parametrize(
    ("command", "cause"), [("/no/such", "No such file"), ("/bin/true", "answers none of")]
)
def test_what_is_no_engine_gets_one_line(tool, command, cause):
    result = call(tool, "--", command)
    assert (result.returncode, result.stdout) == (1, "") and cause in result.stderr.splitlines()[-1]
