"""The checks for SEI 1. Each docstring cites its section of the specification."""

from bridge.errors import Illegal
from bridge.sei.lines.events import Fields, get, read_reports
from bridge.sei.lines.requests import VERSION, pointer
from bridge.tools.check.positions import missed_wins, quiet, win_in_one, won
from bridge.tools.check.probe import STILL_THINKING
from bridge.tools.check.sei_probe import SeiProbe
from bridge.tools.check.verdicts import Broken, Check, Inapplicable, Unknown, collect, require

CHECKS: list[Check[SeiProbe]] = []
check = collect(CHECKS)

_QUICK = {"movetime": 60}


@check("must", stage="new", essential=True)
async def handshake(engine: SeiProbe) -> str | None:
    """8.1: `hello` agrees on a version, and gives the engine's name and its rules."""
    await engine.greet()
    require(get(engine.hello.get("engine"), "name", str), "`engine.name` is missing")
    require(get(engine.hello, "rules", dict), "`rules` is missing or empty")
    require(VERSION in (get(engine.hello, "versions", list) or ()), "`versions` is missing")
    return engine.handshake_advice()


@check("must", stage="greeted")
async def declarations(engine: SeiProbe) -> None:
    """8.3: each option has a default within its domain."""
    for name, option in (get(engine.hello, "options", dict) or {}).items():
        known = get(option, "type", str) in ("bool", "int", "string")
        require(not known or name in engine.description.options, f"the descriptor of {name!r} is malformed")


@check("must", stage="new")
async def negotiation(engine: SeiProbe) -> None:
    """7 and 8.1: `ping` works before `hello`, and a `hello` that did not succeed may be sent again."""
    await engine.done(engine.request("ping"))
    await engine.refused(engine.request("hello", versions=[]), "invalid", "/versions")
    done = await engine.done(engine.request("hello", versions=[2**31], future=True))
    require("version" not in done, "it agreed on a version that was not offered")
    await engine.greet()


@check("must", stage="greeted")
async def lines(engine: SeiProbe) -> None:
    """5: blank lines are skipped, CR LF is accepted, and so is a line of 1 MiB."""
    engine.send("", f'{{"id":{engine.next_id()},"op":"ping"}}', end="\r\n")
    await engine.done(engine.id)
    engine.send(f'{{"id":{engine.next_id()},"op":"ping"{" " * (2**20 - 100)}}}')
    await engine.done(engine.id)


@check("must", stage="greeted")
async def configure(engine: SeiProbe) -> None:
    """8.3: the defaults are accepted; an unknown option or a value of the wrong type is `invalid`."""
    options = engine.description.options
    defaults = {name: option.default for name, option in options.items()}
    await engine.done(engine.request("configure", options=defaults), "options")
    for name in ("no_such_option", *list(options)[:1]):
        await engine.refused(
            engine.request("configure", options={name: []}), "invalid", pointer("options", name)
        )


@check("must", stage="greeted")
async def strictness(engine: SeiProbe) -> None:
    """6.4: an unknown operation or field, at any depth, is `invalid`."""
    await engine.refused(engine.request("dance"), "invalid", "/op")
    await engine.refused(engine.request("cancel", extra=1), "invalid", "/extra")
    await engine.refused(engine.search(limits={**_QUICK, "extra": 1}), "invalid", "/limits/extra")


@check("must", stage="greeted")
async def domains(engine: SeiProbe) -> None:
    """6.3 and 8.4: a value of the wrong type, or out of its domain, is `invalid`."""
    for value in (0, 1.5, True):
        await engine.refused(engine.search(limits={"depth": value}), "invalid", "/limits/depth")
    await engine.refused(engine.search(limits={}), "invalid", "/limits")


@check("must", stage="greeted")
async def error_codes(engine: SeiProbe) -> None:
    """9.4: other rules are `unsupported`, and a move that cannot be played is `illegal`."""
    await engine.refused(engine.search(rules="no.such/1", limits=_QUICK), "unsupported", "/rules")
    await engine.refused(engine.search(moves=["..."], roots=None, limits=_QUICK), "illegal", "/moves/0")


@check("must", stage="greeted")
async def error_order(engine: SeiProbe) -> None:
    """8.4: `invalid` comes before `unsupported`, which comes before `illegal`."""
    foreign = {"rules": "no.such/1", "limits": _QUICK}
    await engine.refused(engine.search(moves=["...", "nonsense"], **foreign), "invalid", "/moves/1")
    await engine.refused(engine.search(moves=["..."], **foreign), "unsupported", "/rules")


@check("must")
async def legality(engine: SeiProbe) -> None:
    """9.3: `best` is legal and canonical."""
    for position in (quiet, win_in_one):
        await engine.best(engine.search(position, limits=_QUICK))


@check("must")
async def variations(engine: SeiProbe) -> None:
    """9.1 and 9.3: variations are legal, each has one score, and the first begins with `best`."""
    best, done = await engine.best(engine.search(limits={"movetime": 150}))
    for event in (*engine.infos, done):
        for report in read_reports(event) if get(event, "variations", list) else ():
            require(
                report.pv and report.score and (report.score.cp is not None or report.score.mate),
                "a variation lacks moves or a score",
            )
            require(
                event is not done or (report.rank or 1) > 1 or report.pv[0] == best.pmn,
                "`best` does not begin the first variation",
            )
            position = engine.root
            try:
                for move in report.pv:
                    position = position.play_pmn(move)
            except Illegal as error:
                raise Broken(f"in a variation: {error}") from None


@check("should")
async def safety_net(engine: SeiProbe) -> None:
    """8.4: before it thinks, the engine reports a legal move."""
    await engine.best(engine.search(limits=_QUICK))
    heads = [report.pv[0] for info in engine.infos[:1] for report in read_reports(info)[:1] if report.pv]
    require(heads and heads[0] in engine.root.legal(), "its first `info`, if any, had no legal move")


