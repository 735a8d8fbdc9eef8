"""Getting positions, playing moves and judging games."""

import chess
import pytest

import bridge
from tests.api.support import START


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
