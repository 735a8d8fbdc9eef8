"""A healthy engine is asked what the host asked, however slow, deaf or quiet it is. On a fake clock."""

import pytest

from tests.support import CHESS, SHOGI, TAK5
from tests.support.rig import STOCKFISH, Rig, reply, sei_engine

FALLBACK = "x_seibridge_fallback"
POSITIONS = {
    "uci": ["position startpos"],
    "usi": ["position startpos"],
    "tei": ["teinewgame 5", "position startpos"],
    "tinue": ["position 5"],
}


def asked(dialect, go, greeting=None, **settings):
    rig = Rig(dialect, greeting, host=dialect, **settings)
    rig.host(*POSITIONS[dialect], go)
    return rig


def untouched(rig):
    return len(rig.processes) == 1 and not [event for event, _ in rig.log.records if "fallback" in event]


# The engine gets what the host gave.

EVERY_DIALECT = [
    "go wtime 1000 btime 900 winc 30 binc 10",
    "go wtime 50 btime 50 winc 0 binc 0",
    "go wtime 9000 btime 8000 winc 0 binc 100 movestogo 7",
    "go wtime 9000 btime 8000 movetime 300 depth 5 nodes 100",
    "go movetime 50",
    "go movetime 1",
    "go nodes 1",
    "go depth 3 nodes 500",
    "go infinite",
]


@pytest.mark.parametrize(
    ("dialect", "go"),
    [
        *((dialect, go) for dialect in ("uci", "tei", "usi") for go in EVERY_DIALECT),
        ("uci", "go mate 2"),
        ("uci", "go infinite depth 3"),
        ("uci", "go wtime 0 btime 0 movetime 500"),
        ("uci", "go wtime 0 btime 0 winc 0 binc 0 depth 14"),
        ("uci", "go btime 5000 depth 3"),
        ("usi", "go btime 0 wtime 0 byoyomi 0 depth 5"),
        ("usi", "go btime 7000 wtime 6000 binc 10 winc 20 byoyomi 200"),
        ("usi", "go btime 0 wtime 0 byoyomi 200"),
        ("usi", "go btime 0 wtime 5000 byoyomi 200"),
        ("usi", "go btime 7000 wtime 0 byoyomi 200 nodes 9"),
        ("usi", "go btime 7000 wtime 6000 byoyomi 0"),
        ("tinue", "go time1 1000 time2 900 inc1 30 inc2 0 control 40 movetime 50 depth 4"),
        ("tinue", "go movetime 50 matchscore -1 gamesleft 2"),
        ("tinue", "go"),
    ],
)
def test_an_engine_with_no_profile_gets_the_hosts_go(dialect, go):
    def fields(line):
        words = line.replace(" stones1 22 stones2 22", "").split()[1:]
        return dict(zip(words[::2], [*words[1::2], None], strict=False))

    zeros = {"winc": "0", "binc": "0"} if dialect == "tei" and "wtime" in go else {}
    assert fields(asked(dialect, go).go()) == zeros | fields(go)


def test_an_sei_engine_gets_the_same():
    rig = Rig("sei", sei_engine([CHESS]), host="uci")
    rig.host("go wtime 1000 btime 900 winc 30 binc 10 movetime 50 depth 4 nodes 9")
    search = rig.requests()[-1]
    assert search["limits"] == {"depth": 4, "nodes": 9, "movetime": 50}
    assert search["clock"] == {
        "own": {"deadline": 1000, "remaining": 1000, "inc": 30},
        "opp": {"remaining": 900, "inc": 10},
    }


def test_an_engine_may_spend_its_clock_up_to_the_flag():
    rig = asked("uci", "go wtime 9000 btime 9000")
    rig.busy = True
    rig.sent()
    rig.wait(8960)
    assert rig.sent(syncs=True) == []
    rig.engine("bestmove e2e4")
    assert rig.replies() == ["bestmove e2e4"]


@pytest.mark.parametrize("left", [50, 5, 0, -20])
def test_however_short_the_time_the_engine_is_asked(left):
    rig = asked("uci", f"go wtime {left} btime 9000", STOCKFISH)
    assert rig.go() == f"go wtime {max(left, 1)} btime 9000"
    rig.wait(2)
    rig.engine("bestmove e2e4")
    assert rig.replies() == ["bestmove e2e4"]


