"""A launcher in the bare engine's place: hosts get the same from both."""

import re

import chess.engine
import chess.variant
import pytest
import stockfish

from benchmarks.programs import engines_of
from tests.support import program
from tests.support.fairy import fairy_wasm
from tests.support.hosts import Peer, bridge, call

pytestmark = pytest.mark.slow

_TIMINGS = re.compile(r"\b(nps|time|hashfull) \d+|(Total time \(ms\)|Nodes/second) *: \d+")
OWN_VARIANT = "[mine:chess]\nstartFen = 4k3/pppp4/8/8/8/8/4PPPP/4K3 w - - 0 1\n"
UCI = "uci|>uciok|"
GO = "go depth 5|>bestmove"


@pytest.fixture(scope="module")
def launcher(tmp_path_factory):
    folder = tmp_path_factory.mktemp("launcher")
    call("launcher", "--engine=uci", "-o", folder / "stockfish", "--", program("stockfish"), check=True)
    return folder / "stockfish"


def talk(command, script, cwd):
    """All that is printed. `|` parts a script's steps, `;` the lines of one write, and `>` awaits a word."""
    heard = []
    with Peer(command, cwd=cwd) as peer:
        for step in script.split("|"):
            if step.startswith(">"):
                heard += peer.until(step[1:])
            else:
                peer.send("\n".join(step.split(";")))
        peer.send("quit")
        heard += iter(peer.read, None)
        assert peer.finish() == 0
        return _TIMINGS.sub("", "\n".join(heard)), _TIMINGS.sub("", peer.stderr)


@pytest.mark.parametrize(
    "script",
    [
        UCI + "d;eval;compiler;xyzzy;isready|>readyok",
        UCI + "bench 1 1 3;isready|>readyok|position startpos;" + GO,
        UCI + "go perft 2|>Nodes|position startpos;" + GO,
        UCI + "position startpos moves e2e4;flip;" + GO + "|d|>Checkers:",
        UCI + "setoption name Temperature value 1;setoption name Hash value 0;uci|>uciok",
        UCI + "position startpos moves e2e4;" + GO + "|position startpos moves e2e4;" + GO,
        UCI + "position fen 7k/6Q1/6K1/8/8/8/8/8 b - - 0 1;d;" + GO,
        "isready|>readyok|" + GO,
        "setoption name MultiPV value 2;position startpos;" + GO,
    ],
)
def test_stockfish_prints_the_same(script, launcher, tmp_path):
    bare = talk([program("stockfish")], script, tmp_path)
    assert talk([launcher], script, tmp_path) == bare


@pytest.mark.parametrize(
    ("dialect", "script"),
    [
        ("uci", UCI + "setoption name UCI_Variant value janggi;ucinewgame;position startpos;" + GO),
        ("uci", UCI + "setoption name UCI_Variant value horde;" + GO + "|d|>Checkers:"),
        (
            "uci",
            UCI + "setoption name VariantPath value mine.ini;uci|>uciok|"
            "setoption name UCI_Variant value mine;position startpos moves e2e4;" + GO,
        ),
        (
            "usi",
            "usi|>usiok|setoption name UCI_Variant value minishogi;isready|>readyok|position startpos;" + GO,
        ),
    ],
)
def test_fairy_stockfish_prints_the_same(dialect, script, tmp_path):
    engine = program("fairy-stockfish")
    (tmp_path / "mine.ini").write_text(OWN_VARIANT)
    assert talk(bridge(dialect, engine), script, tmp_path) == talk([engine], script, tmp_path)


def test_a_host_that_is_named_hears_the_banner_before_it_speaks():
    with Peer(bridge("uci", program("stockfish"), flags=["--host=uci"])) as peer:
        assert peer.read().startswith("Stockfish ")


@pytest.mark.parametrize("input_ends", [False, True])
def test_an_argument_that_is_the_greeting_prints_the_options(input_ends, launcher):
    def printed(engine):
        with Peer([engine, "uci"]) as peer:
            if input_ends:
                peer.process.stdin.close()
            return list(iter(peer.read, None)), peer.finish()

    assert printed(launcher) == printed(program("stockfish"))


def test_searches_in_one_write_each_reach_their_depth(launcher, tmp_path):
    searches = [f"position startpos moves {file}2{file}4;go depth 12" for file in "abcde"]
    heard, _ = talk([launcher], UCI + ";".join(searches) + "|>bestmove" * 5, tmp_path)
    assert re.findall(r"^info depth (\d+) .*\nbestmove", heard, re.M) == ["12"] * 5


def test_an_adapters_unlisted_option_is_sent_with_one_warning(tmp_path):
    command = bridge("uci", program("stockfish"), flags=["--option=Temperature=1"])
    heard, log = talk(command, UCI + GO + "|ucinewgame;position startpos;" + GO, tmp_path)
    assert heard.count("No such option: Temperature") == 1
    (warning,) = log.splitlines()
    assert "warning: the engine does not list the option 'Temperature'" in warning


