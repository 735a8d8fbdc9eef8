"""An engine in a trio nursery, with an `ApiHost` before it. Every form of the API stands on this."""

import os
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path
from typing import Any

import trio

from bridge.api.arguments import check_names, check_string, check_type
from bridge.api.host import ApiHost, Call, Subject
from bridge.api.waiting import check_process
from bridge.errors import ConfigError, quoted
from bridge.log import Log
from bridge.settings.adapter import Adapter
from bridge.shell.logs import log_of
from bridge.shell.relay import Relay, open_relay

Word = str | os.PathLike[str]
Command = Word | Sequence[Word]
OptionValue = bool | int | float | str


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

    def __init__(self, relay: Relay, adapter: Adapter, for_other_threads: bool) -> None:
        self.adapter = adapter
        self._relay, self._for_other_threads = relay, for_other_threads
        self._pid = os.getpid()
        self._token = trio.lowlevel.current_trio_token()
        self.host = relay.session.attach(ApiHost)
        relay.settle()

    @contextmanager
    def ask(self, subject: Subject) -> Iterator[Call]:
        """If the block is left before the call is over, its search is stopped."""
        call = Call(subject)
        try:
            self.send(ApiHost.accept, call)
            yield call
        finally:
            if not call.is_over and self._pid == os.getpid():
                self.send(ApiHost.abandon, call)

    def send(self, method: Callable[[ApiHost, Call], None], call: Call) -> None:
        check_process(self._pid)
        if not self._for_other_threads:
            self._send_now(method, call)
            return
        try:
            self._token.run_sync_soon(self._send_now, method, call)
        except trio.RunFinishedError:
            method(self.host, call)  # it is refused, with the reason

    @trio.lowlevel.enable_ki_protection
    def _send_now(self, method: Callable[[ApiHost, Call], None], call: Call) -> None:
        relay = self._relay
        if relay.status is None:
            relay.call(relay.session.host_call, method, self.host, call)
        else:
            method(self.host, call)  # it is refused, with the reason


@asynccontextmanager
async def connect(adapter: Adapter, log: Log, for_other_threads: bool = False) -> AsyncIterator[Connection]:
    """The block begins after the handshake. An exception in it comes out as itself, not in a group."""
    try:
        async with open_relay(adapter.with_settings(host=None), _Nowhere(), log) as relay:
            connection = Connection(relay, adapter, for_other_threads)
            try:
                await connection.host.opened.wait()
                yield connection
            finally:
                connection.host.close()
        return
    except BaseExceptionGroup as group:
        if len(group.exceptions) > 1:
            raise
        error = group.exceptions[0]
    raise error
