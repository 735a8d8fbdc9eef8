"""Whole games of a `HomeMade` engine on the fake clock, under a host that keeps the clocks as referees do."""

import json
import random
import re
from dataclasses import dataclass
from math import inf

from bridge.session import Session
from bridge.settings.adapter import Adapter
from tests.fakes.home_made import CLOCKS, Habits, HomeMade, choice_in, position_after
from tests.fakes.world import World
from tests.support.rig import Quiet, as_bytes

SIZE = 6
HOSTS = ("sei", "tei", "tinue")
OPENINGS = {True: ("a1", "f6"), False: ("a1", "f1", "c3")}  # by whether the engine has White
OVERHEAD = 20  # that an SEI host states
LATENCY = 2  # that any host really has


@dataclass(frozen=True)
class Control:
    time: int
    inc: int = 0
    moves: int = 0  # after which the time is given again

    @property
    def has_little_increment(self):
        return not self.moves and self.inc <= self.time / 100


CONTROLS = {
    "60+0": Control(60_000),
    "20+0": Control(20_000),
    "60+0.6": Control(60_000, 600),
    "10+0.1": Control(10_000, 100),
    "10+2": Control(10_000, 2000),
    "20 in 20": Control(20_000, moves=20),
}
ONLY_MOVETIME = {"clock": "ignores", "thinks": 10_000}  # as TINUE's own example
TIME = {
    "manages its clock": {},
    "spends a fifth of its clock": {"spends": 0.2},
    "needs an increment": {"clock": "needs an increment"},
    "reads only movetime": ONLY_MOVETIME,
    "reads only movetime, or is quick": {"clock": "ignores", "thinks": 300},
    "ends a movetime late": ONLY_MOVETIME | {"late": 40},
    "thinks a fixed time": {"clock": "ignores", "reads_limits": False, "thinks": 1000},
    "moves at once": {"clock": "ignores", "reads_limits": False, "thinks": 1},
    "thinks until stop": {"clock": "ignores", "reads_limits": False},
    "dies on clocks": {"clock": "dies", "late": 20},
}
STOP = {"prompt": 1, "slow": 150, "deaf": inf}
OTHER_HABITS = {
    "idle_stop": ["ignores", "complains", "moves again", "dies"],
    "ready": ["after go", "when asked", "after every command"],
    "info": ["fields", "prose", "none"],
    "scores": ["mover", "first", "opponent", "none"],
    "spelling": ["short", "long", "marked"],
    "line_end": ["\n", "\r\n"],
}
# Nothing can shorten the search of a deaf engine that reads no limit.
UNPLAYABLE = {("thinks until stop", "deaf"), ("thinks a fixed time", "deaf")}
KINDS = [(time, stop) for time in TIME for stop in STOP if (time, stop) not in UNPLAYABLE]


def mix(dialect, time, stop, seed):
    rng = random.Random(f"{dialect} {time} {stop} {seed}")
    others = {habit: rng.choice(choices) for habit, choices in OTHER_HABITS.items()}
    return Habits(dialect, stop_lag=STOP[stop], **TIME[time], **others)


@dataclass
class Move:
    bank: int
    togo: int
    spent: float
    told: list  # the numbers of each `go` that the engine got for it


class Match:
    """One run of the bridge. The opponent moves at once, and has the same time left as the engine."""

    backlog = 0

    def __init__(self, habits, host, adapter=None):
        self.world, self.log, self.host = World(random.Random(0)), Quiet(), host
        self.lines, self._id = [], 0
        adapter = adapter or Adapter(None, {"engine": habits.dialect, "command": ["engine"]})
        self.world.session = Session(adapter, self, lambda: HomeMade(self.world, habits), self.log, 0)
        if host == "sei":
            self._request("hello", versions=[1])
            self._request("configure", options={})
            self._request("ping")
        else:
            self._ask(host, until=("ready", "teiok"))

    @property
    def incidents(self):
        """All that the bridge has logged, but for the engine's own complaints."""
        return [
            event for event, _ in self.log.records if event not in ("the engine reported an error", "skipped")
        ]

    def write(self, data):
        self.lines += data.decode().splitlines()

    def _ask(self, *lines, until):
        world, seen = self.world, len(self.lines)

        def answer():
            return next((line for line in self.lines[seen:] if re.match(pattern, line)), None)

        pattern = "|".join(until)
        world.session.host_data(world.now, as_bytes(lines))
        world.run(world.now + 100_000, answer)
        assert answer(), (self.lines[seen:], self.log.records)
        return answer()

    def _request(self, op, **fields):
        self._id += 1
        line = self._ask(json.dumps({"id": self._id, "op": op, **fields}), until=['.*"ev": ?"(done|error)"'])
        assert json.loads(line)["ev"] == "done", line
        return json.loads(line)

    def _sei_move(self, moves, bank, control, togo):
        game = [position_after(SIZE, "", moves[:ply]) for ply in range(len(moves) + 1)]
        side = {"remaining": bank, "inc": control.inc} | (
            {"togo": togo, "time": control.time} if togo else {}
        )
        done = self._request(
            "search",
            rules=game[0].rules.id,
            position=game[0].feen(),
            moves=[after.pmn for after in game[1:]],
            fresh=moves in OPENINGS.values(),
            clock={"own": side | {"deadline": bank}, "opp": side, "overhead": OVERHEAD},
        )
        return game[-1].play_pmn(done["best"]).move

    def _legacy_move(self, moves, bank, control, togo):
        fields = dict(
            zip(CLOCKS[self.host], [bank, bank] + [control.inc] * 2 * bool(control.inc), strict=False)
        )
        if togo:
            fields |= {"movestogo": togo} if self.host == "tei" else {"control": len(moves) // 2 + togo}
        position = f"position {SIZE if self.host == 'tinue' else 'startpos moves'} {' '.join(moves)}"
        go = "go " + " ".join(f"{word} {value}" for word, value in fields.items())
        return self._ask(position, go, until=("move ", "bestmove ")).split()[1]

    def play(self, control, is_white=True):
        """Gives the engine's moves, of which none may be late, a fallback, or other than it chose."""
        world, moves, bank, played = self.world, OPENINGS[is_white], control.time, []
        if self.host == "tei":
            self._ask(f"teinewgame {SIZE}", "isready", until=["readyok"])
        ask = self._sei_move if self.host == "sei" else self._legacy_move
        while not (tip := position_after(SIZE, "", moves)).ending:
            choice, _ = choice_in(SIZE, tip.text())
            if tip.first == is_white:
                togo = control.moves and control.moves - len(played) % control.moves
                began, searches = world.now, len(world.searches)
                move = ask(moves, bank, control, togo)
                played.append(Move(bank, togo, world.now - began + LATENCY, world.searches[searches:]))
                story = played[-3:], self.log.records
                assert played[-1].spent < bank, ("lost on time", len(played), *story)
                assert "fallback move" not in dict(self.log.records), ("a fallback", len(played), *story)
                assert tip.play(move).move == tip.play(choice).move
                bank += control.inc + control.time * (togo == 1) - round(played[-1].spent)
            else:
                world.run(world.now + 10)
            moves += (choice,)
        assert not world.abuses
        if control.has_little_increment:
            assert not [move for move in played if move.spent >= move.bank / 2], "half its bank"
        return played
