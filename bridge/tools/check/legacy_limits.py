"""The checks of what `go` may carry.

A search that ends proves nothing, since an engine that ignores a limit ends its searches too. So each
limit is tried tight and then loose, and it works only if the engine goes plainly further when it is loose.
"""

from collections.abc import Callable

from bridge.games.history import History
from bridge.model import Report
from bridge.tools.check.legacy_probe import HOUR_MS, LONG_MS, SLACK, Found, LegacyProbe
from bridge.tools.check.positions import missed_wins, quiet, win_in_one
from bridge.tools.check.probe import STILL_THINKING
from bridge.tools.check.stopwatch import Stopwatch, stop_ms_for
from bridge.tools.check.verdicts import Broken, Check, Inapplicable, Late, Silent, Unknown, collect, require

CHECKS: list[Check[LegacyProbe]] = []
check = collect(CHECKS)

_MOVETIME = 300
_CLOCK = 1000
_NOTICEABLE = 0.05  # seconds on every move, which a fast game cannot afford
_TIGHT = {"depth": 2, "nodes": 2000}
_LOOSE = {"depth": 40, "nodes": 2_000_000_000}
# Engines announce the next depth before they stop, and look at their node count only now and then.
_TOO_FAR = {"depth": 4, "nodes": 200_000}
_PLAINLY_LONGER = 0.4  # seconds, on top of twice the time


def _furthest(answered: Found, limit: str) -> int:
    return max((getattr(report, limit) or 0 for report in answered.reports), default=0)


async def _own_end(engine: LegacyProbe) -> Found | None:
    """The legal answer of a search that should soon end by itself, or None if it is still thinking."""
    try:
        answered = await engine.listen_while_alive(engine.answer, engine.patience(), 2 * engine.patience())
    except Silent as fault:
        # It may be thinking where we cannot see, such as on another machine.
        if await engine.abandon():
            return None
        raise Broken(f"no move, and {fault}") from None
    if answered:
        engine.legal(answered)
    return answered


async def _limited(engine: LegacyProbe) -> Found:
    if answered := await _own_end(engine):
        return answered
    require(not engine.findings.failed("movetime"), "it went on thinking, as it does past a `movetime`")
    raise Unknown(STILL_THINKING)


async def _tightly_limited(engine: LegacyProbe, limit: str) -> Found:
    def inspect(report: Report) -> None:
        reached = getattr(report, limit) or 0
        require(reached < _TOO_FAR[limit], f"given {limit} {_TIGHT[limit]}, it went on to {reached}")

    engine.needs_field(limit)
    await engine.new_game()  # some engines count the nodes that they kept from earlier searches
    await engine.go({limit: _TIGHT[limit]}, inspect=inspect)
    return await _limited(engine)


async def _goes_further(
    engine: LegacyProbe, tight: Found, loose: dict[str, int], shown_in: str = "", at: History | None = None
) -> bool:
    """Whether this search takes plainly longer than `tight`, or reports plainly more of `shown_in`."""
    await engine.new_game()
    await engine.go(loose, at=at)
    answered = await engine.listen_until(engine.answer, 2 * tight.seconds, _PLAINLY_LONGER)
    if not answered:
        await engine.abandon()
        return True
    if shown_in and (before := _furthest(tight, shown_in)):
        return _furthest(answered, shown_in) >= 3 * before
    return False


async def try_movetime(engine: LegacyProbe, fields_for: Callable[[int], dict[str, int]]) -> None:
    await engine.go(fields_for(_MOVETIME))
    answered = await _own_end(engine)
    if not answered:
        raise Broken(f"given {_MOVETIME} ms, it was still thinking after {engine.patience():.0f} s")
    if not await _goes_further(engine, answered, fields_for(LONG_MS)):
        raise Unknown("it thinks no longer when it has more time")


async def move_on_clocks(engine: LegacyProbe, own_is_short: bool, opp_is_short: bool) -> list[Found]:
    """One move for each player, within a short clock. The quicker comes first."""
    short = engine.short_clock(_CLOCK)
    own, opp = short if own_is_short else HOUR_MS, short if opp_is_short else HOUR_MS
    history, answers = quiet(engine.rules), []
    for _ in range(2):
        await engine.go(engine.clocks(own, opp, history), at=history)
        answers.append(await engine.on_time(short))
        history = history.leading_to(engine.legal(answers[-1]))
    return sorted(answers, key=lambda answered: answered.seconds)


