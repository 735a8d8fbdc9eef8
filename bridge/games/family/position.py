"""What may be played in the chess family, and when a game ends.

`_spell` alone decides whether a move is legal, and it looks at that move only. `play` asks it once;
`legal` and `ending` ask it about each candidate. A legal move proves that the position was no mate, so
`play` never needs `ending`, but it does refuse a move after an automatic draw.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from copy import copy
from typing import Self

from bridge.errors import Illegal, quoted
from bridge.games.base import Ending, Position
from bridge.games.family.board import BoardMove, squares_in
from bridge.games.family.castling import Castling, castlings
from bridge.games.family.pieces import Piece
from bridge.games.family.rules import FamilyRules
from bridge.games.notation import write_board, write_feen

NOWHERE = -1


class FamilyPosition(Position):
    """What the positions of the family share. Each game adds its `text` and its `defect`."""

    __slots__ = (
        *("can_move", "draw", "first_move", "hands", "other", "other_royal", "own", "own_royal"),
        *("is_repaired", "pieces", "skipped", "unmoved"),
    )

    rules: FamilyRules
    parent: Self | None
    pieces: list[Piece | None]
    own: int  # the squares of the side to move
    other: int
    own_royal: int
    other_royal: int
    unmoved: int  # the squares of rooks that may castle, and of foot soldiers that may step twice
    skipped: int  # the square on which an en passant capture is legal, or NOWHERE
    hands: tuple[str, str]  # `first`'s letters, then `second`'s
    draw: str  # the automatic draw that applies unless this is mate
    can_move: bool  # a move from here has been played or found, so this is no mate
    first_move: str  # the answer of `any_move`, once it has been asked

    def army(self, first: bool) -> dict[int, Piece]:
        """A side's pieces, by square."""
        return {square: piece for square, piece in enumerate(self.pieces) if piece and piece.first == first}

    def attackers(self, square: int, enemies: int, occupied: int) -> int:
        """Those of `enemies` that attack a square, if exactly `occupied` were occupied."""
        found, left = 0, enemies & self.rules.board.lines[square]
        while left:  # `squares_in`, written out: this loop is most of the cost of a move
            source = left.bit_length() - 1
            left ^= 1 << source
            piece = self.pieces[source]
            assert piece
            between = piece.attacks[source].get(square)
            if between is not None and (between & occupied).bit_count() == piece.screens:
                found |= 1 << source
        return found

    def checkers(self) -> int:
        return self.attackers(self.own_royal, self.other, self.own | self.other)

    def in_check(self) -> bool:
        return bool(self.checkers())

    # Whether a move is legal.

    def _spell(self, move: BoardMove, safely: bool = True) -> str | None:
        """The PMN of a legal move. Without `safely`, the move may leave its royal attacked."""
        source, target, own, enemies = move.source, move.target, self.own, self.other
        piece = self.pieces[source]
        if not own & move.leaves or not piece:
            return None if move.leaves else self._spell_drop(move, safely)
        occupied, victim = own | enemies, self.pieces[target]
        if victim:
            between = piece.captures[source].get(target)
            if between is None or own & move.lands or (between & occupied).bit_count() != piece.screens:
                return self._spell_castling(move)
            pmn, enemies = move.capture, enemies ^ move.lands
        elif target == self.skipped and piece.foot and target in piece.captures[source]:
            pmn, victim = move.quiet.replace("-", "~"), self.pieces[self.stepped()]
            enemies ^= 1 << self.stepped()
        else:
            between = piece.moves[source].get(target)
            if between is None or between & occupied:
                return self._spell_castling(move)
            if between and piece.foot and not self.unmoved & move.leaves:
                return None
            pmn = move.quiet

        if piece.promotes_on & move.lands:
            if move.letter not in piece.promotions:
                return None
            pmn += "=" + self.rules.armies[self.first][move.letter].letter
        elif move.letter:
            return None
        royal = target if piece.royal else self.own_royal
        if safely and self.attackers(royal, enemies, own ^ move.leaves | move.lands | enemies):
            return None
        if victim and (held := self.rules.held[victim]) != victim.letter:
            pmn += "/" + held
        return pmn

    def _spell_drop(self, move: BoardMove, safely: bool) -> str | None:
        rules, occupied = self.rules, self.own | self.other
        piece = rules.armies[self.first].get(move.letter)
        # What a side that does not drop has captured is in the other side's case.
        if not piece or piece.letter not in self.hands[not self.first] or occupied & move.lands:
            return None
        width = rules.board.width
        if piece.foot and (
            piece.promotes_on & move.lands or piece in self.pieces[move.target % width :: width]
        ):
            return None
        if not safely:
            return piece.letter + move.quiet
        if self.attackers(self.own_royal, self.other, occupied | move.lands):
            return None
        gives_check = piece.foot and self.other_royal in piece.attacks[move.target]
        if gives_check and not self._after(move, "").any_move():
            return None
        return piece.letter + move.quiet

    def _spell_castling(self, move: BoardMove) -> str | None:
        if move.source == self.own_royal:
            for way in self.castlings(self.first):
                if move.text in way.spellings and self.is_open(way, self.first):
                    return way.pmn
        return None

    def castlings(self, first: bool) -> list[Castling]:
        """Each right that a side keeps, from the h side to the a side."""
        rules = self.rules
        royal = self.own_royal if first == self.first else self.other_royal
        return castlings(rules.board, royal, self.unmoved & rules.home[first], rules.shuffled)

    def is_open(self, way: Castling, first: bool) -> bool:
        """Whether a side could castle on the present board, if it were its turn."""
        enemies = self.other if first == self.first else self.own
        occupied = (self.own | self.other) ^ 1 << way.rook  # the rook may have been the king's shield
        if way.clear & occupied:
            return False
        return not any(self.attackers(square, enemies, occupied) for square in way.crossed)

    def stepped(self) -> int:
        """Where the foot soldier stands that has passed `skipped`."""
        width = self.rules.board.width
        return self.skipped - width if self.first else self.skipped + width

    def _candidates(self) -> Iterator[BoardMove]:
        """Every legal move, among others."""
        own, occupied, board = self.own, self.own | self.other, self.rules.board
        not_own = ~own
        victims = self.other if self.skipped == NOWHERE else self.other | 1 << self.skipped
        for source in squares_in(own):
            piece = self.pieces[source]
            assert piece
            for move, between, needs_victim in piece.candidates[source]:
                if not between & occupied and move.lands & (victims if needs_victim else not_own):
                    yield move
        for way in self.castlings(self.first):
            yield way.move
        if self.rules.styles[self.first].drops:
            for letter in sorted(set(self.hands[not self.first].lower())):
                yield from (board.drop(letter, square) for square in board.squares if not self.pieces[square])

    def legal(self) -> dict[str, str]:
        if self.draw:
            return {}
        return {pmn: move.text for move in self._candidates() if (pmn := self._spell(move))}

    def any_move(self) -> str:
        """Empty if there is none."""
        if not self.first_move:
            self.first_move = next((move.text for move in self._candidates() if self._spell(move)), "")
            self.can_move = bool(self.first_move)
        return self.first_move

    # Playing a move.

    def play(self, text: str) -> Self:
        try:
            move = self.rules.board.read(text)
        except ValueError:
            raise self.refuse(text, f"expected a move such as {self.rules.example}") from None
        pmn = self._spell(move)
        if not pmn or self.draw:
            raise self.refuse(text)
        self.can_move = True
        return self._after(move, pmn)

    def usual_promotion(self) -> str:
        army = self.rules.armies[self.first].values()
        return next((piece.promotions[0] for piece in army if piece.promotions), "")

    def text_of(self, pmn: str) -> str:
        if "~" in pmn:
            for way in self.castlings(self.first):
                if way.pmn == pmn and self.is_open(way, self.first):
                    return way.move.text
        try:
            return self.rules.board.text_of(pmn)
        except ValueError:
            raise Illegal(f"{quoted(pmn)} is no move of {self.rules.game.name}") from None

    def _after(self, move: BoardMove, pmn: str) -> Self:
        rules, first, source, target = self.rules, self.first, move.source, move.target
        after = type(self)()
        after.rules, after.parent, after.move = rules, self, move.text
        after.pmn, after.first, after.ply = pmn, not first, self.ply + 1
        after.own, after.other = self.other, self.own ^ move.leaves | move.lands
        after.own_royal, after.other_royal = self.other_royal, self.own_royal
        after.hands, after.halfmove = self.hands, self.halfmove + 1
        after.unmoved, after.skipped, after.draw = self.unmoved & ~move.leaves, NOWHERE, ""
        after.can_move, after.first_move, after.is_repaired = False, "", False
        after.pieces = pieces = self.pieces[:]
        piece = pieces[source]

        if not piece:
            pieces[target] = dropped = rules.armies[first][move.letter]
            after._set_hand(first, self.hands[not first].replace(dropped.letter, "", 1))
        elif piece.royal and "~" in pmn:
            after._castle(self, pmn)
        else:
            if pieces[target]:
                after._capture(target)
            elif "~" in pmn:
                after._capture(self.stepped())
            pieces[source] = None
            pieces[target] = rules.armies[first][move.letter] if move.letter else piece
            if piece.royal:
                after.other_royal = target
                after.unmoved &= ~rules.home[first]
            elif piece.foot:
                after.halfmove = 0
                if abs(target - source) == 2 * rules.board.width:
                    after.allow_en_passant((source + target) // 2)
        if rules.draws:
            after.judge_draw()
        return after

    def _capture(self, square: int) -> None:
        victim, capturer = self.pieces[square], not self.first
        assert victim
        self.pieces[square] = None
        self.own ^= 1 << square
        self.unmoved &= ~(1 << square)
        self._set_hand(capturer, self.hands[not capturer] + self.rules.held[victim])
        self.halfmove = 0

    def _set_hand(self, first: bool, hand: str) -> None:
        self.hands = (hand, self.hands[1]) if first else (self.hands[0], hand)

    def _castle(self, before: FamilyPosition, pmn: str) -> None:
        way = next(way for way in before.castlings(before.first) if way.pmn == pmn)
        king, pieces = before.own_royal, self.pieces
        pieces[king] = pieces[way.rook] = None
        pieces[way.king_to], pieces[way.rook_to] = before.pieces[king], before.pieces[way.rook]
        self.other = before.own ^ (1 << king | 1 << way.rook) | 1 << way.king_to | 1 << way.rook_to
        self.move, self.other_royal = way.move.text, way.king_to
        self.unmoved &= ~self.rules.home[before.first]

    def allow_en_passant(self, skipped: int) -> None:
        """Note a double step of the side that has just moved, if it can be answered by a capture."""
        self.skipped = skipped
        stepped = self.stepped()
        # A pawn takes from beside the piece that has stepped, and a soldier from beside the square it passed.
        for source in (stepped - 1, stepped + 1, skipped - 1, skipped + 1):
            piece = self.pieces[source]
            can_take = piece and piece.foot and skipped in piece.captures[source]
            if can_take and self._spell(self.rules.board.move(source, skipped)):
                return
        self.skipped = NOWHERE

    def drop_stale_rights(self) -> None:
        """Take from a position that is being set up the rights that its board does not bear out."""

    def passed(self) -> Self:
        if self.ending or self.in_check():
            raise self.refuse("null", "the side to move is in check")
        after = copy(self)
        after.parent, after.move, after.pmn = None, "", ""
        after.first, after.ply, after.halfmove = not self.first, self.ply + 1, self.halfmove + 1
        after.own, after.other = self.other, self.own
        after.own_royal, after.other_royal = self.other_royal, self.own_royal
        after.skipped, after.can_move, after.first_move = NOWHERE, False, ""
        after.judge_draw()
        return after

    # Endings.

    def judge_draw(self) -> None:
        """Set `draw` in a new position, under rules that have automatic draws."""

    @property
    def ending(self) -> Ending | None:
        if self.can_move or self.any_move():
            return Ending(self.draw, None) if self.draw else None
        if self.rules.draws and not any(self._spell(move, safely=False) for move in self._candidates()):
            return Ending("nomove", None)
        if self.in_check():
            return Ending("checkmate", not self.first)
        return Ending("stalemate", not self.first if self.rules.stalemate_loses else None)

    # Spellings.

    def letters(self) -> list[str]:
        return [piece.letter if piece else "" for piece in self.pieces]

    def cells(self) -> list[list[str]]:
        return self.rules.board.rows(self.letters())

    def feen(self) -> str:
        tokens = self.letters()
        tokens[self.own_royal] += "^"
        tokens[self.other_royal] += "^"
        signs = dict.fromkeys(squares_in(self.unmoved), "+")
        for first in (True, False):
            signs |= {way.rook: "-" for way in self.castlings(first) if not self.is_open(way, first)}
        if self.skipped != NOWHERE:
            signs[self.stepped()] = "-"
        if self.in_check():
            signs[self.own_royal] = "-"
        for square, sign in signs.items():
            tokens[square] = sign + tokens[square]
        placement = write_board(self.rules.board.rows(tokens))
        return write_feen(placement, map(Counter, self.hands), self.first, self.rules.pairing)
