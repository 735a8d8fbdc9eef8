"""Splitting a text book into openings, with no knowledge of the game's rules.

One reader serves PGN, PTN, `position` lines and plain rows, since people mix them. It has two stages:
`_without_asides` drops comments and variations, and `OpeningReader` finds where each opening ends.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from functools import lru_cache

from msgspec import Struct, field

_TAG = re.compile(r'\[\s*(\w+)\s*["\u201c](.{0,2000}?)["\u201d]\s*\]')
_ASIDE = re.compile(
    r"""(
    \{[^}]*\}?                                          # a comment, which may go on in the next line
    | ;.* | (?<![^\s\ufeff])(?:\#|%|//).*               # a comment to the end of the line
    | \[\s*\w+\s*["\u201c].{0,2000}?["\u201d]\s*\]      # a tag
    | [()]                                              # a variation
    | \$[0-9]+ | [\ufeff\x1a]                           # an annotation; the marks of joined files
    )""",
    re.VERBOSE,
)
_MAY_HAVE_ASIDE = re.compile(r"[{;#%/\[()$\ufeff\x1a]")
# A row that gives its start: by a word of the `position` command, or by the slashes of a board.
_POSITION = re.compile(r"\s*(?:position\s|(?:startpos|s?fen|tps)\b|[^\s/]+/[^\s/]+/[^\s/]+/)", re.IGNORECASE)
_POSITION_WORDS = ("position", "startpos", "fen", "sfen", "tps")
_NUMBER = re.compile(r"(?:[0-9]+[.\u2026])?[.\u2026]*")
_RESULT = re.compile(r"[1RF][-\u2013]0|0[-\u2013][1RF]|(1/2|\u00bd)(?:[-\u2013]\1)?|\*", re.IGNORECASE)
_NULL_MOVES = ("--", "Z0", "0000")


class Unclosed(Exception):
    """A comment, a variation or a tag has no end."""

    def __init__(self, what: str, line: int) -> None:
        super().__init__(f"a {what} is not closed")
        self.line = line


class Opening(Struct):
    """One game or row of a book."""

    tags: dict[str, str]  # by lowercase name
    line: int  # where it begins
    start: str = ""  # the position that a row gives
    moves: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # where each move stands
    is_numbered: bool = False
    wanted: int = 0  # how many of its moves are kept


class Number(Enum):
    """The move number that a word begins with."""

    NONE = auto()
    FIRST = auto()  # "1.", which begins a game
    LATER = auto()


class Token(Enum):
    """What a word is, apart from the number before it."""

    MOVE = auto()
    NULL_MOVE = auto()
    RESULT = auto()
    NOTHING = auto()


def _without_asides(lines: Iterable[str]) -> Iterator[tuple[int, list[str], str]]:
    """The number of each line, its tags, and what is left of it outside comments and variations."""
    comment = 0  # the line on which an open comment began
    variations: list[int] = []  # the same for each open variation
    for number, line in enumerate(lines, 1):
        if not (comment or variations or _MAY_HAVE_ASIDE.search(line)):
            yield number, [], line
            continue
        if comment and line.startswith('[Event "'):
            break  # or the comment would swallow whole games
        if comment:
            _, closed, line = line.partition("}")
            comment = 0 if closed else comment
        parts = _ASIDE.split(line)
        tags: list[str] = []
        kept = [] if variations else [parts[0]]
        for aside, text in zip(parts[1::2], parts[2::2], strict=True):
            if aside[0] == "{" and aside[-1] != "}":
                comment = number
            elif aside == "(":
                variations.append(number)
            elif aside == ")" and variations:
                variations.pop()
            elif aside == ")":
                kept.append(aside)  # to be refused as a move
            elif aside[0] == "[" and variations:
                raise Unclosed("variation", variations[0])
            elif aside[0] == "[":
                if any(map(str.strip, kept)):
                    yield number, tags, " ".join(kept)
                    tags, kept = [], []
                tags.append(aside)
            if not variations:
                kept.append(text)
        yield number, tags, " ".join(kept)
    if comment or variations:
        raise Unclosed("comment", comment) if comment else Unclosed("variation", variations[0])


class OpeningReader:
    """Reads the openings of one file.

    An opening ends at a result, at the next tags, or where the move numbers begin again. A row also ends
    with its line. Tags hold until the next tags, so that one can stand above many rows.
    """

    def __init__(self, move_in: Callable[[str], str], plies: int, holds_games: bool) -> None:
        """`move_in` is the game's. `holds_games` is whether the file's name promises PGN or PTN."""
        self._move_in, self._plies, self._holds_games = move_in, plies, holds_games
        self._read_word = lru_cache(maxsize=65536)(self._classify)
        self._tags: dict[str, str] = {}
        self._heading = 0  # the line on which the tags began, until something else follows them
        self._opening: Opening | None = None

    def read(self, lines: Iterable[str]) -> Iterator[Opening]:
        for number, tags, text in _without_asides(lines):
            if tags:
                yield from self._end()
                self._take_tags(number, tags)
            # Left apart, the "1." of Black's "1. ... e5" would begin a game.
            if words := text.replace(". ..", "...").split():
                yield from self._take_row(number, text, words)
        yield from self._end()

    def _take_tags(self, line: int, tags: list[str]) -> None:
        for name, value in _TAG.findall("".join(tags)):
            if not self._heading or name.lower() in self._tags:
                self._tags, self._heading = {}, line
            self._tags[name.lower()] = value.strip()

    def _take_row(self, line: int, text: str, words: list[str]) -> Iterator[Opening]:
        if words[0][0] == "[":
            raise Unclosed("tag", line)
        if _POSITION.match(text):
            yield from self._end()
            self._begin(line).start, words = _split_position(words)
        elif not self._goes_on(words):
            yield from self._end()
        opening = self._opening or self._begin(line)
        for number, token, move in map(self._read_word, words):
            if number is not Number.NONE:
                if number is Number.FIRST and opening.moves:
                    yield from self._end()
                    opening = self._begin(line)
                opening.is_numbered = True
            if token is Token.MOVE:
                if len(opening.moves) < opening.wanted:
                    opening.moves.append(move)
                    opening.lines.append(line)
            elif token is Token.NULL_MOVE and opening.moves:  # before any move, it stands for White's
                opening.wanted = 0
            elif token is Token.RESULT:
                if "result" in self._tags:  # so they were the tags of this game alone
                    self._tags = {}
                yield from self._end()
                opening = self._begin(line)

    def _goes_on(self, words: list[str]) -> bool:
        """Whether a line continues the opening before it."""
        if not self._opening:
            return False
        if self._read_word(words[0])[0] is Number.LATER:
            return True
        # Any two of these show a game, which may be wrapped anywhere, rather than a row.
        return self._holds_games + bool(self._opening.tags) + self._opening.is_numbered >= 2

    def _begin(self, line: int) -> Opening:
        self._opening = Opening(self._tags, self._heading or line, wanted=self._plies)
        self._heading = 0
        return self._opening

    def _end(self) -> Iterator[Opening]:
        opening, self._opening = self._opening, None
        if opening and opening.moves:
            yield opening

    def _classify(self, word: str) -> tuple[Number, Token, str]:
        """A word's move number, what the rest is, and the move if it is one."""
        rest = _NUMBER.sub("", word, count=1)
        number = {"": Number.NONE, "1.": Number.FIRST}.get(word.removesuffix(rest), Number.LATER)
        if _RESULT.fullmatch(rest):
            return number, Token.RESULT, ""
        if rest in _NULL_MOVES:
            return number, Token.NULL_MOVE, ""
        move = self._move_in(rest)
        return number, Token.MOVE if move else Token.NOTHING, move


def _split_position(words: list[str]) -> tuple[str, list[str]]:
    """The set-up position of a `position` line, which is empty for `startpos`, and the moves."""
    lowered = [word.lower() for word in words]
    first = next((index for index, word in enumerate(lowered) if word not in _POSITION_WORDS), len(words))
    if "moves" in lowered:
        last = lowered.index("moves")
        return " ".join(words[first:last]), words[last + 1 :]
    return ("", words[first:]) if "startpos" in lowered else (" ".join(words[first:]), [])
