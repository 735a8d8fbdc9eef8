"""Options as SEI has them, and what an adapter changes about an engine's."""

import re
from collections.abc import Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from bridge.errors import ConfigError, nearest, quoted

Value = bool | int | str

MAX_INTEGER = 2**53 - 1
RESERVED = ("threads", "hash")
_MAX_TEXT = 4000  # GNU Chess aborts on a line of 4096 bytes
_LINE_BREAKING = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_TYPES: dict[str, tuple[type, str]] = {
    "bool": (bool, "true or false"),
    "int": (int, "an integer"),
    "string": (str, "a string"),
}


class Option(Struct):
    type: str
    default: Value | None  # None until an option that declares no default is given one
    min: int = -MAX_INTEGER
    max: int = MAX_INTEGER
    values: list[str] | None = None
    about: str | None = None
    label: str = ""  # the engine's own spelling of the name
    hidden: bool = False
    numeric: bool = False  # a string that the engine reads as a number
    declared: "Option | None" = None  # set when `default` stands for "the engine's own"

    def problem(self, value: object) -> str | None:
        kind, expected = _TYPES[self.type]
        if type(value) is not kind:
            return f"expected {expected}"
        if type(value) is int and not self.min <= value <= self.max:
            return f"expected {self.min} to {self.max}"
        if isinstance(value, str):
            if self.values and value not in self.values:
                return f"expected one of {', '.join(map(quoted, self.values))}"
            if len(value.encode()) > _MAX_TEXT or _LINE_BREAKING.search(value):
                return f"expected one line of at most {_MAX_TEXT} bytes, with no control characters"
        return None

    def read(self, text: str) -> Value:
        """The value that a person means by a text. One that fits no value comes back for `problem`."""
        if self.type == "bool":
            return {"true": True, "1": True, "false": False, "0": False}.get(text.lower(), text)
        if self.type == "int":
            return int(text.partition(".")[0]) if re.fullmatch(r"[-+]?[0-9]{1,20}(\.0*)?", text) else text
        choices = self.values or []
        return text if text in choices else next((c for c in choices if c.lower() == text.lower()), text)


def write(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def snake_case(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", _WORD_START.sub(" ", name).lower())) or "option"


def fold(name: str) -> str:
    """What is left of a name without its letter case, spaces and punctuation."""
    return "".join(filter(str.isalnum, name.lower()))


def find(options: Mapping[str, Option], name: str) -> str | None:
    if name in options:
        return name
    for same in (str, fold):
        for key, option in options.items():
            if same(name) in (same(key), same(option.label or key)):
                return key
    return None


def named(options: Mapping[str, Option], name: str, setting: str) -> str:
    """The option that an adapter's setting names."""
    key = find(options, name)
    if key is None:
        known = nearest(name, (option.label or key for key, option in options.items()))
        raise ConfigError(f"{setting}: the engine has no option {quoted(name)}; {known}")
    return key


def checked(
    options: Mapping[str, Option], given: Mapping[str, Value | float], setting: str
) -> dict[str, Value]:
    values = {}
    for name, written in given.items():
        key = named(options, name, setting)
        values[key] = options[key].read(str(written) if isinstance(written, float) else write(written))
        if problem := options[key].problem(values[key]):
            raise ConfigError(f"{setting}.{name}: {problem}")
    return values


class Offer:
    """The options that a host sees, and the way back from its values to the engine's."""

    def __init__(
        self,
        declared: Mapping[str, Option],
        presets: Mapping[str, Value | float],
        rename: Mapping[str, str],
        hide: Iterable[str],
        free_text: bool,
    ) -> None:
        self._presets = checked(declared, presets, "options")
        names = {named(declared, old, "rename"): new for old, new in rename.items()}
        hidden = {named(declared, name, "hide") for name in hide}
        self.options: dict[str, Option] = {}
        self._keys: dict[str, str] = {}
        for key, option in declared.items():
            is_text = option.type == "string" and not option.values
            if option.hidden or key in hidden or (is_text and not free_text):
                continue
            name = snake_case(names[key]) if key in names else key
            if name in self.options:
                raise ConfigError(f"rename: two options would be called {name!r}")
            default = self._presets.get(key, option.default)
            shown = replace(option, default=default, label=names.get(key, option.label))
            self.options[name] = _engines_own(shown) if default is None else shown
            self._keys[name] = key

    def resolve(self, values: Mapping[str, Value]) -> dict[str, Value]:
        resolved = dict(self._presets)
        for name, value in values.items():
            option = self.options[name]
            if not (option.declared and value == option.default):
                resolved[self._keys[name]] = value
        return resolved


def _engines_own(option: Option) -> Option:
    """An invented default would change how the engine plays, so announce a value that means "unset"."""
    if option.type == "int":
        below = max(option.min - 1, -MAX_INTEGER)
        shown = replace(option, default=below, min=below)
    else:
        values = ["true", "false"] if option.type == "bool" else option.values
        shown = replace(option, type="string", default="", values=values and ["", *values])
    return replace(shown, declared=option, about=f"{shown.default!r} means the engine's own default")
