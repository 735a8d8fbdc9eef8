"""The exact `go` line for each row of SEI's table of time controls, and each limit."""

import re

import pytest

from tests.support.rig import STOCKFISH, Rig

PER_MOVE = {"time": 0, "inc": 5000, "moves": 1, "carry": False}
# The mover's side, then the opponent's.
CONTROLS = {
    "fischer": ({"deadline": 60000, "remaining": 60000, "inc": 1000}, {"remaining": 45000, "inc": 2000}),
    "fixed": ({"deadline": 60000, "remaining": 60000}, {"remaining": 45000}),
    "delay": ({"deadline": 61000, "remaining": 60000, "inc": 1000}, {"remaining": 45000, "inc": 2000}),
    "per-move": (
        {"deadline": 5000, "remaining": 0, "inc": 5000, "togo": 1, "time": 0, "carry": False},
        {"remaining": 0, "inc": 7000, "togo": 1, "time": 0, "carry": False},
    ),
    "japanese": (
        {"deadline": 15000, "remaining": 0, "inc": 5000, "togo": 1, "time": 0, "carry": False},
        {"remaining": 0, "inc": 7000, "togo": 1, "time": 0, "carry": False},
    ),
    "canadian": (
        {"deadline": 60000, "remaining": 60000, "togo": 10, "time": 300000, "carry": False},
        {"remaining": 45000, "togo": 10, "time": 300000, "carry": False},
    ),
    "classical": (
        {
            "deadline": 60000,
            "remaining": 60000,
            "inc": 1000,
            "togo": 10,
            "time": 90000,
            "next": [{"time": 9000}],
        },
        {"remaining": 45000, "inc": 2000, "togo": 10, "time": 90000},
    ),
    "overtime": (
        {"deadline": 65000, "remaining": 60000, "next": [PER_MOVE]},
        {"remaining": 45000, "next": [PER_MOVE]},
    ),
}
# With an overhead of 100 ms. A and B stand for `first`'s value and `second`'s: (the mover's, the opponent's).
TIMES, INCS, DELAYED = (59900, 44900), (900, 1900), (60900, 46900)
EXPECTED = {
    "uci": {
        "fischer": ("wtime A btime B winc A binc B", TIMES, INCS),
        "fixed": ("wtime A btime B", TIMES),
        "delay": ("wtime A btime B winc A binc B", DELAYED, INCS),
        "per-move": ("movetime 4870",),
        "japanese": ("movetime 4870",),
        "canadian": ("wtime A btime B movestogo 10", TIMES),
        "classical": ("wtime A btime B winc A binc B movestogo 10", TIMES, INCS),
        "overtime": ("wtime A btime B winc A binc B", (64900, 49900), (4900, 4900)),
    },
    "tei": {
        "fischer": ("wtime A btime B winc A binc B", TIMES, INCS),
        "fixed": ("wtime A btime B", TIMES),
        "delay": ("wtime A btime B winc A binc B", DELAYED, INCS),
        "per-move": ("movetime 4870",),
        "japanese": ("movetime 4870",),
        "canadian": ("wtime A btime B movestogo 10", TIMES),
        "classical": ("wtime A btime B winc A binc B movestogo 10", TIMES, INCS),
        "overtime": ("wtime A btime B winc A binc B", (64900, 49900), (4900, 4900)),
    },
    "tinue": {
        "fischer": ("time1 A time2 B inc1 A inc2 B", TIMES, INCS),
        "fixed": ("time1 A time2 B", TIMES),
        "delay": ("time1 A time2 B inc1 A inc2 B", DELAYED, INCS),
        "per-move": ("movetime 4870",),
        "japanese": ("movetime 4870",),
        "canadian": ("time1 A time2 B control 11", TIMES),
        "classical": ("time1 A time2 B inc1 A inc2 B control 11", TIMES, INCS),
        "overtime": ("time1 A time2 B inc1 A inc2 B", (64900, 49900), (4900, 4900)),
    },
    "usi": {
        "fischer": ("btime A wtime B binc A winc B", (58900, 42900), INCS),
        "fixed": ("btime A wtime B", TIMES),
        "delay": ("btime A wtime B binc A winc B", TIMES, INCS),
        "per-move": ("btime 0 wtime 0 byoyomi 4900",),
        "japanese": ("btime 0 wtime 0 byoyomi 4900",),
        "canadian": ("btime A wtime B movestogo 10", TIMES),
        "classical": ("btime A wtime B binc A winc B movestogo 10", (58900, 42900), INCS),
        "overtime": ("btime A wtime B byoyomi 4900", TIMES),
    },
}
OPENINGS = {"uci": "e2e4 e7e5 g1f3", "usi": "7g7f 3c3d 2g2f", "tei": "a1 e5 Cc3", "tinue": "a1 e5 Cc3"}


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("control", CONTROLS)
@pytest.mark.parametrize("dialect", EXPECTED)
def test_time_controls(dialect, control, first):
    own, opp = CONTROLS[control]
    expected, *pairs = EXPECTED[dialect][control]
    for mover, other in pairs:
        a, b = (mover, other) if first else (other, mover)
        expected = expected.replace("A", str(a), 1).replace("B", str(b), 1)
    if dialect in ("tei", "tinue") and "inc" not in expected:
        zeros = " winc 0 binc 0" if dialect == "tei" else " inc1 0 inc2 0"
        expected = re.sub(r"(btime|time2) \d+", lambda clock: clock[0] + zeros, expected)
    if dialect == "tinue":
        expected += f" stones1 {21 if first else 20} stones2 21"
    rig = Rig(dialect)
    rig.search(
        " ".join(OPENINGS[dialect].split()[: 2 if first else 3]),
        clock={"own": own, "opp": opp, "overhead": 100},
    )
    assert rig.go() == f"go {expected}"


