"""What is said to an SEI engine, and what is made of its answers. On a fake clock."""

import pytest

from tests.support import SANKI, TAK5
from tests.support.rig import Rig, reply, sei_engine

SEED = {
    "seed": {"type": "int", "default": 0, "min": 0, "max": 9},
    "odd": {"type": "colour", "default": "red"},
}


def test_an_sei_engine_sees_whole_configurations_and_continuations():
    rig = Rig("sei", sei_engine(options=SEED), host="tei")
    assert [line for line in rig.hello if "option" in line and "default -1" not in line] == [
        "option name HalfKomi type spin default 0 min 0 max 0",
        "option name seed type spin default 0 min 0 max 9",
    ]
    rig.host("setoption name seed value 4", "teinewgame 5", "position startpos moves a1", "go depth 2")
    configure, first = rig.requests()
    assert configure["options"] == {"seed": 4}
    reply(rig, first, best="F*e5A", future=1)
    rig.host("position startpos moves a1 e5 c3", "go depth 2")
    (second,) = rig.requests()
    assert first.pop("fresh") and second | {"id": 0} == first | {
        "id": 0,
        "moves": ["f*a1A", "F*e5A", "F*c3A"],
    }
    assert set(second) == {"id", "op", "rules", "position", "moves", "limits"}


def test_sei_events_are_read_tolerantly():
    rig = Rig("sei", sei_engine(), host="tei")
    rig.host("position startpos", "go infinite")
    search = rig.requests()[-1]
    reply(rig, search, "info", variations=[{"pv": ["f*a1A"], "score": {"cp": 0}}])
    rig.wait(200)
    assert rig.replies() == []  # the safety net's score is no evaluation
    rig.engine(
        "", "stray print", "[1]", {"ev": "weather"}, {"ev": "done"}, {"re": 999, "ev": "done", "best": "x"}
    )
    reply(
        rig,
        search,
        "info",
        depth=3,
        nodes="many",
        variations=[{"pv": ["f*b1A", 7], "score": {"cp": 4, "bound": "odd"}}],
    )
    rig.wait(100)
    assert rig.replies() == [
        "info string stray print",
        "info string [1]",
        "info depth 3 score cp 4 time 200 pv b1",
    ]


@pytest.mark.parametrize("code", ["invalid", "illegal", "unsupported"])
def test_an_sei_engines_refusal_reaches_the_host(code):
    rig = Rig("sei", sei_engine(), host="tinue")
    rig.host("position 5", "go")
    reply(rig, rig.requests()[-1], "error", code=code, path="/position", message="not today")
    _, error, move = rig.replies()
    assert error.startswith("error") and code in error and "not today" in error
    assert move == "move x" and len(rig.processes) == 1


@pytest.mark.parametrize("code", ["internal", "from-the-future"])
def test_an_internal_error_is_retried_once_and_then_the_engine_is_restarted(code):
    rig = Rig("sei", sei_engine())
    rig.search(limits={"depth": 1})
    for processes in (1, 2):
        reply(rig, rig.requests()[-1], "error", code=code)
        assert len(rig.processes) == processes
    reply(rig, rig.requests()[-1], best="f*a1A")
    assert rig.done()["best"] == "f*a1A"


@pytest.mark.parametrize("best", [None, "F*a1A", "a1"])
def test_an_sei_engines_move_must_be_canonical(best):
    rig = Rig("sei", sei_engine())
    rig.search(limits={"depth": 1})
    reply(rig, rig.requests()[-1], best=best)
    assert len(rig.processes) == 2


def test_an_sei_engine_is_watched_with_ping_and_ended_by_closing_its_input():
    rig = Rig("sei", sei_engine())
    rig.search()
    rig.wait(5500)
    assert len(rig.processes) == 1
    rig.attentive = False
    rig.wait(2500)
    assert len(rig.processes) == 2
    rig.sent()
    rig.session.close()
    assert rig.sent() == [] and rig.processes[1].ended == "gently"


def test_all_legal_moves_can_be_sent_as_roots():
    rig = Rig("sei", sei_engine(features={"roots": {}}), send_roots=True)
    rig.search("a1")
    assert len(rig.requests()[-1]["roots"]) == 24


@pytest.mark.parametrize(
    ("greeting", "cause"),
    [
        (sei_engine(["other/1"]), "no game that the bridge knows"),
        (sei_engine() | {"rules": {SANKI: {"pairings": ["XX"]}}}, "no game that the bridge knows"),
        (sei_engine([TAK5]) | {"version": 2}, "does not speak SEI 1"),
    ],
)
def test_an_sei_engine_that_cannot_be_used(greeting, cause):
    assert cause in Rig("sei", greeting).hello["message"]


def test_an_engine_that_knows_only_sanki_plays_on_where_sanki_ends():
    rig = Rig("sei", sei_engine([SANKI]), host="uci")

    def ask(position, best):
        rig.host(f"position {position}", "go depth 1")
        search = rig.requests()[-1]
        reply(rig, search, best=best)
        assert search["rules"] == SANKI and rig.replies() == [f"bestmove {best.replace('-', '')}"]
        return search.get("moves", []), search.get("counters")

    shuffle = "startpos moves" + " g1f3 g8f6 f3g1 f6g8"
    assert len(ask(shuffle, "e2-e4")[0]) == 4
    shuffle += " g1f3 g8f6 f3g1 f6g8"
    assert ask(shuffle, "e2-e4") == ([], {"ply": 9})
    assert ask(f"{shuffle} e2e4 e7e5", "a2-a3") == (["e2-e4", "e7-e5"], {"ply": 9})
    assert ask("fen 4k3/8/8/8/8/8/8/R3K3 w - - 30 50", "a1-a2") == ([], {"halfmove": 30, "ply": 99})
    assert ask("fen 4k3/8/8/8/8/8/8/R3K3 w - - 120 400", "a1-a2") == ([], None)
    rig.host("position fen 4k3/8/8/8/8/8/8/4K3 w - - 0 1", "go depth 1")
    mark, move = rig.replies()
    assert "fallback" in mark and move.startswith("bestmove e1")


def test_an_sei_engine_that_freezes_in_its_first_search_is_noticed():
    rig = Rig("sei", sei_engine())
    rig.attentive = False
    rig.search(limits={"depth": 5})
    rig.wait(2000)
    assert len(rig.processes) == 2


def test_a_safety_net_is_no_sign_of_life():
    rig = Rig("sei", sei_engine())
    for _ in range(3):
        rig.search(limits={"movetime": 200})
        rig.wait(1)
        reply(rig, rig.requests()[-1], "info", variations=[{"pv": ["f*c3A"], "score": {"cp": 0}}])
        rig.wait(3000)
    *moves, error = rig.events()
    assert len(moves) == 3 and "3 searches" in error["message"]


def test_an_sei_engine_gets_its_whole_bounded_stop():
    rig = Rig("sei", sei_engine(), host="tinue")
    rig.host("position 5", "go time1 1000 control 1")
    search, rig.busy = rig.requests()[-1], True
    rig.wait(940)
    assert rig.requests()[-1]["op"] == "cancel"
    rig.wait(49)
    reply(rig, search, best="f*c3A")
    assert rig.replies() == ["ready", "move c3"]
