"""Floods, long sessions and large inputs: python -m benchmarks.resources"""

import os
import time
from statistics import median

import psutil

from benchmarks import rigs
from benchmarks.rigs import CHESS, SANKI, Legacy, Sei, bridged, game, instant_engine, searches, verdict

FLOOD, SEARCHES = 200_000, 100_000


def resident(host):
    return psutil.Process(host.process.pid).memory_info().rss / 1e6


def flooding(line):
    """An engine that answers `go` with that many lines and no move. It reads nothing meanwhile."""
    answer = ["".join(line.format(n) + "\n" for n in range(FLOOD))]
    return rigs.scripted({"replies": rigs.replies("uci", SANKI), "answers": [answer]})


def floods():
    print(f"A flood of {FLOOD:,} lines, 20 times over: the slowest answers")
    start = game(SANKI, 2, 0)[:1]
    for kind, line in {
        "`info` lines": "info depth 9 score cp 3 nodes {} pv e2e4 e7e5 g1f3 b8c6 f1b5 a7a6 b5a4 g8f6",
        "unknown lines": "Unknown command {}",
    }.items():
        host = Sei(bridged("uci", flooding(line), "--set=grace_ms=5000"))
        pings, cancels, sizes = [], [], []
        for round_ in range(20):
            host.say(host.request(start, None, fresh=False)[0], '"info"')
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
            for engine in psutil.Process(host.process.pid).children():
                engine.kill()
            time.sleep(0.6)
        verdict(f"{kind}: `ping` ({len(pings)} of them)", max(pings), 50, "ms")
        verdict(f"{kind}: `cancel`", max(cancels), 50, "ms")
        verdict(
            f"{kind}: growth from the 2nd flood ({sizes[1]:.1f} MB) to the 20th",
            sizes[-1] - sizes[1],
            2,
            "MB",
        )
        host.close()


def long_session():
    print(f"{SEARCHES:,} searches in games of 200 plies")
    asked = searches([game(SANKI, 200, seed) for seed in range(50)], 200)
    host, sizes = Sei(bridged("uci", instant_engine("uci", asked, 20))), []
    for index in range(SEARCHES):
        host.search(*asked[index % len(asked)])
        if (index + 1) % 10_000 == 0:
            sizes.append(resident(host))
    verdict(f"growth from the 10,000th ({sizes[0]:.1f} MB) to the last", sizes[-1] - sizes[0], 1, "MB")
    host.close()


def ten_times():
    print("Ten times the input: the time that it takes, against the smaller one's")

    def history(host, plies):
        host.say(*host.request(game(CHESS, 2, 0)[:1], None, limits={"depth": 1}))
        return host.search(game(CHESS, plies, 0)[: plies + 1], [None])

    def padded_line(host, size):
        return host.say(host.line("ping")[:-1] + " " * size + "}", '"done"')

    def pipelined(host, requests):
        return host.say("\n".join(host.line("cancel") for _ in range(requests)), f'"re":{host.id},')

    def comments(host, size):
        return host.say("position 5 " + "{a comment} " * (size // 12) + "\nisready", "ready")

    for what, measure, small in (
        ("moves of history", history, 400),
        ("bytes in a line", padded_line, 400_000),
        ("requests in one write", pipelined, 200),
        ("bytes of PTN comments", comments, 24_000),
    ):
        times, sizes = {}, {}
        for size in (small, 10 * small):
            times[size] = []
            for _ in range(5):
                plies = size if measure is history else 2
                positions = game(CHESS, plies, 0)
                asked = [(positions[:1], game(CHESS, 2, 0)[1:9]), (positions, positions[plies + 1 :])]
                if measure is comments:
                    host = Legacy(bridged("tinue", instant_engine("tinue", asked, 1)), "tinue")
                    host.say("isready", "ready")
                else:
                    host = Sei(bridged("uci", instant_engine("uci", asked, 1)))
                times[size].append(measure(host, size) / 1000)
                sizes[size] = resident(host)
                host.close()
        less, more = (median(row) for row in times.values())
        growth = sizes[10 * small] - sizes[small]
        print(
            f"  {f'{10 * small:,} {what}':40}{more:6.1f} ms {more / less:6.1f} x {growth:+6.1f} MB",
            flush=True,
        )


if __name__ == "__main__":
    for part in (floods, long_session, ten_times):
        part()
