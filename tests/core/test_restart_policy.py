"""How long a new process is given, and which failures count against it. On a fake clock."""

from tests.support.rig import Rig

SHORT_CLOCK = "go wtime 1200 btime 1200"


def test_a_restart_under_a_short_clock_may_take_as_long_as_the_first_start_did():
    rig = Rig("uci", opened=False, attentive=False)
    rig.host("uci")
    rig.wait(300)
    rig.attentive = True
    rig.host("isready", "position startpos", SHORT_CLOCK)
    rig.attentive = False
    rig.crash()
    rig.wait(900)
    assert len(rig.processes) == 2


def test_a_start_that_has_been_cut_short_once_gets_all_its_time():
    rig = Rig("uci", host="uci")
    rig.host("position startpos", SHORT_CLOCK)
    rig.attentive = False
    rig.crash()
    rig.wait(1100)
    assert len(rig.processes) == 3
    rig.attentive = True
    rig.engine()
    rig.engine("bestmove e2e4")
    assert rig.replies()[-1] == "bestmove e2e4"


def test_a_deaf_engine_that_shows_no_sign_of_life_is_waited_for_on_its_second_try():
    """Taktician reads nothing while it thinks, and behind a script to another machine uses no CPU time."""
    rig = Rig("uci", host="uci", hears_stop="never", ready_ms=5000)
    rig.host("position startpos", "go wtime 600000 btime 600000")
    rig.attentive = False
    while len(rig.processes) == 1:
        rig.wait(100)
    rig.attentive = True
    rig.engine()
    rig.attentive = False
    rig.wait(60_000)
    rig.engine("bestmove e2e4")
    assert len(rig.processes) == 2 and rig.answers() == ["bestmove e2e4"]


def test_a_death_on_an_abandoned_search_is_not_its_second_failure():
    rig = Rig("uci", host="uci")
    rig.busy = True
    rig.host("position startpos", SHORT_CLOCK)
    rig.crash()
    rig.engine("info depth 1 score cp 0 pv e2e4")
    rig.wait(1200)
    assert rig.replies()[-1] == "bestmove e2e4"
    rig.crash()
    assert len(rig.processes) == 3 and rig.session.status is None


def test_the_time_that_a_usi_engine_spent_on_its_options_is_not_counted_as_ignoring_stop():
    rig = Rig("usi", host="usi")
    rig.busy = True
    rig.host("isready", "position startpos", "go depth 1")
    rig.engine("bestmove 7g7f")
    rig.host("setoption name USI_Hash value 9000", "go infinite", "stop", "go depth 3")
    rig.wait(6500)
    rig.engine("info depth 1 score cp 0 pv 2g2f")
    rig.wait(900)
    rig.engine("bestmove 2g2f")
    assert len(rig.processes) == 1 and rig.sent()[-1] == "go depth 3"
