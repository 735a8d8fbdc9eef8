"""From a set-up position of an unchecked game, either clock may be the engine's."""

import pytest

from tests.core.test_caps_beside_a_clock import FAIRY, time_to_stop
from tests.support import ROOT
from tests.support.rig import STOCKFISH, Rig

either_way = pytest.mark.parametrize("clocks", ["wtime 12000 btime 3000", "wtime 3000 btime 12000"])


def set_up(protocol="uci", greeting=STOCKFISH, host="uci", **settings):
    rig = Rig(protocol, greeting, host, game="unchecked", **settings)
    rig.busy = True
    rig.host("position fen anything b")
    return rig


@pytest.mark.parametrize("clocks", ["wtime 400 btime 12000", "wtime 12000 btime 400", "btime 12000"])
def test_a_cap_on_time_holds_whichever_clock_is_short(clocks):
    rig = set_up(cap={"movetime_ms": 500})
    rig.host(f"go {clocks}")
    assert time_to_stop(rig) == 500


@either_way
def test_a_move_is_planned_by_the_smaller_clock(clocks):
    rig = set_up("uai", ["id name Ataxx"], engine=str(ROOT / "configs/examples/uai.toml"))
    rig.host(f"go {clocks} movestogo 2")  # which UAI cannot say
    assert rig.go() == "go movetime 1500"


@either_way
def test_and_by_the_smaller_increment(clocks):
    rig = set_up(clocks="none")
    rig.host(f"go {clocks} winc 900 binc 50")
    assert rig.go() == "go movetime 130"  # less twice its lag


@either_way
@pytest.mark.parametrize(("name", "ms"), [(FAIRY, 100), ("Unknown", 750)])
def test_a_capped_engine_is_stopped_by_the_smaller_clock(clocks, name, ms):
    rig = set_up(greeting=[f"id name {name}"], cap={"depth": 40})
    rig.host(f"go {clocks}")
    assert time_to_stop(rig) == ms


@either_way
@pytest.mark.parametrize(
    ("protocol", "settings", "told"),
    [
        ("uci", {"clocks": "mirrored"}, "go wtime 3000 btime 3000"),
        ("ucci", {"time_unit": "ms"}, "go time 3000 "),
    ],
)
def test_an_engine_that_reads_one_clock_gets_the_smaller(clocks, protocol, settings, told):
    rig = set_up(protocol, None, **settings)
    rig.host(f"go {clocks}")
    assert rig.go().startswith(told)


def test_an_engine_that_reads_the_position_gets_each_clock_in_its_place():
    rig = set_up("usi", None)
    rig.host("go wtime 12000 btime 3000 winc 100 binc 200")
    assert rig.go() == "go btime 11900 wtime 2800 binc 100 winc 200"  # USI grants the increment in advance


def test_a_host_that_names_the_movers_clock_leaves_no_doubt():
    rig = set_up(host="ucci", time_odds=0.25)
    rig.host("setoption usemillisec true", "go time 12000 opptime 3000")
    assert rig.go() == "go wtime 3000 btime 3000"


def test_a_restart_is_charged_to_both_clocks():
    rig = set_up()
    rig.host("go wtime 12000 btime 3000")
    rig.wait(1000)
    rig.crash()
    assert rig.go() == "go wtime 11000 btime 2000"


@pytest.mark.parametrize(
    ("given", "told"),
    [
        ("wtime 0 btime 900", "wtime 1 btime 900"),
        ("wtime 900 btime 0", "wtime 900 btime 1"),
        ("wtime 900 btime -5", "wtime 900 btime 1"),
        ("wtime 900 btime 9999999999", "wtime 900 btime 2147483647"),
    ],
)
def test_either_time_is_mended_if_an_engine_would_search_for_ever_on_it(given, told):
    rig = set_up()
    rig.host(f"go {given}")
    assert rig.go() == f"go {told}"


def told_with_odds(*moves):
    """Each move is a position, the host's clocks and the time spent. Gives the last `go`."""
    rig = set_up(time_odds=0.25)
    for position, clocks, ms in moves:
        rig.host(f"position fen {position}", f"go {clocks}")
        told = rig.go()
        rig.wait(ms)
        rig.engine("bestmove a1")
    return told


def test_odds_are_charged_though_the_opponents_clock_stands_still():
    first, second = ("x b", "wtime 8000 btime 8000", 1000), ("x b moves a1 a2", "wtime 8000 btime 7000", 0)
    assert told_with_odds(first, second) == "go wtime 1250 btime 1000"


def test_an_engine_that_plays_both_seats_has_two_accounts():
    first, second = ("x b", "wtime 8000 btime 8000", 1000), ("x b moves a1", "wtime 8100 btime 7000", 0)
    assert told_with_odds(first, second) == "go wtime 2025 btime 1750"
