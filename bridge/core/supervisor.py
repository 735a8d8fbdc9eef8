"""The core: it stands between a host side and an engine side, and keeps the promises.

Invariants:

- The host has at most one search, the `Job`. It ends with exactly one `Done` or `Refusal`, by its
  budget's last moment at the latest, and nothing about it follows.
- The engine is asked one thing at a time. `_advance` alone asks, and only in the phase IDLE.
- THINKING means that the engine works on the current job. A job that ends first leaves it DRAINING:
  its next answer belongs to nobody, and if that does not come soon, the process is replaced.
- Neither side is called back. Each leaves events in a queue, so nothing here is re-entered.
"""

import shlex
from collections import deque
from collections.abc import Callable
from enum import Enum, auto
from math import inf

from bridge.core.analysis import Analysis
from bridge.core.budget import UNLIMITED, budget_for
from bridge.core.engine_side import (
    Answer,
    Complaint,
    EngineSide,
    Event,
    Failure,
    Opened,
    Plan,
    Progress,
    Ready,
    Setup,
)
from bridge.core.host_side import Outcome
from bridge.core.job import INFO_INTERVAL, Job
from bridge.core.offer import offer_to_host
from bridge.core.track_record import TrackRecord
from bridge.errors import BridgeError, Illegal, Refusal
from bridge.games.base import Rules
from bridge.log import Log
from bridge.model import Configured, Description, Done, Note, Search
from bridge.options import Offer, Value
from bridge.settings.adapter import Adapter
from bridge.timers import Timers

_AFTER_COMPLAINT = 1000


class Phase(Enum):
    OPENING = auto()
    IDLE = auto()
    PREPARING = auto()
    THINKING = auto()
    DRAINING = auto()
    SETTLING = auto()


