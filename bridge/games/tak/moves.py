"""Tak moves in PTN and PMN. Neither spelling needs the board, only its size."""

import re
from functools import cache, lru_cache
from itertools import accumulate, combinations, pairwise

from msgspec import Struct

from bridge.errors import Illegal, quoted

FILES = "abcdefgh"
DIRECTIONS = {"+": (0, 1), "-": (0, -1), ">": (1, 0), "<": (-1, 0)}

_PTN = re.compile(r"(?:([fsc]?)([a-h][1-8])|([1-8]?)([a-h][1-8])([-+<>])([1-8]{0,7}))[*'\"!?\u2019\u201d]*")
_PMN_PLACEMENT = re.compile(r"([FCfc])\*([a-h][1-8])A(?:=([Ss]))?")
_PMN_SPREAD = re.compile(r"([a-h][1-8])([A-H])~([a-h][1-8])([A-Z]{1,2})")


class TakMove(Struct, frozen=True):
    """A move that fits on the board. Whether it is legal is for a position to say."""

    ptn: str
    pmn: tuple[str, str]  # when the piece placed is Black's, and when it is White's
    square: int
    kind: str = ""  # of a placement: "", "S" or "C", as in TPS
    drops: tuple[int, ...] = ()  # of a spread: the pieces left on each square
    count: int = 0
    step: int = 0  # from one of those squares to the next


def square_name(size: int, square: int) -> str:
    return f"{FILES[square % size]}{square // size + 1}"


def _coordinates(name: str) -> tuple[int, int]:
    return FILES.index(name[0]), int(name[1]) - 1


def _level(number: int) -> str:
    high, low = divmod(number - 1, 26)
    return (chr(64 + high) if high else "") + chr(65 + low)


@lru_cache(maxsize=8192)
def read_ptn(size: int, text: str) -> TakMove | None:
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
        white = f"F*{name}A=S" if kind == "S" else f"{kind or 'F'}*{name}A"
        return TakMove(kind + name, (white[0].lower() + white[1:].replace("S", "s"), white), square, kind)

    count = int(lifted or 1)
    drops, levels = _drops(count, digits)
    right, up = DIRECTIONS[direction]
    file, rank = file + right * len(drops), rank + up * len(drops)
    if not drops or count > size or not (0 <= file < size and 0 <= rank < size):
        return None
    pmn = f"{name}{levels[0]}~{FILES[file]}{rank + 1}{levels[1]}"
    ptn = f"{count if count > 1 else ''}{name}{direction}{digits if len(drops) > 1 else ''}"
    return TakMove(ptn, (pmn, pmn), square, "", drops, count, up * size + right)


@lru_cache(maxsize=1024)
def _drops(count: int, digits: str) -> tuple[tuple[int, ...], tuple[str, str]]:
    """The pieces left on each square, or none if they do not add up; and PMN's count and pattern."""
    drops = tuple(map(int, digits)) or (count,)
    if sum(drops) != count:
        return (), ("", "")
    pattern = 1 + sum(1 << (dropped - 1) for dropped in accumulate(drops[:-1]))
    return drops, (_level(count), _level(pattern))


@cache
def _ways(count: int) -> dict[str, str]:
    """Every way to drop so many pieces: PMN's pattern, to PTN's digits."""
    ways = (
        "".join(str(b - a) for a, b in pairwise([0, *breaks, count]))
        for squares in range(min(count, 7))
        for breaks in combinations(range(1, count), squares)
    )
    return {_drops(count, digits)[1][1]: digits for digits in ways}


def ptn_of(pmn: str) -> str:
    if match := _PMN_PLACEMENT.fullmatch(pmn):
        return (match[3] or match[1]) + match[2]
    if match := _PMN_SPREAD.fullmatch(pmn):
        source, level, target, pattern = match.groups()
        count = ord(level) - 64
        digits = _ways(count).get(pattern, "")
        way = ord(target[0]) - ord(source[0]), int(target[1]) - int(source[1])
        for direction, (right, up) in DIRECTIONS.items():
            if digits and way == (right * len(digits), up * len(digits)):
                return f"{count}{source}{direction}{digits}"
    raise Illegal(f"{quoted(pmn)} is no move of Tak")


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
        f"{count}{square_name(size, square)}{direction}{digits}"
        for count in range(1, carry + 1)
        for digits in _ways(count).values()
        if len(digits) <= room or (flatten and len(digits) == room + 1 and digits[-1] == "1")
    ]
    return _spellings(size, texts, True)
