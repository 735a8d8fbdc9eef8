"""`sei-bridge play`: an SEI host that referees games between two bridged engines."""

import argparse
import re
from contextlib import closing
from pathlib import Path

import trio
from msgspec import Struct

from bridge.errors import BridgeError, ConfigError, quoted
from bridge.flags import SELF, flags_of, log_of
from bridge.games import known_rules, unusualness
from bridge.games.base import Ending, Position, Rules
from bridge.model import Clock, Limits, Side
from bridge.sei import events
from bridge.settings.adapter import Adapter
from bridge.shell.files import append_text
from bridge.shell.relay import run_tool
from bridge.shell.spawn import split_command
from bridge.tools.client import Client, open_client
from bridge.tools.records import CUSTOMS, Played, in_check, result
from bridge.tools.screen import Screen

BUILT_IN = "tak-engine"
_MAX_PLIES = 1000
_OVERHEAD = 20
_LONGEST = 86_400


class Player(Struct):
    client: Client
    name: str
    points: float = 0
    fallbacks: int = 0
    restarts: int = 0


class Control(Struct):
    """Milliseconds: a clock, or without `time`, a fixed time for each move."""

    time: int | None
    inc: int


def main(args: argparse.Namespace) -> int:
    if args.games < 1:
        raise ConfigError("--games: expected 1 or more")
    control = _control(args)
    adapters = [_adapter(name or BUILT_IN, args) for name in (args.A, args.B)]

    async def match() -> int:
        with closing(log_of(adapters[0].settings)) as one, closing(log_of(adapters[1].settings)) as two:
            async with (
                open_client(adapters[0], one.named("A")) as a,
                open_client(adapters[1], two.named("B")) as b,
            ):
                names = [client.description.name for client in (a, b)]
                if names[0] == names[1]:
                    names = [f"{names[0]} A", f"{names[1]} B"]
                await _play_match([Player(a, names[0]), Player(b, names[1])], control, args)
        return 0

    return run_tool(match)


def _control(args: argparse.Namespace) -> Control:
    if args.time is None:
        if not 0 < args.movetime <= _LONGEST:
            raise ConfigError("--movetime: expected seconds, more than 0 and at most a day")
        return Control(None, round(args.movetime * 1000))
    match = re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]+)?)(?:\+([0-9]{0,6}\.?[0-9]+))?", args.time.replace(" ", ""))
    if not match or float(match[1]) < 0.001:
        raise ConfigError(
            f"--time: expected seconds with an optional increment, such as 60+0.5, not {quoted(args.time)}"
        )
    return Control(round(float(match[1]) * 1000), round(float(match[2] or 0) * 1000))


def _adapter(name: str, args: argparse.Namespace) -> Adapter:
    flags = flags_of(args)
    if name == BUILT_IN:
        return Adapter(
            None, flags | {"engine": "tinue", "command": [*SELF, BUILT_IN, f"--komi={args.komi or 0}"]}
        )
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


def _choose_rules(players: list[Player], size: int | None, komi: float | None) -> Rules:
    offers = [known_rules(player.client.description.rules) for player in players]
    theirs = {rules.id for rules in offers[1]}
    common = [
        rules
        for rules in offers[0]
        if rules.id in theirs and size in (None, rules.size) and komi in (None, rules.halfkomi / 2)
    ]
    if not common:
        asked = "".join(
            f" with {name} {value:g}" for name, value in (("size", size), ("komi", komi)) if value is not None
        )
        plays = (
            f"{player.name} plays {_summary(offer)}" for player, offer in zip(players, offers, strict=True)
        )
        raise BridgeError(f"the engines have no game in common{asked}: {'; '.join(plays)}")
    # Rules that end a drawn game by themselves come before those that leave it to the host.
    return min(common, key=lambda rules: (unusualness(rules), abs(rules.halfkomi), not rules.draws))


def _summary(offer: list[Rules]) -> str:
    games = " and ".join(sorted({rules.game.name for rules in offer}))
    sizes, komis = sorted({rules.size for rules in offer}), sorted({rules.halfkomi / 2 for rules in offer})
    listed = ", ".join(f"{komi:g}" for komi in komis) if len(komis) < 6 else f"{komis[0]:g} to {komis[-1]:g}"
    return games + (f" (size {', '.join(map(str, sizes))}; komi {listed})" if offer[0].game.sizes else "")


