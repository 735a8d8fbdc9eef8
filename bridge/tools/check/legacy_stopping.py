"""The checks of what a dialect's engine hears while it searches."""

from statistics import median

import trio

from bridge.tools.check.legacy_probe import HOUR_MS, LONG_MS, SLACK, LegacyProbe
from bridge.tools.check.positions import quiet, win_in_one
from bridge.tools.check.probe import Ended
from bridge.tools.check.stopwatch import Stopwatch, stop_ms_for
from bridge.tools.check.verdicts import Broken, Check, Findings, Silent, Unknown, collect, require

CHECKS: list[Check[LegacyProbe]] = []
AFTER_LIMITS: list[Check[LegacyProbe]] = []  # their advice depends on what the engine does with time
check, later_check = collect(CHECKS), collect(AFTER_LIMITS)

_AT_ONCE = 0.05


async def _await_stopped(engine: LegacyProbe) -> None:
    seconds = 1.5 * engine.patience()
    answered = await engine.listen_fairly(engine.answer, seconds)
    if not answered:
        raise Broken(f"no move within {seconds:.0f} s of `{engine.commands.stop}`")
    engine.legal(answered)


async def _stop(engine: LegacyProbe) -> float:
    """Send `stop`, and give the engine's own time until the move."""
    watch = Stopwatch(engine.pid)
    engine.send(engine.commands.stop)
    await _await_stopped(engine)
    return watch.seconds()


async def _interrupt(engine: LegacyProbe, fields: dict[str, int]) -> None:
    """Stop a search, and see that without the `stop` it would have gone on."""
    engine.needs_command(engine.commands.stop)
    began = trio.current_time()
    await engine.keep_thinking(fields, 0.2)
    lag = await _stop(engine)
    took = trio.current_time() - began
    await engine.go(fields)
    if answered := await engine.listen_until(engine.answer, 1.5 * took, SLACK):
        engine.spent = True
        if answered.seconds < _AT_ONCE:  # it may only remember this position, so it gets another
            await engine.go(fields, at=quiet(engine.rules).leading_to(engine.legal(answered)))
            is_quick = await engine.listen(engine.answer, _AT_ONCE)
            require(not is_quick, f"after one `{engine.commands.stop}`, its later searches end at once")
        raise Unknown("it moves about as soon when it is not stopped")
    engine.findings.stop_lags += [lag, await _stop(engine)]


@check("must", workaround='hears_stop = "never"')
async def stop(engine: LegacyProbe) -> None:
    """stop: it ends the search with a move."""
    await _interrupt(engine, engine.fixed(LONG_MS))


@check("should", after="stop")
async def stop_promptly(engine: LegacyProbe) -> None:
    """stop: the move comes as soon as possible, taken here as 100 ms."""
    engine.needs_command(engine.commands.stop)
    lags = []
    for seconds in (0.1, 0.15, 0.2):
        await engine.keep_thinking(engine.fixed(LONG_MS), seconds)
        lags.append(await _stop(engine))
    if median(lags) > SLACK:
        fix = f"stop_ms = {stop_ms_for(median(lags))}"
        raise Broken(f"the move usually came after {1000 * median(lags):.0f} ms", fix)


@check("must", after="stop")
async def stop_at_once(engine: LegacyProbe) -> None:
    """stop: it is heard even if it comes together with `go`."""
    engine.needs_command(engine.commands.stop)
    for _ in range(3):
        await engine.go(engine.fixed(LONG_MS), engine.commands.stop)
        await _await_stopped(engine)


@check("must")
async def liveness(engine: LegacyProbe) -> None:
    """isready or ping: it is answered during a search, which goes on."""
    commands = engine.commands
    question, reply = (commands.ping, "pong") if commands.ping else (commands.sync, "sync_done")
    engine.needs_command(question)
    await engine.keep_thinking(engine.fixed(LONG_MS), 0.1)
    engine.send(question)
    message = await engine.listen_fairly(engine.message(reply, "best"), engine.patience())
    if not message:
        raise Broken(f"`{question}` was not answered within {engine.patience():.0f} s")
    if message.kind != reply:
        if engine.findings.verdicts.get("stop") == "unknown":
            raise Unknown("its searches end too soon by themselves")
        raise Broken(f"the search ended before `{question}` was answered")
    await engine.abandon()


@check("must", after="stop", workaround='leave "infinite" out of `limits`')
async def infinite(engine: LegacyProbe) -> None:
    """go infinite: the search goes on until `stop`."""
    engine.needs_field("infinite")
    await engine.go({"infinite": 1})
    require(not await engine.listen_fairly(engine.answer, 0.5), "it answered unasked")
    await _stop(engine)


@check("must", after="stop")
async def infinite_holds(engine: LegacyProbe) -> None:
    """go infinite: there is no move before `stop`, even with a mate found."""
    engine.needs_field("infinite")
    await engine.go({"infinite": 1}, at=win_in_one(engine.rules))
    require(not await engine.listen_fairly(engine.answer, 0.5), "it answered unasked")
    await _stop(engine)


@later_check("must", after="stop", workaround='hears_stop = "unclocked"')
async def stop_on_clock(engine: LegacyProbe) -> None:
    """stop: it is heard in a search with clocks too."""
    engine.needs_clocks()
    try:
        await _interrupt(engine, engine.clocks(HOUR_MS, HOUR_MS))
    except Broken as fault:
        if engine.findings.verdicts.get("stop") == "unknown":  # so it has never been seen to hear one
            fault.fix = 'hears_stop = "never"'
        raise


@later_check("must")
async def stop_when_idle(engine: LegacyProbe) -> None:
    """stop: without a search, it is ignored."""
    engine.needs_command(engine.commands.stop)
    engine.send(engine.commands.stop)
    try:
        answered = await engine.listen_fairly(engine.answer, SLACK)
        await engine.quick_move()
    except (Ended, Silent) as fault:
        if not _only_stop_ends_it_in_time(engine.findings):
            fault.fix = engine.findings.suggest("idle_stop", False)
        raise
    require(not answered, "it answered with a move")


def _only_stop_ends_it_in_time(findings: Findings) -> bool:
    """Such an engine cannot be given a time that needs no `stop`."""
    if findings.failed("stop") or findings.passed("movetime"):
        return False
    return findings.failed("movetime") or findings.needed.get("clocks") == "none"
