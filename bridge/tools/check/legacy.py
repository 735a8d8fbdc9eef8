"""The checks for TINUE, TEI, UCI, USI and users' own dialects.

These protocols have no numbered clauses, so each docstring states the rule under its command.
"""

import re

import trio

from bridge.errors import Illegal, quoted
from bridge.games.history import History
from bridge.legacy.clocks import SEATS
from bridge.legacy.dialect import first_word, number, read_fields
from bridge.legacy.handshake import OPTION_KINDS
from bridge.options import write
from bridge.tools.check.legacy_probe import LegacyProbe
from bridge.tools.check.positions import extended, quiet, win_in_one, won
from bridge.tools.check.probe import Broken, Check, Inapplicable, collect, require

CHECKS: list[Check[LegacyProbe]] = []
check = collect(CHECKS)

_LONG = 20_000
_SLACK = 0.1


def _clocks(history: History, own: int, opp: int, inc: int = 0) -> dict[str, int]:
    mover, other = SEATS[history.tip.first]
    return {f"{mover}_time": own, f"{other}_time": opp} | (
        {"first_inc": inc, "second_inc": inc} if inc else {}
    )


async def move_on_clocks(engine: LegacyProbe, own: int, opp: int) -> None:
    """One move for each player, within the shorter of the clocks."""
    history = quiet(engine.rules)
    for _ in range(2):
        await engine.go(history, _clocks(history, own, opp))
        history = extended(
            history, (await engine.legal_answer(min(own, opp) / 1000, f"on a clock of {own}"))[0].move
        )


@check("must", unopened=True, workaround="handshake_ms = 60000")
async def handshake(engine: LegacyProbe) -> None:
    """Handshake: the first command is answered, and the answer has an end."""
    engine.spent = True
    await engine.greet()


@check("must", unopened=True, workaround='name = "..."')
async def identity(engine: LegacyProbe) -> None:
    """Handshake: the engine gives its name."""
    engine.spent = True
    await engine.greet()
    require(engine.handshake.identity.get("name"), "it gave no name")


@check("must", unopened=True)
async def declarations(engine: LegacyProbe) -> None:
    """option: each one has a name, a known type, and a default within its range."""
    engine.spent = True
    await engine.greet()
    for line in engine.greeting:
        if (word := first_word(line)) and word == first_word(engine.table.options.spin):
            message = engine.grammar.parse(line)
            if not message or message.kind not in (*OPTION_KINDS, "button"):
                raise Broken(f"{quoted(line)} declares no option")
            found = read_fields(message.fields.get("fields", ""))
            ordered = [
                value for word in ("min", "default", "max") if (value := number(found.get(word))) is not None
            ]
            require(ordered == sorted(ordered), f"{quoted(line)} has its default outside its range")


@check("must")
async def ready(engine: LegacyProbe) -> None:
    """isready: it is answered every time."""
    for _ in range(3):
        await engine.sync(1)


@check("must")
async def legality(engine: LegacyProbe) -> None:
    """Best move: it is legal, move after move."""
    history = quiet(engine.rules)
    for _ in range(4):
        if not history.tip.ending:
            history = extended(history, (await engine.quick_move(history))[0].move)


@check("should")
async def variations(engine: LegacyProbe) -> None:
    """info: a variation is a sequence of legal moves."""
    history = quiet(engine.rules)
    _, reports = await engine.quick_move(history)
    for report in reports:
        position = history.tip
        try:
            for move in report.pv:
                position = position if position.ending else position.play(move)
        except Illegal as error:
            raise Broken(f"in {quoted(' '.join(report.pv))}: {error}") from None


@check("must", workaround="positions = false")
async def position(engine: LegacyProbe) -> None:
    """position: a game may start from a given position."""
    if not engine.commands.position:
        raise Inapplicable("the protocol has no such command")
    start = engine.rules.read_text(win_in_one(engine.rules).tip.text())
    await engine.quick_move(History(start, start, [], []))


@check("must", workaround="new_game_on_jump = true")
async def takeback(engine: LegacyProbe) -> None:
    """position: the moves need not extend the last ones."""
    await engine.quick_move(win_in_one(engine.rules))
    await engine.quick_move(quiet(engine.rules), jump=True)


