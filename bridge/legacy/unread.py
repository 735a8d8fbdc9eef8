"""Most variations are replaced before anyone wants them, so their lines wait here unparsed."""

from bridge.games.base import Position
from bridge.legacy.info import InfoReader
from bridge.model import Report
from bridge.settings.grammar import Grammar
from bridge.settings.table import Replies

_MOST = 1000
_FIRST_READING = 5.0  # ms into a search; each later reading comes when that time has doubled


class UnreadLines:
    """Keeps the newest `info` line of each shape, oldest first."""

    def __init__(self, grammar: Grammar, reader: InfoReader, replies: Replies) -> None:
        self._grammar, self._reader = grammar, reader
        self._text_mark = replies.text.partition("{")[0].removeprefix(replies.info).rstrip()
        self.lines: dict[object, str] = {}
        self._due_after = _FIRST_READING

    def new_search(self) -> None:
        self.lines, self._due_after = {}, _FIRST_READING

    def is_due(self, elapsed: float) -> bool:
        """True a few times in a search, ever more rarely.

        What is read while the engine thinks leaves less for its answer, which is on the clock: the moves
        that the last variation shares are checked, and our code is in the processor's cache.
        """
        if elapsed < self._due_after:
            return False
        self._due_after = 2 * elapsed
        return True

    def add(self, line: str) -> bool:
        """False if the line has to be read now."""
        shape = self._reader.shape(line)
        if not shape or not self._grammar.can_only_be_info(line):
            return False
        if len(self.lines) >= _MOST or (self._text_mark and self._text_mark in line):
            return False
        self.lines.pop(shape, None)
        self.lines[shape] = line
        return True

    def take(self, root: Position) -> list[Report]:
        reports = []
        for line in self.lines.values():
            if message := self._grammar.parse(line):
                reports.append(self._reader.read(message, root))
        self.lines.clear()
        return reports
