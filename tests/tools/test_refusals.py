"""What the tools make of a game without rules, and of a claim that the rules do not bear out."""

import shlex

import pytest
import trio

import bridge
from bridge.tools.play import Control, Player, _play_game
from bridge.tools.screen import Screen
from tests.api.support import TINY
from tests.support.hosts import call

pytestmark = pytest.mark.slow


def scripted(greeting, answer):
    """An engine that has one answer to every `go`."""
    cases = f'uci|usi) printf "{greeting}\\n";; isready) echo readyok;; go) echo {answer};; quit) exit;;'
    return ["/bin/sh", "-c", f"while read word rest; do case $word in {cases} esac; done"]


@pytest.mark.parametrize("tool", ["check", "init"])
@pytest.mark.parametrize("flags", [["--engine=uci"], []], ids=["given", "detected"])
def test_an_unchecked_game_is_not_examined(tool, flags):
    result = call(tool, *flags, "--set=game=unchecked", "--", *TINY)
    assert result.returncode == 2 and "cannot be examined in an unchecked game" in result.stderr
    assert "legality" not in result.stdout + result.stderr and "Traceback" not in result.stderr


def test_an_unchecked_game_is_not_refereed(tmp_path):
    engine = f"uci:{shlex.join(TINY)}"
    result = call("play", engine, engine, "--set=game=unchecked", cwd=tmp_path)
    assert result.returncode == 1 and "cannot referee an unchecked game" in result.stderr
    assert (result.stdout, list(tmp_path.iterdir())) == ("", [])
    assert "unchecked" not in call("play", "--help").stdout


def test_an_engine_with_unknown_variants(tmp_path):
    greeting = "option name UCI_Variant type combo default chess var chess var atomic\\nuciok"
    command = scripted(greeting, "bestmove e2e4")
    assert call("check", "--only=declarations", "--engine=uci", "--", *command).returncode == 0
    result = call("play", *[f"uci:{shlex.join(command)}"] * 2, "--variant=atomic", cwd=tmp_path)
    assert result.returncode == 1 and "only games whose rules it knows" in result.stderr


def test_a_false_declaration_loses(tmp_path):
    engine = f"usi:{shlex.join(scripted('usiok', 'bestmove win'))}"
    result = call("play", engine, engine, cwd=tmp_path)
    assert "White wins (false declaration)" in result.stdout, result.stdout + result.stderr


def test_a_true_declaration_wins():
    """The command always begins at the start, which is far from any such position."""
    entered = bridge.position("shogi", "+R+R+B+BKGGGG/SSSS5/9/9/9/9/9/9/4k4 b - 1")

    async def game():
        async with bridge.open_async_engine(scripted("usiok", "bestmove win"), "usi") as engine:
            seats = dict.fromkeys((True, False), Player(engine, "Claimant"))
            return await _play_game(bridge.Referee(entered), seats, Control(None, 1), Screen(live=False))

    assert trio.run(game) == bridge.Ending("declaration", True)
