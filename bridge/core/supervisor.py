"""Keeping an engine running: the one owner of its process, its state and its record of failures.

`states.py` has the table of states, `watch.py` says whether a silent engine is alive,
`restart_policy.py` when one is given up, and `distance.py` whether it is on another machine.

Invariants:

- While we wait for the engine, a look at it is always due, so every wait has an end.
- The core hears of the engine through one queue, `events`, which ends with its process. A new process is
  announced by `Restarted` before any event of its own.
- The agenda says what is at stake in a wait. The supervisor never ends a job.
"""

from collections import deque
from collections.abc import Callable
from math import inf

from bridge.core.agenda import Agenda
from bridge.core.distance import Distance
from bridge.core.engine_side import (
    Answer,
    EngineEvent,
    EngineSide,
    Experience,
    Failure,
    Readiness,
    Ready,
    Restarted,
    Unanswered,
)
from bridge.core.events import Closed
from bridge.core.job import Job, JobPhase
from bridge.core.restart_policy import RestartPolicy
from bridge.core.states import AT_WORK, AWAITED, TRANSITIONS, State
from bridge.core.time_policy import TimePolicy
from bridge.core.watch import Verdict, Watch
from bridge.errors import BridgeError, Refusal
from bridge.log import Log
from bridge.settings.schema import Settings
from bridge.timers import Timers

QUIT_MS = 3000  # an engine may save its book or its hash before it exits


