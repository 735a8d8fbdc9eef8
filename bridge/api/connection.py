"""An engine in a trio nursery, with an `ApiHost` before it. Every form of the API stands on this."""

import os
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path
from typing import Any

import trio

from bridge.api.arguments import check_names, check_string, check_type
from bridge.api.host import ApiHost
from bridge.errors import ConfigError, Invalid, quoted
from bridge.flags import log_of
from bridge.log import Log
from bridge.settings.adapter import Adapter
from bridge.shell.relay import Relay, open_relay

Word = str | os.PathLike[str]
Command = Word | Sequence[Word]
OptionValue = bool | int | float | str

ONE_PROCESS = "an engine belongs to the process that opened it, so let each worker open its own"


def adapter_for(command: Command, protocol: str | None, settings: Mapping[str, Any] | None) -> Adapter:
    words = _words_of(command)
    if settings is not None:
        check_names("settings", settings)
    given = dict(settings or {})
    if protocol:
        check_string("protocol", protocol)
        return Adapter(None, given | {"engine": protocol, "command": words}, "the arguments")
    if len(words) != 1 or not words[0].lower().endswith(".toml"):
        raise ConfigError(f"{quoted(' '.join(words))} is not a .toml adapter, so give its protocol as well")
    return Adapter(Path(words[0]), given, "the arguments")


def _words_of(command: Command) -> list[str]:
    words = list(command) if isinstance(command, Iterable) and not isinstance(command, str) else [command]
    for word in words:
        check_type("command", word, str | os.PathLike, "a program, or a list of strings and paths")
    return [os.fspath(word) for word in words]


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
    """Calls the host in trio's thread, at the right time and with what must follow."""

    def __init__(self, relay: Relay, for_other_threads: bool) -> None:
        self._relay, self._for_other_threads = relay, for_other_threads
        self._pid = os.getpid()
        self.token = trio.lowlevel.current_trio_token()
        self.host = relay.session.attach(ApiHost)
        relay.settle()

    @property
    def is_ours(self) -> bool:
        """False in a forked worker, which has a copy of this but nothing that runs it."""
        return self._pid == os.getpid()

    def check_process(self) -> None:
        if not self.is_ours:
            raise Invalid(ONE_PROCESS)

    def call(self, method: Callable[..., None], *arguments: object) -> None:
        if not self._for_other_threads:
            self._call_now(method, *arguments)
            return
        try:
            self.token.run_sync_soon(self._call_now, method, *arguments)
        except trio.RunFinishedError:
            method(*arguments)  # it is refused, with the reason

    @trio.lowlevel.enable_ki_protection
    def _call_now(self, method: Callable[..., None], *arguments: object) -> None:
        relay = self._relay
        if relay.status is None:
            relay.call(relay.session.host_call, method, *arguments)
        else:
            method(*arguments)  # it is refused, with the reason


@asynccontextmanager
async def connect(adapter: Adapter, log: Log, for_other_threads: bool = False) -> AsyncIterator[Connection]:
    """An exception in the block comes out as itself, not in the nursery's group."""
    try:
        async with open_relay(adapter.with_settings(host=None), _Nowhere(), log) as relay:
            connection = Connection(relay, for_other_threads)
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
