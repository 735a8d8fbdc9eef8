"""Tak as docs/tak-for-sei.md spells it: rules identifiers, and positions read from TPS and FEEN."""

import re
from collections.abc import Iterable

from bridge.errors import Illegal, quoted
from bridge.games.base import Game, Position, Record, Rules
from bridge.games.notation import Feen
from bridge.games.tak import ptn
from bridge.games.tak.board import LEVELS, PIECES, TakPosition
from bridge.games.tak.moves import ptn_of

_IDENTIFIER = re.compile(r"sei-bridge\.tak\.([3-8])x\1(?:\.komi(-?[0-9]{1,3}(?:\.5)?))?/1")
_TPS = re.compile(r"(\S{1,1000}) ([12]) ([1-9][0-9]{0,15})")
_CELL = re.compile(r"X([1-8]?)|[12]+[SC]?")
_LEVELS = re.compile(r"[Ff]*[SsCc]?")
_STACK = str.maketrans({"F": "1", "f": "2", "S": "1S", "s": "2S", "C": "1C", "c": "2C"})


class TakRules(Rules):
    def __init__(self, size: int, halfkomi: int, draws: bool = False) -> None:
        self.game, self.size, self.halfkomi, self.draws = GAME, size, halfkomi, draws
        self.stand_in = None if draws else TakRules(size, halfkomi, draws=True)
        komi = f".komi{halfkomi / 2:g}" if halfkomi else ""
        self.id = f"sei-bridge.tak.{size}x{size}{komi}/1"

    def start_text(self) -> str:
        return "/".join([f"x{self.size}"] * self.size) + " 1 1"

    def read_text(self, text: str) -> TakPosition:
        def refuse(why: str) -> Illegal:
            return Illegal(f"bad TPS {quoted(text)}: {why}")

        match = _TPS.fullmatch(" ".join(text.upper().split()))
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
        return self._set_up(rows, 2 * (int(match[3]) - 1) + int(match[2]))

    def _read_feen(self, feen: Feen, halfmove: int, ply: int) -> TakPosition:
        if feen.shape != (self.size, self.size, LEVELS):
            raise Illegal(f"the board of {self.id} is {self.size} by {self.size} by {LEVELS}")
        stacks = ["".join(levels) for levels in feen.rows]
        if not all(map(_LEVELS.fullmatch, stacks)):
            raise Illegal("a stack holds flats (F), with at most one wall (S) or capstone (C) on top")
        squares = [stack.translate(_STACK) for stack in stacks]
        rows = [squares[start : start + self.size] for start in range(0, len(squares), self.size)]
        number = 1 if feen.hands[1]["F"] else max(2, (ply + 1) // 2)
        return self._set_up(rows, 2 * number - feen.first)

    def _set_up(self, rows: list[list[str]], ply: int) -> TakPosition:
        position = TakPosition.set_up(self, [stack for row in reversed(rows) for stack in row], ply)
        white_stones, _, black_stones, _ = position.reserves
        if min(position.reserves) < 0:
            raise Illegal(f"impossible position: it has more pieces than size {self.size} allows")
        if (ply <= 2 and not white_stones) or (ply == 1 and not black_stones):
            raise Illegal("impossible position: it is move 1, but no flat is left for the opening swap")
        return position


class Tak(Game):
    name = "tak"
    pairing = "TT"
    seats = ("White", "Black")
    sizes = tuple(PIECES)

    def rules(self, identifier: str) -> Rules | None:
        match = _IDENTIFIER.fullmatch(identifier)
        rules = match and TakRules(int(match[1]), int(float(match[2] or 0) * 2))
        return rules if rules and rules.id == identifier else None

    def identifiers(self, boards: Iterable[tuple[int, int]]) -> list[str]:
        return [TakRules(size, halfkomi).id for size, halfkomi in boards if size in PIECES]

    def text_of(self, pmn: str) -> str:
        return ptn_of(pmn)

    def size_of(self, text: str) -> int:
        return text.count("/") + 1

    def read_record(self, text: str) -> Record:
        return ptn.read_record(text)

    def play_word(self, position: Position, word: str) -> Position:
        return ptn.play_word(position, word)


GAME = Tak()
