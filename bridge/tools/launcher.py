"""`sei-bridge launcher`: an executable for hosts that take only a path, and may pass no environment."""

import argparse
import os
import re
import shlex
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from bridge.errors import BridgeError
from bridge.flags import SELF, adapter_of
from bridge.settings.adapter import Adapter
from bridge.shell.files import write_program

_WINDOWS_SCRIPT = """#!python
# Written by sei-bridge launcher.
import os
from bridge.cli import main
os.environ["PATH"] = {path!a}
os.chdir({folder!a})
main({words!a})
"""


def main(args: argparse.Namespace) -> int:
    adapter = adapter_of(args)
    program = adapter.find_program()
    flags = _flags(args, program)
    words = ["run", os.path.abspath(args.adapter), *flags] if args.adapter else ["run", *flags]
    # Whatever the flags or the engine's own #! line mean here, they must mean there.
    folder = os.getcwd() if flags else None
    path = os.pathsep.join(map(os.path.abspath, os.get_exec_path()))
    output, write = args.output, _shell
    if sys.platform == "win32":
        if not output.lower().endswith((".exe", ".bat", ".cmd")):
            output += ".exe"  # Windows starts nothing without an ending, and many GUIs only an .exe
        write = _exe if output.lower().endswith(".exe") else _batch
    _refuse_own_name(output, args, adapter, program)
    try:
        write_program(output, write(words, folder, path), replace=args.force)
    except FileExistsError:
        raise BridgeError(f"{output} exists already; --force replaces it") from None
    except OSError as error:
        raise BridgeError(f"cannot write {output}: {error.strerror}") from None
    print(os.path.abspath(output))
    return 0


def _flags(args: argparse.Namespace, program: str) -> list[str]:
    """What `run` needs of this command line, apart from the adapter."""
    flags = []
    for flag in ("engine", "host", "transcript"):
        if value := getattr(args, flag):
            flags.append(f"--{flag}={value}")
    for flag in ("set", "option"):
        flags += [f"--{flag}={value}" for value in getattr(args, flag)]
    if args.verbose:
        flags.append("--verbose")
    if args.command:
        flags += ["--", program, *args.command[1:]]
    return flags


def _refuse_own_name(output: str, args: argparse.Namespace, adapter: Adapter, program: str) -> None:
    """The launcher must neither replace a part of the engine, nor be found in its place."""
    parts = [program, *(os.path.join(adapter.settings.cwd or "", word) for word in adapter.command[1:])]
    if args.adapter:
        parts.append(args.adapter)
    replaces = _canonical(output) in map(_canonical, parts)
    name = os.path.normcase(os.path.basename(output))
    names = (name, os.path.splitext(name)[0]) if sys.platform == "win32" else (name,)
    shadows = not args.command and os.path.normcase(adapter.command[0]) in names
    if replaces or shadows:
        raise BridgeError(f"{output} is the name of the engine or of one of its files; choose another")


def _canonical(path: str) -> str:
    return os.path.normcase(os.path.realpath(path))


def _shell(words: list[str], folder: str | None, path: str) -> bytes:
    lines = ["#!/bin/sh", "# Written by sei-bridge launcher.", f"export PATH={shlex.quote(path)}"]
    if folder:
        lines.append(f"cd {shlex.quote(folder)} || exit")
    lines.append(f"exec {shlex.join([*SELF, *words])}")
    return os.fsencode("\n".join(lines) + "\n")


def _exe(words: list[str], folder: str | None, path: str) -> bytes:
    """The kind of .exe that pip writes: a small program that gives the script inside it to this Python."""
    from distlib.scripts import ScriptMaker

    script = _WINDOWS_SCRIPT.format(words=words, folder=folder or os.curdir, path=path)
    with TemporaryDirectory() as scratch:
        Path(scratch, "launcher.py").write_bytes(script.encode())
        (made,) = ScriptMaker(scratch, os.path.join(scratch, "made")).make("launcher.py")
        return Path(made).read_bytes()


def _batch(words: list[str], folder: str | None, path: str) -> bytes:
    # Without `<nul`, chcp would swallow the host's first line.
    lines = ["@echo off", "chcp 65001 >nul <nul", f"set {_batch_text('PATH=' + path)}"]
    if folder:
        lines.append(f"cd /d {_batch_text(folder)}")
    # A program's own parser takes a backslash before a quote as an escape, unless it is doubled.
    arguments = [re.sub(r"(\\+)$", r"\1\1", word) for word in (*SELF, *words)]
    lines.append(" ".join(map(_batch_text, arguments)))
    return os.fsencode("\r\n".join(lines) + "\r\n")


def _batch_text(text: str) -> str:
    if re.search(r'["\r\n]', text):
        raise BridgeError("a batch file cannot hold a double quote or a line break safely; write an .exe")
    return '"' + text.replace("%", "%%") + '"'
