"""A game owns its adapter keys, and a plug-in can add one."""

import os
import subprocess
import sys

import pytest

from tests.support import ROOT
from tests.support.hosts import ENVIRONMENT

PLUG_IN = """
from typing import Annotated

from msgspec import Meta, Struct
from tictactoe import RULES, TicTacToe


class Keys(Struct):
    rows: Annotated[int, Meta(ge=3, description="The rows of its board.")] = 3
    sizes: list[int] | None = None  # as Tak has, but with other values


class Rows(TicTacToe):
    adapter_keys = Keys

    def offer(self, engine):
        return [RULES] if self.read_keys(engine.keys).rows == 3 else []


GAME = RULES.game = Rows()
"""
OPEN = """
from bridge.errors import ConfigError
from tests.support.rig import Rig
try:
    rig = Rig({table!r}, opened=False, attentive=False, **{keys!r})
    rig.engine("id name Mine", "ttiok")
    rig.request("hello", versions=[1])
    rig.engine("readyok")
    print(rig.events(), rig.log.records)
except ConfigError as error:
    print(error)
"""


def python(code, folder):
    path = os.pathsep.join(map(str, [folder, ROOT / "docs/examples/tictactoe", ROOT]))
    environment = ENVIRONMENT | {"PYTHONPATH": path}
    result = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize(
    ("keys", "outcome", "plays"),
    [
        ({}, "", True),
        ({"rows": 3, "sizes": [19]}, "", True),
        ({"rows": 4}, "'ev': 'error'", False),
        ({"rows": 2}, "rows: expected `int` >= 3", False),
        ({"rowz": 3}, "unknown key 'rowz'; the nearest valid name is 'rows'", False),
        ({"options": {"rows": [3]}}, "`rows` goes above", False),
        ({"komi": [2]}, "`komi` does nothing here: it is for a tak engine", True),
    ],
)
def test_a_plug_in_adds_a_key(tmp_path, keys, outcome, plays):
    (tmp_path / "rows.py").write_text(PLUG_IN)
    (info := tmp_path / "rows-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: rows\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[sei_bridge.games]\ntictactoe = rows:GAME\n")
    said = python(OPEN.format(table=str(ROOT / "docs/examples/tictactoe/tti.toml"), keys=keys), tmp_path)
    assert outcome in said and ("example.tictactoe/1" in said) == plays


def test_a_key_imports_its_own_game_alone(tmp_path):
    code = """import sys
from bridge.settings.adapter import Adapter
Adapter(None, {"command": "x", "engine": "sei", "host_ranks": "0-9"})
print(*sys.modules)"""
    games = {f"bridge.games.{name}" for name in ("tak", "chess", "shogi", "xiangqi")}
    assert set(python(code, tmp_path).split()) & games == {"bridge.games.xiangqi"}


def test_the_reference_lists_each_games_keys():
    page = (ROOT / "docs/adapter-reference.md").read_text()
    for key in ("sizes", "komi", "reserves_in_positions", "ranks", "host_ranks"):
        assert f"\n| `{key}` |" in page
