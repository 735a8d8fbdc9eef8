"""What was written for an earlier release, or by it, works unchanged."""

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import bridge as api
from tests.support import BRIDGE, CHESS, ROOT, SANKI, SHOGI, TAK5, TAK_ENGINE, XIANGQI, program
from tests.support.fairy import fairy_wasm
from tests.support.hosts import ENVIRONMENT, LegacyHost, Peer, SeiHost, bridge, call, play_game, random_mover
from tests.support.rig import Rig

pytestmark = pytest.mark.slow

RELEASED = ROOT / "tests/released"
SECOND = RELEASED / "0.2.0"  # the first to have UCCI, plug-ins and the Python API
THIRD = RELEASED / "0.3.0"  # the first to have caps, odds, books and tables that extend another
# Of the names and bytes of the files that each release shipped.
DIGESTS = {
    "0.1.0": "6ecca1bb66d9e32c6b086231025406dbd196fbf8b764b5d63d4549f1d83cc1fe",
    "0.2.0": "842d8529620931015503e33650a221eb2a08e329c77741a78930bea41cc103f8",
    "0.3.0": "150a0720673a68fa3be622cf1b4afc77d7826b6fdab0a1345c5abbbce42664e5",
}
DIALECTS = [("tinue", TAK5, 2), ("tei", TAK5, 2), ("uci", CHESS, 6), ("usi", SHOGI, 4)]


@pytest.fixture(params=DIGESTS)
def release(request):
    return RELEASED / request.param


@pytest.fixture(params=[SECOND, THIRD], ids=lambda folder: folder.name)
def since_the_second(request):
    return request.param


def test_the_copies_are_what_was_shipped(release):
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(release).as_posix() for path in release.rglob("*") if path.is_file()):
        if not name.startswith("own/") and "__pycache__" not in name:
            digest.update(name.encode() + (release / name).read_bytes())
    assert digest.hexdigest() == DIGESTS[release.name]


def wins_a_game(host, rules, depth=2):
    return play_game(rules, partial(host.move, limits={"depth": depth}), random_mover(0)).ending.first_wins


@pytest.mark.parametrize(
    ("adapter", "rules"),
    [
        ("configs/examples/stockfish-for-sei-bot.toml", SANKI),
        ("configs/examples/tinue-engine-as-sei.toml", TAK5),
        ("own/from-init.toml", TAK5),
        ("own/drives-spar.toml", TAK5),  # it runs speaks-spar.toml, so SPAR is spoken from both sides
    ],
)
def test_an_adapter_serves_an_sei_host(release, adapter, rules):
    if rules == SANKI:
        program("stockfish")
    with SeiHost([*BRIDGE, "run", release / adapter], env=ENVIRONMENT) as host:
        assert wins_a_game(host, rules, depth=6 if rules == SANKI else 2)


def test_the_adapter_for_every_pairing_of_sanki(since_the_second):
    fairy_wasm()
    adapter = since_the_second / "configs/examples/fairy-stockfish-for-sanki-bot.toml"
    with SeiHost([*BRIDGE, "run", adapter], env=ENVIRONMENT) as host:
        assert len(host.hello["rules"][SANKI]["pairings"]) == 9 and wins_a_game(host, SANKI, depth=6)


def shaped_stockfish(how):
    path = os.pathsep.join([str(Path(program("stockfish")).parent), ENVIRONMENT["PATH"]])
    adapter = THIRD / f"configs/examples/stockfish-with-{how}.toml"
    return LegacyHost([*BRIDGE, "run", adapter, "--verbose"], "uci", env=ENVIRONMENT | {"PATH": path})


@pytest.mark.parametrize(("how", "told"), [("caps", "nodes 400"), ("time-odds", "wtime 1000 btime 4000")])
def test_an_adapter_with_a_handicap(how, told):
    with shaped_stockfish(how) as gui:
        gui.send("position startpos", "go wtime 4000 btime 4000")
        gui.until("bestmove")
        assert gui.finish() == 0 and re.search(f"engine <- bridge  go .*{told}", gui.stderr)


