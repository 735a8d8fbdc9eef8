"""Each guess about a silent engine, with the fault that needs it. On a fake clock."""

import pytest

from tests.support.rig import Rig


def asked(go, dialect="uci", **settings):
    rig = Rig(dialect, host=dialect, **settings)
    rig.host("position startpos", go)
    rig.sent()
    return rig


def ms_until(rig, has_happened, most=60_000):
    began = rig.now
    while not has_happened() and rig.now - began < most:
        rig.wait(10)
    return rig.now - began


def test_an_engine_that_lets_its_go_pass_is_found_out_with_most_of_a_short_clock_left():
    """Taktician says nothing about a `go` with a word that it does not know."""
    rig = asked("go wtime 4000 btime 4000 movestogo 30")
    assert 1000 <= ms_until(rig, lambda: "stop" in rig.sent()) < 1300


def test_a_quiet_engine_may_spend_its_clock_on_the_last_move_before_the_control():
    rig = asked("go wtime 4000 btime 4000 movestogo 1")
    assert ms_until(rig, lambda: "stop" in rig.sent()) > 3800


def test_an_engine_that_waits_for_its_disk_at_the_first_load_is_not_restarted_for_a_short_clock():
    rig = Rig("uci", host="uci")
    rig.attentive = False
    rig.host("position startpos", "go wtime 4000 btime 4000")
    rig.wait(3000)
    assert len(rig.processes) == 1


def test_an_engine_that_a_busy_machine_starves_for_a_moment_is_not_restarted():
    rig = asked("go wtime 400 btime 400")
    rig.attentive = False
    rig.wait(240)
    rig.engine("bestmove e2e4")
    assert len(rig.processes) == 1 and rig.replies() == ["bestmove e2e4"]


@pytest.mark.parametrize(("hears_stop", "restarted_at"), [("always", 2000), ("never", 3600)])
def test_a_frozen_engine_is_restarted_later_if_it_could_not_answer_a_probe_anyway(hears_stop, restarted_at):
    rig = asked("go wtime 8000 btime 8000", hears_stop=hears_stop)
    rig.attentive = False
    assert restarted_at <= ms_until(rig, lambda: len(rig.processes) == 2) < restarted_at + 400


def test_an_engine_that_freezes_on_an_unknown_command_does_not_keep_quit_waiting():
    rig = Rig("uci", host="uci")
    rig.attentive = False
    rig.host("bench", "quit")
    assert 3000 <= ms_until(rig, lambda: rig.session.status == 0) < 4500
