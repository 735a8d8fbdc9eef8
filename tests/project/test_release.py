"""What was written for release 0.1.0, or by it, works unchanged."""

import json
import re
import shlex
import sys
from functools import partial

import pytest

from tests.support import BRIDGE, CHESS, ROOT, SANKI, SHOGI, TAK5, TAK_ENGINE, program
from tests.support.hosts import ENVIRONMENT, LegacyHost, Peer, SeiHost, bridge, play_game, random_mover

pytestmark = pytest.mark.slow

RELEASED = ROOT / "tests/released"
OWN = RELEASED / "own"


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
def test_an_adapter_serves_an_sei_host(adapter, rules):
    if rules == SANKI:
        program("stockfish")
    with SeiHost([*BRIDGE, "run", RELEASED / adapter], env=ENVIRONMENT) as host:
        assert wins_a_game(host, rules, depth=6 if rules == SANKI else 2)


def test_an_adapter_serves_a_tinue_host():
    adapter = RELEASED / "configs/examples/sei-engine-for-tinue-gui.toml"
    with LegacyHost([*BRIDGE, "run", adapter], "tinue") as gui:
        mover = partial(gui.move, limits={"time1": 60000, "time2": 60000})
        assert play_game(TAK5, mover, mover).ply > 8


@pytest.mark.parametrize(
    ("dialect", "rules", "depth"),
    [("tinue", TAK5, 2), ("tei", TAK5, 2), ("uci", CHESS, 6), ("usi", SHOGI, 4)],
)
@pytest.mark.parametrize("side", ["engine", "host"])
def test_a_table_and_its_grammar_work_on_either_side(side, dialect, rules, depth):
    table = str(RELEASED / f"configs/dialects/{dialect}.toml")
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


def installed(name, folder):
    """The launcher as the release would have written it on this machine."""
    paths = {
        "PATH": ENVIRONMENT["PATH"],
        "PYTHON": sys.executable,
        "RELEASED": RELEASED,
        "FOLDER": folder,
        "STOCKFISH": program("stockfish"),
    }
    launcher = folder / name
    launcher.write_text(
        re.sub("@(\\w+)@", lambda at: shlex.quote(str(paths[at[1]])), (OWN / name).read_text())
    )
    launcher.chmod(0o755)
    return [launcher]


def test_a_launcher_of_an_adapter(tmp_path):
    with SeiHost(installed("adapter-launcher.sh", tmp_path)) as host:
        assert wins_a_game(host, SANKI, depth=6) and host.finish() == 0


def test_a_launcher_of_flags(tmp_path):
    with LegacyHost(installed("flags-launcher.sh", tmp_path), "uci", env={}) as gui:
        assert wins_a_game(gui, CHESS, depth=6) and gui.finish() == 0
        assert re.search(
            r"^\d\d:\d\d:\d\d\.\d{3} engine <- bridge  setoption name Hash value 8$", gui.stderr, re.M
        )
    assert "setoption name Hash value 8" in (tmp_path / "t.jsonl").read_text()


def test_a_transcript_is_continued_with_records_of_the_same_format(tmp_path):
    before = (OWN / "transcript.jsonl").read_text()
    old = [json.loads(line) for line in before.splitlines()]
    path = tmp_path / "transcript.jsonl"
    path.write_text(before)
    with Peer(bridge("uci", "sh", OWN / "greeter.sh", flags=[f"--transcript={path}"])) as gui:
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
        kept = [record for record in records if record.get("direction") != "out"]
        return {frozenset((record | {"time": 0}).items()) for record in kept}

    assert shapes(new) == shapes(old) and heard(new) == heard(old)
    assert all(record["time"] > 1e9 for record in new)
