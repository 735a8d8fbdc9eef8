"""What the bridge needs from a game.

Positions never change: a move gives a new one, which knows the move in both spellings. "Text" is
the legacy spelling (PTN and TPS, UCI and FEN, USI and SFEN); SEI's is PMN and FEEN.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import cached_property

from msgspec import Struct

from bridge.errors import Illegal, Unsupported, quoted
from bridge.games.notation import Feen


class Ending(Struct, frozen=True):
    reason: str
    first_wins: bool | None  # None for a draw


class Record(Struct):
    """A game as a legacy host gives it."""

    words: list[str]
    start: str | None = None
    size: int | None = None
    halfkomi: int | None = None


class Position(ABC):
    __slots__ = ("ending", "first", "halfmove", "move", "parent", "ply", "pmn", "rules")

    rules: Rules
    parent: Position | None
    move: str  # the move that led here, as text
    pmn: str  # and as PMN
    first: bool  # whether `first` is to move
    ply: int  # SEI's counters
    halfmove: int
    ending: Ending | None

    @abstractmethod
    def play(self, text: str) -> Position:
        """Check and play a move in any legacy spelling, or raise `Illegal`."""

    @abstractmethod
    def legal(self) -> dict[str, str]:
        """Every legal move: PMN to text."""

    @abstractmethod
    def feen(self) -> str: ...

    @abstractmethod
    def text(self) -> str: ...

    @abstractmethod
    def cells(self) -> list[list[str]]:
        """What stands on each square, from the top rank down."""

    @abstractmethod
    def any_move(self) -> str:
        """One legal move, found without listing them all."""

    def play_pmn(self, pmn: str) -> Position:
        after = self.play(self.rules.game.text_of(pmn))
        if after.pmn != pmn:
            raise Illegal(f"{quoted(pmn)} is not canonical; that move is written {after.pmn}")
        return after

    def facts(self) -> Mapping[str, int]:
        """The numbers that a translation table may put in a `go`."""
        return {"ply": self.ply, "number": self.number}

    def may_be_drawn(self) -> bool:
        """False if the stand-in rules would surely not call this position a draw."""
        return True

    def may_claim_win(self) -> bool:
        return False

    @property
    def number(self) -> int:
        return (self.ply + 1) // 2

    def refuse(self, text: str, why: str = "") -> Illegal:
        if self.ending:
            why = f"the game has ended ({self.ending.reason})"
        return Illegal(f"illegal move {quoted(text)}" + (f": {why}" if why else ""))


class Rules(ABC):
    """One rules identifier."""

    id: str
    game: Game
    size: int
    halfkomi = 0
    draws = False  # whether repetition and the like end a game by themselves
    stand_in: Rules | None = None  # the same rules, but with such draws

    @abstractmethod
    def read_text(self, text: str) -> Position:
        """Read and check a legacy position, or raise `Illegal`."""

    @abstractmethod
    def _read_feen(self, feen: Feen, halfmove: int, ply: int) -> Position:
        """The position that a FEEN describes. The caller checks that it is spelled canonically."""

    @abstractmethod
    def start_text(self) -> str: ...

    @cached_property
    def start(self) -> Position:
        return self.read_text(self.start_text())

    def read_feen(self, feen: Feen, halfmove: int = 0, ply: int = 1) -> Position:
        if feen.pairing != self.game.pairing:
            raise Unsupported(f"the pairing {feen.pairing} is not played, only {self.game.pairing}")
        position = self._read_feen(feen, halfmove, ply)
        if position.feen() != feen.text:
            raise Illegal(f"not a canonical position of {self.id}; the nearest is {position.feen()}")
        return self.shared(position)

    def shared(self, position: Position) -> Position:
        """Give the start position as the one object `start`, so that `is` tells it."""
        start = self.start
        return start if position.ply == start.ply and position.text() == start.text() else position


class Game(ABC):
    name: str
    pairing: str
    seats: tuple[str, str]  # what players call `first` and `second`
    files, ranks = "abcdefgh", "87654321"  # as players name them, from the top left
    sizes: tuple[int, ...] = ()  # in games that have several
    counts_halfmoves = False

    @abstractmethod
    def rules(self, identifier: str) -> Rules | None: ...

    @abstractmethod
    def identifiers(self, boards: Iterable[tuple[int, int]]) -> list[str]:
        """What a legacy engine plays, given its sizes and half-komis. Legacy hosts get the first."""

    @abstractmethod
    def text_of(self, pmn: str) -> str:
        """The move that a PMN string would be if it were legal, or `Illegal`."""

    def size_of(self, text: str) -> int | None:
        """The board size of a legacy position, in games that have several."""
        return None

    def read_record(self, text: str) -> Record:
        return Record(text.split())

    def play_word(self, position: Position, word: str) -> Position:
        """Play one word of a record. A word that is no move leaves the position as it is."""
        return position.play(word)
