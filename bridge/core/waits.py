"""How long the bridge waits for an engine: one table, from its state and its signs to the time allowed.

docs/states.md shows this table. Its words are the docstrings below.
"""

from collections.abc import Callable
from enum import Enum
from math import inf

from msgspec import Struct

from bridge.core.clocks import planned_share
from bridge.core.requests import Search
from bridge.settings.schema import Settings


class Situation(Struct, frozen=True):
    """All that the times depend on, in milliseconds."""

    settings: Settings
    search: Search | None  # that the host is waiting for
    to_flag: float  # on that search's clock when it came; infinite if there is none
    hears_probes: bool  # a sound engine would answer `isready` or `ping` in a search
    has_complained: bool  # it has answered its `go` with an error
    protocol_ms: float  # the longest that its protocol lets it leave a probe unanswered
    load_ms: float  # the longest that a new process has taken to get ready
    lag: float  # how long it takes to stop


def handshake_ms(situation: Situation) -> float:
    """`handshake_ms`"""
    return situation.settings.handshake_ms


def ready_ms(situation: Situation) -> float:
    """`ready_ms`"""
    return situation.settings.ready_ms


def either_setting(situation: Situation) -> float:
    """the longer of `ready_ms` and `handshake_ms`"""
    return max(handshake_ms(situation), ready_ms(situation))


def clock_share(situation: Situation) -> float:
    """the clock share

    25% of the engine's clock, or 45% if it cannot answer `isready` while it thinks. At least 0.25 s.
    """
    # Either share leaves over half the clock for the second try. The floor allows for a busy machine.
    return max(situation.to_flag * (0.25 if situation.hears_probes else 0.45), 250)


def clock_share_or_load(situation: Situation) -> float:
    """the loading share

    The clock share, but at least 0.4 s plus twice the engine's longest loading time.
    """
    return max(clock_share(situation), 400 + 2 * situation.load_ms)


def protocol_ms(situation: Situation) -> float:
    """2 s for an SEI engine"""
    return situation.protocol_ms


def after_stop(situation: Situation) -> float:
    """0.8 s"""
    return 800  # so that a frozen engine keeps the host waiting for under a second


def after_quit(situation: Situation) -> float:
    """3 s"""
    return 3000


def restart_cost(situation: Situation) -> float:
    """the cost of a restart

    The loading time plus `grace_ms`, or plus 25% of the clock if that is less.
    At least the time that the engine takes to stop.
    """
    return max(situation.lag, situation.load_ms + min(situation.settings.grace_ms, situation.to_flag / 4))


def time_to_begin(situation: Situation) -> float:
    """the time to begin

    10 s (5 s after an error), or the `movetime` if that is longer.
    At most 25% of a clock, unless this move's fair share is more.
    """
    search = situation.search
    if not search or search.infinite:
        return inf
    wait = min(
        max(5000 if situation.has_complained else 10_000, search.limits.movetime or 0), situation.to_flag / 4
    )
    if search.clock and not situation.has_complained:  # the last move before a control may take all the time
        return max(wait, planned_share(search.clock))
    return wait


def time_to_obey(situation: Situation) -> float:
    """0.4 s"""
    return 400


Limit = Callable[[Situation], float]


class Allowed(Struct, frozen=True):
    """One row. Each column allows the least of its limits. With none, the wait has no end."""

    what: str
    # Since it last printed, answered a probe or used CPU time. Four checks fall in this time, and the next
    # after its end acts on it.
    lifeless: tuple[Limit, ...]
    in_all: tuple[Limit, ...] = ()  # whatever its signs, since a hung engine can burn CPU time too
    idle: tuple[Limit, ...] = ()  # it only answers probes, after a `go` that it may have let pass


class Wait(Enum):
    """What the bridge is waiting for. `Supervisor` says which it is."""

    HANDSHAKE = Allowed("The handshake", (handshake_ms, clock_share_or_load), (either_setting,))
    LAST_HANDSHAKE = Allowed("The handshake, after two restarts in a row", (handshake_ms,), (either_setting,))
    SET_UP = Allowed(
        "`readyok` after a new game, or after one restart", (ready_ms, clock_share_or_load), (ready_ms,)
    )
    LOADING = Allowed("Any other `readyok`, as after options", (ready_ms,), (ready_ms,))
    UNKNOWN_COMMAND = Allowed("The end of an unknown command", (ready_ms,))
    EXIT = Allowed("The same, when `quit` has followed it", (after_quit,))
    SEARCH = Allowed("The move", (ready_ms, clock_share, protocol_ms), idle=(time_to_begin,))
    SECOND_TRY = Allowed("The move, on the second try", (ready_ms, protocol_ms), idle=(time_to_begin,))
    UNSEEN_SEARCH = Allowed(
        "The move, if the bridge has no way to see a sign of life",
        (protocol_ms,),
        idle=(time_to_begin,),
    )
    STOP = Allowed("The move, after `stop`", (after_stop, clock_share), (ready_ms,), idle=(time_to_obey,))
    LATE_MOVE = Allowed(
        "A late move, after the host has had its answer", (ready_ms, clock_share), (ready_ms,)
    )
    LATE_MOVE_IN_THE_WAY = Allowed(
        "A late move that holds up the host's next request",
        (ready_ms, clock_share),
        (ready_ms, restart_cost),
    )


def least(limits: tuple[Limit, ...], situation: Situation) -> float:
    return min([limit(situation) for limit in limits], default=inf)
