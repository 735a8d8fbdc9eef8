"""The rules of Tak: what may be played, and when a game ends.

Square 0 is a1 and square `size` is a2. A stack is written as in TPS, from the bottom up.
"""

from __future__ import annotations

from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping
from functools import cache
from itertools import groupby

from bridge.errors import Illegal
from bridge.games.base import Ending, Position, Rules
from bridge.games.notation import write_feen, write_row
from bridge.games.tak.moves import DIRECTIONS, TakMove, placements, ptn_of, read_ptn, spreads, square_name
from bridge.games.tak.opening import OpeningRule

Allowances = tuple[tuple[int, int], tuple[int, int]]  # White's stones and capstones, then Black's

PIECES = {3: (10, 0), 4: (15, 0), 5: (21, 1), 6: (30, 1), 7: (40, 2), 8: (50, 2)}  # stones, capstones
LEVELS = 128


@cache
def edges(size: int) -> tuple[int, int, int, int, int]:
    """The whole board, then its left, right, bottom and top edges, as sets of bits."""
    left = sum(1 << (rank * size) for rank in range(size))
    bottom = (1 << size) - 1
    return (1 << size * size) - 1, left, left << (size - 1), bottom, bottom << (size * (size - 1))


def connected(size: int, squares: int, seed: int) -> int:
    """The part of `squares` that is joined to `seed`."""
    _, left, right, _, _ = edges(size)
    reached, before = seed & squares, 0
    while reached != before:
        before = reached
        reached |= (
            (reached & ~right) << 1 | (reached & ~left) >> 1 | reached << size | reached >> size
        ) & squares
    return reached


@cache
def _rays(size: int, square: int) -> list[tuple[str, list[int]]]:
    rank, file = divmod(square, size)
    return [
        (
            direction,
            [
                square + (up * size + right) * step
                for step in range(1, size)
                if 0 <= file + right * step < size and 0 <= rank + up * step < size
            ],
        )
        for direction, (right, up) in DIRECTIONS.items()
    ]


class TakTerms(Rules):
    """What a game of Tak is played with, besides its size. A position needs no more of its rules."""

    halfkomi: int
    allowances: Allowances
    standard: bool  # whether those are the size's own
    opening_rule: OpeningRule

    @abstractmethod
    def with_opening(self, opening: OpeningRule) -> TakTerms: ...


