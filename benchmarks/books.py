"""What an opening book costs: python -m benchmarks.books"""

import argparse
import random
import struct
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

from benchmarks.busy_book import beside_a_session
from benchmarks.report import figure, machine, verdict
from bridge.games import rules_named

CHESS = "sei-bridge.chess/1"
GAMES = {"chess": CHESS, "Tak": "sei-bridge.tak.6x6/1", "shogi": "sei-bridge.shogi/1"}
PLIES = 16
TAGS = "".join(f'[{name} "?"]\n' for name in ("Event", "Site", "Date", "Round", "White", "Black", "Result"))
CHOICES = 3  # in each position; each is played half as often as the one before

# It runs in a new process, so that imports are paid for and the peak of memory is the book's.
# It counts CPU time, which other programs disturb less. The file is in the system's cache.
MEASURE = """
import pathlib, re, sys, time, timeit
from bridge.games import rules_named
def peak(): return int(re.search("VmHWM:(.*)kB", pathlib.Path("/proc/self/status").read_text())[1]) / 1000
rules = rules_named(sys.argv[2])
start, before, began = rules.start, peak(), time.process_time()
from bridge.books import open_book
book = open_book(sys.argv[1])
opened = time.process_time()
book = book.edition(rules, int(sys.argv[3]))
while not book.is_finished: book.read_on()
prepared = time.process_time()
assert book.moves(start)
lookup = min(timeit.repeat(lambda: book.moves(start), number=1, repeat=100))
print(opened - began, prepared - opened, lookup, peak() - before)
"""


def measure(path, identifier):
    command = [sys.executable, "-c", MEASURE, str(path), identifier, str(PLIES)]
    return map(float, subprocess.check_output(command, text=True).split())


def write_polyglot(path, megabytes):
    """Evenly spread keys, among which the start position has its move."""
    count, start = megabytes * 10**6 // 16, rules_named(CHESS).start
    wanted, step = start.rules.game.book_notation().polyglot_key(start), 2**64 // count
    entry, e2e4 = struct.Struct(">QHH4x"), 12 << 6 | 28
    with path.open("wb") as file:
        file.writelines(entry.pack(key, e2e4, 1) for key in range(wanted % step, 2**64, step))


def openings(position, rows, rng, moves=()):
    """Rows that branch as real openings do: a few moves in each position, some much more usual."""
    if len(moves) == PLIES or position.ending:
        yield from [" ".join(moves)] * rows
        return
    legal = list(position.legal().values())
    choices = rng.sample(legal, min(CHOICES, len(legal)))
    chosen = rng.choices(choices, [0.5**rank for rank in range(len(choices))], k=rows)
    for move in choices:
        if count := chosen.count(move):
            yield from openings(position.play(move), count, rng, (*moves, move))


def write_pgn(path, games):
    """Each opening is followed by moves that are read but never played, so they need not be legal."""
    rng, start = random.Random(1), rules_named(CHESS).start
    rows = list(openings(start, games, rng))
    rng.shuffle(rows)
    middle_game = ["Nf3", "Nf6", "Ng1", "Ng8"] * 10
    with path.open("w") as file:
        for row in rows:
            moves = row.split() + (middle_game if len(row.split()) == PLIES else [])
            words = (move if ply % 2 else f"{ply // 2 + 1}. {move}" for ply, move in enumerate(moves))
            file.write(f"{TAGS}\n{textwrap.fill(' '.join(words), 79)} 1/2-1/2\n\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=100, help="the size of the PolyGlot book")
    parser.add_argument("--rows", type=int, default=100_000, help="in each text book")
    parser.add_argument("--games", type=int, default=200_000, help="in the PGN that is read beside a session")
    arguments = parser.parse_args()
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        print(f"A PolyGlot book of {arguments.megabytes} MB")
        write_polyglot(path := Path(folder, "book.bin"), arguments.megabytes)
        opening, preparing, lookup, memory = measure(path, CHESS)
        verdict("opening it, with imports", opening * 1000, 20, "ms")
        figure("preparing it for a game", preparing * 1000, "ms")
        figure("finding a position's moves", lookup * 1000, "ms")
        figure("memory added, at its peak", memory, "MB")
        for name, identifier in GAMES.items():
            rng = random.Random(1)
            rows = list(openings(rules_named(identifier).start, arguments.rows, rng))
            rng.shuffle(rows)
            print(f"{len(rows):,} rows of {name}, {PLIES} half-moves each, {len(set(rows)):,} different")
            (path := Path(folder, "book.txt")).write_text("\n".join(rows))
            opening, preparing, lookup, memory = measure(path, identifier)
            figure("opening it, with imports", opening * 1000, "ms")
            figure("preparing it for a game", preparing, "s")
            figure("finding a position's moves", lookup * 1000, "ms")
            figure("memory added, at its peak", memory, "MB")
        write_pgn(path := Path(folder, "games.pgn"), arguments.games)
        print(f"While a session reads a PGN of {arguments.games:,} games, {path.stat().st_size / 1e6:.0f} MB")
        beside_a_session(path, PLIES)


if __name__ == "__main__":
    main()
