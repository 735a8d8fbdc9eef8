"""What a host side asks of the core.

A request's `line` is the host's own text. It is set only if the engine has the host's dialect and the
line needs no repair, and the engine side then writes it as it came.
"""

from math import inf

from msgspec import Struct
from msgspec.structs import replace

from bridge.games.base import Rules
from bridge.games.history import History
from bridge.model import NO_LIMITS, Limits, Periods, Times
from bridge.options import Value


class Open(Struct, frozen=True):
    """The first request. It holds all that differs between hosts."""

    hard_movetime: bool = False  # `movetime` is a hard deadline, as in SEI
    every_line: bool = True  # each `info` line as it comes; if not, ten summaries a second
    summary: bool = False  # an `Info` with each move
    wdl: bool = False  # the engine's option for `wdl` is switched on
    dialect: str | None = None  # the host's, by its first command
    verbatim: bool = False  # the engine has that dialect too, so nothing is added that the host did not say


NO_HOST = Open()  # until the host has spoken


class Configure(Struct, frozen=True):
    """The whole configuration. An option that is left out goes back to its default."""

    values: dict[str, Value]


class SetOption(Struct, frozen=True):
    """One option. It reaches the engine even if it has that value already, since it may load a file again."""

    name: str
    value: Value | None  # None presses a button
    line: str | None = None


class SetDebug(Struct, frozen=True):
    """Switches the engine's debugging on or off."""

    on: bool
    line: str | None = None


class NewGame(Struct, frozen=True):
    """Another game begins."""

    rules: Rules
    line: str | None = None


class GameOver(Struct, frozen=True):
    """The game has ended."""

    result: str  # `win`, `lose` or `draw` for the engine, or empty
    line: str | None = None


class SetPosition(Struct, frozen=True):
    """The game that the next search is likely to be of."""

    history: History


class Sync(Struct, frozen=True):
    """Get the engine ready now, rather than on the clock. `Configured` follows."""

    always_asks: bool = True  # if not, the engine is asked only if it has something to finish
    options_may_follow: bool = False  # the host has had no chance to set any


class Forward(Struct, frozen=True):
    """A command of the dialect that changes nothing for the bridge, such as `stop` between two searches."""

    line: str


class UnknownCommand(Struct, frozen=True):
    """A command that the bridge cannot read, or a `go` with such a word. It may bring any number of moves."""

    line: str
    history: History | None  # the game that the engine should have by then, if the host has given one
    is_go: bool = False
    needs_position: bool = True  # a second greeting does not


class Search(Struct):
    """A request for a move. One `Done` or `Refused` follows. With no limit, it lasts until `Stop`."""

    history: History
    received: float
    clock: Periods | Times | None = None  # in the form in which it came
    limits: Limits = NO_LIMITS
    fresh: bool = False  # SEI's: the engine forgets everything first
    lines: int | None = None  # None leaves this to the engine's options
    elo: int | None = None
    roots: dict[str, str] | None = None  # PMN to text; None for every legal move
    ponder: bool = False  # the clock and limits count only from `PonderHit`
    default_movetime: bool = False  # the host set no limit, and `movetime` is ours
    remarks: tuple[str, ...] = ()  # fields of `go` that only inform the engine, such as `matchscore 2`
    line: str | None = None
    ban_line: str | None = None  # the host's `banmoves`, likewise
    is_analysis: bool = False  # the host has said that it wants no book move
    movetime_is_a_cap: bool = False  # the adapter's: it may end the search, but is no time to fill
    count_is_a_cap: bool = False  # likewise its `depth` or `nodes`

    @property
    def has_an_end(self) -> bool:
        """Of its own, or once it has had its `PonderHit`."""
        return self.clock is not None or self.limits != NO_LIMITS

    @property
    def infinite(self) -> bool:
        return self.ponder or (self.clock is None and self.limits == NO_LIMITS)

    def after(self, hit: "PonderHit") -> "Search":
        limits = self.limits if hit.limits == NO_LIMITS else hit.limits
        clock = hit.clock or self.clock
        return replace(self, received=hit.received, clock=clock, limits=limits, ponder=False, line=None)


class PonderHit(Struct, frozen=True):
    """The search that was pondering goes on, under its own clock and limits or under these."""

    received: float
    clock: Times | None = None
    limits: Limits = NO_LIMITS
    line: str | None = None


class Stop(Struct, frozen=True):
    """End the search, with the best result that can be had `by` then."""

    by: float = inf
    next_is_waiting: bool = False  # so the engine is waited for only while that is cheaper than a restart


class Quit(Struct, frozen=True):
    """The host is leaving. `Closed` follows, once the engine has said all that unknown commands asked for."""


# These wait until the engine is idle, and reach it in order.
Setting = Configure | SetOption | SetDebug | NewGame | GameOver
Queued = Setting | SetPosition | Sync | Forward | UnknownCommand | Search | Quit
Request = Open | Queued | PonderHit | Stop
