"""The `setoption` lines that bring one process to the values that are wanted."""

from collections.abc import Mapping

from bridge.core.engine_side import Readiness
from bridge.core.requests import Open, Search, SetDebug, SetOption
from bridge.legacy.engine.declarations import Declarations
from bridge.legacy.lines.table import fill
from bridge.options import Value, write
from bridge.settings.schema import Settings


class NeedsRestart(Exception):
    """Only a new process can be set up as is wanted."""


class OptionWriter:
    """Knows each value that the process has been told."""

    def __init__(self, declared: Declarations, settings: Settings) -> None:
        self._declared = declared
        self._told = declared.initial()  # as text; None for one that we do not know
        self._applied: Mapping[str, Value] | None = None  # the host's values, as they last were
        self._game: dict[str, Value] = {}  # what the rules of the last position need
        self._features: dict[str, Value] = {}  # what the last search needs
        self._has_changed = True  # whether either has, since the last lines
        self._must_send_debug = settings.debug

    def chooses_the_game(self, key: str) -> bool:
        return key in self._game

    def play(self, game_values: dict[str, Value]) -> None:
        self._has_changed |= game_values != self._game
        self._game = game_values

    def ask_for(self, search: Search) -> None:
        features: dict[str, Value] = {} if search.lines is None else {"lines": search.lines}
        if search.elo is not None:
            features |= {"limit_strength": True, "elo": search.elo}
        self._has_changed |= features != self._features
        self._features = features

    def debug(self, request: SetDebug) -> list[str]:
        self._must_send_debug, template = False, self._declared.table.commands.debug
        return [request.line or fill(template, state="on" if request.on else "off")] if template else []

    def value_of(self, feature: str) -> str | None:
        return self._told.get(self._declared.features.get(feature, ""))

    def are_set(self, values: Mapping[str, Value]) -> bool:
        return values is self._applied and not self._has_changed

    def lines_for(
        self, values: Mapping[str, Value], change: SetOption | None, may_change: bool, host: Open
    ) -> tuple[list[str], Readiness]:
        """The lines, and how the engine has to be waited for after them."""
        if change:
            self._game = {key: value for key, value in self._game.items() if key != change.name}
        wanted = self._wanted(values, host)
        differing = {key: text for key, text in wanted.items() if text != self._told[key]}
        # An option that declares no default gets it back only in a new process.
        if None in differing.values() or (differing and not may_change):
            raise NeedsRestart
        if change:
            differing.pop(change.name, None)
        lines = self._declared.set_options(differing)
        if change:
            text = None if change.value is None else write(change.value)
            lines += [change.line] if change.line else self._declared.set_options({change.name: text})
        if self._must_send_debug:
            lines += self.debug(SetDebug(True))
        is_slow = change or values != self._applied
        self._told, self._applied, self._has_changed = wanted, values, False
        return lines, Readiness.LOAD if is_slow else Readiness.WAIT

    def _wanted(self, values: Mapping[str, Value], host: Open) -> dict[str, str | None]:
        """Each option's value as text, in the order in which they are to be set."""
        declared, features = self._declared, dict(self._features)
        keys = declared.features
        if host.wdl and keys.get("wdl") not in values:
            features = {"wdl": True, **features}
        if "milliseconds" in keys and not host.verbatim:
            features["milliseconds"] = True
            if self._applied is None:
                # Sjaak counts seconds until it is told otherwise, whatever it declares.
                self._told[keys["milliseconds"]] = None
        wanted = {key: option.default for key, option in declared.options.items() if key not in values}
        wanted |= {**declared.fixed, **values, **self._game}
        wanted |= {keys[name]: value for name, value in features.items() if name in keys}
        return {
            key: None if value is None else write(value) for key, value in wanted.items() if key in self._told
        }
