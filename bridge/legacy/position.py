"""The `position` line: written for an engine, and read from a host with the rules that it means."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from bridge.core.host_side import MOVES_AT_ONCE
from bridge.errors import Illegal, Refusal
from bridge.games.base import Position, Rules
from bridge.games.history import History, Replay
from bridge.games.legacy import Spelling
from bridge.legacy.choice import GameChoice
from bridge.log import Log
from bridge.model import Done
from bridge.settings.table import Commands, fill

_TELLING_MOVES = 20  # more than enough to tell two spellings apart


def write_position(history: History, commands: Commands) -> str:
    line = _write_start(history.start, commands.start, commands.position)
    played = history.moves_text.lstrip()
    moves = fill(commands.moves, moves=played) if played else commands.no_moves
    return f"{line} {moves}" if moves else line


@lru_cache(maxsize=4)
def _write_start(start: Position, usual: str, set_up: str) -> str:
    """It is the same for every move of a game."""
    if start is start.rules.start:
        return fill(usual, **start.rules.fields())
    return fill(set_up, position=start.text())


class PositionReader:
    """Reads a host's `position`, in the game that it has chosen."""

    def __init__(
        self, choice: GameChoice, check_start: Callable[[Position], None], keys: Mapping[str, Any], log: Log
    ) -> None:
        """`keys` are the games' own keys in the adapter, which may name the host's spelling."""
        self._choice, self._check_start, self._keys, self._log = choice, check_start, keys, log
        self._spelled: str | None = None
        self._replay = Replay(lambda position, word: position.rules.game.play_word(position, word))
        self._start: tuple[str, Position] | None = None
        self._guessed: Spelling | None = None
        self.spelling: Spelling | None = None  # of the last position, if its game has several

    def read(self, fields: Mapping[str, str]) -> tuple[History | None, str | None]:
        """The game, or None if there is more of it to check; and a remark for the host."""
        self.spelling = None
        record = self._choice.game().read_record(fields.get("record", ""))
        record.start = fields.get("start") or record.start
        rules, remark = self._choice.settle(fields, record)
        try:
            start, words = self._start_of(rules, record.start), record.words
            if spelling := self._spelling_of(start, words):
                self.spelling, words = spelling, spelling.read(" ".join(words)).split()
            if len(words) > MOVES_AT_ONCE and not self._replay.advance(start, words, MOVES_AT_ONCE):
                return None, None
            history = self._replay(start, words)
            self._check_start(history.start)  # which a null move changes
            return history, remark
        except Refusal as error:
            if error.path and (index := error.path.removeprefix("/moves/")).isdigit():
                raise Illegal(f"{error} (word {int(index) + 1} of the moves)") from None
            raise

    def expect(self, done: Done) -> None:
        self._replay.expected = done.best, done.ponder

    def _start_of(self, rules: Rules, text: str | None) -> Position:
        if not text:
            return rules.start
        if not self._start or self._start[0] != text or self._start[1].rules is not rules:
            self._start = text, rules.shared(rules.read_text(text))
        return self._start[1]

    def _spelling_of(self, start: Position, words: list[str]) -> Spelling | None:
        """The first moves that are legal in only one spelling settle it for good."""
        spellings = start.rules.game.spellings(self._choice.is_named)
        if not spellings:
            return None
        self._spelled = self._spelled or start.rules.game.host_spelling(self._keys)
        if not self._spelled:
            fitting = [spelling for spelling in spellings if _can_play(start, words, spelling)]
            self._spelled = fitting[0].name if len(fitting) == 1 else None
        if self._spelled:
            return next(spelling for spelling in spellings if spelling.name == self._spelled)
        if self._guessed is not spellings[0]:
            self._guessed = spellings[0]
            self._log.info(f"the host's ranks are taken as {spellings[0].name} for now; see `host_ranks`")
        return spellings[0]


def _can_play(position: Position, words: list[str], spelling: Spelling) -> bool:
    try:
        for word in words[:_TELLING_MOVES]:
            position = position.play_move(spelling.read(word))
    except Illegal:
        return False
    return True
