"""From the command line's flags to an adapter."""

import argparse
import sys
from pathlib import Path
from typing import Any

from bridge.errors import ConfigError, quoted
from bridge.settings.adapter import Adapter
from bridge.settings.files import merge, read_value
from bridge.settings.keys import are_settings

SELF = [sys.executable, "-P", "-m", "bridge"]  # -P: a folder named `bridge` must not stand in for us


def adapter_named(words: list[str]) -> str | None:
    if len(words) > 1 or (words and not words[0].lower().endswith(".toml")):
        raise ConfigError(
            f"{quoted(' '.join(words))} is not a .toml adapter; an engine's command goes after --"
        )
    return words[0] if words else None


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


def adapter_of(args: argparse.Namespace, **flags: Any) -> Adapter:
    return Adapter(Path(args.adapter) if args.adapter else None, flags_of(args) | flags)
