"""An SEI engine whose rules we do not know is told the names that would work."""

import re

from bridge.games import rules_named, why_no_rules_are_known
from tests.support import SANKI
from tests.support.rig import Rig, sei_engine


def test_the_refusal_names_identifiers_that_work():
    message = Rig("sei", sei_engine(["example.tak/1"])).hello["message"]
    named = set(re.findall(r"(?:sei-bridge|sashite)\.\S+/1", message))
    assert "'example.tak/1'" in message and all(map(rules_named, named))
    assert {rules_named(name).game.name for name in named} == {"tak", "chess", "shogi", "xiangqi"}


def test_known_rules_in_an_unknown_pairing_get_the_pairings():
    assert "in the pairings WW, WJ" in why_no_rules_are_known([SANKI])
