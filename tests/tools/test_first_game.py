"""Whatever a Tak engine's habits, the adapter that `init` writes plays its first game with no incident."""

import random
import sys
from functools import partial

import pytest

from bridge.settings.adapter import Adapter
from tests.fakes.live import Live
from tests.support import ROOT
from tests.support.examining import check_process, having, run_on
from tests.support.hosts import Clocks, SeiHost, bridge, play_game, random_mover
from tests.support.timed_games import CONTROLS, HOSTS, KINDS, Match, mix

EXAMPLE = [sys.executable, ROOT / "docs/examples/tinue_engine.py"]


@pytest.mark.parametrize(("time", "stop"), KINDS)
@pytest.mark.parametrize("dialect", ["tinue", "tei"])
def test_the_first_game(capfd, tmp_path, dialect, time, stop, seed=0):
    rng, habits = random.Random(f"{dialect} {time} {stop} {seed}"), mix(dialect, time, stop, seed)
    result = run_on(capfd, partial(Live, habits), "init", "--engine", dialect)
    assert result.returncode == 0, result.stderr
    (tmp_path / "engine.toml").write_text(result.stdout)
    adapter = Adapter(tmp_path / "engine.toml")
    has_time_to_report = habits.info == "fields" and time != "moves at once"
    if habits.scores != "none" and (dialect == "tinue" or has_time_to_report):
        assert adapter.settings.score_view == habits.scores

    match = Match(habits, rng.choice(HOSTS), adapter)
    match.play(rng.choice(list(CONTROLS.values())), is_white=rng.random() < 0.5)
    assert not match.incidents, (habits, adapter.given)


@pytest.mark.parametrize("size", [3, 5, 8])
def test_the_example_engine_plays_timed_games_with_no_adapter(size):
    """The random mover carries stacks about, which the example has to follow."""
    with SeiHost(bridge("tinue", *EXAMPLE)) as host:
        for seed in range(3):
            players = [Clocks(host, 60_000, 100), random_mover(seed)]
            assert play_game(f"sei-bridge.tak.{size}x{size}/1", *players[:: -1 if seed else 1]).ending


@pytest.mark.slow
def test_the_example_engine_conforms_as_its_page_says():
    checks = check_process("--", *EXAMPLE)
    assert having("fail", checks) == {"terminal"} and checks["terminal"]["level"] == "should"
