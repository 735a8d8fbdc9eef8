"""What the bridge needs from a game. docs/games.md walks through it.

Positions never change: a move gives a new one, which knows the move in both spellings. "Text" is
the legacy spelling (PTN and TPS, UCI and FEN, USI and SFEN); SEI's is PMN and FEEN.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, wraps
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from msgspec import Struct, ValidationError, convert

from bridge.errors import ConfigError, Illegal, Invalid, Unsupported, printable, quoted
from bridge.games.legacy import Abilities, Repertoire, Spelling
from bridge.games.legacy import Record as Record
from bridge.games.notation import Feen
from bridge.games.pickling import (
    GamePickling,
    PositionPickling,
    RulesPickling,
    _after,  # noqa: F401 (stored pickles name these two here)
    _rules_with_start,  # noqa: F401
)
from bridge.games.pickling import Recipe as Recipe
from bridge.options import Value

if TYPE_CHECKING:
    from random import Random

NULL_MOVE = "0000"  # as UCI writes it

UNCHECKED = "unchecked"  # the name, and the rules identifier, of any game that we have no rules for


class Ending(Struct, frozen=True):
    """How a game ended."""

    reason: str
    first_wins: bool | None  # None for a draw


class Played(Struct):
    """A finished game, to be written to a file."""

    names: tuple[str, str]  # `first`'s, then `second`'s
    number: int
    positions: list[Position]  # the start, then one after each move
    ending: Ending


def play_given(play: Callable[[str], Position], move: object) -> Position:
    """Play what a program gave as a move. One of another type, such as a `chess.Move`, is its `str`."""
    text = str(move)
    try:
        return play(text)
    except Illegal:
        if not isinstance(move, str) and (type(move).__module__ == "builtins" or len(text.split()) != 1):
            raise Invalid(f"expected a move as a string, not {type(move).__name__}") from None
        raise


def _for_users(play: Callable[..., Position]) -> Callable[..., Position]:
    """A game's own `play`, made to take the null move and other types, so that no game need see to them."""

    @wraps(play)
    def wrapper(self: Position, text: object, *more: object, **named: object) -> Position:
        if type(text) is not str:
            return play_given(self.play, text)
        try:
            return play(self, text, *more, **named)
        except Illegal:
            if text != NULL_MOVE or type(self).play is not wrapper:  # or `super().play` would let it in
                raise
        return self.passed()

    return wrapper


class Position(PositionPickling, ABC):
    """One moment of a game, with the way back to its start.

    A user needs `play`, `play_pmn`, `legal`, `ending`, `in_check`, `may_claim_win`, `text`, `feen`, `cells`,
    `number` and the fields from `rules` to `halfmove`. The others are between a plug-in and the bridge.
    """

    __slots__ = ("first", "halfmove", "move", "parent", "ply", "pmn", "rules")

    rules: Rules
    parent: Position | None
    move: str  # the move that led here, as text
    pmn: str  # and as PMN
    first: bool  # whether `first` is to move
    ply: int  # SEI's counters
    halfmove: int
    is_repaired = False  # read from a text that had rights dropped, or fields filled in or cut

    @property
    @abstractmethod
    def ending(self) -> Ending | None:
        """How the game has ended, if it has. It can cost more than a move, so ask only where it matters."""

    @abstractmethod
    def play(self, text: str) -> Position:
        """Check and play a move in any legacy spelling, or raise `Illegal`. `0000` passes the turn."""

    def play_move(self, text: str) -> Position:
        """The game's own `play`, which takes no null move. What an engine says is checked with this."""
        return self.play(text)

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

    def any_move(self) -> str:
        """One legal move. A game may find it without listing them all."""
        return next(iter(self.legal().values()))

    def text_of(self, pmn: str) -> str:
        """The move that a PMN string would be, or `Illegal`. A game may find it without listing them all."""
        if text := self.legal().get(pmn):
            return text
        raise self.refuse(pmn)

    def play_pmn(self, pmn: str) -> Position:
        if not isinstance(pmn, str):
            raise Invalid(f"expected a PMN move as a string, not {type(pmn).__name__}")
        after = self.play_move(self.text_of(pmn))
        if after.pmn != pmn:
            raise Illegal(f"{quoted(pmn)} is not canonical; that move is written {after.pmn}")
        return after

    def play_completed(self, text: str) -> Position:
        """Play an engine's move, which may be a promotion that lacks its sign."""
        try:
            return self.play_move(text)
        except Illegal:
            if sign := self.usual_promotion():
                with suppress(Illegal):
                    return self.play_move(text + sign)
            raise

    def usual_promotion(self) -> str:
        """What follows the squares of the mover's usual promotion."""
        return ""

    def defect(self) -> str:
        """Why no game could reach this set-up position, if none could. It can be played all the same."""
        return ""

    def is_reachable(self) -> bool:
        """False if the game began from a position with a `defect`. Engines crash on some of those."""
        start = self
        while start.parent:
            start = start.parent
        return not start.defect()

    def passed(self) -> Position:
        """The same board with the other side to move, as a new start: no engine can be told of a pass."""
        raise Illegal(f"{self.rules.game.name} has no null move")

    def facts(self) -> Mapping[str, int]:
        """The numbers that a translation table may put in a `go`."""
        return {"ply": self.ply, "number": self.number}

    def check_fact(self, fact: str, word: str, value: int) -> None:
        """Raise `Illegal` if a host's `go` has a `word` for one of `facts` that shows another game."""
        return

    def in_check(self) -> bool:
        return False

    def may_be_drawn(self) -> bool:
        """False if the stand-in rules would surely not call this position a draw."""
        return True

    def may_claim_win(self) -> bool:
        return False

    def told_from(self) -> Position | None:
        """Where a legacy engine's move list must begin, if its board would drift over the whole game."""
        return None

    def told_moves(self) -> dict[str, str] | None:
        """Those of `legal` that a legacy engine knows, if its own list may differ from ours here."""
        return None

    @property
    def number(self) -> int:
        return (self.ply + 1) // 2

    def __repr__(self) -> str:
        return f"<Position {self.rules.id} {self.text()}>"

    def refuse(self, text: str, why: str = "") -> Illegal:
        if self.ending:
            why = f"the game has ended ({self.ending.reason})"
        return Illegal(f"illegal move {quoted(text)}" + (f": {why}" if why else ""))

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if play := vars(cls).get("play"):
            cls.play_move, cls.play = play, _for_users(play)  # type: ignore[method-assign]


