"""The ways to turn and mirror a Tak board."""

import re
from functools import cache
from itertools import product

from bridge.games.tak.moves import DIRECTIONS, square_name

_SQUARE_OR_DIRECTION = re.compile(r"[a-h][1-8]|[-+<>]")


class Symmetry:
    """One of them. It leads from an image of the board back to the board itself."""

    def __init__(self, size: int, swaps_axes: bool, flips_files: bool, flips_ranks: bool) -> None:
        def turned(file: int, rank: int, last: int) -> tuple[int, int]:
            if swaps_axes:
                file, rank = rank, file
            return last - file if flips_files else file, last - rank if flips_ranks else rank

        places = (turned(file, rank, size - 1) for rank in range(size) for file in range(size))
        self.squares = [rank * size + file for file, rank in places]  # for each square of the image
        signs = {way: sign for sign, way in DIRECTIONS.items()}
        self._texts = {sign: signs[turned(*way, 0)] for sign, way in DIRECTIONS.items()}
        for in_image, square in enumerate(self.squares):
            self._texts[square_name(size, in_image)] = square_name(size, square)

    def move(self, ptn: str) -> str:
        return _SQUARE_OR_DIRECTION.sub(lambda match: self._texts[match[0]], ptn)


@cache
def symmetries(size: int) -> list[Symmetry]:
    """The seven that change something."""
    return [Symmetry(size, *changes) for changes in product((False, True), repeat=3) if any(changes)]
