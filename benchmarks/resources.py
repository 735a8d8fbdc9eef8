"""Floods, long sessions and large inputs: python -m benchmarks.resources"""

import argparse
import os
import subprocess
import tempfile
import time
from statistics import median

import psutil

from benchmarks.hosts import Legacy, Sei
from benchmarks.programs import CHESS, SANKI, TAK5, bridged, engines_of
from benchmarks.race import Entrant, direct, race
from benchmarks.recordings import burst, random_game
from benchmarks.replay import Replay
from benchmarks.report import figure, verdict
from bridge.games import rules_named

FLOOD = 200_000
READER_BYTES, READER_PAUSE = 4096, 0.01  # slower than the bridge writes


def resident(host):
    return psutil.Process(host.pid).memory_info().rss / 1e6


def flooding(line):
    """An engine that answers `go` with that many lines and no move. It reads nothing meanwhile."""
    flood = "".join(line.format(n) + "\n" for n in range(FLOOD))
    return Replay("uci", rules_named(SANKI), [[(0, flood)]]).command


def bursts(games, lines):
    return [
        burst(random_game(SANKI, 200, seed), ply, lines) for seed in range(games) for ply in range(0, 200, 2)
    ]


def all_at_once():
    print("An engine that takes no time, and prints all its lines in one write")
    for lines in (20, 200):
        searches = bursts(3, lines)
        base, ours = direct(searches), Entrant(lambda engine: Sei(bridged("uci", engine)), "uci", searches)
        race([base, ours], 0)
        figure(f"delay added with {lines} lines", ours.added(base) / 1000, "ms")


def floods(rounds):
    print(f"A flood of {FLOOD:,} lines, {rounds} times over: the slowest answers")
    start = random_game(SANKI, 0, 0)[:1]
    for kind, line in {
        "`info` lines": "info depth 9 score cp 3 nodes {} pv e2e4 e7e5 g1f3 b8c6 f1b5 a7a6 b5a4 g8f6",
        "unknown lines": "Unknown command {}",
    }.items():
        host = Sei(bridged("uci", flooding(line), "--set=grace_ms=5000"))
        pings, cancels, sizes = [], [], []
        for round_ in range(rounds):
            host.say(host.search_line(start, fresh=False), '"info"')
            until = time.perf_counter() + (0.01 if round_ % 2 else 0.3)  # cancel in the flood, or after it
            while time.perf_counter() < until:
                pings.append(host.say(host.line("ping"), f'"re":{host.id},') / 1000)
            began = time.perf_counter()
            os.write(host.input, host.encode(host.line("cancel")))
            heard = b""
            while f'"re":{host.id},'.encode() not in heard:
                heard += os.read(host.output, 1 << 16)
            cancels.append((time.perf_counter() - began) * 1000)
            time.sleep(0.3)
            # The engine never answers, so let it go rather than have it counted as silent.
            sizes.append(resident(host))
            for engine in engines_of(host.pid):
                engine.kill()
            time.sleep(0.6)
        verdict(f"{kind}: `ping` ({len(pings)} of them)", max(pings), 50, "ms")
        verdict(f"{kind}: `cancel`", max(cancels), 50, "ms")
        verdict(
            f"{kind}: growth from the 2nd flood ({sizes[1]:.1f} MB) to the last",
            sizes[-1] - sizes[1],
            2,
            "MB",
        )
        host.close()


def long_session(searches):
    print(f"{searches:,} searches in games of 200 plies")
    asked = bursts(50, 20)
    host, sizes = Sei(bridged("uci", Replay.of("uci", asked).command)), []
    for index in range(searches):
        host.search(asked[index % len(asked)])
        if index + 1 in (searches // 10, searches):
            sizes.append(resident(host))
    verdict(f"growth from a tenth of them ({sizes[0]:.1f} MB) to the last", sizes[-1] - sizes[0], 1, "MB")
    host.close()


def from_a_file(searches):
    """The lines that never reached a slow reader, and the bridge's largest size in MB."""
    lines = [f"info depth {depth} score cp 20 nodes {depth}000 pv e2e4 e7e5" for depth in range(1, 11)]
    answer = "\n".join([*lines, "bestmove e2e4", ""])
    command = bridged("uci", Replay("uci", rules_named(CHESS), [[(0, answer)]]).command)
    with tempfile.TemporaryFile() as batch:
        batch.write(b"uci\n" + b"position startpos\ngo depth 10\n" * searches)
        batch.seek(0)
        with subprocess.Popen(command, stdin=batch, stdout=subprocess.PIPE, bufsize=0) as bridge:
            heard, largest = bytearray(), 0
            while chunk := bridge.stdout.read(READER_BYTES):
                heard += chunk
                largest = max(largest, resident(bridge))
                time.sleep(READER_PAUSE)
    arrived = heard.count(b"info depth ") + heard.count(b"bestmove e2e4")
    return searches * (len(lines) + 1) - arrived, largest


def batches(searches):
    print(
        f"Searches from a file, to a reader that takes {READER_BYTES / READER_PAUSE / 1000:.0f} kB a second"
    )
    sizes = []
    for count in (searches // 10, searches):
        lost, largest = from_a_file(count)
        sizes.append(largest)
        verdict(f"{count:,} searches: lines lost", abs(lost), 0, "")
    verdict(f"growth from the smaller file ({sizes[0]:.1f} MB) to the larger", sizes[1] - sizes[0], 2, "MB")


def warm_host(*later):
    """An SEI host that has had its first search, and whose engine is ready for the later ones."""
    first = burst(random_game(CHESS, 0, 0), 0, 1)
    host = Sei(bridged("uci", Replay.of("uci", [first, *later]).command))
    host.search(first)
    return host


def history(plies):
    search = burst(random_game(CHESS, plies, 0), plies, 1)
    host = warm_host(search)
    return host, host.search(search)


def padded_line(size):
    host = warm_host()
    return host, host.say(host.line("ping")[:-1] + " " * size + "}", '"done"')


def pipelined(requests):
    host = warm_host()
    return host, host.say("\n".join(host.line("cancel") for _ in range(requests)), f'"re":{host.id},')


def comments(size):
    host = Legacy(bridged("tinue", Replay("tinue", rules_named(TAK5), []).command), "tinue")
    host.say("isready", "ready")
    return host, host.say("position 5 " + "{a comment} " * (size // 12) + "\nisready", "ready")


def cost(measure, size):
    """The median time in ms over five new bridges, and the last one's memory."""
    times = []
    for _ in range(5):
        host, took = measure(size)
        times.append(took / 1000)
        memory = resident(host)
        host.close()
    return median(times), memory


def ten_times():
    print("Ten times the input: the time that it takes, against the smaller one's")
    for what, measure, small in (
        ("moves of history", history, 400),
        ("bytes in a line", padded_line, 400_000),
        ("requests in one write", pipelined, 200),
        ("bytes of PTN comments", comments, 24_000),
    ):
        less, small_memory = cost(measure, small)
        more, memory = cost(measure, 10 * small)
        figure(f"{10 * small:,} {what}: {more:.1f} ms, {memory - small_memory:+.1f} MB", more / less)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--floods", type=int, default=20, help="floods of each kind (default: 20)")
    parser.add_argument(
        "--searches",
        type=int,
        default=100_000,
        help="in the long session, and the larger file (default: 100000)",
    )
    args = parser.parse_args()
    if args.floods < 2 or args.searches < 10:
        parser.error("--floods must be at least 2, and --searches at least 10")
    all_at_once()
    floods(args.floods)
    long_session(args.searches)
    batches(args.searches)
    ten_times()


if __name__ == "__main__":
    main()
