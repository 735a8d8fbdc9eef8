"""An engine's options: their types, their values and their names."""

import re
from collections.abc import Mapping

from msgspec import Struct, field

from bridge.errors import ConfigError, nearest, quoted

Value = bool | int | str
Change = tuple[str, Value | None]  # an option with its new value; a button has none

MAX_INTEGER = 2**53 - 1
RESERVED = ("threads", "hash")
DECIMAL = re.compile(r"[-+]?([0-9]{1,30}(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,3})?")
_MAX_TEXT = 4000  # GNU Chess aborts on a line of 4096 bytes
_LINE_BREAKING = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029]")
_PUNCTUATION = re.compile(r"[^a-z0-9\x80-\U0010ffff]")
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_TYPES: dict[str, tuple[type, str]] = {
    "bool": (bool, "true or false"),
    "int": (int, "an integer"),
    "string": (str, "a string"),
}


class Option(Struct, omit_defaults=True):
    """One option. `type` is `bool`, `int` or `string`, as in SEI, or `button`."""

    type: str
    default: Value | None  # None until an option that declares no default is given one
    min: int = -MAX_INTEGER
    max: int = MAX_INTEGER
    values: list[str] | None = None
    about: str | None = None
    label: str = ""  # the engine's own spelling of the name
    aliases: list[str] = field(default_factory=list)  # standard names for the same thing
    feature: str | None = None  # what SEI has in its place, such as `lines` for `MultiPV`
    parameter: str | None = None  # the game's name for it, if it helps to choose the game
    hidden: bool = False
    undeclared: bool = False  # hosts send it to every engine, and this one did not list it
    numeric: bool = False  # a string that the engine reads as a number
    span: tuple[str, str] | None = None  # the ends of such a number's range, as the engine wrote them
    filename: bool = False  # a string that was declared as a file's name
    blank: bool = False  # its empty default was written as nothing, rather than as `<empty>`
    line: str | None = None  # the engine's own declaration, for as long as that is true of it
    declared: "Option | None" = None  # set when `default` stands for "the engine's own"

    @property
    def is_free_text(self) -> bool:
        return self.type == "string" and not self.values and not self.span

    def problem(self, value: object) -> str | None:
        if self.type == "button":
            return "it is a button, which takes no value"
        kind, expected = _TYPES[self.type]
        if type(value) is not kind:
            return f"expected {expected}"
        if type(value) is int and not self.min <= value <= self.max:
            return f"expected {self.min} to {self.max}"
        return self._text_problem(value) if isinstance(value, str) else None

    def _text_problem(self, text: str) -> str | None:
        if self.values and text not in self.values:
            return f"expected one of {', '.join(map(quoted, self.values))}"
        if self.span and text != self.default:
            least, most = self.span
            if not (DECIMAL.fullmatch(text) and float(least) <= float(text) <= float(most)):
                return f"expected {least} to {most}"
        if len(text.encode(errors="replace")) > _MAX_TEXT or _LINE_BREAKING.search(text):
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
    return _PUNCTUATION.sub("", name.lower())


def find(options: Mapping[str, Option], name: str) -> str | None:
    if name in options:
        return name
    for key, option in options.items():
        if name == option.label:
            return key
    folded = fold(name)
    for key, option in options.items():
        if folded in map(fold, (key, option.label or key, *option.aliases)):
            return key
    return None


def named(options: Mapping[str, Option], name: str, setting: str) -> str:
    """The option that an adapter's setting names."""
    key = find(options, name)
    if key is None:
        raise ConfigError(
            f"{setting}: the engine has no option {quoted(name)}; {nearest_option(name, options)}"
        )
    return key


def nearest_option(name: str, options: Mapping[str, Option]) -> str:
    return nearest_label(name, [option.label or key for key, option in options.items()])


def nearest_label(name: str, labels: list[str]) -> str:
    """People shorten long names, so one that holds this name is nearer than any other."""
    return nearest(name, [label for label in labels if fold(name) in fold(label)] or labels, always=True)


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
