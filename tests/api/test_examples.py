"""The manual's examples for asyncio and for all cores, as whole programs."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.api.support import START
from tests.support import ROOT, program

MANUAL = (ROOT / "docs/python.md").read_text()


def printed_by(heading, folder, start_method=None):
    example = re.search(rf"^## {heading}\n.*?^```python\n(.*?)^```", MANUAL, re.M | re.S)[1]
    if start_method:
        choice = f"import multiprocessing; multiprocessing.set_start_method({start_method!r}, force=True)\n"
        example = choice + example
    (folder / "example.py").write_text(example)
    environment = os.environ | {"PATH": str(Path(program("stockfish")).parent)}
    result = subprocess.run(
        [sys.executable, "-W", "error", folder / "example.py"],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


@pytest.mark.slow
def test_the_asyncio_example(tmp_path):
    assert re.fullmatch(r"([a-h][1-8]){2} at depth 8\n", printed_by("asyncio and trio", tmp_path))


@pytest.mark.slow
@pytest.mark.parametrize("start_method", ["fork", "spawn", "forkserver"])
def test_the_example_on_all_cores(tmp_path, start_method):
    rows = [line.split() for line in printed_by("On all cores", tmp_path, start_method).splitlines()]
    assert sorted(row[0] for row in rows) == sorted(START.legal().values())
    scores = [float(row[1]) for row in rows]
    assert scores == sorted(scores, reverse=True) and scores[0] > 0 > scores[-1]


def test_each_member_that_the_manual_gives_a_user_is_there():
    table = MANUAL.partition("| A `Position`'s members")[2].partition("\n\n")[0]
    members = [name for row in table.splitlines()[2:] for name in re.findall(r"`(\w+)", row.split("|")[1])]
    assert len(members) > 10 and [name for name in members if not hasattr(START, name)] == []
