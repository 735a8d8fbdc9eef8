"""From the command line to a command. Each imports only what it needs, so that `run` starts quickly."""

import errno
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, NoReturn

from bridge.errors import BridgeError, ConfigError, EngineError, printable
from bridge.shell.signals import exit_on_signals, hold_signals

if TYPE_CHECKING:
    from argparse import Namespace

_NO_ROOM = (errno.ENOSPC, errno.EFBIG, getattr(errno, "EDQUOT", errno.ENOSPC))


def run_command(argv: Sequence[str] | None) -> NoReturn:
    if sys.platform == "win32":
        os.environ.setdefault("PATH", "")  # a host may pass none, and importing trio needs it there
    try:
        _prepare_streams()
        try:
            status = _dispatch(_parse(list(sys.argv[1:] if argv is None else argv)))
        finally:
            sys.stdout.flush()
    except Exception as error:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        if not isinstance(error, BridgeError | OSError):
            raise
        _fail(error)
    sys.exit(status)


def _prepare_streams() -> None:
    for fd in (0, 1, 2):
        try:
            os.fstat(fd)
        except OSError:  # it is closed, so the next pipe that we open would take its number
            os.open(os.devnull, os.O_RDWR)
    if not sys.stderr:
        sys.stderr = io.StringIO()
    if not sys.stdout:
        raise BridgeError("standard output is closed")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # an engine's name may not fit the code page


def _parse(words: list[str]) -> "Namespace":
    from bridge.cli.usage import build_parser

    split = words.index("--") if "--" in words else len(words)
    args = build_parser(with_games=words[:1] == ["play"]).parse_args(words[:split] or ["--help"])
    args.command = words[split + 1 :]
    if args.command and args.name in ("play", "tak-engine"):
        raise ConfigError(f"`{args.name}` takes no command after --; see sei-bridge {args.name} --help")
    return args


def _dispatch(args: "Namespace") -> int:
    """Each command's module is imported only when it runs."""
    if args.name == "run":
        gc.disable()  # until start-up is over, which leaves no garbage worth the search
    from bridge.cli.flags import adapter_named

    if hasattr(args, "adapter"):
        args.adapter = adapter_named(args.adapter)
    if args.name == "run":
        _run(args)
    if sys.platform == "win32":
        import colorama

        colorama.just_fix_windows_console()  # a console shows escape codes as text until it is told not to
    status: int = import_module(f"bridge.tools.{args.name.replace('-', '_')}").main(args)
    return status


def _run(args: "Namespace") -> NoReturn:
    from bridge.cli.flags import adapter_of
    from bridge.shell.logs import log_of
    from bridge.shell.spawn import spawn

    extra: list[str] = []  # what the caller of a launcher has given it
    if args.own_words is not None:
        args.command, extra = args.command[: args.own_words], args.command[args.own_words :]
    adapter = adapter_of(args)
    adapter.command += extra
    log, started = log_of(adapter.settings), None
    held = hold_signals()  # until there is a session, which can end the engine in good order
    with suppress(EngineError):  # the session tries again, and tells the host in the host's protocol
        started = spawn(adapter.command, adapter.settings.cwd, adapter.settings.env)
    import trio

    from bridge.shell.stdio import run_on_stdio

    gc.freeze()
    gc.set_threshold(20_000)  # a search makes no cycles, so collecting often would only add pauses
    gc.enable()
    try:
        status = trio.run(run_on_stdio, adapter, log, started, held, bool(extra))
    finally:
        exit_on_signals()
        log.close()
    os._exit(status)  # a thread may be stuck on a stream that nobody reads


def _fail(error: BridgeError | OSError) -> NoReturn:
    message = str(error)
    if isinstance(error, OSError) and error.errno in _NO_ROOM:
        message = f"cannot write {error.filename or 'the output'}: {error.strerror}"
    if not isinstance(error, BrokenPipeError):  # a reader that has left needs no message
        with suppress(OSError):
            print(f"sei-bridge: {printable(message)}", file=sys.stderr, flush=True)
    os._exit(2 if isinstance(error, ConfigError) else 1)  # an ordinary exit would try the failed write again
