"""Finding the processes that a bridge has started."""

import sys
import time
from pathlib import Path

import psutil

from tests.support.hosts import PATIENCE

# Commands that put something between the bridge and the engine that follows them.
WRAPPERS = {
    "plain": [],
    "script": ["/bin/sh", "-c", '"$@"; :', "script"],
    "timeout": ["timeout", "600"],
    "setsid": ["setsid"],
    "setsid in a script": ["/bin/sh", "-c", 'setsid "$@"; :', "script"],
    "orphan": ["setsid", "--fork"],
    "orphan with no environment": ["env", "-i", "setsid", "--fork"],
}


def stubborn(folder, manner="healthy", wrapper="plain"):
    """The command of an engine that only SIGKILL ends. `folder` is in the command line of all its parts."""
    script = Path(__file__).with_name("stubborn_engine.py")
    return [*WRAPPERS[wrapper], sys.executable, "-IS", str(script), str(folder), manner]


def running_in(folder):
    """The living processes that have this folder as a word of their command line."""
    return [each for each in psutil.process_iter(["cmdline"]) if str(folder) in (each.info["cmdline"] or ())]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
