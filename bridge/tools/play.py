"""`sei-bridge play`: referees games between two engines, through the Python API."""

import argparse
import random
import re
from contextlib import closing
from pathlib import Path

import trio
from msgspec import Struct

from bridge import AsyncEngine, Clock, Ending, Limit, Referee, Result, Rules
from bridge.api.asynchronous import open_adapter
from bridge.cli.flags import SELF, flags_of
from bridge.cli.usage import game_choices
from bridge.errors import BridgeError, ConfigError, quoted
from bridge.games import all_games, choose_rules, summary
from bridge.settings.adapter import Adapter
from bridge.shell.files import append_text
from bridge.shell.logs import log_of
from bridge.shell.relay import run_tool
from bridge.shell.spawn import split_command
from bridge.tools.screen import Screen

BUILT_IN = "tak-engine"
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
    adapters = [_adapter(name or BUILT_IN, args, wanted) for name in (args.A, args.B)]

    async def match() -> int:
        with closing(log_of(adapters[0].settings)) as one, closing(log_of(adapters[1].settings)) as two:
            async with (
                open_adapter(adapters[0], one.named("A").warnings_only()) as a,
                open_adapter(adapters[1], two.named("B").warnings_only()) as b,
            ):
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


def _adapter(name: str, args: argparse.Namespace, wanted: Wanted) -> Adapter:
    flags = flags_of(args)
    if name == BUILT_IN:
        arguments = next(filter(None, (game.own_engine(wanted) for game in all_games())))
        return Adapter(None, flags | {"engine": "tinue", "command": [*SELF, *arguments]})
    if spec := re.fullmatch(r"(\w{2,}):(.*)", name):
        try:
            return Adapter(None, flags | {"engine": spec[1], "command": split_command(spec[2])})
        except ValueError as error:
            raise ConfigError(f"{quoted(name)}: {error}") from None
    if not name.lower().endswith(".toml"):
        raise ConfigError(
            f"{quoted(name)}: expected an adapter file, {BUILT_IN}, or PROTOCOL:COMMAND as in uci:stockfish"
        )
    return Adapter(Path(name), flags)


def _common_rules(players: list[Player], wanted: Wanted) -> Rules:
    a, b = (player.engine for player in players)
    if rules := choose_rules(filter(b.plays, a.rules), wanted):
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
    path = args.save or (args.A and f"games{game.suffix}")
    if path:
        append_text(path, "")  # a game must not be played and then lost
    screen, finished, start = Screen(live=not args.verbose), 0, rules.start
    title = f"{rules.id}, pairing {rules.pairing}" if len(rules.pairings()) > 1 else rules.id
    try:
        for number in range(1, args.games + 1):
            first, second = players if number % 2 else players[::-1]
            if number % 2:  # each opening is played from both sides
                start = rules.opening(random.Random())
            screen.say(f"Game {number} of {args.games}: {title}")
            for seat, player in zip(game.seats, (first, second), strict=True):
                screen.say(f"{seat}: {player.name}")
            if start is not rules.start:
                screen.say(f"From: {start.text()}")
            screen.say("")
            screen.say(f"{'':7}{game.notation:9}{'PMN':11}score")
            referee = Referee(start)
            referee.ending = ending = await _play_game(referee, {True: first, False: second}, control, screen)
            won = 0.5 if ending.first_wins is None else float(ending.first_wins)
            first.points += won
            second.points += 1 - won
            finished += 1
            if path:
                append_text(path, referee.record(first.name, second.name, number))
            screen.keep(referee.position)
            outcome = "draw" if ending.first_wins is None else f"{game.seats[not ending.first_wins]} wins"
            screen.say(f"Result: {game.result(ending)}, {outcome} ({ending.reason})")
            screen.say("")
    finally:
        saved = f", saved in {path}" if path and finished else ""
        screen.say(f"Score after {_count(finished, 'game')}{saved}:")
        for player in players:
            repairs = f"{_count(player.fallbacks, 'fallback')}, {_count(player.restarts, 'restart')}"
            screen.say(f"{player.points:4g}  {player.name} ({repairs})")


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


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
        screen.say(f"{number}{move.text:8} {move.pmn:10} {_remark(result)}", referee.position)
    return referee.ending


def _remark(result: Result) -> str:
    score, shown = result.score, ""
    if score and score.mate_plies:
        shown = f"mate {score.mate_plies}"
    elif score and score.cp is not None:
        shown = f"{score.cp / 100:+.2f}"
    return f"{shown} (fallback)" if result.fallback else shown
