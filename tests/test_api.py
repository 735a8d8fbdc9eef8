"""The Python API, on real engines."""

import asyncio
import json
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import chess
import psutil
import pytest
import trio

import bridge
from benchmarks.programs import engines_of
from bridge import Clock, Limit
from tests.support import TAK_ENGINE, program
from tests.support.hosts import PATIENCE, Peer, all_gone, tampered
from tests.support.hosts import bridge as bridged
from tests.support.processes import running_in, stubborn, wait_until

START = bridge.position("chess")
QUICK = Limit(depth=2)
LIGHT = {"Use NNUE": False, "Hash": 1}
# It has one move, `e2e4`, and takes no time to start.
TINY = [
    "/bin/sh",
    "-c",
    """while read word rest; do case "$word $rest" in
    uci\\ *) echo uciok;; isready*) echo readyok;; quit*) exit;;
    "go infinite") echo info depth 1 score cp 1 pv e2e4; owed=1;; go*) echo bestmove e2e4;;
    stop*) [ "$owed" ] && echo bestmove e2e4; owed=;; esac; done""".replace("\n", " "),
]


@pytest.fixture(autouse=True)
def nothing_is_left():
    before = set(psutil.Process().children(recursive=True)), set(threading.enumerate())
    yield
    assert set(psutil.Process().children(recursive=True)) <= before[0]
    assert set(threading.enumerate()) <= before[1]


def stockfish(**more):
    return bridge.open_engine(program("stockfish"), "uci", options=LIGHT, **more)


def sent(transcript):
    records = map(json.loads, transcript.read_text().splitlines())
    return [record["line"] for record in records if record.get("direction") == "out"]


def test_the_engine_is_asked_what_the_caller_asked(tmp_path):
    with stockfish(settings={"transcript": str(tmp_path / "t")}) as engine:
        assert engine.name.startswith("Stockfish") and engine.options["Threads"].min == 1
        engine.configure({"move overhead": 19, "Clear Hash": None})
        position = START.play("e2e4")
        assert len(engine.play(position, Limit(seconds=0.03, depth=4), lines=3).variations) == 3
        position = position.play("e7e5").play("g1f3")
        clock = Clock(own_seconds=60, opponent_seconds=50, increment_seconds=0.5)
        assert engine.play(position, QUICK, clock=clock, moves=["a7a6"]).move.text == "a7a6"
        engine.new_game(START)
        engine.play(START, Limit(nodes=50), elo=1500)
        engine.play(START, QUICK)
    lines = [line for line in sent(tmp_path / "t") if line not in ("isready", "stop")]
    lines = [line.replace("setoption name ", "") for line in lines[lines.index("ucinewgame") - 3 :]]
    clocked = lines.pop(8).split()
    assert 59_000 < int(clocked.pop(4)) <= 60_000
    assert " ".join(clocked) == "go wtime 50000 btime winc 500 binc 500 depth 2 searchmoves a7a6"
    assert lines == [
        *["Move Overhead value 19", "Clear Hash", "MultiPV value 3", "ucinewgame"],
        *["position startpos moves e2e4", "go movetime 30 depth 4"],
        *["MultiPV value 1", "position startpos moves e2e4 e7e5 g1f3", "ucinewgame"],
        *["UCI_LimitStrength value true", "UCI_Elo value 1500", "position startpos", "go nodes 50"],
        *["UCI_LimitStrength value false", "UCI_Elo value 1350", "position startpos", "go depth 2", "quit"],
    ]


@pytest.mark.parametrize("protocol", ["uci", "sei"])
def test_a_score_says_its_view_and_its_unit(protocol):
    command = [program("stockfish")] if protocol == "uci" else bridged("uci", program("stockfish"))
    with bridge.open_engine(command, protocol) as engine:
        result = engine.play(bridge.position("chess", "1r4k1/r7/8/8/8/8/8/6K1 b - - 0 1"), Limit(depth=12))
    assert (result.score.view, result.score.mate_plies, result.fallback) == ("second", 3, None)
    assert str(result.score.seen_by("first")) == "loss in 3 plies for first"
    assert result.variations[0].moves[0] == result.move
    assert result.variations[0].moves[-1].after.ending.first_wins is False


