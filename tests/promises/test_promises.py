"""The promises of docs/promises.md, on a fake clock."""

import pytest

from bridge.games import rules_named
from bridge.link import MAX_LINE
from tests.support import CHESS
from tests.support.rig import STOCKFISH, Rig

FALLBACK = "x_seibridge_fallback"
SECOND = {"own": {"deadline": 1000, "remaining": 0, "inc": 1000, "togo": 1, "time": 0}, "overhead": 100}
START = rules_named(CHESS).start
ANY_MOVE = START.play(START.any_move()).pmn
MINUTE = {"own": {"deadline": 60000, "remaining": 60000}}


@pytest.fixture
def rig():
    return Rig("uci", STOCKFISH)


def answered(rig, *lines, moves="", **fields):
    rig.search(moves, limits={"depth": 9}, **fields)
    rig.engine(*lines)
    return rig.done()


# 1. Nothing wrong goes in.


def test_terminal_and_illegal_positions_never_reach_the_engine(rig):
    rig.search("f2f3 e7e5 g2g4 d8h4")
    assert rig.events(infos=True) == [{"re": 2, "ev": "done", "best": None}]
    rig.request("search", rules=CHESS, position="4k^3/8/8/8/8/8/8/4K^2+R / w/W", moves=["e1~g1"])
    assert rig.done()["code"] == "illegal"
    rig.request("search", rules=CHESS, position="4k^3/8/8/8/8/8/8/4K^1+R1 / W/w")
    assert rig.done()["code"] == "illegal"
    assert rig.sent() == []


def test_what_the_profile_excludes_is_unsupported_and_the_bridge_goes_on():
    rig = Rig("tei", ["id name cataklysm", "option name HalfKomi type spin default 0 min -2 max 2"])
    rig.search(start="x5/x5/x5/x5/2,1,x3 1 2")
    rig.search(rules="sei-bridge.tak.5x5.komi2/1")
    assert [(e["code"], e["path"]) for e in rig.events()] == [
        ("unsupported", "/position"),
        ("unsupported", "/rules"),
    ]
    rig.search(rules="sei-bridge.tak.5x5.komi-0.5/1", limits={"movetime": 100})
    assert rig.sent()[:3] == ["setoption name HalfKomi value -1", "teinewgame 5", "position startpos moves"]


@pytest.mark.parametrize("value", ["a\nquit", "a\rquit", "a\u2028quit", "a\x00", "x" * 5000])
def test_an_option_value_cannot_become_a_command(rig, value):
    rig.request("configure", options={"syzygy_path": value})
    assert rig.done()["path"] == "/options/syzygy_path"
    assert rig.sent() == []


def test_a_long_game_is_sent_from_its_last_irreversible_move():
    rig = Rig("uci", ["id name GNU Chess 6.2.7"])
    rig.search("g1f3 g8f6 f3g1 f6g8 " * 250 + "e2e4 g8f6", rules=CHESS)
    rig.wait(1)
    fen = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 501"
    assert f"position fen {fen} moves g8f6" in rig.sent()
    rig.search("g1f3 g8f6 f3g1 f6g8 " * 300, rules=CHESS)
    rig.wait(1)
    rig.engine("bestmove e4e5")
    assert max(map(len, rig.sent())) < 4000


# 2. Nothing wrong comes out.


def test_a_variation_is_cut_at_its_first_bad_move_or_the_end_of_the_game(rig):
    done = answered(rig, "info depth 2 score cp 9 pv e2e4 e7e5 e4e5 a7a6", "bestmove e2e4")
    assert done["variations"] == [{"pv": ["e2-e4", "e7-e5"], "score": {"cp": 9}}]
    shuffle = "g1f3 g8f6 f3g1 f6g8 g1f3 g8f6"
    done = answered(rig, "info depth 2 score cp 0 pv f3g1 f6g8 e2e4", "bestmove f3g1", moves=shuffle)
    assert done["variations"][0]["pv"] == ["f3-g1", "f6-g8"]


@pytest.mark.parametrize("info", ["info depth 2 pv e2e4", "info depth 2 score mate 0 pv e2e4"])
def test_a_move_without_any_scored_line_has_no_variations(rig, info):
    done = answered(rig, info, "bestmove e2e4")
    assert done["best"] == "e2-e4" and "variations" not in done and FALLBACK not in done


