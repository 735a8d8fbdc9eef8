"""Whatever its habits, a home-made Tak engine plays timed games with no adapter. `Match.play` judges each."""

import json
import random
import sys
from dataclasses import asdict
from math import inf

import pytest

from tests.fakes.home_made import CLOCKS, Habits
from tests.support import ROOT, TAK5
from tests.support.hosts import Clocks, LegacyHost, SeiHost, bridge, play_game, random_mover
from tests.support.timed_games import CONTROLS, HOSTS, KINDS, OVERHEAD, TIME, Control, Match, mix

DIALECTS = ("tinue", "tei")
PLANNED = "the engine does not manage its clock, so the bridge plans the rest of this game's moves"


@pytest.mark.parametrize(("time", "stop"), KINDS)
@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_mix_of_habits_plays_under_every_host(dialect, time, stop):
    rng = random.Random(f"{dialect} {time} {stop}")
    for host, control in zip(HOSTS, rng.sample(list(CONTROLS), 3), strict=True):
        Match(mix(dialect, time, stop, host), host).play(CONTROLS[control], is_white=rng.random() < 0.5)


@pytest.mark.parametrize("control", CONTROLS.values(), ids=CONTROLS)
@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("dialect", DIALECTS)
def test_one_that_manages_its_clock_is_told_the_clock_and_never_stopped(dialect, host, control):
    rng = random.Random(f"{dialect} {host} {control}")
    time = rng.choice(["manages its clock", "needs an increment"])
    match = Match(mix(dialect, time, rng.choice(["prompt", "slow", "deaf"]), rng.random()), host)
    overhead = OVERHEAD * (host == "sei")
    for move in match.play(control):
        (told,) = move.told
        clock = [move.bank - overhead] * 2 + [max(control.inc - overhead, 0)] * 2
        assert [told.pop(word) for word in CLOCKS[dialect]] == clock
        assert told.keys() - {"stones1", "stones2"} == (
            {"control" if dialect == "tinue" else "movestogo"} if control.moves else set()
        )
    (engine,) = match.world.processes
    assert "stop" not in engine.heard and not match.incidents


@pytest.mark.parametrize(
    ("control", "spends"),
    [
        (Control(60_000), 0.24),
        (Control(10_000, 2000), 0.6),
        (Control(2000, 2000), 0.7),
        (Control(5000, moves=1), 0),
        (Control(10_000, moves=3), 0),
    ],
    ids=str,
)
def test_a_long_first_move_that_the_clock_can_afford_is_not_cut_short(control, spends):
    match = Match(Habits(spends=spends), "tinue")
    first, *_ = match.play(control)
    assert first.spent > first.bank / 5
    assert "stop" not in match.world.processes[0].heard and not match.incidents


def test_a_longest_time_that_it_keeps_to_is_not_taken_for_a_fixed_one():
    """Its moves are all alike while its clock is long, and then they get shorter."""
    match = Match(Habits(spends=1 / 15, at_most=1000), "tei")
    spent = [round(move.spent, -1) for move in match.play(CONTROLS["20+0"])]
    assert spent[:4] == [1000] * 4 and not match.incidents


def test_a_fixed_time_is_found_out_with_no_stop_and_no_restart():
    match = Match(Habits(stop_lag=inf, **TIME["reads only movetime"]), "sei")
    moves = match.play(CONTROLS["60+0"])
    assert ["movetime" in move.told[0] for move in moves] == [False] * 3 + [True] * (len(moves) - 3)
    assert match.incidents == [PLANNED]


@pytest.mark.parametrize("control", ["60+0", "10+2"])
def test_a_deaf_engine_that_ignores_its_clock_is_replaced_in_time(control):
    match = Match(Habits(clock="ignores", stop_lag=inf), "tei")
    first, *_ = match.play(CONTROLS[control])
    assert ["movetime" in told for told in first.told] == [False, True]
    assert len(match.world.processes) == 2


def test_a_second_try_that_dies_after_its_move_does_not_end_the_run():
    """Its `movetime` ends late, so a `stop` is waiting for it."""
    match = Match(Habits(clock="ignores", late=80, stop_lag=inf, idle_stop="dies"), "tei")
    match.play(CONTROLS["20+0"])
    assert match.incidents[2] == "restarting the engine: it exited"


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("stop_lag", [1, inf], ids=["prompt", "deaf"])
@pytest.mark.parametrize("control", ["60+0", "10+0.1", "10+2"])
def test_a_tinue_engine_need_not_flush(host, stop_lag, control):
    Match(Habits(flushes=False, stop_lag=stop_lag, **TIME["reads only movetime"]), host).play(
        CONTROLS[control]
    )


def test_the_second_game_that_begins_so_settles_it_for_the_run():
    match = Match(Habits(**TIME["thinks until stop"]), "tinue")
    shares = [match.play(CONTROLS["60+0"])[0].spent / 60_000 for _ in range(3)]
    assert shares[:2] == pytest.approx([0.25, 0.25], abs=0.01) and shares[2] < 0.05
    assert [fields for _, fields in match.log.records] == [{}, {"adapter": 'clocks = "none"'}]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dialect", "time", "stop", "host"),
    [
        ("tinue", "thinks until stop", "prompt", "sei"),
        ("tinue", "needs an increment", "slow", "tei"),
        ("tei", "reads only movetime", "deaf", "tinue"),
    ],
)
def test_through_the_command(dialect, time, stop, host):
    habits = asdict(mix(dialect, time, stop, host)) | {"idle_stop": "ignores"}
    engine = [sys.executable, "-m", "tests.fakes.live", json.dumps(habits)]
    command = bridge(dialect, *engine)
    if host == "sei":
        with SeiHost(command, cwd=ROOT) as peer:
            assert play_game(TAK5, Clocks(peer, 10_000, 0), random_mover(0)).ending
        return
    with LegacyHost(command, host, cwd=ROOT) as peer:
        clocks = dict.fromkeys(CLOCKS[host][:2], 10_000)
        assert play_game(TAK5, lambda game: peer.move(game, clocks), random_mover(0)).ending
        assert ("restarting the engine" in peer.stderr) == (stop == "deaf")