class Rules(RulesPickling, ABC):
    """One way to play a game: a rules identifier, in one pairing and with every parameter settled."""

    id: str
    game: Game
    pairing: str
    is_checked = True  # false only for a game that we have no rules for
    size = 0  # of the board, for dialects that say it
    draws = False  # whether repetition and the like end a game by themselves
    stand_in: Rules | None = None  # the same rules, but with such draws
    stands_in_for: Rules | None = None  # the other way round, if that has another identifier
    trial = ""  # a position with one legal move, which shows whether and how an engine plays these rules
    unusualness: tuple[float, ...] = (0,)  # a command that must pick some rules takes the least

    @abstractmethod
    def read_text(self, text: str) -> Position:
        """Read a legacy position, and repair what it needs. Raise `Illegal` if it cannot be played."""

    @abstractmethod
    def position_of(self, feen: Feen, halfmove: int, ply: int) -> Position:
        """The position that a FEEN describes. The caller checks that it is spelled canonically."""

    @abstractmethod
    def start_text(self) -> str: ...

    @abstractmethod
    def quiet_moves(self) -> list[str]:
        """For `check`: a few moves from the start that leave any opening book."""

    @abstractmethod
    def winning_moves(self) -> list[str]:
        """For `check`: a short game that its last move wins."""

    def telling_moves(self) -> list[str]:
        """For `init`: moves after which an engine that has other rules in mind goes wrong."""
        return self.quiet_moves()

    @cached_property
    def start(self) -> Position:
        return self.read_text(self.start_text())

    def opening(self, rng: Random) -> Position:
        """Where a game of a match begins."""
        return self.start

    def pairings(self) -> Sequence[Rules]:
        """This identifier in each of its pairings."""
        return (self,)

    def chosen(self, wanted: Mapping[str, str]) -> Rules | None:
        """These rules, if they fit a user's choices."""
        return self

    @property
    def variant(self) -> str:
        """The name that selects these rules in dialects with several games."""
        return self.game.name

    def fits_wdl(self, modelled: Sequence[str] | None) -> bool:
        """Whether an engine's `wdl` holds here. Unless its variants are known, it is of the plain game."""
        return self.variant in map(str.lower, [self.game.name] if modelled is None else modelled)

    def fields(self) -> Mapping[str, Value]:
        """The parameters that a dialect's commands may hold."""
        return {"size": self.size}

    def option_values(self, engine: Abilities) -> Mapping[str, Value]:
        """The parameters to set as a legacy engine's options, or `Unsupported` if it cannot be told."""
        return {}

    def check_start(self, start: Position, engine: Abilities) -> None:
        """Raise `Unsupported` if a legacy engine would not play by these rules from a position."""
        return

    def read_feen(self, feen: Feen, halfmove: int = 0, ply: int = 1) -> Position:
        """Read and check an SEI position. Its own `rules` have the pairing and parameters that it shows."""
        by_pairing = {rules.pairing: rules for rules in self.pairings()}
        if feen.pairing not in by_pairing:
            raise Unsupported(f"the pairing {feen.pairing} is not played, only {', '.join(by_pairing)}")
        position = by_pairing[feen.pairing].position_of(feen, halfmove, ply)
        if defect := position.defect():
            raise Illegal(f"impossible position: {defect}")
        if position.feen() != feen.text:
            raise Illegal(f"not a canonical position of {self.id}; the nearest is {position.feen()}")
        return position.rules.shared(position)

    def __repr__(self) -> str:
        return f"<Rules {self.id} {self.pairing}>"

    def shared(self, position: Position) -> Position:
        """Give the start position as the one object `start`, so that `is` tells it. A repaired one stays."""
        start = self.start
        same = not position.is_repaired and position.ply == start.ply and position.text() == start.text()
        return start if same and position.feen() == start.feen() else position


