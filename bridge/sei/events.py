"""SEI's events, written from the hub's values and read back tolerantly (sections 8.1 and 9)."""

from typing import Any, TypeVar

from bridge.core.engine_side import Answer, Report
from bridge.games import known_rules, rules_named
from bridge.model import Description, Done, Info, Score
from bridge.options import MAX_INTEGER, RESERVED, Option
from bridge.sei.requests import VERSION

T = TypeVar("T")
Fields = dict[str, Any]

FALLBACK, RESTARTS, CLAIM, LABEL = (
    f"x_seibridge_{name}" for name in ("fallback", "restarts", "claim", "label")
)


def _present(**fields: object) -> Fields:
    return {name: value for name, value in fields.items() if value is not None}


def write_hello(engine: Description, agreed: bool) -> Fields:
    features = _present(
        lines={"max": engine.lines} if engine.lines > 1 else None,
        strength=engine.strength and {"min": engine.strength[0], "max": engine.strength[1]},
        roots={} if engine.roots else None,
        advice={} if engine.advice else None,
    )
    return _present(
        version=VERSION if agreed else None,
        versions=[VERSION],
        engine=_present(name=engine.name, version=engine.version, author=engine.author, about=engine.about),
        rules={rules.id: {"pairings": [rules.game.pairing]} for rules in known_rules(engine.rules)},
        features=features,
        options={name: _write_option(name, option) for name, option in engine.options.items()},
    )


def _write_option(name: str, option: Option) -> Fields:
    fields = _present(type=option.type, default=option.default, values=option.values, about=option.about)
    if option.type == "int":
        fields |= {"min": option.min, "max": option.max}
    if option.label not in ("", name) and name not in RESERVED:
        fields[LABEL] = option.label
    return fields


def write_info(info: Info) -> Fields:
    variations = [{"pv": [after.pmn for after in line.pv], "score": line.score} for line in info.variations]
    return _present(
        depth=info.depth,
        seldepth=info.seldepth,
        nodes=info.nodes,
        elapsed=info.elapsed,
        hashfull=info.hashfull,
        variations=variations or None,
    )


def write_done(done: Done) -> Fields:
    fields: Fields = {"best": done.best and done.best.pmn, **(write_info(done.info) if done.info else {})}
    for name, value in (
        ("advice", done.advice),
        (CLAIM, done.claim),
        (FALLBACK, done.fallback),
        (RESTARTS, done.restarts),
    ):
        if value:
            fields[name] = value
    return fields


def get(fields: object, name: str, kind: type[T]) -> T | None:
    """A field, if it is there and of the right type."""
    value = fields.get(name) if type(fields) is dict else None
    if type(value) is not kind or (isinstance(value, int) and not -MAX_INTEGER <= value <= MAX_INTEGER):
        return None
    return value


def read_hello(fields: Fields) -> Description:
    """The description, with the rules that the bridge knows and so can check."""
    engine, features = fields.get("engine"), get(fields, "features", dict) or {}
    played = []
    for identifier, details in (get(fields, "rules", dict) or {}).items():
        rules = rules_named(identifier)
        restricted = type(details) is dict and "pairings" in details
        if rules and (not restricted or rules.game.pairing in (get(details, "pairings", list) or ())):
            played.append(identifier)
    weakest, strongest = (get(features.get("strength"), end, int) for end in ("min", "max"))
    options = {name: _read_option(details) for name, details in (get(fields, "options", dict) or {}).items()}
    return Description(
        name=get(engine, "name", str) or "unnamed engine",
        version=get(engine, "version", str),
        author=get(engine, "author", str),
        about=get(engine, "about", str),
        rules=played,
        options={name: option for name, option in options.items() if option},
        lines=max(get(features.get("lines"), "max", int) or 1, 1),
        strength=None
        if weakest is None or strongest is None or weakest > strongest
        else (weakest, strongest),
        roots="roots" in features,
        advice="advice" in features,
    )


def _read_option(fields: object) -> Option | None:
    """None for an unknown type or a malformed descriptor: such an option stays at its default."""
    kind = get(fields, "type", str)
    if not isinstance(fields, dict) or kind not in ("bool", "int", "string"):
        return None
    option = Option(
        kind, fields.get("default"), about=get(fields, "about", str), label=get(fields, LABEL, str) or ""
    )
    if kind == "int":
        least, most = get(fields, "min", int), get(fields, "max", int)
        if least is None or most is None:
            return None
        option.min, option.max = least, most
    if kind == "string":
        option.values = [value for value in get(fields, "values", list) or () if type(value) is str] or None
    return None if option.problem(option.default) else option


def read_reports(fields: Fields) -> list[Report]:
    """An `info` or `done` as reports: its counts, then each variation."""
    depth, seldepth = get(fields, "depth", int), get(fields, "seldepth", int)
    reports = [Report(nodes=get(fields, "nodes", int), hashfull=get(fields, "hashfull", int))]
    for rank, variation in enumerate(get(fields, "variations", list) or (), 1):
        pv = [move if type(move) is str else "" for move in get(variation, "pv", list) or ()]
        reports.append(Report(pv, _read_score(get(variation, "score", dict)), 0, rank, depth, seldepth))
    return reports


def is_safety_net(reports: list[Report]) -> bool:
    """Its `cp 0` is no evaluation, and must not be shown as one."""
    counts, *lines = reports
    return len(lines) == 1 and not counts.nodes and not lines[0].depth and lines[0].score == Score(cp=0)


def _read_score(fields: Fields | None) -> Score:
    mate, bound, wdl = get(fields, "mate", int), get(fields, "bound", str), get(fields, "wdl", list)
    return Score(
        cp=None if mate else get(fields, "cp", int),
        mate=mate or None,
        bound=bound if bound in ("lower", "upper") else None,
        wdl=wdl if wdl and all(type(part) is int for part in wdl) else None,
    )


def read_answer(fields: Fields) -> Answer:
    advice, claim = get(fields, "advice", str), get(fields, CLAIM, str)
    return Answer(
        get(fields, "best", str) or "",
        advice=advice if advice in ("resign", "draw") else None,
        claim=claim if claim == "win" else None,
        fallback=get(fields, FALLBACK, str),
    )
