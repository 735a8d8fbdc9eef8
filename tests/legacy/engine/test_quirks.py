"""Sound engines with unusual habits are served like any other. On a fake clock."""

import pytest

from tests.fakes.engines import LeagueEngine, TinueExample
from tests.support.rig import Rig

FALLBACK = "x_seibridge_fallback"


def scripted(protocol, fake, **habits):
    rig = Rig(protocol, opened=False, attentive=False)
    return rig, fake(rig, **habits)


def last_event(rig, engine, ms=30_000):
    """Let the engine run until the SEI host's request has ended."""
    events = []
    engine.run(ms, until=lambda: events.extend(rig.events()) or events)
    (event,) = events
    return event


def greet(rig, engine):
    rig.request("hello", versions=[1])
    assert last_event(rig, engine)["ev"] == "done"


# TINUE's example, which writes its lines only when it next reads a command.


@pytest.mark.parametrize("phase", [0, 37, 99])
@pytest.mark.parametrize("pause", [0, 250])
@pytest.mark.parametrize("has_ping", [True, False])
def test_an_engine_that_queues_its_lines_is_heard_before_the_deadline(phase, pause, has_ping):
    rig, engine = scripted("tinue", TinueExample, answer="c3", phase=phase, has_ping=has_ping)
    greet(rig, engine)
    for _ in range(6):
        engine.run(pause)
        rig.search("a1 e5", limits={"movetime": 510})
        done = last_event(rig, engine)
        assert (done["best"], done.get(FALLBACK)) == ("F*c3A", None)
    assert len(rig.processes) == 1


def test_the_examples_null_move_is_the_only_reason_for_its_fallbacks():
    rig, engine = scripted("tinue", TinueExample)
    greet(rig, engine)
    for search in [
        {"limits": {"movetime": 400}},
        {"clock": {"own": {"deadline": 900, "remaining": 900}}},
    ] * 10:
        rig.search("a1 e5", **search)
        assert last_event(rig, engine)[FALLBACK] == "the engine answered with a null move"
    assert len(rig.processes) == 1


@pytest.mark.parametrize("pause", [0, 250])
def test_a_queued_move_reaches_a_legacy_host_within_a_quarter_of_a_second(pause):
    rig, engine = scripted("tinue", TinueExample, answer="c3", phase=50)
    rig.host("tei", "teinewgame 5", "isready")
    engine.run(1000)
    for _ in range(5):
        engine.run(pause)
        rig.replies()
        rig.host("position startpos moves a1 e5", "go movetime 300")
        engine.run(550)
        assert rig.replies()[-1:] == ["bestmove c3"]
    assert len(rig.processes) == 1


def test_a_tinue_engine_that_flushes_but_starts_slowly_is_not_pinged_while_it_thinks():
    rig = Rig("tinue", opened=False, attentive=False)
    rig.busy = True
    rig.host("tinue")
    rig.wait(450)
    rig.attentive = True
    rig.host("position 5", "go movetime 3000")
    assert rig.go().startswith("go movetime 3000")
    rig.wait(3000)
    assert rig.sent(syncs=True) == []


def test_an_engine_that_only_seemed_to_flush_is_pinged_again():
    rig = Rig("tinue", host="tinue")
    rig.host("isready")
    rig.attentive = False
    rig.host("position 5 a1 e5", "go depth 2")
    engine = TinueExample(rig, answer="c3")
    engine.run(1)
    engine.move_at = rig.now + 100
    engine.run(3000)
    assert rig.replies()[-1] == "move c3"
    rig.host("go depth 2")
    engine.run(1)
    engine.move_at = rig.now + 100
    engine.run(350)
    assert rig.replies()[-1:] == ["move c3"] and len(rig.processes) == 1


# A UCCI engine with only the commands that UCCI requires.


def test_a_league_engine_plays_for_an_sei_host():
    rig, engine = scripted("ucci", LeagueEngine)
    greet(rig, engine)
    assert rig.now < 1000
    for moves in ("", "h2e2 h9g7", ""):
        began = rig.now
        rig.search(moves, clock={"own": {"deadline": 60_000, "remaining": 60_000}}, fresh=not moves)
        done = last_event(rig, engine)
        assert done["best"] and FALLBACK not in done and rig.now - began < 250
    assert len(rig.processes) == 1


def test_a_league_engine_plays_for_a_host_that_says_isready_and_startpos():
    rig, engine = scripted("ucci", LeagueEngine)
    rig.host("ucci", "isready")
    engine.run(1000)
    assert rig.replies()[-1] == "readyok"
    rig.host("position startpos moves h2e2", "go time 60000 increment 0")
    engine.run(250)
    assert rig.replies() == [f"bestmove {engine.position.any_move()}"] and len(rig.processes) == 1


