"""One search of the host's, through however many tries and steps the engine needs for it."""

from collections.abc import Callable
from math import inf

from msgspec.structs import replace

from bridge.core.analysis import Analysis
from bridge.core.engine_side import Answer, Plan, Turn
from bridge.core.fallback import any_move, fallback_move
from bridge.core.time_policy import Deadlines, time_to_flag
from bridge.errors import Illegal, quoted
from bridge.games.base import Position
from bridge.model import Done, Info, Line, Note, Report, Score, Search

INFO_INTERVAL = 100
_ENOUGH_TO_BLAME = 50  # a search shorter than this says nothing about the engine
_FIRST_ITERATION = 1000  # with less time, even a sound engine may find no move
_LAST_STEP = 14  # of a series of doubling times, which by then is half an hour long

News = Info | Line | Note


class Job:
    """Turns the engine's reports and answers into what the host hears."""

    def __init__(
        self,
        search: Search,
        deadlines: Deadlines,
        play: Callable[[Position, str], Position],
        previous_line: list[Position],
        legacy_host: bool,
    ) -> None:
        self.search, self.deadlines = search, deadlines
        self.analysis = Analysis(search, play)
        self.plan: Plan | None = None  # None until the engine has been asked
        # The best step of a series, or an answer that an infinite search holds.
        self.result: Done | None = None
        self.finished = False  # the engine has nothing more to do for it
        self.cancelled = False
        self.stopped_on_a_guess = False  # in this try, only because the engine showed no sign of work
        self.had_illegal_answer = False
        self.next_info = search.received + INFO_INTERVAL
        self._play, self._previous_line, self._legacy_host = play, previous_line, legacy_host
        self._began = inf
        self._step = 0
        self._fallback_move: Position | None = None
        self._unreported: Info | None = None  # of the result
        self._step_lines: list[Line] = []  # held back until the step turns out to be an advance

    @property
    def clock_ms(self) -> float:
        """The time that there was to the flag."""
        return time_to_flag(self.search.clock) if self.search.clock and not self.search.ponder else inf

    @property
    def gave_enough_time(self) -> bool:
        """Whether the engine can be blamed for giving nothing."""
        return not self.cancelled and self.deadlines.answer - self._began >= _ENOUGH_TO_BLAME

    @property
    def awaits_a_limit(self) -> bool:
        """Whether the engine has a move, and goes on only because it was not told a limit."""
        return bool(self.plan and self.plan.watched and self.analysis.has_thought)

    @property
    def has_odd_position(self) -> bool:
        """Whether no game could reach it, so that a sound engine may die of it."""
        return not self.search.history.tip.is_reachable()

    def next_turn(self, now: float) -> Turn:
        self._began = min(self._began, now)
        if self._step:
            self.analysis, self._step_lines = Analysis(self.search, self._play), []
        return Turn(self.search, self._began, self.deadlines.stop, not self._legacy_host, self._step)

    def try_again(self) -> None:
        """The next process starts from nothing, so it gets a whole share of the time."""
        self._began, self.plan, self.stopped_on_a_guess = inf, None, False

    # Reports.

    def add(self, report: Report) -> list[News]:
        """Take in a report, and give what the host should hear of it now."""
        if report.nodes == 0 and self.plan and self.plan.partial and report.score == Score(cp=0):
            report.score = None  # asked twice about one position, an engine may answer from its table
        self.analysis.add(report)
        if not self._legacy_host:
            return [Note(report.text)] if report.text else []
        line = None if report.safety_net else self.analysis.check(report)
        if line and self.result:
            self._step_lines = [*self._step_lines[-255:], line]
            return []
        return [line] if line else []

    def progress(self, now: float) -> list[News]:
        """What is due ten times a second."""
        self.next_info = now + INFO_INTERVAL
        if self._legacy_host:
            return []
        if not self.result:
            return [self.analysis.info(now)] if self.analysis.changed else []
        info, self._unreported = self._unreported, None
        return [replace(info, elapsed=int(now - self.search.received))] if info else []

    def has_reached_a_limit(self) -> bool:
        plan = self.plan
        if plan and plan.watched and self.analysis.reached(plan.watched):
            return True
        return not self.search.ponder and self.analysis.has_ignored(self.search.limits)

    # Answers.

    def ran_out(self, answer: Answer, now: float) -> bool:
        """Whether the engine has no move only because its time ended in its first iteration."""
        if answer.move != "" or self.analysis.has_thought or self.search.ponder:
            return False
        movetime = self.search.limits.movetime
        if self.cancelled or (movetime is not None and movetime < _FIRST_ITERATION):
            return now - self._began < 2 * _FIRST_ITERATION
        return self.deadlines.answer - now < _FIRST_ITERATION

    def was_cut_short(self, answer: Answer, now: float) -> bool:
        """Whether the answer comes of a wrong guess of ours, and there is time to ask again."""
        if not (self.stopped_on_a_guess and answer.move and self.plan) or self.cancelled:
            return False
        ends = self._began + (self.search.limits.movetime or inf)
        return now < min(ends, self.plan.stop_at, self.deadlines.stop)

    def take(self, answer: Answer, now: float) -> list[News]:
        """Make the answer the result, if it is an advance on the last step's. May raise `Illegal`."""
        assert self.plan
        done, news = self._conclude(answer, now), list[News]()
        if not self.result or _is_an_advance(done, self.result):
            self.result, self._unreported, news = done, done.info, list(self._step_lines)
        self._step += 1
        self.finished = not self.plan.partial or self._series_is_over(self.plan, now)
        return news

    @property
    def is_due(self) -> bool:
        """Whether the result is the host's answer now."""
        return self.cancelled or (self.finished and not self.search.infinite)

    def _series_is_over(self, plan: Plan, now: float) -> bool:
        analysis = self.analysis
        if self._step > _LAST_STEP or analysis.exact_mate():
            return True
        if not plan.watched:
            return False
        never_reported = now >= plan.measured_by and not analysis.measures(plan.watched)
        return never_reported or analysis.reached(plan.watched)

    def _conclude(self, answer: Answer, now: float) -> Done:
        analysis = self.analysis
        if answer.move is None:
            done = self.fallback(answer.fallback, now)
            done.advice, done.claim = answer.advice, answer.claim
            return done
        if not answer.move:
            raise Illegal("answered with no move")
        line = None
        if answer.report:
            line = analysis.check(answer.report)
        main = analysis.main_line()  # first, since the answer nearly always begins it
        pv = analysis.follow([answer.move, answer.ponder] if answer.ponder else [answer.move])
        if not pv:
            if self._is_legal(answer.move):  # a book move, say, which a second try would only repeat
                return self.fallback(f"the engine chose {quoted(answer.move)}, which the host left out", now)
            raise Illegal(f"answered with {quoted(answer.move)}, which is illegal")
        if answer.report and not (main and main[0].pmn == pv[0].pmn):
            analysis.add(answer.report)
        ponder = pv[1] if len(pv) > 1 else None
        is_a_step = self.result or (self.plan and self.plan.partial)  # steps are compared by their `Info`
        info = analysis.info(now, pv[0]) if self.search.summary or is_a_step else None
        return Done(pv[0], info, ponder, line, answer.advice, answer.claim, answer.fallback)

    def _is_legal(self, move: str) -> bool:
        try:
            self._play(self.search.history.tip, move)
        except Illegal:
            return False
        return True

    def unplayed(self) -> Done:
        """The end of a missed ponder in which the engine gave no legal move. The host throws it away."""
        return Done(any_move(self.search))

    def prepare_fallback(self) -> Position:
        """The engine's last reported move, or else one of ours, which is looked for only once."""
        main = self.analysis.main_line()
        if main and self.analysis.has_thought:
            return main[0]
        if not self._fallback_move:
            self._fallback_move = fallback_move(self.search, self._previous_line)
        return self._fallback_move

    def fallback(self, reason: str | None, now: float) -> Done:
        best = self.prepare_fallback()
        return Done(best, self.analysis.info(now, best), fallback=reason)


def _is_an_advance(done: Done, earlier: Done) -> bool:
    """A step is none if the engine answered from its table, or got less deep than before."""
    new, old = done.info, earlier.info
    return not (new and old) or (new.nodes != 0 and (new.depth or 0) >= (old.depth or 0))
