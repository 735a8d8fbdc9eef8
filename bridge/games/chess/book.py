"""Opening books of chess, Chess960 and Sanki."""

from collections.abc import Iterable, Mapping

from bridge.errors import Unsupported, quoted
from bridge.games.base import Position, Rules
from bridge.games.chess.polyglot import polyglot_key
from bridge.games.chess.rules import CHESS960, SANKI
from bridge.games.chess.san import play_san
from bridge.games.family.book import FamilyBookNotation
from bridge.games.family.position import FamilyPosition

# The values of the Variant tag that mean the armies of chess, without their spaces and hyphens.
_CHESS = {
    *("", "chess", "standard", "normal", "fromposition", "sanki", "sankiww"),
    *("chess960", "fischerandom", "fischerrandom", "frc"),
}


class ChessBookNotation(FamilyBookNotation):
    """PGN and SAN. An opening is one of chess unless its Variant tag names a pairing of Sanki."""

    tags = ("variant",)
    advice = "`polyglot make-book` turns a PGN of chess into a .bin, which needs no reading"

    def assumed_rules(self, played: Rules, openings: Iterable[str]) -> Rules:
        # These rules read any castling, and no draw cuts a record short.
        rules = played.game.rules(CHESS960)
        assert rules
        return rules

    def start(self, assumed: Rules, tags: Mapping[str, str], text: str) -> Position:
        variant = _simplified(tags.get("variant", ""))
        if variant in _CHESS:
            return super().start(assumed, tags, text)
        sanki = assumed.game.rules(SANKI)
        assert sanki
        for rules in sanki.pairings():
            if _simplified(rules.variant) == variant:
                return super().start(rules, tags, text)
        raise Unsupported(f"the variant {quoted(tags['variant'])} is not chess, Chess960 or Sanki")

    def play(self, position: Position, move: str) -> Position:
        assert isinstance(position, FamilyPosition)
        return play_san(position, move)

    def polyglot_key(self, position: Position) -> int | None:
        assert isinstance(position, FamilyPosition)
        return polyglot_key(position) if position.rules.pairing == "WW" else None


def _simplified(variant: str) -> str:
    return "".join(filter(str.isalnum, variant.lower()))
