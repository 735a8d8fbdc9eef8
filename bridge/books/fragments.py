"""Cutting the lines of a text book into fragments, none of which holds more than one opening."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache

from msgspec import Struct

from bridge.games.base import NULL_MOVE
from bridge.games.book import BookNotation
from bridge.games.movetext import NUMBER, RESULT, TextLine

_POSITION_WORDS = ("position", "startpos", "fen", "sfen", "tps")
_BOARD = re.compile(r"[^/]+/[^/]+/[^/]+/")
_NULL_MOVES = ("--", "Z0", NULL_MOVE)
_BRANCH_LABEL = re.compile(r"(?:.*/)?[0-9]+[wb][0-9]+")  # as PTN Ninja makes them: 2w1, or 2w1/4b1


class Lead(Enum):
    """What a fragment begins with."""

    MOVE = auto()
    FIRST_NUMBER = auto()  # "1."
    LATER_NUMBER = auto()
    POSITION = auto()  # a word of the `position` command, or a board
    BRANCH = auto()  # the label of one of PTN Ninja's variations


class Fragment(Struct):
    """A line, or the part of a line between the places where an opening must begin or end."""

    line: int
    lead: Lead
    moves: list[str] = []
    start: str = ""  # the position that it sets up
    is_numbered: bool = False
    has_result: bool = False


class Word(Struct, frozen=True):
    """What one word of a line says."""

    lead: Lead  # of a fragment that begins with it
    number: int  # the move number before it, or 0
    is_blacks: bool  # the number is written as in "3..."
    move: str  # empty if there is none
    is_result: bool


class FragmentCutter:
    """Cuts one file."""

    def __init__(self, notation: BookNotation) -> None:
        self._notation = notation
        self._word = lru_cache(maxsize=65536)(self._read_word)
        self._number = 0  # the last move number since the tags
        self._label: str | None = None  # a comment that stands before the next words

    def cut(self, line: TextLine) -> Iterator[Fragment]:
        if line.tags:
            self._number, self._label = 0, None
        if line.label is not None:
            self._label = line.label
        if not (texts := line.words):
            return
        fragment = Fragment(line.number, self._lead(texts))
        self._label = None
        if fragment.lead is Lead.POSITION:
            fragment.start, texts = _split_position(texts)
        for word in map(self._word, texts):
            if fragment.has_result or (word.number and word.lead is Lead.FIRST_NUMBER and fragment.moves):
                yield fragment
                fragment = Fragment(line.number, word.lead)
            if word.number:
                fragment.is_numbered, self._number = True, word.number
            if word.move:
                fragment.moves.append(word.move)
            fragment.has_result = word.is_result
        yield fragment

    def _lead(self, texts: list[str]) -> Lead:
        if texts[0].lower() in _POSITION_WORDS or _BOARD.match(texts[0]):
            return Lead.POSITION
        return Lead.BRANCH if self._is_a_branch(texts) else self._word(texts[0]).lead

    def _is_a_branch(self, texts: list[str]) -> bool:
        first = self._word(texts[0])
        if self._label is None or not (self._notation.has_branches and self._number and first.number):
            return False
        if _BRANCH_LABEL.fullmatch(self._label):
            return True
        # A label can be renamed. Then the number shows a branch by going back, unless it begins a game.
        if first.lead is Lead.FIRST_NUMBER:
            return texts[1:2] == ["--"]
        return first.number <= self._number and not first.is_blacks

    def _read_word(self, text: str) -> Word:
        match = NUMBER.match(text)
        assert match
        number, rest = int(match[1] or 0), text[match.end() :]
        lead = {"": Lead.MOVE, "1.": Lead.FIRST_NUMBER}.get(match[0], Lead.LATER_NUMBER)
        is_result = bool(RESULT.fullmatch(rest))
        move = "" if is_result else NULL_MOVE if rest in _NULL_MOVES else self._notation.move_in(rest)
        return Word(lead, number, match[2] != ".", move, is_result)


def _split_position(words: list[str]) -> tuple[str, list[str]]:
    """The set-up position of a `position` line, which is empty for `startpos`, and the moves."""
    lowered = [word.lower() for word in words]
    first = next((index for index, word in enumerate(lowered) if word not in _POSITION_WORDS), len(words))
    if "moves" in lowered:
        last = lowered.index("moves")
        return " ".join(words[first:last]), words[last + 1 :]
    return ("", words[first:]) if "startpos" in lowered else (" ".join(words[first:]), [])
