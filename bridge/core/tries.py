"""When an engine has failed once too often. Each search has two tries."""

from enum import Enum, auto

SILENT_SEARCHES = 3  # in a row, after which the engine is given up


class Try(Enum):
    """Where the engine stands. A failure is repaired only in FIRST."""

    FIRST = auto()
    SECOND = auto()  # it has failed since the host's last search began
    RECOVERING = auto()  # it failed before that, and the new process has not had a `go` yet


class Tries:
    """Counts what has gone wrong in a row. Each count ends when something goes well."""

    def __init__(self) -> None:
        self.phase = Try.FIRST
        self.restarts = 0  # for faults, since a process was last ready
        self.processes_without_a_move = 0
        self.silent_searches = 0  # that reached the engine, and got nothing before their deadline

    def started(self) -> None:
        self.processes_without_a_move += 1

    def replaced(self) -> None:
        self.restarts += 1

    def got_ready(self) -> None:
        self.restarts = 0

    def start_afresh(self) -> None:
        """A new search begins, to which no earlier failure counts once the restart has worked."""
        self.phase = Try.RECOVERING if self.restarts and self.phase is not Try.FIRST else Try.FIRST

    def sent_go(self) -> None:
        if self.phase is Try.RECOVERING:
            self.phase = Try.FIRST

    def gave_a_move(self) -> None:
        """In an answer or in `info`."""
        self.silent_searches = self.processes_without_a_move = 0

    def gave_nothing(self) -> bool:
        """True if that was once too often."""
        self.silent_searches += 1
        return self.silent_searches >= SILENT_SEARCHES

    def failed(self) -> bool:
        """True if it gets another try."""
        was_first, self.phase = self.phase is Try.FIRST, Try.SECOND
        return was_first
