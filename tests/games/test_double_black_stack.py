"""The opening in which White's first move lays two of Black's flats."""

import pytest

import bridge
from bridge.games import game_named, rules_named
from bridge.games.base import Ending, Played
from tests.support import TAK5, TAK_ENGINE
from tests.support.hosts import Peer
from tests.support.hosts import bridge as bridged
from tests.support.rig import Rig, reply, sei_engine

WITH_OPTION = ["id name Home-made", "option name DoubleBlackStack type check default false"]
SWITCH_ON = "setoption name DoubleBlackStack value true"
AFTER_ONE = "x5/x5/x5/x5/22,x4 2 1"
AFTER_TWO = "x4,1/x5/x5/x5/22,x4 1 2"


def asked(rig, *lines, answer="2a1>"):
    """What the engine is told. Its answer must reach the host; by default one that needs the stack."""
    processes = len(rig.processes)
    rig.host(*lines, "go movetime 100")
    sent = rig.sent()
    rig.engine(f"{'move' if rig.protocol == 'tinue' else 'bestmove'} {answer}")
    assert rig.replies()[-1].endswith(f"move {answer}") and len(rig.processes) == processes
    return [line for line in sent if not line.startswith("go")]


@pytest.mark.parametrize("first", ["a1", "2a1"])
def test_an_engine_with_the_option_is_told_it_and_the_moves(first):
    rig = Rig("tei", WITH_OPTION, host="tei")
    assert WITH_OPTION[1] in rig.hello
    sent = asked(rig, SWITCH_ON, "teinewgame 5", f"position startpos moves {first} e5 c3")
    assert sent == [SWITCH_ON, "teinewgame 5", "position startpos moves a1 e5 c3"]


def test_it_outlives_a_restart_and_can_be_switched_off():
    rig = Rig("tei", WITH_OPTION, host="tei")
    rig.host("teinewgame 5", SWITCH_ON, "position startpos moves a1 e5 c3", "go movetime 100")
    rig.crash()
    assert SWITCH_ON in rig.sent()
    rig.engine("bestmove 2a1>")
    assert rig.replies()[-1] == "bestmove 2a1>"
    off = SWITCH_ON.replace("true", "false")
    assert asked(rig, off, "teinewgame 5", "position startpos", answer="a1")[0] == off
    rig.host("position startpos moves a1 e5 c3 2a1>")
    assert "not that high" in rig.replies()[0]


def test_an_sei_host_is_not_shown_it_and_plays_the_usual_opening():
    rig = Rig("tei", ["id name Home-made", WITH_OPTION[1].replace("false", "true")])
    assert not rig.hello["options"]
    rig.search(limits={"depth": 1})
    assert rig.sent()[0] == "setoption name DoubleBlackStack value false"
    rig.engine("bestmove 2a1")
    assert len(rig.processes) == 2


@pytest.mark.parametrize(
    ("moves", "told", "answer"),
    [("a1", f"{AFTER_ONE} moves", "e5"), ("a1 e5 c3", f"{AFTER_TWO} moves c3", "2a1>")],
)
def test_an_engine_without_it_is_told_the_position_after_the_first_moves(moves, told, answer):
    rig = Rig("tei", host="tei")
    assert not [line for line in rig.hello if "Double" in line]  # so PTN Ninja does the same itself
    sent = asked(rig, SWITCH_ON, "teinewgame 5", f"position startpos moves {moves}", answer=answer)
    assert sent == ["teinewgame 5", f"position tps {told}"]


def test_its_choice_of_the_first_square_comes_with_a_remark():
    rig = Rig("tei", host="tei")
    rig.host(SWITCH_ON, "teinewgame 5", "position startpos")
    assert "double black stack" in rig.replies()[0]
    asked(rig, answer="a1")


def test_an_engine_that_can_be_told_neither_refuses_the_game():
    rig = Rig("tei", ["id name cataklysm"], host="tei")
    rig.host("teinewgame 5", "position startpos moves 2a1 e5", "go movetime 100")
    assert "only from the start position" in rig.replies()[-2] and rig.sent() == ["teinewgame 5"]


def test_a_hosts_2a1_switches_it_on_for_that_game():
    rig = Rig("tei", host="tei")
    assert asked(rig, "teinewgame 5", "position startpos moves 2a1 e5 c3")[-1].endswith("moves 2a1 e5 c3")
    assert asked(rig, "position startpos moves b1 e5 c3", answer="2b1>")[-1].endswith("moves 2b1 e5 c3")
    sent = asked(rig, "teinewgame 5", "position startpos moves a1 e5 c3", answer="a1>")
    assert sent[-1].endswith("moves a1 e5 c3")