@check("must", workaround='hide = ["..."]')
async def options(engine: LegacyProbe) -> None:
    """setoption: each option can be set to its default."""
    declared = engine.handshake.options.items()
    defaults: dict[str, str | None] = {
        key: write(o.default)
        for key, o in declared
        if o.default is not None and o.default != "" and not o.hidden
    }
    if not defaults:
        raise Inapplicable("it declares no defaults")
    engine.spent = True
    engine.send(*engine.handshake.set_options(defaults))
    await engine.sync(10)
    await engine.quick_move(quiet(engine.rules))


@check("must")
async def unknown_command(engine: LegacyProbe) -> None:
    """Transport: an unknown command is ignored."""
    engine.send("nonesuch")
    await engine.quick_move(quiet(engine.rules))


@check("should")
async def crlf(engine: LegacyProbe) -> None:
    """Transport: a line may end in CR LF."""
    if not engine.commands.sync:
        raise Inapplicable("the protocol has no such command")
    await engine.listen(lambda _: None, 0.02)
    engine.send(engine.commands.sync, end="\r\n")
    require(await engine.hear(lambda message: message.kind == "sync_done", 0.7), "the line was not answered")


@check("must", workaround="stop_ms = 500")
async def movetime(engine: LegacyProbe) -> None:
    """go movetime: the move comes within that time."""
    await engine.go(quiet(engine.rules), engine.fixed(300))
    began = trio.current_time()
    await engine.legal_answer(1.5)
    engine.findings.late_ms.append(late := (trio.current_time() - began) * 1000 - 300)
    require(late <= _SLACK * 1000, f"given 300 ms, it took {300 + late:.0f}")


@check("must", workaround='leave "depth" out of `limits`')
async def depth(engine: LegacyProbe) -> None:
    """go depth: the search ends at that depth."""
    engine.needs("depth")
    await engine.go(quiet(engine.rules), {"depth": 2})
    await engine.legal_answer(1.5)


@check("must", workaround='leave "nodes" out of `limits`')
async def nodes(engine: LegacyProbe) -> None:
    """go nodes: the search ends after about that many nodes."""
    engine.needs("nodes")
    await engine.go(quiet(engine.rules), {"nodes": 2000})
    _, reports = await engine.legal_answer(1.5)
    counts = [report.nodes for report in reports if report.nodes is not None]
    require(max(counts, default=2000) >= 200, f"given 2000 nodes, it stopped after {max(counts, default=0)}")


@check("must", workaround='leave "mate" out of `limits`')
async def mate(engine: LegacyProbe) -> None:
    """go mate: a mate within that distance is found, and ends the search."""
    engine.needs("mate")
    await engine.go(win_in_one(engine.rules), {"mate": 1})
    after, _ = await engine.legal_answer(1.5)
    require(after.ending, f"it played {after.move}, which does not mate")


@check("must", workaround='clocks = "mirrored"')
async def clock(engine: LegacyProbe) -> None:
    """go with clocks: each player moves within its own time."""
    engine.needs("first_time")
    await move_on_clocks(engine, 1000, 3_600_000)


@check("must", workaround='hears_stop = "unclocked"')
async def increment(engine: LegacyProbe) -> None:
    """go with clocks: an increment is credited after the move, so it cannot be spent on it."""
    engine.needs("first_inc")
    if engine.table.go.inc_in_advance:
        raise Inapplicable("this protocol grants it in advance")
    history = quiet(engine.rules)
    await engine.go(history, _clocks(history, 400, 400, 5000))
    await engine.legal_answer(0.4 + _SLACK, "on a clock of 400")


@check("must", workaround='leave "togo" out of `limits`')
async def togo(engine: LegacyProbe) -> None:
    """go with moves to the next time control: the move comes within the time left."""
    engine.needs("togo", "control")
    history = quiet(engine.rules)
    await engine.go(history, _clocks(history, 1000, 1000) | {"togo": 10, "control": history.tip.number + 9})
    await engine.legal_answer(1, "on a clock of 1000")


