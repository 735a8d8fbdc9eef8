"""Whole games in PTN: tags, comments, move numbers and results around the moves."""

import re
from collections.abc import Mapping

from bridge.errors import Illegal, quoted
from bridge.games.base import Position, Record
from bridge.games.movetext import NUMBER, PTN_ASIDES, RESULT, MovetextReader
from bridge.games.tak.opening import tagged_opening

_NO_MOVE = re.compile(r"[-.*]*|0-0")  # a filler, or the result of a game that was not finished


def read_record(text: str) -> Record:
    """Read a game. Of several, as racetrack writes them in one file, the last one stands."""
    tags: dict[str, str] = {}
    words: list[str] = []
    for line in MovetextReader(PTN_ASIDES).read([(1, text)]):
        if line.tags and words:
            tags, words = {}, []
        tags |= line.tags
        words += line.words
    tags = {name: value for name, value in tags.items() if value}
    check_tags(tags)
    return Record(words, tags.get("tps"), tags)


def check_tags(tags: Mapping[str, str]) -> None:
    if "size" in tags and not re.fullmatch(r"[0-9]{1,3}", tags["size"]):
        raise Illegal(f"bad Size tag {quoted(tags['size'])}")
    if "komi" in tags and not re.fullmatch(r"[-+]?[0-9]{1,3}(\.[05]0*)?", tags["komi"]):
        raise Illegal(f"bad Komi tag {quoted(tags['komi'])}: expected whole or half flats, such as 2 or 2.5")
    tagged_opening(tags)


def is_a_move(word: str) -> bool:
    """Of a word without its move number."""
    return not (_NO_MOVE.fullmatch(word) or RESULT.fullmatch(word))


def play_word(position: Position, word: str) -> Position:
    word = NUMBER.sub("", word, count=1)
    if word in ("x", "X"):  # TINUE's null move
        return position.passed()
    return position.play_move(word) if is_a_move(word) else position
