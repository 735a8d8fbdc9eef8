"""The komi that is announced or accepted is the komi that the engine plays."""

import pytest

from tests.support import tak_identifiers
from tests.support.rig import Rig, sei_engine

KOMI = ["id name Home-made", "option komi range min 0 max 4"]
HALF_KOMI = ["id name Home-made", "option halfkomi range min 0 max 8"]
OWN_KOMI_2 = ["id name Home-made", "option name HalfKomi type spin default 4 min 0 max 8"]


def tinue(greeting, **more):
    return Rig("tinue", greeting, sizes=[5], **more)


def offers(rig, *halfkomis):
    return list(rig.hello["rules"]) == tak_identifiers((5, half) for half in halfkomis)


def told_for(rig, halfkomi):
    rig.search(rules=tak_identifiers([(5, halfkomi)])[0], limits={"depth": 1})
    return options_sent(rig)


def options_sent(rig):
    sent = rig.sent()
    assert sent[-1].startswith("go")
    return [line for line in sent if line.startswith("setoption")]


def test_a_choice_of_komis_that_the_engine_cannot_be_told_is_not_announced():
    message = tinue(["id name Home-made"], komi=[0, 2]).hello["message"]
    assert "cannot be told" in message and "komi = [2]" in message and "halfkomi" in message


@pytest.mark.parametrize(("unit", "value"), [("flats", 2), ("halves", 4)])
def test_an_option_named_komi_is_set_in_its_unit(unit, value):
    rig = tinue(KOMI, komi=[0, 2], komi_unit=unit)
    assert offers(rig, 0, 4) and not rig.hello["options"]
    assert told_for(rig, 4) == [f"setoption komi {value}"]
    rig.crash()
    assert options_sent(rig) == [f"setoption komi {value}"]


@pytest.mark.parametrize(
    ("protocol", "option"),
    [
        ("tinue", "option Komi range min 0 max 2.5"),
        ("tinue", "option komi combo 0 2 2.5"),
        ("tei", "option name Komi type combo default 0 var 0 var 2.5"),
        ("tei", "option name komi type string default 0.0"),
    ],
)
def test_fractions_show_that_it_counts_flats(protocol, option):
    (line,) = told_for(Rig(protocol, ["id name Home-made", option], sizes=[5]), 5)
    assert line.endswith(" 2.5")


def test_without_its_unit_only_komi_0_is_played_and_the_setting_is_named():
    rig = tinue(KOMI)
    assert offers(rig, 0) and not rig.hello["options"]
    assert told_for(rig, 0) == ["setoption komi 0"]
    assert [text for text, _ in rig.log.records if "komi_unit" in text]
    rig = Rig("tei", ["id name Home-made", "option name Komi type spin default 2 min 0 max 8"], host="tei")
    rig.host("teinewgame size 5 halfkomi 4")
    assert "komi_unit" in rig.replies()[0]
    rig.host("teinewgame size 5 halfkomi 0", "position startpos", "go depth 1")
    assert options_sent(rig) == ["setoption name Komi value 0"]


@pytest.mark.parametrize("settings", [{"options": {"komi": 2}}, {"komi": [2]}, {"komi": [0, 2]}])
def test_a_komi_of_unknown_unit_is_not_passed_off_as_any(settings):
    assert "komi_unit" in tinue(KOMI, **settings).hello["message"]


@pytest.mark.parametrize("value", [2, 4])
def test_the_option_and_the_setting_together_show_the_unit(value):
    rig = tinue(KOMI, options={"komi": value}, komi=[2])
    assert offers(rig, 4) and told_for(rig, 4) == []
    assert f"setoption komi {value}" in rig.processes[-1].lines


def test_the_adapters_value_is_the_engines_own_komi():
    rig = tinue(KOMI, host="tei", options={"komi": 2}, komi_unit="flats")
    assert "option name HalfKomi type spin default 4 min 0 max 8" in rig.hello
    rig.host("teinewgame 5", "position startpos", "go depth 1")
    assert [line for line in rig.processes[-1].lines if "komi" in line] == ["setoption komi 2"]


def test_it_cannot_be_set_behind_the_back_of_halfkomi():
    assert "halfkomi" in tinue([*KOMI, HALF_KOMI[1]], options={"komi": 2}).hello["message"]


def test_a_table_that_names_the_option_settles_its_unit():
    rig = tinue(KOMI, engine_dialect={"options": {"halfkomi": ["komi"]}})
    assert told_for(rig, 3) == ["setoption komi 3"]


def test_a_host_of_the_engines_dialect_sets_that_option_as_without_the_bridge():
    for settings in ({}, {"komi_unit": "flats"}, {"komi_unit": "halves"}, {"defaults": {"komi": 0}}):
        rig = tinue(KOMI, host="tinue", **settings)
        rig.host("setoption komi 3", "position 5", "go depth 1")
        assert options_sent(rig) == ["setoption komi 3"]


def test_what_that_host_sets_is_not_overruled_in_silence():
    rig = tinue(KOMI, host="tinue", komi_unit="flats", komi=[2])
    rig.host("setoption komi 3", "position 5", "go depth 1")
    assert "does not play komi 3" in rig.replies()[-2]


def test_the_engines_own_komi_stands_when_the_host_sets_none():
    rig = Rig("tei", OWN_KOMI_2, host="tei")
    assert "option name HalfKomi type spin default 4 min 0 max 8" in rig.hello
    rig.host("teinewgame 5", "position startpos", "go depth 1")
    assert options_sent(rig) == []
    rig.engine("bestmove a1")
    rig.host("setoption name HalfKomi value 0", "teinewgame 5", "position startpos", "go depth 1")
    assert options_sent(rig) == ["setoption name HalfKomi value 0"]


@pytest.mark.parametrize(("protocol", "greeting"), [("tei", OWN_KOMI_2), ("tinue", HALF_KOMI)])
def test_so_it_does_under_a_tinue_host(protocol, greeting):
    rig = Rig(protocol, greeting, host="tinue")
    rig.host("position 5", "go depth 1")
    assert options_sent(rig) == []


def test_a_komi_that_a_host_has_given_or_was_shown_is_told_to_an_engine_with_no_default():
    for host, lines in (
        ("tei", ["teinewgame 5", "position startpos"]),
        ("tinue", ['position 5 [Komi "0"]']),
        ("tinue", ["setoption halfkomi 0", "position 5"]),
    ):
        rig = tinue(HALF_KOMI, host=host)
        rig.host(*lines, "go depth 1")
        assert options_sent(rig) == ["setoption halfkomi 0"]


def test_an_sei_engine_has_no_own_komi_so_it_plays_0_if_it_can():
    rig = Rig("sei", sei_engine(tak_identifiers([(5, 4), (5, 0)])), host="tinue")
    rig.host("position 5", "go")
    assert rig.requests()[-1]["rules"] == "sei-bridge.tak.5x5/1"


def test_another_games_option_named_komi_is_an_ordinary_one():
    table = {"game": "unchecked", "go": {"extra": {"stones1": "", "stones2": ""}}}
    rig = Rig("tinue", KOMI, host="tinue", engine_dialect=table, options={"komi": 3})
    rig.host("isready")
    assert "setoption komi 3" in rig.processes[-1].lines
