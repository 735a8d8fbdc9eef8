"""Finding out which protocols an engine speaks, by greeting it in each, in a process of its own."""

import shlex
from contextlib import closing
from math import inf

import trio

from bridge.cli.flags import NamedEngine
from bridge.errors import FLUSH_HINT, EngineError, quoted
from bridge.legacy.lines.table import SEI
from bridge.log import Log
from bridge.session import dialect_of
from bridge.settings.adapter import Adapter
from bridge.shell.first_line import FirstLine
from bridge.shell.logs import log_of
from bridge.tools.check.lab import open_lab
from bridge.tools.check.probe import Probe
from bridge.tools.check.verdicts import Check, Findings, Outcome

# For an engine that speaks several, the first of these.
PROTOCOLS = ("uci", "tei", "tinue", "usi", "ucci", SEI)
_RIVALS = 0.7  # the least time that the others get once one has been answered
_HEAD_START = 0.3  # for the likeliest protocol, so that most engines are not started six times
_SILENT_CALLER = 1  # seconds; one who gives a launcher arguments may be no host, and never speak
_GREETING: Check[Probe] = Check(lambda engine: engine.say_hello(), stage="new")


async def adapter_detected(engine: NamedEngine, likeliest: str = PROTOCOLS[0]) -> Adapter:
    """The engine's adapter, with its protocol found out if none is named."""
    if engine.has_protocol:
        return engine.adapter()
    with closing(log_of(engine.provisional_adapter().settings)) as log:
        return engine.adapter((await protocols_of(engine, log, likeliest))[0])


async def adapter_for_host(engine: NamedEngine, extra: list[str], log: Log, first: FirstLine) -> Adapter:
    """For `run`: the host's own dialect is tried first, since nothing is then lost in translation.

    The `extra` arguments of a launcher are left out of the trials, since they may be a job such as `bench`.
    """
    known = engine.provisional_adapter()
    known.find_program()  # this need not wait for the host
    hosts = known.host_table
    if not known.settings.host:
        with trio.move_on_after(_SILENT_CALLER if extra else inf):
            await first.is_over.wait()
        hosts = dialect_of(bytes(first.data), None)
    is_sei = known.settings.host == SEI or first.data.lstrip().startswith(b"{")
    likeliest = hosts.extends if hosts else SEI if is_sei else None
    protocol = (await protocols_of(engine, log, likeliest if likeliest in PROTOCOLS else PROTOCOLS[0]))[0]
    log.info(f"the engine speaks {protocol}; with --engine {protocol} it would start sooner")
    adapter = engine.adapter(protocol)
    adapter.command += extra
    return adapter


async def protocols_of(
    engine: NamedEngine, log: Log, likeliest: str = PROTOCOLS[0], wants_all: bool = False
) -> list[str]:
    """Those that it answers, the best first. Unless the caller `wants_all`, the `likeliest` is enough."""
    order = [likeliest, *(protocol for protocol in PROTOCOLS if protocol != likeliest)]
    adapters = {protocol: engine.adapter(protocol) for protocol in order}
    results: dict[str, Outcome] = {}
    began, others_may_start = trio.current_time(), trio.Event()

    async def greet(protocol: str) -> None:
        async with open_lab(adapters[protocol], log, Findings()) as lab:
            results[protocol] = await lab.run(_GREETING)
            if results[protocol].status == "pass":
                now, scope = trio.current_time(), greetings.cancel_scope
                is_settled = protocol == likeliest and not wants_all
                scope.deadline = min(
                    scope.deadline, -inf if is_settled else now + _RIVALS + (now - began) / 2
                )
        others_may_start.set()

    async with trio.open_nursery() as greetings:
        greetings.start_soon(greet, likeliest)
        with trio.move_on_after(0 if wants_all else _HEAD_START):
            await others_may_start.wait()
        await trio.lowlevel.checkpoint()  # no more are started if that one has settled it
        for protocol in order[1:]:
            greetings.start_soon(greet, protocol)
    if spoken := [name for name in order if name in results and results[name].status == "pass"]:
        return spoken
    raise EngineError(_why_none(shlex.join(adapters[likeliest].command), results, likeliest))


def _why_none(command: str, faults: dict[str, Outcome], likeliest: str) -> str:
    for protocol in PROTOCOLS:
        if FLUSH_HINT in (observed := faults[protocol].observed or ""):
            return f"`{command}` speaks {protocol}, but {observed}"
    fault = faults[likeliest]
    message = f"`{command}` answers none of {', '.join(PROTOCOLS)}. To `{likeliest}`: {fault.observed}"
    if said := [line[2:] for line in fault.exchange if line.startswith("<")]:
        message += f"; its last line was {quoted(said[-1])}"
    fixes = (fault.workaround for fault in faults.values() if fault.workaround)
    return message + slow_hint(next(fixes, None))


def slow_hint(fix: str | None) -> str:
    """The end of a message about an engine that may only need more time."""
    return f". If it is slow to start, add --set {fix.replace(' ', '')}" if fix else ""
