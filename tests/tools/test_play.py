"""`sei-bridge play`, and the command line as a whole."""

import io
import re
import shlex
import signal
import sys

import chess.pgn
import pytest

from benchmarks.programs import engines_of
from bridge import Referee, Score, __version__
from bridge.games import rules_named
from bridge.games.base import Ending, Played
from bridge.games.chess.pgn import write_pgn
from bridge.tools.play import _score_for_first
from bridge.tools.screen import draw
from tests.api.support import TINY
from tests.shell.scripted import engine as scripted
from tests.support import BRIDGE, ROOT, SANKI, SHOGI, TAK5, TAK_ENGINE, program, random_game
from tests.support.hosts import PATIENCE, LegacyHost, Peer, all_gone, call, tampered

pytestmark = pytest.mark.slow

MINIMAL = f"sei:{shlex.join([sys.executable, str(ROOT / 'docs/examples/minimal_engine.py')])}"


def test_with_no_arguments_it_shows_a_game(tmp_path):
    result = call("play", cwd=tmp_path)
    assert (result.returncode, list(tmp_path.iterdir())) == (0, [])
    position = rules_named(TAK5).start
    for ptn, pmn in re.findall(r"^ *\d+\.+ +(\S+) +(\S+)", result.stdout, re.M):
        position = position.play(ptn)
        assert position.pmn == pmn
    assert "\n".join(line.plain for line in draw(position, 1000)) in result.stdout
    assert "Result: " in result.stdout and (position.ending or "repetition" in result.stdout)


def test_a_tak_match_changes_seats_and_saves_games_that_replay(tmp_path):
    flags = ["--games=2", "--size=4", "--time=2+0.1", "--set=send_roots=true"]
    result = call("play", "tak-engine", MINIMAL, *flags, cwd=tmp_path)
    assert re.findall("White: (.*)", result.stdout) == ["sei-bridge tak-engine", "Minimal"]
    assert "   2  sei-bridge tak-engine (0 fallbacks, 0 restarts)" in result.stdout
    games = re.split(r"(?=\[Event)", (tmp_path / "games.ptn").read_text())[1:]
    with LegacyHost(TAK_ENGINE, "tinue") as engine:
        for game in games:
            engine.send("position " + game.replace("\n", " "), "go")
            assert engine.until("move")[-1] == "move x"
    assert len(games) == 2


def test_a_chess_game_loads_in_python_chess(tmp_path):
    result = call(
        "play",
        f"uci:{program('stockfish')}",
        f"uci:{program('ethereal-chess')}",
        "--movetime=0.06",
        "--save",
        tmp_path / "x.pgn",
    )
    game = chess.pgn.read_game(io.StringIO((tmp_path / "x.pgn").read_text()))
    assert result.returncode == 0 and not game.errors
    assert game.end().board().result(claim_draw=True) == game.headers["Result"]


def test_the_score_counts_restarts(tmp_path):
    once = tmp_path / "once"
    script = f"if [ -e {once} ]; then exec {shlex.join(TAK_ENGINE)}; fi; touch {once}; exec " + shlex.join(
        map(str, tampered([("in", "^go.*", "EXIT")], TAK_ENGINE))
    )
    result = call(
        "play",
        "tinue:" + shlex.join(["/bin/sh", "-c", script]),
        "--size=3",
        "--time=20",
        "--set=options.max_depth=1",
        cwd=tmp_path,
    )
    assert "tak-engine A (0 fallbacks, 1 restart)" in result.stdout


def test_our_pgn_is_python_chesss():
    for seed in range(15):
        positions = list(random_game(rules_named(SANKI), seed, 400))
        text = write_pgn(Played(('a "b"\n', "c\\"), 1, positions, Ending("time", True)))
        game = chess.pgn.read_game(io.StringIO(text))
        assert [word for word in text.split("\n\n")[1].split()[:-1] if "." not in word] == [
            n.san() for n in game.mainline()
        ]
        assert game.end().board().fen() == positions[-1].text()


def test_a_shogi_game_is_saved_as_a_move_list(tmp_path):
    engine = f"usi:{program('fairy-stockfish')}"
    assert call("play", engine, engine, "--movetime=0.03", cwd=tmp_path).returncode == 0
    position = rules_named(SHOGI).start
    for move in (tmp_path / "games.usi").read_text().split("startpos moves")[1].split():
        position = position.play(move)
    assert position.ply > 15


def test_chess960_is_played_from_both_sides_of_one_start(tmp_path):
    engine = f"uci:{program('stockfish')}"
    call("play", engine, engine, "--variant=chess960", "--games=2", "--movetime=0.002", cwd=tmp_path)
    with (tmp_path / "games.pgn").open() as file:
        one, two = chess.pgn.read_game(file), chess.pgn.read_game(file)
    assert one.board().chess960 and one.board() == two.board() and not one.errors + two.errors
    assert one.headers["White"] == two.headers["Black"] != two.headers["White"]