def test_the_lag_that_an_engine_shows_takes_the_place_of_its_profiles():
    rig = Rig("uci", stop_ms=120)
    for movetime, move in ((380, "e2e4"), (460, "d2d4")):
        rig.search(limits={"movetime": 500})
        assert rig.go() == f"go movetime {movetime}"
        rig.wait(movetime + 25.6)
        rig.engine(f"bestmove {move}")
        assert FALLBACK not in rig.done()


def test_a_healthy_move_costs_no_probe_and_no_reading_of_cpu_time():
    rig = asked("uci", "go wtime 60000 btime 60000", STOCKFISH)
    rig.sent()
    for depth in range(1, 40):
        rig.wait(100)
        rig.engine(f"info depth {depth} score cp 1 pv e2e4")
    assert rig.sent(syncs=True) == [] and rig.processes[0].cpu_readings == 0


@pytest.mark.parametrize(("dialect", "option"), [("uci", "Ponder"), ("usi", "USI_Ponder")])
def test_ponderhit_continues_the_same_search(dialect, option):
    rig = Rig(dialect, STOCKFISH if dialect == "uci" else None, host=dialect)
    rig.busy = True
    rig.host(f"setoption name {option} value true", "position startpos", "go ponder wtime 900 btime 900")
    sent = rig.sent()
    assert sent[0] == f"setoption name {option} value true" and sent[-1].startswith("go ponder ")
    rig.wait(5000)
    rig.host("ponderhit")
    rig.wait(800)
    assert rig.sent() == ["ponderhit"]
    rig.wait(100)
    assert rig.sent() == ["stop"] and "fallback" in rig.replies()[0]  # the clock runs from `ponderhit`


def test_ponderhit_passes_on_the_clocks_that_come_with_it():
    rig = asked("usi", "go ponder")
    assert rig.go() == "go ponder"
    rig.host("ponderhit btime 900 wtime 800 byoyomi 100")
    assert rig.sent() == ["ponderhit btime 900 wtime 800 byoyomi 100"]


def test_a_usi_engine_hears_its_hosts_isready_and_gameover_and_no_more():
    rig = Rig("usi", ["id name YaneuraOu", "option name MultiPV type spin default 1 min 1 max 9"], host="usi")
    game = ["isready", "usinewgame", "position startpos", "go movetime 1000"]
    for lines in (game, ["gameover win", *game], ["setoption name MultiPV value 2", *game[2:]]):
        rig.host(*lines)
        assert rig.sent(syncs=True) == lines
        rig.engine("info depth 1 score cp 0 pv 7g7f", "bestmove 7g7f")


def test_a_fresh_search_starts_yaneuraou_afresh():
    rig = Rig("usi", ["id name YaneuraOu NNUE 9.00"])
    rig.search(limits={"depth": 1})
    rig.engine("bestmove 7g7f")
    rig.sent()
    rig.search(limits={"depth": 1}, fresh=True)
    assert rig.sent(syncs=True)[:3] == ["gameover", "isready", "usinewgame"]


def test_a_tinue_host_that_steps_back_does_not_restart_a_tinue_engine():
    rig = Rig("tinue", host="tinue")
    for moves, move in (("a1 e5", "c3"), ("a1", "b2")):
        rig.host(f"position 5 {moves}", "go depth 1")
        rig.engine(f"move {move}")
    assert untouched(rig) and rig.replies()[-1] == "move b2"


# Optimism, and the second try.


def test_an_engine_that_lets_a_go_pass_in_silence_gets_the_safe_subset():
    rig = asked("tei", "go depth 3")
    rig.wait(11_500)
    assert len(rig.processes) == 2 and rig.go() == "go movetime 100"


@pytest.mark.parametrize("greeting", [None, STOCKFISH])
def test_a_crash_in_mid_search_or_of_a_known_engine_changes_nothing(greeting):
    rig = asked("uci", "go depth 30", greeting)
    if not greeting:
        rig.engine("info depth 1 score cp 0 pv e2e4")
    rig.crash()
    assert rig.go() == "go depth 30"


