"""The options that a legacy host sees: the engine's own, and SEI's features dressed as options."""

from msgspec import Struct

from bridge.errors import Invalid, nearest, quoted
from bridge.legacy.dialect import fill
from bridge.model import Description
from bridge.options import MAX_INTEGER, RESERVED, Option, Value, fold, write
from bridge.settings.table import Options


class Entry(Struct):
    option: Option
    key: str
    feature: bool


class Menu:
    def __init__(self, engine: Description, words: Options, halfkomis: list[int]) -> None:
        """`halfkomis` are those that the engine plays, its own first."""
        self._words = words
        self.values: dict[str, Value] = {}
        self.features: dict[str, Value] = {}
        self._entries: dict[str, Entry] = {}
        self._names: dict[str, str] = {}  # every accepted spelling, folded
        for feature, option in _features(engine, halfkomis).items():
            assert option.default is not None
            self.features[feature] = option.default
            if names := getattr(words, feature):
                self._add(names, Entry(option, feature, True))
        for key, option in engine.options.items():
            label = option.label if option.label and self._word(option.label) == option.label else key
            self._add(
                [*(getattr(words, key) if key in RESERVED else ()), label, key], Entry(option, key, False)
            )

    def _add(self, names: list[str], entry: Entry) -> None:
        shown = self._word(names[0])
        while shown.lower() in map(str.lower, self._entries):
            shown += "_"
        self._entries[shown] = entry
        for name in (shown, *names, entry.option.label):
            self._names.setdefault(fold(name), shown)

    def _word(self, text: str) -> str:
        """A name or value as hosts can read it."""
        words = [word + "_" * (word in self._words.reserved) for word in text.split()]
        return (" " if self._words.spaces else "_").join(words) or self._words.empty

    def declarations(self) -> list[str]:
        words, lines = self._words, []
        for name, entry in self._entries.items():
            option = entry.option
            if option.declared and "{default}" not in words.spin:
                option = option.declared  # this dialect has no defaults either, so none need be invented
            unbounded = option.numeric or (
                option.type == "int" and min(-option.min, option.max) == MAX_INTEGER
            )
            kinds = {
                "bool": words.check,
                "int": words.spin,
                "string": words.combo if option.values else words.string,
            }
            if template := (unbounded and words.number) or kinds[option.type]:
                choices = " ".join(
                    fill(words.choice, value=self._word(value)) for value in option.values or ()
                )
                default = self._word(write("" if option.default is None else option.default))
                lines.append(
                    fill(
                        template, name=name, default=default, min=option.min, max=option.max, choices=choices
                    )
                )
        return lines

    def set(self, name: str, text: str) -> None:
        shown = name if name in self._entries else self._names.get(fold(name))
        if not shown:
            self._refuse_unknown(name, text)
            return
        entry = self._entries[shown]
        option = entry.option
        # Hosts send back what they were shown, which may not be how the engine spells it.
        spellings = [
            value for value in (*(option.values or ()), option.default, "") if isinstance(value, str)
        ]
        if text not in spellings:
            text = next((value for value in spellings if self._word(value) == text), text)
        value = option.read(text)
        if entry.feature and entry.key == "halfkomi":
            value = text  # a wrong one must refuse the game, rather than leave it at the last komi
        elif problem := option.problem(value):
            raise Invalid(f"option {shown}: {problem}, not {quoted(text)}")
        (self.features if entry.feature else self.values)[entry.key] = value

    def halfkomi(self) -> int:
        value = Option("int", 0).read(write(self.features["halfkomi"]))
        if not isinstance(value, int):
            raise Invalid(f"the half-komi must be a whole number, twice the komi, not {quoted(value)}")
        return value

    def _refuse_unknown(self, name: str, text: str) -> None:
        """Some hosts set the standard options whether or not they are declared."""
        words = self._words
        standard = {fold(known) for known in (*words.hash, *words.threads, *words.ponder)}
        agreed = {(fold(known), write(value)) for known, value in words.fixed.items()}
        if fold(name) not in standard and (fold(name), text.lower()) not in agreed:
            raise Invalid(f"there is no option {quoted(name)}; {nearest(name, self._entries)}")


def _features(engine: Description, halfkomis: list[int]) -> dict[str, Option]:
    default = 0 if 0 in halfkomis else halfkomis[0]
    halfkomi = Option("int", default, min(halfkomis), max(halfkomis))
    if len(halfkomis) <= halfkomi.max - halfkomi.min:
        halfkomi = Option("string", str(default), values=[str(half) for half in sorted(halfkomis)])
    features = {"halfkomi": halfkomi, "ponder": Option("bool", False), "wdl": Option("bool", False)}
    if engine.lines > 1:
        features["lines"] = Option("int", 1, 1, engine.lines)
    if engine.strength:
        # At the top of the range, so that a GUI which only ticks the box does not get the weakest play.
        features |= {
            "limit_strength": Option("bool", False),
            "elo": Option("int", engine.strength[1], *engine.strength),
        }
    return features
