"""Limits, moves and scores."""

from itertools import pairwise

import chess
import pytest

import bridge
from bridge import Limit, Score


def test_a_score_from_the_other_side():
    score = Score("first", cp=30, bound="lower", wdl=(100, 850, 50))
    assert score.seen_by("second") == Score("second", cp=-30, bound="upper", wdl=(50, 850, 100))


@pytest.mark.parametrize("game", ["chess", "tak", "shogi", "xiangqi"])
def test_a_move_can_be_played_and_compared_as_its_text(game):
    start = bridge.position(game)
    move = bridge.Move(start.play(start.any_move()))
    assert move == start.any_move() and start.play(move).feen() == move.after.feen()


WORST_TO_BEST = [
    Score("first", mate_plies=-2),
    Score("first", mate_plies=-40),
    Score("first", wins=False),
    Score("first", cp=-30_000),
    Score("first", cp=0),
    Score("first", cp=30_000),
    Score("first", cp=19_000, wins=True),
    Score("first", cp=20_000, wins=True),
    Score("first", mate_plies=41, wins=True),
    Score("first", mate_plies=1),
]


def test_scores_compare_and_sort():
    for worse, better in pairwise(WORST_TO_BEST):
        assert worse < better and worse <= better and better > worse and better >= worse
        assert not (better < worse or better <= worse or worse > better or worse >= better)
    seconds = [score.seen_by("second") for score in WORST_TO_BEST]
    assert sorted(seconds) == seconds[::-1] and len(set(seconds)) == len(seconds)


def test_a_bound_and_wdl_have_no_part_in_the_order():
    plain, more = Score("first", cp=5), Score("first", cp=5, bound="lower", wdl=(1, 998, 1))
    assert plain <= more <= plain and plain >= more >= plain and not (plain < more or plain > more)


def test_the_sign_of_a_mate_says_who_wins():
    assert str(Score("second", mate_plies=-4)) == "loss in 4 plies for second"
    assert Score("second", mate_plies=-4).seen_by("first") == Score("first", mate_plies=4, wins=True)


@pytest.mark.parametrize(
    ("words", "call"),
    [
        ("seconds", lambda: Limit(seconds=float("nan"))),
        ("depth", lambda: Limit(depth=0)),
        ("not str", lambda: bridge.Move("e2e4")),
        ("a view is", lambda: Score(50)),
        ("a view is", lambda: Score("first", cp=1).seen_by(chess.WHITE)),
        ("cp: .* not str", lambda: Score("first", cp="1")),
        ("wdl: .* not int", lambda: Score("first", wdl=500)),
        ("not int", lambda: Score("first", cp=1) > 0),
        ("not NoneType", lambda: sorted([Score("first", cp=1), None])),
        ("seen_by", lambda: Score("first", cp=1) < Score("second", cp=1)),
    ],
)
def test_a_bad_value_is_refused_by_name(words, call):
    with pytest.raises(bridge.Invalid, match=words):
        call()
