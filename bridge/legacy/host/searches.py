"""A legacy host's `go`, as a search."""

from msgspec.structs import replace

from bridge.core.clocks import movers_times
from bridge.core.requests import PonderHit, Search
from bridge.errors import Illegal, Invalid, Unsupported, quoted
from bridge.games.base import Position
from bridge.games.history import History
from bridge.legacy.host.commands import Command
from bridge.legacy.lines.go import COUNTED, LONGEST, Fields, GoFields, GoReader, times_of
from bridge.legacy.lines.info import mate_to_plies
from bridge.legacy.lines.table import PLACEHOLDER, Table
from bridge.legacy.lines.words import number, read_fields
from bridge.model import NO_LIMITS, Limits, Times
from bridge.settings.schema import Settings

_LIMITS = ("movetime", *COUNTED)


class SearchMaker:
    """Gives a search the clock and limits of a `go`."""

    def __init__(self, table: Table, settings: Settings) -> None:
        self._table, self._settings, self._reader = table, settings, GoReader(table.go)
        extra = table.go.extra.items()
        self._facts = {word.lower(): text[1:-1] for word, text in extra if PLACEHOLDER.fullmatch(text)}

    def read(self, command: Command, unit: str) -> GoFields:
        if command.fault:
            raise Invalid(command.fault)
        return self._reader.read(command.fields.get("fields", ""), unit)

    def search(self, command: Command, go: GoFields, history: History) -> Search:
        if go.unknown and not self._table.go.ignores_unknown:
            raise Unsupported(go.unknown)
        fields, tip = go.numbers, history.tip
        if self._facts:
            self._check_facts(command.fields.get("fields", ""), tip)
        search = Search(history, command.received, ponder="ponder" in fields, remarks=go.remarks)
        if "infinite" not in fields:
            search.clock, search.limits = self._clock_and_limits(fields, history)
            # A host that gave some time field is waiting for a move, and may never send `stop`.
            has_no_end = not search.clock and search.limits is NO_LIMITS
            if has_no_end and (fields.keys() - {"ponder"} or self._table.go.bare == "think"):
                search.limits, search.default_movetime = Limits(movetime=self._settings.think_ms), True
        if command.line and not self._needs_mending(fields, search):
            search.line = command.line
        return search

    def ponderhit(self, command: Command, unit: str, history: History) -> PonderHit:
        """YaneuraOu's hosts may give the clocks only now."""
        clock, limits = self._clock_and_limits(self.read(command, unit).numbers, history)
        return PonderHit(command.received, clock, limits, command.line)

    def _clock_and_limits(self, fields: Fields, history: History) -> tuple[Times | None, Limits]:
        clock = times_of(fields, self._table.go, history.tip, history.is_turn_known)
        limits = {name: fields[name] for name in _LIMITS if name in fields}
        has_a_limit = bool(limits) and any(value > 0 for value in limits.values())
        # Some hosts always write every field, with 0 for a clock or a limit that they do not set.
        if (
            clock
            and has_a_limit
            and not any((clock.own, clock.opp, clock.own_inc, clock.opp_inc, clock.byoyomi))
        ):
            clock = None
        if clock and self._settings.overhead_ms:
            clock = replace(clock, overhead=self._settings.overhead_ms)
        if clock or has_a_limit:
            limits = {name: value for name, value in limits.items() if value}
        if not limits:
            return clock, NO_LIMITS
        limits = {name: max(value, 0 if name == "movetime" else 1) for name, value in limits.items()}
        if "mate" in limits:
            limits["mate"] = mate_to_plies(limits["mate"], self._table.info)
        return clock, Limits(**limits)

    def _needs_mending(self, fields: Fields, search: Search) -> bool:
        """Stockfish searches for ever on a time of 0, and other engines on a negative or a huge one."""
        clock, limits = search.clock, search.limits
        if isinstance(clock, Times):
            left = movers_times(clock)
            if clock.overhead or max(*left, clock.byoyomi or 0, clock.own_inc or 0) > LONGEST:
                return True
            if min(left) < 1 and not clock.byoyomi:
                return True
        if limits is NO_LIMITS or search.default_movetime:
            return False
        is_changed = any(getattr(limits, name) is not None and fields[name] < 1 for name in _LIMITS)
        return is_changed or (limits.movetime or 0) > LONGEST

    def _check_facts(self, text: str, position: Position) -> None:
        """What a host says of the position in its `go` must not show that it means another game."""
        for word, value in read_fields(text).items():
            if word in self._facts and (amount := number(value)) is not None:
                position.check_fact(self._facts[word], word, amount)


def read_roots(text: str, position: Position) -> dict[str, str] | None:
    """The legal ones of a host's root moves, or None if they are all the legal moves."""
    roots = {}
    for word in dict.fromkeys(text.split()):
        try:
            after = position.play_move(word)
        except Illegal:
            continue
        roots[after.pmn] = after.move
    if not roots:
        raise Illegal(f"none of the moves to search is legal: {quoted(text)}")
    return None if len(roots) == len(position.legal()) else roots


def unbanned(text: str, position: Position) -> dict[str, str] | None:
    """The moves that a host's ban leaves, or None if it bans no legal move."""
    banned, legal = set(text.lower().split()), position.legal()
    roots = {pmn: move for pmn, move in legal.items() if move.lower() not in banned}
    return None if len(roots) == len(legal) else roots
