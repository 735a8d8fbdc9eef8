"""Opening books of Tak. A book is for one board size, and for any komi and reserves."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

from bridge.errors import Illegal, quoted
from bridge.games.base import Game, Position, Rules
from bridge.games.book import BookNotation
from bridge.games.tak.board import PIECES, TakPosition
from bridge.games.tak.moves import FILES
from bridge.games.tak.opening import tagged_opening
from bridge.games.tak.ptn import check_tags, is_a_move
from bridge.games.tak.rules import RESERVES, allowances_of, tak_rules
from bridge.games.tak.symmetry import symmetries

_SQUARE = re.compile(r"[a-h][1-8]")
_LEAST_BOARD = {f"{file}{rank}": max(FILES.index(file) + 1, rank) for file in FILES for rank in range(1, 9)}
_SMALLEST_USUAL = 5  # a book that keeps to a smaller corner may be meant for any board


class TakBookNotation(BookNotation):
    """PTN, and racetrack's rows, which do not state their size."""

    tags = ("size", "opening", *RESERVES)
    start_tag = "tps"
    size_tag = "size"
    has_branches = True

    def likely_rules(self, game: Game) -> Sequence[Rules]:
        boards = (tak_rules(game, size, 0, None, False) for size in PIECES)
        return sorted(boards, key=lambda rules: rules.unusualness)

    def name(self, rules: Rules) -> str:
        return f"tak {rules.size}x{rules.size}"

    def assumed_rules(self, played: Rules, openings: Iterable[str]) -> Rules:
        return tak_rules(played.game, _size_meant(played.size, openings), 0, None, False)

    def start(self, assumed: Rules, tags: Mapping[str, str], text: str) -> Position:
        check_tags(tags)
        size = int(tags.get("size") or (text and assumed.game.size_of(text)) or assumed.size)
        if size not in PIECES:
            raise Illegal(f"Tak has no board of size {size}")
        rules = tak_rules(assumed.game, size, 0, None, False, tagged_opening(tags))
        if counts := {name: _count(name, tags[name]) for name in RESERVES if name in tags}:
            rules = rules.with_reserves(allowances_of(size, counts))
        return super().start(rules, tags, text)

    def move_in(self, word: str) -> str:
        # A move number need not have a dot.
        return word.rstrip("*'\"!?,\u2019\u201d") if is_a_move(word) and not word.isdigit() else ""

    def play(self, position: Position, move: str) -> Position:
        return position.play(move)

    def key(self, position: Position) -> Hashable:
        assert isinstance(position, TakPosition)
        return tuple(position.stacks), position.first, position.ply <= 2

    def images(self, position: Position) -> Iterable[tuple[Hashable, Callable[[str], str]]]:
        assert isinstance(position, TakPosition)
        for symmetry in symmetries(position.rules.size):
            stacks = tuple(position.stacks[square] for square in symmetry.squares)
            yield (stacks, position.first, position.ply <= 2), symmetry.move


def _size_meant(played: int, openings: Iterable[str]) -> int:
    """The size that is played, unless the squares of the openings show that they are for another."""
    needs = Counter(
        max(map(_LEAST_BOARD.__getitem__, _SQUARE.findall(opening.lower())), default=0)
        for opening in openings
    )
    if not needs:
        return _SMALLEST_USUAL  # every opening states its own, so one reading serves any game
    largest = max(needs)
    never_reach_the_edge = _SMALLEST_USUAL <= largest < played
    # A few squares off the board are mistakes, and must be reported.
    mostly_outside = 2 * sum(count for size, count in needs.items() if size > played) > needs.total()
    return largest if never_reach_the_edge or mostly_outside else played


def _count(name: str, value: str) -> int:
    if not re.fullmatch(r"[0-9]{1,3}", value):
        raise Illegal(f"bad {name.capitalize()} tag {quoted(value)}")
    return int(value)
