"""The programs that the benchmarks start, and the little that they must know of each dialect.

The dialects are written out here, not read from the bridge's tables, so that a bare engine is
reached without any of the bridge's protocol code.
"""

import os
import select
import subprocess
import sys
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

SEI_BRIDGE = str(Path(sys.executable).with_name("sei-bridge"))
STOCKFISH = ("/usr/games/stockfish",)
FAIRY_STOCKFISH = ("/usr/games/fairy-stockfish",)
TAK_ENGINE = (SEI_BRIDGE, "tak-engine")

SANKI, CHESS, SHOGI = "sashite.sanki.kernel/1", "sei-bridge.chess/1", "sei-bridge.shogi/1"
CHESS960, XIANGQI = "sei-bridge.chess960/1", "sei-bridge.xiangqi/1"
TAK5, TAK8 = "sei-bridge.tak.5x5/1", "sei-bridge.tak.8x8/1"


@dataclass(frozen=True)
class Dialect:
    """The words of one legacy protocol. In `clocks`, `first` and `second` are the two seats' times."""

    hello_done: str
    new_game: str
    ready: str = "readyok"
    start: str = "position startpos"
    set_up: str = "position fen {}"
    moves: str = "moves "
    clocks: str = "go wtime {first} btime {second} winc {inc} binc {inc}"
    best: str = "bestmove"

    def position(self, history):
        root = history[0]
        if root is root.rules.start:
            text = self.start.format(rules=root.rules)
        else:
            text = self.set_up.format(root.text())
        if history[1:]:
            text += f" {self.moves}" + " ".join(after.move for after in history[1:])
        return text


DIALECTS = {
    "uci": Dialect("uciok", "ucinewgame\nisready"),
    "usi": Dialect(
        "usiok",
        "usinewgame\nisready",
        set_up="position sfen {}",
        clocks="go btime {first} wtime {second} binc {inc} winc {inc}",
    ),
    "ucci": Dialect(
        "ucciok",
        "setoption newgame\nisready",
        clocks="go time {first} increment {inc} opptime {second} oppincrement {inc}",
    ),
    "tei": Dialect("teiok", "teinewgame {rules.size}\nisready", set_up="position tps {}"),
    "tinue": Dialect(
        "ready",
        "ping",
        ready="pong",
        start="position {rules.size}",
        set_up='position [TPS "{}"]',
        moves="",
        clocks="go time1 {first} time2 {second} inc1 {inc} inc2 {inc}",
        best="move",
    ),
}


class Lost(Exception):
    """A program lost its game by `time`, a `crash` or an `illegal` move."""


class Program:
    """A child process that is spoken to in lines."""

    def __init__(self, command, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, bufsize=0, **pipes, **options)
        self._lines, self._unfinished = deque(), b""

    def lines_after(self, text, seconds=30):
        """Send `text`, then yield each line that is printed until the time is up."""
        deadline = time.monotonic() + seconds
        with suppress(BrokenPipeError):
            self.process.stdin.write(f"{text}\n".encode())
        output = self.process.stdout.fileno()
        while True:
            while self._lines:
                yield self._lines.popleft().decode(errors="replace").strip()
            if not select.select([output], [], [], max(deadline - time.monotonic(), 0))[0]:
                raise Lost("time")
            chunk = os.read(output, 1 << 16)
            if not chunk:
                raise Lost("crash")
            *lines, self._unfinished = (self._unfinished + chunk).split(b"\n")
            self._lines += lines

    def ask(self, text, answer, seconds=30):
        """Send `text`, and return the lines up to and including the first that starts with `answer`."""
        heard = []
        for line in self.lines_after(text, seconds):
            heard.append(line)
            if line.startswith(answer):
                return heard

    def close(self):
        """End the input, as a host does. What has not left after ten seconds is killed."""
        try:
            self.process.communicate(timeout=10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


def bridged(protocol, engine, *flags, command="run"):
    return [SEI_BRIDGE, command, f"--engine={protocol}", *flags, "--", *engine]


def engines_of(pid):
    """A bridge's children, less the watchdog that stands beside each engine."""
    engines = []
    for child in psutil.Process(pid).children():
        with suppress(psutil.NoSuchProcess):
            if "sei-bridge-watchdog" not in child.cmdline():
                engines.append(child)
    return engines


def cpu_time(pid):
    """Seconds of CPU time used by all of a process's threads, or `OSError` if it is gone.

    psutil counts in ticks of 10 ms, which is too coarse. This is Linux's `clock_getcpuclockid`.
    """
    return time.clock_gettime((~pid << 3) | 2)