# Slow is not dead.


@pytest.mark.parametrize("step", ["handshake", "isready", "setoption", "ucinewgame", "go"])
def test_an_engine_that_loads_for_seconds_is_left_alone(step):
    def load(this_step, *answer):
        rig.wait(20_000 * (this_step == step))
        rig.engine(*answer)

    rig = Rig("uci", opened=False, attentive=False)
    rig.busy = True
    rig.host("uci", "isready")
    load("handshake", *STOCKFISH, "uciok")
    load("isready", "readyok")
    rig.host("setoption name Hash value 9", "isready")
    load("setoption", "readyok")
    rig.host("ucinewgame", "go wtime 50000 btime 50000")
    load("ucinewgame", "readyok")
    load("go", "bestmove e2e4")
    assert untouched(rig) and rig.replies()[-1] == "bestmove e2e4"


def test_a_slow_start_after_a_crash_is_not_begun_again():
    rig = Rig("uci")
    rig.attentive, rig.busy = False, True
    rig.crash()
    for _ in range(30):
        rig.search(limits={"movetime": 200})
        rig.wait(200)
    assert len(rig.processes) == 2 and rig.session.status is None


@pytest.mark.parametrize("busy", [True, False])
def test_an_engine_that_needs_400_ms_to_stop_is_not_restarted(busy):
    rig = Rig("uci")
    rig.busy = busy
    for _ in range(5):
        rig.search()
        rig.wait(100)
        rig.search(limits={"depth": 1})
        rig.wait(400)
        rig.engine("bestmove a2a3")
        rig.engine("info depth 1 score cp 0 pv e2e4", "bestmove e2e4")
        assert rig.events()[-1]["best"] == "e2-e4"
    assert len(rig.processes) == 1


def test_a_legacy_stop_waits_for_a_deaf_engine():
    rig = asked("tei", "go movetime 20000", ["id name Taktician"])
    rig.attentive, rig.busy = False, True
    rig.host("stop")
    rig.wait(19_000)
    rig.engine("info depth 5 score cp 9 pv c3", "bestmove c3")
    assert untouched(rig) and rig.replies()[-1] == "bestmove c3"


def test_a_legacy_movetime_is_no_hard_deadline():
    rig = asked("uci", "go movetime 50")
    rig.busy = True
    rig.wait(3000)
    rig.engine("bestmove e2e4")
    assert rig.replies() == ["bestmove e2e4"]


def test_a_lost_stop_is_repeated():
    rig = asked("uci", "go infinite")
    rig.host("stop")
    rig.wait(400)
    assert rig.sent().count("stop") == 3


@pytest.mark.parametrize("go", ["go infinite", "go wtime 600000 btime 600000", "go movetime 0"])
def test_an_engine_with_no_sign_of_life_is_answered_for_within_a_second(go):
    rig = asked("uci", go)
    rig.attentive = False
    rig.host(*["stop"] * ("movetime" not in go))
    rig.wait(1000)
    mark, move = rig.replies()
    assert "fallback" in mark and move.startswith("bestmove ")


def test_an_engine_that_spins_for_ever_is_still_replaced():
    rig = asked("uci", "go infinite")
    rig.attentive, rig.busy = False, True
    rig.host("stop")
    rig.wait(59_000)
    assert rig.answers() == []
    rig.wait(1001)
    assert rig.answers()[-1].startswith("bestmove ") and len(rig.processes) == 2


@pytest.mark.parametrize(("sign", "processes"), [("none", 2), ("cpu", 1), ("probe", 1), ("text", 1)])
def test_a_hang_in_an_untimed_search_is_noticed(sign, processes):
    rig = asked("uci", "go depth 99")
    rig.engine("info depth 1 score cp 0 pv e2e4")
    rig.attentive, rig.busy = sign == "probe", sign == "cpu"
    for _ in range(65):
        rig.wait(1000)
        if sign == "text":
            rig.engine("info string thinking")
    assert len(rig.processes) == processes and "stop" not in rig.processes[0].lines


