"""The rules and notations, against published counts, real games and python-chess."""

import random

import chess
import pytest

from bridge.errors import Illegal, Invalid, Unsupported
from bridge.games import game_named, rules_named
from bridge.games.base import Position
from bridge.games.history import MAX_MOVES, Replay
from bridge.games.notation import check_pmn, parse_feen
from tests.support import CHESS, SANKI, SHOGI, TAK5, data, random_game, records, tak_identifiers

TAK = game_named("tak")


def tak(size, halfkomi=0):
    return rules_named(tak_identifiers([(size, halfkomi)])[0])


def perft(position, depth):
    moves = position.legal().values()
    return len(moves) if depth == 1 else sum(perft(position.play(move), depth - 1) for move in moves)


def tak_result(position):
    if not position.ending:
        return None
    letter = position.ending.reason[0].upper()
    return {True: f"{letter}-0", False: f"0-{letter}", None: "1/2-1/2"}[position.ending.first_wins]


@pytest.mark.slow
def test_tak_perft():
    checked = 0
    for case in records("tak/perft.jsonl"):
        position = tak(case["size"]).read_text(case["tps"])
        for depth, count in enumerate(case["counts"], 1):
            if count <= 1_000_000:
                assert perft(position, depth) == count, (case["tps"], depth)
                checked += 1
    assert checked > 60


def test_real_tak_games_replay():
    for game in records("tak/games/index.jsonl"):
        record = TAK.read_record(data(f"tak/games/{game['file']}").read_text())
        history = Replay(TAK.play_word)(tak(int(record.tags["size"]), game["half_komi"]).start, record.words)
        assert history.moves == game["moves"]
        assert history.tip.text() == game["final_tps"]
        assert tak_result(history.tip) == game["board_result"]


@pytest.mark.slow
@pytest.mark.parametrize("identifier", [*(tak(size).id for size in range(3, 9)), SANKI, SHOGI])
def test_both_spellings_round_trip(identifier):
    rules = rules_named(identifier)
    for seed in range(2):
        for position in random_game(rules, seed):
            again = rules.read_feen(parse_feen(position.feen()), position.halfmove, position.ply)
            assert again.text() == position.text() == rules.read_text(position.text()).text()
            for pmn, text in position.legal().items():
                check_pmn(pmn, "")
                assert (position.play(text).pmn, position.play_pmn(pmn).move) == (pmn, text)
            assert position.ending or position.any_move() in position.legal().values()


def test_the_tak_rules_document_is_followed():
    for tps, feen in {
        "x3/x3/x3 1 1": "128/128/128//128/128/128//128/128/128 9Ff/9fF T/t",
        "x3/x3/2,x2 2 1": "128/128/128//128/128/128//f127/128/128 9F/9fF t/T",
        "x2,1/x3/2,x2 1 2": "128/128/F127//128/128/128//f127/128/128 9F/9f T/t",
        "x,1,1/x3/2,2S,x 2 3": "128/F127/F127//128/128/128//f127/s127/128 8F/8f t/T",
    }.items():
        assert tak(3).read_text(tps).feen() == feen
    assert tak(8).start.feen().endswith(" 49F2Cf/49f2cF T/t")
    for stack, moves in {
        "x8/x8/x8/x8/x8/x2,111,x5/x8/x8": {"c3>": "c3A~d3A", "3c3>12": "c3C~e3B", "3c3>21": "c3C~e3C"},
        "x8/x8/x8/x8/x8/x8/x8/11111111,x7": {"5a1+1121": "a1E~a5L", "8a1>2111111": "a1H~h1DW"},
        "x8/x8/x8/x8/x8/x8/x8/x8": {"c3": "F*c3A", "Sc3": "F*c3A=S", "Cc3": "C*c3A"},
    }.items():
        for ptn, pmn in moves.items():
            assert tak(8).read_text(f"{stack} 1 9").play(ptn).pmn == pmn
    assert tak(5).start.play("a1").pmn == "f*a1A"


