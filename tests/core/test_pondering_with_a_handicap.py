"""An engine with odds, or a cap on nodes or depth, does not think on its opponent's time."""

import pytest

from tests.books.support import saved
from tests.support import SANKI
from tests.support.rig import STOCKFISH, Rig, reply, sei_engine

CLOCKS = "wtime 8000 btime 8000"
HANDICAPS = [
    ({"cap": {"nodes": 400}}, f"go {CLOCKS} nodes 400"),
    ({"cap": {"depth": 3}}, f"go {CLOCKS} depth 3"),
    ({"time_odds": 0.1}, "go wtime 800 btime 8000"),
]
handicaps = pytest.mark.parametrize(("handicap", "told"), HANDICAPS, ids=["nodes", "depth", "odds"])


def searches(rig):
    return [line for line in rig.sent() if line.startswith(("go", "ponderhit", "stop"))]


def pondering(position="startpos moves e2e4 e7e5", **settings):
    rig = Rig("uci", STOCKFISH, host="uci", **settings)
    rig.busy = True
    rig.host("isready", f"position {position}", f"go ponder {CLOCKS}")
    rig.wait(60_000)
    assert not searches(rig) and rig.replies()[-1] == "readyok"
    return rig


@handicaps
@pytest.mark.parametrize("game", ["chess", "unchecked"])
def test_the_search_begins_at_the_hit(handicap, told, game):
    rig = pondering(game=game, **handicap)
    rig.host("isready")
    assert rig.replies() == ["readyok"]
    rig.host("ponderhit")
    assert searches(rig) == [told]
    rig.engine("bestmove g1f3 ponder b8c6")
    assert rig.replies() == ["bestmove g1f3 ponder b8c6"]


@handicaps
@pytest.mark.parametrize("game", ["chess", "unchecked"])
def test_a_miss_is_answered_at_once_and_is_no_fallback(handicap, told, game):
    rig = pondering(game=game, **handicap)
    rig.host("stop")
    (answer,) = rig.replies()
    assert answer.startswith("bestmove ") and not rig.log.records
    rig.host("position startpos moves e2e4 c7c5", f"go {CLOCKS}")
    assert searches(rig) == [told]


@handicaps
def test_a_stop_just_after_the_hit_gets_the_engines_move(handicap, told):
    rig = pondering(**handicap)
    rig.host("ponderhit", "stop")
    rig.wait(20)
    assert searches(rig) == [told, "stop"]
    rig.engine("bestmove g1f3")
    assert rig.replies() == ["bestmove g1f3"]


@handicaps
@pytest.mark.parametrize("dies_before_the_hit", [True, False])
def test_a_new_process_has_the_handicap_too(handicap, told, dies_before_the_hit):
    rig = pondering(**handicap)
    if dies_before_the_hit:
        rig.crash()
        assert not searches(rig)
    rig.host("ponderhit")
    if not dies_before_the_hit:
        rig.crash()
    assert len(rig.processes) == 2 and searches(rig) == [told]
    rig.engine("bestmove g1f3")
    assert rig.answers() == ["bestmove g1f3"]


@handicaps
def test_the_flag_counts_from_the_hit(handicap, told):
    rig = pondering(**handicap)
    rig.host("ponderhit")
    rig.wait(7500)
    assert searches(rig) == [told] and not rig.replies()
    rig.wait(499)
    assert rig.replies()[-1].startswith("bestmove ")


@handicaps
def test_a_book_answers_the_hit_and_the_engine_the_next(handicap, told, tmp_path):
    rig = pondering(book={"file": saved(tmp_path, "e4 e5 Bc4")}, **handicap)
    rig.host("ponderhit")
    assert rig.replies()[-1] == "bestmove f1c4"
    rig.host("position startpos moves e2e4 e7e5 f1c4 g8f6", f"go ponder {CLOCKS}")
    assert not searches(rig)
    rig.host("ponderhit")
    assert searches(rig) == [told]


@pytest.mark.parametrize(
    ("handicap", "told"),
    [
        ({"cap": {"depth": 3}}, "go btime 8000 wtime 8000 byoyomi 1000 depth 3"),
        ({"time_odds": 0.1}, "go btime 800 wtime 8000 byoyomi 100"),
    ],
)
@pytest.mark.parametrize("early", ["", " btime 1 wtime 1"])
def test_usis_late_clocks_are_the_ones_that_count(handicap, told, early):
    rig = Rig("usi", host="usi", **handicap)
    rig.host("position startpos", f"go ponder{early}")
    assert not searches(rig)
    rig.host("ponderhit btime 8000 wtime 8000 byoyomi 1000")
    assert searches(rig) == [told]


@pytest.mark.parametrize(
    ("handicap", "limits", "remaining"),
    [({"cap": {"nodes": 400}}, {"nodes": 400}, 8000), ({"time_odds": 0.1}, None, 800)],
)
def test_an_sei_engine_is_first_asked_at_the_hit(handicap, limits, remaining):
    rig = Rig("sei", sei_engine([SANKI]), host="uci", **handicap)
    rig.host("isready", "position startpos", f"go ponder {CLOCKS}")
    rig.wait(500)
    assert "search" not in [request["op"] for request in rig.requests()]
    rig.host("ponderhit")
    request = rig.requests()[-1]
    assert (request.get("limits"), request["clock"]["own"]["remaining"]) == (limits, remaining)
    reply(rig, request, best="g1-f3")
    assert rig.replies()[-1] == "bestmove g1f3"
