"""What `init` measures, and the settings that follow from it.

A setting that restricts an engine needs a fault that was seen. Where nothing can be told, nothing is set.
"""

import textwrap
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

from msgspec import Struct, field

from bridge.errors import EngineError
from bridge.games import known_rules
from bridge.model import Description
from bridge.tools.check.examine import Examination, slow_hint
from bridge.tools.check.legacy_limits import move_on_clocks, try_movetime
from bridge.tools.check.legacy_probe import LegacyProbe
from bridge.tools.check.positions import quiet, walled_in, win_in_one
from bridge.tools.check.probe import SLOW_START
from bridge.tools.check.sei_probe import SeiProbe
from bridge.tools.check.verdicts import Findings, Outcome, require

_LIMITS = ("depth", "nodes", "mate", "togo", "infinite")
_CHECKS = (
    *("ready", "legality", "scores", "position", "takeback", "roots", "stop", "stop-on-clock"),
    *("movetime", "movetime-promptly", "clock", "clock-and-limit", "ponder"),
)
_ESSENTIAL = ("handshake", "ready", "legality")
_MAX_SHOWN = 160  # of what was observed, which may hold a whole backtrace
_LEAST_LAG = 0.05  # below this, a measured lag is mostly noise


class Measured(Struct):
    """Settings for one engine, by how much they count."""

    description: Description
    needed: dict[str, Any] = field(default_factory=dict)  # these go before a shipped profile
    allowed: dict[str, Any] = field(default_factory=dict)  # a profile may know of a fault that we missed
    guessed: dict[str, Any] = field(default_factory=dict)  # for a person to judge


def _outcome(result: Outcome) -> str:
    if result.status == "pass":
        return "works"
    opening = {"fail": "no", "unknown": "cannot tell", "skip": "not tried"}[result.status]
    return f"{opening} ({textwrap.shorten(result.observed or '', _MAX_SHOWN, placeholder=' ...')})"


