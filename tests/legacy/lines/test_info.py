"""A number that the host may act on is true or absent, whenever the engine's lines were read."""

import pytest

from bridge.games import rules_named
from tests.support import SANKI, SHOGI, XIANGQI
from tests.support.rig import Rig

VARIANTS = "option name UCI_Variant type combo default chess var chess var xiangqi var sanki-jw"
OGI_AGAINST_CHESS = next(rules for rules in rules_named(SANKI).pairings() if rules.pairing == "JW")


def wdl_of(name, rules, **settings):
    rig = Rig("uci", [f"id name {name}", VARIANTS], variants="", ranks="0-9", **settings)
    rig.request("search", rules=rules.id, position=rules.start.feen(), moves=[], limits={"depth": 9})
    move = rules.start.any_move()
    rig.engine(f"info depth 9 score cp -400 wdl 0 20 980 pv {move}", f"bestmove {move}")
    score = rig.done()["variations"][0]["score"]
    assert score["cp"] == -400
    return score.get("wdl")


@pytest.mark.parametrize(
    ("name", "rules", "holds"),
    [
        ("Fairy-Stockfish 14", rules_named(SANKI), True),
        ("Fairy-Stockfish 14", OGI_AGAINST_CHESS, False),
        ("Fairy-Stockfish 14", rules_named(XIANGQI), False),
        ("Unknown", OGI_AGAINST_CHESS, False),
        ("Unknown", rules_named(XIANGQI), True),
    ],
)
def test_wdl_is_given_only_where_the_engines_model_holds(name, rules, holds):
    assert wdl_of(name, rules) == ([0, 20, 980] if holds else None)


def test_an_adapter_may_know_better():
    assert wdl_of("Fairy-Stockfish 14", OGI_AGAINST_CHESS, wdl_variants=["Sanki-JW"]) == [0, 20, 980]


def test_a_host_of_the_engines_dialect_hears_its_wdl():
    rig = Rig("uci", ["id name Unknown", VARIANTS], host="uci", ranks="0-9")
    rig.host("setoption name UCI_Variant value sanki-jw", "position startpos", "go depth 9")
    rig.engine(line := "info depth 9 score cp -400 wdl 0 20 980 pv a2a3")
    assert rig.replies() == [line]


def test_a_mated_usi_side_has_lost():
    rig = Rig("usi", host="usi")
    rig.host("position startpos moves " + " ".join(rules_named(SHOGI).winning_moves()), "go byoyomi 100")
    assert rig.replies() == ["info depth 0 score mate -0", "bestmove resign"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("depth 5 pv e2e4 e7e5 score cp 31", "depth 6 pv e2e4"),
        ("depth 5 pv e2e4 score cp 31 nodes 70", "depth 6 pv e2e4 score cp 40"),
        ("depth 5 score cp 31 pv e2e4 nodes 70", "depth 6 score cp 40 pv e2e4"),
        ("depth 5 score cp 31 pv e2e4 nodes 70", "depth 6 score cp 40 pv nodes 80"),
        (
            "depth 5 score cp 31 lowerbound hashfull 9 pv e2e4",
            "depth 1 score cp 40 lowerbound hashfull 1001 pv e2e4",
        ),
        ("depth 5 score cp 31 nodes 70 pv e2e4", "depth 0 score cp 40 nodes -1 pv e2e4"),
    ],
)
def test_done_does_not_depend_on_when_a_line_was_read(first, second):
    def done(pause):
        rig = Rig("uci")
        rig.search(clock={"own": {"remaining": 60_000, "deadline": 60_000}})
        rig.engine(f"info {first}")
        rig.wait(pause)
        rig.engine(f"info {second}", "bestmove e2e4")
        return {key: value for key, value in rig.done().items() if key != "elapsed"}

    assert done(0) == done(500) and done(0)["variations"]
