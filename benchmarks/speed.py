"""The delay and the CPU time that the bridge adds to a move: python -m benchmarks.speed [PART]

Stockfish plays itself, and what it printed is replayed with its own timing through each adapter.
"""

import argparse
import compileall
import random
import subprocess
import sys
import time
from functools import partial
from itertools import pairwise
from statistics import fmean, median

import chess
import psutil

import bridge
from benchmarks.callers import FORMS
from benchmarks.hosts import Caller, PolyGlot, PythonChess, Sei, relayed
from benchmarks.paths import CHESS_GAMES, FIRST_SEARCHES, HEADLINE, LONG_GAMES, PATHS, TARGETS
from benchmarks.programs import STOCKFISH, bridged
from benchmarks.race import HEADINGS, Entrant, direct, race
from benchmarks.recordings import burst, random_game, reshape
from benchmarks.replay import Replay
from benchmarks.report import figure, machine, noting_stolen_time, verdict

PEERS = {"trio relay that only copies bytes": relayed, "PolyGlot": PolyGlot, "python-chess": PythonChess}
LEGEND = """\
In microseconds a move. `delay` is the median of the round trip less the engine's real time, and less
the same with no adapter; `to go` and `to answer` are its two stretches. `CPU time` is the mean for the
adapter's process. `lines` is how many the host heard."""


def describe(searches):
    lines = [line for search in searches for line in search.lines]
    # A recording made on a busy machine has its lines bunched, which makes them cheaper to read.
    gaps = [later.at - line.at for search in searches for line, later in pairwise(search.lines)]
    bunches = 1 + sum(gap > 100_000 for gap in gaps) / len(searches)
    print(
        f"{len(searches)} searches, with a mean of {fmean(search.at for search in searches) / 1e6:.0f} ms, "
        f"{len(lines) / len(searches):.1f} `info` lines in {bunches:.1f} bunches 0.1 ms apart or more, "
        f"and {fmean(len(line.pv) for line in lines if line.pv):.1f} moves in a variation"
    )


def headline(args):
    searches = CHESS_GAMES(args.searches, args.seed)
    describe(searches)
    print(LEGEND, HEADINGS, sep="\n", flush=True)
    base, paths = direct(searches), {path: path.entrant(searches) for path in TARGETS}
    peers = {name: Entrant(connect, "uci", searches) for name, connect in PEERS.items()}
    race([base, *paths.values(), *peers.values()], args.seed)
    for name, entrant in (*peers.items(), *((path.title, ours) for path, ours in paths.items())):
        print(entrant.row(name, base))
    script, polyglot = peers["python-chess"], peers["PolyGlot"]
    for path, ours in paths.items():
        delay, cpu = TARGETS[path]
        verdict(f"{path.title}: delay, against python-chess", ours.added(base) / script.added(base), delay)
        verdict(f"{path.title}: CPU time, against python-chess", ours.cpu / script.cpu, cpu)
        figure(f"{path.title}: delay, against PolyGlot", ours.added(base) / polyglot.added(base))
        figure(f"{path.title}: CPU time, against PolyGlot", ours.cpu / polyglot.cpu)


def api(args):
    print(
        "One call of the Python API, against the same call of `chess.engine`", HEADINGS, sep="\n", flush=True
    )
    searches = CHESS_GAMES(args.searches, args.seed)
    base = direct(searches)
    callers = {form: Entrant(partial(Caller, form), "uci", searches) for form in FORMS}
    race([base, *callers.values()], args.seed)
    for form, entrant in callers.items():
        print(entrant.row(form, base))
    for form, their_form in (("trio", "asyncio"), ("asyncio", "asyncio"), ("blocking", "blocking")):
        ours, theirs = callers[f"bridge, {form}"], callers[f"chess.engine, {their_form}"]
        verdict(f"{form}: delay", ours.added(base) / theirs.added(base), 1)
        verdict(f"{form}: CPU time", ours.cpu / theirs.cpu, 0.6)
        bare = callers[f"chess.engine, {their_form}, move only"]
        figure(
            f"{form}: delay, against its call with no score or variation", ours.added(base) / bare.added(base)
        )


def other_paths(args):
    print("Other paths, host on engine, against chess in the same race", HEADINGS, sep="\n", flush=True)
    paths = [PATHS[args.part]] if args.part in PATHS else PATHS.values()
    sources = {path: path.source(args.searches, args.seed) for path in (*TARGETS, *paths)}
    entrants = {path: path.entrant(searches) for path, searches in sources.items()}
    base = direct(sources[HEADLINE])
    race([base, *entrants.values()], args.seed)
    for path, entrant in entrants.items():
        print(entrant.row(path.title, base))
    for path in paths:
        entrant, reference = entrants[path], entrants[path.in_chess]
        verdict(f"{path.title}: delay", entrant.added(base) / reference.added(base), 1.5)
        verdict(f"{path.title}: CPU time", entrant.cpu / reference.cpu, 1.5)
        if path.every_line:
            verdict(f"{path.title}: lines not passed on", 100 * entrant.share_unheard(), 0, "%")


