"""Standard input, with the calls behaving as the documents of macOS and Windows say."""

import json
import os
import sys

import pytest
import trio

from bridge.shell import pipes
from tests.support import ROOT, SHOGI
from tests.support.hosts import ENVIRONMENT, PATIENCE, Peer
from tests.support.rig import sei_engine


def test_the_end_of_a_named_fifo_is_seen_on_macos(tmp_path, monkeypatch):
    async def as_kqueue_waits(fd):
        raise AssertionError("kqueue would never report the end")

    async def read():
        with monkeypatch.context() as macos, trio.fail_after(PATIENCE):
            macos.setattr(sys, "platform", "darwin")
            macos.setattr(trio.lowlevel, "wait_readable", as_kqueue_waits)
            await pipes.read_all(reading, heard.append)

    heard, fifo = [], tmp_path / "fifo"
    os.mkfifo(fifo)
    reading = os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)
    fifo.write_bytes(b"uci\n")
    trio.run(read)
    os.close(reading)
    assert heard == [b"uci\n"]


# On Windows no pipe can be polled, and a call on a pipe waits behind a read of it.
AS_ON_WINDOWS = """
import os, sys
os.environ["HOSTS_PIPE"] = str(os.fstat(0).st_ino)
import bridge.shell.pipes
bridge.shell.pipes._pollable = lambda fd: False
sys.argv[0] = "bridge"
import runpy
runpy.run_module("bridge", run_name="__main__")
"""
NUMPY = """
import os
os.write(2, b"numpy waits\\n" if str(os.fstat(0).st_ino) == os.environ["HOSTS_PIPE"] else b"numpy loads\\n")
raise ImportError
"""
ENGINE = f"""
import json, sys
hello = {json.dumps(sei_engine([SHOGI]))}
for line in sys.stdin:
    print(json.dumps({{"re": json.loads(line)["id"], "ev": "done", **hello}}), flush=True)
"""


@pytest.mark.slow
def test_a_late_import_does_not_wait_behind_the_read_of_stdin_on_windows(tmp_path):
    (tmp_path / "numpy.py").write_text(NUMPY)
    command = [sys.executable, "-c", AS_ON_WINDOWS, "run", "--engine=sei", "--", sys.executable, "-c", ENGINE]
    with Peer(command, env=ENVIRONMENT | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}"}) as host:
        host.send("usi", "isready")
        host.until("readyok")
        assert "numpy loads" in host.stderr and "numpy waits" not in host.stderr
