"""The positions that the checks use, each as moves from the start, which every engine accepts."""

from bridge.games.base import Rules
from bridge.games.history import History, Replay

# Out of any opening book.
_QUIET = {"chess": "a2a3 h7h6 b2b3 g7g6", "shogi": "1g1f 9c9d 9g9f 1c1d", "tak": "a1 c3"}
_QUICK_WIN = {"chess": "f2f3 e7e5 g2g4 d8h4", "shogi": "7g7f 6a7b 8h3c+ 4a4b 3c4b 5a6a G*5b"}


def played(rules: Rules, moves: list[str]) -> History:
    return Replay(rules.game.play_word)(rules.start, moves)


def quiet(rules: Rules) -> History:
    return played(rules, _QUIET[rules.game.name].split())


def extended(history: History, move: str) -> History:
    return played(history.start.rules, [*history.moves, move])


def won(rules: Rules) -> History:
    if moves := _QUICK_WIN.get(rules.game.name):
        return played(rules, moves.split())
    # A race along the first and the last rank.
    race = [f"{file}{rank}" for file in rules.game.files[1 : rules.size] for rank in (1, rules.size)]
    return played(rules, [f"a{rules.size}", "a1", *race[:-1]])


def win_in_one(rules: Rules) -> History:
    return played(rules, won(rules).moves[:-1])


def walled_in(rules: Rules) -> History:
    """A Tak board of walls with one hole. An engine that has another size in mind plays outside it."""
    squares = [f"{file}{rank + 1}" for rank in range(rules.size) for file in rules.game.files[: rules.size]]
    return played(rules, [*squares[1:3], *(f"S{square}" for square in squares[3:])])
