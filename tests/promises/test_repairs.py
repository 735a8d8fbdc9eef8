"""A repair is never silent. Where there is none, the bridge fails as the bare engine does."""

import json

import pytest

from tests.support import CHESS
from tests.support.rig import STOCKFISH, Rig, sei_engine

RESTARTED = "sei-bridge restarted the engine: it exited, with exit status -11 (signal 11)"
POSITION = "position startpos moves e2e4"


def record(rig, start):
    (fields,) = [fields for event, fields in rig.log.records if event.startswith(start)]
    return fields


@pytest.mark.parametrize(
    ("host", "engine", "position", "text"),
    [
        ("uci", "uci", "position startpos", "info string"),
        ("tinue", "tinue", "position 5", "info"),
        ("tei", "tinue", "teinewgame 5", "info string"),
    ],
)
def test_a_legacy_host_is_told_of_each_restart(host, engine, position, text):
    rig = Rig(engine, host=host)
    rig.host(position, "go movetime 500")
    rig.replies()
    rig.crash(-11)
    assert rig.replies() == [f"{text} {RESTARTED}"]


def test_an_sei_host_is_told_with_the_next_answer():
    rig = Rig("uci")
    rig.crash(-11)
    rig.search(limits={"movetime": 500})
    rig.engine("bestmove e2e4")
    done = rig.done()
    assert (done["x_seibridge_text"], done["x_seibridge_restarts"]) == ([RESTARTED], 1)


def test_the_record_has_the_lines_that_lead_to_the_fault():
    rig = Rig("uci", STOCKFISH, host="uci", options={"Threads": 2})
    rig.host("setoption name Skill Level value 3", "ucinewgame", "position startpos", "go depth 1")
    rig.engine("bestmove e2e4")
    rig.host("setoption name Hash value 1", "setoption name Skill Level value 4", POSITION, "go depth 9")
    rig.crash(-11, b"segmentation fault\n")
    fields = record(rig, "restarting")
    assert (fields["engine"], fields["process"]) == ("Stockfish 15.1", 4242)
    assert "segmentation fault" in fields["state"]
    assert fields["replay"] == [
        "uci",
        "setoption name Threads value 2",
        "ucinewgame",
        "setoption name Hash value 1",
        "setoption name Skill Level value 4",
        "isready",
        POSITION,
        "go depth 9",
    ]


def test_the_record_of_a_fatal_fault_has_them_too():
    rig = Rig("tinue", ["id name X", "option a value", "option b value"], host="tinue", on_failure="fatal")
    rig.host("setoption a 1", "setoption b 2", "setoption a 3", "position 5", "go movetime 9")
    rig.crash()
    lines = ["tinue", "setoption b 2", "setoption a 3", "isready", "position 5", "go movetime 9"]
    assert record(rig, "the engine `")["replay"] == lines


def test_an_sei_engines_record_has_its_requests():
    rig = Rig("sei", sei_engine([CHESS]), host="uci")
    rig.host(POSITION, "go depth 9")
    rig.crash()
    hello, configure, search = map(json.loads, record(rig, "restarting")["replay"])
    assert (hello["op"], configure["op"], search["moves"]) == ("hello", "configure", ["e2-e4"])


def test_a_run_ends_with_the_count_of_its_repairs():
    rig = Rig("uci")
    rig.crash()
    for _ in range(2):
        rig.search(limits={"movetime": 100})
        rig.wait(100)
        rig.engine("bestmove e2e4")
    rig.session.close()
    assert record(rig, "the run needed") == {"restarts": 1, "fallbacks": 2}


def test_a_healthy_run_logs_nothing():
    rig = Rig("uci", STOCKFISH, host="uci")
    rig.host(POSITION, "d", "go depth 1")
    rig.engine("bestmove e7e5")
    rig.host("quit")
    rig.session.close()
    assert rig.log.records == [] and rig.session.status == 0


# Commands that we cannot read.


@pytest.mark.parametrize("dialect", ["uci", "usi"])
@pytest.mark.parametrize("then", ["d", "eval", "go perft 1", "go depth 1"])
def test_after_a_query_and_a_restart_the_engine_has_the_same_position(dialect, then):
    position = POSITION if dialect == "uci" else "position startpos moves 7g7f"
    rig = Rig(dialect, host=dialect)
    rig.host(position, "d")
    rig.engine("a board")
    rig.wait(1000)
    rig.crash(-9)
    rig.host(then)
    assert rig.sent()[-2:] == [position, then] and rig.session.status is None


def test_a_profile_or_an_adapter_may_name_more_queries():
    rig = Rig("uci", host="uci", queries=["board"])
    rig.host(POSITION, "board")
    rig.crash(-9)
    rig.host("go depth 1")
    assert rig.sent()[-2:] == [POSITION, "go depth 1"]


