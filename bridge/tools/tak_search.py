"""The built-in engine's thinking: alpha-beta with iterative deepening, on the bridge's own rules."""

from collections.abc import Callable, Iterator

from bridge.games.base import Position
from bridge.games.tak.board import TakPosition, connected, edges
from bridge.model import Evaluation, ScoredLine

_WIN = 1_000_000
_DECIDED = _WIN - 1000
_POLL_EVERY = 64


def evaluate(position: TakPosition) -> int:
    """For the side to move, in hundredths of a flat."""
    size = position.rules.size
    _, left, right, bottom, top = edges(size)
    value = 100 * position.flat_lead() - 50 * position.rules.halfkomi
    for sign, own in ((1, position.white), (-1, position.black)):
        road = own & ~position.walls
        value += sign * (60 * (own & position.caps).bit_count() + 30 * (own & position.walls).bit_count())
        value += sign * 15 * (road & ~(left | right | bottom | top)).bit_count()
        while road:
            group = connected(size, road, road & -road)
            road ^= group
            if group & (group - 1):
                files = sum(bool(group & left << step) for step in range(size))
                ranks = sum(bool(group & bottom << step * size) for step in range(size))
                value += sign * 10 * max(files, ranks) ** 2
    return value if position.first else -value


class Searcher:
    """One search of one position."""

    def __init__(self, root: TakPosition, poll: Callable[[], None]) -> None:
        """`poll` is called often, and ends the search by raising."""
        self.nodes = 0
        self._root, self._poll = root, poll
        self._cutoffs: dict[str, int] = {}  # moves that refuted something are tried first

    def deepen(self, max_depth: int) -> Iterator[tuple[int, ScoredLine]]:
        """The best line at each depth, until the result is certain."""
        line: list[Position] = []
        for depth in range(1, max_depth + 1):
            value, line = self._search(self._root, depth, -_WIN, _WIN, line)
            if abs(value) > _DECIDED:
                yield depth, ScoredLine(line, Evaluation(mate=(_WIN if value > 0 else -_WIN) - value))
                return
            yield depth, ScoredLine(line, Evaluation(cp=value))

    def _search(
        self, position: TakPosition, depth: int, alpha: int, beta: int, hint: list[Position]
    ) -> tuple[int, list[Position]]:
        self.nodes += 1
        if self.nodes % _POLL_EVERY == 0:
            self._poll()
        if ending := position.ending:
            win = _WIN - (position.ply - self._root.ply)
            return (
                0 if ending.first_wins is None else win if ending.first_wins == position.first else -win,
                [],
            )
        if not depth:
            return evaluate(position), []
        expected = hint[0].move if hint else None
        moves = sorted(
            position.legal().values(), key=lambda move: (move != expected, -self._cutoffs.get(move, 0))
        )
        best: list[Position] = []
        for move in moves:
            after = position.play(move)
            value, line = self._search(after, depth - 1, -beta, -alpha, hint[1:] if move == expected else [])
            if -value > alpha:
                alpha, best = -value, [after, *line]
                if alpha >= beta:
                    self._cutoffs[move] = self._cutoffs.get(move, 0) + depth * depth
                    break
        return alpha, best
