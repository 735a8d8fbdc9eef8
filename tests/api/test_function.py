"""Engines written as a function."""

import json
import random
import sys

import pytest

import bridge
from tests.support.hosts import Peer, call

SEARCHER = """
move = turn.moves[0]
depth = 0
while not turn.should_stop:
    depth += 1
    turn.report([move], cp=turn.options["bias"], depth=depth, nodes=100 * depth)
    time.sleep(0.005)
return move
"""


def written(body, rules="'chess', variant='chess'"):
    indented = body.strip().replace("\n", "\n    ")
    script = f"""import time, bridge
def think(position, turn):
    {indented}
options = {{"bias": bridge.Option("int", 0, -9, 9)}}
bridge.run_engine(think, bridge.rules_of({rules}), name="Mine", options=options)
"""
    return [sys.executable, "-c", script]


GAMES = [
    ("sei", "'tak', size=5, komi=0"),
    ("tei", "'tak', komi=0"),
    ("tinue", "'tak', komi=0"),
    ("uci", "'chess', variant='chess'"),
    ("usi", "'shogi'"),
    ("ucci", "'xiangqi'"),
]


@pytest.mark.slow
@pytest.mark.parametrize(("protocol", "rules"), GAMES)
def test_it_passes_check(protocol, rules):
    result = call("check", "--engine", protocol, "--", *written(SEARCHER, rules))
    assert result.returncode == 0, result.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("protocol", "game", "choices"),
    [
        ("uci", "chess", {"variant": "chess960"}),
        ("sei", "chess", {"variant": "chess960"}),
        ("sei", "chess", {"pairing": "CJ"}),
        ("uci", "chess", {"pairing": "JW"}),
        ("uci", "xiangqi", {}),
        ("ucci", "xiangqi", {}),
        ("sei", "xiangqi", {}),
        ("tei", "tak", {"size": 6, "komi": 2, "flats": 12}),
        ("sei", "tak", {"size": 4, "caps": 1}),
    ],
)
def test_it_plays_each_game_under_the_api(protocol, game, choices):
    rules = bridge.rules_of(game, **choices)[0]
    referee = bridge.Referee(rules.opening(random.Random(1)), max_plies=30)
    body = "turn.report(turn.moves[-1:], cp=len(str(position.legal())))\nreturn turn.moves[-1]"
    with bridge.open_engine(written(body, repr(game)), protocol) as engine:
        while not referee.ending:
            result = engine.play(referee.position, bridge.Limit(seconds=5))
            assert (result.fallback, result.restarts) == (None, 0)
            assert result.score.cp == len(str(referee.position.legal()))  # so it saw the same game
            referee.play(result.move)


def test_it_hears_the_host_while_it_thinks_and_its_prints_do_no_harm():
    body = "print('bestmove a1a1')\nturn.report(['d2d4'], cp=turn.options['bias'], depth=1)\nwhile True: pass"
    with Peer(written(body)) as peer:
        peer.send("uci", "setoption name bias value 7", "position startpos", "go infinite")
        assert "score cp 7" in peer.until("info")[-1]
        peer.send("isready", "stop")
        assert peer.until("bestmove") == ["readyok", "bestmove d2d4"]
        assert peer.finish() == 0 and peer.stderr == "bestmove a1a1\n"


def test_a_function_that_hangs_gets_a_marked_fallback():
    with Peer(written("time.sleep(600)")) as peer:
        peer.send("uci", "position startpos", "go wtime 100 btime 100")
        assert "fallback: the engine's function gave no move in time" in peer.until("bestmove")[-2]


def test_a_function_that_ignores_the_hosts_moves_is_answered_for():
    with Peer(written("return 'e2e4'")) as peer:
        peer.send("uci", "position startpos", "go depth 1 searchmoves a2a3")
        *_, fallback, best = peer.until("bestmove")
        assert "outside `turn.moves`" in fallback and best == "bestmove a2a3"


def test_the_function_is_told_the_limits_and_the_clock():
    body = "print(turn.limit, turn.clock.increment_seconds, turn.clock.opponent_seconds)\nreturn 'e7e5'"
    with Peer(written(body)) as peer:
        peer.send("uci", "position startpos moves e2e4", "go wtime 5000 btime 90000 binc 250 mate 2 depth 9")
        assert peer.until("bestmove")[-1] == "bestmove e7e5"
        assert peer.stderr == "Limit(depth=9, mate_plies=3) 0.25 5.0\n"


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("return 'e2e5'", "gave 'e2e5', which is no legal move in rnbqkbnr/"),
        ("return None", "gave None"),
        ("return '0000'", "gave '0000', which is no legal move"),
        ("turn.report(['e2e4', '0000'])", "move 2 of the reported line"),
        ("turn.report(5)", "moves: expected a list of moves, not int"),
        ("turn.report(['e2e4'], cp='1')", "cp: expected a number, not str"),
        ("turn.report(['e2e4', 'e2e4'])", "move 2 of the reported line"),
    ],
)
def test_a_fault_in_the_function_is_told_to_the_host_and_the_author(body, told):
    start = bridge.position("chess")
    search = {"id": 2, "op": "search", "rules": start.rules.id, "position": start.feen()}
    with Peer(written(body)) as peer:
        peer.send('{"id":1,"op":"hello","versions":[1]}', json.dumps(search))
        assert (
            told
            in next(event for event in map(json.loads, iter(peer.read, None)) if "code" in event)["message"]
        )
        assert peer.finish() == 1 and told in peer.stderr.splitlines()[-1]


def test_a_bad_declaration_is_refused_before_it_starts():
    with pytest.raises(bridge.ConfigError, match="rules_of"):
        bridge.run_engine(print, "tak", name="Mine")
    with pytest.raises(bridge.ConfigError, match="expected 1 to 2"):
        options = {"width": bridge.Option("int", 0, 1, 2)}
        bridge.run_engine(print, bridge.rules_of("shogi"), name="Mine", options=options)


@pytest.mark.parametrize(
    "wrong",
    [
        {"think": "e2e4"},
        {"name": None},
        {"author": 1},
        {"protocol": 1},
        {"options": {"a": 1}},
        {"options": [1]},
    ],
)
def test_an_argument_of_the_wrong_type_is_named(wrong):
    arguments = {"think": print, "rules": bridge.rules_of("chess"), "name": "Mine"} | wrong
    with pytest.raises(bridge.Invalid, match=f"{next(iter(wrong))}.*: expected"):
        bridge.run_engine(**arguments)
