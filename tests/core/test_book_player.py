"""When the book plays, and which move."""

from collections import Counter
from math import inf

import pytest

from bridge.settings.adapter import Adapter
from tests.books.support import saved
from tests.support import CHESS, TAK5
from tests.support.rig import STOCKFISH, Rig

GO = "go wtime 9000 btime 9000"
CLOCK = {"own": {"remaining": 9000, "deadline": 9000}}
MARK = "sei-bridge book move"
WEIGHTED = "e4 e5\n" * 6 + "d4 d5\n" * 3 + "c4 e5\n"
LOADED = "sei-bridge: the book book.txt has 1 opening for chess"
WAITING = "info string sei-bridge: the book book.txt is still being read"
TAK6 = "sei-bridge.tak.6x6/1"


@pytest.fixture
def booked(tmp_path):
    def make(text="e4 e5 Nf3 Nc6", host="uci", settings=None, **book):
        book["file"] = saved(tmp_path, text)
        return Rig("uci", STOCKFISH, host=host, book=book, **settings or {})

    return make


@pytest.fixture
def slow(booked, monkeypatch):
    """A book that takes about so long on the fake clock, where a slice is one step and lasts 1 ms."""
    monkeypatch.setattr("bridge.books.text._SLICE", 1)
    return lambda ms, host="uci", row="e4 e5": booked(f"{row}\n" * (ms // 3), host=host)


def answer(rig, moves="", go=GO):
    """Without what is said of the book itself."""
    rig.host(f"position startpos moves {moves}", go)
    return [line for line in rig.replies() if not line.startswith("info string sei-bridge: the book")]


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
        ({}, "", "go movetime 10000", True),
        ({}, "e2e4", "go movetime 10000", True),
        ({}, "e2e4 e7e5", "go movetime 10000", False),
        ({}, "", "go depth 3", False),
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


@pytest.mark.parametrize(
    ("choose", "moves"), [("best", {"e2e4": 1}), ("evenly", dict.fromkeys(["e2e4", "d2d4", "c2c4"], 1 / 3))]
)
def test_the_other_ways_to_choose(booked, choose, moves):
    rig = booked(WEIGHTED, choose=choose)
    counts = Counter(answer(rig)[-1].split()[1] for _ in range(1000))
    assert {move: count / 1000 for move, count in counts.items()} == pytest.approx(moves, abs=0.1)


@pytest.mark.parametrize("declared", [[], ["option name UCI_AnalyseMode type check default false"]])
def test_a_movetime_is_analysis_while_the_host_says_so(tmp_path, declared):
    rig = Rig("uci", STOCKFISH + declared, host="uci", book={"file": saved(tmp_path, "e4")})
    rig.host("setoption name UCI_AnalyseMode value true")
    assert not answer(rig, go="go movetime 500") and rig.go() == "go movetime 500"
    rig.engine("bestmove d2d4")
    rig.host("setoption name UCI_AnalyseMode value false")
    assert answer(rig, go="go movetime 500")[-1] == "bestmove e2e4"


def test_a_movetime_is_analysis_for_a_page_and_from_a_set_up_position(booked, monkeypatch):
    rig = booked()
    rig.host("position fen rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1", "go movetime 500")
    assert rig.go() == "go movetime 500"
    monkeypatch.setattr("tests.support.rig.Adapter", lambda *arguments: Adapter(*arguments).served())
    rig = booked()
    assert not answer(rig, go="go movetime 500") and rig.go() == "go movetime 500"


def test_the_host_and_the_log_hear_once_what_was_loaded_and_skipped(booked):
    rig = booked("e4 e5\nd4 d4\nc4 c4\n")
    rig.host("isready", "ucinewgame", "isready")
    skipped = "skipped 2 of the 3 openings in book.txt; the first begins on line 2: illegal move 'd4'"
    assert rig.replies() == [f"info string {LOADED}", f"info string sei-bridge: {skipped}", *["readyok"] * 2]
    assert [event for event, _ in rig.log.records].count(skipped) == 1
    assert answer(rig)[-1] == "bestmove e2e4"


@pytest.mark.parametrize("command", ["ucinewgame", "position startpos"])
def test_a_book_with_no_usable_opening_ends_the_session_once_the_game_is_known(booked, command):
    rig = booked("\nd4 d4\n")
    rig.host("isready")
    assert rig.replies() == ["readyok"]
    rig.host(command)
    assert "book.txt, line 2" in rig.replies()[-1] and rig.session.status == 1


def test_a_book_of_another_game_is_fatal_for_an_sei_host(booked):
    rig = booked("7g7f 3c3d\n", host="sei")
    rig.search(clock=CLOCK)
    assert "book.txt, line 1" in rig.done()["message"] and rig.session.status == 1


def test_it_is_read_before_the_first_clock_runs(booked, tmp_path):
    rig = booked(host="sei")
    assert rig.hello["x_seibridge_text"] == [LOADED]
    (tmp_path / "book.txt").unlink()
    rig.search(rules=CHESS, clock=CLOCK)
    assert rig.done()["best"] == "e2-e4"


@pytest.mark.parametrize("text", ['[Size "6"]\n1. a1 b2', "a1 f6\na1 b2\na1 c3"])
def test_a_tak_book_is_read_once_and_another_size_is_pointed_out(tmp_path, text):
    rig = Rig("tei", sizes=[5, 6], book={"file": saved(tmp_path, text)})
    (tmp_path / "book.txt").unlink()
    rig.search(rules=TAK6, clock=CLOCK)
    assert rig.done()["best"] == "f*a1A"
    rig = Rig("tei", sizes=[5, 6], book={"file": saved(tmp_path, "a1 f6")})
    rig.search(rules=TAK5, clock=CLOCK)
    rig.engine("bestmove c3")
    assert "book.txt has no opening for tak 5x5" in rig.done()["x_seibridge_text"][0]


def test_isready_waits_for_a_book_that_is_soon_read(slow):
    rig = slow(300)
    rig.host("isready")
    assert not rig.replies()
    rig.wait(400)
    assert rig.replies() == [
        "info string sei-bridge: the book book.txt has 100 openings for chess",
        "readyok",
    ]
    assert rig.session.deadline == inf


def test_a_slow_book_holds_up_one_isready_and_one_search_and_then_plays(slow):
    rig = slow(3000)
    rig.host("isready")
    rig.wait(999)
    assert not rig.replies()
    rig.wait(1)
    told, ready = rig.replies()
    assert told.startswith(WAITING) and "polyglot make-book" in told and ready == "readyok"
    rig.host("isready")
    assert rig.replies() == ["readyok"]
    answer(rig)
    rig.wait(449)
    assert not [line for line in rig.sent() if line.startswith("go")]
    rig.wait(1)
    assert rig.go()
    rig.engine("bestmove d2d4")
    assert not answer(rig, "e2e4")[1:] and rig.go() == GO
    rig.engine("bestmove c7c5")
    rig.wait(2000)
    assert answer(rig)[-1] == "bestmove e2e4"


@pytest.mark.parametrize("go", [GO, "go movetime 10000"])
def test_a_search_that_has_waited_gets_the_book_move(slow, go):
    rig = slow(300)
    assert not answer(rig, go=go)
    rig.host("isready")
    assert rig.replies() == ["readyok"]
    rig.wait(400)
    assert rig.replies()[-1] == "bestmove e2e4"


def test_stop_ends_the_wait(slow):
    rig = slow(3000)
    answer(rig)
    rig.host("stop")
    assert rig.go() == GO
    rig.engine("bestmove d2d4")
    assert rig.replies()[-1] == "bestmove d2d4"


def test_cancel_is_answered_in_time_while_a_search_waits(tmp_path, monkeypatch):
    monkeypatch.setattr("bridge.books.text._SLICE", 1)
    rig = Rig("uci", STOCKFISH, opened=False, book={"file": saved(tmp_path, "e4\n" * 1000)})
    rig.request("hello", versions=[1])
    rig.wait(1000)
    assert "still being read" in rig.done()["x_seibridge_text"][0]
    search = rig.search(clock=CLOCK)
    rig.wait(10)
    cancel = rig.request("cancel")
    rig.wait(49)
    assert [(event["re"], event["ev"]) for event in rig.events()] == [(search, "done"), (cancel, "done")]


def test_a_book_that_turns_out_useless_does_not_end_the_game_under_way(slow):
    rig = slow(900, row="e4 e4")
    answer(rig)
    rig.wait(450)
    rig.engine("bestmove d2d4")
    rig.wait(1000)
    assert "no usable opening" in answer(rig, "d2d4 d7d5")[-1] and rig.session.status is None
    rig.engine("bestmove c2c4")
    rig.host("ucinewgame")
    assert rig.session.status == 1


def test_sessions_with_one_adapter_share_the_reading(slow, tmp_path, monkeypatch):
    adapters = []
    monkeypatch.setattr(
        "tests.support.rig.Adapter", lambda *given: adapters.append(Adapter(*given)) or adapters[0]
    )
    first, second = slow(900), slow(900)
    first.wait(500)
    second.wait(500)
    assert answer(first)[-1] == answer(second)[-1] == "bestmove e2e4"


def test_an_unchecked_game_goes_without_it_and_says_so_once(booked):
    rig = booked(settings={"game": "unchecked"})
    assert not answer(rig) and rig.go() == GO
    assert [event for event, _ in rig.log.records] == ["the book is not used while the game is unchecked"]
