"""`info` lines and scores: read from an engine, and written for a host."""

import re
from collections.abc import Hashable, Iterable
from itertools import pairwise, takewhile

from msgspec.structs import replace

from bridge.core.reports import Progress
from bridge.games.base import NULL_MOVE, Position
from bridge.legacy.lines.grammar import Grammar, Message
from bridge.legacy.lines.table import InfoWords, Table
from bridge.legacy.lines.words import key, number
from bridge.model import Evaluation, Line, Report
from bridge.options import MAX_INTEGER
from bridge.settings.schema import Settings

MATE_SCORE = 1_000_000  # less the half-moves to go, where a host takes only a number for a score
_NO_SCORE = Evaluation(cp=0)
_MAX_TEXT = 4000  # that is searched for fields
_COUNTS = ("depth", "seldepth", "rank", "nodes", "nps", "hashfull", "elapsed")
# Each field that the hub has a name for, and how many values follow its word.
_ARITY = dict.fromkeys((*_COUNTS, "cp", "mate", "win", "loss", "draw", "currmove"), 1)
_ARITY |= {"lower": 0, "upper": 0, "wdl": 3}
_POSITIVE = re.compile(r"[1-9][0-9]*")  # other numbers are part of a shape, since they may replace nothing
_MOVES = re.compile(r"\s*(?:[^\s\d]*\d\S*\s*)+")  # as the grammars end a variation
_PUNCTUATION = re.compile(r"[:=]|,(?!\S)")  # which people put between the fields of free text
_VALUE = r"[^\s\d]*\d\S*"  # a number or a move
_PAIRS = re.compile(rf"(?:[^\s\d]+ {_VALUE}(?: |$))*")


def mate_to_plies(mate: int, words: InfoWords) -> int:
    if words.mate_unit == "plies":
        return mate
    return min(2 * mate - 1, MAX_INTEGER) if mate > 0 else max(2 * mate, -MAX_INTEGER)


def mate_from_plies(plies: int, words: InfoWords) -> int:
    if words.mate_unit == "plies":
        return plies
    return (plies + 1) // 2 if plies > 0 else -((1 - plies) // 2)


