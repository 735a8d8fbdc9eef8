"""What `check`, `init` and `play` show in a terminal of 80 columns."""

import re

import pytest

from tests.support.examining import examine, says
from tests.support.hosts import ENVIRONMENT, call

ESCAPE = re.compile(r"\x1b\[[\d;]*m")
TERMINAL = {"TTY_COMPATIBLE": "1", "COLUMNS": "80", "LINES": "24", "TERM": "xterm"}
FAULTY = {"dialect": "tinue", "flushes": "all but moves", "score_view": "first", "spends": 0.9}


@pytest.fixture
def shown(capfd, monkeypatch):
    """What a command gives a person, in a pipe and then in a terminal."""

    def run(tool, **traits):
        stream = "stdout" if tool == "check" else "stderr"
        plain = getattr(examine(capfd, tool, **traits), stream)
        monkeypatch.delenv("NO_COLOR", raising=False)
        for name, value in TERMINAL.items():
            monkeypatch.setenv(name, value)
        return plain, getattr(examine(capfd, tool, **traits), stream)

    return run


@pytest.mark.parametrize("tool", ["check", "init"])
def test_it_has_colour_and_fits_with_no_word_lost_or_broken(shown, tool):
    plain, coloured = shown(tool, **FAULTY)
    lines = ESCAPE.sub("", coloured).splitlines()
    assert "\x1b[32m" in coloured and "\x1b" not in plain
    assert max(map(len, lines)) <= 80 < max(map(len, plain.splitlines()))
    assert " ".join(lines).split()[2:] == plain.split()[2:]  # the path of Python may be too long for a line


def test_init_ends_with_what_it_has_found(shown):
    summary = shown("init", **FAULTY)[0].split("\n\n")[-1]
    assert "failed flush, scores." in summary
    assert 'score_view = "first"' in summary and 'clocks = "none"' in summary


def test_an_engine_cannot_act_on_the_terminal(shown):
    _, coloured = shown("check", **says("^bestmove .*", "bestmove [red]\x1b[2J"))
    assert "\x1b[2J" not in coloured and "[red]" in coloured


@pytest.mark.slow
def test_play_draws_the_board_after_every_move():
    shown = ESCAPE.sub("", call("play", "--size=3", "--movetime=0.01", env=ENVIRONMENT | TERMINAL).stdout)
    moves = re.split(r"\d\.+ +\S+ +\S+[*~]", shown)[1:]
    assert len(moves) > 4 and all(re.search(r"a +b +c", after) for after in moves)
