"""A guess refuses nothing that the engine can be asked. What is stated of an engine still does."""

import sys

import pytest

from bridge import Limit, open_engine, position
from tests.support import program, tak_identifiers
from tests.support.hosts import Peer, bridge, call
from tests.support.rig import Rig

HOME_MADE = ["id name Home-made", "option name HalfKomi type spin default 0 min 0 max 4"]
# It lists no sizes, and fills the board from a1.
ANY_SIZE = """
import sys
for command, *words in map(str.split, sys.stdin):
    if command == "teinewgame":
        size = int(words[0])
    elif command == "position":
        squares = [f"{file}{rank + 1}" for rank in range(size) for file in "abcdefgh"[:size]]
        free = [square for square in squares if square not in words]
    reply = {"tei": "id name Home-made\\nteiok", "isready": "readyok"}.get(command)
    if reply or command == "go":
        print(reply or "bestmove " + free[0], flush=True)
"""


@pytest.mark.parametrize("size", [3, 4, 7, 8])
@pytest.mark.parametrize("host", ["tei", "tinue"])
def test_a_size_that_the_engine_never_listed_is_tried(host, size):
    rig = Rig("tei", HOME_MADE, host=host)
    if host == "tei":
        rig.host("setoption name HalfKomi value 4", f"teinewgame {size}", "position startpos moves a1")
    else:
        rig.host("setoption halfkomi 4", f"position {size} a1")
    rig.host("go movetime 100")
    told = ["setoption name HalfKomi value 4", f"teinewgame {size}", "position startpos moves a1"]
    assert rig.sent() == [*told, "go movetime 100"]
    rig.crash()
    assert rig.sent()[1:4] == told
    rig.engine("bestmove c3")
    assert rig.replies()[-1].endswith("move c3")


def test_programs_and_matches_may_try_such_a_size_too(tmp_path):
    adapter = tmp_path / "engine.toml"
    (tmp_path / "engine.py").write_text(ANY_SIZE)
    adapter.write_text(f"command = ['{sys.executable}', 'engine.py']\nengine = 'tei'\n")
    with open_engine(adapter) as engine:
        assert engine.play(position("tak", size=7, moves="a1"), Limit(depth=1)).move == "b1"
    result = call("play", adapter, adapter, "--size=3", "--movetime=1", cwd=tmp_path)
    assert result.returncode == 0 and "3x3" in result.stdout


def test_ptn_ninja_is_not_kept_from_those_sizes_but_sei_hosts_hear_the_guess():
    assert "size 3 4 5 6 7 8 halfkomi 0" in Rig("tei", host="tei").hello
    assert list(Rig("tei").hello["rules"]) == tak_identifiers([(5, 0), (6, 0)])


@pytest.mark.parametrize(
    ("greeting", "settings"),
    [
        (["id name Topaz"], {}),
        (["id name Home-made", "size 5 6"], {}),
        (HOME_MADE, {"sizes": [5, 6]}),
        (HOME_MADE, {"rules": tak_identifiers([(5, 0), (6, 0)])}),
    ],
)
def test_stated_sizes_are_facts(greeting, settings):
    rig = Rig("tei", greeting, host="tei", **settings)
    rig.host("teinewgame 7")
    assert "does not play size 7, only 5, 6" in rig.replies()[0] and not rig.sent()


def test_the_adapters_rules_may_name_a_size_beyond_the_guess():
    rules = tak_identifiers([(7, 0)])
    assert list(Rig("tei", rules=rules).hello["rules"]) == rules


def test_a_komi_that_the_engine_cannot_be_told_is_refused_on_such_a_size_too():
    rig = Rig("tei", host="tei")
    rig.host("teinewgame size 7 halfkomi 4")
    assert "does not play komi 2 on size 7" in rig.replies()[0]


@pytest.mark.parametrize("guard", [{}, {"free_text": False}])
def test_chess960_on_an_engine_that_lacks_it_leaves_ordinary_chess_alone(guard):
    rig = Rig("uci", host="uci", **guard)
    fen = "r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 0 1"
    rig.host("setoption name UCI_Chess960 value true", f"position fen {fen} moves e1h1", "go depth 1")
    assert rig.sent()[-2:] == [f"position fen {fen} moves e1g1", "go depth 1"]
    rig.engine("bestmove e8c8")
    assert rig.replies() == ["bestmove e8c8"]


@pytest.mark.parametrize("rights", ["Q", "A"])
def test_castling_that_only_chess960_has_is_still_refused(rights):
    rig = Rig("uci", host="uci")
    rig.host("setoption name UCI_Chess960 value true")
    rig.host(f"position fen 4k3/8/8/8/8/8/8/RK6 w {rights} - 0 1", "go depth 1")
    *_, error, answer = rig.replies()
    assert "only without Chess960" in error and answer == "bestmove (none)"


def test_toga_plays_for_a_host_that_sets_chess960_without_looking():
    with Peer(bridge("uci", program("toga2"))) as host:
        host.send("uci", "setoption name UCI_Chess960 value true", "ucinewgame")
        host.send("position startpos moves f2f3 e7e5 g2g4", "go depth 2")
        assert host.until("bestmove")[-1].startswith("bestmove d8h4")
