"""How the match loop reaches an engine: by its own protocol, with or without bridges in between."""

import re
from contextlib import suppress

import psutil

from benchmarks.match import Reply
from benchmarks.programs import DIALECTS, Lost, Program, cpu_time

MATE = 100_000
SCORE = re.compile(r"\b(score cp|score|mate) (-?\d+)")


class LegacyPlayer:
    """A legacy host for `command`, which is either the `engine` itself or bridges in front of it."""

    def __init__(self, protocol, command, engine):
        self._protocol, self._dialect = protocol, DIALECTS[protocol]
        self._command, self._engine = command, list(engine)
        self._program = self._pid = self._cpu_time = None

    def new_game(self, rules):
        if not self._program:
            self._program = Program(self._command)
            self._program.ask(self._protocol, self._dialect.hello_done)
        self._program.ask(self._dialect.new_game.format(rules=rules), self._dialect.ready)

    def move(self, history, clocks):
        first, second = map(int, clocks.left)
        go = self._dialect.clocks.format(first=first, second=second, inc=clocks.inc)
        # A late answer is waited for, so that it is not taken for the next game's.
        return self.search(history, go, max(clocks.left) / 1000 + 5)

    def search(self, history, go, seconds=30):
        request = f"{self._dialect.position(history)}\n{go}"
        try:
            *lines, best = self._program.ask(request, self._dialect.best, seconds)
        except Lost:
            self.close()
            raise
        fallback = any("sei-bridge fallback" in line for line in lines)
        return Reply(best.split()[1], last_score(lines), fallback)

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
            root = psutil.Process(self._program.process.pid)
            for process in [root, *root.children(recursive=True)]:
                words = process.cmdline()
                # A bridge's command ends in the engine's too, but after `--`.
                if words[-len(self._engine) :] == self._engine and "--" not in words:
                    return process.pid
        return None

    def close(self):
        if self._program:
            self._program.close()
        self._program = self._pid = self._cpu_time = None


def last_score(lines):
    for line in reversed(lines):
        if match := SCORE.search(line):
            if match[1] == "mate":
                return MATE if int(match[2]) > 0 else -MATE
            return int(match[2])
    return None
