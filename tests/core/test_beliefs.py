"""One incident is no evidence, and two are. On a fake clock."""

import pytest

from tests.support.rig import STOCKFISH, Rig

FALLBACK = "x_seibridge_fallback"
CLOCKS = "go wtime 8000 btime 8000"
INFO = "info depth 1 score cp 0 pv e2e4"


def lessons(rig):
    return [fields["adapter"] for _, fields in rig.log.records if "adapter" in fields]


def ask(rig, go):
    rig.host("position startpos", go)
    return rig.go()


def finish(rig):
    """The search ends well, in however many steps."""
    rig.engine("info depth 99 nodes 999999 score cp 0 pv e2e4")
    rig.host("stop")
    rig.engine("bestmove e2e4")
    assert rig.replies()[-1] == "bestmove e2e4"
    rig.sent()


# Dying on a `go`.


@pytest.mark.parametrize("go", ["go depth 9", f"{CLOCKS} movestogo 9", "go infinite", "go nodes 99 depth 3"])
def test_a_caution_serves_the_second_try_and_the_next_search_is_asked_as_before(go):
    rig = Rig("uci", host="uci")
    ask(rig, go)
    rig.crash()
    assert rig.go().startswith("go movetime")
    finish(rig)
    assert ask(rig, go) == go and lessons(rig) == []


@pytest.mark.parametrize("status", [-9, 137])
def test_a_kill_says_nothing_about_what_the_engine_was_asked(status):
    rig = Rig("uci", host="uci")
    for _ in range(3):
        ask(rig, "go depth 9")
        rig.crash(status)
        assert rig.go() == "go depth 9"
        finish(rig)
    assert lessons(rig) == []


def test_an_engine_that_always_dies_on_depth_costs_two_incidents():
    rig = Rig("uci", host="uci")
    for go in ["go depth 9", "go depth 3 movetime 500", "go depth 1", f"{CLOCKS} depth 5"] * 3:
        if "depth" in ask(rig, go):
            rig.crash()
        finish(rig)
    assert len(rig.processes) == 3
    assert lessons(rig) == ['limits = ["nodes", "mate", "togo", "infinite"]']
    for go in ["go ponder wtime 8000 btime 8000", "go infinite", "go nodes 5"]:  # it has failed on none
        assert ask(rig, go) == go
        finish(rig)


def test_a_doubt_in_the_adapter_is_no_fact():
    rig = Rig("tei", host="tei", clocks="untried")
    rig.host("teinewgame 5")
    assert "wtime" in ask(rig, CLOCKS)
    rig.engine("info depth 1 score cp 0 pv a1")
    rig.busy = True
    rig.wait(2000)
    assert rig.sent()[-1] == "stop"
    rig.engine("bestmove a1")
    assert ask(rig, CLOCKS).startswith("go movetime")


def test_a_deaf_search_to_a_fixed_depth_is_waited_for_once_one_has_ended():
    rig = Rig("tei", host="tei")
    rig.host("teinewgame 5")
    rig.busy = True
    for ms in (1900, 6000):
        ask(rig, CLOCKS)
        rig.wait(ms)
        rig.engine("bestmove c3")
        assert rig.replies() == ["bestmove c3"]
    assert len(rig.processes) == 1


def test_a_search_that_lasts_until_its_movetime_says_nothing_about_its_clock():
    rig = Rig("tei")
    rig.busy = True
    rig.search(limits={"movetime": 300}, clock={"own": {"deadline": 8000, "remaining": 8000}})
    rig.wait(285)
    rig.engine("bestmove a1")
    rig.search(clock={"own": {"deadline": 8000, "remaining": 8000}})
    assert "wtime" in [line for line in rig.sent() if line.startswith("go")][-1]


@pytest.mark.parametrize(("life", "processes"), [(700, 10), (20_000, 31)])
def test_an_idle_engine_that_keeps_dying_soon_after_its_start_is_given_up(life, processes):
    rig = Rig("uci", host="uci")
    for _ in range(30):
        if rig.session.status is None:
            rig.wait(life)
            rig.crash()
    assert (len(rig.processes), rig.session.status) == (processes, 1 if life == 700 else None)


def test_a_wait_that_the_clock_ends_names_no_setting():
    rig = Rig("uci")
    rig.attentive = False
    rig.search(fresh=True, clock={"own": {"deadline": 8000, "remaining": 8000}})
    rig.wait(4000)
    assert "all that the clock could spare" in rig.log.records[0][0]


