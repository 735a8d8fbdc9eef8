"""What this run has shown about the engine: the one owner of all that the bridge learns.

The adapter and the engine's profile state facts. All else is belief, and follows one rule:

**One incident is no evidence.** A fault has a caution, which is a few adapter settings. The caution serves
the second try of that search, and the next search is asked as before. It lasts for the run once the fault has
come twice in ten tries of its kind, and is then logged. No caution overrides a fact.
"""

import json
from collections import Counter, deque
from collections.abc import Collection, Iterable, Mapping
from enum import Enum
from typing import Any

from msgspec.structs import replace

from bridge.core.distance import Distance
from bridge.core.lags import Lags
from bridge.link import EngineLink
from bridge.log import Log
from bridge.settings.schema import Settings
from bridge.timers import Timers

_WITHIN = 10  # tries
_ALIKE, _SPREAD = 3, 1.02  # so many searches in a row, so close in length, show a fixed time

# What a `go` may hold beyond `movetime` and plain clocks. These five are values of the setting `limits`,
LIMITS = ("depth", "nodes", "mate", "togo", "infinite")
# and each of these has a setting that leaves it out. Only some dialects have the last two in doubt.
_WITHOUT: dict[str, dict[str, Any]] = {
    "two limits": {"one_limit": True},
    "ponder": {"ponders": False},
    "movetime": {"movetime": False},
    "clock": {"clocks": "none"},
}
_DEAF = {"hears_stop": "never"}


class Fault(Enum):
    """Each has what the log says of it, what counts as a try of it, and its caution.

    Failing on a `go` is a fault too, whose caution depends on what the `go` held; see `failed_on_go`.
    """

    IGNORES_STOP = "does not hear `stop`", "stop", _DEAF
    IGNORES_STOP_ON_THE_CLOCK = "does not hear `stop` under clocks", "stop", {"hears_stop": "unclocked"}
    DIES_ON_IDLE_STOP = "dies on a `stop` that comes after its move", "stop", {"idle_stop": False}
    DIES_ON_STOP = "dies on `stop`", "stop", {"idle_stop": False, **_DEAF}
    WORKS_UNSEEN = "searches in silence, and uses no CPU time here", "go", {"sign_of_life": "probes"}
    SHOWS_NO_LIFE = "searches with no sign of life", "go", {"sign_of_life": "none"}
    REPEATS_MOVES = "repeats its move", "go", {"barrier": True}
    IGNORES_CLOCK = "does not manage its clock", "game", {"clocks": "none"}

    def __init__(self, what: str, kind: str, caution: dict[str, Any]) -> None:
        self.what, self.kind, self.caution = what, kind, caution


