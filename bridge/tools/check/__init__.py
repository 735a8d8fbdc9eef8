"""`sei-bridge check`: a conformance test of an engine, spoken to directly."""

import argparse
import shutil
import sys
import textwrap
from contextlib import closing

import msgspec

from bridge.errors import printable
from bridge.flags import adapter_of, flags_of, log_of
from bridge.settings.adapter import Adapter
from bridge.shell.relay import run_tool
from bridge.tools.check.examine import Examination, detect
from bridge.tools.check.probe import Result


async def adapter_detected(args: argparse.Namespace) -> Adapter:
    if args.adapter or "engine" in flags_of(args):
        return adapter_of(args)
    with closing(log_of(adapter_of(args, engine="sei").settings)) as log:
        return adapter_of(args, engine=await detect(lambda protocol: adapter_of(args, engine=protocol), log))


def main(args: argparse.Namespace) -> int:
    results: list[Result] = []
    out = sys.stderr if args.json else sys.stdout
    width = shutil.get_terminal_size((120, 24)).columns

    def say(text: str, indent: int = 0, hanging: int = 0) -> None:
        margins = {"initial_indent": " " * indent, "subsequent_indent": " " * (indent + hanging)}
        print(textwrap.fill(printable(text), max(width, 30), **margins), file=out, flush=True)  # type: ignore[arg-type]

    async def check() -> int:
        adapter = await adapter_detected(args)
        with closing(log_of(adapter.settings)) as log:
            examination = Examination(adapter, log)
            checks = examination.checks(only=args.only)

            def report(result: Result) -> None:
                results.append(result)
                row = f"{len(results):2}/{len(checks)}  {_verdict(result):4}  {result.name:17}"
                room = width - len(row) - 1
                remark = printable(result.observed or result.clause)
                remark = remark if len(remark) <= room else remark[: room - 3] + "..." if room > 12 else ""
                print(f"{row} {remark}".rstrip(), file=out, flush=True)

            say(f"Checking {' '.join(adapter.command)} as {adapter.protocol}")
            await examination.run(checks, report)
        verdicts = [_verdict(result) for result in results]
        if args.json:
            summary = {
                "command": adapter.command,
                "protocol": adapter.protocol,
                "conforms": "FAIL" not in verdicts,
            }
            print(msgspec.json.format(msgspec.json.encode({**summary, "checks": results})).decode())
        for result in results:
            if result.status == "fail" and not args.json:
                say("")
                say(f"{_verdict(result)} {result.name}: {result.observed}", hanging=2)
                say(f"{result.level.upper()}: {result.clause}", 2, 2)
                for line in result.exchange:
                    say(line, 4, 2)
                if result.workaround:
                    say(f"In an adapter: {result.workaround}", 2, 2)
        say("")
        counts = [verdicts.count(verdict) for verdict in ("ok", "FAIL", "warn", "skip")]
        say("{} passed, {} broke a MUST, {} broke a SHOULD, {} did not apply".format(*counts))
        return int("FAIL" in verdicts)

    return run_tool(check)


def _verdict(result: Result) -> str:
    return {"pass": "ok", "skip": "skip", "fail": "FAIL" if result.level == "must" else "warn"}[result.status]
