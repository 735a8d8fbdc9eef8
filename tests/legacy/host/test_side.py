"""The bridge as a TINUE, TEI, UCI or USI engine, on a fake clock."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.games import game_named, rules_named
from tests.support import CHESS, SHOGI, data, random_game, records, tak_identifiers
from tests.support.rig import STOCKFISH, TINUE, Rig, reply, sei_engine

TAK = game_named("tak")
BOARDS = tak_identifiers([(5, 0), (5, 4), (6, 0), (6, 4), (7, 0)])
RESERVES = {"Flats": 126, "Caps": 64, "Flats1": 126, "Flats2": 126, "Caps1": 64, "Caps2": 64}
OPTIONS = {
    "hash": {"type": "int", "default": 16, "min": 1, "max": 99},
    "book": {"type": "bool", "default": True},
    "style": {"type": "string", "default": "very calm", "values": ["very calm", "max"]},
    "name": {"type": "string", "default": ""},
    "bias": {"type": "int", "default": 0, "min": -(2**53) + 1, "max": 2**53 - 1},
}
FEATURES = {"lines": {"max": 4}, "roots": {}, "strength": {"min": 1000, "max": 2000}, "advice": {}}


def facing(host, rules=None, **settings):
    rules = rules or {"uci": [CHESS], "usi": [SHOGI]}.get(host, BOARDS)
    return Rig("sei", sei_engine(rules, options=OPTIONS, features=FEATURES), host=host, **settings)


def searched(rig, *lines):
    rig.host(*lines)
    return rig.requests()[-1]


def test_tinue_handshake():
    assert facing("tinue").hello == [
        "id name Example",
        "id ver 1.0",
        "id author unknown",
        "option halfkomi range min 0 max 4",
        *(f"option {name.lower()} range min -1 max {most}" for name, most in RESERVES.items()),
        "option hash range min 1 max 99",
        "option book check",
        "option style combo very_calm max",
        "option name string",
        "option bias value",
        "ready",
    ]


def test_a_tinue_engines_options_reach_a_tinue_host_as_they_were():
    rig = Rig("tinue", TINUE, host="tinue")
    assert rig.hello == [*TINUE, "ready"]
    rig.host("setoption multithreaded TRUE", "debug on", "isready")
    assert rig.sent() == ["setoption multithreaded true", "debug on"] and rig.replies() == ["ready"]


def test_tei_handshake_suits_racetrack_and_ptn_ninja():
    assert facing("tei").hello[3:] == [
        "size 5 6 halfkomi 0 4",
        "size 7 halfkomi 0",
        "option name HalfKomi type spin default 0 min 0 max 4",
        *(f"option name {name} type spin default -1 min -1 max {most}" for name, most in RESERVES.items()),
        "option name MultiPV type spin default 1 min 1 max 4",
        "option name Hash type spin default 16 min 1 max 99",
        "option name book type check default true",
        "option name style type combo default very_calm var very_calm var max_",
        "option name name_ type string default <empty>",
        f"option name bias type spin default 0 min {-(2**53) + 1} max {2**53 - 1}",
        "teiok",
    ]


def test_the_komi_is_the_engines_own_where_it_does_not_play_0():
    rig = facing("tinue", tak_identifiers([(6, 4)]))
    assert searched(rig, "position 6", "go")["rules"] == "sei-bridge.tak.6x6.komi2/1"


def test_options_come_back_from_how_they_were_shown():
    rig = facing("tei")
    rig.host(
        *(
            f"setoption name {s}"
            for s in ("style value max_", "BOOK value 0", "name_ value <empty>", "hash value 7")
        )
    )
    assert searched(rig, "isready")["options"] == {"style": "max", "book": False, "name": "", "hash": 7}
    rig.replies()
    rig.host("setoption name Hash value 100", "setoption name Hsah value 1", "isready")
    too_big, unknown, _ = rig.replies()
    assert "1 to 99" in too_big and "'Hash'" in unknown and rig.requests() == []


@pytest.mark.parametrize(
    "position",
    [
        "position 5 a1 e5 c3",
        "POSITION\t5  1. A1 e5 {not [b2] here}2.Fc3'!? \r",
        'position [TPS "x5/x5/x5/x5/x5 1 1"] a1 e5 c3',
        'position [Size "5"] [Player1 "a {b"] 1. a1 e5 2. c3 1-0',
        "position x,x,x,x,x/x5/x5/x5/x5 1 1 a1 e5 c3",
    ],
)
def test_tinue_positions(position):
    assert searched(facing("tinue"), position, "go")["moves"] == ["f*a1A", "F*e5A", "F*c3A"]


def test_real_games_are_accepted_after_tinue_position():
    rig = facing("tinue")

    def accepted(position):
        rig.host(position, "go depth 1")
        searches = [request for request in rig.requests() if request["op"] == "search"]
        if not searches:
            assert re.fullmatch(r"ready\|info depth 0 .*\|move x", "|".join(rig.replies()))
            return None
        assert rig.replies() == ["ready"]
        reply(rig, searches[0], "error", code="unsupported")
        rig.replies()
        return searches[0]

    for game in records("tak/games/index.jsonl"):
        text = " ".join(data(f"tak/games/{game['file']}").read_text().split("\n"))
        search = accepted(f"position {game['size']} {text}")
        assert search is None if game["board_result"] else len(search["moves"]) == len(game["moves"])
    for file in data("tak/racetrack-ptn").iterdir():
        whole = " ".join(file.read_text().split("\n"))
        for text in (whole, *re.split(r"(?=\[Player1)", whole)[1:]):
            search = accepted(f"position {file.name[0]} {text}")
            assert not search or ("komi2" in search["rules"]) == ("komi2" in file.name)


def test_a_komi_tag_that_is_not_played_is_pointed_out():
    rig = facing("tinue")
    assert searched(rig, 'position 7 [Komi "2"]', "go")["rules"] == "sei-bridge.tak.7x7/1"
    assert "Komi tag is ignored" in rig.replies()[0]


def test_a_tinue_search():
    rig = facing("tinue")
    fields = (
        "time1 9000 time2 8000 inc1 10 inc2 20 control 40 stones1 20 stones2 21 matchscore -1 gamesleft 2"
    )
    search = searched(rig, "position 5 a1 e5 c3", f"go {fields} depth 5 movetime 1050")
    assert search["clock"] == {
        "own": {"remaining": 8000, "deadline": 8000, "inc": 20, "togo": 39, "time": 8000},
        "opp": {"remaining": 9000, "inc": 10, "togo": 38, "time": 9000},
    }
    assert search["limits"] == {"depth": 5, "movetime": 1050}
    rig.host("ping", "isready", "nonesuch", "", "stop", "stop")
    assert rig.replies() == ["ready", "pong", "ready", "error there is no command 'nonesuch'"] and [
        r["op"] for r in rig.requests()
    ] == ["cancel"]
    rig.wait(400)
    reply(rig, search, best="f*d4A", depth=2, variations=[{"pv": ["f*d4A"], "score": {"cp": -8}}])
    assert rig.replies() == ["info depth 2 score -8 time 400 pv d4", "move d4 -8"]
    clock = searched(rig, "position 5 a1 e5 c3 d4 b2", "go time2 7000 control 40")["clock"]
    assert (clock["own"]["togo"], clock["own"]["time"]) == (38, 8000)


@pytest.mark.parametrize(
    ("host", "go", "expected"),
    [
        ("tinue", "go", {"limits": {"movetime": 3000}}),
        ("tinue", "go infinite", {}),
        ("tei", "go", {}),
        ("tei", "go depth 3 nodes 5 infinite", {}),
        ("uci", "go mate 2", {"limits": {"mate": 3}}),
        ("uci", "go depth 0 nodes -1", {"limits": {"depth": 1, "nodes": 1}}),
        ("uci", "go btime 100", {"limits": {"movetime": 3000}}),
        (
            "uci",
            "go searchmoves e2e4 e2e5 d2d4 depth 2",
            {"limits": {"depth": 2}, "roots": ["e2-e4", "d2-d4"]},
        ),
        (
            "uci",
            "go wtime 900 btime -5",
            {"own": {"remaining": 900, "deadline": 900}, "opp": {"remaining": 0}},
        ),
        ("usi", "go btime 900 binc 100", {"own": {"remaining": 900, "deadline": 1000, "inc": 100}}),
        (
            "usi",
            "go btime 900 byoyomi 100",
            {
                "own": {
                    "remaining": 900,
                    "deadline": 1000,
                    "next": [{"time": 0, "inc": 100, "moves": 1, "carry": False}],
                }
            },
        ),
        (
            "usi",
            "go byoyomi 100",
            {"own": {"remaining": 0, "deadline": 100, "inc": 100, "togo": 1, "time": 0, "carry": False}},
        ),
    ],
)
def test_go_fields(host, go, expected):
    search = searched(
        facing(host), "teinewgame 5", "position 5" if host == "tinue" else "position startpos", go
    )
    if "own" in expected:
        expected = {"clock": expected}
    assert {key: search[key] for key in ("clock", "limits", "roots") if key in search} == expected


@pytest.mark.parametrize(
    ("host", "lines", "cause", "no_move"),
    [
        ("tinue", ["position 5 a1 a1"], "'a1': the square is taken", "move x"),
        ("tinue", ["position 5 a1 y"], "'y'", "move x"),
        ("tinue", ["position 4"], "size 4", "move x"),
        ("tinue", ['position [TPS "x5/x5 1 1"]'], "size 2", "move x"),
        ("tinue", ['position 6 [TPS "x5/x5/x5/x5/x5 1 1"]'], "two sizes", "move x"),
        ("tinue", ["setoption halfkomi 3"], "komi 1.5", "move x"),
        ("tei", ["position tps x5/x5/x5/x5/x4 1 1"], "bad TPS", "bestmove -- 0a1+"),
        ("tei", ["teinewgame size 7 halfkomi 4", "position startpos"], "komi 2", "bestmove -- 0a1+"),
        ("tei", ["teinewgame 6x6", "position startpos"], "malformed", "bestmove -- 0a1+"),
        ("tei", ["setoption name HalfKomi value 2.5"], "whole number", "bestmove -- 0a1+"),
        ("uci", ["position startpos moves e2e5", "ucinewgame"], "'e2e5'", "bestmove (none)"),
        ("tei", ["position nonsense"], "malformed", "bestmove -- 0a1+"),
        ("tei", ["position startpos moves " + "a1 " * 100_000], "KiB long", "bestmove -- 0a1+"),
        ("uci", ["position fen 8/8/8/8/8/8/8/4K3 w - - 0 1"], "king", "bestmove (none)"),
        ("uci", ["position startpos moves e2e4 e2e4"], "'e2e4' (word 2", "bestmove (none)"),
        ("usi", ["position sfen garbage"], "bad SFEN", "bestmove resign"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_position_gets_its_cause_and_no_move(host, lines, cause, no_move):
    rig = facing(host)
    rig.host("teinewgame 5", "position 5" if host == "tinue" else "position startpos", *lines, "go depth 1")
    replies = rig.replies()
    assert cause in "\n".join(replies) and replies[-1] == no_move
    assert not [request for request in rig.requests() if request["op"] == "search"]


@pytest.mark.parametrize("go", ["go depth many", "go searchmoves 0000"])
def test_a_bad_go_still_gets_one_answer(go):
    rig = facing("uci")
    rig.host(go)
    error, answer = rig.replies()
    assert "error" in error and answer == "bestmove (none)"


def test_an_engine_without_roots_is_not_passed_off_as_having_them():
    rig = Rig("tinue", host="tei")
    rig.host("teinewgame 5", "go depth 1 searchmoves a1 c3")
    assert "cannot restrict" in rig.replies()[0]
    rig = Rig("uci", host="uci")
    rig.host("go depth 1 searchmoves a2a3 h2h3")
    assert rig.go() == "go depth 1 searchmoves a2a3 h2h3"
    rig.engine("bestmove e2e4")
    mark, answer = rig.replies()
    assert "sei-bridge fallback" in mark and answer == "bestmove a2a3"


@pytest.mark.parametrize(("engine", "greeting"), [("uci", None), ("sei", sei_engine([CHESS]))])
def test_no_game_in_common(engine, greeting):
    rig = Rig(engine, greeting, host="tei", attentive=engine == "sei")
    (refusal,) = rig.hello
    assert refusal.startswith(
        "info string error: no game in common: the host plays tak and the engine plays chess"
    )
    assert rig.session.status == 1


def test_uci_features_and_scores():
    rig = facing("uci")
    settings = (
        "MultiPV value 2",
        "UCI_LimitStrength value true",
        "UCI_Elo value 1500",
        "UCI_ShowWDL value true",
    )
    search = searched(rig, *(f"setoption name {setting}" for setting in settings), "go depth 3")
    assert (search["lines"], search["strength"]) == (2, {"elo": 1500})
    variations = [
        {"pv": ["e2-e4", "e7-e5"], "score": {"mate": 3, "wdl": [1000, 0, 0]}},
        {"pv": ["d2-d4"], "score": {"mate": -4, "bound": "upper"}},
    ]
    reply(rig, search, best="e2-e4", depth=3, variations=variations, advice="resign")
    assert rig.replies() == [
        "info depth 3 multipv 1 score mate 2 wdl 1000 0 0 time 0 pv e2e4 e7e5",
        "info depth 3 multipv 2 score mate -2 upperbound time 0 pv d2d4",
        "bestmove e2e4 ponder e7e5",
    ]


def test_a_new_game_keeps_a_position_only_if_it_has_not_been_searched():
    rig = Rig("uci", host="uci", free_text=False)  # in one dialect, that is the engine's own affair
    rig.host("position startpos moves e2e4", "ucinewgame", "go depth 1")
    assert "position startpos moves e2e4" in rig.sent()
    rig.engine("info string good luck", "bestmove e7e5")
    assert rig.replies() == ["info string good luck", "bestmove e7e5"]
    rig.host("ucinewgame", "go depth 1")
    assert "position startpos" in rig.sent()


def test_a_bad_ponder_move_is_dropped():
    rig = Rig("uci", host="uci")
    rig.host("go depth 1")
    rig.engine("bestmove e2e4 ponder g1f3")
    assert rig.replies() == ["bestmove e2e4"]


def test_an_engine_that_cannot_ponder_gets_an_infinite_search_and_then_its_continuation():
    rig = Rig("uci", STOCKFISH, host="uci", ponders=False)
    rig.host("position startpos moves e2e4 e7e5", "go wtime 9050 btime 8050 ponder")
    assert rig.go() == "go infinite"
    rig.wait(20_000)
    rig.host("ponderhit")
    rig.engine("bestmove a2a3")
    assert rig.replies() == []
    assert rig.sent() == ["stop", "go wtime 9050 btime 8050"]
    rig.engine("bestmove g1f3")
    rig.host("go ponder wtime 9050 btime 8050", "stop", "ponderhit")
    rig.wait(10)
    rig.engine("bestmove b1c3")
    assert rig.replies() == ["bestmove g1f3", "bestmove b1c3"]


def test_pondering_on_a_finished_game_waits_for_the_host():
    rig = facing("uci")
    rig.host("position startpos moves f2f3 e7e5 g2g4 d8h4", "go ponder wtime 100")
    assert "bestmove" not in " ".join(rig.replies())
    rig.host("ponderhit", "stop")
    assert rig.replies() == ["bestmove (none)"]


def test_after_stop_commands_wait_and_the_next_search_ends_the_wait():
    rig = Rig("uci", host="uci")
    rig.busy = True
    rig.host("go infinite", "stop", "position startpos moves e2e4", "isready", "go depth 1")
    rig.wait(1999)
    assert rig.answers() == []
    rig.wait(10)
    mark, move, ready = rig.answers()
    assert mark.startswith("info string sei-bridge fallback") and (move[:8], ready) == ("bestmove", "readyok")
    assert rig.sent()[-2:] == ["position startpos moves e2e4", "go depth 1"]


def test_usi_customs():
    rig = facing("usi")
    assert "option name USI_Hash type spin default 16 min 1 max 99" in rig.hello
    search = searched(
        rig, "setoption name USI_Ponder value true", "go mate 1000", "usinewgame", "go infinite"
    )
    rig.host("gameover lose")
    reply(rig, search, best="c3-c4", advice="resign")
    assert rig.replies() == ["checkmate notimplemented", "bestmove resign"]


def test_the_first_line_picks_the_protocol_unless_the_adapter_does():
    assert Rig("tinue", host="\ufeff TEI\r").hello[-1] == "teiok"
    assert Rig("tinue", host="isready").hello == ["ready"]
    assert '"code":"invalid"' in Rig("tinue", host="{isready").hello[0]
    assert '"code":"invalid"' in Rig("sei", sei_engine(), host="isready").hello[0]


@pytest.mark.slow
@given(st.data())
def test_legacy_to_sei_to_legacy_keeps_the_meaning(data):
    """Two bridges, back to back, with nothing set aside for overhead."""
    dialect, identifier = data.draw(
        st.sampled_from([("uci", CHESS), ("usi", SHOGI), ("tei", BOARDS[3]), ("tinue", BOARDS[0])])
    )
    greeting = [
        "id name X",
        "option name HalfKomi type spin default 0 min 0 max 4",
        "option name Deep Thought type spin default 1 min 0 max 99",
    ]
    if dialect == "tinue":
        greeting = ["id name X", "option Deep_Thought range min 0 max 99"]
    inner = Rig(
        dialect,
        greeting,
        opened=False,
        limits=["depth", "nodes", "mate", "togo", "infinite"],
        hears_stop="always",
        stop_ms=0,
    )
    outer = Rig("sei", opened=False, attentive=False, overhead_ms=0, stop_ms=0)

    game = [
        position
        for position in random_game(rules_named(identifier), data.draw(st.integers(0, 99)), 30)
        if not position.ending
    ]
    cut = data.draw(st.integers(0, len(game) - 1))
    start, tip, moves = game[cut], game[-1], " ".join(position.move for position in game[cut + 1 :])
    value = data.draw(st.integers(2, 99))
    if dialect == "tinue":
        position = f'position [TPS "{start.text()}"] {moves}' if cut else f"position 5 {moves}"
        lines, names = [f"setoption Deep_Thought {value}"], ("time1", "time2", "inc1", "inc2")
    else:
        word = {"uci": "fen", "usi": "sfen", "tei": "tps"}[dialect]
        position = f"position {word} {start.text()}" if cut else "position startpos"
        position += f" moves {moves}" if moves or dialect == "tei" else ""
        lines = [f"setoption name Deep Thought value {value}"]
        names = ("btime", "wtime", "binc", "winc") if dialect == "usi" else ("wtime", "btime", "winc", "binc")
    if dialect == "tei":
        lines = ["setoption name HalfKomi value 4", *lines, "teinewgame 6"]
    times = data.draw(st.tuples(*[st.integers(1000, 10**7)] * 4))
    clock = " ".join(f"{name} {time}" for name, time in zip(names, times, strict=True))
    count = data.draw(st.integers(1, 500))
    extras = {
        "uci": [
            f"{clock} movestogo {count + 1}",
            f"nodes {count}",
            f"mate {count}",
            f"movetime {count}",
            "infinite",
        ],
        "tei": [f"nodes {count}", f"movetime {count}", "infinite"],
        "tinue": [f"{clock} control {tip.number + count}", f"movetime {count}"],
        "usi": [f"btime {times[0]} wtime {times[1]} byoyomi {count}", f"nodes {count}", "infinite"],
    }
    go = "go " + data.draw(st.sampled_from([clock, f"depth {count}", *extras[dialect]]))

    outer.host(dialect, *lines, position, go)
    inner.host(*outer.processes[0].lines)
    while replies := inner.replies():
        outer.engine(*replies)
        inner.host(*outer.sent())
    heard = [line.partition(" stones1")[0] for line in inner.sent() if not line.endswith("newgame")]
    assert sorted(heard[:-2]) == sorted(lines) and heard[-2:] == [" ".join(position.split()), go]
