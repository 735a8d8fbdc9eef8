"""Where tests find real data and real programs."""

import json
import os
import random
import shutil
import sys
from pathlib import Path

import pytest

from bridge.games import game_named

ROOT = Path(__file__).parents[2]
DATA = ROOT.parent / "shared" / "data"
BRIDGE = [sys.executable, "-m", "bridge"]
TAK_ENGINE = [*BRIDGE, "tak-engine"]

SANKI = "sashite.sanki.kernel/1"
CHESS = "sei-bridge.chess/1"
SHOGI = "sei-bridge.shogi/1"
TAK5 = "sei-bridge.tak.5x5/1"
CHESS960 = "sei-bridge.chess960/1"
XIANGQI = "sei-bridge.xiangqi/1"

# An engine for the example plug-in, in its dialect.
TTI_ENGINE = """
import sys
for words in map(str.split, sys.stdin):
    if words[0] == "position":
        free = [s for s in "b2 a1 c3 a3 c1 a2 b1 b3 c2".split() if s not in words]
    reply = {"tti": "id name First free\\nttiok", "isready": "readyok"}.get(words[0])
    if reply or words[0] == "go":
        print(reply or "bestmove " + free[0], flush=True)
"""


def tak_identifiers(boards):
    """The identifier of each size and half-komi."""
    return [game_named("tak").board(size, halfkomi).id for size, halfkomi in boards]


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is missing")


def data(name):
    """The recordings are not part of the project, so even under `CI` a clone may be without them."""
    if not DATA.is_dir():
        pytest.skip("it needs the recorded games and transcripts, which are kept outside the repository")
    path = DATA / name
    if not path.exists():
        missing(path)
    return path


def records(name):
    return [json.loads(line) for line in data(name).read_text().splitlines()]


def program(name):
    return shutil.which(name, path=f"/usr/games{os.pathsep}{os.environ['PATH']}") or missing(name)


def random_game(rules, seed, plies=200):
    rng, position = random.Random(seed), rules.start
    while not position.ending and position.ply <= plies:
        yield position
        position = position.play(rng.choice(list(position.legal().values())))
    yield position
