"""`sei-bridge run`, with real engines and real hosts."""

import json
import random
import re
import shlex
import sys
from contextlib import suppress
from functools import partial

import chess
import chess.engine
import pytest

from bridge.games import rules_named
from bridge.games.notation import parse_feen
from tests.support import CHESS, ROOT, SANKI, SHOGI, TAK5, TAK_ENGINE, data, program, records
from tests.support.hosts import Clocks, LegacyHost, Peer, SeiHost, bridge, call, play_game, random_mover

pytestmark = pytest.mark.slow

MINIMAL = [sys.executable, ROOT / "docs/examples/minimal_engine.py"]
# These depend on the reference engine's own features and options.
INAPPLICABLE = ("configure-seed", "invalid-lines-not-announced", "invalid-strength-not-announced")


def stockfish(*flags):
    return bridge("uci", program("stockfish"), flags=flags)


def there_and_back(protocol, *command):
    return bridge("sei", *bridge(protocol, *command))


def replay_exchange(case):
    with Peer(stockfish("--host=sei"), env={}) as peer:
        with suppress(BrokenPipeError):
            peer.send(
                *(line if isinstance(line, str) else bytes.fromhex(line["hex"]) for line in case["send"])
            )
        events = []
        while len(events) < len(case["events"]):
            event = json.loads(peer.read())
            events += [event] * (event["ev"] != "info")
        assert peer.finish() == case["exit"]
        assert not [line for line in iter(peer.read, None) if '"info"' not in line]
    requests = {}
    for line in case["send"]:
        with suppress(ValueError, TypeError, KeyError):
            requests[json.loads(line)["id"]] = json.loads(line)

    def in_order(events):  # a ping's answer may come early
        return sorted(events, key=lambda event: requests.get(event.get("re"), {}).get("op") != "ping")

    for expected, event in zip(in_order(case["events"]), in_order(events), strict=True):
        event = {
            key: event[key]
            for key in ("re", "ev", "code", "path", "best", "version", "versions")
            if key in event
        }
        if expected.get("best") == "<any legal move>":
            request = requests[event["re"]]
            position = rules_named(SANKI).read_feen(parse_feen(request["position"]))
            for move in [*request.get("moves", ()), event["best"]]:
                position = position.play_pmn(move)
            event["best"] = expected["best"]
        assert event == expected, case["name"]


@pytest.mark.parametrize("part", range(8))
def test_reference_exchanges(part):
    cases = [case for case in records("sei/reference-exchanges.jsonl") if "quirk" not in case]
    assert len(cases) > 140
    for case in cases[part::8]:
        if case["name"] not in INAPPLICABLE:
            replay_exchange(case)


def test_strictness_beyond_the_reference_exchanges():
    start = {"rules": SANKI, "position": rules_named(SANKI).start.feen()}
    with SeiHost(stockfish()) as host:
        for op, fields, path in (
            ("ping", {"a/b~": 1}, "/a~1b~0"),
            ("cancel", {"` - at `$.x": 1}, "/` - at `$.x"),
            ("configure", {"options": {"hash": True}}, "/options/hash"),
            ("configure", {"options": {"hash": None}}, "/options/hash"),
            ("search", start | {"clock": None}, "/clock"),
            ("search", start | {"limits": {"depth": 1.0}}, "/limits/depth"),
            ("search", start | {"lines": 501}, "/lines"),
            ("search", start | {"strength": {"elo": 5}}, "/strength/elo"),
            ("search", start | {"strength": {}}, "/strength/elo"),
            ("search", start | {"moves": ["1.e4"]}, "/moves/0"),
            ("search", start | {"moves": ["e2-e5"], "roots": ["e2e4"]}, "/roots/0"),
        ):
            event = host.ask(op, **fields)
            assert (event["code"], event["path"]) == ("invalid", path)
    with SeiHost(bridge("tinue", *TAK_ENGINE)) as host:
        for field, value in (("lines", 1), ("strength", {"elo": 1500}), ("roots", ["f*a1A"])):
            event = host.ask("search", rules=TAK5, position=rules_named(TAK5).start.feen(), **{field: value})
            assert (event["code"], event["path"]) == ("invalid", f"/{field}")


