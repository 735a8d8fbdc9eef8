"""An engine in a trio nursery, with an `ApiHost` before it. Both forms of the API stand on this."""

import os
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path
from typing import Any

import trio

from bridge.api.host import ApiHost
from bridge.errors import ConfigError, quoted
from bridge.flags import log_of
from bridge.log import Log
from bridge.settings.adapter import Adapter
from bridge.shell.relay import Relay, open_relay

Word = str | os.PathLike[str]
Command = Word | Sequence[Word]
OptionValue = bool | int | float | str


def adapter_for(command: Command, protocol: str | None, settings: Mapping[str, Any] | None) -> Adapter:
    words = [os.fspath(word) for word in ([command] if isinstance(command, str | os.PathLike) else command)]
    given = dict(settings or {})
    if protocol:
        return Adapter(None, given | {"engine": protocol, "command": words}, "the arguments")
    if len(words) != 1 or not words[0].lower().endswith(".toml"):
        raise ConfigError(f"{quoted(' '.join(words))} is not a .toml adapter, so give its protocol as well")
    return Adapter(Path(words[0]), given, "the arguments")


@contextmanager
def log_for(adapter: Adapter) -> Iterator[Log]:
    """A library is silent unless it is asked for a log."""
    settings = adapter.settings
    has_messages = settings.log_file or settings.verbose
    with closing(log_of(settings) if has_messages or settings.transcript else Log.silent()) as log:
        yield log if has_messages else log.warnings_only()


class _Nowhere:
    """The pipe of a host that reads no lines."""

    backlog = 0

    def write(self, data: bytes) -> None:
        pass


class Connection:
    """Lets code in the trio thread call the host, at the right time and with what must follow."""

    def __init__(self, relay: Relay) -> None:
        self._relay = relay
        self._seconds = trio.lowlevel.current_clock().current_time
        self.host = relay.session.attach(ApiHost)
        relay.settle()

    @trio.lowlevel.enable_ki_protection
    def call(self, method: Callable[..., None], *arguments: object) -> None:
        relay = self._relay
        if relay.status is None:
            relay.session.host_call(self._seconds() * 1000, method, *arguments)
            relay.settle()
        else:
            method(*arguments)  # it is refused, with the reason


@asynccontextmanager
async def connect(adapter: Adapter, log: Log) -> AsyncIterator[Connection]:
    """An exception in the block comes out as itself, not in the nursery's group."""
    try:
        async with open_relay(adapter.with_settings(host=None), _Nowhere(), log) as relay:
            connection = Connection(relay)
            try:
                yield connection
            finally:
                connection.host.close()
        return
    except BaseExceptionGroup as group:
        if len(group.exceptions) > 1:
            raise
        error = group.exceptions[0]
    raise error