class Beliefs:
    """Hears of each try and each incident, and says what follows as `settings`. It outlives restarts."""

    def __init__(self, settings: Settings, stated: Collection[str], timers: Timers, log: Log) -> None:
        self.settings = settings  # the facts, and for the rest the cautions over the dialect's defaults
        self.is_identified = False
        self.trials: dict[str, str] = {}  # what test positions have shown of its games; see `trials.py`
        self.load_ms = 0.0  # the longest that a new process has taken to get ready
        self.longest_think: float | None = None  # of the clocked searches that it has ended by itself
        self._base, self._log = settings, log
        self._stated = stated  # the keys of the settings that are facts
        self._distance, self._lags = Distance(settings, timers), Lags()
        self._last_thinks: deque[float] = deque(maxlen=_ALIKE)  # of such searches in this game
        self._was_ever_slow = False  # which is logged only once
        self._tries = Counter[str]()  # by kind
        self._gone_well: set[str] = set()  # the kinds that have gone well at least once
        self._last_incident: dict[Fault | str, int] = {}  # the try at which each fault last came
        # The cautions, by how long they hold.
        self._for_the_search: dict[str, Any] = {}
        self._for_the_game: dict[str, Any] = {}
        self._for_the_run: dict[str, Any] = {}

    def identified(self, settings: Settings, stated: Collection[str]) -> None:
        """The engine has given its name, and so may have a profile."""
        self._base, self.is_identified = settings, True
        self._stated = {*stated} - ({"clocks"} if settings.clocks == "untried" else set())  # that is a doubt
        self._update()

    def is_stated(self, key: str) -> bool:
        return key in self._stated

    def _update(self) -> None:
        self.settings = replace(
            self._base, **self._changes(self._for_the_run | self._for_the_game | self._for_the_search)
        )

    def _changes(self, caution: Mapping[str, Any]) -> dict[str, Any]:
        changes = {key: value for key, value in caution.items() if value != getattr(self._base, key)}
        return {key: value for key, value in changes.items() if key not in self._stated}

    # Tries.

    def tried(self, *kinds: str) -> None:
        for kind in kinds:
            self._tries[kind] += 1

    def went_well(self, kinds: Iterable[str]) -> None:
        self._gone_well.update(kinds)

    def have_gone_well(self, kinds: Iterable[str]) -> bool:
        return self._gone_well.issuperset(kinds)

    def search_ended(self) -> None:
        if self._for_the_search:
            self._for_the_search = {}
            self._update()

    def new_game(self) -> None:
        self.tried("game")
        self._last_thinks.clear()
        if self._for_the_game:
            self._for_the_game = {}
            self._update()

    # Incidents.

    def saw(self, fault: Fault, will_retry: bool = False, twice: bool = False) -> None:
        """If the search gets a second try, that has the caution. `twice` is for a fault of both its tries."""
        if self._is_the_second(fault, fault.kind) or twice:
            self._keep(fault.what, fault.caution)
        elif fault.kind == "game" and self._changes(fault.caution):
            self._for_the_game |= fault.caution
            self._log.warning(f"the engine {fault.what}, so the bridge plans the rest of this game's moves")
        elif will_retry:
            self._for_the_search |= fault.caution
        self._update()

    def failed_on_go(self, extras: Collection[str], will_retry: bool) -> None:
        """It has died on a `go`, or let it pass in silence. The `go` had these `extras`.

        Its second try has none at all. The rest of the run loses only one on which it has failed twice.
        """
        if twice := sorted(each for each in extras if self._is_the_second(each, each)):
            self._keep(f"fails on a `go` with {' and '.join(twice)}", self._without(twice))
        if will_retry and extras:
            everything = {*LIMITS, *_WITHOUT, "stop"} - ({"clock"} - {*extras})
            self._for_the_search |= self._without(everything)
        self._update()

    def _without(self, doubted: Collection[str]) -> dict[str, Any]:
        limits = self._for_the_run.get("limits", self._base.limits)
        caution: dict[str, Any] = {"limits": [name for name in limits if name not in doubted]}
        for each, settings in (*_WITHOUT.items(), ("stop", _DEAF)):
            if each in doubted:
                caution |= settings
        return caution

    def _is_the_second(self, fault: Fault | str, kind: str) -> bool:
        last, self._last_incident[fault] = self._last_incident.get(fault), self._tries[kind]
        return last is not None and 0 < self._tries[kind] - last < _WITHIN

    def _keep(self, what: str, caution: Mapping[str, Any]) -> None:
        if self._for_the_run.get("hears_stop") == "never":
            caution = {**caution, **_DEAF}  # a milder caution does not undo this one
        changes = self._changes(caution).items()
        if news := {key: value for key, value in changes if value != self._for_the_run.get(key)}:
            self._for_the_run |= news
            self._tell(what, news)

    def _tell(self, what: str, settings: Mapping[str, Any]) -> None:
        lines = "; ".join(f"{key} = {json.dumps(value)}" for key, value in settings.items())
        self._log.warning(f"the engine {what}, which is allowed for from now on", adapter=lines)

    # Times that it has shown.

    def loaded(self, ms: float) -> None:
        self.load_ms = max(self.load_ms, ms)

    def ended_on_its_clock(self, ms: float) -> None:
        self.longest_think = max(self.longest_think or 0, ms)
        self._last_thinks.append(ms)

    @property
    def fixed_think(self) -> float:
        """The time that each of its last clocked searches has taken, or 0 if they differ."""
        thinks = self._last_thinks
        return min(thinks) if len(thinks) == _ALIKE and max(thinks) <= min(thinks) * _SPREAD else 0

    def stopped(self, lag: float, was_told_the_time: bool) -> None:
        """It has answered so long after `stop`, or after the end of the `movetime` that it was told."""
        self._lags.add(lag, was_told_the_time, self.settings.stop_ms)
        if self._lags.is_slow and not self._was_ever_slow:
            self._was_ever_slow = True
            self._tell("is slow to stop", {"stop_ms": round(lag)})

    def kept_its_movetime(self) -> None:
        self._lags.kept_its_movetime()

    def lag(self, of_a_movetime: bool = False) -> float:
        """How long before a hard deadline the engine must be stopped."""
        return self._lags.allowance(self.settings.stop_ms, self.round_trip, of_a_movetime)

    # Its distance.

    def asked(self, link: EngineLink) -> bool:
        """The engine has been sent something that it should reply to at once. True if that is being timed."""
        return self._distance.asked(link)

    def replied(self, link: EngineLink) -> None:
        self._distance.replied(link)

    def greeted(self, ms: float) -> None:
        self._distance.greeted(ms)

    @property
    def round_trip(self) -> float:
        return self._distance.round_trip

    @property
    def sign_of_life(self) -> str:
        """That setting. An engine on another machine uses no CPU time here, whatever else it has shown."""
        sign = self.settings.sign_of_life
        is_remote = sign == "cpu" and self._distance.is_remote and "sign_of_life" not in self._stated
        return "probes" if is_remote else sign
