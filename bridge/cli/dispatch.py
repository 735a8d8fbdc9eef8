"""From the command line to a command. Each imports only what it needs, so that `run` starts quickly."""

import errno
import gc
import io
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from bridge.cli.usage import parse
from bridge.errors import BridgeError, ConfigError, printable

_MODULES = {
    "run": "bridge.cli.run",
    "play": "bridge.tools.play",
    "init": "bridge.tools.init",
    "launcher": "bridge.tools.launcher",
    "check": "bridge.tools.check.command",
    "serve": "bridge.tools.serve",
    "tak-engine": "bridge.tools.tak_engine",
}
_WITH_SCREENS = ("play", "init", "check")
_NO_ROOM = (errno.ENOSPC, errno.EFBIG, getattr(errno, "EDQUOT", errno.ENOSPC))


def run_command(argv: Sequence[str] | None) -> NoReturn:
    if sys.platform == "win32":
        os.environ.setdefault("PATH", "")  # a host may pass none, and importing trio needs it there
    try:
        _prepare_streams()
        try:
            status = _dispatch(parse(list(sys.argv[1:] if argv is None else argv)))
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


def _dispatch(args: Namespace) -> int:
    """Each command's module is imported only when it runs."""
    if args.name == "run":
        gc.disable()  # until start-up is over, which leaves no garbage worth the search
    if args.name not in _WITH_SCREENS:
        # structlog imports rich if it can, which would hold up a session for nothing.
        sys.modules["rich"] = None  # type: ignore[assignment]
    status: int = import_module(_MODULES[args.name]).main(args)
    return status


def _fail(error: BridgeError | OSError) -> NoReturn:
    message = str(error)
    if isinstance(error, OSError) and error.errno in _NO_ROOM:
        message = f"cannot write {error.filename or 'the output'}: {error.strerror}"
    if not isinstance(error, BrokenPipeError):  # a reader that has left needs no message
        with suppress(OSError):
            print(f"sei-bridge: {printable(message)}", file=sys.stderr, flush=True)
    os._exit(2 if isinstance(error, ConfigError) else 1)  # an ordinary exit would try the failed write again
