"""The lines that ask an engine for one search, fitted to what it knows of the game."""

from msgspec.structs import replace

from bridge.errors import Unsupported
from bridge.games.base import Position
from bridge.games.history import History
from bridge.games.legacy import Spelling
from bridge.legacy import go
from bridge.legacy.handshake import Handshake
from bridge.legacy.position import write_position
from bridge.model import Search
from bridge.settings.schema import Settings
from bridge.settings.table import fill


def within_engines_rules(search: Search) -> Search | None:
    """The search with `roots` that keep the engine to legal moves, or None if it knows none of those."""
    tip = search.history.tip
    known = tip.told_moves()
    if known is None:
        return search
    roots = {pmn: move for pmn, move in known.items() if not search.roots or pmn in search.roots}
    return replace(search, roots=roots) if roots else None


class SearchWriter:
    """Writes `position` and `go` for one process, and knows how that process spells moves."""

    def __init__(self, handshake: Handshake, settings: Settings) -> None:
        self._table, self._settings = handshake.table, settings
        self._abilities = handshake.abilities
        self._spellings = handshake.trials.spellings
        self.spelling: Spelling | None = None  # of the last position, if its game has several

    def may_restate(self, tip: Position) -> bool:
        """Whether the engine can be told this game from a later position than the host gave."""
        try:
            tip.rules.check_start(tip, self._abilities)
        except Unsupported:
            return False
        return self._settings.positions

    def position(self, history: History) -> str:
        settings, tip = self._settings, history.tip
        start = tip.told_from()
        if (start or history.plies > settings.max_history) and self.may_restate(tip):
            if start and start.ply > history.start.ply:
                history = history.since(start)
            history = history.recent(settings.max_history)
        line = write_position(history, self._table.commands)
        for sign, spelling in settings.respell.items():
            line = line.replace(sign, spelling)
        self.spelling = self._spellings.get(tip.rules.variant) if self._spellings else None
        return self.spelling.write(line) if self.spelling else line

    def go(self, fields: dict[str, int], search: Search) -> list[str]:
        """The lines that follow `position`."""
        lines = []
        if search.roots and (ban := self._table.commands.ban):
            banned = (move for pmn, move in search.history.tip.legal().items() if pmn not in search.roots)
            lines.append(fill(ban, moves=" ".join(banned)))
        lines.append(go.write(fields, search, self._table))
        return list(map(self.spelling.write, lines)) if self.spelling else lines
