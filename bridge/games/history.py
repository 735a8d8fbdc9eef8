"""The moves of a game, checked once each however often a host repeats them."""

from collections.abc import Callable
from operator import attrgetter

from msgspec import Struct

from bridge.errors import Illegal, Invalid
from bridge.games.base import Position

MAX_MOVES = 10_000
_MOVES_AT_ONCE = 400  # of a long history, so that a `ping` does not wait for the whole of it


class MoreToCheck(Exception):
    """A part of a long history has been checked. The same call, made again, goes on from there."""


def count_shared(old: list[str], new: list[str]) -> int:
    """How many words both lists begin with."""
    shared = 0
    for old_word, new_word in zip(old, new, strict=False):
        if old_word != new_word:
            break
        shared += 1
    return shared


class History(Struct, frozen=True):
    """A start position and the moves from it, in both spellings.

    The moves are kept as text, with a space before each. Copying or comparing a list would fetch every
    move of the game from memory, on the engine's clock.
    """

    start: Position
    tip: Position
    moves_text: str = ""
    pmn_text: str = ""
    line: str | None = (
        None  # the host's own `position`, if the engine can be given that; empty if it sent none
    )

    @property
    def is_turn_known(self) -> bool:
        """It is not from a set-up position of an unchecked game, which we cannot read."""
        return self.tip.rules.is_checked or self.start is self.tip.rules.start

    @property
    def moves(self) -> list[str]:
        return self.moves_text.split()

    @property
    def pmn(self) -> list[str]:
        return self.pmn_text.split()

    @property
    def plies(self) -> int:
        return self.tip.ply - self.start.ply

    def extends(self, other: "History") -> bool:
        return self.start is other.start and f"{self.moves_text} ".startswith(f"{other.moves_text} ")

    def leading_to(self, tip: Position) -> "History":
        """The game up to another position. What it shares with this one, if it goes on, is not walked."""
        moves, pmn, position = [], [], tip
        while position is not self.tip and position.parent:
            moves.append(f" {position.move}")
            pmn.append(f" {position.pmn}")
            position = position.parent
        known = self if position is self.tip else History(position, position)
        return History(
            known.start, tip, known.moves_text + "".join(moves[::-1]), known.pmn_text + "".join(pmn[::-1])
        )

    def recent(self, most: int) -> "History":
        """The same position with at most `most` moves, from the last irreversible one if it can be."""
        if self.plies <= most:
            return self
        count = min(most, self.tip.halfmove if self.tip.rules.game.counts_halfmoves else most)
        start = self.tip
        for _ in range(count):
            start = start.parent or start
        return self.since(start)

    def since(self, start: Position) -> "History":
        """The same position, from a later start on the way to it."""
        return History(start, start).leading_to(self.tip)


class Replay:
    """Plays a list of words, reusing whatever it shares with the last list.

    A word may be no move at all, or a null move. The history then starts anew after the last null move.
    """

    def __init__(
        self, play: Callable[[Position, str], Position], spell: Callable[[Position], str] = attrgetter("move")
    ) -> None:
        """`spell` gives the word for the move that led to a position."""
        self._play, self._spell = play, spell
        self._words = ""  # with a space between each two
        self._reached: list[Position] = []  # the start, then the position after each word
        self._history: History
        self._respelled_at = MAX_MOVES  # the first word that is a move in another spelling
        self._expected: tuple[Position | None, ...] = ()

    @property
    def has_respelled(self) -> bool:
        """Whether the last list had a null move, or a move that is not in the game's own spelling."""
        return self._respelled_at < len(self._reached) - 1

    def expect(self, best: Position | None, ponder: Position | None) -> None:
        """The moves that may come next, which have been checked already."""
        self._expected = best, ponder
        if ponder:
            _ = ponder.ending  # the next search must know, and no clock of ours is running now

    def __call__(self, start: Position, words: list[str], in_slices: bool = False) -> History:
        """`in_slices` may raise `MoreToCheck`."""
        if len(words) > MAX_MOVES:
            raise Invalid(f"a history may have at most {MAX_MOVES} moves", "/moves")
        if not self._reached or self._reached[0] is not start:
            self._words, self._reached, self._history = "", [start], History(start, start)
        reached = self._reached
        if " ".join(words[: len(reached) - 1]) != self._words or len(words) < len(reached) - 1:
            self._rewind(words)
        done = len(reached) - 1
        if self._respelled_at >= done:
            self._respelled_at = MAX_MOVES
        try:
            for word in words[done : done + _MOVES_AT_ONCE if in_slices else None]:
                reached.append(self._after(reached[-1], word))
        finally:
            self._words = " ".join(words[: len(reached) - 1])
        if len(reached) <= len(words):
            raise MoreToCheck
        self._history = self._history.leading_to(reached[-1])
        return self._history

    def _after(self, tip: Position, word: str) -> Position:
        for after in self._expected:
            if after and after.parent is tip and self._spell(after) == word:
                return after
        try:
            after = self._play(tip, word)
        except Illegal as error:
            error.path = f"/moves/{len(self._reached) - 1}"
            raise
        if after is not tip and (after.parent is not tip or self._spell(after) != word):
            self._respelled_at = min(self._respelled_at, len(self._reached) - 1)
        return after

    def _rewind(self, words: list[str]) -> None:
        """Go back to where the words leave the last list."""
        shared = count_shared(self._words.split(), words)
        del self._reached[shared + 1 :]
        self._history = History(self._reached[0], self._reached[0])
