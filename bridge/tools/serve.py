"""`sei-bridge serve`: the bridge on a WebSocket, as PTN Ninja connects to one."""

import argparse
import re
from contextlib import closing
from functools import partial

from bridge.api.asynchronous import open_adapter
from bridge.cli.flags import engine_of
from bridge.errors import ConfigError, printable, quoted
from bridge.games import game_named, known_rules
from bridge.legacy.lines.table import load_table
from bridge.log import Log
from bridge.model import Description
from bridge.settings.adapter import Adapter
from bridge.shell.logs import log_of
from bridge.shell.relay import run_tool
from bridge.shell.websocket import Server, listen_locally
from bridge.tools.check.detect import adapter_detected

PTN_NINJA = "https://ptn.ninja"
_PAGE_DIALECT = "tei"
_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[^\s/?#]+")
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}
# What to do about a refusal, by the first of these words that it holds.
_ADVICE = {
    "start position": "Open a game that has all its moves, and no TPS tag.",
    "option": 'Change that option in the page\'s engine settings, and press "Apply Options".',
    "": "Put that right in the page and connect again; -v shows all the traffic.",
}


def main(args: argparse.Namespace) -> int:
    origins = {PTN_NINJA, *map(_origin, args.allow_origin)}
    if not 0 <= args.port <= 65535 or args.max_connections < 1:
        raise ConfigError("expected a --port from 0 to 65535, and --max-connections of 1 or more")
    engine = engine_of(args)
    error_prefix = load_table(_PAGE_DIALECT).replies.error.partition("{")[0]

    async def serve() -> int:
        adapter = await adapter_detected(engine, likeliest=_PAGE_DIALECT)
        if adapter.settings.free_text is None:
            adapter = adapter.with_settings(free_text=False)
        with closing(log_of(adapter.settings)) as log, closing(Log()) as terminal:
            listeners = await listen_locally(args.port)
            async with open_adapter(adapter, log.warnings_only()) as trial:
                name = printable(trial.description.name)
            port = listeners[0].socket.getsockname()[1]
            print(f"Serving {name} at ws://localhost:{port}, to this machine only. Ctrl-C ends it.")
            print(_instructions(adapter, trial.description, port), flush=True)
            show_errors = partial(_show_errors, terminal, error_prefix)
            await Server(adapter, log, terminal, origins, args.max_connections, show_errors).run(listeners)
        return 0

    return run_tool(serve)


def _origin(given: str) -> str:
    """As a browser would send it."""
    origin = given.strip().lower().rstrip("/")
    origin = origin.removesuffix(_DEFAULT_PORTS.get(origin.partition(":")[0], ""))
    if not _ORIGIN.fullmatch(origin):
        raise ConfigError(
            f"--allow-origin: expected a scheme and a host, as in {PTN_NINJA}, not {quoted(given)}"
        )
    return origin


def _instructions(adapter: Adapter, engine: Description, port: int) -> str:
    dialect = load_table(_PAGE_DIALECT)
    games = {rules.game.name for rules in known_rules(engine.rules)}
    if games.isdisjoint(dialect.games) or adapter.settings.host not in (None, _PAGE_DIALECT):
        return "PTN Ninja cannot use this one: it needs a Tak engine, and an adapter that leaves `host` open."
    return (
        "In PTN Ninja's analysis panel, choose the TEI engine, open its settings and enter:\n"
        f"  Address  127.0.0.1\n  Port     {port}\n  SSL      off\n"
        'Then press "Connect", and if it shows the engine\'s options, "Apply Options".'
    )


def _show_errors(terminal: Log, prefix: str, sent: str) -> None:
    """PTN Ninja shows no errors, so its user would only see nothing happen."""
    if prefix not in sent:
        return
    for line in sent.split("\n"):
        if line.startswith(prefix):
            refusal = line.removeprefix(prefix)[:1000]
            every = {**game_named(load_table(_PAGE_DIALECT).games[0]).advice, **_ADVICE}
            advice = next(advice for words, advice in every.items() if words in refusal)
            terminal.warning(f"a page was refused, and may not show it: {refusal}. {advice}")
