"""Positions on the 8 by 8 board, and what can be wrong with one that is set up but can still be played."""

from bridge.games.chess.fen import write_fen
from bridge.games.family.board import squares_in
from bridge.games.family.position import NOWHERE, FamilyPosition


class ChessPosition(FamilyPosition):
    """A position of chess or Chess960, and what one of Sanki shares with it."""

    __slots__ = ()

    def text(self) -> str:
        return write_fen(self)

    def defect(self) -> str:
        return self._defect_of_army(True) or self._defect_of_army(False) or self._defect_of_check()

    def _defect_of_army(self, first: bool) -> str:
        army, home, drops = self.army(first), self.rules.home, self.rules.styles[first].drops
        feet = sum(1 << square for square, piece in army.items() if piece.foot)
        if feet.bit_count() > 8:
            return "a side has more than 8 pawns"
        if not drops and feet & (home[True] | home[False]):
            return "a pawn stands on the first or last rank"
        if drops and feet & home[not first]:
            return "a fu stands on its last rank"
        most, count = (31, len(army) + len(self.hands[not first])) if drops else (16, len(army))
        return f"a side has more than {most} pieces" if count > most else ""

    def _defect_of_check(self) -> str:
        checkers = list(squares_in(self.checkers()))
        if len(checkers) == 2 and _in_line(self.own_royal, *checkers):
            return "no move gives check from two opposite sides"
        return f"no move gives check with {len(checkers)} pieces" if len(checkers) > 2 else ""

    def drop_stale_rights(self) -> None:
        for first in (True, False):
            self.unmoved = self.unmoved & ~self.rules.home[first] | self._castling_rooks(first)
        if self.skipped != NOWHERE and not self._has_stepped():
            self.skipped = NOWHERE

    def _castling_rooks(self, first: bool) -> int:
        """Of the rooks that are said to have the right, the outermost on each side of a king at home."""
        rules = self.rules
        royal = self.own_royal if first == self.first else self.other_royal
        if not rules.home[first] >> royal & 1 or not (rules.shuffled or royal % 8 == 4):
            return 0
        rooks = [
            square
            for square in squares_in(self.unmoved & rules.home[first])
            if self.pieces[square] is rules.armies[first]["r"] and (rules.shuffled or square % 8 in (0, 7))
        ]
        return sum(1 << square for square in {min([royal, *rooks]), max([royal, *rooks])} - {royal})

    def _has_stepped(self) -> bool:
        """Whether a foot soldier can just have passed `skipped`."""
        skipped, stepped = self.skipped, self.stepped()
        piece = self.pieces[stepped] if skipped // 8 == (5 if self.first else 2) else None
        if not (piece and piece.foot and piece.first != self.first):
            return False
        origin, others = 2 * skipped - stepped, self.other ^ 1 << stepped
        was_in_check = self.attackers(self.own_royal, others, self.own | others | 1 << origin)
        return not (self.pieces[skipped] or self.pieces[origin] or was_in_check)


def _in_line(middle: int, one: int, other: int) -> bool:
    (rank, file), (rank1, file1), (rank2, file2) = divmod(middle, 8), divmod(one, 8), divmod(other, 8)
    return (rank1 - rank) * (file2 - file) == (rank2 - rank) * (file1 - file)
