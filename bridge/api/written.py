"""Running a function as an engine, on standard input and output."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress

import trio

from bridge.api.arguments import check_names, check_string, check_type
from bridge.api.function import LAG_MS, FunctionEngine, Think
from bridge.core.engine_side import Run
from bridge.errors import ConfigError, Invalid
from bridge.games import announcement
from bridge.games.base import Rules
from bridge.log import Log
from bridge.model import Description
from bridge.options import Option, snake_case
from bridge.settings.adapter import Adapter
from bridge.shell.pipes import Outlet
from bridge.shell.relay import open_relay
from bridge.shell.stdio import converse
from bridge.timers import Action

_SWITCH_INTERVAL = 0.0005  # seconds that a busy function keeps `stop` from being read; Python's own is 0.005


@contextmanager
def _taking_over() -> Iterator[int]:
    """Whatever the function or its libraries print goes to stderr, where it cannot break the protocol."""
    sys.stdout.flush()
    fd, interval = os.dup(1), sys.getswitchinterval()
    os.dup2(2, 1)
    sys.setswitchinterval(_SWITCH_INTERVAL)
    try:
        with redirect_stdout(sys.stderr):
            yield fd
    finally:
        sys.setswitchinterval(interval)
        os.dup2(fd, 1)
        os.close(fd)


async def _serve(think: Think, description: Description, adapter: Adapter, fd: int) -> BaseException | None:
    """Gives what went wrong, if anything did."""
    token, output, engines = trio.lowlevel.current_trio_token(), Outlet(fd), []

    def post(action: Action) -> None:
        with suppress(trio.RunFinishedError):
            token.run_sync_soon(relay.call, relay.session.host_call, action)

    def launch(run: Run) -> FunctionEngine:
        engines.append(FunctionEngine(think, description, post, run))
        return engines[-1]

    async with trio.open_nursery() as nursery:
        nursery.start_soon(output.run)
        async with open_relay(adapter, output, Log.silent(), host_can_wait=True, launch=launch) as relay:
            await converse(relay, output, nursery)
        await output.drain()
        nursery.cancel_scope.cancel()
    if error := engines[-1].error or output.error:
        return error
    return (
        Invalid("the host broke its protocol or plays another game, and has been told so")
        if relay.status
        else None
    )


def _declared(options: Mapping[str, Option]) -> dict[str, Option]:
    check_names("options", options)
    for name, option in options.items():
        check_type(f"options.{name}", option, Option, "an `Option`")
        if name != snake_case(name):
            raise ConfigError(f"options.{name}: SEI wants a name such as {snake_case(name)!r}")
        if option.type not in ("bool", "int", "string"):
            raise ConfigError(f"options.{name}: expected the type bool, int or string")
        if problem := option.problem(option.default):
            raise ConfigError(f"options.{name}: its default does not fit: {problem}")
    return dict(options)


def run_engine(
    think: Think,
    rules: Iterable[Rules],
    *,
    name: str,
    version: str | None = None,
    author: str | None = None,
    options: Mapping[str, Option] | None = None,
    protocol: str | None = None,
) -> None:
    """Be an engine on standard input and output, until the host quits.

    `think(position, turn)` gives a move, and is called in a thread of its own, once for each search. `rules`
    are what it plays, as `rules_of` gives them. Unless `protocol` is given, the host's first line decides.
    If the function raises or gives an illegal move, the host is told, and the error is raised here.
    """
    if not callable(think):
        raise Invalid(f"think: expected a function, not {type(think).__name__}")
    check_string("name", name)
    for argument, text in ("version", version), ("author", author), ("protocol", protocol):
        check_type(argument, text, str | None, "a string")
    played = list(rules) if isinstance(rules, Iterable) else []
    if not played or not all(isinstance(each, Rules) for each in played):
        raise ConfigError("rules: expected one or more, as `bridge.rules_of` gives them")
    announced = announcement(played)
    description = Description(name, announced, _declared(options or {}), version, author, roots=True)
    settings = {"command": [name or "think"], "engine": "sei", "stop_ms": LAG_MS, "on_failure": "fatal"}
    adapter = Adapter(None, settings | ({"host": protocol} if protocol else {}), "protocol")
    adapter.engine_name = "the engine's function"
    with _taking_over() as fd:
        try:
            error = trio.run(_serve, think, description, adapter, fd)
        except* KeyboardInterrupt:
            raise KeyboardInterrupt from None
    if error:
        raise error
