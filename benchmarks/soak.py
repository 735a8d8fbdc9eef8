"""Fast games while the engine is killed or frozen at random, with and without the bridge.

python -m benchmarks.soak [GAMES] [--jobs N]. Each engine plays random moves, at 2 s + 0.1 s.
Each game's faults come from its seed, so they are the same on both sides.
"""

import argparse
import json
import math
import multiprocessing
import os
import random
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress

import psutil

from benchmarks.programs import DIALECTS, SANKI, TAK5, TAK_ENGINE, Lost, Program, bridged, engines_of
from benchmarks.report import figure, outcome
from bridge.errors import Illegal
from bridge.games import rules_named

DEBIAN = ["stockfish", "fairy-stockfish", "gnuchess --uci", "toga2", "glaurung", "ethereal-chess", "sjaakii"]
ENGINES = {name: ("uci", SANKI, f"/usr/games/{name}".split()) for name in DEBIAN}
ENGINES["tak-engine"] = ("tinue", TAK5, TAK_ENGINE)
TIME, INC, OVERHEAD, MAX_PLIES, FAULT_RATE = 2000, 100, 50, 80, 0.08
FALLBACK_TARGET = 1  # per cent of moves
LOSSES = ("time", "crash", "illegal")
MARK = f"SEI_BRIDGE_SOAK_{os.getpid()}"  # in the environment of every process that we cause


class Player(Program):
    """A marked process that plays one game, and what happened to it."""

    def __init__(self, command, folder):
        super().__init__(command, cwd=folder, env=os.environ | {MARK: "1"})
        self.counts = Counter()


class Bridged(Player):
    """An engine behind the bridge, reached by SEI."""

    def __init__(self, protocol, command, folder):
        super().__init__(bridged(protocol, command), folder)
        self.id = 0
        self.request(30, "hello", versions=[1])

    def request(self, seconds, op, **fields):
        self.id += 1
        request = json.dumps({"id": self.id, "op": op, **fields})
        events = map(json.loads, self.lines_after(request, seconds))
        event = next(event for event in events if event["ev"] in ("done", "error"))
        if event["ev"] == "error":
            print(event["message"], file=sys.stderr)
            raise Lost("crash")
        return event

    def move(self, game, left):
        clock = {"own": {"deadline": left, "remaining": left, "inc": INC}, "overhead": OVERHEAD}
        history = {
            "rules": game[0].rules.id,
            "position": game[0].feen(),
            "moves": [after.pmn for after in game[1:]],
        }
        done = self.request(left / 1000, "search", **history, clock=clock)
        self.counts += Counter(
            fallbacks="x_seibridge_fallback" in done, restarts=done.get("x_seibridge_restarts", 0)
        )
        return game[-1].play_pmn(done["best"])

    def engines(self):
        return engines_of(self.process.pid)

    def close(self):
        self.process.communicate(timeout=10)  # a bridge that does not leave by itself ends the soak


class Direct(Player):
    """The same engine on its own."""

    def __init__(self, protocol, command, folder):
        super().__init__(command, folder)
        self.dialect = DIALECTS[protocol]
        self.ask(protocol, self.dialect.hello_done)
        self.ask(self.dialect.new_game, self.dialect.ready)

    def move(self, game, left):
        time_left = max(left - OVERHEAD, 1)
        go = self.dialect.clocks.format(first=time_left, second=time_left, inc=INC - OVERHEAD)
        *_, best = self.ask(f"{self.dialect.position(game)}\n{go}", self.dialect.best, left / 1000)
        return game[-1].play(best.split()[1])

    def engines(self):
        return [psutil.Process(self.process.pid)]

    def close(self):
        self.process.kill()
        self.process.communicate()


def play(player, identifier, seed):
    faults, opponent = random.Random(seed), random.Random(seed)
    game, left = [rules_named(identifier).start], TIME

    def strike(how):
        with suppress(psutil.Error):
            for engine in player.engines():
                engine.send_signal(how)
                player.counts["faults"] += 1

    while not game[-1].ending and len(game) <= MAX_PLIES:
        if game[-1].first != bool(seed % 2):
            game.append(game[-1].play(opponent.choice(list(game[-1].legal().values()))))
            continue
        fault = threading.Timer(
            faults.random() * 0.03, strike, [faults.choice([signal.SIGKILL, signal.SIGSTOP])]
        )
        if struck := faults.random() < FAULT_RATE:
            fault.start()
        began = time.monotonic()
        try:
            game.append(player.move(game, left))
            left -= int((time.monotonic() - began) * 1000)
        except Illegal:
            raise Lost("illegal") from None
        finally:
            if struck:
                fault.join()
        player.counts["moves"] += 1
        if left < 0:
            raise Lost("time")
        left += INC


def left_behind():
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if MARK in process.environ():
                found.append(process)
    return found


COLUMNS = {Bridged: ("moves", "faults", "restarts", "fallbacks", *LOSSES), Direct: ("faults", *LOSSES)}


def play_both(name, seed):
    """The counts of one game with the bridge, and of the same game without it."""
    protocol, identifier, command = ENGINES[name]
    counts = {}
    for kind in COLUMNS:
        with tempfile.TemporaryDirectory() as folder:
            player = kind(protocol, command, folder)
            try:
                play(player, identifier, seed)
            except Lost as loss:
                player.counts[str(loss)] += 1
            player.close()
        counts[kind] = player.counts
    return counts


def total(games):
    return {kind: sum((counts[kind] for counts in games), Counter()) for kind in COLUMNS}


def print_row(name, counts):
    halves = ["".join(f"{counts[kind][key]:>10}" for key in keys) for kind, keys in COLUMNS.items()]
    print(f"{name:16}" + " |".join(halves), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="?", type=int, default=200, help="games in all (default: 200)")
    parser.add_argument("--jobs", type=int, default=1, help="games at once; each needs a core (default: 1)")
    args = parser.parse_args()
    if min(args.games, args.jobs) < 1:
        parser.error("the games and --jobs must be at least 1")
    print(f"{'':16}{'with the bridge; then games lost by':>70} |{'without it; then games lost by':>40}")
    print_row("", {kind: {key: key for key in keys} for kind, keys in COLUMNS.items()})
    each, games = math.ceil(args.games / len(ENGINES)), []
    # Forked, so that every job has this process's `MARK`.
    with multiprocessing.get_context("fork").Pool(args.jobs) as pool:
        for number, name in enumerate(ENGINES):
            seeds = range(number * each, (number + 1) * each)
            games += pool.starmap(play_both, [(name, seed) for seed in seeds], chunksize=1)
            print_row(name, total(games[-each:]))
    print_row(f"{len(games)} games", total(games))
    ours, strays = total(games)[Bridged], left_behind()
    share = 100 * ours["fallbacks"] / max(ours["moves"], 1)
    few = share < FALLBACK_TARGET
    figure("moves that were fallbacks", share, "%", f"target under {FALLBACK_TARGET} {outcome(few)}")
    print(f"Processes left: {len(strays)}")
    return bool(strays) or not few or any(ours[loss] for loss in LOSSES)


if __name__ == "__main__":
    sys.exit(main())