def test_an_adapter_plays_a_variant_from_its_own_file(tmp_path):
    (tmp_path / "mine.ini").write_text(OWN_VARIANT)
    flags = ["--set=game=unchecked", "--option=VariantPath=mine.ini", "--option=UCI_Variant=mine"]
    heard, _ = talk(bridge("uci", program("fairy-stockfish"), flags=flags), UCI + GO, tmp_path)
    assert "info string variant mine " in heard


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ("game=unchecked", "variant horde files 8"),
        ('game=unchecked hide=["UCI_Variant"]', "the variant 'horde' cannot be played here"),
        ("", 'set `game = "unchecked"`'),
    ],
)
def test_a_host_of_another_dialect_chooses_an_unchecked_variant(settings, said, tmp_path):
    flags = [f"--set={setting}" for setting in settings.split()]
    script = (
        "ucci|>ucciok|setoption UCI_Variant horde;position startpos moves e4e5;go depth 1;isready|>readyok"
    )
    heard, _ = talk(bridge("uci", program("fairy-stockfish"), flags=flags), script, tmp_path)
    assert said in heard


def calls_of_the_stockfish_package(path):
    fish = stockfish.Stockfish(str(path), depth=8, num_nodes=5000)
    mate = "7k/6Q1/6K1/8/8/8/8/8 b - - 0 1"
    calls = [
        ("get_stockfish_major_minor_version",),
        ("does_current_engine_version_have_wdl_option",),
        ("update_engine_parameters", {"Hash": 32, "Move Overhead": 20}),
        ("make_moves_from_start", ["e2e4", "d7d5"]),
        ("get_fen_position",),
        ("get_board_visual", False),
        ("get_best_move",),
        ("get_evaluation",),
        ("get_static_eval",),
        ("get_wdl_stats",),
        ("get_top_moves", 3),
        ("get_top_moves", 2, False, 3000),
        ("get_perft", 3),
        ("is_move_legal", "e4d5"),
        ("is_move_legal", "e4e6"),
        ("will_move_be_a_capture", "e4d5"),
        ("get_what_is_on_square", "d5"),
        ("make_moves_from_current_position", ["e4d5", "d8d5"]),
        ("flip",),
        ("get_fen_position",),
        ("get_best_move",),
        ("send_ucinewgame_command",),
        ("get_best_move",),
        ("is_fen_valid", "4k3/8/8/8/8/8/4P3/4K3 w - - 0 1"),
        ("is_fen_valid", mate),
        ("set_fen_position", mate, False),
        ("get_best_move",),
        ("get_evaluation",),
        ("get_wdl_stats",),
        ("get_top_moves", 2),
        ("set_fen_position", "7k/8/6K1/8/8/8/8/R7 w - - 0 1"),
        ("get_best_move_time", 100),
        ("get_best_move", 1000, 1000),
        ("update_engine_parameters", {"UCI_Chess960": True}),
        ("set_fen_position", "4rkr1/4p1p1/8/8/8/8/8/4nK1R w K - 0 100"),
        ("get_best_move",),
        ("is_move_legal", "f1h1"),
        ("set_elo_rating", 1500),
        ("resume_full_strength",),
        ("reset_engine_parameters",),
        ("get_engine_parameters",),
    ]
    try:
        results = [(name, getattr(fish, name)(*arguments)) for name, *arguments in calls]
        last_line = fish.benchmark(fish.BenchmarkParameters(ttSize=1, limit=2))
        return [*results, last_line.partition(":")[0].strip()]
    finally:
        fish.send_quit_command()


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::ResourceWarning")  # the package's own
def test_the_stockfish_package_gets_the_same(launcher):
    bare = calls_of_the_stockfish_package(program("stockfish"))
    assert calls_of_the_stockfish_package(launcher) == bare
    assert bare[-1] == "Nodes/second"


LICHESS_VARIANTS = [
    "chess",
    "chess960",
    "crazyhouse",
    "antichess",
    "atomic",
    "horde",
    "kingofthehill",
    "racingkings",
    "3check",
]


def board_of(variant):
    if variant == "chess960":
        return chess.Board.from_chess960_pos(77)
    return chess.variant.find_variant(variant)()


def play(command, board, kill_at=None):
    with chess.engine.SimpleEngine.popen_uci(command, timeout=60) as engine:
        while not board.is_game_over(claim_draw=True):
            if board.ply() == kill_at:
                (process,) = engines_of(engine.transport.get_pid())
                process.kill()
            board.push(engine.play(board, chess.engine.Limit(depth=3)).move)
        engine.quit()  # leaving the block would kill the bridge, perhaps before it has written its log
    return board.move_stack


@pytest.mark.parametrize("variant", LICHESS_VARIANTS)
def test_python_chess_plays_each_variant_of_lichess(variant):
    engine = fairy_wasm() if variant == "atomic" else [program("fairy-stockfish")]  # Debian's lacks it
    assert play(bridge("uci", *engine), board_of(variant)) == play(engine, board_of(variant))


@pytest.mark.parametrize("variant", ["crazyhouse", "horde"])
def test_an_engine_killed_in_a_variant_is_replaced(variant, tmp_path):
    engine, log = program("fairy-stockfish"), tmp_path / "log"
    moves = play(bridge("uci", engine, flags=[f"--set=log_file={log}"]), board_of(variant), kill_at=9)
    assert moves[:9] == play([engine], board_of(variant))[:9] and len(moves) > 12
    assert log.read_text().count("restarting the engine") == 1
