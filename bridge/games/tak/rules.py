"""Tak's rules identifiers, and positions read from TPS and FEEN."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakValueDictionary

from bridge.errors import ConfigError, Illegal, Unsupported, quoted
from bridge.games.base import Game, Position, Recipe, Rules
from bridge.games.legacy import Abilities
from bridge.games.notation import Feen, is_whole, without_remarks
from bridge.games.tak.board import LEVELS, PIECES, Allowances, TakPosition, TakTerms
from bridge.games.tak.komi import komi_option, komi_values
from bridge.games.tak.moves import FILES
from bridge.games.tak.opening import DOUBLE_STACK, OpeningRule
from bridge.options import Value

# The names of the counts, as PTN's tags and TEI's options have them. One for a player wins over one for both.
RESERVES = ("flats", "caps", "flats1", "flats2", "caps1", "caps2")
OWN_COUNT = -1  # as the value of such an option, the size's own count

_TPS = re.compile(r"(\S{1,1000})(?: ([12])(?: ([0-9]{1,16}))?)?")
_CELL = re.compile(r"X([1-8]?)|[12]+[SC]?")
_LEVELS = re.compile(r"[Ff]*[SsCc]?")
_STACK = str.maketrans({"F": "1", "f": "2", "S": "1S", "s": "2S", "C": "1C", "c": "2C"})
_IN_USE: WeakValueDictionary[object, TakRules] = WeakValueDictionary()  # the cache alone would forget some


def allowances_of(size: int, counts: Mapping[str, int]) -> Allowances:
    """What the counts named in `RESERVES` come to. One that is absent is the size's own."""
    stones, caps = counts.get("flats", PIECES[size][0]), counts.get("caps", PIECES[size][1])
    white = counts.get("flats1", stones), counts.get("caps1", caps)
    return white, (counts.get("flats2", stones), counts.get("caps2", caps))


@lru_cache(maxsize=8192)
def tak_rules(
    game: Game,
    size: int,
    halfkomi: int | None,
    allowances: Allowances | None,
    draws: bool,
    opening: OpeningRule = OpeningRule.SWAP,
) -> TakRules:
    """The same parameters give the same object, for as long as anything refers to it."""
    parameters = Parameters(game, size, halfkomi, allowances, draws, opening)
    return _IN_USE.setdefault(parameters, TakRules(parameters))


class Parameters(NamedTuple):
    """All that tells one way to play Tak from another."""

    game: Game
    size: int
    halfkomi: int | None  # None leaves an engine its own komi, which we do not know, and count as 0
    allowances: Allowances | None  # with any, the identifier is the one that allows any reserves
    draws: bool
    opening: OpeningRule  # SEI has only the swap, so this is no part of the identifier


