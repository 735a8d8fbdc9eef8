"""What `init` measures, and the settings that follow from it.

A setting that restricts an engine needs a fault that was seen. Where nothing can be told, nothing is set.
"""

from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

from msgspec import Struct, field

from bridge.errors import EngineError, Illegal
from bridge.games import known_rules
from bridge.log import Log
from bridge.model import Description
from bridge.settings.adapter import Adapter
from bridge.tools.check.catalogue import checks_for
from bridge.tools.check.detect import slow_hint
from bridge.tools.check.lab import open_lab
from bridge.tools.check.legacy_limits import move_on_clocks, try_movetime
from bridge.tools.check.legacy_probe import LegacyProbe
from bridge.tools.check.positions import quiet, walled_in, win_in_one
from bridge.tools.check.probe import Probe
from bridge.tools.check.sei_probe import SeiProbe
from bridge.tools.check.stopwatch import stop_ms_for
from bridge.tools.check.verdicts import Broken, Check, Findings, Outcome, Run, Status

_LIMITS = ("depth", "nodes", "mate", "togo", "infinite")
_CHECKS = (
    *("ready", "legality", "scores", "position", "takeback", "roots", "stop", "stop-on-clock"),
    *("movetime", "movetime-promptly", "clock", "clock-and-limit", "ponder", "stop-when-idle"),
)
_ESSENTIAL = ("handshake", "ready", "legality")
_LEAST_LAG = 0.05  # below this, a measured lag is mostly noise


class Measured(Struct):
    """Settings for one engine, by how much they count."""

    description: Description
    needed: dict[str, Any] = field(default_factory=dict)  # these go before a shipped profile
    allowed: dict[str, Any] = field(default_factory=dict)  # a profile may know of a fault that we missed
    guessed: dict[str, Any] = field(default_factory=dict)  # for a person to judge

    def note(self, status: Status | None, key: str, if_it_works: bool) -> None:
        """A setting that says whether one thing works."""
        if status == "fail":
            self.needed[key] = not if_it_works
        elif status == "pass":
            self.allowed[key] = if_it_works


