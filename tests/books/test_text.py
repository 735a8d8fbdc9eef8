"""Text books: each game's records, and rows, as people save them."""

import importlib.util
import os
import random
import re
from collections import Counter

import chess
import chess.pgn
import pytest

from bridge.books import open_book
from bridge.books.text import MAX_MIB
from bridge.errors import ConfigError
from bridge.games import game_named, rules_named
from bridge.games.base import Ending, Played
from tests.books.support import after, listed, prepared, read, saved, tree
from tests.support import CHESS, CHESS960, ROOT, SANKI, SHOGI, TAK5, XIANGQI, data, random_game, records

TAK = game_named("tak")
PAIRINGS = {rules.pairing: rules for rules in rules_named(SANKI).pairings()}

CHESS_TREE = {"e2e4": 2, "e2e4 e7e5": 1, "e2e4 e7e5 g1f3": 1, "e2e4 c7c5": 1, "d2d4": 1, "d2d4 d7d5": 1}
CHESS_BOOKS = {
    "rows": "e2e4 e7e5 g1f3\ne2e4 c7c5\nd2d4 d7d5\n",
    "san": "e4 e5 Nf3\ne4 c5\nd4 d5",
    "numbered": "1. e4 e5 2. Nf3\n1.e4 c5\n1.d4 1...d5\n",
    "numbers without dots": "1 e4 e5 2 Nf3\n1 e4 c5\n1 d4 d5\n",
    "one line": "1. e4 e5 2. Nf3 * 1. e4 c5 1-0 1. d4 d5 ½-½",
    "a move a line": "1. e4 e5\n2. Nf3\n\n1. e4 c5\n\n1. d4\n1... d5\n",
    "spacing": "\n\n  e4\te5\u00a0 Nf3  \n\n \ne4, c5\nd4 d5\n\n\x1a",
    "case": "E2E4 E7E5 NF3\ne4 C5\nD4 d5",
    "lowercase": "e4 e5 nf3\ne4 c5\nd4 d5",
    "long": "e2-e4 e7-e5 Ng1-f3\ne2-e4 c7-c5\nd2-d4 d7-d5",
    "figurines": "e4 e5 ♘f3\ne4 c5\nd4 d5",
    "comments": "# Mine {\ne4 e5 Nf3 # the usual (\n% {\ne4 c5 ; sharp {\n// closed\nd4 {quiet; # (} d5",
    "annotations": "e4! e5?! Nf3$1 +/-\ne4 $14 c5!? =\nd4 ± d5 +-",
    "null moves": "e4 e5 Nf3 -- Nxe5\ne4 c5 Z0 d5\nd2d4 d7d5 0000 e7e5",
    "joined files": "e4 e5 Nf3\n\ufeff# more\n\ufeffe4 c5\nd4 d5",
    "commands": "position startpos moves e2e4 e7e5 g1f3\nstartpos moves e2e4 c7c5\nposition startpos\n"
    f"position fen {chess.STARTING_FEN} moves d2d4\n"
    "rnbqkbnr/pppppppp/8/8/3P4/8/PPP1PPPP/RNBQKBNR b KQkq d3 0 1 moves d7d5",
    "pgn": """[Event "A (rapid) {game}; \\"one\\" [1]"]
[Result "1-0"]

{Before
[%clk 1:00] 1. a3 (
the game} 1. e4 {best} 1. ... e5 (1... e6 2. d4 (2. d3 {a ) here}
d5) d5) (1... c6) 2.
Nf3 1-0

[Event "No moves"]
[FEN "4k3/8/8/8/8/8/8/4K3 w - - 0 1"]

[Event "?"] [Variant "Standard"] 1. e4
c5 [Event "?"]
[Result "*"]
1. d4

d5 *
""",
}