def test_a_league_engine_that_lets_go_depth_pass_is_given_a_time_instead():
    rig, engine = scripted("ucci", LeagueEngine)
    greet(rig, engine)
    rig.search(limits={"depth": 3})
    done = last_event(rig, engine)
    assert done["best"] and FALLBACK not in done


def test_a_ucci_engine_that_answers_isready_keeps_startpos():
    """Sjaak cannot read the usual letters of a xiangqi FEN."""
    rig = Rig("ucci", ["id name Sjaak II"])
    rig.search(limits={"depth": 1})
    assert "position startpos" in rig.sent()


def test_a_ucci_engine_that_works_before_its_first_readyok_is_waited_for():
    rig = Rig("ucci", opened=False, attentive=False)
    rig.busy = True
    rig.host("ucci", "isready")
    rig.engine("id name Slow", "ucciok")
    rig.wait(5000)
    assert "readyok" not in rig.replies()
    rig.engine("readyok")
    assert rig.replies() == ["readyok"]


def test_a_ucci_engine_whose_first_readyok_is_late_is_asked_isready_again():
    rig = Rig("ucci", opened=False, attentive=False)
    rig.host("ucci", "isready")
    rig.engine("id name Remote", "ucciok")
    rig.wait(5000)
    rig.engine("readyok")
    assert rig.replies().count("readyok") == 1
    rig.sent()
    rig.host("isready")
    rig.wait(5000)
    assert rig.sent(syncs=True) == ["isready"] and rig.replies() == []


# A quiet engine on another machine: it answers probes, but prints nothing and uses no CPU time here.

REMOTE = {
    "uci": (["position startpos"], "bestmove a2a3", "bestmove e2e4"),
    "usi": (["position startpos"], "bestmove 1g1f", "bestmove 7g7f"),
    "tei": (["teinewgame 5", "position startpos"], "bestmove c3", "bestmove a1"),
    "ucci": (["position startpos"], "bestmove a0a1", "bestmove h2e2"),
    "tinue": (["position 5"], "move c3", "move a1"),
}


def think_elsewhere(rig, ms, shallow, deep):
    """Each `go` takes so long, unless it is stopped. Gives the `go` lines that were sent."""
    gos, ends = [], None
    while rig.now < 1_000_000:
        for line in rig.sent():
            if line.startswith("go"):
                gos, ends = [*gos, line], rig.now + ms
            elif line == "stop" and ends:
                ends = None
                rig.engine(shallow)
        if ends and rig.now >= ends:
            rig.engine(deep)
            break
        rig.wait(50)
    return gos


@pytest.mark.parametrize("dialect", REMOTE)
def test_a_search_that_was_stopped_on_a_guess_is_asked_again_and_later_ones_are_left_alone(dialect):
    position, shallow, deep = REMOTE[dialect]
    rig = Rig(dialect, host=dialect)
    rig.host(*position, "go depth 30")
    first, second = think_elsewhere(rig, 25_000, shallow, deep)
    assert first == second and first.startswith("go depth 30")
    assert [line for line in rig.replies() if "move " in line] == [deep]
    rig.host("go depth 30" if dialect in ("tinue", "ucci") else "go depth 30 nodes 900000000")
    assert len(think_elsewhere(rig, 25_000, shallow, deep)) == 1
    assert rig.replies()[-1] == deep and len(rig.processes) == 1


def test_an_sei_host_does_not_get_the_move_of_a_search_that_was_stopped_on_a_guess():
    rig = Rig("uci")
    rig.search(limits={"depth": 30})
    think_elsewhere(rig, 25_000, "bestmove a2a3", "bestmove e2e4")
    done = rig.done()
    assert done["best"] == "e2-e4" and FALLBACK not in done


def test_a_search_that_was_stopped_after_a_harmless_error_is_asked_again():
    rig = Rig("tinue", host="tinue")
    rig.host("position 5", "go depth 30")
    rig.engine("error no book found")
    assert len(think_elsewhere(rig, 25_000, "move c3", "move e5")) == 2
    assert [line for line in rig.replies() if line.startswith("move")] == ["move e5"]


