"""Choosing and spelling a game on both sides, on a fake clock: reserves, variants, Chess960 and UCCI."""

import re

import pytest

from bridge.games import rules_named
from tests.support import CHESS, CHESS960, ROOT, SANKI, XIANGQI, tak_identifiers
from tests.support.rig import STOCKFISH, Rig, reply, sei_engine

SYNTAKS = [
    "id name syntaks",
    "option name Flats type spin default 30 min 2 max 36",
    "option name Caps type spin default 1 min 0 max 4",
]
RESERVES = "sei-bridge.tak.6x6.reserves/1"
EMPTY = rules_named(RESERVES).start.feen().split()[0]
VARIANTS = "option name UCI_Variant type combo default chess var chess var shatar var xiangqi"
FAIRY = ["id name Fairy-Stockfish 010125", VARIANTS, "option name VariantPath type string default <empty>"]
MIXED = ["WJ", "WC", "JW", "JJ", "JC", "CW", "CJ", "CC"]
LOADED = VARIANTS + "".join(f" var sanki-{pairing.lower()}" for pairing in MIXED)
EYE = [
    "id name ElephantEye",
    "option usemillisec type check default true",
    "option hashsize type spin min 16 max 1024 default 16",
]


def ninja_game(rig, *options):
    rig.host("teinewgame 6", *(f"setoption name {name} value {value}" for name, value in options), "isready")


def test_reserves_last_for_one_of_ptn_ninjas_games_and_outlive_a_restart():
    rig = Rig("tei", SYNTAKS, host="tei")
    ninja_game(rig, ("Flats", 25), ("Caps", 2), ("Flats1", 25), ("Flats2", 25), ("Caps1", 2), ("Caps2", 2))
    rig.sent()
    rig.host("position startpos moves a1 f6 Cc3 b1 Cd4", "go depth 1")
    told = ["setoption name Flats value 25", "setoption name Caps value 2", "teinewgame 6"]
    assert rig.sent()[:3] == told
    rig.crash()
    assert rig.sent()[1:4] == told
    rig.engine("bestmove Ce5")
    assert rig.replies()[-1] == "bestmove Ce5"
    rig.wait(50)
    ninja_game(rig)
    assert rig.sent() == ["setoption name Flats value 30", "setoption name Caps value 1", "teinewgame 6"]


def test_reserves_set_before_a_game_last():
    rig = Rig("tei", SYNTAKS, host="tei")
    rig.host("setoption name Flats value 20", "teinewgame 6", "teinewgame 6", "isready")
    assert [line for line in rig.sent() if "Flats" in line] == ["setoption name Flats value 20"]


@pytest.mark.parametrize(
    ("greeting", "option", "position", "cause"),
    [
        (["id name Tiltak"], ("Flats", 25), "startpos", "Flats 25: it plays the standard reserves only"),
        (SYNTAKS, ("Flats", 40), "startpos", "Flats 40: its option Flats: expected 2 to 36"),
        (SYNTAKS, ("Flats2", 25), "startpos", "Flats2 25: it has no Flats option for each player"),
        (SYNTAKS[:2], ("Caps", 2), "startpos", "Caps 2: it has no Caps option"),
        (SYNTAKS, ("Caps", 0), "tps x6/x6/x6/x6/x6/1,2,x4 1 2", "for any position but the start"),
        (SYNTAKS, ("Flats", 0), "startpos", "each player needs a stone"),
        (SYNTAKS, ("Flats", "many"), "startpos", "Flats must be a whole number"),
    ],
)
def test_reserves_that_an_engine_cannot_be_told_are_refused_by_name(greeting, option, position, cause):
    rig = Rig("tei", greeting, host="tei")
    ninja_game(rig, option)
    rig.host(f"position {position}", "go movetime 100")
    replies = rig.replies()
    assert cause in replies[-2] and replies[-1] == "bestmove -- 0a1+"
    assert not [line for line in rig.sent() if line.startswith("go")]