@pytest.mark.parametrize(("between", "lasts"), [(8, True), (9, False)])
def test_the_second_time_counts_within_ten_tries_of_that_kind(between, lasts):
    rig = Rig("uci", host="uci")
    for dies in [True, *[False] * between, True]:
        ask(rig, "go depth 9")
        if dies:
            rig.crash()
        finish(rig)
        ask(rig, CLOCKS)  # no try of that kind
        finish(rig)
    assert (ask(rig, "go depth 9") != "go depth 9") == lasts == bool(lessons(rig))


def test_no_caution_overrides_the_adapter():
    rig = Rig("uci", host="uci", limits=["depth"])
    for _ in range(3):
        assert ask(rig, "go depth 9") == "go depth 9"
        rig.crash()
        finish(rig)


# A slow `stop`.


def movetimes(rig, lags):
    """What the engine is told of each `movetime` of 1,000, when it ends each so late."""
    told = []
    for lag in lags:
        rig.search(limits={"movetime": 1000})
        told.append(int(rig.go().split()[-1]))
        rig.engine(INFO)
        rig.wait(told[-1] + lag)
        rig.engine("bestmove e2e4")
        rig.wait(100)
    return told


@pytest.fixture
def busy():
    rig = Rig("uci")
    rig.busy = True
    return rig


@pytest.mark.parametrize("usual", [1, -100, -900], ids=["on time", "early", "at once"])
@pytest.mark.parametrize("stall", [60, 600])
def test_one_slow_stop_moves_no_deadline(busy, usual, stall):
    assert min(movetimes(busy, [usual, stall, usual, usual])) >= 980


@pytest.mark.parametrize("usual", [1, -100], ids=["on time", "early"])
def test_two_in_a_row_are_allowed_for_until_a_quick_one_is_seen(busy, usual):
    told = movetimes(busy, [300, 300, usual, usual])
    assert told[1] == 980 and told[2] < 700 and told[3] >= 980
    assert lessons(busy) == ["stop_ms = 300"]


@pytest.mark.parametrize("lag", [60, 300])
def test_an_engine_that_is_always_slow_to_stop_costs_two_incidents(busy, lag):
    movetimes(busy, [lag] * 30)
    assert [FALLBACK in done for done in busy.events()] == [True] * 2 + [False] * 28


def test_keeping_a_movetime_does_not_show_that_it_is_quick_to_stop(busy):
    def think_until_stopped():
        busy.sent()
        busy.search(clock={"own": {"deadline": 2000, "remaining": 2000}})
        while "stop" not in busy.sent():
            busy.wait(10)
        busy.wait(300)
        busy.engine("bestmove e2e4")

    for _ in range(6):
        think_until_stopped()
        assert movetimes(busy, [0])[0] >= 980 or lessons(busy)
    assert sum(FALLBACK in done for done in busy.events()) == 2


# Silence.


def hangs_are_noticed(rig):
    processes = len(rig.processes)
    ask(rig, CLOCKS)
    rig.attentive = False
    rig.wait(2500)
    return len(rig.processes) > processes


def stall(rig, ms=3500):
    ask(rig, "go depth 30")
    rig.attentive = False
    rig.wait(ms)
    rig.attentive = True
    rig.engine("bestmove e2e4")


def test_one_stall_does_not_hide_a_later_hang():
    rig = Rig("uci", host="uci")
    stall(rig)
    assert hangs_are_noticed(rig)


def test_an_engine_that_twice_searches_with_no_sign_of_life_is_waited_for():
    """As a USI engine behind a script to another machine."""
    rig = Rig("uci", host="uci")
    stall(rig)
    stall(rig)
    assert lessons(rig) == ['sign_of_life = "none"'] and not hangs_are_noticed(rig)


def test_no_number_of_stalls_hides_a_hang_of_an_engine_that_is_known_to_answer_probes():
    rig = Rig("uci", STOCKFISH, host="uci")
    for _ in range(3):
        stall(rig)
    assert hangs_are_noticed(rig)


def test_hangs_whose_second_tries_are_sound_teach_nothing():
    rig = Rig("uci", host="uci")
    for _ in range(3):
        assert hangs_are_noticed(rig)
        rig.attentive = True
        rig.engine()
        finish(rig)
    assert lessons(rig) == []


