"""An adapter's caps, by what the engine is asked and when it is stopped."""

import pytest

from tests.support.rig import STOCKFISH, TINUE, Rig, reply, sei_engine

DAYS = 259_200_000
CLOCKS = "wtime 600000 btime 600000"


def uci(**cap):
    rig = Rig("uci", STOCKFISH, host="uci", cap=cap)
    rig.busy = True
    rig.host("position startpos")
    return rig


def stopped_at(rig, ms):
    rig.wait(ms - 1)
    assert "stop" not in rig.sent()
    rig.wait(1)
    assert rig.sent() == ["stop"]


@pytest.mark.parametrize(
    ("cap", "given", "told"),
    [
        ({"nodes": 400}, f"go {CLOCKS}", f"go {CLOCKS} nodes 400"),
        ({"nodes": 400}, "go nodes 9000", "go nodes 400"),
        ({"nodes": 400}, "go  nodes 90", "go  nodes 90"),
        ({"depth": 12}, "go movetime 500", "go movetime 500 depth 12"),
        ({"depth": 12}, "go depth 30 searchmoves e2e4", "go depth 12 searchmoves e2e4"),
        ({"nodes": 400, "movetime_ms": 50}, "go infinite", "go infinite"),
        ({"movetime_ms": 30_000}, f"go movetime {DAYS}", "go movetime 30000"),
        ({"movetime_ms": 30_000}, "go movetime 100", "go movetime 100"),
        ({"movetime_ms": 30_000}, "go btime 900 wtime 900", "go btime 900 wtime 900"),
    ],
)
def test_the_smaller_limit_stands(cap, given, told):
    rig = uci(**cap)
    rig.host(given)
    assert rig.go() == told


@pytest.mark.parametrize("go", [f"go {CLOCKS}", "go depth 40"])
def test_a_cap_on_time_is_no_time_to_fill(go):
    rig = uci(movetime_ms=2000)
    rig.host(go)
    assert rig.go() == go
    rig.engine("info depth 1 score cp 1 pv e2e4")
    stopped_at(rig, 2000)
    rig.engine("bestmove d2d4")
    assert rig.replies()[-1] == "bestmove d2d4"


def test_a_cap_on_time_counts_from_ponderhit():
    rig = uci(movetime_ms=2000)
    rig.host(f"go ponder {CLOCKS}")
    rig.engine("info depth 1 score cp 1 pv e2e4")
    rig.wait(5000)
    rig.host("ponderhit")
    assert rig.sent()[-2:] == [f"go ponder {CLOCKS}", "ponderhit"]
    stopped_at(rig, 2000)


def test_a_ponder_that_gets_its_clock_late_does_not_escape_the_cap():
    rig = Rig("usi", host="usi", cap={"nodes": 400}, limits=["nodes"], one_limit=False)
    rig.host("position startpos", "go ponder")
    rig.host("ponderhit btime 9000 wtime 9000")
    assert rig.go() == "go btime 9000 wtime 9000 nodes 400"
    assert not rig.replies()


def test_three_days_a_move_under_sei_and_the_cap_is_no_deadline():
    rig = Rig("uci", STOCKFISH, cap={"movetime_ms": 30_000})
    rig.busy = True
    own = {"remaining": 0, "deadline": DAYS, "inc": DAYS, "togo": 1, "time": 0, "carry": False}
    rig.search(clock={"own": own, "overhead": 300})
    assert rig.go() == "go movetime 30000"
    rig.engine("info depth 1 score cp 1 pv e2e4")
    rig.wait(30_500)
    assert not rig.events()
    rig.engine("bestmove d2d4")
    assert "x_seibridge_fallback" not in rig.done()


def test_an_engine_that_lacks_the_limit_is_watched_and_stopped():
    rig = Rig("uci", host="uci", cap={"nodes": 400}, limits=[])
    rig.host("position startpos", f"go {CLOCKS}")
    assert rig.go() == f"go {CLOCKS}"
    rig.wait(10)
    rig.engine("info depth 2 nodes 399 score cp 1 pv e2e4")
    assert not rig.sent()
    rig.engine("info depth 3 nodes 400 score cp 1 pv e2e4")
    assert rig.sent() == ["stop"]


def test_an_engine_that_cannot_be_stopped_is_told_the_time():
    rig = Rig("uci", host="uci", cap={"movetime_ms": 2000}, hears_stop="never")
    rig.host("position startpos", f"go {CLOCKS}")
    assert rig.go() == "go movetime 2000"


def test_an_engine_that_chooses_its_own_time_is_stopped_at_the_cap():
    rig = Rig("tinue", TINUE, host="tinue", cap={"movetime_ms": 5000}, hears_stop="always")
    rig.busy = True
    rig.host("position 5", "go")
    assert rig.go() == "go stones1 22 stones2 22"
    stopped_at(rig, 5000)


def test_the_cap_holds_after_a_restart():
    rig = uci(nodes=400)
    rig.host("go nodes 9000")
    rig.engine("info depth 1 score cp 1 pv e2e4")
    rig.crash()
    assert len(rig.processes) == 2 and rig.go() == "go nodes 400"


@pytest.mark.parametrize("given", [{"depth": 30}, {"movetime": 60_000}])
def test_an_sei_engine_gets_the_caps_as_limits(given):
    rig = Rig("sei", sei_engine(), cap={"depth": 4, "movetime_ms": 700})
    rig.search(limits=given)
    request = rig.requests()[-1]
    assert request["limits"] == {"depth": 4, "movetime": 700}
    reply(rig, request, best=rig.events(infos=True)[0]["variations"][0]["pv"][0])
    assert rig.done()["best"]


def test_an_unchecked_game_is_capped():
    rig = Rig("uci", STOCKFISH, host="uci", game="unchecked", cap={"nodes": 400})
    rig.host("position fen anything b", "go wtime 1000 btime 2000 winc 1 binc 2")
    assert rig.go() == "go wtime 1000 btime 2000 winc 1 binc 2 nodes 400"


def test_a_go_with_an_unknown_word_passes_whole_and_the_host_is_told():
    rig = uci(nodes=400)
    rig.host("go perft 2")
    assert rig.go() == "go perft 2"
    (notice,) = rig.replies()
    assert "no cap or time odds apply to 'go perft 2'" in notice