class Survey:
    """One engine's examination for `init`. Each outcome is told as it is found."""

    def __init__(self, adapter: Adapter, log: Log, tell: Callable[[str, Outcome], None]) -> None:
        self._adapter, self._log, self._tell, self._findings = adapter, log, tell, Findings()

    async def measure(self) -> Measured:
        probe = await self._run("handshake")
        assert probe
        measured = Measured(probe.description)
        if isinstance(probe, LegacyProbe):
            await self._measure_legacy(probe, measured)
        elif probe.description.roots:
            await self._measure_roots(measured)
        if handshake_ms := probe.handshake_ms_needed():
            measured.needed["handshake_ms"] = handshake_ms
        return measured

    async def _run(self, *names: str) -> Probe | None:
        """Run these checks. Gives the last one's probe, for what the engine told it."""
        async with open_lab(self._adapter, self._log, self._findings) as lab:
            for check in checks_for(self._adapter.engine_table, names):
                result = await lab.run(check)
                self._tell(check.name, result)
                if result.status == "fail" and check.name in _ESSENTIAL:
                    hint = slow_hint(result.workaround)
                    raise EngineError(f"the engine cannot be used: {result.observed}{hint}")
            return lab.probe

    async def _try(self, subject: str, run: Run[Any], **settings: Any) -> Outcome:
        """Try something else, in a process of its own with these settings."""
        async with open_lab(self._adapter.with_settings(**settings), self._log, self._findings) as lab:
            result = await lab.run(Check(run))
        self._tell(subject, result)
        return result

    async def _measure_roots(self, measured: Measured) -> None:
        """An SEI engine with no rules library needs every legal move."""
        if (await self._try("moves without roots", _moves_without_roots)).status == "fail":
            await self._run("legality")
            measured.needed["send_roots"] = True

    async def _measure_legacy(self, probe: LegacyProbe, measured: Measured) -> None:
        findings, needed = self._findings, measured.needed
        if sizes := await self._sizes(probe):
            needed["sizes"] = sizes
            self._adapter = self._adapter.with_settings(sizes=sizes)
            if len(sizes) > 1:
                result = await self._try("a change of board", _changes_the_board, restart_to_change=False)
                if result.status == "fail":
                    needed["restart_to_change"] = True
        # Where a bare `go` is no infinite search, that is only an extension for hosts.
        limits = [name for name in _LIMITS if name != "infinite" or probe.table.go.bare == "infinite"]
        await self._run(*_CHECKS, *limits, *(["flush"] if probe.commands.ping else []))
        needed |= findings.needed
        measured.guessed |= findings.guessed

        for check, key, if_it_works in (
            ("position", "positions", True),
            ("takeback", "new_game_on_jump", False),
            ("roots", "roots", True),
            ("clock-and-limit", "one_limit", False),
            ("ponder", "ponders", True),
        ):
            measured.note(findings.verdicts.get(check), key, if_it_works)
        self._conclude_limits(probe, measured)
        _conclude_stopping(findings, probe.settings.stop_ms, measured)
        if needed.get("clocks") == "mirrored":
            result = await self._try("swapped clocks", _swaps_clocks)
            needed["clocks"] = "swapped" if result.status == "pass" else "mirrored"
        if probe.table.go.byoyomi and probe.table.go.movetime:
            plain = partial(try_movetime, fields_for=lambda ms: {"movetime": ms})
            measured.note((await self._try("movetime without byoyomi", plain)).status, "movetime", True)

    async def _sizes(self, probe: LegacyProbe) -> list[int] | None:
        """The board sizes of an engine that does not list them. It may say `readyok` to any."""
        every = probe.rules.game.sizes
        if not every or probe.handshake.declared.boards or "sizes" in probe.adapter.given:
            return None
        played, faults = [], []
        # The likeliest is first, since the engine's pace there says how long to wait on the others.
        for size in sorted(every, key=lambda size: size != probe.rules.size):
            result = await self._try(f"size {size}", _keeps_to_the_board, sizes=[size])
            if result.status == "pass":
                played.append(size)
            else:
                faults.append(f"on size {size}, {result.observed}")
        if not played:
            raise EngineError(f"the engine cannot be used: it made no legal move on any board; {faults[0]}")
        return sorted(played)

    def _conclude_limits(self, probe: LegacyProbe, measured: Measured) -> None:
        findings, usual = self._findings, probe.settings.limits
        broken = {name for name in _LIMITS if findings.failed(name)}
        if findings.failed("stop"):
            broken.add("infinite")  # nothing would end it
        kept = [name for name in usual if name not in broken]
        gained = [name for name in _LIMITS if findings.passed(name) and name not in usual]
        if "limits" in probe.adapter.shipped_profile(probe.description.name):
            gained = []
        measured.needed["limits"] = kept + gained


def _conclude_stopping(findings: Findings, usual_ms: int, measured: Measured) -> None:
    if findings.failed("stop"):
        measured.needed["hears_stop"] = "never"
    elif findings.failed("stop-on-clock"):
        measured.needed["hears_stop"] = "unclocked" if findings.passed("stop") else "never"
    elif findings.passed("stop") and findings.passed("stop-on-clock"):
        measured.allowed["hears_stop"] = "always"
    lags = findings.stop_lags if findings.passed("stop") else []
    if findings.failed("stop") and findings.passed("movetime"):
        lags = findings.overruns
    if lags and median(lags) > max(_LEAST_LAG, usual_ms / 1000):
        measured.needed["stop_ms"] = stop_ms_for(median(lags))


async def _keeps_to_the_board(engine: LegacyProbe) -> None:
    history = walled_in(engine.rules)
    _, reports = await engine.quick_move(at=history)
    try:
        for move in (report.pv[0] for report in reports if report.pv):
            history.tip.play_move(move)
    except Illegal:
        raise Broken("it thought about another board") from None


async def _changes_the_board(engine: LegacyProbe) -> None:
    engine.rules = next(
        rules for rules in known_rules(engine.description.rules) if rules.size != engine.rules.size
    )
    await engine.new_game()
    await _keeps_to_the_board(engine)


async def _swaps_clocks(engine: LegacyProbe) -> None:
    await move_on_clocks(engine, own_is_short=False, opp_is_short=True)


async def _moves_without_roots(engine: SeiProbe) -> None:
    for position in (quiet, win_in_one):
        await engine.best(engine.search(position, limits={"movetime": 60}, roots=None))
