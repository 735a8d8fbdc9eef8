"""One search of the host's, through however many tries and steps the engine needs for it."""

from collections.abc import Callable
from enum import Enum, auto
from math import inf

from msgspec.structs import replace

from bridge.core.beliefs import Fault
from bridge.core.clocks import time_to_flag
from bridge.core.deadlines import Deadlines
from bridge.core.engine_side import Answer, Attempt, Plan, Run
from bridge.core.events import Done, InfoLine, Note
from bridge.core.fallback import any_move, fallback_move
from bridge.core.reports import Progress, Reports
from bridge.core.requests import Search
from bridge.errors import Illegal, quoted
from bridge.games.base import Position
from bridge.model import Info

INFO_INTERVAL = 100
ENOUGH_TO_BLAME = 50  # a search shorter than this says nothing about the engine
_FIRST_ITERATION = 1000  # Glaurung has no move if it is cut off in its first iteration
_LAST_STEP = 14  # of a series of doubling times, which by then is half an hour long
_FIRST_READING = 5.0  # ms into a search; each later reading comes when that time has doubled
_MOST_HELD = 256


class JobPhase(Enum):
    """What the search is waiting for. Any phase can end with the answer."""

    WANTED = auto()  # the engine's answer
    STOPPED_ON_A_GUESS = auto()  # the same, after our `stop` to learn whether a silent engine is at work
    CANCELLED = auto()  # the same, and the host wants it now
    HELD = auto()  # the host's `stop` or `ponderhit`: the engine has answered a search that has no end


JOB_TRANSITIONS = {
    JobPhase.WANTED: {JobPhase.STOPPED_ON_A_GUESS, JobPhase.CANCELLED, JobPhase.HELD},
    JobPhase.STOPPED_ON_A_GUESS: {JobPhase.WANTED, JobPhase.CANCELLED, JobPhase.HELD},
    JobPhase.CANCELLED: set(),
    JobPhase.HELD: {JobPhase.WANTED, JobPhase.CANCELLED},
}