@pytest.mark.parametrize(
    ("tps", "move", "halfkomi", "result"),
    [
        ("x3/2,21,2/1,x,1 1 4", "b2-", 0, "R-0"),
        ("x3/2,21,2/x3 1 4", "b2-", 0, "0-R"),
        ("1,2,1/2,1,2/2,1,x 1 5", "c1", 1, "F-0"),
        ("1,2,1/2,1,2/2,1,x 1 5", "c1", 2, "1/2-1/2"),
        ("1,2,1/2,1,2/2,1,x 1 5", "Sc1", 1, "0-F"),
    ],
)
def test_tak_endings(tps, move, halfkomi, result):
    assert tak_result(tak(3, halfkomi).read_text(tps).play(move)) == result


def test_tak_identifiers_have_one_spelling():
    assert rules_named("sei-bridge.tak.5x5.komi-1.5/1").halfkomi == -3
    for name in ("5x6", "9x9", "5x5.komi0", "5x5.komi2.0", "5x5.komi02", "5x5.komi-0"):
        assert rules_named(f"sei-bridge.tak.{name}/1") is None


@pytest.mark.parametrize(
    "feen",
    [
        "128/128/128//128/128/128//128/128/128 9Ff/9fF t/T",  # both swap flats with Black to move
        "128/128/128//128/128/128//128/128/128 9F/9f T/t",  # stones missing
        "1F126/128/128//128/128/128//128/128/128 9F/10f T/t",  # a gap
        "SF126/128/128//128/128/128//128/128/128 8F/10f T/t",  # a covered wall
        "+F127/128/128//128/128/128//128/128/128 9F/10f T/t",
        "C127/128/128//128/128/128//128/128/128 10F/10f T/t",
        "128/128/128//128/128/128//128/128/128 9FS/10f T/t",
        "127/127/127//127/127/127//127/127/127 10F/10f T/t",
    ],
)
def test_illegal_tak_positions(feen):
    with pytest.raises(Illegal):
        tak(3).read_feen(parse_feen(feen))


def test_an_empty_board_is_the_start_only_with_the_swap_flats():
    position = tak(3).read_feen(parse_feen("128/128/128//128/128/128//128/128/128 10F/10f T/t"))
    assert position.text() == "x3/x3/x3 1 2"


@pytest.mark.parametrize("written", ["Fc3", "c3'", "C3", "c3!?", "fc3''"])
def test_ptn_as_people_write_it(written):
    assert tak(5).start.play(written).move == "c3"


@pytest.mark.parametrize(
    "move", ["3a1>22", "a1>2", "0a1>", "9a1>", "a1>0", "Sa1>", "2a1", "i1", "x", "3a1>12"]
)
def test_bad_ptn(move):
    with pytest.raises(Illegal):
        tak(5).read_text("x5/x5/x5/x5/2121C,x,2S,x2 1 6").play(move)


def test_another_opening_is_refused():
    with pytest.raises(Unsupported):
        TAK.read_record('[Opening "no-swap"] 1. a1 e5')


def test_sanki_games():
    rules = rules_named(SANKI)
    for game in records("sanki/ww-games.jsonl"):
        position = rules.read_feen(parse_feen(game["start"]))
        assert rules.read_text(game["start_fen"]).feen() == game["start"]
        for uci, pmn, feen in game["plies"]:
            assert position.play(uci).pmn == pmn
            position = position.play_pmn(pmn)
            assert (position.move, position.feen()) == (uci, feen)
        assert (position.ending.reason if position.ending else "ongoing") == game["status"]
        assert position.text().split()[:5] == game["final_fen"].split()[:5]


def test_sanki_vectors():
    never_reached = ("back-rank-mate", "differential-2", "nomove")
    for case in records("sanki/ww-vectors.jsonl"):
        if case["name"].startswith(never_reached):
            with pytest.raises(Illegal):
                rules_named(SANKI).read_feen(parse_feen(case["position"]))
            continue
        position = rules_named(SANKI).read_feen(parse_feen(case["position"]))
        assert (case["uci"] in position.legal().values()) == case["legal"]
        if case["legal"]:
            after = position.play(case["uci"])
            assert (after.feen(), after.ending.reason if after.ending else "ongoing") == (
                case["result"],
                case["status"],
            )


