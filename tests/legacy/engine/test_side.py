"""What is said to the engines of each dialect, and what is made of its answers."""

import pytest

from tests.support import CHESS, CHESS960, SANKI, tak_identifiers
from tests.support.rig import STOCKFISH, TINUE, Rig


def finish(rig, move):
    rig.engine(f"{'move' if rig.protocol == 'tinue' else 'bestmove'} {move}")
    return rig.events()[-1]


def test_uci_options_and_features():
    hello = Rig("uci", STOCKFISH).hello
    assert hello["rules"] == {name: {"pairings": ["WW"]} for name in (CHESS, SANKI, CHESS960)}
    assert hello["features"] == {"lines": {"max": 500}, "strength": {"min": 1350, "max": 2850}, "roots": {}}
    options = hello["options"]
    assert list(options) == [
        "debug_log_file",
        "threads",
        "hash",
        "skill_level",
        "syzygy_path",
        "null_move_pruning",
    ]
    assert options["hash"] == {"type": "int", "default": 16, "min": 1, "max": 33554432}
    assert options["syzygy_path"]["default"] == options["debug_log_file"]["default"] == ""
    assert options["null_move_pruning"]["values"] == ["Always", "Fail High", "Never"]


def test_an_unknown_engine_gets_no_roots_and_toga_gets_threads():
    hello = Rig("uci", ["id name X", "option name Number of Threads type spin default 1 min 1 max 16"]).hello
    assert hello["features"] == {} and list(hello["options"]) == ["threads"]


def test_configure_sends_what_changes_and_puts_back_what_is_left_out():
    rig = Rig("uci", STOCKFISH)
    values = {"debug_log_file": "a  b.log", "threads": 1, "syzygy_path": "/tb", "null_move_pruning": "Never"}
    rig.request("configure", options=values)
    assert rig.sent() == [
        "setoption name Debug Log File value a  b.log",
        "setoption name SyzygyPath value /tb",
        "setoption name NullMove Pruning value Never",
    ]
    rig.request("configure", options={"hash": 0, "threads": 2})
    rig.request("configure", options=values)
    assert rig.sent() == []
    rig.request("configure")
    assert rig.sent() == [
        "setoption name Debug Log File value",
        "setoption name SyzygyPath value <empty>",
        "setoption name NullMove Pruning value Fail High",
    ]


def test_strength_and_lines_are_set_together_and_undone():
    rig = Rig("uci", STOCKFISH)
    rig.search(lines=2, strength={"elo": 1500})
    changed = ["MultiPV value 2", "UCI_LimitStrength value true", "UCI_Elo value 1500"]
    assert rig.sent()[:3] == [f"setoption name {change}" for change in changed]
    rig.engine("bestmove e2e4")
    rig.search()
    undone = ["MultiPV value 1", "UCI_LimitStrength value false", "UCI_Elo value 1350"]
    assert rig.sent()[:3] == [f"setoption name {change}" for change in undone]


def test_chess960_is_switched_off_and_the_variant_set_at_every_start():
    greeting = [
        "id name Sjaak II",
        "option name UCI_Chess960 type check default true",
        "option name UCI_Variant type combo default shatar var chess var shatar",
    ]
    rig = Rig("uci", greeting, options={"UCI_Variant": "chess"})
    assert rig.hello["options"] == {}
    rig.search()
    rig.sent()
    rig.crash()
    assert rig.sent()[:3] == [
        "uci",
        "setoption name UCI_Chess960 value false",
        "setoption name UCI_Variant value chess",
    ]


def test_counters_and_fresh():
    rig = Rig("uci")
    rig.search(
        start="4k3/8/8/8/8/8/8/R3K3 b Q - 0 1", counters={"halfmove": 7, "ply": 40}, limits={"depth": 1}
    )
    assert rig.sent() == ["ucinewgame", "position fen 4k3/8/8/8/8/8/8/R3K3 b Q - 7 20", "go depth 1"]
    finish(rig, "e8e7")
    rig.search(limits={"depth": 1})
    assert rig.sent() == ["position startpos", "go depth 1"]
    finish(rig, "e2e4")
    rig.search(fresh=True)
    assert rig.sent()[0] == "ucinewgame"