class InfoReader:
    """Makes a `Report` of an `info` message, by the dialect's words and the engine's profile."""

    def __init__(self, table: Table, settings: Settings, grammar: Grammar) -> None:
        words, structured = table.info, grammar.fills("info", "fields")
        self._words = replace(words, mate_unit=settings.mate_unit or words.mate_unit)
        self._doubts_mate_unit = words.mate_unit_varies and not settings.mate_unit
        self._settings, self.parse, self._is_structured = settings, grammar.parse, structured
        self._is_info = grammar.can_only_be_info if structured else None
        # Any other word of the grammar's, such as `string`, may lead to text.
        self._text_marks = grammar.words_of("info") - {*table.replies.info.lower().split(), key(words.pv)}
        spelled = {name: getattr(words, name) for name in _ARITY if getattr(words, name)}
        self._names = {key(field): name for name, field in spelled.items()}
        self._names |= {word: name for word, name in words.synonyms.items() if name in _ARITY}
        self._leading = {word for field in spelled.values() for word in field.lower().split()[:-1]}
        self._pattern = re.compile(settings.info_pattern) if settings.info_pattern else None
        self._pv_in_text = re.compile(rf"(?<!\S){re.escape(words.pv)}((?: {_VALUE})*)(?!\S)", re.IGNORECASE)
        self.pv_word = f" {key(words.pv)} " if structured and words.pv else None
        self.rank_word = f" {key(words.rank)} " if words.rank else None
        # What the engine's `info` could show. Where that is free text, this grows as fields are seen.
        self.reported: set[str] = set()
        self._can_report(spelled if structured else ())
        self._can_report(self._pattern.groupindex if self._pattern else ())

    def _can_report(self, names: Iterable[str]) -> None:
        self.reported.update(names)
        if "cp" in self.reported and self._settings.decisive_score:
            self.reported.add("mate")

    def has_only_fields(self, line: str) -> bool:
        """Whether this is surely an `info` with no free text, which can be told without parsing it."""
        if not (self._is_info and self._is_info(line)):
            return False
        return not any(map(line.lower().__contains__, self._text_marks))

    def progress(self, message: Message, line: str) -> "LegacyProgress | None":
        """None for an `info` that is only free text."""
        text = message.fields.get("text")
        values = self._read_text(text) if text else {}
        if not (values or message.fields.keys() - {"text"}):
            return None
        self._can_report(values)
        return LegacyProgress(self, line=line, text=None if values else text)

    def read(self, message: Message, root: Position, line: str = "") -> Report:
        fields = message.fields
        report = Report(fields.get("moves", "").split(), text=fields.get("text"))
        words = fields.get("fields", "").split()
        if self.pv_word and not root.rules.is_checked:
            self._take_back_moves(line.partition(self.pv_word)[2].split(), words, report.pv)
        values, report.others = self._read_fields(words)
        if report.text and (in_text := self._read_text(report.text)):
            values |= in_text
            report.text, report.wording = None, report.text
            report.pv = values["pv"].split() if "pv" in values else report.pv
        for name in _COUNTS:
            if name in values:
                setattr(report, name, number(values[name]))
        report.currmove = values.get("currmove")
        report.score = self.read_score(values, root)
        if report.nodes == 0 and report.score == _NO_SCORE:
            report.score = None  # it has answered from its table, and judged nothing
        if self._doubts_mate_unit and report.score and report.score.mate:
            report.mate_number = abs(number(values.get("mate")) or 0)
        return report

    def _read_text(self, text: str) -> dict[str, str]:
        """The fields in free text: by the adapter's pattern, or else as we would write them ourselves."""
        text = text[:_MAX_TEXT]
        if self._pattern:
            match = self._pattern.search(text)
            return {name: value for name, value in match.groupdict().items() if value} if match else {}
        return {} if self._is_structured else self._read_our_own_form(text)

    def _read_our_own_form(self, text: str) -> dict[str, str]:
        """Text that is all words with their values, in any order. Anything else is prose, and has none."""
        text, found = " ".join(_PUNCTUATION.sub(" ", text).split()), {}
        if self._words.pv and (pv := self._pv_in_text.search(text)):
            text = text[: pv.start()] + text[pv.end() :]
            found = {"pv": pv[1]} if pv[1] else {}
        values, others = self._read_fields(text.split())
        if not _PAIRS.fullmatch(others):
            return {}
        for name, value in values.items():
            # A count that is no whole number, such as `time 0.25`, is in some other unit.
            if value.isdecimal() if name in _COUNTS else number(value) is not None:
                found[name] = value
        return found

    def _take_back_moves(self, after_pv: list[str], words: list[str], pv: list[str]) -> None:
        """The grammars end a variation at a word with no digit, but in a game that we do not know, `pass` is
        a move. There it ends at a field: a word of the table's, or one with a number, as in `tbhits 0`."""
        rest = list(takewhile(lambda word: word.lower() not in self._text_marks, after_pv[len(pv) :]))
        first = len(words) - len(rest)
        if words[first:] != rest:
            return
        moves_are_numbers = any(map(str.isdecimal, pv))
        for word, following in pairwise([*rest, ""]):
            is_known = word.lower() in self._names or word.lower() in self._leading
            if is_known or (following.isdecimal() and following != NULL_MOVE and not moves_are_numbers):
                break
            pv.append(words.pop(first))

    def _read_fields(self, words: list[str]) -> tuple[dict[str, str], str]:
        """The value of each field that we know, and the other words."""
        values, others, names = {}, [], self._names
        index = 0
        while index < len(words):
            word = words[index]
            index += 1
            name = names.get(word) or names.get(word.lower())
            if not name:
                if word.lower() not in self._leading:
                    others.append(word)
            elif (arity := _ARITY[name]) != 1:
                values[name] = " ".join(words[index : index + arity])
                index += arity
            elif index < len(words) and words[index] not in names:
                values[name] = words[index]
                index += 1
            else:
                values.setdefault(name, "")
        return values, " ".join(others)

    def score_of_move(self, fields: dict[str, str], root: Position) -> Report:
        """In dialects whose `best` has a score."""
        report = Report(fields.get("move", "").split(), self.read_score({"cp": fields["score"]}, root))
        if self._settings.score_scale is None and self._settings.score_view == "mover":
            report.wording = fields["score"]
        return report

    def read_score(self, values: dict[str, str], root: Position) -> Evaluation | None:
        view = self._settings.score_view
        sign = -1 if view == "opponent" or (view == "first" and not root.first) else 1
        if mate := values.get("mate"):
            score = Evaluation(mate=number(mate))
            if score.mate:
                score.mate = mate_to_plies(score.mate, self._words) * sign
            elif mate[0] in "+-":  # USI's `mate +`, and `mate -0`
                score.winner = sign if mate[0] == "+" else -sign
        elif "win" in values or "loss" in values:
            winner = sign if "win" in values else -sign
            distance = abs(number(values.get("win") or values.get("loss")) or 0)
            score = Evaluation(mate=distance * winner or None, winner=winner, solved=True)
        elif "draw" in values:
            score = Evaluation(cp=0, wdl=[0, 1000, 0], solved=True, draw_in=number(values["draw"]) or 0)
        elif values.get("cp"):
            score = self._read_cp(values["cp"], sign, root)
        else:
            return None
        if "lower" in values or "upper" in values:
            score.bound = "lower" if ("lower" in values) == (sign > 0) else "upper"
        if "wdl" in values:
            parts = [part for part in map(number, values["wdl"].split()) if part is not None]
            if len(parts) == 3 and root.rules.fits_wdl(self._settings.wdl_variants):
                score.wdl = parts[::sign]
        return score

    def _read_cp(self, word: str, sign: int, root: Position) -> Evaluation:
        settings = self._settings
        scale = settings.score_scale or (self._words.decimal_scale if "." in word else 1)
        score = Evaluation(number(word, scale * sign))
        if settings.decisive_score and abs(raw := number(word, sign) or 0) >= settings.decisive_score:
            score.winner = 1 if raw > 0 else -1
            played = root.ply - 1 if settings.mate_counts_from == "game" else 0
            distance = (settings.mate_score or 0) - abs(raw) - played
            if distance > 0:
                score.mate = distance * score.winner
        return score


