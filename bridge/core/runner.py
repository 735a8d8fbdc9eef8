"""Seeing each search through: its `go`, its deadlines, its tries, and its one answer.

`job.py` holds the search, `deadlines.py` says when it is cut short, and `shaping.py` has the adapter's
caps, time odds and book. Each timeout has one handler, named `_on_...`.

Invariants:

- The host has at most one search, the `Job`. It ends with exactly one `Done` or `Refused`, and nothing
  about it follows. Only a `PonderHit` that the engine cannot be told replaces it with another.
- In SEARCHING and STOPPING the engine works on the job. A job that ends first leaves the engine
  ABANDONED, and its late answer belongs to nobody.
- A job that needs another `go`, as after a restart, is put back at the head of the queue.
"""

from collections import deque
from math import inf
from typing import TYPE_CHECKING

from msgspec.structs import replace

from bridge.core.agenda import Agenda
from bridge.core.beliefs import Fault
from bridge.core.deadlines import (
    DEAF_SHARE,
    OVERRUN,
    cannot_afford_its_habit,
    deadlines_of,
    time_to_manage_its_clock,
)
from bridge.core.engine_side import Answer, Plan, Restarted, Run
from bridge.core.events import Done, Event, Note, Refused
from bridge.core.job import ENOUGH_TO_BLAME, Job, JobPhase
from bridge.core.repairs import Repairs
from bridge.core.reports import Progress, Reports
from bridge.core.requests import NewGame, PonderHit, Queued, Search, Stop
from bridge.core.states import AT_WORK, State
from bridge.core.supervisor import Supervisor
from bridge.errors import Illegal, Refusal

if TYPE_CHECKING:
    from bridge.core.shaping import Shaper