class TakRules(TakTerms):
    """Tak of one size, komi and opening, with its reserves."""

    pairing = "TT"

    def __init__(self, parameters: Parameters) -> None:
        self._parameters = parameters
        self.game, size, halfkomi, allowances, self.draws, self.opening_rule = parameters
        self.size, self.halfkomi = size, halfkomi or 0
        self.any_reserves = allowances is not None
        self.allowances = allowances or (PIECES[size], PIECES[size])
        self.standard = self.allowances == (PIECES[size], PIECES[size])
        self.stand_in = None if self.draws else tak_rules(*parameters._replace(draws=True))
        self.unusualness = (abs(size - 5.1), abs(self.halfkomi), self.any_reserves)  # 5, 6, then outwards
        komi = f".komi{halfkomi / 2:g}" if halfkomi else ""
        self.id = f"sei-bridge.tak.{size}x{size}{komi}{'.reserves' if self.any_reserves else ''}/1"

    def __reduce__(self) -> Recipe:
        return tak_rules, tuple(self._parameters)

    def with_opening(self, opening: OpeningRule) -> TakRules:
        return tak_rules(*self._parameters[:-1], opening)  # for every `position`, and `_replace` is slow

    def with_the_engines_own_komi(self) -> TakRules:
        return tak_rules(*self._parameters._replace(halfkomi=None))

    def with_reserves(self, allowances: Allowances) -> TakRules:
        (white_stones, white_caps), (black_stones, black_caps) = allowances
        if min(white_stones, black_stones) < 1 or min(white_caps, black_caps) < 0:
            raise Illegal("impossible reserves: each player needs a stone, and no count is negative")
        if white_stones + black_stones >= LEVELS:
            raise Illegal(f"impossible reserves: the players have over {LEVELS - 1} stones together")
        if max(white_caps, black_caps) > self.size**2:
            raise Illegal("impossible reserves: a player has more capstones than the board has squares")
        return tak_rules(*self._parameters._replace(allowances=allowances))

    def _by_kind(self) -> Iterator[tuple[str, int, int, int]]:
        """For stones and for capstones: their name, the size's own count, White's and Black's."""
        return zip(("flats", "caps"), PIECES[self.size], *self.allowances, strict=True)

    def counts(self) -> dict[str, int]:
        """The fewest of `RESERVES` that say these reserves: none for the standard ones."""
        counts: dict[str, int] = {}
        for name, own, white, black in self._by_kind():
            if white != black:
                counts |= {f"{name}1": white, f"{name}2": black}
            elif white != own:
                counts[name] = white
        return counts

    def refusal(self, why: str) -> Unsupported:
        counts = " and ".join(f"{name.capitalize()} {count}" for name, count in self.counts().items())
        return Unsupported(f"this engine cannot play with {counts}: {why}")

    def fields(self) -> Mapping[str, Value]:
        return {"size": self.size, **komi_values(self.halfkomi)}

    def option_values(self, engine: Abilities) -> Mapping[str, Value]:
        values: dict[str, Value] = {}
        komi = komi_option(engine, self.game.read_keys(engine.keys))
        is_told = not engine.boards and self._parameters.halfkomi is not None
        if komi and is_told and (value := komi.value_for(self.halfkomi)) is not None:
            values[komi.parameter] = value
        if (switch := engine.options.get(DOUBLE_STACK)) and (self.opening_rule.is_double or switch.default):
            values[DOUBLE_STACK] = (
                self.opening_rule.is_double if switch.type != "int" else int(self.opening_rule.is_double)
            )
        for name, own, white, black in self._by_kind():
            counts = {name: white, f"{name}1": white, f"{name}2": black}
            standard = white == black == own
            each = f"{name}1" in engine.options and f"{name}2" in engine.options
            if not (standard or each or (white == black and name in engine.options)):
                lacking = "option" if white == black else "option for each player"
                raise self.refusal(f"it has no {name.capitalize()} {lacking}")
            for parameter in counts.keys() & engine.options.keys():
                option, count = engine.options[parameter], counts[parameter]
                problem = option.problem(option.read(str(count)))
                if standard and (problem or option.default in (None, OWN_COUNT)):
                    continue  # left alone, it plays the size's own count
                if problem:
                    raise self.refusal(f"its option {option.label}: {problem}")
                values[parameter] = count
        return values

    def check_start(self, start: Position, engine: Abilities) -> None:
        if not self.standard:
            self.option_values(engine)
            if start is not self.start and not self.game.read_keys(engine.keys).reserves_in_positions:
                raise self.refusal("it takes the standard reserves for any position but the start")

    def chosen(self, wanted: Mapping[str, str]) -> Rules | None:
        numbers = {}
        for name, text in wanted.items():
            try:
                numbers[name] = float(text) if name == "komi" else int(text)
            except ValueError:
                raise ConfigError(f"{name}: expected a number, not {quoted(text)}") from None
        if (
            numbers.get("size", self.size) != self.size
            or numbers.get("komi", self.halfkomi / 2) * 2 != self.halfkomi
        ):
            return None
        allowances = allowances_of(
            self.size, {name: int(numbers[name]) for name in RESERVES if name in numbers}
        )
        if allowances == self.allowances:
            return self
        return self.with_reserves(allowances) if self.any_reserves else None

    def start_text(self) -> str:
        return "/".join([f"x{self.size}"] * self.size) + " 1 1"

    def read_text(self, text: str) -> TakPosition:
        def refuse(why: str) -> Illegal:
            return Illegal(f"bad TPS {quoted(text)}: {why}")

        match = _TPS.fullmatch(without_remarks(text, 3).upper())
        if not match:
            raise refuse("expected a board, the player to move (1 or 2) and a move number")
        rows: list[list[str]] = []
        for row in match[1].split("/"):
            rows.append([])
            for cell in row.split(","):
                if not (square := _CELL.fullmatch(cell)):
                    raise refuse(f"{quoted(cell)} is neither a stack nor a run of empty squares")
                rows[-1] += [""] * int(square[1] or 1) if cell[0] == "X" else [cell]
        if {len(rows), *map(len, rows)} != {self.size}:
            raise refuse(f"expected {self.size} rows of {self.size} squares")
        # Where the text does not say whose turn it is, the opening swap is over once two pieces are placed.
        placed = sum(len(stack.rstrip("SC")) for row in rows for stack in row)
        player = int(match[2] or (2 if placed == 1 else 1))
        number = int(match[3] or 0) or (1 if placed < 2 else 2)
        position = TakPosition.set_up(self, rows, 2 * (number - 1) + player)
        position.is_repaired = not is_whole(text, 3)
        return position

    def position_of(self, feen: Feen, halfmove: int, ply: int) -> TakPosition:
        if feen.shape != (self.size, self.size, LEVELS):
            raise Illegal(f"the board of {self.id} is {self.size} by {self.size} by {LEVELS}")
        stacks = ["".join(levels) for levels in feen.rows]
        if not all(map(_LEVELS.fullmatch, stacks)):
            raise Illegal("a stack holds flats (F), with at most one wall (S) or capstone (C) on top")
        rules = self
        if self.any_reserves:
            found = Counter("".join(stacks)) + feen.hands[0] + feen.hands[1]
            white, black = (found["F"] + found["S"], found["C"]), (found["f"] + found["s"], found["c"])
            rules = self.with_reserves((white, black))
        squares = [stack.translate(_STACK) for stack in stacks]
        rows = [squares[start : start + self.size] for start in range(0, len(squares), self.size)]
        number = 1 if feen.hands[1]["F"] else max(2, (ply + 1) // 2)
        return TakPosition.set_up(rules, rows, 2 * number - feen.first)

    def quiet_moves(self) -> list[str]:
        return ["a1", "c3"]

    def winning_moves(self) -> list[str]:
        """A race along the first and the last rank."""
        race = [f"{file}{rank}" for file in FILES[1 : self.size] for rank in (1, self.size)]
        return [f"a{self.size}", "a1", *race[:-1]]

    def telling_moves(self) -> list[str]:
        """A board of walls with one hole. An engine that has another size in mind plays outside it."""
        squares = [f"{file}{rank + 1}" for rank in range(self.size) for file in FILES[: self.size]]
        return [*squares[1:3], *(f"S{square}" for square in squares[3:])]
