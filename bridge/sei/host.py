"""The bridge as an SEI engine: the execution model of section 7.

Invariants:

- A `ping` is answered when it is received. Every other request waits its turn, and first ends the search.
- Each request gets exactly one `done` or `error`, in order.
- A bridge in front, which uses our extension, is served as its own legacy host would be.
"""

from collections import deque
from contextlib import suppress
from math import inf
from typing import Any

from msgspec import Struct

from bridge.core.core import Core
from bridge.core.events import Configured, Done, Event, InfoLine, Note, Refused
from bridge.core.fallback import any_move
from bridge.core.host_side import IN_SEARCH, HostPhase, HostSide
from bridge.core.requests import Configure, GameOver, NewGame, Open, Search, SetDebug, SetOption
from bridge.core.supervisor import QUIT_MS
from bridge.errors import Invalid, Refusal, nearest, quoted
from bridge.games.base import UNCHECKED, Position
from bridge.link import MAX_LINE, Link
from bridge.model import Description, Evaluation, Info, ScoredLine
from bridge.sei.lines import events, extension
from bridge.sei.lines.envelope import encode, read_request
from bridge.sei.lines.requests import (
    VERSION,
    ConfigureRequest,
    HelloRequest,
    PlainRequest,
    SearchReader,
    read,
    read_changes,
    read_options,
)
from bridge.timers import Timers

BOUNDED_STOP = 30  # of SEI's 50 ms; the rest is for our own answer to get there
# SEI's reference host waits 2 s for the exit, from the end of the input.
_LAST_SEARCH, _LAST_WAIT, _LEAST_WAIT = 400, 1650, 250
_OPERATIONS = ("hello", "configure", "search", "cancel", "ping")
_MAX_TEXTS, _MAX_TEXT = 20, 1000
_SEI_HOST = Open(hard_movetime=True, every_line=False, summary=True, wdl=True)


class Received(Struct):
    """A request, or with no fields the end of the input: in good order, or at an envelope `error`."""

    fields: dict[str, Any] | None
    at: float
    error: str | None = None


