"""`sei-bridge run`. It imports trio only once the engine has been started, so that both load together."""

import argparse
import gc
import os
from contextlib import suppress
from functools import partial
from typing import NoReturn

from bridge.cli.flags import engine_of
from bridge.errors import EngineError
from bridge.shell.logs import log_of
from bridge.shell.signals import exit_on_signals, hold_signals
from bridge.shell.spawn import spawn


def main(args: argparse.Namespace) -> NoReturn:
    extra: list[str] = []  # what the caller of a launcher has given it
    if args.own_words is not None:
        args.command, extra = args.command[: args.own_words], args.command[args.own_words :]
    engine = engine_of(args)
    adapter = engine.provisional_adapter()
    adapter.command += extra
    log, started, detect = log_of(adapter.settings), None, None
    held = hold_signals()  # until there is a session, which can end the engine in good order
    if engine.has_protocol:
        with suppress(EngineError):  # the session tries again, and tells the host in the host's protocol
            started = spawn(adapter.command, adapter.settings.cwd, adapter.settings.env)
    else:
        from bridge.tools.check.detect import adapter_for_host

        detect = partial(adapter_for_host, engine, extra, log)
    import trio

    from bridge.shell.stdio import run_on_stdio

    gc.freeze()
    gc.set_threshold(20_000)  # a search makes no cycles, so collecting often would only add pauses
    gc.enable()
    try:
        status = trio.run(run_on_stdio, adapter, log, started, held, bool(extra), detect)
    finally:
        exit_on_signals()
        log.close()
    os._exit(status)  # a thread may be stuck on a stream that nobody reads