@pytest.mark.parametrize("before", [[POSITION, "flip"], ["flip"]])
@pytest.mark.parametrize("then", ["d", "go perft 1", "go depth 1"])
def test_a_position_that_a_restart_has_lost_ends_the_session(before, then):
    rig = Rig("uci", host="uci")
    rig.host(*before)
    rig.crash(-9)
    rig.host(then)
    assert rig.session.status == 1 and then not in rig.sent()
    assert "error" in rig.replies()[-1] and not [line for line in rig.output.lines if "bestmove" in line]


@pytest.mark.parametrize("then", [["position startpos", "go depth 1"], ["isready"], ["uci"]])
def test_a_lost_position_costs_nothing_if_the_host_does_not_need_it(then):
    rig = Rig("uci", host="uci")
    rig.host(POSITION, "flip")
    rig.crash(-9)
    rig.host(*then)
    assert rig.session.status is None


def test_a_restart_before_the_command_loses_nothing():
    rig = Rig("uci", host="uci")
    rig.host(POSITION)
    rig.crash(-9)
    rig.host("flip", "go depth 1")
    assert rig.sent()[-3:] == [POSITION, "flip", "go depth 1"]


@pytest.mark.parametrize("dialect", ["uci", "usi"])
@pytest.mark.parametrize("batch", [["eval"], ["eval", "quit"], ["go perft 9"], ["go infinite", "eval"]])
def test_a_death_in_such_a_command_ends_the_session_with_its_last_words(dialect, batch):
    rig = Rig(dialect, host=dialect)
    rig.host("isready")
    rig.attentive = False
    rig.host(*batch)
    rig.engine("info string ERROR: no network")
    rig.crash(1)
    *_, said, error = rig.replies()
    assert rig.session.status == 1 and len(rig.processes) == 1
    assert said == "info string ERROR: no network" and "exit status 1" in error


@pytest.mark.parametrize("command", ["eval", "go perft 9"])
def test_the_host_is_not_left_waiting_for_an_engine_that_freezes_in_one(command):
    rig = Rig("uci", host="uci")
    rig.attentive = False
    rig.host(command)
    rig.wait(62_000)
    assert rig.session.status == 1 and "showed no sign of life" in rig.replies()[-1]


@pytest.mark.parametrize("dialect", ["uci", "usi"])
def test_a_go_that_is_answered_with_info_and_no_move_is_over_when_the_engine_is_idle(dialect):
    """Viridithas answers `go perft` so."""
    rig = Rig(dialect, host=dialect)
    rig.host("position startpos", "go perft 2")
    rig.engine("info depth 2 nodes 400 time 1 nps 400000")
    rig.host("go depth 1")
    rig.wait(600)
    assert rig.sent()[-1] == "go depth 1" and len(rig.processes) == 1


def test_the_move_of_such_a_search_that_waited_idly_for_stop_still_arrives():
    rig = Rig("uci", host="uci")
    rig.host("position startpos", "go infinite solve")
    rig.engine("info depth 245 score mate 1 pv e2e4")
    rig.wait(5000)
    rig.host("isready")
    rig.attentive = False
    rig.host("stop")
    rig.engine("bestmove e2e4")
    assert rig.replies()[-1] == "bestmove e2e4"


def test_a_stall_in_an_unknown_go_is_not_its_end():
    rig = Rig("uci", host="uci")
    rig.host("isready", "position startpos", "go rtime 200")
    rig.attentive = False
    rig.host("position startpos moves e2e4", "go depth 5")
    rig.wait(2000)
    rig.busy = rig.attentive = True
    rig.wait(100)
    rig.engine("info depth 1")
    assert "go depth 5" not in rig.sent()
    rig.engine("bestmove e2e4")
    assert "go depth 5" in rig.sent() and len(rig.processes) == 1


def test_stop_reaches_an_unknown_go_after_a_search_has_waited_for_it_in_vain():
    rig = Rig("uci", host="uci")
    rig.busy = True
    rig.host("position startpos", "go rtime 99999", "go wtime 90 btime 90")
    rig.wait(200)
    assert rig.replies()[-1].startswith("bestmove") and "stop" not in rig.sent()
    rig.host("stop")
    assert rig.sent().count("stop") == 1


@pytest.mark.parametrize(("has_answered", "status"), [(False, 1), (True, None)])
def test_a_usi_engine_that_dies_long_after_a_query(has_answered, status):
    rig = Rig("usi", host="usi")
    rig.host("isready", "position startpos", "d")
    if has_answered:
        rig.engine("the board")
    rig.wait(4000)
    rig.crash()
    assert rig.session.status == status
