"""The move of a command that the bridge cannot read answers no search, and no search is lost to it."""

import pytest

from tests.support.rig import Rig


def ready(dialect="uci"):
    rig = Rig(dialect, host=dialect)
    rig.host("isready", "position startpos")
    rig.sent(), rig.replies()
    return rig


def test_an_earlier_commands_text_does_not_end_an_unknown_search():
    rig = ready("usi")
    rig.host("d", "go rtime 200", "go depth 2")
    rig.engine("the board")
    assert rig.sent() == ["d", "go rtime 200"]
    rig.engine("bestmove 7g7f")
    assert rig.sent() == ["go depth 2"]


def test_a_silent_unknown_search_is_waited_for_while_it_uses_cpu_time():
    rig = ready()
    rig.busy = True
    rig.host("go rtime 9000", "go depth 2")
    rig.wait(9000)
    assert rig.sent() == ["go rtime 9000"]
    rig.engine("bestmove e2e4")
    assert rig.sent() == ["go depth 2"]


@pytest.mark.parametrize(
    ("dialect", "commands", "lines"),
    [
        ("uci", ["go perft 1"], ["info string NNUE evaluation enabled", "Nodes searched: 20"]),
        ("uci", ["go perft 1", "go rtime 5"], ["info depth 1", "bestmove e2e4"]),
        ("usi", ["go mate 1000"], ["info depth 3", "checkmate nomate"]),
    ],
)
def test_an_unknown_go_with_info_and_no_move_does_not_hold_up_the_next_search(dialect, commands, lines):
    rig = ready(dialect)
    rig.host(*commands, "go depth 2")
    rig.engine(*lines)
    rig.wait(500)
    assert rig.sent() == [*commands, "go depth 2"]


def test_an_unknown_search_that_ignores_stop_ends_the_session():
    rig = ready()
    rig.busy = True
    rig.host("go rtime 200", "stop")
    rig.wait(61_000)
    assert rig.session.status == 1 and "did not stop in 'go rtime 200'" in rig.replies()[-1]


def test_a_repeated_move_does_not_pass_as_an_unknown_commands():
    rig = ready()
    rig.host("go depth 2")
    rig.attentive = False
    rig.engine("bestmove e2e4")
    rig.host("d")
    rig.engine("bestmove e2e4", "readyok")
    assert rig.replies() == ["bestmove e2e4"]


def test_a_repeated_move_does_not_end_the_next_unknown_search():
    rig = ready()
    rig.host("go rtime 1", "go rtime 2", "go depth 2")
    rig.engine("bestmove e2e4", "bestmove e2e4")
    assert rig.sent() == ["go rtime 1", "go rtime 2"]


@pytest.mark.parametrize(("dialect", "go"), [("usi", "go depth 2"), ("uci", "go rtime 200")])
def test_a_bench_is_over_before_the_next_go(dialect, go):
    rig = ready(dialect)
    rig.attentive = False
    rig.host("bench", "position startpos", go)
    rig.engine("bestmove a1")
    assert go not in rig.sent()
    rig.engine(*["readyok"] * rig.processes[0].lines[rig.processes[0].answered :].count("isready"))
    assert rig.sent()[-1] == go and rig.replies() == ["bestmove a1"]
