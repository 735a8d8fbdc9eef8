"""The commands on Windows. `tests/wine/run` runs this under Wine, where everything is slow."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from functools import partial

import psutil
import pytest
from websockets.sync.client import connect

from bridge.shell.files import open_to_append
from tests.support import BRIDGE, ROOT, TAK5, TAK_ENGINE
from tests.support.hosts import PATIENCE, LegacyHost, Peer, SeiHost, call, play_game, random_mover
from tests.support.hosts import bridge as bridge_command
from tests.support.processes import wait_until

MINIMAL = [sys.executable, str(ROOT / "docs/examples/minimal_engine.py")]
SLOW = ["--set=handshake_ms=300000", "--set=ready_ms=300000"]
BARE = {"SYSTEMROOT": os.environ["SYSTEMROOT"]}  # the least with which Python starts
# It answers the handshake, and then only being killed ends it.
STUBBORN = """
import sys, time
for line in sys.stdin:
    print({"uci": "uciok", "isready": "readyok"}.get(line.strip(), ""), flush=True)
time.sleep(600)
"""

bridge = partial(bridge_command, flags=SLOW)
pytestmark = pytest.mark.timeout(900)


@pytest.fixture(autouse=True)
def more_patience(monkeypatch):
    monkeypatch.setattr("tests.support.hosts.PATIENCE", 300)


@pytest.fixture(autouse=True)
def no_process_is_left():
    """This counts every process on the machine, which in a Wine prefix of our own is quiet."""
    before = set(psutil.pids())
    yield
    wait_until(lambda: set(psutil.pids()) <= before)


def test_run_from_a_legacy_engine_to_an_sei_host():
    with SeiHost(bridge("tinue", *TAK_ENGINE), env=BARE) as host:
        assert play_game(TAK5, partial(host.move, limits={"depth": 2}), random_mover(0)).ending.first_wins
        assert host.finish() == 0


def test_run_from_an_sei_engine_to_a_legacy_host():
    with LegacyHost(bridge("sei", *MINIMAL, flags=[*SLOW, "--set=send_roots=true"]), "tei") as gui:
        assert play_game(TAK5, partial(gui.move, limits={"movetime": 9000}), random_mover(0)).ply > 5
        gui.send("quit")
        assert gui.process.wait(PATIENCE) == 0


def test_the_log_goes_to_a_pipe_and_the_transcript_to_a_file(tmp_path):
    flags = [*SLOW, "-v", f"--transcript={tmp_path / 'traffic'}", "--engine=tinue"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*BRIDGE, "run", *flags, "--", *TAK_ENGINE], **pipes, bufsize=0) as process:
        process.stdin.write(b"tei\r\n")
        assert b"teiok\n" in process.stdout
        stderr = process.communicate(b"quit\r\n", PATIENCE)[1]
    assert process.returncode == 0 and b"host <- bridge  teiok" in stderr
    assert "teiok" in [
        json.loads(line).get("line") for line in (tmp_path / "traffic").read_text().splitlines()
    ]


def test_two_writers_append_to_one_log(tmp_path):
    """They take turns, since Wine does not make such writes atomic as Windows does."""
    log = tmp_path / "log"
    log.write_bytes(b"before\n")
    with open_to_append(str(log)) as one, open_to_append(str(log)) as other:
        for file, line in ((one, b"a\n"), (other, b"b\n"), (one, b"c\n")):
            file.write(line)
    assert log.read_bytes() == b"before\na\nb\nc\n"


def test_a_log_that_cannot_be_written_gets_a_message():
    result = call("run", r"--set=log_file='C:\no such\log'", "--engine=tinue", "--", *TAK_ENGINE, input="")
    assert result.returncode and r"cannot write to C:\no such\log" in result.stdout + result.stderr


@pytest.fixture
def behind_a_batch_file(tmp_path):
    (tmp_path / "engine.py").write_text(STUBBORN)
    (tmp_path / "engine.bat").write_text(f'@"{sys.executable}" "{tmp_path / "engine.py"}"\n')
    return tmp_path / "engine.bat"


@pytest.mark.parametrize("way", ["quit", "end of input", "kill", "kill its launcher"])
def test_an_engine_behind_a_batch_file_ends_with_the_bridge(way, behind_a_batch_file, tmp_path):
    # Wine gives our own CPU time for every process, so the engine seems to be at work until `ready_ms`.
    command = bridge("uci", behind_a_batch_file, flags=[*SLOW, "--set=ready_ms=20000"])
    if way == "kill its launcher":
        command = [call("launcher", "-o", tmp_path / "x", *command[len(BRIDGE) + 1 :]).stdout.strip()]
    with LegacyHost(command, "uci") as gui:
        started = psutil.Process(gui.process.pid).children(recursive=True)
        assert len(started) >= 2
        if way == "quit":
            gui.send("quit")
        elif way == "end of input":
            gui.process.stdin.close()
        else:
            gui.process.kill()
        assert gui.process.wait(PATIENCE) == (1 if way.startswith("kill") else 0)
        wait_until(lambda: not any(process.is_running() for process in started))


def test_an_engine_that_is_killed_is_restarted():
    with LegacyHost(bridge("tinue", *TAK_ENGINE), "tei") as gui:
        for child in psutil.Process(gui.process.pid).children():
            child.kill()
        gui.send("position startpos", "go depth 1")
        assert "fallback" not in " ".join(gui.until("bestmove"))
        assert gui.finish() == 0 and "restarting the engine" in gui.stderr


def test_a_missing_engine_gets_a_message():
    result = call("run", "--engine=uci", "--", r"C:\no such\engine.exe", input="uci\n")
    assert result.returncode == 1 and r'"C:\no such\engine.exe"' in result.stdout
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(("name", "written"), [("my engine", "my engine.exe"), ("x.bat", "x.bat")])
def test_a_launcher(name, written, tmp_path):
    folder = tmp_path / "it's 100% & more"
    folder.mkdir()
    shutil.copy(MINIMAL[1], folder / "my engine.py")
    engine = [*SLOW, "--engine=sei", "--set=send_roots=true", "--", "python", "my engine.py"]
    assert call("launcher", "-o", tmp_path / name, *engine, cwd=folder).stdout == f"{tmp_path / written}\n"
    with LegacyHost([tmp_path / written], "tei", env=BARE) as gui:
        assert play_game(TAK5, partial(gui.move, limits={"movetime": 9000}), random_mover(0)).ply > 5
        assert gui.finish() == 0


def test_play_with_backslashes_in_a_command(tmp_path):
    player = f"tinue:{subprocess.list2cmdline(TAK_ENGINE)}"
    result = call("play", *SLOW, player, "tak-engine", "--size=3", "--movetime=0.5", cwd=tmp_path)
    assert "\\" in player and result.returncode == 0, result.stderr
    assert "Result:" in result.stdout and "\x1b" not in result.stdout
    assert "[Result" in (tmp_path / "games.ptn").read_text()


def test_play_in_a_console_that_knows_no_escape_codes():
    script = f"""