def test_an_engine_that_has_answered_with_no_sign_of_life_before_is_waited_for():
    """As a USI engine over ssh: it cannot be probed, and its CPU time is on another machine."""
    rig = asked("usi", "go depth 20")
    rig.wait(4000)
    rig.engine("bestmove 7g7f")
    rig.host("go btime 0 wtime 0 byoyomi 10000")
    rig.wait(9000)
    rig.engine("bestmove 2g2f")
    assert untouched(rig) and rig.replies() == ["bestmove 7g7f", "bestmove 2g2f"]


def test_clocks_of_zero_beside_another_limit_are_no_clock():
    rig = asked("uci", "go wtime 0 btime 0 movetime 500")
    rig.sent()
    rig.busy = True
    rig.wait(500)
    rig.engine("bestmove e2e4")
    assert rig.sent() == [] and rig.replies() == ["bestmove e2e4"]


def test_an_engine_that_loads_at_its_first_go_is_restarted_at_most_once():
    rig = asked("uci", "go wtime 2000 btime 2000")
    rig.busy = True
    for _ in range(8):
        rig.wait(2000)
        rig.host("go wtime 2000 btime 2000")
    rig.engine("bestmove a2a3")
    rig.engine("info depth 1 score cp 0 pv e2e4", "bestmove e2e4")
    assert len(rig.processes) == 2 and rig.replies()[-1] == "bestmove e2e4"


@pytest.mark.parametrize("go", ["go infinite", "go ponder btime 0 wtime 0 byoyomi 1000"])
def test_a_usi_engine_that_has_solved_its_position_may_wait_for_stop(go):
    rig = asked("usi", go)
    rig.engine("info depth 245 score cp 0 pv 7g7f")
    rig.sent()
    while not (sent := rig.sent(syncs=True)):
        rig.wait(100)
    rig.engine("bestmove 7g7f")
    rig.wait(100_000)
    assert sent == ["stop"] and not [line for line in rig.replies() if "bestmove" in line]
    rig.host("stop")
    assert untouched(rig) and rig.replies() == ["bestmove 7g7f"]


def test_a_usi_engine_on_another_machine_is_probed_before_it_is_given_up():
    rig = asked("usi", "go btime 0 wtime 0 byoyomi 2000")
    rig.wait(1800)
    rig.engine("bestmove 7g7f")
    assert untouched(rig) and rig.replies() == ["bestmove 7g7f"]


def test_a_deaf_engine_on_another_machine_is_restarted_only_once():
    rig = asked("uci", "go wtime 8000 btime 8000")
    rig.attentive = False
    rig.wait(2100)
    rig.engine("id name Unknown", "uciok")
    while not [line for line in rig.sent() if line.startswith("go")]:
        rig.engine("readyok")
    rig.wait(2600)
    rig.engine("bestmove e2e4")
    rig.engine("readyok", "readyok")
    rig.host("go wtime 8000 btime 8000")
    rig.wait(2600)
    rig.engine("bestmove d2d4")
    assert len(rig.processes) == 2 and rig.replies()[-1] == "bestmove d2d4"


def test_a_quiet_search_with_answered_probes_does_not_hide_a_later_hang():
    rig = asked("uci", "go wtime 8000 btime 8000")
    rig.wait(3500)
    rig.engine("bestmove e2e4")
    rig.host("go wtime 8000 btime 8000")
    rig.attentive = False
    rig.wait(2500)
    assert len(rig.processes) == 2


@pytest.mark.parametrize(
    ("go", "ms"), [("go depth 20", 9000), ("go wtime 3000 btime 3000 movestogo 1", 2500)]
)
def test_a_quiet_engine_that_answers_probes_has_its_time(go, ms):
    rig = asked("uci", go)
    rig.wait(ms)
    assert "stop" not in rig.sent()


def test_a_step_that_comes_from_the_engines_table_has_no_score():
    rig = asked("tei", "go infinite", ["id name Taktician"])
    rig.engine("info depth 5 nodes 0 score cp 0 pv a1", "bestmove a1")
    assert rig.replies() == ["info depth 5 nodes 0 pv a1"]


