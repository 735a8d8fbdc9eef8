"""How long the bridge waits for an engine: one table, from its state and its signs to the time allowed.

docs/states.md shows this table. Its words are the docstrings below, and docs/generate.py spells out the
four times that have names.
"""

from collections.abc import Callable
from enum import Enum
from math import inf

from msgspec import Struct

from bridge.core.clocks import planned_share
from bridge.core.requests import Search
from bridge.settings.schema import Settings


class Stakes(Struct, frozen=True):
    """All that the times depend on, in milliseconds."""

    settings: Settings
    search: Search | None  # that the host is waiting for
    to_flag: float  # on that search's clock when it came; infinite if there is none
    hears_probes: bool  # a sound engine would answer `isready` or `ping` in a search
    has_complained: bool  # it has answered its `go` with an error
    protocol_ms: float  # the longest that its protocol lets it leave a probe unanswered
    load_ms: float  # how long a new process takes to get ready
    lag: float  # how long it takes to stop


def handshake_ms(stakes: Stakes) -> float:
    """`handshake_ms`"""
    return stakes.settings.handshake_ms


def ready_ms(stakes: Stakes) -> float:
    """`ready_ms`"""
    return stakes.settings.ready_ms


def either_setting(stakes: Stakes) -> float:
    """the longer of `ready_ms` and `handshake_ms`"""
    return max(handshake_ms(stakes), ready_ms(stakes))


def clock_share(stakes: Stakes) -> float:
    """the clock share"""
    # Both leave the second try over half. A busy machine can starve a process for a moment.
    return max(stakes.to_flag * (0.25 if stakes.hears_probes else 0.45), 250)


def clock_share_or_load(stakes: Stakes) -> float:
    """the loading share"""
    return max(clock_share(stakes), 400 + 2 * stakes.load_ms)


def protocol_ms(stakes: Stakes) -> float:
    """2 s for an SEI engine"""
    return stakes.protocol_ms


def after_stop(stakes: Stakes) -> float:
    """0.8 s"""
    return 800  # so that the host is answered within a second


def after_quit(stakes: Stakes) -> float:
    """3 s"""
    return 3000


def restart_cost(stakes: Stakes) -> float:
    """the cost of a restart"""
    return max(stakes.lag, stakes.load_ms + min(stakes.settings.grace_ms, stakes.to_flag / 4))


def time_to_begin(stakes: Stakes) -> float:
    """the time to begin"""
    search = stakes.search
    if not search or search.infinite:
        return inf
    wait = min(
        max(5000 if stakes.has_complained else 10_000, search.limits.movetime or 0), stakes.to_flag / 4
    )
    if search.clock and not stakes.has_complained:  # the last move before a control may take all the time
        return max(wait, planned_share(search.clock))
    return wait


def time_to_obey(stakes: Stakes) -> float:
    """0.4 s"""
    return 400


Limit = Callable[[Stakes], float]


class Allowed(Struct, frozen=True):
    """One row. Each column allows the least of its limits. With none, the wait has no end."""

    what: str
    lifeless: tuple[
        Limit, ...
    ]  # it prints nothing, answers no probe and uses no CPU time; from its last sign
    alive: tuple[Limit, ...] = ()  # whatever its signs, since a hung engine can burn CPU time too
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


def least(limits: tuple[Limit, ...], stakes: Stakes) -> float:
    return min([limit(stakes) for limit in limits], default=inf)