async def _play_match(players: list[Player], control: Control, args: argparse.Namespace) -> None:
    rules = _choose_rules(players, args.size, args.komi)
    custom = CUSTOMS[rules.game.name]
    path = args.save or (args.A and f"games{custom.suffix}")
    if path:
        append_text(path, "")  # a game must not be played and then lost
    screen, finished = Screen(live=not args.verbose), 0
    try:
        for number in range(1, args.games + 1):
            first, second = players if number % 2 else players[::-1]
            screen.say(f"Game {number} of {args.games}: {rules.id}")
            for seat, player in zip(rules.game.seats, (first, second), strict=True):
                screen.say(f"{seat}: {player.name}")
            screen.say("")
            screen.say(f"{'':7}{custom.notation:9}{'PMN':11}score")
            positions, ending = await _play_game(rules, {True: first, False: second}, control, screen)
            won = 0.5 if ending.first_wins is None else float(ending.first_wins)
            first.points += won
            second.points += 1 - won
            finished += 1
            screen.keep(positions[-1])
            outcome = (
                "draw" if ending.first_wins is None else f"{rules.game.seats[not ending.first_wins]} wins"
            )
            screen.say(f"Result: {result(ending)}, {outcome} ({ending.reason})")
            screen.say("")
            if path:
                append_text(path, custom.write(Played((first.name, second.name), number, positions, ending)))
    finally:
        screen.say(
            f"Score after {_count(finished, 'game')}" + (f", saved in {path}:" if path and finished else ":")
        )
        for player in players:
            repairs = f"{_count(player.fallbacks, 'fallback')}, {_count(player.restarts, 'restart')}"
            screen.say(f"{player.points:4g}  {player.name} ({repairs})")


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


async def _play_game(
    rules: Rules, seats: dict[bool, Player], control: Control, screen: Screen
) -> tuple[list[Position], Ending]:
    positions, start = [rules.start], rules.start.feen()
    seen = {start: [0]}
    left = dict.fromkeys(seats, control.time or 0)
    while not (ending := positions[-1].ending or _venue_ending(positions, seen)):
        position = positions[-1]
        player, mover = seats[position.first], position.first
        own, opp = Side(left[mover], left[mover], control.inc), Side(left[not mover], None, control.inc)
        time = (
            {"clock": Clock(own, opp, _OVERHEAD)}
            if control.time
            else {"limits": Limits(movetime=control.inc)}
        )
        moves = [after.pmn for after in positions[1:]]
        began = trio.current_time()
        done = await player.client.ask(
            "search", rules=rules.id, position=start, moves=moves, fresh=len(moves) < 2, **time
        )
        left[mover] -= round((trio.current_time() - began) * 1000)
        player.fallbacks += events.FALLBACK in done
        player.restarts += done.get(events.RESTARTS, 0)
        if control.time and left[mover] < 0:
            return positions, Ending("time", not mover)
        left[mover] += control.inc
        if events.CLAIM in done:
            return positions, Ending("declaration", mover)
        if done.get("advice") == "resign":
            return positions, Ending("resignation", not mover)
        positions.append(after := position.play_pmn(done["best"]))
        seen.setdefault(after.feen(), []).append(len(positions) - 1)
        screen.say(
            f"{position.number:3}{'.' if mover else '...':4}{after.move:8} {after.pmn:10} {_remark(done)}",
            after,
        )
    return positions, ending


def _remark(done: events.Fields) -> str:
    score = done["variations"][0]["score"] if "variations" in done else {}
    shown = f"{score['cp'] / 100:+.2f}" if "cp" in score else f"mate {score['mate']}" if score else ""
    return shown + " (fallback)" * (events.FALLBACK in done)


def _venue_ending(positions: list[Position], seen: dict[str, list[int]]) -> Ending | None:
    """Repetition and length, which some rules leave to the host."""
    custom = CUSTOMS[positions[0].rules.game.name]
    times = seen[positions[-1].feen()]
    if len(times) < custom.repetitions:
        return Ending("move limit", None) if len(positions) > _MAX_PLIES else None
    for checked in (True, False) if custom.perpetual_check_loses else ():
        if all(in_check(position) for position in positions[times[0] + 1 :] if position.first == checked):
            return Ending("perpetual check", checked)
    return Ending("repetition", None)