def test_after_a_hang_the_second_try_has_most_of_the_clock():
    rig = asked("uci", "go wtime 9000 btime 9000", STOCKFISH)
    rig.attentive = False
    rig.wait(2300)
    rig.attentive = True
    rig.host()
    assert len(rig.processes) == 2 and rig.go() == "go wtime 6700 btime 9000"


def test_pong_is_not_readiness():
    rig = Rig("tinue", ["id name X", "option net string"], host="tinue")
    rig.attentive = False
    rig.host("setoption net big", "isready")
    for _ in range(30):
        rig.wait(100)
        rig.engine(*["pong"] * rig.sent(syncs=True).count("ping"))
    assert rig.replies() == []
    rig.engine("ready")
    assert rig.replies() == ["ready"] and untouched(rig)


def test_a_tinue_engine_that_flushes_is_not_pinged_while_it_thinks():
    rig = asked("tinue", "go movetime 3000")
    rig.busy = True
    rig.sent()
    rig.wait(3000)
    assert rig.sent(syncs=True) == []


@pytest.mark.parametrize("busy", [True, False])
def test_a_harmless_error_does_not_cut_a_search_short(busy):
    rig = asked("tinue", "go depth 20")
    rig.busy = busy
    rig.engine("error no book found")
    rig.wait(30_000 if busy else 4000)
    assert "stop" not in rig.sent() and rig.replies() == ["ready", "error no book found"]


@pytest.mark.parametrize(("said", "processes"), [([], 1), (["info depth 1 score cp 0 pv 7g7f"], 2)])
def test_a_usi_engine_that_is_still_applying_an_option_is_not_restarted_for_the_next_search(said, processes):
    rig = Rig("usi", ["id name Unknown", "option name EvalFile type string default a"], host="usi")
    rig.host("isready", "usinewgame")
    rig.busy = True
    rig.host("setoption name EvalFile value b", "position startpos", "go depth 2")
    for line in said:  # then it has reached the search, and is only deaf
        rig.engine(line)
    rig.host("stop", "position startpos moves 7g7f", "go depth 2")
    rig.wait(10_000)
    assert len(rig.processes) == processes


# Stray answers.


@pytest.mark.parametrize("moves", ["7g7f 3c3d", ""])
def test_a_stray_answer_is_not_taken_for_the_next_search(moves):
    rig = Rig("usi")
    rig.search(limits={"depth": 5})
    rig.engine("info depth 5 score cp 1 pv 7g7f", "bestmove 7g7f")
    rig.events()
    rig.search(moves, limits={"depth": 5})
    rig.engine("bestmove 7g7f")
    rig.wait(50)
    rig.engine("info depth 5 score cp 1 pv 2g2f", "bestmove 2g2f")
    assert rig.done()["best"] == "h3-h4" and untouched(rig)


def test_the_same_answer_twice_is_taken_if_nothing_follows_it():
    rig = Rig("usi")
    for lines in (["info depth 5 score cp 1 pv 7g7f"], []):
        rig.search(limits={"depth": 5})
        rig.engine(*lines, "bestmove 7g7f")
        rig.wait(100)
        assert rig.done()["best"] == "c3-c4"


# Fallbacks.


def fallback(rig, moves="", **fields):
    rig.search(moves, limits={"movetime": 40}, **fields)
    rig.wait(40)
    done = rig.done()
    assert done[FALLBACK]
    return done["best"]


def test_a_fallback_follows_the_previous_line():
    rig = Rig("uci")
    rig.search(limits={"depth": 3})
    rig.engine("info depth 3 score cp 1 pv e2e4 e7e5 g1f3", "bestmove e2e4")
    rig.events()
    assert fallback(rig, "e2e4 e7e5") == "g1-f3"