@pytest.mark.parametrize(
    ("written", "score"),
    [
        ("cp 18 wdl 20 977 3 upperbound", {"cp": 18, "bound": "upper", "wdl": [20, 977, 3]}),
        ("cp -5 lowerbound wdl 0 0 0", {"cp": -5, "bound": "lower"}),
        ("mate 2 wdl 990 10 0", {"mate": 3, "wdl": [1000, 0, 0]}),
        ("mate -2", {"mate": -4}),
        ("cp 99999999999999999999999", {"cp": 2**53 - 1}),
    ],
)
def test_scores(rig, written, score):
    assert (
        answered(rig, f"info depth 2 score {written} pv e2e4", "bestmove e2e4")["variations"][0]["score"]
        == score
    )


@pytest.mark.parametrize(
    ("name", "info", "score"),
    [
        ("Topaz", "cp 9999 wdl 0 0 0 pv e1", {"mate": 1, "wdl": [1000, 0, 0]}),
        ("Topaz", "cp -9998 pv c3 e5", {"mate": -2}),
        ("Topaz", "cp 9995 pv c3", {"cp": 9995}),
        ("Topaz", "cp 9993 pv e1", {"mate": 1}),
        ("cataklysm", "cp 16777207 pv e1", {"mate": 1}),
        ("Taktician", "cp 805307344 pv Ce1", {"mate": 1}),
        ("Taktician", "cp -805307344 pv c3 e5", {"mate": -2}),
        ("Taktician", "cp 805307344 pv c3", {"cp": 805307344}),
        ("Tiltak", "cp 100 wdl 1000 0 0 pv e1", {"cp": 100, "wdl": [1000, 0, 0]}),
        ("Unknown", "solved win 5 pv c3", {"mate": 5}),
        ("Unknown", "loss 4 pv c3", {"mate": -4}),
        ("Unknown", "solved draw 4 pv c3", {"cp": 0, "wdl": [0, 1000, 0]}),
        ("Unknown", "mate 2 score cp 7 pv c3", {"mate": 3}),
    ],
)
def test_huge_scores_become_mates_where_the_distance_is_known(name, info, score):
    rig = Rig("tei", [f"id name {name}"])
    rig.search("a5 a1 b1 b5 c1 c5 d1 d5", limits={"movetime": 500})
    rig.engine(f"info depth 1 score {info}", f"bestmove {info.split('pv ')[1].split()[0]}")
    assert rig.done()["variations"][0]["score"] == score


def test_lines_are_sorted_distinct_and_headed_by_the_move(rig):
    lines = [
        f"info depth 7 multipv {rank} score cp {cp} pv {move}"
        for rank, cp, move in ((1, 30, "e2e4"), (2, 25, "d2d4"), (3, 20, "c2c4"))
    ]

    def heads(done):
        return [(line["pv"][0], line["score"]["cp"]) for line in done["variations"]]

    newer = "info depth 8 multipv 1 score cp 22 pv d2d4"
    assert heads(answered(rig, *lines, newer, "bestmove d2d4", lines=3)) == [("d2-d4", 22), ("c2-c4", 20)]
    assert heads(answered(rig, *lines, "bestmove c2c4", lines=3)) == [("c2-c4", 20)]
    assert len(heads(answered(rig, *lines, "bestmove e2e4", lines=3))) == 3


def test_a_move_outside_roots_is_not_passed_on(rig):
    rig.search(limits={"depth": 3}, roots=["a2-a3", "h2-h3"])
    assert rig.go() == "go depth 3 searchmoves a2a3 h2h3"
    rig.engine("info depth 3 score cp 1 pv e2e4", "bestmove e2e4")
    done = rig.done()
    assert done["best"] == "a2-a3" and done[FALLBACK]


