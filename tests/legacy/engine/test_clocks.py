"""What an engine is told of a clock that its dialect cannot say as it is."""

import pytest

from tests.support.rig import Rig

MILLISECONDS = ["id name Unknown", "option usemillisec type check default true"]
TWO_BANKS = {"remaining": 900_000, "inc": 10_000, "next": [{"time": 300_000, "inc": 5000}]}
PER_MOVE = {"time": 0, "inc": 30_000, "moves": 1, "carry": False}
CANADIAN = {"time": 300_000, "moves": 10, "carry": False}


def told(dialect, own, opp=None, **fields):
    rig = Rig(dialect, MILLISECONDS if dialect == "ucci" else None)
    rig.search(clock={"own": own, **({"opp": opp} if opp else {})}, **fields)
    return rig.go().removesuffix(" stones1 22 stones2 22")


@pytest.mark.parametrize(
    ("own", "line"),
    [
        ({}, "go time 20000 increment 0 opptime 20000 oppincrement 0"),
        ({"togo": 5, "time": 20_000}, "go time 20000 movestogo 5 opptime 20000"),
    ],
)
def test_a_ucci_clock_says_how_long_it_must_last(own, line):
    assert told("ucci", {"deadline": 20_000, "remaining": 20_000, **own}) == line


@pytest.mark.parametrize(
    ("host", "go", "line"),
    [
        ("uci", "go wtime 20000 btime 9000", "go time 20000 increment 0 opptime 9000 oppincrement 0"),
        ("ucci", "go time 20000 opptime 9000", "go time 20000 opptime 9000"),
    ],
)
def test_only_a_ucci_host_can_ask_for_a_time_with_no_increment(host, go, line):
    rig = Rig("ucci", MILLISECONDS, host=host)
    rig.host("position startpos", go)
    assert rig.go() == line


@pytest.mark.parametrize(
    ("dialect", "line"),
    [
        ("uci", "go wtime 1200000 btime 1200000 winc 10000 binc 10000"),
        ("tei", "go wtime 1200000 btime 1200000 winc 10000 binc 10000"),
        ("tinue", "go time1 1200000 time2 1200000 inc1 10000 inc2 10000"),
        ("usi", "go btime 1190000 wtime 1190000 binc 10000 winc 10000"),
        ("ucci", "go time 1200000 increment 10000 opptime 1200000 oppincrement 10000"),
    ],
)
def test_two_banks_are_one_clock(dialect, line):
    assert told(dialect, {**TWO_BANKS, "deadline": 1_200_000}, TWO_BANKS) == line


@pytest.mark.parametrize(("deadline", "time"), [(1_000_000, 1_000_000), (60_000, 900_000)])
def test_a_later_bank_counts_only_as_far_as_the_deadline(deadline, time):
    assert told("uci", {**TWO_BANKS, "deadline": deadline}).startswith(f"go wtime {time} ")


@pytest.mark.parametrize(
    ("dialect", "remaining", "periods", "deadline", "line"),
    [
        ("uci", 3_600_000, [PER_MOVE], 3_630_000, "go wtime 3630000 btime 3630000 winc 30000 binc 30000"),
        ("uci", 3_600_000, [PER_MOVE], 3_750_000, "go wtime 3630000 btime 3630000 winc 30000 binc 30000"),
        ("uci", 600_000, [CANADIAN], 900_000, "go wtime 630000 btime 630000 winc 30000 binc 30000"),
        ("usi", 600_000, [CANADIAN], 900_000, "go btime 600000 wtime 600000 binc 30000 winc 30000"),
        ("usi", 60_000, [{"time": 9000}, PER_MOVE], 99_000, "go btime 69000 wtime 69000 byoyomi 30000"),
        # Any move will use up this main time, so the overtime has as good as begun.
        ("uci", 2000, [PER_MOVE], 32_000, "go movetime 31970"),
        ("uci", 2000, [PER_MOVE], 92_000, "go movetime 32000"),
        ("uci", 2000, [CANADIAN], 302_000, "go wtime 302000 btime 302000 movestogo 10"),
        ("usi", 2000, [PER_MOVE], 32_000, "go btime 2000 wtime 2000 byoyomi 30000"),
    ],
)
def test_main_time_with_overtime(dialect, remaining, periods, deadline, line):
    assert told(dialect, {"deadline": deadline, "remaining": remaining, "next": periods}) == line


def test_a_usi_hosts_byoyomi_is_an_increment_in_another_dialect():
    variant = "option name UCI_Variant type combo default shogi var shogi"
    rig = Rig("usi", ["id name Unknown", variant], host="usi", engine_dialect={"go": {"byoyomi": ""}})
    rig.host("position startpos", "go btime 60000 wtime 0 byoyomi 1000")
    assert rig.go() == "go btime 60000 wtime 1 binc 1000 winc 1000"


@pytest.mark.parametrize(
    ("dialect", "line"),
    [
        ("uci", "go movetime 4970"),
        ("tei", "go movetime 4970"),
        ("tinue", "go movetime 4970"),
        ("usi", "go btime 0 wtime 0 byoyomi 5000"),
        ("ucci", "go time 4970 movestogo 1"),
    ],
)
@pytest.mark.parametrize(
    "own",
    [
        {"remaining": 0, "togo": 1, "time": 0, "carry": False},
        {"remaining": 5000, "togo": 1, "time": 60_000, "carry": False},
    ],
)
def test_time_that_cannot_be_saved_is_all_for_this_move(dialect, line, own):
    assert told(dialect, {"deadline": 5000, **own}) == line


@pytest.mark.parametrize(
    ("dialect", "line"),
    [
        ("uci", "go wtime 5000 btime 5000"),
        ("tei", "go wtime 5000 btime 5000 winc 0 binc 0"),
        ("tinue", "go time1 5000 time2 5000 inc1 0 inc2 0"),
        ("usi", "go btime 5000 wtime 5000"),
        ("ucci", "go time 5000 increment 0 opptime 5000 oppincrement 0"),
    ],
)
def test_a_deadline_with_no_budget_is_the_time_left(dialect, line):
    assert told(dialect, {"deadline": 5000, "remaining": 0}) == line


def test_a_planned_move_counts_each_increment_once():
    rig = Rig("uci", engine_dialect={"go": {"first_time": "", "second_time": ""}})
    rig.search(clock={"own": {**TWO_BANKS, "deadline": 1_200_000}})
    assert rig.go() == "go movetime 50000"


def test_a_delay_counts_in_a_period_that_has_another_after_it():
    own = {"deadline": 61_000, "remaining": 60_000, "inc": 1000, "togo": 9, "time": 90_000}
    line = told("uci", {**own, "next": [{"time": 9000}]})
    assert line == "go wtime 61000 btime 61000 winc 1000 binc 1000 movestogo 9"