@check("must")
async def movetime(engine: LegacyProbe) -> None:
    """go movetime: the search ends after that time."""
    await try_movetime(engine, engine.fixed)


@check("should", after="movetime")
async def movetime_promptly(engine: LegacyProbe) -> None:
    """go movetime: the move is no more than 100 ms late."""
    overruns = []
    for _ in range(3):
        await engine.go(engine.fixed(_MOVETIME))
        if await engine.listen(engine.answer, _MOVETIME / 1000):
            return
        watch = Stopwatch(engine.pid)
        await _limited(engine)
        overruns.append(watch.seconds())
        if overruns[-1] <= SLACK:
            return
    engine.findings.overruns += overruns
    fix = f"stop_ms = {stop_ms_for(min(overruns))}"
    raise Broken(f"given {_MOVETIME} ms, it was always at least {1000 * min(overruns):.0f} ms late", fix)


@check("must", workaround='leave "depth" out of `limits`')
async def depth(engine: LegacyProbe) -> None:
    """go depth: the search ends at that depth."""
    answered = await _tightly_limited(engine, "depth")
    if not await _goes_further(engine, answered, {"depth": _LOOSE["depth"]}, "depth"):
        raise Unknown("it goes no further when it is given a greater depth")


@check("must", workaround='leave "nodes" out of `limits`')
async def nodes(engine: LegacyProbe) -> None:
    """go nodes: the search ends after about that many nodes."""
    answered = await _tightly_limited(engine, "nodes")
    if not await _goes_further(engine, answered, {"nodes": _LOOSE["nodes"]}):
        if 0 < (count := _furthest(answered, "nodes")) < _TIGHT["nodes"] / 10:
            raise Broken(f"given {_TIGHT['nodes']} nodes, it stopped after {count}")
        raise Unknown("it goes no further when it is given more nodes")


@check("must", workaround='leave "mate" out of `limits`')
async def mate(engine: LegacyProbe) -> None:
    """go mate: a mate within that distance is found, and ends the search."""
    engine.needs_field("mate")
    history = win_in_one(engine.rules)
    reports: list[Report] = []
    await engine.go({"mate": 1}, at=history, inspect=reports.append)
    answered = await _own_end(engine)
    if not answered:
        found = any(report.score and report.score.mate == 1 for report in reports)
        require(not found, "it reported the mate, and went on searching")
        raise Unknown(STILL_THINKING)
    require(engine.legal(answered).ending, f"it played {answered.move}, which does not mate")
    if not await _goes_further(engine, answered, engine.fixed(LONG_MS), "depth", at=history):
        raise Unknown("it ends any search that has found a mate")
    if engine.searching or not await _goes_further(engine, answered, {"mate": 20}):
        raise Unknown("it was not seen to look for a longer mate")


@check("must")
async def clock(engine: LegacyProbe) -> str | None:
    """go with clocks: each player moves within its own time."""
    engine.needs_field("first_time")
    findings = engine.findings
    findings.needed.pop("clocks", None)  # a missed deadline is tried again
    # With both clocks short, it does not matter which one it reads.
    for opp_is_short, remedy in ((True, "none"), (False, "mirrored")):
        try:
            quicker, slower = await move_on_clocks(engine, own_is_short=True, opp_is_short=opp_is_short)
        except Broken as fault:
            fault.fix = findings.suggest("clocks", remedy)
            raise
    if await _goes_further(engine, slower, engine.clocks(HOUR_MS, HOUR_MS)):
        thought = quicker.seconds - engine.quickest_move
        spends_half = 1000 * thought > engine.short_clock(_CLOCK) / 2
        return findings.suggest("clocks", "none") if spends_half else None
    # An engine that moves at once, whatever it is told, may be playing from a book.
    ignores_it = findings.passed("movetime") or quicker.seconds > _NOTICEABLE
    fix = findings.suggest("clocks", "none") if ignores_it else None
    risk = "" if fix else "; if its depth is fixed, a slow move can lose on time"
    raise Unknown(f"it thinks no longer when it has more time{risk}", fix)


