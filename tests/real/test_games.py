"""The new games through the command, with real engines and hosts."""

import os
import random
import shutil
import subprocess
import sys
from functools import partial

import chess
import chess.engine
import pytest

from bridge.games import choose_rules, rules_named
from tests.support import BRIDGE, CHESS960, ROOT, SANKI, TAK_ENGINE, TTI_ENGINE, XIANGQI, program
from tests.support.fairy import fairy_wasm
from tests.support.hosts import ENVIRONMENT, LegacyHost, Peer, SeiHost, bridge, call, random_mover

pytestmark = pytest.mark.slow

PAIRINGS = rules_named(SANKI).pairings()


def play_out(start, first, second):
    game = [start]
    while not game[-1].ending:
        assert len(game) < 700
        game.append((first if game[-1].first else second)(game))
    return game[-1]


def test_fairy_stockfish_plays_all_of_sanki_for_the_bot(tmp_path):
    fairy_wasm()
    adapter, launcher = ROOT / "configs/examples/fairy-stockfish-for-sanki-bot.toml", tmp_path / "fairy-sei"
    assert call("launcher", "-o", launcher, adapter).returncode == 0
    with SeiHost([launcher]) as bot:
        assert bot.hello["rules"] == {SANKI: {"pairings": [rules.pairing for rules in PAIRINGS]}}
        engine = partial(bot.move, limits={"nodes": 1000})  # which allows no fallback and no restart
        for seed, rules in enumerate(PAIRINGS):
            movers = [engine, random_mover(seed)]
            assert (
                play_out(rules.start, *(movers[::-1] if seed % 2 else movers)).ending.first_wins != seed % 2
            )
            play_out(rules.start, engine, engine)


def test_check_passes_on_fairy_stockfish_as_an_sei_engine():
    checked = call("check", "--engine", "sei", "--", *bridge("uci", *fairy_wasm()))
    assert checked.returncode == 0, checked.stdout + checked.stderr


def test_debians_fairy_stockfish_is_offered_without_the_mixed_pairings():
    with SeiHost(bridge("uci", program("fairy-stockfish"))) as host:
        assert host.hello["rules"][SANKI] == {"pairings": ["WW"]}
        assert {CHESS960, XIANGQI} < host.hello["rules"].keys()
        host.finish()
        assert "too old" in host.stderr


def test_a_build_that_crashes_on_the_variants_is_found_out():
    engine = program("fairy-stockfish")
    renamed = ["sh", "-c", f"{engine} | sed -u 's/^id name .*/id name Fairy-Stockfish 010120/'"]
    with SeiHost(bridge("uci", *renamed), env=ENVIRONMENT) as host:
        assert host.hello["rules"][SANKI] == {"pairings": ["WW"]}
        assert host.move([PAIRINGS[0].start], limits={"depth": 3})
        host.finish()
        assert "cannot read or play them" in host.stderr


def test_python_chess_plays_the_same_chess960_games_bare_and_bridged():
    def games(command):
        played = []
        with chess.engine.SimpleEngine.popen_uci(command, timeout=60) as engine:
            for number in (0, 333, 518, 959, None):
                board = chess.Board() if number is None else chess.Board.from_chess960_pos(number)
                while not board.is_game_over() and board.ply() < 50:
                    board.push(engine.play(board, chess.engine.Limit(depth=5), game=number).move)
                played.append(chess.Board.variation_san(board.root(), board.move_stack))
        return played

    bare = games([program("stockfish")])
    assert "O-O" in " ".join(bare[:2])
    assert games(bridge("uci", program("stockfish"))) == bare


def test_an_sei_host_plays_chess960():
    with SeiHost(bridge("uci", program("stockfish"))) as host:
        start = rules_named(CHESS960).opening(random.Random(3))
        assert play_out(start, partial(host.move, limits={"depth": 4}), random_mover(0)).ending.first_wins


def xiangqi_mover(gui, ranks):
    spelling = next(each for each in rules_named(XIANGQI).game.spellings(False) if each.name == ranks)

    def move(game):
        gui.send("position startpos moves " + spelling.write(" ".join(after.move for after in game[1:])))
        gui.send("go depth 4")
        lines = gui.until("bestmove", "nobestmove")
        assert not [line for line in lines if "fallback" in line or "error" in line]
        assert f" pv {lines[-1].split()[1]}" in lines[-2]
        return game[-1].play(spelling.read(lines[-1].split()[1]))

    return move


@pytest.mark.parametrize("host", ["sei", "ucci", "uci 0-9", "uci 1-10"])
@pytest.mark.parametrize("engine", ["uci", "ucci", "sei"])
def test_xiangqi_in_each_direction(engine, host):
    fairy, start = program("fairy-stockfish"), rules_named(XIANGQI).start
    # A UCI host that names no variant means chess, unless that is not on offer.
    flags = [f'--set=rules=["{XIANGQI}"]'] if host == "uci 0-9" else []
    if (engine, host) == ("ucci", "uci 1-10"):  # xiangqi is then the default, so naming it shows nothing
        flags = ["--set=host_ranks=1-10"]
    command = bridge(engine, *(bridge("uci", fairy) if engine == "sei" else [fairy]), flags=flags)
    dialect, _, ranks = host.partition(" ")
    with SeiHost(command) if host == "sei" else Peer(command) as peer:
        if host == "sei":
            mover = partial(peer.move, limits={"depth": 4})
        else:
            peer.send(dialect, *(["setoption name UCI_Variant value xiangqi"] if ranks == "1-10" else []))
            peer.until(f"{dialect}ok")
            mover = xiangqi_mover(peer, ranks or "0-9")
        assert play_out(start, mover, random_mover(0)).ending.first_wins


