"""The two links as the protocol logic sees them: bounded lines in, whole lines out."""

from collections import deque
from collections.abc import Callable, Sequence
from math import inf
from typing import Protocol

from bridge.errors import printable
from bridge.log import Log

MAX_LINE = 4 << 20  # with its terminator, as in SEI's reference programs
_TAIL_LINES, _TAIL_BYTES = 20, 200


class Pipe(Protocol):
    """Where lines go."""

    @property
    def backlog(self) -> int:
        """Bytes written but not yet taken by the other end."""

    def write(self, data: bytes) -> None:
        """Never blocks, and never fails."""


class Process(Pipe, Protocol):
    """An engine's process."""

    @property
    def pid(self) -> int: ...

    def cpu_ms(self) -> float:
        """The CPU time that it and its descendants have used. Only its changes mean anything."""

    def end(self, grace_ms: float, busy_ms: float = 0) -> None:
        """Close its input, give it so long to exit, and kill it. Its exit is not reported."""


class Lines:
    """Cuts a stream of bytes into lines, and throws away one that is too long."""

    def __init__(self) -> None:
        self.partial = bytearray()
        self._skipping = False

    def feed(self, data: bytes) -> tuple[bool, bytes]:
        """Whether a line has just passed the limit, then the whole lines, each with its LF."""
        end = data.rfind(b"\n") + 1
        if not self.partial and not self._skipping:
            if end < len(data):
                self.partial += data[end:]
            return False, data[:end]
        first = data.find(b"\n") + 1
        too_long = len(self.partial) + (first or len(data) + 1) > MAX_LINE
        if too_long or self._skipping:
            self.partial, self._skipping = bytearray(data[end:] if end else b""), not end
            return too_long, data[first:end]
        if not end:
            self.partial += data
            return False, b""
        whole, self.partial = bytes(self.partial) + data[:end], bytearray(data[end:])
        return False, whole


def split_lines(whole: bytes) -> list[str]:
    """No protocol but SEI names an encoding, so bytes that are not UTF-8 are kept as they are."""
    return whole[:-1].decode(errors="surrogateescape").split("\n")


def join_lines(lines: Sequence[str]) -> bytes:
    """The one place that writes text lines, so that no text can become a second command."""
    text = "\n".join(lines) + "\n"
    if text.count("\n") != len(lines) or "\r" in text:
        text = "\n".join(map(printable, lines)) + "\n"
    return text.encode(errors="surrogateescape")


class Link:
    """The lines to and from one peer, which the log may trace."""

    def __init__(self, name: str, pipe: Pipe, log: Log) -> None:
        self.name, self.pipe, self.log = name, pipe, log
        self.lines = Lines()
        # Follows a line that the peer is waiting for, so that what we do next is not on its clock.
        self.give_way: Callable[[], None] = lambda: None

    def read(self, data: bytes) -> tuple[bool, bytes]:
        too_long, whole = self.lines.feed(data)
        if whole and self.log.tracing:
            self.log.traffic(self.name, "in", whole)
        return too_long, whole

    def write(self, whole: bytes) -> None:
        self.pipe.write(whole)
        if self.log.tracing:
            self.log.traffic(self.name, "out", whole)

    def send(self, *lines: str) -> None:
        self.write(join_lines(lines))


class EngineLink(Link):
    """Also keeps the engine's last words, which are the only explanation of a crash."""

    def __init__(self, process: Process, log: Log) -> None:
        super().__init__("engine", process, log)
        self.process = process
        self.status: int | None = None
        self.heard_at = -inf  # when it last printed anything
        self.stdout: deque[bytes] = deque(maxlen=_TAIL_LINES)
        self._stderr: deque[bytes] = deque(maxlen=_TAIL_LINES)
        self._stderr_lines = Lines()

    def read_stderr(self, data: bytes) -> None:
        whole = self._stderr_lines.feed(data)[1]
        self._stderr.extend(_tail(whole))
        if whole and self.log.tracing:
            self.log.traffic(self.name, "stderr", whole)

    def keep(self, line: str) -> None:
        """Remember a line of stdout that may explain a failure."""
        self.stdout.extend(_tail(line.encode(errors="surrogateescape")))

    def ending(self) -> str:
        """Its exit status in words, if it has exited."""
        return "" if self.status is None else _describe_status(self.status)

    def postmortem(self, with_stdout: bool = True) -> str:
        parts = [self.ending() or "still running"]
        streams = [("stderr", self._stderr, self._stderr_lines)]
        if with_stdout and (self.stdout or self.lines.partial):
            streams.insert(0, ("stdout", self.stdout, self.lines))
        for name, kept, lines in streams:
            text = " | ".join(line.decode(errors="replace") for line in (*kept, *_tail(bytes(lines.partial))))
            parts.append(f"last {name}: {printable(text)}" if text else f"nothing on {name}")
        return "; ".join(parts)


def _tail(data: bytes) -> list[bytes]:
    lines = data.rsplit(b"\n", _TAIL_LINES + 1)[-_TAIL_LINES - 1 :]
    return [line[:_TAIL_BYTES].strip() for line in lines if line.strip()]


def _describe_status(status: int) -> str:
    return f"exit status {status}" + (f" (signal {-status})" if status < 0 else "")
