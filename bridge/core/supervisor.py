"""Keeping an engine running: the one owner of its process and its state.

`states.py` has the table of states, and `waits.py` the table of how long each is waited in. `watch.py` checks
on a silent engine, `tries.py` says when one is given up, and `beliefs.py` is told what goes wrong.

Invariants:

- While we wait for the engine, a check on it is always due. A living engine's search may have no end.
- The core hears of the engine through `next_event`. A process's events end with it, and a new process is
  announced by `Restarted` before any event of its own.
- The agenda says what is at stake in a wait. The supervisor never ends a job.
"""

from collections import deque
from collections.abc import Callable, Mapping
from math import inf

from bridge.core.agenda import Agenda
from bridge.core.beliefs import Fault
from bridge.core.engine_side import (
    Answer,
    Attempt,
    EngineEvent,
    EngineSide,
    Failure,
    Launch,
    Plan,
    Readiness,
    Ready,
    Restarted,
    Run,
    Unanswered,
)
from bridge.core.events import Closed
from bridge.core.job import Job, JobPhase
from bridge.core.reports import Progress
from bridge.core.requests import PonderHit, Queued
from bridge.core.states import AT_WORK, AWAITED, TRANSITIONS, State
from bridge.core.tries import SILENT_SEARCHES, Tries, Try
from bridge.core.waits import Situation, Wait, restart_cost
from bridge.core.watch import Verdict, Watch
from bridge.errors import FLUSH_HINT, BridgeError, Refusal, quoted
from bridge.games.base import Position
from bridge.log import Log
from bridge.model import NO_LIMITS
from bridge.options import Value

QUIT_MS = 3000  # an engine may save its book or its hash before it exits
_STEADY = 500  # an idle engine that has been up this long has got over its last failure
_CRASH_LOOP, _STEADY_IN_A_LOOP = 10, 10_000  # after so many processes with no move, it takes this long
_TICK = 1  # a `movetime` is told in whole milliseconds
_KILLED = (-9, 137)  # by SIGKILL, as we see it and as a shell passes it on


