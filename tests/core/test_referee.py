"""The host is the referee: one bad answer costs at most one marked fallback. On a fake clock."""

import pytest

from tests.support import CHESS, TAK5
from tests.support.rig import STOCKFISH, Rig, reply, sei_engine

FALLBACK = "x_seibridge_fallback"
MARK = "sei-bridge fallback"
MINUTE = {"own": {"deadline": 60_000, "remaining": 60_000}}
YANEURAOU = ["id name YaneuraOu", "option name Stochastic_Ponder type check default false"]


def moves_in(replies):
    return [line.split()[1] for line in replies if line.startswith(("bestmove ", "move "))]


def marks_in(replies):
    return [line for line in replies if MARK in line]


# A move that nobody will play.

PONDERS = {  # the set-up, a `go`, a move of the wrong side's, and a right one
    "usi": ("position startpos moves 7g7f 3c3d", "btime 9000 wtime 9000 byoyomi 1000", "8c8d", "2g2f"),
    "uci": ("position startpos moves e2e4 e7e5", "wtime 9000 btime 9000", "c7c5", "g1f3"),
    "ucci": ("position startpos moves h2e2 h9g7", "time 9000 increment 0", "b9c7", "h0g2"),
}


def pondering(dialect):
    position, clocks, wrong, right = PONDERS[dialect]
    rig = Rig(dialect, YANEURAOU if dialect == "usi" else None, host=dialect)
    rig.busy = True
    rig.host(position, f"go ponder {clocks}")
    assert rig.go().startswith("go ponder")
    return rig, wrong, right


@pytest.mark.parametrize("dialect", PONDERS)
def test_the_move_after_a_missed_ponder_is_not_judged(dialect):
    """With `Stochastic_Ponder`, YaneuraOu ponders one move earlier, and so answers for the other side."""
    rig, wrong, right = pondering(dialect)
    position, clocks, *_ = PONDERS[dialect]
    for _ in range(4):
        rig.engine(f"info depth 5 score {'' if dialect == 'ucci' else 'cp '}10 pv {wrong}")
        rig.wait(300)
        rig.host("stop")
        rig.engine(f"bestmove {wrong}")
        replies = rig.replies()
        assert len(moves_in(replies)) == 1 and not marks_in(replies)
        rig.host(position, f"go {clocks}")
        rig.engine(f"info depth 1 pv {right}", f"bestmove {right}")
        assert moves_in(rig.replies()) == [right]
        rig.host(position, f"go ponder {clocks}")
    assert len(rig.processes) == 1


def test_no_move_after_a_missed_ponder_is_not_judged():
    rig, _, _ = pondering("uci")
    rig.wait(5000)
    rig.host("stop")
    rig.engine("bestmove (none)")
    replies = rig.replies()
    assert len(moves_in(replies)) == 1 and not marks_in(replies) and len(rig.processes) == 1


def test_a_bad_move_that_ends_a_ponder_early_is_not_judged_if_the_ponder_misses():
    rig, wrong, _ = pondering("usi")
    rig.engine(f"bestmove {wrong}")
    rig.wait(1000)
    assert rig.replies() == []
    rig.host("stop")
    replies = rig.replies()
    assert len(moves_in(replies)) == 1 and not marks_in(replies) and len(rig.processes) == 1


def test_a_bad_move_that_ends_a_ponder_early_is_not_played_if_the_ponder_hits():
    rig, wrong, right = pondering("usi")
    rig.engine(f"bestmove {wrong}")
    rig.host("ponderhit")
    assert rig.go() == "go btime 9000 wtime 9000 byoyomi 1000"
    rig.engine(f"bestmove {right}")
    assert rig.replies() == [f"bestmove {right}"]


def test_the_move_after_a_ponderhit_is_judged():
    rig, wrong, right = pondering("usi")
    rig.host("ponderhit")
    rig.engine(f"bestmove {wrong}")
    rig.engine(f"bestmove {right}")
    assert moves_in(rig.replies()) == [right] and len(rig.processes) == 2


# Claims.

# After a two-piece handicap, the giver needs 17 points rather than 27 under `CSARule27H`. Here it has 17.
HANDICAP_WIN = "+R+B2K4/+P+P+P+P+P+P+P+P+P/+L+L+N+N+S+SGG1/9/9/9/+p+p+p+p+p+p+p+p+p/+l+l+n+n+s+sgg1/4k4 w - 1"


