"""`configure` takes an option that the engine does not list, wherever an adapter could set it."""

import json

import pytest

import bridge
from tests.api.support import QUICK, START
from tests.shell.scripted import engine

DECLARES_WIDTH = "print('option name Width type spin default 1 min 1 max 9')"
DIES_ONCE = """
if not os.path.exists(folder + "/died"):
    reach("died"), sys.exit(1)
print("bestmove e2e4", flush=True)
"""


def test_it_is_sent_with_a_warning_and_again_after_a_restart(tmp_path):
    command, transcript = engine(tmp_path, start=DECLARES_WIDTH, go=DIES_ONCE), tmp_path / "transcript"
    with bridge.open_engine(command, "uci", settings={"transcript": str(transcript)}) as opened:
        with pytest.warns(UserWarning, match="does not list the option 'Temperature'.*'Width'") as warned:
            opened.configure({"Temperature": 0.5})
        assert warned[0].filename == __file__ and opened.play(START, QUICK).restarts == 1
    lines = [json.loads(record).get("line") for record in transcript.read_text().splitlines()]
    assert lines.count("setoption name Temperature value 0.5") == 2


@pytest.mark.parametrize("settings", [{"hide": ["Width"]}, {"rename": {"Width": "Breadth"}}], ids=str)
def test_an_option_that_the_adapter_keeps_out_of_sight_is_still_refused(tmp_path, settings):
    with (
        bridge.open_engine(engine(tmp_path, start=DECLARES_WIDTH), "uci", settings=settings) as opened,
        pytest.raises(bridge.ConfigError, match="no option 'Width'"),
    ):
        opened.configure({"Width": 2})
