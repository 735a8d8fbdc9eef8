"""What a legacy engine is asked: the host's clock and limits together, unless that is known to break it.

A `go` is chosen in three steps, each of which only returns a value: the counts, the clock, and the time.
"""

from math import inf

from msgspec import Struct
from msgspec.structs import replace

from bridge.core.beliefs import LIMITS
from bridge.core.clocks import after_spending, as_periods, as_times, planned_share, the_shorter, time_to_flag
from bridge.core.deadlines import OVERRUN
from bridge.core.engine_side import Attempt, Plan, Run
from bridge.core.requests import Search
from bridge.legacy.engine.options import OptionWriter
from bridge.legacy.lines.go import (
    CLOCKS,
    COUNTED,
    Fields,
    clamp,
    fields_of,
    fixed_time,
    has_fixed_time,
    seats,
)
from bridge.legacy.lines.info import mate_from_plies
from bridge.legacy.lines.table import GoWords, Table
from bridge.model import NO_LIMITS, Limits, Periods, Times

_FIRST_STEP = 100
_FIRST_REPORT = 1000
_NEGLIGIBLE = 0.02  # of a clock: a host's `go` that has waited no longer still passes as it came
_CAPPED_SHARE = 0.25  # of its clock, for an engine that may forget the clock beside a cap
_IN_HAND = 250  # before the flag, for an engine that cannot manage a clock, and so may end a time late
_NOTHING = frozenset[str]()
_ON_ITS_CLOCK = Plan(is_on_its_clock=True)


class Go(Struct, frozen=True):
    """What the engine is told, and how the bridge keeps the rest."""

    fields: Fields
    plan: Plan
    time: float = inf  # the longest that the search may take, until the last step has seen to that
    as_it_came: bool = False  # the host's own line is sent, with the `fields` after it


