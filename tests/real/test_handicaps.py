"""Whole games under python-chess, which ponders as lichess-bot does.

They are judged by what the engine is told and what it reports, since the machine may be busy.
"""

import json
import random
import time
from dataclasses import dataclass, field
from statistics import median

import chess
import chess.engine
import pytest

from tests.support import program
from tests.support.hosts import ENVIRONMENT, PATIENCE, bridge

pytestmark = pytest.mark.slow

ENGINES = ["stockfish", "fairy-stockfish", "ethereal-chess"]
CLOCK, INC = 30, 0.5  # seconds


@dataclass
class Move:
    """One of the engine's moves, from the transcript. Times are in ms."""

    clock: int  # the host's
    began: float  # at the host's `go`, or its `ponderhit`
    is_a_hit: bool
    spent: float = 0
    go: list = field(default_factory=list)  # as the engine got it
    reports: list = field(default_factory=list)
    was_stopped: bool = False
    sees_a_mate: bool = False  # then it may run out of depths at once


def play(name, setting, transcript):
    """The engine is White. Black takes a moment, and makes the expected move every other time."""
    command = bridge("uci", program(name), flags=["--set", setting, "--transcript", str(transcript)])
    board, left, rng = chess.Board(), CLOCK, random.Random(1)
    with chess.engine.SimpleEngine.popen_uci(command, env=ENVIRONMENT, timeout=PATIENCE) as engine:
        engine.ping()
        while not board.is_game_over(claim_draw=True):
            began = time.monotonic()
            limit = chess.engine.Limit(white_clock=left, black_clock=CLOCK, white_inc=INC, black_inc=INC)
            played = engine.play(board, limit, ponder=True)
            left += INC - (time.monotonic() - began)
            board.push(played.move)
            if replies := list(board.legal_moves):
                time.sleep(0.03)
                board.push(
                    played.ponder if played.ponder and board.fullmove_number % 2 else rng.choice(replies)
                )
        engine.quit()  # and so the transcript is whole
    return moves_in(transcript)


def after(word, words):
    return int(words[words.index(word) + 1])


def moves_in(transcript):
    moves, hosts_go = [], []
    for entry in map(json.loads, transcript.read_text().splitlines()):
        if entry["event"] != "traffic":
            continue
        words, now = entry["line"].split(), entry["time"] * 1000
        match entry["link"], entry["direction"], words:
            case "host", "in", ["go", "ponder", *_]:
                hosts_go = words
            case "host", "in", ["go", *_]:
                moves.append(Move(after("wtime", words), now, is_a_hit=False))
            case "host", "in", ["ponderhit"]:
                moves.append(Move(after("wtime", hosts_go), now, is_a_hit=True))
            case "engine", "out", ["go", *_]:
                assert "ponder" not in words and not moves[-1].go, "it thought on its opponent's time"
                moves[-1].go = words
            case "engine", "out", ["stop"]:
                moves[-1].was_stopped = True
            case "engine", "in", ["info", "depth", *_] if "nodes" in words:
                moves[-1].reports.append({name: after(name, words) for name in ("depth", "nodes")})
                moves[-1].sees_a_mate = "mate" in words
            case "host", "out", ["bestmove", *_] if not moves[-1].spent:
                moves[-1].spent = now - moves[-1].began
    assert {move.is_a_hit for move in moves[1:]} == {True, False}
    return moves


@pytest.mark.parametrize("name", ENGINES)
def test_every_move_keeps_to_a_cap_on_depth(name, tmp_path):
    moves = play(name, "cap.depth=3", tmp_path / "t.jsonl")
    assert {move.reports[-1]["depth"] for move in moves} == {3}


@pytest.mark.parametrize("name", ["stockfish", "fairy-stockfish"])
def test_every_move_keeps_to_a_cap_on_nodes(name, tmp_path):
    moves = play(name, "cap.nodes=400", tmp_path / "t.jsonl")
    assert 400 <= max(move.reports[-1]["nodes"] for move in moves) < 800  # it counts only now and then


def test_an_engine_that_lacks_nodes_is_stopped_once_it_reports_them(tmp_path):
    """Debian's Ethereal reports at the end of each depth."""
    moves = play("ethereal-chess", "cap.nodes=5000", tmp_path / "t.jsonl")
    assert all(move.was_stopped or move.sees_a_mate for move in moves)
    assert 5000 <= median(move.reports[-1]["nodes"] for move in moves) < 50_000


@pytest.mark.parametrize("name", ENGINES)
def test_odds_of_a_tenth_give_a_tenth_of_the_time(name, tmp_path):
    moves, spent = play(name, "time_odds=0.1", tmp_path / "t.jsonl"), 0
    for move in moves:
        # A tenth of all that the host has granted so far, less what the engine has used.
        account = (move.clock + spent) / 10 - spent
        assert after("wtime", move.go) == pytest.approx(max(account, 50), abs=300)
        assert after("winc", move.go) == INC * 100
        spent += move.spent
    tenth = (CLOCK + INC * len(moves)) * 100
    assert tenth / 5 < spent < 2 * tenth  # an engine keeps some in hand, and a busy machine adds some