import ctypes, msvcrt, os, subprocess
console = os.open("CONOUT$", os.O_RDWR)
handle, count = ctypes.c_void_p(msvcrt.get_osfhandle(console)), ctypes.c_ulong()
assert ctypes.windll.kernel32.SetConsoleMode(handle, 3)
subprocess.run({[*BRIDGE, "play", *SLOW, "--size=3"]}, stdout=console, check=True)
screen = ctypes.create_unicode_buffer(20_000)
assert ctypes.windll.kernel32.ReadConsoleOutputCharacterW(handle, screen, 19_999, 0, ctypes.byref(count))
print(ascii(" ".join(screen.value.split())))
"""
    hidden = {"creationflags": subprocess.CREATE_NO_WINDOW, "stdin": subprocess.DEVNULL}
    result = subprocess.run([sys.executable, "-c", script], **hidden, capture_output=True, text=True)
    assert "Result:" in result.stdout and not re.search(r"\[[\d;?]+[a-zA-Z]", result.stdout), result


def test_init_writes_an_adapter_that_works(tmp_path):
    result = call("init", "--", *TAK_ENGINE)
    assert result.returncode == 0, result.stderr
    assert tomllib.loads(result.stdout)["command"] == TAK_ENGINE
    (tmp_path / "engine.toml").write_text(result.stdout)
    with LegacyHost([*BRIDGE, "run", *SLOW, tmp_path / "engine.toml"], "tei") as gui:
        gui.send("position startpos", "go depth 1")
        assert "fallback" not in " ".join(gui.until("bestmove"))


def test_check():
    result = call("check", *SLOW, "--json", "--engine=tinue", "--", *TAK_ENGINE)
    verdicts = {check["name"]: check["status"] for check in json.loads(result.stdout)["checks"]}
    # Under emulation, nothing can be said about the checks that are timed.
    assert verdicts["handshake"] == verdicts["legality"] == verdicts["end-of-input"] == "pass", result.stderr
    assert "Traceback" not in result.stderr


def test_serve():
    with Peer([*BRIDGE, "serve", *SLOW, "--port=0", "--engine=tinue", "--", *TAK_ENGINE]) as server:
        port = re.search(r"localhost:(\d+)", server.read())[1]
        with connect(f"ws://127.0.0.1:{port}", proxy=None) as page:
            page.send("tei\nteinewgame 5\nposition startpos\ngo depth 1")
            while "bestmove" not in page.recv(PATIENCE):
                pass
