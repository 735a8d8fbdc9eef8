"""Running checks one by one, each on a process that is fit for it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from functools import partial
from typing import Any

import trio

from bridge.log import Log
from bridge.settings.adapter import Adapter
from bridge.tools.check.legacy_probe import LegacyProbe
from bridge.tools.check.probe import Probe
from bridge.tools.check.sei_probe import SeiProbe
from bridge.tools.check.verdicts import Broken, Check, Findings, Inapplicable, Late, Outcome, Unknown


class Lab:
    """Owns the engine's processes. One serves the next check only if it came through the last unharmed."""

    def __init__(self, adapter: Adapter, log: Log, findings: Findings, nursery: trio.Nursery) -> None:
        self.probe: Probe | None = None
        kind = LegacyProbe if adapter.engine_table else SeiProbe
        self._start = partial(kind, adapter, log, findings, nursery)
        self._findings = findings
        self._opens: bool | None = None  # whether the first attempt to open the engine worked

    async def run(self, check: Check[Any]) -> Outcome:
        result = Outcome(check.name, check.level, check.clause, "pass")
        try:
            if check.after and self._findings.failed(check.after):
                raise Inapplicable(f"it failed `{check.after}`")
            if check.stage == "open" and self._opens is False:
                raise Inapplicable("it cannot be brought to search")
            try:
                result.workaround = await self._attempt(check)
            except Late:
                self.close()
                result.workaround = await self._attempt(check)
        except Inapplicable as reason:
            result.status, result.observed = "skip", str(reason)
        except Unknown as reason:
            result.status, result.observed, result.workaround = "unknown", str(reason), reason.fix
        except Broken as fault:
            assert self.probe
            result.status, result.observed = "fail", str(fault)
            result.workaround = fault.fix or check.workaround
            result.exchange = list(self.probe.exchange)
            self.close()
        self._findings.verdicts[check.name] = result.status
        return result

    async def _attempt(self, check: Check[Any]) -> str | None:
        if self.probe and (self.probe.spent or self.probe.searching or check.stage == "new"):
            self.close()
        probe = self.probe = self.probe or self._start()
        if check.stage != "new" and not probe.greeted:
            await probe.greet()
        if check.stage == "open":
            if not probe.opened:
                self._opens = bool(self._opens)
                await probe.open()
                self._opens = True
            probe.exchange.clear()
        return await check.run(probe)

    def close(self) -> None:
        if self.probe:
            self.probe.child.end(grace_ms=0)
            self.probe = None


@asynccontextmanager
async def open_lab(adapter: Adapter, log: Log, findings: Findings) -> AsyncIterator[Lab]:
    async with trio.open_nursery() as nursery:
        with closing(Lab(adapter, log, findings, nursery)) as lab:
            yield lab
