"""What an engine has said about one search, reduced to what is true."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from bridge.core.engine_side import Answer, Report
from bridge.errors import Illegal, quoted
from bridge.games.base import Position
from bridge.model import Done, Info, Limits, Score, Search, Variation

_MAX_PV = 256
_MATE = 1 << 60  # above any `cp`


class Analysis:
    def __init__(self, search: Search, play: Callable[[Position, str], Position]) -> None:
        self._search, self._play = search, play
        self._root = search.history.tip
        self._lines: dict[int, Variation] = {}
        self._shown: list[Variation] = []
        self._state = Info()
        self.move: Position | None = None  # the last one that the engine favoured
        self.thought = False  # whether that is more than a safety net
        self.text: str | None = None
        self.changed = False

    def digest(self, reports: Iterable[Report]) -> None:
        """Take in reports, newest first, and no more of them than it takes to have every line."""
        state, wanted = self._state, self._search.lines
        ranks: set[int] = set()
        nodes = hashfull = text = None
        for count, report in enumerate(reports):
            nodes = report.nodes if nodes is None else nodes
            hashfull = report.hashfull if hashfull is None else hashfull
            text = text or report.text
            if report.pv and report.rank not in ranks and 1 <= report.rank <= wanted and self._take(report):
                ranks.add(report.rank)
            if len(ranks) == wanted or count > 2 * len(ranks) + 16:
                break
        self.text = text or self.text
        if nodes is not None and nodes >= 0:
            state.nodes, self.changed = nodes, True
        if hashfull is not None and 0 <= hashfull <= 1000:
            state.hashfull, self.changed = hashfull, True

    def _take(self, report: Report) -> bool:
        pv = self._follow(report.pv)
        if not pv:
            return False
        score = self._score(report, pv)
        if score:
            self._lines[report.rank] = Variation(pv, score)
            self.changed = True
        if report.rank == 1:
            self.move, self.thought = pv[0], self.thought or not report.arbitrary
            # A bound comes from an iteration that is not complete.
            depth = (report.depth or 0) - bool(score and score.bound)
            if depth > 0:
                self._state.depth = depth
            if (report.seldepth or 0) > 0:
                self._state.seldepth = report.seldepth
        return True

    def _follow(self, moves: list[str]) -> list[Position]:
        """The moves up to the first bad one, or the end of the game."""
        position, pv = self._root, []
        try:
            for move in moves[:_MAX_PV]:
                position = self._play(position, move)
                pv.append(position)
        except Illegal:
            pass
        roots = self._search.roots
        return [] if pv and roots and pv[0].pmn not in roots else pv

    def _score(self, report: Report, pv: list[Position]) -> Score | None:
        score, ending = report.score, pv[-1].ending
        if report.decisive and ending and ending.first_wins == (self._root.first == (report.decisive > 0)):
            score = replace(score or Score(), cp=None, mate=report.decisive * len(pv))
        if not score or (score.cp is None and not score.mate):
            return None
        if wdl := score.wdl:
            if score.mate:
                score.wdl = [1000, 0, 0] if score.mate > 0 else [0, 0, 1000]
            elif len(wdl) != 3 or sum(wdl) != 1000 or min(wdl) < 0:
                score.wdl = None
        return score

    def reached(self, limits: Limits, past: bool = False) -> bool:
        """Whether a limit is met, or if `past`, clearly ignored."""
        state = self._state
        if limits.depth and (state.depth or 0) >= limits.depth + past:
            return True
        if limits.nodes and (state.nodes or 0) >= (2 * limits.nodes + 10_000 if past else limits.nodes):
            return True
        return bool(limits.mate and not past and 0 < self.exact_mate() <= limits.mate)

    def measures(self, limits: Limits) -> bool:
        """Whether the engine reports anything that these limits could be compared with."""
        state = self._state
        return bool(
            (limits.depth and state.depth) or (limits.nodes and state.nodes) or (limits.mate and self._lines)
        )

    def exact_mate(self) -> int:
        top = self._lines.get(1)
        return (top.score.mate or 0) if top and not top.score.bound else 0

    def info(self, now: float, best: Position | None = None) -> Info:
        """The state of the search. With `best`, only lines that can stand behind that move."""
        if len(self._lines) < 2:
            variations = list(self._lines.values())
        else:
            # A set that was cut off mixes depths, so it can repeat a move or be out of order.
            heads: dict[str, Variation] = {}
            for _, variation in sorted(self._lines.items()):
                heads.setdefault(variation.pv[0].pmn, variation)
            variations = sorted(heads.values(), key=lambda variation: -_worth(variation.score))
        if best:
            variations = _behind(best, variations)
            earlier = _behind(best, self._shown) if variations and self._search.lines > 1 else []
            variations = max(variations, earlier, key=len)
        self._shown, self.changed, state = variations, False, self._state
        elapsed = max(int(now - self._search.received), 0)
        return Info(variations, state.depth, state.seldepth, state.nodes, state.hashfull, elapsed)

    def conclude(self, answer: Answer, now: float) -> Done:
        """The engine's answer as a result, or `Illegal`."""
        if answer.claim and not self._root.may_claim_win():
            raise Illegal("claimed a win that the rules do not give")
        if answer.move is None:
            done = self.fallback(answer.fallback or "the engine ended the game without a move", now)
        else:
            # The usual answer heads the main line, which has been played already.
            top = self._lines.get(1)
            known = top.pv if top and answer.move in (top.pv[0].move, top.pv[0].pmn) else None
            pv = known or self._follow([answer.move])
            if not answer.move:
                raise Illegal("answered with no move")
            if not pv:
                why = " or outside `roots`" if self._search.roots else ""
                raise Illegal(f"answered with {quoted(answer.move)}, which is illegal{why}")
            if answer.report and not known:
                self._take(answer.report)
            if answer.ponder and (len(pv) < 2 or pv[1].move != answer.ponder):
                pv = self._follow([answer.move, answer.ponder])
            done = Done(
                pv[0], self.info(now, pv[0]), pv[1] if len(pv) > 1 else None, fallback=answer.fallback
            )
        done.advice, done.claim = answer.advice, answer.claim
        return done

    def fallback(self, reason: str, now: float) -> Done:
        best = self.move or any_move(self._search)
        return Done(best, self.info(now, best), fallback=reason)


def any_move(search: Search) -> Position:
    root = search.history.tip
    return root.play(next(iter(search.roots.values())) if search.roots else root.any_move())


def _worth(score: Score) -> int:
    if score.mate:
        return (_MATE if score.mate > 0 else -_MATE) - score.mate
    return score.cp or 0


def _behind(best: Position, variations: list[Variation]) -> list[Variation]:
    """A list must be sorted and begin with `best`, so lines that score above it have to go."""
    for head in variations:
        if head.pv[0].pmn == best.pmn:
            worth = _worth(head.score)
            return [head, *(line for line in variations if line is not head and _worth(line.score) <= worth)]
    return []
