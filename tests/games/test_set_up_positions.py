"""Positions from board editors and puzzle sets, and an engine's promotion with no letter."""

import pytest

from bridge.errors import Illegal
from bridge.games import rules_named
from bridge.games.notation import parse_feen
from tests.support import CHESS, SANKI, SHOGI, TAK5, XIANGQI
from tests.support.rig import Rig, sei_engine

CHESS960 = "sei-bridge.chess960/1"
ROOK = "4k3/8/8/8/8/8/8/4K2R"
ARRAY = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR"
CHARIOT = "4k4/9/9/9/9/9/9/9/9/R2K5"
KINGS = "4k4/9/9/9/9/9/9/9/4K4"
STONES = "x5/x5/x2,1,x2/x5/2,x4"

REPAIRED = [
    (CHESS, f"{ROOK} w KQkq - 0 1", f"{ROOK} w K - 0 1"),
    (CHESS, "4k3/8/8/8/8/8/8/R2K3R w KQ - 0 1", "4k3/8/8/8/8/8/8/R2K3R w - - 0 1"),
    (CHESS, f"{ROOK} w AH - 0 1", f"{ROOK} w K - 0 1"),
    (CHESS, f"{ROOK} w K e6 0 1", f"{ROOK} w K - 0 1"),
    (CHESS, f"{ROOK} w K e1 0 1", f"{ROOK} w K - 0 1"),
    (CHESS, "4k3/8/8/8/p7/8/8/4K3 b - b3 0 1", "4k3/8/8/8/p7/8/8/4K3 b - - 0 1"),
    (CHESS, "7k/8/8/3Pp3/8/7p/1P4Kp/8 w - e6 0 40", "7k/8/8/3Pp3/8/7p/1P4Kp/8 w - - 0 40"),
    (CHESS, ROOK, f"{ROOK} w - - 0 1"),
    (CHESS, f"{ROOK} b", f"{ROOK} b - - 0 1"),
    (CHESS, f"{ROOK} b K", f"{ROOK} b K - 0 1"),
    (CHESS, f"{ROOK} b K - 7", f"{ROOK} b K - 7 1"),
    (CHESS, f"{ROOK} b K - 0 0", f"{ROOK} b K - 0 1"),
    (CHESS, f'{ROOK} w K - bm Rh8+; id "WAC.001";', f"{ROOK} w K - 0 1"),
    (CHESS, f"{ROOK} w K - bm Rh8+", f"{ROOK} w K - 0 1"),
    (CHESS, f'{ROOK} w K - c0 "a remark";', f"{ROOK} w K - 0 1"),
    (CHESS, f"{ROOK} w K - 3 9;D1 15", f"{ROOK} w K - 3 9"),
    (CHESS, f"{ARRAY} w KQkq", f"{ARRAY} w KQkq - 0 1"),
    (CHESS960, f"{ROOK} w KQkq - 0 1", f"{ROOK} w H - 0 1"),
    (CHESS960, "4k3/8/8/8/8/8/8/4K1RR w GH - 0 1", "4k3/8/8/8/8/8/8/4K1RR w H - 0 1"),
    (XIANGQI, CHARIOT, f"{CHARIOT} w - - 0 1"),
    (XIANGQI, f"{CHARIOT} b - - bm e9e8;", f"{CHARIOT} b - - 0 1"),
    (SHOGI, KINGS, f"{KINGS} b - 1"),
    (SHOGI, f"{KINGS} w", f"{KINGS} w - 1"),
    (SHOGI, f"{KINGS} w G 5; mate in 3", f"{KINGS} w G 5"),
    (TAK5, STONES, f"{STONES} 1 2"),
    (TAK5, f"{STONES} 2", f"{STONES} 2 2"),
    (TAK5, "x5/x5/x5/x5/2,x4", "x5/x5/x5/x5/2,x4 2 1"),
]
UNREACHABLE = [
    (CHESS, "k7/pp6/8/8/NNNNNNNN/NNNNNNNN/8/4K3 w - - 0 1"),
    (CHESS, "4k3/8/8/8/8/P7/PPPPPPPP/4K3 w - - 0 1"),
    (CHESS, "P3k3/8/8/8/8/8/8/P3K3 w - - 0 1"),
    (CHESS, "k3r3/8/8/b7/8/3n1n2/8/4K3 w - - 0 1"),
    (CHESS, "k7/8/8/8/r3K2r/8/8/8 w - - 0 1"),
    (XIANGQI, "4k4/9/9/9/9/9/9/9/9/RRRK5 w - - 0 1"),
    (XIANGQI, "4k4/9/9/9/9/9/9/9/9/B2KA4 w - - 0 1"),
    (SHOGI, f"{KINGS} b 3R 1"),
    (SHOGI, "4k4/9/9/9/9/P8/P8/9/4K4 b - 1"),
    (SHOGI, "P3k4/9/9/9/9/9/9/9/4K4 b - 1"),
    (TAK5, "1C,1C,x3/x5/x5/x5/2,x4 1 5"),
]