@pytest.mark.slow
def test_chess_agrees_with_python_chess_far_past_the_draws():
    for seed in range(12):
        board = chess.Board()
        for position in random_game(rules_named(CHESS), seed, 700):
            if position.parent:
                board.push_uci(position.move)
            assert position.text() == board.fen()
            assert set(position.legal().values()) == {move.uci() for move in board.legal_moves}
            assert bool(position.ending) == (board.is_checkmate() or board.is_stalemate())


@pytest.mark.parametrize(
    "placement",
    [
        "2b1k3/1b6/8/8/8/8/B7/4KB2",
        "2b1k3/8/8/8/8/8/B7/2B1K3",
        "4k3/8/8/8/8/8/B7/4KB2",
        "1n2k3/8/8/8/8/8/8/4KB2",
    ],
)
def test_insufficient_material(placement):
    fen = f"{placement} w - - 0 1"
    assert bool(rules_named(SANKI).read_text(fen).ending) == chess.Board(fen).is_insufficient_material()


def test_an_en_passant_square_that_cannot_be_used_does_not_hide_a_repetition():
    position = rules_named(SANKI).read_text("4k3/2p5/8/KP5r/8/8/8/8 b - - 0 1").play("c7c5")
    for move in ["a5a4", "e8e7", "a4a5", "e7e8"] * 2:
        position = position.play(move)
    assert position.ending.reason == "repetition"


@pytest.mark.parametrize(
    ("fen", "cause"),
    [
        ("4k3/8/8/8/8/8/8/4RK2 w - - 0 1", "check"),
        ("8/8/8/8/8/8/8/Kk6 w - - 0 1", "check"),
        ("8/8/8/8/8/8/8/K7 w - - 0 1", "king"),
        ("P3k3/8/8/8/8/8/8/4K3 w - - 0 1", "pawn"),
        ("k7/pp6/8/8/NNNNNNNN/NNNNNNNN/8/4K3 w - - 0 1", "16"),
        ("4k3/7/8/8/8/8/8/4K3 w - - 0 1", "8 squares"),
        ("garbage", "bad FEN"),
    ],
)
def test_impossible_chess_positions(fen, cause):
    with pytest.raises(Illegal, match=cause):
        rules_named(CHESS).read_feen(parse_feen(rules_named(CHESS).read_text(fen).feen()))


def test_castling_is_read_in_both_forms():
    position = rules_named(CHESS).read_text("r3k2r/8/8/8/8/8/8/R3K2R w KQkq -")
    assert [position.play(move).move for move in ("e1h1", "e1a1", "E1G1")] == ["e1g1", "e1c1", "e1g1"]


@pytest.mark.slow
def test_shogi_perft():
    assert perft(rules_named(SHOGI).start, 4) == 719_731


def test_the_shogi_rules_document_is_followed():
    position = rules_named(SHOGI).start
    spelled = []
    for move in ("7g7f", "3c3d", "8h2b+", "3a2b", "B*3c"):
        position = position.play(move)
        spelled.append(position.pmn)
    assert spelled == ["c3-c4", "g7-g6", "b2+h8=+B/B", "g9+h8/b", "B*g7"]
    assert position.feen() == "lnsg-k^g1nl/1r5s1/ppppppBpp/6p2/9/2P6/PP1PPPPPP/7R1/LNSGK^GSNL /b s/S"


@pytest.mark.parametrize(
    ("sfen", "move"),
    [
        ("kn7/9/1G7/9/9/9/9/9/4K4 b P 1", "P*9b"),  # mate by a pawn drop
        ("4k4/9/9/9/9/9/P8/9/4K4 b P 1", "P*9e"),
        ("4k4/P8/9/9/9/9/9/9/4K4 b - 1", "9b9a"),
        ("4k4/9/9/9/9/9/P8/9/4K4 b - 1", "9g9f+"),
    ],
)
def test_illegal_shogi_moves(sfen, move):
    with pytest.raises(Illegal):
        rules_named(SHOGI).read_text(sfen).play(move)


