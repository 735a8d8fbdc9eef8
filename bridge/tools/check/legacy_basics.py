"""The checks of a dialect's handshake, positions, moves and ending.

Dialects have no numbered clauses, so each docstring states the rule under its command.
"""

import re

from bridge.errors import Illegal, quoted
from bridge.games.history import History
from bridge.legacy.lines.option import OPTION_KINDS
from bridge.legacy.lines.words import first_word, number, read_fields
from bridge.tools.check.legacy_probe import LegacyProbe
from bridge.tools.check.legacy_scores import examine_scores
from bridge.tools.check.positions import quiet, win_in_one, won
from bridge.tools.check.verdicts import Broken, Check, Inapplicable, Unflushed, Unknown, collect, require

OPENING: list[Check[LegacyProbe]] = []
CLOSING: list[Check[LegacyProbe]] = []
check, closing_check = collect(OPENING), collect(CLOSING)

_PRODDED = 0.1  # an answer that comes this soon after a `ping` may have been brought out by it


@check("must", stage="new", essential=True)
async def handshake(engine: LegacyProbe) -> str | None:
    """Handshake: the first command is answered, and the answer has an end."""
    await engine.greet()
    return engine.handshake_advice()


@check("must", stage="greeted", workaround='name = "..."')
async def identity(engine: LegacyProbe) -> None:
    """Handshake: the engine gives its name."""
    require(engine.handshake.declared.identity.get("name"), "it gave no name")


@check("must", stage="greeted", dialect="tinue")
async def version(engine: LegacyProbe) -> None:
    """Handshake: the engine gives its version."""
    engine.needs_command(template := engine.table.replies.version)
    require(engine.handshake.declared.identity.get("version"), f"it sent no `{template.partition(' {')[0]}`")


@check("must", stage="greeted")
async def declarations(engine: LegacyProbe) -> None:
    """option: each one has a name, a known type, and a default within its range."""
    table = engine.table
    range_words = [table.words.get(word, word).lower() for word in ("min", "default", "max")]
    for line in engine.greeting:
        if (word := first_word(line)) and word == first_word(table.options.spin):
            message = engine.grammar.parse(line)
            if not message or message.kind not in (*OPTION_KINDS, "button"):
                raise Broken(f"{quoted(line)} declares no option")
            found = read_fields(message.fields.get("fields", ""))
            ordered = [value for word in range_words if (value := number(found.get(word))) is not None]
            require(ordered == sorted(ordered), f"{quoted(line)} has its default outside its range")


@check("must", stage="greeted", essential=True)
async def ready(engine: LegacyProbe) -> None:
    """isready: it is answered every time."""
    engine.needs_command(engine.commands.sync)
    for _ in range(3):
        await engine.sync("ready")


@check("must")
async def legality(engine: LegacyProbe) -> None:
    """Best move: it is legal, move after move."""
    history = quiet(engine.rules)
    for _ in range(4):
        if not history.tip.ending:
            after, _ = await engine.quick_move(at=history)
            history = history.leading_to(after)


async def _waits_for_a_ping(engine: LegacyProbe, seconds: float) -> bool:
    """Whether the move stays away for so long, and then comes as soon as the engine is prodded."""
    if await engine.listen_without_pings(engine.answer, seconds):
        return False
    return await engine.listen_fairly(engine.answer, _PRODDED) is not None


@check("should", dialect="tinue")
async def flush(engine: LegacyProbe) -> None:
    """Transport: each line is written at once, and does not wait for the next command."""
    engine.needs_command(engine.commands.ping)
    unflushed = Unflushed(f"its move came only after a `{engine.commands.ping}`")
    # A slow engine could move just as it is prodded, but not after both of these waits.
    for seconds in (0.4, 0.9):
        await engine.go(engine.fixed(60))
        if not await _waits_for_a_ping(engine, seconds):
            break
    else:
        raise unflushed
    if engine.searching and engine.may_stop:
        engine.send(engine.commands.stop)
        if await _waits_for_a_ping(engine, engine.patience()):
            raise unflushed


