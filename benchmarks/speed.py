"""The time that the bridge adds to a move, beside the alternatives: python -m benchmarks.speed [SEED]"""

import platform
import random
import subprocess
import sys
import time
from statistics import median, quantiles

import psutil

from benchmarks import rigs
from benchmarks.rigs import (
    CHESS,
    SANKI,
    SHOGI,
    Legacy,
    Page,
    Sei,
    bridged,
    game,
    instant_engine,
    searches,
    verdict,
)

GAMES, PLIES = 6, 200
TAK5, TAK8 = "sei-bridge.tak.5x5/1", "sei-bridge.tak.8x8/1"
SEED = int(sys.argv[1]) if sys.argv[1:] else 0


def asked_in(identifier, plies=PLIES):
    return searches([game(identifier, plies, 100 * SEED + number) for number in range(GAMES)], plies)


def race(entrants, turn=PLIES // 2):
    """Each entrant is a host with its searches. They take turns of so many searches, in a random order."""
    times, rng = {name: [] for name in entrants}, random.Random(SEED)
    for index in range(0, len(next(iter(entrants.values()))[1]), turn):
        for name in rng.sample(list(entrants), len(entrants)):
            host, asked = entrants[name]
            times[name] += [host.search(*search) for search in asked[index : index + turn]]
    for host, _ in entrants.values():
        host.close()
    return times


def added(times, name, direct="direct"):
    """The median and the 99th percentile, less the direct median."""
    base = median(times[direct])
    return median(times[name]) - base, quantiles(times[name], n=100)[-1] - base


def against_the_peers():
    print("Added time per move, in microseconds: median (99th percentile)")
    names = ("trio relay", "PolyGlot", "python-chess", "sei-bridge")
    print(f"  {'info lines':22}" + "".join(f"{name:>17}" for name in names))
    asked, medians = asked_in(SANKI), {}
    for infos, variant in ((1, ""), (20, ""), (200, ""), (20, "one write each"), (20, "cold caches")):
        engine = instant_engine("uci", asked, infos, singly=variant == "one write each")
        hosts = (
            rigs.relayed(engine),
            rigs.PolyGlot(engine),
            rigs.PythonChess(engine),
            Sei(bridged("uci", engine)),
        )
        entrants = {"direct": Legacy(engine, "uci"), **dict(zip(names, hosts, strict=True))}
        times = race(
            {name: (host, asked) for name, host in entrants.items()}, 1 if "cold" in variant else PLIES // 2
        )
        figures = {name: added(times, name) for name in names}
        medians[infos, variant] = {name: middle for name, (middle, _) in figures.items()}
        row = "".join(f"{f'{middle:.0f} ({tail:.0f})':>17}" for middle, tail in figures.values())
        print(f"  {f'{infos}, {variant}'.strip(', '):<22}{row}", flush=True)
    for infos, peer, target in ((1, "python-chess", 0.5), (20, "PolyGlot", 0.5), (200, "PolyGlot", 0.1)):
        row = medians[infos, ""]
        verdict(f"{infos} info lines, against {peer}", row["sei-bridge"] / row[peer], target)


def other_paths():
    print("Other paths with 20 info lines, against SEI on UCI in the same race")
    paths = {
        "SEI on TEI, Tak 5x5": ("sei", "tei", TAK5),
        "SEI on TEI, Tak 8x8": ("sei", "tei", TAK8),
        "SEI on TINUE, Tak 5x5": ("sei", "tinue", TAK5),
        "SEI on USI, shogi": ("sei", "usi", SHOGI),
        "UCI on SEI": ("uci", "sei", SANKI),
        "TINUE on SEI, Tak 8x8": ("tinue", "sei", TAK8),
        "UCI on UCI": ("uci", "uci", SANKI),
        "TINUE on TEI, Tak 8x8": ("tinue", "tei", TAK8),
        "USI on USI, shogi": ("usi", "usi", SHOGI),
        "every move as roots from the host, chess": ("sei", "uci", SANKI, "--set=roots=true"),
        "every move as roots from the host, shogi": ("sei", "usi", SHOGI, "--set=roots=true"),
        "every move as roots to the engine, Tak 5x5": ("tinue", "sei", TAK5, "--set=send_roots=true"),
        "every move as roots to the engine, Tak 8x8": ("tinue", "sei", TAK8, "--set=send_roots=true"),
        "serve, TEI on TEI, Tak 5x5": ("serve", "tei", TAK5),
    }

    def entrants(prefix, host, protocol, identifier, *flags):
        asked = asked_in(identifier)
        engine = instant_engine(protocol, asked, 20)
        if host == "serve":
            ours = Page(bridged(protocol, engine, "--port=0", command="serve"), "tei")
        else:
            command = bridged(protocol, engine, "--set=stateless=true", *flags)
            ours = Sei(command, roots=bool(flags)) if host == "sei" else Legacy(command, host)
        return {
            prefix: (ours, asked),
            f"{prefix} direct": (Sei(engine) if protocol == "sei" else Legacy(engine, protocol), asked),
        }

    for name, path in paths.items():
        times = race(entrants("chess", "sei", "uci", SANKI) | entrants("path", *path))
        (chess, _), (middle, tail) = (added(times, side, f"{side} direct") for side in ("chess", "path"))
        verdict(f"{name}: {middle:.0f} ({tail:.0f})", middle / chess, 2)


def long_games():
    print("Long games")
    for host, protocol, identifier in (("sei", "uci", CHESS), ("uci", "uci", CHESS), ("sei", "tei", TAK8)):
        asked = asked_in(identifier, 600)
        engine = instant_engine(protocol, asked, 20)
        ours = Sei(bridged(protocol, engine)) if host == "sei" else Legacy(bridged(protocol, engine), host)
        times = race({"direct": (Legacy(engine, protocol), asked), "ours": (ours, asked)})
        # The ten moves around each, in every game.
        early, late = (
            added(
                {name: [t for i, t in enumerate(row) if i % 300 in moves] for name, row in times.items()},
                "ours",
            )[0]
            for moves in (range(5, 15), range(290, 300))
        )
        verdict(
            f"{host.upper()} on {protocol.upper()}: ply 600 ({late:.0f}) against move 10 ({early:.0f})",
            late / early,
            1.5,
        )
    for protocol, identifier in (("uci", CHESS), ("tei", TAK8), ("usi", SHOGI)):
        firsts = []
        for number in range(5):
            positions = game(identifier, 1000, 100 * SEED + number)
            asked = [(positions[:1001], positions[1001:])]
            host = Sei(bridged(protocol, instant_engine(protocol, asked, 1)))
            firsts.append(host.search(*asked[0]) / 1000)
            host.close()
        verdict(f"a first search with 1,000 moves, {identifier}", median(firsts), 25, "ms")


def cost_of_being_there():
    print("Start-up and size")
    engine, launches, imports = instant_engine("uci", asked_in(SANKI)[:1], 1), [], []
    for _ in range(15):
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import trio"], check=True)
        imports.append(time.perf_counter() - began)
        host = Sei(bridged("uci", engine))
        launches.append(host.opening)
        host.close()
    launch, trio = median(launches), median(imports)
    verdict(
        f"launch to `hello` ({launch * 1000:.0f} ms) against `import trio` ({trio * 1000:.0f} ms)",
        launch / trio,
        1.75,
    )

    host = Sei(bridged("uci", ["/usr/games/stockfish"]))
    process = psutil.Process(host.process.pid)

    def share_of_a_core(action):
        before, began = sum(process.cpu_times()[:2]), time.perf_counter()
        action()
        return 100 * (sum(process.cpu_times()[:2]) - before) / (time.perf_counter() - began)

    time.sleep(1)
    line, _ = host.request(game(SANKI, PLIES, SEED)[:11], None, limits={"movetime": 10_000})
    verdict("CPU beside a 10 s Stockfish search", share_of_a_core(lambda: host.say(line, '"done"')), 1, "%")
    time.sleep(0.5)
    verdict("CPU in 5 s of idling", share_of_a_core(lambda: time.sleep(5)), 0, "%")
    verdict("resident memory after that", process.memory_info().rss / 1e6, 40, "MB")
    host.close()


if __name__ == "__main__":
    print(
        f"{platform.machine()}, {psutil.cpu_count()} cores, {platform.system()}, "
        f"CPython {platform.python_version()}, seed {SEED}"
    )
    for part in (against_the_peers, other_paths, long_games, cost_of_being_there):
        psutil.cpu_times_percent()
        part()
        if stolen := getattr(psutil.cpu_times_percent(), "steal", 0):
            print(f"  (the hypervisor took {stolen:.1f}% of the CPU time)")
