"""`sei-bridge init`: examine an engine in throw-away processes, and print an adapter for it."""

import argparse
import json
import os
import textwrap
from contextlib import closing
from typing import Any

from bridge.errors import ConfigError, printable
from bridge.options import Option
from bridge.settings.adapter import Adapter
from bridge.settings.keys import description_of
from bridge.shell.logs import log_of
from bridge.shell.relay import run_tool
from bridge.tools.check.detect import adapter_detected
from bridge.tools.check.measure import Measured, Survey
from bridge.tools.check.output import progress, write_stdout

_NOT_COPIED = ("verbose", "transcript", "options")  # of the settings on the command line


def main(args: argparse.Namespace) -> int:
    if args.adapter:
        raise ConfigError("init takes the engine's command after --, as in: sei-bridge init -- ./my-engine")

    async def init() -> int:
        progress("Greeting the engine...")
        adapter = await adapter_detected(args)
        progress(f"It speaks {adapter.protocol}.")
        with closing(log_of(adapter.settings)) as log:
            measured = await Survey(adapter, log).measure()
        try:
            write_stdout(_adapter_text(adapter, measured).encode())
        except UnicodeEncodeError:
            raise ConfigError("an adapter cannot hold a path or a value that is not UTF-8") from None
        return 0

    return run_tool(init)


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _command(adapter: Adapter) -> list[str]:
    """The command, so that it means the same from any folder."""
    words = [adapter.find_program()]
    for word in adapter.command[1:]:
        words.append(os.path.abspath(word) if "." in word and os.path.isfile(word) else word)
    return words


def _setting_lines(adapter: Adapter, measured: Measured) -> dict[str, str]:
    """A line for each setting that changes something. What the command line gives goes first."""
    name = measured.description.name
    usual, shipped = adapter.settings_for(name), adapter.shipped_profile(name)
    values: dict[str, Any] = {"command": None, "cwd": os.getcwd(), "engine": None}
    values |= {key: value for key, value in adapter.given.items() if key not in _NOT_COPIED}
    values["command"] = _command(adapter)
    lines = {key: f"{key} = {_toml(value)}" for key, value in values.items()}
    for key, value in (measured.needed | measured.allowed | measured.guessed).items():
        if key in lines or value == getattr(usual, key, usual.game_keys.get(key)):
            continue
        line = f"{key} = {_toml(value)}"
        if key in measured.guessed:
            line = f"# {line}  # a guess; remove the first # to use it"
        elif key in measured.allowed and key in shipped:
            line = f"# {line}  # as measured; the shipped profile has {_toml(shipped[key])}"
        lines[key] = line
    return lines


def _adapter_text(adapter: Adapter, measured: Measured) -> str:
    engine = measured.description
    lines = [printable(f"# An adapter for {engine.name}. Run it with: sei-bridge run THIS-FILE.toml")]
    for key, line in _setting_lines(adapter, measured).items():
        comment = [f"# {part}" for part in textwrap.wrap(description_of(key), 100)]
        lines += ["", *comment, line]
    lines += [
        "",
        "# To set one of the engine's options, remove its # and give it a value. Other settings go above.",
        "[options]",
    ]
    lines += [f"{_toml(name)} = {_toml(value)}" for name, value in adapter.settings.options.items()]
    for name, option in engine.options.items():
        if not option.hidden:
            lines.append(printable(_option_line(name, option)))
    return "\n".join(lines) + "\n"


def _option_line(name: str, option: Option) -> str:
    remarks = []
    if option.type == "int":
        remarks.append(f"{option.min} to {option.max}")
    elif option.values:
        remarks.append(", ".join(option.values))
    value = option.default
    if value is None:
        remarks.append("no default is declared")
        value = option.min if option.type == "int" else False
        if option.type == "string":
            value = option.values[0] if option.values else ""
    line = f"# {_toml(option.label or name)} = {_toml(value)}"
    return f"{line}  # {'; '.join(remarks)}" if remarks else line
