"""The shell around a session: its pipes, its log and engines that fail, with real processes."""

import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from benchmarks.programs import engines_of
from bridge.games import rules_named
from tests.support import SANKI, TAK_ENGINE, program
from tests.support.hosts import PATIENCE, Peer, SeiHost, all_gone, bridge, call

HELLO = '{"id":1,"op":"hello","versions":[1]}'
START = {"rules": SANKI, "position": rules_named(SANKI).start.feen()}
CHATTY = """
import sys
for line in sys.stdin:
    sys.stderr.write("chatter\\n" * 50_000)
    print("banner\\n" * 10, {"uci": "uciok", "isready": "readyok"}.get(line.strip(), ""), flush=True)
"""


@pytest.mark.slow
def test_a_host_that_never_reads_stderr_does_not_stall_the_bridge():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        bridge("uci", sys.executable, "-c", CHATTY, flags=["-v"]), **pipes, bufsize=0
    ) as process:
        for request in (HELLO, *(f'{{"id":{n},"op":"ping"}}' for n in range(2, 3000))):
            process.stdin.write(f"{request}\n".encode())
            assert b'"done"' in process.stdout.readline()
        process.stdin.close()
        assert process.wait(PATIENCE) == 0


@pytest.mark.slow
def test_answers_wait_for_a_host_that_reads_late():
    with subprocess.Popen(
        bridge("tinue", *TAK_ENGINE), stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdin.write("".join(f'{{"id":{n},"op":"ping"}}\n' for n in range(50_000)).encode())
        process.stdin.close()
        assert [json.loads(line)["re"] for line in process.stdout] == list(range(50_000))
        assert process.wait(PATIENCE) == 0


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_stockfish_is_restarted_with_its_options(how, tmp_path):
    command = bridge("uci", program("stockfish"), flags=[f"--transcript={tmp_path / 'traffic'}"])
    with SeiHost(command, options={"hash": 3}) as host:
        host.ask("search", **START, limits={"depth": 1})
        (engine,) = engines_of(host.process.pid)
        engine.send_signal(how)
        done = host.ask("search", **START, clock={"own": {"deadline": 60_000, "remaining": 3000}})
        assert done["x_seibridge_restarts"] == 1 and "x_seibridge_fallback" not in done
        assert host.finish() == 0 and all_gone([engine]) and "restarting the engine" in host.stderr
    assert (tmp_path / "traffic").read_text().count('"line": "setoption name Hash value 3"') == 2


@pytest.mark.slow
@pytest.mark.parametrize("first", [HELLO, "uci"])
@pytest.mark.parametrize(
    ("command", "told"),
    [
        (["/no/such/engine"], ["/no/such/engine", "no such executable file"]),
        (
            ["/bin/sh", "-c", "echo Usage: x; echo no net >&2; exit 3"],
            ["/bin/sh -c", "status 3", "stdout: Usage: x", "stderr: no net"],
        ),
        (["/bin/sh", "-c", "printf 'prompt> '; sleep 600"], ["handshake", "stdout: prompt>"]),
    ],
)
def test_an_engine_that_does_not_start(first, command, told):
    with Peer(bridge("uci", *command, flags=["--set=handshake_ms=1000"])) as peer:
        peer.send(first)
        if first == "uci" and "stdout: Usage: x" in told:
            assert peer.read() == "Usage: x"  # a host of the engine's own dialect hears all that it prints
        line = peer.read()
        assert line.startswith('{"ev":"error","code":"internal"' if first == HELLO else "info string error")
        assert peer.read() is None and peer.finish() == 1
        assert all(part in line and part in peer.stderr for part in told) and "Traceback" not in peer.stderr


def test_files_will_do_for_stdin_and_stdout(tmp_path):
    (tmp_path / "in").write_bytes(b"\xef\xbb\xbftei\r\nteinewgame 5\r\nposition startpos\r\ngo depth 1")
    with open(tmp_path / "in") as stdin, open(tmp_path / "out", "w") as stdout:
        assert subprocess.run(bridge("tinue", *TAK_ENGINE), stdin=stdin, stdout=stdout).returncode == 0
    assert (tmp_path / "out").read_text().splitlines()[-1].startswith("bestmove")


def test_a_terminal_will_do_too_and_is_left_as_it_was():
    ours, theirs = pty.openpty()
    with subprocess.Popen(bridge("tinue", *TAK_ENGINE), stdin=theirs, stdout=theirs) as process:
        os.write(ours, b"tei\n")
        shown = b""
        while b"teiok" not in shown:
            shown += os.read(ours, 4096)
        assert os.get_blocking(theirs)
        os.write(ours, b"quit\n")
        assert process.wait(PATIENCE) == 0
    os.close(ours)
    os.close(theirs)


def test_the_traffic_can_be_seen(tmp_path):
    script = r"read x; printf 'red \033[31m\n' >&2; "
    script += r"printf 'id name A\033]0;title\007\nbanner \033[1m\nuciok\n'; read x"
    result = call(
        "run",
        "--engine=uci",
        "-v",
        "--transcript",
        tmp_path / "t",
        "--",
        "/bin/sh",
        "-c",
        script,
        input="uci\n",
    )
    records = [json.loads(line) for line in (tmp_path / "t").read_text().splitlines()]
    traffic = {
        (record["link"], record["direction"], record["line"]) for record in records if "link" in record
    }
    assert all(record["time"] > 1e9 for record in records) and traffic >= {
        ("host", "in", "uci"),
        ("engine", "out", "uci"),
        ("engine", "stderr", "red \x1b[31m"),
        ("engine", "in", "uciok"),
        ("host", "out", "uciok"),
    }
    assert r"engine !! bridge  red \x1b[31m" in result.stderr and "banner \x1b[1m\n" in result.stdout
    # Only the copy of the engine's own stderr is as the engine wrote it.
    assert "\x1b" not in result.stderr.replace("red \x1b[31m\n", "", 1)


def test_text_that_the_code_page_lacks_is_escaped(tmp_path):
    as_on_windows = {"PYTHONIOENCODING": "cp1252:surrogateescape"}
    result = call("launcher", "-o", tmp_path / "将棋", "--engine=usi", "--", "/bin/cat", env=as_on_windows)
    assert (result.returncode, result.stdout) == (0, f"{tmp_path}/\\u5c06\\u68cb\n")
