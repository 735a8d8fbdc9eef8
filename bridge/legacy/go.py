"""The `go` line: chosen and written for an engine, and read from a host."""

from math import inf

from bridge.core.budget import Budget
from bridge.core.engine_side import Plan
from bridge.errors import Illegal, Invalid, quoted
from bridge.games.base import Position
from bridge.legacy import clocks
from bridge.legacy.dialect import fill, key, number, read_fields
from bridge.legacy.info import mate_from_plies, mate_to_plies
from bridge.model import Limits, Search
from bridge.settings.schema import Settings
from bridge.settings.table import Table

_COUNTED = ("depth", "nodes", "mate")
_NUMBERS = (*clocks.TIMES, "togo", "control", *_COUNTED)
_ORDER = (*clocks.TIMES[:5], "togo", "control", "movetime", *_COUNTED)
_FIRST_STEP = 100
_FIRST_REPORT = 1000


class GoChooser:
    """Picks one kind of limit for an engine, and plans how the bridge enforces the others."""

    def __init__(self, table: Table, settings: Settings, reported: set[str]) -> None:
        """`reported` names the limits that the engine's `info` could show."""
        self._go, self._info, self._settings, self._reported = table.go, table.info, settings, reported
        self._hears = settings.hears_stop != "never"

    def choose(self, search: Search, budget: Budget, step: int, now: float) -> tuple[dict[str, int], Plan]:
        """The fields of the `go`, where none at all means an infinite search."""
        plan = Plan()
        if counted := {name: value for name in _COUNTED if (value := getattr(search.limits, name))}:
            understood = [
                name for name in counted if name in self._settings.limits and getattr(self._go, name)
            ]
            sent = understood[0] if understood and (self._hears or budget.think == inf) else None
            budget = self._watch(search, counted, sent, budget, plan)
            if self._hears:
                plan.expected_by = max(plan.expected_by, now + _FIRST_REPORT)
            if sent:
                plan.stop_at = budget.share
                value = mate_from_plies(counted[sent], self._info) if sent == "mate" else counted[sent]
                return {sent: min(value, clocks.LONGEST)}, plan

        if not self._hears and (budget.share == inf or plan.watched):
            if budget.share - now > 2 * (ms := _FIRST_STEP << step):
                plan.partial, plan.stop_at = True, min(now + 2 * ms + _FIRST_REPORT, budget.think)
                return clocks.fixed_time(ms, self._go), plan
            plan = Plan()
        elif fields := self._clocks(search, budget, plan, now):
            plan.stop_at = budget.patience
            return fields, plan
        if budget.share < inf:
            # After a restart the share may be gone, though the clock is not.
            plan.stop_at = max(budget.share, min(budget.think, now + (budget.share - search.received) / 2))
            return clocks.fixed_time(plan.stop_at - now, self._go), plan
        infinite = self._go.infinite and "infinite" in self._settings.limits
        return {} if infinite else clocks.fixed_time(inf, self._go), plan

    def _watch(
        self, search: Search, counted: dict[str, int], sent: str | None, budget: Budget, plan: Plan
    ) -> Budget:
        """Plan for the limits that are not sent. One that cannot be watched either becomes time."""
        settings = self._settings
        if watched := {
            name: value for name, value in counted.items() if name != sent and name in self._reported
        }:
            plan.watched = Limits(**watched)
        for name, value in counted.items():
            # Only `nodes` has a rate to go by. The others matter if nothing else ends the search.
            if name != sent and (name == "nodes" or (budget.think == inf and not sent)):
                ms = value * 1000 / settings.nodes_per_second if name == "nodes" else settings.think_ms
                if name in watched:
                    plan.expected_by = min(plan.expected_by, search.received + ms)
                else:
                    budget = budget.capped(search.received + ms)
        return budget

    def _clocks(self, search: Search, budget: Budget, plan: Plan, now: float) -> dict[str, int] | None:
        if not (clock := search.clock):
            return None
        # Engines overspend raw clocks, so one that will not hear `stop` gets them only with room to spare.
        roomy = budget.think - now > clocks.time_left(clock, clock.own) / 4 + clock.own.inc
        if not ((roomy and not plan.watched) or self._settings.hears_stop == "always"):
            return None
        return clocks.to_legacy(clock, search.history.tip, self._go, self._settings, now - search.received)


def write(fields: dict[str, int], search: Search, table: Table) -> str:
    go = table.go
    words = [table.commands.go]
    for name in _ORDER:
        if name in fields and (word := getattr(go, name)):
            words += word, clocks.write_time(fields[name], go) if name in clocks.TIMES else str(fields[name])
    if not fields:
        words.append(go.infinite)
    if go.extra:
        facts = search.history.tip.facts()
        words += (f"{word} {fill(value, **facts)}" for word, value in go.extra.items())
    if search.roots:
        words += go.roots, *search.roots.values()  # last, since engines take the rest of the line as moves
    return " ".join(words)


class GoReader:
    def __init__(self, table: Table, settings: Settings) -> None:
        go = table.go
        self._table, self._settings = table, settings
        self.clocks = clocks.ClockReader(go, settings.overhead_ms)
        self._names = {
            key(getattr(go, name)): name for name in (*_NUMBERS, "infinite", "ponder") if getattr(go, name)
        }

    def fields(self, text: str) -> dict[str, int]:
        """The numbers under the table's keys; a flag is 1."""
        fields = {}
        for word, value in read_fields(text).items():
            if name := self._names.get(word):
                unit = clocks.UNIT_MS[self._table.go.time_unit] if name in clocks.TIMES else 1
                amount = number(value, unit) if name in _NUMBERS else 1
                if amount is None:
                    raise Invalid(f"`{word}` needs a number, not {quoted(value)}")
                fields[name] = amount
        return fields

    def limit(self, search: Search, fields: dict[str, int]) -> None:
        """Give a search the clock and limits of these fields."""
        if "infinite" in fields or "ponder" in fields:
            return
        search.clock = self.clocks.read(fields, search.history.tip)
        limits = {name: max(fields[name], 1) for name in _COUNTED if name in fields}
        if "mate" in limits:
            limits["mate"] = mate_to_plies(limits["mate"], self._table.info)
        if "movetime" in fields:
            limits["movetime"] = max(fields["movetime"], 0)
        # A host that gave some time field is waiting for a move, and may never send `stop`.
        if not limits and not search.clock and (fields or self._table.go.bare == "think"):
            limits["movetime"] = self._settings.think_ms
        if limits:
            search.limits = Limits(**limits)


def read_roots(text: str, position: Position) -> dict[str, str] | None:
    """The legal ones of a host's root moves, or None if they are all the legal moves."""
    legal = position.legal()
    known = {move: pmn for pmn, move in legal.items()}
    roots = {}
    for word in dict.fromkeys(text.split()):
        try:
            pmn = known.get(word) or position.play(word).pmn
        except Illegal:
            continue
        roots[pmn] = legal[pmn]
    if not roots:
        raise Illegal(f"none of the moves to search is legal: {quoted(text)}")
    return None if len(roots) == len(legal) else roots
