"""`sei-bridge play`: referees games between two engines, through the Python API."""

import argparse
import random
import re
from collections.abc import Sequence
from contextlib import AsyncExitStack, closing

import trio
from msgspec import Struct

from bridge import AsyncEngine, Clock, Ending, Limit, Referee, Rules, Score, rules_of
from bridge.api.asynchronous import open_adapter
from bridge.cli.flags import NamedEngine, built_in, check_engine_flag, engine_named, flags_of
from bridge.cli.usage import BUILT_IN, game_choices
from bridge.errors import BridgeError, ConfigError, quoted
from bridge.games import all_games, choose_rules, known_rules, summary
from bridge.settings.adapter import Adapter
from bridge.shell.files import append_text
from bridge.shell.logs import log_of
from bridge.shell.relay import run_tool
from bridge.tools.check.detect import adapter_detected
from bridge.tools.screen import SEAT_STYLES, Screen
from bridge.tools.terminal import BAD, DOUBTFUL, FAINT, counted, styled

_LONGEST = 86_400

Wanted = dict[str, str]  # the user's choices of a game


class Player(Struct):
    """An engine in the match, and how it has fared."""

    engine: AsyncEngine
    name: str
    points: float = 0
    fallbacks: int = 0
    restarts: int = 0


class Control(Struct):
    """Seconds: a clock and what each move adds to it, or without `clock`, the time for each move."""

    clock: float | None
    each_move: float


def main(args: argparse.Namespace) -> int:
    if args.games < 1:
        raise ConfigError("--games: expected 1 or more")
    control = _control(args)
    wanted = {name: text for name in game_choices() if (text := getattr(args, name)) is not None}
    _check_choices(wanted)
    named = _engines(args, wanted)

    async def match() -> int:
        async with AsyncExitStack() as stack:

            async def start(adapter: Adapter, label: str) -> AsyncEngine:
                log = stack.enter_context(closing(log_of(adapter.settings)))
                return await stack.enter_async_context(
                    open_adapter(adapter, log.named(label).warnings_only())
                )

            adapters = [await adapter_detected(engine) for engine in named]
            a = await start(adapters[0], "A")
            b = await start(adapters[1] if adapters[1:] else _opponent(a, adapters[0], args, wanted), "B")
            names = [f"{a.name} A", f"{b.name} B"] if a.name == b.name else [a.name, b.name]
            players = [Player(a, names[0]), Player(b, names[1])]
            await _play_match(players, _common_rules(players, wanted), control, args)
        return 0

    return run_tool(match)


def _control(args: argparse.Namespace) -> Control:
    if args.time is None:
        if not 0 < args.movetime <= _LONGEST:
            raise ConfigError("--movetime: expected seconds, more than 0 and at most a day")
        return Control(None, args.movetime)
    match = re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]+)?)(?:\+([0-9]{0,6}\.?[0-9]+))?", args.time.replace(" ", ""))
    if not match or float(match[1]) < 0.001:
        raise ConfigError(
            f"--time: expected seconds with an optional increment, such as 60+0.5, not {quoted(args.time)}"
        )
    return Control(float(match[1]), float(match[2] or 0))


def _check_choices(wanted: Wanted) -> None:
    """The built-in engine is started with these, so a mistake would look like its failure."""
    for name, text in wanted.items():
        faults = []
        games = [game for game in all_games() if name in game.choices]
        for game in games:
            try:
                rules_of(game.name, **{name: text})
            except ConfigError:
                faults.append(game.choices[name])
        if len(faults) == len(games) and any(game.own_engine(wanted) for game in games):
            raise ConfigError(f"--{name} takes {' or '.join(faults)}, not {quoted(text)}")


def _engines(args: argparse.Namespace, wanted: Wanted) -> list[NamedEngine]:
    """One or two."""
    flags = flags_of(args)
    check_engine_flag(args, is_named=bool(args.engines or args.command))
    if args.command:
        return [NamedEngine(None, flags)]
    own = built_in(next(filter(None, (game.own_engine(wanted) for game in all_games()))), flags)
    return [own if word == BUILT_IN else engine_named(word, flags) for word in args.engines or [BUILT_IN]]


def _opponent(engine: AsyncEngine, adapter: Adapter, args: argparse.Namespace, wanted: Wanted) -> Adapter:
    """For an engine that is named alone: the built-in engine of its game, or else a second process of it."""
    rules = choose_rules(known_rules(engine.description.possible_rules), wanted)
    arguments = rules and rules.game.own_engine(wanted)
    return built_in(arguments, flags_of(args)).adapter() if arguments else adapter