def test_an_engine_that_ignores_reserves_in_a_tps_is_never_given_one():
    rig = Rig("tei", SYNTAKS, host="tei", max_history=1)
    rig.host("setoption name Flats value 20", "teinewgame 6", "position startpos moves a1 f6", "go depth 1")
    assert rig.sent()[-2] == "position startpos moves a1 f6"


def test_an_sei_host_gives_reserves_in_the_position():
    rig = Rig("tei", SYNTAKS)
    assert list(rig.hello["rules"]) == [*tak_identifiers([(6, 0)]), RESERVES]
    rig.request("search", rules=RESERVES, position=f"{EMPTY} 29FCf/24fF T/t")
    refusal = rig.done()
    assert (refusal["code"], refusal["path"]) == ("unsupported", "/position")
    rig.request("search", rules=RESERVES, position=f"{EMPTY} 24F2Cf/24f2cF T/t")
    assert rig.sent()[:2] == ["setoption name Flats value 25", "setoption name Caps value 2"]


def test_a_tinue_host_gives_reserves_as_tags_and_its_stones_must_agree():
    rig = Rig("sei", sei_engine([*tak_identifiers([(6, 0)]), RESERVES]), host="tinue")
    rig.host('position [Size "6"] [Flats "25"] [Caps2 "0"]', "go stones1 31 stones2 31")
    assert "stones1 31 does not agree" in rig.replies()[-2]
    rig.host("go stones1 26 stones2 25")
    search = rig.requests()[-1]
    assert (search["rules"], search["position"]) == (RESERVES, f"{EMPTY} 24FCf/24fF T/t")


def test_chess960_is_chosen_by_its_option_or_refused():
    rig = Rig("uci", STOCKFISH, host="uci", free_text=False)  # so the position is written anew
    assert [line for line in rig.hello if "UCI_" in line][:2] == STOCKFISH[8:10]
    fen = "4k3/8/8/8/8/8/8/RK6 w {} - 0 1"
    rig.host("setoption name UCI_Chess960 value true", f"position fen {fen.format('Q')} moves b1a1", "go")
    sent = rig.sent()
    assert sent[0] == "setoption name UCI_Chess960 value true"
    assert sent[-2] == f"position fen {fen.format('A')} moves b1a1"

    rig = Rig("uci", host="uci")
    assert not [line for line in rig.hello if "UCI_" in line]
    rig.host("setoption name UCI_Chess960 value true", f"position fen {fen.format('Q')}", "go")
    assert "only without Chess960" in rig.replies()[-2]


def test_a_guarded_engine_plays_no_variant_that_the_bridge_does_not_know():
    rig = Rig("uci", ["id name Fairy-Stockfish 11.1", VARIANTS], host="uci", free_text=False)
    assert VARIANTS.replace(" var shatar", "") in rig.hello
    rig.host("setoption name UCI_Variant value shatar", "position startpos", "go")
    assert "'shatar' cannot be played here, only chess, xiangqi" in rig.replies()[-2]
    assert "too old" in rig.log.records[0][0]


class FairyRig(Rig):
    """Its engine lists the variants at its second `uci`."""

    has_the_file = True

    def _reply(self, line):
        process = self.processes[-1]
        if line == "uci" and process.answered > 1 and self.has_the_file:
            return [LOADED, "uciok"]
        return super()._reply(line)


def test_an_engine_of_one_mixed_pairing_is_not_taken_to_play_chess():
    rig = Rig("uci", ["id name Other", "option name UCI_Variant type combo default sanki-jw var sanki-jw"])
    assert rig.hello["rules"] == {SANKI: {"pairings": ["JW"]}}


def fairy(answer="bestmove a7a8t", lists=True):
    """An engine that has been given the variants, and has met the test position with this answer."""
    rig = FairyRig("uci", FAIRY, opened=False, attentive=False)
    rig.engine(*FAIRY, "uciok")
    assert rig.sent() == [f"setoption name VariantPath value {ROOT / 'configs/variants/sanki.ini'}", "uci"]
    rig.engine(LOADED if lists else VARIANTS, "uciok")
    rig.processes[-1].answered, rig.attentive = len(rig.processes[-1].lines), True
    if not answer:
        rig.crash()
    elif lists:
        rig.engine(answer)
    rig.request("hello", versions=[1])
    rig.hello = rig.done()
    rig.sent()
    return rig


