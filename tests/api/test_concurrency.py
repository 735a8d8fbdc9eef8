"""Many engines, and many tasks or threads on one engine."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

import bridge
from tests.api.support import LIGHT, QUICK, START, TINY, stockfish
from tests.support import TAK_ENGINE, program
from tests.support.hosts import PATIENCE


@pytest.mark.slow
async def test_sixteen_engines_in_tasks(library):
    moves = []

    async def one():
        async with library.open(TINY, "uci") as engine:
            moves.append((await engine.play(START, QUICK)).move)
            while len(moves) < 16:
                await library.sleep(0.01)

    await library.together(*[one] * 16)
    assert moves == ["e2e4"] * 16


@pytest.mark.slow
def test_sixteen_engines_in_threads():
    def one(_):
        with bridge.open_engine(TINY, "uci") as engine:
            all_open.wait(PATIENCE)
            return engine.play(START, QUICK).move

    all_open = threading.Barrier(16)
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(one, range(16))) == ["e2e4"] * 16


async def test_tasks_that_share_an_engine_each_get_their_own_answer(library):
    positions, answered = [START.play(move) for move in START.legal().values()], {}

    async def ask(position):
        answered[position] = (await engine.play(position, QUICK)).move.after.parent

    async with stockfish(library) as engine:
        await library.together(*(partial(ask, position) for position in positions))
    assert [answered[position] for position in positions] == positions


async def test_other_tasks_run_while_one_waits_for_the_engine(library):
    async def stop():
        await library.sleep(0.01)
        analysis.stop()

    async with library.open(TINY, "uci") as engine, engine.analyse(START) as analysis:
        await library.together(analysis.result, analysis.result, stop)
        assert (await analysis.result()).move == "e2e4"


def test_threads_that_share_an_engine_each_get_their_own_answer():
    positions = [START.play(move) for move in START.legal().values()]
    with (
        bridge.open_engine(program("stockfish"), "uci", options=LIGHT) as engine,
        ThreadPoolExecutor(8) as pool,
    ):
        results = pool.map(lambda position: engine.play(position, QUICK), positions)
        assert [result.move.after.parent for result in results] == positions


def test_closing_ends_a_call_in_another_thread():
    with ThreadPoolExecutor(1) as pool:
        with bridge.open_engine(TINY, "uci") as engine, engine.analyse(START) as analysis:
            waiting = pool.submit(analysis.result)
            engine.close()
        with pytest.raises(bridge.Invalid, match="closed"):
            waiting.result(PATIENCE)


def test_the_blocking_form_works_under_a_running_asyncio_loop():
    async def cell():
        with bridge.open_engine(TAK_ENGINE, "tinue") as engine:
            return engine.play(bridge.position("tak", size=3), QUICK)

    assert asyncio.run(cell()).depth == 2
