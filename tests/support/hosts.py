"""Hosts that drive the real command through pipes."""

import json
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

import psutil

from bridge.games import rules_named
from tests.support import BRIDGE, ROOT

PATIENCE = 60  # only so that a broken build fails rather than hangs
ENVIRONMENT = os.environ | {
    "PATH": os.pathsep.join([str(Path(BRIDGE[0]).parent), "/usr/games", os.environ["PATH"]])
}


def bridge(engine, *command, flags=()):
    return [*BRIDGE, "run", "--engine", engine, *flags, "--", *map(str, command)]


def call(*arguments, **more):
    more = {
        "capture_output": True,
        "text": True,
        "env": ENVIRONMENT,
        "stdin": None if "input" in more else subprocess.DEVNULL,
    } | more
    return subprocess.run([*BRIDGE, *map(str, arguments)], **more)


class Peer:
    def __init__(self, command, env=ENVIRONMENT, cwd=None):
        self._scratch = tempfile.TemporaryDirectory()
        self._stderr = Path(self._scratch.name, "stderr")
        with self._stderr.open("wb") as stderr:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": stderr, "bufsize": 0}
            self.process = subprocess.Popen(command, env=env, cwd=cwd or self._scratch.name, **pipes)
        self._lines = SimpleQueue()
        self._reader = threading.Thread(target=self._read_all, daemon=True)
        self._reader.start()

    def _read_all(self):
        with open(self.process.stdout.fileno(), "rb", closefd=False) as stdout:
            for line in stdout:
                self._lines.put(line.decode().removesuffix("\n"))
        self._lines.put(None)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.finish()
        self._reader.join(PATIENCE)
        self.process.stdout.close()
        self._scratch.cleanup()

    def finish(self):
        self.process.stdin.close()
        return self.process.wait(PATIENCE)

    @property
    def stderr(self):
        return self._stderr.read_text()

    def send(self, *lines):
        data = b"".join((line if isinstance(line, bytes) else line.encode()) + b"\n" for line in lines)
        while data:
            data = data[self.process.stdin.write(data) :]

    def read(self):
        """The next line, or None at the end."""
        return self._lines.get(timeout=PATIENCE)

    def until(self, *words):
        lines = []
        while not lines or lines[-1].partition(" ")[0] not in words:
            lines.append(self.read())
            assert lines[-1] is not None, (lines, self.stderr)
        return lines


class SeiHost(Peer):
    """As strict as the reference host: an empty environment, and any stray line or event is a failure."""

    def __init__(self, command, env=None, cwd=None, options=None):
        super().__init__(command, env or {}, cwd)
        self.id, self.infos = 0, []
        self.hello = self.ask("hello", versions=[1], host={"name": "test"})
        assert self.hello.get("version") == 1, self.hello
        assert self.ask("configure", options=options or {})["ev"] == self.ask("ping")["ev"] == "done"

    def ask(self, op, **fields):
        self.id += 1
        self.send(json.dumps({"id": self.id, "op": op, **fields}))
        self.infos = []
        while True:
            event = json.loads(self.read())
            assert event.get("re") == self.id, event
            if event["ev"] != "info":
                return event
            assert op == "search"
            self.infos.append(event)

    def move(self, game, **fields):
        tip = game[-1]
        if "roots" in self.hello["features"]:
            fields["roots"] = list(tip.legal())
        moves = [after.pmn for after in game[1:]]
        done = self.ask(
            "search", rules=tip.rules.id, position=game[0].feen(), moves=moves, fresh=len(game) < 3, **fields
        )
        assert self.infos[0]["variations"][0]["pv"][0] in tip.legal()
        assert "x_seibridge_fallback" not in done and "x_seibridge_restarts" not in done, (done, self.stderr)
        for line in done.get("variations", ())[:1]:
            assert line["pv"][0] == done["best"]
        return tip.play_pmn(done["best"])


class Clocks:
    """A mover for `play_game` that keeps Fischer clocks as the reference host does."""

    def __init__(self, host, time_ms, inc, overhead=300):
        self.host, self.inc, self.overhead = host, inc, overhead
        self.left = {True: time_ms, False: time_ms}

    def __call__(self, game):
        seat, left = game[-1].first, self.left
        own = {"deadline": left[seat], "remaining": left[seat], "inc": self.inc}
        began = time.monotonic()
        after = self.host.move(
            game,
            clock={
                "own": own,
                "opp": {"remaining": left[not seat], "inc": self.inc},
                "overhead": self.overhead,
            },
        )
        left[seat] -= int((time.monotonic() - began) * 1000)
        assert left[seat] > 0, "lost on time"
        left[seat] += self.inc
        return after


class LegacyHost(Peer):
    def __init__(self, command, dialect, size=5, **more):
        super().__init__(command, **more)
        self.tinue = dialect == "tinue"
        self.send(dialect)
        self.hello = self.until("ready", f"{dialect}ok")
        if not self.tinue:
            self.send(f"{dialect}newgame {size if dialect == 'tei' else ''}", "isready")
            self.until("readyok")

    def move(self, game, limits):
        moves = " ".join(after.move for after in game[1:])
        self.send(f"position {game[0].rules.size if self.tinue else 'startpos moves'} {moves}")
        self.send("go " + " ".join(f"{name} {value}" for name, value in limits.items()))
        lines = self.until("move", "bestmove")
        assert not [line for line in lines if "fallback" in line or "error" in line]
        return game[-1].play(lines[-1].split()[1])


def random_mover(seed):
    rng = random.Random(seed)
    return lambda game: game[-1].play(rng.choice(list(game[-1].legal().values())))


def play_game(identifier, first, second):
    """Each mover takes the positions so far and gives the next. Gives the last."""
    game = [rules_named(identifier).start]
    while not game[-1].ending:
        assert len(game) < 1000
        game.append((first if game[-1].first else second)(game))
    return game[-1]


def tampered(rules, command):
    return [sys.executable, ROOT / "tests/fakes/tamper.py", json.dumps(rules), *command]


def all_gone(processes):
    def running(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    for _ in range(PATIENCE * 20):
        if not any(map(running, processes)):
            return True
        time.sleep(0.05)
    return False
