"""`sei-bridge init`: examine an engine in throw-away processes, and print an adapter for it."""

import argparse
import json
import os
import sys
import textwrap
from contextlib import closing
from typing import Any

from bridge.errors import ConfigError, EngineError, printable
from bridge.flags import log_of
from bridge.model import Description
from bridge.options import Option
from bridge.settings.adapter import Adapter
from bridge.settings.files import docs_of
from bridge.settings.schema import Profile, Settings
from bridge.shell.relay import run_tool
from bridge.tools.check import adapter_detected
from bridge.tools.check.examine import Examination
from bridge.tools.check.legacy_probe import LegacyProbe
from bridge.tools.check.probe import Result
from bridge.tools.check.sei_probe import SeiProbe

_LIMITS = ("depth", "nodes", "togo", "infinite")
_LEGACY = (
    "legality",
    "position",
    "takeback",
    "movetime",
    "clock",
    "roots",
    "stop",
    "stop-on-clock",
    *_LIMITS,
)


def _progress(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def main(args: argparse.Namespace) -> int:
    async def init() -> int:
        if args.adapter:
            raise ConfigError(
                "init takes the engine's command after --, as in: sei-bridge init -- ./my-engine"
            )
        _progress("Greeting the engine...")
        adapter = await adapter_detected(args)
        _progress(f"It speaks {adapter.protocol}.")
        with closing(log_of(adapter.settings)) as log:
            description, found = await _examine(Examination(adapter, log))
        sys.stdout.buffer.write(_write(adapter, description, found).encode())
        return 0

    return run_tool(init)


async def _examine(examination: Examination) -> tuple[Description, dict[str, Any]]:
    results: dict[str, Result] = {}

    def report(result: Result) -> None:
        results[result.name] = result
        _progress(f"  {result.name}: {'works' if result.status == 'pass' else result.observed}")
        if result.status == "fail" and result.name in ("handshake", "legality"):
            raise EngineError(f"the engine cannot be used: {result.observed}")

    await examination.run(examination.checks(only=["handshake"]), report)
    probe = examination.greeted
    if isinstance(probe, SeiProbe):
        # An engine with no rules library needs every legal move, and it does no other any harm.
        return probe.description, {"send_roots": True} if probe.description.roots else {}
    assert isinstance(probe, LegacyProbe)

    found: dict[str, Any] = {}
    if examination.sizes() and not probe.handshake.boards:
        found["sizes"] = []
        for size in examination.sizes():
            plays = await examination.plays(size)
            _progress(f"  size {size}: {'works' if plays else 'no'}")
            found["sizes"] += [size] * plays
        if not found["sizes"]:
            raise EngineError("the engine cannot be used: it made no legal move on any board size")
        examination.settle_on(found["sizes"])
    await examination.run(examination.checks(only=_LEGACY), report)

    works = {name for name, result in results.items() if result.status == "pass"}
    hears = "never" if "stop" not in works else "always" if "stop-on-clock" in works else "unclocked"
    # An engine that is deaf under clocks tends to be so under `nodes`.
    limits = [name for name in _LIMITS if name in works and (name != "nodes" or hears == "always")]
    found |= {
        "positions": "position" in works,
        "limits": [name for name in limits if name != "infinite" or probe.table.go.bare == "infinite"],
        "roots": "roots" in works,
        "hears_stop": hears,
        "stop_ms": max(20, round(1.5 * max(examination.findings.late_ms, default=0))),
        "new_game_on_jump": "takeback" not in works,
    }
    if results["clock"].status == "fail":
        found["clocks"] = "swapped" if await examination.takes_swapped_clocks() else "mirrored"
    return probe.description, found


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _write(adapter: Adapter, engine: Description, found: dict[str, Any]) -> str:
    arguments = [
        os.path.abspath(word) if "." in word and os.path.isfile(word) else word
        for word in adapter.command[1:]
    ]
    given = {
        key: value for key, value in adapter.given.items() if key not in ("verbose", "transcript", "options")
    }
    values = {"command": None, "cwd": os.getcwd(), "engine": None} | found | given
    values["command"] = [adapter.find_program(), *arguments]
    docs = docs_of(Profile) | docs_of(Settings)
    shipped = adapter.shipped_profile(engine.name)
    lines = [printable(f"# An adapter for {engine.name}. Run it with: sei-bridge run THIS-FILE.toml")]
    for key, value in values.items():
        lines += ["", *(f"# {line}" for line in textwrap.wrap(docs[key].description or "", 100))]
        if key in shipped and key not in given:
            # The profile rests on more than a few seconds of trying.
            lines.append(
                f"# {key} = {_toml(value)}  # as measured; the shipped profile has {_toml(shipped[key])}"
            )
        else:
            lines.append(f"{key} = {_toml(value)}")
    lines += [
        "",
        "# To set one of the engine's options, remove its # and give it a value. Other settings go above.",
        "[options]",
    ]
    lines += [f"{_toml(name)} = {_toml(value)}" for name, value in adapter.settings.options.items()]
    lines += [
        printable(_option_line(name, option)) for name, option in engine.options.items() if not option.hidden
    ]
    return "\n".join(lines) + "\n"


def _option_line(name: str, option: Option) -> str:
    domain = f"{option.min} to {option.max}" if option.type == "int" else ", ".join(option.values or ())
    example = {"bool": False, "int": option.min, "string": (option.values or [""])[0]}[option.type]
    value = example if option.default is None else option.default
    domain += "; no default is declared" * (option.default is None)
    return f"# {_toml(option.label or name)} = {_toml(value)}" + (
        f"  # {domain.lstrip('; ')}" if domain else ""
    )
