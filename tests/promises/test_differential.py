"""A host sees the same with the bridge as without it, but for what docs/translation.md lists."""

import json
import random
import re
from itertools import groupby

import pytest

from bridge.games import rules_named
from tests.support import CHESS, SHOGI, TAK5, TAK_ENGINE, data, program, random_game
from tests.support.differential import (
    ANSWERS,
    QUESTIONS,
    WORDS,
    Conversation,
    fields,
    infos,
    options,
    without,
)
from tests.support.hosts import Peer, bridge
from tests.support.rig import Rig, reply, sei_engine

ONE_DIALECT = ("uci", "usi", "ucci", "tinue")


@pytest.mark.parametrize("dialect", ONE_DIALECT)
def test_each_side_hears_the_others_very_lines(dialect):
    for seed in range(60):
        talk = Conversation(dialect, seed)
        talk.run()
        (process,), host_heard = talk.rig.processes, talk.rig.output.lines
        assert without(process.lines, QUESTIONS) == without(talk.host_said, QUESTIONS), seed
        assert without(host_heard, ANSWERS) == without(talk.engine_said, ANSWERS), seed
        # TINUE says `ready` to its greeting and to each `go` too.
        answered = ("isready", "tinue", "go") if dialect == "tinue" else ("isready",)
        asked = sum(line.split()[0] in answered for line in talk.host_said)
        assert sum(line in ANSWERS for line in host_heard) == asked, seed


START = "position startpos"
FEN = "r3k2r/8/8/8/8/8/8/R3K2R w"


@pytest.mark.parametrize(
    ("dialect", "said", "heard"),
    [
        ("uci", [" ucinewgame \r", "", "d\x00"], ["ucinewgame", "d"]),
        ("uci", ["POSITION startpos", "GO depth 5"], [START, "go depth 5"]),
        ("uci", ["setoption name hash value 32"], ["setoption name Hash value 32"]),
        ("uci", ["setoption name Ponder value TRUE"], ["setoption name Ponder value true"]),
        ("uci", [f"position fen {FEN}"], [f"position fen {FEN} - - 0 1"]),
        (
            "uci",
            [f"position fen {FEN} KQkq - 0 1 moves e1h1"],
            [f"position fen {FEN} KQkq - 0 1 moves e1g1"],
        ),
        ("uci", [f"{START} moves e2e5", "go depth 5"], []),
        ("uci", [f"{START} moves f2f3 e7e5 g2g4 d8h4", "go depth 5"], [f"{START} moves f2f3 e7e5 g2g4 d8h4"]),
        ("uci", ["go wtime 0 btime -5"], ["go wtime 1 btime 1"]),
        ("uci", ["go movetime 0"], ["go movetime 1"]),
        ("uci", ["go depth 5 searchmoves e2e4 e2e5"], ["go depth 5 searchmoves e2e4"]),
        ("usi", [START, "isready", "go depth 5"], [START, START, "go depth 5"]),
        ("tinue", ["position 5 a1 e5 Fc3"], ["position 5 a1 e5 c3"]),
    ],
)
def test_the_lines_that_do_not_pass_as_they_came(dialect, said, heard):
    rig = Conversation(dialect, 0).rig
    rig.host(*said)
    assert rig.sent() == heard


TWO_PROTOCOLS = [
    *((host, "sei") for host in WORDS),
    *(("sei", engine) for engine in WORDS),
    *(("tei", "tei"), ("tei", "tinue"), ("tinue", "tei"), ("uci", "ucci")),
]


def unknown_things(host, rules, rng):
    """Each is a name, and the lines or the request that hold it."""
    if host == "sei":
        search = {"op": "search", "rules": rules.id, "position": rules.start.feen()}
        return [
            ("flip", {"op": "flip"}),
            ("temperature", {"op": "configure", "options": {"temperature": 1}}),
            ("perft", search | {"limits": {"perft": 2}}),
            ("fairyland", search | {"rules": "fairyland/1"}),
        ]
    words, limit = WORDS[host], rng.choice(["", "depth 5 "])
    things = [
        *((command.split()[0], [command]) for command in ("flip", "bench 16 1 2")),
        *(
            (word, [f"go {limit}{word} 2"]) for word in ("perft", "rtime") if host != "tinue"
        ),  # which may add words
        ("Temperature", [words.unlisted.format("Temperature", 1)]),
    ]
    if words.variant:
        there, back = (words.unlisted.format(words.variant, name) for name in ("fairyland", rules.game.name))
        things.append(("fairyland", [there, "go depth 5", back]))
    return things