def variations(args):
    print("Checking a chess variation: `Position.play` against python-chess's `push_uci`")
    ours = theirs = moves = 0
    for search in CHESS_GAMES(args.searches, args.seed):
        root = search.history[-1]
        for line in search.lines:
            # Both get a new position, so that neither gains from what it has seen before.
            position, board = root.rules.read_text(root.text()), chess.Board(root.text())
            began = time.thread_time()
            for move in line.pv:
                position = position.play(move)
            between = time.thread_time()
            for move in line.pv:
                board.push_uci(move)
            theirs += time.thread_time() - between
            ours += between - began
            moves += len(line.pv)
    figure(f"{1e6 * ours / moves:.1f} against {1e6 * theirs / moves:.1f} microseconds a move", ours / theirs)


def long_game(identifier, models, seed):
    """300 searches of one game. The same models are replayed early and late; the rest take no time."""
    rng, positions = random.Random(seed), random_game(identifier, 600, seed)
    searches = [burst(positions, ply, 1) for ply in range(0, 600, 2)]
    early, late = range(1, 1 + len(models)), range(300 - len(models), 300)
    for moves in (early, late):
        for move, model in zip(moves, models, strict=True):
            searches[move] = reshape(model, positions, 2 * move, rng)
    return searches, early, late


def long_games(args):
    print("Long games: the delay in the last moves of 600 plies, against the first")
    models = [search for search in CHESS_GAMES(args.searches, args.seed) if not search.new_game][:20]
    for path, identifier in LONG_GAMES:
        searches, *stages = long_game(identifier, models, args.seed)
        base, ours = direct(searches, path.protocol), path.entrant(searches)
        race([base, ours], args.seed)
        early, late = (ours.added(base, moves) for moves in stages)
        verdict(f"{path.title}: {late:.0f} against {early:.0f}", late / early, 1.5)
    for path, identifier in FIRST_SEARCHES:
        search, firsts = burst(random_game(identifier, 1000, args.seed), 1000, 1), []
        for _ in range(3):
            host = path.connect(Replay.of(path.protocol, [search]).command)
            firsts.append(host.search(search) / 1000)
            host.close()
        verdict(f"a first search with 1,000 moves, {identifier}", median(firsts), 25, "ms")


def start_up(args):
    print("Start-up and size")
    compileall.compile_dir(bridge.__path__[0], quiet=1)  # as installing does, and has done for trio
    search = CHESS_GAMES(args.searches, args.seed)[0]
    engine, launches, imports = Replay.of("uci", [search]).command, [], []
    for _ in range(9):
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import trio"], check=True)
        imports.append(time.perf_counter() - began)
        host = HEADLINE.connect(engine)
        launches.append(host.opening)
        host.close()
    launch, trio = median(launches) * 1000, median(imports) * 1000
    verdict(f"launch to `hello` ({launch:.0f} ms) against `import trio` ({trio:.0f} ms)", launch / trio, 1.75)

    host = Sei(bridged("uci", STOCKFISH))

    def share_of_a_core(action):
        before, began = host.cpu_time(), time.perf_counter()
        action()
        return 100 * (host.cpu_time() - before) / (time.perf_counter() - began)

    host.say(host.search_line(search.history, limits={"depth": 1}), '"done"')
    line = host.search_line(search.history, limits={"movetime": 5000})
    verdict("CPU beside a 5 s Stockfish search", share_of_a_core(lambda: host.say(line, '"done"')), 1, "%")
    time.sleep(0.5)
    verdict("CPU in 3 s of idling", round(share_of_a_core(lambda: time.sleep(3)), 2), 0, "%")
    verdict("resident memory after that", psutil.Process(host.pid).memory_info().rss / 1e6, 40, "MB")
    host.close()


PARTS = {
    "headline": headline,
    "api": api,
    "paths": other_paths,
    "variations": variations,
    "long-games": long_games,
    "start-up": start_up,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=[*PARTS, *PATHS], help="one part or path (default: all)")
    parser.add_argument("--searches", type=int, default=100, help="moves replayed by each (default: 100)")
    parser.add_argument("--seed", type=int, default=0, help="chooses the games (default: 0)")
    args = parser.parse_args()
    if args.searches < 10:
        parser.error("--searches must be at least 10")
    print(f"{machine()}, seed {args.seed}")
    for part in [PARTS.get(args.part, other_paths)] if args.part else PARTS.values():
        with noting_stolen_time():
            part(args)


if __name__ == "__main__":
    main()
