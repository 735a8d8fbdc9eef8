"""What home-made Tak engines say of their searches, and the words that TINUE hosts add to `go`."""

from itertools import permutations

import pytest

from tests.support.rig import Rig, reply, sei_engine

C3 = {"pv": ["F*c3A", "f*b2A"], "score": {"cp": 110}}
ROAD_IN_3 = "a5 a1 b1 b5 c1 e4"  # White needs d1 and e1


def analysed(*lines, **settings):
    """What an SEI host hears while a TINUE engine thinks, and at its move."""
    rig = Rig("tinue", **settings)
    rig.search("a1 e5", limits={"movetime": 5000})
    rig.events(infos=True)
    rig.engine(*lines)
    rig.wait(150)
    infos = rig.events(infos=True)
    rig.engine("move c3")
    return infos[-1] if infos else {}, rig.done()


def test_tinue_info_is_read_with_its_fields_in_any_order():
    for fields in permutations(["depth 3", "score 110", "nodes 9019", "pv c3 b2"]):
        for event in analysed(f"info {' '.join(fields)}"):
            assert (event["depth"], event["nodes"], event["variations"]) == (3, 9019, [C3])
            assert "x_seibridge_text" not in event


@pytest.mark.parametrize(
    "line",
    [
        "info depth 3 score cp 110 pv c3 b2",
        "info depth 3 seldepth 7 score +1.10 nps 50 time 12ms pv c3 b2",
        "INFO  Depth 3\tScore 110 PV c3 b2 \r",
        "info depth 3, score 110, pv c3, b2",
        "info depth: 3 score=110 pv: c3 b2",
    ],
)
def test_it_is_read_as_people_write_it(line):
    info, _ = analysed(line)
    assert (info["depth"], info["variations"]) == (3, [C3])


@pytest.mark.parametrize("score", ["mate 3", "score mate 3"])
def test_a_tinue_mate_counts_half_moves(score):
    assert analysed(f"info {score} pv c3")[0]["variations"][0]["score"] == {"mate": 3}


@pytest.mark.parametrize(
    "text",
    [
        "searching to depth 3",
        "depth 3 was too slow",
        "hash 16",
        "score unknown",
        "pv",
        "time 12ms",
        "pv is c3",
    ],
)
def test_prose_stays_free_text(text):
    _, done = analysed(f"info {text}")
    assert done["x_seibridge_text"] == [text] and not {"depth", "variations"} & done.keys()


def test_a_tei_host_gets_the_score_and_line_and_a_tinue_host_the_engines_own_words():
    line = "info pv c3 b2 score 1.1 time 0.25 depth 3"
    rig = Rig("tinue", host="tei")
    rig.host("teinewgame 5", "position startpos moves a1 e5", "go movetime 500")
    rig.engine(line)
    assert rig.replies() == ["info depth 3 score cp 110 pv c3 b2"]  # no time in seconds passed off as ms
    rig = Rig("tinue", host="tinue")
    rig.host("position 5 a1 e5", "go movetime 500")
    rig.engine(line, "move c3")
    assert rig.replies() == ["ready", line, "move c3"]


def test_the_score_of_the_move_serves_a_line_that_had_none():
    rig = Rig("tinue")
    rig.search("a1 e5", limits={"movetime": 500})
    rig.engine("info depth 2 pv c3 b2", "move c3 110")
    assert rig.done()["variations"] == [C3]


def test_nodes_are_watched_only_once_the_engine_has_shown_that_it_reports_them():
    rig = Rig("tinue")
    rig.search(limits={"nodes": 5000})
    assert rig.go().startswith("go movetime 50 ")
    rig.engine("info nodes 10", "move a1")
    rig.search(limits={"nodes": 5000})
    rig.sent()
    rig.engine("info nodes 5001 pv a1")
    assert rig.sent() == ["stop"]


def mate_heard(name, info, moves=ROAD_IN_3, **settings):
    rig = Rig("tei", [f"id name {name}"], sizes=[5], **settings)
    rig.search(moves, limits={"movetime": 500})
    rig.engine(f"info depth 3 {info}", f"bestmove {info.partition(' pv ')[2].split()[0]}")
    return rig.done()["variations"][0]["score"]


@pytest.mark.parametrize(
    ("name", "info", "plies"),
    [
        ("Home-made", "score mate 3 pv d1 c5 e1", 3),
        ("Home-made", "score mate 2 pv d1 c5 e1", 3),
        ("Home-made", "score mate 3 pv d1 c5 c3", 5),  # this line proves nothing
        ("Home-made", "score mate -3 pv d1 c5 e1", -6),  # and this one has the other winner
        ("syntaks", "score mate 3 pv d1 c5 e1", 5),
        ("TakZero", "score mate 2 score cp 100 pv d1", 3),
        ("Yapper", "score mate 3 pv d1", 3),
    ],
)
def test_a_mate_counts_half_moves_if_its_line_or_its_profile_shows_that(name, info, plies):
    assert mate_heard(name, info) == {"mate": plies}


def test_the_same_holds_for_a_loss_but_never_for_a_cp():
    assert mate_heard("Home-made", "score mate -2 pv c5 e1", f"{ROAD_IN_3} d1") == {"mate": -2}
    assert mate_heard("Home-made", "score cp 3 pv d1 c5 e1") == {"cp": 3}
    assert mate_heard("Home-made", "score mate 3 pv d1", mate_unit="plies") == {"mate": 3}


def test_ptn_ninja_is_shown_the_true_distance():
    rig = Rig("tei", host="tei")
    rig.host("teinewgame size 5", f"position startpos moves {ROAD_IN_3}", "go infinite")
    rig.engine("info score mate 3 pv d1 c5 e1")
    assert rig.replies() == ["info score solved win 3 pv d1 c5 e1"]


def test_yapper_plays_every_size():
    assert len(Rig("tei", ["id name Yapper"]).hello["rules"]) == 6


def test_takzero_is_asked_only_what_it_can_read():
    rig = Rig("tei", ["id name TakZero", "option name HalfKomi type combo default 4 var 4"])
    assert list(rig.hello["rules"]) == ["sei-bridge.tak.6x6.komi2/1"]
    rig.search(rules="sei-bridge.tak.6x6.komi2/1", limits={"depth": 3})
    assert "depth" not in rig.go()


@pytest.mark.parametrize(
    ("go", "ignored", "limits"),
    [
        ("go movetime 100 nodes 500", "nodes 500", {"movetime": 100}),
        ("go style calm depth 2 quickly", "style calm quickly", {"depth": 2}),
        ("go depth many", "depth many", {"movetime": 3000}),
    ],
)
def test_a_tinue_host_may_add_words_to_go(go, ignored, limits):
    rig = Rig("sei", sei_engine(), host="tinue")
    rig.host("position 5", go)
    search = rig.requests()[-1]
    assert search["limits"] == limits
    reply(rig, search, best="f*a1A")
    assert rig.replies() == ["ready", f"info sei-bridge ignores '{ignored}' in `go`", "move a1"]


def test_a_guarded_tinue_engine_is_not_told_them():
    rig = Rig("tinue", host="tinue", free_text=False)
    rig.host("position 5", "go movetime 100 save /tmp/x")
    assert rig.go() == "go movetime 100 stones1 22 stones2 22"
