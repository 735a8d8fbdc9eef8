"""What opening books need to know of a game. Only a program that opens a book imports this."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache
from typing import Protocol, runtime_checkable

from bridge.errors import Unsupported
from bridge.games.base import Game, Position, Rules
from bridge.games.legacy import Abilities


class BookNotation:
    """How a game's opening books name rules, positions and moves. By default, as legacy protocols do."""

    tags: tuple[str, ...] = ()  # those that `start` reads, in lowercase
    start_tag = "fen"  # the tag that holds a set-up position
    size_tag = ""  # the tag that spares an opening the `assumed_rules`
    has_branches = False  # its records may list variations after the main line, as PTN Ninja's do
    advice = ""  # for the owner of a book that takes long to read

    def likely_rules(self, game: Game) -> Sequence[Rules]:
        """What a book may be for, before any host has said. The likeliest comes first."""
        return game.offer(Abilities({}, (), {}))[:1]

    def name(self, rules: Rules) -> str:
        """What messages call these rules. Those that share their openings have one name."""
        return rules.variant

    def assumed_rules(self, played: Rules, openings: Iterable[str]) -> Rules:
        """The rules of those `openings` that state none. Rules that can share a book get the same answer."""
        return played

    def start(self, assumed: Rules, tags: Mapping[str, str], text: str) -> Position:
        """Where an opening begins, under its own rules. `text` is its set-up position, or empty."""
        return assumed.read_text(text) if text else assumed.start

    def move_in(self, word: str) -> str:
        """A word without its annotations. Empty if the word is no move."""
        return word.rstrip("!?,")

    def play(self, position: Position, move: str) -> Position:
        """Play a move as a book spells it, or raise `Illegal`."""
        return position.rules.game.play_word(position, move)

    def key(self, position: Position) -> Hashable:
        """What is on the board, with the rights and the turn, but without counters or history."""
        return position.feen()

    def images(self, position: Position) -> Iterable[tuple[Hashable, Callable[[str], str]]]:
        """The key of each symmetric position, with what turns a move there into the same move here."""
        return ()

    def polyglot_key(self, position: Position) -> int | None:
        """The position's key in a PolyGlot book, or None under rules for which it has none."""
        raise Unsupported(f"a PolyGlot book is for chess, but the game is {position.rules.game.name}")


@runtime_checkable
class HasBookNotation(Protocol):
    """A game whose books are not in its legacy spelling."""

    def book_notation(self) -> BookNotation: ...


@cache
def notation_of(game: Game) -> BookNotation:
    return game.book_notation() if isinstance(game, HasBookNotation) else BookNotation()
