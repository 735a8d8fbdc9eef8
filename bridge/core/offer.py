"""The engine as hosts see it, after the adapter's changes, and the way back to the engine's options."""

from collections.abc import Mapping

from msgspec.structs import replace

from bridge.errors import ConfigError, nearest
from bridge.model import Description
from bridge.options import MAX_INTEGER, Option, Value, checked, find, named, snake_case
from bridge.settings.files import is_a_key, misplaced
from bridge.settings.schema import Settings


class Offer:
    """Applies an adapter's `name`, `rules`, `options`, `rename`, `hide` and `free_text`."""

    def __init__(self, engine: Description, settings: Settings) -> None:
        for name in settings.options:
            if not find(engine.options, name) and is_a_key(name, Settings):
                raise ConfigError(f"options: the engine has no option {name!r}; {misplaced(name)}")
        self.presets = checked(engine.options, settings.options, "options")
        self._keys: dict[str, str] = {}  # each option's name for hosts, to the engine side's
        self._options = self._show(engine.options, settings)
        possible = _allowed_rules(engine.possible_rules or engine.rules, settings)
        self.description = replace(
            engine,
            name=settings.name or engine.name,
            rules=engine.rules if settings.rules is None else possible,
            possible_rules=possible,
            options=self._options,
        )
        names = {key: name for name, key in self._keys.items()}
        self.description.greeting = [
            (kind, names[text] if kind == "option" else text)
            for kind, text in engine.greeting
            if kind != "option" or text in names
        ]

    def _show(self, declared: Mapping[str, Option], settings: Settings) -> dict[str, Option]:
        labels = {named(declared, old, "rename"): new for old, new in settings.rename.items()}
        hidden = {named(declared, name, "hide") for name in settings.hide}
        options: dict[str, Option] = {}
        for key, option in declared.items():
            shown = replace(option)
            if key in self.presets:
                shown.default, shown.line = self.presets[key], None
            if option.parameter or option.feature == "milliseconds":  # only a host of its own dialect sets it
                if key in hidden and shown.values:
                    shown.values = [str(shown.default)]
                options[key], self._keys[key] = shown, key
                continue
            if option.hidden or key in hidden or (option.is_free_text and settings.free_text is False):
                continue
            name = snake_case(labels[key]) if key in labels else key
            if name in options:
                raise ConfigError(f"rename: two options would be called {name!r}")
            if key in labels:
                shown.label, shown.line = labels[key], None
            if shown.default is None and shown.type != "button":
                shown = _with_engines_own_default(shown)
            options[name], self._keys[name] = shown, key
        return options

    def key(self, name: str) -> str | None:
        """None for an option that the engine has not listed."""
        return self._keys.get(name)

    def resolve(self, values: Mapping[str, Value]) -> dict[str, Value]:
        """The adapter's values, then the host's, in the order of setting."""
        resolved = dict(self.presets)
        for name, value in values.items():
            if not (option := self._options.get(name)):
                continue
            resolved.pop(self._keys[name], None)
            if not (option.declared and value == option.default):
                resolved[self._keys[name]] = value
        return resolved


def _allowed_rules(played: dict[str, list[str]], settings: Settings) -> dict[str, list[str]]:
    for identifier in settings.rules or ():
        if identifier not in played:
            raise ConfigError(
                f"rules: the engine does not play {identifier!r}; {nearest(identifier, played)}"
            )
    allowed = {name: played[name] for name in played if settings.rules is None or name in settings.rules}
    if not allowed:
        raise ConfigError("no game is left to play: check `rules`, and the settings of the engine's game")
    return allowed


def _with_engines_own_default(option: Option) -> Option:
    """An invented default would change how the engine plays, so announce a value that means "unset"."""
    if option.type == "int":
        below = max(option.min - 1, -MAX_INTEGER)
        shown = replace(option, default=below, min=below)
    else:
        values = ["true", "false"] if option.type == "bool" else option.values
        shown = replace(option, type="string", default="", values=values and ["", *values])
    return replace(shown, declared=option, about=f"{shown.default!r} means the engine's own default")