def test_a_score_from_the_other_side():
    score = bridge.Score("first", cp=30, bound="lower", wdl=(100, 850, 50))
    assert score.seen_by("second") == bridge.Score("second", cp=-30, bound="upper", wdl=(50, 850, 100))


def test_analysis_gives_every_line_and_gives_way():
    with stockfish() as engine:
        with engine.analyse(START, Limit(depth=6), lines=2) as analysis:
            heard = [(line.depth, line.rank) for line in analysis]
            assert heard == [(depth, rank) for depth in range(1, 7) for rank in (1, 2)]
            assert analysis.result().depth == 6
        with engine.analyse(START) as analysis:
            next(analysis)
            assert engine.play(START.play("e2e4"), QUICK).score.view == "second"
            assert analysis.result().score.view == "first"
        with engine.analyse(START) as analysis:
            analysis.stop()
            assert analysis.result().move.pmn in START.legal()


def test_mistakes_are_named_and_leave_the_engine_usable():
    mated = START.play("f2f3").play("e7e5").play("g2g4").play("d8h4")
    with stockfish() as engine:
        for error, words, call in [
            (bridge.Unsupported, "does not play", lambda: engine.play(bridge.position("tak"), QUICK)),
            (bridge.Illegal, "has ended", lambda: engine.play(mated, QUICK)),
            (bridge.Illegal, "e2e5", lambda: engine.play(START, QUICK, moves=["e2e5"])),
            (bridge.Invalid, "limit or a clock", lambda: engine.play(START)),
            (bridge.Invalid, "clock=", lambda: engine.play(START, Clock(own_seconds=1))),
            (bridge.Invalid, "not Board", lambda: engine.play(chess.Board(), QUICK)),
            (bridge.Invalid, "seconds", lambda: Limit(seconds=float("nan"))),
            (bridge.Invalid, "depth", lambda: Limit(depth=0)),
            (bridge.Invalid, "elo", lambda: engine.play(START, QUICK, elo=1)),
            (bridge.ConfigError, "'Threads'", lambda: engine.configure({"Thread": 2})),
            (bridge.ConfigError, "expected 1 to", lambda: engine.configure({"Threads": 0})),
            (bridge.ConfigError, "protocol", lambda: bridge.open_engine("stockfish")),
            (bridge.ConfigError, "no option", lambda: bridge.open_engine(TINY, "uci", options={"a": 1})),
            (bridge.EngineError, "/no/such", lambda: bridge.open_engine("/no/such", "uci")),
            (bridge.ConfigError, "'chess'", lambda: bridge.position("ches")),
            (bridge.ConfigError, "size 9", lambda: bridge.position("tak", size=9)),
            (bridge.ConfigError, "'komi'", lambda: bridge.position("chess", komi=2)),
            (bridge.Illegal, "FEN", lambda: bridge.position("chess", "8/8")),
        ]:
            with pytest.raises(error, match=words):
                call()
        assert engine.play(START, QUICK).fallback is None
    with pytest.raises(bridge.Invalid, match="closed"):
        engine.play(START, QUICK)


@pytest.mark.parametrize(
    ("game", "choices"),
    [
        ("chess", {}),
        ("chess", {"variant": "chess960"}),
        ("chess", {"pairing": "JC"}),
        ("tak", {"size": 7, "komi": 2.5}),
        ("tak", {"flats": 10}),
        ("shogi", {}),
        ("xiangqi", {}),
    ],
)
def test_positions_convert_both_ways(game, choices):
    start = bridge.position(game, **choices)
    position = start.play(start.any_move())
    assert start.play_pmn(position.pmn).move == position.move
    choices = {name: value for name, value in choices.items() if name != "size"}  # the position shows it
    for read in (
        bridge.position(game, position.text(), **choices),
        bridge.position(game, feen=position.feen(), **choices),
    ):
        assert (read.rules, read.feen()) == (start.rules, position.feen())


def test_an_adapter_file_opens_whatever_host_it_names(tmp_path):
    path = tmp_path / "a.toml"
    path.write_text(f'command = {json.dumps(TINY)}\nengine = "uci"\nhost = "usi"\nname = "Tiny"')
    with bridge.open_engine(path) as engine:
        assert (engine.name, str(engine.play(START, QUICK).move)) == ("Tiny", "e2e4")