@pytest.mark.parametrize(
    ("dialect", "moves", "start", "best"),
    [
        ("uci", "f2f3 e7e5 g2g4", None, {"d8-h4"}),
        ("tei", "a5 a1 b1 b5 c1 c5 d1 d5", None, {"F*e1A", "C*e1A"}),
        ("usi", "", "4k4/9/4P4/9/9/9/9/9/4K4 b G 1", {"G*e8"}),
        ("tei", "a5 a1 b1 b4 c1 c5 d1", None, {"f*e1A", "f*e1A=s", "c*e1A"}),
        ("uci", "", "7k/8/8/8/8/8/r4nPP/7K w - - 0 1", {"h1-g1"}),
        ("uci", "", "1r5k/8/8/8/8/8/P5PP/7K w - - 0 1", {"g2-g3", "g2-g4", "h2-h3", "h2-h4"}),
    ],
)
def test_a_fallback_wins_in_one_and_does_not_lose_in_one(dialect, moves, start, best):
    assert fallback(Rig(dialect), moves, start=start) in best


def test_a_series_of_searches_ends_with_its_best_step():
    rig = Rig("tei", ["id name Taktician"], host="tei")
    rig.host("teinewgame 5", "position startpos moves a1 e5", "go infinite")
    for info in ("depth 4 score cp 70 nodes 900 pv c3 c2", "depth 5 score cp 0 nodes 0 pv b2"):
        rig.wait(100)
        rig.engine(f"info {info}", f"bestmove {info.split('pv ')[1][:2]}")
    rig.host("stop")
    assert rig.replies() == ["info depth 4 score cp 70 nodes 900 pv c3 c2", "bestmove c3"]


@pytest.mark.parametrize("then", [["go movetime 100"], ["go infinite", "stop"]])
def test_cataklysm_is_waited_for_when_the_host_steps_back(then):
    rig = Rig("tei", ["id name cataklysm"], host="tei")
    rig.host("teinewgame 5", "position startpos moves a1 e5", "go movetime 100")
    rig.engine("bestmove c3")
    rig.attentive, rig.busy = False, True
    rig.host("position startpos moves a1", *then)
    rig.wait(3000)  # a new game allocates its table
    rig.engine("readyok")
    rig.engine("info depth 2 score cp 0 pv b2", "bestmove b2")
    assert untouched(rig) and rig.replies()[-1] == "bestmove b2"


# The end of a legacy host's input.


def test_a_search_that_is_pending_at_the_end_of_input_runs_to_its_end():
    rig = Rig("uci", opened=False, attentive=False)
    rig.busy = True
    rig.host("uci", "position startpos", "go depth 22", "go depth 23")
    rig.session.host_closed(0)
    rig.wait(5000)
    rig.attentive = True
    for move in ("e2e4", "d2d4"):
        rig.host()
        rig.wait(20_000)
        assert "stop" not in rig.sent() and rig.session.status is None
        rig.engine(f"bestmove {move}")
    assert rig.replies()[-2:] == ["bestmove e2e4", "bestmove d2d4"] and rig.session.status == 0


def test_an_endless_search_is_stopped_at_the_end_of_input():
    rig = asked("uci", "go infinite")
    rig.session.host_closed(0)
    rig.wait(10)
    assert rig.sent()[-1] == "stop"
    rig.engine("bestmove e2e4")
    assert rig.replies() == ["bestmove e2e4"] and rig.session.status == 0


@pytest.mark.parametrize(("host", "least", "most"), [("uci", 3000, 3000), ("sei", 1500, 1900)])
def test_an_engine_has_time_to_save_its_files_after_quit(host, least, most):
    rig = Rig("uci", host=host)
    rig.session.host_closed(0)
    rig.session.close()
    assert least <= rig.processes[0].grace_ms <= most


@pytest.mark.parametrize(("rules", "host"), [(TAK5, "tinue"), (SHOGI, "usi")])
def test_a_slow_sei_engine_is_left_alone(rules, host):
    rig = Rig("sei", sei_engine([rules]), host=host)
    rig.host(*POSITIONS[host], "go depth 30")
    search = rig.requests()[-1]
    rig.attentive, rig.busy = False, True
    rig.wait(100_000)
    reply(rig, search, best="f*a1A" if rules == TAK5 else "c3-c4")
    assert untouched(rig)


def test_an_iteration_of_some_seconds_costs_no_reading_of_cpu_time():
    rig = asked("uci", "go infinite")
    for depth in range(1, 9):
        rig.engine(f"info depth {depth} score cp 0 pv e2e4")
        rig.wait(5000)
    assert rig.processes[0].cpu_readings == 0
