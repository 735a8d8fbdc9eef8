"""The core: it stands between a host side and an engine side, and keeps the promises.

Requests come in through `submit`, and events go out through `events`. `job.py` has the search,
`supervisor.py` keeps an engine running for it, and `time_policy.py` says when it is cut short.
`shaping.py` has the adapter's caps, time odds and book. Each timeout has one handler, named `_on_...`.

Invariants:

- The host has at most one search, the `Job`. It ends with exactly one `Done` or `Refused`, and nothing
  about it follows. Only a `PonderHit` that the engine cannot be told replaces it with another.
- Requests reach the engine in order. `_advance` alone takes them from the queue, and only while the
  engine is IDLE. `Stop` and `PonderHit` are about the job, so they act at once.
- In SEARCHING and STOPPING the engine works on the job. A job that ends first leaves the engine
  ABANDONED, and its late answer belongs to nobody.
- A job that needs another `go`, as after a restart, is put back at the head of the queue.
- Neither side is called back. Each leaves its events in a queue, so nothing here is re-entered.
"""

from collections import deque
from collections.abc import Callable
from math import inf
from typing import TYPE_CHECKING

from bridge.core.configuration import Configuration
from bridge.core.engine_side import Answer, EngineSide, Experience, Opened, Readiness, Ready
from bridge.core.events import Closed, Configured, Done, Event, Note, Refused
from bridge.core.fallback import any_move
from bridge.core.job import Job, JobPhase
from bridge.core.offer import Offer
from bridge.core.reports import Progress, Reports
from bridge.core.requests import (
    NewGame,
    Open,
    PonderHit,
    Queued,
    Quit,
    Request,
    Search,
    SetPosition,
    Stop,
    Sync,
    UnknownCommand,
)
from bridge.core.states import AT_WORK, State, Step
from bridge.core.supervisor import QUIT_MS, Answered, Halted, Restarted, Supervisor, Unanswered
from bridge.core.time_policy import OVERRUN
from bridge.errors import BridgeError, ConfigError, Illegal, Refusal, quoted
from bridge.games.base import Position
from bridge.log import Log
from bridge.model import Description, Evaluation, Info, ScoredLine
from bridge.settings.adapter import Adapter
from bridge.timers import Timers

if TYPE_CHECKING:
    from bridge.core.shaping import Shaper

_MAX_EARLY_NOTES = 1000  # kept for a host that has not spoken yet
_BOOK_MOVE = "sei-bridge book move"


