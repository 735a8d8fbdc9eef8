"""`sei-bridge launcher`: an executable for hosts that take only a path, and may pass no environment."""

import argparse
import os
import shlex
import sys

from bridge.errors import BridgeError
from bridge.flags import SELF, adapter_of
from bridge.settings.adapter import Adapter


def main(args: argparse.Namespace) -> int:
    adapter = adapter_of(args)
    program = adapter.find_program()
    _refuse_own_name(args, adapter, program)
    flags = [
        f"--{flag}={value}" for flag in ("engine", "host", "transcript") if (value := getattr(args, flag))
    ]
    flags += [f"--{flag}={value}" for flag in ("set", "option") for value in getattr(args, flag)]
    flags += ["--verbose"] * args.verbose + (["--", program, *args.command[1:]] if args.command else [])
    words = [*SELF, "run", *([os.path.abspath(args.adapter)] if args.adapter else []), *flags]
    # Whatever the flags or the engine's own #! line mean here, they must mean there.
    path = os.pathsep.join(map(os.path.abspath, os.get_exec_path()))
    script = (_batch if sys.platform == "win32" else _shell)(words, os.getcwd() if flags else None, path)
    try:
        if args.force and os.path.lexists(args.output):
            os.unlink(args.output)
        with open(args.output, "xb", opener=lambda name, flags: os.open(name, flags, 0o777)) as file:
            file.write(os.fsencode(script))
    except FileExistsError:
        raise BridgeError(f"{args.output} exists already; --force replaces it") from None
    except OSError as error:
        raise BridgeError(f"cannot write {args.output}: {error.strerror}") from None
    print(os.path.abspath(args.output))
    return 0


def _refuse_own_name(args: argparse.Namespace, adapter: Adapter, program: str) -> None:
    """The launcher must neither replace a part of the engine, nor be found in its place."""
    parts = [
        program,
        *(os.path.join(adapter.settings.cwd or "", word) for word in adapter.command[1:]),
        args.adapter,
    ]
    shadows = not args.command and os.path.basename(args.output) == adapter.command[0]
    if shadows or os.path.realpath(args.output) in map(os.path.realpath, filter(None, parts)):
        raise BridgeError(f"{args.output} is the name of the engine or of one of its files; choose another")


def _shell(words: list[str], folder: str | None, path: str) -> str:
    change = f"cd {shlex.quote(folder)} || exit\n" if folder else ""
    heading = "#!/bin/sh\n# Written by sei-bridge launcher.\n"
    return f"{heading}export PATH={shlex.quote(path)}\n{change}exec {shlex.join(words)}\n"


def _batch(words: list[str], folder: str | None, path: str) -> str:
    def quote(word: str) -> str:
        if '"' in word:
            raise BridgeError(
                "a batch file cannot hold a double quote safely; put that setting in an adapter"
            )
        return '"' + word.replace("%", "%%") + "\\" * (len(word) - len(word.rstrip("\\"))) + '"'

    change = f"cd /d {quote(folder)}\r\n" if folder else ""
    heading = "@echo off\r\nchcp 65001 >nul\r\n"
    return f"{heading}set {quote('PATH=' + path)}\r\n{change}{' '.join(map(quote, words))}\r\n"