@check("must", workaround="roots = false")
async def roots(engine: LegacyProbe) -> None:
    """go searchmoves: the move is one of those listed."""
    engine.needs("roots")
    history = win_in_one(engine.rules)
    root = next(move for move in history.tip.legal().values() if not history.tip.play(move).ending)
    await engine.go(history, engine.fixed(60), root=root)
    after, _ = await engine.legal_answer(1.5)
    require(after.move == root, f"it played {after.move}")


@check("must", workaround='hears_stop = "never"')
async def stop(engine: LegacyProbe) -> None:
    """stop: it ends the search with a move."""
    await engine.keep_thinking(quiet(engine.rules), engine.fixed(_LONG))
    await engine.stopped()


@check("should", workaround="stop_ms = 600")
async def stop_promptly(engine: LegacyProbe) -> None:
    """stop: the move comes as soon as possible, taken here as 100 ms."""
    for wait in (0.1, 0.15, 0.2):
        await engine.keep_thinking(quiet(engine.rules), engine.fixed(_LONG), wait)
        late = await engine.stopped()
        require(late <= _SLACK * 1000, f"the move came after {late:.0f} ms")


@check("must", workaround='hears_stop = "unclocked"')
async def stop_on_clock(engine: LegacyProbe) -> None:
    """stop: it is heard in a search with clocks too."""
    engine.needs("first_time")
    history = quiet(engine.rules)
    await engine.keep_thinking(history, _clocks(history, 3_600_000, 3_600_000))
    await engine.stopped()


@check("must")
async def stop_at_once(engine: LegacyProbe) -> None:
    """stop: it is heard even if it comes together with `go`."""
    for _ in range(3):
        await engine.go(quiet(engine.rules), engine.fixed(_LONG), engine.commands.stop)
        await engine.legal_answer(1)


@check("must")
async def stop_when_idle(engine: LegacyProbe) -> None:
    """stop: without a search, it is ignored."""
    engine.send(engine.commands.stop)
    require(not await engine.answer(0.1), "it answered with a move")
    await engine.quick_move(quiet(engine.rules))


@check("must")
async def liveness(engine: LegacyProbe) -> None:
    """isready or ping: it is answered during a search, which goes on."""
    commands = engine.commands
    probe, reply = (commands.ping, "pong") if commands.ping else (commands.sync, "sync_done")
    await engine.keep_thinking(quiet(engine.rules), engine.fixed(_LONG), 0.1)
    engine.spent = True
    engine.send(probe)
    message = await engine.hear(lambda message: message.kind in (reply, "best"), 0.8)
    require(message, f"`{probe}` was not answered within 800 ms")
    require(message and message.kind == reply, f"`{probe}` ended the search")


@check("must", workaround='leave "infinite" out of `limits`')
async def infinite(engine: LegacyProbe) -> None:
    """go infinite: the search goes on until `stop`."""
    engine.needs("infinite")
    await engine.go(quiet(engine.rules), {})
    require(not await engine.answer(0.25), "it answered unasked")
    await engine.stopped()


@check("must")
async def infinite_holds(engine: LegacyProbe) -> None:
    """go infinite: there is no move before `stop`, even with a mate found."""
    engine.needs("infinite")
    await engine.go(win_in_one(engine.rules), {})
    require(not await engine.answer(0.5), "it answered unasked")
    await engine.stopped()


@check("should")
async def terminal(engine: LegacyProbe) -> None:
    """Best move: a finished game is answered, and with no move."""
    engine.spent = True
    await engine.go(won(engine.rules), engine.fixed(60))
    answered = await engine.answer(1)
    require(answered, "no answer within 1000 ms")
    require(
        answered and not re.search("[1-9]", answered.move),
        f"it answered {quoted(answered.move if answered else '')}",
    )


@check("must")
async def quit_(engine: LegacyProbe) -> None:
    """quit: the engine exits, and cleanly."""
    engine.send(engine.commands.quit)
    status = await engine.exit_status(1.5)
    require(status == 0, engine.link.postmortem(with_stdout=False))


@check("should")
async def end_of_input(engine: LegacyProbe) -> None:
    """Transport: when its input ends, the engine exits."""
    engine.child.close_input()
    require(await engine.exit_status(1.5) is not None, "it is still running")
