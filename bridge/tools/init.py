"""`sei-bridge init`: examine an engine in throw-away processes, and print an adapter for it."""

import argparse
import json
import os
import sys
import textwrap
from contextlib import closing
from typing import Any

from bridge.cli.flags import NamedEngine, engine_of
from bridge.errors import ConfigError, printable
from bridge.options import Option
from bridge.settings.adapter import Adapter
from bridge.settings.keys import description_of
from bridge.shell.logs import log_of
from bridge.shell.relay import run_tool
from bridge.tools.check.detect import adapter_detected
from bridge.tools.check.measure import Measured, Survey
from bridge.tools.check.verdicts import Outcome
from bridge.tools.terminal import (
    BAD,
    DOUBTFUL,
    FAINT,
    GOOD,
    Commentary,
    Terminal,
    counted,
    styled,
    write_stdout,
)

_FOR_THIS_RUN = ("verbose", "transcript")  # as flags, they are not meant for the adapter
_ALWAYS_WRITTEN = ("command", "cwd", "engine")
_MAX_SHOWN = 200  # of what was observed, which may hold a whole backtrace
_COMMENT_WIDTH = 76
_OUTCOMES = {
    "pass": ("works", GOOD),
    "fail": ("no", BAD),
    "unknown": ("cannot tell", DOUBTFUL),
    "skip": ("not tried", FAINT),
}


def main(args: argparse.Namespace) -> int:
    engine, terminal = engine_of(args), Commentary()
    outcomes: list[tuple[str, Outcome]] = []

    def tell(subject: str, result: Outcome) -> None:
        outcomes.append((subject, result))
        words, style = _OUTCOMES[result.status]
        why = textwrap.shorten(result.observed or "", _MAX_SHOWN, placeholder=" ...")
        remark = (f" ({why})" if why else "", FAINT if result.status == "skip" else "")
        terminal.say((words, style), remark, head=styled(f"  {subject}: "))

    async def init() -> int:
        terminal.say("Greeting the engine...")
        adapter = await adapter_detected(engine)
        terminal.say(f"It speaks {adapter.protocol}.")
        with closing(log_of(adapter.settings)) as log:
            measured = await Survey(adapter, log, tell).measure()
        lines = _setting_lines(engine, adapter, measured)
        try:
            write_stdout(_adapter_text(adapter, measured, lines).encode())
        except UnicodeEncodeError:
            raise ConfigError("an adapter cannot hold a path or a value that is not UTF-8") from None
        _sum_up(terminal, measured.description.name, outcomes, lines)
        return 0

    return run_tool(init)


def _sum_up(
    terminal: Terminal, name: str, outcomes: list[tuple[str, Outcome]], lines: dict[str, str]
) -> None:
    failed = [subject for subject, result in outcomes if result.status == "fail"]
    passed = counted(sum(result.status == "pass" for _, result in outcomes), "trial")
    terminal.say()
    terminal.say((name, "bold"), f" passed {passed}, and failed {', '.join(failed) or 'none'}.")
    settings = [line for key, line in lines.items() if key not in _ALWAYS_WRITTEN]
    terminal.say("Its adapter has:" if settings else "The bridge needs no further setting for it.")
    for line in settings:
        terminal.indented(2, (line, FAINT if line.startswith("#") else "bold"))
    if sys.stdout.isatty():
        terminal.say("To save the adapter, add ", ("> my-engine.toml", "bold"), " to this command.")
    else:
        terminal.say("To try it, give the adapter's file to ", ("sei-bridge play", "bold"), ".")


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _command(adapter: Adapter, cwd: str) -> list[str]:
    """The command, so that it means the same from any folder."""
    words = [adapter.find_program()]
    for word in adapter.command[1:]:
        path = os.path.join(cwd, word)
        words.append(os.path.abspath(path) if "." in word and os.path.isfile(path) else word)
    return words


def _setting_lines(engine: NamedEngine, adapter: Adapter, measured: Measured) -> dict[str, str]:
    """A line for each setting that changes something. What the command line gives goes first."""
    name = measured.description.name
    usual, shipped = adapter.settings_for(name), adapter.shipped_profile(name)
    values: dict[str, Any] = {"command": None, "cwd": os.getcwd(), "engine": None}
    left_out = {"options", *engine.flags.keys() & _FOR_THIS_RUN}
    values |= {key: value for key, value in adapter.given.items() if key not in left_out}
    values["command"] = _command(adapter, values["cwd"])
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


def _adapter_text(adapter: Adapter, measured: Measured, settings: dict[str, str]) -> str:
    engine = measured.description
    lines = [printable(f"# An adapter for {engine.name}."), "# Run it with: sei-bridge run THIS-FILE.toml"]
    for key, line in settings.items():
        comment = [f"# {part}" for part in textwrap.wrap(description_of(key), _COMMENT_WIDTH)]
        lines += ["", *comment, line]
    lines += [
        "",
        "# To set one of the engine's options, remove its # and give it a value.",
        "# Other settings go above.",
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
