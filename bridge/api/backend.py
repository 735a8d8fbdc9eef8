"""A user's function behind a host side, in place of the core.

The function thinks in a thread of its own. Everything else here runs in the host's thread, which hears
from the function only through `post`.
"""

import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from math import inf
from queue import SimpleQueue

from bridge.api.turn import Turn
from bridge.api.values import Move
from bridge.core.engine_side import Answer, Plan
from bridge.core.host_side import Outcome
from bridge.core.job import Job
from bridge.core.time_policy import TimePolicy, planned_share
from bridge.errors import EngineError, Illegal
from bridge.games.base import Position, Rules
from bridge.games.history import History
from bridge.model import Configured, Description, Done, Report, Search
from bridge.options import Value
from bridge.settings.schema import Settings
from bridge.timers import Action, Timers

Think = Callable[[Position, Turn], Move | str]

_LAG_MS = 4  # for a function to notice that its time is up
_WAIT_WITH_A_MOVE, _WAIT_WITHOUT = 25, 1000  # after `stop`, by whether the function has reported a move
_LAST_WAIT = 0.2  # seconds for it to return when the session is over


class FunctionBackend:
    """Serves each search with one call of the function, and answers for it when it is late."""

    def __init__(
        self, think: Think, description: Description, timers: Timers, post: Callable[[Action], None]
    ) -> None:
        self.description: Description | None = description
        self.settings = Settings(stop_ms=_LAG_MS)
        self.events: deque[Outcome] = deque()
        self.failure: str | None = None
        self.is_misconfigured = False
        self.every_line = True
        self.error: BaseException | None = None  # behind the failure
        self._think, self._timers, self._post = think, timers, post
        options = description.options.items()
        self._defaults = {name: option.default for name, option in options if option.default is not None}
        self._values = self._defaults
        self._legacy_host = False
        self._job: Job | None = None
        self._turn: Turn | None = None
        self._work: SimpleQueue[tuple[Job, Turn] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._keep_thinking, name="think", daemon=True)
        self._thread.start()

    # What a host side asks. `Backend` says what each means.

    def serve_legacy_host(self) -> None:
        self._legacy_host = True

    def set_options(self, values: dict[str, Value]) -> None:
        self._values = self._defaults | values

    def set_option(self, name: str, value: Value | None) -> None:
        if value is not None:
            self._values = self._values | {name: value}

    def set_debug(self, on: bool) -> None:
        pass

    def new_game(self, rules: Rules) -> None:
        pass

    def game_over(self, result: str) -> None:
        pass

    def set_position(self, history: History) -> None:
        pass

    def step(self) -> None:
        pass

    def give_up_opening(self) -> None:
        pass

    def sync(self) -> None:
        self.events.append(Configured())

    def search(self, search: Search) -> None:
        if search.history.tip.ending:
            self.events.append(Done(None))
            return
        policy = TimePolicy()
        deadlines = policy.deadlines(search, self.settings, hard_movetime=not self._legacy_host)
        until = policy.deadlines(search, self.settings, hard_movetime=True).stop
        if search.clock and not search.ponder:
            until = min(until, search.received + planned_share(search.clock))
        job = self._job = Job(search, deadlines, _play, [], self._legacy_host)
        job.plan = Plan()
        self._turn = Turn(search, self._values, until, partial(self._post_report, job))
        self._timers.at(deadlines.answer, self._on_answer_due)
        if until == inf and not search.infinite:
            self._timers.after(self.settings.think_ms, self._on_limit_unreported)
        self._work.put((job, self._turn))

    def ponderhit(self, search: Search) -> None:
        self._release()
        self.search(search)

    def stop(self, by: float = inf) -> None:
        job, turn = self._job, self._turn
        if not (job and turn):
            return
        job.cancelled = turn.is_cancelled = True
        if job.result:
            self._finish(job.result)
            return
        wait = _WAIT_WITH_A_MOVE if job.analysis.has_thought else _WAIT_WITHOUT
        self._timers.sooner(min(by, self._timers.now + wait), self._on_answer_due)

    def make_way(self) -> None:
        self.stop()

    def close(self) -> None:
        self._release()
        self._work.put(None)
        self._thread.join(_LAST_WAIT)

    # In the function's thread.

    def _keep_thinking(self) -> None:
        while work := self._work.get():
            job, turn = work
            if job is not self._job:
                continue
            try:
                move = self._think(job.search.history.tip, turn)
            except BaseException as error:
                self._post(partial(self._fail, f"the engine's function raised {error!r}", error))
            else:
                self._post(partial(self._answered, job, move))

    def _post_report(self, job: Job, report: Report) -> None:
        self._post(partial(self._reported, job, report))

    # What comes of it.

    def _reported(self, job: Job, report: Report) -> None:
        if job is self._job:
            self.events += job.add(report)
            self._timers.at(job.next_info, self._on_info_due)

    def _answered(self, job: Job, move: object) -> None:
        if job is not self._job:
            return
        try:
            job.take(_answer(job.search, str(move)), self._timers.now)
        except Illegal:
            position = job.search.history.tip.text()
            message = f"the engine's function gave {move!r}, which is no legal move in {position}"
            self._fail(message, EngineError(message))
            return
        if job.is_due and job.result:
            self._finish(job.result)

    def _on_info_due(self) -> None:
        assert self._job
        self.events += self._job.progress(self._timers.now)

    def _on_limit_unreported(self) -> None:
        """A function that reports nothing to compare with its limits would think for ever."""
        assert self._job and self._turn
        if not self._job.analysis.measures(self._job.search.limits):
            self._turn.is_cancelled = True

    def _on_answer_due(self) -> None:
        job = self._job
        assert job
        reason = None if job.analysis.main_line() else "the engine's function gave no move in time"
        self._finish(job.fallback(reason, self._timers.now))

    def _finish(self, done: Done) -> None:
        self._release()
        self.events.append(done)

    def _release(self) -> None:
        if self._turn:
            self._turn.is_cancelled = True
        self._job = self._turn = None
        self._timers.cancel(self._on_answer_due, self._on_info_due, self._on_limit_unreported)

    def _fail(self, message: str, error: BaseException) -> None:
        self.failure, self.error = message, error


def _answer(search: Search, move: str) -> Answer:
    """A function that does not look at `turn.moves` has made no illegal move, so it is not ended for that."""
    if search.roots and search.history.tip.play_move(move).pmn not in search.roots:
        return Answer(None, fallback="the engine's function chose a move outside `turn.moves`")
    return Answer(move)


def _play(position: Position, move: str) -> Position:
    return position.play_move(move)
