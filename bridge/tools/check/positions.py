"""The positions that the checks use, each as moves from the start, which every engine accepts."""

from bridge.games.base import Position, Rules
from bridge.games.history import History, Replay


def played(rules: Rules, moves: list[str]) -> History:
    return Replay(rules.game.play_word)(rules.start, moves)


def quiet(rules: Rules) -> History:
    return played(rules, rules.quiet_moves())


def won(rules: Rules) -> History:
    return played(rules, rules.winning_moves())


def win_in_one(rules: Rules) -> History:
    return played(rules, rules.winning_moves()[:-1])


def missed_wins(history: History) -> list[Position]:
    """After two moves that do not end the game. One alone could be the engine's own choice."""
    others = [after for after in map(history.tip.play, history.tip.legal().values()) if not after.ending]
    return [others[0], others[-1]]


def walled_in(rules: Rules) -> History:
    """A position in which an engine that has other rules in mind goes wrong."""
    return played(rules, rules.telling_moves())
