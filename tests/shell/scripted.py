"""UCI engines of a few lines, each with one habit."""

import sys
from textwrap import indent

_ENGINE = """
import os, sys, time
folder, searches = sys.argv[1], 0
def reach(stage):
    open(os.path.join(folder, stage), "w").close()
{start}
for line in sys.stdin:
    word = line.partition(" ")[0].strip()
    if word in ("uci", "isready"):
        print("uciok" if word == "uci" else "readyok", flush=True)
    elif word == "go":
        searches += 1
{go}
    elif word == "stop":
{stop}
    elif word == "quit":
        break
{quit}
"""


def engine(folder, start="", go="pass", stop="pass", quit=""):
    """Each part is Python. `reach(name)` leaves a file in `folder`, and `searches` counts each `go`."""
    script = _ENGINE.format(start=start, go=indent(go, " " * 8), stop=indent(stop, " " * 8), quit=quit)
    return [sys.executable, "-IS", "-c", script, str(folder)]
