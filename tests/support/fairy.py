"""Fairy-Stockfish's npm build, which loads variants, as a command and as an oracle of moves."""

import os
import subprocess
from contextlib import contextmanager

from tests.support import ROOT, missing, program

VARIANTS = ROOT / "configs" / "variants" / "sanki.ini"
LAUNCHER = ROOT / "configs" / "examples" / "fairy-stockfish-wasm.js"


def fairy_wasm():
    """The command. `.ci/run` installs the package under the project's own folder."""
    folders = [str(ROOT / "node_modules"), *os.environ.get("NODE_PATH", "").split(os.pathsep)]
    if not any(os.path.isdir(os.path.join(folder, "fairy-stockfish-nnue.wasm")) for folder in folders):
        missing("the npm package fairy-stockfish-nnue.wasm")
    return [program("node"), str(LAUNCHER)]


@contextmanager
def perft_oracle(command, *options):
    """A function from a `position` command and a depth to each move's count."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as engine:

        def perft(position, depth=1, variant=None):
            lines = [f"setoption name UCI_Variant value {variant}"] if variant else []
            print(*lines, position, f"go perft {depth}", sep="\n", file=engine.stdin, flush=True)
            counts = {}
            while not (line := engine.stdout.readline()).startswith("Nodes searched"):
                assert line, "the engine has exited"
                move, _, count = line.strip().partition(": ")
                if count.isdigit():
                    counts[move] = int(count)
            return counts

        print("uci", *(f"setoption name {option}" for option in options), sep="\n", file=engine.stdin)
        try:
            yield perft
        finally:
            engine.kill()