def test_quiet_analysis_that_was_stopped_on_a_guess_goes_on():
    rig = Rig("usi", host="usi")
    rig.host("position startpos", "go infinite")
    assert (
        think_elsewhere(rig, 200_000, "bestmove 1g1f", "info depth 40 score cp 5 pv 7g7f")
        == ["go infinite"] * 2
    )
    rig.host("stop")
    rig.engine("bestmove 7g7f")
    assert rig.replies()[-1] == "bestmove 7g7f" and len(rig.processes) == 1


def test_an_engine_that_pauses_between_reports_is_not_stopped_short_of_a_depth_that_the_bridge_watches():
    rig = Rig("tei", ["id name Tiltak"], host="tei")
    rig.host("teinewgame 5", "position startpos", "go depth 9")
    rig.engine("info depth 8 score cp 1 pv c3")
    rig.wait(4000)
    assert "stop" not in rig.sent()
    rig.engine("info depth 9 score cp 1 pv a1")
    assert rig.sent() == ["stop"]


def test_a_stop_of_the_hosts_own_takes_the_move_that_comes():
    rig = Rig("uci", host="uci")
    rig.host("position startpos", "go depth 30")
    while "stop" not in rig.sent():
        rig.wait(50)
    rig.host("stop")
    rig.engine("bestmove a2a3")
    assert rig.replies() == ["bestmove a2a3"] and rig.sent() == []


# Guesses that single faults need.


def test_a_tinue_engine_without_ping_is_asked_it_only_once():
    rig = Rig("tinue", host="tinue")
    rig.attentive = False
    for _ in range(2):
        rig.host("isready")
        questions = rig.sent(syncs=True)
        rig.engine("ready")
    assert questions == ["isready"] and rig.replies() == ["ready", "ready"]


def test_a_usi_engines_second_move_after_a_stop_is_not_taken_for_the_next_search():
    rig = Rig("usi", host="usi")
    rig.host("position startpos", "go infinite")
    rig.engine("info depth 5 score cp 1 pv 7g7f")
    rig.host("stop", "go depth 9")
    rig.engine("bestmove 7g7f")
    rig.engine("bestmove 1g1f")
    rig.engine("info depth 9 score cp 1 pv 2g2f", "bestmove 2g2f")
    assert [line for line in rig.replies() if "bestmove" in line] == ["bestmove 7g7f", "bestmove 2g2f"]


def test_a_usi_engines_repeated_move_is_not_taken_for_an_unknown_commands():
    rig = Rig("usi", host="usi")
    rig.host("position startpos", "go depth 1")
    rig.host("d")
    rig.engine("bestmove 7g7f", "bestmove 7g7f")
    assert rig.replies() == ["bestmove 7g7f"]


def test_a_probe_that_glaurung_loses_in_a_search_does_not_swallow_the_next_move():
    rig = Rig("uci", host="uci")
    rig.host("position startpos", "go wtime 8000 btime 8000")
    rig.attentive = False
    while "isready" not in rig.sent(syncs=True)[-1:] or not rig.now:
        rig.wait(10)
    rig.engine("bestmove e2e4")
    rig.engine("readyok")
    rig.host("go wtime 8000 btime 8000")
    rig.engine("bestmove d2d4")
    assert rig.replies() == ["bestmove e2e4", "bestmove d2d4"]


def test_an_engine_that_loses_the_isready_after_its_move_is_replaced_in_time():
    rig = Rig("uci", host="uci")
    rig.host("position startpos", "go depth 1")
    rig.attentive = False
    rig.engine("bestmove e2e4")
    rig.host("go wtime 8000 btime 8000")
    rig.engine("bestmove d2d4")
    rig.wait(2500)
    assert len(rig.processes) == 2 and rig.answers() == ["bestmove e2e4"]


@pytest.mark.parametrize("pause", [0, 200])
def test_a_usi_engines_repeated_move_does_not_end_its_pondering(pause):
    rig = Rig("usi", host="usi")
    rig.host("position startpos", "go depth 5")
    rig.engine("info depth 5 score cp 1 pv 7g7f", "bestmove 7g7f")
    rig.host("stop", "position startpos moves 7g7f 3c3d", "go ponder btime 9000 wtime 9000")
    rig.engine("bestmove 7g7f")
    rig.wait(pause)
    rig.sent()
    rig.host("stop")
    rig.wait(10)
    assert rig.sent() == ["stop"]
    rig.engine("bestmove 2g2f")
    rig.host("position startpos moves 7g7f 8c8d", "go depth 5")
    rig.engine("bestmove 1g1f")
    rig.wait(100)
    moves = [line for line in rig.replies() if "bestmove" in line]
    assert moves == ["bestmove 7g7f", "bestmove 2g2f", "bestmove 1g1f"]
