"""Checking on an engine that owes an answer. It is alive while it prints, answers a probe, or uses CPU time.

`waits.py` has the times allowed. This module compares them with the engine's signs of life.
"""

from enum import Enum, auto

from bridge.core.beliefs import Beliefs
from bridge.core.engine_side import EngineSide
from bridge.core.job import Job
from bridge.core.signs import Signs
from bridge.core.waits import Situation, Wait, least

_SHORTEST_INTERVAL, _LONGEST_INTERVAL = 60, 1000
_LONGEST_ITERATION = 5  # times as long as all the earlier ones together
_SEARCHES = (Wait.SEARCH, Wait.SECOND_TRY, Wait.UNSEEN_SEARCH)


class Verdict(Enum):
    """What a check shows."""

    ALIVE = auto()  # or not yet known to be otherwise
    IDLE = auto()  # silent, and using no CPU time: worth a probe
    LIFELESS = auto()  # past the time in that column of the table
    OVERDUE = auto()  # past the time in the column `in_all`
    IGNORED_GO = auto()  # past the time in the column `idle`
    SOLVED = auto()  # it seems to have finished a search that only `stop` ends


class Watch:
    """Follows one process through one wait. Its CPU time is read only while it is silent."""

    def __init__(self, engine: EngineSide, beliefs: Beliefs, now: float) -> None:
        self.since = now  # when the engine was asked, or told to stop
        self._engine, self._beliefs, self._signs = engine, beliefs, Signs(engine.link, now)
        self._checked_at = now
        self._loading_at = now  # the last check at which it may have been loading, and so could not stop
        self._lifeless_checks = 0  # in a row

    @property
    def has_used_cpu(self) -> bool:
        """Whether it has been seen using CPU time."""
        return self._signs.has_used_cpu

    @property
    def saw_no_life(self) -> bool:
        """Whether it has never used CPU time, and has of late been silent even when probed."""
        return self._lifeless_checks > 1 and not self.has_used_cpu

    def stopped(self, now: float) -> None:
        self.since = now

    def may_be_loading(self, now: float) -> None:
        self._loading_at = now

    def next_check(self, wait: Wait, situation: Situation) -> float:
        after_an_interval = max(self._checked_at, self.since) + _interval(wait, situation)
        return min(after_an_interval, self._overdue_at(wait, situation))

    def _overdue_at(self, wait: Wait, situation: Situation) -> float:
        allowed = least(wait.value.in_all, situation)
        if wait is Wait.LATE_MOVE_IN_THE_WAY:  # the time in which it was loading is not held against it
            return min(max(self.since, self._loading_at) + allowed, self.since + situation.settings.ready_ms)
        return self.since + allowed

    def check(self, now: float, wait: Wait, situation: Situation, job: Job | None) -> Verdict:
        searching, round_trip = job if wait in _SEARCHES else None, self._beliefs.round_trip
        is_idle = self._signs.is_idle(now, _usual_silence(wait, situation, searching))
        is_lifeless = is_idle and self._engine.link.heard_at < self._checked_at
        self._checked_at, self._lifeless_checks = now, self._lifeless_checks + 1 if is_lifeless else 0
        if now >= self._overdue_at(wait, situation):
            return Verdict.OVERDUE
        if searching and searching.awaits_a_limit and self._has_finished(now, is_idle):
            return Verdict.SOLVED
        if not is_idle:
            return Verdict.ALIVE
        if now >= max(self._signs.last_at, self.since) + least(wait.value.lifeless, situation) + round_trip:
            # A USI engine that has solved its position waits idly for `stop`, and cannot be probed.
            may_wait_for_stop = searching and searching.search.infinite and not situation.hears_probes
            return Verdict.SOLVED if may_wait_for_stop else Verdict.LIFELESS
        if now >= self.since + least(wait.value.idle, situation) + round_trip and self._may_have_ignored_go:
            return Verdict.IGNORED_GO
        return Verdict.IDLE

    def _has_finished(self, now: float, is_idle: bool) -> bool:
        """It has stopped working, or has long been silent: Stockfish waits for `stop` in a busy loop."""
        if is_idle and self.has_used_cpu and self._beliefs.sign_of_life == "cpu":
            return True
        heard_at = self._engine.link.heard_at
        return now - heard_at > _LONGEST_ITERATION * max(heard_at - self.since, _LONGEST_INTERVAL)

    @property
    def _may_have_ignored_go(self) -> bool:
        """A remote engine is suspected too. One that is known to search with no CPU time here is not."""
        searches_unseen = self._beliefs.settings.sign_of_life != "cpu"
        return not (self.has_used_cpu or searches_unseen) and self._engine.may_have_ignored_go()


def _interval(wait: Wait, situation: Situation) -> float:
    """It takes one check to read the CPU time, one to see it stand still, and then a probe needs time."""
    row = Wait.SEARCH if wait in _SEARCHES else wait  # every search is checked as often as the first try
    return min(max(least(row.value.lifeless, situation) / 4, _SHORTEST_INTERVAL), _LONGEST_INTERVAL)


def _usual_silence(wait: Wait, situation: Situation, searching: Job | None) -> float:
    """A silence so short is no reason to read the CPU time."""
    usual = _interval(wait, situation) / 2
    if searching and searching.reports.has_favoured_a_move and not searching.awaits_a_limit:
        return max(usual, least(wait.value.lifeless, situation) / 8)  # iterations take seconds
    return usual