def test_fairy_stockfish_evaluates_xiangqi_alike_in_both_dialects():
    scores = []
    for dialect in ("uci", "ucci"):
        with SeiHost(bridge(dialect, program("fairy-stockfish"))) as host:
            start = rules_named(XIANGQI).start.feen()
            scores.append(
                host.ask("search", rules=XIANGQI, position=start, limits={"depth": 8})["variations"]
            )
    assert scores[0] == scores[1]


@pytest.mark.parametrize("dialect", ["uci", "ucci"])
def test_sjaak_plays_xiangqi(dialect):
    with SeiHost(bridge(dialect, program("sjaakii"))) as host:
        mover = partial(host.move, limits={"depth": 3})
        assert play_out(rules_named(XIANGQI).start, mover, random_mover(0)).ending.first_wins


def test_the_built_in_engine_plays_other_reserves():
    rules = choose_rules([rules_named("sei-bridge.tak.5x5.reserves/1")], {"flats": "4", "caps": "2"})
    with SeiHost(bridge("tinue", *TAK_ENGINE)) as host:
        mover = partial(host.move, limits={"depth": 2})
        end = play_out(rules.start, mover, mover)
        assert 0 in (sum(end.reserves[:2]), sum(end.reserves[2:]))
        assert play_out(rules_named("sei-bridge.tak.5x5/1").start, mover, random_mover(0)).ending.first_wins
    with LegacyHost(bridge("tinue", *TAK_ENGINE), "tei") as gui:
        gui.send("setoption name Flats value 2", "setoption name Caps value 0")
        assert gui.move([rules.start, one := rules.start.play("a1"), one.play("e5")], {"depth": 3})
        gui.send("position startpos moves a1 e5 c3", "go depth 1")
        assert gui.until("bestmove")[-1] == "bestmove -- 0a1+"


@pytest.fixture
def with_plug_in(tmp_path):
    """The example package as pip would install it, beside one that is broken."""
    package = ROOT / "docs/examples/tictactoe"
    assert 'tictactoe = "tictactoe:GAME"' in (package / "pyproject.toml").read_text()
    shutil.copy(package / "tictactoe.py", tmp_path)
    info = tmp_path / "tictactoe-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: tictactoe\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[sei_bridge.games]\ntictactoe = tictactoe:GAME\nbroken = absent:GAME\n"
    )
    return ENVIRONMENT | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])}


def test_a_game_from_another_package(with_plug_in, tmp_path):
    table = str(ROOT / "docs/examples/tictactoe/tti.toml")
    as_sei = bridge(table, sys.executable, "-c", TTI_ENGINE)
    with SeiHost(as_sei, env=with_plug_in) as host:
        assert host.hello["rules"] == {"example.tictactoe/1": {"pairings": ["NN"]}}
        request = {"rules": "example.tictactoe/1", "position": "3/3/3 / N/n", "limits": {"depth": 1}}
        moves = []
        while best := host.ask("search", moves=moves, **request)["best"]:
            moves.append(best)
        assert moves == ["X*b2", "o*a1", "X*c3", "o*a3", "X*c1", "o*a2"]
        assert host.ask("search", moves=["X*b2", "o*b2"], **request)["path"] == "/moves/1"
    with Peer(bridge("sei", *as_sei, flags=[f"--host={table}"]), env=with_plug_in) as gui:
        gui.send("tti", "ttinewgame", "position startpos moves b2", "go depth 1")
        assert gui.until("bestmove")[-1] == "bestmove a1"

    adapter = tmp_path / "tti-engine.toml"
    (tmp_path / "engine.py").write_text(TTI_ENGINE)
    adapter.write_text(f"command = ['{sys.executable}', 'engine.py']\nengine = '{table}'")
    played = call("play", adapter, adapter, "--movetime", "0.5", env=with_plug_in, cwd=tmp_path)
    assert "O wins (three in a row)" in played.stdout, played.stderr


def test_a_game_that_is_missing_or_broken_is_named(with_plug_in, tmp_path):
    for name, cause in (("broken", "cannot be loaded"), ("tictactoo", "nearest valid name is 'tictactoe'")):
        (table := tmp_path / "table.toml").write_text(f'extends = "uci"\ngame = "{name}"')
        ended = subprocess.run(
            [*BRIDGE, "run", "--engine", table, "--", "true"],
            env=with_plug_in,
            capture_output=True,
            text=True,
            input="",
        )
        assert cause in ended.stderr and "Traceback" not in ended.stderr