class SeiHost(HostSide[Received]):
    """Serves a host that speaks SEI."""

    _reader: SearchReader

    def __init__(self, core: Core, link: Link, timers: Timers) -> None:
        super().__init__(core, link, timers)
        self._last_id = -1
        self._has_said_hello = False  # whether or not that has been answered yet
        self._closed_at = inf
        self._re = 0  # the request that the core is working on
        self._reply: events.Fields = {}  # to it, once the engine is ready
        self._texts: deque[str] = deque(maxlen=_MAX_TEXTS)  # the engine's free text, for the next `done`
        self._last_pv: list[Position] = []  # of the last `done`
        self._hub = extension.Use.NONE
        self._debug = False  # as the other bridge last said it

    # Requests, as they arrive.

    def receive(self, too_long: bool, whole: bytes) -> None:
        now = self.timers.now
        try:
            if too_long:
                raise Invalid(f"a line is over {MAX_LINE >> 20} MiB")
            for line in whole.split(b"\n"):
                if line.strip() and self._closed_at == inf and self.status is None:
                    self._accept(read_request(line), now, len(line))
        except Invalid as error:
            self.close(str(error))

    def close(self, error: str | None = None) -> None:
        """Requests that came before the end of the input are still answered."""
        if self._closed_at == inf:
            self._closed_at = self.timers.now
            self._enqueue(Received(None, self._closed_at, error))

    @property
    def quit_ms(self) -> tuple[float, float]:
        left = _LAST_WAIT - max(self.timers.now - self._closed_at, 0)
        return left if left >= _LEAST_WAIT else QUIT_MS, 0  # a host that has not killed us by then will wait

    def _accept(self, request: dict[str, Any], received: float, size: int) -> None:
        re, op = request["id"], request["op"]
        if re <= self._last_id:
            raise Invalid(f"`id` must be greater than the last one, {self._last_id}")
        self._last_id = re
        if op == "ping":
            try:
                read(request, PlainRequest)
                self._emit(re, "done", {})
            except Invalid as error:
                self._refuse(re, error)
            return
        if op == "hello" and self._has_said_hello:
            raise Invalid("the session is already open")
        if op != "hello" and not self._has_said_hello:
            raise Invalid("the session must open with `hello`")
        if op == "hello":
            with suppress(Invalid):  # it is refused in its turn, but the next line cannot wait for that
                self._has_said_hello = VERSION in read(request, HelloRequest).versions
        self._enqueue(Received(request, received), size)

    # Requests, in their turn.

    def _open(self, engine: Description) -> None:
        if UNCHECKED in engine.rules:
            self.fatal("SEI needs the rules of a game for its notation, and this engine's game is unchecked")
            return
        self._reader = SearchReader(engine, self._check_start)
        self.core.submit(_SEI_HOST)

    def _make_way_for(self, request: Received) -> bool:
        if self.phase in IN_SEARCH:
            is_soft = self._hub is extension.Use.USED or not (request.fields or request.error)
            last_moment = self.timers.now + _LAST_SEARCH if self._closed_at < inf else inf
            self._stop(last_moment if is_soft else request.at + BOUNDED_STOP)
            return False
        return self.phase is HostPhase.OPENING and not request.fields

    def _serve(self, request: Received) -> None:
        if request.error:
            self.fatal(request.error, "invalid")
        elif not request.fields:
            self._end(0)
        else:
            self._re = request.fields["id"]
            try:
                self._obey(request.fields, request.at)
            except Refusal as error:
                self._refuse(self._re, error)

    def _obey(self, request: dict[str, Any], received: float) -> None:
        engine, op = self.core.description, request["op"]
        assert engine
        if extension.HUB in request and op in ("search", "configure"):
            self._use_the_hub(engine)
        if op == "search":
            search = self._reader.read(request, received)
            if search.fresh and self._hub is extension.Use.USED:  # which stands for its host's new game
                search.fresh = False
                self.core.submit(NewGame(search.history.tip.rules))
            self._begin(search)
            self._give_safety_net(search)
        elif op == "cancel":
            read(request, PlainRequest)
            self._emit(self._re, "done", {})
        elif op == "configure":
            self._configure(read(request, ConfigureRequest), engine)
        elif op == "hello":
            agreed = VERSION in read(request, HelloRequest).versions
            self._hub = extension.Use.ASKED_FOR if request.get(extension.HUB) is True else extension.Use.NONE
            self._reply = events.write_hello(engine, agreed, self._hub is extension.Use.ASKED_FOR)
            self._sync(always_asks=False, options_may_follow=True)
        else:
            raise Invalid(f"unknown operation {quoted(op)}; {nearest(op, _OPERATIONS)}", "/op")

    def _give_safety_net(self, search: Search) -> None:
        """SEI wants a legal move at once, in case the host hears no more."""
        if self._hub is not extension.Use.USED and not search.history.tip.ending:
            book_move = next((event.best for event in self.core.events if isinstance(event, Done)), None)
            move = book_move or any_move(search, () if search.fresh else self._last_pv)
            self._report(Info([ScoredLine([move], Evaluation(cp=0))], elapsed=None))

    def _use_the_hub(self, engine: Description) -> None:
        """A bridge greets its engine before it knows its own host, so only now does it open as what it is."""
        if self._hub is extension.Use.NONE:
            raise Invalid("this feature was not announced", f"/{extension.HUB}")
        if self._hub is extension.Use.ASKED_FOR:
            self._hub = extension.Use.USED
            self.core.submit(Open(dialect=engine.dialect))

    def _configure(self, request: ConfigureRequest, engine: Description) -> None:
        self._reply, submit, hub = {}, self.core.submit, request.x_seibridge_hub
        if not hub:
            submit(Configure(read_options(request.options, engine)))
            self._sync(always_asks=False)
            return
        changes = read_changes(hub.changes, engine)
        rules = self._reader.rules_of(hub.new_game) if hub.new_game else None
        if hub.result is not None:
            submit(GameOver(hub.result))
        for name, value in changes:
            submit(SetOption(name, value))
        if hub.debug != self._debug:
            self._debug = hub.debug
            submit(SetDebug(hub.debug))
        if rules:
            submit(NewGame(rules))
        if hub.sync:
            self._sync()
        else:
            self._emit(self._re, "done", {})

    # What the host hears.

    def _report(self, event: Event) -> None:
        match event:
            case Done():
                self._say_done(events.write_done(event, self._hub is extension.Use.USED))
                self._flush()
                self.link.give_way()
                self._reader.expect(event)
                self._last_pv = event.info.variations[0].pv if event.info and event.info.variations else []
            case Info():
                self._emit(self._re, "info", events.write_info(event))
            case InfoLine():
                self._emit(self._re, "info", {extension.LINES: list(map(extension.write_line, event.read()))})
            case Note(text=""):
                pass
            case Note() if self._hub is not extension.Use.NONE:
                self._write({"ev": extension.NOTE, "text": event.text, "error": event.is_error})
            case Note():
                self._texts.append(event.text[:_MAX_TEXT])
            case Configured():
                self._say_done(self._reply)
            case Refused():
                self._refuse(self._re, event.error)

    def _say_done(self, fields: events.Fields) -> None:
        if self._texts:
            fields = {**fields, events.TEXT: list(self._texts)}
            self._texts.clear()
        self._emit(self._re, "done", fields)

    def _refuse(self, re: int, error: Refusal) -> None:
        path = {"path": error.path} if error.path else {}
        self._emit(re, "error", {"code": error.code, **path, "message": str(error)})

    def _emit(self, re: int, ev: str, fields: events.Fields) -> None:
        self._write({"re": re, "ev": ev, **fields})

    def _write(self, event: events.Fields) -> None:
        self._output.append(encode(event) + b"\n")

    def _say_fatal(self, message: str, code: str) -> None:
        self._write({"ev": "error", "code": code, "message": message})
