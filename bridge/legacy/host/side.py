"""The bridge as a legacy engine.

Invariants:

- Every `go` that we can read gets exactly one answer, and never for an earlier position. In one dialect,
  the "no move" with which some engines answer an idle `stop` passes too, as it would without the bridge.
- `stop` acts when it is received, on every search before it. All other commands keep their order.
- If the engine has the host's dialect, each hears the other's own lines, as far as `Passes` says.
"""

from collections import defaultdict
from collections.abc import Sequence
from math import inf

from bridge.core.core import Core
from bridge.core.events import Closed, Configured, Done, Event, InfoLine, Note, Refused
from bridge.core.host_side import IN_SEARCH, MAX_BACKLOG, MAX_QUEUED, HostPhase, HostSide
from bridge.core.requests import (
    Forward,
    GameOver,
    NewGame,
    Open,
    Queued,
    Quit,
    Search,
    SetDebug,
    SetPosition,
    Stop,
    UnknownCommand,
)
from bridge.core.supervisor import QUIT_MS
from bridge.errors import ROOTS_HINT, Invalid, Refusal, Unsupported, quoted
from bridge.games import known_rules
from bridge.games.base import UNCHECKED, Position, Rules
from bridge.games.history import History
from bridge.games.legacy import Spelling
from bridge.legacy.host.answers import AnswerWriter
from bridge.legacy.host.choice import GameChoice
from bridge.legacy.host.commands import END, UNKNOWN, Command, CommandReader
from bridge.legacy.host.game import GamePhase, HostGame
from bridge.legacy.host.menu import Menu
from bridge.legacy.host.passing import Passes, what_passes
from bridge.legacy.host.searches import SearchMaker, read_roots, unbanned
from bridge.legacy.lines.go import CLOCKS, GoFields
from bridge.legacy.lines.table import PLACEHOLDER, Table, fill
from bridge.legacy.lines.words import first_word
from bridge.link import Link, join_lines, split_lines
from bridge.model import Description
from bridge.settings.adapter import Adapter
from bridge.timers import Timers

_STOP_BEFORE_QUIT = 1000
_RESULTS = ("win", "lose", "draw")
_END_A_SEARCH = ("go", "game_over", "quit", END)