def ask(rules, text):
    """A host and an engine of one dialect, and the `position` line that the host has sent."""
    dialect, word = {XIANGQI: ("ucci", "fen"), SHOGI: ("usi", "sfen"), TAK5: ("tei", "tps")}.get(
        rules, ("uci", "fen")
    )
    greeting = ["id name Unknown", "option name UCI_Chess960 type check default false"]
    rig = Rig(dialect, greeting if dialect == "uci" else None, host=dialect)
    if rules == CHESS960:
        rig.host("setoption name UCI_Chess960 value true")
    rig.host(f"position {word} {text}", "go depth 1")
    told = [line.removesuffix(" moves") for line in rig.sent() if line.startswith("position")]
    return rig, [line.removeprefix(f"position {word} ") for line in told]


@pytest.mark.parametrize(("rules", "text", "whole"), REPAIRED)
def test_a_position_is_repaired_and_played(rules, text, whole):
    rig, told = ask(rules, text)
    assert told == [whole]
    rules = rules_named(rules)
    move = rules.read_text(whole).any_move()
    rig.engine(f"bestmove {move}")
    assert rig.replies()[-1] == f"bestmove {move}"
    repaired = rules.shared(rules.read_text(text))
    assert repaired.is_repaired and repaired.is_reachable() and not repaired.play(move).is_repaired
    assert not rules.read_text(whole).is_repaired


def test_a_double_step_that_nothing_can_take_needs_no_repair():
    assert not rules_named(CHESS).read_text("4k3/8/8/8/4P3/8/8/4K3  b - e3 0 1 ").is_repaired


@pytest.mark.parametrize(("rules", "text"), UNREACHABLE)
def test_a_position_that_no_game_reaches_is_played_but_is_no_canonical_feen(rules, text):
    rig, told = ask(rules, text)
    assert told == [text]
    position = rules_named(rules).read_text(text)
    move = position.any_move()
    rig.engine(f"bestmove {move}")
    assert rig.replies()[-1] == f"bestmove {move}"
    assert not (position.is_repaired or position.is_reachable() or position.play(move).is_reachable())
    with pytest.raises(Illegal, match="impossible"):
        position.rules.read_feen(parse_feen(position.feen()))


def test_such_a_position_reaches_an_engine_that_knows_only_sanki():
    rig = Rig("sei", sei_engine([SANKI]), host="uci")
    rig.host("position fen 4k3/8/8/8/8/P7/PPPPPPPP/4K3 w - - 0 1", "go depth 1")
    assert rig.requests()[-1]["position"] == "4k^3/8/8/8/8/P7/+P+P+P+P+P+P+P+P/4K^3 / W/w"


@pytest.mark.parametrize(
    ("rules", "text", "cause"),
    [
        (CHESS, "8/8/8/8/8/8/8/K7", "king"),
        (CHESS, "4k3/8/8/8/8/8/8/4RK2", "check"),
        (CHESS, f"{ROOK} white", "bad FEN"),
        (CHESS, f"{ROOK} w K - 0 1 h1h2", "bad FEN"),
        (CHESS, f"{ROOK} w K - 0 1 move h1h2", "bad FEN"),
        (SHOGI, f"{KINGS} b 4R 1", "at most 3"),
        (TAK5, f"{STONES} 1 2 c4", "bad TPS"),
        (TAK5, f"1C,{'1' * 22},x3/x5/x5/x5/2,x4 1 30", "more pieces"),
    ],
)
def test_what_cannot_be_played_is_still_refused(rules, text, cause):
    rig, told = ask(rules, text)
    assert not told and cause in rig.replies()[0]


@pytest.mark.parametrize(
    ("rules", "text", "said", "meant"),
    [
        (CHESS, "8/P7/8/8/8/8/8/k3K3 w - - 0 1", "a7a8", "a7a8q"),
        (CHESS, "k3K3/8/8/8/8/8/p7/8 b - - 0 1", "a2a1", "a2a1q"),
        (SHOGI, "4k4/P8/9/9/9/9/9/9/4K4 b - 1", "9b9a", "9b9a+"),
        (SHOGI, "4k4/9/9/P8/9/9/9/9/4K4 b - 1", "9d9c", "9d9c"),
    ],
)
def test_an_engines_promotion_is_completed(rules, text, said, meant):
    rig, _ = ask(rules, text)
    rig.engine(f"bestmove {said}")
    assert rig.replies() == [f"bestmove {meant}"] and len(rig.processes) == 1


def test_a_hosts_promotion_needs_its_letter():
    rig, told = ask(CHESS, "8/P7/8/8/8/8/8/k3K3 w - - 0 1 moves a7a8")
    assert not told and "illegal move 'a7a8'" in rig.replies()[0]
