"""Finding out which protocol an engine speaks."""

import argparse
import shlex
from contextlib import closing

import trio

from bridge.cli.flags import adapter_of, flags_of
from bridge.errors import FLUSH_HINT, EngineError, quoted
from bridge.legacy.lines.table import SEI
from bridge.log import Log
from bridge.settings.adapter import Adapter
from bridge.shell.logs import log_of
from bridge.tools.check.lab import open_lab
from bridge.tools.check.probe import Probe
from bridge.tools.check.verdicts import Check, Findings, Outcome

# For an engine that speaks several, the first of these.
PROTOCOLS = ("uci", "tei", "tinue", "usi", "ucci", SEI)
_RIVALS = 0.7  # the least time that the others get once one has been answered
_GREETING: Check[Probe] = Check(lambda engine: engine.greet(), stage="new")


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
    faults: dict[str, Outcome] = {}
    began = trio.current_time()

    async def greet(protocol: str) -> None:
        async with open_lab(adapters[protocol], log, Findings()) as lab:
            result = await lab.run(_GREETING)
            if result.status != "pass":
                faults[protocol] = result
                return
            spoken.append(protocol)
            now, scope = trio.current_time(), greetings.cancel_scope
            rivals = 0 if protocol == PROTOCOLS[0] else _RIVALS + (now - began) / 2
            scope.deadline = min(scope.deadline, now + rivals)

    async with trio.open_nursery() as greetings:
        for protocol in adapters:
            greetings.start_soon(greet, protocol)
    if spoken:
        return min(spoken, key=PROTOCOLS.index)

    first = PROTOCOLS[0]
    command = shlex.join(adapters[first].command)
    for protocol in PROTOCOLS:
        if FLUSH_HINT in (observed := faults[protocol].observed or ""):
            raise EngineError(f"`{command}` speaks {protocol}, but {observed}")
    message = f"`{command}` answers none of {', '.join(PROTOCOLS)}. To `{first}`: {faults[first].observed}"
    if said := [line[2:] for line in faults[first].exchange if line.startswith("<")]:
        message += f"; its last line was {quoted(said[-1])}"
    fixes = (fault.workaround for fault in faults.values() if fault.workaround)
    raise EngineError(message + slow_hint(next(fixes, None)))


def slow_hint(fix: str | None) -> str:
    """The end of a message about an engine that may only need more time."""
    return f". If it is slow to start, add --set {fix.replace(' ', '')}" if fix else ""