def test_sanki_games_end_where_the_reference_ends_them():
    with SeiHost(stockfish()) as host:
        for game in records("sanki/ww-games.jsonl"):
            moves = [pmn for _, pmn, _ in game["plies"]]
            search = partial(host.ask, "search", rules=SANKI, position=game["start"], limits={"depth": 1})
            assert search(moves=moves[:-1], roots=moves[-1:])["best"] == moves[-1]
            assert (search(moves=moves)["best"] is None) == (game["status"] != "ongoing")


def test_stockfish_has_lines_strength_and_every_limit():
    game = {"rules": SANKI, "position": rules_named(SANKI).start.feen()}
    with SeiHost(stockfish(), options={"hash": 8}) as host:
        done = host.ask("search", **game, lines=3, limits={"depth": 6})
        assert done["depth"] == 6 and len({line["pv"][0] for line in done["variations"]}) == 3
        assert sum(done["variations"][0]["score"]["wdl"]) == 1000
        assert 3000 <= host.ask("search", **game, limits={"nodes": 3000})["nodes"] < 9000
        assert host.ask("search", **game, strength={"elo": 1400}, limits={"depth": 4})["best"]
        done = host.ask("search", **game, moves=["f2-f3", "e7-e5", "g2-g4"], limits={"mate": 1})
        assert (done["best"], done["variations"][0]["score"]["mate"]) == ("d8-h4", 1)


def test_stockfish_plays_whole_clocked_games():
    with SeiHost(stockfish()) as host:
        assert play_game(SANKI, Clocks(host, 5000, 100), random_mover(1)).ending.first_wins is True
        assert play_game(SANKI, random_mover(2), Clocks(host, 5000, 100)).ending.first_wins is False
        clocks = Clocks(host, 3000, 100)
        assert play_game(SANKI, clocks, clocks).ply > 20
        assert host.finish() == 0


def test_the_built_in_engine_beats_random_moves():
    with SeiHost(bridge("tinue", *TAK_ENGINE)) as host:
        engine, wins = partial(host.move, limits={"depth": 2}), 0
        for seed in range(20):
            seats = (engine, random_mover(seed))[:: 1 if seed % 2 else -1]
            wins += play_game(TAK5, *seats).ending.first_wins == bool(seed % 2)
    assert wins >= 19


def test_the_built_in_engine_sees_wins_and_threats_and_listens_while_it_thinks():
    with LegacyHost(TAK_ENGINE, "tinue") as engine:
        engine.send("position 5 a5 a1 b1 b5 c1 c5 d1 d5", "go")
        assert re.fullmatch("move C?e1 999999", engine.until("move")[-1])
        engine.send("position 5 a5 a1 b1 b4 c1 c5 d1", "go depth 2")
        assert re.match("move [SC]?e1 ", engine.until("move")[-1])
        engine.send("position 8 a1 h8", "go movetime 999999999")
        engine.until("info")
        engine.send("ping")
        assert not [line for line in engine.until("pong") if line.startswith("move")]
        engine.send("stop", "quit")
        assert engine.until("move") and engine.finish() == 0


def tak_engine(protocol):
    """The built-in engine speaks TINUE, and behind a bridge, anything."""
    return TAK_ENGINE if protocol == "tinue" else bridge("tinue", *TAK_ENGINE)


@pytest.mark.parametrize(
    ("host", "engine"),
    [(host, engine) for own in (("sei", "tinue", "tei"),) for host in own for engine in own],
)
def test_every_pair_plays_tak(host, engine):
    command = bridge(engine, *tak_engine(engine), flags=['--set=limits=["depth"]'])
    with SeiHost(command) if host == "sei" else LegacyHost(command, host) as peer:
        assert play_game(TAK5, partial(peer.move, limits={"depth": 2}), random_mover(0)).ending.first_wins


