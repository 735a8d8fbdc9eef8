"""The core: it stands between a host side and an engine side, and keeps the promises.

It is a state machine. `states.py` has the table, and `time_policy.py` says when a search is cut short.
This file serves the host's requests, and `supervisor.py` keeps an engine running for them. Each timeout
has one handler, named `_on_...`.

Invariants:

- The host has at most one search, the `Job`. It ends with exactly one `Done` or `Refusal`, and nothing
  about it follows.
- The engine is asked one thing at a time. `_advance` alone asks, and only in the state IDLE.
- In SEARCHING and STOPPING the engine works on the current job. A job that ends first leaves it ABANDONED.
- Neither side is called back. Each leaves events in a queue, so nothing here is re-entered.
"""

from collections import deque
from collections.abc import Callable
from math import inf

from msgspec.structs import replace

from bridge.core.configuration import Configuration
from bridge.core.engine_side import Answer, EngineSide, Event, Experience, Failure, Opened, Progress, Ready
from bridge.core.host_side import QUIT_MS, Outcome
from bridge.core.job import Job
from bridge.core.offer import Offer
from bridge.core.states import AT_WORK, OWING, State, Step, after
from bridge.core.supervisor import Supervisor
from bridge.core.time_policy import Deadlines
from bridge.errors import BridgeError, Illegal, Refusal
from bridge.games.base import Position, Rules
from bridge.games.history import History
from bridge.log import Log
from bridge.model import Configured, Description, Done, Note, Report, Search
from bridge.options import Value
from bridge.settings.adapter import Adapter
from bridge.timers import Timers

_MAX_NOTES = 1000  # kept for a host that has not spoken yet


