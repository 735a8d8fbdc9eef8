"""The bridge as an SEI engine: the execution model of section 7."""

from contextlib import suppress
from functools import partial
from typing import Any

from bridge.core.analysis import any_move
from bridge.core.host_side import Backend, HostSide, Outcome
from bridge.errors import Invalid, Refusal, quoted
from bridge.link import MAX_LINE, Link
from bridge.model import Configured, Done, Info
from bridge.sei import events
from bridge.sei.envelope import encode, read_request
from bridge.sei.requests import VERSION, Hello, Request, SearchReader, read, read_options
from bridge.timers import Timers

BOUNDED_STOP = 30  # of SEI's 50 ms; the rest is for our own answer to get there


class SeiHost(HostSide):
    def __init__(self, backend: Backend, link: Link, timers: Timers) -> None:
        super().__init__(backend, link, timers)
        self._last_id = -1
        self._opened = False  # by a `hello` that was received, whether or not it has been answered yet
        self._re = 0  # the request that the backend is working on
        self._reply: events.Fields = {}
        self._reader: SearchReader | None = None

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
        if (op == "hello") == self._opened:
            raise Invalid(
                "the session is already open" if self._opened else "the session must open with `hello`"
            )
        if op == "hello":
            with suppress(Invalid):  # it is refused in its turn, but the next line cannot wait for that
                self._opened = VERSION in read(request, Hello).versions
        self._enqueue(partial(self._process, request, received), size)

    def _break_off(self, message: str, received: float) -> bool:
        if self._interrupt(received + BOUNDED_STOP):
            return False
        self.fatal(message, "invalid")
        return True

    def _process(self, request: dict[str, Any], received: float) -> bool:
        engine = self.backend.description
        if not engine or self._interrupt(received + BOUNDED_STOP):
            return False
        self._re = re = request["id"]
        try:
            match request["op"]:
                case "search":
                    self._reader = self._reader or SearchReader(engine, self._check_start)
                    self._begin(search := self._reader.read(request, received))
                    if not self.backend.events:
                        net = {"pv": [any_move(search).pmn], "score": {"cp": 0}}
                        self._emit(re, "info", {"variations": [net]})
                case "cancel":
                    read(request, Request)
                    self._emit(re, "done", {})
                case "configure":
                    self.backend.set_options(read_options(request, engine))
                    self._once_ready({})
                case "hello":
                    self._once_ready(events.write_hello(engine, VERSION in read(request, Hello).versions))
                case other:
                    raise Invalid(f"unknown operation {quoted(other)}", "/op")
        except Refusal as error:
            self._refuse(re, error)
        return True

    def _once_ready(self, reply: events.Fields) -> None:
        self._reply, self._blocked = reply, True
        self.backend.sync()

    def _report(self, outcome: Outcome) -> None:
        match outcome:
            case Done():
                self._emit(self._re, "done", events.write_done(outcome))
            case Info():
                self._emit(self._re, "info", events.write_info(outcome))
            case Configured():
                self._emit(self._re, "done", self._reply)
            case Refusal():
                self._refuse(self._re, outcome)

    def _refuse(self, re: int, error: Refusal) -> None:
        path = {"path": error.path} if error.path else {}
        self._emit(re, "error", {"code": error.code, **path, "message": str(error)})

    def _emit(self, re: int, ev: str, fields: events.Fields) -> None:
        self.link.write(encode({"re": re, "ev": ev, **fields}) + b"\n")

    def _say_fatal(self, message: str, code: str) -> None:
        text = message.encode(errors="replace").decode()  # a path need not be Unicode
        self.link.write(encode({"ev": "error", "code": code, "message": text}) + b"\n")