def translated(host, engine, seed, says_unknown_things):
    """The searches that the engine is asked for, with all before them, and the moves that the host hears."""
    rng, other_rng = random.Random(seed), random.Random(seed)
    rules = rules_named(WORDS[host if engine == "sei" else engine].rules)
    rig = Rig(engine, sei_engine([rules.id]) if engine == "sei" else WORDS[engine].options, host=host)
    asked, answers = [], []
    for _ in range(6):
        game = list(random_game(rules, rng.randrange(20), rng.randrange(1, 8)))
        moves, best = " ".join(position.move for position in game[1:]), game[-1].play(game[-1].any_move())
        if host != "sei":
            words = WORDS[host]
            start = "position startpos" if host == "tei" else words.start
            rig.host(words.new_game, start + words.moves + moves)
        if says_unknown_things:
            rig.replies()
            name, thing = other_rng.choice(unknown_things(host, rules, other_rng))
            rig.request(**thing) if host == "sei" else rig.host(*thing)
            assert any("error" in line and name in line for line in rig.replies()), (seed, name)
        depth = rng.randrange(1, 9)
        if host == "sei":
            rig.search(moves, rules.id, limits={"depth": depth})
        else:
            rig.host(f"go depth {depth}")
        asked += rig.sent()
        rig.replies()
        if engine == "sei":
            reply(rig, json.loads(asked[-1]), best=best.pmn)
        else:
            rig.engine(WORDS[engine].answers[0].format(move=best.move))
        answers.append(rig.done()["best"] if host == "sei" else rig.replies()[-1].split()[1])
        assert answers[-1] == (best.pmn if host == "sei" else best.move), seed
    return [line for line, _ in groupby(asked)], answers  # a game that is chosen again is told again


@pytest.mark.parametrize(("host", "engine"), TWO_PROTOCOLS)
def test_between_two_protocols_an_unknown_thing_is_refused_by_name_and_changes_nothing(host, engine):
    for seed in range(10):
        assert translated(host, engine, seed, True) == translated(host, engine, seed, False), seed


# These choose the game, so the bridge declares its own.
GAME_OPTIONS = (
    "UCI_Chess960",
    "UCI_Variant",
    "USI_Variant",
    "Protocol",
    "VariantPath",
    "HalfKomi",
    "Flats[12]?",
    "Caps[12]?",
)
DEBIAN = {
    "uci": [
        "stockfish",
        "fairy-stockfish",
        "gnuchess --uci",
        "toga2",
        "glaurung",
        "ethereal-chess",
        "sjaakii",
    ],
    "usi": ["fairy-stockfish", "sjaakii"],
}
# With these an engine gives the same search every time.
REPEATABLE = {"Threads": "1", "Number of Threads": "1", "OwnBook": "false"}
CHANGES = {
    "Hash": ["16", "32"],
    "MultiPV": ["1", "2", "3"],
    "UCI_ShowWDL": ["true", "false"],
    "Contempt": ["0", "9"],
}
SJAAK = {"*": "@", "e1g1": "e1h1", "e8g8": "e8h8", "e1c1": "e1a1", "e8c8": "e8a8"}
FINISHED = {"uci": "startpos moves f2f3 e7e5 g2g4 d8h4", "usi": "sfen 4k4/4G4/4P4/9/9/9/9/9/4K4 w - 1"}


def conversation(dialect, declared, seed):
    """Lists of commands. Each ends with one that is answered."""
    rng = random.Random(seed)
    names = {re.match("option name (.*?) type", line)[1]: line for line in declared}
    buttons = [name for name in names if re.search("Clear.Hash type button", names[name])]
    yield [*(f"setoption name {n} value {v}" for n, v in REPEATABLE.items() if n in names), "isready"]
    for game in range(3):
        yield [f"{dialect}newgame", "isready"]
        positions = list(random_game(rules_named(CHESS if dialect == "uci" else SHOGI), seed + game, 24))
        for ply in sorted(rng.sample(range(2, len(positions) - 1), 3)):
            lines = [f"setoption name {name}" for name in buttons if rng.random() < 0.3]
            for name in rng.sample(list(CHANGES), 2):
                if name in names:
                    lines.append(f"setoption name {name} value {rng.choice(CHANGES[name])}")
            yield [*lines, "isready"]
            moves = " ".join(position.move for position in positions[1 : ply + 1])
            yield [f"position startpos moves {moves}", f"go depth {rng.randrange(1, 6)}"]


