"""One search of the host's, through however many tries and steps the engine needs for it."""

from math import inf

from msgspec import Struct
from msgspec.structs import replace

from bridge.core.analysis import Analysis
from bridge.core.budget import Budget
from bridge.core.engine_side import Answer, Plan
from bridge.model import Done, Info, Note, Search

INFO_INTERVAL = 100
_QUIET = 1000
_FAIR_CHANCE = 50  # a search shorter than this says nothing about the engine
_RUSHED = 1000  # with less time, even a sound engine may find no move
_LAST_STEP = 14  # of a series of doubling times, which by then is half an hour long


class Job(Struct):
    search: Search
    budget: Budget
    analysis: Analysis
    next_info: float
    plan: Plan | None = None  # None until the engine has been asked
    step: int = 0
    result: Done | None = None  # the latest partial answer, or one that an infinite search holds
    finished: bool = False  # the engine has nothing more to do for it
    cancelled: bool = False
    retried: bool = False  # the engine has failed during it
    complaint: str | None = None

    @property
    def fair(self) -> bool:
        """Whether the engine can be blamed for giving nothing."""
        return not self.cancelled and self.budget.answer - self.search.received >= _FAIR_CHANCE

    @property
    def may_wait(self) -> bool:
        """Whether its time can stand still while the engine is set up."""
        return self.search.patient and not self.plan and not self.cancelled

    def ran_out(self, answer: Answer, now: float) -> bool:
        """Whether the engine has no move only because its time ended in its first iteration."""
        if answer.move != "" or self.analysis.thought:
            return False
        return (now - self.search.received if self.cancelled else self.budget.answer - now) < _RUSHED

    def stalls_at(self, plan: Plan, now: float) -> float:
        """When to stop waiting for a watched limit, if the engine says no more after `now`.

        In a position that it has solved, an engine falls silent short of any limit and waits for `stop`.
        """
        return plan.stop_at if plan.stop_at < inf else now + max(_QUIET, 3 * (now - self.search.received))

    def take(self, done: Done, plan: Plan, now: float) -> bool:
        """Take in an answer of the engine's. True if it is the host's answer, and due now."""
        self.result, self.step = done, self.step + 1
        self.finished = not plan.partial or self._series_is_over(plan, now)
        return self.cancelled or (self.finished and not self.search.infinite)

    def _series_is_over(self, plan: Plan, now: float) -> bool:
        analysis = self.analysis
        if self.step > _LAST_STEP or analysis.exact_mate():
            return True
        if not plan.watched:
            return False
        never_reported = now >= plan.expected_by and not analysis.measures(plan.watched)
        return never_reported or analysis.reached(plan.watched)

    def news(self, now: float) -> list[Info | Note]:
        """What the host has not yet been told."""
        analysis = self.analysis
        news: list[Info | Note] = [Note(analysis.text)] if analysis.text else []
        self.next_info, analysis.text = now + INFO_INTERVAL, None
        if self.result and self.result.info:
            news.append(replace(self.result.info, elapsed=int(now - self.search.received)))
        elif analysis.changed:
            news.append(analysis.info(now))
        return news
