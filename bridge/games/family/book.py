"""What the opening books of the chess family share."""

from collections.abc import Hashable

from bridge.games.base import Position
from bridge.games.book import BookNotation
from bridge.games.family.position import FamilyPosition

# Signs of check, and judgements of a move or a position, such as !? and +/-.
_SIGNS = "+#!?,=/-\u2212\u2013\u00b1\u2213\u2a71\u2a72\u221e"


class FamilyBookNotation(BookNotation):
    """PGN's annotations, and a key that is quicker to make than FEEN."""

    def move_in(self, word: str) -> str:
        # A move number need not have a dot.
        return "" if word.isdigit() else word.rstrip(_SIGNS).removesuffix("e.p.")

    def key(self, position: Position) -> Hashable:
        assert isinstance(position, FamilyPosition)
        styles, (first_hand, second_hand) = position.rules.styles, position.hands
        return (
            tuple(position.pieces),
            position.first,
            position.unmoved,
            position.skipped,
            position.rules.pairing,
            # A FEN leaves out the captures that cannot be dropped.
            styles[True].drops and "".join(sorted(first_hand)),
            styles[False].drops and "".join(sorted(second_hand)),
        )
