"""An engine behind the bridge against the same engine without it: python -m benchmarks.strength

Each seeded opening is played from both sides. "Thinking" is the CPU time of the engine's own process
during its moves, read in the same way on both sides. "Charged" is what its clock lost.
"""

import argparse
import multiprocessing
import random
import signal
import sys
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import bridge
from benchmarks.match import Adjudication, Clocks, elo_interval, play_game
from benchmarks.players import ApiPlayer, LegacyPlayer, SeiPlayer
from benchmarks.programs import CHESS, STOCKFISH, TAK5, TAK_ENGINE, bridged
from benchmarks.report import figure, machine, noting_stolen_time, outcome

OPENING_PLIES, OPENING_MARGIN = 4, 100
LOSSES = ("time", "crash", "illegal")


@dataclass(frozen=True)
class Match:
    """An engine, and the host in front of its bridge. The bare side never passes through our code."""

    title: str
    rules: str
    protocol: str
    engine: tuple[str, ...]
    player: type
    least_thinking: float  # per cent of the bare engine's
    opening_depth: int = 8
    adjudication: Adjudication | None = None

    def bare_player(self):
        return LegacyPlayer(self.protocol, self.engine, self.engine)

    def bridged_player(self):
        if self.player is ApiPlayer:
            return ApiPlayer(self.protocol, self.engine)
        return self.player(self.protocol, bridged(self.protocol, self.engine), self.engine)


stockfish = partial(Match, rules=CHESS, protocol="uci", engine=STOCKFISH, adjudication=Adjudication())
MATCHES = {
    "uci": stockfish("Stockfish under a UCI host", player=LegacyPlayer, least_thinking=98.5),
    "sei": stockfish("Stockfish under an SEI host", player=SeiPlayer, least_thinking=98.5),
    "api": stockfish("Stockfish under the Python API", player=ApiPlayer, least_thinking=98),
    "tak": Match(
        "The built-in Tak engine under a TINUE host", TAK5, "tinue", TAK_ENGINE, LegacyPlayer, 98.5, 2
    ),
}


def opening(match, seed):
    """Random moves after which the engine finds the game about level."""
    rng = random.Random(seed)
    with bridge.open_engine(match.engine, match.protocol) as judge:
        while True:
            history = [bridge.position(match.rules)]
            while len(history) <= OPENING_PLIES and not history[-1].ending:
                history.append(history[-1].play(rng.choice(sorted(history[-1].legal().values()))))
            if history[-1].ending:
                continue
            score = judge.play(history[-1], bridge.Limit(depth=match.opening_depth)).score
            if score.wins is None and abs(score.cp) <= OPENING_MARGIN:
                return history


def play_pair(match, args, number):
    """The bridged side's points in its two games, its tally, and the bare side's."""
    start = opening(match, f"{args.seed} {number}")
    ours, theirs, points = Counter(), Counter(), []
    with closing(match.bridged_player()) as behind, closing(match.bare_player()) as bare:
        for players, tallies in (((behind, bare), (ours, theirs)), ((bare, behind), (theirs, ours))):
            clocks = Clocks([args.time * 1000] * 2, round(args.inc * 1000))
            first_points = play_game(players, tallies, start, clocks, match.adjudication)
            points.append(first_points if players[0] is behind else 1 - first_points)
    return points, ours, theirs


class Totals:
    """A match so far, from the bridged side."""

    def __init__(self):
        self.pairs, self.results = [], Counter()
        self.bridged, self.bare = Counter(), Counter()

    def add(self, points, ours, theirs):
        self.pairs.append(sum(points))
        self.results.update(points)
        self.bridged.update(ours)
        self.bare.update(theirs)

    def means(self, what, per):
        return [side[what] / max(side[per], 1) for side in (self.bridged, self.bare)]

    def row(self):
        results = f"+{self.results[1]} ={self.results[0.5]} -{self.results[0]}"
        elo = "{:+.0f} ({:+.0f} to {:+.0f})".format(*elo_interval(self.pairs))
        thinking = "{:.2f} / {:.2f}".format(*self.means("thinking", "measured"))
        charged = "{:.2f} / {:.2f}".format(*self.means("charged", "moves"))
        losses = [f"{self.bridged[loss]} / {self.bare[loss]}" for loss in LOSSES]
        return row(2 * len(self.pairs), results, elo, thinking, charged, self.bridged["fallbacks"], *losses)

    def judge(self, match):
        """Print the verdicts, and return whether every target was met."""
        counts = [self.pairs.count(points) for points in (0, 0.5, 1, 1.5, 2)]
        print(f"  Pairs with 0, 0.5, 1, 1.5 and 2 points: {counts}")
        ours, theirs = self.means("thinking", "measured")
        share, least = 100 * ours / theirs, match.least_thinking
        elo, low, high = elo_interval(self.pairs)
        games, fallbacks = 2 * len(self.pairs), self.bridged["fallbacks"]
        forfeits = sum(self.bridged[loss] for loss in LOSSES)
        gifts = sum(self.bare[loss] for loss in LOSSES)  # these would flatter the Elo
        checks = [
            ("games", games, "", "at least 400", games >= 400),
            ("thinking time, of the bare engine's", share, "%", f"at least {least}", share >= least),
            (f"Elo, from {low:+.0f} to {high:+.0f}", elo, "", "includes 0", low <= 0 <= high),
            ("losses on time, by a crash or by an illegal move", forfeits, "", "0", forfeits == 0),
            ("such losses by the bare engine, as on a busy machine", gifts, "", "0", gifts == 0),
            ("fallbacks", fallbacks, "", "0", fallbacks == 0),
        ]
        for what, value, unit, target, met in checks:
            figure(what, value, unit, f"target {target:13} {outcome(met)}")
        return all(met for *_, met in checks)


def row(*cells):
    return "".join(
        f"{cell:>{width}}" for cell, width in zip(cells, (7, 16, 22, 16, 16, 10, 8, 8, 8), strict=True)
    )


def run(match, args):
    print(f"{match.title}, at {args.time:g} s + {args.inc:g} s. Figures are bridged / bare, in ms a move.")
    print(row("games", "results", "Elo (95%)", "thinking", "charged", "fallbacks", *LOSSES), flush=True)
    totals = Totals()
    # Processes, not threads: waiting for the interpreter's lock would be charged to the players.
    pool = multiprocessing.Pool(args.jobs, signal.signal, (signal.SIGINT, signal.SIG_IGN))
    with pool, noting_stolen_time():
        for pair in pool.imap_unordered(partial(play_pair, match, args), range((args.games + 1) // 2)):
            totals.add(*pair)
            print(totals.row(), flush=True)
    return totals.judge(match)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("match", nargs="?", choices=MATCHES, help="one match (default: each in turn)")
    parser.add_argument("--games", type=int, default=400, help="games in each match (default: 400)")
    parser.add_argument("--jobs", type=int, default=1, help="games at once; each needs a core (default: 1)")
    parser.add_argument("--time", type=float, default=1, help="seconds on each clock (default: 1)")
    parser.add_argument("--inc", type=float, default=0.03, help="seconds of increment (default: 0.03)")
    parser.add_argument("--seed", type=int, default=0, help="chooses the openings (default: 0)")
    args = parser.parse_args()
    if min(args.games, args.jobs, args.time) <= 0:
        parser.error("--games, --jobs and --time must be above 0")
    print(f"{machine()}, seed {args.seed}")
    print("Thinking is the CPU time of the engine's own process. Charged is what its clock lost.")
    try:
        met = [run(match, args) for name, match in MATCHES.items() if args.match in (None, name)]
    except KeyboardInterrupt:
        return 130
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
