"""Size, komi and reserves in legacy protocols: what an engine offers, and what a host asks for."""

import re
from collections.abc import Mapping, Sequence

from bridge.errors import ConfigError, Illegal, Invalid, Unsupported, quoted
from bridge.games.legacy import Abilities, Record, Repertoire
from bridge.games.tak.board import LEVELS, PIECES
from bridge.games.tak.keys import TakKeys
from bridge.games.tak.rules import OWN_COUNT, RESERVES, TakRules, allowances_of, komi_parameter, komi_values
from bridge.options import Option

_MAX_HALFKOMI = 128
_MAX_CAPS = 64
_KOMI_RULES = {
    "halfkomi": "the half-komi must be a whole number, twice the komi",
    "komi": "the komi must be a number of whole or half flats",
}
_WHOLE = re.compile(r"([-+]?[0-9]{1,20})(?:\.0*)?")
_FLATS = re.compile(r"[-+]?[0-9]{1,9}(?:\.5?0*)?")


def _whole(text: str) -> int | None:
    match = _WHOLE.fullmatch(text.strip())
    return int(match[1]) if match else None


def _halves(text: str, parameter: str) -> int | None:
    """The half-komi that a value of either parameter means."""
    if parameter == "halfkomi":
        return _whole(text)
    return int(float(text) * 2) if _FLATS.fullmatch(text.strip()) else None


def _komis(halfkomis: list[int]) -> str:
    return ", ".join(f"{half / 2:g}" for half in sorted(halfkomis))


def offered_boards(engine: Abilities, settings: TakKeys) -> list[tuple[int, int]]:
    """Each size and half-komi that an engine plays. Its own komi comes first."""
    parameter = komi_parameter(engine)
    listed, option = listed_boards(engine.boards), engine.options.get(parameter)
    halfkomis, own = [0], 0
    if option:
        every = range(-_MAX_HALFKOMI, _MAX_HALFKOMI + 1)
        texts = {half: str(komi_values(half)[parameter]) for half in every}
        halfkomis = [half for half, text in texts.items() if not option.problem(option.read(text))]
        own = _halves(str(option.default), parameter) or 0
    if listed:
        halfkomis = list(dict.fromkeys(half for _, half in listed))
    if settings.komi is not None:
        wanted = [int(komi * 2) for komi in settings.komi]
        if (option or listed) and not set(halfkomis) >= set(wanted):
            raise ConfigError(f"komi: the engine offers only {_komis(halfkomis)}")
        halfkomis = wanted
    sizes = [size for size in settings.sizes or [] if size in PIECES]
    if listed:
        boards = [(size, half) for size, half in listed if size in sizes and half in halfkomis]
    else:
        boards = [(size, half) for size in sizes for half in halfkomis]
    return sorted(boards, key=lambda board: board[1] != own)


def listed_boards(lines: Sequence[Mapping[str, str]]) -> list[tuple[int, int]]:
    boards: dict[tuple[int, int], None] = {}
    for fields in lines:
        sizes = sorted({_whole(word) or 0 for word in fields.get("size", "").split()}.intersection(PIECES))
        parameter = "komi" if "komi" in fields else "halfkomi"
        halves = dict.fromkeys(_halves(word, parameter) or 0 for word in fields.get(parameter, "0").split())
        boards |= {(size, half): None for size in sizes for half in halves if abs(half) <= _MAX_HALFKOMI}
    return list(boards)


