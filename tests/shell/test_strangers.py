"""No process but the engine's is signalled or counted, whatever a system's table of processes says."""

import os
import shutil
import signal
import subprocess
from dataclasses import dataclass, field
from types import SimpleNamespace

import psutil
import pytest

from benchmarks.programs import engines_of
from bridge.games import rules_named
from bridge.shell import activity, tree
from tests.support import ROOT, SANKI, program
from tests.support.hosts import ENVIRONMENT, Peer, SeiHost, all_gone, bridge

MARK, PIPE = "SEI_BRIDGE_1", 7
SHELL, HOST, BRIDGE, WATCHDOG, SCRIPT = 20, 30, 40, 50, 59
ENGINE, HELPER, DETACHED, READER = 51, 52, 53, 54
ENGINES = {ENGINE, HELPER, DETACHED, READER}


@dataclass
class Row:
    parent: int
    began: float
    group: int | None = None
    environ: dict | Exception = field(default_factory=dict)
    stdin: str = "/dev/null"
    is_ours: bool = True  # the same user's


class Table:
    """A made-up table of processes, behind psutil's calls. No real signal is sent."""

    def __init__(self, monkeypatch, system, caller):
        self.signalled, self.caller, self.system = [], caller, system
        unreadable = SystemError() if system == "darwin" else psutil.AccessDenied()
        self.rows = {
            1: Row(0, 1, is_ours=False),
            10: Row(1, 2, is_ours=False),
            11: Row(1, 3, environ=unreadable),
            SHELL: Row(1, 4),
            21: Row(SHELL, 5),
            HOST: Row(SHELL, 6),
            BRIDGE: Row(HOST, 7, group=HOST),
            WATCHDOG: Row(BRIDGE, 100),
            ENGINE: Row(BRIDGE, 100, group=WATCHDOG),  # in the same tick of the clock
            HELPER: Row(ENGINE, 101, environ=unreadable),
            DETACHED: Row(1, 102, environ={MARK: "1"}),
            READER: Row(1, 103, stdin=f"pipe:[{PIPE}]") if system == "linux" else Row(DETACHED, 103),
            60: Row(SHELL, 104, environ=unreadable),
            61: Row(HOST, 105, group=HOST),
            62: Row(10, 106, is_ours=False),
        }
        if system == "darwin":
            self.rows[0] = Row(0, 0, is_ours=False)
        if caller == SCRIPT:  # the bridge has been killed
            del self.rows[BRIDGE]
            self.rows[WATCHDOG].parent = self.rows[ENGINE].parent = 1
            self.rows[SCRIPT] = Row(WATCHDOG, 200, group=WATCHDOG)
        monkeypatch.setattr(psutil, "pids", lambda: list(self.rows))
        monkeypatch.setattr(psutil, "Process", lambda pid: Process(self, pid))
        calls = SimpleNamespace(getpid=lambda: caller, getpgid=self.getpgid, readlink=self.readlink)
        monkeypatch.setattr(tree, "os", calls)
        self.family = tree.Family(MARK, PIPE, BRIDGE, HOST, WATCHDOG)
        monkeypatch.setattr(tree, "_living", [self.family])

    def getpgid(self, pid):
        pid = pid or self.caller
        return self.rows[pid].group or pid

    def readlink(self, path):
        if self.system != "linux":
            raise FileNotFoundError(path)
        return self.rows[int(path.split("/")[2])].stdin


class Process:
    def __init__(self, table, pid):
        self.table, self.pid = table, pid
        self.first = self.row

    @property
    def row(self):
        if self.pid not in self.table.rows:
            raise psutil.NoSuchProcess(self.pid)
        return self.table.rows[self.pid]

    def __hash__(self):
        return self.pid

    def __eq__(self, other):
        return self.first is other.first

    def is_running(self):
        return self.table.rows.get(self.pid) is self.first

    def create_time(self):
        return self.first.began

    def ppid(self):
        return self.row.parent

    def name(self):
        return str(self.pid)

    def status(self):
        return self.row and psutil.STATUS_SLEEPING

    def cpu_times(self):
        return SimpleNamespace(user=self.row.began, system=0, children_user=0, children_system=0)

    def environ(self):
        variables = self.row.environ if self.row.is_ours else psutil.AccessDenied()
        if isinstance(variables, Exception):
            raise variables
        return variables

    def suspend(self):
        if not self.is_running():
            raise psutil.NoSuchProcess(self.pid)
        self.table.signalled.append(self.pid)
        if not self.row.is_ours:
            raise psutil.AccessDenied(self.pid)

    def resume(self):
        pass

    def kill(self):
        self.suspend()
        del self.table.rows[self.pid]


