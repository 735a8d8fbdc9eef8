"""In a game that we do not know, a move need not have a digit."""

import pytest

from tests.support import ROOT
from tests.support.rig import Rig


@pytest.mark.parametrize(
    ("said", "heard"),
    [
        ("depth 3 pv d3 pass c5 pass", "depth 3 pv d3 pass c5 pass"),
        ("pv pass c5 depth 3", "depth 3 pv pass c5"),
        ("depth 3 pv d3 pass 0000 tbhits 0 score cp 5", "depth 3 score cp 5 tbhits 0 pv d3 pass 0000"),
        ("depth 3 pv 4 swap 3", "depth 3 pv 4 swap 3"),
        ("depth 3 pv d3 pass string pv pass", "depth 3 pv d3 pass string pv pass"),
    ],
)
def test_a_translated_variation_stays_whole(said, heard):
    rig = Rig(str(ROOT / "configs/examples/ugi.toml"), host="uci", opened=False, attentive=False)
    rig.engine("id name Reversi", "ugiok")
    rig.attentive = True
    rig.host("uci", "position startpos", "go depth 3")
    rig.replies()
    rig.engine(f"info {said}")
    assert rig.replies() == [f"info {heard}"]
