"""Getting positions, playing moves and judging games."""

import copy
import runpy

import chess
import pytest

import bridge
from tests.api.support import QUICK, START, stockfish
from tests.support import ROOT


@pytest.mark.parametrize(
    ("game", "choices"),
    [
        ("chess", {}),
        ("chess", {"variant": "chess960"}),
        ("chess", {"pairing": "JC"}),
        ("tak", {"size": 7, "komi": 2.5}),
        ("tak", {"flats": 10}),
        ("shogi", {}),
        ("xiangqi", {}),
    ],
)
def test_positions_convert_both_ways(game, choices):
    start = bridge.position(game, **choices)
    position = start.play(start.any_move())
    assert start.play_pmn(position.pmn).move == position.move
    choices = {name: value for name, value in choices.items() if name != "size"}  # the position shows it
    for read in (
        bridge.position(game, position.text(), **choices),
        bridge.position(game, feen=position.feen(), **choices),
    ):
        assert (read.rules, read.feen()) == (start.rules, position.feen())


@pytest.mark.parametrize(
    "call",
    [
        lambda: bridge.position(None),
        lambda: bridge.position("chess", chess.Board()),
        lambda: bridge.position("chess", feen=START),
        lambda: bridge.rules_of(START.rules),
    ],
)
def test_a_position_from_the_wrong_type_is_refused_by_name(call):
    with pytest.raises(bridge.Invalid, match="expected a string"):
        call()


def test_a_fen_of_another_pairing_says_what_to_give():
    with pytest.raises(bridge.Illegal, match="pairing="):
        bridge.position("chess", bridge.position("chess", pairing="JC").text(), variant="sanki")


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (bridge.ConfigError, "'chess'", lambda: bridge.position("ches")),
        (bridge.ConfigError, "size 9", lambda: bridge.position("tak", size=9)),
        (bridge.ConfigError, "'komi'", lambda: bridge.position("chess", komi=2)),
        (bridge.Illegal, "FEN", lambda: bridge.position("chess", "8/8")),
    ],
)
def test_a_mistake_is_named(error, words, call):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.parametrize(
    "moves",
    [["e2e4", "e7e5"], "e2e4  e7e5\n", [chess.Move.from_uci("e2e4"), chess.Move.from_uci("e7e5")]],
    ids=["list", "string", "python-chess"],
)
def test_a_position_after_a_list_of_moves(moves):
    position = bridge.position("chess", moves=moves)
    assert position.feen() == START.play("e2e4").play("e7e5").feen() and position.parent.parent is START


def test_moves_follow_a_text_and_a_bad_one_is_named():
    assert bridge.position("tak", "x3/x3/x3 1 1", moves=["a1", "c3"]).text() == "x2,1/x3/2,x2 1 2"
    with pytest.raises(bridge.Illegal, match=r"move 2 of the list: .*'e2e4'"):
        bridge.position("chess", moves=["e2e4", "e2e4"])


@pytest.mark.parametrize("game", ["chess", "tak", "shogi", "xiangqi"])
def test_the_null_move_passes_the_turn(game):
    before = bridge.position(game, moves=bridge.rules_of(game)[0].quiet_moves())
    for after in before.play("0000"), before.play(chess.Move.null()):
        assert (after.cells(), after.first, after.parent) == (before.cells(), not before.first, None)
    with pytest.raises(bridge.Illegal, match="0000"):
        bridge.Referee(before).play("0000")


def test_there_is_no_null_move_in_check():
    with pytest.raises(bridge.Illegal, match="in check"):
        bridge.position("chess", moves="e2e4 f7f6 d1h5 0000")


async def test_an_engine_is_asked_about_the_position_after_a_null_move(form):
    async with stockfish(form) as engine:
        result = await engine.play(bridge.position("chess", moves="e2e4 0000 d2d4"), QUICK)
    assert (result.score.view, result.fallback) == ("second", None)


def test_a_move_of_python_chess_is_played_or_illegal():
    referee = bridge.Referee(START)
    referee.play(chess.Move.from_uci("e2e4"))
    assert referee.position.move == START.play(chess.Move.from_uci("e2e4")).move == "e2e4"
    with pytest.raises(bridge.Illegal, match="e2e5"):
        START.play(chess.Move.from_uci("e2e5"))


@pytest.mark.parametrize("game", ["chess", "tak", "shogi", "xiangqi"])
@pytest.mark.parametrize(
    "wrong", [None, 12, b"e2e4", ["e2e4"], chess.Board(), START], ids=lambda value: type(value).__name__
)
def test_what_is_no_move_is_refused_by_its_type(game, wrong):
    start = bridge.position(game)
    for play in (
        start.play,
        start.play_pmn,
        bridge.Referee(start).play,
        lambda move: bridge.position(game, moves=[move]),
    ):
        with pytest.raises(bridge.Invalid, match=f"as a string, not {type(wrong).__name__}"):
            play(wrong)


def test_a_referee_names_a_wrong_type():
    finished = bridge.Referee(bridge.position("chess", moves=START.rules.winning_moves()))
    by_hand = bridge.Referee(START)
    by_hand.ending = "1-0"
    for words, call in [
        ("start: .* not Board", lambda: bridge.Referee(chess.Board())),
        ("max_plies: .* not NoneType", lambda: bridge.Referee(START, None)),
        ("second: .* not NoneType", lambda: finished.record("A", None)),
        ("ending: .* not str", lambda: by_hand.record("A", "B")),
    ]:
        with pytest.raises(bridge.Invalid, match=words):
            call()


def test_a_plug_in_gets_plain_strings_and_may_build_on_a_copy():
    example = runpy.run_path(str(ROOT / "docs/examples/tictactoe/tictactoe.py"))
    given = []

    class Passing(example["Grid"]):
        def play(self, text):
            given.append(type(text))
            return super().play(text)

        def passed(self):
            after = copy.copy(self)
            after.first = not self.first
            return after

    start = Passing(example["RULES"], ".........")
    assert start.play(bridge.Move(start.play("b2"))).move == "b2"
    assert (start.play(chess.Move.null()).first, start.first) == (False, True) and set(given) == {str}
    with pytest.raises(bridge.Illegal, match="0000"):
        start.play_move("0000")
