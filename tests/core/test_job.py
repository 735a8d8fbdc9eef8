"""What a job makes of an engine's answers, with the engine that needs each guess. On a fake clock."""

import pytest

from tests.support.rig import Rig

FALLBACK = "x_seibridge_fallback"


def clock(ms):
    return {"clock": {"own": {"deadline": ms, "remaining": ms}}}


@pytest.mark.parametrize(
    ("search", "settings", "thought_ms", "processes"),
    [
        ({"limits": {"movetime": 200}}, {}, 100, 1),
        (clock(500), {}, 100, 1),
        (clock(5000), {"time_odds": 0.1}, 100, 1),
        (clock(5000), {}, 4900, 1),
        (clock(5000), {}, 100, 2),
    ],
)
def test_no_move_is_no_failure_if_the_time_ended_first(search, settings, thought_ms, processes):
    """Glaurung answers `(none)` if it is cut off in its first iteration."""
    rig = Rig("uci", **settings)
    rig.busy = True
    rig.search(**search)
    rig.wait(thought_ms)
    rig.engine("bestmove (none)")
    assert len(rig.processes) == processes
    assert [FALLBACK in event for event in rig.events()] == ([True] if processes == 1 else [])


def test_a_tiny_movetime_still_gets_the_engines_own_move():
    rig = Rig("uci")
    rig.search(limits={"movetime": 1})
    rig.wait(25)
    rig.engine("bestmove e2e4")
    assert FALLBACK not in rig.done()


def test_an_engine_that_runs_far_past_its_nodes_is_stopped():
    """GNU Chess and Toga search for ever under `nodes`, and so may their relatives that have no profile."""
    rig = Rig("uci")
    rig.search(limits={"nodes": 1000})
    rig.sent()
    for nodes, sent in ((5000, []), (50_000, ["stop"])):
        rig.engine(f"info depth 5 score cp 0 nodes {nodes} pv e2e4")
        rig.wait(100)
        assert rig.sent() == sent


# Taktician knows neither `depth` nor `stop`, so it gets a series of doubling times.


def series(go):
    rig = Rig("tei", ["id name Taktician"], host="tei")
    rig.host("teinewgame 5", "position startpos moves a1 e5", go)
    return rig


def test_a_step_that_got_less_deep_does_not_replace_the_last():
    rig = series("go infinite")
    rig.engine("info depth 5 score cp 70 nodes 900 pv c3", "bestmove c3")
    rig.engine("info depth 4 score cp 10 nodes 800 pv b2", "bestmove b2")
    rig.host("stop")
    assert rig.replies()[-1] == "bestmove c3"


def test_a_series_ends_at_a_forced_win_since_the_engine_goes_no_deeper():
    rig = series("go depth 20")
    rig.engine("info depth 5 score mate 3 nodes 900 pv c3", "bestmove c3")
    assert rig.replies()[-1] == "bestmove c3"


def test_a_series_ends_if_the_engine_never_reports_its_depth():
    rig = series("go depth 20")
    rig.busy = True
    while not rig.replies():
        rig.wait(int(rig.go().split()[-1]))
        rig.engine("bestmove c3")
    assert rig.now < 10_000