class LegacyHost(HostSide[Command]):
    """Serves a host in one dialect."""

    # These are there once the engine is known.
    _game: HostGame
    _menu: Menu
    _searches: SearchMaker
    _writer: AnswerWriter

    def __init__(self, core: Core, link: Link, timers: Timers, table: Table, adapter: Adapter) -> None:
        super().__init__(core, link, timers)
        engine = adapter.engine_table
        self._table, self._replies = table, table.replies
        self._adapter, self._passes = adapter, what_passes(table, adapter)
        self._commands = CommandReader(table, self._passes)
        self._waiting: dict[str, int] = defaultdict(int)  # the commands in the queue, by kind
        self._ban: Command | None = None  # since the last position
        self._last: Position | None = None  # the last that was searched, or the start of a new game
        self._logged = ""  # the last complaint since the last `go`
        self._is_first = True  # no command has been served yet
        self._spelling: Spelling | None = None  # of the game's moves, if it has several
        if (
            engine
            and {*engine.games}.isdisjoint(table.games)
            and UNCHECKED not in (*table.games, *engine.games, core.settings.game)
        ):
            self._mismatch(engine.games)

    # Commands, as they arrive.

    def receive(self, too_long: bool, whole: bytes) -> None:
        now = self.timers.now
        if too_long:
            self._accept(Command("position", {}, now, fault="a line was too long"))
        for line in split_lines(whole):
            if command := self._commands.read(line, now):
                self._accept(command)

    def close(self) -> None:
        self._accept(Command(END, {}, self.timers.now))

    def _accept(self, command: Command) -> None:
        kind = command.kind
        if self._waiting["quit"] or self._waiting[END] or self.phase in (HostPhase.LEAVING, HostPhase.OVER):
            return
        if kind == "ping":
            self._say(self._replies.pong)
            return
        if kind == "stop" and self.phase is HostPhase.CONFIGURING:
            self.core.submit(Stop())  # an engine on an unknown `go` may not answer `isready` before that
        self._waiting[kind] += 1
        self._enqueue(command, len(command.text))

    @property
    def quit_ms(self) -> tuple[float, float]:
        return QUIT_MS, self.core.settings.ready_ms if self.status == 0 else 0

    # Commands, in their turn.

    def _make_way_for(self, command: Command) -> bool:
        phase, kind = self.phase, command.kind
        if phase is HostPhase.HOLDING:
            if kind in _END_A_SEARCH:
                self._release_answer()
            return True
        if phase in IN_SEARCH:
            return self._make_way_in_a_search(command)
        return phase is HostPhase.OPENING and kind in ("quit", END)

    def _make_way_in_a_search(self, command: Command) -> bool:
        waiting, kind, search = self._waiting, command.kind, self.core.search
        if self.phase is HostPhase.SEARCHING and search:
            if kind not in _END_A_SEARCH and kind != "stop":
                return True
            has_own_end = not search.infinite and not waiting["stop"]
            if has_own_end and kind in ("go", END) and (waiting[END] or not self._has_clocks(command)):
                return False  # as in a script, the search runs to its end
            if kind == "stop":
                command.line = None  # the engine hears it now, and so not again after its move
        by = self.timers.now + _STOP_BEFORE_QUIT if waiting["quit"] or kind == END else inf
        self._stop(by, next_is_waiting=waiting["go"] > 0)
        return False

    def _has_clocks(self, command: Command) -> bool:
        try:
            numbers = self._searches.read(command, self._menu.features.time_unit).numbers
        except Invalid:
            return False
        return any(map(numbers.get, CLOCKS))

    def _serve(self, command: Command) -> None:
        try:
            self._obey(command)
        except Refusal as error:
            self._complain(str(error))
        self._waiting[command.kind] -= 1
        self._is_first = False

    def _obey(self, command: Command) -> None:
        fields, line = command.fields, command.line
        match command.kind:
            case "position":
                self._set_position(command)
            case "go":
                self._go(command)
                self._logged = ""
            case "sync" if self.phase is HostPhase.IDLE:
                self._sync()
            case "sync":
                self._say(self._replies.sync_done)  # Glaurung would not, while it searches
            case "stop" | "ponderhit" if self.phase is HostPhase.HOLDING:
                self._release_answer()
            case "ponderhit" if (search := self.core.search) and search.ponder:
                unit = self._menu.features.time_unit
                self.core.submit(self._searches.ponderhit(command, unit, search.history))
            case "stop" | "ponderhit":
                if line and self.phase is HostPhase.IDLE:
                    self._submit(Forward(line))
            case "ban":
                self._ban = command
            case "set_option":
                self._set_option(command)
            case "debug":
                self._submit(SetDebug(fields.get("text", "on").lower() != "off", line))
            case "new_game" | "new_game_sized":
                self._new_game(command)
            case "game_over":
                result = fields.get("text", "").lower()
                self._submit(GameOver(result if result in _RESULTS else "", line))
            case "quit" | "end":
                self._enter(HostPhase.LEAVING)
                self.core.submit(Quit())
            case "hello" if self._is_first or not line or not self._menu.is_the_engines_own:
                self._say(*self._menu.greeting(), blank_lines=True)
            case "problem" if not line:
                self._say(self._replies.problem)
            case _ if line:
                self._pass_on(command)
            case _ if command.fault:
                raise Invalid(command.fault)

    def _submit(self, request: Queued) -> None:
        if self.core.waiting_requests >= MAX_QUEUED:
            raise Invalid(f"over {MAX_QUEUED} commands are waiting for the engine")
        self.core.submit(request)

    def _pass_on(self, command: Command) -> None:
        """A command that we cannot follow. What it says of the position is the engine's own affair."""
        assert command.line
        is_go, game = command.kind in ("go", "problem"), self._game
        try:
            history = game.history() if game.is_given or game.phase is GamePhase.UNFOLLOWED else None
        except Refusal:
            if is_go:
                raise
            history = None  # the position was refused, and the next `go` is to hear of that
        else:
            queries = (*self._table.commands.queries, *self.core.settings.queries)
            if command.kind == UNKNOWN and first_word(command.line) not in queries:
                game.lose_track()
        self._submit(UnknownCommand(command.line, history, is_go, is_go or command.kind == UNKNOWN))

    # The opening and the set-up.

    def _open(self, engine: Description) -> None:
        table, settings = self._table, self.core.settings
        offered = known_rules(engine.possible_rules)
        self._passes = passes = what_passes(table, self._adapter, engine.dialect)
        choice = GameChoice(table, offered, engine, passes)
        if not choice.played:
            self._mismatch(sorted({rules.game.name for rules in offered}))
            return
        self._game = HostGame(choice, self._check_start, settings.game_keys, self.link.log)
        self._menu = Menu(engine, table, settings, choice, passes)
        self._searches = SearchMaker(table, settings)
        self._writer = AnswerWriter(table, passes)
        summary = passes < Passes.REPLIES and bool(table.replies.score or table.info.pv_before_best)
        self.core.submit(
            Open(summary=summary, dialect=table.commands.hello, verbatim=passes >= Passes.COMMANDS)
        )

    def _log_omissions(self, engine: Description) -> None:
        if self._passes < Passes.COMMANDS:  # or else the host may choose whatever the engine lists
            super()._log_omissions(engine)

    def _mismatch(self, theirs: Sequence[str]) -> None:
        host, engine = " or ".join(self._table.games), " or ".join(theirs)
        self.fatal(f"no game in common: the host plays {host} and the engine plays {engine}")

    def _set_option(self, command: Command) -> None:
        if command.fault:
            raise Invalid(command.fault)
        name, text = command.fields["name"], command.fields.get("text", "")
        if parameter := self._menu.parameter_of(name):
            self._game.set_parameter(parameter, text)
        if request := self._menu.set(command):
            self._submit(request)

    def _new_game(self, command: Command) -> None:
        is_sized = command.kind == "new_game_sized"
        self._writer.info.knows_solved, self._last = is_sized, None
        # The long form says every parameter, so one that it leaves out is 0.
        left_out = PLACEHOLDER.findall(self._table.commands.new_game_sized) if is_sized else []
        self._begin_game(
            self._game.new_game(command, dict.fromkeys(left_out, "0") | command.fields), command.line
        )

    def _begin_game(self, rules: Rules, line: str | None = None) -> None:
        self._last = rules.start
        self._submit(NewGame(rules, line))

    def _set_position(self, command: Command) -> None:
        self._game.set_position(command)
        self._ban = None
        history = self._history()
        if self._game.remark:
            self._say(fill(self._replies.text, text=self._game.remark))
        self._submit(SetPosition(history))

    def _history(self) -> History:
        """The host's game. In translation, the engine is first told if that is a new one."""
        history, last = self._game.history(), self._last
        self._spelling = self._game.spelling
        if self._passes < Passes.COMMANDS:
            tip = history.tip
            # Where a dialect has no word for a new game, going back to an earlier move is the sign of one.
            went_back = last and tip.ply < last.ply and not self._table.commands.new_game
            if not last or last.rules is not tip.rules or went_back:
                self._begin_game(tip.rules)
        return history

    # Searches.

    def _go(self, command: Command) -> None:
        go = GoFields()
        try:
            go = self._searches.read(command, self._menu.features.time_unit)
            search = None if go.unknown and command.line else self._search_of(command, go)
            # Our own answer to a finished game would overtake what the engine prints for a `d` before it.
            would_overtake = search and search.history.tip.ending and self.core.is_on_an_unknown_command
            if not search or (would_overtake and command.line):
                self._pass_on(command)
                self._say(self._replies.going)
                return
        except Refusal as error:
            self._say(self._replies.going)
            self._refuse(error, hold="ponder" in go.numbers)
            return
        self._say(self._replies.going)
        if go.unread:
            self._say(
                fill(self._replies.text, text=f"sei-bridge ignores {quoted(' '.join(go.unread))} in `go`")
            )
        self._game.searched()
        tip = search.history.tip
        if tip.ending:
            self._say(self._writer.ending(tip))
            self._answer_without_a_move(hold=search.infinite)
        elif search.roots == {}:  # every move is banned
            self._answer_without_a_move(hold=search.ponder)
        else:
            self._last = tip
            self._writer.begin(search, self._menu.features.shows_wdl)
            self._begin(search)

    def _search_of(self, command: Command, go: GoFields) -> Search:
        try:
            history = self._history()
        except Refusal as error:
            raise Invalid(f"there is no position to search: {error}") from None
        search = self._searches.search(command, go, history)
        if not search.clock:
            search.received = self.timers.now  # only a clock runs while the command waits its turn
        features = self._menu.features
        search.lines, search.elo = features.lines, features.elo
        if not features.shares_the_time_unit:
            search.line = None
        if ("roots" in command.fields or self._ban) and not history.tip.ending:
            self._restrict(search, command.fields.get("roots"))
        return search

    def _restrict(self, search: Search, listed: str | None) -> None:
        tip, ban, engine = search.history.tip, self._ban, self.core.description
        read = self._game.spelling.read if self._game.spelling else str
        if listed:
            search.roots = read_roots(read(listed), tip)
            is_as_given = not search.roots or list(search.roots.values()) == read(listed).split()
            search.line = read(search.line) if search.line and is_as_given else None
        elif ban:
            if ban.fault:
                raise Invalid(ban.fault)
            if not (tip.rules.is_checked or ban.line):
                raise Unsupported(
                    f"{quoted(ban.text)} needs the rules of the game, and the game is unchecked"
                )
            search.roots = unbanned(read(ban.fields.get("roots", "")), tip)
            search.line, search.ban_line = (search.line, read(ban.line)) if ban.line else (None, None)
        if search.roots and engine and not (engine.roots or engine.may_have_roots):
            word = self._table.go.roots or first_word(self._table.commands.ban)
            raise Unsupported(f"the engine cannot restrict its search with `{word}`; {ROOTS_HINT}")

    def _refuse(self, error: Refusal, hold: bool) -> None:
        self._complain(str(error))
        self._answer_without_a_move(hold)

    def _answer_without_a_move(self, hold: bool) -> None:
        if hold:
            self._enter(HostPhase.HOLDING)
        else:
            self._say(self._writer.no_move())

    def _release_answer(self) -> None:
        self._say(self._writer.no_move())
        self._enter(HostPhase.IDLE)

    # What the host hears.

    def _report(self, event: Event) -> None:
        match event:
            case InfoLine() if self._passes >= Passes.REPLIES:
                self._say(event.progress.line)
            case InfoLine():
                self._say(*map(self._writer.line, event.read()))
            case Done():
                self._say(*self._writer.done(event))
                self._flush()
                self.link.give_way()
                self._game.expect(event)
            case Note():
                self._say_note(event)
            case Configured():
                self._say(self._replies.sync_done)
            case Refused():
                self._refuse(event.error, hold=self.phase is HostPhase.SEARCHING and event.was_pondering)
            case Closed():
                self._say("" if event.has_quit else self._replies.bye)
                self._end(0)

    def pass_on_parting_words(self, notes: list[Note]) -> None:
        if self.link.pipe.backlog < MAX_BACKLOG:
            for note in notes:
                self._say_note(note)
            self._flush()

    def _say_note(self, note: Note) -> None:
        if note.line is not None and self._passes >= Passes.REPLIES:
            if not (note.is_in_greeting and self._passes >= Passes.COMMANDS):
                self._say(note.line, blank_lines=True)
        elif note.text:
            self._say(fill(self._replies.error if note.is_error else self._replies.text, text=note.text))

    def _complain(self, message: str) -> None:
        """The host hears of each command that fails, and the log of each cause."""
        if not (self._logged and message.endswith(self._logged)):
            self.link.log.warning(message)
            self._logged = message
        self._say(fill(self._replies.error, text=message))

    def _say(self, *lines: str, blank_lines: bool = False) -> None:
        """A table has an empty text for a line that its dialect lacks, so those are left out."""
        if said := lines if blank_lines else [line for line in lines if line]:
            spelling = self._spelling
            self._output.append(join_lines(list(map(spelling.write, said)) if spelling else said))

    def _say_fatal(self, message: str, code: str) -> None:
        self._say(fill(self._replies.error, text=message))
