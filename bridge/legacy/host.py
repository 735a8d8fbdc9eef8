"""The bridge as a legacy engine. Every `go` gets exactly one answer, and never for an earlier position."""

from contextlib import suppress
from functools import partial

from bridge.core.host_side import Backend, HostSide, Outcome
from bridge.errors import Invalid, Refusal, Unsupported, quoted
from bridge.games import game_named, known_rules
from bridge.games.base import Position, Rules
from bridge.games.history import History
from bridge.legacy.dialect import fill, first_word, grammar_of
from bridge.legacy.go import GoReader, read_roots
from bridge.legacy.grammar import MAX_LINE
from bridge.legacy.info import as_number, write_info
from bridge.legacy.menu import Menu
from bridge.legacy.parser import Message
from bridge.legacy.position import PositionReader, read_size
from bridge.link import Link
from bridge.model import Configured, Description, Done, Info, Note, Search
from bridge.settings.table import Table
from bridge.timers import Timers

_STOP_WAIT = 1000
_FAULT = "fault"  # the one field of a command that could not be read


class LegacyHost(HostSide):
    def __init__(
        self, backend: Backend, link: Link, timers: Timers, table: Table, engine_game: str | None = None
    ) -> None:
        super().__init__(backend, link, timers)
        self._table, self._replies = table, table.replies
        self._grammar = grammar_of(table, "host")
        self._engine: Description | None = None  # once it is known, with the three below
        self._menu: Menu
        self._positions: PositionReader
        self._reader: GoReader
        self._debug = False
        self._size: int | None = None
        self._position: dict[str, str] = {}  # the last one given
        self._searched = False  # whether a `go` has come since
        self._history: History | None = None  # the same as a game; None if it was bad
        self._stale = True  # whether the komi or the size may have changed since it was read
        self._last: Position | None = None  # searched in this game
        self._new_game = False  # one that the engine has not been told of
        self._bad_game: str | None = None
        self._pondering: tuple[dict[str, int], str | None] | None = None
        if engine_game not in (None, table.game):
            self._mismatch(str(engine_game))

    def receive(self, too_long: bool, whole: bytes) -> None:
        if too_long:
            self._enqueue(partial(self._process, Message("position", {_FAULT: "a line was too long"}), 0))
        for line in whole[:-1].decode(errors="replace").split("\n"):
            message = self._grammar.parse(line) or self._unreadable(line)
            if not message or self._closed or self.status is not None:
                continue
            if message.kind == "ping":
                self._say(self._replies.pong)
            elif message.kind == "quit":
                self.close()
            else:
                self._enqueue(partial(self._process, message, self.timers.now), len(line))

    def _unreadable(self, line: str) -> Message | None:
        """Skipping one of these commands would have us search the wrong game, or not answer."""
        commands, word = self._table.commands, first_word(line.lstrip("\ufeff"))
        if not word:
            return None
        why = f"over {MAX_LINE >> 10} KiB long" if len(line) > MAX_LINE else "malformed"
        for kind, template in (
            ("position", commands.start),
            ("position", commands.position),
            ("new_game", commands.new_game),
            ("go", commands.go),
        ):
            if word == first_word(template):
                return Message(kind, {_FAULT: f"this command is {why}: {quoted(line.strip())}"})
        self.link.log.skipped("host", line)
        return None

    def _process(self, message: Message, received: float) -> bool:
        if not self._engine and not self._meet():
            return False
        fields = message.fields
        try:
            match message.kind:
                case "position":
                    self._position, self._searched = fields, False
                    self._read_position()
                case "go":
                    if self._stop():
                        return False
                    self._go(fields, received)
                case "stop":
                    self._stop()
                case "ponderhit":
                    self._ponderhit(fields, received)
                case "sync":
                    self._sync()
                case "set_option":
                    self._menu.set(fields.get("name", ""), fields.get("text", ""))
                    self._stale = True
                    self._configure()
                case "debug":
                    self._debug = fields.get("text", "on").lower() != "off"
                    self._configure()
                case "new_game" | "new_game_sized":
                    self._begin_game(fields, message.kind == "new_game_sized")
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
        self._positions = PositionReader(game_named(table.game), engine.rules, self._check_start)
        if not self._positions.boards:
            self._mismatch(" and ".join(sorted({rules.game.name for rules in known_rules(engine.rules)})))
            return False
        self._menu = Menu(
            engine, table.options, list(dict.fromkeys(half for _, half in self._positions.boards))
        )
        self._reader = GoReader(table, self.backend.settings)
        self._engine, self._served = engine, True
        return True

    def _mismatch(self, theirs: str) -> None:
        self.fatal(f"no game in common: the host plays {self._table.game} and the engine plays {theirs}")

    def _introduce(self) -> None:
        engine, replies = self._engine, self._replies
        assert engine
        name = engine.name if replies.version or not engine.version else f"{engine.name} {engine.version}"
        identity = ((replies.name, name), (replies.version, engine.version), (replies.author, engine.author))
        lines = [fill(template, text=text or "unknown") for template, text in identity if template]
        komis: dict[int, str] = {}
        for size, half in sorted(self._positions.boards):
            komis[size] = f"{komis.get(size, '')} {half}".lstrip()
        for halfkomis in dict.fromkeys(komis.values()) if replies.sizes else ():
            sizes = " ".join(str(size) for size in komis if komis[size] == halfkomis)
            lines.append(fill(replies.sizes, sizes=sizes, halfkomis=halfkomis))
        self._say(*lines, *self._menu.declarations(), replies.hello_done)

    def _configure(self) -> None:
        self.backend.set_options(self._menu.values, self._debug)

    def _begin_game(self, fields: dict[str, str], with_komi: bool) -> None:
        if with_komi:
            self._menu.features["halfkomi"] = fields.get("halfkomi", "0")
        if self._searched:  # one that has not been searched yet was given for this game
            self._position = {}
        self._stale, self._last, self._new_game, self._bad_game = True, None, True, fields.get(_FAULT)
        try:
            self._size = read_size(fields) if "size" in fields else self._size
        except Invalid as error:
            self._bad_game = str(error)
        self._rules()

    def _rules(self) -> Rules:
        if self._bad_game:
            raise Invalid(self._bad_game)
        return self._positions.rules(self._size, self._menu.halfkomi())

    def _sync(self) -> None:
        if self._search or self._pondering:
            self._say(self._replies.sync_done)
            return
        rules = None
        with suppress(Refusal):  # which the host has been told, or will be at its position
            rules = self._rules() if self._new_game else None
        self._blocked, self._new_game = True, False
        self.backend.sync(rules)

    def _read_position(self) -> None:
        self._history, self._stale = None, False
        if fault := self._position.get(_FAULT) or self._bad_game:
            raise Invalid(fault)
        self._history, remark = self._positions.read(self._position, self._size, self._menu.halfkomi())
        if remark:
            self._say(fill(self._replies.text, text=remark))

    # Searches.

    def _go(self, words: dict[str, str], received: float) -> None:
        self._searched = True
        self._say(self._replies.going)
        try:
            if _FAULT in words:
                raise Invalid(words[_FAULT])
            fields = self._reader.fields(words.get("fields", ""))
            if "ponder" in fields:
                self._pondering = fields, words.get("roots")
            self._start(fields, words.get("roots"), received)
        except Refusal as error:
            self._report(error)

    def _start(self, fields: dict[str, int], roots: str | None, received: float) -> None:
        if self._stale:
            self._read_position()
        if not self._history:
            raise Invalid("there is no position to search: the last one was bad")
        assert self._engine
        tip, last, features = self._history.tip, self._last, self._menu.features
        if tip.ending:
            raise Invalid(f"the game is over ({tip.ending.reason})")
        search = Search(self._history, received, lines=int(features.get("lines", 1)))
        # Where a dialect has no word for a new game, going back to an earlier move is the sign of one.
        search.fresh = (
            not last
            or last.rules is not tip.rules
            or (not self._table.commands.new_game and tip.ply < last.ply)
        )
        if search.fresh:
            self._reader.clocks.forget()
        self._reader.limit(search, fields)
        if not search.clock:
            # Only a clock runs while the command waits its turn.
            search.received, search.patient = self.timers.now, True
        if features.get("limit_strength"):
            search.elo = int(features["elo"])
        if roots:
            search.roots = read_roots(roots, tip)
            if search.roots and not self._engine.roots:
                raise Unsupported(f"the engine cannot restrict its search with `{self._table.go.roots}`")
        self._last, self._new_game = tip, False
        self._begin(search)

    def _stop(self) -> bool:
        """True if the search's answer is still to come."""
        pondered, self._pondering = self._pondering, None
        if pondered and not self._search:
            self._answer(Done(None))
        return self._interrupt(self.timers.now + _STOP_WAIT)

    def _ponderhit(self, words: dict[str, str], received: float) -> None:
        if not (self._pondering and self._search):
            if self._pondering:
                self._stop()
            return
        (fields, roots), self._pondering = self._pondering, None
        history, self._search = self._search.history, None
        self.backend.abandon()
        self._history, self._stale = history, False
        try:
            fields |= self._reader.fields(words.get("fields", ""))
            del fields["ponder"]
            self._start(fields or {"movetime": self.backend.settings.think_ms}, roots, received)
        except Refusal as error:
            self._report(error)

    def _report(self, outcome: Outcome) -> None:
        match outcome:
            case Done():
                self._answer(outcome)
            case Info():
                self._say(*self._info(outcome))
            case Note():
                self._say(fill(self._replies.text, text=outcome.text))
            case Configured():
                self._say(self._replies.sync_done)
            case Refusal():
                self._complain(str(outcome))
                if not self._pondering:  # which may be answered only at `stop` or `ponderhit`
                    self._answer(Done(None))

    def _info(self, info: Info) -> list[str]:
        if not self._replies.info:
            return []
        wdl = bool(self._menu.features["wdl"]) or not self._table.options.wdl
        return write_info(
            info, self._replies.info, self._table.info, bool(self._search and self._search.lines > 1), wdl
        )

    def _answer(self, done: Done) -> None:
        replies = self._replies
        lines = self._info(done.info) if done.info else []
        instead = (done.claim and replies.win) or (done.advice == "resign" and replies.resign)
        answer = fill(replies.best, move=instead or (done.best.move if done.best else replies.no_move))
        if not instead:
            if done.fallback:
                lines.insert(0, fill(replies.text, text=f"sei-bridge fallback: {done.fallback}"))
            if done.ponder and replies.ponder:
                answer += " " + fill(replies.ponder, move=done.ponder.move)
            if replies.score and done.info and done.info.variations:
                answer += " " + fill(replies.score, cp=as_number(done.info.variations[0].score))
        self._say(*lines, answer)

    def _complain(self, message: str) -> None:
        self.link.log.warning(message)
        self._say(fill(self._replies.error, text=message))

    def _say(self, *lines: str) -> None:
        if said := list(filter(None, lines)):
            self.link.send(*said)

    def _say_fatal(self, message: str, code: str) -> None:
        self._say(fill(self._replies.error, text=message))