class Supervisor:
    """Starts the engine, waits for it while it is alive, and replaces it when it has failed."""

    _engine: EngineSide
    _watch: Watch

    def __init__(self, name: str, launch: Launch, run: Run, agenda: Agenda, log: Log) -> None:
        """`name` is for messages."""
        self.state = State.CLOSED
        self.failure: Failure | None = None  # why there will be no more engine
        self._name, self._launch, self._run, self._agenda, self._log = name, launch, run, agenda, log
        self._timers, self._beliefs, self._tries = run.timers, run.beliefs, Tries()
        self._events: deque[EngineEvent] = deque()
        self._readiness = Readiness.WAIT  # what it is PREPARING for
        self._given_name: str | None = None  # once a process has finished its handshake
        self._started_at = 0.0
        self._is_timed = False  # the beliefs want to hear of its next reply
        self._plan = Plan()  # of its last `go`
        self._start()

    def _enter(self, state: State) -> None:
        assert state is State.CLOSED or state in TRANSITIONS[self.state], (self.state, state)
        self.state = state
        self._timers.cancel(self._on_check, self._on_settled)

    # What the core has the engine do.

    def prepare(self, request: Queued, options: Mapping[str, Value]) -> bool:
        """True if the engine has taken the request in. If not, ask again when it is idle."""
        readiness = self._engine.prepare(request, options)
        if readiness is Readiness.RESTART:
            self._restart(QUIT_MS, Restarted())
        elif readiness is not Readiness.READY:
            self._readiness = readiness
            self._enter(State.PREPARING)
            # Any line may end an unknown command, so its reply does not measure the round trip.
            self._begin_waiting(is_timed=readiness is not Readiness.RUN)
        return readiness is Readiness.READY

    def go(self, attempt: Attempt) -> Plan:
        self._plan = plan = self._engine.go(attempt)
        self._tries.sent_go()
        self._beliefs.tried("go")
        self._enter(State.SEARCHING)
        self._begin_waiting(is_timed=True)
        return plan

    def ponderhit(self, attempt: Attempt, hit: PonderHit) -> Plan | None:
        """None if that takes a new search."""
        if plan := self._engine.ponderhit(attempt, hit):
            self._plan = plan
            self._timers.cancel(self._on_check)
            self._begin_waiting(is_timed=False)
        return plan

    def interject(self, line: str) -> None:
        self._engine.interject(line)

    def stop(self) -> None:
        if self.state is State.PREPARING:
            self._engine.stop()  # it may be on a `go` that we could not read
        elif self.state is State.SEARCHING:
            self._engine.stop()
            self._beliefs.tried("stop")
            self._enter(State.STOPPING)
            self._watch.stopped(self._timers.now)
            self.check_again()

    def abandon(self) -> None:
        """The job has ended, so the engine's answer to it belongs to nobody."""
        if self.state in AT_WORK:
            self.stop()
            self._enter(State.ABANDONED)
            self.check_again()
        elif self.state is State.PREPARING:
            self._engine.stop_waiting()

    def rest(self) -> None:
        """The host has had its answers."""
        if self.state is State.IDLE:
            self._engine.rest()

    def close(self, grace_ms: float, busy_ms: float = 0) -> None:
        if self.state is not State.CLOSED:
            self._engine.close(grace_ms, busy_ms)
            self._enter(State.CLOSED)
            self._events = deque()

    def _restart(self, grace_ms: float, restarted: Restarted) -> None:
        self.close(grace_ms)
        self._start()
        self._events.appendleft(restarted)

    def _start(self) -> None:
        try:
            self._engine = self._launch(self._run)
        except BridgeError as error:
            self.failure = Failure(str(error))
            return
        self._events, self._started_at = self._engine.events, self._timers.now
        self._tries.started()
        self._enter(State.OPENING)
        self._begin_waiting(is_timed=False)

    # What the core asks about it.

    @property
    def has_events(self) -> bool:
        return bool(self._events)

    def next_event(self) -> EngineEvent | None:
        if not self._events or self.failure:
            return None
        event = self._events.popleft()
        if self._is_timed and isinstance(event, (Progress, Answer, Refusal, Ready)):
            self._is_timed = False
            self._beliefs.replied(self._engine.link)
        return event

    @property
    def is_reopening(self) -> bool:
        return self.state is State.OPENING and self._given_name is not None

    @property
    def is_second_try(self) -> bool:
        return self._tries.phase is not Try.FIRST

    @property
    def has_unknown_commands(self) -> bool:
        return self._given_name is not None and self._engine.has_unknown_commands

    @property
    def unknown_command(self) -> str | None:
        return None if self._given_name is None else self._engine.unknown_command

    @property
    def least_lag(self) -> float:
        return self._engine.least_lag

    @property
    def backlog(self) -> int:
        """Bytes that the engine has yet to read."""
        return self._engine.link.pipe.backlog

    @property
    def play(self) -> Callable[[Position, str], Position]:
        """Plays a move as the engine's protocol spells it."""
        return self._engine.play

    def patience(self) -> float:
        """How long after its `stop` the engine may keep the host's next request waiting."""
        return restart_cost(self._situation()) if self._blocks_the_host else inf

    # What goes well.

    def opened(self, name: str) -> None:
        self._given_name = name
        self._beliefs.greeted(self._waited_ms)
        self._beliefs.loaded(self._waited_ms)
        self._enter(State.IDLE)

    def got_ready(self) -> None:
        if self.state is State.PREPARING:
            # Once it has played, a long wait in which it did no work was a stall, and no loading.
            is_loading = self._tries.processes_without_a_move or self._watch.has_used_cpu
            if is_loading and self._readiness is not Readiness.RUN:
                self._beliefs.loaded(self._waited_ms)
            self._enter(State.IDLE)

    def caught_up(self) -> None:
        """The process has taken in all that the host has set."""
        self._tries.got_ready()

    def start_afresh(self) -> None:
        """The host has a new request, to which no earlier failure counts."""
        self._tries.start_afresh()

    def gave_a_move(self) -> None:
        self._tries.gave_a_move()

    def answered(self, answer: Answer | Refusal) -> None:
        job = self._agenda.job
        if self.state is not State.SEARCHING:
            self._beliefs.stopped(self._waited_ms, self._plan.movetime_ends <= self._watch.since + _TICK)
        elif job:
            self._learn_from_its_time(job)
            self._learn_from_silence(job)
        if self.state is State.ABANDONED and isinstance(answer, Answer) and answer.move:
            self.gave_a_move()
        if settle_ms := self._beliefs.settings.settle_ms:
            self._enter(State.SETTLING)
            self._timers.after(settle_ms, self._on_settled)
        else:
            self._enter(State.IDLE)

    def _learn_from_its_time(self, job: Job) -> None:
        """It has answered by itself. Ending before half of a `movetime` does not show that it keeps one."""
        if self._plan.is_on_its_clock and job.search.limits is NO_LIMITS:
            self._beliefs.ended_on_its_clock(self._waited_ms)
        elif self._waited_ms >= self._plan.movetime_ends - self._timers.now:
            self._beliefs.kept_its_movetime()

    def _learn_from_silence(self, job: Job) -> None:
        """It has answered by itself. If its first try was as silent as this one, that was no hang."""
        if self._watch.saw_no_life:
            # An engine that is stated to hear `stop` answers probes, so it can only have stalled.
            if not (self._engine.hears_probes and self._beliefs.is_stated("hears_stop")):
                self._beliefs.saw(Fault.SHOWS_NO_LIFE, twice=job.suspected_fault is Fault.SHOWS_NO_LIFE)
        elif job.suspected_fault is Fault.WORKS_UNSEEN and not self._watch.has_used_cpu:
            self._beliefs.saw(Fault.WORKS_UNSEEN)

    def was_at_work(self, job: Job) -> None:
        """We took it to be idle, and its answer to `stop` shows that it was searching."""
        self._log.info("asking again: the engine was at work, though it showed no sign of it")
        job.suspected_fault = Fault.WORKS_UNSEEN
        self._beliefs.saw(job.suspected_fault, will_retry=True)

    def _on_settled(self) -> None:
        self._enter(State.IDLE)
        self._events.append(Ready())

    # Waiting.

    def _begin_waiting(self, is_timed: bool) -> None:
        """If it `is_timed`, the first reply shows how far away the engine is."""
        self._is_timed = is_timed and self._beliefs.asked(self._engine.link)
        self._watch = Watch(self._engine, self._beliefs, self._timers.now)
        self.check_again()

    @property
    def _waited_ms(self) -> float:
        return self._timers.now - self._watch.since

    def _wait(self) -> Wait:
        """Which row of the table of waits applies now."""
        restarts, sign = self._tries.restarts, self._beliefs.sign_of_life
        match self.state:
            case State.SEARCHING if sign == "none":
                return Wait.UNSEEN_SEARCH
            case State.SEARCHING if not self._engine.hears_probes and (self.is_second_try or sign != "cpu"):
                return Wait.UNSEEN_SEARCH  # `ssh` itself finds out whether its connection is dead
            case State.SEARCHING:  # on a second try it may be loading, and a third try will not come
                return Wait.SECOND_TRY if self.is_second_try else Wait.SEARCH
            case State.STOPPING:
                return Wait.STOP
            case State.ABANDONED:
                return Wait.LATE_MOVE_IN_THE_WAY if self._blocks_the_host else Wait.LATE_MOVE
            case State.OPENING:
                return Wait.HANDSHAKE if restarts < 2 else Wait.LAST_HANDSHAKE
        if self._readiness in (Readiness.RUN, Readiness.EXIT):
            return Wait.UNKNOWN_COMMAND if self._readiness is Readiness.RUN else Wait.EXIT
        # A new game or a first restart gets the short wait. Options or a second restart get all `ready_ms`.
        is_quick = restarts == 1 or (not restarts and self._readiness is Readiness.WAIT)
        return Wait.SET_UP if is_quick else Wait.LOADING

    def _situation(self) -> Situation:
        job, engine, beliefs = self._agenda.job, self._engine, self._beliefs
        return Situation(
            beliefs.settings,
            job.search if job else None,
            job.clock_ms if job else inf,
            engine.hears_probes,
            engine.last_error is not None,
            engine.silence_ms,
            beliefs.load_ms,
            0 if self.state is State.SEARCHING else beliefs.lag(),  # only a stopped engine's lag matters
        )

    @property
    def _blocks_the_host(self) -> bool:
        """Whether the host waits behind a stopped search. For a loading engine, a restart is no help."""
        return self.state is not State.SEARCHING and self._agenda.is_awaited and not self._may_be_loading

    @property
    def _may_be_loading(self) -> bool:
        """Lc0 loads its network at its first `go`, and a USI engine may still be applying its options."""
        has_cause = self._tries.processes_without_a_move > 1 or self._engine.may_be_applying_options
        return has_cause and self._watch.has_used_cpu

    def check_again(self) -> None:
        """What is at stake may have changed."""
        if self.state in AWAITED:
            self._timers.sooner(self._watch.next_check(self._wait(), self._situation()), self._on_check)

    def _on_check(self) -> None:
        job, now = self._agenda.job, self._timers.now
        verdict = self._watch.check(now, self._wait(), self._situation(), job)
        if self._may_be_loading:
            self._watch.may_be_loading(now)
        match verdict:
            case Verdict.IDLE:
                self._engine.probe()
            case Verdict.LIFELESS | Verdict.OVERDUE:
                self._waited_in_vain(job, is_alive=verdict is Verdict.OVERDUE and self._watch.has_used_cpu)
            case Verdict.IGNORED_GO if self.state is State.STOPPING:
                error = self._engine.last_error
                self._engine.learn_from_silence(will_retry=True)
                self.failed(f"gave no move after the error {error!r}" if error else "ignored its `go`")
            case Verdict.IGNORED_GO | Verdict.SOLVED if job:
                if verdict is Verdict.IGNORED_GO or not job.reports.has_favoured_a_move:
                    job.enter(JobPhase.STOPPED_ON_A_GUESS)  # it may be at work where we cannot see it
                self.stop()
        self.check_again()

    def _waited_in_vain(self, job: Job | None, is_alive: bool) -> None:
        state = self.state
        is_untimed = job and not (job.search.clock or job.search.infinite)
        if self._is_quitting:
            self._has_quit()
        elif state is State.STOPPING and job and (job.is_cancelled or is_untimed):
            self._events.append(Unanswered())
        elif state is State.ABANDONED:
            if is_alive:
                self._engine.learn_from_deafness()
            elif self._engine.may_have_ignored_go():
                self._engine.learn_from_silence(will_retry=False)
            self._replace("was still on an abandoned search")
        elif state in AT_WORK:
            if job and not is_alive:
                job.suspected_fault = Fault.SHOWS_NO_LIFE
            self.failed("did not stop" if is_alive else "showed no sign of life")
        elif self._tries.restarts == 1 and not self._engine.unknown_command:
            self._replace("did not get ready again")
        elif state is State.OPENING:
            within = self._within("ready_ms" if is_alive else "handshake_ms")
            if self._engine.link.heard_at < self._started_at:
                within += f"; {FLUSH_HINT}"
            elif self._given_name is None and not is_alive:
                within += "; it may speak another protocol, which the commands find if none is named"
            self.failed(f"did not finish its handshake {within}")
        else:
            self.failed(f"was not ready {self._within('ready_ms')}")

    def _within(self, setting: str) -> str:
        """The time that it was given, and the setting that would give it more, if that was the limit."""
        was_the_limit = self._waited_ms >= getattr(self._beliefs.settings, setting)
        why = f"see `{setting}`" if was_the_limit else "all that the clock could spare"
        return f"within {self._waited_ms:.0f} ms ({why})"

    @property
    def _is_quitting(self) -> bool:
        return self.state is State.PREPARING and self._readiness is Readiness.EXIT

    def _has_quit(self) -> None:
        self.close(QUIT_MS, self._beliefs.settings.ready_ms)
        self._events.append(Closed(has_quit=True))

    # What goes wrong.

    def gave_no_answer(self, job: Job) -> None:
        """The job has ended with a fallback."""
        if job.reports.has_favoured_a_move:
            self.gave_a_move()
        elif job.plan and job.gave_enough_time:
            if self._beliefs.settings.on_failure == "fatal":
                self.give_up("gave nothing in time")
            elif self._tries.gave_nothing():
                self.give_up(f"gave nothing in time for {SILENT_SEARCHES} searches in a row")

    def crashed(self, failure: Failure) -> None:
        job, status = self._agenda.job, self._engine.link.status
        if self._is_quitting and not (status and self._engine.unknown_command):
            self._has_quit()
        elif failure.is_misconfigured:
            self.give_up(failure.reason, is_misconfigured=True)
        else:
            # A kill comes from outside, and a sound engine may die of a position that no game could reach.
            if status not in _KILLED and not (job and job.has_odd_position):
                self._engine.learn_from_death(will_retry=self.state in AT_WORK)
            self.failed(failure.reason)

    def failed(self, reason: str) -> None:
        """Replace the engine. Its second failure in a row ends the job, or else the session."""
        job = self._agenda.job
        if command := self._engine.unknown_command:  # nobody knows what the host is waiting for
            self.give_up(f"{reason} in {quoted(command)}, a command that the bridge cannot repeat")
        elif self._engine.is_on_trial:
            self._restart(0, Restarted())
        elif self._may_retry():
            if self._given_name is not None and self._beliefs.settings.on_failure == "repair":
                self._replace(reason)
            else:
                self.give_up(reason)
        elif job and job.position_may_be_to_blame:
            self._tries.start_afresh()
            self._replace(f"{reason} on the second try", was_last_try=True)
        else:
            self.give_up(f"{reason} on the second try")

    def _may_retry(self) -> bool:
        if self.state is State.ABANDONED:
            return True  # the end of an abandoned search is not held against the next one
        steady = _STEADY if self._tries.processes_without_a_move < _CRASH_LOOP else _STEADY_IN_A_LOOP
        is_steady = self.state is State.IDLE and self._timers.now - self._started_at > steady
        return self._tries.failed() or is_steady

    def _replace(self, reason: str, was_last_try: bool = False) -> None:
        self._log.warning(
            f"restarting the engine: it {reason}", state=self._engine.last_words(), **self._evidence()
        )
        self._tries.replaced()
        self._restart(0, Restarted(f"it {reason}", self._engine.link.ending(), was_last_try))

    def _evidence(self) -> dict[str, object]:
        """What its author needs in order to see the fault again, without the bridge."""
        engine = self._engine
        return {"engine": self._given_name, "process": engine.link.process.pid, "replay": engine.replay()}

    def give_up(self, reason: str, is_misconfigured: bool = False) -> None:
        last_words = self._engine.last_words()
        message = f"{self._name} {reason}" + (f"; {last_words}" if last_words else "")
        self.end(Failure(message, is_misconfigured, {} if self._given_name is None else self._evidence()))

    def end(self, failure: Failure) -> None:
        """The session is over. Only the first reason counts."""
        self.failure = self.failure or failure