@pytest.mark.parametrize("build", [{"lists": False}, {"answer": "bestmove a7a8"}, {"answer": None}])
def test_a_build_that_cannot_play_the_variants_is_offered_without_them(build):
    rig = fairy(**build)
    assert rig.hello["rules"][SANKI] == {"pairings": ["WW"]}
    assert "this build cannot read or play them" in rig.log.records[-1][0]
    rig.request("search", rules=SANKI, position=rules_named(SANKI).pairings()[4].start.feen())
    assert rig.done()["code"] == "unsupported"


def test_the_engine_is_kept_to_sankis_moves_and_board_even_after_a_restart():
    rig = fairy()
    assert rig.hello["rules"][SANKI] == {"pairings": ["WW", *MIXED]}
    moves = ["a1+a4/F", "h8-h7", "F*c2", "h7-h8"]
    rig.request("search", rules=SANKI, position="7k^/8/8/8/n7/8/8/R6K^ / J/w", moves=moves)
    first = rig.sent()
    rig.crash()
    again = rig.sent()
    assert "VariantPath" in again[1]
    for lines in (first, again):
        assert "setoption name UCI_Variant value sanki-jw" in lines
        assert re.fullmatch(
            r"position fen 7k/8/8/8/R~?7/8/8/7K\[F\] b - - 0 1 moves h8h7 F@c2 h7h8", lines[-2]
        )
        assert "c2c3" in lines[-1] and "c2c4" not in lines[-1]


def test_an_engine_that_loses_its_variants_does_not_play_chess_in_their_place():
    rig = fairy()
    rig.request("search", rules=SANKI, position=rules_named(SANKI).pairings()[4].start.feen())
    rig.has_the_file = False
    rig.crash()
    assert "no longer loads" in rig.events()[-1]["message"]


def test_an_only_move_that_the_engine_lacks_is_no_fallback():
    rig = fairy()
    position = "7k^/2+p5/3S4/8/1G^6/8/8/8 / w/C"
    rig.request(
        "search", rules=SANKI, position=position, moves=["c7-c5"], roots=["d6~c6"], limits={"depth": 3}
    )
    assert rig.done()["best"] == "d6~c6" and not [line for line in rig.sent() if line.startswith("go")]


@pytest.mark.parametrize(("answer", "told"), [("e9e8", "h2e2"), ("e10e9", "h3e3"), ("e8e7", None)])
def test_a_test_position_finds_an_engines_rank_numbering(answer, told):
    rig = Rig("uci", ["id name Other", VARIANTS], opened=False)
    rig.engine(f"bestmove {answer}")
    rig.request("hello", versions=[1])
    assert (XIANGQI in rig.done()["rules"]) == bool(told)
    if told:
        rig.search("h2e2", XIANGQI)
        assert rig.sent()[-2] == f"position startpos moves {told}"


def test_pikafish_plays_xiangqi_alone():
    rig = Rig("uci", ["id name Pikafish dev-20260701-nogit"])
    assert list(rig.hello["rules"]) == [XIANGQI]
    rig.search(
        "h2e2",
        XIANGQI,
        "rheakaehr/9/1c5c1/9/9/4P4/9/1C5C1/9/RHEAKAEHR r",
        counters={"halfmove": 300, "ply": 399},
    )
    assert (
        rig.sent()[-2]
        == "position fen rnbakabnr/9/1c5c1/9/9/4P4/9/1C5C1/9/RNBAKABNR w - - 119 200 moves h2e2"
    )


