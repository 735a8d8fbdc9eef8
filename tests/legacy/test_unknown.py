"""What the bridge does not know: passed on in one dialect, and refused by name in translation."""

import pytest

from tests.support import ROOT
from tests.support.rig import STOCKFISH, Rig

UAI, UGI = (str(ROOT / "configs/examples" / name) for name in ("uai.toml", "ugi.toml"))
XIANGQI = "position fen rnbakabnr/9/1c5c1/p1p1p1p1p/9/9/P1P1P1P1P/1C5C1/9/RNBAKABNR w - - 0 1"


def from_table(word, table, host):
    return Rig(
        word, ["id name Example", "option name hash type spin default 1 min 1 max 9"], host, engine=table
    )


@pytest.mark.parametrize("line", ["d", "setoption name Foo value 1", "go perft 2", "go movetime 5 foo"])
def test_a_tei_engine_hears_nothing_unknown(line):
    rig = Rig("tei", host="tei")
    rig.host("teinewgame 5", "position startpos")
    rig.sent()
    rig.host(line)
    assert rig.sent() == []
    assert rig.replies()[0].startswith("info string error: ")


def test_a_mate_solver_answers_for_itself():
    rig = Rig("usi", host="usi")
    rig.host("isready", "position startpos", "go mate 1000")
    assert rig.sent()[-2:] == ["position startpos", "go mate 1000"]
    rig.engine("checkmate nomate")
    rig.host("position startpos", "go byoyomi 1000")
    rig.engine("bestmove 7g7f")
    assert rig.replies() == ["readyok", "checkmate nomate", "bestmove 7g7f"]


def test_a_position_of_another_game_names_the_setting_that_plays_it():
    rig = Rig("uci", host="uci")
    rig.host(XIANGQI, "go depth 1")
    assert 'set `game = "xiangqi"`' in rig.replies()[0] and rig.sent() == []
    rig = Rig("uci", host="uci", game="xiangqi", ranks="0-9")
    rig.host(XIANGQI, "go depth 1")
    rig.engine("bestmove h2e2")
    assert rig.replies() == ["bestmove h2e2"]


@pytest.mark.parametrize(("name", "near"), [("Hsh", "USI_Hash"), ("Skil", "skill_level")])
def test_an_unknown_option_is_answered_with_the_nearest_alone(name, near):
    rig = Rig("uci", STOCKFISH, "usi", game="unchecked")
    rig.host(f"setoption name {name} value 1")
    assert rig.replies() == [
        f"info string error: there is no option {name!r}; the nearest valid name is {near!r}"
    ]


def test_a_refused_size_is_logged_once_for_each_game():
    rig = Rig("tinue", host="tei")
    refused = ("teinewgame 9", "position startpos", "go movetime 10")
    rig.host(*refused)
    assert len(rig.log.records) == 1 and "size 9" in rig.log.records[0][0]
    rig.host(*refused)
    assert len(rig.log.records) == 2


@pytest.mark.parametrize(
    ("word", "table", "clocks"),
    [
        ("uai", UAI, "btime 1000 wtime 2000 binc 10 winc 20"),
        ("ugi", UGI, "p1time 1000 p2time 2000 p1inc 10 p2inc 20"),
    ],
)
def test_an_example_table_plays_under_a_uci_host(word, table, clocks):
    rig = from_table(word, table, "uci")
    assert rig.hello[-1] == "uciok"
    rig.host("setoption name Hash value 2", "ucinewgame", "position startpos moves g2 0000 g1e1")
    rig.host("go wtime 1000 btime 2000 winc 10 binc 20")
    assert rig.sent() == [
        "setoption name hash value 2",
        f"{word}newgame",
        "position startpos moves g2 0000 g1e1",
        f"go {clocks}",
    ]
    rig.engine("info depth 1 score cp 5 pv a2 f1", "bestmove a2")
    assert rig.replies() == ["info depth 1 score cp 5 pv a2 f1", "bestmove a2"]


def test_a_query_leaves_the_position_known_for_a_restart():
    rig = from_table("ugi", UGI, "ugi")
    rig.host("uginewgame", "position startpos moves g2", "query p1turn")
    rig.engine("response false")
    rig.host("go movetime 300")
    rig.crash()
    assert rig.sent()[-2:] == ["position startpos moves g2", "go movetime 300"]
    rig.engine("bestmove a2")
    assert rig.answers() == ["response false", "bestmove a2"]


def test_a_guarded_engine_hears_no_unknown_result():
    rig = Rig("usi", host="usi", free_text=False)
    rig.host("gameover stranger", "gameover Win")
    assert rig.sent() == ["gameover", "gameover win"]


@pytest.mark.parametrize(
    ("engine", "host", "lines"),
    [("uci", "ucci", ["banmoves a1a2", "go depth 1"]), ("ucci", "uci", ["go depth 1 searchmoves a1a2"])],
)
def test_without_rules_a_ban_and_a_list_of_moves_cannot_stand_for_each_other(engine, host, lines):
    rig = Rig(engine, host=host, game="unchecked")
    rig.host("position startpos", *lines)
    assert not [line for line in rig.sent() if line.startswith("go")]
    assert "error" in rig.replies()[0]
