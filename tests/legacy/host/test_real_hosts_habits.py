"""What real hosts send back, and what they can read."""

import re

import pytest

from tests.support import CHESS, XIANGQI
from tests.support.rig import Rig, reply, sei_engine


def test_ptn_ninja_and_racetrack_can_both_read_that_there_is_no_move():
    rig = Rig("tei", host="tei")
    rig.host("teinewgame 5", "position tps x5/x5/x5/x5/1,1,1,1,1 2 9", "go depth 1")
    answer = rig.replies()[-1]
    assert answer.split()[:2] == ["bestmove", "--"]  # racetrack takes one word
    # PTN Ninja throws unless it finds a square in the rest of the line. A move of no stones will do.
    assert re.search(r"\S*[a-h][1-8]\S*", answer)[0] == "0a1+"


@pytest.mark.parametrize("answer", ["bestmove --", "bestmove -- 0a1+"])
def test_from_an_engine_that_is_still_no_move(answer):
    rig = Rig("tei", host="tei", on_failure="fatal")
    rig.host("teinewgame 5", "position startpos", "go depth 1")
    rig.engine(answer)
    assert "answered with no move" in rig.replies()[0]


def test_a_xiangqi_gui_that_sends_back_our_default_has_not_chosen_a_numbering():
    rig = Rig("sei", sei_engine([XIANGQI]), host="uci")
    assert "option name UCI_Variant type combo default xiangqi var xiangqi" in rig.hello
    rig.host("setoption name UCI_Variant value xiangqi", "position startpos", "go depth 1")
    reply(rig, rig.requests()[-1], best="h3-e3")
    assert rig.replies()[-1] == "bestmove h2e2"


def test_a_gui_that_chooses_xiangqi_by_name_counts_as_fairy_stockfish_does():
    rig = Rig("sei", sei_engine([CHESS, XIANGQI]), host="uci")
    rig.host("setoption name UCI_Variant value xiangqi", "position startpos", "go depth 1")
    reply(rig, rig.requests()[-1], best="h3-e3")
    assert rig.replies()[-1] == "bestmove h3e3"
