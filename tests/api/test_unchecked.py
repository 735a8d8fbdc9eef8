"""Variants whose rules the bridge does not know."""

import pickle

import chess.variant
import pytest

import bridge
from tests.api.support import QUICK, START, TINY, sent, stockfish
from tests.support import program

HORDE = bridge.position("unchecked", variant="horde")


def fairy(form, **settings):
    return form.open(program("fairy-stockfish"), "uci", settings=settings)


@pytest.mark.slow
async def test_a_variant_between_two_games_of_chess(form):
    position, board = HORDE, chess.variant.HordeBoard()
    async with fairy(form) as engine:
        await engine.play(START, QUICK)
        assert engine.plays(HORDE.rules)
        await engine.new_game(HORDE)
        for _ in range(8):
            result = await engine.play(position, QUICK)
            assert result.score.view == ("first" if board.turn else "second") and not result.fallback
            board.push_uci(result.move)
            position = result.move.after
        async with engine.analyse(position, QUICK, lines=2) as analysis:
            assert {variation.rank async for variation in analysis} == {1, 2}
        async with engine.ponder(position, QUICK) as pondering:
            board.push_uci((await pondering.hit()).move)
        assert (await engine.play(START, QUICK)).fallback is None


@pytest.mark.slow
async def test_a_set_up_position_and_the_end_of_its_game(form, tmp_path):
    """Black is to move, which the bridge cannot know, and must not get White's time."""
    position = bridge.position("unchecked", "8/8/2k5/8/8/8/8/K6R b - - 0 1", variant="KingOfTheHill")
    async with fairy(form, transcript=str(tmp_path / "t")) as engine:
        result = await engine.play(position, QUICK, clock=bridge.Clock(own_seconds=5, opponent_seconds=900))
        assert result.move == "c6d5" and result.score.wins
        with pytest.raises(bridge.Illegal, match="no move"):
            await engine.play(result.move.after, QUICK)
    go = next(line for line in sent(tmp_path / "t") if "btime" in line).split()
    assert 4000 < int(go[go.index("btime") + 1]) <= 5000


async def test_an_engine_whose_only_game_is_unchecked(form):
    async with form.open(TINY, "uci", settings={"game": "unchecked"}) as engine:
        start = bridge.position("unchecked")
        assert engine.rules == (start.rules,) and not engine.plays(HORDE.rules)
        assert (await engine.play(start.play("any-word"), QUICK)).move == "e2e4"
        with pytest.raises(bridge.Unsupported, match=r"moves: .*unchecked"):
            await engine.play(start, QUICK, moves=["e2e4"])


async def test_a_variant_that_the_engine_does_not_list_is_refused(form):
    async with stockfish(form) as engine:
        with pytest.raises(bridge.Unsupported, match="does not list the variant 'horde'"):
            await engine.play(HORDE, QUICK)
        with pytest.raises(bridge.Unsupported, match='game = "unchecked"'):
            await engine.play(bridge.position("unchecked"), QUICK)


@pytest.mark.slow
async def test_a_misspelt_variant_and_one_that_the_adapter_leaves_out(form):
    async with fairy(form) as engine:
        with pytest.raises(bridge.Unsupported, match="'horde'"):
            await engine.new_game(bridge.position("unchecked", variant="hoarde"))
    async with fairy(form, rules=[START.rules.id]) as engine:
        assert not engine.plays(HORDE.rules)


@pytest.mark.parametrize("text", [None, "8/8/8 w"])
def test_a_position_is_pickled_and_read_back_from_its_text(text):
    position = bridge.position("unchecked", text, variant="horde", moves="a4a5 P@e4")
    for other in pickle.loads(pickle.dumps(position)), bridge.position(HORDE.rules, position.text()):
        assert (other.rules, other.text(), other.parent.move) == (HORDE.rules, position.text(), "a4a5")
        assert (other.parent.parent is HORDE) == (text is None)


def test_a_referee_needs_the_rules():
    with pytest.raises(bridge.Unsupported, match="unchecked"):
        bridge.Referee(HORDE)
