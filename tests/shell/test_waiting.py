"""Waiting for a descriptor, and for a deadline."""

import os
from math import inf

import pytest
import trio
import trio.testing

from bridge.shell.alarm import Alarm
from bridge.shell.pipes import Valve, read_all
from tests.support.hosts import PATIENCE


def run(main):
    async def patiently():
        with trio.fail_after(PATIENCE):
            return await main()

    return trio.run(patiently)


@pytest.fixture
def pipe():
    reading, writing = os.pipe()
    with open(reading, "rb", buffering=0) as reader, open(writing, "wb", buffering=0) as writer:
        yield reader, writer


def test_all_is_read_until_the_end(pipe):
    reader, writer = pipe
    heard = []

    def answer(data):
        heard.append(data)
        if data == b"go":
            writer.write(b"stop")
            writer.close()

    async def main():
        writer.write(b"go")
        await read_all(reader.fileno(), answer)
        return heard

    assert run(main) == [b"go", b"stop"]


def test_nothing_is_delivered_through_a_closed_valve_and_nothing_is_lost(pipe):
    reader, writer = pipe
    heard, valve = [], Valve()

    async def main():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(read_all, reader.fileno(), heard.append, valve)
            await trio.testing.wait_all_tasks_blocked()
            valve.set(False)
            for data in (b"a", b"b"):
                writer.write(data)
                await trio.testing.wait_all_tasks_blocked()
            writer.close()
            assert not heard
            valve.set(True)

    run(main)
    assert b"".join(heard) == b"ab"


def test_an_exception_comes_out_of_the_task_that_waits(pipe):
    reader, writer = pipe
    writer.write(b"go")

    async def main():
        with pytest.raises(KeyError):
            await read_all(reader.fileno(), {}.pop)
        with pytest.raises(IndexError):
            await Alarm([].pop).run()

    run(main)


@pytest.mark.parametrize("far", [inf, 1e18])
def test_an_alarm_can_be_brought_forward_by_what_is_read(pipe, far):
    reader, writer = pipe
    happened = []

    async def main():
        def ring():
            happened.append("ring")
            if len(happened) == 1:
                alarm.ring_by(trio.current_time() + far)
                writer.write(b"go")
            else:
                nursery.cancel_scope.cancel()

        def hear(data):
            happened.append(data)
            alarm.ring_by(trio.current_time())

        alarm = Alarm(ring)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(alarm.run)
            nursery.start_soon(read_all, reader.fileno(), hear)

    run(main)
    assert happened == ["ring", b"go", "ring"]


def test_an_alarm_with_no_deadline_is_switched_off_and_a_later_one_does_not_put_it_off():
    rings = []

    async def main():
        alarm = Alarm(lambda: rings.append(trio.current_time()))
        async with trio.open_nursery() as nursery:
            nursery.start_soon(alarm.run)
            for deadlines in ([], [15, inf], [25, 28]):
                for deadline in deadlines:
                    alarm.ring_by(deadline)
                await trio.sleep(10)
            nursery.cancel_scope.cancel()

    trio.run(main, clock=trio.testing.MockClock(autojump_threshold=0))
    assert rings == [0, 25]


def test_what_came_before_an_alarm_is_read_first_and_a_flood_does_not_keep_it_waiting(pipe):
    reader, writer = pipe
    happened = []

    async def main():
        def ring():
            if happened:
                happened.append("ring")
                nursery.cancel_scope.cancel()

        def hear(data):
            if not happened:
                alarm.ring_by(-inf)
            happened.append(data)
            writer.write(b"bestmove" if data == b"info" else b"more")

        alarm = Alarm(ring)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(alarm.run)
            await trio.testing.wait_all_tasks_blocked()
            writer.write(b"info")
            await read_all(reader.fileno(), hear)

    run(main)
    assert happened[:2] == [b"info", b"bestmove"] and "ring" in happened[:6]
