"""What a real engine spends over a game, under each of SEI's time controls.

The host keeps the clocks by SEI's model of periods, and the engine plays both sides, each in its own
process. A side's available time is all that it was granted for the moves that it played.
"""

import argparse
import json
import sys
import time
from dataclasses import dataclass
from itertools import pairwise
from statistics import quantiles

from benchmarks.programs import CHESS, STOCKFISH, Program, bridged
from benchmarks.report import machine, noting_stolen_time, outcome
from bridge import Referee
from bridge.games import rules_named

OVERHEAD = 10
OPENING = 15  # the moves that are compared, since later even a fixed time ends early at a mate
LEAST_USED = 1 / 3
UNEVEN = 1.5  # an engine that manages its time takes at least this much longer over some moves than others


@dataclass(frozen=True)
class Control:
    """Periods as SEI writes them, in ms. Under `in_advance`, a move may spend its own increment."""

    periods: list[dict]
    in_advance: bool = False
    is_delay: bool = False  # what a move leaves of its increment is lost
    spare_periods: int = 0
    hides_budget: bool = False  # the host gives only a `deadline`

    @property
    def can_save(self):
        return self.periods[0].get("moves") != 1


PER_MOVE = {"time": 0, "inc": 250, "moves": 1, "carry": False}
CONTROLS = {
    "fixed": Control([{"time": 10_000}]),
    "fischer": Control([{"time": 6000, "inc": 100}]),
    "fischer-before": Control([{"time": 6000, "inc": 100}], in_advance=True),
    "delay": Control([{"time": 6000, "inc": 100}], in_advance=True, is_delay=True),
    "per-move": Control([PER_MOVE]),
    "japanese": Control([PER_MOVE], spare_periods=2),
    "canadian": Control([{"time": 2500, "moves": 10, "carry": False}]),
    "classical": Control([{"time": 6000, "inc": 30, "moves": 40}, {"time": 2000, "inc": 30}]),
    "overtime": Control([{"time": 8000}, {**PER_MOVE, "inc": 100}]),
    "two-banks": Control([{"time": 9000, "inc": 100}, {"time": 3000, "inc": 50}]),  # `sanki-bot`'s, at 1:100
    "deadline-only": Control([{"time": 10_000}], hides_budget=True),
}


class PlayerClock:
    """One player's time, and what it has spent."""

    def __init__(self, control):
        self.control, self.spent, self.granted = control, [], 0
        self._enter(control.periods, 0)

    def _enter(self, periods, carried):
        self.period, *self.next = periods
        self.remaining, self.togo = self.period["time"] + carried, self.period.get("moves")
        self.granted += self.period["time"]

    def side(self):
        side = {"remaining": max(int(self.remaining), 0), "inc": self.period.get("inc", 0), "next": self.next}
        if self.togo:
            side |= {"togo": self.togo, "time": self.period["time"], "carry": self.period.get("carry", True)}
        return {"remaining": 0} if self.control.hides_budget else side

    def deadline(self):
        inc = self.period.get("inc", 0)
        if self.period.get("moves") == 1:
            return inc * (1 + self.control.spare_periods)
        later = [] if self.togo else self.next
        extra = sum(period["time"] + (period["inc"] if period.get("moves") else 0) for period in later)
        return int(self.remaining + extra + inc * self.control.in_advance)

    def charge(self, ms):
        self.spent.append(ms)
        while ms > self.remaining and self.next and not self.togo:
            self._enter(self.next, self.remaining)
        inc = self.period.get("inc", 0)
        self.granted += inc
        self.remaining += (min(inc, ms) if self.control.is_delay else inc) - ms
        if self.togo == 1:
            self._enter(self.next or [self.period], self.remaining if self.period.get("carry", True) else 0)
        elif self.togo:
            self.togo -= 1

    def available(self):
        return self.granted + sum(period["time"] for period in self.next if not self.togo)


def ask(program, **request):
    """Each request is answered before the next, so its number need only grow."""
    for line in program.lines_after(json.dumps({"id": time.monotonic_ns() // 1000, **request}), 60):
        event = json.loads(line)
        if event["ev"] == "error":
            raise RuntimeError(line)
        if event["ev"] == "done":
            return event


def play(programs, rules, control, moves):
    """Both players' clocks after the game, the moves that came after the flag, and the fallbacks."""
    referee, clocks = Referee(rules.start, 2 * moves), [PlayerClock(control), PlayerClock(control)]
    late = fallbacks = 0
    for program in programs:
        game = {"op": "search", "rules": rules.id, "position": rules.start.feen()}
        ask(program, **game, fresh=True, limits={"depth": 1})  # loading is not on the clock
    while not referee.ending:
        seat = 0 if referee.position.first else 1
        own, deadline = clocks[seat], clocks[seat].deadline()
        clock = {"own": {**own.side(), "deadline": deadline}, "opp": clocks[1 - seat].side()}
        history = [after.pmn for after in referee.positions[1:]]
        began = time.perf_counter()
        done = ask(programs[seat], **game, moves=history, clock={**clock, "overhead": OVERHEAD})
        took = (time.perf_counter() - began) * 1000
        late += took > deadline
        if late or not done["best"]:
            break
        fallbacks += "x_seibridge_fallback" in done
        own.charge(took)
        referee.play(referee.position.play_pmn(done["best"]).move)
    return clocks, late, fallbacks


def unevenness(spent):
    """How far a move's time strays from the last one's: the ratio that a quarter of the moves exceed."""
    ratios = [max(a, b) / min(a, b) for times in spent for a, b in pairwise(times[:OPENING])]
    return quantiles(ratios)[-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("controls", nargs="*", help=f"any of {', '.join(CONTROLS)}; by default all")
    parser.add_argument("--moves", type=int, default=60, help="the most moves of each side")
    parser.add_argument("--protocol", default="uci")
    parser.add_argument("--rules", default=CHESS)
    parser.add_argument("--engine", nargs="+", default=STOCKFISH, help="its command")
    args = parser.parse_args()
    if unknown := set(args.controls) - set(CONTROLS):
        parser.error(f"no such control: {', '.join(sorted(unknown))}")
    print(machine())
    print(f"  {'control':16}moves   used  longest ms  unevenness  fallbacks  lost on time")
    programs = [Program(bridged(args.protocol, args.engine)) for _ in range(2)]
    all_met = True
    try:
        for program in programs:
            ask(program, op="hello", versions=[1])
        with noting_stolen_time():
            for name in args.controls or CONTROLS:
                control = CONTROLS[name]
                clocks, late, fallbacks = play(programs, rules_named(args.rules), control, args.moves)
                spent = [clock.spent for clock in clocks]
                used = sum(map(sum, spent)) / sum(clock.available() for clock in clocks)
                uneven = unevenness(spent) if len(spent[1]) > 1 else 0
                met = not late and used >= LEAST_USED and (uneven >= UNEVEN or not control.can_save)
                all_met &= met
                longest = max(spent[0] + spent[1], default=0)
                figures = f"{len(spent[0]):5}{used:7.0%}{longest:12.0f}{uneven:12.2f}{fallbacks:11}{late:14}"
                print(f"  {name:16}{figures}  {outcome(met)}", flush=True)
    finally:
        for program in programs:
            program.close()
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