class JobRunner:
    """Begins and ends the agenda's job, and decides what follows from each of the engine's answers."""

    def __init__(
        self,
        run: Run,
        agenda: Agenda,
        supervisor: Supervisor,
        events: deque[Event],
        repairs: Repairs,
        shaper: "Shaper | None",
    ) -> None:
        self._run, self._timers, self._beliefs = run, run.timers, run.beliefs
        self._agenda, self._supervisor, self._events = agenda, supervisor, events
        self._repairs, self._shaper = repairs, shaper
        self._previous: Reports | None = None  # of the last search that had any
        self._last_ply = 0  # that was searched in this game

    @property
    def has_deadline(self) -> bool:
        return self._timers.is_set(self._on_answer_due)

    # The host's requests.

    def follow(self, request: Queued) -> None:
        """Take in a request that is no search."""
        if self._shaper:
            self._shaper.follow(request)
        if isinstance(request, NewGame):
            self._previous = None
            self._new_game()

    def _new_game(self) -> None:
        if self._last_ply:
            self._beliefs.new_game()
        self._last_ply = 0

    def begin(self, search: Search) -> None:
        assert not self._agenda.job
        supervisor, shaper, tip = self._supervisor, self._shaper, search.history.tip
        if tip.ending:
            self._events.append(Done(None))
            return
        if search.fresh:
            self._previous = None
        if tip.ply < self._last_ply:  # not every host says when a game begins
            self._new_game()
        self._last_ply = tip.ply
        if shaper and self._played_from_the_book(shaper, search):
            return
        asked = shaper.shape(search) if shaper else search
        self._agenda.job = job = Job(search, asked, self._run, supervisor.play, self._previous)
        if search.ponder and shaper and shaper.forbids_pondering:
            job.enter(JobPhase.HELD)  # the search begins at the hit
            return
        self._agenda.queue.append(asked)
        self._set_deadlines(job)
        supervisor.start_afresh()

    def stop(self, request: Stop) -> None:
        supervisor, job = self._supervisor, self._agenda.job
        if supervisor.state is State.PREPARING:
            supervisor.stop()
        if not job:
            return
        was_held = job.phase is JobPhase.HELD
        job.enter(JobPhase.CANCELLED)
        if job.result or was_held:
            self._finish(job, job.result or job.unplayed())
        elif not job.plan and job.is_checked and job.reports.has_favoured_a_move:
            self.answer_for_the_engine("the engine was being restarted")  # a new one would know less
        else:
            if supervisor.state is State.SEARCHING:
                supervisor.stop()
            patience = supervisor.patience() if request.next_is_waiting and job.is_checked else inf
            self._timers.sooner(min(request.by, self._timers.now + patience), self._on_answer_due)

    def ponderhit(self, hit: PonderHit) -> None:
        supervisor, job, shaper = self._supervisor, self._agenda.job, self._shaper
        assert job
        may_continue = not (shaper and shaper.forbids_pondering)
        job.hit(job.given.after(hit))
        if shaper:
            if self._played_from_the_book(shaper, job.given):
                return
            job.search, hit = shaper.shape(job.given), shaper.shape_hit(hit)
        if may_continue and job.phase is JobPhase.HELD and job.result:
            self._finish_if_due(job)
            return
        if may_continue and supervisor.state is State.SEARCHING and job.plan and job.plan.ponders:
            self._set_deadlines(job)
            job.forget_the_attempt()
            job.plan = supervisor.ponderhit(job.next_attempt(self._timers.now), hit)
            if job.plan:
                self._set_timers_of_the_go(job, job.plan)
                return
        self._release()
        self.begin(job.given)
        if self._agenda.job:
            self._agenda.job.fall_back_on(job.reports)

    def _played_from_the_book(self, shaper: "Shaper", search: Search) -> bool:
        if not (move := shaper.book_move(search)):
            return False
        self._release()  # of a search that was pondering
        shaper.ended(search, self._timers.now)
        self._events += Note("sei-bridge book move"), Done(move)
        return True

    def _set_deadlines(self, job: Job) -> None:
        if job.is_checked:  # with no rules there is no fallback, so the time is the engine's own affair
            given, least_lag = job.given, self._supervisor.least_lag
            movetime = given.limits.movetime if self._run.host.hard_movetime and not given.ponder else None
            job.deadlines = deadlines_of(given.received, job.clock_ms, movetime, self._beliefs, least_lag)
            self._timers.at(job.deadlines.answer, self._on_answer_due)

    # Asking the engine.

    def go(self) -> None:
        """The engine is ready for the job."""
        supervisor, job = self._supervisor, self._agenda.job
        assert job
        clock, beliefs = job.search.clock, self._beliefs
        if clock and beliefs.settings.clocks == "untried" and cannot_afford_its_habit(clock, beliefs):
            beliefs.saw(Fault.IGNORES_CLOCK)
        job.plan = supervisor.go(job.next_attempt(self._timers.now))
        self._set_timers_of_the_go(job, job.plan)
        if job.phase is JobPhase.CANCELLED:
            supervisor.stop()

    def _set_timers_of_the_go(self, job: Job, plan: Plan) -> None:
        overrun = plan.movetime_ends + OVERRUN if job.is_checked else inf
        self._timers.at(min(plan.stop_at, overrun, job.deadlines.stop), self._on_stop_due)
        if plan.watched and not plan.partial:
            self._timers.at(plan.measured_by, self._on_limit_unreported)
        if plan.unkept:
            self._repairs.cannot_keep(plan.unkept)
        if plan.is_on_its_clock and self._beliefs.settings.clocks == "untried" and job.is_checked:
            self._doubt_the_clock(job)

    def _doubt_the_clock(self, job: Job) -> None:
        assert job.given.clock
        if (allowed := time_to_manage_its_clock(job.given.clock, self._beliefs)) is not None:
            now = self._timers.now
            # A search that lasts until its `movetime` says nothing about its clock.
            at_flag = job.deadlines.stop if job.search.limits.movetime is None else inf
            if (due := min(now + allowed, at_flag)) - now >= ENOUGH_TO_BLAME:
                self._timers.at(due, self._on_clock_ignored)

    def _cancel_timers_of_the_go(self) -> None:
        self._timers.cancel(
            self._on_stop_due, self._on_limit_unreported, self._on_clock_ignored, self._on_deaf
        )

    def _ask_again(self, job: Job) -> None:
        self._cancel_timers_of_the_go()
        self._agenda.ask_again(job)

    # What comes of it.

    def reported(self, progress: Progress) -> None:
        job = self._agenda.job
        if not (job and job.plan and self._supervisor.state in AT_WORK):
            if progress.text:
                self._events.append(Note(progress.text))
            return
        if event := job.add(progress, self._timers.now):
            self._events.append(event)
        if job.plan.watched and job.has_reached_a_limit():
            self._supervisor.stop()
        elif job.is_read_regularly:
            self._timers.at(job.next_info, self._on_info_due)

    def answered(self, answer: Answer | Refusal) -> None:
        supervisor, job, now = self._supervisor, self._agenda.job, self._timers.now
        state = supervisor.state
        supervisor.answered(answer)
        if state is State.ABANDONED or not job:
            return
        if isinstance(answer, Refusal):
            self.refuse(answer)
        elif job.phase is JobPhase.STOPPED_ON_A_GUESS and job.was_cut_short(answer, now):
            supervisor.was_at_work(job)
            job.forget_the_attempt()
            self._ask_again(job)
        elif answer.move == "" and job.is_checked and self._beliefs.settings.adjudicates:
            # ElephantEye calls a game over at a repetition, which is the host's to judge.
            if state is State.SEARCHING and job.forget_the_moves():
                self._ask_again(job)
            else:
                self._end_with_fallback(job, "the engine has no move, and may take the game to be over")
        elif answer.move == "" and job.is_checked and job.ran_out(now):
            self.answer_for_the_engine("the engine had no move when its time ended")
        else:
            self._take(job, answer, was_stopped=state is State.STOPPING)

    def _take(self, job: Job, answer: Answer, was_stopped: bool) -> None:
        now, is_a_step = self._timers.now, job.plan and job.plan.partial
        try:
            self._events += job.take(answer, now)
        except Illegal as error:
            self._answered_illegally(job, answer, str(error))
            return
        self._supervisor.gave_a_move()
        if not is_a_step:
            self._supervisor.start_afresh()  # a second try that has brought a move has not failed
        is_as_asked = job.search.line and not (was_stopped or job.search.ponder or is_a_step)
        if is_as_asked and job.result and job.result.line:
            self._finish(job, job.result)  # as without the bridge, even if the host asked for `infinite`
        elif is_a_step and not job.is_cancelled and job.needs_another_step(now):
            self._ask_again(job)
            self._timers.at(job.next_info, self._on_info_due)
        else:
            self._finish_if_due(job)

    def _answered_illegally(self, job: Job, answer: Answer, reason: str) -> None:
        if job.search.ponder:
            # After a miss nobody plays this move, and after a hit the engine is asked again.
            if job.is_cancelled:
                self._finish(job, job.result or job.unplayed(answer.line))
            else:
                job.enter(JobPhase.HELD)
        elif self._supervisor.is_second_try:
            self._supervisor.start_afresh()
            self._end_with_fallback(job, f"the engine {reason}, on the second try")
        else:
            job.illegal_answers += 1
            self._supervisor.failed(reason)

    def restarted(self, event: Restarted) -> None:
        job, reason = self._agenda.job, f"the engine was restarted: {event.why}"
        if not job:
            return
        if job.phase is not JobPhase.HELD:
            if event.why:
                job.forget_the_attempt()
            self._ask_again(job)
        if event.was_last_try:
            self._end_with_fallback(job, reason)
        elif event.why and job.is_cancelled and job.reports.has_favoured_a_move:
            self.answer_for_the_engine(reason)

    # Timeouts.

    def _on_info_due(self) -> None:
        job = self._agenda.job
        assert job
        if info := job.summary(self._timers.now):
            self._events.append(info)
        if job.has_reached_a_limit():
            self._supervisor.stop()

    def _on_stop_due(self) -> None:
        job = self._agenda.job
        assert job and job.plan
        job.plan = replace(job.plan, partial=False)
        self._supervisor.stop()
        if job.deadlines.answer < inf and not job.result:
            job.prepare_fallback()  # there will be no time to look for one

    def _on_clock_ignored(self) -> None:
        """The move that this `stop` brings stands, since asking again would cost as much again."""
        job = self._agenda.job
        if job and not job.is_cancelled and (self._supervisor.state is State.SEARCHING or self._is_at_flag):
            self._beliefs.saw(Fault.IGNORES_CLOCK)
            self._supervisor.stop()
            if self._beliefs.longest_think is not None:
                return  # it ends its searches by itself, and a new process would only begin this one again
            lag = max(self._beliefs.lag(), self._supervisor.least_lag)
            left = job.deadlines.answer - self._timers.now
            self._timers.after(max(min(job.clock_ms * DEAF_SHARE, left / 3), 2 * lag), self._on_deaf)

    @property
    def _is_at_flag(self) -> bool:
        return bool(self._agenda.job and self._timers.now >= self._agenda.job.deadlines.stop)

    def _on_deaf(self) -> None:
        supervisor = self._supervisor
        if supervisor.state is State.STOPPING and not (supervisor.is_second_try or self._is_at_flag):
            supervisor.failed("went on past `stop`, and does not seem to manage its clock")

    def _on_limit_unreported(self) -> None:
        job = self._agenda.job
        if job and job.plan and job.plan.watched and not job.reports.measures(job.plan.watched):
            self._repairs.cannot_keep(name for name in ("depth", "nodes") if getattr(job.plan.watched, name))
            self._supervisor.stop()

    def _on_answer_due(self) -> None:
        what = "did not answer" if self._supervisor.state in AT_WORK else "was not ready"
        self.answer_for_the_engine(f"the engine {what} in time")

    # Ending a job.

    def answer_for_the_engine(self, reason: str) -> None:
        """End the job now. An engine that keeps giving nothing is given up."""
        job = self._agenda.job
        assert job
        if job.result:
            self._finish(job, job.result)
        elif job.is_checked:
            self._finish(job, job.fallback(reason, self._timers.now))
            self._supervisor.gave_no_answer(job)
        else:
            self.refuse(Refusal(reason))

    def _end_with_fallback(self, job: Job, reason: str) -> None:
        """The job has had its tries. Its answer is a fallback, and the session goes on."""
        if job.is_checked:
            job.result = job.result or job.fallback(reason, self._timers.now)
            self._finish_if_due(job)
        else:
            self.refuse(Refusal(reason))

    def _finish_if_due(self, job: Job) -> None:
        """A search with no end of its own keeps its result until the host asks for it."""
        assert job.result
        if job.phase is JobPhase.CANCELLED or not job.search.infinite:
            self._finish(job, job.result)
        else:
            job.enter(JobPhase.HELD)
            self._agenda.withdraw_search()
            self._cancel_timers_of_the_go()
            self._timers.at(job.next_info, self._on_info_due)

    def _finish(self, job: Job, done: Done) -> None:
        self._release()
        if self._shaper:
            self._shaper.ended(job.given, self._timers.now)
        if done.info:
            done.info.elapsed = int(self._timers.now - job.search.received)
        self._repairs.answered(done)
        if not job.reports.is_empty:
            self._previous = job.reports
        self._events.append(done)

    def refuse(self, refusal: Refusal) -> None:
        assert self._agenda.job
        self._events.append(Refused(refusal, self._agenda.job.search.ponder))
        self._release()

    def _release(self) -> None:
        self._agenda.job = None
        self._agenda.withdraw_search()
        self._timers.cancel(self._on_answer_due, self._on_info_due)
        self._cancel_timers_of_the_go()
        self._supervisor.abandon()
        self._beliefs.search_ended()
