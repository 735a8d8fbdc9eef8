"""The lines that bring a fresh engine to where this one is, for the log's record of a fault."""

from collections.abc import Iterable

from bridge.legacy.lines.table import Commands
from bridge.legacy.lines.words import first_word

_MOST_LINES, _MOST_UNSORTED = 5000, 100


class Recap:
    """Keeps the last line for each option and each other command, in the order in which they were sent."""

    def __init__(self, commands: Commands) -> None:
        self._commands = commands
        self._lines: dict[str, str] = {}
        self._unsorted: list[str] = []  # these are sorted in now and then, since a clock may be running
        self._skipped = {commands.hello, commands.sync, commands.ping, commands.quit}
        self._set_option = first_word(commands.set_option)
        # What stands between an option's name and its value. If that is only a space, a name is one word.
        self._before_value = commands.set_option.partition("{name}")[2].partition("{value}")[0]
        self._position = first_word(commands.position or commands.start)
        after_go = commands.ponderhit, commands.stop
        # Each of these commands outdates some that came before it.
        self._outdates = {
            self._position: (*map(first_word, (commands.ban, commands.go)), *after_go),
            commands.go: after_go,
        }

    def add(self, lines: Iterable[str]) -> None:
        self._unsorted += lines
        if len(self._unsorted) > _MOST_UNSORTED:
            self._sort()

    def _sort(self) -> None:
        lines, self._unsorted = self._unsorted, []
        for line in lines:
            if line in self._skipped:
                continue
            key = line.partition(" ")[0]
            if key == self._set_option:
                key = self._option_of(line)
            for outdated in (key, *self._outdates.get(key, ())):
                self._lines.pop(outdated, None)
            if len(self._lines) < _MOST_LINES:
                self._lines[key] = line

    def _option_of(self, line: str) -> str:
        if self._before_value.strip():
            return line.partition(self._before_value)[0]
        return " ".join(line.split()[:2])

    def lines(self) -> list[str]:
        """With one `isready` before the position, since some engines load there."""
        self._sort()
        lines, keys = list(self._lines.values()), list(self._lines)
        if self._commands.sync:
            lines.insert(
                keys.index(self._position) if self._position in keys else len(keys), self._commands.sync
            )
        return [self._commands.hello, *lines]