@pytest.mark.parametrize("name", ["Tiltak", "Topaz"])
def test_engines_that_cannot_read_2a1_never_get_it(name):
    rig = Rig("tei", [f"id name {name}"], host="tei")
    sent = asked(rig, "teinewgame 5", "position startpos moves 2a1 e5 c3")
    assert sent[-1] == f"position tps {AFTER_TWO} moves c3"


@pytest.mark.parametrize("name", ["Home-made", "Topaz"])
@pytest.mark.parametrize("echo", ["2a1", "a1"])
def test_so_does_an_engines(name, echo):
    rig = Rig("tei", [f"id name {name}"], host="tei")
    rig.host("teinewgame 5", "position startpos", "go movetime 100")
    rig.engine("info score cp 5 pv 2a1 e5 c3 2a1>", "bestmove 2a1")
    assert rig.replies() == ["info score cp 5 pv 2a1 e5 c3 2a1>", "bestmove 2a1"]
    asked(rig, f"position startpos moves {echo} e5 c3")


def test_a_host_that_set_the_option_hears_the_plain_spelling():
    rig = Rig("tei", host="tei")
    rig.host(SWITCH_ON, "teinewgame 5", "position startpos", "go movetime 100")
    rig.engine("bestmove 2a1")
    assert rig.replies()[-1] == "bestmove a1"


@pytest.mark.parametrize("moves", ["a1 2e5", "a1 e5 2c3", "3a1", "2Sa1", "22a1"])
def test_no_other_move_lays_a_stack(moves):
    rig = Rig("tei", WITH_OPTION, host="tei")
    rig.host(SWITCH_ON, "teinewgame 5", f"position startpos moves {moves}")
    assert "illegal move" in rig.replies()[0]
    with pytest.raises(bridge.Illegal):
        rules_named(TAK5).start.play("2a1")


def test_both_flats_come_from_blacks_reserve():
    rig = Rig("tinue", host="tei")
    rig.host("teinewgame 5", "position startpos moves 2a1 e5", "go depth 1")
    assert rig.sent() == [f'position [TPS "{AFTER_TWO}"]', "go depth 1 stones1 21 stones2 20"]
    rig = Rig("tei", [*WITH_OPTION, "option name Flats type spin default 21 min 1 max 50"], host="tei")
    rig.host("setoption name Flats value 1", "teinewgame 5", "position startpos moves 2a1")
    assert "two flats" in rig.replies()[0]


@pytest.mark.parametrize(
    "record",
    [
        '[Opening "Double Black Stack"] 1. a1 e5',
        '[Opening "double black stack"] 1. 2a1 e5',
        "1. 2a1! e5",
        "{a remark} 1.2A1 e5",
    ],
)
def test_a_record_says_it_by_its_tag_or_its_first_move(record):
    rig = Rig("sei", sei_engine(), host="tinue")
    rig.host(f"position 5 {record} 2. c3", "go")
    search = rig.requests()[-1]
    assert (search["rules"], search["position"]) == (TAK5, rules_named(TAK5).read_text(AFTER_TWO).feen())
    reply(rig, search, best="a1B~b1A")
    assert rig.replies()[-1] == "move 2a1>"
    rig.host("position 5 a1 e5", "go")
    assert rig.requests()[-1]["moves"] == ["f*a1A", "F*e5A"]


def test_a_written_record_has_the_tag():
    tak = game_named("tak")
    record = tak.read_record('[Size "5"] [Opening "double black stack"] 1. a1')
    rules, _ = tak.repertoire([rules_named(TAK5)]).settle({}, {}, record)
    game = Played(("A", "B"), 1, [rules.start, rules.start.play("a1")], Ending("time", True))
    assert game.positions[1].text() == AFTER_ONE
    assert '[Opening "double black stack"]' in tak.write_record(game)


def test_the_built_in_engine_plays_on_after_the_stack_is_spread():
    with Peer(bridged("tinue", *TAK_ENGINE)) as host:
        host.send("tei", SWITCH_ON, "teinewgame 3", "position startpos moves a1 c3 b3 2a1>11", "go depth 1")
        assert host.until("bestmove")[-1] == "bestmove a3"


def test_a_book_with_the_tag_is_played_in_such_a_game(tmp_path):
    book = tmp_path / "book.ptn"
    book.write_text('[Size "5"]\n[Opening "double black stack"]\n1. 2a1 e5 2. c3 2a1>\n')
    with Peer(bridged("tinue", *TAK_ENGINE, flags=[f"--set=book.file={book}"])) as host:
        host.send("tei", SWITCH_ON, "teinewgame 5", "isready", "position startpos moves a1 e5 c3")
        host.send("go wtime 60000 btime 60000")
        lines = host.until("bestmove")
        assert "info string sei-bridge book move" in lines and lines[-1] == "bestmove 2a1>"
