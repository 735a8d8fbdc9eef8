"""Single exchanges with home-made Tak engines. Whole games are in `promises/test_home_made.py`."""

import pytest

from tests.support.rig import Rig

ALL_FOUR = {
    "tinue": "go time1 5000 time2 4000 inc1 0 inc2 0",
    "tei": "go wtime 5000 btime 4000 winc 0 binc 0",
}
MODEL = "option name model type string default old.ot"


@pytest.mark.parametrize("host", ["sei", "tei", "tinue"])
@pytest.mark.parametrize("dialect", ALL_FOUR)
def test_a_missing_increment_is_sent_as_0(dialect, host):
    rig = Rig(dialect, host=host)
    if host == "sei":
        rig.search(clock={"own": {"deadline": 5000, "remaining": 5000}, "opp": {"remaining": 4000}})
    elif host == "tei":
        rig.host("teinewgame 5", "position startpos", "go wtime 5000 btime 4000")
    else:
        rig.host("position 5", "go time1 5000 time2 4000")
    assert rig.go().replace(" stones1 22 stones2 22", "") == ALL_FOUR[dialect]


def configured(name, **settings):
    """What the first process has heard of its model and of `isready`, once a host has configured it."""
    rig = Rig("tei", [f"id name {name}", MODEL], **settings)
    rig.request("configure", options={"model": "new.ot"})
    rig.request("ping")
    assert [event["ev"] for event in rig.events()] == ["done", "done"]
    (process,) = rig.processes
    return [line for line in process.lines if "model" in line or line == "isready"]


@pytest.mark.parametrize(("name", "settings"), [("TakZero", {}), ("Another", {"loads_once": True})])
def test_an_engine_that_loads_once_is_configured_before_its_first_isready(name, settings):
    assert configured(name, **settings)[:2] == ["setoption name model value new.ot", "isready"]


def test_any_other_engine_loads_during_hello():
    assert configured("Another")[:2] == ["isready", "setoption name model value new.ot"]


def said_of_depth(rig, *output):
    """How often the host and the log hear that a depth cannot be kept, in three searches."""
    for _ in range(3):
        rig.host("teinewgame 5", "position startpos", "go depth 3 movetime 500")
        rig.engine(*output)
    to_host = [line for line in rig.replies() if "cannot hold this engine to `depth`" in line]
    return len(to_host), sum("cannot hold" in event for event, _ in rig.log.records)


def test_a_limit_that_can_be_neither_sent_nor_watched_is_said_once():
    rig = Rig("tei", host="tei", limits=[], hears_stop="never")
    assert said_of_depth(rig, "bestmove a1") == (1, 1)


@pytest.mark.parametrize("limits", [["depth"], []], ids=["sent", "watched"])
def test_a_limit_that_is_kept_is_not_spoken_of(limits):
    rig = Rig("tei", host="tei", limits=limits)
    assert said_of_depth(rig, "info depth 3 score cp 0 pv a1", "bestmove a1") == (0, 0)


@pytest.mark.parametrize("shaping", ["limit", "cap"])
def test_taktician_cannot_be_held_to_a_depth(shaping):
    rig = Rig("tei", ["id name Taktician"], host="tei", **({"cap": {"depth": 3}} if shaping == "cap" else {}))
    for _ in range(3):
        go = "go depth 3" if shaping == "limit" else "go wtime 60000 btime 60000"
        rig.host("teinewgame 5", "position startpos", go)
        assert "depth" not in rig.go()
        rig.wait(1500)
        rig.engine("info depth 7 score cp 0 pv a1", "bestmove a1")
    assert sum("cannot hold this engine to `depth`" in line for line in rig.replies()) == 1


@pytest.mark.parametrize(("output", "is_advised"), [([], True), (["Welcome"], False)])
@pytest.mark.parametrize("dialect", ALL_FOUR)
def test_an_engine_that_prints_nothing_at_all_is_advised_to_flush(dialect, output, is_advised):
    rig = Rig(dialect, opened=False, attentive=False)
    rig.request("hello", versions=[1])
    rig.wait(1)
    if output:
        rig.engine(*output)
    rig.wait(200_000)
    message = rig.done()["message"]
    assert "did not finish its handshake" in message and ("fflush(stdout)" in message) == is_advised
