"""A game's next `position` goes to the engine when it comes. On a fake clock."""

import pytest

from tests.support.rig import STOCKFISH, Rig

GO = "go movetime 100"
NEXT = "position startpos moves e2e4 e7e5"
DRAWN = "position startpos moves" + " g1f3 g8f6 f3g1 f6g8" * 3


def after_one_move(greeting=STOCKFISH, **settings):
    rig = Rig("uci", greeting, host="uci", **settings)
    rig.host("position startpos", GO)
    rig.engine("bestmove e2e4")
    rig.sent()
    rig.replies()
    return rig


def test_the_engine_reads_the_game_before_its_clock_starts():
    rig = after_one_move()
    rig.host(NEXT, "isready")
    assert rig.sent(syncs=True) == [NEXT, "isready"] and rig.replies() == ["readyok"]
    rig.host(GO)
    assert rig.sent(syncs=True) == [GO]


def test_an_sei_hosts_game_is_written_before_its_limits_are_worked_out(monkeypatch):
    rig, writes = Rig("uci", STOCKFISH), []
    rig.search(limits={"depth": 1})
    rig.engine("bestmove e2e4")
    monkeypatch.setattr(rig.processes[0], "write", writes.append)
    rig.search("e2e4 e7e5", limits={"depth": 1})
    assert writes == [f"{NEXT}\n".encode(), b"go depth 1\n"]


def test_in_translation_each_go_has_a_position_of_its_own():
    rig = after_one_move(free_text=False)
    rig.host(NEXT, GO)
    rig.engine("bestmove g1f3")
    rig.host(GO)
    assert rig.sent() == [NEXT, GO, NEXT, GO]


@pytest.mark.parametrize(
    "lines",
    [
        ["ucinewgame", NEXT],
        ["setoption name Hash value 32", NEXT],
        ["position fen 4k3/8/8/8/8/8/8/R3K3 w - - 0 1"],
        ["position startpos moves f2f3 e7e5 g2g4 d8h4"],
    ],
    ids=["new game", "option not yet loaded", "other game", "finished"],
)
def test_any_legal_position_passes_when_it_comes(lines):
    rig = after_one_move()
    rig.host(*lines)
    assert rig.sent() == lines


def test_an_illegal_position_does_not_pass():
    rig = after_one_move()
    rig.host("position startpos moves e2e5")
    assert rig.sent() == []


def test_a_drawn_game_is_not_shown_to_an_engine_that_stops_at_draws():
    rig = after_one_move(plays_past_draws=False)
    rig.host(DRAWN)
    assert rig.sent() == ["position fen rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 7"]


def test_a_position_waits_while_the_engine_searches():
    rig = after_one_move()
    rig.host("go infinite")
    rig.sent()
    rig.host(NEXT)
    assert rig.sent() == []


def test_in_translation_positions_do_not_pile_up_for_an_engine_that_is_not_reading():
    rig = after_one_move(free_text=False)
    rig.processes[0].backlog = 1
    rig.host(NEXT, NEXT)
    assert rig.sent() == []


@pytest.mark.parametrize(
    ("settings", "line"),
    [({"free_text": False}, "setoption name Hash value 32"), ({"barrier": False}, "isready")],
)
def test_the_position_is_sent_again_after_what_may_reset_it(settings, line):
    rig = after_one_move(**settings)
    rig.host(NEXT, line, GO)
    assert rig.sent()[-2:] == [NEXT, GO] and rig.processes[0].lines.count(NEXT) == 2


def test_a_position_that_drew_an_error_is_sent_again():
    rig = Rig("tinue", host="tinue", free_text=False)
    rig.host("position 5", GO)
    rig.engine("move a1")
    rig.host("position 5 a1 e5")
    position = rig.sent()[-1]
    rig.engine("error cannot read that")
    rig.host(GO)
    assert position.startswith("position") and rig.sent()[0] == position


def test_leaving_a_position_that_was_never_searched_is_a_jump():
    rig = after_one_move(new_game_on_jump=True)
    rig.host(NEXT, "position startpos moves d2d4 d7d5", GO)
    assert rig.sent() == [NEXT, "ucinewgame", "position startpos moves d2d4 d7d5", GO]


def test_an_engine_that_dies_on_it_is_replaced_even_just_after_a_restart():
    rig = after_one_move()
    rig.host(GO)
    rig.crash()
    rig.engine("bestmove e2e4")
    rig.host(NEXT)
    rig.crash()
    rig.host(GO)
    assert len(rig.processes) == 3 and rig.sent()[-2:] == [NEXT, GO]
    rig.engine("bestmove g1f3")
    assert rig.replies()[-1] == "bestmove g1f3"


def test_an_engine_that_hangs_on_it_is_replaced_and_the_game_goes_on():
    rig = after_one_move(ready_ms=5000)
    rig.attentive = False
    rig.host(NEXT, "isready")
    rig.wait(4999)
    rig.processes[0].answered = len(rig.processes[0].lines)
    rig.attentive = True
    rig.wait(2)
    assert rig.answers() == ["readyok"] and len(rig.processes) == 2
    rig.host(GO)
    assert rig.sent()[-2:] == [NEXT, GO]