@pytest.mark.parametrize("name", ["book.txt", "book.pgn"])
@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
@pytest.mark.parametrize("kind", CHESS_BOOKS)
def test_a_book_as_people_save_it_reads_like_a_clean_one(tmp_path, kind, mark, newline, name):
    book = prepared(tmp_path, mark + CHESS_BOOKS[kind].replace("\n", newline), CHESS, name)
    assert tree(book, after(CHESS)) == CHESS_TREE


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("book.txt", "1. e4 e5 2. Nf3\ne4 c5\nd4 d5"),
        ("book.PGN", "1. e4\ne5 2.\nNf3\n\n1. e4\nc5 1. d4 d5"),
        ("book.pgn", '[White "Réti"]\ne4 e5\nNf3\n[White "?"]\ne4\nc5 *\nd4 d5'.encode("latin-1")),
    ],
)
def test_a_game_may_be_wrapped_but_a_row_ends_with_its_line(tmp_path, name, text):
    assert tree(prepared(tmp_path, text, CHESS, name), after(CHESS)) == CHESS_TREE


@pytest.mark.parametrize(
    ("rules", "text", "lines"),
    [
        (TAK5, "a1 e5 Cc3 \nA1 E5 Fc3'!\n1. a1 e5 2. cc3 0-0", ["a1 e5 Cc3", "a1 e5 c3", "a1 e5 Cc3"]),
        (TAK5, '[Size “5”]\n1. a1 e5 {x}\n2. 1e5<1 R-0\n\n[Size "5"]\n1. a4', ["a1 e5 e5<", "a4"]),
        (
            SHOGI,
            "position startpos moves 7g7f 3c3d resign\nstartpos moves 2g2f\n7g7f",
            ["7g7f 3c3d", "2g2f", "7g7f"],
        ),
        (XIANGQI, "1. H2-E2 H9-G7\nh2e2 b9c7 1-0", ["h2e2 h9g7", "h2e2 b9c7"]),
    ],
)
def test_the_spellings_of_each_game(tmp_path, rules, text, lines):
    moves = [line.split() for line in lines]
    expected = Counter(" ".join(line[: count + 1]) for line in moves for count in range(len(line)))
    assert tree(prepared(tmp_path, text, rules), after(rules)) == expected


@pytest.mark.parametrize(
    ("rules", "one", "other", "move"),
    [
        (CHESS, "e2e4 e7e6 d2d4", "d2d4 e7e6 e2e4", "d7d5"),
        (CHESS, "e2e4", "g1f3 g8f6 f3g1 f6g8 e2e4", "e7e5"),
        (SHOGI, "7g7f 3c3d 2g2f", "2g2f 3c3d 7g7f", "8c8d"),
        (TAK5, "a1 e5 c3 b2 d3", "a1 e5 d3 b2 c3", "Cc2"),
        (XIANGQI, "h2e2 h9g7 b0c2", "b0c2 h9g7 h2e2", "i9h9"),
    ],
)
def test_transpositions_count_and_their_weights_add_up(tmp_path, rules, one, other, move):
    assert listed(prepared(tmp_path, f"{one} {move}", rules), after(rules, other)) == {move: 1}
    book = prepared(tmp_path, f"{one} {move}\n{other} {move}\n{one} {move}", rules)
    position = after(rules, one)
    for same in (position, after(rules, other), position.rules.read_text(position.text())):
        assert listed(book, same) == {move: 3}
    assert book.moves(position)[0][0].parent is position


@pytest.mark.parametrize(
    ("line", "other"),
    [
        ("e2e4 e7e5 g1f3", "e2e4 e7e5 e1e2 e8e7 e2e1 e7e8"),
        ("e2e4 a7a6 e4e5 d7d5 g1f3", "e2e4 d7d5 e4e5 a7a6"),
        ("e2e4 e7e5 g1f3", "e2e3 e7e5 e3e4"),
    ],
)
def test_other_rights_or_another_turn_are_another_position(tmp_path, line, other):
    assert listed(prepared(tmp_path, line, CHESS), after(CHESS, other)) == {}


def test_only_the_wanted_plies_are_read(tmp_path):
    book = open_book(saved(tmp_path, "1. e4 {x} e5 2. Nf3 nonsense"))
    assert tree(read(book, CHESS, 2), after(CHESS)) == {"e2e4": 1, "e2e4 e7e5": 1}
    assert tree(read(book, CHESS, 0), after(CHESS)) == {}
    with pytest.raises(ConfigError, match="nonsense"):
        read(book, CHESS, 4)


