"""`sei-bridge launcher`: an executable for hosts that take only a path, and may pass no environment."""

import argparse
import os
import shlex
import shutil
import sys

from bridge.cli import SELF, adapter_of
from bridge.errors import BridgeError, EngineError
from bridge.settings.adapter import Adapter


def find_program(adapter: Adapter) -> str:
    program = adapter.command[0]
    found = shutil.which(program, path=adapter.settings.env.get("PATH"))
    if not found:
        raise EngineError(f"cannot start the engine `{shlex.join(adapter.command)}`: no such executable file")
    return os.path.abspath(found)


def main(args: argparse.Namespace) -> int:
    adapter = adapter_of(args)
    program = find_program(adapter)
    words = [*SELF, "run", *([os.path.abspath(args.adapter)] if args.adapter else [])]
    words += [
        f"--{flag}={value}" for flag in ("engine", "host", "transcript") if (value := getattr(args, flag))
    ]
    words += [f"--{flag}={value}" for flag in ("set", "option") for value in getattr(args, flag)]
    words += ["--verbose"] * args.verbose + (["--", program, *args.command[1:]] if args.command else [])
    # Whatever the command line or the engine's own #! line means here, it must mean there.
    folder = os.getcwd() if args.command or len(words) > len(SELF) + 2 else None
    path = os.pathsep.join(map(os.path.abspath, os.get_exec_path()))
    script = (_batch if sys.platform == "win32" else _shell)(words, folder, path)
    if any(
        os.path.exists(args.output) and os.path.samefile(args.output, own)
        for own in filter(None, (program, args.adapter))
    ):
        raise BridgeError(f"{args.output} is the engine or its adapter; choose another name")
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