class LegacyProgress(Progress):
    """An `info` line that says something of the search."""

    reader: InfoReader

    def shape(self) -> Hashable:
        """Its words without their numbers and moves, and its rank."""
        line, pv, rank = self.line, self.reader.pv_word, self.reader.rank_word
        if not pv or not line.isascii():
            return id(self)
        head, found, tail = line.partition(pv)
        moves = _MOVES.match(tail)
        if found and not moves:
            return id(self)
        words = _POSITIVE.sub("", head + found + tail[moves.end() if moves else 0 :])
        return words, line.partition(rank)[2].lstrip().partition(" ")[0] if rank else ""

    def read(self, root: Position) -> list[Report]:
        if self.reports is None:
            message = self.reader.parse(self.line)
            self.reports = [self.reader.read(message, root, self.line)] if message else []
        return self.reports


class InfoWriter:
    """Writes a `Line` in a host's dialect."""

    def __init__(self, table: Table, same_dialect: bool) -> None:
        self._replies, self._words, self._same_dialect = table.replies, table.info, same_dialect
        self.knows_solved = False  # the host has shown that it speaks TEI 1
        self.shows_wdl = True

    def write(self, line: Line) -> str:
        """Empty if the dialect can say none of it."""
        report, words, prefix = line.report, self._words, self._replies.info
        if report.wording and self._same_dialect:
            return self.write_text(report.wording)
        parts = _pairs(
            (words.depth, report.depth), (words.seldepth, report.seldepth), (words.rank, report.rank)
        )
        if line.score:
            parts += self._score(line.score)
        parts += _pairs(
            (words.currmove, line.currmove and line.currmove.move),
            (words.nodes, report.nodes),
            (words.nps, report.nps),
            (words.hashfull, report.hashfull),
        )
        if report.others and words.others:
            parts.append(report.others)
        # The variation comes last, because hosts take the rest of the line as moves.
        parts += _pairs(
            (words.elapsed, report.elapsed), (words.pv, " ".join([p.move for p in line.pv]) or None)
        )
        text = self.write_text(report.text) if report.text else ""
        if not (parts and prefix):
            return text
        return " ".join([prefix, *parts]) + (text.removeprefix(prefix) if text.startswith(prefix) else "")

    def write_text(self, text: str) -> str:
        return self._replies.text.replace("{text}", text)

    def _score(self, score: Evaluation) -> list[str]:
        words = self._words
        parts = _pairs(self._value(score))
        if parts and score.bound and (bound := getattr(words, score.bound)):
            parts.append(bound)
        if parts and score.wdl and self.shows_wdl and not (score.solved and self._same_dialect):
            parts += _pairs((words.wdl, " ".join(map(str, score.wdl))))
        return parts

    def _value(self, score: Evaluation) -> tuple[str, object]:
        """The word for a score, and its value."""
        words, winner = self._words, _winner(score)
        if self.knows_solved or (score.solved and self._same_dialect):
            if score.draw_in is not None and words.draw:
                return words.draw, score.draw_in
            if score.mate is not None and words.win and words.loss:
                return words.win if winner > 0 else words.loss, abs(score.mate)
        if not winner or (score.winner and score.cp is not None and self._same_dialect):
            return words.cp, score.cp
        if words.mate_score and not (self._same_dialect and score.mate):
            return words.cp, winner * words.mate_score - (score.mate or 0)
        if words.signed_mate and not score.mate and (score.winner or not self._same_dialect):
            return words.mate, ("+" if winner > 0 else "-") + ("" if score.mate is None else "0")
        if score.mate == 0 and winner < 0:
            return words.mate, 0
        if score.mate and (self._same_dialect or not words.mate_as_number):
            return words.mate, mate_from_plies(score.mate, words)
        return words.cp, as_number(score)


def _winner(score: Evaluation) -> int:
    if score.winner or score.mate is None:
        return score.winner
    return 1 if score.mate > 0 else -1


def _pairs(*fields: tuple[str, object]) -> list[str]:
    return [f"{word} {value}" for word, value in fields if value is not None and word]


def as_number(score: Evaluation) -> int:
    if score.mate is None and score.cp is not None:
        return score.cp
    return _winner(score) * MATE_SCORE - (score.mate or 0)
