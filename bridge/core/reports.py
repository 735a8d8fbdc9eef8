"""What an engine has said about one search, reduced to what is true.

The state depends on the engine's reports alone: a newer one replaces an older one, whenever either is read.
"""

from collections.abc import Callable, Hashable

from msgspec import Struct
from msgspec.structs import replace

from bridge.core.requests import Search
from bridge.errors import Illegal
from bridge.games.base import Position
from bridge.games.history import count_shared
from bridge.model import Evaluation, Info, Limits, Line, Report, ScoredLine

_MAX_PV = 256
_MAX_RANK = 4096
_MOST_UNREAD = 500
_MATE = 1 << 60  # above any `cp`


class Progress(Struct, kw_only=True):
    """An `info` as the engine gave it. Most are replaced before anyone needs them, and are never parsed."""

    reports: list[Report] | None = None  # a protocol that parses them only on demand overrides `read`
    text: str | None = None  # free text that came with it
    line: str = ""  # in a dialect

    def read(self, root: Position) -> list[Report]:
        return self.reports or []

    def shape(self) -> Hashable:
        """A later one of the same shape says all that this one does."""
        return id(self)


class Reports:
    """The one owner of a search's variations. It keeps the newest of each rank, and checks them on demand."""

    def __init__(self, search: Search, play: Callable[[Position, str], Position]) -> None:
        self._search, self._play = search, play
        self._root = search.history.tip
        self._ranked: dict[int, Report] = {}
        self._main: Report | None = None  # the newest with a first line, scored or not
        self._lone_score: Evaluation | None = None  # one that came without a line, as a book move's does
        self._checked: dict[int, tuple[list[str], list[Position]]] = {}  # each rank's last moves, played
        self._unread: list[Progress] = []
        self._depth: int | None = None
        self._nodes: int | None = None
        self._seldepth: int | None = None
        self._hashfull: int | None = None
        self._has_changed = False

    def add(self, progress: Progress) -> None:
        self._unread.append(progress)
        if len(self._unread) >= _MOST_UNREAD:
            self._read()

    def add_report(self, report: Report) -> None:
        """Take in the score that came with the move, unless the engine's line for that move has one."""
        main, best = self.main_line(), self.follow(report.pv[:1])
        if not (self._main and main and best and main[0].pmn == best[0].pmn):
            self._take(report)
        elif not self._main.score:
            self._take(replace(report, pv=self._main.pv))

    def _read(self) -> None:
        if not self._unread:
            return
        newest: dict[Hashable, Progress] = {}
        for progress in reversed(self._unread):
            newest.setdefault(progress.shape(), progress)
        self._unread = []
        for progress in reversed(newest.values()):
            for report in progress.read(self._root):
                self._take(report)

    def _take(self, report: Report) -> None:
        rank = report.rank or 1
        if report.safety_net:
            self._main = self._main or report
            return
        self._has_changed = True
        if report.nodes is not None and report.nodes >= 0:
            self._nodes = report.nodes
        if report.hashfull is not None:
            self._hashfull = report.hashfull if 0 <= report.hashfull <= 1000 else None
        if report.pv and report.score and 0 < rank <= _MAX_RANK:
            self._ranked[rank] = report
        if rank != 1:
            return
        if report.pv:
            self._main = report
        elif report.score:
            self._lone_score = report.score
        if report.pv or report.score or report.depth_completed:
            self._add_depth(report)

    def _add_depth(self, report: Report) -> None:
        depth = report.depth or 0
        if depth > 0:
            # A bound comes from an iteration that is not complete.
            is_partial = bool(report.score and report.score.bound and not report.depth_completed)
            self._depth = depth - is_partial or None
        if report.seldepth and report.seldepth > 0:
            self._seldepth = report.seldepth

    # Checking moves.

    def lines_of(self, progress: Progress) -> list[Line]:
        reports = (report for report in progress.read(self._root) if not report.safety_net)
        return [line for report in reports if (line := self.check(report))]

    def check(self, report: Report) -> Line | None:
        """The report with its variation cut at the first bad move, or None if that is the very first."""
        pv = self.follow(report.pv, report.rank or 1) if report.pv else []
        if report.pv and not pv:
            return None
        line = Line(report, pv, report.score)
        if report.score and pv:
            line.score = self._with_distance(report.score, pv, report.mate_number)
        if report.currmove:
            line.currmove = next(iter(self.follow([report.currmove], rank=0)), None)
        return line

    def follow(self, moves: list[str], rank: int = 1) -> list[Position]:
        """The moves up to the first bad one. What this rank's last line shares is not played again."""
        known_moves, known = self._checked.get(rank, ([], []))
        if moves is known_moves:
            return known
        shared = count_shared(known_moves, moves[: len(known)])
        pv = known[:shared]
        if shared == len(moves):
            return pv
        position, play = pv[-1] if pv else self._root, self._play
        try:
            for move in moves[shared:_MAX_PV]:
                position = play(position, move)
                pv.append(position)
        except Illegal:
            pass
        roots = self._search.roots
        if pv and roots and pv[0].pmn not in roots:
            return []
        if 0 <= rank <= _MAX_RANK:
            self._checked[rank] = moves, pv
        return pv

    def _with_distance(self, score: Evaluation, pv: list[Position], mate_number: int) -> Evaluation:
        """A line that plays a forced result out gives its distance, if that is unknown or in doubt."""
        if score.mate is None and score.winner:
            winner = score.winner
        elif score.mate and mate_number == len(pv):
            winner = 1 if score.mate > 0 else -1
        else:
            return score
        ending = pv[-1].ending
        if ending and ending.first_wins == (self._root.first == (winner > 0)):
            return replace(score, mate=winner * len(pv))
        return score

    # What is known.

    @property
    def is_empty(self) -> bool:
        return not (self._unread or self._main)

    @property
    def changed(self) -> bool:
        """Whether there is news since the last `info`."""
        self._read()
        return self._has_changed

    @property
    def has_favoured_a_move(self) -> bool:
        """Whether the engine has favoured any move."""
        if not self._main or self._main.safety_net:
            self._read()
        return self._main is not None and not self._main.safety_net

    def main_line(self) -> list[Position]:
        self._read()
        return self.follow(self._main.pv) if self._main else []

    def exact_mate(self) -> int:
        self._read()
        top = self._ranked.get(1)
        line = self.check(top) if top else None
        return (line.score.mate or 0) if line and line.score and not line.score.bound else 0

    def reached(self, limits: Limits) -> bool:
        self._read()
        if limits.depth and (self._depth or 0) >= limits.depth:
            return True
        if limits.nodes and (self._nodes or 0) >= limits.nodes:
            return True
        return bool(limits.mate and 0 < self.exact_mate() <= limits.mate)

    def has_ignored(self, limits: Limits) -> bool:
        """Whether the engine has clearly run past a limit that it was given."""
        depth = limits.depth and limits.depth + 1
        nodes = limits.nodes and 2 * limits.nodes + 10_000
        return self.reached(Limits(depth, nodes, mate=limits.mate))

    def measures(self, limits: Limits) -> bool:
        """Whether the engine reports anything that these limits could be compared with."""
        self._read()
        return bool(
            (limits.depth and self._depth) or (limits.nodes and self._nodes) or (limits.mate and self._ranked)
        )

    def info(self, now: float, best: Position | None = None) -> Info:
        """The state of the search. With `best`, only lines that can stand behind that move."""
        self._read()
        variations = self._variations()
        if best:
            variations = self._behind(best, variations)
        self._has_changed = False
        elapsed = max(int(now - self._search.received), 0)
        shown = variations[: self._search.lines]
        return Info(shown, self._depth, self._seldepth, self._nodes, self._hashfull, elapsed)

    def _variations(self) -> list[ScoredLine]:
        # A set that was cut off mixes depths, so it can repeat a move or be out of order.
        heads: dict[str, ScoredLine] = {}
        for rank in sorted(self._ranked):
            line = self.check(self._ranked[rank])
            if line and (score := _as_sei_has_it(line.score)):
                heads.setdefault(line.pv[0].pmn, ScoredLine(line.pv, score))
        variations = list(heads.values())
        return sorted(variations, key=_worth, reverse=True) if len(variations) > 1 else variations

    def _behind(self, best: Position, variations: list[ScoredLine]) -> list[ScoredLine]:
        """SEI's list is sorted and begins with `best`, so lines that score above it have to go."""
        if variations and variations[0].pv[0].pmn == best.pmn:
            return variations
        for index, variation in enumerate(variations):
            if variation.pv[0].pmn == best.pmn:
                equals = [line for line in variations[:index] if _worth(line) == _worth(variation)]
                return [variation, *equals, *variations[index + 1 :]]
        if variations:  # a weakened engine's move is worth no more than its best line
            return [ScoredLine([best], replace(variations[0].score, bound="upper"))]
        score = _as_sei_has_it(self._lone_score)
        return [ScoredLine([best], score)] if score else []


def _as_sei_has_it(score: Evaluation | None) -> Evaluation | None:
    if not score:
        return None
    wdl = score.wdl
    if score.mate:
        certain = [1000, 0, 0] if score.mate > 0 else [0, 0, 1000]
        return Evaluation(None, score.mate, score.bound, certain if wdl else None)
    if score.cp is None:
        return None
    sound = wdl and len(wdl) == 3 and sum(wdl) == 1000 and min(wdl) >= 0
    return Evaluation(score.cp, None, score.bound, wdl if sound else None)


def _worth(variation: ScoredLine) -> int:
    score = variation.score
    if score.mate:
        return (_MATE if score.mate > 0 else -_MATE) - score.mate
    return score.cp or 0
