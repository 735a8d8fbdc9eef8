"""Fast games while the engine is killed, frozen or stalled at random, with and without the bridge.

python -m benchmarks.soak [GAMES] [--jobs N]. Each engine plays random moves, at 2 s + 0.1 s.
Each game's faults come from its seed, so they are the same on both sides.

A fault should also leave no trace. So in every third game, a bridged engine gets a search of a fixed time
before the game, and another after the game and one more stall, which spans a deadline. It should think for
as long in both.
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
from contextlib import contextmanager, nullcontext, suppress

import psutil

from benchmarks.programs import DIALECTS, SANKI, TAK5, TAK_ENGINE, Lost, Program, bridged, engines_of
from benchmarks.report import figure, outcome
from bridge.errors import Illegal
from bridge.games import rules_named

DEBIAN = ["stockfish", "fairy-stockfish", "gnuchess --uci", "toga2", "glaurung", "ethereal-chess", "sjaakii"]
ENGINES = {name: ("uci", SANKI, f"/usr/games/{name}".split()) for name in DEBIAN}
ENGINES["tak-engine"] = ("tinue", TAK5, TAK_ENGINE)
TIME, INC, OVERHEAD, MAX_PLIES, FAULT_RATE = 2000, 100, 50, 80, 0.08
MOVETIME, STALL = 1000, 0.6  # ms of a measured search; seconds of the longest stall
MEASURED_EVERY = 3  # games
FALLBACK_TARGET = 1  # per cent of moves
SHARE_TOLERANCE = 3  # per cent of `MOVETIME`
LOSSES = ("time", "crash", "illegal")
MARK = f"SEI_BRIDGE_SOAK_{os.getpid()}"  # in the environment of every process that we cause


def random_move(position, rng):
    return position.play(rng.choice(list(position.legal().values())))


@contextmanager
def after_a_while(seconds, action, *arguments):
    """Runs the action beside the block, and waits for its end."""
    timer = threading.Timer(seconds, action, arguments)
    timer.start()
    try:
        yield
    finally:
        timer.join()


class Player(Program):
    """A marked process that plays one game, and what happened to it."""

    def __init__(self, command, folder):
        super().__init__(command, cwd=folder, env=os.environ | {MARK: "1"})
        self.counts = Counter()

    def strike(self, how, stall=None):
        """Signal the engine, and let it go on if it is only to `stall` for so many seconds."""
        with suppress(psutil.Error):
            for engine in self.engines():
                engine.send_signal(how)
                self.counts["faults"] += 1
                if stall:
                    time.sleep(stall)
                    engine.resume()

    def play(self, identifier, seed):
        faults, opponent = random.Random(seed), random.Random(seed)
        game, left = [rules_named(identifier).start], TIME
        while not game[-1].ending and len(game) <= MAX_PLIES:
            if game[-1].first != bool(seed % 2):
                game.append(random_move(game[-1], opponent))
                continue
            kinds = (signal.SIGKILL,), (signal.SIGSTOP,), (signal.SIGSTOP, faults.uniform(0.05, STALL))
            fault = after_a_while(faults.random() * 0.03, self.strike, *faults.choice(kinds))
            with fault if faults.random() < FAULT_RATE else nullcontext():
                began = time.monotonic()
                try:
                    game.append(self.move(game, left))
                except Illegal:
                    raise Lost("illegal") from None
                left -= int((time.monotonic() - began) * 1000)
            self.counts["moves"] += 1
            if left < 0:
                raise Lost("time")
            left += INC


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

    def search(self, game, seconds, **fields):
        rules, position, moves = game[0].rules.id, game[0].feen(), [after.pmn for after in game[1:]]
        return self.request(seconds, "search", rules=rules, position=position, moves=moves, **fields)

    def move(self, game, left):
        clock = {"own": {"deadline": left, "remaining": left, "inc": INC}, "overhead": OVERHEAD}
        done = self.search(game, left / 1000, clock=clock)
        self.counts += Counter(
            fallbacks="x_seibridge_fallback" in done, restarts=done.get("x_seibridge_restarts", 0)
        )
        return game[-1].play_pmn(done["best"])

    def think(self, identifier):
        """The ms that a search of `MOVETIME` takes, in a position that is in no engine's book."""
        game, moves = [rules_named(identifier).start], random.Random(0)
        for _ in range(6):
            game.append(random_move(game[-1], moves))
        # The engine must have loaded, or given its late move, before the time is taken.
        self.request(30, "configure", options={})
        began = time.monotonic()
        done = self.search(game, 30, limits={"movetime": MOVETIME})
        has_thought = "x_seibridge_fallback" not in done or done.get("variations")
        return (time.monotonic() - began) * 1000 if has_thought else 0

    def play(self, identifier, seed):
        if seed % MEASURED_EVERY:
            super().play(identifier, seed)
            return
        before = self.think(identifier)
        super().play(identifier, seed)
        faults = self.counts["faults"]
        with after_a_while(MOVETIME / 1000 - STALL / 2, self.strike, signal.SIGSTOP, STALL):
            self.think(identifier)
        self.counts["faults"] = faults  # only those of the game, as without the bridge
        self.counts.update(measured=1, before=before, after=self.think(identifier))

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
                player.play(identifier, seed)
            except Lost as loss:
                player.counts[str(loss)] += 1
            player.close()
        counts[kind] = player.counts
    return counts


