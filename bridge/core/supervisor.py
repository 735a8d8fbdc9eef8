"""Keeping an engine running: waiting for it while it is alive, and replacing it when it has failed.

`watch.py` says whether a silent engine is alive, and `restart_policy.py` when one is given up.
Whenever the engine owes something, `_on_look` is due. It is what ends every wait.
"""

import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable
from math import inf

from bridge.core.engine_side import EngineSide, Experience
from bridge.core.host_side import QUIT_MS
from bridge.core.job import Job
from bridge.core.restart_policy import RestartPolicy
from bridge.core.states import AT_WORK, OWING, State, Step, after
from bridge.core.time_policy import TimePolicy
from bridge.core.watch import Verdict, Watch
from bridge.errors import BridgeError
from bridge.log import Log
from bridge.model import Description
from bridge.settings.adapter import Adapter
from bridge.timers import Action, Timers


class Supervisor(ABC):
    """Owns the engine's process and state. How long it waits depends on what the host is waiting for."""

    _engine: EngineSide
    _watch: Watch

    def __init__(
        self, adapter: Adapter, launch: Callable[[Experience], EngineSide], timers: Timers, log: Log
    ) -> None:
        self.description: Description | None = None  # from the first handshake
        self.failure: str | None = None
        self.settings = adapter.settings
        self.state = State.CLOSED
        self._adapter, self._launch, self._timers, self._log = adapter, launch, timers, log
        self._time, self._restarts, self._experience = TimePolicy(), RestartPolicy(), Experience()
        self._job: Job | None = None  # the host's search
        self._syncing = False  # the host waits for `Configured`
        self._timeouts_of_a_state: list[Action] = [self._on_look]  # cancelled when the state is left

    @abstractmethod
    def _read_reports(self) -> None:
        """Add to the job what the engine has reported, before that is lost with the process."""

    @abstractmethod
    def _answer_for_the_engine(self, job: Job, reason: str) -> None:
        """End the job with the best move that there is."""

    @abstractmethod
    def _give_up_search(self, job: Job, reason: str) -> None:
        """The job has had both its tries. Its answer is a fallback, and the session goes on."""

    def close(self, grace_ms: float = QUIT_MS) -> None:
        if self.state is not State.CLOSED:
            self._engine.close(grace_ms)
            self._move(Step.CLOSE)
        self._job = None

    def give_up_opening(self) -> None:
        self._log.warning(self._describe("was not ready when the input ended"))

    def _move(self, step: Step) -> None:
        self.state = after(self.state, step)
        if step is not Step.ABANDON:
            self._timers.cancel(*self._timeouts_of_a_state)

    def _stop_engine(self) -> None:
        if self.state is State.SEARCHING:
            self._engine.stop()
            self._move(Step.STOP)
            self._watch.since = self._timers.now
            self._look_again()

    # Waiting.

    def _begin_waiting(self, loading: bool = False) -> None:
        self._watch = Watch(self._engine, self._restarts, self._timers.now, loading)
        self._look_again()

    def _look_again(self) -> None:
        when = self._watch.next_look(self._timers.now, self.state, self._job, self._patience())
        self._timers.sooner(when, self._on_look)

    def _on_look(self) -> None:
        """Look at an engine that owes something, and decide whether to go on waiting."""
        verdict = self._watch.look(self._timers.now, self.state, self._job, self._patience())
        if verdict is Verdict.IGNORED_GO:
            self._go_was_ignored()
        elif verdict in (Verdict.DEAD, Verdict.OVERDUE):
            self._give_up(alive=verdict is Verdict.OVERDUE)
        elif verdict is Verdict.SOLVED:
            assert self._job
            self._job.stopped_on_a_guess = not self._job.analysis.has_thought
            self._stop_engine()
        elif verdict is Verdict.IDLE:
            self._engine.probe()
        if self.state in OWING:
            self._look_again()

    def _patience(self) -> float:
        """How long after its `stop` the engine may keep the host's next request waiting."""
        if self.state is State.SEARCHING or not (self._job or self._syncing):
            return inf
        may_be_loading = self._restarts.may_load_at_go or self._engine.may_be_applying_options
        if may_be_loading and self._watch.has_worked:
            return inf  # a restart would only begin the loading again
        clock_ms = self._job.clock_ms if self._job else inf
        return self._restarts.worth_waiting(self.settings, clock_ms, self._time.lag(self.settings))

    def _go_was_ignored(self) -> None:
        if self._job and self.state is State.SEARCHING:
            self._job.stopped_on_a_guess = True
            self._stop_engine()  # an engine that is thinking after all, elsewhere, answers that
            return
        complaint = self._engine.complaint()
        self._take_precautions(would_not_stop=False)
        self._failed(f"gave no move after the error {complaint!r}" if complaint else "ignored its `go`")

    def _give_up(self, alive: bool) -> None:
        job, state = self._job, self.state
        if (
            state is State.STOPPING
            and job
            and (job.cancelled or not (job.search.clock or job.search.infinite))
        ):
            self._answer_for_the_engine(job, "the engine did not answer `stop`")
        elif state is State.ABANDONED:
            self._take_precautions(would_not_stop=alive)
            self._replace("it was still on an abandoned search")
        elif state in AT_WORK:
            self._failed("did not stop" if alive else "showed no sign of life")
        elif self._restarts.is_first_restart:
            self._replace("it did not get ready again")
        else:
            what = "did not finish its handshake" if state is State.OPENING else "was not ready"
            setting = "handshake_ms" if state is State.OPENING and not alive else "ready_ms"
            self._failed(f"{what} within {self._timers.now - self._watch.since:.0f} ms (see `{setting}`)")

    # Repair.

    def _take_precautions(self, would_not_stop: bool) -> None:
        if changes := self._engine.take_precautions(would_not_stop):
            self._log.warning("from now on the engine is asked with more care", **changes)

    def _failed(self, reason: str) -> None:
        if self._engine.is_on_trial:
            self._restart(grace_ms=0)
            return
        self._read_reports()
        may_retry = self._restarts.may_retry(self.state, self._timers.now)
        job = self._job if self.state in AT_WORK else None
        if not may_retry and job and (job.had_illegal_answer or job.has_odd_position):
            self._restarts.new_search()
            self._replace(f"it {reason}")
            if self._job and not self.failure:
                self._give_up_search(job, f"the engine {reason} on the second try")
        elif not may_retry:
            self._fatal(f"{reason} on the second try")
        elif not self.description or self.settings.on_failure == "fatal":
            self._fatal(reason)
        else:
            self._replace(f"it {reason}")

    def _replace(self, why: str) -> None:
        if self.failure:
            return
        self._log.warning(f"restarting the engine: {why}", state=self._engine.link.postmortem())
        self._restarts.replaced()
        self._restart(grace_ms=0)
        if job := self._job:
            job.try_again()
            if job.cancelled and job.analysis.has_thought:
                self._answer_for_the_engine(job, f"the engine was restarted: {why}")

    def _restart(self, grace_ms: float) -> None:
        self._engine.close(grace_ms)
        self._start()

    def _start(self) -> None:
        try:
            self._engine = self._launch(self._experience)
        except BridgeError as error:
            self.failure = str(error)
            self._move(Step.CLOSE)
            return
        self._move(Step.RESTART)
        self._restarts.started(self._timers.now)
        self._begin_waiting()

    def _fatal(self, reason: str) -> None:
        self.failure = self.failure or self._describe(reason)

    def _describe(self, reason: str) -> str:
        return f"the engine `{shlex.join(self._adapter.command)}` {reason}; {self._engine.link.postmortem()}"
