"""Engines for the API's tests, and the means to write one test for all its forms."""

import asyncio
import json
import subprocess
import sys
import time
from contextlib import asynccontextmanager, suppress

import trio

import bridge
from tests.support import program
from tests.support.hosts import PATIENCE

START = bridge.position("chess")
QUICK = bridge.Limit(depth=2)
LIGHT = {"Use NNUE": False, "Hash": 1}
# It has one move, `e2e4`, and takes no time to start. Given a file, it saves there a little after `quit`.
TINY = [
    "/bin/sh",
    "-c",
    """while read word rest; do case "$word $rest" in
    uci\\ *) echo uciok;; isready*) echo readyok;; quit*) [ "$1" ] && sleep 0.1 && echo saved >> "$1"; exit;;
    "go infinite") echo info depth 1 score cp 1 pv e2e4; owed=1;; go*) echo bestmove e2e4;;
    stop*) [ "$owed" ] && echo bestmove e2e4; owed=;; esac; done""".replace("\n", " "),
    "tiny",
]


def stockfish(form, **more):
    return form.open(program("stockfish"), "uci", options=LIGHT, **more)


def sent(transcript):
    *whole, _being_written = transcript.read_text().split("\n")
    records = map(json.loads, whole)
    return [record["line"] for record in records if record.get("direction") == "out"]


def run_script(script, *arguments):
    """What a program prints. It must end well, with nothing on stderr."""
    command = [sys.executable, "-W", "ignore:This process:DeprecationWarning", "-c", script, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


class Trio:
    """What the tests need of a library."""

    run, sleep = staticmethod(trio.run), staticmethod(trio.sleep)
    open = staticmethod(bridge.open_async_engine)

    @staticmethod
    async def together(*calls):
        async with trio.open_nursery() as nursery:
            for call in calls:
                nursery.start_soon(call)

    @staticmethod
    async def cancellable(work):
        """`work` is given the function that cancels it."""
        with trio.CancelScope() as scope:
            await work(scope.cancel)


class Asyncio:
    """The same of asyncio."""

    sleep = staticmethod(asyncio.sleep)
    open = staticmethod(bridge.open_async_engine)

    @staticmethod
    def run(main):
        return asyncio.run(main(), debug=True)  # so that a call from the wrong thread is an error

    @staticmethod
    async def together(*calls):
        await asyncio.gather(*(call() for call in calls))

    @staticmethod
    async def cancellable(work):
        task = asyncio.create_task(work(lambda: task.cancel()))
        with suppress(asyncio.CancelledError):
            await task


class Blocking:
    """The blocking form, dressed as the async one. Nothing in it ever yields, so it needs no event loop."""

    @staticmethod
    async def sleep(seconds):
        time.sleep(seconds)

    @staticmethod
    def run(main):
        with suppress(StopIteration):
            main().send(None)
            raise AssertionError("the test awaited something else than the engine")

    @staticmethod
    @asynccontextmanager
    async def open(*arguments, **keywords):
        with bridge.open_engine(*arguments, **keywords) as engine:
            yield Awaited(engine)


class Awaited:
    """A blocking engine or analysis, whose calls are awaited."""

    def __init__(self, blocking):
        self._blocking = blocking

    def __getattr__(self, name):
        member = getattr(self._blocking, name)

        async def call(*arguments, **keywords):
            return member(*arguments, **keywords)

        return call if name in ("configure", "new_game", "play", "result", "hit") else member

    @asynccontextmanager
    async def analyse(self, *arguments, **keywords):
        with self._blocking.analyse(*arguments, **keywords) as analysis:
            yield Awaited(analysis)

    @asynccontextmanager
    async def ponder(self, *arguments, **keywords):
        with self._blocking.ponder(*arguments, **keywords) as pondering:
            yield Awaited(pondering)

    def __aiter__(self):
        return self

    async def __anext__(self):
        for variation in self._blocking:
            return variation
        raise StopAsyncIteration
