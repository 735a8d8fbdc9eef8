"""A user's function as an engine side.

The function thinks in a thread of its own. Everything else here runs in the session's thread, which hears
from the function only through `post`.
"""

import threading
from collections.abc import Callable, Mapping
from functools import partial
from math import inf
from queue import SimpleQueue

from bridge.api.turn import Turn, now_ms
from bridge.api.values import Move
from bridge.core.clocks import planned_share
from bridge.core.engine_side import Answer, Attempt, EngineSide, Failure, Opened, Plan, Readiness, Run
from bridge.core.reports import Progress
from bridge.core.requests import NewGame, Queued
from bridge.errors import EngineError, Illegal
from bridge.games.base import Position
from bridge.link import EngineLink
from bridge.log import Log
from bridge.model import Description, Report
from bridge.options import Value
from bridge.timers import Action

Think = Callable[[Position, Turn], Move | str]

LAG_MS = 4  # for a function to notice that its time is up
_WAIT_WITH_A_MOVE, _WAIT_WITHOUT = 25, 1000  # after `stop`, by whether the function has reported a move
_LAST_WAIT = 0.2  # seconds for it to return when the session is over


class Thinker:
    """The function's thread, in the place of a process. It cannot be killed, so it is always alive."""

    backlog = 0
    pid = 0

    def __init__(self) -> None:
        self.work: SimpleQueue[Action | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="think", daemon=True)
        self._thread.start()

    def _run(self) -> None:
        while action := self.work.get():
            action()

    def write(self, data: bytes) -> None:
        raise NotImplementedError("a function reads no lines")

    def cpu_ms(self) -> float:
        return now_ms()

    def end(self, grace_ms: float, busy_ms: float = 0) -> None:
        self.work.put(None)
        self._thread.join(_LAST_WAIT)


class FunctionEngine(EngineSide):
    """Serves each search with one call of the function, and answers for it when it is late."""

    def __init__(
        self,
        think: Think,
        description: Description,
        post: Callable[[Action], None],
        run: Run,
    ) -> None:
        self._thinker = Thinker()
        super().__init__(EngineLink(self._thinker, Log.silent()), run)
        self._think, self._post = think, post
        options = description.options.items()
        self._defaults = {name: option.default for name, option in options if option.default is not None}
        self._options = self._defaults
        self._is_new_game = False
        self._turn: Turn | None = None  # that awaits its answer
        self._reported: Report | None = None  # the last in that turn with a move
        self.error: BaseException | None = None  # behind a `Failure`
        self.events.append(Opened(description))

    def prepare(self, request: Queued, options: Mapping[str, Value]) -> Readiness:
        self._options = {**self._defaults, **options}
        self._is_new_game |= isinstance(request, NewGame)
        return Readiness.READY

    def go(self, attempt: Attempt) -> Plan:
        search, now = attempt.search, self.timers.now
        until = attempt.stop_at
        if (movetime := search.limits.movetime) is not None and not search.ponder:
            until = min(until, search.received + movetime - min(LAG_MS, movetime / 2))
        if search.clock and not search.ponder:
            until = min(until, search.received + planned_share(search.clock))
        is_new_game, self._is_new_game = search.fresh or self._is_new_game, False
        self._turn = turn = Turn(search, self._options, is_new_game, until - now, self._post_report)
        self._reported = None
        self.timers.at(attempt.answer_by - 1, self._on_late)
        if until == inf and not search.infinite:
            self.timers.after(self.settings.think_ms, self._on_limit_unreported)
        self._thinker.work.put(partial(self._call, search.history.tip, turn))
        return Plan()

    def stop(self) -> None:
        if self._turn:
            self._turn.is_cancelled = True
            self.timers.sooner(
                self.timers.now + (_WAIT_WITH_A_MOVE if self._reported else _WAIT_WITHOUT), self._on_late
            )

    def play(self, position: Position, move: str) -> Position:
        return position.play_move(move)

    def last_words(self) -> str:
        return ""

    def close(self, grace_ms: float, busy_ms: float = 0) -> None:
        self._end_turn()
        super().close(grace_ms)

    # In the function's thread.

    def _call(self, position: Position, turn: Turn) -> None:
        if turn is not self._turn:
            return
        try:
            move = self._think(position, turn)
        except BaseException as error:
            self._post(partial(self._fail, f"raised {error!r}", error))
        else:
            self._post(partial(self._returned, turn, position, move))

    def _post_report(self, turn: Turn, report: Report) -> None:
        self._post(partial(self._add_report, turn, report))

    # What comes of it.

    def _add_report(self, turn: Turn, report: Report) -> None:
        if turn is self._turn:
            self.link.heard_at = self.timers.now
            self._reported = report if report.pv else self._reported
            self.events.append(Progress(reports=[report]))

    def _returned(self, turn: Turn, position: Position, move: object) -> None:
        if turn is not self._turn:
            return
        try:
            after = position.play_move(str(move))
        except Illegal:
            reason = f"gave {move!r}, which is no legal move in {position.text()}"
            self._fail(reason, EngineError(f"the engine's function {reason}"))
            return
        if turn.allows(after):
            self._answer(Answer(after.move))
        else:
            self._answer(Answer(None, fallback="the engine's function chose a move outside `turn.moves`"))

    def _on_limit_unreported(self) -> None:
        """A function that reports nothing to compare with its limits would think for ever."""
        if self._turn and not self._turn.is_measured:
            self._turn.is_cancelled = True

    def _on_late(self) -> None:
        if self._reported:
            self._answer(Answer(self._reported.pv[0]))
        else:
            self._answer(Answer(None, fallback="the engine's function gave no move in time"))

    def _answer(self, answer: Answer) -> None:
        self._end_turn()
        self.events.append(answer)

    def _end_turn(self) -> None:
        if self._turn:
            self._turn.is_cancelled = True
        self._turn = None
        self.timers.cancel(self._on_late, self._on_limit_unreported)

    def _fail(self, reason: str, error: BaseException) -> None:
        self.error = error
        self.events.append(Failure(reason))
