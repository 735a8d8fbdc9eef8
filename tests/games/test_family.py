"""Chess960, Sanki's pairings and xiangqi, against recorded games, python-chess and Fairy-Stockfish."""

import io
import random
import re
import subprocess
import sys

import chess
import chess.pgn
import pytest

from bridge.errors import Illegal, Unsupported
from bridge.games import choose_rules, known_rules, rules_named
from bridge.games.base import Ending, Played
from bridge.games.history import MoreToCheck, Replay
from bridge.games.notation import check_pmn, parse_feen
from tests.support import CHESS, SANKI, SHOGI, TAK5, program, random_game, records
from tests.support.fairy import VARIANTS, fairy_wasm, perft_oracle

CHESS960, XIANGQI = rules_named("sei-bridge.chess960/1"), rules_named("sei-bridge.xiangqi/1")
PAIRINGS = {rules.pairing: rules for rules in rules_named(SANKI).pairings()}


def perft(position, depth):
    moves = position.legal().values()
    return len(moves) if depth == 1 else sum(perft(position.play(move), depth - 1) for move in moves)


def sanki(feen, halfmove=0, ply=1):
    return rules_named(SANKI).read_feen(parse_feen(feen), halfmove, ply)


def after(position, moves):
    for move in moves.split():
        position = position.play(move)
    return position


def status(position):
    return position.ending.reason if position.ending else "ongoing"


@pytest.mark.slow
def test_recorded_games_of_the_mixed_pairings():
    for game in records("sanki/mixed-games.jsonl"):
        position = sanki(game["start"])
        assert position is PAIRINGS[game["name"][:2]].start
        for move, pmn, feen, count in game["plies"]:
            assert len(position.legal()) == count
            assert position.play(move).pmn == pmn
            position = position.play_pmn(pmn)
            assert position.feen() == feen == sanki(feen).feen()
        assert status(position) == game["status"]


@pytest.mark.parametrize(
    ("pairing", "count"),
    list(zip(PAIRINGS, (8902, 9792, 9792, 10850, 11936, 11936, 10729, 11801, 11801), strict=True)),
)
def test_sanki_perft(pairing, count):
    assert perft(PAIRINGS[pairing].start, 3) == count


@pytest.mark.slow
@pytest.mark.parametrize("rules", [*PAIRINGS.values(), CHESS960, XIANGQI], ids=lambda rules: rules.pairing)
def test_every_position_of_a_game_can_be_read_back(rules):
    for position in random_game(rules, 5):
        again = rules.read_feen(parse_feen(position.feen()), position.halfmove, position.ply)
        assert again.text() == position.text() == rules.read_text(position.text()).text()
        assert position.ending or again.legal() == position.legal()
        for pmn, text in position.legal().items():
            check_pmn(pmn, "")
            assert (position.play(text).pmn, position.play_pmn(pmn).move) == (pmn, text)


@pytest.mark.parametrize("rules", [*PAIRINGS.values(), CHESS960, XIANGQI], ids=lambda rules: rules.pairing)
def test_the_positions_for_check(rules):
    assert not after(rules.start, " ".join(rules.quiet_moves())).ending
    assert status(after(rules.start, " ".join(rules.winning_moves()))) == "checkmate"


def test_a_fu_may_not_be_dropped_to_mate_on_a_doubled_file_or_on_the_last_rank():
    position = sanki("k^7/2K^5/8/2B5/8/7F/8/8 F/ J/w")
    drops = {move for move in position.legal().values() if "@" in move}
    assert "F@a6" in drops
    assert not drops & {"F@a7", "F@h5", "F@d8"}
    assert "F@a7" in sanki("k^7/2K^5/8/8/8/7F/8/8 F/ J/w").legal().values()


def test_a_dropped_fu_does_not_step_twice():
    position = after(sanki("k^7/8/8/8/8/8/8/7K^ F/ J/w"), "F@c2 a8a7")
    assert "c2c4" not in position.legal().values()
    assert position.halfmove == 2


def test_a_soldier_takes_en_passant_sideways_even_to_answer_a_check():
    position = after(sanki("7k^/2+p5/3S4/1G^6/8/8/8/8 / w/C"), "c7c6")
    assert position.in_check()
    position = after(sanki("7k^/2+p5/3S4/8/1G^6/8/8/8 / w/C"), "c7c5")
    assert position.legal()["d6~c6"] == "d6c6"
    assert position.play("d6c6").feen() == "7k^/8/2S5/8/1G^6/8/8/8 p/ w/C"
    assert set(position.told_moves().values()) == set(position.legal().values()) - {"d6c6"}


