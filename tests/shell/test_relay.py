"""The shell as a part of another program: in any thread, many at once, and cancelled at any moment."""

import logging
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest
import trio
import trio.testing

from bridge.errors import EngineError
from bridge.log import Log
from bridge.settings.adapter import Adapter
from bridge.shell.child import Child
from bridge.shell.relay import open_relay
from bridge.shell.spawn import spawn, split_command
from tests.support.hosts import PATIENCE
from tests.support.processes import running_in, stubborn

ENGINE = "while read x; do case $x in uci) echo uciok;; isready) echo readyok;; quit) exit;; esac; done"
ADAPTER = Adapter(None, {"engine": "uci", "command": ["/bin/sh", "-c", ENGINE]})


class Host:
    """A pipe that notices the answer to `isready`."""

    backlog = 0

    def __init__(self):
        self.ready = trio.Event()

    def write(self, data):
        if b"readyok" in data:
            self.ready.set()


async def converse(then=trio.lowlevel.checkpoint):
    host = Host()
    async with open_relay(ADAPTER, host, Log.silent()) as relay:
        relay.send(b"uci\nisready\n")
        await host.ready.wait()
        await then()


@contextmanager
def leaving_no_trace():
    def state():
        us = psutil.Process()
        handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGCHLD)]
        return us.children(), us.num_fds(), handlers, logging.root.handlers[:]

    before, threads = state(), set(threading.enumerate())
    yield
    assert state() == before and set(threading.enumerate()) <= threads


@pytest.mark.slow
def test_fifty_engines_at_once_in_another_thread():
    ready, all_ready = [], trio.Event()

    async def wait_for_the_others():
        ready.append(True)
        if len(ready) == 50:
            all_ready.set()
        await all_ready.wait()

    async def main():
        with trio.fail_after(PATIENCE):
            async with trio.open_nursery() as nursery:
                for _ in range(50):
                    nursery.start_soon(converse, wait_for_the_others)

    with leaving_no_trace(), ThreadPoolExecutor(1) as pool:
        pool.submit(trio.run, main).result()


@pytest.mark.slow
def test_cancellation_at_each_step():
    class Canceller(trio.abc.Instrument):
        def __init__(self, steps):
            self.steps, self.scope = steps, trio.CancelScope()

        def before_task_step(self, task):
            self.steps -= 1
            if self.steps == 0:
                self.scope.cancel()

    async def main(scope):
        with scope:
            await converse()

    for steps in range(1, 1000):
        canceller = Canceller(steps)
        with leaving_no_trace():
            trio.run(main, canceller.scope, instruments=[canceller])
        if canceller.steps > 0:
            break
    assert 15 < steps < 999


def test_an_error_in_the_body_or_in_the_host_ends_the_engine():
    async def fail():
        raise KeyError

    async def with_a_broken_host():
        host = Host()
        host.write = lambda data: {}[data]
        async with open_relay(ADAPTER, host, Log.silent()) as relay:
            relay.send(b"uci\n")
            await trio.sleep_forever()

    for main in ((converse, fail), (with_a_broken_host,)):
        with leaving_no_trace(), pytest.RaisesGroup(KeyError, flatten_subgroups=True):
            trio.run(*main)


def test_an_engine_that_cannot_start_leaves_nothing():
    with leaving_no_trace(), pytest.raises(EngineError, match="no such executable file"):
        spawn(["/no/such/engine"])


def test_a_silent_log_writes_nothing_and_starts_no_thread(capfd):
    with leaving_no_trace():
        log = Log.silent().named("one")
        log.error("something")
        log.skipped("engine", "a banner")
        log.traffic("engine", "in", b"uciok\n")
    log.close()
    assert capfd.readouterr() == ("", "")


async def run_child(command, use):
    def ignore(_):
        pass

    child = Child(spawn(command), ignore, ignore, ignore)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(child.run)
        await use(child)


@pytest.mark.slow
@pytest.mark.parametrize("wrapper", ["plain", "timeout", "setsid in a script", "orphan with no environment"])
def test_cpu_time_is_that_of_the_whole_tree(wrapper, tmp_path):
    async def use(child):
        with trio.fail_after(PATIENCE):
            while child.cpu_ms() < 150:
                await trio.sleep(0.02)
        child.end(grace_ms=0)

    trio.run(run_child, stubborn(tmp_path, "busy", wrapper), use)
    assert not running_in(tmp_path)


def test_an_end_is_reported_after_all_that_was_left_unread():
    heard = []

    async def main():
        child = Child(
            spawn(["/bin/sh", "-c", "yes | head -c 60000; exit 3"]), heard.append, print, heard.append
        )
        child.set_reading(False)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(child.run)
            await child.exited.wait()
            await trio.sleep(0.2)
            assert not heard
            child.set_reading(True)

    trio.run(main)
    assert b"".join(heard[:-1]) == b"y\n" * 30_000 and heard[-1] == 3


@pytest.mark.parametrize(("asleep", "pauses"), [(0.5, 0), (60, 1)])
def test_a_session_hears_of_a_pause_before_anything_else(asleep, pauses):
    clock, calls = trio.testing.MockClock(), []

    async def main():
        mute = Adapter(None, {"engine": "uci", "command": ["/bin/sh", "-c", "read x; read x"]})
        async with open_relay(mute, Host(), Log.silent()) as relay:
            await trio.testing.wait_all_tasks_blocked()
            relay.session.resume = lambda now, paused_ms: calls.append(round(paused_ms))
            relay.session.host_data = lambda now, data: calls.append(data)
            clock.jump(asleep)
            relay.send(b"first")
            relay.send(b"second")

    trio.run(main, clock=clock)
    assert calls == [60_000] * pauses + [b"first", b"second"]


def test_reading_the_cpu_time_leaves_the_search_for_processes_to_a_thread(tmp_path, monkeypatch):
    searchers, pids = [], psutil.pids
    monkeypatch.setattr(psutil, "pids", lambda: searchers.append(threading.current_thread()) or pids())

    async def use(child):
        with trio.fail_after(PATIENCE):
            while len(searchers) < 2:
                child.cpu_ms()
                await trio.sleep(0.02)
        child.end(grace_ms=0)

    trio.run(run_child, stubborn(tmp_path), use)
    assert threading.current_thread() not in searchers


@pytest.mark.parametrize(("grace_ms", "saved"), [(60_000, True), (0, False)])
def test_the_grace_is_what_the_session_gives(grace_ms, saved, tmp_path):
    async def use(child):
        child.write(b"x" * 200_000 + b"\nquit\n")  # more than the pipe holds
        child.end(grace_ms)

    trio.run(run_child, stubborn(tmp_path, "saving"), use)
    assert (tmp_path / "saved").exists() == saved


@pytest.mark.parametrize(
    ("platform", "text", "words"),
    [
        ("linux", r"my\ engine 'a b' #1", ["my engine", "a b", "#1"]),
        ("win32", r"C:\O'Neil\x.exe \\server\net", [r"C:\O'Neil\x.exe", r"\\server\net"]),
        ("win32", r'"C:\Program Files\x.exe" --net="a b"', [r"C:\Program Files\x.exe", "--net=a b"]),
    ],
)
def test_a_command_is_split_as_its_platform_would(platform, text, words, monkeypatch):
    monkeypatch.setattr(sys, "platform", platform)
    assert split_command(text) == words
