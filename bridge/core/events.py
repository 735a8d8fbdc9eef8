"""What the core tells a host side. An event's `line` is the engine's own text, for a host of its dialect."""

from msgspec import Struct

from bridge.core.reports import Progress, Reports
from bridge.errors import Refusal
from bridge.games.base import Position
from bridge.model import Info, Line


class InfoLine(Struct):
    """One `info` of the search, not yet parsed."""

    progress: Progress
    reports: Reports

    def read(self) -> list[Line]:
        """What it says, with its moves checked."""
        return self.reports.lines_of(self.progress)


class Note(Struct):
    """Free text from the engine, or a line of its own that is no part of the protocol."""

    text: str
    is_error: bool = False
    line: str | None = None
    is_in_greeting: bool = False  # a host that is given the engine's own greeting has the line there


class Done(Struct):
    """The end of a search."""

    best: Position | None  # the position after the move; None if there is no move
    info: Info | None = None
    ponder: Position | None = None
    score_line: Line | None = None  # a score that the engine gave with its move, rather than in `info`
    advice: str | None = None
    claim: str | None = None  # "win" or "pass": what the engine answered instead of a move
    fallback: str | None = None  # why the move is not the engine's answer
    restarts: int = 0  # since the last `Done`, for faults
    line: str | None = None


class Refused(Struct):
    """The end of a search that has no answer."""

    error: Refusal
    was_pondering: bool = False


class Configured(Struct):
    """The answer to `Sync`: the configuration is in force, and the engine is ready."""


class Closed(Struct):
    """The answer to `Quit`."""

    has_quit: bool  # the engine has been told so, and its own last words have passed


Event = Info | InfoLine | Note | Done | Refused | Configured | Closed