def test_a_claim_of_a_win_passes():
    rig = Rig("usi", YANEURAOU, host="usi")
    rig.host(f"position sfen {HANDICAP_WIN}", "go btime 0 wtime 0 byoyomi 1000")
    rig.engine("bestmove win")
    assert rig.replies() == ["bestmove win"] and len(rig.processes) == 1


def test_an_sei_host_hears_of_a_claim_beside_a_legal_move():
    rig = Rig("usi", YANEURAOU)
    rig.search(clock=MINUTE)
    rig.engine("bestmove win")
    done = rig.done()
    assert done["x_seibridge_claim"] == "win" and done["best"] and len(rig.processes) == 1


# A move outside the host's list.


@pytest.mark.parametrize(
    ("dialect", "greeting", "lines", "book", "listed"),
    [
        ("uci", None, ["position startpos", "go depth 3 searchmoves a2a3 h2h3"], "e2e4", ["a2a3", "h2h3"]),
        ("uci", STOCKFISH, ["position startpos", "go depth 3 searchmoves a2a3"], "e2e4", ["a2a3"]),
        ("usi", YANEURAOU, ["position startpos", "go depth 3 searchmoves 1g1f"], "7g7f", ["1g1f"]),
        ("tei", None, ["teinewgame 5", "position startpos", "go depth 3 searchmoves c3"], "a1", ["c3"]),
    ],
)
def test_a_move_outside_searchmoves_gives_a_marked_move_from_the_list(dialect, greeting, lines, book, listed):
    rig = Rig(dialect, greeting, host=dialect)
    for _ in range(4):
        rig.host(*lines)
        rig.engine(f"bestmove {book}")
        replies = rig.replies()
        (move,), (mark,) = moves_in(replies), marks_in(replies)
        assert move in listed and book in mark
    assert len(rig.processes) == 1 and rig.session.status is None


@pytest.mark.parametrize(("chosen", "played", "marks"), [("e2e4", "a2a3", 1), ("h2h3", "h2h3", 0)])
def test_an_engine_that_is_known_to_ignore_searchmoves_is_asked_without_the_list(chosen, played, marks):
    rig = Rig("uci", host="uci", roots=False)
    rig.host("position startpos", "go depth 3 searchmoves a2a3 h2h3")
    assert rig.sent()[-1:] == ["go depth 3"]
    rig.engine(f"bestmove {chosen}")
    replies = rig.replies()
    assert moves_in(replies) == [played] and len(marks_in(replies)) == marks


def test_a_banned_book_move_gives_a_marked_move_that_is_not_banned():
    rig = Rig("ucci", ["id name ElephantEye"], host="ucci")
    rig.host("position startpos", "banmoves h2e2", "go depth 3")
    rig.engine("bestmove h2e2")
    replies = rig.replies()
    (move,) = moves_in(replies)
    assert move != "h2e2" and marks_in(replies) and len(rig.processes) == 1


@pytest.mark.parametrize("game", ["xiangqi", "unchecked"])
def test_a_ban_reaches_the_engine_when_its_go_is_written_anew(game):
    rig = Rig("ucci", host="ucci", game=game, cap={"depth": 2})
    rig.host("position startpos", "banmoves h2e2", "go depth 3")
    assert rig.sent()[-2:] == ["banmoves h2e2", "go depth 2"]


def test_a_book_move_outside_roots_gives_the_last_root_that_the_engine_reported():
    rig = Rig("uci", STOCKFISH)
    rig.search(rules=CHESS, clock=MINUTE, roots=["a2-a3", "h2-h3"])
    rig.engine("info depth 1 score cp 3 pv h2h3", "bestmove e2e4")
    done = rig.done()
    assert done["best"] == "h2-h3" and done[FALLBACK] and len(rig.processes) == 1


def test_an_sei_engines_move_outside_roots_gives_a_marked_move_from_the_list():
    rig = Rig("sei", sei_engine(features={"roots": {}}))
    rig.search("a1 e5", TAK5, clock=MINUTE, roots=["F*b2A"])
    reply(rig, rig.requests()[-1], best="F*c3A")
    done = rig.done()
    assert done["best"] == "F*b2A" and done[FALLBACK] and len(rig.processes) == 1


def test_analysis_by_an_engine_that_ignores_searchmoves_is_answered_at_stop():
    rig = Rig("uci", host="uci")
    rig.host("position startpos", "go infinite searchmoves a2a3")
    rig.engine("bestmove e2e4")
    assert rig.replies() == []
    rig.host("stop")
    replies = rig.replies()
    assert moves_in(replies) == ["a2a3"] and marks_in(replies)


