"""The commands and their flags, as `--help` shows them."""

import argparse
from typing import Any

from bridge import __version__

_PROTOCOLS = "sei, tinue, tei, uci, usi, ucci, or a table's .toml file"
_ENGINE_USAGE = "[options] (ADAPTER.toml | --engine PROTOCOL -- COMMAND...)"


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
        parser.add_argument(
            "adapter", nargs="*", metavar="ADAPTER.toml", help="an adapter file; flags override it"
        )
        parser.add_argument("--engine", metavar="PROTOCOL", help=f"what the engine speaks: {_PROTOCOLS}")
        if host:
            parser.add_argument(
                "--host", metavar="PROTOCOL", help="what the host speaks (default: its first line says)"
            )
        return with_settings(parser)

    parser = argparse.ArgumentParser(
        prog="sei-bridge",
        description="Connects TINUE, TEI, UCI, USI and UCCI engines and hosts with SEI, in both directions.",
        **examples("play", "run --engine tinue -- ./my-engine", "init -- ./my-engine > my-engine.toml"),
    )
    parser.add_argument("--version", action="version", version=f"sei-bridge {__version__}")
    commands = parser.add_subparsers(dest="name", metavar="COMMAND", required=True)

    run = with_engine(
        command(
            "run",
            "the bridge, on stdin and stdout",
            _ENGINE_USAGE,
            "run --engine tinue -- ./my-engine",
            "run --engine uci --option Hash=256 -- stockfish",
            "run my-engine.toml",
        )
    )
    # For launchers: so many words after -- are their own, and the rest is added to the engine's command.
    run.add_argument("--own-words", type=int, help=argparse.SUPPRESS)

    play = with_settings(
        command(
            "play",
            "play games through the bridge, on screen",
            "[options] [A [B]]",
            "play",
            "play 'tei:./taktician tei' tak-engine --size 6 --time 10+0.1 --games 4",
            "play uci:stockfish other.toml",
        )
    )
    for name in "AB":
        play.add_argument(
            name, nargs="?", help="an adapter file, PROTOCOL:COMMAND, or tak-engine (the default)"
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
        "--save", metavar="FILE", help="append games to FILE (default with A: games.ptn, games.pgn and so on)"
    )

    with_engine(
        command(
            "init",
            "examine an engine and print an adapter for it",
            "[--engine PROTOCOL] -- COMMAND...",
            "init -- ./my-engine > my-engine.toml",
            "init --engine usi -- fairy-stockfish > shogi.toml",
        ),
        host=False,
    )

    launcher = with_engine(
        command(
            "launcher",
            "write an executable that a host can start in the engine's place",
            f"-o FILE {_ENGINE_USAGE}",
            "launcher -o my-engine-sei my-engine.toml",
            "launcher -o stockfish-sei --engine uci -- stockfish",
        )
    )
    launcher.add_argument("-o", "--output", required=True, metavar="FILE", help="the executable to write")
    launcher.add_argument("--force", action="store_true", help="replace FILE if it exists")

    check = with_engine(
        command(
            "check",
            "test an engine's conformance, speaking to it directly",
            "[options] (ADAPTER.toml | -- COMMAND...)",
            "check -- stockfish",
            "check --engine sei --json -- ./my-sei-engine",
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
            "serve --engine tei -- ./tiltak",
            "serve --port 7732 --engine tinue -- sei-bridge tak-engine",
        )
    )
    serve.add_argument("--port", type=int, default=7731, help="the port on this machine (default: 7731)")
    serve.add_argument(
        "--allow-origin", action="append", default=[], metavar="ORIGIN", help="let this site in too"
    )
    serve.add_argument(
        "--max-connections", type=int, default=4, metavar="N", help="engines at once (default: 4)"
    )

    engine = command("tak-engine", "the built-in Tak engine; it speaks TINUE", "[--komi K]", "tak-engine")
    engine.add_argument("--komi", type=float, default=0, help="the komi that it plays, in flats (default: 0)")
    return parser