def test_junk_from_the_engine_is_only_text(rig):
    rig.search(limits={"depth": 3})
    rig.session.engine_data(0, b"caf\xe9 \x1b[1m\r\n\ninfo string bestmove a1a1 pv\ninfo depth x score\n")
    rig.session.engine_data(0, b"x" * MAX_LINE)
    rig.session.engine_data(0, b"y\n  BestMove  e2e4 \r\n")
    done = rig.done()
    assert (done["best"], done["x_seibridge_text"]) == ("e2-e4", ["caf\ufffd", "bestmove a1a1 pv"])
    assert [event for event, _ in rig.log.records] == ["skipped a line of over 4 MiB from the engine"]


# 3. On time.


@pytest.mark.parametrize(("said", "best"), [(["info depth 3 score cp 1 pv d2d4"], "d2-d4"), ([], None)])
def test_a_late_engine_is_answered_for(rig, said, best):
    rig.search(clock=SECOND)
    rig.engine(*said)
    rig.sent()
    rig.wait(889)
    assert rig.sent() == ["stop"] and rig.events() == []
    rig.wait(1)
    done = rig.done()
    assert done["best"] in ([best] if said else START.legal()) and done[FALLBACK]
    logged = {"move": done["best"].replace("-", ""), "reason": done[FALLBACK]}
    assert ("fallback move", logged) in rig.log.records


def test_cancel_is_answered_within_50_ms_and_ping_at_once(rig):
    rig.search()
    rig.wait(500)
    rig.request("cancel")
    rig.request("ping")
    assert rig.events() == [{"re": 4, "ev": "done"}]
    rig.wait(40)
    assert [event["re"] for event in rig.events()] == [2, 3]
    assert "isready" not in rig.sent(syncs=True)[-2:]


def test_ping_is_answered_while_the_engine_loads():
    rig = Rig("uci", opened=False)
    rig.attentive = False
    rig.request("hello", versions=[1])
    rig.wait(50_000)
    rig.request("ping")
    assert rig.events() == [{"re": 2, "ev": "done"}]
    rig.engine("readyok")
    assert rig.done()["version"] == 1


def test_info_comes_about_ten_times_a_second_after_the_safety_net(rig):
    rig.search()
    assert rig.events(infos=True) == [
        {"re": 2, "ev": "info", "variations": [{"pv": [ANY_MOVE], "score": {"cp": 0}}]}
    ]
    for depth in range(1, 1001):
        rig.engine(f"info depth {depth} score cp 1 pv e2e4", *["info currmove e2e4"] * 20)
        rig.wait(1)
    assert [event["depth"] for event in rig.events(infos=True)] == list(range(100, 1001, 100))


@pytest.mark.parametrize(("reply", "follows"), [("e7e5", True), ("c7c5", False)])
def test_the_safety_net_continues_the_last_line_if_the_game_has(rig, reply, follows):
    rig.search(limits={"depth": 3})
    rig.engine("info depth 3 score cp 1 pv e2e4 e7e5 d1h5", "bestmove e2e4 ponder e7e5")
    rig.done()
    rig.search(f"e2e4 {reply}", limits={"depth": 3})
    (safety_net,) = rig.events(infos=True)
    assert (safety_net["variations"][0]["pv"] == ["d1-h5"]) == follows


def test_a_fresh_search_is_answered_as_by_a_new_bridge(rig):
    def safety_net_and_fallback(rig):
        rig.search("e2e4 e7e5", limits={"movetime": 100}, fresh=True)
        rig.wait(100)
        safety_net, done = rig.events(infos=True)
        assert done[FALLBACK]
        return safety_net["variations"], done["best"]

    answered(rig, "info depth 3 score cp 1 pv e2e4 e7e5 d1h5", "bestmove e2e4 ponder e7e5")
    assert safety_net_and_fallback(rig) == safety_net_and_fallback(Rig("uci", STOCKFISH))


def test_an_infinite_search_holds_an_early_answer(rig):
    rig.search()
    rig.engine("info depth 3 score mate 1 pv e2e4", "bestmove e2e4")
    rig.wait(100_000)
    assert rig.events() == []
    rig.request("cancel")
    assert rig.events()[0]["best"] == "e2-e4"


def test_stop_does_not_overtake_go(rig):
    rig.search()
    rig.request("cancel")
    assert rig.sent()[-1] == "go infinite"
    rig.wait(5)
    assert rig.sent() == ["stop"]


# 4. One search at a time, one answer each.