class Game(GamePickling, ABC):
    """A plug-in: the rules identifiers of one game, and the customs of those who play it."""

    name: str
    seats = ("First", "Second")  # what players call `first` and `second`
    files: Sequence[str] = "abcdefgh"  # as players name them, from the top left
    ranks: Sequence[str] = "87654321"
    sizes: tuple[int, ...] = ()  # in games that have several
    counts_halfmoves = False
    choices: Mapping[str, str] = MappingProxyType({})  # what a user may choose for a match, with help

    # For legacy protocols: each parameter, with what to do in place of setting its option in an adapter.
    parameters: Mapping[str, str] = MappingProxyType({})
    for_one_game: Sequence[str] = ()  # those that a host resets by starting another game
    adapter_keys: type[Struct] = Struct  # its fields are the adapter's keys that this game reads
    advice: Mapping[str, str] = MappingProxyType({})  # what `serve` suggests for a refusal with these words

    notation = "Move"  # the name of the legacy spelling
    suffix = ".txt"  # of a file of records
    repetitions = 3  # venues end a game at this occurrence of a position
    perpetual_check_loses = False

    @abstractmethod
    def rules(self, identifier: str) -> Rules | None: ...

    @abstractmethod
    def offer(self, engine: Abilities) -> list[Rules]:
        """What a legacy engine plays, if it has the `variant` of each. Legacy hosts get the first fit."""

    def read_keys(self, keys: Mapping[str, Any]) -> Any:
        """This game's `adapter_keys`, out of those that an adapter gives for any game."""
        try:
            return convert(keys, self.adapter_keys)
        except ValidationError as error:  # the value is right for another game's key of that name
            raise ConfigError(f"a setting does not suit {self.name}: {error}") from None

    def settings_from(self, boards: Sequence[Mapping[str, str]]) -> dict[str, object]:
        """The profile settings that follow from the lines in which an engine has listed its boards."""
        return {}

    def allows(self, rules: Rules, keys: Mapping[str, Any]) -> bool:
        """Whether an adapter lets an SEI engine play these rules."""
        return True

    def repertoire(self, played: Sequence[Rules]) -> Repertoire[Rules]:
        return Repertoire(played)

    def spellings(self, named: bool) -> Sequence[Spelling]:
        """The ways to write moves, if there are several. The likeliest comes first.

        `named` is whether the game was chosen by its variant name.
        """
        return ()

    def engine_spelling(self, keys: Mapping[str, Any]) -> str | None:
        """The name of the engine's spelling, if an adapter gives it."""
        return None

    def host_spelling(self, keys: Mapping[str, Any]) -> str | None:
        """The same for the host."""
        return None

    def own_engine(self, wanted: Mapping[str, str]) -> list[str] | None:
        """The arguments of `sei-bridge` that run its own engine for this game, with a user's choices."""
        return None

    def size_of(self, text: str) -> int | None:
        """The board size of a legacy position, in games that have several."""
        return None

    def summary(self, played: Sequence[Rules]) -> str:
        """These rules in a few words."""
        return self.name

    def is_firsts(self, cell: str) -> bool:
        """Whether `first` owns what stands on a square."""
        return cell.isupper()

    def read_record(self, text: str) -> Record:
        return Record(text.split())

    def play_word(self, position: Position, word: str) -> Position:
        """Play one word of a record. A word that is no move leaves the position as it is."""
        return position.passed() if word == NULL_MOVE else position.play_move(word)

    def result(self, ending: Ending) -> str:
        return {True: "1-0", False: "0-1", None: "1/2-1/2"}[ending.first_wins]

    def write_record(self, game: Played) -> str:
        """A game for a file: by default a comment, and the `position` command that replays it."""
        heading = f"# {game.names[0]} - {game.names[1]}: {self.result(game.ending)} ({game.ending.reason})"
        moves = " ".join(after.move for after in game.positions[1:])
        return f"{printable(heading)}\nposition startpos moves {moves}\n\n"
