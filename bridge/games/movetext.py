"""Reading the form that PGN and PTN share: tags, comments, move numbers and results around the moves."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

NUMBER = re.compile(r"([0-9]{1,9})([.\u2026]+)|[.\u2026]*")  # it matches any word, if only with no text
RESULT = re.compile(r"[1RF][-\u2013]0|0[-\u2013][1RF]|(1/2|\u00bd)(?:[-\u2013]\1)?|\*", re.IGNORECASE)

_TAG = re.compile(r'\[\s*(\w+)\s*["\u201c](.{0,2000}?)["\u201d]\s*\]')
# In Big5 and Shift JIS, the second byte of a character can be a brace. The real end then follows.
_COMMENT = r"\{[^}]*(?:(?<=[^\0-\x7f])\}(?=[^{}]*\})[^}]*)*\}?"

# PTN has no escapes, so a tag's value ends at its first quote.
PTN_ASIDES = re.compile(rf'({_COMMENT}|\[\s*\w+\s*["\u201c][^"\u201c\u201d]*["\u201d]\s*\])')
ALL_ASIDES = re.compile(
    rf"""(
    {_COMMENT}
    | \[\s*\w+\s*["\u201c].{{0,2000}}?["\u201d]\s*\]   # a tag
    | ;.* | (?<![^\s\ufeff])(?:\#|%|//).*              # a comment to the end of the line
    | [()]                                             # a variation
    | \$[0-9]+ | [\ufeff\x1a]                          # an annotation; the marks of joined files
    )""",
    re.VERBOSE,
)
_MAY_HAVE_ASIDE = re.compile(r"[{;#%/\[()$\ufeff\x1a]")


class TextLine(Struct):
    """What a line holds outside comments and variations. A tag after moves begins another."""

    number: int
    words: list[str] = []
    tags: dict[str, str] = {}  # by lowercase name
    label: str | None = None  # the comment that the line begins with
    fault: str = ""  # why the text from here on could not be read


class MovetextReader:
    """Takes the asides out of a text, line by line. One that is never closed costs no later game."""

    def __init__(self, asides: re.Pattern[str] = ALL_ASIDES) -> None:
        self._asides = asides
        self._in_comment = False
        self._variations = 0  # that are open
        self._opened_on = 0  # the line on which the outermost aside began
        self._swallowed: list[tuple[int, str]] = []  # the lines since then

    def read(self, lines: Iterable[tuple[int, str]]) -> Iterator[TextLine]:
        """Takes lines with their numbers, and gives at least one for each."""
        for number, text in lines:
            if self._is_open and self._begins_a_game(text):
                yield self._give_up()
            if self._is_open:
                self._swallowed.append((number, text))
            elif not _MAY_HAVE_ASIDE.search(text):
                yield TextLine(number, _words(text))
                continue
            yield from self._read_line(number, text)
        if self._is_open:  # rows have no tags to begin again at, so the aside ends with its line
            swallowed = self._swallowed
            yield self._give_up()
            for number, text in swallowed:
                yield from self._read_line(number, text)
                if self._is_open:
                    yield self._give_up()

    @property
    def _is_open(self) -> bool:
        return self._in_comment or self._variations > 0

    def _begins_a_game(self, text: str) -> bool:
        """A comment may quote a tag, but hardly as a paragraph of its own."""
        follows_a_gap = self._swallowed and not self._swallowed[-1][1].strip()
        return text.startswith('[Event "') or bool(follows_a_gap and _TAG.fullmatch(text.strip()))

    def _give_up(self) -> TextLine:
        what = "comment" if self._in_comment else "variation"
        self._in_comment, self._variations = False, 0
        return TextLine(self._opened_on, fault=f"a {what} is not closed")

    def _read_line(self, number: int, text: str) -> Iterator[TextLine]:
        parts = self._asides.split("{" + text if self._in_comment else text)
        line = TextLine(number, [] if self._variations else _words(parts[0]))
        for aside, following in zip(parts[1::2], parts[2::2], strict=True):
            if not self._is_open:
                self._opened_on, self._swallowed = number, []
            if aside[0] == "{":
                if not (line.words or self._is_open):
                    line.label = aside.strip("{}")
                self._in_comment = aside[-1] != "}"
            elif aside == "(":
                self._variations += 1
            elif aside == ")" and self._variations:
                self._variations -= 1
            elif aside == ")":
                line.words.append(aside)  # to be refused as a move
            elif tag := _TAG.fullmatch(aside):
                if line.words or self._variations or tag[1].lower() in line.tags:
                    yield line
                    line = TextLine(number)
                if self._variations:
                    yield self._give_up()
                line.tags[tag[1].lower()] = tag[2].strip()
            if not self._variations:
                line.words += _words(following)
        yield line


def _words(text: str) -> list[str]:
    # Left apart, the "1." of Black's "1. ... e5" would begin a game.
    return text.replace(". ..", "...").split()
