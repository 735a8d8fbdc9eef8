"""The `go` line: chosen and written for an engine, and read from a host."""

from math import inf

from bridge.core.budget import Budget
from bridge.core.engine_side import Plan
from bridge.errors import Illegal, Invalid, quoted
from bridge.games.base import Position
from bridge.legacy import clocks
from bridge.legacy.dialect import fill, key, number, read_fields
from bridge.legacy.info import mate_from_plies, mate_to_plies
from bridge.model import NO_LIMITS, Limits, Search
from bridge.settings.schema import Settings
from bridge.settings.table import Table

_COUNTED = ("depth", "nodes", "mate")
_NUMBERS = (*clocks.TIMES, "togo", "control", *_COUNTED)
_ORDER = (*clocks.TIMES[:5], "togo", "control", "movetime", *_COUNTED)
_FIRST_STEP = 100


def choose(
    search: Search,
    budget: Budget,
    step: int,
    now: float,
    table: Table,
    settings: Settings,
    reported: set[str],
) -> tuple[dict[str, int], Plan]:
    """One kind of limit for the engine, and the plan for enforcing the others. No field means infinite.

    `reported` names the limits that the engine's `info` could show.
    """
    go, clock, limits = table.go, search.clock, search.limits
    plan = Plan()
    share, patience, think = budget.share, budget.patience, budget.think
    counted = (
        {name: value for name in _COUNTED if (value := getattr(limits, name))}
        if limits is not NO_LIMITS
        else {}
    )
    hears = settings.hears_stop != "never"
    understood = (name for name in counted if name in settings.limits and getattr(go, name))
    sent = next(understood, None) if counted and (hears or think == inf) else None

    watched = {}
    for name, value in counted.items():
        if name == sent:
            continue
        as_time = search.received + (
            value * 1000 / settings.nodes_per_second if name == "nodes" else settings.think_ms
        )
        if name in reported:
            watched[name] = value
        # Without another end to the search, or with a rate to go by, the limit becomes time.
        if name == "nodes" or (think == inf and not sent):
            if name in reported:
                plan.expected_by = min(plan.expected_by, max(as_time, now + _FIRST_STEP * 10))
            else:
                share, patience, think = (min(moment, as_time) for moment in (share, patience, think))
    if watched:
        plan.watched = Limits(**watched)

    if sent:
        plan.stop_at = share
        value = counted[sent]
        return {
            sent: min(mate_from_plies(value, table.info) if sent == "mate" else value, clocks.LONGEST)
        }, plan
    if clock:
        # Engines overspend raw clocks, so one that will not hear `stop` gets them only with room to spare.
        roomy = think - now > clocks.time_left(clock, clock.own) / 4 + clock.own.inc
        position, waited = search.history.tip, now - search.received
        if (settings.hears_stop == "always" or roomy) and (
            fields := clocks.to_legacy(
                clock, position, go, "togo" in settings.limits, settings.swapped_clocks, waited
            )
        ):
            plan.stop_at = patience
            return fields, plan
    if share < inf:
        # After a restart the share may be gone, though the clock is not.
        plan.stop_at = max(share, min(think, now + (share - search.received) / 2))
        return clocks.fixed_time(plan.stop_at - now, go), plan
    if hears:
        return {} if go.infinite and "infinite" in settings.limits else clocks.fixed_time(inf, go), plan
    plan.partial = True
    return clocks.fixed_time(_FIRST_STEP << step, go), plan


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
