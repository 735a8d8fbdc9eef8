"""Keeping an engine running: the one owner of its process, its state and its record of failures.

`states.py` has the table of states, `watch.py` says whether a silent engine is alive,
`restart_policy.py` when one is given up, and `distance.py` whether it is on another machine.

Invariants:

- While the engine owes something, a look at it is due, so every wait has an end.
- The core hears of the engine only through `next_event`. A new process is announced by `Restarted`
  before any event of its own.
- The job is only read here, as what is at stake in a wait.
"""

from collections import deque
from collections.abc import Callable
from math import inf

from msgspec import Struct

from bridge.core.distance import Distance
from bridge.core.engine_side import Answer, EngineSide, Experience, Failure, Opened, Readiness, Ready
from bridge.core.events import Closed, Note
from bridge.core.job import Job
from bridge.core.reports import Progress
from bridge.core.restart_policy import RestartPolicy
from bridge.core.states import AT_WORK, OWING, State, Step, after
from bridge.core.time_policy import TimePolicy
from bridge.core.watch import Verdict, Watch
from bridge.errors import BridgeError, Refusal
from bridge.log import Log
from bridge.timers import Timers

QUIT_MS = 3000  # an engine may save its book or its hash before it exits


class Answered(Struct):
    """The engine has ended the job's `go`."""

    answer: Answer | Refusal
    was_stopped: bool


class Halted(Struct):
    """The engine seems to do nothing for the job, and may only be waiting for `stop`."""

    is_a_guess: bool  # it has reported nothing, and may be at work where we cannot see it


class Unanswered(Struct):
    """The engine has been waited for long enough, and the job must end without it."""

    reason: str


class Restarted(Struct):
    """A new process has taken the last one's place."""

    why: str | None = None  # None if that was no failure
    was_last_try: bool = False  # for the job
    unknown_go: str | None = None  # that the last one had not answered


SupervisorEvent = Progress | Note | Opened | Ready | Answered | Halted | Unanswered | Restarted | Closed


