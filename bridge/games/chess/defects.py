"""What can be wrong with a set-up position on the 8 by 8 board, short of making it unplayable."""

from collections.abc import Iterator

from bridge.games.family.board import squares_in
from bridge.games.family.position import NOWHERE, FamilyPosition


def defects(position: FamilyPosition) -> Iterator[str]:
    for first in (True, False):
        yield from _defects_of_army(position, first)
    checkers = list(squares_in(position.checkers()))
    if len(checkers) > 2:
        yield f"no move gives check with {len(checkers)} pieces"
    if len(checkers) == 2 and _in_line(position.own_royal, *checkers):
        yield "no move gives check from two opposite sides"


def _defects_of_army(position: FamilyPosition, first: bool) -> Iterator[str]:
    rules, drops = position.rules, position.rules.styles[first].drops
    army = {square: piece for square, piece in enumerate(position.pieces) if piece and piece.first == first}
    feet = sum(1 << square for square, piece in army.items() if piece.foot)
    if feet.bit_count() > 8:
        yield "a side has more than 8 pawns"
    if not drops and feet & (rules.home[True] | rules.home[False]):
        yield "a pawn stands on the first or last rank"
    if drops and feet & rules.home[not first]:
        yield "a fu stands on its last rank"
    most, count = (31, len(army) + len(position.hands[not first])) if drops else (16, len(army))
    if count > most:
        yield f"a side has more than {most} pieces"


def drop_stale_rights(position: FamilyPosition) -> None:
    for first in (True, False):
        position.unmoved = position.unmoved & ~position.rules.home[first] | _castling_rooks(position, first)
    if position.skipped != NOWHERE and not _has_stepped(position):
        position.skipped = NOWHERE


def _castling_rooks(position: FamilyPosition, first: bool) -> int:
    """Of the rooks that are said to have the right, the outermost on each side of a king at home."""
    rules = position.rules
    royal = position.own_royal if first == position.first else position.other_royal
    if not rules.home[first] >> royal & 1 or not (rules.shuffled or royal % 8 == 4):
        return 0
    rooks = [
        square
        for square in squares_in(position.unmoved & rules.home[first])
        if position.pieces[square] is rules.armies[first]["r"] and (rules.shuffled or square % 8 in (0, 7))
    ]
    return sum(1 << square for square in {min([royal, *rooks]), max([royal, *rooks])} - {royal})


def _has_stepped(position: FamilyPosition) -> bool:
    """Whether a foot soldier can just have passed `skipped`."""
    skipped, stepped = position.skipped, position.stepped()
    piece = position.pieces[stepped] if skipped // 8 == (5 if position.first else 2) else None
    if not (piece and piece.foot and piece.first != position.first):
        return False
    origin, others = 2 * skipped - stepped, position.other ^ 1 << stepped
    was_in_check = position.attackers(position.own_royal, others, position.own | others | 1 << origin)
    return not (position.pieces[skipped] or position.pieces[origin] or was_in_check)


def _in_line(middle: int, one: int, other: int) -> bool:
    (rank, file), (rank1, file1), (rank2, file2) = divmod(middle, 8), divmod(one, 8), divmod(other, 8)
    return (rank1 - rank) * (file2 - file) == (rank2 - rank) * (file1 - file)