class Survey:
    """One engine's examination for `init`. Each outcome is told as it is found."""

    def __init__(self, examination: Examination, tell: Callable[[str], None]) -> None:
        self._examination, self._tell = examination, tell
        self._findings = examination.findings

    async def measure(self) -> Measured:
        await self._run("handshake")
        probe = self._examination.greeted
        assert probe
        measured = Measured(probe.description)
        if isinstance(probe, LegacyProbe):
            await self._measure_legacy(probe, measured)
        elif probe.description.roots:
            await self._measure_roots(measured)
        if handshake_ms := probe.handshake_ms_needed():
            measured.needed["handshake_ms"] = handshake_ms
        return measured

    def _show(self, subject: str, result: Outcome) -> Outcome:
        self._tell(f"  {subject}: {_outcome(result)}")
        return result

    async def _run(self, *names: str) -> None:
        def report(result: Outcome) -> None:
            self._show(result.name, result)
            if result.status == "fail" and result.name in _ESSENTIAL:
                fix = result.workaround
                if fix == SLOW_START and (result.observed or "").startswith("it ended"):
                    fix = None
                raise EngineError(f"the engine cannot be used: {result.observed}{slow_hint(fix)}")

        await self._examination.run(self._examination.checks(only=names), report)

    async def _measure_roots(self, measured: Measured) -> None:
        """An SEI engine with no rules library needs every legal move."""
        result = await self._examination.attempt(_moves_without_roots)
        if self._show("moves without roots", result).status == "fail":
            await self._run("legality")
            measured.needed["send_roots"] = True

    async def _measure_legacy(self, probe: LegacyProbe, measured: Measured) -> None:
        findings, needed, allowed = self._findings, measured.needed, measured.allowed
        if sizes := await self._sizes(probe):
            needed["sizes"] = sizes
            self._examination.adapter = self._examination.adapter.with_settings(sizes=sizes)
            if len(sizes) > 1 and await self._is_fixed_to_its_first_board():
                needed["restart_to_change"] = True
        # Where a bare `go` is no infinite search, that is only an extension for hosts.
        limits = [name for name in _LIMITS if name != "infinite" or probe.table.go.bare == "infinite"]
        await self._run(*_CHECKS, *limits)

        for check, key, if_it_works in (
            ("position", "positions", True),
            ("takeback", "new_game_on_jump", False),
            ("roots", "roots", True),
            ("clock-and-limit", "one_limit", False),
            ("ponder", "ponders", True),
        ):
            if findings.failed(check):
                needed[key] = not if_it_works
            elif findings.passed(check):
                allowed[key] = if_it_works
        self._conclude_limits(probe, measured)
        _conclude_stopping(findings, probe.settings.stop_ms, measured)
        if findings.failed("clock") and (clocks := await self._misread_clocks()):
            needed["clocks"] = clocks
        if probe.table.go.byoyomi and probe.table.go.movetime:
            result = self._show("movetime without byoyomi", await self._examination.attempt(_plain_movetime))
            if result.status == "pass":
                allowed["movetime"] = True
            elif result.status == "fail":
                needed["movetime"] = False
        if scale := findings.score_scale:
            # Fractions can only be of whole pieces, but the unit of a huge score is anyone's guess.
            (needed if scale > 1 else measured.guessed)["score_scale"] = scale
            self._tell(f"  Its scores are on another scale: see `score_scale = {scale:g}` in the adapter.")

    async def _sizes(self, probe: LegacyProbe) -> list[int] | None:
        """The board sizes of an engine that does not list them. It may say `readyok` to any."""
        every = probe.rules.game.sizes
        if not every or probe.handshake.declared.boards or "sizes" in probe.adapter.given:
            return None
        played = []
        # The likeliest is first, since the engine's pace there says how long to wait on the others.
        for size in sorted(every, key=lambda size: size != probe.rules.size):
            result = await self._examination.attempt(_keeps_to_the_board, sizes=[size])
            if self._show(f"size {size}", result).status == "pass":
                played.append(size)
        if not played:
            raise EngineError("the engine cannot be used: it made no legal move on any board size")
        return sorted(played)

    async def _is_fixed_to_its_first_board(self) -> bool:
        result = await self._examination.attempt(_changes_the_board, restart_to_change=False)
        return self._show("a change of board", result).status == "fail"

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

    async def _misread_clocks(self) -> str | None:
        """How to give clocks to an engine that overran its own, if another way helps."""
        for clocks, own_is_short in (("swapped", False), ("mirrored", True)):
            result = await self._examination.attempt(partial(_moves_on_clocks, own_is_short))
            if self._show(f"{clocks} clocks", result).status == "pass":
                return clocks
        return None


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
        measured.needed["stop_ms"] = round(round(1500 * median(lags), -1))


async def _keeps_to_the_board(engine: LegacyProbe) -> None:
    history = walled_in(engine.rules)
    _, reports = await engine.quick_move(history)
    legal = history.tip.legal().values()
    for report in reports:
        require(not report.pv or report.pv[0].rstrip("*") in legal, "it thought about another board")


async def _changes_the_board(engine: LegacyProbe) -> None:
    engine.rules = next(
        rules for rules in known_rules(engine.description.rules) if rules.size != engine.rules.size
    )
    await engine.new_game()
    await _keeps_to_the_board(engine)


async def _plain_movetime(engine: LegacyProbe) -> None:
    await try_movetime(engine, lambda ms: {"movetime": ms})


async def _moves_on_clocks(own_is_short: bool, engine: LegacyProbe) -> None:
    await move_on_clocks(engine, own_is_short, opp_is_short=True)


async def _moves_without_roots(engine: SeiProbe) -> None:
    for position in (quiet, win_in_one):
        await engine.best(engine.search(position, limits={"movetime": 60}, roots=None))
