"""The options that a legacy host sees: the engine's own, and SEI's features dressed as options."""

from msgspec import Struct

from bridge.errors import Invalid, nearest, quoted
from bridge.legacy.choice import GameChoice
from bridge.model import Description
from bridge.options import MAX_INTEGER, RESERVED, Change, Option, Value, fold, write
from bridge.settings.table import Options, fill


class Entry(Struct):
    """One option on the menu."""

    option: Option
    key: str | None  # the backend's name for it; None if it stands for a feature, and only we know of it


class Menu:
    """Declares the options, and reads what the host sets."""

    def __init__(self, engine: Description, words: Options, same_dialect: bool, choice: GameChoice) -> None:
        self._words, self._same_dialect, self._choice = words, same_dialect, choice
        self.features: dict[str, Value] = {}  # the value of each option that has a meaning for us
        self.dressed: set[str] = set()  # the features for which the engine has no option
        self._entries: dict[str, Entry] = {}
        self._names: dict[str, str] = {}  # every accepted spelling, folded
        # A parameter is heard even if it is not declared, so that the game can be refused.
        self._parameters = {fold(name): key for key, names in words.parameters.items() for name in names}
        parameters = {key: option for key, option in choice.options().items() if words.parameters.get(key)}
        declared = {option.parameter for option in engine.options.values()}
        for key in [key for key in parameters if key not in declared]:
            self._add(words.parameters[key], Entry(parameters.pop(key), None))
        own = {option.feature for option in engine.options.values()}
        for option in _features(engine):
            assert option.feature and option.default is not None
            if option.feature not in own:
                self.dressed.add(option.feature)
                self.features[option.feature] = option.default
                if names := getattr(words, option.feature):
                    self._add(names, Entry(option, None))
        for key, option in engine.options.items():
            if option.feature and option.default is not None:
                self.features[option.feature] = option.default
            if not option.parameter:
                self._add(self._names_of(key, option), Entry(option, key))
            elif option.parameter in parameters:  # ours stands where the engine's did
                names, entry = (
                    words.parameters[option.parameter],
                    Entry(parameters.pop(option.parameter), None),
                )
                self._add(names, entry)
                if option.label in names[1:]:  # playtak-tei sets `Flatstones` only if that name is declared
                    self._add([option.label], entry)
        for name, entry in self._entries.items():
            for alias in self._standard_names(entry.key or "", entry.option):
                self._names.setdefault(fold(alias), name)

    def _standard_names(self, key: str, option: Option) -> list[str]:
        role = option.feature or (key if key in RESERVED else None)
        return getattr(self._words, role) if role else []

    def _names_of(self, key: str, option: Option) -> list[str]:
        """The name to show, then others that a host may use."""
        if self._same_dialect and option.label:
            return [option.label, key]
        label = option.label if option.label and self._word(option.label) == option.label else key
        return [*self._standard_names(key, option)[:1], label, key]

    def _add(self, names: list[str], entry: Entry) -> None:
        shown = self._word(names[0])
        while shown.lower() in map(str.lower, self._entries):
            shown += "_"
        self._entries[shown] = entry
        for name in (shown, *names, entry.option.label):
            self._names.setdefault(fold(name), shown)

    def _word(self, text: str) -> str:
        """A name or value as hosts can read it. What an engine wrote in the host's dialect stays as it is."""
        if self._same_dialect and text:
            return text
        words = [f"{word}_" if word in self._words.reserved else word for word in text.split()]
        return (" " if self._words.spaces else "_").join(words) or self._words.empty

    def declarations(self) -> list[str]:
        shown = {name: entry.option for name, entry in self._entries.items() if not entry.option.undeclared}
        return [line for name, option in shown.items() if (line := self._declare(name, option))]

    def _declare(self, name: str, option: Option) -> str:
        words = self._words
        if option.declared and "{default}" not in words.spin:
            option = option.declared  # this dialect has no defaults either, so none need be invented
        default = self._word(write("" if option.default is None else option.default))
        if option.blank and self._same_dialect and not option.default:
            default = ""
        least, most = option.span or (option.min, option.max)
        choices = " ".join(fill(words.choice, value=self._word(value)) for value in option.values or ())
        return fill(self._template(option), name=name, default=default, min=least, max=most, choices=choices)

    def _template(self, option: Option) -> str:
        words = self._words
        if option.span and (self._same_dialect or words.fractions):
            return words.spin
        unbounded = option.numeric or (option.type == "int" and min(-option.min, option.max) == MAX_INTEGER)
        if unbounded and words.number:
            return words.number
        if option.filename and words.filename:
            return words.filename
        text = words.combo if option.values else words.string
        return {"bool": words.check, "int": words.spin, "button": words.button, "string": text}[option.type]

    def set(self, name: str, text: str) -> Change | None:
        """What the backend is to be told, if anything."""
        if parameter := self._parameters.get(fold(name)):
            self._choice.set(parameter, text)
            return None
        shown = name if name in self._entries else self._names.get(fold(name))
        if not shown:
            self._refuse_unknown(name, text)
            return None
        entry = self._entries[shown]
        option = entry.option
        if option.type == "button":
            return (entry.key, None) if entry.key else None
        value = option.read(self._as_the_engine_spells(text, option))
        if problem := option.problem(value):
            raise Invalid(f"option {shown}: {problem}, not {quoted(text)}")
        if option.feature:
            self.features[option.feature] = value
        return (entry.key, value) if entry.key else None

    def _as_the_engine_spells(self, text: str, option: Option) -> str:
        """Hosts send back what they were shown."""
        spellings = [
            value for value in (*(option.values or ()), option.default, "") if isinstance(value, str)
        ]
        if text in spellings:
            return text
        return next((value for value in spellings if self._word(value) == text), text)

    @property
    def shows_wdl(self) -> bool:
        """An engine with no option for it gives `wdl` unasked, so ours decides whether the host sees it."""
        return not ("wdl" in self.dressed and self._words.wdl) or bool(self.features["wdl"])

    def _refuse_unknown(self, name: str, text: str) -> None:
        """A host may ask for what holds anyway."""
        agreed = {(fold(known), write(value)) for known, value in self._words.fixed.items()}
        if (fold(name), text.lower()) not in agreed:
            raise Invalid(f"there is no option {quoted(name)}; {nearest(name, self._entries)}")


def _features(engine: Description) -> list[Option]:
    features = [Option("bool", True, feature="milliseconds")]
    if engine.dialect:
        return features  # a legacy engine has options for the rest, or lacks them
    features += [Option("bool", False, feature="ponder"), Option("bool", False, feature="wdl")]
    if engine.lines > 1:
        features.append(Option("int", 1, 1, engine.lines, feature="lines"))
    if engine.strength:
        # At the top of the range, so that a GUI which only ticks the box does not get the weakest play.
        features.append(Option("bool", False, feature="limit_strength"))
        features.append(Option("int", engine.strength[1], *engine.strength, feature="elo"))
    return features
