"""Asking an engine, in each form of the API."""

import json
from contextlib import suppress

import psutil
import pytest

import bridge
from benchmarks.programs import engines_of
from bridge import Clock, Limit
from tests.api.support import QUICK, START, TINY, sent, stockfish
from tests.support import program
from tests.support.hosts import all_gone, tampered
from tests.support.hosts import bridge as bridged


async def test_the_engine_is_asked_what_the_caller_asked(form, tmp_path):
    async with stockfish(form, settings={"transcript": str(tmp_path / "t")}) as engine:
        assert engine.name.startswith("Stockfish") and engine.options["Threads"].min == 1
        await engine.configure({"move overhead": 19, "Clear Hash": None})
        position = START.play("e2e4")
        assert len((await engine.play(position, Limit(seconds=0.03, depth=4), lines=3)).variations) == 3
        position = position.play("e7e5").play("g1f3")
        clock = Clock(own_seconds=60, opponent_seconds=50, increment_seconds=0.5)
        assert (await engine.play(position, QUICK, clock=clock, moves=["a7a6"])).move.text == "a7a6"
        await engine.new_game(START)
        await engine.play(START, Limit(nodes=50), elo=1500)
        await engine.play(START, QUICK)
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
async def test_a_score_says_its_view_and_its_unit(form, protocol):
    command = [program("stockfish")] if protocol == "uci" else bridged("uci", program("stockfish"))
    async with form.open(command, protocol) as engine:
        result = await engine.play(
            bridge.position("chess", "1r4k1/r7/8/8/8/8/8/6K1 b - - 0 1"), Limit(depth=12)
        )
    assert (result.score.view, result.score.mate_plies, result.fallback) == ("second", 3, None)
    assert str(result.score.seen_by("first")) == "loss in 3 plies for first"
    assert result.variations[0].moves[0] == result.move
    assert result.variations[0].moves[-1].after.ending.first_wins is False


async def test_analysis_gives_every_line_and_gives_way(form):
    async with stockfish(form) as engine:
        async with engine.analyse(START, Limit(depth=6), lines=2) as analysis:
            heard = [(line.depth, line.rank) async for line in analysis]
            assert heard == [(depth, rank) for depth in range(1, 7) for rank in (1, 2)]
            assert (await analysis.result()).depth == 6
        async with engine.analyse(START) as analysis:
            await anext(analysis)
            assert (await engine.play(START.play("e2e4"), QUICK)).score.view == "second"
            assert (await analysis.result()).score.view == "first"
        async with engine.analyse(START) as analysis:
            analysis.stop()
            assert (await analysis.result()).move.pmn in START.legal()


async def test_an_adapter_file_opens_whatever_host_it_names(form, tmp_path):
    path = tmp_path / "a.toml"
    path.write_text(f'command = {json.dumps(TINY)}\nengine = "uci"\nhost = "usi"\nname = "Tiny"')
    async with form.open(path) as engine:
        assert (engine.name, str((await engine.play(START, QUICK)).move)) == ("Tiny", "e2e4")


async def test_a_slow_engine_is_waited_for(form):
    async with form.open(
        map(str, tampered([("out", "^bestmove", "SLEEP\nbestmove")], TINY)), "uci"
    ) as engine:
        assert (await engine.play(START, Limit(seconds=0.01))).fallback is None


@pytest.mark.slow
async def test_a_frozen_engine_is_answered_for_and_replaced(form):
    async with stockfish(form) as engine:
        await engine.play(START, QUICK)
        (frozen,) = engines_of(psutil.Process().pid)
        frozen.suspend()
        first = await engine.play(START, clock=Clock(own_seconds=0.1))
        second = await engine.play(START, Limit(depth=3), clock=Clock(own_seconds=20))
        assert first.fallback and first.move.pmn in START.legal()
        assert (second.fallback, first.restarts + second.restarts) == (None, 1) and all_gone([frozen])


async def test_an_engine_that_keeps_dying_is_an_engine_error(form):
    async with form.open(map(str, tampered([("in", "^go.*", "EXIT")], TINY)), "uci") as engine:
        for _ in range(2):
            with pytest.raises(bridge.EngineError, match="exit status 3"):
                await engine.play(START, QUICK)


async def test_an_engines_null_move_is_no_move(form):
    """A user may pass the turn, but an engine may not."""
    passing = tampered(
        [("out", "^bestmove e2e4", "info depth 1 score cp 1 pv e2e4 0000 d2d4\nbestmove e2e4 ponder 0000")],
        TINY,
    )
    async with form.open(map(str, passing), "uci") as engine:
        result = await engine.play(START, QUICK)
    assert (result.variations[0].moves, result.ponder) == (("e2e4",), None)
    async with form.open(
        map(str, tampered([("out", "^bestmove e2e4", "bestmove 0000")], TINY)), "uci"
    ) as engine:
        with suppress(bridge.EngineError):
            assert (await engine.play(START, QUICK)).move in START.legal().values()
