"""An adapter: flags over a file, over the engine's shipped profile, over its dialect's defaults."""

import os
import re
import shlex
import shutil
from copy import copy
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bridge.errors import ConfigError, EngineError, not_found, quoted
from bridge.games import games_with_key, known_rules
from bridge.legacy.lines.table import DIALECTS, SEI, Table, load_table, protocol_named
from bridge.settings.files import DATA, merge, read_toml, resolve
from bridge.settings.keys import read_settings
from bridge.settings.schema import Cap, Settings

if TYPE_CHECKING:
    from bridge.books import Book

_INIT = "or let `sei-bridge init -- COMMAND...` write an adapter"
_SEI_PROFILE = {"stop_ms": 50}  # its bounded stop


class Adapter:
    """How to run one engine, and the settings that follow once it has given its name."""

    def __init__(
        self, file: Path | None = None, flags: dict[str, Any] | None = None, origin: str = "the command line"
    ) -> None:
        """`origin` is what messages call the `flags`."""
        self.source = str(file or origin)
        self.given: dict[str, Any] = {}
        if file:
            folder = file.absolute().parent
            self.given = _located({"cwd": str(folder), **read_toml(file)}, folder, self.source)
        self.given = merge(self.given, _located(flags or {}, Path.cwd(), origin))
        self.settings = settings = read_settings(self.given, Settings, self.source)
        self.command = list(settings.command)
        if not self.command or not self.command[0]:
            raise ConfigError(
                f"{self.source}: no engine: give its command (the key `command`, or after --), {_INIT}"
            )
        if not settings.engine:
            raise ConfigError(
                f"{self.source}: no protocol for the engine: give --engine (the key `engine`), {_INIT}"
            )
        self.protocol = settings.engine
        self.engine_table = self._table(settings.engine, settings.engine_dialect, "engine")
        self.host_table = self._table(settings.host, settings.host_dialect, "host")
        self.settings = self.settings_for(None)
        self.engine_name = f"the engine `{shlex.join(self.command)}`"  # in messages
        self.is_served = False  # to web pages
        self.book = self._open_book()

    def _open_book(self) -> "Book | None":
        file = self.settings.book.file
        if file is None and "book" in self.given:
            raise ConfigError(f"{self.source}: the key 'book.file' is missing")
        if not file:
            return None
        from bridge.books import open_book

        return open_book(file)

    @property
    def shapes_searches(self) -> bool:
        return bool(self.book) or self.settings.time_odds < 1 or self.settings.cap != Cap()

    @property
    def is_guarded(self) -> bool:
        """Whether the engine is to hear nothing that we do not understand, since that could write files."""
        return self.is_served or bool(self.settings.hide) or self.settings.free_text is False

    def served(self) -> "Adapter":
        other = copy(self)
        other.is_served = True
        return other

    def settings_for(self, name: str | None, declared: dict[str, Any] | None = None) -> Settings:
        """The settings once the engine has given its name, and whatever it `declared` of itself."""
        table = self.engine_table
        values = table.profile if table else _SEI_PROFILE
        unsayable = {"positions": False} if table and not table.commands.position else {}
        for layer in (declared or {}, self.shipped_profile(name) if name else {}, self.given, unsayable):
            values = merge(values, layer)
        return read_settings(values, Settings, self.source)

    def stated(self, name: str) -> set[str]:
        """The settings that are facts about the engine of this name, and not its dialect's guesses."""
        return {*self.given, *self.shipped_profile(name)}

    def shipped_profile(self, name: str) -> dict[str, Any]:
        found: dict[str, Any] = {}
        dialect = self.engine_table.extends if self.engine_table else SEI
        for profile in _profiles():
            if dialect in profile["protocols"] and re.match(profile["name"], name, re.IGNORECASE):
                found |= profile["settings"]
        return found

    def unused_settings(self, announced: dict[str, list[str]]) -> list[str]:
        """A remark on each given setting that does nothing for an engine that plays these rules."""
        remarks = []
        if self.given.get("send_roots") and self.engine_table:
            remarks.append("`send_roots` does nothing here: it is for an engine that speaks SEI")
        for key in filter(self.given.__contains__, self.settings.game_keys):
            if not any(key in rules.game.adapter_keys.__struct_fields__ for rules in known_rules(announced)):
                remarks.append(
                    f"`{key}` does nothing here: it is for a {next(games_with_key(key)).name} engine"
                )
        return remarks

    def find_program(self) -> str:
        found = shutil.which(self.command[0], path=self.settings.env.get("PATH"))
        if not found:
            raise EngineError(f"cannot start {self.engine_name}: {not_found(self.command[0])}")
        return os.path.abspath(found)

    def with_settings(self, **values: Any) -> "Adapter":
        other = copy(self)
        other.given = self.given | values
        other.settings = other.settings_for(None)
        if other.settings.host == SEI:
            other.host_table = None
        return other

    def _table(self, protocol: str | None, changes: dict[str, Any], key: str) -> Table | None:
        if protocol in DIALECTS and not changes:
            return load_table(protocol)
        if protocol and protocol != SEI:
            from bridge.legacy.lines.validate import load_own_table  # which needs lark

            return load_own_table(protocol, changes, f"{self.source}: {key}_dialect" if changes else protocol)
        if changes:
            raise ConfigError(f"{self.source}: {key}_dialect: it needs `{key}` to name a text protocol")
        return None


@cache
def _profiles() -> list[dict[str, Any]]:
    return list(read_toml(DATA / "configs" / "profiles.toml").values())


def _located(values: dict[str, Any], folder: Path, source: str) -> dict[str, Any]:
    """Check one layer of settings, and make its paths mean the same from any folder."""
    settings = read_settings(values, Settings, source)
    values = dict(values)
    for key in ("cwd", "log_file", "transcript", "variants"):
        if values.get(key):
            values[key] = resolve(values[key], folder)
    if settings.book.file:
        values["book"] = {**values["book"], "file": resolve(settings.book.file, folder)}
    for key in ("engine", "host"):
        if key in values:
            values[key] = protocol_named(values[key], folder, f"{source}: {key}")
        if isinstance(grammar := values.get(f"{key}_dialect", {}).get("grammar"), str):
            values[f"{key}_dialect"] = {**values[f"{key}_dialect"], "grammar": resolve(grammar, folder)}
    if settings.command:
        program, *arguments = [settings.command] if isinstance(settings.command, str) else settings.command
        # A bare name is looked up in PATH, unless the engine sits beside the adapter.
        beside = resolve(program, folder)
        if os.path.dirname(program) or ("cwd" in values and os.path.isfile(beside)):
            program = os.path.normpath(beside) if ".." not in program else beside
        if (
            "cwd" in values
            and not arguments
            and " " in os.path.basename(program)
            and not os.path.exists(program)
        ):
            raise ConfigError(
                f"{source}: command: there is no file {quoted(program)}; "
                'write a command with arguments as a list: ["program", "argument"]'
            )
        values["command"] = [program, *arguments]
    if any(not name or "=" in name for name in settings.env):
        raise ConfigError(f"{source}: env: a variable's name may not be empty or hold '='")
    return values