@pytest.mark.parametrize("engine", ["sei", "uci"])
@pytest.mark.parametrize("host", ["sei", "uci"])
def test_every_pair_plays_chess(host, engine):
    command = stockfish() if engine == "uci" else there_and_back("uci", program("stockfish"))
    with SeiHost(command) if host == "sei" else LegacyHost(command, host) as peer:
        assert play_game(CHESS, partial(peer.move, limits={"depth": 6}), random_mover(0)).ending.first_wins


def test_the_minimal_engine_of_the_docs_plays_for_a_tinue_gui():
    with LegacyHost(bridge("sei", *MINIMAL, flags=["--set=send_roots=true"]), "tinue") as gui:
        mover = partial(gui.move, limits={"time1": 60000, "time2": 60000})
        assert play_game(TAK5, mover, mover).ply > 8
        gui.send("position 5", "go infinite", "stop")
        assert "fallback" not in " ".join(gui.until("move"))


def test_a_tinue_engine_that_does_not_flush():
    """As the specification's own example: `ready` after every command, and each answer one command late."""
    script = """
import sys
late = []
for line in sys.stdin:
    print(*late, sep="\\n", flush=True)
    word = line.split()[0]
    before = {"tinue": ["id name Late", "id ver 0.1"], "ping": ["pong"], "isready": ["ready"]}.get(word, [])
    late = [*before, "ready", *(["move a1"] if word == "go" else [])]
"""
    with SeiHost(bridge("tinue", sys.executable, "-c", script)) as host:
        assert host.move([rules_named(TAK5).start], limits={"depth": 1}).move == "a1"


# Real hosts.


def varied_positions(count):
    rng, boards = random.Random(7), []
    while len(boards) < count:
        board = chess.Board()
        for _ in range(rng.randrange(160)):
            if not board.is_game_over():
                board.push(rng.choice(list(board.legal_moves)))
        if not board.is_game_over():
            boards.append(board if len(boards) % 2 else chess.Board(board.fen()))
    return boards


@pytest.fixture
def round_trip():
    with chess.engine.SimpleEngine.popen_uci(
        there_and_back("uci", program("stockfish")), timeout=60
    ) as engine:
        yield engine


def test_python_chess_gets_what_stockfish_itself_says(round_trip):
    with chess.engine.SimpleEngine.popen_uci(program("stockfish"), timeout=60) as direct:
        for game, board in enumerate(varied_positions(50)):
            theirs, ours = (
                engine.play(board, chess.engine.Limit(depth=9), game=game, info=chess.engine.INFO_ALL)
                for engine in (direct, round_trip)
            )
            assert (ours.move, ours.info["score"], ours.info["pv"]) == (
                theirs.move,
                theirs.info["score"],
                theirs.info["pv"],
            )


def test_python_chess_configures_analyses_and_ponders(round_trip):
    round_trip.configure({"Hash": 8, "Move Overhead": 19, "UCI_ShowWDL": True})
    lines = round_trip.analyse(chess.Board(), chess.engine.Limit(depth=7), multipv=3)
    assert len({line["pv"][0] for line in lines}) == 3 and all(line["wdl"] for line in lines)
    with round_trip.analysis(chess.Board()) as analysis:
        assert next(info for info in analysis if "pv" in info)["depth"] > 0
    board, rng, hits = chess.Board(), random.Random(1), 0
    while not board.is_game_over() and board.ply() < 40:
        result = round_trip.play(board, chess.engine.Limit(white_clock=3, black_clock=3), ponder=True)
        board.push(result.move)
        hit = bool(result.ponder) and rng.random() < 0.6
        hits += hit
        if not board.is_game_over():
            board.push(result.ponder if hit else rng.choice(list(board.legal_moves)))
    assert hits > 3