@check("must", after="clock", workaround='hears_stop = "unclocked"')
async def increment(engine: LegacyProbe) -> None:
    """go with clocks: an increment is credited after the move, so it cannot be spent on it."""
    engine.needs_field("first_inc")
    engine.needs_clocks()
    if engine.table.go.inc_in_advance:
        raise Inapplicable("this protocol grants it in advance")
    short = engine.short_clock(400)
    increments = {"first_inc": 12 * short, "second_inc": 12 * short}
    await engine.go(engine.clocks(short, short) | increments)
    await engine.on_time(short)


@check("must", workaround='leave "togo" out of `limits`')
async def togo(engine: LegacyProbe) -> None:
    """go with moves to the next time control: the time left is shared among them."""
    engine.needs_field("togo", "control")
    engine.needs_clocks()
    number, left = quiet(engine.rules).tip.number, engine.short_clock(3000)

    def fields(moves: int) -> dict[str, int]:
        return engine.clocks(left, left) | {"togo": moves, "control": number + moves - 1}

    await engine.go(fields(50))
    answered = await _own_end(engine)
    if not answered and engine.findings.failed("clock"):
        raise Unknown("it does not keep to its clock anyway")
    if not answered:
        raise Late(f"no move on a clock of {left} ms")
    if not await _goes_further(engine, answered, fields(1)):
        raise Unknown("it thinks no longer over the last move before the time control")


@check("should", after="clock", workaround="one_limit = true")
async def clock_and_limit(engine: LegacyProbe) -> None:
    """go with clocks and a limit: whichever comes first ends the search."""
    engine.needs_clocks()
    engine.needs_field(*_TIGHT)
    # A limit that has not been tried is taken on trust, which happens only under --only.
    verdicts = engine.findings.verdicts
    working = [
        name for name in _TIGHT if getattr(engine.table.go, name) and verdicts.get(name, "pass") == "pass"
    ]
    if verdicts.get("clock") == "unknown":
        raise Inapplicable("its clock is not known to work by itself")
    if not working:
        raise Inapplicable("no limit is known to work by itself")
    limit, short = working[0], engine.short_clock(1000)
    await engine.go(engine.clocks(short, short) | {limit: _LOOSE[limit]})
    await engine.on_time(short, f" with {limit} {_LOOSE[limit]}")
    await engine.new_game()
    await engine.go(engine.clocks(HOUR_MS, HOUR_MS) | {limit: _TIGHT[limit]})
    require(await _own_end(engine), f"with a long clock, {limit} {_TIGHT[limit]} did not end the search")


@check("should", after="clock", workaround="ponders = false")
async def ponder(engine: LegacyProbe) -> None:
    """go ponder: there is no move before `ponderhit`, after which the clock counts."""
    engine.needs_field("ponder")
    engine.needs_command(engine.commands.ponderhit)
    if not engine.may_stop:
        raise Inapplicable("it hears nothing while it searches")
    engine.needs_clocks()
    if not (switch := engine.handshake.declared.features.get("ponder")):
        raise Inapplicable("it does not offer to ponder")
    # Every host that ponders switches this on first, and Lc0 refuses to ponder until then.
    await engine.prepare("options", changes=[(switch, True)])
    await engine.new_game()
    engine.spent = True  # the option also changes how it spends its clock
    short = engine.short_clock(1000)
    await engine.go(engine.clocks(short, short) | {"ponder": 1})
    require(not await engine.listen(engine.answer, short / 1000), "it answered unasked")
    engine.send(engine.commands.ponderhit)
    await engine.on_time(short, f" after `{engine.commands.ponderhit}`")


@check("must", workaround="roots = false")
async def roots(engine: LegacyProbe) -> str | None:
    """go searchmoves, or banmoves: the move is one of those allowed."""
    if not engine.commands.ban:
        engine.needs_field("roots")
    history = win_in_one(engine.rules)
    for root in missed_wins(history):
        after, _ = await engine.quick_move(at=history, root=root)
        require(after.move == root.move, f"it played {after.move}")
    return None if engine.settings.roots else "roots = true"
