"""Books through the commands, with real engines."""

import chess
import chess.engine
import pytest

from tests.books.support import saved
from tests.support import TAK_ENGINE, program
from tests.support.hosts import ENVIRONMENT, call

pytestmark = pytest.mark.slow

TWO_SIZES = '[Size "5"]\na1 e5\n[Size "6"]\na1 f6\na1 b2\na1 a1\n'


@pytest.mark.parametrize("command", [("launcher", "-o", "made"), ("check", "--only", "handshake")])
def test_a_command_says_what_the_book_holds(tmp_path, command):
    words = *command, "--engine", "tinue", "--set", "book.file=book.txt", "--", *TAK_ENGINE
    saved(tmp_path, "Nf3 d5")
    ran = call(*words, cwd=tmp_path)
    assert ran.returncode == 2 and "no usable opening for tak" in ran.stderr
    saved(tmp_path, TWO_SIZES)
    ran = call(*words, cwd=tmp_path)
    said = " ".join((ran.stdout + ran.stderr).split())
    assert ran.returncode == 0 and "book.txt has 2 openings for tak 6x6, 1 opening for tak 5x5" in said
    assert "skipped 1 of the 4 openings in book.txt; the first begins on line 6" in said


@pytest.mark.parametrize(
    ("protocol", "text", "game"),
    [("uci", "h2e2 h9g7", "xiangqi"), ("sei", "e4 e5", "chess"), ("sei", "7g7f", "shogi")],
)
def test_a_launcher_tells_the_game_from_the_book(tmp_path, protocol, text, game):
    flags = "--engine", protocol, "--set", f"book.file={saved(tmp_path, text)}"
    ran = call("launcher", "-o", "made", *flags, "--", *TAK_ENGINE, cwd=tmp_path)
    assert ran.stderr == f"the book book.txt has 1 opening for {game}\n"


def test_a_repertoire_is_kept_when_asked_as_lichess_bot_asks(tmp_path):
    flags = "--engine", "uci", "--set", f"book.file={saved(tmp_path, 'h4 a5 Rh3 Ra6')}"
    call("launcher", "-o", "made", *flags, "--", program("stockfish"), cwd=tmp_path)
    board, first = chess.Board(), chess.engine.Limit(time=10, clock_id="first move")
    later = chess.engine.Limit(white_clock=60, black_clock=60)
    with chess.engine.SimpleEngine.popen_uci(str(tmp_path / "made"), env=ENVIRONMENT) as engine:
        for limit in first, first, later, later:
            board.push(engine.play(board, limit, ponder=True).move)
        assert engine.analyse(chess.Board(), chess.engine.Limit(time=0.05))["depth"] > 0
    assert [move.uci() for move in board.move_stack] == ["h2h4", "a7a5", "h1h3", "a8a6"]
