"""Finished games as files: PTN, PGN, or a USI move list."""

import textwrap
from collections.abc import Callable
from datetime import date

from msgspec import Struct

from bridge.errors import printable
from bridge.games.base import Ending, Position


class Played(Struct):
    names: tuple[str, str]  # `first`'s, then `second`'s
    number: int
    positions: list[Position]  # the start, then one after each move
    ending: Ending


def result(ending: Ending) -> str:
    """Only Tak has roads and flats."""
    win = {"road": "R", "flats": "F"}.get(ending.reason, "1")
    return {True: f"{win}-0", False: f"0-{win}", None: "1/2-1/2"}[ending.first_wins]


def _tagged(tags: dict[str, object], moves: list[str], ending: Ending) -> str:
    # PTN has no escapes, so a name loses what would end its tag.
    clean = {name: printable(str(value)).replace("\\", "/").replace('"', "'") for name, value in tags.items()}
    words = (f"{ply // 2 + 1}. {move}" if ply % 2 == 0 else move for ply, move in enumerate(moves))
    text = textwrap.fill(" ".join([*words, result(ending)]), 79, break_on_hyphens=False)
    return "".join(f'[{name} "{value}"]\n' for name, value in clean.items()) + f"\n{text}\n\n"


def _tags(game: Played, first: str, second: str) -> dict[str, object]:
    when = {"Event": "sei-bridge play", "Site": "?", "Date": f"{date.today():%Y.%m.%d}", "Round": game.number}
    players = {first: game.names[0], second: game.names[1]}
    return {**when, **players, "Result": result(game.ending), "Termination": game.ending.reason}


def write_ptn(game: Played) -> str:
    rules = game.positions[0].rules
    tags = _tags(game, "Player1", "Player2") | {"Size": rules.size, "Komi": f"{rules.halfkomi / 2:g}"}
    return _tagged(tags, [after.move for after in game.positions[1:]], game.ending)


def write_pgn(game: Played) -> str:
    return _tagged(_tags(game, "White", "Black"), list(map(_san, game.positions[1:])), game.ending)


def _san(after: Position) -> str:
    before, move = after.parent, after.move
    assert before
    cells = before.cells()

    def piece(square: str) -> str:
        return cells[8 - int(square[1])][ord(square[0]) - ord("a")].upper()

    kind, target = piece(move[:2]), move[2:4]
    check = "#" if after.ending and after.ending.reason == "checkmate" else "+" * in_check(after)
    if kind == "K" and "~" in after.pmn:
        return ("O-O" if target[0] == "g" else "O-O-O") + check
    takes = "x" * ("-" not in after.pmn)
    if kind == "P":
        return f"{move[0] * bool(takes)}{takes}{target}{'=' * len(move[4:])}{move[4:].upper()}{check}"
    rivals = [
        other[:2]
        for other in before.legal().values()
        if other[2:] == target and other != move and piece(other[:2]) == kind
    ]
    origin = next(
        part for part in ("", move[0], move[1], move[:2]) if not any(part in rival for rival in rivals)
    )
    return f"{kind}{origin}{takes}{target}{check}"


def in_check(position: Position) -> bool:
    return "-k^" in position.feen().lower()


def write_usi(game: Played) -> str:
    heading = printable(f"# {game.names[0]} - {game.names[1]}: {result(game.ending)} ({game.ending.reason})")
    return f"{heading}\nposition startpos moves {' '.join(after.move for after in game.positions[1:])}\n\n"


class Custom(Struct):
    """What venues add to a game's rules, and how they keep it."""

    suffix: str
    write: Callable[[Played], str]
    notation: str
    repetitions: int
    perpetual_check_loses: bool = False


CUSTOMS = {
    "tak": Custom(".ptn", write_ptn, "PTN", 3),
    "chess": Custom(".pgn", write_pgn, "UCI", 3),
    "shogi": Custom(".usi", write_usi, "USI", 4, perpetual_check_loses=True),
}
