"""SEI's events, written from the hub's values and read back tolerantly (sections 8.1 and 9)."""

from typing import Any, TypeVar

from msgspec.structs import replace

from bridge.core.engine_side import Answer
from bridge.core.events import Done
from bridge.games import announcement, rules_named
from bridge.model import Description, Evaluation, Info, Report
from bridge.options import MAX_INTEGER, RESERVED, Option
from bridge.sei.lines import extension
from bridge.sei.lines.requests import VERSION, sei_options

T = TypeVar("T")
Fields = dict[str, Any]

FALLBACK, RESTARTS, CLAIM, LABEL, TEXT = (
    f"x_seibridge_{name}" for name in ("fallback", "restarts", "claim", "label", "text")
)


def _present(**fields: object) -> Fields:
    return {name: value for name, value in fields.items() if value is not None}


def write_hello(engine: Description, agreed: bool, with_hub: bool = False) -> Fields:
    features = _present(
        lines={"max": engine.lines} if engine.lines > 1 else None,
        strength=engine.strength and {"min": engine.strength[0], "max": engine.strength[1]},
        roots={} if engine.roots else None,
        advice={} if engine.advice else None,
    )
    if with_hub:
        features[extension.HUB] = extension.write_feature(engine)
    return _present(
        version=VERSION if agreed else None,
        versions=[VERSION],
        engine=_present(name=engine.name, version=engine.version, author=engine.author, about=engine.about),
        rules={identifier: {"pairings": pairings} for identifier, pairings in engine.rules.items()},
        features=features,
        options={name: _write_option(name, option) for name, option in sei_options(engine).items()},
    )


def _write_option(name: str, option: Option) -> Fields:
    fields = _present(type=option.type, default=option.default, values=option.values, about=option.about)
    if option.type == "int":
        fields |= {"min": option.min, "max": option.max}
    if option.label not in ("", name) and name not in RESERVED:
        fields[LABEL] = option.label
    return fields


def write_info(info: Info) -> Fields:
    fields = {}
    for name in ("depth", "seldepth", "nodes", "elapsed", "hashfull"):
        if (count := getattr(info, name)) is not None:
            fields[name] = count
    for line in info.variations:
        fields.setdefault("variations", []).append(
            {"pv": [after.pmn for after in line.pv], "score": line.score}
        )
    return fields


def write_done(done: Done, with_hub: bool = False) -> Fields:
    fields: Fields = {"best": done.best and done.best.pmn}
    if done.info:
        fields |= write_info(done.info)
    if done.advice:
        fields["advice"] = done.advice
    if done.claim:
        fields[CLAIM] = done.claim
    if done.fallback:
        fields[FALLBACK] = done.fallback
    if done.restarts:
        fields[RESTARTS] = done.restarts
    if with_hub and done.ponder:
        fields[extension.PONDER] = done.ponder.pmn
    if with_hub and done.score_line:
        fields[extension.LINE] = extension.write_line(done.score_line)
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
        for paired in rules.pairings() if rules and rules.is_checked else ():
            if not restricted or paired.pairing in (get(details, "pairings", list) or ()):
                played.append(paired)
    weakest, strongest = (get(features.get("strength"), end, int) for end in ("min", "max"))
    options = {name: _read_option(details) for name, details in (get(fields, "options", dict) or {}).items()}
    return Description(
        name=get(engine, "name", str) or "unnamed engine",
        version=get(engine, "version", str),
        author=get(engine, "author", str),
        about=get(engine, "about", str),
        rules=announcement(played),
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
    """An `info` or `done` as a report for each variation, or as one without a variation."""
    depth, seldepth, nodes = (
        get(fields, "depth", int),
        get(fields, "seldepth", int),
        get(fields, "nodes", int),
    )
    elapsed, hashfull = get(fields, "elapsed", int), get(fields, "hashfull", int)
    nps = nodes * 1000 // elapsed if nodes and elapsed else None
    counts = Report([], None, None, depth, seldepth, nodes, nps, hashfull, elapsed, depth_completed=True)
    variations, reports = get(fields, "variations", list) or [], []
    for rank, variation in enumerate(variations, 1):
        pv = [move if type(move) is str else "" for move in get(variation, "pv", list) or ()]
        score = _read_score(get(variation, "score", dict))
        reports.append(replace(counts, pv=pv, score=score, rank=rank if len(variations) > 1 else None))
    has_counts = depth or seldepth or nodes is not None or hashfull is not None
    return reports or ([counts] if has_counts else [])


def safety_net(fields: Fields) -> str | None:
    """The move of an `info` that is only that. Its `cp 0` is no evaluation, and must not be shown as one."""
    if fields.get("depth") or fields.get("nodes"):
        return None
    reports = read_reports(fields)
    return (
        reports[0].pv[0]
        if len(reports) == 1 and reports[0].pv and reports[0].score == Evaluation(cp=0)
        else None
    )


def read_texts(fields: Fields) -> list[str]:
    return [text for text in get(fields, TEXT, list) or () if type(text) is str]


def _read_score(fields: Fields | None) -> Evaluation:
    mate, bound, wdl = get(fields, "mate", int), get(fields, "bound", str), get(fields, "wdl", list)
    return Evaluation(
        cp=None if mate else get(fields, "cp", int),
        mate=mate or None,
        bound=bound if bound in ("lower", "upper") else None,
        wdl=wdl if wdl and all(type(part) is int for part in wdl) else None,
    )


def read_answer(fields: Fields) -> Answer:
    best, advice, claim = get(fields, "best", str) or "", get(fields, "advice", str), get(fields, CLAIM, str)
    variations = get(fields, "variations", list) or [None]
    pv = get(variations[0], "pv", list) or []
    return Answer(
        best,
        ponder=pv[1] if len(pv) > 1 and pv[0] == best and type(pv[1]) is str else None,
        advice=advice if advice in ("resign", "draw") else None,
        claim=claim if claim in ("win", "pass") else None,
        fallback=get(fields, FALLBACK, str),
    )
