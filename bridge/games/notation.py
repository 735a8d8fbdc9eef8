"""FEEN and PMN, as far as they are the same in every game."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import groupby

from msgspec import Struct

from bridge.errors import Invalid, quoted

# The limits of Sashité's own libraries, which real SEI programs use.
_MAX_BYTES = 4096
_MAX_SIDE = 255
_MAX_SQUARES = 65_025

_EPIN = r"[-+]?[A-Za-z]\^?'?"
_CELL = r"[a-z]{1,2}[1-9][0-9]{0,2}[A-Z]{0,2}"
_ITEM = re.compile(rf"[1-9][0-9]*|{_EPIN}")
_HELD = re.compile(rf"([0-9]{{0,5}})({_EPIN})")
_TURN = re.compile(r"[A-Z]/[a-z]|[a-z]/[A-Z]")
_OPERATION = re.compile(r"(?!move)[a-z]{2,}")  # a move, or a mistyped `moves`, must not be cut in silence
_PMN = re.compile(
    rf"""\.\.\.
    | (?P<quiet>{_CELL}) - (?!(?P=quiet)(?:=|$)) {_CELL} (?:={_EPIN})?
    | (?P<source>{_CELL}) [+~] (?!(?P=source)(?:[=/]|$)) {_CELL} (?:={_EPIN})? (?:/{_EPIN})?
    | \+ {_CELL} (?:/{_EPIN})?
    | {_EPIN} \* {_CELL} (?:={_EPIN})?
    | {_EPIN} \. {_CELL} (?:={_EPIN})? (?:/{_EPIN})?
    | {_CELL} = {_EPIN}""",
    re.VERBOSE,
)


class Feen(Struct, frozen=True):
    """A FEEN string that is well formed, taken apart."""

    text: str
    shape: tuple[int, ...]  # outermost dimension first
    rows: list[list[str]]  # each innermost run of squares; "" is an empty one
    hands: tuple[Counter[str], Counter[str]]
    first: bool
    pairing: str


def check_pmn(text: str, path: str) -> None:
    if not _PMN.fullmatch(text):
        raise Invalid(
            f"{quoted(text)} is not a PMN move, such as e2-e4, or a drop that names its piece, such as F*c3A",
            path,
        )


def parse_feen(text: str) -> Feen:
    def refuse(why: str) -> Invalid:
        return Invalid(f"not FEEN: {why}")

    if len(text) > _MAX_BYTES:
        raise refuse(f"it is over {_MAX_BYTES} bytes")
    fields = text.split(" ")
    if len(fields) != 3:
        raise refuse("it needs a board, hands and a turn, with one space between them")
    placement, held, turn = fields
    if not _TURN.fullmatch(turn):
        raise refuse("the turn needs two style letters, one in each case, as in W/w")

    layers = [layer.split("/") for layer in placement.split("//")]
    rows: list[list[str]] = []
    for segment in (segment for layer in layers for segment in layer):
        items = _ITEM.findall(segment)
        if not items or "".join(items) != segment:
            raise refuse(f"{quoted(segment)} is not a run of pieces and empty squares")
        row: list[str] = []
        for item in items:
            row += [""] * min(int(item), _MAX_SIDE + 1) if item.isdigit() else [item]
        rows.append(row)
    shape = (len(layers), len(layers[0]), len(rows[0]))
    if any(len(layer) != shape[1] for layer in layers) or any(len(row) != shape[2] for row in rows):
        raise refuse("the board is ragged")
    if shape[0] > 1 and shape[1] == 1:
        raise refuse("each layer needs at least two ranks")
    squares = len(rows) * shape[2]
    if max(shape) > _MAX_SIDE or squares > _MAX_SQUARES:
        raise refuse("the board is too large")

    first_hand, _, second_hand = held.partition("/")
    hands = (_parse_hand(first_hand), _parse_hand(second_hand))
    if _write_hands(*hands) != held:
        raise refuse("the hands are not merged and sorted, with a slash between them")
    if squares - sum(row.count("") for row in rows) + hands[0].total() + hands[1].total() > squares:
        raise refuse("there are more pieces than squares")

    first = turn[0].isupper()
    pairing = (turn if first else turn[::-1]).replace("/", "").upper()
    dimensions = 3 if shape[0] > 1 else 2 if shape[1] > 1 else 1
    return Feen(text, shape[-dimensions:], rows, hands, first, pairing)


def write_feen(placement: str, hands: Iterable[Counter[str]], first: bool, pairing: str) -> str:
    styles = (pairing[0], pairing[1].lower())
    return f"{placement} {_write_hands(*hands)} {'/'.join(styles if first else styles[::-1])}"


def write_row(squares: Iterable[str]) -> str:
    """Pieces, with each run of empty squares as a number, as FEEN, FEN and SFEN all have it."""
    return "".join("".join(run) if full else str(len(list(run))) for full, run in groupby(squares, bool))


def write_board(rows: Iterable[Iterable[str]]) -> str:
    return "/".join(map(write_row, rows))


def without_remarks(text: str, fields: int) -> str:
    """A legacy position without what puzzle sets put after its first `fields`, such as EPD's operations."""
    position, semicolon, _ = text.partition(";")
    words = position.split()
    for index in range(fields, len(words)):
        if _OPERATION.fullmatch(words[index]) or (semicolon and words[index][0].isalpha()):
            return " ".join(words[:index])
    return " ".join(words)


def is_whole(text: str, fields: int) -> bool:
    """Whether a legacy position has just these fields, of which the last is a move number."""
    words = text.split()
    return len(words) == fields and words[-1].isdigit() and bool(words[-1].strip("0")) and ";" not in text


def read_board(placement: str) -> list[list[str]]:
    """The squares of a FEN or SFEN board that is known to be well formed."""
    return [
        [square for item in _ITEM.findall(row) for square in ([""] * int(item) if item.isdigit() else [item])]
        for row in placement.split("/")
    ]


def _parse_hand(text: str) -> Counter[str]:
    return Counter({piece: int(count or 1) for count, piece in _HELD.findall(text)})


def _write_hands(*hands: Counter[str]) -> str:
    def order(item: tuple[str, int]) -> tuple[object, ...]:
        piece, count = item
        letter = piece.strip("-+^'")
        state = "-+".find(piece[0]) % 3
        return -count, letter.lower(), letter.islower(), state, "^" in piece, "'" in piece

    return "/".join(
        "".join(f"{count if count > 1 else ''}{piece}" for piece, count in sorted((+hand).items(), key=order))
        for hand in hands
    )
