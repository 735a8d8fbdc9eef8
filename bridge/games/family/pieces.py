"""Pieces as data. A `Kind` says how a piece moves, and a `Piece` turns that into tables for one side."""

from collections.abc import Callable, Mapping
from functools import cache, partial

from msgspec import Struct

from bridge.games.family.board import Board, BoardMove, BySquare

STRAIGHT = ((0, 1), (1, 0), (0, -1), (-1, 0))
DIAGONAL = ((1, 1), (1, -1), (-1, -1), (-1, 1))
KNIGHT = ((1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2))
FORWARD = ((0, 1),)
SIDEWAYS = ((1, 0), (-1, 0))

Routes = dict[int, int]  # each target, with the squares on the way to it


class Way(Struct, frozen=True):
    """One way to move. Steps are (right, forward), and ranks count from 0 on the owner's side."""

    steps: tuple[tuple[int, int], ...]
    slides: bool = False
    lame: bool = False  # a leap of two squares that a piece on its first square blocks
    moves: bool = True  # to an empty square
    captures: bool = True  # a way that neither moves nor captures only gives check, even outside its zone
    ranks: range = range(10)  # where it may start


class Kind(Struct, frozen=True):
    """A kind of piece."""

    ways: tuple[Way, ...]
    zone: Callable[[int, int], bool] | None = None  # the files and ranks that it may enter
    screens: int = 0  # the pieces that a capture must jump
    royal: bool = False
    foot: bool = False  # a foot soldier, which steps twice, is taken en passant and resets `halfmove`
    promotions: str = ""  # of which it must take one on the last rank
    held_as: str = ""  # its letter once captured, if that is another


class Style(Struct, frozen=True):
    """An army, under the letter that FEEN's turn gives it."""

    letter: str
    kinds: Mapping[str, Kind]  # by lowercase letter
    drops: bool = False


class Piece:
    """A kind of piece on one side of one board."""

    def __init__(self, letter: str, kind: Kind, first: bool, board: Board) -> None:
        self._kind, self._board, self.first = kind, board, first
        self.letter = letter.upper() if first else letter
        self.held_as = (kind.held_as.upper() if first else kind.held_as) or self.letter
        self.screens, self.royal, self.foot = kind.screens, kind.royal, kind.foot
        self.promotions = tuple(kind.promotions)
        self.promotes_on = board.rank(board.height - 1 if first else 0) if kind.promotions else 0
        # Most pieces move, capture and attack in the same ways, and then one table serves for all three.
        table = cache(self._table)
        self.moves = table(tuple(way for way in kind.ways if way.moves))
        self.captures = table(tuple(way for way in kind.ways if way.captures))
        self.attacks = table(tuple(way for way in kind.ways if way.captures or not way.moves))
        self.candidates = BySquare(self._candidates)

    def _table(self, ways: tuple[Way, ...]) -> BySquare[Routes]:
        return BySquare(partial(self._routes, ways))

    def _routes(self, ways: tuple[Way, ...], square: int) -> Routes:
        width, height, routes = self._board.width, self._board.height, {}
        # The index of the first square of each rank, counted from the owner's side.
        rank_starts = self._board.squares[::width][:: 1 if self.first else -1]
        home_file = square % width
        home_rank = rank_starts.index(square - home_file)
        for way in ways:
            if home_rank not in way.ranks:
                continue
            zone = self._kind.zone if way.moves or way.captures else None
            for right, forward in way.steps:
                file, rank, between = home_file + right, home_rank + forward, 0
                while 0 <= file < width and 0 <= rank < height:
                    target = rank_starts[rank] + file
                    if way.lame:
                        between = 1 << rank_starts[home_rank + int(forward / 2)] + home_file + int(right / 2)
                    if not zone or zone(file, rank):
                        routes[target] = between
                    if not way.slides:
                        break
                    between |= 1 << target
                    file, rank = file + right, rank + forward
        return routes

    def _candidates(self, square: int) -> list[tuple[BoardMove, int, bool]]:
        """Every move that could be legal, with the squares that it needs empty and whether it must take."""
        candidates, moves = [], self.moves[square]
        for target, between in (self.captures[square] | moves).items():
            needs = 0 if self.screens else between, self.foot and target not in moves
            for letter in self.promotions if self.promotes_on >> target & 1 else ("",):
                candidates.append((self._board.move(square, target, letter), *needs))
        return candidates