def test_a_book_is_read_once_for_all_the_rules_that_share_it(tmp_path):
    for text, played in {
        "e2e4": [rules_named(CHESS), rules_named(CHESS960), rules_named(SANKI)],
        "a1": [TAK.board(5, 0), TAK.board(5, 4), TAK.board(5, 0).stand_in, TAK.board(5, 1, True)],
    }.items():
        read(book := open_book(saved(tmp_path, text)), played[0])
        (tmp_path / "book.txt").unlink()
        for rules in played:
            assert listed(read(book, rules), rules.start) == {text: 1}


EVERY = [*PAIRINGS.values(), *map(rules_named, (CHESS, CHESS960, XIANGQI, SHOGI, TAK5)), TAK.board(6, 4)]
EVERY.append(TAK.board(5, 0, True).with_reserves(((25, 2), (24, 3))))


@pytest.mark.parametrize("rules", EVERY, ids=repr)
def test_the_records_that_play_writes_are_books(tmp_path, rules):
    games = []
    for seed in range(3):
        rng = random.Random(seed)
        games.append([rules.opening(rng)])
        while len(games[-1]) < 160 and not games[-1][-1].ending:
            games[-1].append(games[-1][-1].play(rng.choice(list(games[-1][-1].legal().values()))))
    played = (Played(("A {", "B ("), 1, game, Ending("time", True)) for game in games)
    book = prepared(tmp_path, "".join(map(rules.game.write_record, played)), rules, f"a{rules.game.suffix}")
    expected = {}
    for reached in (reached for game in games for reached in game[1:]):
        expected.setdefault(reached.parent.feen(), Counter())[reached.move] += 1
    for position in (position for game in games for position in game):
        assert listed(book, position) == expected.get(position.feen(), {})


def test_the_san_of_python_chess_in_chess960(tmp_path):
    castled = 0
    for seed in range(12):
        rng = random.Random(seed)
        board = chess.Board.from_chess960_pos(rng.randrange(960))
        position = rules_named(CHESS960).read_text(board.fen())
        while board.ply() < 40 and (moves := sorted(board.legal_moves, key=str)):
            castling = list(filter(board.is_castling, moves))
            castled += bool(castling)
            board.push(rng.choice(castling or moves))
        book = prepared(tmp_path, str(chess.pgn.Game.from_board(board)), CHESS960, "book.pgn")
        for move in board.move_stack:
            assert move.uci() in listed(book, position)
            position = position.play(move.uci())
    assert castled


@pytest.mark.parametrize(
    ("word", "move"),
    [("bxc3", "b2c3"), ("Bxc3", "d2c3"), ("B2c3", "d2c3"), ("bf4", "d2f4"), ("0-0", "e1g1"), ("o-o", "e1g1")]
    + [(word, "e5d6") for word in ("exd6e.p.", "exd6 e.p.", "ed6")]
    + [(word, "a7a8n") for word in ("a8=N", "a8N", "a8=n", "A7A8N")],
)
def test_the_ways_to_write_a_chess_move(tmp_path, word, move):
    fen = "4k3/P7/8/3pP3/8/2p5/1P1B4/4K2R w K d6 0 30"
    book = prepared(tmp_path, f'[FEN "{fen}"]\n30. {word}', CHESS)
    assert listed(book, rules_named(CHESS).read_text(fen)) == {move: 1}


def test_real_games_of_tak_in_one_file_of_several_sizes(tmp_path):
    games = records("tak/games/index.jsonl")
    text = "\n".join(data(f"tak/games/{game['file']}").read_text() for game in games)
    file = open_book(saved(tmp_path, text, "games.ptn"))
    for game in games:
        rules = TAK.board(game["size"], game["half_komi"])
        book, position = read(file, rules), rules.start
        assert listed(book, position) == Counter(g["moves"][0] for g in games if g["size"] == rules.size)
        for move in game["moves"]:
            position = position.play(move)
            assert position.move in listed(book, position.parent)


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        ("a1 e5 c3\na1 b2 c3\na1 e1", {3: 0, 5: 3, 6: 0}),
        ("a1 f6 c3\na1 a6\na1 e5 c3", {5: 0, 6: 3, 7: 0}),
        ("a1 b2 c3", {3: 1, 5: 1, 6: 1}),
        ('[Size "6"]\na1 e5 c3\n1. a1 b2 1-0\na1 c3', {5: 0, 6: 3}),
        ('[Size "5"]\na1 b2\n[Size "6"]\na1 b2\na1 c3', {5: 1, 6: 2, 7: 0}),
    ],
)
def test_a_tak_book_is_for_one_size(tmp_path, text, sizes):
    book = open_book(saved(tmp_path, text))
    for size, weight in [*sizes.items()] * 2:
        rules = TAK.board(size, 0)
        assert listed(read(book, rules), rules.start).get("a1", 0) == weight