@check("should")
async def variations(engine: LegacyProbe) -> None:
    """info: a variation is a sequence of legal moves."""
    _, reports = await engine.quick_move()
    if not any(report.pv for report in reports):
        raise Inapplicable("it reports no variations")
    for report in reports:
        position = quiet(engine.rules).tip
        try:
            for move in report.pv:
                position = position if position.ending else position.play_move(move)
        except Illegal as error:
            raise Broken(f"in {quoted(' '.join(report.pv))}: {error}") from None


@check("should")
async def scores(engine: LegacyProbe) -> None:
    """Scores: they are the mover's, in hundredths of the least piece, so a level position is near 0."""
    await examine_scores(engine)


@check("must", workaround="positions = false")
async def position(engine: LegacyProbe) -> None:
    """position: a game may start from a given position."""
    engine.needs_command(engine.commands.position)
    start = engine.rules.read_text(win_in_one(engine.rules).tip.text())
    after, _ = await engine.quick_move(at=History(start, start))
    if not after.ending and after.move in engine.rules.start.legal().values():
        raise Unknown(f"it missed a win in one, and {after.move} is legal at the start too")


@check("must", workaround="new_game_on_jump = true")
async def takeback(engine: LegacyProbe) -> None:
    """position: the moves need not extend the last ones."""
    before, _ = await engine.quick_move(at=win_in_one(engine.rules))
    after, _ = await engine.quick_move(jump=True)
    if after.move == before.move:
        raise Unknown(f"it played {after.move} in both positions")


@check("must", workaround='hide = ["..."]')
async def options(engine: LegacyProbe) -> None:
    """setoption: each option can be set to its default."""
    defaults = [
        (key, option.default)
        for key, option in engine.handshake.declared.options.items()
        if option.default is not None and option.default != "" and not option.hidden
    ]
    if not defaults:
        raise Inapplicable("it declares no defaults")
    await engine.prepare("options", changes=defaults)
    await engine.quick_move()
    engine.spent = True


@check("must")
async def unknown_command(engine: LegacyProbe) -> None:
    """Transport: an unknown command is ignored."""
    engine.send("nonesuch")
    await engine.quick_move()


@check("should")
async def crlf(engine: LegacyProbe) -> None:
    """Transport: a line may end in CR LF."""
    engine.needs_command(engine.commands.sync)
    await engine.listen(engine.message(), 0.02)
    engine.send(engine.commands.sync, end="\r\n")
    answer = await engine.listen_fairly(engine.message("sync_done"), engine.patience("ready"))
    require(answer, "the line was not answered")


@closing_check("should")
async def terminal(engine: LegacyProbe) -> None:
    """Best move: a finished game is answered, and with no move."""
    await engine.go(engine.fixed(60), at=won(engine.rules))
    answered = await engine.listen_fairly(engine.answer, engine.patience())
    engine.spent = True
    if not answered:
        raise Broken(f"no answer within {engine.patience():.0f} s")
    # Engines have many words for "no move", but none of them names a rank.
    if answered.move != engine.table.replies.no_move and re.search("[1-9]", answered.move):
        right = engine.table.replies.no_move
        raise Broken(f"it answered {quoted(answered.move)}, where no move is written {right!r}")


@closing_check("must")
async def quit_(engine: LegacyProbe) -> None:
    """quit: the engine exits, and cleanly."""
    engine.needs_command(engine.commands.quit)
    engine.send(engine.commands.quit)
    status = await engine.exit_status(5 * engine.patience())  # it may have a book or a hash table to save
    require(status == 0, engine.link.postmortem(with_stdout=False))


@closing_check("should")
async def end_of_input(engine: LegacyProbe) -> None:
    """Transport: when its input ends, the engine exits."""
    engine.child.close_input()
    require(await engine.exit_status(engine.patience()) is not None, "it is still running")