def test_registration_is_put_off():
    rig = Rig("uci")
    rig.engine("registration checking", "registration error")
    assert rig.sent() == ["register later"]


def test_tei_1_gets_its_own_new_game():
    rig = Rig("tei", ["id name X", "id version 2", "size 5 halfkomi 0 4", "size 6 7 halfkomi 1"])
    assert list(rig.hello["rules"]) == tak_identifiers([(5, 0), (5, 4), (6, 1), (7, 1)])
    assert rig.hello["engine"] == {"name": "X", "version": "2"}
    rig.search(rules="sei-bridge.tak.7x7.komi0.5/1")
    assert rig.sent()[0] == "teinewgame size 7 halfkomi 1"


def test_a_tei_engine_can_be_restarted_to_change_anything_and_told_of_every_jump():
    greeting = ["id name X", "option name Hash type spin default 1 min 1 max 9"]
    rig = Rig("tei", greeting, restart_to_change=True, new_game_on_jump=True)
    rig.request("configure", options={"hash": 2})
    quick = {"limits": {"movetime": 100}}
    for moves, new_game in (("a1", True), ("a1 b1 c1", False), ("a1", True)):
        rig.search(moves, **quick)
        assert ("teinewgame 5" in rig.sent()) == new_game
        finish(rig, "e5")
    assert len(rig.processes) == 1
    rig.search(rules="sei-bridge.tak.6x6/1", **quick)
    assert rig.sent()[:3] == ["tei", "setoption name Hash value 2", "teinewgame 6"]
    assert "x_seibridge_restarts" not in finish(rig, "a1")
    rig.request("configure", options={"hash": 3})
    assert [process.ended for process in rig.processes] == ["gently", "gently", None]


def test_tinue_options_have_a_value_for_the_engines_own_default():
    rig = Rig("tinue", TINUE)
    assert rig.hello["engine"] == {"name": "Example engine", "version": "0.3", "author": "Someone"}
    assert list(rig.hello["rules"]) == [f"sei-bridge.tak.{size}x{size}/1" for size in range(3, 9)]
    assert all("engine's own" in option.pop("about") for option in rig.hello["options"].values())
    assert rig.hello["options"] == {
        "multithreaded": {"type": "string", "default": "", "values": ["", "true", "false"]},
        "max_depth": {"type": "int", "default": 0, "min": 0, "max": 100},
        "search_time": {"type": "string", "default": ""},
        "style": {"type": "string", "default": "", "values": ["", "aggressive", "balanced"]},
        "opponent_name": {"type": "string", "default": ""},
    }
    rig.request("configure", options={"multithreaded": "true", "max_depth": 0, "opponent_name": "A B"})
    assert rig.sent() == ["setoption multithreaded true", "setoption opponent_name A B"]
    rig.request("configure", options={"multithreaded": "true"})
    assert rig.sent() == ["tinue", "setoption multithreaded true"]


def test_an_adapter_can_give_tinue_defaults():
    rig = Rig("tinue", TINUE, defaults={"multithreaded": False}, debug=True)
    assert rig.hello["options"]["multithreaded"] == {"type": "bool", "default": False}
    assert "debug on" in rig.processes[0].lines
    rig.request("configure", options={"multithreaded": True})
    rig.request("configure")
    assert rig.sent() == ["setoption multithreaded true", "setoption multithreaded false"]


def test_tinue_positions_scores_and_fresh():
    rig = Rig("tinue", TINUE)
    rig.search("Sc3", start="x5/x5/x5/x5/2,1,x3 1 7", counters={"ply": 13}, limits={"depth": 2}, fresh=True)
    assert rig.sent()[0] == 'position [TPS "x5/x5/x5/x5/2,1,x3 1 7"] Sc3'
    rig.engine("ready", "info thinking hard")
    assert finish(rig, "Fd4' -35")["variations"] == [{"pv": ["f*d4A"], "score": {"cp": -35}}]
    rig.search("a1 e5", limits={"depth": 2}, fresh=True)
    assert rig.sent()[:2] == ["tinue", "position 5 a1 e5"]


