"""Bringing a legacy engine to where it can search: its options, a new game, the position, and `isready`."""

from collections.abc import Callable, Mapping
from enum import Enum, IntEnum, auto

from bridge.core.engine_side import Readiness
from bridge.core.requests import (
    Configure,
    Forward,
    GameOver,
    NewGame,
    Open,
    Queued,
    Search,
    SetDebug,
    SetOption,
    SetPosition,
    Sync,
    UnknownCommand,
)
from bridge.games.base import Rules
from bridge.games.history import History
from bridge.games.unchecked import AS_IT_STANDS
from bridge.legacy.engine.asking import SearchWriter
from bridge.legacy.engine.declarations import Declarations
from bridge.legacy.engine.options import NeedsRestart, OptionWriter
from bridge.legacy.lines.table import fill
from bridge.options import Value
from bridge.settings.schema import Settings

Board = tuple[Mapping[str, Value], dict[str, Value]]  # a game as commands say it, and as options do


class SetUp(IntEnum):
    """How the engine must be waited for before it searches. Lines only raise this, and `isready` ends it."""

    DONE = auto()
    UNAWAITED = auto()  # it has options or a new game to apply, and is not asked `isready` for them
    SHORT = auto()  # it has had a new game, or a feature's option
    LOADING = auto()  # it is new, or has had options that may load files


_READINESS = {SetUp.SHORT: Readiness.WAIT, SetUp.LOADING: Readiness.LOAD}


class Placing(Enum):
    """Whether the engine has the last position that it was told."""

    NONE = auto()  # it has had none in this game
    SURE = auto()
    IN_DOUBT = auto()  # a search, an option or an error may have changed it
    KEPT = auto()  # it has had none in this game, and a host of its dialect counts on the last one


_AFTER_A_DOUBT = {Placing.SURE: Placing.IN_DOUBT, Placing.KEPT: Placing.NONE}


