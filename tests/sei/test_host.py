"""The bridge as an SEI engine: its limits, and the end of its input. On a fake clock."""

import json

import pytest

from bridge.core.host_side import MAX_BACKLOG, MAX_QUEUED
from bridge.games import rules_named
from bridge.link import MAX_LINE
from tests.support.rig import STOCKFISH, Rig


@pytest.fixture
def rig():
    return Rig("uci", STOCKFISH)


def test_info_is_dropped_when_the_host_stops_reading_but_never_a_result(rig):
    rig.search(limits={"movetime": 1000})
    rig.replies()
    rig.output.backlog = 1 << 20
    rig.engine("info depth 1 score cp 1 pv e2e4")
    rig.wait(500)
    rig.engine("bestmove e2e4")
    assert [event["ev"] for event in rig.events(infos=True)] == ["done"]
    rig.output.backlog = MAX_BACKLOG + 1
    rig.request("ping")
    assert rig.session.status == 1


def test_the_queue_of_requests_is_bounded(rig):
    rig.attentive = False
    rig.request("configure", options={"hash": 2})
    rig.host(*(json.dumps({"id": 10 + n, "op": "cancel"}) for n in range(MAX_QUEUED + 5)))
    assert "are waiting" in rig.done()["message"]


@pytest.mark.parametrize(("extra", "code"), [(0, None), (1, "invalid")])
def test_a_line_may_have_4_mib(rig, extra, code):
    line = b'{"id":9,"op":"ping"}'.ljust(MAX_LINE - 1 + extra) + b"\n"
    for start in range(0, len(line), 50_000):
        rig.session.host_data(0, line[start : start + 50_000])
    assert rig.done().get("code") == code


@pytest.mark.parametrize(("depth", "re"), [(63, 9), (64, None), (100_000, None)])
def test_nesting_is_bounded(rig, depth, re):
    rig.host('{"id":9,"op":"ping","x":' + "[" * depth + "]" * depth + "}")
    assert rig.done().get("re") == re


def test_requests_before_the_end_of_input_are_still_answered(rig):
    rig.search()
    rig.session.host_data(0, b'{"id":9,"op":"ping"}')
    rig.session.host_closed(0)
    rig.wait(10)
    rig.engine("bestmove e2e4")
    assert [event["re"] for event in rig.events()] == [9, 2] and rig.session.status == 0
    rig.session.close()
    assert rig.sent()[-2:] == ["stop", "quit"] and rig.processes[0].ended == "gently"


def test_the_input_may_end_while_the_engine_loads():
    rig = Rig("uci", opened=False, attentive=False)
    rig.request("hello", versions=[1])
    rig.session.host_closed(0)
    rig.wait(5000)
    rig.attentive = True
    rig.host()
    assert rig.done()["version"] == 1 and rig.session.status == 0


@pytest.mark.parametrize(
    ("wrong", "told"),
    [
        ({"op": "go"}, "hello, configure, search"),
        ({"rules": "chess"}, "sei-bridge.chess/1"),
        ({"position": "startpos"}, "the start position is '"),
        ({"moves": ["e4"]}, "such as e2-e4"),
        ({"limit": {"depth": 1}}, "the nearest valid name is 'limits'"),
    ],
)
def test_a_mistake_is_told_what_would_work(rig, wrong, told):
    start = rules_named("sei-bridge.chess/1").start
    rig.request(**{"op": "search", "rules": start.rules.id, "position": start.feen()} | wrong)
    assert told in rig.events()[-1]["message"]
