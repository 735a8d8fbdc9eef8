"""Finding out what an engine speaks and plays, and putting it through the checks."""

import shlex
from collections.abc import Awaitable, Callable, Collection
from functools import partial
from typing import Any

import trio
from msgspec.structs import replace

from bridge.errors import ConfigError, EngineError, nearest
from bridge.games import game_named
from bridge.log import Log
from bridge.settings.adapter import Adapter
from bridge.settings.table import SEI
from bridge.tools.check import legacy, sei
from bridge.tools.check.legacy_probe import Findings, LegacyProbe
from bridge.tools.check.positions import walled_in
from bridge.tools.check.probe import Broken, Check, Lab, Probe, Result, open_lab
from bridge.tools.check.sei_probe import SeiProbe

# For an engine that speaks several, the first of these.
PROTOCOLS = ("uci", "tei", "tinue", "usi", SEI)
_RIVALS = 0.7  # seconds that the others get once one has been answered


def _probe(adapter: Adapter, log: Log, findings: Findings, nursery: trio.Nursery) -> Probe:
    return (
        LegacyProbe(adapter, nursery, log, findings)
        if adapter.engine_table
        else SeiProbe(adapter, nursery, log)
    )


async def detect(adapter_for: Callable[[str], Adapter], log: Log) -> str:
    """Greet the engine in every protocol at once, each in a process of its own."""
    adapters = {protocol: adapter_for(protocol) for protocol in PROTOCOLS}
    spoken: list[str] = []
    failures: dict[str, str] = {}

    async def greet(protocol: str, adapter: Adapter) -> None:
        probe = _probe(adapter, log, Findings(), processes)
        try:
            await (probe.greet() if isinstance(probe, LegacyProbe) else probe.open())
            spoken.append(protocol)
            scope = greetings.cancel_scope
            scope.deadline = min(scope.deadline, trio.current_time() + _RIVALS * (protocol != PROTOCOLS[0]))
        except Broken as fault:
            failures[protocol] = (
                f"{fault}; its last line was {probe.exchange[-1][2:]!r}"
                if probe.exchange[-1][0] == "<"
                else str(fault)
            )
        finally:
            probe.child.end(grace_ms=0)

    async with trio.open_nursery() as processes, trio.open_nursery() as greetings:
        for protocol, adapter in adapters.items():
            greetings.start_soon(greet, protocol, adapter)
    if not spoken:
        first = PROTOCOLS[0]
        raise EngineError(
            f"`{shlex.join(adapters[first].command)}` answers none of {', '.join(PROTOCOLS)}. "
            f"To `{first}`: {failures[first]}"
        )
    return min(spoken, key=PROTOCOLS.index)


class Examination:
    def __init__(self, adapter: Adapter, log: Log) -> None:
        self.adapter, self._log = adapter, log
        self.findings = Findings()
        self.greeted: Probe | None = None

    def checks(self, only: Collection[str] = ()) -> list[Check[Any]]:
        table = self.adapter.engine_table
        every: list[Check[Any]] = list(legacy.CHECKS if table else sei.CHECKS)
        levels = table.checks if table else {}
        for name in (*only, *levels):
            if name not in (names := [check.name for check in every]):
                raise ConfigError(f"there is no check {name!r}; {nearest(name, names)}")
        return [
            replace(check, level="should") if check.name in levels else check
            for check in every
            if (check.name in only if only else levels.get(check.name) != "extension")
        ]

    async def run(self, checks: list[Check[Any]], report: Callable[[Result], None]) -> None:
        lab: Lab[Any]
        async with open_lab(partial(_probe, self.adapter, self._log, self.findings)) as lab:
            for check in checks:
                report(result := await lab.run(check))
                if check.name == "handshake":
                    if result.status == "fail":
                        return  # nothing else could be tried
                    self.greeted = lab.probe

    async def plays(self, size: int) -> bool:
        """A Tak engine cannot be asked for its sizes, and may say `readyok` to one that it does not play."""

        async def try_size(probe: LegacyProbe) -> None:
            history = walled_in(probe.rules)
            _, reports = await probe.quick_move(history)
            legal = history.tip.legal().values()
            if any(report.pv and report.pv[0].rstrip("*") not in legal for report in reports):
                raise Broken

        return await self._passes(try_size, self.adapter.with_settings(sizes=[size]))

    async def takes_swapped_clocks(self) -> bool:
        return await self._passes(partial(legacy.move_on_clocks, own=3_600_000, opp=1000), self.adapter)

    async def _passes(self, run: Callable[[LegacyProbe], Awaitable[None]], adapter: Adapter) -> bool:
        async with open_lab(partial(LegacyProbe, adapter, log=self._log, findings=self.findings)) as lab:
            return (await lab.run(Check("", "must", "", run))).status == "pass"

    def sizes(self) -> tuple[int, ...]:
        table = self.adapter.engine_table
        return game_named(table.game).sizes if table else ()

    def settle_on(self, sizes: list[int]) -> None:
        self.adapter = self.adapter.with_settings(sizes=sizes)