def test_a_late_move_is_not_taken_for_the_next_search(rig):
    rig.search()
    rig.wait(10)
    rig.search(limits={"depth": 2})
    rig.wait(100)
    assert rig.done()["re"] == 2 and rig.sent()[-1] == "stop"
    rig.engine("info depth 9 score cp 1 pv h2h4", "bestmove h2h4")
    assert rig.events() == [] and rig.go() == "go depth 2"
    rig.engine("bestmove e2e4")
    assert rig.done() | {"elapsed": 0} == {"re": 3, "ev": "done", "best": "e2-e4", "elapsed": 0}


def test_a_repeated_move_is_not_taken_for_the_next_search(rig):
    rig.search(limits={"depth": 2})
    rig.attentive = False
    rig.engine("bestmove h2h4")
    rig.events()
    rig.search(limits={"depth": 2})
    rig.engine("bestmove g2g4", "readyok", "bestmove e2e4")
    assert rig.done()["best"] == "e2-e4"


def test_an_engine_still_busy_with_an_abandoned_search_is_restarted_even_when_failures_are_fatal():
    rig = Rig("uci", on_failure="fatal")
    rig.search()
    rig.engine("info depth 1 score cp 1 pv e2e4")
    rig.search(limits={"depth": 2})
    rig.wait(2000)
    assert [process.ended for process in rig.processes] == ["killed", None]
    assert rig.go() == "go depth 2" and rig.session.status is None


def test_an_engine_that_needs_a_moment_after_its_move_gets_it():
    rig = Rig("tei", ["id name syntaks 0.1.0"])
    answered(rig, "bestmove a1", rules="sei-bridge.tak.6x6/1")
    rig.sent()
    rig.search("a1 b1", rules="sei-bridge.tak.6x6/1")
    rig.wait(19)
    assert rig.sent(syncs=True) == []
    rig.wait(1)
    assert rig.go() == "go infinite"


# 5. Failure is repaired or loud.

FAULTS = {
    "crash": lambda rig: rig.crash(101, b"thread 'main' panicked\n"),
    "illegal": lambda rig: rig.engine("bestmove a1"),
    "no move": lambda rig: rig.engine("bestmove --"),
    "hang": lambda rig: freeze(rig),
}


def freeze(rig):
    """The process shows no more life, and its successor is sound."""
    processes, rig.attentive = len(rig.processes), False
    while len(rig.processes) == processes and rig.session.status is None and rig.now < 100_000:
        rig.wait(10)
    rig.attentive = True
    rig.host()


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failed_engine_is_restarted_as_it_was_and_asked_again(fault):
    komi, size = (
        "option name HalfKomi type spin default 0 min 0 max 8",
        "option name Hash type spin default 1 min 1 max 99",
    )
    rig = Rig("tei", ["id name Topaz", komi, size])
    rig.request("configure", options={"hash": 64})
    rig.search("a1 f6", rules="sei-bridge.tak.6x6.komi2/1", clock=MINUTE)
    rig.events()
    rig.wait(200)
    FAULTS[fault](rig)
    assert rig.sent()[:5] == [
        "tei",
        "setoption name HalfKomi value 4",
        "setoption name Hash value 64",
        "teinewgame 6",
        "position startpos moves a1 f6",
    ]
    rig.engine("bestmove c3")
    done = rig.done()
    assert (done["best"], done["x_seibridge_restarts"]) == ("F*c3A", 1) and FALLBACK not in done


def test_an_idle_engine_is_replaced_as_often_as_it_dies_unless_it_cannot_stay_up(rig):
    for _ in range(5):
        rig.wait(1000)
        rig.crash()
    assert len(rig.processes) == 6 and rig.session.status is None
    rig.crash()
    assert rig.session.status == 1


def test_a_restart_that_hangs_is_tried_again_soon_and_is_loud_in_the_end(rig):
    rig.attentive = False
    rig.crash()
    rig.search(clock=SECOND)
    rig.wait(500)
    assert len(rig.processes) == 3
    while rig.session.status is None and rig.now < 20_000:
        rig.search(clock=SECOND)
        rig.wait(1000)
    assert "did not finish its handshake" in rig.events()[-1]["message"]