class Core:
    """Serves one host with one engine."""

    _configuration: Configuration

    def __init__(
        self, adapter: Adapter, launch: Callable[[Experience], EngineSide], timers: Timers, log: Log
    ) -> None:
        self.events: deque[Event] = deque()
        self.description: Description | None = None  # from the first handshake
        self.settings = adapter.settings
        self.queue: deque[Queued] = deque()
        self._adapter, self._timers, self._log = adapter, timers, log
        self._host: Open | None = None
        self._job: Job | None = None
        self._previous: Reports | None = None  # of the last search that had any
        self._shaper: Shaper | None = None
        if adapter.shapes_searches:
            from bridge.core import shaping

            self._shaper = shaping.Shaper(adapter, log)
        self.supervisor = Supervisor(adapter.engine_name, launch, self._at_stake, timers, log)

    @property
    def search(self) -> Search | None:
        return self._job.search if self._job else None

    @property
    def has_deadline(self) -> bool:
        return self._timers.is_set(self._on_answer_due)

    def _at_stake(self) -> tuple[Job | None, bool]:
        awaited = (Sync, UnknownCommand, Quit)
        return self._job, bool(self._job) or any(isinstance(request, awaited) for request in self.queue)

    # The host's requests.

    def submit(self, request: Request) -> None:
        try:
            self._obey(request)
        except ConfigError as error:  # the book does not fit the game
            self.supervisor.failure, self.supervisor.is_misconfigured = str(error), True

    def _obey(self, request: Request) -> None:
        supervisor = self.supervisor
        match request:
            case Search():
                self._begin(request)
            case Stop():
                self._stop(request)
            case PonderHit():
                self._ponderhit(request)
            case UnknownCommand(is_go=False) if supervisor.state in AT_WORK and not self.queue:
                supervisor.engine.interject(request.line)  # the host may wait for it before it says `stop`
            case Quit() if not self._has_unknown_commands:
                self.events.append(Closed(has_quit=False))
            case _:
                self._enqueue(request)

    def _enqueue(self, request: Queued) -> None:
        if self._shaper:
            self._shaper.follow(request, self.description)
            if isinstance(request, UnknownCommand) and request.is_go and self._shaper.has_limits:
                # It may be no search at all, as `go perft` is not, so it passes as it came.
                message = f"no cap or time odds apply to {quoted(request.line)}, which has an unknown word"
                self._log.warning(message)
                self.events.append(Note(message, is_error=True))
        match request:
            case SetPosition() | UnknownCommand() if not self._job:
                self.supervisor.record.new_search()  # if this kills the engine, no earlier search is to blame
            case NewGame():
                self._previous = None
            case Open():
                self._host = request
        self.queue.append(request)
        if self.supervisor.state is State.IDLE:
            self._advance()
        else:
            self.supervisor.look_again()

    @property
    def _has_unknown_commands(self) -> bool:
        is_queued = any(isinstance(request, UnknownCommand) for request in self.queue)
        return is_queued or (self.description is not None and self.supervisor.engine.has_unknown_commands)

    def _begin(self, search: Search) -> None:
        assert self._host and not self._job
        if search.history.tip.ending:
            self.events.append(Done(None))
            return
        if search.fresh:
            self._previous = None
        if self._played_from_the_book(search):
            return
        self._job = job = Job(
            search, self._shaped(search), self._host, self.supervisor.engine.play, self._previous
        )
        self._set_deadlines(job)
        self.supervisor.record.new_search()
        self._enqueue(job.search)
        if self._job and not self._host.every_line:
            self._give_safety_net(any_move(search, self._previous.main_line() if self._previous else []))

    def _give_safety_net(self, move: Position) -> None:
        """SEI wants a legal move at once, in case the host hears no more."""
        self.events.append(Info([ScoredLine([move], Evaluation(cp=0))], elapsed=None))

    def _shaped(self, search: Search) -> Search:
        return self._shaper.shape(search) if self._shaper else search

    def _played_from_the_book(self, search: Search) -> bool:
        if not (self._shaper and (move := self._shaper.book_move(search))):
            return False
        assert self._host
        self._release()  # of a search that was pondering
        if not self._host.every_line:
            self._give_safety_net(move)
        self._shaper.ended(search, self._timers.now)
        self.events += Note(_BOOK_MOVE), Done(move)
        return True

    def _set_deadlines(self, job: Job) -> None:
        assert self._host
        if job.is_checked:  # with no rules there is no fallback, so the time is the engine's own affair
            time, least_lag = self.supervisor.time, self.supervisor.engine.least_lag
            job.deadlines = time.deadlines(job.given, self.settings, self._host.hard_movetime, least_lag)
            self._timers.at(job.deadlines.answer, self._on_answer_due)

    def _stop(self, request: Stop) -> None:
        supervisor, job = self.supervisor, self._job
        if supervisor.state is State.PREPARING:
            supervisor.engine.stop()  # it may be on a `go` that we could not read
        if not job:
            return
        was_held = job.phase is JobPhase.HELD
        job.enter(JobPhase.CANCELLED)
        if job.result or was_held:
            self._finish(job.result or job.unplayed())
            return
        if not job.plan and job.is_checked and job.reports.has_thought:
            self._answer_for_the_engine(job, "the engine was being restarted")  # a new one would know less
            return
        supervisor.stop()
        patience = supervisor.patience() if request.next_is_waiting and job.is_checked else inf
        self._timers.sooner(min(request.by, self._timers.now + patience), self._on_answer_due)

    def _ponderhit(self, hit: PonderHit) -> None:
        supervisor, job, shaper = self.supervisor, self._job, self._shaper
        assert job
        may_continue = not shaper or shaper.may_continue(job.given)
        job.given = job.given.after(hit)
        if self._played_from_the_book(job.given):
            return
        job.search, hit = self._shaped(job.given), shaper.shape_hit(hit) if shaper else hit
        if may_continue and job.phase is JobPhase.HELD and job.result:
            self._finish_if_due(job)
            return
        if may_continue and supervisor.state is State.SEARCHING and job.plan and job.plan.ponders:
            self._set_deadlines(job)
            job.try_again()
            job.plan = supervisor.engine.ponderhit(job.next_attempt(self._timers.now), hit)
            if job.plan:
                self._watch(job, None)
                return
        self._release()
        self._begin(job.given)
        if self._job:
            self._job.fall_back_on(job.reports)

    # Moving the engine on.

    def _advance(self) -> None:
        supervisor, queue = self.supervisor, self.queue
        while queue and supervisor.state is State.IDLE:
            request = self._configuration.apply(queue[0])
            if isinstance(request, Open):
                supervisor.engine.host = request
            try:
                readiness = supervisor.engine.prepare(request, self._configuration.options)
            except Refusal as refusal:
                self._refuse(refusal)
                continue
            if readiness is Readiness.READY:
                self._served(queue.popleft())
            elif readiness is Readiness.RESTART:
                supervisor.restart(QUIT_MS, Restarted())
            else:
                supervisor.wait(Step.SET_UP, readiness)

    def _served(self, request: Queued) -> None:
        supervisor, job = self.supervisor, self._job
        if not self.queue or isinstance(request, (Search, Sync)):
            supervisor.record.ready()
        match request:
            case Search() if job:
                job.plan = supervisor.engine.go(job.next_attempt(self._timers.now))
                supervisor.record.asked()
                self._watch(job, Step.GO)
                if job.phase is JobPhase.CANCELLED:
                    supervisor.stop()
            case Sync():
                self.events.append(Configured())
            case Quit():
                self.events.append(Closed(has_quit=False))

    def _watch(self, job: Job, step: Step | None) -> None:
        plan = job.plan
        assert plan
        self.supervisor.wait(step)
        overrun = plan.movetime_ends + OVERRUN if job.is_checked else inf
        self._timers.at(min(plan.stop_at, overrun, job.deadlines.stop), self._on_stop_due)
        if plan.watched and not plan.partial:
            self._timers.at(plan.measured_by, self._on_limit_unreported)

    def _ask_again(self, job: Job) -> None:
        self._timers.cancel(self._on_stop_due, self._on_limit_unreported)
        if not any(isinstance(request, Search) for request in self.queue):
            self.queue.appendleft(job.search)

    # The engine's events.

    def step(self) -> None:
        """Turn what the engine has done into `events`."""
        while event := self.supervisor.next_event():
            job = self._job
            match event:
                case Progress():
                    self._reported(event)
                case Answered() if job:
                    self._judge(job, event)
                case Ready():
                    self._advance()
                case Note() | Closed() if self._host or len(self.events) < _MAX_EARLY_NOTES:
                    self.events.append(event)
                case Opened():
                    self._opened(event.description)
                case Halted() if job:
                    if event.is_a_guess:
                        job.enter(JobPhase.DOUBTED)
                    self.supervisor.stop()
                case Unanswered() if job:
                    self._answer_for_the_engine(job, event.reason)
                case Restarted():
                    self._restarted(event)

    def rest(self) -> None:
        """Do what could wait until the host had its answer."""
        if self.supervisor.state is State.IDLE:
            self.supervisor.engine.rest()
        elif self._job:
            self._job.read_ahead(self._timers.now)

    def _opened(self, description: Description) -> None:
        supervisor, source = self.supervisor, self._adapter.source
        self.settings = supervisor.engine.settings
        if self.description:
            self._advance()
            return
        try:
            offer = Offer(description, self.settings)
        except BridgeError as error:
            supervisor.failure, supervisor.is_misconfigured = f"{source}: {error}", True
            return
        self._configuration = Configuration(offer, self.settings.debug)
        self.description = offer.description
        for setting in self._adapter.unused_settings(description.rules):
            self._log.warning(f"{source}: {setting}")

    def _reported(self, progress: Progress) -> None:
        job = self._job
        if not (job and job.plan and self.supervisor.state in AT_WORK):
            if progress.text:
                self.events.append(Note(progress.text))
            return
        if event := job.add(progress):
            self.events.append(event)
        if job.plan.watched and job.has_reached_a_limit():
            self.supervisor.stop()
        elif job.is_read_regularly:
            self._timers.at(job.next_info, self._on_info_due)

    def _judge(self, job: Job, answered: Answered) -> None:
        answer, now = answered.answer, self._timers.now
        if isinstance(answer, Refusal):
            self._refuse(answer)
        elif job.phase is JobPhase.DOUBTED and job.was_cut_short(answer, now):
            self.supervisor.was_at_work()
            job.try_again()
            self._ask_again(job)
        elif answer.move == "" and job.is_checked and self.settings.adjudicates:
            # ElephantEye calls a game over at a repetition, which is the host's to judge.
            if not answered.was_stopped and job.forget_the_moves():
                self._ask_again(job)
            else:
                self._give_up_search(job, "the engine has no move, and may take the game to be over")
        elif answer.move == "" and job.is_checked and job.ran_out(now):
            self._answer_for_the_engine(job, "the engine had no move when its time ended")
        else:
            self._take(job, answer, answered.was_stopped)

    def _take(self, job: Job, answer: Answer, was_stopped: bool) -> None:
        now, is_a_step = self._timers.now, job.plan and job.plan.partial
        try:
            self.events += job.take(answer, now)
        except Illegal as error:
            self._answered_illegally(job, answer, str(error))
            return
        self.supervisor.record.thought()
        is_as_asked = job.search.go_lines and not (was_stopped or job.search.ponder or is_a_step)
        if is_as_asked and job.result and job.result.line:
            self._finish(job.result)  # as without the bridge, even if the host asked for `infinite`
        elif is_a_step and not job.is_cancelled and job.needs_another_step(now):
            self._ask_again(job)
            self._timers.at(job.next_info, self._on_info_due)
        else:
            self._finish_if_due(job)

    def _answered_illegally(self, job: Job, answer: Answer, reason: str) -> None:
        supervisor = self.supervisor
        if job.search.ponder:
            # After a miss nobody plays this move, and after a hit the engine is asked again.
            if job.is_cancelled:
                self._finish(job.result or job.unplayed(answer.line))
            else:
                job.enter(JobPhase.HELD)
        elif supervisor.record.is_second_try:
            supervisor.record.new_search()
            self._give_up_search(job, f"the engine {reason}, on the second try")
        else:
            job.illegal_answers += 1
            supervisor.failed(reason)

    def _restarted(self, event: Restarted) -> None:
        """Put what the host has set, and then its search, ahead of whatever else it is waiting for."""
        job = self._job
        if job and job.phase is not JobPhase.HELD:
            if event.why:
                job.try_again()
            self._ask_again(job)
        if self.description:
            waiting = self.queue or [self._configuration.unchanged()]
            standing = (request for request in self._configuration.start_over() if request is not waiting[0])
            self.queue = deque([*standing, *waiting])
        if job and event.was_last_try:
            self._give_up_search(job, f"the engine was restarted: {event.why}")
        elif job and event.why and job.is_cancelled and job.reports.has_thought:
            self._answer_for_the_engine(job, f"the engine was restarted: {event.why}")
        elif event.unknown_go and not job:
            message = f"{quoted(event.unknown_go)} gets no move, since the engine was restarted: {event.why}"
            self.events.append(Refused(Refusal(message)))

    # The timeouts of a job.

    def _on_info_due(self) -> None:
        job = self._job
        assert job
        if info := job.summary(self._timers.now):
            self.events.append(info)
        if job.has_reached_a_limit():
            self.supervisor.stop()

    def _on_stop_due(self) -> None:
        job = self._job
        assert job and job.plan
        job.plan.partial = False
        self.supervisor.stop()
        if job.deadlines.answer < inf and not job.result:
            job.prepare_fallback()  # there will be no time to look for one

    def _on_limit_unreported(self) -> None:
        job = self._job
        if job and job.plan and job.plan.watched and not job.reports.measures(job.plan.watched):
            self.supervisor.stop()

    def _on_answer_due(self) -> None:
        assert self._job
        was_asked = self.supervisor.state in AT_WORK
        reason = "the engine did not answer in time" if was_asked else "the engine was not ready in time"
        self._answer_for_the_engine(self._job, reason)

    # Ending a job.

    def _answer_for_the_engine(self, job: Job, reason: str) -> None:
        """End the job now. An engine that keeps giving nothing is given up."""
        supervisor = self.supervisor
        if job.result:
            self._finish(job.result)
            return
        if not job.is_checked:
            self._refuse(Refusal(reason))
            return
        self._finish(job.fallback(reason, self._timers.now))
        if job.reports.has_thought:
            supervisor.record.thought()
        elif job.plan and job.gave_enough_time:
            if self.settings.on_failure == "fatal":
                supervisor.give_up("gave nothing in time")
            elif searches := supervisor.record.too_many_silent_searches():
                supervisor.give_up(f"gave nothing in time for {searches} searches in a row")

    def _give_up_search(self, job: Job, reason: str) -> None:
        """The job has had its tries. Its answer is a fallback, and the session goes on."""
        if not job.is_checked:
            self._refuse(Refusal(reason))
            return
        job.result = job.result or job.fallback(reason, self._timers.now)
        self._finish_if_due(job)

    def _finish_if_due(self, job: Job) -> None:
        """A search with no end of its own keeps its result until the host asks for it."""
        assert job.result
        if job.phase is JobPhase.CANCELLED or not job.search.infinite:
            self._finish(job.result)
        else:
            job.enter(JobPhase.HELD)
            self._ask_no_more()
            self._timers.at(job.next_info, self._on_info_due)

    def _finish(self, done: Done) -> None:
        job = self._job
        assert job
        self._release()
        if self._shaper:
            self._shaper.ended(job.given, self._timers.now)
        if done.info:
            done.info.elapsed = int(self._timers.now - job.search.received)
        if done.fallback and done.best:
            self._log.warning("fallback move", move=done.best.move, reason=done.fallback)
        done.restarts = self.supervisor.record.take_restarts()
        if not job.reports.is_empty:
            self._previous = job.reports
        self.events.append(done)

    def _refuse(self, refusal: Refusal) -> None:
        assert self._job
        self.events.append(Refused(refusal, self._job.search.ponder))
        self._release()

    def _release(self) -> None:
        self._job = None
        self._timers.cancel(self._on_answer_due, self._on_info_due)
        self._ask_no_more()
        self.supervisor.abandon()

    def _ask_no_more(self) -> None:
        self._timers.cancel(self._on_stop_due, self._on_limit_unreported)
        if search := next((request for request in self.queue if isinstance(request, Search)), None):
            self.queue.remove(search)