class Core(Supervisor):
    """Serves one host with one engine."""

    _configuration: Configuration

    def __init__(
        self, adapter: Adapter, launch: Callable[[Experience], EngineSide], timers: Timers, log: Log
    ) -> None:
        super().__init__(adapter, launch, timers, log)
        self.events: deque[Outcome] = deque()
        self.is_misconfigured = False
        self.every_line = True
        self._ended_job: Job | None = None  # even freeing it can wait until the host has its answer
        self._previous_line: list[Position] = []
        self._wanted = False  # until the host speaks, it may still set options that loading depends on
        self._timeouts_of_a_state += [self._on_stop_due, self._on_limit_unreported, self._on_settled]
        self._start()

    # What a host side asks. `Backend` says what each means.

    def serve_legacy_host(self) -> None:
        self._configuration.setup.legacy_host = True

    def set_options(self, values: dict[str, Value]) -> None:
        self._configuration.set_all(values)

    def set_option(self, name: str, value: Value | None) -> None:
        self._configuration.set_one(name, value)
        self._want()

    def set_debug(self, on: bool) -> None:
        self._configuration.set_debug(on)
        self._want()

    def new_game(self, rules: Rules) -> None:
        self._configuration.new_game(rules)
        self._want()

    def game_over(self, result: str) -> None:
        self._configuration.setup.result = result
        self._want()

    def sync(self) -> None:
        setup = self._configuration.setup
        self._syncing, setup.sync = True, setup.legacy_host
        self._want()

    def set_position(self, history: History) -> None:
        if self.state is State.IDLE and not self._job and not history.tip.ending:
            self._engine.set_position(history)
            self._restarts.new_search()  # if the position kills it, that is not the last search's failure

    def search(self, search: Search) -> None:
        if search.history.tip.ending:
            self.events.append(Done(None))
            return
        if self._configuration.suits(search):
            self.set_position(search.history)
        self._forget_the_ended_job()
        if search.fresh:
            self._previous_line = []
        self._configuration.prepare_for(search)
        legacy_host = self._configuration.setup.legacy_host
        deadlines = self._deadlines(search, hard_movetime=not legacy_host)
        self._job = Job(search, deadlines, self._engine.play, self._previous_line, legacy_host)
        self._restarts.new_search()
        self._want()
        if self._job:
            self._timers.at(deadlines.answer, self._on_answer_due)

    def _deadlines(self, search: Search, hard_movetime: bool) -> Deadlines:
        deadlines = self._time.deadlines(search, self.settings, hard_movetime)
        if not (lag := self._engine.least_lag):
            return deadlines
        halfway = (search.received + deadlines.answer) / 2
        return replace(deadlines, stop=min(deadlines.stop, max(deadlines.answer - lag, halfway)))

    def ponderhit(self, search: Search) -> None:
        job = self._job
        assert job
        job.search = search
        if job.finished and job.result:
            if job.is_due:
                self._finish(job.result)
            return
        job.deadlines = self._deadlines(search, hard_movetime=False)
        if self.state is State.SEARCHING and job.plan and job.plan.ponders:
            job.try_again()
            job.plan = self._engine.ponderhit(job.next_turn(self._timers.now))
            if job.plan:
                self._timers.at(job.deadlines.answer, self._on_answer_due)
                self._keep_to_the_plan(job)
                self._begin_waiting()
                return
        self._release()
        self.search(search)

    def stop(self, by: float = inf) -> None:
        if not (job := self._job):
            return
        job.cancelled = True
        if job.result or job.finished:
            self._finish(job.result or job.unplayed())
            return
        self._timers.sooner(by, self._on_answer_due)
        self._stop_engine()

    def make_way(self) -> None:
        self.stop()
        self.stop(by=self._timers.now + self._patience())

    # What the engine does.

    def step(self) -> None:
        while self.state is not State.CLOSED and not self.failure and self._engine.events:
            self._handle(self._engine.events.popleft())

    def tidy_up(self) -> None:
        """Do what could wait until the host had its answer."""
        if self.state is State.IDLE:
            self._engine.tidy_up()
        self._forget_the_ended_job()

    def _forget_the_ended_job(self) -> None:
        if job := self._ended_job:
            self._previous_line = job.analysis.main_line() or self._previous_line
            self._ended_job = None

    def _handle(self, event: Event) -> None:
        match event:
            case Progress():
                if self._job and self.state in AT_WORK:
                    self._timers.at(self._job.next_info, self._on_info_due)
            case Report():
                self._reported(event)
            case Answer() | Refusal():
                self._answered(event)
            case Note():
                if len(self.events) < _MAX_NOTES or self._wanted:
                    self.events.append(event)
            case Ready():
                self._restarts.waited(self._timers.now - self._watch.since)
                self._move(Step.READY)
                self._advance()
            case Opened():
                self._restarts.waited(self._timers.now - self._watch.since)
                self._move(Step.HANDSHAKE)
                self._opened(event.description)
            case Failure():
                self.is_misconfigured = event.is_misconfigured
                if self.state is not State.ABANDONED and not (self._job and self._job.has_odd_position):
                    self._take_precautions(would_not_stop=False)
                self._failed(event.reason)

    def _opened(self, description: Description) -> None:
        self.settings = self._engine.settings
        if self.description:
            self._configuration.replay()
            self._advance()
            return
        try:
            offer = Offer(description, self.settings)
        except BridgeError as error:
            self.failure, self.is_misconfigured = f"{self._adapter.source}: {error}", True
            return
        self._configuration = Configuration(offer, self.settings.debug)
        self.description = offer.description
        for setting in self._adapter.unused_settings(description.rules):
            self._log.warning(f"{self._adapter.source}: {setting}")

    def _reported(self, report: Report) -> None:
        job = self._job
        if not (job and job.plan and self.state in AT_WORK):
            if report.text:
                self.events.append(Note(report.text))
            return
        self.events += job.add(report)
        if not self._configuration.setup.legacy_host:
            self._timers.at(job.next_info, self._on_info_due)
            job.analysis.main_line()  # checked now, and so not on the engine's clock
        if not job.plan.partial and job.has_reached_a_limit():
            self._stop_engine()

    def _read_reports(self) -> None:
        if (job := self._job) and self.state in AT_WORK:
            for report in self._engine.take_reports():
                self.events += job.add(report)

    def _answered(self, answer: Answer | Refusal) -> None:
        job, state, now = self._job, self.state, self._timers.now
        if state is not State.SEARCHING:
            self._time.record_lag(now - self._watch.since)
            self._experience.has_stopped = True
        elif self._watch.saw_no_life:
            self._restarts.answered_unseen()
        self._read_reports()
        self._move(Step.ANSWER)
        if state is State.ABANDONED:
            if isinstance(answer, Answer) and answer.move:
                self._restarts.thought()
        elif isinstance(answer, Refusal):
            self._release()
            self.events.append(answer)
        elif job and job.was_cut_short(answer, now):
            self._log.info("asking again: the engine was at work, though it showed no sign of it")
            self._experience.works_quietly = True
            if not self._engine.hears_probes:
                self._restarts.answered_unseen()
            job.try_again()
        elif job and job.ran_out(answer, now):
            self._answer_for_the_engine(job, "the engine had no move when its time ended")
        elif job and not self._take(job, answer):
            return
        if self.settings.settle_ms:
            self._timers.after(self.settings.settle_ms, self._on_settled)
        elif self._job or state is State.ABANDONED:
            self._on_settled()
        else:
            # A host asks nothing of the engine before it has had this answer.
            self.state = after(self.state, Step.SETTLED)

    def _take(self, job: Job, answer: Answer) -> bool:
        """False if the answer was illegal, and the engine has been replaced for it."""
        try:
            self.events += job.take(answer, self._timers.now)
        except Illegal as error:
            return self._took_illegal(job, str(error))
        self._restarts.thought()
        if job.plan and job.plan.short_clock:
            self._experience.missed_flags = 0
        if job.is_due and job.result:
            self._finish(job.result)
        else:
            self._timers.at(job.next_info, self._on_info_due)
        return True

    def _took_illegal(self, job: Job, reason: str) -> bool:
        if job.search.ponder:
            # After a miss nobody plays this move, and after a hit the engine is asked again.
            job.finished = True
            if job.cancelled:
                self._finish(job.result or job.unplayed())
        elif self._restarts.is_second_try:
            self._restarts.new_search()
            self._give_up_search(job, f"the engine {reason}, on the second try")
        else:
            job.had_illegal_answer = True
            self._failed(reason)
            return False
        return True

    # Moving the engine on.

    def _want(self) -> None:
        self._wanted = True
        if self.state is State.IDLE:
            self._advance()
        elif self.state in OWING:
            self._look_again()  # what is at stake has changed

    def _advance(self) -> None:
        if not self._wanted:
            return
        job = self._job if self._job and not self._job.finished else None
        preparation = self._engine.prepare(self._configuration.setup, needed=self._syncing or bool(job))
        if preparation == "restart":
            self._restart(QUIT_MS)
            return
        if preparation != "ready":
            self._move(Step.SET_UP)
            self._begin_waiting(loading=preparation == "load")
            return
        self._restarts.ready()
        if self._syncing:
            self._syncing = False
            self.events.append(Configured())
        elif job:
            self._ask(job)

    def _ask(self, job: Job) -> None:
        job.plan = self._engine.go(job.next_turn(self._timers.now))
        self._move(Step.GO)
        self._restarts.asked()
        self._keep_to_the_plan(job)
        self._begin_waiting()
        if job.cancelled:
            self._stop_engine()

    def _keep_to_the_plan(self, job: Job) -> None:
        plan = job.plan
        assert plan
        unclocked = self.every_line and (job.search.ponder or not job.search.clock)
        self._engine.every_report = bool(plan.watched) or (
            self._configuration.setup.legacy_host and unclocked
        )
        self._timers.at(min(plan.stop_at, job.deadlines.stop), self._on_stop_due)
        if plan.watched and not plan.partial:
            self._timers.at(plan.measured_by, self._on_limit_unreported)

    # The timeouts.

    def _on_settled(self) -> None:
        if self.state is State.SETTLING:
            self._move(Step.SETTLED)
            self._advance()

    def _on_info_due(self) -> None:
        job = self._job
        assert job
        self._read_reports()
        self.events += job.progress(self._timers.now)
        if job.plan and not job.plan.partial and job.has_reached_a_limit():
            self._stop_engine()

    def _on_stop_due(self) -> None:
        job = self._job
        assert job and job.plan
        job.plan.partial = False
        self._stop_engine()
        self._read_reports()
        if job.deadlines.answer < inf and not job.result:
            job.prepare_fallback()  # there will be no time to look for one

    def _on_limit_unreported(self) -> None:
        job = self._job
        if job and job.plan and job.plan.watched and not job.analysis.measures(job.plan.watched):
            self._stop_engine()

    def _on_answer_due(self) -> None:
        job = self._job
        assert job
        asked = self.state in AT_WORK
        if asked and job.plan and job.plan.short_clock and job.gave_enough_time:
            self._experience.missed_flags += 1
        reason = "the engine did not answer in time" if asked else "the engine was not ready in time"
        self._answer_for_the_engine(job, reason)

    # Ending a search.

    def _answer_for_the_engine(self, job: Job, reason: str) -> None:
        self._read_reports()
        if job.result:
            self._finish(job.result)
            return
        self._finish(job.fallback(reason, self._timers.now))
        if job.analysis.has_thought:
            self._restarts.thought()
        elif job.plan and job.gave_enough_time:
            if self.settings.on_failure == "fatal":
                self._fatal("gave nothing in time")
            elif searches := self._restarts.too_many_silent_searches():
                self._fatal(f"gave nothing in time for {searches} searches in a row")

    def _give_up_search(self, job: Job, reason: str) -> None:
        job.result, job.finished = job.result or job.fallback(reason, self._timers.now), True
        if job.is_due:
            self._finish(job.result)

    def _finish(self, done: Done) -> None:
        job = self._job
        assert job
        self._release()
        if done.info:
            done.info.elapsed = int(self._timers.now - job.search.received)
        if done.fallback and done.best:
            self._log.warning("fallback move", move=done.best.move, reason=done.fallback)
        done.restarts = self._restarts.take_restarts()
        self._ended_job = job
        self.events.append(done)

    def _release(self) -> None:
        self._job = self._configuration.setup.history = None
        self._timers.cancel(self._on_answer_due, self._on_info_due)
        if self.state in AT_WORK:
            self._stop_engine()
            self._move(Step.ABANDON)
