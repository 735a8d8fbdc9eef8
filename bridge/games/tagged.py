"""The form that PGN and PTN share: tags, then numbered moves and the result."""

import textwrap
from collections.abc import Mapping
from datetime import date

from bridge.errors import printable
from bridge.games.base import Played


def write_tagged(game: Played, players: tuple[str, str], more: Mapping[str, object], moves: list[str]) -> str:
    """`players` are the tags for the two names, and `more` are the game's own tags."""
    start = game.positions[0]
    result = start.rules.game.result(game.ending)
    tags = {
        "Event": "sei-bridge play",
        "Site": "?",
        "Date": f"{date.today():%Y.%m.%d}",
        "Round": game.number,
        players[0]: game.names[0],
        players[1]: game.names[1],
        "Result": result,
        "Termination": game.ending.reason,
        **more,
    }
    words = [] if start.first else [f"{start.number}..."]
    for before, move in zip(game.positions, moves, strict=False):
        words.append(f"{before.number}. {move}" if before.first else move)
    heading = "".join(f'[{name} "{_tag_value(value)}"]\n' for name, value in tags.items())
    text = textwrap.fill(" ".join([*words, result]), 79, break_on_hyphens=False)
    return f"{heading}\n{text}\n\n"


def _tag_value(value: object) -> str:
    # PTN has no escapes, so a name loses what would end its tag.
    return printable(str(value)).replace("\\", "/").replace('"', "'")
