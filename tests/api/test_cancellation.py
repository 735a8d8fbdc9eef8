"""Cancelled tasks, under trio and asyncio."""

import threading
import types
from functools import partial
from itertools import count

import psutil
import pytest

from bridge import Limit
from tests.api.support import QUICK, START, TINY, sent, stockfish
from tests.support.hosts import PATIENCE


async def every_call(engine):
    await engine.configure({})
    await engine.new_game(START)
    await engine.play(START, QUICK)
    async with engine.analyse(START) as analysis:
        async for _ in analysis:
            analysis.stop()
        await analysis.result()


@types.coroutine
def counting_waits(coroutine, on_wait):
    """Awaits a coroutine, and makes a call each time that it waits."""
    resume = partial(coroutine.send, None)
    while True:
        try:
            waited_for = resume()
        except StopIteration:
            return
        on_wait()
        try:
            resume = partial(coroutine.send, (yield waited_for))
        except BaseException as error:
            resume = partial(coroutine.throw, error)


async def cancelled_at(library, number, work):
    """Cancel some work at its nth wait, and at each after that. False if it never waited so often."""
    waits = count(1)

    async def counted(cancel):
        await counting_waits(work(), lambda: next(waits) >= number and cancel())

    await library.cancellable(counted)
    return next(waits) > number


@pytest.mark.slow
async def test_cancellation_at_every_await_leaves_nothing(library):
    async def whole_life():
        async with library.open(TINY, "uci") as engine:
            await every_call(engine)

    threads = threading.active_count()
    for number in count(1):
        if not await cancelled_at(library, number, whole_life):
            break
        assert not psutil.Process().children() and threading.active_count() == threads
    assert number > 5


async def test_cancellation_at_every_await_leaves_the_engine_usable(library):
    async with stockfish(library) as engine:
        for number in count(1):
            if not await cancelled_at(library, number, lambda: every_call(engine)):
                break
            result = await engine.play(START.play("e2e4"), QUICK)
            assert (result.score.view, result.fallback, result.restarts) == ("second", None, 0)
    assert number > 3


async def test_a_cancelled_call_stops_its_search_with_no_other_call(library, tmp_path):
    transcript = tmp_path / "t"

    async def until_sent(line):
        for _ in range(PATIENCE * 50):
            if line in sent(transcript):
                return
            await library.sleep(0.02)
        raise AssertionError(f"{line} was never sent")

    async def search(cancel):
        async def interrupt():
            await until_sent("go movetime 600000")
            cancel()

        await library.together(interrupt, lambda: engine.play(START, Limit(seconds=600)))

    async with stockfish(library, settings={"transcript": str(transcript)}) as engine:
        await library.cancellable(search)
        await until_sent("stop")


async def test_a_cancelled_block_lets_the_engine_save(library, tmp_path):
    async def work(cancel):
        async with library.open([*TINY, tmp_path / "file"], "uci"):
            cancel()
            await library.sleep(PATIENCE)

    await library.cancellable(work)
    assert (tmp_path / "file").read_text() == "saved\n"