def test_sankis_draws():
    assert status(sanki("k^7/8/8/8/8/8/8/7K^ / J/j")) == "ongoing"
    assert status(sanki("k^7/8/8/8/8/8/8/7K^ f/ W/j")) == "insufficient"
    assert status(sanki("k^7/8/8/8/8/8/8/7K^ /f W/j")) == "ongoing"
    assert status(sanki("k^7/8/8/8/8/8/8/6NK^ / W/j")) == "ongoing"
    assert status(sanki("k^7/8/8/8/8/8/8/7K^ / J/j", 99).play("h1h2")) == "movelimit"
    assert status(sanki("k^7/8/8/8/8/8/8/7K^ / J/j", 0, 600).play("h1h2")) == "movecap"
    sideways = sanki("g^7/8/8/3S4/4s3/8/8/7G^ / C/c")
    assert status(after(sideways, "d5c5 e4f4 c5d5 f4e4 " * 2)) == "repetition"
    # Both rooks are captured and dropped again, twice over.
    exchange = "a1a8 b8a8 h1g1 a8b8 R@a1 R@a8 g1h2 h8h7 h2h1 h7h8 "
    position = after(sanki("rr5k^/8/8/8/8/8/8/R6K^ / J/j"), exchange * 2)
    assert status(position) == "repetition"
    with pytest.raises(Illegal, match="repetition"):
        position.play("h1g1")


@pytest.mark.parametrize(
    "feen",
    [
        "k^7/8/8/8/8/8/8/6QK^ / J/w",  # a queen in ōgi
        "k^7/8/8/8/8/8/8/7K^ P/ W/w",  # a hand that could be dropped
        "k^7/8/8/8/8/8/8/7K^ T/ J/j",
        "k^6F/8/8/8/8/8/8/7K^ / J/j",
        "g^7/8/8/8/8/8/8/K^7 / c/W",  # facing a general
        "k^7/8/8/8/8/+F7/8/7K^ / J/j",
    ],
)
def test_impossible_sanki_positions(feen):
    with pytest.raises(Illegal):
        sanki(feen)


def test_a_pairing_that_sanki_lacks():
    with pytest.raises(Unsupported, match="WX"):
        sanki("k^7/8/8/8/8/8/8/7K^ / W/x")


@pytest.mark.parametrize(
    "fen",
    [
        "k3r3/8/8/b7/8/3n1n2/8/4K3 w - - 0 1",
        "k7/8/8/8/r3K2r/8/8/8 w - - 0 1",
    ],
)
def test_impossible_checks(fen):
    assert chess.Board(fen).status() == chess.STATUS_IMPOSSIBLE_CHECK or len(chess.Board(fen).checkers()) > 2
    with pytest.raises(Illegal, match="check"):
        sanki(rules_named(CHESS).read_text(fen).feen())


def test_castling_rights_as_files_in_standard_chess():
    rules = rules_named(CHESS)
    assert rules.shared(rules.read_text(chess.STARTING_FEN.replace("KQkq", "AHah"))) is rules.start
    with pytest.raises(Illegal, match="Chess960"):
        rules.read_text("4k3/8/8/8/8/8/8/1R2K3 w B - 0 1")


def test_chess960_agrees_with_python_chess():
    castlings = 0
    for seed in range(25):
        rng = random.Random(seed)
        position = CHESS960.opening(rng)
        board = chess.Board(position.text(), chess960=True)
        assert board.chess960_pos() is not None
        while not position.ending and position.ply < 90:
            legal = position.legal()
            assert sorted(legal.values()) == sorted(move.uci() for move in board.legal_moves)
            assert position.text() == board.shredder_fen() == CHESS960.read_text(board.fen()).text()
            special = [pmn for pmn in legal if "~" in pmn]
            others = [pmn for pmn in legal if board.piece_type_at(chess.parse_square(pmn[:2])) not in (4, 6)]
            position = position.play_pmn(rng.choice(special or others or list(legal)))
            castlings += board.is_castling(chess.Move.from_uci(position.move))
            board.push_uci(position.move)
    assert castlings > 20


