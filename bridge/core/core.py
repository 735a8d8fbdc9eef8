"""The core: it stands between a host side and an engine side, and keeps the promises.

Requests come in through `submit`, and events go out through `events`. This module passes both on.
`runner.py` sees each search through, and `supervisor.py` keeps an engine running.

Invariants:

- Requests reach the engine in order. `_advance` alone takes them from the queue, and only while the
  engine is IDLE. `Stop` and `PonderHit` are about the search under way, so they act at once.
- Neither side is called back. Each leaves its events in a queue, so nothing here is re-entered.
"""

from collections import deque
from collections.abc import Callable

from bridge.core.agenda import Agenda
from bridge.core.configuration import Configuration
from bridge.core.engine_side import (
    Answer,
    EngineSide,
    Experience,
    Failure,
    Opened,
    Readiness,
    Ready,
    Restarted,
    Unanswered,
)
from bridge.core.events import Closed, Configured, Event, Note
from bridge.core.offer import Offer
from bridge.core.reports import Progress
from bridge.core.requests import (
    Open,
    PonderHit,
    Queued,
    Quit,
    Request,
    Search,
    SetPosition,
    Stop,
    Sync,
    UnknownCommand,
)
from bridge.core.runner import JobRunner
from bridge.core.states import AT_WORK, State
from bridge.core.supervisor import QUIT_MS, Supervisor
from bridge.errors import BridgeError, ConfigError, Refusal
from bridge.log import Log
from bridge.model import Description
from bridge.settings.adapter import Adapter
from bridge.timers import Timers

_MAX_EARLY_NOTES = 1000  # kept for a host that has not spoken yet


class Core:
    """Serves one host with one engine."""

    _configuration: Configuration

    def __init__(
        self, adapter: Adapter, launch: Callable[[Experience], EngineSide], timers: Timers, log: Log
    ) -> None:
        self.events: deque[Event] = deque()
        self.description: Description | None = None  # from the first handshake
        self.settings = adapter.settings
        self.agenda = Agenda()
        self.supervisor = Supervisor(adapter.engine_name, launch, self.agenda, timers, log)
        self._book = None
        if adapter.book:
            from bridge.core.book_player import BookPlayer

            self._book = BookPlayer(adapter, self.events, timers, log, self._take)
        self.runner = JobRunner(adapter, self.agenda, self.supervisor, self.events, timers, log, self._book)
        self._adapter, self._log = adapter, log

    @property
    def search(self) -> Search | None:
        if self.agenda.job:
            return self.agenda.job.search
        return self._book.held_search if self._book else None

    # The host's requests.

    def submit(self, request: Request) -> None:
        if not (self._book and self._book.holds_back(request)):
            self._take(request)

    def _take(self, request: Request) -> None:
        agenda, supervisor, runner = self.agenda, self.supervisor, self.runner
        try:
            match request:
                case Search():
                    runner.begin(request)
                case Stop():
                    runner.stop(request)
                case PonderHit():
                    runner.ponderhit(request)
                case UnknownCommand(is_go=False) if supervisor.state in AT_WORK and not agenda.queue:
                    supervisor.engine.interject(request.line)  # the host may wait for it before its `stop`
                case Quit() if not self._has_unknown_commands:
                    self.events.append(Closed(has_quit=False))
                case _:
                    self._enqueue(request)
        except ConfigError as error:  # the book does not fit the game
            supervisor.failure, supervisor.is_misconfigured = str(error), True
            return
        if supervisor.state is State.IDLE:
            self._advance()
        elif agenda.queue:
            supervisor.look_again()

    def _enqueue(self, request: Queued) -> None:
        self.runner.follow(request)
        if isinstance(request, (SetPosition, UnknownCommand)) and not self.agenda.job:
            self.supervisor.record.new_search()  # if this kills the engine, no earlier search is to blame
        self.agenda.queue.append(request)

    @property
    def _has_unknown_commands(self) -> bool:
        is_running = self.description is not None and self.supervisor.engine.has_unknown_commands
        return is_running or self.agenda.has(UnknownCommand)

    def _advance(self) -> None:
        supervisor, agenda = self.supervisor, self.agenda
        while agenda.queue and supervisor.state is State.IDLE:
            request = self._configuration.apply(agenda.queue[0])
            if isinstance(request, Open):
                supervisor.engine.host = request
            try:
                readiness = supervisor.engine.prepare(request, self._configuration.options)
            except Refusal as refusal:
                self.runner.refuse(refusal)
                continue
            if readiness is Readiness.READY:
                self._served(agenda.queue.popleft())
            elif readiness is Readiness.RESTART:
                supervisor.restart(QUIT_MS, Restarted())
            else:
                supervisor.wait(State.PREPARING, readiness)

    def _served(self, request: Queued) -> None:
        if not self.agenda.queue or isinstance(request, (Search, Sync)):
            self.supervisor.record.ready()
        match request:
            case Search():
                self.runner.go()
            case Sync():
                self.events.append(Configured())
            case Quit():
                self.events.append(Closed(has_quit=False))

    # The engine's events.

    def step(self) -> None:
        """Turn what the engine has done into `events`."""
        supervisor, runner = self.supervisor, self.runner
        while supervisor.events and not supervisor.failure:
            event = supervisor.events.popleft()
            if supervisor.distance.question and isinstance(event, (Progress, Answer, Refusal, Ready)):
                supervisor.distance.replied(supervisor.engine.link)
            match event:
                case Progress():
                    runner.reported(event)
                case Answer() | Refusal():
                    runner.answered(event)
                case Ready():
                    supervisor.got_ready()
                case Note() if supervisor.is_reopening:
                    pass  # the host has had the banner
                case Note() | Closed() if runner.host or len(self.events) < _MAX_EARLY_NOTES:
                    self.events.append(event)
                case Opened():
                    self._opened(event.description)
                case Failure():
                    supervisor.crashed(event)
                case Restarted():
                    self._restarted(event)
                case Unanswered():
                    runner.answer_for_the_engine("the engine did not answer `stop`")
            if self.agenda.queue and not supervisor.failure:
                self._advance()

    def _opened(self, description: Description) -> None:
        supervisor, source = self.supervisor, self._adapter.source
        self.settings = supervisor.opened()
        if self.description:
            return
        try:
            offer = Offer(description, self.settings)
        except BridgeError as error:
            supervisor.failure, supervisor.is_misconfigured = f"{source}: {error}", True
            return
        self._configuration = Configuration(offer, self.settings.debug)
        self.description = offer.description
        for setting in self._adapter.unused_settings(description.rules):
            self._log.warning(f"{source}: {setting}")

    def _restarted(self, event: Restarted) -> None:
        """Put what the host has set, and then its search, ahead of whatever else it is waiting for."""
        self.runner.restarted(event)
        if self.description:
            waiting = self.agenda.queue or [self._configuration.unchanged()]
            standing = (request for request in self._configuration.start_over() if request is not waiting[0])
            self.agenda.queue = deque([*standing, *waiting])
