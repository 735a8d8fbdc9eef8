"""Whole games in PTN: tags, comments, move numbers and results around the moves."""

import re

from bridge.errors import Illegal, Unsupported, quoted
from bridge.games.base import Position, Record
from bridge.games.tak.board import PIECES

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
    if not tags:
        return Record(words)

    size, komi = tags.get("size"), tags.get("komi")
    if size and not re.fullmatch(r"[0-9]{1,3}", size):
        raise Illegal(f"bad Size tag {quoted(size)}")
    if komi and not re.fullmatch(r"[-+]?[0-9]{1,3}(\.[05]0*)?", komi):
        raise Illegal(f"bad Komi tag {quoted(komi)}: expected whole or half flats, such as 2 or 2.5")
    record = Record(words, tags.get("tps") or None, int(size) if size else None)
    record.halfkomi = int(float(komi) * 2) if komi else None
    _refuse_variants(tags, record.size)
    return record


def _refuse_variants(tags: dict[str, str], size: int | None) -> None:
    """With other reserves or another opening, the same moves would mean another game."""
    usual = {"opening": "swap"}
    for name, count in zip(("flats", "caps"), PIECES.get(size or 0, ()), strict=False):
        usual |= {name + player: str(count) for player in ("", "1", "2")}
    for name, value in usual.items():
        if (tags.get(name) or value).lower() != value:
            raise Unsupported(f"only standard Tak is played, not {name} {quoted(tags[name])}")


def play_word(position: Position, word: str) -> Position:
    if number := _NUMBER.match(word):
        word = word[number.end() :]
    if word in ("x", "X"):  # TINUE's null move
        return position.passed()
    return position if _NO_MOVE.fullmatch(word) else position.play(word)