def test_an_adapter_with_a_book():
    with shaped_stockfish("a-book") as gui:
        gui.send("isready", "position startpos moves e2e4 e7e6 d2d4 d7d5", "go wtime 60000 btime 60000")
        assert gui.until("bestmove")[-2:] == ["info string sei-bridge book move", "bestmove b1c3"]


def test_the_book_in_the_manual(tmp_path):
    book = tmp_path / "book.txt"
    book.write_text(re.search(r"^```text\n(.*?)^```", (THIRD / "docs/books.md").read_text(), re.M | re.S)[1])
    settings = {"book": {"file": str(book), "always": True}}
    with api.open_engine(program("stockfish"), "uci", settings=settings) as engine:
        for opening in ("e2e4 e7e5 g1f3 b8c6", "e2e4 c7c5 g1f3 d7d6", "d2d4 d7d5"):
            *moves, last = opening.split()
            result = engine.play(api.position("chess", moves=moves), api.Limit(seconds=60))
            assert (str(result.move), result.nodes) == (last, None)


def test_the_adapter_for_another_machine(tmp_path):
    ssh = tmp_path / "ssh"  # it runs the command here, as sshd would there
    ssh.write_text('#!/bin/sh\nwhile [ "$1" != engine-host ]; do shift; done; shift\nexec sh -c "$*"\n')
    ssh.chmod(0o755)
    program("stockfish")
    adapter = THIRD / "configs/examples/stockfish-on-another-machine.toml"
    environment = ENVIRONMENT | {"PATH": f"{tmp_path}{os.pathsep}{ENVIRONMENT['PATH']}"}
    with SeiHost([*BRIDGE, "run", adapter], env=environment) as host:
        assert wins_a_game(host, CHESS, depth=6)


@pytest.mark.parametrize(("word", "clock"), [("uai", "btime 10 wtime 20"), ("ugi", "p1time 10 p2time 20")])
def test_a_table_that_extends_another(word, clock):
    rig = Rig(word, ["id name Example"], "uci", engine=str(THIRD / f"configs/examples/{word}.toml"))
    rig.host("ucinewgame", "position startpos", "go wtime 10 btime 20")
    assert rig.sent() == [f"{word}newgame", "position startpos", f"go {clock}"]


def test_an_adapter_serves_a_tinue_host(release):
    adapter = release / "configs/examples/sei-engine-for-tinue-gui.toml"
    with LegacyHost([*BRIDGE, "run", adapter], "tinue") as gui:
        mover = partial(gui.move, limits={"time1": 60000, "time2": 60000})
        assert play_game(TAK5, mover, mover).ply > 8


@pytest.mark.parametrize(
    ("version", "dialect", "rules", "depth"),
    [
        *((version, *dialect) for version in DIGESTS for dialect in DIALECTS),
        ("0.2.0", "ucci", XIANGQI, 4),
        ("0.3.0", "ucci", XIANGQI, 4),
    ],
)
@pytest.mark.parametrize("side", ["engine", "host"])
def test_a_table_and_its_grammar_work_on_either_side(side, version, dialect, rules, depth):
    table = str(RELEASED / version / f"configs/dialects/{dialect}.toml")
    if rules == TAK5:
        engine = TAK_ENGINE if dialect == "tinue" else bridge("tinue", *TAK_ENGINE)
    else:
        engine = [program("stockfish" if dialect == "uci" else "fairy-stockfish")]
    flags = ['--set=limits=["depth"]']
    if side == "engine":
        host = SeiHost(bridge(table, *engine, flags=flags))
    else:
        host = LegacyHost(bridge(dialect, *engine, flags=[*flags, f"--host={table}"]), dialect)
    with host:
        assert wins_a_game(host, rules, depth)


def installed(release, name, folder, quote=shlex.quote):
    """The launcher as the release would have written it on this machine."""
    paths = {
        "PATH": ENVIRONMENT["PATH"],
        "PYTHON": sys.executable,
        "RELEASED": release,
        "FOLDER": folder,
        "STOCKFISH": program("stockfish"),
    }
    launcher = folder / name
    launcher.write_text(
        re.sub("@(\\w+)@", lambda at: quote(str(paths[at[1]])), (release / "own" / name).read_text())
    )
    launcher.chmod(0o755)
    return [launcher]


