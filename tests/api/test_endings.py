"""What becomes of an engine when its program ends, forks or forgets it."""

import gc
import pickle
import signal
import sys
import threading

import pytest

import bridge
from tests.api.support import QUICK, START, TINY, run_script
from tests.support.hosts import PATIENCE, Peer
from tests.support.processes import running_in, stubborn, wait_until

BLOCKING = """
with bridge.open_engine(sys.argv[1:], "uci") as engine:
    engine.play(bridge.position("chess"), bridge.Limit(seconds=600))
"""
ASYNC = """
async def main():
    async with bridge.open_async_engine(sys.argv[1:], "uci") as engine:
        await engine.play(bridge.position("chess"), bridge.Limit(seconds=600))
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "script",
    [BLOCKING, ASYNC + "trio.run(main)", ASYNC + "asyncio.run(main())"],
    ids=["blocking", "trio", "asyncio"],
)
@pytest.mark.parametrize(("manner", "stage"), [("healthy", "searching"), ("mute", "started")])
def test_ctrl_c_leaves_no_process(script, manner, stage, tmp_path):
    with Peer(
        [sys.executable, "-c", f"import asyncio, sys, trio, bridge{script}", *stubborn(tmp_path, manner)]
    ) as peer:
        wait_until((tmp_path / stage).exists)
        peer.process.send_signal(signal.SIGINT)
        assert peer.process.wait(PATIENCE) == -signal.SIGINT and not running_in(tmp_path)
        assert peer.stderr.splitlines()[-1] == "KeyboardInterrupt"


def test_ctrl_c_before_the_engines_thread_has_run_leaves_nothing(monkeypatch):
    threads = []

    def interrupted_start(thread):
        threads.append(thread)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(threading.Thread, "start", interrupted_start)
        bridge.open_engine(TINY, "uci")
    (thread,) = threads
    thread.start()  # the system had been asked for it already
    thread.join(PATIENCE)
    assert not thread.is_alive()


def test_it_leaves_the_callers_process_alone():
    script = f"""
import logging, signal, sys, bridge
assert not [name for name in sys.modules if name.startswith(("bridge.", "trio", "msgspec"))]
def state():
    return [*logging.root.handlers, logging.root.level, *map(signal.getsignal, signal.valid_signals())]
before = state()
from bridge import *
with open_engine({TINY!r}, "uci") as engine:
    engine.play(position("chess"), Limit(depth=1))
    assert state() == before and not {{"structlog", "asyncio"}} & sys.modules.keys()
open_engine({TINY!r}, "uci")  # one that is never closed does not hold up the exit
"""
    assert run_script(script) == ""


OPENING = """
import asyncio, multiprocessing, os, sys, threading, time, trio, bridge
START, QUICK = bridge.position("chess"), bridge.Limit(depth=1)
def open_engine():
    global engine
    engine = bridge.open_engine(sys.argv[1:], "uci")
"""
NEVER_CLOSED = {
    "script": "open_engine()",
    "exit": "open_engine(); sys.exit()",
    "dropped at the last moment": "open_engine(); del engine",
    "a thread that outlives the script": """
open_engine()
threading.Thread(target=lambda: (time.sleep(0.2), engine.play(START, QUICK))).start()
""",
    "worker": "multiprocessing.get_context('fork').Process(target=open_engine).start()",
    "asyncio loop that was left": """
async def main():
    async with bridge.open_async_engine(sys.argv[1:], "uci") as engine, engine.analyse(START) as analysis:
        loop.stop()
        await analysis.result()
loop = asyncio.new_event_loop()
loop.set_exception_handler(lambda *_: None)  # asyncio's own remark on the task
task = loop.create_task(main())
loop.run_forever()
loop.close()
""",
}


@pytest.mark.parametrize("script", NEVER_CLOSED.values(), ids=NEVER_CLOSED)
def test_a_program_that_ends_without_closing_lets_its_engine_quit(script, tmp_path):
    run_script(OPENING + script, *TINY, tmp_path / "file")
    assert (tmp_path / "file").read_text() == "saved\n" and not running_in(tmp_path / "file")


def test_an_engine_that_nothing_refers_to_is_closed_with_a_warning(tmp_path):
    threads = threading.active_count()
    engine = bridge.open_engine([*TINY, tmp_path / "file"], "uci")
    engine.play(START, QUICK)
    with pytest.warns(ResourceWarning, match="/bin/sh was never closed") as warned:
        del engine
    wait_until(lambda: threading.active_count() == threads)
    assert (tmp_path / "file").read_text() == "saved\n" and warned[0].filename == __file__


def test_an_analysis_keeps_its_engine_open():
    threads = threading.active_count()
    with bridge.open_engine(TINY, "uci").analyse(START) as analysis:
        next(analysis)
    gc.collect()
    assert analysis.result().move == "e2e4"
    with pytest.warns(ResourceWarning):
        del analysis
    wait_until(lambda: threading.active_count() == threads)


REFUSED = """
def refused(*calls):
    for call in calls:
        try:
            call()
        except bridge.Invalid as error:
            print(error, flush=True)
"""
FORKS = {
    "blocking": """
with bridge.open_engine(sys.argv[1:], "uci") as engine, engine.analyse(START) as analysis:
    if not os.fork():
        refused(lambda: engine.play(START, QUICK), analysis.result, analysis.stop)
        with bridge.open_engine(sys.argv[1:], "uci") as own:
            own.play(START, QUICK)
        sys.exit()  # through both blocks, and all that Python does at its end
    assert os.wait()[1] == 0
    print(engine.play(START, QUICK).restarts)
""",
    **{
        name: f"""
async def main():
    async with bridge.open_async_engine(sys.argv[1:], "uci") as engine, engine.analyse(START) as analysis:
        calls = [engine.play(START, QUICK), analysis.result()] if not os.fork() else []
        if calls:
            refused(*(lambda call=call: call.send(None) for call in calls), analysis.stop)
            os._exit(0)
        os.wait()
        print((await engine.play(START, QUICK)).restarts)
{run}
"""
        for name, run in {"trio": "trio.run(main)", "asyncio": "asyncio.run(main())"}.items()
    },
}


@pytest.mark.parametrize("script", FORKS.values(), ids=FORKS)
def test_a_forked_worker_is_refused_and_harms_nothing(script):
    *errors, restarts = run_script(OPENING + REFUSED + script, *TINY).splitlines()
    assert ["let each worker open its own" in error for error in errors] == [True] * 3 and restarts == "0"


def test_an_engine_cannot_be_sent_to_a_worker():
    with bridge.open_engine(TINY, "uci") as engine, pytest.raises(bridge.Invalid, match="open its own"):
        pickle.dumps(engine)
