"""How a game of Tak opens: with the usual swap, or with two of Black's flats on White's first square."""

import re
from collections.abc import Mapping
from enum import Enum, auto

from bridge.errors import Unsupported, quoted
from bridge.games.legacy import Record

DOUBLE_STACK = "double_black_stack"  # the parameter
DOUBLE_STACK_TAG = "double black stack"  # the value of PTN's tag `Opening`

_FIRST_MOVE_2A1 = re.compile(r"(?:1\.+ ?)?2[a-h][1-8]['\"!?]*(?: |$)", re.IGNORECASE)


class OpeningRule(Enum):
    """What White's first move lays, and how that move is written."""

    SWAP = auto()  # one flat
    SWAP_UNLESS_2A1 = auto()  # the same, but an engine that answers `2a1` begins a game of DOUBLE_AS_2A1
    DOUBLE_AS_A1 = auto()  # two flats; either spelling is read
    DOUBLE_AS_2A1 = auto()

    @property
    def is_double(self) -> bool:
        return self in (OpeningRule.DOUBLE_AS_A1, OpeningRule.DOUBLE_AS_2A1)


def tagged_opening(tags: Mapping[str, str]) -> OpeningRule:
    """Any other opening is refused, since the same moves would mean another game."""
    name = " ".join(tags.get("opening", "swap").lower().split())
    if name not in ("swap", DOUBLE_STACK_TAG):
        raise Unsupported(
            f"only the opening swap and the {DOUBLE_STACK_TAG} are played, not {quoted(tags['opening'])}"
        )
    return OpeningRule.SWAP if name == "swap" else OpeningRule.DOUBLE_AS_A1


def begins_with_2a1(record: Record) -> bool:
    is_from_the_start = not record.start or record.start.endswith(" 1 1")
    return is_from_the_start and bool(_FIRST_MOVE_2A1.match(" ".join(record.words[:2])))
