"""When the book plays, and which move."""

from collections import Counter

import pytest

from bridge.books.text import TextBook
from tests.books.support import saved
from tests.support import CHESS
from tests.support.rig import STOCKFISH, Rig

GO = "go wtime 9000 btime 9000"
CLOCK = {"own": {"remaining": 9000, "deadline": 9000}}
MARK = "sei-bridge book move"
WEIGHTED = "e4 e5\n" * 6 + "d4 d5\n" * 3 + "c4 e5\n"


@pytest.fixture
def booked(tmp_path):
    def make(text="e4 e5 Nf3 Nc6", host="uci", settings=None, **book):
        book["file"] = saved(tmp_path, text)
        return Rig("uci", STOCKFISH, host=host, book=book, **settings or {})

    return make


def answer(rig, moves="", go=GO):
    rig.host(f"position startpos moves {moves}", go)
    return rig.replies()


def test_a_book_move_is_immediate_and_marked(booked):
    rig = booked()
    assert answer(rig, "e2e4") == [f"info string {MARK}", "bestmove e7e5"]
    assert not [line for line in rig.sent() if line.startswith("go")]
    assert not answer(rig, "d2d4") and rig.go() == GO


def test_an_sei_host_gets_its_safety_net_and_the_mark(booked):
    rig = booked(host="sei")
    rig.search(clock=CLOCK)
    net, done = rig.events(infos=True)
    assert net["variations"][0]["pv"] == [done["best"]] == ["e2-e4"]
    assert done["x_seibridge_text"] == [MARK]


@pytest.mark.parametrize(
    ("book", "moves", "go", "plays"),
    [
        ({}, "", "go movetime 100", False),
        ({"always": True}, "", "go depth 3", True),
        ({"always": True}, "", "go infinite", False),
        ({"plies": 2}, "e2e4", GO, True),
        ({"plies": 2}, "e2e4 e7e5", GO, False),
        ({"plies": 0}, "", GO, False),
        ({}, "", f"{GO} searchmoves d2d4 e2e4", True),
        ({}, "", f"{GO} searchmoves d2d4 c2c4", False),
    ],
)
def test_when_it_is_used(booked, book, moves, go, plays):
    rig = booked(**book)
    assert bool(answer(rig, moves, go)) == plays
    assert (go in rig.sent()) != plays


def test_plies_count_the_game_and_not_the_book(booked):
    rig = booked("e4 e5", plies=2)
    assert not answer(rig, "g1f3 g8f6 f3g1 f6g8")


def test_the_choices_follow_the_weights(booked):
    rig = booked(WEIGHTED)
    counts = Counter(answer(rig)[-1].split()[1] for _ in range(3000))
    for move, share in ("e2e4", 0.6), ("d2d4", 0.3), ("c2c4", 0.1):
        assert counts[move] / 3000 == pytest.approx(share, abs=0.06)  # over six standard deviations


def test_a_seed_repeats_the_choice(booked):
    def moves(seed):
        rig = booked(WEIGHTED, seed=seed)
        return {answer(rig)[-1] for _ in range(5)}

    firsts = [moves(seed) for seed in range(12)]
    assert firsts == [moves(seed) for seed in range(12)]
    assert {len(each) for each in firsts} == {1} and len(set().union(*firsts)) > 1


def test_fresh_repeats_the_choice(booked):
    moves = set()
    for rig in (booked(WEIGHTED, host="sei") for _ in range(3)):
        for _ in range(15):
            rig.search(clock=CLOCK, fresh=True)
            moves.add(rig.done()["best"])
    assert len(moves) == 1


def test_the_engine_still_hears_a_fresh_that_the_book_answered(booked):
    rig = booked("e4", host="sei")

    def begins_a_game(moves):
        rig.search(moves, clock=CLOCK)
        sent = rig.sent()
        rig.engine("bestmove g1f3")
        assert "x_seibridge_fallback" not in rig.done()
        return "ucinewgame" in sent

    begins_a_game("d2d4 d7d5")
    rig.search(clock=CLOCK, fresh=True)
    assert rig.done()["best"] == "e2-e4"
    assert begins_a_game("e2e4 e7e5")
    assert not begins_a_game("e2e4 e7e5 d2d3 d7d6")


@pytest.mark.parametrize("has_answered", [False, True])
def test_after_pondering_it_plays_at_ponderhit(booked, has_answered):
    rig = booked(settings={"cap": {"depth": 9}})
    assert not answer(rig, "e2e4 e7e5", "go ponder wtime 9000 btime 9000")
    rig.wait(50)
    rig.engine(*["bestmove d2d4"] * has_answered)
    assert not rig.replies()
    rig.host("ponderhit")
    assert rig.replies()[-1] == "bestmove g1f3"
    rig.engine(*["bestmove d2d4"] * (not has_answered))
    assert not answer(rig, "a2a3")
    rig.engine("bestmove a7a6")
    assert rig.replies() == ["bestmove a7a6"]


@pytest.mark.parametrize("command", ["ucinewgame", "position startpos"])
def test_an_illegal_move_ends_the_session_once_the_game_is_known(booked, command):
    rig = booked("e4 e5\nd4 d4\n")
    rig.host("isready")
    assert rig.replies() == ["readyok"]
    rig.host(command)
    assert "book.txt, line 2" in rig.replies()[-1] and rig.session.status == 1


def test_a_book_of_another_game_is_fatal_for_an_sei_host(booked):
    rig = booked("7g7f 3c3d\n", host="sei")
    rig.search(clock=CLOCK)
    assert "book.txt, line 1" in rig.done()["message"] and rig.session.status == 1


def test_it_is_read_before_the_first_clock_runs(booked, monkeypatch):
    rig = booked(host="sei")
    monkeypatch.delattr(TextBook, "_index")
    rig.search(rules=CHESS, clock=CLOCK)
    assert rig.done()["best"] == "e2-e4"


def test_an_unchecked_game_goes_without_it_and_says_so_once(booked):
    rig = booked(settings={"game": "unchecked"})
    assert not answer(rig) and rig.go() == GO
    assert [event for event, _ in rig.log.records] == ["the book is not used while the game is unchecked"]
