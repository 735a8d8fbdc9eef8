"""The lines that ask an engine for one search, fitted to what it knows of the game."""

from collections.abc import Sequence

from msgspec.structs import replace

from bridge.core.requests import Search
from bridge.errors import Unsupported
from bridge.games.base import Position
from bridge.games.history import History
from bridge.games.legacy import Spelling
from bridge.games.stand_in import StandIn
from bridge.legacy.engine.declarations import Declarations
from bridge.legacy.lines.go import Fields, write_fields, write_go
from bridge.legacy.lines.position import write_position
from bridge.legacy.lines.table import GoWords, fill
from bridge.settings.schema import Settings


def within_engines_rules(search: Search) -> Search | None:
    """The search with `roots` that keep the engine to legal moves, or None if it knows none of those."""
    known = search.history.tip.told_moves()
    if known is None:
        return search
    roots = {pmn: move for pmn, move in known.items() if not search.roots or pmn in search.roots}
    return replace(search, roots=roots, line=None, ban_line=None) if roots else None


class SearchWriter:
    """Writes `position` and `go` for one process, and knows how that process spells moves."""

    def __init__(self, declared: Declarations, settings: Settings) -> None:
        self._commands, self._settings = declared.table.commands, settings
        self._abilities, self._spellings = declared.abilities, declared.spellings
        self._stand_in = StandIn()
        self.has_ended = False  # the last game is over under the engine's rules, whatever history it is told
        self.spelling: Spelling | None = None  # of the last position, if its game has several

    def do_without_start(self) -> None:
        """UCCI requires `startpos` no more than `isready`. Others keep it: Sjaak cannot read the FEN."""
        self._commands = replace(self._commands, start="")

    def _as_it_can_be_told(self, history: History) -> History:
        """The game itself, or with less history for an engine that breaks on all of it."""
        settings, tip = self._settings, history.tip
        start = tip.told_from()
        hides_a_draw = not settings.plays_past_draws and tip.may_be_drawn()
        if not (start or hides_a_draw or history.plies > settings.max_history) or not self._may_restate(tip):
            return history
        if hides_a_draw:
            history = self._stand_in.restate(history)
        if start and start.ply > history.start.ply:
            history = history.since(start)
        return history.recent(settings.max_history)

    def _may_restate(self, tip: Position) -> bool:
        """Whether the engine can be told this game from a later position than the host gave."""
        try:
            tip.rules.check_start(tip, self._abilities)
        except Unsupported:
            return False
        return self._settings.positions and tip.rules.is_checked

    def position(self, history: History) -> list[str]:
        self.spelling = self._spellings.get(history.tip.rules.variant)
        whole, history = history, self._as_it_can_be_told(history)
        self.has_ended = history is not whole and history.tip.ending is not None
        if self.has_ended:
            return []
        line = history.line if self._commands.start else None
        if line is None:
            line = write_position(history, self._commands)
        if not line:
            return []
        for sign, spelling in self._settings.respell.items():
            line = line.replace(sign, spelling)
        return self.spelled([line])

    def go(self, fields: Fields, search: Search, words: GoWords, as_it_came: bool = False) -> list[str]:
        """The lines that follow `position`. To a `go` that is the host's own, the `fields` are added."""
        lines, tip = [], search.history.tip
        if search.ban_line:
            lines.append(search.ban_line)
        elif search.roots and self._commands.ban:
            banned = (move for pmn, move in tip.legal().items() if pmn not in search.roots)
            lines.append(fill(self._commands.ban, moves=" ".join(banned)))
        if as_it_came and search.line:
            lines.append(" ".join([search.line, *write_fields(fields, words)]) if fields else search.line)
        else:
            lines.append(write_go(self._commands.go, fields, words, tip, search.remarks, search.roots))
        return self.spelled(lines)

    def spelled(self, lines: Sequence[str]) -> list[str]:
        return list(map(self.spelling.write, lines) if self.spelling else lines)
