"""The commands and their flags: reading them, and showing them in `--help`."""

import argparse
import shlex
from collections.abc import Sequence
from typing import Any, NoReturn

from bridge import __version__
from bridge.errors import ConfigError, quoted

BUILT_IN = "tak-engine"

_PROTOCOLS = "sei, tinue, tei, uci, usi, ucci, or a table's .toml file"
_ENGINE_USAGE = "[options] (ENGINE | -- COMMAND...)"
_ENGINE = f"a program, an adapter's .toml file, PROTOCOL:COMMAND, or {BUILT_IN}"


class _Parser(argparse.ArgumentParser):
    """A mistake gets one line, as every other does."""

    def error(self, message: str) -> NoReturn:
        raise ConfigError(f"{message.removeprefix('argument ')}; see {self.prog} --help")


def parse(words: list[str]) -> argparse.Namespace:
    """The result has the words that name `engines`, and the `command` that follows `--`."""
    split = words.index("--") if "--" in words else len(words)
    ours, command = words[:split], words[split + 1 :]
    args, unknown = build_parser(with_games=words[:1] == ["play"]).parse_known_args(ours or ["--help"])
    args.command = command
    if args.name == BUILT_IN:
        if unknown or command:
            raise ConfigError(f"`{BUILT_IN}` takes only --komi, not {quoted((unknown or command)[0])}")
        return args
    # argparse takes only one run of words that are not flags.
    while args.name == "play" and unknown and not unknown[0].startswith("-"):
        args.engines.append(unknown.pop(0))
    engines, most = args.engines, 2 if args.name == "play" else 1
    has_adapter = bool(engines) and engines[0].lower().endswith(".toml")
    if unknown or len(engines) > most:
        raise ConfigError(_about_stray_words(args, ours, unknown, has_adapter))
    # A command may replace an adapter's.
    if command and engines and (args.name == "play" or not has_adapter):
        raise ConfigError(
            f"name the engine either before or after --, as in: {_with_command(ours, args, command)}"
        )
    return args


def _about_stray_words(
    args: argparse.Namespace, ours: list[str], unknown: list[str], has_adapter: bool
) -> str:
    """They are a misspelled flag of ours, or else the engine's own arguments."""
    import difflib

    see = f"see sei-bridge {args.name} --help"
    stray = unknown[0] if unknown else args.engines[-1]
    flags = [
        f"--{name.replace('_', '-')}" for name in vars(args) if name not in ("name", "engines", "command")
    ]
    if stray.startswith("--") and (near := difflib.get_close_matches(stray.partition("=")[0], flags, 1, 0.8)):
        return f"there is no flag {quoted(stray)}; the nearest is {near[0]}"
    if has_adapter or args.command or not args.engines:
        return f"`{args.name}` does not take {quoted(stray)}; {see}"
    if stray in ours[: ours.index(args.engines[0])]:  # an engine's own arguments come after its name
        return f"there is no flag {quoted(stray)}; a protocol goes after --engine, and for the rest {see}"
    if args.name == "play":
        return "`play` takes up to two engines, each in quotes with its arguments, as in: 'gnuchess --uci'"
    return f"an engine with arguments goes after --: {_with_command(ours, args, unknown=unknown)}"


def _with_command(
    ours: list[str], args: argparse.Namespace, command: Sequence[str] = (), unknown: Sequence[str] = ()
) -> str:
    """The same command line, with the engine and its arguments moved behind `--`."""
    theirs = [*args.engines, *unknown]
    kept: list[str] = []
    moved: list[str] = []
    for word in reversed(ours):  # from the end, since a flag's value may be the same word
        (moved if moved.count(word) < theirs.count(word) else kept).insert(0, word)
    return as_typed([*kept, "--", *moved, *command])


def as_typed(words: list[str]) -> str:
    return f"sei-bridge {shlex.join(words)}"


def game_choices() -> dict[str, str]:
    """What the games let a user choose, with the help for each."""
    from bridge.games import all_games
    from bridge.games.base import UNCHECKED

    helps: dict[str, list[str]] = {}
    for game in all_games():
        if game.name == UNCHECKED:  # it has no rules to referee by
            continue
        for name, text in game.choices.items():
            helps.setdefault(name, []).append(f"{game.name}: {text}")
    return {name: "; ".join(texts) for name, texts in helps.items()}


