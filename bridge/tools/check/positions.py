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


def wins_in_one(rules: Rules) -> list[History]:
    """One for each player, if the loser of the short game would have won it a move later."""
    history = win_in_one(rules)
    for after in missed_wins(history):
        endings = (after.play(move).ending for move in after.legal().values())
        if any(ending and ending.first_wins == after.first for ending in endings):
            return [history, history.leading_to(after)]
    return [history]


def missed_wins(history: History) -> list[Position]:
    """After two moves that do not end the game. One alone could be the engine's own choice."""
    others = [after for after in map(history.tip.play, history.tip.legal().values()) if not after.ending]
    return [others[0], others[-1]]


def walled_in(rules: Rules) -> History:
    """A position in which an engine that has other rules in mind goes wrong."""
    return played(rules, rules.telling_moves())