class Preparer:
    """Knows what one process has been told, and gives the lines that it still needs for a request."""

    def __init__(
        self,
        declared: Declarations,
        settings: Settings,
        writer: SearchWriter,
        host: Callable[[], Open] = Open,
    ) -> None:
        self._commands, self._settings = declared.table.commands, settings
        self._declared, self._writer, self._host = declared, writer, host
        self.options = OptionWriter(declared, settings)
        self._lines: list[str] = []  # for the request at hand
        self._set_up, self._placing = SetUp.LOADING, Placing.NONE
        self._rules: Rules | None = None  # that its options are set for
        self._board: Board | None = None  # of the game that it has begun
        self._history: History | None = None  # the last that it was told
        self._searched: Search | None = None  # its last search, until it is told that the game is over
        self._last_sync: Queued | None = None  # for which it was asked `isready`, since that search
        self._has_loaded = False  # it has had its first `isready`

    def lines_for(self, request: Queued, values: Mapping[str, Value]) -> tuple[list[str], Readiness]:
        """With WAIT or LOAD, the caller adds `isready`, and later asks us again."""
        self._lines = []
        try:
            readiness = self._prepare(request, values)
        except NeedsRestart:
            return [], Readiness.RESTART
        if readiness is not Readiness.READY:
            self._set_up, self._last_sync, self._has_loaded = SetUp.DONE, request, True
            if not self._settings.barrier:  # YaneuraOu goes back to the start at `isready`
                self._placing = _AFTER_A_DOUBT.get(self._placing, self._placing)
        return self._lines, readiness

    @property
    def has_unawaited_options(self) -> bool:
        return self._set_up is SetUp.UNAWAITED

    @property
    def _readiness(self) -> Readiness:
        return _READINESS.get(self._set_up, Readiness.READY)

    def _has(self, history: History) -> bool:
        return history is self._history and self._placing in (Placing.SURE, Placing.KEPT)

    @property
    def _last_in_this_game(self) -> History | None:
        return self._history if self._placing in (Placing.SURE, Placing.IN_DOUBT) else None

    def told(self, history: History) -> None:
        self._history, self._placing = history, Placing.SURE

    def searched(self, search: Search) -> None:
        self._searched, self._last_sync, self._set_up = search, None, SetUp.DONE
        self.doubt_position()

    def doubt_position(self) -> None:
        """Something may have changed its position. A host of its own dialect knows that best."""
        if not self._host().verbatim:
            self._placing = _AFTER_A_DOUBT.get(self._placing, self._placing)

    def _prepare(self, request: Queued, values: Mapping[str, Value]) -> Readiness:
        match request:
            case Search():
                return self._for_search(request, values)
            case SetPosition():
                return self._set_position(request.history, values, fresh=False)
            case Sync(options_may_follow=True) if self._settings.loads_once:
                pass
            case Sync():
                self._set_options(values)
                must_ask = request.always_asks and self._last_sync is not request
                return Readiness.LOAD if must_ask else self._readiness
            case SetOption():
                self._set_options(values, request)
            case NewGame():
                return self._new_game(request, values)
            case UnknownCommand(history=History() as history) if history is not AS_IT_STANDS:
                return self._set_position(history, values, fresh=False)
            case Configure() | UnknownCommand() | Forward():
                self._set_options(values)
            case GameOver():
                self._end_game(request.result, request.line)
            case SetDebug():
                self._lines += self.options.debug(request)
        return Readiness.READY

    def _for_search(self, search: Search, values: Mapping[str, Value]) -> Readiness:
        self.options.ask_for(search)
        is_fresh = search.fresh and search is not self._searched  # a series of steps begins only once
        if search.history is AS_IT_STANDS:
            self._set_options(values)
            return self._readiness
        if self._has(search.history) and self.options.are_set(values) and not is_fresh:
            return self._readiness  # the host's `position` has done all that is needed
        readiness = self._set_position(search.history, values, is_fresh)
        return self._readiness if readiness is Readiness.READY else readiness

    # Options.

    def _set_options(self, values: Mapping[str, Value], change: SetOption | None = None) -> None:
        if change and self.options.chooses_the_game(change.name):
            self._rules = None
        if not change and self.options.are_set(values):
            return
        lines, loading = self.options.lines_for(values, change, not self._is_fixed, self._host())
        if not lines:
            return
        self._lines += lines
        self.doubt_position()
        # Where `isready` makes an engine reload, a legacy host sends it when it wants that.
        if self._settings.barrier or not self._host().every_line:
            self._set_up = max(self._set_up, SetUp.LOADING if loading is Readiness.LOAD else SetUp.SHORT)
        else:
            self._set_up = max(self._set_up, SetUp.UNAWAITED)

    @property
    def _is_fixed(self) -> bool:
        """Whether only a new process can take other options."""
        settings = self._settings
        return (settings.restart_to_change and self._board is not None) or (
            settings.loads_once and self._has_loaded
        )

    # Games.

    def _choose(self, rules: Rules, values: Mapping[str, Value]) -> Board | None:
        """Set the options for these rules. Gives the game, if it is not the one that the engine has begun."""
        board = None
        if rules is not self._rules:
            board = rules.fields(), self._declared.game_values(rules)
            self.options.play(board[1])
            if board == self._board:
                board, self._rules = None, rules
            elif self._is_fixed and self._board:
                raise NeedsRestart
        self._set_options(values)
        return board

    def _new_game(self, request: NewGame, values: Mapping[str, Value]) -> Readiness:
        if request.line:
            self._set_options(values)
            return self._begin_game(request.rules, None, self._settings.new_game or request.line)
        board = self._choose(request.rules, values)
        if board or self._last_in_this_game:
            return self._begin_game(request.rules, board, self._declared.new_game(request.rules))
        return Readiness.READY

    def _begin_game(self, rules: Rules, board: Board | None, line: str) -> Readiness:
        if self._searched and self._settings.gameover:
            self._end_game("", None)
        needs_sync = not self._last_sync and (self._set_up is SetUp.LOADING or not self._host().verbatim)
        if line and self._commands.sync_before_new_game and needs_sync:
            return Readiness.LOAD
        if board:
            self._board, self._rules = board, rules
        is_kept = self._host().verbatim and self._placing in (Placing.SURE, Placing.KEPT)
        self._placing = Placing.KEPT if is_kept else Placing.NONE
        if line:
            self._lines.append(line)
            self._set_up = max(self._set_up, SetUp.SHORT if self._commands.sync_new_game else SetUp.UNAWAITED)
        return Readiness.READY

    def _end_game(self, result: str, line: str | None) -> None:
        self._searched = None
        if self._commands.game_over:
            self._lines.append(line or fill(self._commands.game_over, result=result))

    def _set_position(self, history: History, values: Mapping[str, Value], fresh: bool) -> Readiness:
        rules, last = history.tip.rules, self._last_in_this_game
        board = self._choose(rules, values)
        has_jumped = self._settings.new_game_on_jump and last and not history.extends(last)
        if board or has_jumped or (fresh and last):
            line = self._declared.new_game(rules) if has_jumped or not self._host().verbatim else ""
            if fresh and last and not (line or self._settings.stateless):
                raise NeedsRestart
            if (readiness := self._begin_game(rules, board, line)) is not Readiness.READY:
                return readiness
        if self._has(history):
            return Readiness.READY
        if self._readiness is not Readiness.READY and not (self._host().verbatim and self._settings.barrier):
            return self._readiness
        self._lines += self._writer.position(history)
        self.told(history)
        return Readiness.READY