def test_a_slow_engine_is_waited_for():
    with bridge.open_engine(
        map(str, tampered([("out", "^bestmove", "SLEEP\nbestmove")], TINY)), "uci"
    ) as engine:
        assert engine.play(START, Limit(seconds=0.01)).fallback is None


@pytest.mark.slow
def test_a_frozen_engine_is_answered_for_and_replaced():
    with stockfish() as engine:
        engine.play(START, QUICK)
        (frozen,) = engines_of(psutil.Process().pid)
        frozen.suspend()
        first = engine.play(START, clock=Clock(own_seconds=0.1))
        second = engine.play(START, Limit(depth=3), clock=Clock(own_seconds=20))
        assert first.fallback and first.move.pmn in START.legal()
        assert (second.fallback, first.restarts + second.restarts) == (None, 1) and all_gone([frozen])


def test_an_engine_that_keeps_dying_is_an_engine_error():
    with bridge.open_engine(map(str, tampered([("in", "^go.*", "EXIT")], TINY)), "uci") as engine:
        for _ in range(2):
            with pytest.raises(bridge.EngineError, match="exit status 3"):
                engine.play(START, QUICK)


def test_an_exception_in_the_block_comes_out_as_itself():
    async def main():
        async with bridge.open_async_engine(TINY, "uci") as engine, engine.analyse(START):
            raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        trio.run(main)
    with (
        pytest.raises(KeyError, match="mine"),
        bridge.open_engine(TINY, "uci") as engine,
        engine.analyse(START),
    ):
        raise KeyError("mine")


class CancelAt(trio.abc.Instrument):
    """Cancels a scope when the current task waits for the nth time."""

    def __init__(self, scope, number):
        self.scope, self.left, self.task = scope, number, trio.lowlevel.current_task()

    def after_task_step(self, task):
        if task is self.task:
            self.left -= 1
            if self.left == 0:
                self.scope.cancel()


async def every_call(engine):
    await engine.configure({})
    await engine.new_game(START)
    await engine.play(START, QUICK)
    async with engine.analyse(START) as analysis:
        async for _ in analysis:
            analysis.stop()
        await analysis.result()


async def cancelled_at(number, work):
    with trio.CancelScope() as scope:
        instrument = CancelAt(scope, number)
        trio.lowlevel.add_instrument(instrument)
        await work()
    trio.lowlevel.remove_instrument(instrument)
    return scope.cancel_called


@pytest.mark.slow
def test_cancellation_at_every_await_leaves_nothing():
    async def whole_life():
        async with bridge.open_async_engine(TINY, "uci") as engine:
            await every_call(engine)

    threads = threading.active_count()
    for number in count(1):
        if not trio.run(cancelled_at, number, whole_life):
            break
        assert not psutil.Process().children() and threading.active_count() == threads
    assert number > 10


def test_cancellation_at_every_await_leaves_the_engine_usable():
    async def main():
        async with bridge.open_async_engine(program("stockfish"), "uci", options=LIGHT) as engine:
            for number in count(1):
                if not await cancelled_at(number, lambda: every_call(engine)):
                    return number
                result = await engine.play(START.play("e2e4"), QUICK)
                assert (result.score.view, result.fallback, result.restarts) == ("second", None, 0)

    assert trio.run(main) > 6


@pytest.mark.slow
def test_sixteen_engines_at_once():
    async def one(results):
        async with bridge.open_async_engine(TINY, "uci") as engine:
            results.append(str((await engine.play(START, QUICK)).move))
            while len(results) < 16:
                await trio.sleep(0.01)

    async def main():
        results = []
        async with trio.open_nursery() as nursery:
            for _ in range(16):
                nursery.start_soon(one, results)
        return results

    def in_a_thread(_):
        with bridge.open_engine(TINY, "uci") as engine:
            all_open.wait(PATIENCE)
            return str(engine.play(START, QUICK).move)

    all_open = threading.Barrier(16)
    with ThreadPoolExecutor(16) as pool:
        assert trio.run(main) == list(pool.map(in_a_thread, range(16))) == ["e2e4"] * 16