class LimitChooser:
    """Chooses each `go`, under one state of the settings."""

    def __init__(self, table: Table, run: Run, reported: set[str], options: OptionWriter) -> None:
        """`reported` names the limits that the engine's `info` could show."""
        self.settings = settings = run.beliefs.settings
        self._go, self._info, self._run = table.go, table.info, run
        self._reported, self._options = reported, options
        self._deaf = settings.hears_stop == "never"
        self._understood = [name for name in COUNTED if name in settings.limits and getattr(table.go, name)]
        self._ponders = bool(
            table.go.ponder and table.commands.ponderhit and settings.ponders and not self._deaf
        )
        self._keeps_clock = settings.keeps_clock  # beside a cap; None if nobody knows
        if self._keeps_clock is None and (settings.one_limit or run.beliefs.is_stated("one_limit")):
            self._keeps_clock = not settings.one_limit
        # A host of its own dialect may ask it anything but what this very engine is known to break on.
        known = {
            "ponder": not self._ponders,
            "infinite": self._deaf,
            "movetime": settings.movetime is False,
            "two limits": settings.one_limit and not table.profile.get("one_limit"),
        }
        self._breaks_on = {name for name in known if known[name]}
        self._breaks_on |= {*table.profile.get("limits", ())} - {*settings.limits}

    @property
    def words(self) -> GoWords:
        """The words of `go`, with the unit that the engine has been told to count in."""
        in_seconds = self._options.value_of("milliseconds") == "false" and not self.settings.time_unit
        return replace(self._go, time_unit="s") if in_seconds else self._go

    # What a `go` holds beyond the safe subset, which is `movetime` or plain clocks. See `core/beliefs.py`.

    def extras_of(self, go: Go, search: Search) -> frozenset[str]:
        extras = self._extras_in_line(search) if go.as_it_came else self._extras_in_fields(go.fields)
        is_in_doubt = self.settings.clocks == "untried" and not self._run.beliefs.have_gone_well(["clock"])
        return extras | {"clock"} if is_in_doubt and go.plan.is_on_its_clock else extras

    def _extras_in_line(self, search: Search) -> frozenset[str]:
        clock, limits = search.clock, search.limits
        togo = isinstance(clock, Times) and clock.togo
        if clock and limits is NO_LIMITS and not (togo or search.ponder):
            return _NOTHING  # as for nearly every move of a game
        given = {
            name: getattr(limits, name) and not search.default_movetime for name in (*COUNTED, "movetime")
        }
        given |= {"togo": togo, "ponder": search.ponder, "infinite": search.infinite and not search.ponder}
        return self._extras({name for name in given if given[name]}, bool(clock))

    def _extras_in_fields(self, fields: Fields) -> frozenset[str]:
        if fields.keys() <= {*CLOCKS} or fields.keys() == fixed_time(1, self._go).keys():
            return _NOTHING
        names = {"togo" if name == "control" else name for name in fields}
        return self._extras(names & {*LIMITS, "ponder", "movetime"}, "first_time" in fields)

    def _extras(self, names: set[str], has_clock: bool) -> frozenset[str]:
        if len(names & {*COUNTED, "movetime"}) + has_clock > 1:
            names = names | {"two limits"}
        return frozenset(names if self._go.byoyomi else names - {"movetime"})  # not all USI engines have it

    # The host's own `go`.

    def as_it_came(self, attempt: Attempt, now: float) -> Go | None:
        """None if the engine needs another."""
        search, clock = attempt.search, attempt.search.clock
        if self._extras_in_line(search) & self._breaks_on:
            return None
        if clock and not self._may_pass(attempt, clock, now):
            return None
        fields = self._missing_from(clock, search) if self._go.whole_clocks and clock else {}
        movetime = None if search.default_movetime and self._go.bare == "think" else search.limits.movetime
        if search.ponder:
            plan = Plan(ponders=True)
        elif movetime is None:
            plan = _ON_ITS_CLOCK if clock else Plan()
        else:
            plan = Plan(movetime_ends=now + movetime, is_on_its_clock=bool(clock))
        return Go(fields, plan, as_it_came=True)

    def _may_pass(self, attempt: Attempt, clock: Periods | Times, now: float) -> bool:
        if self.settings.clocks not in ("plain", "untried") or self._may_overspend(attempt, clock, now):
            return False
        return attempt.search.ponder or now - attempt.search.received <= _NEGLIGIBLE * time_to_flag(clock)

    def _missing_from(self, clock: Periods | Times, search: Search) -> Fields:
        assert isinstance(clock, Times)
        (_, own_inc), (opp_time, opp_inc) = seats(search.history.tip.first, self._go)
        given = {opp_time: (clock.opp, clock.own), own_inc: (clock.own_inc, 0), opp_inc: (clock.opp_inc, 0)}
        return {name: otherwise for name, (value, otherwise) in given.items() if value is None}

    # A `go` of our own.

    def choose(self, attempt: Attempt, now: float) -> Go:
        search = attempt.search
        if not search.ponder:
            return self._choose(attempt, now)
        if not self._ponders:
            return self._open_ended(Go({}, Plan()), attempt, now)
        fields = self._choose(attempt, now).fields if search.has_an_end else {}
        return Go({"ponder": 1, **fields}, Plan(ponders=True))

    def _choose(self, attempt: Attempt, now: float) -> Go:
        search = attempt.search
        clock = search.clock and after_spending(
            search.clock, 0 if search.ponder else int(now - search.received)
        )
        go = Go({}, Plan()) if search.limits is NO_LIMITS else self._with_counts(attempt, now)
        if clock:
            go = self._with_clock(go, attempt, clock, now)
        return self._with_time(go, attempt, now)

    # Step 1: `depth`, `nodes` and `mate`. Each is sent, or watched in `info`, or turned into time.

    def _with_counts(self, attempt: Attempt, now: float) -> Go:
        search = attempt.search
        counts = {name: value for name in COUNTED if (value := getattr(search.limits, name))}
        sent = self._counts_to_send(search, counts, attempt.stop_at - now)
        unsent = {name: value for name, value in counts.items() if name not in sent}
        watched = {name: value for name, value in unsent.items() if name in self._reported}
        # Only `nodes` has a rate to go by. The others need a time only if nothing else ends the search.
        has_an_end = sent or search.clock or search.limits.movetime is not None
        ends = {
            name: attempt.began + self._time_for(name, value)
            for name, value in unsent.items()
            if name == "nodes" or not has_an_end
        }
        measured_by = min((ends[name] for name in ends if name in watched), default=inf)
        time = min((ends[name] - now for name in ends if name not in watched), default=inf)
        plan = Plan(
            watched=Limits(**watched) if watched else None,
            measured_by=max(measured_by, attempt.began + _FIRST_REPORT),
            unkept=tuple(name for name in unsent if self._deaf or name not in watched),
        )
        fields = {name: counts[name] for name in sent}
        if "mate" in fields:
            fields["mate"] = mate_from_plies(fields["mate"], self._info)
        return Go(fields, plan, min(time, self._movetime(attempt, now)))

    def _counts_to_send(self, search: Search, counts: dict[str, int], room: float) -> list[str]:
        understood: list[str] = [name for name in counts if name in self._understood]
        if not self._takes_one_limit(search):
            return understood
        is_untimed = search.limits.movetime is None or self._is_stopped_at_a_cap(search)
        # A cap must be exact, so it is the limit to send if `stop` can keep the time.
        if (is_untimed and not search.clock) or (
            search.count_is_a_cap and self.settings.hears_stop == "always"
        ):
            return understood[:1] if self.settings.one_limit else understood
        # Otherwise time is, unless the nodes will surely come first.
        time = min(room, planned_share(search.clock) if search.clock else inf, search.limits.movetime or inf)
        return (
            ["nodes"] if "nodes" in understood and 4 * self._time_for("nodes", counts["nodes"]) < time else []
        )

    def _takes_one_limit(self, search: Search) -> bool:
        drops_its_clock = bool(search.count_is_a_cap and search.clock) and self._keeps_clock is False
        return self.settings.one_limit or drops_its_clock

    def _time_for(self, name: str, count: int) -> float:
        return count * 1000 / self.settings.nodes_per_second if name == "nodes" else self.settings.think_ms

    def _movetime(self, attempt: Attempt, now: float) -> float:
        """What is left of the search's `movetime`. A legacy host's is passed on exactly."""
        movetime = attempt.search.limits.movetime
        if movetime is None:
            return inf
        left = movetime - (now - attempt.began)
        return min(left, self._room(attempt, now)) if self._run.host.hard_movetime else left

    def _room(self, attempt: Attempt, now: float) -> float:
        """The longest time that it can be told. If an idle `stop` kills it, it must end before ours."""
        room = attempt.stop_at - now
        return room if self.settings.idle_stop else max(room - OVERRUN, room / 2)

    def _is_stopped_at_a_cap(self, search: Search) -> bool:
        """Many engines fill any `movetime` that they are told, so a cap would make their moves longer."""
        return search.movetime_is_a_cap and not self._deaf

    # Step 2: the clock. It is sent, or else the bridge plans this move's time.

    def _with_clock(self, go: Go, attempt: Attempt, clock: Periods | Times, now: float) -> Go:
        search = attempt.search
        if go.fields and self._takes_one_limit(search):
            return replace(go, time=min(go.time, planned_share(clock)))
        if self._may_tell_clock(go, attempt, clock, now) and (told := self._clock_fields(clock, search)):
            may_forget_it = go.fields and search.count_is_a_cap and self._keeps_clock is None
            stop_at = now + _CAPPED_SHARE * time_to_flag(clock) if may_forget_it else inf
            return Go(go.fields | told, replace(go.plan, is_on_its_clock=True, stop_at=stop_at), go.time)
        share = attempt.began - now + planned_share(clock)
        room = self._room(attempt, now)
        if self.settings.clocks == "none":
            # It may go on until `stop`. Then its lag is on the clock now, and must be saved for later moves.
            share = max(share - 2 * self._run.beliefs.lag(of_a_movetime=True), share / 8)
            room = max(room - _IN_HAND, room * 3 / 4)
        return replace(go, time=min(go.time, share, room))

    def _may_tell_clock(self, go: Go, attempt: Attempt, clock: Periods | Times, now: float) -> bool:
        search, unstoppable = attempt.search, self.settings.hears_stop != "always"
        if self.settings.clocks == "none" or self._may_overspend(attempt, clock, now):
            return False
        if go.time < inf and not self._takes_movetime_with_clocks(search):
            # It is told the tighter of the two, and is stopped at the other.
            may_fill_it = has_fixed_time(self._go) and not search.movetime_is_a_cap
            if unstoppable or (may_fill_it and go.time <= planned_share(clock)):
                return False
        return not (unstoppable and go.plan.watched)

    def _may_overspend(self, attempt: Attempt, clock: Periods | Times, now: float) -> bool:
        """tiltak and Taktician hear no `stop` under clocks, and can spend more than a short one has."""
        if self.settings.hears_stop == "always":
            return False
        times = as_times(as_periods(clock), has_byoyomi=False)
        return attempt.stop_at - now < times.own / 4 + (times.own_inc or times.byoyomi or 0)

    def _clock_fields(self, clock: Periods | Times, search: Search) -> Fields:
        """None of them, if the dialect or the engine lacks a word that this clock needs."""
        settings, go, tip = self.settings, self._go, search.history.tip
        if isinstance(clock, Periods) or (clock.byoyomi and not go.byoyomi):
            clock = as_times(as_periods(clock, tip.first), bool(go.byoyomi))
            # YaneuraOu keeps more in hand under `byoyomi` than under `movetime`.
            if clock.byoyomi and not clock.own and (settings.movetime or not go.byoyomi):
                return {}
        has_togo = "togo" in settings.limits and (go.togo or go.control)
        if not (go.first_time and go.second_time) or (clock.togo and not has_togo):
            return {}
        if clock.may_be_swapped and (go.by_mover or settings.clocks == "mirrored"):
            clock = the_shorter(clock)
        elif settings.clocks == "mirrored" or not (
            search.history.is_turn_known or clock.may_be_swapped or go.by_mover
        ):
            clock = replace(clock, opp=None)  # so both seats get the mover's
        return fields_of(clock, go, tip, first_moves=tip.first != (settings.clocks == "swapped"))

    # Step 3: the time that is left over from those. It is told, or kept by `stop`, or spent in steps.

    def _with_time(self, go: Go, attempt: Attempt, now: float) -> Go:
        if go.time == inf and go.fields:
            return go  # as for nearly every move of a game
        if not go.fields and (go.time == inf or (self._deaf and go.plan.watched)):
            return self._open_ended(go, attempt, now)
        if self._may_tell_time(go, attempt.search):
            return self._with_movetime(go, attempt.search, now)
        stopped = replace(go, plan=replace(go.plan, stop_at=min(go.plan.stop_at, now + go.time)))
        return stopped if go.fields else self._open_ended(stopped, attempt, now)

    def _may_tell_time(self, go: Go, search: Search) -> bool:
        if go.plan.is_on_its_clock:
            return self._takes_movetime_with_clocks(search)
        if go.fields and (
            self._takes_one_limit(search) or (not search.clock and self._is_stopped_at_a_cap(search))
        ):
            return False
        return has_fixed_time(self._go) or self._deaf

    def _with_movetime(self, go: Go, search: Search, now: float) -> Go:
        if search.default_movetime and self._go.bare == "think":
            # This dialect's engines choose their own time, so a cap is kept by `stop` if it can be.
            if not search.movetime_is_a_cap:
                return go
            if not self._deaf:
                return replace(
                    go, plan=replace(go.plan, stop_at=now + (self.settings.cap.movetime_ms or inf))
                )
        plan = replace(go.plan, movetime_ends=now + go.time)
        if search.clock and self.settings.clocks == "none" and self.settings.idle_stop:
            # It may ignore `movetime` too, and a short clock cannot afford the usual overrun on every move.
            plan = replace(plan, stop_at=now + go.time + min(go.time / 8, OVERRUN))
        told = {"movetime": clamp(go.time)} if self._knows_movetime(search) else fixed_time(go.time, self._go)
        return Go(go.fields | told, plan)

    def _takes_movetime_with_clocks(self, search: Search) -> bool:
        return not (self.settings.one_limit or search.movetime_is_a_cap) and self._knows_movetime(search)

    def _knows_movetime(self, search: Search) -> bool:
        """Where a dialect has `byoyomi`, not every engine has `movetime`."""
        if not self._go.byoyomi or not self._go.movetime:
            return bool(self._go.movetime)
        if self.settings.movetime is None:  # then we trust a host of a dialect that has asked for it
            return bool(
                self._run.host.dialect
                and search.limits.movetime is not None
                and not (search.default_movetime or search.movetime_is_a_cap)
            )
        return self.settings.movetime

    def _open_ended(self, go: Go, attempt: Attempt, now: float) -> Go:
        """A search that only `stop` ends, or for an engine that cannot be stopped, a step of a series."""
        if not self._deaf:
            infinite = self._go.infinite and "infinite" in self.settings.limits
            return Go({"infinite": 1} if infinite else fixed_time(inf, self._go), go.plan)
        step = _FIRST_STEP << attempt.step
        if go.time <= 2 * step:
            return self._with_movetime(Go({}, Plan(unkept=go.plan.unkept), go.time), attempt.search, now)
        plan = replace(go.plan, partial=True, stop_at=now + 2 * step + _FIRST_REPORT)
        return Go(fixed_time(step, self._go), plan)
