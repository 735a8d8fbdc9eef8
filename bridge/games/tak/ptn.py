"""Whole games in PTN: tags, comments, move numbers and results around the moves."""

import re
from collections.abc import Mapping

from bridge.errors import Illegal, quoted
from bridge.games.base import Position, Record
from bridge.games.tak.opening import tagged_opening

# A comment, or a tag with its name and value.
_ASIDE = re.compile(r'\{[^}]*\}?|\[\s*(\w+)\s*["\u201c]([^"\u201c\u201d]*)["\u201d]\s*\]')
_NUMBER = re.compile(r"[0-9]+\.+")
_NO_MOVE = re.compile(r"[-.*]*|[rf10]-0|0-[rf1]|1/2(?:-1/2)?", re.IGNORECASE)


def read_record(text: str) -> Record:
    """Read a game. Of several, as racetrack writes them in one file, the last one stands."""
    parts = _ASIDE.split(text)
    tags: dict[str, str] = {}
    words = parts[0].split()
    for name, value, following in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        if name:
            if words:
                tags, words = {}, []
            tags[name.lower()] = value.strip()
        words += following.split()
    tags = {name: value for name, value in tags.items() if value}
    check_tags(tags)
    return Record(words, tags.get("tps"), tags)


def check_tags(tags: Mapping[str, str]) -> None:
    if "size" in tags and not re.fullmatch(r"[0-9]{1,3}", tags["size"]):
        raise Illegal(f"bad Size tag {quoted(tags['size'])}")
    if "komi" in tags and not re.fullmatch(r"[-+]?[0-9]{1,3}(\.[05]0*)?", tags["komi"]):
        raise Illegal(f"bad Komi tag {quoted(tags['komi'])}: expected whole or half flats, such as 2 or 2.5")
    tagged_opening(tags)


def play_word(position: Position, word: str) -> Position:
    if number := _NUMBER.match(word):
        word = word[number.end() :]
    if word in ("x", "X"):  # TINUE's null move
        return position.passed()
    return position if _NO_MOVE.fullmatch(word) else position.play_move(word)
