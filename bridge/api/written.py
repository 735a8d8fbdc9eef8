"""Running a function as an engine, on standard input and output."""

import os
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue

from bridge.api.arguments import check_names, check_string, check_type
from bridge.api.backend import FunctionBackend, Think
from bridge.api.turn import now_ms
from bridge.core.host_side import HostSide
from bridge.errors import ConfigError, Invalid
from bridge.games import announcement
from bridge.games.base import Rules
from bridge.link import Link
from bridge.log import Log
from bridge.model import Description
from bridge.options import Option, snake_case
from bridge.session import dialect_of, host_side
from bridge.settings.table import SEI, protocol_named
from bridge.settings.validate import load_own_table
from bridge.timers import Action, Timers

_SWITCH_INTERVAL = 0.0005  # seconds that a busy function keeps `stop` from being read; Python's own is 0.005
_LONGEST_WAIT = 100 if sys.platform == "win32" else 3_600_000  # there, Ctrl-C does not interrupt a lock


class _Output:
    """The real standard output. A host that has left is noticed at the end of the input."""

    backlog = 0

    def __init__(self, fd: int) -> None:
        self._fd = fd
        self.error: OSError | None = None

    def write(self, data: bytes) -> None:
        try:
            while data:
                data = data[os.write(self._fd, data) :]
        except OSError as error:
            self.error = error


@contextmanager
def _taking_over() -> Iterator[_Output]:
    """Whatever the function or its libraries print goes to stderr, where it cannot break the protocol."""
    sys.stdout.flush()
    fd, interval = os.dup(1), sys.getswitchinterval()
    os.dup2(2, 1)
    sys.setswitchinterval(_SWITCH_INTERVAL)
    try:
        with redirect_stdout(sys.stderr):
            yield _Output(fd)
    finally:
        sys.setswitchinterval(interval)
        os.dup2(fd, 1)
        os.close(fd)


class _Server:
    """Joins a host side to the function. Other threads leave it actions, which it runs one by one."""

    def __init__(self, think: Think, description: Description, output: _Output) -> None:
        self._inbox: SimpleQueue[Action] = SimpleQueue()
        self._timers, self._output = Timers(now_ms()), output
        self._link = Link("host", output, Log.silent())
        self._backend = FunctionBackend(think, description, self._timers, self._inbox.put)
        self._host: HostSide | None = None

    def run(self, protocol: str | None) -> None:
        if protocol:
            table = None if protocol == SEI else load_own_table(protocol, {}, protocol)
            self._host = host_side(table, self._backend, self._link, self._timers)
        threading.Thread(target=self._read, name="stdin", daemon=True).start()
        try:
            while not self._output.error and (not self._host or self._host.status is None):
                self._step()
        finally:
            self._backend.close()
        if error := self._backend.error or self._output.error:
            raise error
        if self._host and self._host.status:
            raise Invalid("the host broke its protocol or plays another game, and has been told so")

    def _read(self) -> None:
        with suppress(OSError):
            while data := os.read(0, 1 << 16):
                self._inbox.put(partial(self._receive, data))
        self._inbox.put(self._close)

    def _step(self) -> None:
        wait = min(max(self._timers.deadline - now_ms(), 0), _LONGEST_WAIT)
        with suppress(Empty):
            action = self._inbox.get(timeout=wait / 1000)
            self._timers.now = now_ms()
            action()
        self._timers.now = now_ms()
        if self._host:
            self._host.step()
            while self._host.status is None and self._timers.run_next():
                self._host.step()

    def _receive(self, data: bytes) -> None:
        too_long, whole = self._link.read(data)
        if not self._host and (too_long or whole.strip()):
            self._host = host_side(dialect_of(whole), self._backend, self._link, self._timers)
        if self._host:
            self._host.receive(too_long, whole)

    def _close(self) -> None:
        self._receive(b"\n")  # a last line may lack its LF
        self._host = self._host or host_side(None, self._backend, self._link, self._timers)
        self._host.close()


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
    protocol = protocol and protocol_named(protocol, Path.cwd(), "protocol")
    with _taking_over() as output:
        _Server(think, description, output).run(protocol)
