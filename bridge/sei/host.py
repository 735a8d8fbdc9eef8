"""The bridge as an SEI engine: the execution model of section 7."""

from collections import deque
from contextlib import suppress
from functools import partial
from math import inf
from typing import Any

from bridge.core.fallback import any_move
from bridge.core.host_side import Backend, HostSide, Outcome
from bridge.errors import Invalid, Refusal, quoted
from bridge.games.base import Position
from bridge.link import MAX_LINE, Link
from bridge.model import Configured, Description, Done, Info, Line, Note, Search
from bridge.sei import events, extension
from bridge.sei.envelope import encode, read_request
from bridge.sei.requests import (
    VERSION,
    Configure,
    Hello,
    Request,
    SearchReader,
    read,
    read_changes,
    read_options,
)
from bridge.timers import Timers

BOUNDED_STOP = 30  # of SEI's 50 ms; the rest is for our own answer to get there
# SEI's reference host waits 2 s for the exit. All of these count from the end of the input.
_LAST_SEARCH, _LAST_REQUESTS, _LAST_WAIT = 400, 1400, 1650
_MAX_TEXTS, _MAX_TEXT = 20, 1000


class SeiHost(HostSide):
    """Serves a host that speaks SEI."""

    def __init__(self, backend: Backend, link: Link, timers: Timers) -> None:
        super().__init__(backend, link, timers)
        self._last_id = -1
        self._opened = False  # by a `hello` that was received, whether or not it has been answered yet
        self._served = False  # whether the engine was ever ready for this host
        self._re = 0  # the request that the backend is working on
        self._reply: events.Fields = {}
        self._reader: SearchReader | None = None
        self._last_line: list[Position] = []
        self._texts: deque[str] = deque(maxlen=_MAX_TEXTS)  # the engine's free text, for the next `done`
        self._is_bridge = False  # the host has asked for our extension
        self._relays = False  # and has used it, so it has a legacy host behind it
        self._closed_at = inf

    def receive(self, too_long: bool, whole: bytes) -> None:
        now = self.timers.now
        try:
            if too_long:
                raise Invalid(f"a line is over {MAX_LINE >> 20} MiB")
            for line in whole.split(b"\n"):
                if line.strip() and not self._closed:
                    self._accept(read_request(line), now, len(line))
        except Invalid as error:
            self._enqueue(partial(self._break_off, str(error), now))
            self._closed = True

    def _accept(self, request: dict[str, Any], received: float, size: int) -> None:
        re, op = request["id"], request["op"]
        if re <= self._last_id:
            raise Invalid(f"`id` must be greater than the last one, {self._last_id}")
        self._last_id = re
        if op == "ping":
            try:
                read(request, Request)
                self._emit(re, "done", {})
            except Invalid as error:
                self._refuse(re, error)
            return
        if op == "hello" and self._opened:
            raise Invalid("the session is already open")
        if op != "hello" and not self._opened:
            raise Invalid("the session must open with `hello`")
        if op == "hello":
            with suppress(Invalid):  # it is refused in its turn, but the next line cannot wait for that
                self._opened = VERSION in read(request, Hello).versions
        self._enqueue(partial(self._process, request, received), size)

    def _process(self, request: dict[str, Any], received: float) -> bool:
        engine = self.backend.description
        if not engine or self._interrupt(inf if self._relays else received + BOUNDED_STOP):
            return False
        self._re = re = request["id"]
        try:
            if extension.HUB in request and request["op"] in ("search", "configure"):
                self._begin_relaying()
            match request["op"]:
                case "search":
                    if not (search := self._reader_for(engine).read(request, received)):
                        self._continue_soon()
                        return False
                    self._start(search)
                case "cancel":
                    read(request, Request)
                    self._emit(re, "done", {})
                case "configure":
                    self._configure(read(request, Configure), engine)
                case "hello":
                    self._is_bridge = request.get(extension.HUB) is True
                    agreed = VERSION in read(request, Hello).versions
                    self._once_ready(events.write_hello(engine, agreed, self._is_bridge))
                case other:
                    raise Invalid(f"unknown operation {quoted(other)}", "/op")
        except Refusal as error:
            self._refuse(re, error)
        return True

    def _reader_for(self, engine: Description) -> SearchReader:
        self._reader = self._reader or SearchReader(engine, self._check_start)
        return self._reader

    def _begin_relaying(self) -> None:
        if not self._is_bridge:
            raise Invalid("this feature was not announced", f"/{extension.HUB}")
        self._relays = True
        self.backend.serve_legacy_host()

    def _start(self, search: Search) -> None:
        self._begin(search)
        if search.fresh:
            self._last_line = []
        if not (self._relays or search.history.tip.ending):
            safety_net = {"pv": [any_move(search, self._last_line).pmn], "score": {"cp": 0}}
            self._emit(self._re, "info", {"variations": [safety_net]})

    def _configure(self, request: Configure, engine: Description) -> None:
        backend, hub = self.backend, request.x_seibridge_hub
        if not hub:
            backend.set_options(read_options(request.options, engine))
            self._once_ready({})
            return
        changes = read_changes(hub.changes, engine)
        rules = self._reader_for(engine).rules_of(hub.new_game) if hub.new_game else None
        if hub.result is not None:
            backend.game_over(hub.result)
        for change in changes:
            backend.set_option(*change)
        backend.set_debug(hub.debug)
        if rules:
            backend.new_game(rules)
        if hub.sync:
            self._once_ready({})
        else:
            self._emit(self._re, "done", {})

    def _once_ready(self, reply: events.Fields) -> None:
        self._reply, self._blocked = reply, True
        self.backend.sync()

    # What the host hears.

    def _report(self, outcome: Outcome) -> None:
        match outcome:
            case Done():
                self._end(events.write_done(outcome, self._relays))
                self._flush()
                assert self._reader
                self._reader.expect(outcome)
                if outcome.info and outcome.info.variations:
                    self._last_line = outcome.info.variations[0].pv
            case Info():
                self._emit(self._re, "info", events.write_info(outcome))
            case Line():
                self._emit(self._re, "info", {extension.LINES: [extension.write_line(outcome)]})
            case Note() if self._is_bridge:
                self._write({"ev": extension.NOTE, "text": outcome.text, "error": outcome.is_error})
            case Note():
                self._texts.append(outcome.text[:_MAX_TEXT])
            case Configured():
                self._served = True
                self._end(self._reply)
            case Refusal():
                self._refuse(self._re, outcome)

    def _end(self, fields: events.Fields) -> None:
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

    # The end.

    def close(self) -> None:
        """Requests that came before the end of the input are still answered, if it can be done soon."""
        if not self._closed:
            self._enqueue(self._leave)
            self._closed, self._closed_at = True, self.timers.now
            self.timers.after(_LAST_REQUESTS, self._on_overdue)

    @property
    def quit_ms(self) -> float:
        return _LAST_WAIT - max(self.timers.now - self._closed_at, 0)

    def _leave(self) -> bool:
        if self._interrupt(self.timers.now + _LAST_SEARCH):
            return False
        self.status = 0
        return True

    def _break_off(self, message: str, received: float) -> bool:
        if self._interrupt(received + BOUNDED_STOP):
            return False
        self.fatal(message, "invalid")
        return True

    def _on_overdue(self) -> None:
        if self._search:
            self.backend.stop(self.timers.now)
            self.timers.after(1, self._on_overdue)
            return
        if self.can_wait and not self._served and not self.backend.description:
            self.timers.after(100, self._on_overdue)
            return
        if not self._served:
            self.backend.give_up_opening()
        self.status = 0
