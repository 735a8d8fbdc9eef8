"""Komi in whole flats, and the names that `playtak-tei` has for the reserves."""

from unittest.mock import patch

import pytest

from bridge.settings.adapter import Adapter
from tests.support.rig import Rig

KOMI = {"options": {"komi": ["Komi"]}}
WHOLE_FLATS = ["id name Other", "option name Komi type spin default 0 min 0 max 3"]
HALF_FLATS = ["id name Other", "option name HalfKomi type spin default 0 min 0 max 6"]
RESERVES = [
    "id name Other",
    "option name Flatstones type spin default 21 min 1 max 50",
    "option name Capstones type spin default 1 min 0 max 2",
]


def komi_host():
    with patch("tests.support.rig.Adapter", with_host):
        return Rig("tei", HALF_FLATS, host="tei")


def with_host(file, flags):
    return Adapter(file, {**flags, "host": "tei", "host_dialect": KOMI})


def options_sent(rig):
    return [line for line in rig.sent() if line.startswith("setoption")]


def test_an_engines_komi_may_count_whole_flats():
    rig = Rig("tei", WHOLE_FLATS, engine_dialect=KOMI, sizes=[5])
    komis = ("", ".komi1", ".komi2", ".komi3")
    assert list(rig.hello["rules"]) == [f"sei-bridge.tak.5x5{komi}/1" for komi in komis]
    rig.search(rules="sei-bridge.tak.5x5.komi2/1", limits={"depth": 1})
    assert options_sent(rig) == ["setoption name Komi value 2"]


def test_it_may_have_halves_of_them():
    greeting = ["id name Other", "option name Komi type combo default 0 var 0 var 2.5"]
    rig = Rig("tei", greeting, host="tei", engine_dialect=KOMI)
    rig.host("setoption name HalfKomi value 5", "teinewgame 5", "position startpos", "go depth 1")
    assert options_sent(rig) == ["setoption name Komi value 2.5"]


def test_half_a_flat_is_refused_if_the_engine_cannot_count_it():
    rig = Rig("tei", WHOLE_FLATS, host="tei", engine_dialect=KOMI)
    rig.host("setoption name HalfKomi value 5", "teinewgame 5")
    assert "does not play komi 2.5 on size 5, only 0, 1, 2, 3" in rig.replies()[0]


@pytest.mark.parametrize(("komi", "told"), [("2", 4), ("2.5", 5)])
def test_a_hosts_komi_may_count_whole_flats(komi, told):
    rig = komi_host()
    assert "option name Komi type spin default 0 min 0 max 3" in rig.hello
    rig.host(f"setoption name Komi value {komi}", "teinewgame 5", "position startpos", "go depth 1")
    assert options_sent(rig) == [f"setoption name HalfKomi value {told}"]


@pytest.mark.parametrize(
    ("values", "cause"),
    [({"Komi": "2.25"}, "whole or half flats, not '2.25'"), ({"Komi": 2, "HalfKomi": 2}, "two komis")],
)
def test_a_komi_that_makes_no_sense_is_refused(values, cause):
    rig = komi_host()
    rig.host(*(f"setoption name {name} value {value}" for name, value in values.items()), "teinewgame 5")
    assert cause in rig.replies()[0]


def test_playtak_teis_reserves_are_those_of_the_game():
    rig = Rig("tei", RESERVES, host="tei")
    declared = {line.split()[2] for line in rig.hello if "type spin" in line}
    assert {"Flatstones", "Capstones"} <= declared  # or it would not set them
    rig.host("setoption name Flatstones value 25", "setoption name Capstones value 2", "teinewgame 5")
    rig.host("position startpos moves a1 e5 Cc3 b2", "go depth 1")
    assert options_sent(rig) == ["setoption name Flatstones value 25", "setoption name Capstones value 2"]
    rig.engine("bestmove Cc4")
    assert rig.replies()[-1] == "bestmove Cc4"
