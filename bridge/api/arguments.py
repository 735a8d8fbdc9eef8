"""Checks on what a program gives the API, so that a wrong type is named where it is given."""

from collections.abc import Iterable, Mapping
from types import UnionType

from bridge.errors import Invalid
from bridge.games.base import Position


def check_type(name: str, value: object, kind: type | UnionType, expected: str) -> None:
    if not isinstance(value, kind):
        raise Invalid(f"{name}: expected {expected}, not {type(value).__name__}")


def check_string(name: str, value: object) -> None:
    check_type(name, value, str, "a string")


def check_position(name: str, value: object) -> None:
    check_type(name, value, Position, "a position, as `bridge.position` gives")


def check_names(name: str, values: Mapping[str, object]) -> None:
    """For a mapping from names to values."""
    check_type(name, values, Mapping, "a dict")
    for key in values:
        check_type(name, key, str, "a string as each name")


def moves_in(moves: Iterable[object]) -> Iterable[object]:
    """The moves of a list, or of a string that has spaces between them."""
    check_type("moves", moves, Iterable, "a list of moves")
    return moves.split() if isinstance(moves, str) else moves
