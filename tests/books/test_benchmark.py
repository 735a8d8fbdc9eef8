"""The benchmark still runs. Its figures are not judged here."""

import subprocess
import sys

import pytest

from tests.support import ROOT, program


@pytest.mark.slow
def test_a_short_run():
    command = [sys.executable, "-m", "benchmarks.books", "--megabytes", "1", "--rows", "50", "--games", "50"]
    program("stockfish")
    report = subprocess.check_output(command, cwd=ROOT, text=True)
    assert report.count("finding a position's moves") == 4 and "`cancel`" in report
