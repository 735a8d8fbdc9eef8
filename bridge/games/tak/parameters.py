"""Size, komi, reserves and opening in legacy protocols: what an engine offers, and what a host asks for."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from bridge.errors import Illegal, Invalid, Unsupported, quoted
from bridge.games.legacy import Abilities, Record, Repertoire
from bridge.games.tak.board import LEVELS, PIECES
from bridge.games.tak.keys import TakKeys
from bridge.games.tak.komi import (
    MAX_HALFKOMI,
    UNITLESS,
    KomiOption,
    halves,
    komi_option,
    list_komis,
    offered_halfkomis,
    whole,
)
from bridge.games.tak.opening import DOUBLE_STACK, OpeningRule, begins_with_2a1, tagged_opening
from bridge.games.tak.rules import OWN_COUNT, RESERVES, TakRules, allowances_of
from bridge.options import Option

_MAX_CAPS = 64
_KOMI_RULES = {
    "halfkomi": "the half-komi must be a whole number, twice the komi",
    "komi": "the komi must be a number of whole or half flats",
}
_SWITCH = Option("bool", None)
_WRITTEN_2A1 = "2a1"  # as the value of `DOUBLE_STACK`, once a first move has switched it on


def offered_boards(engine: Abilities, keys: TakKeys) -> list[tuple[int, int]]:
    """Each size and half-komi that an engine plays. Its own komi comes first."""
    listed = listed_boards(engine.boards)
    halfkomis = offered_halfkomis(engine, keys, list(dict.fromkeys(half for _, half in listed)))
    sizes = [size for size in keys.sizes or [] if size in PIECES]
    boards = listed or [(size, half) for size in sizes for half in halfkomis]
    played = [(size, half) for size, half in boards if size in sizes and half in halfkomis]
    return sorted(played, key=lambda board: board[1] != halfkomis[0])


def listed_boards(lines: Sequence[Mapping[str, str]]) -> list[tuple[int, int]]:
    boards: dict[tuple[int, int], None] = {}
    for fields in lines:
        sizes = sorted({whole(word) or 0 for word in fields.get("size", "").split()}.intersection(PIECES))
        parameter = "komi" if "komi" in fields else "halfkomi"
        komis = dict.fromkeys(halves(word, parameter) or 0 for word in fields.get(parameter, "0").split())
        boards |= {(size, half): None for size in sizes for half in komis if abs(half) <= MAX_HALFKOMI}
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

    # What the engine can be told.

    @cached_property
    def _keys(self) -> TakKeys:
        keys: TakKeys = self.played[0].game.read_keys(self.peers.engine.keys if self.peers.engine else {})
        return keys

    @cached_property
    def _komi_option(self) -> KomiOption | None:
        engine = self.peers.engine
        return komi_option(engine, self._keys) if engine and not engine.boards else None

    @cached_property
    def _opening_option(self) -> Option | None:
        return self.peers.engine.options.get(DOUBLE_STACK) if self.peers.engine else None

    @cached_property
    def _usual_halfkomi(self) -> int:
        """A legacy engine's own, which comes first. SEI's `hello` has no such order."""
        return 0 if 0 in self._halfkomis and not self.peers.engine else self._halfkomis[0]

    @property
    def _usually_opens_double(self) -> bool:
        """Only a host of the engine's dialect can be expected to know that default."""
        return bool(self.peers.share_a_dialect and self._opening_option and self._opening_option.default)

    def omissions(self) -> list[str]:
        komi = self._komi_option
        is_in_doubt = komi and not komi.unit and self._keys.komi is None
        return [f"only komi 0 is offered: {komi.doubt}"] if komi and is_in_doubt else []

    def untold_moves(self, rules: TakRules) -> int:
        """An engine that knows only the swap is told the position after it, as PTN Ninja does."""
        reads_the_move = rules.opening_rule is OpeningRule.DOUBLE_AS_2A1 and self._keys.reads_2a1
        return 2 if rules.opening_rule.is_double and not (self._opening_option or reads_the_move) else 0

    # What the host is shown.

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
        if self._opening_option:  # without it, PTN Ninja sends a TPS from after the first moves
            options[DOUBLE_STACK] = Option("bool", self._usually_opens_double)
        return options

    def boards(self) -> list[dict[str, str]]:
        by_komis: dict[str, list[str]] = {}
        for size in self._sizes:
            halfkomis = " ".join(map(str, sorted(self._halfkomis_on(size))))
            by_komis.setdefault(halfkomis, []).append(str(size))
        return [{"sizes": " ".join(sizes), "halfkomis": halfkomis} for halfkomis, sizes in by_komis.items()]

    def _halfkomis_on(self, size: int) -> list[int]:
        return [half for played, half in self._boards if played == size]

    # What the host means.

    def meaning(self, parameter: str) -> str | None:
        """A host of the engine's dialect may set the engine's own option `komi`, in the engine's unit."""
        if parameter != UNITLESS:
            return parameter
        komi = self._komi_option
        if not (komi and komi.parameter == UNITLESS and self.peers.share_a_dialect):
            return None
        return komi.unit or (None if self._keys.komi is None else "komi")

    def shown_by(self, record: Record) -> Mapping[str, str]:
        return {DOUBLE_STACK: _WRITTEN_2A1} if begins_with_2a1(record) else {}

    def select(self, values: Mapping[str, str]) -> TakRules:
        rules = self._rules(_size(values), self._halfkomi(values), _counts(values))
        return rules.with_opening(self._opening(values, {}))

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
        opening = self._opening(values, tags)
        if opening is OpeningRule.DOUBLE_AS_A1 and not (self._opening_option or record.words or record.start):
            remark = "the engine cannot be told of the double black stack, and picks its square for one flat"
        return self._rules(size, halfkomi, _counts(tags) or _counts(values)).with_opening(opening), remark

    def _opening(self, values: Mapping[str, str], tags: Mapping[str, str]) -> OpeningRule:
        text = values.get(DOUBLE_STACK)
        if text == _WRITTEN_2A1:  # an engine that has the option writes the move as any other
            return OpeningRule.DOUBLE_AS_A1 if self._opening_option else OpeningRule.DOUBLE_AS_2A1
        is_double = self._usually_opens_double if text is None else _SWITCH.read(text)
        if isinstance(is_double, str):
            raise Invalid(
                f"the option for the double black stack must be true or false, not {quoted(is_double)}"
            )
        if tagged_opening(tags).is_double if "opening" in tags else is_double:
            return OpeningRule.DOUBLE_AS_A1
        may_switch = self.peers.share_a_dialect and self._keys.writes_2a1 and not self._opening_option
        return OpeningRule.SWAP_UNLESS_2A1 if may_switch else OpeningRule.SWAP

    def _halfkomi(self, values: Mapping[str, str]) -> int | None:
        """None if the host has no komi in mind. It may send back one default, and choose with the other."""
        chosen = set()
        for parameter in values.keys() & _KOMI_RULES:
            halfkomi = halves(values[parameter], parameter)
            if halfkomi is None:
                raise Invalid(f"{_KOMI_RULES[parameter]}, not {quoted(values[parameter])}")
            chosen.add(halfkomi)
        if not (chosen or self.peers.host_sees_defaults):
            return None
        chosen.discard(self._usual_halfkomi)
        if len(chosen) > 1:
            raise Invalid(f"two komis have been set: {list_komis(list(chosen))}")
        return chosen.pop() if chosen else self._usual_halfkomi

    def _rules(self, size: int | None, halfkomi: int | None, counts: Mapping[str, int]) -> TakRules:
        if size is None and len(self._sizes) > 1:
            raise Invalid("no board size has been given")
        size = self._sizes[0] if size is None else size
        if size not in self._sizes:
            raise Unsupported(
                f"the engine does not play size {size}, only {', '.join(map(str, self._sizes))}"
            )
        if halfkomi is not None:
            return self._board(size, halfkomi, counts)
        usual, komi = self._usual_halfkomi, self._komi_option
        rules = self._board(
            size, usual if (size, usual) in self._boards else self._halfkomis_on(size)[0], counts
        )
        is_unknown = komi and komi.own is None and self._keys.komi is None and not rules.halfkomi
        return rules.with_the_engines_own_komi() if is_unknown else rules

    def _board(self, size: int, halfkomi: int, counts: Mapping[str, int]) -> TakRules:
        if (size, halfkomi) not in self._boards:
            komis = list_komis(self._halfkomis_on(size))
            refusal = f"the engine does not play komi {halfkomi / 2:g} on size {size}, only {komis}"
            komi = self._komi_option
            raise Unsupported(f"{refusal}; {komi.doubt}" if komi and not komi.unit else refusal)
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
    size = whole(values["size"])
    if size is None:
        raise Invalid(f"{quoted(values['size'])} is no board size")
    return size


def _counts(values: Mapping[str, str]) -> dict[str, int]:
    counts = {}
    for name in values.keys() & RESERVES:
        count = whole(values[name])
        if count is None:
            raise Invalid(f"{name.capitalize()} must be a whole number, not {quoted(values[name])}")
        if count != OWN_COUNT:
            counts[name] = count
    return counts
