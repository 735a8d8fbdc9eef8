"""`info` lines and scores: read from an engine, and written for a host."""

import re
from collections.abc import Iterator

from bridge.core.engine_side import Report
from bridge.games.base import Position
from bridge.legacy.dialect import key, number, read_fields
from bridge.legacy.parser import Message
from bridge.model import Info, Score
from bridge.options import MAX_INTEGER
from bridge.settings.schema import Settings
from bridge.settings.table import InfoWords

MATE_SCORE = 1_000_000  # less the half-moves to go, where a dialect has only a number for a score
_MAX_PATTERN_TEXT = 4000
_KEYS = (
    "depth",
    "seldepth",
    "rank",
    "cp",
    "mate",
    "lower",
    "upper",
    "wdl",
    "win",
    "loss",
    "draw",
    "nodes",
    "hashfull",
)


def mate_to_plies(mate: int, words: InfoWords) -> int:
    if words.mate_unit == "plies":
        return mate
    return min(2 * mate - 1, MAX_INTEGER) if mate > 0 else max(2 * mate, -MAX_INTEGER)


def mate_from_plies(plies: int, words: InfoWords) -> int:
    if words.mate_unit == "plies":
        return plies
    return (plies + 1) // 2 if plies > 0 else -((1 - plies) // 2)


class InfoReader:
    def __init__(self, words: InfoWords, settings: Settings, structured: bool) -> None:
        self._words, self._settings = words, settings
        self._keys = [(name, key(getattr(words, name))) for name in _KEYS if getattr(words, name)]
        self._pv = key(words.pv) if structured else ""
        self.pattern = re.compile(settings.info_pattern) if settings.info_pattern else None
        shown = {name for name, _ in self._keys} if structured else set()
        shown |= set(self.pattern.groupindex) if self.pattern else set()
        self.reported = shown | ({"mate"} if "cp" in shown and settings.decisive_score else set())

    def worth_reading(self, lines: list[str]) -> Iterator[str]:
        """Newest first: the last few lines, for their counts or text, then only those with a variation."""
        pv, pattern = self._pv, self.pattern
        for age, line in enumerate(reversed(lines)):
            if (
                age < (3 if pv else 1)
                or (pv and pv in line.lower())
                or (pattern and pattern.search(line[:_MAX_PATTERN_TEXT]))
            ):
                yield line
            elif not (pv or pattern):
                return

    def read(self, message: Message, root: Position) -> Report:
        fields = message.fields
        text, pv = fields.get("text"), fields.get("moves", "")
        found = read_fields(fields.get("fields", ""))
        values = {name: found[word] for name, word in self._keys if word in found}
        if text and self.pattern and (match := self.pattern.search(text[:_MAX_PATTERN_TEXT])):
            values |= {name: value for name, value in match.groupdict().items() if value}
            text, pv = None, values.get("pv", pv)
        get = values.get
        report = Report(pv.split(), None, 0, number(get("rank")) or 1, text=text)
        report.depth, report.seldepth = number(get("depth")), number(get("seldepth"))
        report.nodes, report.hashfull = number(get("nodes")), number(get("hashfull"))
        self.add_score(report, values, root)
        if report.score and "wdl" in values and not report.score.wdl:
            words = fields["fields"].lower().split()
            wdl = [number(word) for word in words[words.index(key(self._words.wdl)) + 1 :][:3]]
            parts = [part for part in wdl if part is not None]
            report.score.wdl = parts[:: self._sign(root)]
        return report

    def _sign(self, root: Position) -> int:
        view = self._settings.score_view
        return -1 if view == "opponent" or (view == "first" and not root.first) else 1

    def add_score(self, report: Report, values: dict[str, str], root: Position) -> None:
        sign = self._sign(root)
        score = Score()
        if mate := values.get("mate"):
            score.mate = mate_to_plies(number(mate) or 0, self._words) * sign or None
            if not score.mate and mate[0] in "+-":  # USI's `mate +`
                report.decisive = sign if mate[0] == "+" else -sign
        elif "win" in values or "loss" in values:
            winner = sign if "win" in values else -sign
            score.mate = abs(number(values.get("win") or values.get("loss")) or 0) * winner or None
            report.decisive = 0 if score.mate else winner
        elif "draw" in values:
            score.cp, score.wdl = 0, [0, 1000, 0]
        elif "cp" in values:
            self._read_cp(report, score, values["cp"], sign, root)
        else:
            return
        if "lower" in values or "upper" in values:
            score.bound = "lower" if ("lower" in values) == (sign > 0) else "upper"
        report.score = score

    def _read_cp(self, report: Report, score: Score, word: str, sign: int, root: Position) -> None:
        settings = self._settings
        score.cp = number(word, settings.score_scale * sign)
        if settings.decisive_score and abs(raw := number(word, sign) or 0) >= settings.decisive_score:
            winner = 1 if raw > 0 else -1
            played = root.ply - 1 if settings.mate_counts_from == "game" else 0
            distance = (settings.mate_score or 0) - abs(raw) - played
            if distance > 0:
                score.cp, score.mate = None, distance * winner
            else:
                report.decisive = winner


def write_info(info: Info, prefix: str, words: InfoWords, ranked: bool, wdl: bool) -> list[str]:
    def fields(*pairs: tuple[str, object]) -> str:
        return "".join(f" {word} {value}" for word, value in pairs if word and value is not None)

    nps = info.nodes * 1000 // info.elapsed if info.nodes and info.elapsed else None
    head = prefix + fields((words.depth, info.depth), (words.seldepth, info.seldepth))
    counts = fields(
        (words.nodes, info.nodes),
        (words.nps, nps),
        (words.hashfull, info.hashfull),
        (words.elapsed, info.elapsed),
    )
    lines = []
    for rank, variation in enumerate(info.variations, 1):
        score = variation.score
        mate = score.mate and mate_from_plies(score.mate, words)
        line = head + fields((words.rank, rank if ranked else None), (words.cp, score.cp), (words.mate, mate))
        if score.bound and (bound := getattr(words, score.bound)):
            line += f" {bound}"
        if score.wdl and wdl:
            line += fields((words.wdl, " ".join(map(str, score.wdl))))
        # Last, because hosts take the rest of the line as moves.
        lines.append(line + counts + fields((words.pv, " ".join([after.move for after in variation.pv]))))
    return lines or ([head + counts] if info.depth or info.nodes else [])


def as_number(score: Score) -> int:
    if score.mate:
        return (MATE_SCORE if score.mate > 0 else -MATE_SCORE) - score.mate
    return score.cp or 0
