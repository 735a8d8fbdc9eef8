"""Running `check` and `init`: on real engines by the command, and on an `Examinee` with a fake clock."""

import json
import sys
from functools import partial
from types import SimpleNamespace

import pytest
import trio
from trio.testing import MockClock

from bridge.cli.usage import parse
from bridge.errors import BridgeError
from bridge.tools import init
from bridge.tools.check import command as check
from bridge.tools.check import probe, stopwatch
from tests.fakes.examinee import Examinee, Traits
from tests.support import program
from tests.support.hosts import call


def debian(name):
    return [program(name.split()[0]), *name.split()[1:]]


def hears(pattern, replacement):
    """The traits of an engine that takes one command for another."""
    return {"rewrites": [("in", pattern, replacement)]}


def says(pattern, replacement):
    return {"rewrites": [("out", pattern, replacement)]}


def checks_in(result):
    """The results of `check --json`, by name."""
    report = json.loads(result.stdout)
    assert result.returncode == (not report["conforms"])
    return {found["name"]: found for found in report["checks"]}


def having(status, checks):
    return {name for name, found in checks.items() if found["status"] == status}


def check_process(*arguments, cwd=None):
    return checks_in(call("check", "--json", *arguments, cwd=cwd))


def examine(capfd, *arguments, detect=False, **traits):
    """Run a command line on an engine with these traits. Its `seconds` are those of the fake clock."""
    traits = Traits(**traits)
    protocol = [] if detect else ["--engine", traits.dialect]
    return run_on(capfd, partial(Examinee, traits), *arguments, *protocol)


def run_on(capfd, start_engine, *arguments):
    engines, clock = [], MockClock(autojump_threshold=0)

    def child(process, on_stdout, on_stderr, on_end):
        engines.append(start_engine(on_stdout, on_end))
        return engines[-1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(probe, "spawn", lambda *_: SimpleNamespace(process=SimpleNamespace(pid=len(engines))))
        patch.setattr(probe, "Child", child)
        patch.setattr(stopwatch, "delays_of", lambda pid: engines[pid].delays())
        for tool in (check, init):
            patch.setattr(tool, "run_tool", partial(trio.run, clock=clock))
        args = parse([*arguments, "--", sys.executable])
        try:
            status = {"check": check, "init": init}[args.name].main(args)
        except* BridgeError as errors:
            status = 1
            print(repr(errors), file=sys.stderr)
    stdout, stderr = capfd.readouterr()
    return SimpleNamespace(returncode=status, stdout=stdout, stderr=stderr, seconds=clock.current_time())
