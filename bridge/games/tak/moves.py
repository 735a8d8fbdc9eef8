"""Tak moves in PTN and PMN. Neither spelling needs the board, only its size."""

import re
from functools import lru_cache
from itertools import accumulate, combinations, pairwise

from msgspec import Struct

from bridge.errors import Illegal, quoted

FILES = "abcdefgh"
DIRECTIONS = {"+": (0, 1), "-": (0, -1), ">": (1, 0), "<": (-1, 0)}

_PTN = re.compile(r"(?:([fsc]?)([a-h][1-8])|([1-8]?)([a-h][1-8])([-+<>])([1-8]{0,7}))[*'\"!?\u2019\u201d]*")
_PMN_PLACEMENT = re.compile(r"([FCfc])\*([a-h][1-8])A(?:=([Ss]))?")
_PMN_SPREAD = re.compile(r"([a-h][1-8])([A-H])~([a-h][1-8])([A-Z]{1,2})")


class Move(Struct, frozen=True):
    ptn: str
    pmn: tuple[str, str]  # when the piece placed is Black's, and when it is White's
    square: int
    kind: str = ""  # of a placement: "", "S" or "C", as in TPS
    drops: tuple[tuple[int, int], ...] = ()  # of a spread: each square entered, and the pieces left there
    count: int = 0


def square_name(size: int, square: int) -> str:
    return f"{FILES[square % size]}{square // size + 1}"


def _coordinates(name: str) -> tuple[int, int]:
    return FILES.index(name[0]), int(name[1]) - 1


def _level(number: int) -> str:
    high, low = divmod(number - 1, 26)
    return (chr(64 + high) if high else "") + chr(65 + low)


@lru_cache(maxsize=8192)
def read_ptn(size: int, text: str) -> Move | None:
    """The move, or None if the text is no move on a board of this size."""
    match = _PTN.fullmatch(text.lower())
    if not match:
        return None
    kind, placed, lifted, source, direction, digits = match.groups()
    name = placed or source
    file, rank = _coordinates(name)
    if max(file, rank) >= size:
        return None
    square = rank * size + file
    if placed:
        kind = kind.upper().replace("F", "")
        white = f"{'C' if kind == 'C' else 'F'}*{name}A{'=S' * (kind == 'S')}"
        return Move(kind + name, (white[0].lower() + white[1:].replace("S", "s"), white), square, kind)

    count = int(lifted or 1)
    drops = [int(digit) for digit in digits] or [count]
    right, up = DIRECTIONS[direction]
    on_board = 0 <= file + right * len(drops) < size and 0 <= rank + up * len(drops) < size
    if sum(drops) != count or count > size or not on_board:
        return None
    path = tuple((square + (up * size + right) * step, drop) for step, drop in enumerate(drops, 1))
    pattern = 1 + sum(1 << (dropped - 1) for dropped in accumulate(drops[:-1]))
    pmn = f"{name}{_level(count)}~{square_name(size, path[-1][0])}{_level(pattern)}"
    ptn = f"{count if count > 1 else ''}{name}{direction}{digits if len(drops) > 1 else ''}"
    return Move(ptn, (pmn, pmn), square, "", path, count)


@lru_cache(maxsize=8192)
def ptn_of(pmn: str) -> str:
    if match := _PMN_PLACEMENT.fullmatch(pmn):
        return (match[3] or match[1]) + match[2]
    if match := _PMN_SPREAD.fullmatch(pmn):
        source, level, target, letters = match.groups()
        count = ord(level) - 64
        pattern = sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1
        right, up = (to - start for to, start in zip(_coordinates(target), _coordinates(source), strict=True))
        distance = pattern.bit_count() + 1
        for direction, step in DIRECTIONS.items():
            if (right, up) == (step[0] * distance, step[1] * distance) and pattern < 1 << (count - 1):
                return _spread(
                    source, direction, count, [k for k in range(1, count) if pattern >> (k - 1) & 1]
                )
    raise Illegal(f"{quoted(pmn)} is no move of Tak")


def _spread(source: str, direction: str, count: int, breaks: list[int]) -> str:
    """`breaks` holds each k such that the hand moves on after dropping its k-th piece."""
    return f"{count}{source}{direction}{''.join(str(b - a) for a, b in pairwise([0, *breaks, count]))}"


def _spellings(size: int, texts: list[str], white: bool) -> dict[str, str]:
    moves = (read_ptn(size, text) for text in texts)
    return {move.pmn[white]: move.ptn for move in moves if move}


@lru_cache(maxsize=4096)
def placements(size: int, square: int, kinds: str, white: bool) -> dict[str, str]:
    return _spellings(size, [kind + square_name(size, square) for kind in kinds], white)


@lru_cache(maxsize=2048)
def spreads(size: int, square: int, direction: str, carry: int, room: int, flatten: bool) -> dict[str, str]:
    """The spreads of up to `carry` pieces over `room` open squares, and onto a wall beyond them."""
    texts = [
        _spread(square_name(size, square), direction, count, list(breaks))
        for count in range(1, carry + 1)
        for distance in range(1, min(count, room + flatten) + 1)
        for breaks in combinations(range(1, count), distance - 1)
        if distance <= room or count - max(breaks, default=0) == 1
    ]
    return _spellings(size, texts, True)