@pytest.mark.parametrize(
    ("rank", "right", "move", "pmn", "result"),
    [
        ("RK6", "A", "b1a1", "b1~c1", "2KR4"),
        ("6KR", "H", "g1h1", "h1~f1", "5RK1"),
        ("4KR2", "F", "e1f1", "e1~g1", "5RK1"),
        ("5KR1", "G", "f1g1", "f1~g1", "5RK1"),
        ("5RKR", "H", "g1h1", None, None),
        ("rR2K3", "B", "e1b1", None, None),
        ("qRK5", "B", "c1b1", None, None),
    ],
)
def test_chess960_castling(rank, right, move, pmn, result):
    position = CHESS960.read_text(f"4k3/8/8/8/8/8/8/{rank} w {right} -")
    assert {text: pmn for pmn, text in position.legal().items()}.get(move) == pmn
    assert ("+R" in position.feen()) == bool(pmn)
    if pmn:
        assert position.play_pmn(pmn).text() == f"4k3/8/8/8/8/8/8/{result} b - - 1 1"


@pytest.mark.parametrize(
    ("rules", "fen", "count"),
    [
        (CHESS960, "bqnb1rkr/pp3ppp/3ppn2/2p5/5P2/P2P4/NPP1P1PP/BQ1BNRKR w HFhf - 2 9", 12189),
        (CHESS960, "r5kr/8/8/8/8/8/8/R5KR w HAha - 0 1", 11069),
        (CHESS960, "1r3kr1/8/8/8/8/8/8/2RKR3 w ECgb - 0 1", 10239),
        (CHESS960, "rr2k3/8/8/8/8/8/8/4K1RR w Gb - 0 1", 9897),
        (rules_named(CHESS), "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -", 97862),
        (rules_named(CHESS), "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - -", 2812),
        (XIANGQI, XIANGQI.start_text(), 79666),
        (XIANGQI, "r1ba1a3/4kn3/2n1b4/pNp1p1p1p/4c4/6P2/P1P2R2P/1CcC5/9/2BAKAB2 w", 43929),
        (XIANGQI, "1ceak4/9/h2a5/2p1p3p/5cp2/2h2H3/6PCP/3AE4/2C6/3A1K1H1 r", 8620),
        (XIANGQI, "4k4/9/9/9/4N4/9/2p6/9/9/4K4 w - - 0 1", 138),
    ],
)
def test_published_perft(rules, fen, count):
    assert perft(rules.read_text(fen), 3) == count


def test_the_xiangqi_rules_page_is_followed():
    assert XIANGQI.start.feen() == "rheag^aehr/9/1c5c1/p1p1p1p1p/9/9/P1P1P1P1P/1C5C1/9/RHEAG^AEHR / X/x"
    position = XIANGQI.start.play_pmn("h3+h10")
    assert position.move == "h2h9"
    assert position.feen() == "rheag^aeCr/9/1c5c1/p1p1p1p1p/9/9/P1P1P1P1P/1C7/9/RHEAG^AEHR h/ x/X"
    assert XIANGQI.read_text("R3k4/R8/9/9/9/9/9/9/9/3K5 b").ending == Ending("checkmate", True)
    assert XIANGQI.read_text("3k5/R8/9/9/9/9/9/9/9/4K4 b").ending == Ending("stalemate", True)


@pytest.mark.parametrize(
    "rank", ["4K4", "K8", "3KA4", "B2K5", "P2K5", "RRRK5", "9", "3K4"], ids=lambda rank: rank
)
def test_impossible_xiangqi_positions(rank):
    with pytest.raises(Illegal, match="impossible"):
        XIANGQI.read_feen(parse_feen(XIANGQI.read_text(f"4k4/9/9/9/9/9/9/9/9/{rank} w").feen()))


def test_xiangqi_agrees_with_fairy_stockfish():
    with perft_oracle([program("fairy-stockfish")], "UCI_Variant value xiangqi") as oracle:
        for position in (position for seed in range(6) for position in random_game(XIANGQI, seed)):
            moves = oracle(f"position fen {position.text()}")
            theirs = {re.sub(r"\d+", lambda rank: str(int(rank[0]) - 1), move) for move in moves}
            assert set(position.legal().values()) == theirs


@pytest.mark.slow
def test_the_pairings_agree_with_fairy_stockfish_but_for_the_listed_differences():
    with perft_oracle(fairy_wasm(), f"VariantPath value {VARIANTS}") as oracle:
        for rules in PAIRINGS.values():
            assert sum(oracle("position startpos", 3, rules.variant).values()) == perft(rules.start, 3)
            for position in (position for seed in range(3) for position in random_game(rules, seed)):
                if position.draw:
                    continue
                moves, start, told = [], position, position.told_from() or position
                while start is not told:
                    moves, start = [start.move, *moves], start.parent
                theirs = set(oracle(f"position fen {start.text()} moves {' '.join(moves)}"))
                ours = position.told_moves()
                if ours is None:
                    assert theirs == set(position.legal().values())
                else:
                    assert theirs >= set(ours.values())
                    assert all(
                        re.fullmatch(r"F@..|.2.4|.7.5|.6.6|.3.3", move)
                        for move in theirs - set(ours.values())
                    )