def xboard_game(peer, identifier, opening, spell, read):
    """The engine plays the first side against random moves."""
    peer.send("xboard", "protover 2")
    while "done=1" not in peer.read():
        pass
    peer.send("new", *opening, "easy", "level 0 0:03 0")

    def engine(game):
        peer.send("time 300", "otim 300", f"usermove {spell(game[-1])}" if game[1:] else "go")
        return game[-1].play(read(peer.until("move")[-1].split()[1]))

    return play_game(identifier, engine, random_mover(3))


def test_polyglot_plays_a_game():
    command = shlex.join(there_and_back("uci", program("stockfish")))
    with Peer([program("polyglot"), "-noini", "-ec", command]) as peer:
        assert xboard_game(peer, CHESS, [], lambda after: after.move, str).ending.first_wins


def test_polyglot_gets_the_moves_of_stockfish_itself():
    def moves(command):
        with Peer([program("polyglot"), "-noini", "-ec", command]) as peer:
            peer.send("xboard", "protover 2")
            while "done=1" not in peer.read():
                pass
            for board in varied_positions(50):
                peer.send("new", "easy", "force", f"setboard {board.fen()}", "post", "sd 8", "st 60", "go")
                *thinking, move = peer.until("move")
                depth, score, _, _, *pv = [line for line in thinking if re.match(r"\d+ [-+\d]", line)][
                    -1
                ].split()
                yield move, depth, score, pv

    assert list(moves(shlex.join(there_and_back("uci", program("stockfish"))))) == list(
        moves(program("stockfish"))
    )


def test_fairy_stockfish_plays_shogi_as_an_sei_engine():
    with SeiHost(bridge("usi", program("fairy-stockfish"))) as host:
        assert play_game(SHOGI, Clocks(host, 4000, 100), random_mover(1)).ending.first_wins is True
        assert play_game(SHOGI, random_mover(2), Clocks(host, 4000, 100)).ending.first_wins is False


def test_uci2wb_plays_shogi_through_usi_to_sei_to_usi(tmp_path):
    command = there_and_back("usi", program("fairy-stockfish"))
    assert call("launcher", "-o", tmp_path / "engine", *command[command.index("run") + 1 :]).returncode == 0

    def spell(after):
        source, operator, target, promotes = re.match(r"(\w+)(.)(..)(=?)", after.pmn).groups()
        return f"{source.upper()}@{target}" if operator == "*" else source + target + "+" * len(promotes)

    def read(move):
        pmn = re.sub(r"^(\w\d)", r"\1-", move.rstrip("=")).replace("@", "*").replace("+", "=+P")
        return rules_named(SHOGI).start.text_of(pmn)

    with Peer([program("uci2wb"), "-s", tmp_path / "engine"]) as peer:
        assert xboard_game(peer, SHOGI, ["variant shogi"], spell, read).ending.first_wins


@pytest.mark.parametrize(
    "name",
    ["5x5-two-games-taktician", "6x6-komi2-book-syntaks", "6x6-komi2-cataklysm-crash", "6x6-komi2-tiltak"],
)
def test_what_racetrack_said_gets_right_answers(name):
    size, komi = int(name[0]), 2 * ("komi2" in name)
    rules = rules_named(f"sei-bridge.tak.{size}x{size}{'.komi2' * bool(komi)}/1")
    lines = [
        line[2:]
        for line in data(f"tak/transcripts/racetrack/{name}.txt").read_text().split("\n")
        if line[:2] == "> "
    ]
    searches = 0
    with Peer(bridge("tinue", *TAK_ENGINE, f"--komi={komi}", flags=["--option=max_depth=1"])) as peer:
        for line in lines:
            word = line.split()[0]
            if word == "quit" or re.search("Minimal|Hash", line):  # an option of the recorded engine's
                continue
            peer.send(line)
            if word == "position":
                position = rules.start
                for move in line.split("moves")[1].split():
                    position = position.play(move)
            elif ends := {"tei": "teiok", "isready": "readyok", "go": "bestmove"}.get(word):
                replies = peer.until(ends)
                assert "error" not in " ".join(replies)
                if word == "go":
                    assert replies[-1].split()[1] in position.legal().values()
                    searches += 1
    assert searches == sum(line.startswith("go") for line in lines) > 0