@check("must")
async def terminal(engine: SeiProbe) -> None:
    """9.3: a terminal position gets `best: null` at once, even in an infinite search."""
    done = await engine.done(engine.search(won), deadline=engine.patience())
    require(done.get("best", "") is None, "`best` is not null")


@check("must", workaround="stop_ms = 200")
async def movetime(engine: SeiProbe) -> None:
    """8.4: `movetime` is a maximum."""
    await engine.best(engine.search(limits={"movetime": 200}), deadline=0.2)
    await engine.best(engine.search(limits={"movetime": 0}), deadline=0.05)


async def _keeps_limit(engine: SeiProbe, limit: str, value: int, too_far: int) -> None:
    def match(line: str) -> Fields | None:
        end = engine.end(line)
        for event in (*engine.infos[-1:], end or {}):
            reached = get(event, limit, int) or 0
            require(reached < too_far, f"given {limit} {value}, it went on to {reached}")
        return end

    engine.search(limits={limit: value})
    end = await engine.listen_while_alive(match, engine.patience(), 2 * engine.patience())
    if not end:
        engine.spent = True
        raise Unknown(STILL_THINKING)
    require(end["ev"] == "done", f"`{limit}` was refused as {end.get('code')!r}")


@check("must")
async def limits(engine: SeiProbe) -> None:
    """8.4: each of `depth` and `nodes` ends a search by itself, and `mate` is accepted."""
    await _keeps_limit(engine, "depth", 2, too_far=4)
    await _keeps_limit(engine, "nodes", 1000, too_far=200_000)
    await engine.best(engine.search(win_in_one, limits={"mate": 1, "movetime": 300}))


@check("must", workaround="margin_ms = 100")
async def clock(engine: SeiProbe) -> None:
    """8.4: the `done` is out by `deadline` less `overhead`, whatever the other fields say."""
    for deadline in (600, 0):
        own = {"deadline": deadline, "remaining": 3_600_000, "inc": 60_000}
        await engine.best(
            engine.search(clock={"own": own, "overhead": 300}), deadline=max(deadline - 300, 50) / 1000
        )


@check("must")
async def roots(engine: SeiProbe) -> None:
    """10: `best` is one of `roots`."""
    if not engine.description.roots:
        raise Inapplicable("the feature is not announced")
    for root in missed_wins(win_in_one(engine.rules)):
        best, _ = await engine.best(engine.search(win_in_one, limits=_QUICK, roots=[root.pmn]))
        require(best.pmn == root.pmn, f"it played {best.pmn}")


@check("must")
async def infinite(engine: SeiProbe) -> None:
    """8.4: an infinite search holds its `done` until the next request, even with a mate found."""
    search = engine.search(win_in_one)
    require(not await engine.listen_fairly(engine.end, 0.4), "it ended by itself")
    cancel = engine.request("cancel")
    await engine.best(search)
    await engine.done(cancel)


@check("must")
async def liveness(engine: SeiProbe) -> None:
    """7, rule 3: `ping` is answered during a search, which goes on."""
    engine.spent = True
    engine.search()
    if await engine.listen(engine.end, 0.1):
        raise Unknown("it answered before it could be interrupted")
    await engine.done(engine.request("ping"), deadline=engine.patience())
    require(not await engine.listen_fairly(engine.end, 0.1), "`ping` ended the search")


@check("must")
async def order(engine: SeiProbe) -> None:
    """7, rules 2, 4 and 5: a request ends the active search first, and each gets one end, in order."""
    first, second = engine.search(), engine.search()
    refused, cancel = engine.request("dance"), engine.request("cancel")
    await engine.best(first)
    await engine.best(second)
    await engine.refused(refused, "invalid", "/op")
    await engine.done(cancel)
    require(not await engine.listen_fairly(engine.end, 0.3), "an event came after every request had ended")


@check("should", workaround="stop_ms = 200")
async def bounded_stop(engine: SeiProbe) -> None:
    """8.4: the `done` comes within 50 ms of `cancel`."""
    search = engine.search()
    if await engine.listen(engine.end, 0.2):
        raise Unknown("it answered before it could be interrupted")
    cancel = engine.request("cancel")
    await engine.best(search, deadline=0)
    await engine.done(cancel)


@check("must", stage="greeted")
async def envelope_json(engine: SeiProbe) -> None:
    """6.5: a line that is not JSON is a fatal error."""
    engine.send("nonsense")
    await engine.dies()


@check("must", stage="greeted")
async def envelope_keys(engine: SeiProbe) -> None:
    """6.5: a repeated key is a fatal error."""
    engine.send(f'{{"id":{engine.next_id()},"op":"ping","op":"ping"}}')
    await engine.dies()


@check("must", stage="greeted")
async def envelope_id(engine: SeiProbe) -> None:
    """6.5: an `id` that is not greater than the last is a fatal error."""
    engine.id -= 1
    engine.request("ping")
    await engine.dies()


@check("must", stage="greeted")
async def envelope_hello(engine: SeiProbe) -> None:
    """6.5: a `hello` after one that succeeded is a fatal error."""
    engine.request("hello", versions=[VERSION])
    await engine.dies()


@check("must", stage="new")
async def envelope_opening(engine: SeiProbe) -> None:
    """6.5: before `hello`, any request but `ping` is a fatal error."""
    engine.request("cancel")
    await engine.dies()


@check("must", stage="greeted")
async def end_of_input(engine: SeiProbe) -> None:
    """5: when its input ends, the engine exits with status 0."""
    engine.child.close_input()
    require(await engine.exit_status(2 * engine.patience()) == 0, engine.link.postmortem(with_stdout=False))
