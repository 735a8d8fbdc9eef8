"""The bridge as a legacy engine. Every `go` gets exactly one answer, and never for an earlier position."""

from collections.abc import Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from bridge.core.host_side import Backend, HostSide, Outcome
from bridge.errors import ROOTS_HINT, Invalid, Refusal, Unsupported
from bridge.games import known_rules
from bridge.games.base import Position
from bridge.games.history import History
from bridge.legacy.answers import AnswerWriter
from bridge.legacy.choice import GameChoice
from bridge.legacy.commands import FAULT, CommandReader
from bridge.legacy.dialect import first_word
from bridge.legacy.go import GoReader, read_roots, unbanned
from bridge.legacy.menu import Menu
from bridge.legacy.position import PositionReader
from bridge.link import Link, join_lines, split_lines
from bridge.model import Configured, Description, Done, Line, Note, Search
from bridge.settings.grammar import Message
from bridge.settings.table import PLACEHOLDER, Table, fill
from bridge.timers import Timers

_STOP_BEFORE_QUIT = 1000


class Go(Struct):
    """The host's last `go`, until it has been answered."""

    fields: dict[str, int]
    held: bool = False  # it has no move, and may say so only after `stop` or `ponderhit`


class LegacyHost(HostSide):
    """Serves a host in one dialect."""

    _choice: GameChoice
    _menu: Menu
    _positions: PositionReader
    _reader: GoReader
    _writer: AnswerWriter

    def __init__(
        self, backend: Backend, link: Link, timers: Timers, table: Table, engine_games: Sequence[str] = ()
    ) -> None:
        super().__init__(backend, link, timers)
        self._table, self._replies = table, table.replies
        self._commands = CommandReader(table, link.log)
        self._engine: Description | None = None  # once it is known, with the five above
        self._banned: dict[str, str] = {}  # the fields of a `ban` since the last position
        self._position: dict[str, str] = {}  # the last one given
        self._searched = False  # whether a `go` has come since
        self._history: History | str | None = None  # that position once it is read, or why it is bad
        self._last: Position | None = None  # searched in this game
        self._bad_game: str | None = None
        self._go: Go | None = None
        self._gos_waiting = 0
        self._input_ended = False
        if engine_games and not set(engine_games) & set(table.games):
            self._mismatch(list(engine_games))

    # Commands, as they arrive.

    def receive(self, too_long: bool, whole: bytes) -> None:
        if too_long:
            self._enqueue(partial(self._process, Message("position", {FAULT: "a line was too long"}), 0))
        for line in split_lines(whole):
            message = self._commands.read(line)
            if not message or self._closed or self.status is not None:
                continue
            if message.kind == "ping":
                self._say(self._replies.pong)
            elif message.kind == "quit":
                self._enqueue(self._quit)
                self._closed = True
            else:
                self._gos_waiting += message.kind == "go"
                self._enqueue(partial(self._process, message, self.timers.now), len(line))
        # A search that was told to stop holds up the commands behind it, but not for ever.
        if self._blocked and self._search and not self._input_ended:
            if self._closed:
                self._quit()
            elif self._gos_waiting:
                self.backend.make_way()

    def close(self) -> None:
        self._enqueue(self._finish)
        self._closed = self._input_ended = True

    def _quit(self) -> bool:
        self._release_answer()
        if self._interrupt(self.timers.now + _STOP_BEFORE_QUIT):
            return False
        self._say(self._replies.bye)
        self.status = 0
        return True

    def _finish(self) -> bool:
        """At the end of the input, as in a script, a search that has an end of its own runs to it."""
        return not self._lets_the_search_run() and self._quit()

    def _lets_the_search_run(self) -> bool:
        if self._input_ended and self._search and not self._search.infinite:
            self._blocked = True
            return True
        return False

    # Commands, in their turn.

    def _process(self, message: Message, received: float) -> bool:
        if not self._engine and not self._meet():
            return False
        fields = message.fields
        try:
            match message.kind:
                case "position":
                    return self._take_position(fields)
                case "ban":
                    self._banned = fields
                case "go":
                    return self._take_go(fields, received)
                case "stop":
                    self._stop()
                case "ponderhit":
                    self._ponderhit(fields, received)
                case "sync":
                    self._sync()
                case "set_option":
                    self._set_option(fields)
                case "debug":
                    on = fields.get("text", "on").lower() != "off"
                    self._after_the_search(partial(self.backend.set_debug, on))
                case "new_game" | "new_game_sized":
                    self._begin_game(fields, message.kind == "new_game_sized")
                case "game_over":
                    self._stop()
                    self._after_the_search(partial(self.backend.game_over, fields.get("text", "")))
                case "hello":
                    self._introduce()
                case "problem":
                    self._say(self._replies.problem)
        except Refusal as error:
            self._complain(str(error))
        return True

    # The opening and the set-up.

    def _meet(self) -> bool:
        engine, table = self.backend.description, self._table
        if not engine:
            return False
        offered = known_rules(engine.rules)
        played = [rules for rules in offered if rules.game.name in table.games]
        if not played:
            self._mismatch(sorted({rules.game.name for rules in offered}))
            return False
        same_dialect, keys = engine.dialect == table.commands.hello, self.backend.settings.game_keys
        self._choice = GameChoice(table, played, engine)
        self._positions = PositionReader(self._choice, self._check_start, keys, self.link.log)
        self._menu = Menu(engine, table.options, same_dialect, self._choice)
        self._reader = GoReader(table, self.backend.settings)
        self._writer = AnswerWriter(table, same_dialect)
        self._engine = engine
        self.backend.serve_legacy_host()
        return True

    def _mismatch(self, theirs: list[str]) -> None:
        host, engine = " or ".join(self._table.games), " or ".join(theirs)
        self.fatal(f"no game in common: the host plays {host} and the engine plays {engine}")

    def _introduce(self) -> None:
        engine, replies = self._engine, self._replies
        assert engine
        name = engine.name if replies.version or not engine.version else f"{engine.name} {engine.version}"
        identity = ((replies.name, name), (replies.version, engine.version), (replies.author, engine.author))
        lines = [fill(template, text=text or "unknown") for template, text in identity if template]
        if replies.sizes:
            lines += (fill(replies.sizes, **board) for board in self._choice.boards())
        self._say(*lines, *self._menu.declarations(), replies.hello_done)

    def _set_option(self, fields: dict[str, str]) -> None:
        if FAULT in fields:
            raise Invalid(fields[FAULT])
        self._history = None  # it may be one that chooses the game
        if change := self._menu.set(fields["name"], fields.get("text", "")):
            self._after_the_search(partial(self.backend.set_option, *change))
        self._reader.unit = self._table.go.time_unit if self._menu.features["milliseconds"] else "s"

    def _begin_game(self, fields: dict[str, str], sized: bool) -> None:
        self._writer.info.knows_solved = sized
        if self._searched:  # one that has not been searched yet was given for this game
            self._position = {}
        self._history, self._last, self._bad_game = None, None, fields.get(FAULT)
        if self._bad_game:
            raise Invalid(self._bad_game)
        # The long form says every parameter, so one that it leaves out is 0.
        left_out = PLACEHOLDER.findall(self._table.commands.new_game_sized) if sized else []
        self._choice.new_game(dict.fromkeys(left_out, "0") | fields)
        rules = self._choice.rules()
        self._check_start(rules.start)
        self._after_the_search(partial(self.backend.new_game, rules))

    def _sync(self) -> None:
        if self._go:
            self._say(self._replies.sync_done)
        else:
            self._blocked = True
            self.backend.sync()

    def _take_position(self, fields: dict[str, str]) -> bool:
        self._position, self._searched, self._banned = fields, False, {}
        if not self._read_position():
            return False
        assert isinstance(self._history, History)
        self.backend.set_position(self._history)
        return True

    def _read_position(self) -> bool:
        """False if there is more of it to check."""
        try:
            if fault := self._position.get(FAULT) or self._bad_game:
                raise Invalid(fault)
            self._history, remark = self._positions.read(self._position)
        except Refusal as error:
            self._history = str(error)
            raise
        if not self._history:
            self._continue_soon()
            return False
        if remark:
            self._say(fill(self._replies.text, text=remark))
        return True

    # Searches.

    def _take_go(self, words: dict[str, str], received: float) -> bool:
        if self._lets_the_search_run() or self._stop():
            return False
        go = Go({})
        try:
            if fault := words.get(FAULT) or self._banned.get(FAULT):
                raise Invalid(fault)
            go.fields = self._reader.fields(words.get("fields", ""))
            if self._history is None and not self._read_position():
                return False
            self._accept(go)
            self._start(go, words, received)
        except Refusal as error:
            if self._go is not go:
                self._accept(go)
            self._report(error)
        return True

    def _accept(self, go: Go) -> None:
        self._go, self._searched = go, True
        self._gos_waiting -= 1
        self._say(self._replies.going)

    def _start(self, go: Go, words: dict[str, str], received: float) -> None:
        history, engine, menu = self._history, self._engine, self._menu
        if not isinstance(history, History):
            raise Invalid(f"there is no position to search: {history}")
        assert engine
        tip, last = history.tip, self._last
        self._reader.check_facts(words.get("fields", ""), tip)
        search = Search(history, received, lines=int(menu.features.get("lines", 1)))
        # Where a dialect has no word for a new game, going back to an earlier move is the sign of one.
        went_back = last is not None and tip.ply < last.ply and not self._table.commands.new_game
        search.fresh = not last or last.rules is not tip.rules or went_back
        if search.fresh:
            self._reader.clocks.forget()
        self._reader.limit(search, go.fields)
        if tip.ending:
            self._say(self._writer.ending(tip))
            self._answer_without_a_move(hold=search.infinite)
            return
        if not search.clock:
            search.received = self.timers.now  # only a clock runs while the command waits its turn
        if "elo" in menu.dressed and menu.features.get("limit_strength"):
            search.elo = int(menu.features["elo"])
        search.roots = self._roots(words.get("roots"), tip)
        if search.roots == {}:  # every move is banned
            self._answer_without_a_move(hold=search.ponder)
            return
        if search.roots and not (engine.roots or engine.may_have_roots):
            word = self._table.go.roots or first_word(self._table.commands.ban)
            raise Unsupported(f"the engine cannot restrict its search with `{word}`; {ROOTS_HINT}")
        self._last = tip
        self._writer.begin(search, menu.shows_wdl)
        self._begin(search)

    def _roots(self, listed: str | None, tip: Position) -> dict[str, str] | None:
        read = self._positions.spelling.read if self._positions.spelling else str
        if listed:
            return read_roots(read(listed), tip)
        return unbanned(read(self._banned["roots"]), tip) if "roots" in self._banned else None

    def _stop(self) -> bool:
        """True if the search's answer is still to come."""
        self._release_answer()
        if not self._interrupt():
            return False
        if self._go:
            self._go.fields.clear()  # whatever comes now is no longer held
        if self._gos_waiting:
            self.backend.make_way()
        return True

    def _ponderhit(self, words: dict[str, str], received: float) -> None:
        go, pondered = self._go, self._search
        if not go or "ponder" not in go.fields:
            return
        del go.fields["ponder"]
        if not pondered:
            self._release_answer()
            return
        try:
            go.fields |= self._reader.fields(words.get("fields", ""))
        except Invalid as error:
            self._complain(str(error))
        self._search = replace(pondered, received=received, fresh=False)
        self._reader.limit(self._search, go.fields)
        self.backend.ponderhit(self._search)

    def _report(self, outcome: Outcome) -> None:
        match outcome:
            case Line():
                self._say(self._writer.line(outcome))
            case Done():
                self._say(*self._writer.done(outcome))
                self._flush()
                self._positions.expect(outcome)
                self._go = None
            case Note():
                template = self._replies.error if outcome.is_error else self._replies.text
                self._say(fill(template, text=outcome.text))
            case Configured():
                self._say(self._replies.sync_done)
            case Refusal():
                self._complain(str(outcome))
                pondering = self._go is not None and "ponder" in self._go.fields
                self._answer_without_a_move(hold=pondering)

    def _answer_without_a_move(self, hold: bool) -> None:
        assert self._go
        self._go.held = True
        if not hold:
            self._release_answer()

    def _release_answer(self) -> None:
        if self._go and self._go.held:
            self._say(self._writer.no_move())
            self._go = None

    def _complain(self, message: str) -> None:
        self.link.log.warning(message)
        self._say(fill(self._replies.error, text=message))

    def _say(self, *lines: str) -> None:
        if said := [line for line in lines if line]:
            spelling = self._positions.spelling if self._engine else None
            self._output.append(join_lines(list(map(spelling.write, said)) if spelling else said))

    def _say_fatal(self, message: str, code: str) -> None:
        self._say(fill(self._replies.error, text=message))