def build_parser(with_games: bool = True) -> argparse.ArgumentParser:
    """The games' own flags are only for `play`, and importing every game would slow the other commands."""

    def examples(*lines: str) -> dict[str, Any]:
        text = "examples:\n" + "\n".join(f"  sei-bridge {line}" for line in lines)
        return {
            "epilog": text,
            "formatter_class": argparse.RawDescriptionHelpFormatter,
            "allow_abbrev": False,
        }

    def command(name: str, summary: str, usage: str, *lines: str) -> argparse.ArgumentParser:
        prog = f"sei-bridge {name}"
        return commands.add_parser(
            name, help=summary, description=summary, prog=prog, usage=f"{prog} {usage}", **examples(*lines)
        )

    def with_settings(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
        parser.add_argument(
            "--set", action="append", default=[], metavar="KEY=VALUE", help="any adapter setting"
        )
        parser.add_argument(
            "--option", action="append", default=[], metavar="NAME=VALUE", help="set an engine option"
        )
        parser.add_argument("--transcript", metavar="FILE", help="append all traffic to FILE as JSON Lines")
        parser.add_argument("-v", "--verbose", action="store_true", help="show all traffic on stderr")
        return parser

    def with_engine(parser: argparse.ArgumentParser, host: bool = True) -> argparse.ArgumentParser:
        parser.add_argument("engines", nargs="*", metavar="ENGINE", help=_ENGINE)
        parser.add_argument(
            "--engine",
            metavar="PROTOCOL",
            help=f"what the engine speaks (default: it is asked): {_PROTOCOLS}",
        )
        if host:
            parser.add_argument(
                "--host", metavar="PROTOCOL", help="what the host speaks (default: its first line says)"
            )
        return with_settings(parser)

    parser = _Parser(
        prog="sei-bridge",
        description="Connects TINUE, TEI, UCI, USI and UCCI engines and hosts with SEI, in both directions.",
        **examples("play", "check ./my-engine", "run ./my-engine"),
    )
    parser.add_argument("--version", action="version", version=f"sei-bridge {__version__}")
    commands = parser.add_subparsers(dest="name", metavar="COMMAND", required=True)

    run = with_engine(
        command(
            "run",
            "the bridge, on stdin and stdout",
            _ENGINE_USAGE,
            "run ./my-engine",
            "run --engine uci --option Hash=256 -- gnuchess --uci",
            "run my-engine.toml",
        )
    )
    # For launchers: so many words after -- are their own, and the rest is added to the engine's command.
    run.add_argument("--own-words", type=int, help=argparse.SUPPRESS)

    play = with_engine(
        command(
            "play",
            "play games through the bridge, on screen",
            "[options] [ENGINE [ENGINE] | -- COMMAND...]",
            "play",
            "play './taktician tei' --size 6 --time 10+0.1 --games 4",
            "play stockfish other.toml",
        ),
        host=False,
    )
    if with_games:
        for name, summary in game_choices().items():
            play.add_argument(f"--{name}", help=summary)
    control = play.add_mutually_exclusive_group()
    control.add_argument("--time", metavar="SECONDS[+INC]", help="each player's clock, and its increment")
    control.add_argument(
        "--movetime", type=float, default=0.2, metavar="SECONDS", help="time for each move (default: 0.2)"
    )
    play.add_argument(
        "--games", type=int, default=1, metavar="N", help="games to play, changing seats (default: 1)"
    )
    play.add_argument(
        "--save",
        metavar="FILE",
        help="append games to FILE (default if an engine is named: games.ptn, games.pgn and so on)",
    )

    with_engine(
        command(
            "init",
            "examine an engine and print an adapter for it",
            _ENGINE_USAGE,
            "init ./my-engine > my-engine.toml",
            "init --engine usi fairy-stockfish > shogi.toml",
        ),
        host=False,
    )

    launcher = with_engine(
        command(
            "launcher",
            "write an executable that a host can start in the engine's place",
            f"-o FILE {_ENGINE_USAGE}",
            "launcher -o my-engine-sei my-engine.toml",
            "launcher -o stockfish-sei stockfish",
        )
    )
    launcher.add_argument("-o", "--output", required=True, metavar="FILE", help="the executable to write")
    launcher.add_argument("--force", action="store_true", help="replace FILE if it exists")

    check = with_engine(
        command(
            "check",
            "test an engine's conformance, speaking to it directly",
            _ENGINE_USAGE,
            "check stockfish",
            "check --engine sei --json -- python3 my_engine.py",
        ),
        host=False,
    )
    check.add_argument("--json", action="store_true", help="print the results as JSON")
    check.add_argument(
        "--only", action="append", default=[], metavar="CHECK", help="run only the checks named"
    )

    serve = with_engine(
        command(
            "serve",
            "the bridge on a WebSocket, for PTN Ninja",
            _ENGINE_USAGE,
            "serve ./tiltak",
            "serve --port 7732 tak-engine",
        )
    )
    serve.add_argument("--port", type=int, default=7731, help="the port on this machine (default: 7731)")
    serve.add_argument(
        "--allow-origin", action="append", default=[], metavar="ORIGIN", help="let this site in too"
    )
    serve.add_argument(
        "--max-connections", type=int, default=4, metavar="N", help="engines at once (default: 4)"
    )

    engine = command(BUILT_IN, "the built-in Tak engine; it speaks TINUE", "[--komi K]", "tak-engine")
    engine.add_argument("--komi", type=float, default=0, help="the komi that it plays, in flats (default: 0)")
    return parser