class Job:
    """The one owner of the search. It turns the engine's reports and answers into what the host hears."""

    def __init__(
        self,
        given: Search,
        search: Search,
        run: Run,
        play: Callable[[Position, str], Position],
        previous: Reports | None,
    ) -> None:
        self.given = given  # by the host, whose clock the deadlines are on
        self.search = search  # for the engine, as the adapter has shaped it
        self.deadlines = Deadlines()
        self.clock_ms = time_to_flag(given.clock) if given.clock and not given.ponder else inf  # to the flag
        self.phase = JobPhase.WANTED
        self.is_checked = search.history.tip.rules.is_checked
        self.reports = Reports(search, play)
        self.plan: Plan | None = None  # None until the engine has been asked
        self.result: Done | None = None  # the best step of a series, or the answer that is held
        self.illegal_answers = 0
        # That of its first try. It is confirmed if the second try is as silent, and still gives a move.
        self.suspected_fault: Fault | None = None
        # Its reports are needed ten times a second for summaries, or to see a limit ignored.
        limits = search.limits
        self.is_read_regularly = not run.host.every_line or bool(limits.depth or limits.nodes or limits.mate)
        self.next_info = search.received + INFO_INTERVAL
        self._run, self._play, self._previous = run, play, previous
        self._began = inf
        self._step = 0
        self._read_after = _FIRST_READING
        self._fallback_move: Position | None = None
        self._unreported: Info | None = None  # of the result
        self._step_lines: list[InfoLine] = []  # held back until the step turns out to be an advance

    def enter(self, phase: JobPhase) -> None:
        assert phase is self.phase or phase in JOB_TRANSITIONS[self.phase], (self.phase, phase)
        self.phase = phase

    @property
    def is_cancelled(self) -> bool:
        return self.phase is JobPhase.CANCELLED

    @property
    def gave_enough_time(self) -> bool:
        """Whether the engine can be blamed for giving nothing."""
        return not self.is_cancelled and self.deadlines.answer - self._began >= ENOUGH_TO_BLAME

    @property
    def has_odd_position(self) -> bool:
        """Whether no game could reach it, so that a sound engine may die of it."""
        return not self.search.history.tip.is_reachable()

    @property
    def position_may_be_to_blame(self) -> bool:
        """Whether an engine that fails twice here may only be unable to play this one position."""
        return bool(self.illegal_answers) or not self.is_checked or self.has_odd_position

    @property
    def awaits_a_limit(self) -> bool:
        """Whether the engine has a move, and goes on only because it was not told a limit."""
        return bool(self.plan and self.plan.watched and self.reports.has_favoured_a_move)

    # Tries.

    def hit(self, search: Search) -> None:
        """It no longer ponders, and its clock is running."""
        self.given = self.search = search
        self.clock_ms = time_to_flag(search.clock) if search.clock else inf

    def next_attempt(self, now: float) -> Attempt:
        self._began = min(self._began, now)
        if self._step:
            self.reports, self._step_lines = Reports(self.search, self._play), []
        return Attempt(self.search, self._began, self.deadlines.stop, self.deadlines.answer, self._step)

    def forget_the_attempt(self) -> None:
        """After a restart or a `ponderhit`, the next attempt gets a whole share of the time."""
        self._began, self.plan = inf, None
        if self.phase is not JobPhase.CANCELLED:
            self.enter(JobPhase.WANTED)

    def forget_the_moves(self) -> bool:
        """Leave the history out of the next try. False if there is none to leave out."""
        history = self.search.history
        self.search = replace(self.search, history=history.since(history.tip))
        return history.plies > 0

    # Reports.

    def add(self, progress: Progress, now: float) -> InfoLine | Note | None:
        """Take in an `info`, and give what the host should hear of it now."""
        self.reports.add(progress)
        if self._run.host.summary and now - self._began >= self._read_after:
            # What is checked while the engine thinks leaves less for its answer, which is on the clock.
            self._read_after = 2 * (now - self._began)
            self.reports.main_line()
        if not self._run.host.every_line:
            return Note(progress.text) if progress.text else None
        line = InfoLine(progress, self.reports)
        if self.result:
            self._step_lines = [*self._step_lines[1 - _MOST_HELD :], line]
            return None
        return line

    def summary(self, now: float) -> Info | None:
        """What is due ten times a second, for a host that does not hear every line."""
        self.next_info = now + INFO_INTERVAL
        if self._run.host.every_line:
            return None
        if not self.result:
            return self.reports.info(now) if self.reports.changed else None
        info, self._unreported = self._unreported, None
        return info and replace(info, elapsed=int(now - self.search.received))

    def has_reached_a_limit(self) -> bool:
        """Whether it has reached one that it was not told, or has clearly passed one that it was."""
        plan, search = self.plan, self.search
        if not plan or plan.partial:
            return False
        if plan.watched and self.reports.reached(plan.watched):
            return True
        return self.is_checked and not search.ponder and self.reports.has_ignored(search.limits)

    # Answers.

    def ran_out(self, now: float) -> bool:
        """Whether the engine may have no move only because its time ended in its first iteration."""
        if self.search.ponder or self.reports.has_favoured_a_move:
            return False
        movetime, clock = self.search.limits.movetime, self.search.clock
        allowed = min(inf if movetime is None else movetime, time_to_flag(clock) if clock else inf)
        if self.is_cancelled or allowed < _FIRST_ITERATION:
            return now - self._began < 2 * _FIRST_ITERATION
        return self.deadlines.answer - now < _FIRST_ITERATION

    def was_cut_short(self, answer: Answer, now: float) -> bool:
        """Whether the answer shows that we stopped it on a wrong guess, and there is time to ask again."""
        if not (answer.move and self.plan):
            return False
        ends = self._began + (self.search.limits.movetime or inf)
        return now < min(ends, self.plan.stop_at, self.deadlines.stop)

    def take(self, answer: Answer, now: float) -> list[InfoLine]:
        """Make the answer the result, if it is an advance on the last step's. May raise `Illegal`."""
        done, lines = self._conclude(answer, now), list[InfoLine]()
        if not self.result or _is_an_advance(done, self.result):
            self.result, self._unreported, lines = done, done.info, self._step_lines
        self._step += 1
        return lines

    def needs_another_step(self, now: float) -> bool:
        plan, reports = self.plan, self.reports
        if not plan or self._step > _LAST_STEP or reports.exact_mate():
            return False
        if not plan.watched:
            return True
        never_reported = now >= plan.measured_by and not reports.measures(plan.watched)
        return not (never_reported or reports.reached(plan.watched))

    def _conclude(self, answer: Answer, now: float) -> Done:
        reports = self.reports
        if not answer.move:
            return self._without_a_move(answer, now)
        score_line = reports.check(answer.report) if answer.report else None
        wants_info = self._run.host.summary or self.result or (self.plan and self.plan.partial)
        if wants_info:
            reports.main_line()  # first, since the answer nearly always begins it
        moves = [answer.move, answer.ponder] if answer.ponder else [answer.move]
        pv = reports.follow(moves)
        if not pv:
            try:
                self._play(self.search.history.tip, answer.move)
            except Illegal:
                raise Illegal(f"answered with {quoted(answer.move)}, which is illegal") from None
            # ElephantEye and YaneuraOu play from their books first, and a second try would only repeat that.
            return self.fallback(f"the engine chose {quoted(answer.move)}, which the host left out", now)
        if answer.report and wants_info:
            reports.add_report(answer.report)
        done = Done(pv[0], None, pv[1] if len(pv) > 1 else None, score_line, answer.advice, answer.claim)
        done.fallback = answer.fallback
        if wants_info:
            done.info = reports.info(now, pv[0])
        if [after.move for after in pv] == moves:
            done.line = answer.line
        return done

    def _without_a_move(self, answer: Answer, now: float) -> Done:
        if answer.move == "" and self.is_checked:
            raise Illegal("answered with no move")
        done = self.fallback(answer.fallback, now) if self.is_checked else Done(None)
        done.advice, done.claim, done.line = answer.advice, answer.claim, answer.line
        return done

    def unplayed(self, line: str | None = None) -> Done:
        """The end of a missed ponder with no legal move. Nobody plays it, so `line` may be illegal."""
        return Done(any_move(self.search), line=line)

    def fall_back_on(self, pondered: Reports) -> None:
        if pondered.has_favoured_a_move and (main := pondered.main_line()):
            self._fallback_move = main[0]

    def prepare_fallback(self) -> Position:
        """The engine's last reported move, or else one of ours, which is looked for only once."""
        main = self.reports.main_line()
        if main and self.reports.has_favoured_a_move:
            return main[0]
        if not self._fallback_move:
            previous_line = self._previous.main_line() if self._previous else []
            self._fallback_move = fallback_move(self.search, previous_line)
        return self._fallback_move

    def fallback(self, reason: str | None, now: float) -> Done:
        best = self.prepare_fallback()
        return Done(best, self.reports.info(now, best), fallback=reason)


def _is_an_advance(done: Done, earlier: Done) -> bool:
    """A step is none if the engine answered from its table, or got less deep than before."""
    new, old = done.info, earlier.info
    return not (new and old) or (new.nodes != 0 and (new.depth or 0) >= (old.depth or 0))
