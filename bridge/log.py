"""The log and the transcript, through structlog.

Records go by a bounded queue to a thread, so a reader that stalls costs records and never a move.
That thread also does structlog's import, which takes as long as SEI allows for a `ping`.
"""

import os
import sys
import threading
import time
from collections.abc import MutableMapping
from contextlib import suppress
from copy import copy
from queue import SimpleQueue
from typing import Any, TextIO

from bridge.errors import ConfigError, printable

LEVELS = ("info", "warning", "error")
_BACKLOG_BYTES = 8 << 20
_CHATTER_PER_SECOND = 50
_MAX_TEXT = 1000
_CLOSE_WAIT = 1.0
_START_DELAY = 0.3  # keeps the import out of the handshake's way


class Log:
    def __init__(
        self,
        level: str = "info",
        file: str | None = None,
        transcript: str | None = None,
        verbose: bool = False,
    ) -> None:
        self.tracing = verbose or transcript is not None
        self._levels = LEVELS[LEVELS.index(level) :]
        self._writer = _Writer(file, transcript, verbose)
        self._context: dict[str, str] = {}
        self._second = self._chatter = 0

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
        self._chatter = self._chatter + 1 if second == self._second else 1
        self._second = second
        if self._chatter <= _CHATTER_PER_SECOND:
            self.info(f"skipped a line from the {source}", line=line[:_MAX_TEXT])

    def traffic(self, link: str, direction: str, data: bytes) -> None:
        """Whole lines, going "in" to the bridge, "out" of it, or coming from the engine's "stderr"."""
        record = {"event": "traffic", **self._context, "link": link, "direction": direction, "data": data}
        self._writer.put(len(data), record)

    def close(self) -> None:
        self._writer.close()

    def _message(self, level: str, event: str, fields: dict[str, object]) -> None:
        if level in self._levels:
            self._writer.put(_MAX_TEXT, {"event": event, "level": level, **self._context, **fields})


class _Writer:
    def __init__(self, file: str | None, transcript: str | None, verbose: bool) -> None:
        self._verbose = verbose
        self._transcript = _append(transcript) if transcript else None
        self._file = _append(file or (os.dup(2) if sys.__stderr__ else os.devnull))
        self._queue: SimpleQueue[tuple[int, dict[str, Any]] | None] = SimpleQueue()
        self._closing = threading.Event()
        self._thread: threading.Thread | None = None
        self._queued = self._written = self._dropped = 0

    def close(self) -> None:
        """Waits for as long as the thread gets on."""
        self._closing.set()
        self._queue.put(None)
        if not self._thread:
            self._close_files()
        written = None
        while self._thread and self._thread.is_alive() and written != self._written:
            written = self._written
            self._thread.join(_CLOSE_WAIT)

    def put(self, size: int, record: dict[str, Any]) -> None:
        if self._queued - self._written > _BACKLOG_BYTES:
            self._dropped += 1
            return
        size += 400  # the record itself
        self._queued += size
        self._queue.put((size, {"time": time.time(), **record}))
        if not self._thread:
            self._thread = threading.Thread(target=self._write, daemon=True)
            self._thread.start()

    def _write(self) -> None:
        self._closing.wait(_START_DELAY)
        import structlog

        def logger(file: TextIO, renderer: Any) -> Any:
            return structlog.wrap_logger(
                structlog.WriteLogger(file), [renderer], structlog.BoundLogger
            ).bind()

        for_people = [logger(self._file, _render)]
        transcript = (
            [logger(self._transcript, structlog.processors.JSONRenderer())] if self._transcript else []
        )
        reported = 0
        while item := self._queue.get():
            size, record = item
            records, loggers = [record], transcript + for_people
            if data := record.pop("data", None):
                lines = data.decode(errors="replace").removesuffix("\n").split("\n")
                records = [{**record, "line": line} for line in lines]
                loggers = loggers if self._verbose else transcript
            if dropped := self._dropped - reported:
                reported += dropped
                records.append({"time": time.time(), "event": "records dropped", "count": dropped})
            for record in records:
                for each in loggers:
                    with suppress(OSError):
                        each.msg(**record)
            self._written += size
        self._close_files()

    def _close_files(self) -> None:
        for file in filter(None, (self._file, self._transcript)):
            with suppress(OSError):
                file.close()


def _append(file: str | int) -> TextIO:
    try:
        return open(file, "a", encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise ConfigError(f"cannot write to {file}: {error.strerror}") from None


def _render(_logger: object, _method: str, record: MutableMapping[str, Any]) -> str:
    when, event = record.pop("time"), record.pop("event")
    clock = f"{time.strftime('%H:%M:%S', time.localtime(when))}.{int(when % 1 * 1000):03}"
    if event == "traffic":
        arrow = {"in": "->", "out": "<-", "stderr": "!!"}[record["direction"]]
        bridge = f"bridge {record.get('session', '')}".strip()
        return printable(f"{clock} {record['link']:>6} {arrow} {bridge}  {record['line']}")
    level = record.pop("level", "warning")
    return printable(
        f"{clock} sei-bridge {level}: {event}" + "".join(f" {k}={v!r}" for k, v in record.items())
    )
