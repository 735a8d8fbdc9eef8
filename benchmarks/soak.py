"""Fast games while the engine is killed or frozen at random, with and without the bridge.

python -m benchmarks.soak [GAMES]. Each engine plays random moves, at 2 s + 0.1 s. Each game's faults
come from its seed, so they are the same on both sides.
"""

import json
import os
import random
import select
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress

import psutil

from benchmarks.rigs import SANKI, SEI_BRIDGE
from bridge.errors import Illegal
from bridge.games import rules_named

DEBIAN = ["stockfish", "fairy-stockfish", "gnuchess --uci", "toga2", "glaurung", "ethereal-chess", "sjaakii"]
ENGINES = {name: ("uci", SANKI, f"/usr/games/{name}".split()) for name in DEBIAN}
ENGINES["tak-engine"] = ("tinue", "sei-bridge.tak.5x5/1", [SEI_BRIDGE, "tak-engine"])
TIME, INC, OVERHEAD, MAX_PLIES, FAULT_RATE = 2000, 100, 50, 80, 0.08
LOSSES = ("time", "crash", "illegal")
MARK = f"SEI_BRIDGE_SOAK_{os.getpid()}"  # in the environment of every process that we cause


class Lost(Exception):
    pass


class Player:
    def __init__(self, command, folder):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, cwd=folder, env=os.environ | {MARK: "1"}, bufsize=0, **pipes)
        self.unread, self.counts = b"", Counter()

    def ask(self, text, wanted, seconds=30):
        deadline = time.monotonic() + seconds
        with suppress(BrokenPipeError):
            self.process.stdin.write(f"{text}\n".encode())
        while True:
            while b"\n" in self.unread:
                line, _, self.unread = self.unread.partition(b"\n")
                if wanted(line := line.decode(errors="replace")):
                    return line
            if not select.select([self.process.stdout], [], [], max(deadline - time.monotonic(), 0))[0]:
                raise Lost("time")
            if not (chunk := self.process.stdout.read(1 << 16)):
                raise Lost("crash")
            self.unread += chunk


class Bridged(Player):
    def __init__(self, protocol, command, folder):
        super().__init__([SEI_BRIDGE, "run", f"--engine={protocol}", "--", *command], folder)
        self.id = 0
        self.request(30, "hello", versions=[1])

    def request(self, seconds, op, **fields):
        self.id += 1
        request = json.dumps({"id": self.id, "op": op, **fields})
        event = json.loads(self.ask(request, lambda line: '"done"' in line or '"error"' in line, seconds))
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
        return psutil.Process(self.process.pid).children()

    def close(self):
        self.process.communicate(timeout=10)


class Direct(Player):
    def __init__(self, protocol, command, folder):
        super().__init__(command, folder)
        self.tinue = protocol == "tinue"
        self.ask(protocol, lambda line: line in ("uciok", "ready"))
        if not self.tinue:
            self.ask("ucinewgame\nisready", lambda line: line == "readyok")

    def move(self, game, left):
        moves, time_left = " ".join(after.move for after in game[1:]), max(left - OVERHEAD, 1)
        form = (
            "position 5 {0}\ngo time1 {1} time2 {1} inc1 {2} inc2 {2}"
            if self.tinue
            else "position startpos moves {0}\ngo wtime {1} btime {1} winc {2} binc {2}"
        )
        answer = self.ask(
            form.format(moves, time_left, INC - OVERHEAD),
            lambda line: line.startswith(("bestmove", "move")),
            left / 1000,
        )
        return game[-1].play(answer.split()[1])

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
            found += [process] * (MARK in process.environ())
    return found


def main(games):
    totals = {Bridged: Counter(), Direct: Counter()}
    columns = {Bridged: ("moves", "faults", "restarts", "fallbacks", *LOSSES), Direct: ("faults", *LOSSES)}

    def row(name, counts):
        print(
            f"{name:16}"
            + " |".join("".join(f"{counts[kind][key]:>10}" for key in columns[kind]) for kind in columns),
            flush=True,
        )

    print(f"{'':16}{'with the bridge; then games lost by':>70} |{'without it; then games lost by':>40}")
    row("", {kind: {key: key for key in keys} for kind, keys in columns.items()})
    each = -(-games // len(ENGINES))
    for number, (name, (protocol, identifier, command)) in enumerate(ENGINES.items()):
        counts = {kind: Counter() for kind in totals}
        for seed in range(number * each, (number + 1) * each):
            for kind in totals:
                with tempfile.TemporaryDirectory() as folder:
                    player = kind(protocol, command, folder)
                    try:
                        play(player, identifier, seed)
                    except Lost as loss:
                        player.counts[str(loss)] += 1
                    player.close()
                counts[kind] += player.counts
        row(name, counts)
        totals = {kind: totals[kind] + counts[kind] for kind in totals}
    row(f"{each * len(ENGINES)} games", totals)
    strays = left_behind()
    print(f"Processes left: {len(strays)}")
    return bool(strays) or any(totals[Bridged][loss] for loss in LOSSES)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 200))