class TakRepertoire(Repertoire[TakRules]):
    """The sizes, komis and reserves that an engine plays."""

    def __init__(self, played: Sequence[TakRules]) -> None:
        super().__init__(played)
        self._boards: dict[tuple[int, int], TakRules] = {}  # the first rules of each size and half-komi
        for rules in sorted(played, key=lambda rules: rules.any_reserves):
            self._boards.setdefault((rules.size, rules.halfkomi), rules)
        self._any_reserves = {(rules.size, rules.halfkomi) for rules in played if rules.any_reserves}
        self._sizes = sorted({size for size, _ in self._boards})
        self._halfkomis = list(dict.fromkeys(half for _, half in self._boards))
        self._usual_halfkomi = 0 if 0 in self._halfkomis else self._halfkomis[0]

    def options(self) -> dict[str, Option]:
        usual, least, most = self._usual_halfkomi, min(self._halfkomis), max(self._halfkomis)
        options = {
            "halfkomi": Option("int", usual, least, most),
            "komi": Option("string", str(usual / 2))
            if usual % 2
            else Option("int", usual // 2, (least + 1) // 2, most // 2),
        }
        # Reserves are declared whatever the engine can do: PTN Ninja is silent about any that are not.
        for name in RESERVES:
            options[name] = Option("int", OWN_COUNT, OWN_COUNT, _MAX_CAPS if "caps" in name else LEVELS - 2)
        return options

    def boards(self) -> list[dict[str, str]]:
        by_komis: dict[str, list[str]] = {}
        for size in self._sizes:
            halfkomis = " ".join(map(str, sorted(self._halfkomis_on(size))))
            by_komis.setdefault(halfkomis, []).append(str(size))
        return [{"sizes": " ".join(sizes), "halfkomis": halfkomis} for halfkomis, sizes in by_komis.items()]

    def _halfkomis_on(self, size: int) -> list[int]:
        return [half for played, half in self._boards if played == size]

    def select(self, values: Mapping[str, str]) -> TakRules:
        return self._rules(_size(values), self._halfkomi(values), _counts(values))

    def settle(
        self, values: Mapping[str, str], fields: Mapping[str, str], record: Record
    ) -> tuple[TakRules, str | None]:
        tags, halfkomi, remark = record.tags, self._halfkomi(values), None
        stated = {
            _size(fields),
            _size(tags),
            self.played[0].game.size_of(record.start) if record.start else None,
        }
        sizes = sorted(size for size in stated if size is not None)
        if len(sizes) > 1:
            raise Illegal(f"the position has two sizes, {sizes[0]} and {sizes[1]}")
        size = sizes[0] if sizes else _size(values)
        if "komi" in tags and (tagged := int(float(tags["komi"]) * 2)) != halfkomi:
            if (size, tagged) in self._boards:
                halfkomi = tagged
            else:  # TINUE lets an engine ignore any tag
                remark = f"the engine does not play komi {tagged / 2:g}, so the Komi tag is ignored"
        return self._rules(size, halfkomi, _counts(tags) or _counts(values)), remark

    def _halfkomi(self, values: Mapping[str, str]) -> int:
        """A host may send back the default of one parameter, and choose with the other."""
        chosen = set()
        for parameter in values.keys() & _KOMI_RULES:
            halfkomi = _halves(values[parameter], parameter)
            if halfkomi is None:
                raise Invalid(f"{_KOMI_RULES[parameter]}, not {quoted(values[parameter])}")
            if halfkomi != self._usual_halfkomi:
                chosen.add(halfkomi)
        if len(chosen) > 1:
            raise Invalid(f"two komis have been set: {_komis(list(chosen))}")
        return chosen.pop() if chosen else self._usual_halfkomi

    def _rules(self, size: int | None, halfkomi: int, counts: Mapping[str, int]) -> TakRules:
        if size is None and len(self._sizes) > 1:
            raise Invalid("no board size has been given")
        size = self._sizes[0] if size is None else size
        if size not in self._sizes:
            raise Unsupported(
                f"the engine does not play size {size}, only {', '.join(map(str, self._sizes))}"
            )
        if (size, halfkomi) not in self._boards:
            komis = _komis(self._halfkomis_on(size))
            raise Unsupported(f"the engine does not play komi {halfkomi / 2:g} on size {size}, only {komis}")
        rules, allowances = self._boards[size, halfkomi], allowances_of(size, counts)
        if allowances == rules.allowances:
            return rules
        custom = rules.with_reserves(allowances)
        if (size, halfkomi) not in self._any_reserves:
            raise custom.refusal("it plays the standard reserves only")
        return custom


def _size(values: Mapping[str, str]) -> int | None:
    if "size" not in values:
        return None
    size = _whole(values["size"])
    if size is None:
        raise Invalid(f"{quoted(values['size'])} is no board size")
    return size


def _counts(values: Mapping[str, str]) -> dict[str, int]:
    counts = {}
    for name in values.keys() & RESERVES:
        count = _whole(values[name])
        if count is None:
            raise Invalid(f"{name.capitalize()} must be a whole number, not {quoted(values[name])}")
        if count != OWN_COUNT:
            counts[name] = count
    return counts
