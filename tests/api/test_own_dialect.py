"""A function that is an engine in a dialect of the user's own."""

import subprocess
import sys

SCRIPT = """import bridge
bridge.run_engine(lambda position, turn: "e2e4", bridge.rules_of("chess"), name="Mine", protocol="own.toml")
"""


def test_it_writes_the_tables_own_words(tmp_path):
    table = 'extends = "uci"\n[words]\nuci = "hi"\nuciok = "hiok"\nbestmove = "mine"\ndepth = "plies"\n'
    (tmp_path / "own.toml").write_text(table)
    lines = "hi\nposition startpos\ngo plies 1\n"
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT], input=lines, cwd=tmp_path, capture_output=True, text=True, timeout=60
    )
    assert result.stdout.splitlines()[-2:] == ["hiok", "mine e2e4"]
