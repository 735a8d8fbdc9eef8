"""Thinking on the opponent's time."""

# ruff: noqa: SIM117 (the blocks nest as they do in a bot)

from itertools import pairwise

import pytest

import bridge
from tests.api.support import QUICK, START, TINY, sent, stockfish
from tests.support import program
from tests.support.hosts import tampered

CLOCK = bridge.Clock(own_seconds=2, opponent_seconds=3)
EXPECTED = bridge.position("chess", moves="e2e4 e7e5")


def searches(transcript):
    """`stop` is said again to an engine that is slow to answer, as on a busy machine, so it counts once."""
    lines = [line for line in sent(transcript) if line.startswith(("go", "stop", "ponderhit"))]
    return [line for before, line in pairwise(["", *lines]) if not before == line == "stop"]


async def until_asked(transcript, pause):
    while not searches(transcript):
        await pause(0.01)


@pytest.fixture
def transcript(tmp_path):
    return tmp_path / "t.jsonl"


async def test_a_hit_continues_the_same_search(form, transcript):
    async with stockfish(form, settings={"transcript": str(transcript)}) as engine:
        async with engine.ponder(EXPECTED, clock=CLOCK) as pondering:
            await until_asked(transcript, form.sleep)
            result = await pondering.hit()
            assert await pondering.hit() is result
    assert result.move.after.parent is EXPECTED and result.depth and not result.fallback
    go, hit = searches(transcript)
    assert go.startswith("go ponder wtime 2000 btime 3000") and hit == "ponderhit"
    lines = sent(transcript)
    assert lines.index("setoption name Ponder value true") < lines.index(go)


async def test_a_miss_stops_the_search_and_the_next_is_of_the_real_position(form, transcript):
    real = EXPECTED.parent.play("c7c5")
    async with stockfish(form, settings={"transcript": str(transcript)}) as engine:
        async with engine.ponder(EXPECTED, clock=CLOCK):
            await until_asked(transcript, form.sleep)
        result = await engine.play(real, QUICK)
        async with engine.ponder(EXPECTED, QUICK) as pondering:
            assert (await pondering.hit()).depth == 2
    assert (result.move.after.parent, result.fallback, result.restarts) == (real, None, 0)
    assert searches(transcript)[1:3] == ["stop", "go depth 2"]
    assert sent(transcript).count("setoption name Ponder value true") == 1


@pytest.mark.slow
async def test_the_clock_runs_only_from_the_hit(form, transcript):
    async with stockfish(form, settings={"transcript": str(transcript)}) as engine:
        async with engine.ponder(EXPECTED, clock=bridge.Clock(own_seconds=1)) as pondering:
            await form.sleep(1.2)
            assert len(searches(transcript)) == 1
            assert (await pondering.hit()).fallback is None


async def test_a_search_that_another_call_has_ended_is_no_answer(form):
    async with stockfish(form) as engine, engine.ponder(EXPECTED, clock=CLOCK) as pondering:
        await engine.play(START, QUICK)
        with pytest.raises(bridge.Invalid, match="pondering was stopped"):
            await pondering.hit()


async def test_a_hit_that_comes_before_its_turn_is_a_plain_search(form, transcript):
    async with stockfish(form, settings={"transcript": str(transcript)}) as engine:
        async with (
            engine.analyse(START, bridge.Limit(seconds=0.3)),
            engine.ponder(EXPECTED, QUICK) as pondering,
        ):
            assert (await pondering.hit()).move.after.parent is EXPECTED
    assert searches(transcript)[-1] == "go depth 2"


async def test_an_engine_that_cannot_ponder_is_asked_again(form, transcript):
    async with form.open(TINY, "uci", settings={"transcript": str(transcript), "ponders": False}) as engine:
        async with engine.ponder(START, QUICK) as pondering:
            await until_asked(transcript, form.sleep)
            assert (await pondering.hit()).move == "e2e4"
    assert searches(transcript) == ["go infinite", "stop", "go depth 2"]


async def test_a_miss_waits_for_an_engine_that_is_slow_to_stop(form, transcript):
    slow = map(str, tampered([("in", "^stop", "SLEEP\nstop")], TINY))
    async with form.open(slow, "uci", settings={"transcript": str(transcript), "ponders": False}) as engine:
        async with engine.ponder(START, QUICK):
            await until_asked(transcript, form.sleep)
        assert (await engine.play(START, QUICK)).restarts == 0
    assert searches(transcript) == ["go infinite", "stop", "go depth 2"]


async def test_a_reply_that_ends_the_game_may_be_expected(form):
    mated = bridge.position("chess", moves=START.rules.winning_moves())
    async with form.open(TINY, "uci") as engine, engine.ponder(mated, clock=CLOCK) as pondering:
        with pytest.raises(bridge.Illegal, match="no move"):
            await pondering.hit()


async def test_pondering_needs_a_limit_or_a_clock(form):
    async with form.open(TINY, "uci") as engine:
        with pytest.raises(bridge.Invalid, match="a limit or a clock"):
            async with engine.ponder(START):
                pass


@pytest.mark.slow
@pytest.mark.parametrize(("dialect", "game"), [("usi", "shogi"), ("ucci", "xiangqi")])
async def test_in_other_dialects(form, transcript, dialect, game):
    start = bridge.position(game)
    async with form.open(
        program("fairy-stockfish"), dialect, settings={"transcript": str(transcript)}
    ) as engine:
        async with engine.ponder(start, clock=CLOCK) as pondering:
            await until_asked(transcript, form.sleep)
            result = await pondering.hit()
    assert (result.move.after.parent, result.fallback) == (start, None)
    assert [line.split()[:2] for line in searches(transcript)] == [["go", "ponder"], ["ponderhit"]]
