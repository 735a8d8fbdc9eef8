"""SEI's requests, read strictly: every `invalid` before any `unsupported`, before any `illegal`."""

import re
from collections.abc import Callable
from operator import attrgetter
from typing import Annotated, Any, TypeVar, cast

import msgspec
from msgspec import Meta, Struct, field

from bridge.core.events import Done
from bridge.core.requests import Search
from bridge.errors import ROOTS_HINT, Illegal, Invalid, Refusal, Unsupported, nearest, quoted
from bridge.games import rules_named
from bridge.games.base import Position, Rules
from bridge.games.history import MAX_MOVES, Replay
from bridge.games.notation import check_pmn, parse_feen
from bridge.model import NO_LIMITS, Description, Limits, Natural, Periods, Positive, Strict
from bridge.options import Change, Option, Value
from bridge.sei.lines import extension
from bridge.sei.lines.envelope import as_unicode

T = TypeVar("T", bound=Struct)

VERSION = 1
Moves = Annotated[list[str], Meta(max_length=MAX_MOVES)]


class HelloRequest(Struct):
    """The one request whose unknown fields are ignored."""

    versions: Annotated[list[Positive], Meta(min_length=1)]


class PlainRequest(Strict, frozen=True):
    """What every request has; `ping` and `cancel` have no more."""

    id: int
    op: str


class ConfigureRequest(PlainRequest, frozen=True):
    """A `configure`."""

    options: dict[str, Any] = field(default_factory=dict)
    x_seibridge_hub: extension.HubSetup | None = None


class Counters(Strict, frozen=True):
    """The counters of a search's start position."""

    halfmove: Natural = 0
    ply: Positive = 1


START = Counters()


class Strength(Strict, frozen=True):
    """How strongly the engine is to play."""

    elo: int


class SearchRequest(PlainRequest, frozen=True):
    """A `search`, as it is on the wire."""

    rules: str
    position: str
    moves: Moves = field(default_factory=list)
    counters: Counters = START
    clock: Periods | None = None
    limits: Limits | None = None
    fresh: bool = False
    lines: Positive | None = None
    strength: Strength | None = None
    roots: Moves | None = None
    x_seibridge_hub: extension.HubGo | None = None


def pointer(*steps: object) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)


_ABOUT_KEY = re.compile(r"(Object [\w ]+ field) `(.*)`", re.DOTALL)


def read(fields: dict[str, Any], kind: type[T]) -> T:
    try:
        return msgspec.convert(fields, kind)
    except msgspec.ValidationError as error:
        # msgspec gives the place only in its message, where an unknown key can look like anything.
        problem, where = str(error), ""
        about = _ABOUT_KEY.fullmatch(problem)
        if " - at `$" in problem and not (about and about[2] in fields):
            problem, _, where = problem.rpartition(" - at `$")
        steps = re.findall(r"\w+", where)
        if about := _ABOUT_KEY.fullmatch(problem):
            is_stray = "unknown" in about[1] and not steps
            hint = f"; {nearest(about[2], kind.__struct_fields__)}" if is_stray else ""
            raise Invalid(f"{about[1]} {quoted(about[2])}{hint}", pointer(*steps, about[2])) from None
        raise Invalid(problem.replace(" | null", ""), pointer(*steps)) from None


def sei_options(engine: Description) -> dict[str, Option]:
    """The options that SEI can say, and has no feature for."""
    options = engine.options.items()
    return {
        name: option
        for name, option in options
        if not (option.feature or option.parameter) and option.type != "button"
    }


def read_options(values: dict[str, Any], engine: Description) -> dict[str, Value]:
    options = sei_options(engine)
    return {
        name: _read_value(name, value, options, pointer("options", name)) for name, value in values.items()
    }


def read_changes(changes: list[Change], engine: Description) -> list[Change]:
    buttons = [name for name, option in engine.options.items() if option.type == "button"]
    options = {name: option for name, option in engine.options.items() if not option.parameter}
    return [
        (name, None if name in buttons else _read_value(name, value, options, pointer(extension.HUB)))
        for name, value in changes
    ]


def _read_value(name: str, value: Any, options: dict[str, Option], path: str) -> Value:
    if name not in options:
        raise Invalid(f"no such option; {nearest(name, options)}", path)
    option = options[name]
    # What the engine wrote in another encoding was announced with U+FFFD, and goes back as it was.
    for own in (option.default, *(option.values or ())):
        if isinstance(own, str) and as_unicode(own) == value:
            return own
    if problem := option.problem(value):
        raise Invalid(problem, path)
    return cast(Value, value)


