"""The one owner of a legacy host's game: the rules that it has chosen, and the position that it has given."""

from collections.abc import Callable, Mapping
from enum import Enum, auto
from typing import Any

from msgspec.structs import replace

from bridge.core.events import Done
from bridge.errors import Illegal, Invalid, Refusal
from bridge.games.base import Position, Record, Rules
from bridge.games.history import History, Replay
from bridge.games.legacy import Spelling
from bridge.games.unchecked import AS_IT_STANDS
from bridge.legacy.host.choice import GameChoice
from bridge.legacy.host.commands import Command
from bridge.legacy.host.passing import Passes
from bridge.log import Log

_TELLING_MOVES = 20  # more than enough to tell two spellings apart
_START = Command("position", {}, 0)


class GamePhase(Enum):
    """How the last `position` stands."""

    GIVEN = auto()  # and not yet searched; before the first, the game is at its start
    SEARCHED = auto()
    UNFOLLOWED = auto()  # the engine has had a command that may have changed it


class HostGame:
    """Reads each `position`. Any phase leads to GIVEN at the next one."""

    def __init__(
        self, choice: GameChoice, check_start: Callable[[Position], None], keys: Mapping[str, Any], log: Log
    ) -> None:
        """`keys` are the games' own keys in the adapter, which may name the host's spelling."""
        self.choice, self._check_start, self._keys, self._log = choice, check_start, keys, log
        self._spelled: str | None = None
        self.phase = GamePhase.GIVEN
        self.spelling: Spelling | None = None  # of the last position, if its game has several
        self.remark: str | None = None  # for the host, about that position
        self._position = _START
        self._bad_game: str | None = None  # why the last new game could not be read
        self._history: History | None = None  # that position, once it has been read
        self._replay = Replay(lambda position, word: position.rules.game.play_word(position, word))
        self._start: tuple[str, Position] | None = None
        self._guessed: Spelling | None = None

    @property
    def is_given(self) -> bool:
        return self._position is not _START

    def set_position(self, command: Command) -> None:
        self.phase, self._position, self._history = GamePhase.GIVEN, command, None

    def set_parameter(self, name: str, text: str) -> None:
        self.choice.set(name, text)
        self._history = None
        if self.choice.passes is Passes.GAMES and self.is_given:
            self.lose_track()

    def new_game(self, command: Command, values: Mapping[str, str]) -> Rules:
        """A position that has not been searched yet was given for this game."""
        if self.phase is GamePhase.SEARCHED:
            self.set_position(_START)
            if self.choice.passes is Passes.GAMES:
                self.lose_track()
        self._bad_game = command.fault
        if command.fault:
            raise Invalid(command.fault)
        if not command.line:
            self._history = None
        self.choice.new_game(values)
        rules = self.choice.rules()
        self._check_start(rules.start)
        return rules

    def searched(self) -> None:
        if self.phase is GamePhase.GIVEN:
            self.phase = GamePhase.SEARCHED

    def lose_track(self) -> None:
        self.phase = GamePhase.UNFOLLOWED

    def expect(self, done: Done) -> None:
        best = done.best
        self._replay.expect(best, done.ponder)
        if best and best.parent and best.rules is not best.parent.rules:  # the move has chosen other rules
            self.choice.follow(Record([best.move]))

    def history(self) -> History:
        """The game to search, or a `Refusal`. A long one may raise `MoreToCheck`."""
        if self.phase is GamePhase.UNFOLLOWED:
            return AS_IT_STANDS
        if fault := self._position.fault or self._bad_game:
            raise Invalid(fault)
        if not self._history:
            self._history = self._read(self._position)
        return self._history

    def _read(self, command: Command) -> History:
        self.spelling, fields = None, command.fields
        record = self.choice.game().read_record(fields.get("record", ""))
        record.start = fields.get("start") or record.start
        rules, self.remark = self.choice.settle(fields, record)
        try:
            start, words = self._start_of(rules, record.start), record.words
            if spelling := self._spelling_of(start, words):
                self.spelling, words = spelling, spelling.read(" ".join(words)).split()
            history = self.choice.restate(self._replay(start, words, in_slices=True))
        except Refusal as error:
            raise self._explained(error, record) from None
        self._check_start(history.start)  # which a null move, or restating, changes
        if command is _START:
            return replace(history, line="") if self.choice.passes is Passes.GAMES else history
        if not command.line or start.is_repaired or history.start is not start or self._replay.has_respelled:
            return history
        return replace(history, line=self.spelling.read(command.line) if self.spelling else command.line)

    def _explained(self, error: Refusal, record: Record) -> Refusal:
        if not isinstance(error, Illegal):
            return error
        index = (error.path or "").removeprefix("/moves/")
        message = f"{error} (word {int(index) + 1} of the moves)" if index.isdigit() else str(error)
        for rules, advice in self.choice.other_games():
            spellings = rules.game.spellings(named=False) or [Spelling("", str, str)]
            if any(_fits(rules, record, spelling) for spelling in spellings):
                return Illegal(f"{message}; this is a position of {rules.game.name}, so {advice}")
        return Illegal(message)

    def _start_of(self, rules: Rules, text: str | None) -> Position:
        if not text:
            return rules.start
        if not self._start or self._start[0] != text or self._start[1].rules is not rules:
            self._start = text, rules.shared(rules.read_text(text))
        return self._start[1]

    def _spelling_of(self, start: Position, words: list[str]) -> Spelling | None:
        """The first moves that are legal in only one spelling settle it for good."""
        spellings = start.rules.game.spellings(self.choice.is_named)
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


def _fits(rules: Rules, record: Record, spelling: Spelling) -> bool:
    try:
        return _can_play(
            rules.read_text(record.start) if record.start else rules.start, record.words, spelling
        )
    except Illegal:
        return False


def _can_play(position: Position, words: list[str], spelling: Spelling) -> bool:
    try:
        for word in words[:_TELLING_MOVES]:
            position = position.play_move(spelling.read(word))
    except Illegal:
        return False
    return True
