"""An adapter: flags over a file, over the engine's shipped profile, over its dialect's defaults."""

import os
import re
from copy import copy
from functools import cache
from pathlib import Path
from typing import Any

from bridge.errors import ConfigError, quoted
from bridge.settings.files import DATA, convert, merge, read_toml, resolve
from bridge.settings.schema import Settings
from bridge.settings.table import DIALECTS, Table, load_table, protocol_named

SEI = "sei"


class Adapter:
    def __init__(self, file: Path | None = None, flags: dict[str, Any] | None = None) -> None:
        self.source = str(file or "the command line")
        self.given: dict[str, Any] = {}
        if file:
            folder = file.absolute().parent
            self.given = _located({"cwd": str(folder), **read_toml(file)}, folder, self.source)
        self.given = merge(self.given, _located(flags or {}, Path.cwd(), "the command line"))
        self.settings = settings = convert(self.given, Settings, self.source)
        self.command = list(settings.command)
        if not self.command or not self.command[0]:
            raise ConfigError(f"{self.source}: no engine: give its command (the key `command`, or after --)")
        if not settings.engine:
            raise ConfigError(
                f"{self.source}: which protocol does the engine speak? Give --engine (the key `engine`), "
                "or let `sei-bridge init -- COMMAND...` find out and write an adapter"
            )
        self.protocol = settings.engine
        self.engine_table = self._table(settings.engine, settings.engine_dialect, "engine")
        self.host_table = self._table(settings.host, settings.host_dialect, "host")
        self.settings = self.settings_for(None)

    def settings_for(self, name: str | None, declared: dict[str, Any] | None = None) -> Settings:
        """The settings once the engine has given its name, and whatever it `declared` of itself."""
        values = self.engine_table.profile if self.engine_table else {}
        for layer in (declared or {}, shipped_profile(self.protocol, name) if name else {}, self.given):
            values = merge(values, layer)
        return convert(values, Settings, self.source)

    def with_settings(self, **values: Any) -> "Adapter":
        other = copy(self)
        other.given = self.given | values
        other.settings = other.settings_for(None)
        if other.settings.host == SEI:
            other.host_table = None
        return other

    def _table(self, protocol: str | None, changes: dict[str, Any], key: str) -> Table | None:
        if protocol and protocol != SEI:
            table = load_table(protocol, changes, f"{self.source}: {key}_dialect")
            if changes or protocol not in DIALECTS:
                from bridge.legacy.dialect import check_dialect

                check_dialect(table, f"{self.source}: {key}_dialect" if changes else protocol)
            return table
        if changes:
            raise ConfigError(f"{self.source}: {key}_dialect: it needs `{key}` to name a text protocol")
        return None


def shipped_profile(protocol: str, name: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for profile in _profiles():
        if protocol in profile["protocols"] and re.match(profile["name"], name, re.IGNORECASE):
            found |= profile["settings"]
    return found


@cache
def _profiles() -> list[dict[str, Any]]:
    return list(read_toml(DATA / "configs" / "profiles.toml").values())


def _located(values: dict[str, Any], folder: Path, source: str) -> dict[str, Any]:
    """Check one layer of settings, and make its paths mean the same from any folder."""
    settings = convert(values, Settings, source)
    values = dict(values)
    for key in ("cwd", "log_file", "transcript"):
        if values.get(key):
            values[key] = resolve(values[key], folder)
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
        if isinstance(settings.command, str) and " " in settings.command and not os.path.exists(program):
            raise ConfigError(
                f"{source}: command: there is no file {quoted(settings.command)}; "
                'write a command with arguments as a list: ["program", "argument"]'
            )
        values["command"] = [program, *arguments]
    if any(not name or "=" in name for name in settings.env):
        raise ConfigError(f"{source}: env: a variable's name may not be empty or hold '='")
    return values
