"""Caps and odds hold for a program that ponders."""

import re

import pytest

import bridge
from tests.api.support import sent, stockfish
from tests.api.test_pondering import EXPECTED, searches

CLOCK = bridge.Clock(own_seconds=2, opponent_seconds=3)


@pytest.mark.parametrize(
    ("handicap", "told"),
    [
        ({"cap": {"nodes": 400}}, r"go wtime \d{4} btime 3000 nodes 400"),
        ({"time_odds": 0.1}, r"go wtime (200|1?\d?\d) btime 3000"),
    ],
)
async def test_the_engine_is_asked_only_at_a_hit(form, tmp_path, handicap, told):
    transcript = tmp_path / "t.jsonl"
    async with stockfish(form, settings={"transcript": str(transcript), **handicap}) as engine:
        async with engine.ponder(EXPECTED.parent.play("c7c5"), clock=CLOCK):
            await form.sleep(0.05)
        async with engine.ponder(EXPECTED, clock=CLOCK) as pondering:
            await form.sleep(0.05)
            result = await pondering.hit()
    (go,) = (line for line in searches(transcript) if line != "stop")
    assert re.fullmatch(told, go) and result.move.after.parent is EXPECTED
    assert [line for line in sent(transcript) if line.startswith("position")][-1].endswith("e7e5")