@pytest.mark.parametrize(
    "sfen",
    [
        "4k4/9/9/9/9/P8/P8/9/4K4 b - 1",
        "P3k4/9/9/9/9/9/9/9/4K4 b - 1",
        "4k4/4G4/9/9/9/9/9/9/4K4 b - 1",
        "9/9/9/9/9/9/9/9/8P b - 1",
        "4k4/9/9/9/9/9/9/9/4K4 b 3R 1",
    ],
)
def test_impossible_shogi_positions(sfen):
    with pytest.raises(Illegal, match="impossible"):
        rules_named(SHOGI).read_feen(parse_feen(rules_named(SHOGI).read_text(sfen).feen()))


def test_a_continuation_checks_only_the_new_moves():
    played = []
    replay = Replay(lambda position, word: played.append(word) or position.play(word))
    start = rules_named(TAK5).start
    replay(start, ["a1", "e5", "b2"])
    replay(start, ["a1", "e5", "b2", "c3"])
    assert replay(start, ["a1", "e5", "d4"]).moves == ["a1", "e5", "d4"]
    assert replay(start, ["a1"]).pmn == ["f*a1A"]
    assert played == ["a1", "e5", "b2", "c3", "d4"]


def test_a_replay_gives_what_a_new_one_would_whatever_came_before():
    rules, rng = rules_named(TAK5), random.Random(1)
    replay, words = Replay(rules.game.play_word), []
    choices = [file + rank for file in "abcde" for rank in "12345"] + ["x", "2.", "a1 e5", "a1+", ""]

    def outcome(replay, words):
        try:
            history = replay(rules.start, words)
        except Illegal as error:
            return error.path
        return history.start.text(), history.tip.text(), history.moves, history.pmn, history.plies

    lengths = set()
    for _ in range(2000):
        kept = words if rng.random() < 0.9 else words[: rng.randint(0, len(words))]
        tried = kept + rng.sample(choices, rng.randint(0, 2))
        result = outcome(replay, tried)
        assert result == outcome(Replay(rules.game.play_word), tried)
        if not isinstance(result, str):
            words = tried
            lengths.add(result[-1])
    assert max(lengths) > 10


def test_two_moves_in_one_word_are_not_taken_for_the_known_ones():
    replay, start = Replay(Position.play_pmn), rules_named(CHESS).start
    for words in (["e2-e4 e7-e5"], ["e2-e4 e7-e5", "g1-f3"]):
        replay(start, ["e2-e4", "e7-e5"])
        with pytest.raises(Illegal):
            replay(start, words)


def test_a_move_that_only_begins_like_the_last_does_not_extend_the_game():
    rules = rules_named(TAK5)
    replay, opening = Replay(rules.game.play_word), ["a1", "e5", "b2", "c3"]
    placed = replay(rules.start, opening)
    assert replay(rules.start, [*opening, "b2+"]).extends(placed) and placed.extends(placed)
    shogi = rules_named(SHOGI).start
    taken = Replay(rules_named(SHOGI).game.play_word)
    plain, promoted = (taken(shogi, ["7g7f", "3c3d", last]) for last in ("8h2b", "8h2b+"))
    assert not promoted.extends(plain)


def test_history_is_bounded():
    replay, shuffle = Replay(Position.play_pmn), ["g1-f3", "g8-f6", "f3-g1", "f6-g8"]
    assert len(replay(rules_named(CHESS).start, shuffle * (MAX_MOVES // 4)).moves) == MAX_MOVES
    with pytest.raises(Invalid, match="at most"):
        replay(rules_named(CHESS).start, shuffle * MAX_MOVES)


def test_expected_moves_are_not_checked_again_but_only_where_they_were_checked():
    start, played = rules_named(CHESS).start, []
    best = start.play("e2e4")
    replay = Replay(lambda position, word: played.append(word) or position.play(word))
    ponder = best.play("e7e5")
    replay.expect(best, ponder)
    assert replay(start, ["e2e4", "e7e5"]).tip is ponder and played == []
    assert replay(start, ["e2e4", "c7c5"]).tip.parent is best and played == ["c7c5"]
    assert replay(start, ["d2d4", "e7e5"]).tip.parent.move == "d2d4"
    with pytest.raises(Illegal):
        replay(start, ["e7e5"])
