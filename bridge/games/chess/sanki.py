"""What Sanki adds to a position: its automatic draws, and how a legacy engine must be told of it."""

from bridge.games.base import Position
from bridge.games.chess.position import ChessPosition
from bridge.games.chess.styles import BOARD
from bridge.games.family.board import squares_in
from bridge.games.family.position import NOWHERE

_MOVE_LIMIT, _MOVE_CAP = 100, 600
_FINGERPRINTS = 55_001  # a prime below the code points that are no characters


class SankiPosition(ChessPosition):
    """A position of any pairing of Sanki."""

    __slots__ = ("seen",)

    seen: str  # a fingerprint of each position that could come again

    def judge_draw(self) -> None:
        before, fingerprint = self.parent, chr(hash((self.own, self.other)) % _FINGERPRINTS)
        if before and (self.own == before.other or self.rules.recycles):  # no piece has gone for good
            self.seen = before.seen + fingerprint
        else:
            self.seen = fingerprint
        if not (before and self.halfmove) and self._is_insufficient():  # only then is the material new
            self.draw = "insufficient"
        elif self.seen.count(fingerprint) >= 3 and self._occurrences() >= 3:
            self.draw = "repetition"
        elif self.halfmove >= _MOVE_LIMIT:
            self.draw = "movelimit"
        elif self.ply > _MOVE_CAP:
            self.draw = "movecap"

    def _is_insufficient(self) -> bool:
        others = (self.own | self.other) ^ (1 << self.own_royal | 1 << self.other_royal)
        if self.rules.pairing != "WW":
            droppable = self.hands[0].isupper() or self.hands[1].islower()
            return not (others or droppable or self.rules.recycles)
        colours = set()
        for square in squares_in(others):
            piece = self.pieces[square]
            assert piece
            if piece.letter not in "Bb":
                return piece.letter in "Nn" and others == 1 << square
            colours.add((square + square // 8) % 2)
        return len(colours) < 2

    def _occurrences(self) -> int:
        count, feen = 0, self.feen()
        earlier: SankiPosition | None = self
        for _ in self.seen:
            assert earlier
            count += earlier.pieces == self.pieces and earlier.feen() == feen
            earlier = earlier.parent
        return count

    # Legacy engines play the mixed pairings by configs/variants/sanki.ini. docs/sanki.md has the differences.

    def told_from(self) -> Position | None:
        if self.rules.pairing == "WW":
            return None
        position = self
        while before := position.parent:
            move = BOARD.read(position.move)
            piece = before.pieces[move.source]
            first_step = piece and piece.letter in "Ss" and before.unmoved & move.leaves
            if first_step or "+" in position.pmn or "~" in position.pmn:
                break
            position = before
        return position

    def told_moves(self) -> dict[str, str] | None:
        style = self.rules.styles[self.first].letter
        if style == "J":
            return self.legal()
        if style != "C" or self.skipped == NOWHERE:
            return None
        # To the engine a soldier's en passant is a quiet step, which may not answer a check.
        known = set(self.rules.read_text(self.text()).legal().values())
        return {pmn: move for pmn, move in self.legal().items() if move in known}