def _common_rules(players: list[Player], wanted: Wanted) -> Rules:
    a, b = (player.engine for player in players)
    if rules := choose_rules(filter(b.plays, known_rules(a.description.possible_rules)), wanted):
        if not rules.is_checked:
            raise BridgeError("`play` cannot referee an unchecked game; give launchers to a match runner")
        return rules
    asked = "".join(f" with {name} {text}" for name, text in wanted.items())
    plays = "; ".join(f"{player.name} plays {summary(player.engine.rules)}" for player in players)
    limit = " (`play` referees only games whose rules it knows)" if "variant" in wanted else ""
    raise BridgeError(f"the engines have no game in common{asked}: {plays}{limit}")


async def _play_match(
    players: list[Player], rules: Rules, control: Control, args: argparse.Namespace
) -> None:
    game = rules.game
    path = args.save or (f"games{game.suffix}" if args.engines or args.command else None)
    if path:
        append_text(path, "")  # a game must not be played and then lost
    screen, finished, start = Screen(live=not args.verbose), 0, rules.start
    title = f"{rules.id}, pairing {rules.pairing}" if len(rules.pairings()) > 1 else rules.id
    try:
        for number in range(1, args.games + 1):
            first, second = players if number % 2 else players[::-1]
            if number % 2:  # each opening is played from both sides
                start = rules.opening(random.Random())
            screen.say((f"Game {number} of {args.games}: {title}", "bold"))
            seats = {True: first, False: second}
            for is_first, player in seats.items():
                screen.say((game.seats[not is_first], SEAT_STYLES[is_first]), f": {player.name}")
            if start is not rules.start:
                screen.say(f"From: {start.text()}")
            screen.say()
            screen.say((f"{'':7}{game.notation:9}{'PMN':11}score for {game.seats[0]}", FAINT))
            referee = Referee(start)
            with screen.live_board():
                referee.ending = ending = await _play_game(referee, seats, control, screen)
            won = 0.5 if ending.first_wins is None else float(ending.first_wins)
            first.points += won
            second.points += 1 - won
            finished += 1
            if path:
                append_text(path, referee.record(first.name, second.name, number))
            screen.keep(referee.position)
            outcome = "draw" if ending.first_wins is None else f"{game.seats[not ending.first_wins]} wins"
            screen.say((f"Result: {game.result(ending)}, {outcome} ({ending.reason})", "bold"))
            screen.say()
    finally:
        saved = f", saved in {path}" if path and finished else ""
        screen.say(f"Score after {counted(finished, 'game')}{saved}:")
        for player in players:
            repairs = f"{counted(player.fallbacks, 'fallback')}, {counted(player.restarts, 'restart')}"
            style = DOUBTFUL if player.fallbacks or player.restarts else FAINT
            screen.say(f"{player.name} ", (f"({repairs})", style), head=styled(f"{player.points:4g}  "))


async def _play_game(referee: Referee, seats: dict[bool, Player], control: Control, screen: Screen) -> Ending:
    """`seats` and the clocks go by whether the player is `first`."""
    for player in seats.values():
        await player.engine.new_game(referee.position)
    left = dict.fromkeys(seats, control.clock or 0.0)
    while not referee.ending:
        position = referee.position
        player, mover = seats[position.first], position.first
        if control.clock:
            clock = Clock(
                own_seconds=left[mover], opponent_seconds=left[not mover], increment_seconds=control.each_move
            )
            began = trio.current_time()
            result = await player.engine.play(position, clock=clock)
            left[mover] -= trio.current_time() - began
        else:
            result = await player.engine.play(position, Limit(seconds=control.each_move))
        if result.fallback:
            player.fallbacks += 1
        player.restarts += result.restarts
        if left[mover] < 0:
            return Ending("time", not mover)
        left[mover] += control.each_move
        if result.claims_win:
            is_true = position.may_claim_win()
            return Ending("declaration", mover) if is_true else Ending("false declaration", not mover)
        if result.resigns:
            return Ending("resignation", not mover)
        referee.play(move := result.move)
        number = f"{position.number:3}{'.' if mover else '...':4}"
        score = _score_for_first(result.score, position.rules.game.seats)
        head = styled((number, FAINT), (f"{move.text:8} ", SEAT_STYLES[mover]), (f"{move.pmn:10} ", FAINT))
        screen.say(score, (" (fallback)" if result.fallback else "", BAD), head=head)
        screen.follow(referee.position)
    return referee.ending


def _score_for_first(score: Score | None, seats: Sequence[str]) -> str:
    """Always from one side, so that a column of them can be read."""
    if not score:
        return ""
    score = score.seen_by("first")
    if score.wins is not None:
        moves = f" in {(abs(score.mate_plies) + 1) // 2}" if score.mate_plies else ""
        return f"{seats[not score.wins]} wins{moves}"
    return "" if score.cp is None else f"{score.cp / 100:+.2f}"