def test_one_hang_in_time_trouble_is_repaired_before_it_is_fatal(rig):
    for _ in range(3):
        rig.search(limits={"movetime": 60})
        rig.wait(60)
    assert len(rig.events()) == 3 and len(rig.processes) == 1
    rig.search(limits={"depth": 9})
    rig.wait(2000)
    rig.engine("bestmove e2e4")
    assert rig.done()["best"] == "e2-e4" and len(rig.processes) == 2


def test_a_failure_in_the_last_search_does_not_cost_this_one_its_second_try(rig):
    rig.search(limits={"movetime": 100})
    rig.attentive = False
    rig.crash()
    rig.wait(100)
    assert rig.done()[FALLBACK]
    rig.attentive = True
    rig.search(clock=MINUTE)
    rig.crash()
    rig.engine("bestmove e2e4")
    assert rig.done()["best"] == "e2-e4"


def test_no_move_for_want_of_time_is_a_silent_search_and_no_failure(rig):
    for _ in range(3):
        rig.search(limits={"movetime": 100})
        rig.engine("info nodes 30000", "bestmove (none)")
    *moves, error = rig.events()
    assert [bool(done[FALLBACK]) for done in moves] == [True] * 3 and len(rig.processes) == 1
    assert "3 searches in a row" in error["message"]


@pytest.mark.parametrize(("thought_ms", "processes"), [(10, 1), (5000, 2)])
def test_no_move_after_a_cancel_is_a_failure_only_if_there_was_time_to_find_one(rig, thought_ms, processes):
    rig.search()
    rig.wait(thought_ms)
    rig.request("cancel")
    rig.engine("bestmove (none)")
    rig.wait(50)
    assert rig.events()[0][FALLBACK] and len(rig.processes) == processes


def test_a_second_failure_is_loud(rig):
    rig.search(clock=MINUTE)
    rig.crash()
    rig.crash(-11, b"first\nassertion failed: \x1b[31m")
    error = rig.done()
    assert "re" not in error and error["code"] == "internal" and rig.session.status == 1
    for part in ("`engine --fast`", "exit status -11", "first | assertion failed: \\x1b[31m"):
        assert part in error["message"]


@pytest.mark.parametrize("fault", FAULTS)
def test_the_first_failure_can_be_fatal(fault):
    rig = Rig("tei", ["id name Tiltak"], on_failure="fatal")
    rig.search("a1 e5", clock=MINUTE)
    FAULTS[fault](rig)
    assert rig.done()["code"] == "internal" and len(rig.processes) == 1


def test_three_silent_searches_in_a_row_are_fatal(rig):
    for said in ([], [], ["info depth 1 score cp 1 pv e2e4"], [], [], []):
        assert rig.session.status is None
        rig.search(clock=SECOND)
        rig.wait(1)
        rig.engine(*said)
        rig.wait(2000)
    *moves, error = rig.events()
    assert len(moves) == 6 and "3 searches in a row" in error["message"]


def test_searches_with_no_time_are_not_held_against_the_engine(rig):
    for _ in range(5):
        rig.search(clock={"own": {"deadline": 0, "remaining": 0}})
        rig.wait(20)
        assert rig.done()[FALLBACK]
        rig.engine("bestmove (none)")
    assert rig.session.status is None and len(rig.processes) == 1


def test_a_hang_does_not_cost_the_whole_clock(rig):
    rig.search(clock=MINUTE)
    rig.engine("info depth 5 score cp 1 pv e2e4")
    freeze(rig)
    assert 15_000 <= rig.now < 17_000 and rig.go().startswith("go wtime 4")


def test_an_engine_that_freezes_between_games_is_replaced(rig):
    answered(rig, "bestmove e2e4")
    rig.attentive = False
    rig.search(clock=MINUTE, fresh=True)
    rig.wait(16_000)
    assert len(rig.processes) == 2


def test_an_engine_that_never_finishes_its_handshake_is_named_with_what_it_printed():
    rig = Rig("uci", opened=False, attentive=False)
    rig.engine("Loading weights...")
    rig.request("hello", versions=[1])
    rig.wait(10_000)
    message = rig.done()["message"]
    assert "`engine --fast` did not finish its handshake" in message and "Loading weights..." in message
