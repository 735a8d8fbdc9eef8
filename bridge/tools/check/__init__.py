"""`sei-bridge check`: a conformance test of an engine, spoken to directly."""

import argparse
import json
import shutil
import textwrap
from collections.abc import Callable
from contextlib import closing
from functools import partial

import msgspec

from bridge.errors import printable
from bridge.shell.logs import log_of
from bridge.shell.relay import run_tool
from bridge.tools.check.catalogue import checks_for
from bridge.tools.check.detect import adapter_detected
from bridge.tools.check.lab import open_lab
from bridge.tools.check.output import progress, write_stdout
from bridge.tools.check.verdicts import Findings, Outcome

_TOTALS = {
    "ok": "passed",
    "FAIL": "broke a MUST",
    "warn": "broke a SHOULD",
    "?": "could not be told",
    "skip": "did not apply",
}


def _verdict(result: Outcome) -> str:
    if result.status == "fail":
        return "FAIL" if result.level == "must" else "warn"
    return {"pass": "ok", "unknown": "?", "skip": "skip"}[result.status]


class Sheet:
    """The results, as they are shown to a person."""

    def __init__(self, write: Callable[[str], None], expected: int) -> None:
        self.results: list[Outcome] = []
        self._write, self._expected = write, expected
        self._width = max(shutil.get_terminal_size((120, 24)).columns, 30)

    def paragraph(self, text: str, indent: int = 0) -> None:
        first, rest = " " * indent, " " * (indent + 2)
        for line in textwrap.wrap(printable(text), self._width, initial_indent=first, subsequent_indent=rest):
            self._write(line)

    def add(self, result: Outcome) -> None:
        self.results.append(result)
        row = f"{len(self.results):2}/{self._expected}  {_verdict(result):4}  {result.name:17}"
        remark = printable(result.observed or result.clause)
        if result.status == "unknown":
            remark = f"cannot tell: {remark}"
        room = self._width - len(row) - 1
        if len(remark) > room:
            remark = remark[: room - 3] + "..." if room > 12 else ""
        self._write(f"{row} {remark}".rstrip())

    def findings(self) -> None:
        for result in self.results:
            if result.status == "fail":
                self._write("")
                self.paragraph(f"{_verdict(result)} {result.name}: {result.observed}")
                self.paragraph(f"{result.level.upper()}: {result.clause}", 2)
                for line in result.exchange:
                    self.paragraph(line, 4)
                if result.workaround:
                    self.paragraph(f"In an adapter: {result.workaround}", 2)
            elif result.workaround:
                self._write("")
                self.paragraph(f"After `{result.name}`, its adapter needs: {result.workaround}")

    def totals(self) -> None:
        verdicts = [_verdict(result) for result in self.results]
        self._write("")
        self.paragraph(", ".join(f"{verdicts.count(verdict)} {words}" for verdict, words in _TOTALS.items()))


def main(args: argparse.Namespace) -> int:
    async def examine() -> int:
        adapter = await adapter_detected(args)
        with closing(log_of(adapter.settings)) as log:
            checks = checks_for(adapter.engine_table, args.only)
            sheet = Sheet(progress if args.json else partial(print, flush=True), len(checks))
            sheet.paragraph(f"Checking {' '.join(adapter.command)} as {adapter.protocol}")
            async with open_lab(adapter, log, Findings()) as lab:
                for check in checks:
                    sheet.add(result := await lab.run(check))
                    if check.essential and result.status == "fail":
                        break
        conforms = all(_verdict(result) != "FAIL" for result in sheet.results)
        if args.json:
            summary = {"command": adapter.command, "protocol": adapter.protocol, "conforms": conforms}
            results = [msgspec.structs.asdict(result) for result in sheet.results]
            write_stdout(json.dumps({**summary, "checks": results}, indent=2).encode() + b"\n")
        else:
            sheet.findings()
        sheet.totals()
        return 0 if conforms else 1

    return run_tool(examine)
