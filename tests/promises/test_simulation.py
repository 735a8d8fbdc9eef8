"""The quick run of the simulation, proof that it notices faults, and the fakes against the recordings."""

import random
import re
from collections import Counter

import pytest

from bridge.core import runner
from bridge.core.configuration import Configuration
from bridge.core.deadlines import Deadlines
from bridge.core.reports import Reports
from bridge.core.requests import SetOption
from bridge.core.signs import Signs
from bridge.core.states import State
from bridge.core.supervisor import Supervisor
from bridge.legacy.lines import go
from tests.fakes.engines import FAULTS, REAL, LegacyEngine
from tests.fakes.world import World
from tests.simulation import SHAPES, converse
from tests.support import data


@pytest.mark.slow
def test_no_conversation_breaks_a_promise():
    seen = sum(map(converse, range(1500)), Counter())
    unknown = [
        f"unknown {thing} {fate}"
        for thing in ("command", "word", "option", "variant")
        for fate in ("passed", "refused")
    ]
    others = ("fatal", "fallbacks", "answers", "unchecked", "sound and slow", "sound and deaf")
    others += (
        "recoveries",
        "ponder hits",
        "ponder misses",
        "queries",
        "faults around unknown commands",
        *SHAPES,
    )
    assert [what for what in (*FAULTS, *unknown, *others) if seen[what] <= 20] == []


def no_draining(monkeypatch):
    abandon = Supervisor.abandon

    def broken(supervisor):
        abandon(supervisor)
        if supervisor.state is State.ABANDONED:
            supervisor._enter(State.IDLE)

    monkeypatch.setattr(Supervisor, "abandon", broken)


def no_deadline(monkeypatch):
    deadlines = runner.deadlines_of

    def broken(*arguments, **more):
        sound = deadlines(*arguments, **more)
        return Deadlines(sound.stop, sound.answer + 60)

    monkeypatch.setattr(runner, "deadlines_of", broken)


def options_lost_at_a_restart(monkeypatch):
    start_over = Configuration.start_over

    def broken(configuration):
        configuration._configured = {}
        return [request for request in start_over(configuration) if not isinstance(request, SetOption)]

    monkeypatch.setattr(Configuration, "start_over", broken)


def cpu_time_is_no_sign_of_life(monkeypatch):
    monkeypatch.setattr(Signs, "is_idle", lambda *_: True)


def a_reserve_is_kept(monkeypatch):
    monkeypatch.setattr(go, "clamp", lambda ms, least=1: max(int(min(ms, 2**30)) - 20, 1))


def variations_not_headed_by_the_move(monkeypatch):
    info = Reports.info
    monkeypatch.setattr(Reports, "info", lambda reports, now, best=None: info(reports, now))


@pytest.mark.parametrize(
    ("sabotage", "noticed"),
    [
        (no_draining, "promise 1: .'busy|promises? (2 and )?4"),
        (no_deadline, "promise 3: past the deadline"),
        (options_lost_at_a_restart, "not this search's"),
        (variations_not_headed_by_the_move, "does not head"),
        (cpu_time_is_no_sign_of_life, "harm: a sound engine"),
        (a_reserve_is_kept, "harm: .* was changed"),
    ],
)
@pytest.mark.slow
def test_the_simulation_notices_a_broken_core(monkeypatch, sabotage, noticed):
    sabotage(monkeypatch)
    for seed in range(1500):
        try:
            converse(seed)
        except Exception as error:
            if re.search(noticed, str(error)):
                return
    pytest.fail("the simulation noticed nothing")


@pytest.mark.parametrize("name", REAL)
@pytest.mark.slow
def test_real_tei_engines_survive_whatever_a_host_asks(name):
    assert sum((converse(seed, name) for seed in range(300)), Counter())["answers"] > 100


def moves_of(engine):
    return sum(said.startswith("bestmove") for said in engine.said)


@pytest.mark.parametrize("name", REAL)
def test_the_fakes_die_and_answer_where_the_recordings_do(name):
    differing = []
    for file in sorted(data(f"tak/transcripts/{name}").iterdir()):
        world = World(random.Random(0))
        engine = LegacyEngine(world, REAL[name])
        world.run(400)
        text = file.read_text()
        for line in text.split("\n"):
            if line.startswith("> "):
                engine.write(f"{line[2:]}\n".encode())
            elif line.startswith("< bestmove"):
                before = moves_of(engine)
                world.run(world.now + 6000, lambda engine=engine, before=before: moves_of(engine) > before)
            elif pause := re.search(r"(?:paused|within) (\d+) ms", line):
                world.run(world.now + int(pause[1]))
            world.run(world.now + 20 * line.startswith("<"))
        world.run(world.now + 1)
        died = bool(re.search(r"# exit status [1-9]", text))
        if (bool(engine.status), moves_of(engine)) != (
            died,
            text.count("< bestmove"),
        ):
            differing.append(file.stem)
    assert set(differing) == UNLIKE.get(name, set())


# The fakes have no end of input, and syntaks loses its race with the next command only now and then.
UNLIKE = {"cataklysm": {"eof"}, "syntaks": {"go-twice", "position-tps", "size-change"}}
