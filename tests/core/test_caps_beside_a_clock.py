"""A cap on depth or nodes never makes a move longer, though some engines drop their clock beside a count."""

import pytest

from tests.support.rig import Rig

YANEURAOU, FAIRY = "YaneuraOu NNUE 9.00 64AVX2", "Fairy-Stockfish 11.1 LB 64"
CLOCKS = {"uci": "wtime 30000 btime 30000", "usi": "btime 30000 wtime 30000"}
SHARE, QUARTER = 1000, 7500


def asked(protocol, name, host=None, **settings):
    rig = Rig(protocol, [f"id name {name}"], host or protocol, **settings)
    rig.busy = True
    if host == "sei":
        rig.search(clock={"own": {"remaining": 30_000, "deadline": 30_000}, "opp": {"remaining": 30_000}})
    else:
        rig.host("position startpos", f"go {CLOCKS[protocol]}")
    return rig


def time_to_stop(rig):
    began = rig.now
    while "stop" not in rig.sent() and rig.now < 60_000:
        rig.wait(10)
    return rig.now - began


@pytest.mark.parametrize("cap", ["depth", "nodes"])
@pytest.mark.parametrize(
    ("protocol", "name", "settings"),
    [
        ("usi", YANEURAOU, {}),
        ("usi", YANEURAOU, {"host": "sei"}),
        ("uci", "Stockfish 11 64", {}),
        ("uci", FAIRY, {}),
        ("uci", FAIRY, {"host": "sei"}),
        ("uci", FAIRY, {"game": "unchecked"}),
        ("uci", "Unknown", {"one_limit": True}),
        ("uci", "Unknown", {"keeps_clock": False}),
    ],
)
def test_an_engine_that_drops_its_clock_gets_the_cap_and_is_stopped_at_its_share(
    protocol, name, settings, cap
):
    rig = asked(protocol, name, cap={cap: 40_000}, **settings)
    assert rig.go() == f"go {cap} 40000"
    assert time_to_stop(rig) == SHARE


@pytest.mark.parametrize("settings", [{}, {"host": "sei"}, {"game": "unchecked"}])
def test_an_engine_with_no_profile_gets_both_and_is_stopped_at_a_quarter(settings):
    rig = asked("usi", "Renamed", cap={"depth": 40}, **settings)
    assert rig.go() == f"go {CLOCKS['usi']} depth 40"
    assert time_to_stop(rig) == QUARTER
    rig.engine("bestmove 7g7f")
    assert "fallback" not in str(rig.replies())


@pytest.mark.parametrize(("name", "settings"), [("Stockfish 15.1", {}), ("Unknown", {"keeps_clock": True})])
def test_an_engine_that_keeps_its_clock_is_left_alone(name, settings):
    rig = asked("uci", name, cap={"depth": 40}, **settings)
    assert rig.go() == f"go {CLOCKS['uci']} depth 40"
    assert time_to_stop(rig) > 29_000


@pytest.mark.parametrize("lack", [{"hears_stop": "never"}, {"limits": []}])
def test_one_that_is_deaf_or_lacks_the_limit_is_not_sent_it(lack):
    rig = asked("uci", "Unknown", cap={"depth": 40}, one_limit=True, **lack)
    assert "depth" not in rig.go()


@pytest.mark.parametrize(("name", "ms"), [(YANEURAOU, SHARE), ("Renamed", QUARTER)])
def test_the_time_is_that_of_the_engines_own_account(name, ms):
    assert time_to_stop(asked("usi", name, cap={"depth": 40}, time_odds=0.1)) == ms / 10


@pytest.mark.parametrize(("name", "ms"), [(YANEURAOU, SHARE), ("Renamed", QUARTER)])
def test_the_time_counts_from_a_hit_that_brings_the_clocks(name, ms):
    rig = Rig("usi", [f"id name {name}"], "usi", cap={"depth": 40})
    rig.busy = True
    rig.host("position startpos", "go ponder")
    rig.wait(5000)
    rig.host(f"ponderhit {CLOCKS['usi']}")
    assert rig.go().endswith(" depth 40") and time_to_stop(rig) == ms


def test_a_new_process_is_stopped_too():
    rig = asked("usi", YANEURAOU, cap={"depth": 40})
    rig.wait(300)
    rig.crash()
    assert rig.go() == "go depth 40" and time_to_stop(rig) == (30_000 - 300) / 30


def test_a_count_of_the_hosts_own_is_the_hosts_affair():
    rig = Rig("usi", [f"id name {YANEURAOU}"], "usi", cap={"depth": 40})
    rig.busy = True
    rig.host("position startpos", f"go {CLOCKS['usi']} depth 30")
    assert rig.go() == f"go {CLOCKS['usi']} depth 30" and time_to_stop(rig) > 29_000
