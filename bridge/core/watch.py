"""Waiting for an engine. It is alive while it prints, answers a probe, or uses CPU time."""

from enum import Enum, auto
from math import inf

from bridge.core.clocks import planned_share
from bridge.core.engine_side import EngineSide, Readiness
from bridge.core.job import Job
from bridge.core.restart_policy import RestartPolicy, silence_on_clock
from bridge.core.signs import Signs
from bridge.core.states import AT_WORK, State

_SHORTEST_LOOK, _LONGEST_LOOK = 60, 1000
_GO_IGNORED_AFTER = 10_000  # in silence, with no CPU time, on a kind of `go` that has never worked
_GO_REFUSED_AFTER = 5000  # the same, after an error
_STOP_IGNORED_AFTER = 400
_SILENCE_AFTER_QUIT = 3000
_HALT_FACTOR = 5  # no iteration takes this many times as long as all the earlier ones


class Verdict(Enum):
    """What a look at the engine shows."""

    ALIVE = auto()  # or not yet known to be otherwise
    IDLE = auto()  # silent, and using no CPU time: worth a probe
    DEAD = auto()  # no sign of life for too long
    SOLVED = auto()  # it has come to a halt, and may only be waiting for `stop`
    IGNORED_GO = auto()  # it answers probes, and has not taken up its search


class Watch:
    """Follows one process through one wait. Its CPU time is read only while it is silent."""

    def __init__(self, engine: EngineSide, policy: RestartPolicy, now: float, readiness: Readiness) -> None:
        self.since = now  # moved on when the engine is told to stop
        self.loading_at = now  # the last look at which it may have been loading, and so could not stop
        self.signs = Signs(engine.link, now)
        self._engine, self._policy, self.readiness = engine, policy, readiness
        self._looked_at = now
        self._lifeless_looks = 0  # in a row

    def next_look(self, state: State, job: Job | None) -> float:
        return max(self._looked_at, self.since) + self._interval(state, job)

    def look(self, now: float, state: State, job: Job | None) -> Verdict:
        idle = self.signs.is_idle(now, self._usual_silence(state, job))
        last_look, self._looked_at = self._looked_at, now
        searching = job if state is State.SEARCHING else None
        has_stopped_working = idle and self.signs.has_worked and not self._policy.distance.is_remote
        has_halted = has_stopped_working or self._has_long_been_silent(now)
        if searching and searching.awaits_a_limit and has_halted:
            return Verdict.SOLVED
        heard_at = self._engine.link.heard_at
        self._lifeless_looks = self._lifeless_looks + 1 if idle and heard_at < last_look else 0
        if not idle:
            return Verdict.ALIVE
        allowed = self._silence_allowed(state, job) + self._policy.distance.round_trip
        if now >= max(self.signs.last_at, self.since) + allowed:
            unprobed = searching and searching.search.infinite and not self._engine.hears_probes
            return Verdict.SOLVED if unprobed else Verdict.DEAD
        if job and state in AT_WORK and self._has_ignored_go(now, state, job):
            return Verdict.IGNORED_GO
        return Verdict.IDLE

    @property
    def saw_no_life(self) -> bool:
        """Whether it has never used CPU time, and has of late been silent even when probed."""
        return not self.signs.has_worked and self._lifeless_looks > 1

    def _has_long_been_silent(self, now: float) -> bool:
        """Stockfish waits for `stop` in a busy loop when it has solved a position under `go infinite`."""
        heard_at = self._engine.link.heard_at
        return now - heard_at > _HALT_FACTOR * max(heard_at - self.since, _LONGEST_LOOK)

    def _interval(self, state: State, job: Job | None) -> float:
        # It takes one look to read the CPU time, one to see it stand still, and then a probe needs time.
        engine = self._engine
        if job and state is State.SEARCHING:  # a second try is looked at as often as the first
            on_clock = silence_on_clock(job.clock_ms, engine.hears_probes)
            allowed = min(on_clock, engine.settings.ready_ms, engine.silence_ms)
        else:
            allowed = self._silence_allowed(state, job)
        return min(max(allowed / 4, _SHORTEST_LOOK), _LONGEST_LOOK)

    def _usual_silence(self, state: State, job: Job | None) -> float:
        """A silence so short is no reason to read the CPU time."""
        usual = self._interval(state, job) / 2
        if job and state is State.SEARCHING and job.reports.has_thought and not job.awaits_a_limit:
            return max(usual, self._silence_allowed(state, job) / 8)  # iterations take seconds
        return usual

    def _silence_allowed(self, state: State, job: Job | None) -> float:
        engine, policy = self._engine, self._policy
        if self.readiness is Readiness.EXIT:
            return _SILENCE_AFTER_QUIT
        first_load = self.readiness is not Readiness.WAIT and not policy.is_first_restart
        clock_ms = job.clock_ms if job and not first_load else inf
        allowed = policy.silence_allowed(state, engine.settings, clock_ms, engine.hears_probes)
        return min(allowed, engine.silence_ms) if state in AT_WORK else allowed

    def _has_ignored_go(self, now: float, state: State, job: Job) -> bool:
        engine = self._engine
        if self.signs.has_worked or engine.experience.works_quietly or not engine.may_have_ignored_go():
            return False
        if state is State.STOPPING:
            return now >= self.since + _STOP_IGNORED_AFTER + self._policy.distance.round_trip
        search, complained = job.search, engine.last_error
        wait: float = max(_GO_REFUSED_AFTER if complained else _GO_IGNORED_AFTER, search.limits.movetime or 0)
        if search.clock:
            wait = min(wait, job.clock_ms / 4)
            if not complained:  # the last move before a control may take all the time
                wait = max(wait, planned_share(search.clock))
        return not search.infinite and now >= self.since + wait