def test_threads_that_share_an_engine_each_get_their_own_answer():
    positions = [START.play(move) for move in START.legal().values()]
    with stockfish() as engine, ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda position: engine.play(position, QUICK), positions)
        assert [result.move.after.parent for result in results] == positions


def test_closing_ends_a_call_in_another_thread():
    with ThreadPoolExecutor(1) as pool:
        with bridge.open_engine(TINY, "uci") as engine, engine.analyse(START) as analysis:
            waiting = pool.submit(analysis.result)
            engine.close()
        with pytest.raises(bridge.Invalid, match="closed"):
            waiting.result(PATIENCE)


def test_it_works_under_a_running_asyncio_loop():
    async def cell():
        with bridge.open_engine(TAK_ENGINE, "tinue") as engine:
            return engine.play(bridge.position("tak", size=3), QUICK)

    assert asyncio.run(cell()).depth == 2


BLOCKING = """
with bridge.open_engine(sys.argv[1:], "uci") as engine:
    engine.play(bridge.position("chess"), bridge.Limit(seconds=600))
"""
ASYNC = """
async def main():
    async with bridge.open_async_engine(sys.argv[1:], "uci") as engine:
        await engine.play(bridge.position("chess"), bridge.Limit(seconds=600))
trio.run(main)
"""


@pytest.mark.slow
@pytest.mark.parametrize("script", [BLOCKING, ASYNC], ids=["blocking", "async"])
@pytest.mark.parametrize(("manner", "stage"), [("healthy", "searching"), ("mute", "started")])
def test_ctrl_c_leaves_no_process(script, manner, stage, tmp_path):
    with Peer(
        [sys.executable, "-c", f"import sys, trio, bridge{script}", *stubborn(tmp_path, manner)]
    ) as peer:
        wait_until((tmp_path / stage).exists)
        peer.process.send_signal(signal.SIGINT)
        assert peer.process.wait(PATIENCE) == -signal.SIGINT and not running_in(tmp_path)
        assert peer.stderr.splitlines()[-1] == "KeyboardInterrupt"


def test_it_leaves_the_callers_process_alone():
    script = f"""
import logging, signal, sys, bridge
assert not [name for name in sys.modules if name.startswith(("bridge.", "trio", "msgspec"))]
def state():
    return [*logging.root.handlers, logging.root.level, *map(signal.getsignal, signal.valid_signals())]
before = state()
from bridge import *
with open_engine({TINY!r}, "uci") as engine:
    engine.play(position("chess"), Limit(depth=1))
    assert state() == before and "structlog" not in sys.modules
open_engine({TINY!r}, "uci")  # one that is never closed does not hold up the exit
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=PATIENCE)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.parametrize("options", ["Thread = 2", "Threads = 0"])
def test_a_bad_option_in_an_adapter_is_the_callers_mistake(tmp_path, options):
    adapter = tmp_path / "engine.toml"
    command = json.dumps([str(program("stockfish"))])
    adapter.write_text(f'command = {command}\nengine = "uci"\n[options]\n{options}\n')
    with pytest.raises(bridge.ConfigError, match=r"engine\.toml: options.*Threads"):
        bridge.open_engine(adapter)


@pytest.mark.parametrize(
    "call",
    [
        lambda: bridge.position(None),
        lambda: bridge.position("chess", chess.Board()),
        lambda: bridge.position("chess", feen=START),
        lambda: bridge.rules_of(START.rules),
    ],
)
def test_a_position_from_the_wrong_type_is_refused_by_name(call):
    with pytest.raises(bridge.Invalid, match="expected a string"):
        call()


@pytest.mark.parametrize("game", ["chess", "tak", "shogi", "xiangqi"])
def test_a_move_can_be_played_and_compared_as_its_text(game):
    start = bridge.position(game)
    move = bridge.Move(start.play(start.any_move()))
    assert move == start.any_move() and start.play(move).feen() == move.after.feen()


def test_a_fen_of_another_pairing_says_what_to_give():
    with pytest.raises(bridge.Illegal, match="pairing="):
        bridge.position("chess", bridge.position("chess", pairing="JC").text(), variant="sanki")
