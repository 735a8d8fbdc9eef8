"""`run ... < batch | reader` loses nothing, however long the batch and however slow the reader."""

import json
import signal
import subprocess
import time
from contextlib import contextmanager

import psutil
import pytest

from tests.shell.scripted import engine
from tests.support.hosts import PATIENCE, bridge
from tests.support.processes import running_in, wait_until

pytestmark = pytest.mark.slow

ANSWER = """
print(f"info string {{'x' * {padding}}}")
print(f"info depth 1 score cp {{searches}} pv e2e4")
print("bestmove e2e4", flush=True)
reach(f"search {{min(searches, {last})}}")
"""


@contextmanager
def batch(folder, searches, padding=1):
    (folder / "batch").write_text("uci\n" + "position startpos\ngo depth 1\n" * searches)
    go = ANSWER.format(padding=padding, last=searches if searches < 1000 else 1)
    command = bridge("uci", *engine(folder, go=go))
    with (
        open(folder / "batch") as stdin,
        subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, text=True) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


def assert_all_arrives(process, searches):
    lines = process.stdout.read().splitlines()
    scores = [int(line.partition(" cp ")[2].split()[0]) for line in lines if " score cp " in line]
    assert lines.count("bestmove e2e4") == searches and scores == list(range(1, searches + 1))
    assert process.wait(PATIENCE) == 0


def test_a_reader_may_begin_long_after_the_last_search(tmp_path):
    with batch(tmp_path, 200, padding=400) as process:
        time.sleep(9)
        assert_all_arrives(process, 200)


def test_the_engine_waits_for_a_reader_that_is_megabytes_behind(tmp_path):
    with batch(tmp_path, 900, padding=8000) as process:
        time.sleep(5)
        assert not (tmp_path / "search 900").exists()
        assert_all_arrives(process, 900)


def test_a_file_may_hold_more_requests_than_may_wait(tmp_path):
    with batch(tmp_path, 12_000) as process:
        assert_all_arrives(process, 12_000)


@pytest.mark.parametrize(("way", "status"), [("closed output", 1), ("SIGTERM", 128 + signal.SIGTERM)])
def test_a_bridge_that_waits_for_its_reader_can_be_ended_and_says_that_output_was_lost(way, status, tmp_path):
    with batch(tmp_path, 100, padding=800) as process:
        wait_until((tmp_path / "search 100").exists)
        wait_until(lambda: not psutil.Process(process.pid).children())
        if way == "SIGTERM":
            process.terminate()
        else:
            process.stdout.close()
        assert process.wait(PATIENCE) == status and not running_in(tmp_path)


def test_a_piped_hello_is_answered_by_an_engine_that_is_slow_to_start(tmp_path):
    result = subprocess.run(
        bridge("uci", *engine(tmp_path, start="time.sleep(3)")),
        input='{"id":1,"op":"hello","versions":[1]}\n',
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0 and json.loads(result.stdout)["version"] == 1
