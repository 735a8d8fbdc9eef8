"""The options that a legacy host sees: the engine's own, and options that stand for SEI's features."""

from msgspec import Struct

from bridge.core.requests import SetOption
from bridge.errors import Invalid, quoted
from bridge.legacy.host.choice import GameChoice
from bridge.legacy.host.commands import Command
from bridge.legacy.host.passing import Passes
from bridge.legacy.lines.table import Table, fill
from bridge.model import Description
from bridge.options import MAX_INTEGER, RESERVED, Option, Value, fold, nearest_label, write
from bridge.settings.schema import Settings


class Entry(Struct):
    """One option on the menu."""

    option: Option
    key: str | None  # the core's name for it; None if it stands for a feature, and only we know of it


class Features(Struct, frozen=True):
    """What the host's options mean for its searches."""

    time_unit: str
    shares_the_time_unit: bool  # an engine of the host's dialect counts so too
    shows_wdl: bool
    lines: int | None  # for an engine that has SEI's feature; any other has been told its own option
    elo: int | None  # likewise


class Menu:
    """Greets the host, and reads the options that it sets."""

    def __init__(
        self, engine: Description, table: Table, settings: Settings, choice: GameChoice, passes: Passes
    ) -> None:
        """If commands pass, the host sees the engine's own greeting, and may set whatever it likes."""
        self._engine, self._table, self._settings, self._choice = engine, table, settings, choice
        self._words, self._passes = table.options, passes
        words = table.options
        self._features: dict[str, Value] = {}  # the value of each option that has a meaning for us
        self._added: set[str] = set()  # the features for which the engine has no option
        self._labels = {option.label.lower(): key for key, option in engine.options.items()}
        self._entries: dict[str, Entry] = {}
        self._names: dict[str, str] = {}  # every accepted spelling, folded
        # A parameter is heard even if it is not declared, so that the game can be refused.
        self._parameters = {
            fold(name): meant
            for key, names in words.parameters.items()
            if (meant := choice.meaning(key))
            for name in names
        }
        parameters = {key: option for key, option in choice.options().items() if words.parameters.get(key)}
        declared = {option.parameter for option in engine.options.values()}
        for key in [key for key in parameters if key not in declared]:
            self._add(words.parameters[key], Entry(parameters.pop(key), None))
        # In translation the switch for milliseconds is ours, whatever unit the engine counts in.
        options = {
            key: option
            for key, option in engine.options.items()
            if passes >= Passes.COMMANDS or option.feature != "milliseconds"
        }
        own = {option.feature for option in options.values()}
        for option in _features(engine):
            assert option.feature and option.default is not None
            if option.feature not in own:
                self._added.add(option.feature)
                self._features[option.feature] = option.default
                if names := getattr(words, option.feature):
                    self._add(names, Entry(option, None))
        if passes >= Passes.COMMANDS and words.milliseconds and not settings.time_unit:
            self._features["milliseconds"] = False  # unless the engine declares otherwise
        for key, option in options.items():
            if option.feature and option.default is not None:
                self._features[option.feature] = option.default
            if not option.parameter:
                self._add(self._names_of(key, option), Entry(option, key))
            elif option.parameter in parameters:  # ours stands where the engine's did
                names = words.parameters[option.parameter]
                entry = Entry(parameters.pop(option.parameter), None)
                self._add(names, entry)
                if option.label in names[1:]:  # playtak-tei sets `Flatstones` only if that name is declared
                    self._add([option.label], entry)
        for name, entry in self._entries.items():
            for alias in self._standard_names(entry.key or "", entry.option):
                self._names.setdefault(fold(alias), name)
        self.features = self._read_features()

    def _standard_names(self, key: str, option: Option) -> list[str]:
        role = option.feature or (key if key in RESERVED else None)
        return getattr(self._words, role) if role else []

    def _names_of(self, key: str, option: Option) -> list[str]:
        """The name to show, then others that a host may use."""
        if self._passes >= Passes.WORDING and option.label:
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
        if self._passes >= Passes.WORDING and text:
            return text
        words = [f"{word}_" if word in self._words.reserved else word for word in text.split()]
        return (" " if self._words.spaces else "_").join(words) or self._words.empty

    @property
    def is_the_engines_own(self) -> bool:
        """Whether the engine itself can be left to answer a later greeting."""
        settings, replies = self._settings, self._table.replies
        is_changed = (
            settings.name or settings.options or settings.rename or self._words.fixed or settings.time_unit
        )
        return self._passes >= Passes.COMMANDS and not is_changed and replies.hello_done != replies.sync_done

    def greeting(self) -> list[str]:
        if self._passes >= Passes.COMMANDS:
            return self._engines_greeting()
        engine, replies = self._engine, self._table.replies
        name = engine.name if replies.version or not engine.version else f"{engine.name} {engine.version}"
        identity = ((replies.name, name), (replies.version, engine.version), (replies.author, engine.author))
        lines = [fill(template, text=text or "unknown") for template, text in identity if template]
        if replies.sizes:
            lines += (fill(replies.sizes, **board) for board in self._choice.boards())
        shown = {name: entry.option for name, entry in self._entries.items() if not entry.option.undeclared}
        lines += filter(None, (self._declare(name, option) for name, option in shown.items()))
        return [*lines, replies.hello_done]

    def _engines_greeting(self) -> list[str]:
        lines = []
        for kind, text in self._engine.greeting:
            if kind == "option":
                option = self._engine.options[text]
                text = option.line or self._declare(option.label, option)
            elif kind == "name" and self._settings.name:
                text = fill(self._table.replies.name, text=self._settings.name)
            lines.append(text)
        if self._settings.name and not any(kind == "name" for kind, _ in self._engine.greeting):
            lines.insert(0, fill(self._table.replies.name, text=self._settings.name))
        if self._settings.time_unit and "milliseconds" in self._added:  # its profile knows better
            lines[-1:-1] = (
                self._declare(name, self._entries[name].option) for name in self._words.milliseconds[:1]
            )
        return lines

    def _declare(self, name: str, option: Option) -> str:
        words = self._words
        if option.declared and "{default}" not in words.spin:
            option = option.declared  # this dialect has no defaults either, so none need be invented
        default = self._word(write("" if option.default is None else option.default))
        if option.blank and self._passes >= Passes.WORDING and not option.default:
            default = ""
        least, most = option.span or (option.min, option.max)
        choices = " ".join(fill(words.choice, value=self._word(value)) for value in option.values or ())
        return fill(self._template(option), name=name, default=default, min=least, max=most, choices=choices)

    def _template(self, option: Option) -> str:
        words = self._words
        if option.span and (self._passes >= Passes.WORDING or words.fractions):
            return words.spin
        unbounded = option.numeric or (option.type == "int" and min(-option.min, option.max) == MAX_INTEGER)
        if unbounded and words.number:
            return words.number
        if option.filename and words.filename:
            return words.filename
        text = words.combo if option.values else words.string
        return {"bool": words.check, "int": words.spin, "button": words.button, "string": text}[option.type]

    def parameter_of(self, name: str) -> str | None:
        return self._parameters.get(fold(name))

    def set(self, command: Command) -> SetOption | None:
        """What the core is to be told, if anything."""
        name, text = command.fields["name"], command.fields.get("text", "")
        if self._passes >= Passes.COMMANDS and (key := self._labels.get(name.lower())):
            return self._set_listed(key, name, text, command.line)
        shown = name if name in self._entries else self._names.get(fold(name))
        entry = self._entries[shown] if shown else None
        is_ours = entry and entry.option.feature and not entry.key
        if self._passes >= Passes.COMMANDS and not is_ours and fold(name) not in map(fold, self._words.fixed):
            line = command.line or fill(self._table.commands.set_option, name=name, value=text)
            return SetOption(f"unlisted {name.lower()}", text if "text" in command.fields else None, line)
        if self.parameter_of(name):
            return None  # the engine side sets the game's options from its rules
        if not entry:
            self._refuse_unknown(name, text)
            return None
        option = entry.option
        value = None if option.type == "button" else option.read(self._as_the_engine_spells(text, option))
        if value is not None and (problem := option.problem(value)):
            raise Invalid(f"option {shown}: {problem}, not {quoted(text)}")
        self._set_feature(option, value)
        return SetOption(entry.key, value) if entry.key else None

    def _set_listed(self, key: str, name: str, text: str, line: str | None) -> SetOption:
        """Only the letter case is mended. A value that is not listed may still be one that it takes."""
        option = self._engine.options[key]
        declared = option.declared or option
        value = None if option.type == "button" else declared.read(text)
        if value is not None and declared.problem(value):
            value = text
        else:
            self._set_feature(option, value)
        is_as_given = name == option.label and (value is None or write(value) == text)
        return SetOption(key, value, line if is_as_given and (option.line or option.undeclared) else None)

    def _as_the_engine_spells(self, text: str, option: Option) -> str:
        """Hosts send back what they were shown."""
        spellings = [
            value for value in (*(option.values or ()), option.default, "") if isinstance(value, str)
        ]
        if text in spellings:
            return text
        return next((value for value in spellings if self._word(value) == text), text)

    def _read_features(self) -> Features:
        values, added = self._features, self._added
        time_unit = self._table.go.time_unit if values["milliseconds"] else "s"
        lacks_the_switch = self._words.milliseconds and "milliseconds" in added
        return Features(
            time_unit,
            (self._settings.time_unit or ("s" if lacks_the_switch else time_unit)) == time_unit,
            # An engine with no option for it gives `wdl` unasked, so ours decides whether the host sees it.
            shows_wdl=not ("wdl" in added and self._words.wdl) or bool(values["wdl"]),
            lines=int(values["lines"]) if "lines" in added else None,
            elo=int(values["elo"]) if "elo" in added and values["limit_strength"] else None,
        )

    def _set_feature(self, option: Option, value: Value | None) -> None:
        if option.feature and value is not None:
            self._features[option.feature] = value
            self.features = self._read_features()

    def _refuse_unknown(self, name: str, text: str) -> None:
        """A host may ask for what holds anyway."""
        agreed = {(fold(known), write(value)) for known, value in self._words.fixed.items()}
        if (fold(name), text.lower()) not in agreed:
            raise Invalid(f"there is no option {quoted(name)}; {nearest_label(name, list(self._entries))}")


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