def kill(table):
    table.family.kill()
    return set(table.signalled)


def suspend(table):
    with tree.all_suspended():
        return set(table.signalled)


def count(table):
    return {member.pid for member in table.family.members()}


@pytest.fixture(params=["linux", "darwin"])
def system(request):
    return request.param


ACTIONS = pytest.mark.parametrize(
    ("caller", "act"), [(SCRIPT, kill), (BRIDGE, kill), (BRIDGE, suspend), (BRIDGE, count)]
)


@ACTIONS
def test_only_the_engines_processes_are_reached(monkeypatch, system, caller, act):
    assert act(Table(monkeypatch, system, caller)) == ENGINES


@ACTIONS
def test_a_sign_that_matches_everything_reaches_nothing_older(monkeypatch, system, caller, act):
    table = Table(monkeypatch, system, caller)
    monkeypatch.setattr(tree.os, "getpgid", lambda pid: WATCHDOG)
    assert act(table) == ENGINES | {60, 61, 62}


@ACTIONS
def test_an_ancestor_is_spared_even_if_it_seems_younger(monkeypatch, system, caller, act):
    """It does on macOS, if the clock was set back before the engine started."""
    table = Table(monkeypatch, system, caller)
    for pid in table.rows.keys() & {0, 1, SHELL, HOST, BRIDGE}:
        table.rows[pid].began, table.rows[pid].group = 500, WATCHDOG
    assert act(table) == ENGINES


@ACTIONS
def test_a_wrong_sign_on_an_old_process_does_not_reach_its_children(monkeypatch, system, caller, act):
    table = Table(monkeypatch, system, caller)
    table.rows[10].group = table.rows[21].group = WATCHDOG
    table.rows[63] = Row(21, 107)
    assert act(table) == ENGINES


@ACTIONS
def test_the_child_of_an_earlier_owner_of_a_number_is_no_descendant(monkeypatch, system, caller, act):
    table = Table(monkeypatch, system, caller)
    table.rows[63] = Row(DETACHED, 101)
    assert act(table) == ENGINES


@pytest.mark.parametrize("act", [kill, suspend])
def test_numbers_that_have_changed_hands_since_the_last_look(monkeypatch, system, act):
    table = Table(monkeypatch, system, BRIDGE)
    table.family.members()
    table.rows[HELPER], table.rows[60] = Row(SHELL, 300), Row(ENGINE, 301)
    assert act(table) == ENGINES - {HELPER} | {60}


def test_a_stranger_with_a_members_old_number_is_not_counted(monkeypatch, system):
    table = Table(monkeypatch, system, BRIDGE)
    members = table.family.members()
    table.rows[HELPER] = Row(SHELL, 300)
    assert activity._cpu_ms(members) == (100 + 102 + 103) * 1000


def test_nothing_is_reached_if_the_watchdogs_age_is_unknown(monkeypatch, system):
    table = Table(monkeypatch, system, BRIDGE)
    del table.rows[WATCHDOG]
    assert kill(table) == set()


# The same through the command, with real processes.


@pytest.fixture
def on_macos(tmp_path):
    shutil.copy(ROOT / "tests/fakes/macos.py", tmp_path / "sitecustomize.py")
    return ENVIRONMENT | {"PYTHONPATH": str(tmp_path), "TEST_PROCESS_TABLE": str(tmp_path)}


@pytest.fixture
def start_bystander(on_macos):
    started = []

    def start(**more):
        started.append(subprocess.Popen(["sleep", "600"], env=on_macos | more, start_new_session=True))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.mark.slow
def test_a_killed_bridge_takes_only_its_engine_with_it_on_macos(on_macos, start_bystander):
    older = start_bystander()
    with Peer(bridge("uci", "setsid", "--wait", program("stockfish")), env=on_macos) as host:
        host.send("uci")
        host.until("uciok")
        younger, ours = start_bystander(), psutil.Process(host.process.pid).children(recursive=True)
        host.process.kill()
        assert all_gone(ours)
    assert (older.poll(), younger.poll()) == (None, None)


@pytest.mark.slow
def test_a_program_that_cannot_be_read_does_not_save_a_hung_engine(on_macos, start_bystander):
    with SeiHost(bridge("uci", program("stockfish")), env=on_macos) as host:
        start_bystander(UNREADABLE="1")
        start = {"rules": SANKI, "position": rules_named(SANKI).start.feen()}
        (engine,) = engines_of(host.process.pid)
        os.kill(engine.pid, signal.SIGSTOP)
        done = host.ask("search", **start, clock={"own": {"deadline": 8000, "remaining": 8000}})
        assert done.get("x_seibridge_restarts") == 1, done
        assert "Traceback" not in host.stderr
