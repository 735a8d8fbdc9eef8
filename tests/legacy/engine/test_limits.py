"""The limits of a `go`: large ones, zeros, and those that a dialect has no word for."""

import pytest

from tests.support import CHESS
from tests.support.rig import Rig, sei_engine

NO_MOVETIME = {"go": {"movetime": ""}}


def asked(go, dialect="uci", **settings):
    rig = Rig(dialect, host=dialect, **settings)
    rig.busy = True
    rig.host(*(["teinewgame 5"] if dialect == "tei" else []), "position startpos", go)
    return rig


@pytest.mark.parametrize("dialect", ["uci", "usi", "tei", "ucci"])
def test_counts_are_not_clamped(dialect):
    assert asked("go nodes 10000000000", dialect).go() == "go nodes 10000000000"


@pytest.mark.parametrize(
    ("go", "line"),
    [
        ("go depth 0 movetime 500", "go movetime 500"),
        ("go nodes 0 depth 12", "go depth 12"),
        ("go movetime 0 nodes 900 mate 0", "go nodes 900"),
        ("go wtime 9000 btime 8000 depth 0 nodes 0 movetime 0", "go wtime 9000 btime 8000"),
        ("go wtime 0 btime 0 depth 0 movetime 500", "go wtime 0 btime 0 movetime 500"),
        # With no real limit, the search must still end.
        ("go depth 0", "go depth 1"),
        ("go movetime 0 nodes 0", "go movetime 1 nodes 1"),
    ],
)
def test_a_limit_of_zero_beside_a_real_one_is_none(go, line):
    assert asked(go, free_text=False).go() == line.replace("wtime 0 btime 0 ", "")  # written anew
    has_no_real_limit = go in ("go depth 0", "go movetime 0 nodes 0")  # on which Stockfish never ends
    assert asked(go).go() == (line if has_no_real_limit else go)


def test_an_sei_engine_is_not_given_a_limit_of_zero_either():
    rig = Rig("sei", sei_engine([CHESS]), host="uci")
    rig.host("go depth 0 nodes 900 movetime 0")
    assert rig.requests()[-1]["limits"] == {"nodes": 900}


@pytest.mark.parametrize(
    ("go", "settings", "line"),
    [
        ("go movetime 500", {}, "go infinite"),
        ("go movetime 500 depth 40", {}, "go depth 40"),
        ("go movetime 500 wtime 9000 btime 8000", {}, "go wtime 9000 btime 8000"),
        ("go movetime 500", {"limits": []}, "go wtime 2147483647 btime 2147483647 movestogo 1"),
    ],
)
def test_the_bridge_keeps_a_movetime_that_the_dialect_cannot_say(go, settings, line):
    rig = asked(go, engine_dialect=NO_MOVETIME, **settings)
    assert rig.go() == line
    rig.engine("info depth 3 score cp 9 pv e2e4")
    rig.wait(499)
    assert rig.sent() == []
    rig.wait(1)
    assert rig.sent() == ["stop"]
    rig.engine("bestmove e2e4")
    assert rig.replies()[1:] == ["bestmove e2e4"]


def test_an_engine_that_cannot_be_stopped_gets_such_a_movetime_as_its_clock():
    rig = asked("go movetime 500", engine_dialect=NO_MOVETIME, hears_stop="never")
    assert rig.go() == "go wtime 500 btime 500 movestogo 1"


@pytest.mark.parametrize(
    ("movetime", "line"), [(5000, "go wtime 60000 btime 60000"), (500, "go movetime 500")]
)
def test_an_engine_that_takes_one_limit_gets_the_tighter_of_clock_and_movetime(movetime, line):
    rig = asked(f"go wtime 60000 btime 60000 movetime {movetime}", one_limit=True)
    assert rig.go() == line
    rig.wait(movetime + 100)
    assert rig.sent()[0] == "stop"
