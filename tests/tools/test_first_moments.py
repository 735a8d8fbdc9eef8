"""Ctrl-C before the bridge's own first line has run."""

import os
import subprocess
import sys

import pytest

from bridge.tools.launcher import WINDOWS_SCRIPT
from tests.api.support import TINY
from tests.support.hosts import call

INTERRUPTER = """
import os, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
def hook(event, arguments):
    if event == "import" and arguments[0] == {module!r}:
        os.kill(os.getpid(), signal.SIGINT)
sys.addaudithook(hook)
"""


def interrupted(command, module, folder):
    """The status and stderr of a command that gets Ctrl-C as it imports the module."""
    (folder / "sitecustomize.py").write_text(INTERRUPTER.format(module=module))
    environment = os.environ | {"PYTHONPATH": str(folder)}
    result = subprocess.run(command, env=environment, input="", capture_output=True, text=True)
    return result.returncode, result.stderr


def test_the_module(tmp_path):
    assert interrupted([sys.executable, "-m", "bridge"], "bridge.cli", tmp_path) == (130, "")


@pytest.mark.parametrize("module", ["bridge", "bridge.cli"])
def test_a_launcher(module, tmp_path):
    assert call("launcher", "-o", tmp_path / "engine", "--engine=uci", "--", *TINY).returncode == 0
    assert interrupted([tmp_path / "engine"], module, tmp_path) == (130, "")


def test_the_script_in_a_launcher_for_windows(tmp_path):
    script = WINDOWS_SCRIPT.format(words=["--version"], path="")
    assert interrupted([sys.executable, "-c", script], "bridge.cli", tmp_path) == (130, "")
