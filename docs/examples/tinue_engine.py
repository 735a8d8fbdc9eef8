"""A whole TINUE engine. It follows the game, and lays a piece on a random empty square."""

import random
import re
import sys
from functools import partial

say = partial(print, flush=True)  # without the flush, the host hears nothing
STONES = {3: 10, 4: 15, 5: 21, 6: 30, 7: 40, 8: 50}
STEPS = {"<": (-1, 0), ">": (1, 0), "-": (0, -1), "+": (0, 1)}
MOVE = re.compile(r"([1-8FSC]?)([a-h])([1-8])([-+<>]?)([1-8]*)")


def read(text):
    """The stack on each (file, rank), from the bottom up, and how many half-moves have been played."""
    if tps := re.search(r'TPS "(\S+) (\d) (\d+)"', text):
        rows = re.sub(r"x(\d)", lambda run: "," * (int(run[1]) - 1), tps[1]).split("/")[::-1]
        rows, plies = [row.split(",") for row in rows], 2 * int(tps[3]) + int(tps[2]) - 3
    else:
        rows, plies = [[""] * int(text[0])] * int(text[0]), 0
    board = {(x, y): re.findall("[12]C?", cell) for y, row in enumerate(rows) for x, cell in enumerate(row)}
    for prefix, file, rank, way, drops in MOVE.findall(re.sub(r"\[.*?]|{.*?}", "", text)):
        x, y = "abcdefgh".index(file), int(rank) - 1
        if way:
            carried = [board[x, y].pop() for _ in range(int(prefix or 1))]
            for count in drops or prefix or "1":
                x, y = x + STEPS[way][0], y + STEPS[way][1]
                board[x, y] += [carried.pop() for _ in range(int(count))]
        else:  # each player's first piece is the opponent's
            board[x, y].append(("21" if plies < 2 else "12")[plies % 2] + ("C" if prefix == "C" else ""))
        plies += 1
    return board, plies


def choose(board, plies):
    """Your thinking goes here. This lays a flat, or a capstone when its stones have run out."""
    x, y = random.choice([square for square, stack in board.items() if not stack])
    laid = sum(stack.count("12"[plies % 2]) for stack in board.values())
    return f"{'C' if laid >= STONES[max(board)[0] + 1] else ''}{'abcdefgh'[x]}{y + 1}"


for line in sys.stdin:
    command, _, rest = line.strip().partition(" ")
    if command == "tinue":
        say("id name Random flats\nid ver 1.0\nready")
    elif command in ("isready", "ping"):
        say("pong" if command == "ping" else "ready")
    elif command == "position":
        position = read(rest)
    elif command == "go":
        say("move", choose(*position))
    elif command == "quit":
        break
