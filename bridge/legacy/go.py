"""The `go` line: written for an engine, and read from a host."""

from bridge.errors import Illegal, Invalid, quoted
from bridge.games.base import Position
from bridge.legacy import clocks
from bridge.legacy.dialect import key, number, read_fields
from bridge.legacy.info import mate_to_plies
from bridge.model import Limits, Search
from bridge.settings.schema import Settings
from bridge.settings.table import PLACEHOLDER, Go, Table, fill

COUNTED = ("depth", "nodes", "mate")
_FLAGS = ("ponder", "infinite")
_CLOCKS = ("first_time", "second_time", "first_inc", "second_inc", "byoyomi")
_PLAIN_CLOCKS = {*_CLOCKS, "togo", "control"} - {"byoyomi"}
_NUMBERS = (*_CLOCKS, "togo", "control", "movetime", *COUNTED)  # in the order written
_NUMBERS_BY_MOVER = ("first_time", "togo", "first_inc", "second_time", "second_inc", "movetime", *COUNTED)
_IN_ORDER, _IN_ORDER_BY_MOVER = (*_FLAGS, *_NUMBERS), (*_FLAGS, *_NUMBERS_BY_MOVER)


def write_fields(fields: dict[str, int], go: Go) -> list[str]:
    """`fields` holds numbers under the keys of `[go]`; a flag is 1."""
    words = []
    for name in _IN_ORDER_BY_MOVER if go.by_mover else _IN_ORDER:
        if name in fields and (word := getattr(go, name)):
            words.append(word)
            if name in clocks.TIMES:
                words.append(clocks.write_time(fields[name], go))
            elif name not in _FLAGS:
                words.append(str(fields[name]))
    return words


def write(fields: dict[str, int], search: Search, table: Table) -> str:
    go = table.go
    words = [table.commands.go, *write_fields(fields, go)]
    if go.extra:
        facts = search.history.tip.facts()
        words += (f"{word} {fill(value, **facts)}" for word, value in go.extra.items())
    if search.others:
        words += (f"{word} {value}" for word, value in search.others.items() if word in go.others)
    if search.roots and go.roots:
        words += go.roots, *search.roots.values()  # last, since engines take the rest of the line as moves
    return " ".join(words)


class GoReader:
    """Reads a host's `go` into a search's clock and limits."""

    def __init__(self, table: Table, settings: Settings) -> None:
        go = table.go
        self._table, self._settings = table, settings
        self.clocks = clocks.ClockReader(go, settings.overhead_ms)
        self._names = {key(getattr(go, name)): name for name in (*_NUMBERS, *_FLAGS) if getattr(go, name)}
        self._names |= {word: word for word in go.others}
        self._facts = {
            word.lower(): text[1:-1] for word, text in go.extra.items() if PLACEHOLDER.fullmatch(text)
        }
        self.unit = go.time_unit

    def fields(self, text: str) -> dict[str, int]:
        """The numbers under the table's keys; a flag is 1."""
        fields = {}
        for word, value in read_fields(text).items():
            name = self._names.get(word)
            if name == "depth" and self._names.get(value) == "infinite":  # UCCI's `go depth infinite`
                continue
            if name:
                unit = clocks.UNIT_MS[self.unit] if name in clocks.TIMES else 1
                amount = 1 if name in _FLAGS else number(value, unit)
                if amount is None:
                    raise Invalid(f"`{word}` needs a number, not {quoted(value)}")
                fields[name] = amount
        return fields

    def check_facts(self, text: str, position: Position) -> None:
        """What a host says of the position in its `go` must not show that it means another game."""
        if self._facts:
            for word, value in read_fields(text).items():
                if word in self._facts and (amount := number(value)) is not None:
                    position.check_fact(self._facts[word], word, amount)

    def limit(self, search: Search, fields: dict[str, int]) -> None:
        """Give a search the clock and limits of these fields."""
        go = self._table.go
        search.ponder = "ponder" in fields
        search.given = given = fields.keys() - {"ponder", *go.others}
        search.clock = None if _has_no_clock(fields) else self.clocks.read(fields, search.history.tip)
        if go.needs_inc and search.clock and given.isdisjoint(("first_inc", "second_inc", "togo")):
            given.add(clocks.NO_INC)
        if search.clock and given <= _PLAIN_CLOCKS and len(given) == len(fields):
            search.others = None
            return  # as for nearly every move of a game
        search.others = {name: max(fields[name], 0) for name in _unused(fields, search)}
        search.others |= {word: fields[word] for word in go.others if word in fields}
        if "infinite" in fields:
            return
        limits = {name: fields[name] for name in ("movetime", *COUNTED) if name in fields}
        # Some hosts write 0 for each limit that they do not set.
        if search.clock or any(value > 0 for value in limits.values()):
            limits = {name: value for name, value in limits.items() if value}
        limits = {name: max(value, 0 if name == "movetime" else 1) for name, value in limits.items()}
        if "mate" in limits:
            limits["mate"] = mate_to_plies(limits["mate"], self._table.info)
        # A host that gave some time field is waiting for a move, and may never send `stop`.
        if not limits and not search.clock and (given or go.bare == "think"):
            limits["movetime"], search.default_movetime = self._settings.think_ms, True
        if limits:
            search.limits = Limits(**limits)


def _has_no_clock(fields: dict[str, int]) -> bool:
    """Hosts that always send clocks make them zero when another limit is to end the search."""
    if "infinite" in fields:
        return True
    return not any(map(fields.get, _CLOCKS)) and any(map(fields.get, ("movetime", *COUNTED)))


def _unused(fields: dict[str, int], search: Search) -> list[str]:
    """The fields that mean nothing to the bridge in this company, and may to the engine."""
    names: tuple[str, ...] = ()
    if "infinite" in fields:
        names = _NUMBERS
    elif not search.clock:
        names = _CLOCKS
    elif fields.get("byoyomi"):
        names = ("first_inc", "second_inc")
    return [name for name in names if name in fields]


def read_roots(text: str, position: Position) -> dict[str, str] | None:
    """The legal ones of a host's root moves, or None if they are all the legal moves."""
    legal = position.legal()
    known = {move: pmn for pmn, move in legal.items()}
    roots = {}
    for word in dict.fromkeys(text.split()):
        try:
            pmn = known.get(word) or position.play_move(word).pmn
        except Illegal:
            continue
        roots[pmn] = legal[pmn]
    if not roots:
        raise Illegal(f"none of the moves to search is legal: {quoted(text)}")
    return None if len(roots) == len(legal) else roots


def unbanned(text: str, position: Position) -> dict[str, str] | None:
    """The moves that a host's ban leaves, or None if it bans no legal move."""
    banned, legal = set(text.lower().split()), position.legal()
    roots = {pmn: move for pmn, move in legal.items() if move.lower() not in banned}
    return None if len(roots) == len(legal) else roots
