"""The two structlog loggers: lines for people, and JSON Lines for the transcript. Writing here may block."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from io import FileIO
from typing import Any

import structlog
from structlog.dev import Column, ConsoleRenderer, KeyValueColumnFormatter
from structlog.processors import JSONRenderer, add_log_level
from structlog.typing import EventDict, Processor

from bridge.errors import printable
from bridge.shell.files import write_whole

_ARROWS = {"in": "->", "out": "<-", "stderr": "!!"}


class Output:
    """Hands each record to the loggers that want it."""

    def __init__(self, file: FileIO | None, transcript: FileIO | None, verbose: bool) -> None:
        people = _Sink(file, self._report_failure)
        self._terminal = _logger(_Sink(None, None), add_log_level, _for_people())
        naming = [_name_the_run] if file else []
        self._messages = [_logger(people, add_log_level, *naming, _for_people())]
        self._traffic = (
            [_logger(people, _draw_arrow, *naming, _for_people(with_date=False))] if verbose else []
        )
        if transcript:
            records = _Sink(transcript, self._report_failure)
            self._messages.append(_logger(records, add_log_level, _name_the_run, JSONRenderer()))
            self._traffic.append(_logger(records, JSONRenderer()))

    def write(self, method: str, fields: dict[str, Any]) -> None:
        """`method` is a level, or "traffic"."""
        if method != "traffic":
            for logger in self._messages:
                getattr(logger, method)(**fields)
            return
        for line in fields.pop("data").decode(errors="replace").removesuffix("\n").split("\n"):
            for logger in self._traffic:
                logger.info("traffic", **fields, line=line)

    def _report_failure(self, file: FileIO, error: OSError) -> None:
        message = f"cannot write to {file.name}: {error.strerror}; records are lost while that lasts"
        self._terminal.error(message, time=time.time())


class _Sink:
    """The end of a structlog chain: whole lines to a file, or to stderr. It reports its first failure."""

    def __init__(self, file: FileIO | None, on_failure: Callable[[FileIO, OSError], None] | None) -> None:
        self._file, self._on_failure = file, on_failure

    def info(self, line: str) -> None:
        data = f"{line}\n".encode()
        if not self._file:
            # Not sys.stderr: a thread that is stuck while it holds that lock aborts Python's exit.
            with suppress(OSError), open(2, "wb", buffering=0, closefd=False) as stderr:
                write_whole(stderr, data)
            return
        try:
            write_whole(self._file, data)
        except OSError as error:
            if self._on_failure:
                self._on_failure(self._file, error)
                self._on_failure = None

    warning = error = info


def _logger(sink: _Sink, *processors: Processor) -> Any:
    """Every choice is given here, so a program's own structlog configuration has no say."""
    return structlog.BoundLogger(sink, processors, {})


def _name_the_run(_logger: object, _method: str, record: EventDict) -> EventDict:
    """Many bridges may append to one file. A run is known by the bridge's process."""
    return {**record, "run": os.getpid()}


def _draw_arrow(_logger: object, _method: str, record: EventDict) -> EventDict:
    bridge = f"bridge {record['session']}" if "session" in record else "bridge"
    text = f"{record['link']:>6} {_ARROWS[record['direction']]} {bridge}  {record['line']}"
    return {"time": record["time"], "event": text}


def _for_people(with_date: bool = True) -> Processor:
    def column(key: str, show: Callable[[Any], str]) -> Column:
        key_style = None if key else ""  # only the other fields show their names
        return Column(key, KeyValueColumnFormatter(key_style, "", "", value_repr=show))

    def show_time(when: float) -> str:
        text = datetime.fromtimestamp(when).isoformat(" ", "milliseconds")
        return text if with_date else text.partition(" ")[2]

    columns = [
        column("time", show_time),
        column("level", lambda level: f"sei-bridge {level}:"),
        column("event", printable),
        column("", lambda value: printable(repr(value))),
    ]
    in_columns = ConsoleRenderer(columns=columns, sort_keys=False)

    def render(logger: object, method: str, record: EventDict) -> str:
        """The lines of a replay follow their record, so that they can be given to an engine as they stand."""
        replay = [f"    {printable(line)}" for line in record.pop("replay", ())]
        return "\n".join([in_columns(logger, method, record), *replay])

    return render
