"""Several hosts replay their searches side by side, and each move is timed."""

import random
import time
from statistics import fmean, median, quantiles

from benchmarks.hosts import Legacy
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


def race(entrants, seed):
    """They take turns move by move, in a random order.

    So each finds the processor's caches cold, as it would after the opponent's move, and whatever else
    the machine does falls on all alike.
    """
    rng = random.Random(seed)
    try:
        for number in range(len(entrants[0].searches)):
            for entrant in rng.sample(entrants, len(entrants)):
                entrant.move(number)
                if entrant.searches[number].at:
                    time.sleep(0.001)  # what one does after its answer must not delay the next
        for entrant in entrants:
            entrant.finish()
    finally:
        for entrant in entrants:
            entrant.host.close()
