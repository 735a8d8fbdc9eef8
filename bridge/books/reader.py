"""Splitting a text book into openings, with no knowledge of the game's rules.

`games/movetext.py` drops the comments and variations, and `fragments.py` cuts up what is left. People mix
formats in one file, so the first fragment of each opening chooses the format that reads it.
"""

from collections.abc import Iterable, Iterator

from bridge.books.fragments import Fragment, FragmentCutter, Lead
from bridge.games.base import NULL_MOVE
from bridge.games.book import BookNotation
from bridge.games.movetext import MovetextReader, TextLine

_BROKEN_TAG = ""  # the name under which one is kept


class Opening:
    """One record of a book. Each format is a subclass."""

    continued_by: tuple[Lead, ...]

    def __init__(self, tags: dict[str, str], line: int, start: str = "") -> None:
        self.tags, self.line, self.start = tags, line, start
        self.fault = "a tag is not closed" if _BROKEN_TAG in tags else ""
        self.written: list[str] = []  # its moves, null moves included

    def moves(self) -> list[str]:
        """A null move ends the opening. Before any move, it only stands for White's."""
        moves = self.written
        if moves[-1:] == [self.tags.get("result")]:  # that of a double forfeit looks like castling
            moves = moves[:-1]
        if NULL_MOVE not in moves:
            return moves
        first = next((index for index, move in enumerate(moves) if move != NULL_MOVE), len(moves))
        return moves[first : [*moves, NULL_MOVE].index(NULL_MOVE, first)]


class Row(Opening):
    """A line of moves, or a `position` command. Only a later move number carries it on to the next line."""

    continued_by = (Lead.LATER_NUMBER,)


class TaggedGame(Opening):
    """A game in PGN or PTN, which may be wrapped anywhere."""

    continued_by = (Lead.LATER_NUMBER, Lead.MOVE)


class Branch(TaggedGame):
    """One of the variations that PTN Ninja saves after the main line. It is skipped, as those of PGN are."""

    def moves(self) -> list[str]:
        return []


class OpeningReader:
    """Reads the openings of one file. Tags hold until the next tags, so one can stand above many rows."""

    def __init__(self, notation: BookNotation, holds_games: bool) -> None:
        """`holds_games` is whether the file's name promises PGN or PTN."""
        self._cutter, self._holds_games = FragmentCutter(notation), holds_games
        self._tags: dict[str, str] = {}
        self._heading = 0  # the line on which the tags began, until something else follows them
        self._opening: Opening | None = None
        self._last_line = 0  # of that opening
        self._ended: list[Opening] = []

    def read(self, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, list[Opening]]]:
        """For each line, how many words it had and the openings that it ended. So a caller can pause."""
        for line in MovetextReader().read(lines):
            self._take_line(line)
            yield len(line.words), self._ended
            self._ended = []
        self._end()
        yield 0, self._ended

    def _take_line(self, line: TextLine) -> None:
        if line.words and line.words[0][0] == "[":
            line.tags[_BROKEN_TAG], line.words = "", []
        if line.tags:
            self._take_tags(line)
        for fragment in self._cutter.cut(line):
            self._take_fragment(fragment)
        if line.fault:
            lead = Lead.LATER_NUMBER if line.number == self._last_line else Lead.MOVE
            self._opening_of(Fragment(line.number, lead)).fault = line.fault

    def _take_tags(self, line: TextLine) -> None:
        self._end()
        if not (self._heading and self._tags.keys().isdisjoint(line.tags)):
            self._tags, self._heading = {}, line.number
        self._tags |= line.tags

    def _take_fragment(self, fragment: Fragment) -> None:
        self._opening_of(fragment).written += fragment.moves
        self._last_line = fragment.line
        if fragment.has_result:
            self._end()
            if "result" in self._tags:  # so they were the tags of this game alone
                self._tags = {}

    def _opening_of(self, fragment: Fragment) -> Opening:
        if not (self._opening and fragment.lead in self._opening.continued_by):
            self._end()
            self._opening = self._format_of(fragment)(
                self._tags, self._heading or fragment.line, fragment.start
            )
            self._heading = 0
        return self._opening

    def _format_of(self, fragment: Fragment) -> type[Opening]:
        if fragment.lead is Lead.BRANCH:
            return Branch
        if self._holds_games:  # even there, bare moves are rows
            return TaggedGame if self._tags or fragment.is_numbered else Row
        return TaggedGame if self._tags and fragment.is_numbered else Row

    def _end(self) -> None:
        opening, self._opening = self._opening, None
        if opening and (opening.fault or opening.moves()):
            self._ended.append(opening)
