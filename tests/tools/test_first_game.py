"""Whatever TINUE lets an engine do, the adapter that `init` writes plays its first game with no incident."""

import random
import sys
from functools import partial
from math import inf

import pytest
import trio
from trio.testing import MockClock

from bridge import Clock, position
from bridge.api.asynchronous import open_adapter
from bridge.log import Log
from bridge.settings.adapter import Adapter
from bridge.shell import engines
from tests.fakes.examinee import Examinee, Traits
from tests.support import ROOT
from tests.support.examining import check_process, examine, having, says
from tests.support.hosts import Clocks, SeiHost, bridge, play_game, random_mover

EXAMPLE = [sys.executable, ROOT / "docs/examples/tinue_engine.py"]
CLOCKS = ("time1", "time2", "inc1", "inc2", "control")
EVERY_WORD = (*CLOCKS, "movetime", "depth")
TIME = {
    "keeps its clock": {},
    "needs an increment": {"needs_increment": True},
    "spends nearly all": {"spends": 0.9},
    "reads the first clock": {"reads_clock": "first"},
    "reads only movetime": {"ignores": (*CLOCKS, "depth"), "thinks": 10},
    "reads only movetime, or is quick": {"ignores": CLOCKS, "thinks": 0.3},
    "reads only movetime, and is deaf": {"ignores": CLOCKS, "thinks": 10, "deaf": "always"},
    "thinks until stop": {"ignores": EVERY_WORD, "thinks": inf},
    "thinks for a fixed time": {"ignores": EVERY_WORD, "thinks": 0.7},
    "moves at once": {"ignores": EVERY_WORD, "thinks": 0.001},
}
IDLE_STOP = ["", "SAY error no search", "SAY move a1", "EXIT"]
OTHER_HABITS = [
    [{}, {"always_ready": True}],
    [{}, {"reports": False}, says("^info .*", "info still thinking"), says("$", "\r")],
    [{}, {"score_view": "first"}, {"score_view": "opponent"}],
    [{}, {"lag": 0.03}],
]


async def first_game(adapter, bank):
    """The engine has Black, against random flats. Gives the greatest share of its clock that a move took."""
    tip, rng, share = position("tak", size=8), random.Random(0), 0
    async with open_adapter(adapter, Log.silent()) as engine:
        while tip.ply < 50:
            tip = tip.play(rng.choice([move for move in tip.legal().values() if len(move) == 2]))
            if tip.ending:
                break
            began = trio.current_time()
            result = await engine.play(tip, clock=Clock(own_seconds=bank, opponent_seconds=60))
            spent = trio.current_time() - began
            assert (result.fallback, result.restarts) == (None, 0)
            bank, share, tip = bank - spent, max(share, spent / bank), result.move.after
    return share


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("time", TIME)
def test_the_first_game(capfd, monkeypatch, tmp_path, time, seed):
    rng = random.Random(f"{time} {seed}")
    traits = {"dialect": "tinue", "idle_stop": rng.choice(IDLE_STOP), **TIME[time]}
    for habits in OTHER_HABITS:
        traits |= rng.choice(habits)
    result = examine(capfd, "init", **traits)
    assert result.returncode == 0, result.stderr
    (tmp_path / "engine.toml").write_text(result.stdout)
    adapter = Adapter(tmp_path / "engine.toml")
    assert adapter.settings.score_view == traits.get("score_view", "mover")

    started = []

    def child(tree, on_stdout, on_stderr, on_end):
        started.append(Examinee(Traits(**traits), on_stdout, on_end))
        return started[-1]

    monkeypatch.setattr(engines, "spawn", lambda *_: None)
    monkeypatch.setattr(engines, "Child", child)
    share = trio.run(partial(first_game, adapter, bank=10), clock=MockClock(autojump_threshold=0))
    assert share < 0.2 and len(started) == 1, (traits, result.stdout)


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