def total(games):
    return {kind: sum((counts[kind] for counts in games), Counter()) for kind in COLUMNS}


def shares(counts):
    """Per cent of `MOVETIME` for which the engine thought, before the faults and after them."""
    given = MOVETIME * counts["measured"]
    return [100 * counts[when] / given if given else math.nan for when in ("before", "after")]


def print_row(name, counts, thinking):
    parts = ["".join(f"{counts[kind][key]:>10}" for key in keys) for kind, keys in COLUMNS.items()]
    parts.append("".join(f"{each:>8}" for each in thinking))
    print(f"{name:16}" + " |".join(parts), flush=True)


def print_games(name, games):
    counts = total(games)
    print_row(name, counts, ["-" if math.isnan(share) else round(share) for share in shares(counts[Bridged])])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="?", type=int, default=200, help="games in all (default: 200)")
    parser.add_argument("--jobs", type=int, default=1, help="games at once; each needs a core (default: 1)")
    args = parser.parse_args()
    if min(args.games, args.jobs) < 1:
        parser.error("the games and --jobs must be at least 1")
    ours, bare = "with the bridge; then games lost by", "without it; then games lost by"
    print(f"{'':16}{ours:>70} |{bare:>40} |{'% of movetime':>16}")
    print_row("", {kind: {key: key for key in keys} for kind, keys in COLUMNS.items()}, ("before", "after"))
    each, games = math.ceil(args.games / len(ENGINES)), []
    # Forked, so that every job has this process's `MARK`.
    with multiprocessing.get_context("fork").Pool(args.jobs) as pool:
        for number, name in enumerate(ENGINES):
            seeds = range(number * each, (number + 1) * each)
            games += pool.starmap(play_both, [(name, seed) for seed in seeds], chunksize=1)
            print_games(name, games[-each:])
    print_games(f"{len(games)} games", games)
    ours, strays = total(games)[Bridged], left_behind()
    share = 100 * ours["fallbacks"] / max(ours["moves"], 1)
    few = share < FALLBACK_TARGET
    figure("moves that were fallbacks", share, "%", f"target under {FALLBACK_TARGET} {outcome(few)}")
    before, after = shares(ours)
    recovers = after >= before - SHARE_TOLERANCE
    figure("the engine's share of its thinking time, before a fault", before, "%")
    figure("and after one", after, "%", f"target the same, within {SHARE_TOLERANCE} {outcome(recovers)}")
    print(f"Processes left: {len(strays)}")
    return bool(strays) or not (few and recovers) or any(ours[loss] for loss in LOSSES)


if __name__ == "__main__":
    sys.exit(main())
