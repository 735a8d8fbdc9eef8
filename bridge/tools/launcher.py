"""`sei-bridge launcher`: an executable for hosts that take only a path, and may pass no environment."""

import argparse
import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bridge.books.survey import describe_book
from bridge.cli.flags import SELF, NamedEngine, engine_of
from bridge.errors import BridgeError, printable
from bridge.legacy.lines.table import DIALECTS, SEI
from bridge.settings.adapter import Adapter
from bridge.shell.files import write_program
from bridge.shell.logs import log_of
from bridge.shell.relay import run_tool
from bridge.tools.check.detect import protocols_of

# With `-m bridge`, Python would first spend some milliseconds in which Ctrl-C shows a traceback.
_IMPORT = """try:
    from bridge.cli import main
except KeyboardInterrupt:
    raise SystemExit(130)
"""
WINDOWS_SCRIPT = f"""#!python
# Written by sei-bridge launcher.
{_IMPORT}import os
import sys
os.environ["PATH"] = {{path!a}}
main({{words!a}} + sys.argv[1:])
"""


def main(args: argparse.Namespace) -> int:
    engine = engine_of(args)
    adapter = engine.provisional_adapter()
    program = adapter.find_program()
    output, write = args.output, _shell
    if sys.platform == "win32":
        if not output.lower().endswith((".exe", ".bat", ".cmd")):
            output += ".exe"  # Windows starts nothing without an ending, and many GUIs only an .exe
        write = _exe if output.lower().endswith(".exe") else _batch
    _refuse_own_name(output, engine, adapter, program)
    if not engine.has_protocol:
        if status := run_tool(partial(_note_the_only_protocol, engine, adapter)):
            return status
        adapter = engine.provisional_adapter()
    words = _words(args, engine, adapter, program)
    # The engine's own #! line must mean there what it means here.
    path = os.pathsep.join(map(os.path.abspath, os.get_exec_path()))
    for line in describe_book(adapter):
        print(printable(line), file=sys.stderr)
    try:
        write_program(output, write(words, path), replace=args.force)
    except FileExistsError:
        raise BridgeError(f"{output} exists already; --force replaces it") from None
    except OSError as error:
        raise BridgeError(f"cannot write {output}: {error.strerror}") from None
    print(os.path.abspath(output))
    return 0


async def _note_the_only_protocol(engine: NamedEngine, adapter: Adapter) -> int:
    """For an engine that speaks several, the choice is left to `run`, which knows the host's."""
    with closing(log_of(adapter.settings)) as log:
        spoken = await protocols_of(engine, log, wants_all=True)
    if len(spoken) == 1:
        engine.flags["engine"] = spoken[0]
    return 0


def _words(args: argparse.Namespace, engine: NamedEngine, adapter: Adapter, program: str) -> list[str]:
    """This command line for `run`, meaning the same from any folder. The host's arguments will follow it."""
    # An engine that has no folder of its own starts in the host's, where it would miss the files named here.
    anchored = str if adapter.settings.cwd else _with_absolute_path
    given = engine.flags
    words = ["run", os.path.abspath(engine.file)] if engine.file else ["run"]
    for flag in ("engine", "host", "transcript"):
        if flag in given:
            words.append(f"--{flag}={adapter.given[flag]}")
    for setting in args.set:
        is_for_the_engine = setting.lstrip().startswith(("options.", "env."))
        words.append(f"--set={anchored(setting) if is_for_the_engine else setting}")
    words += [f"--set={setting}" for setting in _located(given, adapter.given)]  # the later one counts
    words += [f"--option={anchored(option)}" for option in args.option]
    if args.verbose:
        words.append("--verbose")
    command = [program, *map(anchored, adapter.command[1:])] if "command" in given else []
    return [*words, f"--own-words={len(command)}", "--", *command]


def _located(given: dict[str, Any], located: dict[str, Any], prefix: str = "") -> Iterator[str]:
    """KEY=PATH for each setting that the adapter has made absolute."""
    for key, value in given.items():
        path = located.get(key)
        if isinstance(value, dict) and isinstance(path, dict):
            yield from _located(value, path, f"{prefix}{key}.")
        elif isinstance(path, str) and path != value:
            yield f"{prefix}{key}={path}"


def _with_absolute_path(word: str) -> str:
    """A word, or the value in NAME=VALUE, that names an existing file or folder."""
    name, _, value = word.partition("=")
    is_module = re.fullmatch(r"[\w-]+", word) and os.path.isdir(word)  # as in `python -m engine`
    if _is_a_path(word) and not is_module:
        return _absolute(word)
    return f"{name}={_absolute(value.strip())}" if _is_a_path(value.strip()) else word


def _is_a_path(text: str) -> bool:
    """A file may share its name by chance: tiltak's program is `tei`, and so is taktician's argument."""
    return os.path.exists(text) and text not in (SEI, *DIALECTS) and not text.isdigit()


def _absolute(path: str) -> str:
    """`abspath` would follow `..` out of a link wrongly, and drop the slash that ends a folder."""
    return os.path.join(os.getcwd(), path.removeprefix("./"))


def _refuse_own_name(output: str, engine: NamedEngine, adapter: Adapter, program: str) -> None:
    """The launcher must neither replace a part of the engine, nor be found in its place."""
    parts = [program, *(os.path.join(adapter.settings.cwd or "", word) for word in adapter.command[1:])]
    if engine.file:
        parts.append(str(engine.file))
    replaces = _canonical(output) in map(_canonical, parts)
    name = os.path.normcase(os.path.basename(output))
    names = (name, os.path.splitext(name)[0]) if sys.platform == "win32" else (name,)
    shadows = "command" not in engine.flags and os.path.normcase(adapter.command[0]) in names
    if replaces or shadows:
        raise BridgeError(f"{output} is the name of the engine or of one of its files; choose another")


def _canonical(path: str) -> str:
    return os.path.normcase(os.path.realpath(path))


def _shell(words: list[str], path: str) -> bytes:
    lines = ["#!/bin/sh", "# Written by sei-bridge launcher.", f"export PATH={shlex.quote(path)}"]
    command = [sys.executable, "-P", "-c", _IMPORT + "main()", *words]
    lines.append(f'exec {shlex.join(command)} "$@"')
    return os.fsencode("\n".join(lines) + "\n")


def _exe(words: list[str], path: str) -> bytes:
    """The kind of .exe that pip writes: a small program that gives the script inside it to this Python."""
    from distlib.scripts import ScriptMaker

    script = WINDOWS_SCRIPT.format(words=words, path=path)
    with TemporaryDirectory() as scratch:
        Path(scratch, "launcher.py").write_bytes(script.encode())
        (made,) = ScriptMaker(scratch, os.path.join(scratch, "made")).make("launcher.py")
        return Path(made).read_bytes()


def _batch(words: list[str], path: str) -> bytes:
    # Without `<nul`, chcp would swallow the host's first line.
    lines = ["@echo off", "chcp 65001 >nul <nul", f"set {_batch_text('PATH=' + path)}"]
    # A program's own parser takes a backslash before a quote as an escape, unless it is doubled.
    arguments = [re.sub(r"(\\+)$", r"\1\1", word) for word in (*SELF, *words)]
    lines.append(" ".join(map(_batch_text, arguments)) + " %*")
    return os.fsencode("\r\n".join(lines) + "\r\n")


def _batch_text(text: str) -> str:
    if re.search(r'["\r\n]', text):
        raise BridgeError("a batch file cannot hold a double quote or a line break safely; write an .exe")
    return '"' + text.replace("%", "%%") + '"'