def test_a_stall_at_isready_is_not_taken_for_its_loading_time():
    rig = Rig("uci", host="uci")
    ask(rig, CLOCKS)
    finish(rig)
    rig.attentive = False
    rig.host("isready")
    rig.wait(20_000)
    rig.attentive = True
    rig.engine()
    rig.attentive = False
    rig.host("ucinewgame", "position startpos", CLOCKS)
    rig.wait(2500)
    assert len(rig.processes) == 2


@pytest.mark.parametrize("times", [1, 2])
def test_only_the_second_ignored_stop_makes_an_engine_deaf(times):
    rig = Rig("uci", host="uci")
    rig.busy = True
    for _ in range(times):
        ask(rig, "go infinite")
        rig.host("stop")
        for _ in range(62):
            rig.engine(*[INFO] * (len(rig.processes) <= times and "stop" in rig.processes[-1].lines))
            rig.wait(1000)
    assert ask(rig, "go infinite") == ("go infinite" if times == 1 else "go movetime 100")


def test_an_engine_that_is_deaf_under_clocks_may_still_analyse():
    rig = Rig("uci", host="uci")
    rig.busy = True
    for _ in range(2):
        ask(rig, "go wtime 1000 btime 1000")
        rig.engine(INFO)
        rig.wait(62_000)
    assert lessons(rig) == ['hears_stop = "unclocked"'] and ask(rig, "go infinite") == "go infinite"


@pytest.mark.parametrize("times", [1, 2])
def test_a_usi_engine_gets_isready_between_searches_once_it_has_twice_repeated_its_move(times):
    rig = Rig("usi", host="usi")
    for repeats in [True] * times + [False]:
        ask(rig, "go depth 1")
        rig.engine("info depth 1 score cp 0 pv 7g7f", *["bestmove 7g7f"] * (1 + repeats))
    assert ("isready" in rig.sent(syncs=True)) == (times == 2)


# Our own commands.


@pytest.mark.parametrize("late", [10, 60, 150])
def test_an_engine_that_dies_on_an_idle_stop_is_given_times_that_need_none(late):
    """RoadBuilder looks at the time between batches, and reads its input only when it is idle."""
    rig = Rig("tei")
    rig.busy = True
    for _ in range(12):
        rig.search("a1 e5", limits={"movetime": 1000})
        rig.wait(int(rig.go().split()[-1]) + late)
        has_stop = "stop" in rig.sent()
        rig.attentive = not has_stop
        rig.engine("info depth 1 score cp 0 pv c3", "bestmove c3")
        rig.attentive = True
        if has_stop:
            rig.crash()
        rig.wait(1000)
    assert len(rig.processes) <= (3 if late < 100 else 5) and not has_stop
    assert FALLBACK not in rig.events()[-1] and lessons(rig).count("idle_stop = false") == 1


@pytest.mark.parametrize("go", ["go movetime 5000", CLOCKS, "go depth 30"])
def test_a_hosts_one_stop_reaches_a_slow_engine_once(go):
    rig = Rig("uci", host="uci")
    rig.busy = True
    ask(rig, go)
    rig.wait(500)
    rig.host("stop")
    rig.wait(700)
    rig.engine("bestmove e2e4")
    assert rig.sent() == ["stop"]


def test_an_idle_stop_is_kept_from_an_engine_that_is_known_to_die_of_it():
    rig = Rig("uci", host="uci", idle_stop=False)
    rig.host("stop", "isready")
    assert rig.sent() == [] and rig.replies() == ["readyok"]


@pytest.mark.parametrize("stream", ["engine_data", "engine_stderr"])
def test_complaints_about_our_pings_are_no_sign_of_life(stream):
    rig = Rig("tinue", opened=False, attentive=False)
    rig.host("tinue")
    while rig.session.status is None:
        for line in rig.sent(syncs=True):
            getattr(rig.session, stream)(rig.now, f"Unknown command: '{line}'.\n".encode())
        rig.wait(10)
    assert rig.now < 13_000 and "did not finish its handshake" in rig.replies()[-1]


def test_an_engine_that_prints_as_it_loads_is_still_waited_for_and_pinged():
    rig = Rig("tinue", opened=False, attentive=False)
    rig.host("tinue")
    for _ in range(600):
        rig.session.engine_stderr(rig.now, b"loading\n")
        rig.wait(50)
    rig.sent()
    rig.wait(1000)
    assert rig.session.status is None and "ping" in rig.sent(syncs=True)
