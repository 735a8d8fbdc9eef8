"""What a program gives an engine and gets from it. Each number's name says its unit."""

from math import inf
from typing import Literal

from msgspec import Struct
from msgspec.structs import force_setattr

from bridge.api.arguments import check_position, check_type
from bridge.errors import Invalid
from bridge.games.base import Position

Seat = Literal["first", "second"]  # `first` moves first: White in chess and Tak, Black in shogi

_LARGEST = 2**53 - 1
_LONGEST = _LARGEST // 1000
_OTHER_BOUND: dict[str | None, Literal["lower", "upper"]] = {"lower": "upper", "upper": "lower"}


def _check_seconds(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= _LONGEST:
        raise Invalid(f"{name}: expected a number of seconds, 0 or more, not {value!r}")


def check_count(name: str, value: object) -> None:
    if value is not None and (type(value) is not int or not 1 <= value <= _LARGEST):
        raise Invalid(f"{name}: expected a whole number, 1 or more, not {value!r}")


class Limit(Struct, frozen=True, kw_only=True, repr_omit_defaults=True):
    """Caps on a search. The first one reached ends it."""

    seconds: float | None = None
    depth: int | None = None
    nodes: int | None = None
    mate_plies: int | None = None  # stop at a forced win within so many half-moves

    def __post_init__(self) -> None:
        if self.seconds is not None:
            _check_seconds("seconds", self.seconds)
        check_count("depth", self.depth)
        check_count("nodes", self.nodes)
        check_count("mate_plies", self.mate_plies)


class Clock(Struct, frozen=True, kw_only=True, repr_omit_defaults=True):
    """The game's clock. `own` is the side to move, and what is not given for the opponent is the same."""

    own_seconds: float
    opponent_seconds: float | None = None
    increment_seconds: float = 0  # added after each move
    opponent_increment_seconds: float | None = None
    byoyomi_seconds: float = 0  # for each move, once the main time is used up
    moves_to_go: int | None = None  # until the next time control

    def __post_init__(self) -> None:
        for name in ("own_seconds", "increment_seconds", "byoyomi_seconds"):
            _check_seconds(name, getattr(self, name))
        for name in ("opponent_seconds", "opponent_increment_seconds"):
            if getattr(self, name) is not None:
                _check_seconds(name, getattr(self, name))
        check_count("moves_to_go", self.moves_to_go)
        if self.byoyomi_seconds and (self.increment_seconds or self.moves_to_go):
            raise Invalid("a clock with byoyomi has no increment and no moves to go")


class Move(str):
    """A legal move. It is a string, in the game's own notation, so it can be played or compared as one."""

    after: Position  # the position that it leads to

    def __new__(cls, after: Position) -> "Move":
        check_position("after", after)
        move = super().__new__(cls, after.move)
        move.after = after
        return move

    def __reduce__(self) -> tuple[type["Move"], tuple[Position]]:
        return Move, (self.after,)

    @property
    def text(self) -> str:
        """In the game's own notation, such as UCI's or PTN."""
        return self.after.move

    @property
    def pmn(self) -> str:
        """In SEI's notation."""
        return self.after.pmn

    def __repr__(self) -> str:
        return f"<Move {self.text}>"


class Score(Struct, frozen=True, repr_omit_defaults=True):
    """How good a position is for the player named by `view`. Engines give the view of the side to move.

    Scores of one view compare and sort: the greater is the better for that player.
    """

    view: Seat
    cp: int | None = None  # in hundredths of a pawn, or of a flat
    mate_plies: int | None = None  # half-moves to a forced end: positive for a win, negative for a loss
    wins: bool | None = None  # the forced result, if there is one, even where its distance is unknown
    bound: Literal["lower", "upper"] | None = None  # the true score is at least, or at most, this one
    wdl: tuple[int, int, int] | None = None  # wins, draws and losses in a thousand games

    def __post_init__(self) -> None:
        if self.view not in ("first", "second"):
            raise Invalid(f"a view is 'first' or 'second', not {self.view!r}")
        check_type("cp", self.cp, int | float | None, "a number")
        check_type("mate_plies", self.mate_plies, int | None, "a whole number")
        check_type("wdl", self.wdl, tuple | list | None, "wins, draws and losses")
        if self.mate_plies and self.wins is None:
            force_setattr(self, "wins", self.mate_plies > 0)

    def seen_by(self, view: Seat) -> "Score":
        """The same score from one player's side."""
        if view == self.view:
            return self
        return Score(
            view,
            self.cp and -self.cp,
            self.mate_plies and -self.mate_plies,
            None if self.wins is None else not self.wins,
            _OTHER_BOUND.get(self.bound),
            self.wdl[::-1] if self.wdl else None,
        )

    def _worth(self) -> tuple[int, float, float]:
        """A quick win is best, and a quick loss worst. An unknown distance counts as the longest."""
        if self.wins is None:
            return 0, 0, self.cp or 0
        sign = 1 if self.wins else -1
        return sign, -sign * abs(self.mate_plies or inf), self.cp or 0

    def _lead(self, other: "Score") -> int:
        """1 if this is the better score, -1 if the other is, and 0 if they are worth the same."""
        check_type("score", other, Score, "another `Score` to compare with")
        if other.view != self.view:
            raise Invalid("these scores are of different players' views; give them one with `seen_by`")
        ours, theirs = self._worth(), other._worth()
        return (ours > theirs) - (ours < theirs)

    def __lt__(self, other: "Score") -> bool:
        return self._lead(other) < 0

    def __le__(self, other: "Score") -> bool:
        return self._lead(other) <= 0

    def __gt__(self, other: "Score") -> bool:
        return self._lead(other) > 0

    def __ge__(self, other: "Score") -> bool:
        return self._lead(other) >= 0

    def __str__(self) -> str:
        if self.wins is None:
            return f"{(self.cp or 0) / 100:+.2f} for {self.view}"
        distance = f" in {abs(self.mate_plies)} plies" if self.mate_plies else ""
        return f"{'win' if self.wins else 'loss'}{distance} for {self.view}"


class Variation(Struct, frozen=True):
    """A line of play that the engine has reported. It has at least one move, and each is legal."""

    moves: tuple[Move, ...]
    score: Score | None
    rank: int  # 1 for the best line
    depth: int | None
    seldepth: int | None
    nodes: int | None
    seconds: float  # since the search began


class Result(Struct, frozen=True):
    """The end of a search."""

    move: Move
    score: Score | None  # of that move
    variations: tuple[Variation, ...]  # the best first
    ponder: Move | None  # the reply that the engine expects
    depth: int | None
    nodes: int | None
    seconds: float
    fallback: str | None  # why `move` is the bridge's choice; None if it is the engine's answer
    restarts: int  # of the engine, for faults, since the last result
    resigns: bool  # the engine would rather resign than play `move`
    claims_win: bool  # it declares a win, as in shogi, rather than play `move`; the claim is not checked
    notes: tuple[str, ...]  # its free text since the last result, up to the last hundred lines
