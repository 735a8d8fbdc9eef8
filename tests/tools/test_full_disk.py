"""On a full disk, a file is written whole or not at all, and the user is told once."""

import json
import resource
import subprocess
from functools import partial

import pytest

from tests.support import TAK_ENGINE
from tests.support.hosts import ENVIRONMENT, call

ENGINE = ["--engine=tinue", "--", *TAK_ENGINE]


def call_with_room(size, *arguments, **more):
    """No file may grow beyond `size`, so a write stops half-way as it does when a disk fills."""
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))
    return call(*arguments, preexec_fn=limit, env=ENVIRONMENT | {"PYTHONDONTWRITEBYTECODE": "1"}, **more)


@pytest.mark.slow
@pytest.mark.parametrize("flag", ["--transcript=", "--set=log_file="])
def test_a_transcript_or_log_keeps_whole_lines_and_the_game_goes_on(flag, tmp_path):
    path = tmp_path / "records"
    commands = "".join(f"isready\nodd {count}\n" for count in range(30))  # a repeated refusal is logged once
    result = call_with_room(500, "run", f"{flag}{path}", *ENGINE, input=f"tei\n{commands}")
    assert result.returncode == 0 and result.stdout.count("readyok") == 30
    assert result.stderr.count(f"cannot write to {path}") == 1
    assert path.read_text().endswith("\n")
    if "transcript" in flag:
        assert all(json.loads(line) for line in path.read_text().splitlines())


def test_a_launcher_is_replaced_whole_or_not_at_all(tmp_path):
    path = tmp_path / "launcher"
    path.write_text("the old one")
    result = call_with_room(50, "launcher", "--force", "-o", path, *ENGINE)
    assert result.returncode == 1 and result.stderr.startswith(f"sei-bridge: cannot write {path}")
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "the old one"


@pytest.mark.slow
def test_no_game_is_saved_in_part(tmp_path):
    path = tmp_path / "games.ptn"
    path.write_text("an old game\n")
    result = call_with_room(40, "play", "--size=3", "--movetime=0.01", "--save", path)
    assert result.returncode == 1 and f"cannot write to {path}" in result.stderr
    assert path.read_text() == "an old game\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        ["--help"],
        ["run", *ENGINE],
        ["tak-engine"],
        ["play", "--size=3"],
        ["check", *ENGINE],
        ["init", *ENGINE],
        ["serve", "--port=0", *ENGINE],
    ],
    ids=lambda arguments: arguments[0],
)
def test_output_that_cannot_be_written_gets_one_message(arguments):
    with open("/dev/full", "w") as full:
        streams = {"input": "tinue\n", "capture_output": False, "stdout": full, "stderr": subprocess.PIPE}
        result = call(*arguments, **streams, env=ENVIRONMENT | {"PYTHONUNBUFFERED": ""})
    assert result.returncode == 1 and result.stderr.count("No space left") == 1
    assert "cannot write the output" in result.stderr and "Traceback" not in result.stderr
