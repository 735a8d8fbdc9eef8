"""What the old process had found is not lost while the new one gets ready."""

import pytest

from tests.support.rig import Rig


@pytest.mark.parametrize(("command", "ms"), [("stop", 0), ("ponderhit", 3000)])
def test_the_pondered_move_is_the_fallback(command, ms):
    rig = Rig("uci", host="uci")
    rig.host("position startpos", "go ponder wtime 3000 btime 3000")
    rig.engine("info depth 9 score cp 20 pv d2d4")
    rig.attentive, rig.busy = False, True
    rig.crash()
    rig.replies()
    rig.host(command)
    rig.wait(ms)
    remark, move = rig.replies()
    assert "sei-bridge fallback" in remark and move == "bestmove d2d4"
