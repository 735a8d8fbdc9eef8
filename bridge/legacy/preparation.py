"""Bringing a legacy engine to where it can search: its options, a new game, and `isready`."""

from collections.abc import Mapping

from bridge.core.engine_side import Preparation, Setup
from bridge.games.base import Rules
from bridge.games.history import History
from bridge.legacy.handshake import Handshake
from bridge.options import Value, write
from bridge.settings.schema import Settings
from bridge.settings.table import Table, fill

Board = tuple[Mapping[str, Value], dict[str, Value]]  # a game as commands say it, and as options do


class Preparer:
    """Knows what one process has been told, and gives the lines that it still needs."""

    def __init__(self, table: Table, settings: Settings, handshake: Handshake) -> None:
        self._commands, self._settings, self._handshake = table.commands, settings, handshake
        self._values = handshake.initial()
        self._applied: tuple[object, ...] | None = None
        self._debug = False
        self._board: Board | None = None  # of the game that the engine has begun
        self._asked: tuple[Rules, Board] | None = None  # the last rules that it was to be set up for
        self._history: History | None = None  # the last that it was told in that game
        self._in_game = False  # it has searched, and has not been told that the game is over
        self._synced = False  # it has been asked `isready` since its last search
        self._owed: Preparation = "load"  # how it has to be waited for before it searches
        self.has_unawaited_options = False  # they were sent with no `isready` to show when they are applied

    def told(self, history: History) -> None:
        self._history = history

    def searched(self, history: History) -> None:
        self._history, self._in_game, self._synced = history, True, False
        self.has_unawaited_options = False

    def is_ready_for(self, history: History) -> bool:
        """Whether this game goes on from the engine's position, and the engine has no set-up to finish."""
        return self._owed == "ready" and self._history is not None and history.extends(self._history)

    def next_step(self, setup: Setup, needed: bool) -> tuple[list[str], Preparation]:
        """Lines to send. With "load" or "wait", the caller adds `isready`, and later asks us again."""
        if setup.rules and not (self._asked and self._asked[0] is setup.rules):
            self._asked = setup.rules, (setup.rules.fields(), self._handshake.game_values(setup.rules))
        rules, board = self._asked or (None, None)
        game_over = self._game_over(setup)
        options = self._options(setup, board)
        if options is None:
            return [], "restart"
        lines = game_over + options
        if rules and board and self._is_new_game(setup, board):
            if self._commands.sync_before_new_game and not self._synced:
                return lines, self._wait("load")
            line = self._handshake.new_game(rules)
            if (
                not line
                and self._history
                and setup.fresh
                and not (self._settings.stateless or setup.legacy_host)
            ):
                return [], "restart"
            self._board, self._history = board, None
            if line:
                lines.append(line)
                self._owe("wait" if self._commands.sync_new_game else "ready")
        setup.fresh = False
        if setup.sync:
            setup.sync = False
            return lines, self._wait("load")
        return lines, self._wait(self._owed) if needed else "ready"

    def _wait(self, preparation: Preparation) -> Preparation:
        if preparation != "ready":
            self._owed, self._synced, self.has_unawaited_options = "ready", True, False
        return preparation

    def _owe(self, preparation: Preparation) -> None:
        if self._owed != "load" and preparation != "ready":
            self._owed = preparation

    def _game_over(self, setup: Setup) -> list[str]:
        result, setup.result = setup.result, None
        if result is None and not (setup.fresh and self._in_game and self._settings.gameover):
            return []
        self._in_game = False
        return [fill(self._commands.game_over, result=result or "")] if self._commands.game_over else []

    def _options(self, setup: Setup, board: Board | None) -> list[str] | None:
        """None if only a new process can be set up so."""
        applied = (setup.options, setup.debug, board, setup.lines, setup.elo, setup.legacy_host)
        if applied == self._applied and not setup.changes:
            return []
        wanted = self._handshake.wanted(setup, board[1] if board else {})
        asked_for = {key for key, _ in setup.changes}
        differing = {key: text for key, text in wanted.items() if text != self._values[key]}
        # An option that declares no default gets it back only in a new process.
        if None in differing.values():
            return None
        if self._settings.restart_to_change and self._board and (differing or board != self._board):
            return None
        lines = self._handshake.set_options(
            {key: differing[key] for key in differing if key not in asked_for}
        )
        for key, value in setup.changes:
            lines += self._handshake.set_options({key: None if value is None else write(value)})
        if setup.debug != self._debug and self._commands.debug:
            lines.append(fill(self._commands.debug, state="on" if setup.debug else "off"))
        # Where `isready` makes an engine reload, a legacy host sends it when it wants that.
        if lines and (self._settings.barrier or not setup.legacy_host):
            slow = setup.changes or not self._applied or setup.options != self._applied[0]
            self._owe("load" if slow else "wait")
        elif lines:
            self.has_unawaited_options = True
        self._values, self._applied, self._debug, setup.changes = wanted, applied, setup.debug, []
        return lines

    def _is_new_game(self, setup: Setup, board: Board) -> bool:
        last, following = self._history, setup.history
        if board != self._board or (last and setup.fresh):
            return True
        return bool(self._settings.new_game_on_jump and last and following and not following.extends(last))