def test_a_move_that_the_reserves_do_not_allow_is_left_out(tmp_path):
    rules = TAK.board(5, 0, True).with_reserves(((21, 0), (21, 0)))
    assert listed(prepared(tmp_path, "a1 e5 Cc3\na1 e5 c3", rules), after(rules, "a1 e5")) == {"c3": 1}


def test_set_up_positions_of_tak_and_shogi(tmp_path):
    tps, sfen = "x5/x5/x2,1,x2/x5/2,x3,1 2 2", after(SHOGI, "7g7f").text()
    for rules, start, text, move in [
        (TAK5, tps, f'[TPS "{tps}"]\n2. -- b2', "b2"),
        (TAK5, tps, f"position tps {tps} moves b2", "b2"),
        (SHOGI, sfen, f"position sfen {sfen} moves 3c3d", "3c3d"),
        (SHOGI, sfen, f"sfen {sfen} moves 3c3d", "3c3d"),
    ]:
        assert listed(prepared(tmp_path, text, rules), rules_named(rules).read_text(start)) == {move: 1}


def test_each_pairing_of_sanki_has_its_own_openings(tmp_path):
    book = open_book(saved(tmp_path, 'e4 e5\n[Variant "sanki-wj"]\nd2d4 d7d5\nc2c4'))
    for pairing, rules in PAIRINGS.items():
        expected = {"WW": {"e2e4": 1}, "WJ": {"c2c4": 1, "d2d4": 1}}
        assert listed(read(book, rules), rules.start) == expected.get(pairing, {})


