"""Every value of every game can be pickled and copied."""

import copy
import pickle
import random

import pytest

import bridge
from bridge import Clock, Limit
from bridge.games.notation import parse_feen
from tests.api.support import START, run_script, stockfish
from tests.support import ROOT, random_game

EVERY_KIND = [
    *bridge.rules_of("chess"),
    *bridge.rules_of("shogi"),
    *bridge.rules_of("xiangqi"),
    *bridge.rules_of("tak", size=4, komi=2.5),
    bridge.rules_of("tak", flats=10, caps=3)[0],
    bridge.rules_of("tak")[0].stand_in,
]


def again(value):
    return pickle.loads(pickle.dumps(value))


def story(position):
    """All that a position says of itself and its past."""
    told = []
    while position:
        told.append((position.rules, position.move, position.pmn, position.feen(), position.text()))
        told.append((position.ply, position.halfmove, position.ending, position is position.rules.start))
        position = position.parent
    return told


@pytest.mark.parametrize("rules", EVERY_KIND, ids=repr)
@pytest.mark.parametrize("duplicate", [again, copy.copy, copy.deepcopy])
def test_the_same_rules_are_the_same_object(rules, duplicate):
    assert duplicate(rules) is rules and duplicate(rules.game) is rules.game


@pytest.mark.parametrize("rules", EVERY_KIND, ids=repr)
def test_a_position_keeps_its_game(rules):
    *_, before, last = random_game(rules, seed=1, plies=80)
    for duplicate in again, copy.copy, copy.deepcopy:
        assert story(duplicate(last)) == story(last) and duplicate(last).legal() == last.legal()
    from_text = rules.read_text(before.text())
    from_feen = rules.read_feen(parse_feen(before.feen()), before.halfmove, before.ply)
    for start in from_text, from_feen:
        assert story(again(start.play(last.move))) == story(start.play(last.move))


@pytest.mark.parametrize(
    "position",
    [
        lambda: bridge.position("chess", moves="e2e4 d7d5 e4d5 0000"),
        lambda: bridge.position("chess", "4k3/8/8/8/8/PPP5/PPPPPPPP/4K3 w - - 0 1", moves="0000"),
        lambda: bridge.position("tak", moves="a1 b1 c1 0000"),
        lambda: bridge.rules_of("shogi")[0].read_feen(parse_feen(bridge.position("shogi").feen()), 0, 12_001),
    ],
)
def test_a_start_that_only_one_notation_can_give(position):
    assert story(again(position())) == story(position())


def test_a_repetition_still_counts():
    position = bridge.position("chess", variant="sanki", moves="g1f3 g8f6 f3g1 f6g8 g1f3 g8f6 f3g1")
    assert again(position).play("f6g8").ending.reason == "repetition"


@pytest.mark.parametrize(
    ("game", "opening", "cycle"),
    [
        ("chess", "", "g1f3 g8f6 f3g1 f6g8"),
        ("shogi", "", "5i5h 5a5b 5h5i 5b5a"),
        ("xiangqi", "", "a0a1 a9a8 a1a0 a8a9"),
        ("tak", "e5 a1", "a1+ e5- a2- e4+"),
    ],
)
def test_a_game_of_a_thousand_moves(game, opening, cycle):
    position = bridge.position(game, moves=opening.split() + cycle.split() * 500)
    assert position.number > 1000 and story(again(position)) == story(position)
    assert copy.deepcopy(position).feen() == position.feen()


def test_the_positions_of_a_game_still_share_their_past():
    referee, rng = bridge.Referee(bridge.position("shogi")), random.Random(0)
    while not referee.ending:
        referee.play(rng.choice(list(referee.position.legal().values())))
    other = again(referee)
    assert [position.parent for position in other.positions[1:]] == other.positions[:-1]
    assert other.record("A", "B") == referee.record("A", "B")


async def test_what_an_engine_takes_and_gives(form):
    position = START.play("e2e4")
    async with stockfish(form) as engine:
        result = await engine.play(position, Limit(depth=6), lines=2)
        values = [result, engine.options, engine.rules, Limit(depth=1), Clock(own_seconds=1)]
    for duplicate in again, copy.copy, copy.deepcopy:
        assert [duplicate(value) for value in values] == values
    asked, other = again((position, result))
    assert other.move.after.parent is asked and story(other.ponder.after) == story(result.ponder.after)


def test_an_error_keeps_its_kind_and_words():
    with pytest.raises(bridge.Illegal) as raised:
        START.play("e2e5")
    assert repr(again(raised.value)) == repr(raised.value)


PLUG_IN = f"""
import pickle, sys, bridge
sys.path.append({str(ROOT / "docs/examples/tictactoe")!r})
"""
WRITE = """
from tictactoe import RULES
played = bridge.position(RULES, "X........", moves=["a1", "b2"]), bridge.position(RULES, moves=["a1"])
print(pickle.dumps(played).hex())
"""
READ = """
one, two = pickle.loads(bytes.fromhex(sys.argv[1]))
from tictactoe import RULES
print(one.text(), one.parent.move, one.rules is RULES, two.parent is RULES.start)
"""


def test_a_plug_in_does_nothing_for_it_and_another_process_reads_it():
    assert run_script(PLUG_IN + READ, run_script(PLUG_IN + WRITE)) == "X...X.O.. a1 True True\n"


def test_rules_that_could_not_be_found_again_are_refused_at_once():
    with pytest.raises(bridge.Invalid, match="cannot be pickled"):
        pickle.dumps(type(START.rules)(START.rules.game))


@pytest.mark.parametrize(("game", "move"), [("chess", "e2e4"), ("tak", "a1")])
def test_a_position_that_an_earlier_release_pickled_still_loads(game, move):
    stored = (ROOT / f"tests/released/0.3.0/own/{game}.pickle").read_bytes()
    assert pickle.loads(stored).text() == bridge.position(game, moves=[move]).text()
