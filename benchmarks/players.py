"""How the match loop reaches an engine: by its protocol, with or without bridges, or by the Python API."""

import json
import math
import os
import re
from contextlib import suppress

import psutil

import bridge
from benchmarks.match import Reply
from benchmarks.programs import DIALECTS, Lost, Program, cpu_time

MATE = 100_000
SCORE = re.compile(r"\b(score cp|score|mate) (-?\d+)")


class Player:
    """Measures its engine's thinking. A subclass's `_processes` lists those that may be the engine."""

    def __init__(self, engine):
        self._engine = list(engine)
        self._pid = self._cpu_time = None

    def thinking(self):
        """The engine's own CPU time since the last call, in ms. None if it was replaced meanwhile."""
        before, self._cpu_time = self._cpu_time, None
        self._pid = self._pid or self._engine_pid()
        if self._pid:
            try:
                self._cpu_time = cpu_time(self._pid)
            except OSError:
                self._pid = None
        if before is None or self._cpu_time is None:
            return None
        return (self._cpu_time - before) * 1000

    def _engine_pid(self):
        with suppress(psutil.Error):
            for process in self._processes():
                words = process.cmdline()
                # A bridge's command ends in the engine's too, but after `--`.
                if words[-len(self._engine) :] == self._engine and "--" not in words:
                    return process.pid
        return None


class LegacyPlayer(Player):
    """A legacy host for `command`, which is either the `engine` itself or bridges in front of it.

    It uses none of the bridge's protocol code, which would otherwise repair what is being measured.
    """

    def __init__(self, protocol, command, engine):
        super().__init__(engine)
        self._protocol, self._dialect, self._command = protocol, DIALECTS[protocol], command
        self._program = None

    def new_game(self, rules):
        if not self._program:
            self._program = Program(self._command)
            self._program.ask(self._protocol, self._dialect.hello_done)
        self._program.ask(self._dialect.new_game.format(rules=rules), self._dialect.ready)

    def move(self, history, clocks):
        first, second = map(int, clocks.left)
        go = self._dialect.clocks.format(first=first, second=second, inc=clocks.inc)
        request = f"{self._dialect.position(history)}\n{go}"
        try:
            # A late answer is waited for, so that it is not taken for the next game's.
            *lines, best = self._program.ask(request, self._dialect.best, max(clocks.left) / 1000 + 5)
        except Lost:
            self.close()
            raise
        fallback = any("sei-bridge fallback" in line for line in lines)
        return Reply(best.split()[1], last_score(lines), fallback)

    def _processes(self):
        root = psutil.Process(self._program.process.pid)
        return [root, *root.children(recursive=True)]

    def close(self):
        if self._program:
            self._program.close()
        self._program = self._pid = self._cpu_time = None


class SeiPlayer(LegacyPlayer):
    """An SEI host. Like the legacy host, it keeps no reserve, and starts a game off the clock."""

    _id = 0

    def _ask(self, op, seconds=30, **fields):
        self._id += 1
        request = json.dumps({"id": self._id, "op": op, **fields}, separators=(",", ":"))
        return self._program.ask(request, f'{{"re":{self._id},"ev":"done"', seconds)[-1]

    def new_game(self, rules):
        self.close()  # SEI's own way, `fresh`, would clear the engine's hash on the clock
        self._program = Program(self._command)
        self._ask("hello", versions=[1])
        self._ask("search", rules=rules.id, position=rules.start.feen(), limits={"depth": 1})

    def move(self, history, clocks):
        own, opponent = map(int, clocks.left if history[-1].first else clocks.left[::-1])
        clock = {
            "own": {"deadline": own, "remaining": own, "inc": clocks.inc},
            "opp": {"remaining": opponent, "inc": clocks.inc},
        }
        game = {"rules": history[0].rules.id, "position": history[0].feen()}
        moves = [after.pmn for after in history[1:]]
        try:
            done = json.loads(self._ask("search", own / 1000 + 5, **game, moves=moves, clock=clock))
        except Lost:
            self.close()
            raise
        score = done["variations"][0]["score"] if "variations" in done else {}
        cp = math.copysign(MATE, score["mate"]) if "mate" in score else score.get("cp")
        return Reply(history[-1].play_pmn(done["best"]).move, cp, "x_seibridge_fallback" in done)


class ApiPlayer(Player):
    """The engine behind `bridge.open_engine`."""

    def __init__(self, protocol, engine):
        super().__init__(engine)
        self._protocol, self._open = protocol, None

    def new_game(self, rules):
        self._open = self._open or bridge.open_engine(self._engine, self._protocol)
        self._open.new_game(rules.start)

    def move(self, history, clocks):
        own, opponent = clocks.left if history[-1].first else clocks.left[::-1]
        clock = bridge.Clock(
            own_seconds=own / 1000, opponent_seconds=opponent / 1000, increment_seconds=clocks.inc / 1000
        )
        try:
            result = self._open.play(history[-1], clock=clock)
        except bridge.EngineError:
            self.close()
            raise Lost("crash") from None
        score = result.score and {True: MATE, False: -MATE, None: result.score.cp}[result.score.wins]
        return Reply(result.move.text, score, bool(result.fallback))

    def _processes(self):
        """The bare engine is our child too, but only ours has a process group apart."""
        return [child for child in psutil.Process().children() if os.getpgid(child.pid) != os.getpgrp()]

    def close(self):
        if self._open:
            self._open.close()
        self._open = self._pid = self._cpu_time = None


def last_score(lines):
    for line in reversed(lines):
        if match := SCORE.search(line):
            if match[1] == "mate":
                return MATE if int(match[2]) > 0 else -MATE
            return int(match[2])
    return None
