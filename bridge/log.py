"""The log and the transcript.

structlog makes and writes the records, in `bridge.log_output`. This module keeps that off the session's
thread: calls wait in a bounded queue, so a reader that stalls costs records and never a move. The other
thread also does structlog's import, which takes as long as SEI allows for a `ping`.
"""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from copy import copy
from io import FileIO
from queue import SimpleQueue
from typing import Any

from bridge.errors import ConfigError
from bridge.shell.files import open_to_append

LEVELS = ("info", "warning", "error")
_BACKLOG_BYTES = 8 << 20
_RECORD_BYTES = 400  # what a record weighs, apart from its text
_CHATTER_PER_SECOND = 50
_MAX_TEXT = 1000
_CLOSE_WAIT = 1.0
_START_DELAY = 0.3  # keeps the import out of the handshake's way


class Log:
    """Where a session reports. Messages go to stderr or `file`, and with the traffic to `transcript`."""

    def __init__(
        self,
        level: str = "info",
        file: str | None = None,
        transcript: str | None = None,
        verbose: bool = False,
    ) -> None:
        self.tracing = verbose or transcript is not None
        self._levels: tuple[str, ...] = LEVELS[LEVELS.index(level) :]
        self._backlog = _Backlog(file, transcript, verbose)
        self._context: dict[str, str] = {}
        self._second = self._chatter = 0

    @classmethod
    def silent(cls) -> "Log":
        """One that writes nothing, starts no thread, and need not be closed."""
        log = cls()
        log._levels = ()
        return log

    def named(self, session: str) -> "Log":
        """For one of several sessions in a process."""
        other = copy(self)
        other._context = {"session": session}
        return other

    def warnings_only(self) -> "Log":
        """For a command that has its own output, and shows a fatal error itself."""
        other = copy(self)
        other._levels = tuple(level for level in self._levels if level == "warning")
        return other

    def info(self, event: str, **fields: object) -> None:
        self._message("info", event, fields)

    def warning(self, event: str, **fields: object) -> None:
        self._message("warning", event, fields)

    def error(self, event: str, **fields: object) -> None:
        self._message("error", event, fields)

    def skipped(self, source: str, line: str) -> None:
        """A line that meant nothing to us. A program can print these without end."""
        second = int(time.monotonic())
        if second != self._second:
            self._second, self._chatter = second, 0
        self._chatter += 1
        if self._chatter <= _CHATTER_PER_SECOND:
            self.info(f"skipped a line from the {source}", line=line[:_MAX_TEXT])

    def traffic(self, link: str, direction: str, data: bytes) -> None:
        """Whole lines, going "in" to the bridge, "out" of it, or coming from the engine's "stderr"."""
        if self.tracing:
            fields = {**self._context, "link": link, "direction": direction, "data": data}
            self._backlog.put(len(data), "traffic", fields)

    def close(self) -> None:
        self._backlog.close()

    def _message(self, level: str, event: str, fields: dict[str, object]) -> None:
        if level in self._levels:
            self._backlog.put(_MAX_TEXT, level, {"event": event, **self._context, **fields})


class _Backlog:
    """The calls that structlog has yet to get, and the thread that makes them. The first call starts it."""

    def __init__(self, file: str | None, transcript: str | None, verbose: bool) -> None:
        with ExitStack() as files:  # opened now, so that a wrong path is an error at start
            self._file = files.enter_context(_open(file)) if file else None
            self._transcript = files.enter_context(_open(transcript)) if transcript else None
            self._close_files: Callable[[], None] = files.pop_all().close
        self._verbose = verbose
        self._queue: SimpleQueue[tuple[int, str, dict[str, Any]] | None] = SimpleQueue()
        self._closing = threading.Event()
        self._thread: threading.Thread | None = None
        # Each count has one thread that writes it, so none needs a lock.
        self._queued = self._written = self._dropped = 0

    def put(self, size: int, method: str, fields: dict[str, Any]) -> None:
        if self._closing.is_set() or self._queued - self._written > _BACKLOG_BYTES:
            self._dropped += 1
            return
        size += _RECORD_BYTES
        self._queued += size
        self._queue.put((size, method, {"time": time.time(), **fields}))
        if not self._thread:
            self._thread = threading.Thread(target=self._write, daemon=True)
            self._thread.start()

    def close(self) -> None:
        """Waits for as long as the thread gets on."""
        self._closing.set()
        self._queue.put(None)
        if not self._thread:
            self._close_files()
            return
        written = None
        while self._thread.is_alive() and written != self._written:
            written = self._written
            self._thread.join(_CLOSE_WAIT)

    def _write(self) -> None:
        self._closing.wait(_START_DELAY)
        from bridge.log_output import Output

        output = Output(self._file, self._transcript, self._verbose)
        self._written += 1  # the import was progress too
        reported = 0
        while item := self._queue.get():
            size, method, fields = item
            output.write(method, fields)
            if dropped := self._dropped - reported:
                reported += dropped
                output.write("warning", {"time": time.time(), "event": "records dropped", "count": dropped})
            self._written += size
        self._close_files()


def _open(path: str) -> FileIO:
    try:
        return open_to_append(path)
    except OSError as error:
        raise ConfigError(f"cannot write to {path}: {error.strerror}") from None
