"""Finding out what an engine speaks, and putting it through the checks."""

import argparse
import shlex
from collections.abc import Callable, Collection
from contextlib import closing
from functools import partial
from typing import Any

import trio
from msgspec.structs import replace

from bridge.errors import ConfigError, EngineError, nearest, quoted
from bridge.flags import adapter_of, flags_of, log_of
from bridge.legacy.lines.table import SEI
from bridge.log import Log
from bridge.settings.adapter import Adapter
from bridge.tools.check import legacy_basics, legacy_limits, legacy_stopping, sei
from bridge.tools.check.lab import Lab, open_lab
from bridge.tools.check.legacy_probe import LegacyProbe
from bridge.tools.check.probe import SLOW_START, Probe
from bridge.tools.check.sei_probe import SeiProbe
from bridge.tools.check.verdicts import Broken, Check, Findings, Outcome, Run, Silent

LEGACY_CHECKS = [
    *legacy_basics.OPENING,
    *legacy_stopping.CHECKS,
    *legacy_limits.CHECKS,
    *legacy_basics.CLOSING,
]
# For an engine that speaks several, the first of these.
PROTOCOLS = ("uci", "tei", "tinue", "usi", "ucci", SEI)
_RIVALS = 0.7  # the least time that the others get once one has been answered


def _probe(adapter: Adapter, log: Log, findings: Findings, nursery: trio.Nursery) -> Probe:
    if adapter.engine_table:
        return LegacyProbe(adapter, log, findings, nursery)
    return SeiProbe(adapter, log, findings, nursery)


async def adapter_detected(args: argparse.Namespace) -> Adapter:
    """The command line's adapter, with the engine's protocol found out if it is not given."""
    if args.adapter or "engine" in flags_of(args):
        return adapter_of(args)
    adapters = {protocol: adapter_of(args, engine=protocol) for protocol in PROTOCOLS}
    with closing(log_of(adapters[SEI].settings)) as log:
        return adapters[await _detect(adapters, log)]


async def _detect(adapters: dict[str, Adapter], log: Log) -> str:
    """Greet the engine in every protocol at once, each in a process of its own."""
    spoken: list[str] = []
    faults: dict[str, Broken] = {}
    last_lines: dict[str, str] = {}
    began = trio.current_time()

    async def greet(protocol: str) -> None:
        probe = _probe(adapters[protocol], log, Findings(), processes)
        try:
            await probe.greet()
            spoken.append(protocol)
            now, scope = trio.current_time(), greetings.cancel_scope
            rivals = 0 if protocol == PROTOCOLS[0] else _RIVALS + (now - began) / 2
            scope.deadline = min(scope.deadline, now + rivals)
        except Broken as fault:
            faults[protocol] = fault
            if probe.exchange[-1].startswith("<"):
                last_lines[protocol] = probe.exchange[-1][2:]
        finally:
            probe.child.end(grace_ms=0)

    async with trio.open_nursery() as processes, trio.open_nursery() as greetings:
        for protocol in adapters:
            greetings.start_soon(greet, protocol)
    if spoken:
        return min(spoken, key=PROTOCOLS.index)

    first = PROTOCOLS[0]
    command = shlex.join(adapters[first].command)
    message = f"`{command}` answers none of {', '.join(PROTOCOLS)}. To `{first}`: {faults[first]}"
    if first in last_lines:
        message += f"; its last line was {quoted(last_lines[first])}"
    fixes = [SLOW_START if isinstance(fault, Silent) else fault.fix for fault in faults.values()]
    raise EngineError(message + slow_hint(next(filter(None, fixes), None)))


def slow_hint(fix: str | None) -> str:
    """The end of a message about an engine that may only need more time."""
    return f". If it is slow to start, add --set {fix.replace(' ', '')}" if fix else ""


class Examination:
    """The checks of one engine, and what they have found so far."""

    def __init__(self, adapter: Adapter, log: Log) -> None:
        self.adapter, self._log = adapter, log
        self.findings = Findings()
        self.greeted: Probe | None = None  # the probe that passed `handshake`, for what it was told

    def checks(self, only: Collection[str] = ()) -> list[Check[Any]]:
        """The checks named, or else those of the engine's protocol, each at the level that it has there."""
        table = self.adapter.engine_table
        every: list[Check[Any]] = list(LEGACY_CHECKS if table else sei.CHECKS)
        levels = dict(table.checks) if table else {}
        names = [check.name for check in every]
        for name in (*only, *levels):
            if name not in names:
                raise ConfigError(f"there is no check {name!r}; {nearest(name, names)}")
        for check in every:
            if table and check.dialect not in (None, table.extends):
                levels.setdefault(check.name, "extension")
        wanted = only or [name for name in names if levels.get(name) != "extension"]
        return [
            replace(check, level="should") if check.name in levels else check
            for check in every
            if check.name in wanted
        ]

    async def run(self, checks: list[Check[Any]], report: Callable[[Outcome], None]) -> None:
        lab: Lab[Any]
        async with open_lab(partial(_probe, self.adapter, self._log, self.findings), self.findings) as lab:
            for check in checks:
                result = await lab.run(check)
                self.findings.verdicts[check.name] = result.status
                report(result)
                if check.essential and result.status == "fail":
                    return
                if check.name == "handshake":
                    self.greeted = lab.probe

    async def attempt(self, run: Run[Any], **settings: Any) -> Outcome:
        """Try something that is no rule of the protocol, in a process of its own with these settings."""
        start = partial(_probe, self.adapter.with_settings(**settings), self._log, self.findings)
        async with open_lab(start, self.findings) as lab:
            return await lab.run(Check("", "should", "", run))
