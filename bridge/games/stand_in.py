"""Playing on where an engine's own rules have ended the game.

A chess GUI may go past a repetition or fifty moves, and an engine that knows only Sanki may not.
"""

from contextlib import suppress

from bridge.errors import Illegal
from bridge.games import rules_named
from bridge.games.base import Position
from bridge.games.history import History, Replay
from bridge.games.notation import parse_feen


def with_stand_ins(announced: list[str]) -> list[str]:
    """The rules announced, behind those that they can stand in for."""
    games = {rules.game for rules in map(rules_named, announced) if rules}
    others = (rules_named(identifier) for game in games for identifier in game.identifiers(()))
    return list(
        dict.fromkeys([*(rules.id for rules in others if rules and rules.stand_in in announced), *announced])
    )


class StandIn:
    """Keeps its start position for as long as it can, so that the engine still sees continuations."""

    def __init__(self) -> None:
        self._replay = Replay(lambda position, move: position.play(move))
        self._skipped: History | None = None  # the moves that the engine is not told
        self._start: Position

    def restate(self, history: History) -> History:
        if not self._skipped or not history.extends(self._skipped):
            start = history.start
            self._begin(History(start, start, [], []), start.halfmove, start.ply)
        assert self._skipped
        with suppress(Illegal):
            restated = self._replay(self._start, history.moves[len(self._skipped.moves) :])
            if not restated.tip.ending:
                return restated
        self._begin(history, 0, 1)
        return self._replay(self._start, [])

    def _begin(self, skipped: History, halfmove: int, ply: int) -> None:
        rules = rules_named(skipped.tip.rules.stand_in or "")
        assert rules
        self._skipped, self._start = skipped, rules.read_feen(parse_feen(skipped.tip.feen()), halfmove, ply)