def test_a_launcher_of_an_adapter(release, tmp_path):
    with SeiHost(installed(release, "adapter-launcher.sh", tmp_path)) as host:
        assert wins_a_game(host, SANKI, depth=6) and host.finish() == 0


def test_a_launcher_of_flags(release, tmp_path):
    with LegacyHost(installed(release, "flags-launcher.sh", tmp_path), "uci", env={}) as gui:
        assert wins_a_game(gui, CHESS, depth=6) and gui.finish() == 0
        assert re.search(
            r"^\d\d:\d\d:\d\d\.\d{3} engine <- bridge  setoption name Hash value 8$", gui.stderr, re.M
        )
    assert "setoption name Hash value 8" in (tmp_path / "t.jsonl").read_text()


def test_the_script_in_a_launcher_for_windows(since_the_second, tmp_path):
    with SeiHost([sys.executable, *installed(since_the_second, "exe-script.txt", tmp_path, ascii)]) as host:
        assert wins_a_game(host, CHESS, depth=6) and host.finish() == 0


def test_a_transcript_is_continued_with_records_of_the_same_format(release, tmp_path):
    before = (release / "own/transcript.jsonl").read_text()
    old = [json.loads(line) for line in before.splitlines()]
    path = tmp_path / "transcript.jsonl"
    path.write_text(before)
    with Peer(bridge("uci", "sh", release / "own/greeter.sh", flags=[f"--transcript={path}"])) as gui:
        for record in old:  # the host's part is played again
            if record.get("link") == "host" and record["direction"] == "in":
                gui.send(record["line"])
            elif record.get("link") == "host" and record["line"] in ("uciok", "readyok", "bestmove e2e4"):
                assert gui.until(record["line"].split()[0])[-1] == record["line"]
        assert gui.finish() == 0
    after = path.read_text()
    assert after.startswith(before)
    new = [json.loads(line) for line in after.removeprefix(before).splitlines()]

    def shapes(records):
        return {frozenset((key, type(value)) for key, value in record.items()) for record in records}

    def heard(records):
        """What the bridge itself says may differ between releases; its record of what it heard may not."""
        kept = [record for record in records if record.get("direction") in ("in", "stderr")]
        return {frozenset((record | {"time": 0}).items()) for record in kept}

    assert shapes(new) <= shapes(old) and heard(new) == heard(old)
    assert all(record["time"] > 1e9 for record in new)


def test_the_minimal_engine(release, tmp_path):
    engine = shlex.join([sys.executable, str(release / "docs/examples/minimal_engine.py")])
    flags = ["--size=4", "--movetime=0.1", "--set=send_roots=true"]
    result = call("play", "tak-engine", f"sei:{engine}", *flags, cwd=tmp_path)
    assert "Result: " in result.stdout and "Minimal (0 fallbacks, 0 restarts)" in result.stdout


TEI_SEARCH = "tei\nteinewgame 3\nposition startpos moves a3 a1 b1 b3\ngo movetime 9000\n"
BEST_MOVE, ANALYSIS = r"\A\w{4} [-+]\d\.\d\d for first$", r"^10 2 .*^best: \w{4}$"
REFEREE, OWN_ENGINE = r'\[Player1 "Deep"\].*\[Result ', "^bestmove c1$"
ASYNCIO, POOL = r"\A\w{4} at depth 8$", r"\A(\w{4} [-+]\d\.\d\d for first\n){20}\Z"
# What each example on a release's page prints, in their order.
PRINTED = {
    SECOND: [BEST_MOVE, ANALYSIS, REFEREE, OWN_ENGINE],
    THIRD: [BEST_MOVE, ASYNCIO, ANALYSIS, POOL, REFEREE, OWN_ENGINE],
}


