"""Playing on where an engine's own rules have ended the game.

A host may go past a repetition or fifty moves. An engine that knows only Sanki may not, and some
legacy engines crash or fall silent there.
"""

from contextlib import suppress

from bridge.errors import Illegal
from bridge.games.base import Position, Rules
from bridge.games.history import History, Replay
from bridge.games.notation import parse_feen


def with_stand_ins(played: list[Rules]) -> list[Rules]:
    """The rules played, behind those that they can stand in for."""
    served = [rules.stands_in_for for rules in played if rules.stands_in_for]
    return list(dict.fromkeys([*served, *played]))


class StandIn:
    """Keeps its start position for as long as it can, so that the engine still sees continuations."""

    def __init__(self) -> None:
        self._replay = Replay(lambda position, move: position.play_move(move))
        self._skipped: History | None = None  # the moves that the engine is not told
        self._start: Position

    def restate(self, history: History) -> History:
        """The game under the stand-in rules. It has ended only if no history could keep it going."""
        start, tip, rules = history.start, history.tip, history.tip.rules.stand_in
        if not rules:
            return history
        if not self._skipped or not history.extends(self._skipped):
            self._skipped, self._start = (
                History(start, start),
                _under(rules, start, start.halfmove, start.ply),
            )
        with suppress(Illegal):
            restated = self._replay(self._start, history.moves[self._skipped.plies :])
            if not restated.tip.ending:
                return restated
        self._skipped, self._start = history, _under(rules, tip, 0, tip.ply)
        if self._start.ending:
            self._start = _under(rules, tip, 0, 1)
        return self._replay(self._start, [])


def _under(rules: Rules, position: Position, halfmove: int, ply: int) -> Position:
    same = rules.position_of(parse_feen(position.feen()), halfmove, ply)
    return same.rules.shared(same)
