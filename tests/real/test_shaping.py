"""Caps, time odds and books through the command and the API, with real engines."""

import chess
import chess.engine
import pytest

import bridge as api
from bridge.games import rules_named
from tests.books.support import saved
from tests.support import BRIDGE, ROOT, SHOGI, TAK5, TAK_ENGINE, program
from tests.support.hosts import ENVIRONMENT, LegacyHost, SeiHost, bridge, call

pytestmark = pytest.mark.slow

MARK = "sei-bridge book move"
EXAMPLES = ROOT / "configs/examples"


def test_a_tak_engine_plays_from_a_text_book_under_an_sei_host(tmp_path):
    flags = ["--set", f"book.file={saved(tmp_path, 'a1 e5 c3 c2')}", "--set", "cap.depth=1"]
    game, clock = [rules_named(TAK5).start], {"own": {"remaining": 60_000, "deadline": 60_000}}
    with SeiHost(bridge("tinue", *TAK_ENGINE, flags=flags)) as host:
        for ply in range(6):
            moves = [after.pmn for after in game[1:]]
            done = host.ask("search", rules=TAK5, position=game[0].feen(), moves=moves, clock=clock)
            assert (MARK in done.get("x_seibridge_text", ())) == (ply < 4)
            assert "x_seibridge_fallback" not in done
            game.append(game[-1].play_pmn(done["best"]))
    assert [after.move for after in game[1:5]] == ["a1", "e5", "c3", "c2"]


def test_a_shogi_engine_plays_from_a_text_book_under_a_usi_host(tmp_path):
    opening = ["9g9f", "1c1d", "9f9e"]
    book = saved(tmp_path, f"position startpos moves {' '.join(opening)}\r\n")
    flags = ["--set", f"book.file={book}", "--set", "cap.depth=2"]
    game = [rules_named(SHOGI).start]
    with LegacyHost(bridge("usi", program("fairy-stockfish"), flags=flags), "usi") as host:
        for _ in range(5):
            game.append(host.move(game, {"btime": 60_000, "wtime": 60_000, "byoyomi": 1000}))
    assert [after.move for after in game[1:4]] == opening


def test_a_missing_book_is_reported_before_the_engine_starts(tmp_path):
    ran = call("run", "--engine", "uci", "--set", "book.file=no.bin", "--", "touch", "started", cwd=tmp_path)
    assert ran.returncode and "no.bin: the book cannot be read" in ran.stderr
    assert not (tmp_path / "started").exists()


def test_the_api_plays_from_the_book_but_never_analyses_with_it(tmp_path):
    settings = {"book": {"file": saved(tmp_path, "h4"), "always": True}, "cap": {"depth": 3}}
    start, limit = api.position("chess"), api.Limit(depth=30)
    with api.open_engine(program("stockfish"), "uci", settings=settings) as engine:
        played = engine.play(start, limit)
        assert (str(played.move), played.notes[-1]) == ("h2h4", MARK)
        with engine.analyse(start, limit) as analysis:
            assert max(line.depth for line in analysis) == 3


def example(name):
    program("stockfish")
    return chess.engine.SimpleEngine.popen_uci([*BRIDGE, "run", str(EXAMPLES / name)], env=ENVIRONMENT)


def test_stockfish_keeps_to_the_examples_nodes():
    board, limit = chess.Board(), chess.engine.Limit(white_clock=600, black_clock=600)
    with example("stockfish-with-caps.toml") as engine:
        while board.ply() < 30 and not board.is_game_over():
            played = engine.play(board, limit, info=chess.engine.INFO_BASIC)
            assert played.info["nodes"] < 800
            board.push(played.move)


def test_the_examples_of_a_book_and_of_odds_play():
    limit = chess.engine.Limit(white_clock=2, black_clock=2)
    with example("stockfish-with-a-book.toml") as engine:
        assert engine.play(chess.Board(), limit, info=chess.engine.INFO_ALL).info["string"] == MARK
    with example("stockfish-with-time-odds.toml") as engine:
        assert engine.play(chess.Board(), limit, info=chess.engine.INFO_ALL).info["depth"] > 0