@pytest.mark.parametrize(
    ("version", "number"), [(folder.name, n) for folder, each in PRINTED.items() for n in range(len(each))]
)
def test_a_python_example(version, number, tmp_path):
    page, printed = (RELEASED / version / "docs/python.md").read_text(), PRINTED[RELEASED / version]
    examples = re.findall(r"^```python\n(.*?)^```", page, re.M | re.S)
    assert len(examples) == len(printed)
    (tmp_path / "example.py").write_text(examples[number])
    path = os.pathsep.join([str(Path(program("stockfish")).parent), ENVIRONMENT["PATH"]])
    result = subprocess.run(
        [sys.executable, tmp_path / "example.py"],
        env=ENVIRONMENT | {"PATH": path},
        input=TEI_SEARCH,
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert re.search(printed[number], result.stdout, re.M | re.S), result.stdout


def missing(members):
    """Those of these (class, name) that are gone."""
    start = api.position("chess")
    samples = {
        "Game": start.rules.game,
        "Rules": start.rules,
        "Position": start,
        "Move": api.Move(start.play("e2e4")),
    }
    assert len(members) > 30
    return [
        (kind, name) for kind, name in members if not hasattr(samples.get(kind) or getattr(api, kind), name)
    ]


# In a row, the first cell names the class, and the given one its members.
@pytest.mark.parametrize(("page", "cell"), [("python.md", 2), ("games.md", 3)])
def test_each_member_in_a_table_of_the_second_manual(page, cell):
    text = (SECOND / "docs" / page).read_text()
    named = re.findall(r"`(Game|Rules|Position)\.(\w+)", text)
    for row in re.findall(
        r"^\| `(?:Game|Rules|Position|Limit|Clock|Move|Score|Variation|Result)` .*", text, re.M
    ):
        cells = row.split("|")
        named += [
            (cells[1].strip("` "), name)
            for name in re.findall(r"`([a-z]\w*)", cells[cell].replace("for `check`", ""))
        ]
    assert missing(named) == []


def test_each_member_in_the_third_manual():
    python, games = ((THIRD / "docs" / page).read_text() for page in ("python.md", "games.md"))
    named = re.findall(r"`(Game|Rules|Position)\.(\w+)", games)
    lists = re.findall(r"^- `([A-Z]\w+)`: (.*(?:\n  .*)?)", python, re.M)
    table = python.partition("| A `Position`'s members")[2].partition("\n\n")[0]
    lists += [("Position", cell) for cell in re.findall(r"^\| (`.*?) \|", table, re.M)]
    for kind, text in lists:
        named += [(kind, name) for name in re.findall(r"`([a-z]\w*)[`(]", text)]
    assert len(lists) == 13 and missing(named) == []


def test_a_plug_in_finds_the_classes_for_parameters_where_they_were():
    from bridge.games.legacy import Abilities, Repertoire, Spelling

    game = api.position("tak").rules.game
    assert isinstance(game.repertoire(game.offer(Abilities({}, [], {"sizes": [5]}))), Repertoire)
    assert isinstance(api.position("xiangqi").rules.game.spellings(named=True)[0], Spelling)


ENGINE_OF_THE_PLUG_IN = """
import bridge
bridge.run_engine(lambda position, turn: turn.moves[0], bridge.rules_of("tictactoe"), name="First")
"""


def test_the_plug_in_with_its_dialect(since_the_second, tmp_path):
    """It is installed as pip would, and an engine written with the API plays it in that dialect."""
    package, info = since_the_second / "docs/examples/tictactoe", tmp_path / "tictactoe-1.0.dist-info"
    shutil.copy(package / "tictactoe.py", tmp_path)
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: tictactoe\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[sei_bridge.games]\ntictactoe = tictactoe:GAME\n")
    (tmp_path / "engine.py").write_text(ENGINE_OF_THE_PLUG_IN)
    table = str(package / "tti.toml")
    speaking_tti = bridge("sei", sys.executable, tmp_path / "engine.py", flags=[f"--host={table}"])
    adapter = tmp_path / "tti-engine.toml"
    adapter.write_text(f"command = {json.dumps(list(map(str, speaking_tti)))}\nengine = {json.dumps(table)}")
    environment = ENVIRONMENT | {"PYTHONPATH": str(tmp_path)}
    played = call("play", adapter, adapter, "--movetime=1", env=environment, cwd=tmp_path)
    assert "X wins (three in a row)" in played.stdout, played.stderr
    assert played.stdout.count("(0 fallbacks, 0 restarts)") == 2