# An illegal move.

BAD = {
    "illegal": lambda rig: rig.engine("info depth 1", "bestmove e2e5"),
    "no move": lambda rig: rig.engine("bestmove (none)"),
    "crash": lambda rig: rig.crash(),
}


@pytest.mark.parametrize(
    ("first", "second"),
    [("illegal", "illegal"), ("no move", "no move"), ("crash", "illegal"), ("illegal", "crash")],
)
def test_an_illegal_move_gets_a_second_try_and_then_a_marked_fallback(first, second):
    rig = Rig("uci", STOCKFISH)
    for _ in range(4):
        processes = len(rig.processes)
        rig.search(clock=MINUTE)
        BAD[first](rig)
        assert len(rig.processes) == processes + 1 and rig.go() and rig.events() == []
        BAD[second](rig)
        done = rig.done()
        assert done["best"] and done[FALLBACK]
    rig.search(clock=MINUTE)
    rig.engine("info depth 1 score cp 0 pv e2e4", "bestmove e2e4")
    done = rig.done()
    assert done["best"] == "e2-e4" and FALLBACK not in done and rig.session.status is None


def test_a_legacy_host_is_told_which_illegal_move_was_replaced():
    rig = Rig("uci", STOCKFISH, host="uci")
    rig.host("position startpos", "go depth 5")
    rig.engine("bestmove e2e5")
    rig.engine("info depth 1 score cp 0 pv d2d4", "bestmove e2e5")
    replies = rig.replies()
    assert moves_in(replies) == ["d2d4"] and "e2e5" in marks_in(replies)[0]
    assert len(rig.processes) == 2 and rig.session.status is None


def test_an_sei_engines_second_illegal_move_gives_a_marked_fallback():
    rig = Rig("sei", sei_engine())
    rig.search("a1 e5", clock=MINUTE)
    for _ in range(2):
        reply(rig, rig.requests()[-1], best="F*a1A")
    done = rig.done()
    assert done["best"] and done[FALLBACK] and len(rig.processes) == 2 and rig.session.status is None


def test_the_fallback_of_an_infinite_search_waits_for_stop():
    rig = Rig("uci", STOCKFISH, host="uci")
    rig.host("position startpos", "go infinite")
    rig.engine("bestmove e2e5")
    rig.engine("bestmove e2e5")
    rig.wait(5000)
    assert rig.answers() == []
    rig.host("stop")
    replies = rig.answers()
    assert len(moves_in(replies)) == 1 and marks_in(replies) and rig.session.status is None


# A position that no game could reach.

QUEENS = "position fen 4k3/pppppppp/8/8/QQQQQQQQ/QQQQQQQQ/QQQQQQQQ/4K3 w - - 0 1"


@pytest.mark.parametrize("position", [QUEENS, f"{QUEENS} moves e1d1 a7a6"])
def test_an_engine_that_dies_twice_on_an_unreachable_position_costs_only_that_search(position):
    rig = Rig("uci", host="uci")
    for _ in range(4):
        rig.host(position, "go depth 5")
        rig.crash()
        rig.crash()
        replies = rig.replies()
        assert len(moves_in(replies)) == 1 and marks_in(replies) and rig.session.status is None
    rig.sent()
    rig.host("position startpos", "go depth 5")
    assert rig.go() == "go depth 5"  # the position was to blame, and not the kind of `go`
    rig.engine("bestmove e2e4")
    assert rig.replies() == ["bestmove e2e4"]


def test_analysis_of_an_unreachable_position_is_not_tried_a_third_time():
    rig = Rig("uci", STOCKFISH, host="uci")
    rig.host(QUEENS, "go infinite")
    rig.crash()
    rig.crash()
    rig.wait(5000)
    assert len(rig.processes) == 3 and "go infinite" not in rig.sent() and rig.answers() == []
    rig.host("stop")
    replies = rig.answers()
    assert len(moves_in(replies)) == 1 and marks_in(replies) and rig.session.status is None


def test_an_engine_that_dies_twice_on_an_ordinary_position_still_ends_the_session():
    rig = Rig("uci", STOCKFISH, host="uci")
    rig.host("position startpos", "go depth 5")
    rig.crash()
    rig.crash()
    assert rig.session.status == 1
