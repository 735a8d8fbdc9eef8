"""PolyGlot books, against python-chess's reader and a book that PolyGlot itself has made."""

import os
import random
import struct
import subprocess
import sys
from collections import Counter

import chess
import chess.pgn
import chess.polyglot
import pytest

from bridge.books import open_book
from bridge.books.polyglot import MAX_MIB
from bridge.errors import ConfigError
from bridge.games import rules_named
from tests.books.support import after, listed, prepared, read, saved
from tests.support import CHESS, CHESS960, SANKI, SHOGI, TAK5, XIANGQI, program

START_KEY = 0x463B96181691FC9C
# After the last double step the capture en passant is illegal, which PolyGlot's key ignores.
PINNED = "e2e4 e7e5 f2f4 e5f4 e4e5 d8e7 a2a3 d7d5 a3a4"


def seeded_game(seed):
    """Random moves, with a liking for the rare kinds, and few choices at first so that games meet."""
    rng, board = random.Random(seed), chess.Board()
    while board.ply() < 80 and not board.is_game_over():
        moves = sorted(board.legal_moves, key=str)
        rare = [m for m in moves if m.promotion or board.is_castling(m) or board.is_en_passant(m)]
        spared = [m for m in moves if board.piece_type_at(m.from_square) not in (chess.KING, chess.ROOK)]
        board.push(rng.choice(rare or (moves[-3:] if board.ply() < 4 else spared or moves)))
    return board


def board_after(moves):
    board = chess.Board()
    for move in moves.split():
        board.push_uci(move)
    return board


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """The games, their PGN, and the book that PolyGlot makes of it."""
    folder = tmp_path_factory.mktemp("polyglot")
    boards = [*map(seeded_game, range(60)), board_after(PINNED)]
    games = [chess.pgn.Game.from_board(board) for board in boards]
    for game in games:
        game.headers["Result"] = "1/2-1/2"  # so that each move weighs 1
    pgn, book = folder / "games.pgn", folder / "games.bin"
    pgn.write_text("\n\n".join(game.accept(chess.pgn.StringExporter()) for game in games) + "\n")
    command = [program("polyglot"), "make-book", "-pgn", pgn, "-bin", book, "-min-game", "1"]
    subprocess.run(command, check=True, capture_output=True, cwd=folder)
    return boards, pgn, book


@pytest.mark.slow
@pytest.mark.parametrize("rules", [CHESS, SANKI, CHESS960])
def test_every_move_agrees_with_python_chess(made, rules):
    boards, pgn, path = made
    binary, text, kinds = read(open_book(str(path)), rules), read(open_book(str(pgn)), rules), Counter()
    with chess.polyglot.open_reader(path) as oracle:
        unseen = {(entry.key, entry.raw_move) for entry in oracle}
        for game in boards:
            board, position = chess.Board(), after(rules)
            for move in game.move_stack:
                entries = list(oracle.find_all(board))
                expected = {
                    board.uci(entry.move, chess960=rules == CHESS960): entry.weight for entry in entries
                }
                assert listed(binary, position) == expected == listed(text, position), board.fen()
                unseen -= {(entry.key, entry.raw_move) for entry in entries}
                kinds.update(
                    {
                        "choice": len(set(expected.values())) > 1,
                        board.san(move).strip("+#"): board.is_castling(move),
                        "en passant": board.is_en_passant(move),
                        f"promotion {move.promotion}": bool(move.promotion),
                        "pinned": board.has_pseudo_legal_en_passant() and not board.has_legal_en_passant(),
                    }
                )
                board.push(move)
                position = position.play(move.uci())
    assert not unseen
    promotions = {f"promotion {piece}" for piece in (chess.KNIGHT, chess.BISHOP, chess.ROOK, chess.QUEEN)}
    assert set(+kinds) == {"choice", "O-O", "O-O-O", "en passant", "pinned", *promotions}


def entries(*rows):
    """A book of keys, moves in UCI's spelling, and weights."""
    packed = b""
    for key, text, weight in sorted(rows):
        source, target = chess.parse_square(text[:2]), chess.parse_square(text[2:4])
        packed += struct.pack(">QHHI", key, source << 6 | target, weight, 0)
    return packed


