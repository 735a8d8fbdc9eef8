"""What a legacy engine is asked: the host's clock and limits together, unless that is known to break it."""

from math import inf

from msgspec.structs import replace

from bridge.core.clocks import after_spending, as_periods, as_times, planned_share, time_to_flag
from bridge.core.engine_side import Attempt, Plan
from bridge.core.requests import Search
from bridge.legacy.engine.options import OptionWriter
from bridge.legacy.lines.go import CLOCKS, COUNTED, Fields, clamp, fields_of, fixed_time, has_fixed_time
from bridge.legacy.lines.info import mate_from_plies
from bridge.legacy.lines.table import GoWords, Table
from bridge.model import NO_LIMITS, Limits, Periods, Times
from bridge.settings.schema import Settings

# What works on every engine: `movetime` or plain clocks, and no reliance on `stop`.
SAFE_SUBSET = {"limits": [], "one_limit": True, "hears_stop": "never", "movetime": False, "ponders": False}
_FIRST_STEP = 100
_FIRST_REPORT = 1000
_NEGLIGIBLE = 0.02  # of a clock: a host's `go` that has waited no longer still passes as it came
_NO_RISK = frozenset[str]()


class LimitChooser:
    """Chooses the fields of each `go`, and plans how the bridge keeps the limits that it leaves out."""

    def __init__(self, table: Table, settings: Settings, reported: set[str], options: OptionWriter) -> None:
        """`reported` names the limits that the engine's `info` could show."""
        self._go, self._info, self._settings = table.go, table.info, settings
        self._reported, self._options = reported, options
        self._deaf = settings.hears_stop == "never"
        self._understood: list[str] = [
            name for name in COUNTED if name in settings.limits and getattr(table.go, name)
        ]
        self._ponders = bool(
            table.go.ponder and table.commands.ponderhit and settings.ponders and not self._deaf
        )
        # A host of its own dialect may ask it anything but what this very engine is known to break on.
        self._breaks_on = {*table.profile.get("limits", ())} - {*settings.limits}
        if not self._ponders:
            self._breaks_on.add("ponder")
        if self._deaf:
            self._breaks_on.add("infinite")
        if table.go.byoyomi and settings.movetime is False:
            self._breaks_on.add("movetime")
        if settings.one_limit and not table.profile.get("one_limit"):
            self._breaks_on.add("two limits")

    @property
    def words(self) -> GoWords:
        """The words of `go`, with the unit that the engine has been told to count in."""
        in_seconds = self._options.value_of("milliseconds") == "false" and not self._settings.time_unit
        return replace(self._go, time_unit="s") if in_seconds else self._go

    def risks_in(self, search: Search) -> frozenset[str]:
        """What a host's own `go` holds beyond the safe subset."""
        clock, limits = search.clock, search.limits
        togo = isinstance(clock, Times) and clock.togo
        if clock and limits is NO_LIMITS and not (togo or search.ponder):
            return _NO_RISK  # as for nearly every move of a game
        names = {
            name for name in (*COUNTED, "movetime") if getattr(limits, name) and not search.default_movetime
        }
        held = {"two limits": len(names) + bool(clock) > 1, "togo": togo, "ponder": search.ponder}
        held["infinite"] = search.infinite and not search.ponder
        names |= {name for name in held if held[name]}
        return frozenset(names if self._go.byoyomi else names - {"movetime"})

    def risks_of(self, fields: Fields) -> frozenset[str]:
        """The same for fields that we have chosen."""
        is_safe = fields.keys() <= {*CLOCKS} or fields.keys() == fixed_time(1, self._go).keys()
        return _NO_RISK if is_safe else frozenset(fields)

    def as_it_came(self, attempt: Attempt, risks: frozenset[str], now: float) -> Plan | None:
        """The plan for the host's own `go`. None if the engine needs another."""
        search, clock = attempt.search, attempt.search.clock
        if risks & self._breaks_on:
            return None
        if clock and (self._settings.clocks != "plain" or self._may_overspend(attempt, clock, now)):
            return None
        if search.ponder:
            return Plan(ponders=True)
        if clock and now - search.received > _NEGLIGIBLE * time_to_flag(clock):
            return None
        if search.limits.movetime is None or (search.default_movetime and self._go.bare == "think"):
            return Plan()
        return Plan(movetime_ends=now + search.limits.movetime)

    def choose(self, attempt: Attempt, now: float) -> tuple[Fields, Plan]:
        search = attempt.search
        if not search.ponder:
            return self._choose(attempt, now)
        if not self._ponders:
            return self._open_ended(attempt, Plan(), inf, now)
        fields = self._choose(attempt, now)[0] if search.clock or search.limits != NO_LIMITS else {}
        return {"ponder": 1, **fields}, Plan(ponders=True)

    def _choose(self, attempt: Attempt, now: float) -> tuple[Fields, Plan]:
        search, plan = attempt.search, Plan()
        clock = search.clock and after_spending(
            search.clock, 0 if search.ponder else int(now - search.received)
        )
        if clock and search.limits is NO_LIMITS and (told := self._clocks(attempt, clock, inf, plan, now)):
            return told, plan  # as for nearly every move of a game
        counts = {name: value for name in COUNTED if (value := getattr(search.limits, name))}
        sent = self._counts_to_send(search, counts, attempt.stop_at - now) if counts else []
        unsent = {name: value for name, value in counts.items() if name not in sent}
        movetime = min(self._movetime(attempt, now), self._watch(attempt, unsent, bool(sent), plan, now))
        fields = {name: self._count(name, counts[name]) for name in sent}

        if sent and (self._settings.one_limit or (not clock and self._is_stopped_at_a_cap(search))):
            plan.stop_at = now + min(movetime, planned_share(clock) if clock else inf)
            return fields, plan
        if clock:
            told = self._clocks(attempt, clock, movetime, plan, now)
            fields |= told
            if told and not self._takes_movetime_with_clocks(search):
                plan.stop_at = now + movetime
                return fields, plan
            if not told:
                movetime = min(movetime, attempt.began - now + planned_share(clock), attempt.stop_at - now)
        if not fields and (movetime == inf or (self._deaf and plan.watched)):
            return self._open_ended(attempt, plan, movetime, now)
        if movetime < inf and not has_fixed_time(self._go) and not self._deaf:
            plan.stop_at = now + movetime
            return (fields, plan) if fields else self._open_ended(attempt, plan, movetime, now)
        if movetime < inf:
            return self._with_movetime(search, fields, movetime, plan, now)
        return fields, plan

    def _movetime(self, attempt: Attempt, now: float) -> float:
        """What is left of the search's `movetime`. A legacy host's is passed on exactly."""
        movetime = attempt.search.limits.movetime
        if movetime is None:
            return inf
        left = movetime - (now - attempt.began)
        return min(left, attempt.stop_at - now) if self._options.host.hard_movetime else left

    def _is_stopped_at_a_cap(self, search: Search) -> bool:
        """Many engines fill any `movetime` that they are told, so a cap would make their moves longer."""
        return search.movetime_is_a_cap and not self._deaf

    def _counts_to_send(self, search: Search, counts: dict[str, int], room: float) -> list[str]:
        settings = self._settings
        understood: list[str] = [name for name in counts if name in self._understood]
        if not settings.one_limit:
            return understood
        if not search.clock and (search.limits.movetime is None or self._is_stopped_at_a_cap(search)):
            return understood[:1]
        # Time is the limit to send, unless the nodes will surely come first.
        time = min(room, planned_share(search.clock) if search.clock else inf, search.limits.movetime or inf)
        soon = "nodes" in understood and 4 * counts["nodes"] * 1000 / settings.nodes_per_second < time
        return ["nodes"] if soon else []

    def _count(self, name: str, value: int) -> int:
        return mate_from_plies(value, self._info) if name == "mate" else value

    def _watch(
        self, attempt: Attempt, unsent: dict[str, int], any_sent: bool, plan: Plan, now: float
    ) -> float:
        """Plan for the limits that are not sent. Gives the time that stands for any unwatchable one."""
        if not unsent:
            return inf
        search, settings, movetime = attempt.search, self._settings, inf
        watched = {name: value for name, value in unsent.items() if name in self._reported}
        plan.watched = Limits(**watched) if watched else None
        bounded = any_sent or search.clock or search.limits.movetime is not None
        for name, value in unsent.items():
            # Only `nodes` has a rate to go by. The others matter if nothing else ends the search.
            if name != "nodes" and bounded:
                continue
            ends = attempt.began + (
                value * 1000 / settings.nodes_per_second if name == "nodes" else settings.think_ms
            )
            if name in watched:
                plan.measured_by = min(plan.measured_by, max(ends, attempt.began + _FIRST_REPORT))
            else:
                movetime = min(movetime, ends - now)
        return movetime

    def _clocks(
        self, attempt: Attempt, clock: Periods | Times, movetime: float, plan: Plan, now: float
    ) -> Fields:
        """The clock's fields, or none if the bridge must plan the move."""
        settings, go, tip = self._settings, self._go, attempt.search.history.tip
        unstoppable = settings.hears_stop != "always"
        # One that cannot take both is told the tighter of clock and `movetime`, and is stopped at the other.
        takes_only_one = movetime < inf and not self._takes_movetime_with_clocks(attempt.search)
        may_fill_it = has_fixed_time(go) and not attempt.search.movetime_is_a_cap
        if takes_only_one and (unstoppable or (may_fill_it and movetime <= planned_share(clock))):
            return {}
        if (unstoppable and plan.watched) or self._may_overspend(attempt, clock, now):
            return {}
        if isinstance(clock, Periods) or (clock.byoyomi and not go.byoyomi):
            clock = as_times(as_periods(clock, tip.first), bool(go.byoyomi))
            # YaneuraOu keeps more in hand under `byoyomi` than under `movetime`.
            if clock.byoyomi and not clock.own and (settings.movetime or not go.byoyomi):
                return {}
        has_togo = "togo" in settings.limits and (go.togo or go.control)
        if not (go.first_time and go.second_time) or (clock.togo and not has_togo):
            return {}
        if settings.clocks == "mirrored":
            clock = replace(clock, opp=None)
        return fields_of(clock, go, tip, first_moves=tip.first != (settings.clocks == "swapped"))

    def _may_overspend(self, attempt: Attempt, clock: Periods | Times, now: float) -> bool:
        """tiltak and Taktician hear no `stop` under clocks, and can spend more than a short one has."""
        if self._settings.hears_stop == "always":
            return False
        times = as_times(as_periods(clock), has_byoyomi=False)
        return attempt.stop_at - now < times.own / 4 + (times.own_inc or times.byoyomi or 0)

    def _with_movetime(
        self, search: Search, fields: Fields, movetime: float, plan: Plan, now: float
    ) -> tuple[Fields, Plan]:
        if search.default_movetime and self._go.bare == "think":
            # This dialect's engines choose their own time, so a cap is kept by `stop` if it can be.
            if not search.movetime_is_a_cap:
                return fields, plan
            if not self._deaf:
                plan.stop_at = now + (self._settings.cap.movetime_ms or inf)
                return fields, plan
        plan.movetime_ends = now + movetime
        if self._knows_movetime(search):
            return {**fields, "movetime": clamp(movetime)}, plan
        return fields | fixed_time(movetime, self._go), plan

    def _takes_movetime_with_clocks(self, search: Search) -> bool:
        return not (self._settings.one_limit or search.movetime_is_a_cap) and self._knows_movetime(search)

    def _knows_movetime(self, search: Search) -> bool:
        """Where a dialect has `byoyomi`, not every engine has `movetime`."""
        if not self._go.byoyomi or not self._go.movetime:
            return bool(self._go.movetime)
        if self._settings.movetime is None:  # then we trust a host of a dialect that has asked for it
            return bool(
                self._options.host.dialect
                and search.limits.movetime is not None
                and not (search.default_movetime or search.movetime_is_a_cap)
            )
        return self._settings.movetime

    def _open_ended(self, attempt: Attempt, plan: Plan, movetime: float, now: float) -> tuple[Fields, Plan]:
        """A search that only `stop` ends, or for an engine that cannot be stopped, a step of a series."""
        if not self._deaf:
            infinite = self._go.infinite and "infinite" in self._settings.limits
            return {"infinite": 1} if infinite else fixed_time(inf, self._go), plan
        step = _FIRST_STEP << attempt.step
        if movetime <= 2 * step:
            return self._with_movetime(attempt.search, {}, movetime, Plan(), now)
        plan.partial, plan.stop_at = True, now + 2 * step + _FIRST_REPORT
        return fixed_time(step, self._go), plan