def test_a_chess960_record_is_read_by_python_chess():
    rng = random.Random(1)
    positions = [CHESS960.opening(rng)]
    while len(positions) < 150 and (legal := positions[-1].legal()):
        positions.append(positions[-1].play_pmn(rng.choice([m for m in legal if "~" in m] or list(legal))))
    text = CHESS960.game.write_record(Played(("A", "B"), 1, positions, Ending("time", True)))
    game = chess.pgn.read_game(io.StringIO(text))
    assert not game.errors
    assert game.end().board().shredder_fen() == positions[-1].text()


def test_a_null_move_starts_the_history_anew():
    rules = rules_named(TAK5)
    replay = Replay(rules.game.play_word)
    history = replay(rules.start, ["a1", "e5", "b2", "x", "c3"])
    assert (history.start.text(), history.moves) == ("x4,1/x5/x5/x,1,x3/2,x4 1 3", ["c3"])
    assert history.start.parent is None
    history = replay(rules.start, ["a1", "e5", "b2", "c3"])
    assert history.start is rules.start
    assert history.moves == ["a1", "e5", "b2", "c3"]


@pytest.mark.parametrize("identifier", [CHESS, SANKI, SHOGI, TAK5, XIANGQI.id])
def test_passing(identifier):
    rules = rules_named(identifier)
    position = after(rules.start, " ".join(rules.quiet_moves()))
    passed = position.passed()
    assert (passed.cells(), passed.first, passed.parent) == (position.cells(), not position.first, None)
    assert passed.legal() == rules.read_text(passed.text()).legal()
    with pytest.raises(Illegal):
        after(rules.start, " ".join(rules.winning_moves())).passed()


def test_a_history_is_checked_in_slices():
    played, start, words = [], rules_named(CHESS).start, ["g1f3", "g8f6", "f3g1", "f6g8"] * 250
    replay = Replay(lambda position, word: played.append(word) or position.play(word))
    for checked in (400, 800):
        with pytest.raises(MoreToCheck):
            replay(start, words, in_slices=True)
        assert len(played) == checked
    assert replay(start, words, in_slices=True).moves == words == played


def test_a_shogi_problem_has_one_king():
    position = rules_named(SHOGI).read_text("4k4/9/4P4/9/9/9/9/9/9 b G2r2b3g4s4n4l17p 1")
    assert position.rules.read_feen(parse_feen(position.feen())).text() == position.text()
    assert position.play("G*5b").ending == Ending("checkmate", True)
    assert not after(position, "G*4c 5a6a").ending


def test_tak_reserves_are_what_a_position_adds_up_to():
    rules = rules_named("sei-bridge.tak.6x6.komi2.reserves/1")
    board = rules.start.feen().split()[0]
    position = rules.read_feen(parse_feen(f"{board} 29FCf/24fF T/t"))
    assert position is position.rules.start
    assert position.rules.counts() == {"flats1": 30, "flats2": 25, "caps1": 1, "caps2": 0}
    assert "Cc3" not in after(position, "a1 a2 b1").legal().values()
    with pytest.raises(Illegal, match="127"):
        rules.read_feen(parse_feen(f"{board} 99Ff/99fF T/t"))
    with pytest.raises(Illegal):
        rules_named("sei-bridge.tak.6x6/1").read_feen(parse_feen(position.feen()))
    few = choose_rules([rules], {"flats": "2", "caps": "0"})
    assert after(few.start, "a1 a2 b1").ending == Ending("flats", False)


def test_a_user_chooses_among_the_rules_offered():
    offered = known_rules({CHESS: ["WW"], SANKI: ["WW", "JC"], CHESS960.id: ["WW"]})
    assert choose_rules(offered, {}) is PAIRINGS["WW"]
    assert choose_rules(offered, {"pairing": "jc"}) is PAIRINGS["JC"]
    assert choose_rules(offered, {"variant": "chess960"}) is CHESS960
    assert choose_rules([*offered, XIANGQI], {"variant": "xiangqi"}) is XIANGQI
    assert choose_rules([XIANGQI], {"variant": "chess"}) is None
    assert choose_rules(offered, {"pairing": "CJ"}) is choose_rules(offered, {"size": "5"}) is None


def test_shipped_games_do_not_look_for_plug_ins():
    code = "import sys, bridge.games as g; g.rules_named('sei-bridge.xiangqi/1'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "bridge.games.xiangqi" in loaded
    assert "importlib.metadata" not in loaded