def test_moves_that_are_illegal_or_weigh_nothing_are_left_out(tmp_path):
    rows = [("d2d4", 3), ("e2e4", 5), ("a2a3", 0), ("e2e5", 9), ("a1a1", 1), ("c2c4", 3), ("e2e4", 1)]
    content = entries((0, "a1a1", 0), *((START_KEY, *row) for row in rows), (START_KEY + 1, "h2h3", 1))
    book = prepared(tmp_path, content, CHESS, "BOOK.BIN")
    assert list(listed(book, after(CHESS)).items()) == [("e2e4", 6), ("c2c4", 3), ("d2d4", 3)]
    assert listed(book, after(CHESS, "e2e4")) == {}


@pytest.mark.parametrize(
    ("fen", "move"),
    [
        ("4k3/8/8/8/8/8/8/K3R3 b - - 0 1", "e8d8"),
        ("3k4/8/8/8/8/8/K7/4R3 w - - 0 1", "e1h1"),  # a rook's move, and no castling
        ("rnbqkbnr/ppp1p1pp/8/3pPp2/8/8/PPPP1PPP/RNBQKBNR w KQkq f6 0 3", "e5f6"),
        ("1r4kr/8/8/8/8/8/8/1R4KR w BHb - 0 1", "g1b1"),
    ],
)
def test_a_set_up_position_is_found(tmp_path, fen, move):
    key = chess.polyglot.zobrist_hash(chess.Board(fen, chess960=True))
    book = prepared(tmp_path, entries((key, move, 2)), CHESS960, "book.bin")
    assert listed(book, rules_named(CHESS960).read_text(fen)) == {move: 2}


def test_other_armies_of_sanki_have_no_moves_and_other_games_are_refused(tmp_path):
    book = open_book(saved(tmp_path, entries((START_KEY, "e2e4", 1)), "book.bin"))
    for rules in rules_named(SANKI).pairings():
        assert listed(read(book, rules), rules.start) == ({"e2e4": 1} if rules.pairing == "WW" else {})
    for rules in map(rules_named, (TAK5, SHOGI, XIANGQI)):
        with pytest.raises(ConfigError, match=f"book.bin: .* for chess, but the game is {rules.game.name}"):
            read(book, rules)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (entries((START_KEY, "e2e4", 1), (START_KEY, "d2d4", 1))[:-3], "cut short"),
        (random.Random(1).randbytes(4096), "no PolyGlot book"),
        (entries((START_KEY, "e2e4", 1)) + bytes(4096), "damaged"),  # as an unfinished download leaves it
        (bytes(4096), "damaged"),
    ],
    ids=["empty", "cut", "noise", "unfinished", "zeros"],
)
def test_a_broken_file_is_refused_when_it_is_opened(tmp_path, content, cause):
    with pytest.raises(ConfigError, match=f"book.bin: .*{cause}"):
        open_book(saved(tmp_path, content, "book.bin"))


def test_a_book_of_any_size_up_to_the_limit_is_searched_in_place(tmp_path):
    path = tmp_path / "huge.bin"
    with path.open("wb") as file:  # sparse, so it takes no room
        file.seek((MAX_MIB << 20) - 16)
        file.write(entries((START_KEY, "e2e4", 7)))
    assert listed(read(open_book(str(path)), CHESS), after(CHESS)) == {"e2e4": 7}
    os.truncate(path, (MAX_MIB << 20) + 16)
    with pytest.raises(ConfigError, match="over the limit of 16,384 MiB"):
        open_book(str(path))
    path.unlink()


def test_a_book_that_shrinks_during_a_game_has_no_more_moves(tmp_path):
    book = prepared(tmp_path, entries((START_KEY, "d2d4", 1), (START_KEY, "e2e4", 1)), CHESS, "book.bin")
    os.truncate(tmp_path / "book.bin", 20)
    assert listed(book, after(CHESS)) == {}


def test_books_need_no_heavy_library_and_games_need_no_books(tmp_path):
    script = """if True:
        import sys
        from bridge.games import all_games, rules_named
        all_games()
        print([name for name in sys.modules if name.startswith("bridge") and "book" in name])
        from bridge.books import open_book
        for path in sys.argv[1:]:
            open_book(path).edition(rules_named("sei-bridge.chess/1"), 4).read_on()
        print(sorted({"trio", "lark", "chess", "structlog"} & sys.modules.keys()))
    """
    paths = saved(tmp_path, entries((START_KEY, "e2e4", 1)), "book.bin"), saved(tmp_path, "e4 e5")
    assert subprocess.check_output([sys.executable, "-c", script, *paths], text=True).split() == ["[]", "[]"]