class Core:
    def __init__(self, adapter: Adapter, launch: Callable[[], EngineSide], timers: Timers, log: Log) -> None:
        self.description: Description | None = None
        self.events: deque[Outcome] = deque()
        self.failure: str | None = None
        self.settings = adapter.settings
        self._adapter, self._launch, self._timers, self._log = adapter, launch, timers, log
        self._offer: Offer | None = None
        self._setup = Setup()
        self._configuration: tuple[dict[str, Value], bool] = {}, False
        self._job: Job | None = None
        self._syncing = False
        self._wanted = False  # until then the host may still set options that loading depends on
        self._record = TrackRecord()
        self._suspect = False  # the search being drained got nothing, and is not yet counted
        self._phase = Phase.OPENING
        self._engine: EngineSide | None = None
        self._start()

    # What a host side asks.

    def set_options(self, values: dict[str, Value], debug: bool = False) -> None:
        """They hold from the next `sync` or `search`."""
        assert self._offer
        self._configuration = self._offer.resolve(values), debug or self.settings.debug

    def sync(self, new_game: Rules | None = None) -> None:
        """Get the engine ready now, rather than on the clock. `Configured` follows."""
        if new_game:
            self._setup.rules, self._setup.fresh, self._setup.history = new_game, True, None
        self._setup.options, self._setup.debug = self._configuration
        self._syncing = self._wanted = True
        self._advance()

    def search(self, search: Search) -> None:
        history, setup = search.history, self._setup
        if history.tip.ending:
            self.events.append(Done(None))
            return
        assert self._engine
        budget = budget_for(search, self.settings)
        self._job = Job(search, budget, Analysis(search, self._engine.play), search.received + INFO_INTERVAL)
        self._wanted = True
        if not self._record.repairs:
            self._record.failures = 0  # each search has two tries
        setup.rules, setup.history = history.tip.rules, history
        setup.lines, setup.elo = search.lines, search.elo
        setup.options, setup.debug = self._configuration
        setup.fresh |= search.fresh
        search.fresh = setup.fresh
        if budget.answer <= self._timers.now:
            self._time_up()
            return
        self._timers.at(budget.answer, self._time_up)
        self._advance()

    def stop(self, by: float) -> None:
        """End the search with the best result that can be had by then."""
        if not (job := self._job):
            return
        job.cancelled = True
        if job.result:
            self._finish(job.result)
            return
        self._timers.at(min(by, job.budget.answer), self._time_up)
        if self._phase is Phase.THINKING and self._engine:
            self._engine.stop()

    def abandon(self) -> None:
        """End the search with no result."""
        if self._job:
            self._release()

    def close(self) -> None:
        if self._engine:
            self._engine.close(gently=True)
            self._engine = None
        self._job = None

    def give_up_opening(self) -> None:
        self._log.warning(self._describe("was not ready when the input ended"))

    # What the engine does.

    def step(self) -> None:
        while self._engine and self._engine.events:
            self._handle(self._engine, self._engine.events.popleft())

    def _handle(self, engine: EngineSide, event: Event) -> None:
        match event:
            case Progress():
                self._progressed(engine, event.urgent)
            case Answer() | Refusal():
                self._answered(engine, event)
            case Ready():
                self._record.end_wait(self._timers.now)
                self._resume()
            case Opened():
                self._record.end_wait(self._timers.now)
                self._opened(engine, event.description)
            case Complaint():
                self._complained(event.text)
            case Failure():
                self._failed(event.reason)

    def _opened(self, engine: EngineSide, description: Description) -> None:
        if not self.description:
            self.settings = engine.settings
            try:
                self._offer, self.description = offer_to_host(description, self.settings)
            except BridgeError as error:
                self.failure = f"{self._adapter.source}: {error}"
                return
            self.set_options({})
        self._resume()

    def _progressed(self, engine: EngineSide, urgent: bool) -> None:
        job = self._job
        if not (job and job.plan and self._phase is Phase.THINKING):
            engine.reports()
            return
        watched = None if job.plan.partial else job.plan.watched
        if urgent or watched:
            job.analysis.digest(engine.reports())
        if watched and job.analysis.reached(watched):
            self._hurry()
        elif watched and job.analysis.measures(watched):
            self._timers.at(job.stalls_at(job.plan, self._timers.now), self._hurry)
        # Each step of a series starts again from nothing, so only its result is news.
        if not job.result:
            self._timers.at(job.next_info, self._report)

    def _report(self) -> None:
        job = self._job
        assert job and self._engine
        if self._phase is Phase.THINKING and not job.result:
            job.analysis.digest(self._engine.reports())
            if job.analysis.reached(job.search.limits, past=True):
                self._hurry()
        self.events += job.news(self._timers.now)

    def _answered(self, engine: EngineSide, answer: Answer | Refusal) -> None:
        job, wanted = self._job, self._phase is Phase.THINKING
        self._timers.cancel(self._hurry, self._stalled)
        self._phase, self._record.warm = Phase.SETTLING, True
        if job and job.plan and wanted:
            if isinstance(answer, Refusal):
                self._release()
                self.events.append(answer)
            else:
                job.analysis.digest(engine.reports())
                try:
                    self._take(job, job.plan, answer)
                except Illegal as error:
                    self._failed(str(error))
                    return
        if self.settings.settle_ms:
            self._timers.after(self.settings.settle_ms, self._resume)
        else:
            self._resume()

    def _take(self, job: Job, plan: Plan, answer: Answer) -> None:
        now = self._timers.now
        if job.ran_out(answer, now):
            self._time_up()
            return
        done = job.analysis.conclude(answer, now)
        self._record.answered()
        if job.take(done, plan, now):
            self._finish(done)
        else:
            self._timers.at(job.next_info, self._report)

    def _complained(self, text: str) -> None:
        self._log.warning("the engine reported an error", text=text)
        if (job := self._job) and self._phase is Phase.THINKING and not job.complaint:
            job.complaint = text
            if job.budget.answer == inf:
                self._timers.after(_AFTER_COMPLAINT, self._hurry)

    # Moving the engine on.

    def _resume(self) -> None:
        self._timers.cancel(self._stalled)
        self._phase = Phase.IDLE
        self._advance()

    def _advance(self) -> None:
        engine, timers = self._engine, self._timers
        job = self._job if self._job and not self._job.finished else None
        if self._phase is not Phase.IDLE or not engine or not self._wanted:
            return
        step = engine.prepare(self._setup)
        if step != "ready" and job and job.may_wait and not self._record.repairs:
            job.budget = UNLIMITED
            timers.cancel(self._time_up)
        if step == "restart":
            self._restart(gently=True)
        elif step != "ready":
            self._phase = Phase.PREPARING
            self._wait(self.settings.ready_ms, loading=step == "load")
        elif self._syncing:
            self._syncing, self._record.repairs = False, 0
            self.events.append(Configured())
        elif job:
            self._ask(engine, job)
        else:
            self._record.repairs = 0

    def _wait(self, most: float, loading: bool) -> None:
        self._timers.after(min(most, self._record.begin_wait(self._timers.now, loading)), self._stalled)

    def _ask(self, engine: EngineSide, job: Job) -> None:
        timers = self._timers
        if job.budget is UNLIMITED:
            job.search.received = timers.now
            job.budget = budget_for(job.search, self.settings)
            if not job.cancelled:
                timers.at(job.budget.answer, self._time_up)
        if not job.retried:
            self._record.failures = 0  # the repair that an earlier search began has worked
        self._phase, self._setup.fresh, self._record.repairs, job.complaint = Phase.THINKING, False, 0, None
        job.plan = plan = engine.go(job.search, job.budget, job.step)
        if job.cancelled:
            engine.stop()
        timers.at(plan.stop_at if plan.partial else min(plan.stop_at, plan.expected_by), self._hurry)

    def _hurry(self) -> None:
        """The engine has thought enough."""
        job = self._job
        assert job and job.plan and self._engine
        job.plan.partial = False
        self._tell_to_stop(self._engine)

    def _tell_to_stop(self, engine: EngineSide) -> None:
        engine.stop()
        if not self._timers.is_set(self._stalled):
            self._timers.after(self.settings.stop_ms + self.settings.grace_ms, self._stalled)

    # Ending a search.

    def _time_up(self) -> None:
        job = self._job
        assert job
        if job.result:
            self._finish(job.result)
            return
        silent = not self._last_word(job)
        reason = "the engine did not answer in time" if job.plan else "there was no time to ask the engine"
        counted = silent and job.fair
        self._finish(job.analysis.fallback(reason, self._timers.now))
        self._suspect = self._suspect or (silent and not counted and bool(job.plan))
        if counted:
            self._count_silence(asked=bool(job.plan))

    def _last_word(self, job: Job) -> bool:
        """Whether the engine has favoured any move in this search."""
        if self._phase is Phase.THINKING and self._engine:
            job.analysis.digest(self._engine.reports())
        if job.analysis.thought:
            self._record.spoke()
        return job.analysis.thought

    def _count_silence(self, asked: bool) -> None:
        if asked and self.settings.on_failure == "fatal":
            self._fatal("gave nothing in time")
        elif searches := self._record.silent(asked):
            self._fatal(f"gave nothing in time for {searches} searches in a row")

    def _finish(self, done: Done) -> None:
        job = self._job
        assert job
        self._release()
        if done.info:
            done.info.elapsed = int(self._timers.now - job.search.received)
        if done.fallback and done.best:
            self._log.warning("fallback move", move=done.best.move, reason=done.fallback)
        done.restarts, self._record.restarts = self._record.restarts, 0
        if job.analysis.text:
            self.events.append(Note(job.analysis.text))
        self.events.append(done)

    def _release(self) -> None:
        self._job = self._setup.history = None
        self._timers.cancel(self._time_up, self._report)
        if self._phase is Phase.THINKING and self._engine:
            self._timers.cancel(self._hurry)
            self._phase, self._suspect = Phase.DRAINING, False
            self._tell_to_stop(self._engine)

    # Repair.

    def _stalled(self) -> None:
        job = self._job
        if self._phase is Phase.DRAINING:
            if self._suspect:
                self._count_silence(asked=True)
            self._replace("it was still busy with an abandoned search")
        elif self._record.hasty:
            self._replace("it is slow to start again")
        elif self._phase is Phase.OPENING:
            self._failed(f"did not finish its handshake within {self.settings.handshake_ms} ms")
        elif self._phase is Phase.PREPARING:
            self._failed(f"was not ready within {self._timers.now - self._record.since:.0f} ms")
        elif job and not job.search.infinite and (job.result or self._last_word(job)):
            self._finish(job.result or job.analysis.fallback("the engine did not stop", self._timers.now))
            self._replace("it did not stop")
        else:
            complaint = job and job.complaint
            self._failed(f"gave no move after the error {complaint!r}" if complaint else "did not stop")

    def _failed(self, reason: str) -> None:
        counts = self._phase is not Phase.DRAINING  # an abandoned search's end is not held against the next
        if job := self._job:
            self._last_word(job)
            job.retried |= counts
        if counts:
            self._record.failed(self._timers.now, idle=self._phase is Phase.IDLE)
        again = self._record.failures > 1
        if again or not self.description or self.settings.on_failure == "fatal":
            self._fatal(reason + " on the second try" * again)
        else:
            self._replace(f"it {reason}")

    def _replace(self, why: str) -> None:
        if self._engine and not self.failure:
            self._log.warning(f"restarting the engine: {why}", state=self._engine.link.postmortem(False))
            self._record.restarts += 1
            self._record.repairs += 1
            self._restart(gently=False)

    def _restart(self, gently: bool) -> None:
        assert self._engine
        self._engine.close(gently)
        self._timers.cancel(self._hurry, self._resume)
        self._start()

    def _start(self) -> None:
        self._phase, self._record.warm, self._suspect, self._engine = Phase.OPENING, False, False, None
        try:
            self._engine = self._launch()
        except BridgeError as error:
            self.failure = str(error)
        else:
            self._wait(self.settings.handshake_ms, loading=True)

    def _fatal(self, reason: str) -> None:
        self.failure = self.failure or self._describe(reason)

    def _describe(self, reason: str) -> str:
        assert self._engine
        state = self._engine.link.postmortem(with_stdout=self._phase is Phase.OPENING)
        return f"the engine `{shlex.join(self._adapter.command)}` {reason}; {state}"