@pytest.mark.parametrize(("view", "cp"), [("mover", 150), ("first", -150), ("opponent", -150)])
def test_a_tinue_score_follows_the_profile(view, cp):
    rig = Rig("tinue", score_view=view, score_scale=100)
    rig.search("a1", limits={"depth": 2})
    assert finish(rig, "b1 1.5")["variations"][0]["score"] == {"cp": cp}


def test_a_pattern_reads_free_text():
    rig = Rig("tinue", info_pattern=r"ply (?P<depth>\d+): (?P<cp>\S+) with (?P<pv>.*)")
    rig.search(limits={"movetime": 500})
    rig.engine("info ply 4: -12 with a1 e5", *["info still here"] * 5)
    done = finish(rig, "a1")
    assert (done["depth"], done["variations"]) == (4, [{"pv": ["f*a1A", "F*e5A"], "score": {"cp": -12}}])


def test_a_tinue_engine_without_pong_is_kept_in_step_by_isready():
    rig = Rig("tinue", opened=False, attentive=False)
    rig.request("hello", versions=[1])
    rig.engine("id name X", "ready")
    assert rig.sent(syncs=True) == ["ping", "isready"]
    rig.engine("ready")
    rig.search(limits={"depth": 1})
    assert "ping" not in rig.sent(syncs=True)
    assert finish(rig, "a1")["best"] == "f*a1A"


def test_a_tinue_error_is_a_failure_only_if_no_move_follows():
    rig = Rig("tinue")
    rig.search(limits={"depth": 1})
    rig.engine("error odd field")
    assert finish(rig, "a1")["best"] == "f*a1A" and len(rig.processes) == 1
    rig.search(limits={"depth": 1})
    for _ in range(2):
        rig.engine("error out of memory")
        rig.wait(6500)
    assert "out of memory" in rig.done()["message"]


def test_usi_resignation_is_advice_with_a_legal_move():
    rig = Rig("usi")
    assert rig.hello["features"] == {"advice": {}}
    rig.search(limits={"movetime": 100})
    assert rig.sent()[0] == "usinewgame"
    rig.engine("info depth 3 score mate -4 pv 7g7f")
    done = finish(rig, "resign")
    assert (done["best"], done["advice"], done["variations"][0]["score"]) == ("c3-c4", "resign", {"mate": -4})


def test_a_usi_mate_of_unknown_distance_has_a_score_only_if_its_line_shows_it():
    for pv, variations in (("G*5b", [{"pv": ["G*e8"], "score": {"mate": 1}}]), ("5c5b", None)):
        rig = Rig("usi")
        rig.search(start="4k4/9/4P4/9/9/9/9/9/4K4 b G 1", limits={"movetime": 100})
        rig.engine(f"info depth 1 score mate + pv {pv}")
        assert finish(rig, pv).get("variations") == variations


ENTERED = "+R+R+B+BGGGGK/SS7/9/9/9/9/9/9/4k4 b 2P 1"


def test_a_usi_win_is_passed_on():
    rig = Rig("usi")
    rig.search(start=ENTERED, limits={"movetime": 100})
    assert finish(rig, "win")["x_seibridge_claim"] == "win"
    rig.search(start=ENTERED.replace("2P", "P"), limits={"movetime": 100})
    assert finish(rig, "win")["x_seibridge_claim"] == "win" and len(rig.processes) == 1
    rig = Rig("usi", host="usi")
    rig.host(f"position sfen {ENTERED}", "go byoyomi 500")
    rig.engine("bestmove win")
    assert rig.replies() == ["bestmove win"]


def test_an_engine_that_takes_a_repetition_for_the_end_is_not_shown_one():
    rig, shuffle = Rig("tei", ["id name Tiltak"]), " e5- a1+ e4+ a2-"
    for moves, told in (
        ("a1 e5" + shuffle, "startpos moves a1 e5" + shuffle),
        ("a1 e5" + shuffle * 2, "tps x4,1/x5/x5/x5/2,x4 1 6 moves"),
        ("a1 e5" + shuffle * 2 + " c3 c4", "startpos moves a1 e5" + shuffle * 2 + " c3 c4"),
    ):
        rig.search(moves, limits={"movetime": 100})
        assert f"position {told}" in rig.sent() and finish(rig, "b2")["best"] == "F*b2A"
