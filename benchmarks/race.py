"""Several hosts replay their searches side by side, and each move is timed."""

import random
from contextlib import closing
from statistics import fmean, median, quantiles

from benchmarks.hosts import Legacy
from benchmarks.programs import STOCKFISH, Program
from benchmarks.replay import Replay


class Entrant:
    """A host with its own replaying engine. `connect` makes the host from the engine's command."""

    def __init__(self, connect, protocol, searches):
        self.searches, self.engine = searches, Replay.of(protocol, searches)
        self.host = connect(self.engine.command)
        self.to_go, self.to_answer, self.lines = [], [], []
        self._cpu_began = self.cpu = None

    def move(self, number):
        host = self.host
        host.search(self.searches[number])
        searches, began, ended = self.engine.times()
        if searches != number + 1 or not host.began < began < ended < host.ended:
            raise RuntimeError("the host was not answered by exactly one whole search")
        self.to_go.append((began - host.began) / 1000)
        self.to_answer.append((host.ended - ended) / 1000)
        self.lines.append(host.lines_heard())
        if number == 0:  # what is loaded for the first move belongs to start-up
            self._cpu_began = host.cpu_time()

    def finish(self):
        self.cpu = 1e6 * (self.host.cpu_time() - self._cpu_began) / (len(self.searches) - 1)

    def delays(self, moves=None):
        """Each round trip less the time that the engine really took, in microseconds."""
        return [self.to_go[move] + self.to_answer[move] for move in moves or range(1, len(self.to_go))]

    def added(self, direct, moves=None):
        return median(self.delays(moves)) - median(direct.delays(moves))

    def share_unheard(self):
        printed = sum(len(search.lines) + 1 for search in self.searches)
        return 1 - sum(self.lines) / printed

    def row(self, name, direct):
        figures = (
            self.added(direct),
            fmean(self.delays()) - fmean(direct.delays()),
            quantiles(self.delays(), n=20, method="inclusive")[-1] - median(direct.delays()),
            median(self.to_go) - median(direct.to_go),
            median(self.to_answer) - median(direct.to_answer),
            self.cpu,
        )
        return row(name, *(f"{figure:.0f}" for figure in figures), f"{fmean(self.lines):.1f}")


def row(name, *cells):
    return f"  {name:38}" + "".join(f"{cell:>10}" for cell in cells)


HEADINGS = row("", "delay", "mean", "95th", "to go", "to answer", "CPU time", "lines")


def direct(searches, protocol="uci"):
    """The host and the engine with nothing in between, which every delay is counted from."""
    return Entrant(lambda engine: Legacy(engine, protocol), protocol, searches)


class Opponent(Program):
    """Stockfish, which thinks before each timed move as the other player would."""

    def __init__(self):
        super().__init__(STOCKFISH)
        self.ask("uci\nisready", "readyok")

    def think(self):
        self.ask("position startpos moves e2e4 c7c5\ngo movetime 10", "bestmove")


def race(entrants, seed):
    """They take turns move by move, in a random order, so that the machine's noise falls on all alike."""
    rng = random.Random(seed)
    try:
        with closing(Opponent()) as opponent:
            for number in range(len(entrants[0].searches)):
                for entrant in rng.sample(entrants, len(entrants)):
                    if entrant.searches[number].at:  # a search that takes no time only brings the game on
                        opponent.think()
                    entrant.move(number)
        for entrant in entrants:
            entrant.finish()
    finally:
        for entrant in entrants:
            entrant.host.close()
