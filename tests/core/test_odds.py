"""Time odds, by the clocks that the engine is told over a game."""

import pytest

from tests.support.rig import STOCKFISH, Rig, sei_engine

MOVES = ["e2e4", "e7e5", "g1f3", "b8c6", "f1c4", "f8c5", "d2d3", "d7d6"]
SHOGI_MOVES = ["7g7f", "3c3d", "2g2f", "8c8d", "2f2e", "8d8e"]


def uci(**settings):
    rig = Rig("uci", STOCKFISH, host="uci", time_odds=0.25, **settings)
    rig.busy = True
    return rig


def play(rig, plies, go, ms=0, moves=MOVES, start="startpos"):
    """Gives what the engine was told."""
    rig.host(f"position {start} moves {' '.join(moves[:plies])}".removesuffix(" moves "), go)
    told = rig.go()
    rig.engine(f"info depth 1 score cp 0 pv {moves[plies]}")
    rig.wait(ms)
    assert "stop" not in rig.sent()
    rig.engine(f"bestmove {moves[plies]}")
    assert rig.replies()[-1] == f"bestmove {moves[plies]}"
    return told


def test_the_account_gains_its_share_and_loses_all_that_is_spent():
    rig, real, account = uci(), 60_000, 15_000
    for plies, ms in (1, 4000), (3, 2000), (5, 0), (7, 0):
        told = play(rig, plies, f"go wtime 777 btime {real} winc 1000 binc 1000", ms)
        assert told == f"go wtime 777 btime {account} winc 1000 binc 250"
        real, account = real - ms + 1000, account - ms + 250


def test_a_movetime_is_shared_too():
    assert play(uci(), 0, "go movetime 1000") == "go movetime 250"
    assert play(uci(cap={"movetime_ms": 100}), 0, "go movetime 1000") == "go movetime 100"


def test_only_the_hosts_flag_can_fall():
    rig = uci()
    assert play(rig, 0, "go wtime 8000 btime 8000", 5000) == "go wtime 2000 btime 8000"
    assert play(rig, 2, "go wtime 3000 btime 8000") == "go wtime 50 btime 8000"
    rig.host("position startpos", "go wtime 1000 btime 1000")
    rig.wait(995)
    assert any("fallback" in line for line in rig.replies())


@pytest.mark.parametrize(("announced", "plies"), [(["ucinewgame"], 4), ([], 0), ([], 2)])
def test_a_new_game_starts_the_account_again(announced, plies):
    rig = uci()
    play(rig, 2, "go wtime 8000 btime 8000", 1000)
    rig.host(*announced)
    assert play(rig, plies, "go wtime 8000 btime 8000") == "go wtime 2000 btime 8000"


def test_each_seat_has_its_own_account():
    rig = uci()
    play(rig, 0, "go wtime 8000 btime 8000", 1000)
    assert play(rig, 1, "go wtime 7000 btime 8000", 400) == "go wtime 7000 btime 2000"
    assert play(rig, 2, "go wtime 7000 btime 7600") == "go wtime 1000 btime 7600"


@pytest.mark.parametrize(("real", "account"), [(15_000, 3000), (8000, 2000)])
def test_a_new_period_adds_its_share_to_what_was_carried(real, account):
    rig = uci()
    play(rig, 0, "go wtime 8000 btime 8000 movestogo 1", 1000)
    assert play(rig, 2, f"go wtime {real} btime 9 movestogo 1") == f"go wtime {account} btime 9 movestogo 1"


def test_byoyomi_begins_when_the_account_is_empty():
    rig = Rig("usi", host="usi", time_odds=0.25)
    rig.busy = True
    told = play(rig, 0, "go btime 8000 wtime 8000 byoyomi 4000", 2800, SHOGI_MOVES)
    assert told == "go btime 2000 wtime 8000 byoyomi 1000"
    told = play(rig, 2, "go btime 5200 wtime 8000 byoyomi 4000", 0, SHOGI_MOVES)
    assert told == "go btime 0 wtime 8000 byoyomi 1000"


@pytest.mark.parametrize(("end", "real", "account"), [("ponderhit", 7600, 1600), ("stop", 8000, 2000)])
def test_pondering_is_free(end, real, account):
    rig = uci()
    rig.host("position startpos", "go ponder wtime 8000 btime 8000")
    rig.wait(3000)
    rig.host(end)
    if end == "ponderhit":
        assert rig.go() == "go wtime 2000 btime 8000"
        rig.wait(400)
        rig.engine("bestmove e2e4")
    assert play(rig, 2, f"go wtime {real} btime 8000") == f"go wtime {account} btime 8000"


def test_a_clock_that_comes_with_ponderhit_is_shared():
    rig = Rig("usi", host="usi", time_odds=0.25)
    rig.host("position startpos", "go ponder")
    rig.host("ponderhit btime 8000 wtime 8000")
    assert rig.sent()[-1] == "go btime 2000 wtime 8000"


def test_the_account_outlives_the_process():
    rig = uci()
    play(rig, 0, "go wtime 8000 btime 8000", 1000)
    rig.crash()
    assert play(rig, 2, "go wtime 7000 btime 8000") == "go wtime 1000 btime 8000"


@pytest.mark.parametrize(
    ("start", "told"), [("startpos", "go wtime 1000 btime 8000"), ("fen x", "go wtime 1000 btime 1250")]
)
def test_an_unchecked_game_shares_both_clocks_if_the_mover_is_unknown(start, told):
    rig = uci(game="unchecked")
    play(rig, 0, "go wtime 8000 btime 8000", 1000, start=start)
    assert play(rig, 2, "go wtime 7000 btime 8000", start=start) == told


def told_under_sei(first, second, ms, fresh=False):
    """The clock that an SEI engine gets for its second move."""
    rig = Rig("sei", sei_engine(), time_odds=0.25)
    rig.busy = True
    for moves, own in ("", first), ("a1 e5", second):
        rig.search(moves, clock={"own": own, "opp": {"remaining": 777}}, fresh=fresh)
        request, net = rig.requests()[-1], rig.events(infos=True)[0]["variations"][0]["pv"][0]
        rig.wait(ms)
        rig.engine({"re": request["id"], "ev": "done", "best": net})
        assert rig.done()["best"] == net
    assert request["clock"]["opp"] == {"remaining": 777}
    return request["clock"]["own"]


@pytest.mark.parametrize("fresh", [False, True])
def test_seis_clock_keeps_an_account(fresh):
    first, second = ({"remaining": ms, "deadline": ms, "inc": 400} for ms in (8000, 7400))
    assert told_under_sei(first, second, 1000, fresh) == {"remaining": 1100, "deadline": 1100, "inc": 100}


def test_time_that_is_lost_if_unused_starts_whole_each_time():
    own = {"remaining": 8000, "deadline": 8000, "togo": 1, "time": 8000, "carry": False}
    assert told_under_sei(own, own, 1900) == own | {"remaining": 2000, "deadline": 2000, "time": 2000}


@pytest.mark.parametrize(("real", "account"), [(7000, 1000), (8000, 2000)])
def test_a_clock_that_is_only_a_deadline(real, account):
    first, second = ({"remaining": 0, "deadline": ms} for ms in (8000, real))
    assert told_under_sei(first, second, 1000) == {"remaining": 0, "deadline": account}


def test_later_periods_are_shared():
    def side(main, period):
        overtime = {"time": 0, "inc": period, "moves": 1, "carry": False}
        return {"remaining": main, "deadline": main + period, "next": [overtime]}

    assert told_under_sei(side(8000, 4000), side(5500, 4000), 2500) == side(0, 1000)
