"""How promptly the bridge answers while it reads a large book. `benchmarks.books` runs this."""

import itertools
import json
import signal
import time
from contextlib import closing

from benchmarks.programs import CHESS, STOCKFISH, Program, bridged
from benchmarks.report import figure, verdict
from bridge.games import rules_named

MOVETIME = 100
ENOUGH = 600  # seconds; a reading that takes longer has failed
LOADED = "openings for chess"


def timed(action, *arguments):
    """Its milliseconds, and its result."""
    began = time.monotonic()
    result = action(*arguments)
    return (time.monotonic() - began) * 1000, result


def under_a_uci_host(bridge):
    def ask(line, answer):
        return " ".join(bridge.ask(line, answer))

    began, readies, searches = time.monotonic(), [0], [MOVETIME]
    ask("uci", "uciok")
    first, said = timed(ask, "position startpos moves a2a3 h7h6\nisready", "readyok")
    while LOADED not in said and time.monotonic() < began + ENOUGH:
        ready, said = timed(ask, "isready", "readyok")
        search, more = timed(ask, f"go movetime {MOVETIME}", "bestmove")
        readies.append(ready)
        searches.append(search)
        said += more
    figure("until the book is ready, beside a searching engine", time.monotonic() - began, "s")
    assert "book move" in ask("position startpos\ngo wtime 9000 btime 9000", "bestmove")
    verdict("the first `isready`, which waits for the book", first, 1100, "ms")
    verdict(f"the slowest of {len(readies) - 1} later ones", max(readies), 50, "ms")
    verdict(f"the most that a `movetime {MOVETIME}` ran over", max(searches) - MOVETIME, 50, "ms")


def under_an_sei_host(bridge):
    numbers = itertools.count(1)

    def ask(op, event, **fields):
        request = {"id": (number := next(numbers)), "op": op, **fields}
        return " ".join(bridge.ask(json.dumps(request), f'{{"re":{number},"ev":"{event}"'))

    began, cancels = time.monotonic(), [0]
    said = ask("hello", "done", versions=[1])
    start, clock = rules_named(CHESS).start.feen(), {"own": {"remaining": 600_000, "deadline": 600_000}}
    while LOADED not in said and time.monotonic() < began + ENOUGH:
        ask("search", "info", rules=CHESS, position=start, moves=[], clock=clock)
        time.sleep(0.1)
        cancel, said = timed(ask, "cancel", "done")
        cancels.append(cancel)
    verdict(f"the slowest of {len(cancels) - 1} answers to `cancel`", max(cancels), 50, "ms")


def interrupted(bridge):
    bridge.ask("uci\nisready", "readyok")
    bridge.process.send_signal(signal.SIGINT)
    verdict("from Ctrl-C to the exit", timed(bridge.process.wait)[0], 500, "ms")


def beside_a_session(book, plies):
    command = bridged("uci", STOCKFISH, f"--set=book.file='{book}'", f"--set=book.plies={plies}")
    for measure in (under_a_uci_host, under_an_sei_host, interrupted):
        with closing(Program(command)) as bridge:
            measure(bridge)
