"""A legacy host of `run` hears the engine's stderr, as it would from the bare engine."""

import subprocess

import pytest

from tests.shell.scripted import engine
from tests.support.hosts import PATIENCE, Peer, bridge
from tests.support.processes import wait_until

QUIET = ["--set=log_level=error"]


def test_it_is_copied_byte_for_byte_from_before_the_greeting_until_the_exit(tmp_path):
    command = engine(
        tmp_path,
        start=r"os.write(2, b'loading \xff\r\n'); reach('started')",
        quit="time.sleep(0.2); sys.stderr.write('.' * 300_000)",
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(bridge("uci", *command, flags=QUIET), **pipes) as process:
        wait_until((tmp_path / "started").exists)
        _, stderr = process.communicate(b"uci\nisready\nquit\n", PATIENCE)
    assert stderr == b"loading \xff\r\n" + b"." * 300_000


@pytest.mark.parametrize(
    ("greeting", "copied"), [("uci", 64 << 10), ('{"id":1,"op":"hello","versions":[1]}', 0)]
)
def test_only_so_much_is_kept_for_a_host_that_has_not_spoken(greeting, copied, tmp_path):
    command = engine(tmp_path, start="os.write(2, b'.' * 500_000); time.sleep(0.5); reach('started')")
    with Peer(bridge("uci", *command, flags=QUIET)) as host:
        wait_until((tmp_path / "started").exists)
        host.send(greeting)
        assert host.read() and host.finish() == 0 and len(host.stderr) == copied


@pytest.mark.slow
def test_a_host_that_never_reads_it_holds_nothing_up(tmp_path):
    command = engine(tmp_path, go="os.write(2, b'chatter\\n' * 100_000); print('bestmove e2e4', flush=True)")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(bridge("uci", *command), **pipes, bufsize=0) as process:
        process.stdin.write(b"uci\n")
        for _ in range(20):
            process.stdin.write(b"position startpos\ngo depth 1\n")
            assert b"bestmove e2e4\n" in process.stdout
        process.stdin.close()
        assert process.wait(PATIENCE) == 0 and process.stderr.read(8) == b"chatter\n"
