"""What a legacy engine is asked: the host's clock and limits together, unless that is known to break it."""

from math import inf

from bridge.core.engine_side import Experience, Plan, Turn
from bridge.core.time_policy import clock_at, one_period, overrun, planned_share
from bridge.legacy import clocks
from bridge.legacy.go import COUNTED
from bridge.legacy.info import mate_from_plies
from bridge.model import NO_LIMITS, Clock, Limits, Search
from bridge.settings.schema import Settings
from bridge.settings.table import Table

# What works on every engine: `movetime` or plain clocks, and no reliance on `stop`.
SAFE_SUBSET = {"limits": [], "one_limit": True, "hears_stop": "never", "movetime": False, "ponders": False}
_FIRST_STEP = 100
_FIRST_REPORT = 1000
_MISSED_FLAGS = 2  # a busy machine can cause one

Fields = dict[str, int]


def is_safe(fields: Fields, table: Table) -> bool:
    """Whether a `go` is within the safe subset."""
    fixed = clocks.fixed_time(1, table.go).keys()
    return fields.keys() == fixed or fields.keys() <= set(clocks.TIMES) - {"movetime"}


class LimitChooser:
    """Chooses the fields of each `go`, and plans how the bridge keeps the limits that it leaves out."""

    def __init__(self, table: Table, settings: Settings, reported: set[str], experience: Experience) -> None:
        """`reported` names the limits that the engine's `info` could show."""
        self._go, self._info, self._settings = table.go, table.info, settings
        self._reported, self._experience = reported, experience
        self._deaf = settings.hears_stop == "never"
        self._understood: list[str] = [
            name for name in COUNTED if name in settings.limits and getattr(table.go, name)
        ]
        is_restricted = settings.one_limit or self._deaf or table.go.by_mover
        self._passed_on = () if is_restricted else (*clocks.TIMES, *self._understood)
        self._ponders = bool(
            table.go.ponder and table.commands.ponderhit and settings.ponders and not self._deaf
        )

    def choose(self, turn: Turn, now: float) -> tuple[Fields, Plan]:
        search = turn.search
        if not search.ponder:
            fields, plan = self._choose(turn, now)
        elif self._ponders:
            fields = {} if search.infinite and not search.given else self._choose(turn, now)[0]
            fields, plan = {"ponder": 1, **fields}, Plan(ponders=True)
        else:
            return self._open_ended(turn, Plan(), inf, now)
        if search.others:
            fields = {
                name: value for name, value in search.others.items() if name in self._passed_on
            } | fields
        return fields, plan

    def _choose(self, turn: Turn, now: float) -> tuple[Fields, Plan]:
        search, plan = turn.search, Plan()
        clock = clock_at(search, now)
        if clock and search.limits is NO_LIMITS and (told := self._clocks(turn, clock, inf, plan, now)):
            return told, plan  # as for nearly every move of a game
        counts = {name: value for name in COUNTED if (value := getattr(search.limits, name))}
        sent = self._counts_to_send(search, counts, turn.stop_at - now) if counts else []
        unsent = {name: value for name, value in counts.items() if name not in sent}
        movetime = min(self._movetime(turn, now), self._watch(turn, unsent, bool(sent), plan, now))
        fields = {name: self._count(name, counts[name]) for name in sent}

        if sent and self._settings.one_limit:
            plan.stop_at = now + min(movetime, planned_share(clock) if clock else inf)
            return fields, plan
        if clock:
            told = self._clocks(turn, clock, movetime, plan, now)
            fields |= told
            if told and not self._takes_movetime_with_clocks(search):
                plan.stop_at = now + movetime
                return fields, plan
            if not told:
                movetime = min(movetime, turn.began - now + planned_share(clock), turn.stop_at - now)
        if not fields and (movetime == inf or (self._deaf and plan.watched)):
            return self._open_ended(turn, plan, movetime, now)
        if movetime < inf and not clocks.has_fixed_time(self._go) and not self._deaf:
            plan.stop_at = now + movetime
            return (fields, plan) if fields else self._open_ended(turn, plan, movetime, now)
        if movetime < inf:
            return self._with_movetime(search, fields, movetime, plan, now)
        return fields, plan

    def _movetime(self, turn: Turn, now: float) -> float:
        """What is left of the search's `movetime`. A legacy host's is passed on exactly."""
        movetime = turn.search.limits.movetime
        if movetime is None:
            return inf
        if turn.hard_movetime:
            return min(movetime, turn.stop_at - now)
        return movetime - (now - turn.began)

    def _counts_to_send(self, search: Search, counts: dict[str, int], room: float) -> list[str]:
        settings = self._settings
        understood: list[str] = [name for name in counts if name in self._understood]
        if not settings.one_limit:
            return understood
        if not search.clock and search.limits.movetime is None:
            return understood[:1]
        # Time is the limit to send, unless the nodes will surely come first.
        time = min(room, planned_share(search.clock) if search.clock else inf, search.limits.movetime or inf)
        soon = "nodes" in understood and 4 * counts["nodes"] * 1000 / settings.nodes_per_second < time
        return ["nodes"] if soon else []

    def _count(self, name: str, value: int) -> int:
        return mate_from_plies(value, self._info) if name == "mate" else value

    def _watch(self, turn: Turn, unsent: dict[str, int], any_sent: bool, plan: Plan, now: float) -> float:
        """Plan for the limits that are not sent. Gives the time that stands for any unwatchable one."""
        if not unsent:
            return inf
        search, settings, movetime = turn.search, self._settings, inf
        watched = {name: value for name, value in unsent.items() if name in self._reported}
        plan.watched = Limits(**watched) if watched else None
        bounded = any_sent or search.clock or search.limits.movetime is not None
        for name, value in unsent.items():
            # Only `nodes` has a rate to go by. The others matter if nothing else ends the search.
            if name != "nodes" and bounded:
                continue
            ends = turn.began + (
                value * 1000 / settings.nodes_per_second if name == "nodes" else settings.think_ms
            )
            if name in watched:
                plan.measured_by = min(plan.measured_by, max(ends, turn.began + _FIRST_REPORT))
            else:
                movetime = min(movetime, ends - now)
        return movetime

    def _clocks(self, turn: Turn, clock: Clock, movetime: float, plan: Plan, now: float) -> Fields:
        """The clock's fields, or none if the bridge must plan the move."""
        settings, search = self._settings, turn.search
        unstoppable = settings.hears_stop != "always" or self._experience.missed_flags >= _MISSED_FLAGS
        if movetime < inf and not self._takes_movetime_with_clocks(search):
            # It is told the tighter of the two, and stopped at the other.
            is_tighter = movetime <= planned_share(clock) and clocks.has_fixed_time(self._go)
            if is_tighter or unstoppable:
                return {}
        # Engines overspend raw clocks, so one that will not hear `stop` needs room to spare.
        own = one_period(clock.own)
        is_short = turn.stop_at - now < clocks.time_left(own, own) / 4 + own.inc
        if unstoppable and (is_short or plan.watched):
            return {}
        plan.short_clock = is_short
        return clocks.to_legacy(clock, search, self._go, settings) or {}

    def _with_movetime(
        self, search: Search, fields: Fields, movetime: float, plan: Plan, now: float
    ) -> tuple[Fields, Plan]:
        if search.default_movetime and self._go.bare == "think":
            return fields, plan  # this dialect's engines choose their own time
        plan.stop_at = now + overrun(movetime)
        if self._knows_movetime(search):
            return {**fields, "movetime": clocks.clamp(movetime)}, plan
        return fields | clocks.fixed_time(movetime, self._go), plan

    def _takes_movetime_with_clocks(self, search: Search) -> bool:
        return not self._settings.one_limit and self._knows_movetime(search)

    def _knows_movetime(self, search: Search) -> bool:
        """Where a dialect has `byoyomi`, not every engine has `movetime`."""
        if not self._go.byoyomi or not self._go.movetime:
            return bool(self._go.movetime)
        known = self._settings.movetime
        return "movetime" in search.given if known is None else known

    def _open_ended(self, turn: Turn, plan: Plan, movetime: float, now: float) -> tuple[Fields, Plan]:
        """A search that only `stop` ends, or for an engine that cannot be stopped, a step of a series."""
        if not self._deaf:
            infinite = self._go.infinite and "infinite" in self._settings.limits
            return {"infinite": 1} if infinite else clocks.fixed_time(inf, self._go), plan
        step = _FIRST_STEP << turn.step
        if movetime <= 2 * step:
            return self._with_movetime(turn.search, {}, movetime, Plan(), now)
        plan.partial, plan.stop_at = True, now + 2 * step + _FIRST_REPORT
        return clocks.fixed_time(step, self._go), plan