def test_what_ptn_ninja_and_attak_say_gets_right_answers():
    def best(peer, *lines):
        peer.send(*lines)
        replies = peer.until("bestmove")
        assert not re.search("error|fallback", " ".join(replies))
        assert re.search(r"score (cp|solved win|solved loss) \S+ .*pv", replies[-2])
        return replies[-1].removeprefix("bestmove ")

    threat = "x5/x5/x5/2,2,2,x2/1,1,1,1,x"
    with LegacyHost(bridge("tinue", *TAK_ENGINE), "tei") as ninja:
        assert "size 3 4 5 6 7 8 halfkomi 0" in ninja.hello
        ninja.send("setoption name max_depth value 0", "isready", "teinewgame size 5 halfkomi 0", "isready")
        assert ninja.until("readyok") == ninja.until("readyok") == ["readyok"]
        assert best(ninja, f"position tps {threat} 1 5", "go depth 2 nodes 100000 movetime 5000").endswith(
            "e1"
        )
        assert best(ninja, "position startpos moves a1 e5 Cc3 Sc2 c3-*", "go movetime 300")
        ninja.send("position startpos", "go infinite")
        ninja.until("info")
        assert best(ninja, "stop", "stop")
        ninja.send("position startpos moves a1", "go")
        ninja.until("info")
        assert best(ninja, "stop") != "a1"
    with LegacyHost(bridge("tinue", *TAK_ENGINE), "tei") as attak:
        attak.send("setoption name HalfKomi value 0", "teinewgame 5", "isready")
        assert attak.until("readyok") == ["readyok"]
        assert best(attak, "position tps startpos", "go wtime 3000 btime 3000 winc 0 binc 0")
        assert best(attak, f"position tps tps {threat} 1 5", "go wtime 3000 btime 3000").endswith("e1")
        attak.send("quit")
        assert attak.process.wait(60) == 0


def test_sjaak_is_kept_from_what_it_gets_wrong():
    with LegacyHost(bridge("uci", program("sjaakii")), "uci") as gui:

        def answer(position):
            gui.send(f"position {position}", "go depth 3")
            return gui.until("bestmove")[-2:]

        assert "score cp 15999" in answer("fen 2rkr3/2p1p3/8/8/8/8/8/R3K3 w Q - 0 1")[0]
        assert abs(int(re.search(r"cp (\S+)", answer("startpos")[0])[1])) < 100
        assert "score" in answer("startpos moves" + " g1f3 g8f6 f3g1 f6g8" * 3)[0]
        assert "fallback" in answer("fen 8/8/4k3/8/8/8/8/4K3 w - - 0 90")[0]
        assert gui.finish() == 0 and "restarting" not in gui.stderr


def test_glaurung_is_answered_for_when_stopped_in_its_first_iteration():
    # So many captures that depth 1 outlasts its first look at the input. It then answers `(none)`.
    board = chess.Board("r1b2rk1/1pp2ppp/2n3P1/7n/1b1qP2P/4BP1R/P4K2/Rqq2BN1 b - - 1 20")
    with LegacyHost(bridge("uci", program("glaurung")), "uci") as gui:
        gui.send(f"position fen {board.fen()}", "go infinite", "stop")
        answer = gui.until("bestmove")[-1].split()[1]
        assert answer in [move.uci() for move in board.legal_moves]
        assert gui.finish() == 0
