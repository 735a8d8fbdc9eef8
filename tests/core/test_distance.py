"""An engine on another machine: its round trip, its silence and its lost connection. On a fake clock."""

import pytest

from tests.support.rig import Rig

SSH = ["/usr/bin/ssh", "there", "engine"]
GO = "go wtime 2000 btime 2000"


def answer_after(rig, ms, *lines):
    rig.wait(ms)
    rig.engine(*lines)


def opened(dialect="uci", handshake_ms=900, ready_ms=200, busy=False, **settings):
    """The engine has taken so long over its handshake and its `isready`, and uses CPU time if `busy`."""
    rig = Rig(dialect, opened=False, attentive=False, **settings)
    rig.busy = busy
    rig.host(dialect)
    answer_after(rig, handshake_ms, "id name Unknown", f"{dialect}ok")
    for _ in range(1 if "command" in settings else 2):  # only `ssh` is believed at its first reply
        rig.host("isready")
        answer_after(rig, ready_ms, "readyok")
        assert rig.replies()[-1] == "readyok"
    return rig


def stopped_after(rig, first_report_ms=200):
    """How long the bridge lets a search go on, when the engine would think for ever."""
    began = rig.now
    rig.host("position startpos", GO)
    assert rig.go() == GO
    rig.wait(first_report_ms)
    while "stop" not in rig.sent():
        rig.engine("info depth 1 score cp 0 pv e2e4")
        rig.wait(1)
    return rig.now - began


@pytest.mark.parametrize("manner", [{"command": SSH}, {}], ids=["ssh", "a script"])
def test_the_round_trip_is_allowed_for_before_the_first_flag(manner):
    rig = opened(**manner)
    assert 1700 < stopped_after(rig) < 1790
    answer_after(rig, 205, "bestmove d2d4")
    assert rig.replies()[-1] == "bestmove d2d4"


def test_a_script_that_carries_the_lines_may_use_a_tick_of_cpu_time():
    rig = Rig("uci", opened=False, attentive=False)
    rig.host("uci")
    answer_after(rig, 900, "id name Unknown", "uciok")
    for _ in range(2):
        rig.host("isready")
        rig.processes[0].cpu += 10
        answer_after(rig, 200, "readyok")
    assert 1700 < stopped_after(rig) < 1790


def test_a_move_that_crosses_the_stop_does_not_hide_the_round_trip():
    rig = opened()
    stopped_after(rig)
    answer_after(rig, 2, "bestmove d2d4")
    answer_after(rig, 200, "readyok")
    assert 1700 < stopped_after(rig) < 1790


def test_loading_on_the_other_machine_is_soon_told_from_the_round_trip():
    rig = opened(ready_ms=700)
    stopped_after(rig, first_report_ms=50)
    answer_after(rig, 50, "bestmove d2d4")
    answer_after(rig, 50, "readyok")
    assert 1900 < stopped_after(rig, first_report_ms=50) < 1940


@pytest.mark.parametrize(
    "manner",
    [{"busy": True}, {"ready_ms": 1}, {"handshake_ms": 5}, {"handshake_ms": 3000, "ready_ms": 3000}],
    ids=["computes", "is ready at once", "greets at once", "waits for its disk"],
)
def test_a_local_engine_loses_no_time_by_being_slow_to_load(manner):
    assert stopped_after(opened(**manner)) == 1970


def test_the_cpu_time_of_an_engine_that_replies_at_once_is_never_read():
    rig = opened(handshake_ms=50, ready_ms=1)
    rig.host("position startpos", GO)
    answer_after(rig, 30, "bestmove e2e4")
    assert rig.processes[0].cpu_readings == 0


def test_an_answer_to_a_probe_is_given_time_to_arrive():
    rig = opened(ready_ms=300)
    rig.host("position startpos", "go wtime 1000 btime 1000")
    while "isready" not in rig.sent(syncs=True)[-1:]:
        rig.wait(1)
    rig.wait(300)
    assert len(rig.processes) == 1


def test_a_connection_that_goes_silent_is_made_again_with_over_half_the_clock_left():
    rig = opened(command=SSH)
    rig.host("position startpos", "go wtime 8000 btime 8000")
    rig.wait(3000)
    assert len(rig.processes) == 2


@pytest.mark.parametrize("manner", [{}, {"ready_ms": 1, "command": SSH}], ids=["far", "near"])
def test_a_quiet_engine_that_cannot_be_probed_is_left_alone_from_its_first_search(manner):
    rig = opened("usi", **manner)
    rig.host("position startpos", "go btime 0 wtime 0 byoyomi 10000")
    answer_after(rig, 9000, "bestmove 7g7f")
    assert len(rig.processes) == 1 and "stop" not in rig.sent() and rig.replies() == ["bestmove 7g7f"]


def test_the_cpu_time_of_ssh_itself_is_not_taken_for_a_search_that_has_ended():
    rig = Rig("uci", command=SSH, limits=["infinite"])
    rig.search(limits={"depth": 30})
    rig.sent()
    for depth in range(1, 5):
        answer_after(rig, 2500, f"info depth {depth} score cp 0 pv e2e4")
        rig.wait(2000)
        rig.processes[-1].cpu += 30
    assert rig.sent() == []


def test_a_crash_on_another_machine_gets_a_simpler_second_try():
    """`ssh` exits with 255 when its command dies by a signal, as it does when the connection is lost."""
    rig = Rig("uci", host="uci", command=SSH)
    rig.host("position startpos", "go depth 20")
    rig.crash(255)
    assert rig.go() == "go movetime 100"