def test_a_plug_in_has_books_for_free(tmp_path):
    spec = importlib.util.spec_from_file_location("tictactoe", ROOT / "docs/examples/tictactoe/tictactoe.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    rules = module.RULES
    record = rules.game.write_record(Played(("A", "B"), 1, list(random_game(rules, 1)), Ending("", None)))
    book = prepared(tmp_path, f"1. B2 a1 2. c3! a3\nposition ....X.... moves c1\n{record}", rules)
    assert listed(book, after(rules, "c3 a1 b2")) == {"a3": 1}
    assert listed(book, after(rules, "b2")) == {"a1": 1, "c1": 1}
    assert sum(listed(book, rules.start).values()) == 2
    assert "line 2: illegal move 'b2'" in prepared(tmp_path, "b2\nb2 b2", rules).warnings[0]


@pytest.mark.parametrize(
    ("rules", "text", "message"),
    [
        (CHESS, "e4 e5\n\ne4 e4\na3 a3", "line 3: illegal move 'e4'"),
        (CHESS, '[Event "?"]\n\n1. e4 {a\nb} e5\n2. Ke3 *', "line 1: illegal move 'Ke3'"),
        (CHESS, "Nf3 a6 d4 a5 Nd2", "line 1: illegal move 'Nd2': it could be b1d2 or f3d2"),
        (CHESS, "e4 d5 d5", "line 1: illegal move 'd5'"),
        (CHESS, "a3 c5 b4 a6 Bxc5", "line 1: illegal move 'Bxc5'"),
        (CHESS, "e4 e5 O-O", "line 1: illegal move 'O-O'"),
        (CHESS, "e4 e5) Nf3", "line 1: illegal move ')'"),
        (CHESS, 'e4\n[Event "?"]\n[Variant "Atomic"]\n1. e4', "line 2: the variant 'Atomic' is not"),
        (CHESS, "e4\nposition fen 8/8 w moves e2e4", "line 2: bad FEN"),
        (CHESS, "# Tak\na1 e5", "line 2: illegal move 'a1'; the book has no usable opening for chess"),
        (CHESS, "position startpos moves 2h5h", "line 1: illegal move '2h5h'"),
        (CHESS, "e4 Springer", "line 1: illegal move 'Springer': expected a move such as Nf3"),
        (CHESS, f"# only positions\n{chess.STARTING_FEN}\n", "the book has no moves"),
        (TAK5, "a1 e5\na1 f5", "line 2: illegal move 'f5'"),
        (TAK5, '[Event "?"]\n1. c4 c6\n2. Nf3', "line 1: illegal move 'Nf3'"),
        (TAK5, '[Size "9"]\n1. a1', "line 1: Tak has no board of size 9"),
        (TAK5, '[Size "five"]\n1. a1', "line 1: bad Size tag"),
        (TAK5, '[Caps "two"]\n1. a1', "line 1: bad Caps tag"),
        (TAK5, '[Opening "no-swap"]\n1. a1', "line 1: only the opening swap"),
        (SHOGI, "\ne2e4", "line 2: illegal move 'e2e4'"),
        (XIANGQI, "1. e4 e5", "line 1: illegal move 'e4'"),
    ],
)
def test_a_mistake_is_named_with_the_line_of_its_opening(tmp_path, rules, text, message):
    try:
        (said,) = prepared(tmp_path, text, rules).warnings
    except ConfigError as error:
        said = str(error)
    assert "book.txt" in said and message in said


@pytest.mark.parametrize("before", ["", "e4 e5\n" * 2])
@pytest.mark.parametrize(
    ("end", "what"),
    [("1. d4 {a\nb", "comment"), ("1. d4 (1. e4\nd5", "variation"), ('[Event "Wijk\n1. d4', "tag")],
)
def test_a_text_that_is_cut_short_loses_only_its_last_opening(tmp_path, before, end, what):
    if not before:
        with pytest.raises(ConfigError, match=f"line 1: a {what} is not closed; the book has no usable"):
            prepared(tmp_path, end, CHESS, "book.pgn")
        return
    book = prepared(tmp_path, before + end, CHESS, "book.pgn")
    assert listed(book, after(CHESS)) == {"e2e4": 2}
    assert book.warnings == [
        f"skipped 1 of the 3 openings in book.pgn; the first begins on line 3: a {what} is not closed"
    ]


@pytest.mark.parametrize("opened", ["{", "("])
@pytest.mark.parametrize(
    ("rules", "bad", "good", "move"),
    [
        (CHESS, '[Event "1"]\n1. e4 @ *\n', '[Event "2"]\n1. d4 {x} (1. c4) *\n', "d2d4"),
        (TAK5, '[Size "5"]\n1. a1 @\n\n', '[Size "5"]\n1. b1 {x}\n\n', "b1"),
        (CHESS, "e4 @the usual\n", "d4 d5\n", "d2d4"),
    ],
)
def test_an_open_comment_or_variation_does_not_swallow_the_next_games(
    tmp_path, opened, rules, bad, good, move
):
    book = prepared(tmp_path, good + bad.replace("@", opened) + good * 3, rules)
    assert listed(book, after(rules)) == {move: 4}
    assert re.fullmatch(r"skipped 1 of the 5 .*: a \w+ is not closed", *book.warnings)


def test_one_bad_record_costs_that_record(tmp_path):
    games = ["1. e4 e5", '[Variant "Atomic"]\n1. c4', "1. e4 e6 2. Ke3", "1. a3 a3", "1. e4 e6 2. d4"]
    book = prepared(tmp_path, "".join(f'[Event "?"]\n{game} *\n' for game in games), CHESS, "book.pgn")
    assert tree(book, after(CHESS)) == {"e2e4": 2, "e2e4 e7e5": 1, "e2e4 e7e6": 1, "e2e4 e7e6 d2d4": 1}
    (warning,) = book.warnings
    assert warning.startswith(
        "skipped 3 of the 5 openings in book.pgn; the first begins on line 3: the variant"
    )


@pytest.mark.parametrize(
    ("rules", "text", "move"),
    [
        *(
            (SHOGI, f"position startpos moves 7g7f {end}", "7g7f")
            for end in ("rep_draw", "draw", "timeout", "break")
        ),
        (CHESS, '[Result "0-0"]\n\n0-0\n\n[Result "*"]\n\n1. e4 *', "e2e4"),
        (CHESS, "1. e4 {\u8a31}".encode() + b" {\xa4} is one character of Big5} *", "e2e4"),
        (CHESS, "1. e4 {caf\xe9} {au lait} *".encode("latin-1"), "e2e4"),
        (CHESS, "e4\r\n".encode("utf-16"), "e2e4"),
    ],
)
def test_what_real_records_end_with_is_no_mistake(tmp_path, rules, text, move):
    book = prepared(tmp_path, text, rules)
    assert (tree(book, after(rules)), book.warnings) == ({move: 1}, [])


@pytest.mark.parametrize("name", ["book.txt", "book.ptn"])
@pytest.mark.parametrize("result", ["", " 1-0"])
@pytest.mark.parametrize(
    "branches",
    [
        "{2w1}\n2. e3 b4\n3. b3\n\n{2w1/3w1}\n3. d2",
        "{3w1}\n3. b2",
        "{1b1}\n1. -- e1\n2. b2\n\n{1w1}\n1. b1 b5",
        "{my line}\n2. -- b4\n\n{another}\n2. e3",
        "{my line}\n1. -- e1",
    ],
)
def test_the_branches_of_ptn_ninja_are_skipped(tmp_path, name, result, branches):
    text = f'[Size "5"]\n\n1. a1 e5\n2. c3 c2\n3. d3{result}\n\n{branches}\n\n[Size "5"]\n\n1. a2'
    book = prepared(tmp_path, text, TAK5, name)
    main = ["a1", "a1 e5", "a1 e5 c3", "a1 e5 c3 c2", "a1 e5 c3 c2 d3"]
    assert (tree(book, after(TAK5)), book.warnings) == (dict.fromkeys([*main, "a2"], 1), [])


def test_a_comment_on_a_line_of_its_own_is_no_branch(tmp_path):
    text = "{first}\n1. a1 e5\n\n{the centre}\n2. c3\n{reply}\n2... c2\n\n{second}\n1. a2"
    lines = tree(prepared(tmp_path, text, TAK5, "book.ptn"), after(TAK5))
    assert set(lines) == {"a1", "a1 e5", "a1 e5 c3", "a1 e5 c3 c2", "a2"}


def images(move):
    """A move of 5x5 Tak in each of the eight orientations."""
    turn = str.maketrans("abcde12345>+<-", "12345edcba+<->")
    mirror = str.maketrans("abcde<>", "edcba><")
    prefix, square, way, drops = re.fullmatch(r"(.?)([a-e][1-5])(\W?)(\d*)", move).groups()
    for _ in range(4):
        yield prefix + square + way + drops
        yield prefix + (square + way).translate(mirror) + drops
        square, way = square.translate(turn)[::-1], way.translate(turn)


def test_a_tak_book_serves_every_orientation(tmp_path):
    opening = "a2 e5 b2 Sd1 b2< d1+ 2a2>11 Cc4 c2+"
    book = prepared(tmp_path, opening, TAK5)
    games = set(zip(*map(images, opening.split()), strict=True))
    assert len(games) == 8
    for game in games:
        for ply in range(1, len(game)):
            assert listed(book, after(TAK5, " ".join(game[:ply]))) == {game[ply]: 1}


def test_a_position_that_is_in_the_book_as_written_gets_only_its_written_moves(tmp_path):
    book = prepared(tmp_path, "a2 e5\ne2 c3\ne2 c3\nb1 b1", TAK5)
    assert listed(book, after(TAK5)) == {"e2": 2, "a2": 1}
    assert listed(book, after(TAK5, "a2")) == {"e5": 1}
    assert listed(book, after(TAK5, "a4")) == {"c3": 2, "e1": 1}
    assert listed(book, after(TAK5, "b1")) == {"c3": 2, "e5": 1}  # its own opening was skipped


def test_a_huge_book_is_read_only_so_deep_unless_the_adapter_says(tmp_path, monkeypatch):
    monkeypatch.setattr("bridge.books.text.HUGE_MIB", 0)
    monkeypatch.setattr("bridge.books.text.HUGE_PLIES", 2)
    book = open_book(saved(tmp_path, "e4 e5 Nf3"))
    assert len(tree(read(book, CHESS), after(CHESS))) == 2
    assert "only 2 half-moves" in read(book, CHESS).warnings[0]
    assert len(tree(read(book, CHESS, 9), after(CHESS))) == 3 and not read(book, CHESS, 9).warnings


@pytest.mark.parametrize("game", ["1. e4 e5 2. Nf3 * ", '[Event "a b"] e4 {x y} e5 Nf3 * '])
def test_a_book_that_is_one_long_line_is_read_in_slices_too(tmp_path, game):
    book = open_book(saved(tmp_path, game * 3000 + "\n1. e5", "book.pgn")).edition(rules_named(CHESS), None)
    book.read_on()
    assert not book.is_finished
    while not book.is_finished:
        book.read_on()
    assert set(tree(book, after(CHESS)).values()) == {3000} and "line 2:" in book.warnings[0]


def test_a_long_last_comment_is_not_taken_for_a_cut(tmp_path):
    book = prepared(tmp_path, "1. e4 {" + "\n[%clk 0:01] :-(" * 5000 + "} e5", CHESS, "book.pgn")
    assert tree(book, after(CHESS)) == {"e2e4": 1, "e2e4 e7e5": 1}


def test_what_is_no_book_is_refused_when_it_is_opened(tmp_path):
    os.truncate(large := saved(tmp_path, "e4", "large.txt"), (MAX_MIB << 20) + 1)
    for path, cause in {
        str(tmp_path / "absent.pgn"): "cannot be read: No such file",
        str(tmp_path): "not a file",
        saved(tmp_path, "", "empty.txt"): "empty",
        saved(tmp_path, bytes(range(16))): "neither text nor",
        saved(tmp_path, bytes(range(16)), "book.CTG"): "ChessBase's CTG is not read",
        saved(tmp_path, bytes(range(16)), "book.abk"): "Arena's ABK is not read",
        saved(tmp_path, "#YANEURAOU-DB2016 1.00\n", "book.db"): "YaneuraOu's DB is not read",
        saved(tmp_path, bytes(range(16)), "book.pgn.zip"): "unpack it first",
        large: "over the limit of 128 MiB; for chess, `polyglot make-book`",
    }.items():
        with pytest.raises(ConfigError, match=f"{re.escape(path)}: .*{cause}"):
            open_book(path)


def test_a_damaged_book_is_read_or_refused_but_never_crashes(tmp_path):
    rng, outcomes = random.Random(1), Counter()
    for _ in range(400):
        text = list(rng.choice(list(CHESS_BOOKS.values())))
        text[rng.randrange(len(text))] = rng.choice(['"', "1.", "*", "²", "@", "\n", *"{}()[];#$/.- Kx9"])
        try:
            prepared(tmp_path, "".join(text), rng.choice([CHESS, CHESS, TAK5, SHOGI, XIANGQI]))
            outcomes["read"] += 1
        except ConfigError:
            outcomes["refused"] += 1
    assert min(outcomes["read"], outcomes["refused"]) > 20


def test_the_size_of_a_tak_book_does_not_depend_on_the_plies_that_are_wanted(tmp_path):
    book = open_book(saved(tmp_path, "a1 e5 f6"))
    assert read(book, TAK5, 2).moves(after(TAK5)) == []
    (tmp_path / "book.txt").write_text("f6 a1")  # the index serves both sizes, so this goes unseen
    assert tree(read(book, TAK.board(6, 0), 2), TAK.board(6, 0).start) == {"a1": 1, "a1 e5": 1}


def test_the_example_in_the_docs(tmp_path):
    example = re.search(r"```text\n(.*?)```", (ROOT / "docs/books.md").read_text(), re.S)[1]
    assert listed(prepared(tmp_path, example, CHESS), after(CHESS)) == {"e2e4": 3, "d2d4": 1}