def test_the_built_in_engine_plays_other_reserves(tmp_path):
    result = call("play", "--size=4", "--flats=3", "--komi=0.5", "--movetime=0.01", "--save", tmp_path / "x")
    assert "(flats)" in result.stdout and '[Flats "3"]' in (tmp_path / "x").read_text()


def test_a_lone_engine_plays_itself_and_its_scores_are_whites(tmp_path):
    """The engine plays a fool's mate, and scores each move for its mover."""
    go = """
game = [("f2f3", "cp -50"), ("e7e5", "cp 60"), ("g2g4", "mate -1"), ("d8h4", "mate 1")]
move, score = game[2 * searches - 2 + black]
print(f"info depth 1 score {score} pv {move}\\nbestmove {move}", flush=True)
"""
    start = "black = os.path.exists(folder + '/white'); reach('white')"
    result = call("play", "--engine=uci", "--", *scripted(tmp_path, start=start, go=go), cwd=tmp_path)
    scores = re.findall(r"^ +\d\.+ +\S+ +\S+ +(.*)", result.stdout, re.M)
    assert scores == ["-0.50", "-0.60", "Black wins in 1", "Black wins in 1"], result.stdout + result.stderr


def test_a_mate_is_counted_in_moves():
    shown = [_score_for_first(Score("second", mate_plies=plies), ("White", "Black")) for plies in (5, -4)]
    assert shown == ["Black wins in 3", "White wins in 2"]


def test_a_lone_tak_engine_plays_the_built_in_one(tmp_path):
    example = shlex.join([sys.executable, str(ROOT / "docs/examples/tinue_engine.py")])
    result = call("play", example, "--size=3", cwd=tmp_path)
    assert "White: Random flats\nBlack: sei-bridge tak-engine\n" in result.stdout


def test_perpetual_check_loses_at_shogi():
    referee = Referee(rules_named(SHOGI).read_text("4k4/9/9/9/9/9/9/9/K4R3 b - 1"))
    for move in ["4i5i", "5a4a", "5i4i", "4a5a"] * 3:
        referee.play(move)
    assert referee.ending == Ending("perpetual check", False)


def test_a_board_fits_a_narrow_terminal():
    position = rules_named(TAK5).read_text("x5/x5/x2,121212121212C,x2/x5/x5 1 9")
    assert max(map(len, draw(position, 30))) <= 30 and "~12C" in draw(position, 30)[3].plain


def test_ctrl_c_keeps_the_finished_games_and_leaves_no_process(tmp_path):
    with Peer([*BRIDGE, "play", "--size=3", "--games=99", "--save", tmp_path / "x.ptn"]) as peer:
        peer.until("Result:")
        peer.until("Game")
        children = engines_of(peer.process.pid)
        peer.process.send_signal(signal.SIGINT)
        assert peer.process.wait(PATIENCE) == 130 and peer.until("Score") and peer.stderr == ""
        assert len(children) == 2 and all_gone(children) and "[Result" in (tmp_path / "x.ptn").read_text()


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["uci:/no/such"], "/no/such"),
        (["missing.toml"], "missing.toml: No such file"),
        (["uci:stockfish", "tak-engine"], "no game in common"),
        (["uci:stockfish", "--size=5"], "no game in common with size 5"),
        (["--size=9"], "--size takes the board size, 3 to 8, not '9'"),
        (["--time=fast"], "--time"),
        (["--komi=0.3"], "komi"),
        (["--save=."], "cannot write"),
    ],
)
def test_bad_input_gets_one_line(arguments, told):
    result = call("play", *arguments)
    assert result.returncode and result.stderr.count("\n") == 1 and told in result.stderr


@pytest.mark.parametrize("command", ["run", "play", "init", "launcher", "check", "serve", "tak-engine"])
def test_help_has_examples(command):
    assert f"examples:\n  sei-bridge {command}" in call(command, "--help").stdout


def test_version():
    assert call("--version").stdout == f"sei-bridge {__version__}\n"


def test_run_imports_only_what_it_needs():
    script = "read x; echo uciok; read x"
    result = call(
        "run",
        "--engine=uci",
        "--",
        "/bin/sh",
        "-c",
        script,
        input="uci\n",
        env={"PYTHONPROFILEIMPORTTIME": "1"},
    )
    assert "bridge.legacy.host" in result.stderr
    assert not re.search(r"bridge\.tools|websockets|rsshogi|games\.tak|structlog", result.stderr)


def test_the_log_of_run_does_not_import_rich():
    """structlog would, if it could find it."""
    result = call("run", "-v", "uci:" + shlex.join(TINY), input="uci\n", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "structlog" in result.stderr and not re.search(r"rich\.\w|pygments", result.stderr)