class Supervisor:
    """Starts the engine, waits for it while it is alive, and replaces it when it has failed."""

    engine: EngineSide
    _watch: Watch

    def __init__(
        self, name: str, launch: Callable[[Experience], EngineSide], agenda: Agenda, timers: Timers, log: Log
    ) -> None:
        """`name` is for messages."""
        self.state = State.CLOSED
        self.events: deque[EngineEvent] = deque()
        self.failure: str | None = None  # why there will be no more engine
        self.is_misconfigured = False  # that is a mistake in the adapter
        self.settings: Settings | None = None  # of the last process that has finished its handshake
        self.distance, self._experience = Distance(timers), Experience()
        self.record, self.time = RestartPolicy(self.distance), TimePolicy(self.distance)
        self._name, self._launch, self._agenda = name, launch, agenda
        self._timers, self._log = timers, log
        self._start()

    def _enter(self, state: State) -> None:
        assert state is State.CLOSED or state in TRANSITIONS[self.state], (self.state, state)
        self.state = state
        self._timers.cancel(self._on_look, self._on_settled)

    # What the core has the engine do.

    def wait(self, state: State, readiness: Readiness = Readiness.WAIT) -> None:
        """The engine has been asked something. After `ponderhit`, it is in that state already."""
        if state is self.state:
            self._timers.cancel(self._on_look)
        else:
            self._enter(state)
            if state is not State.OPENING and readiness is not Readiness.RUN:  # that can end on any line
                self.distance.asked(self.engine.link)
        self._watch = Watch(self.engine, self.record, self._timers.now, readiness)
        self.look_again()

    def stop(self) -> None:
        if self.state is State.SEARCHING:
            self.engine.stop()
            self._enter(State.STOPPING)
            self._watch.since = self._timers.now
            self.look_again()

    def abandon(self) -> None:
        """The job has ended, so the engine's answer to it belongs to nobody."""
        if self.state in AT_WORK:
            self.stop()
            self.state = State.ABANDONED  # the wait for its answer goes on

    def restart(self, grace_ms: float, restarted: Restarted) -> None:
        self.close(grace_ms)
        self._start()
        self.events.appendleft(restarted)

    def close(self, grace_ms: float, busy_ms: float = 0) -> None:
        if self.state is not State.CLOSED:
            self.engine.close(grace_ms, busy_ms)
            self._enter(State.CLOSED)
            self.events = deque()

    def _start(self) -> None:
        self._experience.processes += 1
        try:
            self.engine = self._launch(self._experience)
        except BridgeError as error:
            self.failure = str(error)
            return
        self.events = self.engine.events
        self.record.started(self._timers.now)
        self.distance.started(self.engine.settings)
        self.wait(State.OPENING)

    # What the engine does.

    @property
    def is_reopening(self) -> bool:
        return self.state is State.OPENING and self.settings is not None

    def opened(self) -> Settings:
        self.record.waited(self._waited_ms)
        self.distance.greeted(self._waited_ms)
        self._enter(State.IDLE)
        self.settings = self.engine.settings
        return self.settings

    def got_ready(self) -> None:
        if self.state is State.PREPARING:
            if self._watch.readiness is not Readiness.RUN:
                self.record.waited(self._waited_ms)
            self._enter(State.IDLE)

    def answered(self, answer: Answer | Refusal) -> None:
        if self.state is not State.SEARCHING:
            self.time.record_lag(self._waited_ms)
            self._experience.has_stopped = True
        elif self._watch.saw_no_life:
            self.record.answered_unseen()
        if self.state is State.ABANDONED and isinstance(answer, Answer) and answer.move:
            self.record.thought()
        if settle_ms := self.engine.settings.settle_ms:
            self._enter(State.SETTLING)
            self._timers.after(settle_ms, self._on_settled)
        else:
            self._enter(State.IDLE)

    def _on_settled(self) -> None:
        self._enter(State.IDLE)
        self.events.append(Ready())

    def gave_no_answer(self, job: Job) -> None:
        """The job has ended with a fallback."""
        if job.reports.has_thought:
            self.record.thought()
        elif job.plan and job.gave_enough_time:
            if self.engine.settings.on_failure == "fatal":
                self.give_up("gave nothing in time")
            elif searches := self.record.too_many_silent_searches():
                self.give_up(f"gave nothing in time for {searches} searches in a row")

    def was_at_work(self) -> None:
        """We took it to have ignored its `go`, and its answer to `stop` shows that it had not."""
        self._log.info("asking again: the engine was at work, though it showed no sign of it")
        self._experience.works_quietly = True
        if not self.engine.hears_probes:
            self.record.answered_unseen()

    # Waiting.

    @property
    def _waited_ms(self) -> float:
        return self._timers.now - self._watch.since

    def look_again(self) -> None:
        """What is at stake may have changed."""
        if self.state in AWAITED:
            when = min(self._watch.next_look(self.state, self._agenda.job), self._wait_ends())
            self._timers.sooner(when, self._on_look)

    def _wait_ends(self) -> float:
        """When even a living engine has been waited for long enough. A hung one can burn CPU time too."""
        settings, watch = self.engine.settings, self._watch
        if self.state is State.SEARCHING or watch.readiness in (Readiness.RUN, Readiness.EXIT):
            return inf
        if self.state is State.ABANDONED:
            return min(max(watch.since, watch.loading_at) + self.patience(), watch.since + settings.ready_ms)
        if self.state is State.OPENING:
            return watch.since + max(settings.ready_ms, settings.handshake_ms)
        return watch.since + settings.ready_ms

    def patience(self) -> float:
        """How long after its `stop` the engine may keep the host's next request waiting."""
        job, engine = self._agenda.job, self.engine
        if self.state is State.SEARCHING or not self._agenda.is_awaited:
            return inf
        if self._may_be_loading:
            return inf  # a restart would only begin that again
        lag = self.time.lag(engine.settings)
        return self.record.worth_waiting(engine.settings, job.clock_ms if job else inf, lag)

    @property
    def _may_be_loading(self) -> bool:
        """Lc0 loads its network at its first `go`, and a USI engine may still be applying its options."""
        has_cause = self.record.may_load_at_go or self.engine.may_be_applying_options
        return has_cause and self._watch.signs.has_worked

    def _on_look(self) -> None:
        """Look at an engine that has yet to answer, and decide whether to go on waiting."""
        job, is_overdue = self._agenda.job, self._timers.now >= self._wait_ends()
        verdict = self._watch.look(self._timers.now, self.state, job)
        if self._may_be_loading:
            self._watch.loading_at = self._timers.now
        if is_overdue or verdict is Verdict.DEAD:
            self._waited_in_vain(job, is_alive=is_overdue and self._watch.signs.has_worked)
        elif verdict is Verdict.IDLE:
            self.engine.probe()
        elif verdict is Verdict.IGNORED_GO and self.state is State.STOPPING:
            error = self.engine.last_error
            self._take_precautions()
            self.failed(f"gave no move after the error {error!r}" if error else "ignored its `go`")
        elif verdict is not Verdict.ALIVE and job:
            if verdict is Verdict.IGNORED_GO or not job.reports.has_thought:
                job.enter(JobPhase.STOPPED_ON_A_GUESS)  # it may be at work where we cannot see it
            self.stop()
        self.look_again()

    def _waited_in_vain(self, job: Job | None, is_alive: bool) -> None:
        state = self.state
        is_untimed = job and not (job.search.clock or job.search.infinite)
        if self._is_quitting:
            self._has_quit()
        elif state is State.STOPPING and job and (job.is_cancelled or is_untimed):
            self.events.append(Unanswered())
        elif state is State.ABANDONED:
            self._take_precautions(would_not_stop=is_alive)
            self._replace("it was still on an abandoned search")
        elif state in AT_WORK:
            self.failed("did not stop" if is_alive else "showed no sign of life")
        elif self.record.is_first_restart:
            self._replace("it did not get ready again")
        else:
            what = "did not finish its handshake" if state is State.OPENING else "was not ready"
            setting = "handshake_ms" if state is State.OPENING and not is_alive else "ready_ms"
            self.failed(f"{what} within {self._waited_ms:.0f} ms (see `{setting}`)")

    @property
    def _is_quitting(self) -> bool:
        return self.state is State.PREPARING and self._watch.readiness is Readiness.EXIT

    def _has_quit(self) -> None:
        self.close(QUIT_MS, self.engine.settings.ready_ms)
        self.events.append(Closed(has_quit=True))

    # Repair.

    def crashed(self, failure: Failure) -> None:
        if self._is_quitting:
            self._has_quit()
            return
        job, self.is_misconfigured = self._agenda.job, failure.is_misconfigured
        is_lost_connection = self.distance.is_lost_connection(self.engine.link.status)
        if self.state in AT_WORK and job and not (job.has_odd_position or is_lost_connection):
            self._take_precautions()
        self.failed(failure.reason)

    def _take_precautions(self, would_not_stop: bool = False) -> None:
        if changes := self.engine.take_precautions(would_not_stop):
            self._log.warning("from now on the engine is asked with more care", **changes)

    def failed(self, reason: str) -> None:
        """Replace the engine. Its second failure in a row ends the job, or else the session."""
        job = self._agenda.job
        if self.engine.is_on_trial:
            self.restart(0, Restarted())
        elif self.record.may_retry(self.state, self._timers.now):
            if self.settings and self.engine.settings.on_failure == "repair":
                self._replace(f"it {reason}")
            else:
                self.give_up(reason)
        elif job and job.may_be_at_fault:
            self.record.new_search()
            self._replace(f"it {reason} on the second try", was_last_try=True)
        else:
            self.give_up(f"{reason} on the second try")

    def _replace(self, why: str, was_last_try: bool = False) -> None:
        self._log.warning(f"restarting the engine: {why}", state=self.engine.last_words())
        self.record.replaced()
        self.restart(0, Restarted(why, was_last_try, self.engine.unknown_go))

    def give_up(self, reason: str) -> None:
        last_words = self.engine.last_words()
        self.failure = self.failure or f"{self._name} {reason}" + (f"; {last_words}" if last_words else "")