class SearchReader:
    """Remembers the last game, so that a continuation costs only its new moves."""

    def __init__(self, engine: Description, check_start: Callable[[Position], None]) -> None:
        self._engine, self._check_start = engine, check_start
        self._announced = engine.rules
        self._replay = Replay(Position.play_pmn, attrgetter("pmn"))
        self._start: tuple[object, Position] | None = None

    def read(self, fields: dict[str, Any], received: float) -> Search:
        """A long history may raise `MoreToCheck`."""
        request = read(fields, SearchRequest)
        if request.clock:
            _check_clock(request.clock)
        if request.limits == NO_LIMITS:
            raise Invalid("`limits` may not be empty", "/limits")
        self._check_features(request)
        try:
            start = self._start_of(request)
            history = self._replay(start, request.moves, in_slices=True)
            roots = _read_roots(history.tip, request.roots) if request.roots else None
        except Refusal:
            # A legal move is well formed, so syntax, which comes first, matters only when something failed.
            for name, moves in (("moves", request.moves), ("roots", request.roots or [])):
                for index, move in enumerate(moves):
                    check_pmn(move, f"/{name}/{index}")
            raise
        elo = request.strength.elo if request.strength else None
        limits = request.limits or NO_LIMITS
        search = Search(
            history, received, request.clock, limits, request.fresh, request.lines or 1, elo, roots
        )
        if hub := request.x_seibridge_hub:
            extension.read_go(hub, search)
        return search

    def expect(self, done: Done) -> None:
        self._replay.expect(done.best, done.ponder)

    def rules_of(self, game: extension.HubGame) -> Rules:
        return self._start_of(SearchRequest(0, "search", game.rules, game.position)).rules

    def _check_features(self, request: SearchRequest) -> None:
        engine = self._engine
        if request.lines and not (engine.lines > 1 and request.lines <= engine.lines):
            raise Invalid(f"expected 1 to {engine.lines}" if engine.lines > 1 else _UNANNOUNCED, "/lines")
        if request.strength:
            if not engine.strength:
                raise Invalid(_UNANNOUNCED, "/strength")
            if not engine.strength[0] <= request.strength.elo <= engine.strength[1]:
                raise Invalid("expected {} to {}".format(*engine.strength), "/strength/elo")
        if (roots := request.roots) is not None:
            if not (engine.roots or (engine.may_have_roots and request.x_seibridge_hub)):
                raise Invalid(f"{_UNANNOUNCED}; {ROOTS_HINT}" if engine.dialect else _UNANNOUNCED, "/roots")
            if not roots:
                raise Invalid("`roots` may not be empty", "/roots")
            if len(set(roots)) < len(roots):
                firsts: dict[str, int] = {}
                repeat = next(
                    index for index, move in enumerate(roots) if firsts.setdefault(move, index) != index
                )
                raise Invalid("this root is repeated", f"/roots/{repeat}")

    def _start_of(self, request: SearchRequest) -> Position:
        key = (request.rules, request.position, request.counters)
        if not self._start or self._start[0] != key:
            try:
                rules = rules_named(request.rules) if request.rules in self._announced else None
                if rules and " " not in request.position:
                    raise Invalid(f"not FEEN; the start position is {rules.start.feen()!r}")
                feen = parse_feen(request.position)
                if not rules:
                    hint = nearest(request.rules, self._announced)
                    raise Unsupported(f"{quoted(request.rules)} was not announced; {hint}", "/rules")
                if feen.pairing not in self._announced[rules.id]:
                    played = ", ".join(self._announced[rules.id])
                    raise Unsupported(f"the pairing {feen.pairing} is not played, only {played}")
                start = rules.read_feen(feen, request.counters.halfmove, request.counters.ply)
                self._check_start(start)
            except Refusal as error:
                error.path = error.path or "/position"
                raise
            self._start = key, start
        return self._start[1]


_UNANNOUNCED = "this feature was not announced"


def _read_roots(position: Position, roots: list[str]) -> dict[str, str] | None:
    legal = position.legal()
    if not legal.keys() >= set(roots):
        index = next(index for index, move in enumerate(roots) if move not in legal)
        raise Illegal(
            f"{quoted(roots[index])} is not a legal move in its canonical spelling", f"/roots/{index}"
        )
    return None if len(roots) == len(legal) else {move: legal[move] for move in roots}


def _check_clock(clock: Periods) -> None:
    if clock.own.deadline is None:
        raise Invalid("`deadline` is required", "/clock/own/deadline")
    if clock.opp and clock.opp.deadline is not None:
        raise Invalid("only `own` has a `deadline`", "/clock/opp/deadline")
    for seat, side in (("own", clock.own), ("opp", clock.opp)):
        if not side:
            continue
        if side.togo and side.time is None:
            raise Invalid("`togo` needs `time`", f"/clock/{seat}/time")
        if side.carry is not None and not side.togo:
            raise Invalid("`carry` needs `togo`", f"/clock/{seat}/carry")
        for index, period in enumerate(side.next):
            if period.carry is not None and not period.moves:
                raise Invalid("`carry` needs `moves`", f"/clock/{seat}/next/{index}/carry")