def named(dialect, name):
    return Rig(dialect, [f"id name {name}"])


def test_a_missing_opponent_mirrors_the_mover():
    rig = Rig("uci")
    rig.search(clock={"own": {"deadline": 9000, "remaining": 9000, "inc": 50}})
    assert rig.go() == "go wtime 9000 btime 9000 winc 50 binc 50"


def test_times_stay_within_what_engines_can_hold():
    rig = Rig("uci")
    rig.search(clock={"own": {"deadline": 2**53 - 1, "remaining": 2**53 - 1}, "opp": {"remaining": 0}})
    assert rig.go() == "go wtime 2147483647 btime 1"
    for movetime, sent in ((0, 1), (2**32 + 100, 2**31 - 1)):
        rig = Rig("uci")
        rig.search(limits={"movetime": movetime})
        assert rig.go() == f"go movetime {sent}"


@pytest.mark.parametrize(
    ("dialect", "name", "line"),
    [("tei", "Tiltak", "go movetime 260"), ("tei", "syntaks", "go wtime 300 btime 300 winc 5000 binc 5000")],
)
def test_a_tight_clock_goes_only_to_an_engine_that_hears_stop(dialect, name, line):
    rig = named(dialect, name)
    rig.search(rules="sei-bridge.tak.6x6/1", clock={"own": {"deadline": 300, "remaining": 300, "inc": 5000}})
    assert rig.go() == line


@pytest.mark.parametrize(
    ("dialect", "name", "line"),
    [
        ("usi", "Fairy-Stockfish 11.1 LB 64", "go btime 500 wtime 9000"),
        ("usi", "Fairy-Stockfish 14", "go btime 9000 wtime 500"),
        ("uci", "Fairy-Stockfish 11.1 LB 64", "go wtime 9000 btime 500"),
        ("uci", "Sjaak II 1.4.1", "go wtime 9000 btime 9000"),
    ],
)
def test_engines_that_read_the_wrong_clock(dialect, name, line):
    rig = named(dialect, name)
    rig.search(clock={"own": {"deadline": 9000, "remaining": 9000}, "opp": {"remaining": 500}})
    assert rig.go() == line


def test_time_spent_restarting_comes_off_the_clock():
    rig = Rig("uci")
    rig.search(clock={"own": {"deadline": 9000, "remaining": 9000}, "opp": {"remaining": 7000}})
    rig.wait(1000)
    rig.crash()
    assert rig.go() == "go wtime 8000 btime 7000"


@pytest.mark.parametrize(
    ("dialect", "name", "limits", "line"),
    [
        ("uci", "Stockfish", {"depth": 7}, "go depth 7"),
        ("uci", "Stockfish", {"nodes": 900}, "go nodes 900"),
        (
            "uci",
            "Stockfish",
            {"depth": 7, "nodes": 900, "movetime": 500},
            "go movetime 490 depth 7 nodes 900",
        ),
        ("uci", "Stockfish", {"mate": 3}, "go infinite"),
        ("uci", "Stockfish", None, "go infinite"),
        ("uci", "GNU Chess 6.2.7", {"nodes": 900}, "go infinite"),
        ("uci", "Sjaak II", {"depth": 7}, "go depth 7"),
        ("uci", "Sjaak II", {"depth": 7, "movetime": 500}, "go movetime 100"),
        ("tei", "Tiltak", {"depth": 7}, "go infinite"),
        ("tei", "Topaz", {"nodes": 900}, "go nodes 900"),
        ("tei", "Tiltak", {"nodes": 100}, "go nodes 100"),
        ("tei", "Tiltak", {"nodes": 100, "movetime": 5000}, "go nodes 100"),
        ("tei", "Tiltak", {"nodes": 10**7, "movetime": 5000}, "go movetime 4970"),
        ("tei", "Topaz", {"movetime": 500}, "go movetime 470"),
        ("tei", "Taktician", {"depth": 7}, "go movetime 100"),
        ("tei", "Unknown", {"depth": 7}, "go depth 7"),
        ("tei", "Unknown", None, "go infinite"),
        ("uci", "Unknown", {"nodes": 1}, "go nodes 1"),
        ("uci", "Lc0 v0.32.1", {"nodes": 1}, "go nodes 1"),
        ("uci", "Glaurung 2.2", {"movetime": 1000}, "go movetime 900"),
        ("usi", "YaneuraOu NNUE 9.00", {"movetime": 1000}, "go movetime 980"),
        ("usi", "Unknown", {"movetime": 1000}, "go btime 0 wtime 0 byoyomi 980"),
        ("tinue", "Unknown", {"depth": 7}, "go depth 7 stones1 22 stones2 22"),
        ("tinue", "Unknown", {"nodes": 50_000}, "go movetime 500 stones1 22 stones2 22"),
        ("tinue", "Unknown", {"mate": 3}, "go movetime 3000 stones1 22 stones2 22"),
        ("tinue", "Unknown", None, "go movetime 2147483647 stones1 22 stones2 22"),
    ],
)
def test_the_limits_of_an_sei_host(dialect, name, limits, line):
    rig = named(dialect, name)
    rig.search(**({"limits": limits} if limits else {}))
    assert rig.go() == line


