"""Searches to replay: recorded from a real engine as the benchmark runs, or shaped like those."""

import random
import re
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache

import bridge
from benchmarks.programs import CHESS, DIALECTS, STOCKFISH, Program
from bridge.games import rules_named

OPENING_PLIES, GAME_PLIES = 4, 100
FORESIGHT = 16  # how far the game's own moves are kept beyond each search


@dataclass
class Line:
    """An `info` line: nanoseconds after `go`, the words before `pv`, and the moves after it."""

    at: int
    fields: str
    pv: list[str]


@dataclass
class Search:
    """One move's work: the game so far, what the engine printed, and when it answered."""

    history: list
    lines: list[Line]
    answer: list[str]  # the best move, and the one to ponder on if there is one
    at: int
    played: list[str] = field(default_factory=list)  # how the game went on
    new_game: bool = False


@dataclass(frozen=True)
class Recorder:
    """A real engine, and how to make it play one game."""

    engine: tuple[str, ...]
    protocol: str
    rules: str
    nodes: int = 30_000
    set_up: str = ""  # `setoption` lines
    start: str | None = None  # a position other than the usual one


# Without its network a search takes a fifth of the time, so that more moves fit in a run.
STOCKFISH_CHESS = Recorder(STOCKFISH, "uci", CHESS, set_up="setoption name Use NNUE value false")


@cache
def record(recorder, count, seed):
    """The engine plays itself from seeded openings. Each game is replayed from one side, then the other."""
    rng, dialect, searches = random.Random(seed), DIALECTS[recorder.protocol], []
    rules = rules_named(recorder.rules)
    with closing(Program(recorder.engine)) as engine:
        engine.ask(recorder.protocol, dialect.hello_done)
        while len(searches) < count:
            engine.ask(f"{recorder.set_up}\n{dialect.new_game}".strip(), dialect.ready)
            history = [rules.read_text(recorder.start) if recorder.start else rules.start]
            while len(history) <= OPENING_PLIES:
                history.append(random_move(history[-1], rng))
            game = record_game(engine, recorder, history, min(GAME_PLIES, count - len(searches)))
            for side in (game[0::2], game[1::2]):
                if side:
                    side[0].new_game = True
                searches += side
    return searches


def record_game(engine, recorder, history, plies):
    searches, seen = [], Counter()
    while len(searches) < plies:
        search = record_search(engine, recorder, history)
        after = history[-1].play(search.answer[0])
        seen[after.feen()] += 1
        # PolyGlot would call the game over, and stop answering.
        if after.ending or seen[after.feen()] == 3:
            break
        history = [*history, after]
        searches.append(search)
    for search in searches:
        search.played = [after.move for after in history[len(search.history) :][:FORESIGHT]]
    return searches


def record_search(engine, recorder, history):
    dialect, heard = DIALECTS[recorder.protocol], []
    request = f"{dialect.position(history)}\ngo nodes {recorder.nodes}"
    began = time.monotonic_ns()
    for text in engine.lines_after(request):
        heard.append((time.monotonic_ns() - began, text))
        if text.startswith(dialect.best):
            break
    at, best = heard.pop()
    lines = []
    for line_at, text in heard:
        fields, _, pv = text.partition(" pv ")
        lines.append(Line(line_at, fields, pv.split()))
    return Search(history, lines, best.split()[1::2], at)


def random_move(position, rng):
    """The position after a move that does not end the game, or None."""
    moves = sorted(position.legal().values())
    rng.shuffle(moves)
    if "tak" in position.rules.id and rng.random() < 0.75:  # spreads first, or the board fills up
        moves.sort(key=lambda move: move[-1].isdigit() and len(move) < 4)
    return next((after for after in map(position.play, moves) if not after.ending), None)


@cache
def random_game(rules, plies, seed, start=None):
    """Positions of a game that is still going on, `FORESIGHT` moves beyond `plies`."""
    rng, positions = random.Random(seed), [bridge.position(rules, start)]
    while len(positions) <= plies + FORESIGHT:
        if after := random_move(positions[-1], rng):
            positions.append(after)
        else:
            del positions[max(len(positions) - 30, 1) :]
    return positions


def reshape(model, positions, ply, rng):
    """A search at `ply` of another game, with the model's timing and the shape of its variations.

    Each move of the model stands for one move here. So variations keep their lengths, share the same
    prefixes, and foresee the game as far as the model's did.
    """
    reached = {
        tuple(model.played[:length]): positions[ply + length] for length in range(len(model.played) + 1)
    }

    def translate(moves):
        translated = []
        for length in range(1, len(moves) + 1):
            prefix = tuple(moves[:length])
            if prefix not in reached:
                reached[prefix] = random_move(reached[prefix[:-1]], rng)
            if not reached[prefix]:
                break
            translated.append(reached[prefix].move)
        return translated

    # The model's mates are none here.
    lines = [
        Line(line.at, re.sub(r"\bmate ", "cp ", line.fields), translate(line.pv)) for line in model.lines
    ]
    return Search(positions[: ply + 1], lines, translate(model.answer), model.at, new_game=model.new_game)


@cache
def shaped(rules, count, seed, start=None):
    """Stockfish's searches, reshaped for random games of other rules."""
    rng, searches = random.Random(seed), []
    for number, model in enumerate(record(STOCKFISH_CHESS, count, seed)):
        if model.new_game:
            positions = random_game(rules, OPENING_PLIES + GAME_PLIES, f"{seed} {number}", start)
        searches.append(reshape(model, positions, len(model.history) - 1, rng))
    return searches


def burst(positions, ply, lines):
    """A search that takes no time, with so many lines. No real engine prints like this."""
    pv = [after.move for after in positions[ply + 1 : ply + 9]]
    counts = "multipv 1 score cp 31 nodes 90211 nps 820100 hashfull 3 tbhits 0 time 110"
    infos = [Line(0, f"info depth {n} seldepth {n + 5} {counts}", pv) for n in range(1, lines + 1)]
    return Search(positions[: ply + 1], infos, pv[:2], 0, new_game=ply == 0)