class TakPosition(Position):
    """A position of Tak."""

    __slots__ = ("black", "caps", "ending", "is_repaired", "reserves", "stacks", "walls", "white")

    rules: TakTerms
    parent: TakPosition | None
    ending: Ending | None
    stacks: list[str]
    reserves: list[int]  # White's stones and capstones, then Black's
    white: int  # sets of squares, by the piece on top
    black: int
    walls: int
    caps: int

    @classmethod
    def set_up(cls, rules: TakTerms, rows: list[list[str]], ply: int) -> TakPosition:
        position = cls()
        position.rules, position.parent, position.move, position.pmn = rules, None, "", ""
        position.first, position.ply, position.halfmove = ply % 2 == 1, ply, 0
        position.white = position.black = position.walls = position.caps = 0
        position.stacks = [stack for row in reversed(rows) for stack in row]
        for square, stack in enumerate(position.stacks):
            position._put(square, stack)
        position.reserves = [max(count, 0) for count in position._unplaced()]
        position.ending, position.is_repaired = position._judge(), False
        white_stones, _, black_stones, _ = position.reserves
        # Too many pieces are no reason to call a game over, and FEEN has no room for a taller stack.
        too_many = position.ending or sum(map(len, position.stacks)) >= LEVELS
        if too_many and (defect := position.defect()):
            raise Illegal(f"impossible position: {defect}")
        if (ply <= 2 and not white_stones) or (ply == 1 and not black_stones):
            raise Illegal("impossible position: it is move 1, but no flat is left for the opening swap")
        return position

    def _unplaced(self) -> list[int]:
        """The reserves that the board leaves, which are negative if it has too many pieces."""
        pieces, counts = "".join(self.stacks), list[int]()
        for owner, (stones, caps) in zip("12", self.rules.allowances, strict=True):
            placed_caps = pieces.count(owner + "C")
            counts += (stones - pieces.count(owner) + placed_caps, caps - placed_caps)
        return counts

    def defect(self) -> str:
        if min(self._unplaced()) >= 0:
            return ""
        limit = f"size {self.rules.size} allows" if self.rules.standard else "these reserves allow"
        return f"it has more pieces than {limit}"

    def _put(self, square: int, stack: str) -> None:
        bit = 1 << square
        if (self.white | self.black) & bit:
            self.white &= ~bit
            self.black &= ~bit
            self.walls &= ~bit
            self.caps &= ~bit
        self.stacks[square] = stack
        if not stack:
            return
        top = stack[-1]
        if top == "S":
            self.walls |= bit
            top = stack[-2]
        elif top == "C":
            self.caps |= bit
            top = stack[-2]
        if top == "1":
            self.white |= bit
        else:
            self.black |= bit

    def play(self, text: str) -> TakPosition:
        is_double = self.ply == 1 and self.rules.opening_rule.is_double
        move = read_ptn(self.rules.size, text.removeprefix("2") if is_double else text)
        if move is None or self.ending:
            raise self.refuse(text, f"it is no PTN move on a board of size {self.rules.size}")
        if self.ply <= 2 and (move.kind or move.drops):
            raise self.refuse(text, "a first turn places one of the opponent's flats")
        after = TakPosition()
        after.rules, after.parent, after.move = self.rules, self, move.ptn
        after.first, after.ply, after.halfmove = not self.first, self.ply + 1, 0
        after.white, after.black, after.walls, after.caps = self.white, self.black, self.walls, self.caps
        after.stacks, after.reserves, after.is_repaired = self.stacks[:], self.reserves, False
        white = self.first != (self.ply <= 2)
        if problem := after._spread(move, white) if move.drops else after._place(move, white):
            raise self.refuse(text, problem)
        if is_double and (problem := after._lay_second_flat(move)):
            raise self.refuse(text, problem)
        after.pmn = move.pmn[white]
        after.ending = after._judge()
        return after

    def play_completed(self, text: str) -> Position:
        if self.ply == 1 and self.rules.opening_rule is OpeningRule.SWAP_UNLESS_2A1 and text.startswith("2"):
            double = self.set_up(self.rules.with_opening(OpeningRule.DOUBLE_AS_2A1), self.cells(), self.ply)
            after = double.play_move(text)
            after.parent = self
            return after
        return self.play_move(text)

    def text_of(self, pmn: str) -> str:
        return ptn_of(pmn)

    def passed(self) -> TakPosition:
        if self.ending:
            raise self.refuse("x")
        return self.set_up(self.rules, self.cells(), self.ply + 1)

    def _place(self, move: TakMove, white: bool) -> str | None:
        reserve = (0 if white else 2) + (move.kind == "C")
        if self.stacks[move.square]:
            return "the square is taken"
        if not self.reserves[reserve]:
            return "no such piece is left"
        self.reserves = self.reserves[:]
        self.reserves[reserve] -= 1
        self._put(move.square, ("1" if white else "2") + move.kind)
        return None

    def _lay_second_flat(self, move: TakMove) -> str | None:
        if not self.reserves[2]:
            return "Black has no two flats for the double black stack"
        self.reserves[2] -= 1
        self._put(move.square, "22")
        if self.rules.opening_rule is OpeningRule.DOUBLE_AS_2A1:
            self.move = f"2{move.ptn}"
        return None

    def _spread(self, move: TakMove, white: bool) -> str | None:
        stack = self.stacks[move.square]
        pieces = stack.rstrip("SC")
        if not (self.white if white else self.black) >> move.square & 1:
            return "the mover does not control that square"
        if move.count > len(pieces):
            return "the stack is not that high"
        kind, hand = stack[len(pieces) :], pieces[-move.count :]
        self._put(move.square, pieces[: -move.count])
        square = move.square
        for drop in move.drops:
            square += move.step
            under = self.stacks[square]
            if (self.walls | self.caps) >> square & 1:
                if under[-1] == "C" or kind != "C" or len(hand) != 1:
                    return "a wall or capstone is in the way"
                under = under[:-1]
            dropped, hand = hand[:drop], hand[drop:]
            self._put(square, under + dropped + ("" if hand else kind))
        return None

    def _judge(self) -> Ending | None:
        size, before = self.rules.size, self.parent
        whole, left, right, bottom, top = edges(size)
        # The player who has just moved wins a double road.
        for white in (not self.first, self.first):
            road = (self.white if white else self.black) & ~self.walls
            if before and not road & ~((before.white if white else before.black) & ~before.walls):
                continue  # a new road needs a new square
            if (road & left and road & right and connected(size, road, left) & right) or (
                road & bottom and road & top and connected(size, road, bottom) & top
            ):
                return Ending("road", white)
        reserves = self.reserves
        if self.white | self.black != whole and (reserves[0] or reserves[1]) and (reserves[2] or reserves[3]):
            return Ending("repetition", None) if self.rules.draws and self.may_be_drawn() else None
        lead = 2 * self.flat_lead() - self.rules.halfkomi
        return Ending("flats", lead > 0 if lead else None)

    def may_be_drawn(self) -> bool:
        count, earlier = 1, self.parent
        while earlier and earlier.reserves == self.reserves:
            count += earlier.first == self.first and earlier.stacks == self.stacks
            earlier = earlier.parent
        return count >= 3

    def flat_lead(self) -> int:
        flats = ~(self.walls | self.caps)
        return (self.white & flats).bit_count() - (self.black & flats).bit_count()

    def _placeable(self) -> tuple[str, bool]:
        """The kinds of piece that the mover may place, and whether they are White's."""
        if self.ply <= 2:
            return "F", not self.first
        stones, caps = self.reserves[:2] if self.first else self.reserves[2:]
        return ("FS" if stones else "") + ("C" if caps else ""), self.first

    def legal(self) -> dict[str, str]:
        moves: dict[str, str] = {}
        if self.ending:
            return moves
        size = self.rules.size
        kinds, white = self._placeable()
        own = 0 if self.ply <= 2 else self.white if self.first else self.black
        blocked = self.walls | self.caps
        for square, stack in enumerate(self.stacks):
            if not stack:
                moves |= placements(size, square, kinds, white)
            elif own >> square & 1:
                carry = min(size, len(stack.rstrip("SC")))
                for direction, ray in _rays(size, square):
                    room, flatten = 0, False
                    for ahead in ray[:carry]:
                        if blocked >> ahead & 1:
                            flatten = stack[-1] == "C" and self.stacks[ahead][-1] == "S"
                            break
                        room += 1
                    moves |= spreads(size, square, direction, carry, room, flatten)
        return moves

    def any_move(self) -> str:
        return self._placeable()[0][0].strip("F") + square_name(self.rules.size, self.stacks.index(""))

    def facts(self) -> Mapping[str, int]:
        left = {"first_pieces": sum(self.reserves[:2]), "second_pieces": sum(self.reserves[2:])}
        return {**super().facts(), **left}

    def check_fact(self, fact: str, word: str, value: int) -> None:
        if fact not in ("first_pieces", "second_pieces"):
            return
        stones, caps = self.reserves[:2] if fact == "first_pieces" else self.reserves[2:]
        counts = {stones, stones + caps}  # TINUE does not say whether capstones count
        if self.ply == 2:  # nor whose stone the first one was
            counts |= {count + (-1 if fact == "first_pieces" else 1) for count in counts}
        if value not in counts:
            raise Illegal(
                f"{word} {value} does not agree with the position, where that player has {stones + caps} "
                "pieces left; other reserves need Flats and Caps, as tags or options"
            )

    def cells(self) -> list[list[str]]:
        size = self.rules.size
        return [self.stacks[rank * size : (rank + 1) * size] for rank in reversed(range(size))]

    def text(self) -> str:
        def run(full: bool, stacks: list[str]) -> str:
            return ",".join(stacks) if full else f"x{len(stacks) if len(stacks) > 1 else ''}"

        rows = (
            ",".join(run(full, list(stacks)) for full, stacks in groupby(row, bool)) for row in self.cells()
        )
        return f"{'/'.join(rows)} {2 - self.first} {self.number}"

    def feen(self) -> str:
        def levels(stack: str) -> str:
            pieces = ["F" if owner == "1" else "f" for owner in stack.rstrip("SC")]
            if stack[-1:] in ("S", "C"):
                pieces[-1] = stack[-1] if stack[-2] == "1" else stack[-1].lower()
            return write_row(pieces + [""] * (LEVELS - len(pieces)))

        hands = (
            Counter(F=self.reserves[0], C=self.reserves[1]),
            Counter(f=self.reserves[2], c=self.reserves[3]),
        )
        # Until a player has placed it, the flat for the opening swap is in that player's hand.
        if self.ply <= 2:
            hands[0]["F"] -= 1
            hands[1]["F"] += 1
        if self.ply == 1:
            hands[1]["f"] -= 1
            hands[0]["f"] += 1
        placement = "//".join("/".join(map(levels, row)) for row in self.cells())
        return write_feen(placement, hands, self.first, self.rules.pairing)