class Supervisor:
    """Starts the engine, waits for it while it is alive, and replaces it when it has failed."""

    engine: EngineSide
    _watch: Watch

    def __init__(
        self,
        name: str,
        launch: Callable[[Experience], EngineSide],
        at_stake: Callable[[], tuple[Job | None, bool]],
        timers: Timers,
        log: Log,
    ) -> None:
        """`name` is for messages. `at_stake` gives the job, and whether the host waits for anything."""
        self.state = State.CLOSED
        self.failure: str | None = None  # why there will be no more engine
        self.is_misconfigured = False  # that is a mistake in the adapter
        self._distance, self._experience = Distance(), Experience()
        self.record, self.time = RestartPolicy(self._distance), TimePolicy(self._distance)
        self._name, self._launch, self._at_stake = name, launch, at_stake
        self._timers, self._log = timers, log
        self._events: deque[SupervisorEvent] = deque()
        self._has_opened = False
        self._start()

    def _move(self, step: Step) -> None:
        self.state = after(self.state, step)
        self._timers.cancel(self._on_look, self._on_settled)

    # What the core has the engine do.

    def wait(self, step: Step | None, readiness: Readiness = Readiness.WAIT) -> None:
        """The engine has been asked something. With no step, its search goes on under a clock."""
        if step:
            self.state = after(self.state, step)
        self._watch = Watch(self.engine, self.record, self._timers.now, readiness)
        self._timers.cancel(self._on_look)
        self.look_again()
        if step in (Step.SET_UP, Step.GO) and readiness is not Readiness.RUN:  # that can end on any line
            self._distance.asked(self._timers.now, self.engine.link)

    def stop(self) -> None:
        if self.state is State.SEARCHING:
            self.engine.stop()
            self._move(Step.STOP)
            self._watch.since = self._timers.now
            self.look_again()

    def abandon(self) -> None:
        """The job has ended, so the engine's answer to it belongs to nobody."""
        if self.state in AT_WORK:
            self.stop()
            self.state = after(self.state, Step.ABANDON)

    def restart(self, grace_ms: float, restarted: Restarted) -> None:
        self.close(grace_ms)
        self._events.append(restarted)
        self._start()

    def close(self, grace_ms: float, busy_ms: float = 0) -> None:
        if self.state is not State.CLOSED:
            self.engine.close(grace_ms, busy_ms)
            self._move(Step.CLOSE)

    def _start(self) -> None:
        self._experience.processes += 1
        try:
            self.engine = self._launch(self._experience)
        except BridgeError as error:
            self.failure = str(error)
            return
        self.record.started(self._timers.now)
        self._distance.started(self.engine.settings)
        self.wait(Step.RESTART)

    # What the engine does.

    def next_event(self) -> SupervisorEvent | None:
        while not self.failure:
            if self._events:
                return self._events.popleft()
            if self.state is State.CLOSED or not self.engine.events:
                break
            match event := self.engine.events.popleft():
                case Progress():
                    self._distance.replied(self._timers.now, self.engine.link)
                    return event
                case Answer() | Refusal():
                    self._distance.replied(self._timers.now, self.engine.link)
                    self._answered(event)
                case Note() if not (self._has_opened and self.state is State.OPENING):  # not a banner again
                    return event
                case Ready() | Opened() if self.state in (State.PREPARING, State.OPENING):
                    self._got_ready(event)
                    return event
                case Failure():
                    self._crashed(event)
        return None

    def _got_ready(self, event: Ready | Opened) -> None:
        if self._watch.readiness is not Readiness.RUN:
            self.record.waited(self._waited_ms)
        if isinstance(event, Ready):
            self._distance.replied(self._timers.now, self.engine.link)
            self._move(Step.READY)
        else:
            self._distance.greeted(self._waited_ms)
            self._move(Step.HANDSHAKE)
        self._has_opened = True

    def _answered(self, answer: Answer | Refusal) -> None:
        state = self.state
        if state is not State.SEARCHING:
            self.time.record_lag(self._waited_ms)
            self._experience.has_stopped = True
        elif self._watch.saw_no_life:
            self.record.answered_unseen()
        if state is not State.ABANDONED:
            self._events.append(Answered(answer, was_stopped=state is State.STOPPING))
        elif isinstance(answer, Answer) and answer.move:
            self.record.thought()
        self._move(Step.ANSWER)
        if settle_ms := self.engine.settings.settle_ms:
            self._timers.after(settle_ms, self._on_settled)
        else:
            self._on_settled()

    def _on_settled(self) -> None:
        self.state = after(self.state, Step.SETTLED)
        self._events.append(Ready())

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
        if self.state in OWING:
            when = self._watch.next_look(self.state, self._at_stake()[0], self.patience())
            self._timers.sooner(when, self._on_look)

    def patience(self) -> float:
        """How long after its `stop` the engine may keep the host's next request waiting."""
        (job, is_needed), engine = self._at_stake(), self.engine
        if self.state is State.SEARCHING or not is_needed:
            return inf
        if (self.record.may_load_at_go or engine.may_be_applying_options) and self._watch.signs.has_worked:
            return inf  # Lc0 loads its network at its first `go`, and a restart would only begin that again
        lag = self.time.lag(engine.settings)
        return self.record.worth_waiting(engine.settings, job.clock_ms if job else inf, lag)

    def _on_look(self) -> None:
        """Look at an engine that owes something, and decide whether to go on waiting."""
        job = self._at_stake()[0]
        verdict = self._watch.look(self._timers.now, self.state, job, self.patience())
        if verdict is Verdict.IDLE:
            self.engine.probe()
        elif verdict in (Verdict.DEAD, Verdict.OVERDUE):
            self._waited_in_vain(job, is_alive=verdict is Verdict.OVERDUE)
        elif verdict is Verdict.IGNORED_GO and self.state is State.STOPPING:
            error = self.engine.last_error
            self._take_precautions()
            self.failed(f"gave no move after the error {error!r}" if error else "ignored its `go`")
        elif verdict is not Verdict.ALIVE and job:
            self._events.append(Halted(verdict is Verdict.IGNORED_GO or not job.reports.has_thought))
        self.look_again()

    def _waited_in_vain(self, job: Job | None, is_alive: bool) -> None:
        state = self.state
        is_untimed = job and not (job.search.clock or job.search.infinite)
        if self._is_quitting:
            self._has_quit()
        elif state is State.STOPPING and job and (job.is_cancelled or is_untimed):
            self._events.append(Unanswered("the engine did not answer `stop`"))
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
        self._events.append(Closed(has_quit=True))

    # Repair.

    def _crashed(self, failure: Failure) -> None:
        if self._is_quitting:
            self._has_quit()
            return
        job, self.is_misconfigured = self._at_stake()[0], failure.is_misconfigured
        is_lost_connection = self._distance.is_lost_connection(self.engine.link.status)
        if self.state in AT_WORK and job and not (job.has_odd_position or is_lost_connection):
            self._take_precautions()
        self.failed(failure.reason)

    def _take_precautions(self, would_not_stop: bool = False) -> None:
        if changes := self.engine.take_precautions(would_not_stop):
            self._log.warning("from now on the engine is asked with more care", **changes)

    def failed(self, reason: str) -> None:
        """Replace the engine. Its second failure in a row ends the job, or else the session."""
        job = self._at_stake()[0]
        if self.engine.is_on_trial:
            self.restart(0, Restarted())
        elif self.record.may_retry(self.state, self._timers.now):
            if self._has_opened and self.engine.settings.on_failure == "repair":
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