@pytest.mark.parametrize(
    ("lines", "settings", "best"),
    [
        (["position startpos"], {}, "h0g2"),
        (["setoption name UCI_Variant value xiangqi", "position startpos"], {}, "h0g2"),
        (["position startpos moves h3e3 h10g8", "position startpos"], {}, "h1g3"),
        (["setoption name UCI_Variant value xiangqi", "position startpos moves h2e2 h9g7"], {}, "h0g2"),
        (["position startpos"], {"host_ranks": "1-10"}, "h1g3"),
    ],
)
def test_a_uci_hosts_rank_numbering(lines, settings, best):
    rig = Rig("sei", sei_engine([XIANGQI]), host="uci", **settings)
    rig.host(*lines, "go depth 1")
    reply(rig, rig.requests()[-1], best="h1-g3")
    assert rig.replies() == [f"bestmove {best}"]


def test_a_ucci_engine_gets_the_movers_clock_and_bans_for_roots():
    rig = Rig("ucci", EYE)
    clock = {"own": {"remaining": 9000, "deadline": 9000, "inc": 100}, "opp": {"remaining": 7000, "inc": 100}}
    rig.search(start="4k4/R8/9/9/9/9/p8/9/9/3K5 w", moves="a8b8", clock=clock, roots=["a4-a3"])
    sent = rig.sent()
    assert rig.processes[0].lines[1] == "setoption usemillisec true" and "setoption newgame" in sent
    assert sorted(sent[-2].split()) == ["a3b3", "banmoves", "e9f9"]
    assert sent[-1] == "go time 9000 increment 100 opptime 7000 oppincrement 100"
    rig.engine("info depth 5 score -9996 pv a3a2", "bestmove a3a2 ponder b8b2 resign")
    done = rig.done()
    assert (done["advice"], done["variations"][0]["score"]) == ("resign", {"mate": -4})


def test_a_ucci_engine_without_the_switch_gets_seconds():
    rig = Rig("ucci", host="uci")
    rig.host("position startpos", "go movetime 2900")
    assert rig.go() == "go time 2 movestogo 1"


def test_an_engine_that_calls_a_game_over_is_asked_without_the_history():
    rig = Rig("ucci", EYE)
    for second, fallback in (("bestmove h2e2", False), ("nobestmove", True)):
        rig.search("a0a1 a9a8 a1a0 a8a9 " * 3, limits={"depth": 3})
        rig.sent()
        rig.engine("nobestmove")
        assert rig.sent() == [f"position fen {rules_named(XIANGQI).start_text()[:-3]}12 7", "go depth 3"]
        rig.engine(second)
        assert ("x_seibridge_fallback" in rig.done()) == fallback
    assert len(rig.processes) == 1


def test_a_ucci_host():
    rig = Rig(
        "sei", sei_engine([CHESS, CHESS960, XIANGQI], features={"roots": {}, "advice": {}}), host="ucci"
    )
    assert "option usemillisec type check default true" in rig.hello
    start = "position fen 4k4/R8/9/9/9/9/p8/9/9/3K5 w moves a8b8"
    rig.host("setoption usemillisec false", start, "banmoves e9f9", "go draw time 9 increment 1 opptime 7")
    search = rig.requests()[-1]
    assert sorted(search["roots"]) == ["a4-a3", "a4-b4"]
    assert search["clock"]["own"] == {"remaining": 9000, "deadline": 9000, "inc": 1000}
    reply(rig, search, best="a4-a3", advice="resign", variations=[{"pv": ["a4-a3"], "score": {"mate": -4}}])
    info, best = rig.replies()
    assert "score -9996" in info and best == "bestmove a3a2 resign"
    rig.host("banmoves e9f9 a3a2 a3b3", "go depth 1")
    assert rig.replies() == ["nobestmove"]
    rig.host(start, "go depth infinite")
    search = rig.requests()[-1]
    assert not {"roots", "limits"} & search.keys()
    reply(rig, search, best="a4-a3")
    rig.host("quit")
    assert rig.replies()[-1] == "bye"


def test_the_core_and_the_sides_name_no_games_parameters():
    for folder in ("core", "legacy", "sei", "shell", "tools/check"):
        for file in (ROOT / "bridge" / folder).glob("*.py"):
            assert not re.search(r"(?i)komi|sanki|xiangqi|chess960|\btak\b|shogi", file.read_text()), file