def heard(peer, commands, respelled=None):
    """`respelled` has the moves that the engine spells in its own way, and the bridge canonically."""
    for canonical, own in (respelled or {}).items():
        commands = [command.replace(canonical, own) for command in commands]
    peer.send(*commands)
    *lines, last = peer.until("readyok" if commands[-1] == "isready" else "bestmove")
    for canonical, own in (respelled or {}).items():
        last = last.replace(own, canonical)  # a variation stays as the engine wrote it
    return infos(lines), last.split()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dialect", "name", "bridges"),
    [*((dialect, name, 1) for dialect in DEBIAN for name in DEBIAN[dialect]), ("uci", "stockfish", 2)],
)
def test_debians_engines(dialect, name, bridges):
    engine = [program(name.split()[0]), *name.split()[1:]]
    command = bridge(dialect, *engine) if bridges == 1 else bridge("sei", *bridge(dialect, *engine))
    with Peer(engine) as bare, Peer(command) as bridged:
        for peer in (bare, bridged):
            peer.send(dialect)
        theirs, ours = (options(peer.until(f"{dialect}ok"), GAME_OPTIONS) for peer in (bare, bridged))
        assert ours == theirs
        if (dialect, name) == ("uci", "sjaakii"):
            bare.send("setoption name UCI_Chess960 value false")  # it is on by default
        lines = 0
        for commands in conversation(dialect, theirs, seed=len(name)):
            theirs = heard(bare, commands, SJAAK if name == "sjaakii" else None)
            ours = heard(bridged, commands)
            assert ours == theirs, commands
            lines += len(ours[0])
        assert lines > 8
        commands = [f"position {FINISHED[dialect]}", "go depth 3"]
        ours = heard(bridged, commands)
        assert ours == (
            [{"depth": ["0"], "score": ["mate", "-0" if dialect == "usi" else "0"]}],
            ["bestmove", ours[1][1]],
        )
        assert ours[1][1] == {"uci": "(none)", "usi": "resign"}[dialect]
        if "stockfish" in name:  # the others answer a1a1, or never
            theirs = heard(bare, commands)
            # Fairy-Stockfish says `mate 0` in USI too, which ShogiHome shows as a win.
            assert theirs[1] == ours[1] and (dialect == "usi" or theirs[0][-1:] == ours[0])


RECORDINGS = ("go-movetime", "option-multipv", "win-in-one", "win-by-crush", "lost-position", "halfkomi-0")


@pytest.mark.parametrize("name", ["tiltak", "taktician", "topaz", "cataklysm", "syntaks"])
def test_tei_engines_as_recorded(name):
    searches = 0
    for recording in RECORDINGS:
        text = data(f"tak/transcripts/{name}/{recording}.txt").read_text()
        if "< bestmove" not in text:
            continue  # the engine died
        lines = text[: text.index("\n", text.index("< bestmove"))].split("\n")
        said, asked = ([line[2:] for line in lines if line[:2] == sign] for sign in ("< ", "> "))
        greeting, answer = said[: said.index("teiok")], said[len(said) - said[::-1].index("readyok") :]
        rig = Rig("tei", greeting, host="tei")
        assert options(rig.hello, GAME_OPTIONS) == options(greeting, GAME_OPTIONS)
        rig.host(*asked[1:])
        if (name, recording) == ("syntaks", "halfkomi-0"):
            assert "komi 0" in " ".join(rig.replies())  # without the bridge it plays komi 2 all the same
            continue
        assert rig.go() == asked[-1]
        rig.replies()
        rig.engine(*answer)
        ours = rig.replies()
        assert ours[-1] == answer[-1].rstrip("* ")
        for line, recorded in zip(infos(ours), infos(answer), strict=True):
            # A variation is spelled canonically, and ends with the game.
            pv, whole = line.pop("pv", []), [move.rstrip("*") for move in recorded.pop("pv", [])]
            assert line == recorded and pv == whole[: len(pv)]
            assert pv == whole or "win" in recording or "lost" in recording
        searches += 1
    assert searches >= 3


@pytest.mark.slow
@pytest.mark.parametrize("bridges", [1, 2])
def test_the_built_in_tinue_engine(bridges):
    command = bridge("tinue", *TAK_ENGINE) if bridges == 1 else bridge("sei", *bridge("tinue", *TAK_ENGINE))
    rng, positions = random.Random(1), list(random_game(rules_named(TAK5), 4, 300))
    assert positions[-1].ending

    def said(peer, *commands, until):
        peer.send(*commands)
        return [re.sub(r" (time|nps) \d+", "", line) for line in peer.until(until)]

    with Peer(TAK_ENGINE) as bare, Peer(command) as bridged:
        assert said(bridged, "tinue", until="ready") == said(bare, "tinue", until="ready")
        for ply in [*rng.sample(range(len(positions)), 8), len(positions) - 1]:
            moves = " ".join(position.move for position in positions[1 : ply + 1])
            commands = (f"setoption max_depth {rng.randrange(1, 3)}", f"position 5 {moves}", "go depth 2")
            assert said(bridged, *commands, until="move") == said(bare, *commands, until="move")


def test_lines_that_differ_do_not_compare_equal():
    line = "info depth 2 score cp 5 upperbound nodes 9 tbhits 0 time 3 pv e2e4"
    assert fields(line) == fields(line.replace("time 3", "nps 4"))
    for part in (" upperbound", " tbhits 0", " e2e4"):
        assert fields(line) != fields(line.replace(part, ""))
