"""From the command line's words to an engine and its adapter."""

import argparse
import os
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

from msgspec import Struct

from bridge.cli.usage import BUILT_IN, as_typed
from bridge.errors import ConfigError, quoted
from bridge.legacy.lines.table import DIALECTS, SEI
from bridge.settings.adapter import Adapter
from bridge.settings.files import merge, read_toml, read_value
from bridge.settings.keys import are_settings
from bridge.shell.spawn import split_command

_PROTOCOL_FIRST = re.compile(r"(\w{2,}):(.*)")  # one letter would be a drive
SELF = [sys.executable, "-P", "-m", "bridge"]  # -P: a folder named `bridge` must not stand in for us


class NamedEngine(Struct):
    """An engine as the command line names it. Its protocol may still have to be found."""

    file: Path | None  # of its adapter
    flags: dict[str, Any]  # the settings that go over that file

    @property
    def has_protocol(self) -> bool:
        return "engine" in self.flags or bool(self.file and "engine" in read_toml(self.file))

    def adapter(self, protocol: str | None = None) -> Adapter:
        return Adapter(self.file, self.flags | ({"engine": protocol} if protocol else {}))

    def provisional_adapter(self) -> Adapter:
        """For its command and its settings. SEI stands in for a protocol that is not named."""
        return self.adapter(None if self.has_protocol else SEI)


def engine_of(args: argparse.Namespace) -> NamedEngine:
    """The one engine of any command but `play`."""
    flags = flags_of(args)
    check_engine_flag(args, is_named=bool(args.engines or "command" in flags))
    if args.engines:
        return engine_named(args.engines[0], flags)
    if "command" not in flags:
        output = " -o FILE" if args.name == "launcher" else ""
        raise ConfigError(f"name an engine or its adapter, as in: sei-bridge {args.name}{output} ./my-engine")
    return NamedEngine(None, flags)


def check_engine_flag(args: argparse.Namespace, is_named: bool) -> None:
    """`--engine stockfish` is an easy mistake."""
    given = args.engine
    if given and given.lower() not in (SEI, *DIALECTS) and not is_named:
        raise ConfigError(
            f"--engine takes a protocol, such as uci, and the engine needs no flag: {_retyped(args, given)}"
        )


def _retyped(args: argparse.Namespace, engine: str) -> str:
    output = ["-o", args.output] if args.name == "launcher" else []
    return as_typed([args.name, *output, engine])


def engine_named(word: str, flags: dict[str, Any]) -> NamedEngine:
    """An adapter file, the built-in engine, or a command, which may follow its protocol and a colon."""
    if word.lower().endswith(".toml") and not _PROTOCOL_FIRST.fullmatch(word):
        return NamedEngine(Path(word), flags)
    if word == BUILT_IN:
        return built_in([BUILT_IN], flags)
    if (match := _PROTOCOL_FIRST.fullmatch(word)) and not os.path.exists(word):
        flags, word = flags | {"engine": match[1]}, match[2]
    return NamedEngine(None, flags | {"command": _command(word)})


def built_in(arguments: list[str], flags: dict[str, Any]) -> NamedEngine:
    return NamedEngine(None, flags | {"engine": "tinue", "command": [*SELF, *arguments]})


def _command(text: str) -> list[str]:
    """A file's name may have spaces. Any other text is a program and its arguments."""
    try:
        words = [text] if os.path.isfile(text) else split_command(text)
    except ValueError as error:
        raise ConfigError(f"{quoted(text)}: {error}") from None
    if words and os.path.isfile(words[0]) and not shutil.which(words[0]):
        if not os.access(words[0], os.X_OK):
            raise ConfigError(
                f"{quoted(words[0])} is not executable; if it is a script, name what runs it,"
                f" as in: -- python3 {shlex.quote(words[0])}"
            )
        words[0] = os.path.abspath(words[0])  # a bare name would be looked for only in PATH
    return words


def flags_of(args: argparse.Namespace) -> dict[str, Any]:
    """The adapter settings that the command line gives."""

    def pairs(flag: str) -> dict[str, str]:
        items = [item.partition("=") for item in getattr(args, flag, ())]
        for name, equals, _ in items:
            if not equals:
                raise ConfigError(f"--{flag} {quoted(name)}: expected a name, then = and a value")
        return {name.strip(): value.strip() for name, _, value in items}

    def nested(key: str, value: object) -> dict[str, Any]:
        head, dot, rest = key.partition(".")
        return {head: nested(rest, value) if dot else value}

    flags: dict[str, Any] = {"options": options} if (options := pairs("option")) else {}
    for key, text in pairs("set").items():
        typed, plain = nested(key, read_value(text)), nested(key, text)
        flags = merge(flags, plain if not are_settings(typed) and are_settings(plain) else typed)
    for key in ("command", "engine", "host", "transcript", "verbose"):
        if value := getattr(args, key, None):
            flags[key] = value
    return flags
