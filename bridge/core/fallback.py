"""The move that the host gets when the engine has reported none: the best one that costs nothing."""

from collections.abc import Sequence

from bridge.core.requests import Search
from bridge.errors import Illegal
from bridge.games.base import Position

_MAX_TRIES = 3000  # moves played in looking; a deadline is near


def any_move(search: Search, expected: Sequence[Position] = ()) -> Position:
    """A legal move. If the game has followed the `expected` line, that has one already."""
    root = search.history.tip
    if search.roots:
        return root.play_move(next(iter(search.roots.values())))
    for after in expected:
        if after.parent is root:
            return after
    return root.play_move(root.any_move())


def fallback_move(search: Search, previous_line: list[Position]) -> Position:
    """The previous line's continuation; else a win in one; else a move that does not lose in one."""
    root = search.history.tip
    if expected := _continuation(search, previous_line):
        return expected
    moves = list((search.roots or root.legal()).values())[: _MAX_TRIES // 2]
    candidates = [root.play_move(move) for move in moves]
    for after in candidates:
        if _won_by(after, root.first):
            return after
    playable = [after for after in candidates if not _won_by(after, not root.first)] or candidates
    return _first_safe(playable, _MAX_TRIES - len(moves))


def _continuation(search: Search, line: list[Position]) -> Position | None:
    root = search.history.tip
    for after in line:
        before = after.parent
        if before and before.ply == root.ply and before.text() == root.text():
            allowed = not search.roots or after.pmn in search.roots
            return _try(root, after.move) if allowed else None
    return None


def _first_safe(candidates: list[Position], tries: int) -> Position:
    threats: list[str] = []  # a reply that beat one candidate beats most of the others
    for after in candidates:
        if after.ending:
            return after
        tries -= len(threats)
        if any(_wins(after, reply) for reply in threats):
            continue
        replies = list(after.legal().values())
        tries -= len(replies)
        threat = next((reply for reply in replies if _wins(after, reply)), None) if tries > 0 else None
        if not threat:
            return after
        threats.append(threat)
    return candidates[0]


def _try(position: Position, move: str) -> Position | None:
    try:
        return position.play_move(move)
    except Illegal:
        return None


def _wins(position: Position, move: str) -> bool:
    after = _try(position, move)
    return after is not None and _won_by(after, position.first)


def _won_by(position: Position, first: bool) -> bool:
    ending = position.ending
    return ending is not None and ending.first_wins == first
