"""What a legacy host hears of a search: its `info` lines, and its move."""

from bridge.core.events import Done
from bridge.core.requests import Search
from bridge.games.base import Position
from bridge.legacy.host.passing import Passes
from bridge.legacy.lines.info import InfoWriter, as_number
from bridge.legacy.lines.table import Table, fill
from bridge.model import Evaluation, Line, Report


class AnswerWriter:
    """Writes one search after another."""

    def __init__(self, table: Table, passes: Passes) -> None:
        self.info = InfoWriter(table, same_dialect=passes >= Passes.WORDING)
        self._replies, self._words, self._passes = table.replies, table.info, passes
        self._must_write_pv = False

    def begin(self, search: Search, wdl: bool) -> None:
        self.info.shows_wdl = wdl
        self._must_write_pv = self._words.pv_before_best and not search.clock

    def line(self, line: Line) -> str:
        if line.pv:
            self._must_write_pv = False
        return self.info.write(line)

    def done(self, done: Done) -> list[str]:
        if done.line and self._passes >= Passes.REPLIES:
            return [done.line]
        replies = self._replies
        instead = {"win": replies.win, "pass": replies.null_move}.get(done.claim or "")
        if instead or (done.advice == "resign" and replies.resign):
            return [fill(replies.best, move=instead or replies.resign)]
        if not done.best:
            return [self.no_move()]
        lines = []
        if done.fallback:
            lines.append(self.info.write_text(f"sei-bridge fallback: {done.fallback}"))
        answer = [fill(replies.best, move=done.best.move)]
        if done.ponder and replies.ponder:
            answer.append(fill(replies.ponder, move=done.ponder.move))
        if done.advice and replies.advice:
            answer.append(fill(replies.advice, advice=done.advice))
        if replies.score:
            answer += self._score_after_move(done)
        elif done.score_line:
            lines.append(self.info.write(done.score_line))
        elif self._must_write_pv:
            lines.append(self.info.write(Line(Report(), [done.best], _score_of(done))))
        return [*lines, " ".join(answer)]

    def _score_after_move(self, done: Done) -> list[str]:
        given, keeps_wording = done.score_line, self._passes >= Passes.WORDING
        if keeps_wording and given and given.report.wording:
            return [fill(self._replies.score, cp=given.report.wording)]
        score = given.score if given else None if keeps_wording else _score_of(done)
        return [fill(self._replies.score, cp=as_number(score))] if score else []

    def no_move(self) -> str:
        return self._replies.no_best or fill(self._replies.best, move=self._replies.no_move)

    def ending(self, position: Position) -> str:
        """The score of a finished game."""
        assert position.ending
        first_wins = position.ending.first_wins
        if first_wins is None:
            score = Evaluation(cp=0, draw_in=0)
        else:
            score = Evaluation(mate=0, winner=1 if first_wins == position.first else -1)
        return self.info.write(Line(Report(depth=0), [], score))


def _score_of(done: Done) -> Evaluation | None:
    return done.info.variations[0].score if done.info and done.info.variations else None
