"""`sei-bridge check`: a conformance test of an engine, spoken to directly."""

import argparse
import json
from collections import Counter
from contextlib import closing

import msgspec
import trio

from bridge.books.survey import describe_book
from bridge.cli.flags import engine_of
from bridge.shell.logs import log_of
from bridge.shell.relay import run_tool
from bridge.tools.check.catalogue import checks_for
from bridge.tools.check.detect import adapter_detected
from bridge.tools.check.lab import open_lab
from bridge.tools.check.verdicts import Findings, Outcome
from bridge.tools.terminal import BAD, DOUBTFUL, FAINT, GOOD, Commentary, Part, Terminal, styled, write_stdout

# Each verdict's words in the totals, and its style.
_VERDICTS = {
    "ok": ("passed", GOOD),
    "FAIL": ("broke a MUST", BAD),
    "warn": ("broke a SHOULD", DOUBTFUL),
    "?": ("could not be told", "cyan"),
    "skip": ("did not apply", FAINT),
}


def _verdict(result: Outcome) -> str:
    if result.status == "fail":
        return "FAIL" if result.level == "must" else "warn"
    return {"pass": "ok", "unknown": "?", "skip": "skip"}[result.status]


class Sheet:
    """The results, as they are shown to a person."""

    def __init__(self, terminal: Terminal, expected: int) -> None:
        self.results: list[Outcome] = []
        self._terminal, self._expected = terminal, expected

    def add(self, result: Outcome) -> None:
        self.results.append(result)
        verdict = _verdict(result)
        count = f"{len(self.results):2}/{self._expected} "
        head = styled((count, FAINT), (f"{verdict:4} ", _VERDICTS[verdict][1]), f"{result.name:17} ")
        remark = result.observed or result.clause
        if result.status == "unknown":
            remark = f"cannot tell: {remark}"
        self._terminal.say((remark, FAINT if verdict in ("ok", "skip") else ""), head=head)

    def findings(self) -> None:
        terminal = self._terminal
        for result in self.results:
            verdict, fix = _verdict(result), (result.workaround or "", "bold")
            if result.status == "fail":
                terminal.say()
                head = styled((f"{verdict} ", _VERDICTS[verdict][1]))
                terminal.say((result.name, "bold"), f": {result.observed}", head=head)
                terminal.indented(2, f"{result.level.upper()}: {result.clause}")
                for line in result.exchange:
                    terminal.say((line[2:], FAINT), head=styled((f"    {line[:2]}", FAINT)))
                if result.workaround:
                    terminal.indented(2, "In an adapter: ", fix)
            elif result.workaround:
                terminal.say()
                terminal.say(f"After `{result.name}`, its adapter needs: ", fix)

    def totals(self) -> None:
        counts = Counter(map(_verdict, self.results))
        parts: list[Part] = []
        for verdict, (words, style) in _VERDICTS.items():
            if counts[verdict]:
                parts += ", ", (f"{counts[verdict]} {words}", style)
        self._terminal.say()
        self._terminal.say(*parts[1:])


def main(args: argparse.Namespace) -> int:
    engine, terminal = engine_of(args), Commentary() if args.json else Terminal()

    async def examine() -> int:
        adapter = await adapter_detected(engine)
        with closing(log_of(adapter.settings)) as log:
            checks = checks_for(adapter.engine_table, args.only)
            sheet = Sheet(terminal, len(checks))
            terminal.say((f"Checking {' '.join(adapter.command)} as {adapter.protocol}", "bold"))
            # In a thread, so that Ctrl-C is heard while a large book is read.
            for line in await trio.to_thread.run_sync(describe_book, adapter, abandon_on_cancel=True):
                terminal.say(line)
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