def test_a_mate_limit_is_sent_in_moves_where_the_adapter_allows():
    rig = Rig("uci", limits=["mate"])
    rig.search(limits={"mate": 5})
    assert rig.go() == "go mate 3"


@pytest.mark.parametrize(
    ("limits", "short", "enough"),
    [
        ({"depth": 5}, "depth 4 score cp 1", "depth 5 score cp 1"),
        ({"nodes": 900}, "nodes 899 score cp 1", "nodes 900 score cp 1"),
        ({"mate": 3}, "score mate 3", "score mate 2"),
        ({"mate": 3}, "score mate 2 lowerbound", "score mate 1"),
    ],
)
def test_a_limit_that_was_not_sent_is_watched(limits, short, enough):
    rig = Rig("tei", limits=["infinite"])
    rig.busy = True
    rig.search("a1 e5", limits=limits)
    rig.sent()
    rig.engine(f"info {short} pv c3")
    rig.wait(900)
    assert rig.sent() == []
    rig.engine(f"info {enough} pv c3")
    assert rig.sent() == ["stop"]
    rig.engine("bestmove c3")
    assert rig.done()["best"] == "F*c3A"


def test_a_limit_that_the_engine_never_reports_is_no_endless_search():
    rig = Rig("tei", limits=["infinite"])
    rig.busy = True
    rig.search(limits={"nodes": 200_000})
    rig.sent()
    rig.engine("info depth 3 score cp 0 pv a1")
    rig.wait(2000)
    assert rig.sent() == ["stop"]


def test_an_engine_that_runs_past_its_depth_is_stopped():
    rig = Rig("uci")
    rig.search(limits={"depth": 3})
    rig.sent()
    rig.engine("info depth 9 score cp 0 pv e2e4")
    rig.wait(100)
    assert rig.sent() == ["stop"]


def test_a_depth_under_a_clock_still_keeps_the_clock():
    rig = Rig("uci", STOCKFISH)
    rig.search(limits={"depth": 60}, clock={"own": {"deadline": 30000, "remaining": 30000}})
    assert rig.go() == "go wtime 30000 btime 30000 depth 60"


def test_an_engine_that_cannot_be_stopped_gets_doubling_times():
    rig = named("tei", "Taktician")
    rig.search("a1 e5")
    rig.events()
    for step, move in enumerate(["b2", "c3"]):
        assert rig.go() == f"go movetime {100 << step}"
        rig.wait(100 << step)
        rig.engine(f"info depth {step + 3} score cp 5 pv {move}", f"bestmove {move}")
        rig.wait(0)
        assert rig.events(infos=True)[-1]["variations"][0]["pv"] == [f"F*{move}A"]
    rig.request("cancel")
    done, _ = rig.events()
    assert (done["best"], done["depth"]) == ("F*c3A", 4) and "x_seibridge_fallback" not in done


@pytest.mark.parametrize(("spins", "silence"), [(False, 2000), (True, 17_000)])
def test_an_engine_that_halts_short_of_a_watched_limit_is_stopped(spins, silence):
    rig = named("uci", "Toga II")
    rig.busy = True
    rig.search(limits={"nodes": 10**9})
    rig.sent()
    for nodes in range(1, 4):
        rig.wait(1000)
        rig.engine(f"info depth 63 score cp 0 nodes {nodes} pv e2e4")
    rig.busy = spins
    rig.wait(silence - 1001)
    assert rig.sent() == []
    rig.wait(1001)
    assert rig.sent()[0] == "stop"
