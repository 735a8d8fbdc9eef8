"""Positions on the 8 by 8 board that no game can reach. Engines crash on some of them."""

from bridge.games.chess.styles import BOARD
from bridge.games.family.board import squares_in
from bridge.games.family.position import NOWHERE, FamilyPosition
from bridge.games.family.rules import impossible


def check_reachable(position: FamilyPosition) -> None:
    for first in (True, False):
        _check_army(position, first)
        _check_rights(position, first)
    if position.skipped != NOWHERE:
        _check_double_step(position)
    checkers = list(squares_in(position.checkers()))
    if len(checkers) > 2:
        raise impossible(f"no move gives check with {len(checkers)} pieces")
    if len(checkers) == 2 and _in_line(position.own_royal, *checkers):
        raise impossible("no move gives check from two opposite sides")


def _check_army(position: FamilyPosition, first: bool) -> None:
    rules = position.rules
    army = {square: piece for square, piece in enumerate(position.pieces) if piece and piece.first == first}
    feet = [square for square, piece in army.items() if piece.foot]
    if len(feet) > 8:
        raise impossible("a side has more than 8 pawns")
    if any(
        (rules.home[True] | rules.home[False]) >> square & 1
        for square in feet
        if not rules.styles[first].drops
    ):
        raise impossible("a pawn stands on the first or last rank")
    if any(rules.home[not first] >> square & 1 for square in feet):
        raise impossible("a fu stands on its last rank")
    most, count = 16, len(army)
    if rules.styles[first].drops:
        most, count = 31, count + len(position.hands[not first])
    if count > most:
        raise impossible(f"a side has more than {most} pieces")


def _check_rights(position: FamilyPosition, first: bool) -> None:
    rules = position.rules
    rooks = list(squares_in(position.unmoved & rules.home[first]))
    royal = position.own_royal if first == position.first else position.other_royal
    for square in rooks:
        name = BOARD.names[square]
        if position.pieces[square] is not rules.armies[first]["r"] or not rules.home[first] >> royal & 1:
            raise impossible(f"the castling right of {name} needs its king and rook at home")
        if not rules.shuffled and (royal % 8 != 4 or square % 8 not in (0, 7)):
            raise impossible(
                f"the castling right of {name} needs its king and rook at home, unless the game is Chess960"
            )
    if len({square > royal for square in rooks}) < len(rooks):
        raise impossible("there are two castling rights on one side of a king")


def _check_double_step(position: FamilyPosition) -> None:
    skipped, stepped = position.skipped, position.stepped()
    origin = 2 * skipped - stepped
    piece = position.pieces[stepped] if skipped // 8 == (5 if position.first else 2) else None
    if not (piece and piece.foot and piece.first != position.first) or any(
        position.pieces[square] for square in (skipped, origin)
    ):
        raise impossible(f"no pawn has just passed {BOARD.names[skipped]}")
    others = position.other ^ 1 << stepped
    if position.attackers(position.own_royal, others, position.own | others | 1 << origin):
        raise impossible(f"the step past {BOARD.names[skipped]} cannot have given this check")


def _in_line(middle: int, one: int, other: int) -> bool:
    (rank, file), (rank1, file1), (rank2, file2) = divmod(middle, 8), divmod(one, 8), divmod(other, 8)
    return (rank1 - rank) * (file2 - file) == (rank2 - rank) * (file1 - file)
