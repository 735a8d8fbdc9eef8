"""The core: it stands between a host side and an engine side, and keeps the promises.

Requests come in through `submit`, and events go out through `events`. This module passes both on.
`runner.py` sees each search through, and `supervisor.py` keeps an engine running.

Invariants:

- Requests reach the engine in order. `_advance` alone takes them from the queue, and only while the
  engine is IDLE. `Stop` and `PonderHit` are about the search under way, so they act at once.
- Neither side is called back. Each leaves its events in a queue, so nothing here is re-entered.
"""

from collections import deque

from bridge.core.agenda import Agenda
from bridge.core.beliefs import Beliefs
from bridge.core.configuration import Configuration
from bridge.core.engine_side import Answer, Failure, Launch, Opened, Ready, Restarted, Run, Unanswered
from bridge.core.events import Closed, Configured, Event, Note
from bridge.core.offer import Offer
from bridge.core.repairs import Repairs
from bridge.core.reports import Progress
from bridge.core.requests import (
    NO_HOST,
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
from bridge.core.supervisor import Supervisor
from bridge.errors import BridgeError, ConfigError, Refusal
from bridge.games.unchecked import AS_IT_STANDS
from bridge.log import Log
from bridge.model import Description
from bridge.settings.adapter import Adapter
from bridge.settings.schema import Settings
from bridge.timers import Timers

_MAX_EARLY_NOTES = 1000  # kept for a host that has not spoken yet


class Core:
    """Serves one host with one engine."""

    _configuration: Configuration

    def __init__(self, adapter: Adapter, launch: Launch, timers: Timers, log: Log) -> None:
        self.events: deque[Event] = deque()
        self.description: Description | None = None  # from the first handshake
        self._adapter, self._log = adapter, log
        self._run = Run(timers, Beliefs(adapter.settings, adapter.given, timers, log))
        self._agenda, self._repairs = Agenda(), Repairs(self.events, log)
        self._supervisor = Supervisor(adapter.engine_name, launch, self._run, self._agenda, log)
        self._book = shaper = None
        if adapter.book:
            from bridge.core.book_player import BookPlayer

            self._book = BookPlayer(adapter, self.events, timers, log, self._take)
        if adapter.shapes_searches:
            from bridge.core.shaping import Shaper

            shaper = Shaper(adapter, self.events, log, self._book)
        self._runner = JobRunner(
            self._run, self._agenda, self._supervisor, self.events, self._repairs, shaper
        )
        self._has_lost_position = False  # by a restart, until the new process is told one

    # What the sides may know.

    @property
    def settings(self) -> Settings:
        return self._run.beliefs.settings

    @property
    def search(self) -> Search | None:
        if self._agenda.job:
            return self._agenda.job.search
        return self._book.held_search if self._book else None

    @property
    def failure(self) -> Failure | None:
        """Why the session cannot go on."""
        return self._supervisor.failure

    @property
    def needs_a_step(self) -> bool:
        return self._supervisor.has_events

    @property
    def has_deadline(self) -> bool:
        return self._runner.has_deadline

    @property
    def waiting_requests(self) -> int:
        return len(self._agenda.queue)

    @property
    def is_on_an_unknown_command(self) -> bool:
        """Whether the engine may have yet to print its answer to one."""
        return bool(self._supervisor.unknown_command) or self._agenda.has(UnknownCommand)

    @property
    def engine_backlog(self) -> int:
        return self._supervisor.backlog

    # The host's requests.

    def submit(self, request: Request) -> None:
        if not (self._book and self._book.holds_back(request)):
            self._take(request)

    def _take(self, request: Request) -> None:
        agenda, supervisor, runner = self._agenda, self._supervisor, self._runner
        try:
            match request:
                case Search():
                    runner.begin(request)
                case Stop():
                    runner.stop(request)
                case PonderHit():
                    runner.ponderhit(request)
                case Open():
                    self._run.host = request
                case UnknownCommand(is_go=False) if supervisor.state in AT_WORK and not agenda.queue:
                    supervisor.interject(request.line)  # the host may wait for it before its `stop`
                case Quit() if not (supervisor.has_unknown_commands or agenda.has(UnknownCommand)):
                    self.events.append(Closed(has_quit=False))
                case _:
                    self._enqueue(request)
        except ConfigError as error:  # the book does not fit the game
            supervisor.end(Failure(str(error), is_misconfigured=True))
            return
        if supervisor.state is State.IDLE:
            self._advance()
        elif agenda.queue:
            supervisor.check_again()

    def _enqueue(self, request: Queued) -> None:
        self._runner.follow(request)
        if isinstance(request, (SetPosition, UnknownCommand)) and not self._agenda.job:
            self._supervisor.start_afresh()  # if this kills the engine, no earlier search is to blame
        self._agenda.queue.append(request)

    def _advance(self) -> None:
        supervisor, agenda = self._supervisor, self._agenda
        while agenda.queue and supervisor.state is State.IDLE and not supervisor.failure:
            request = self._configuration.apply(agenda.queue[0])
            if self._has_lost_position:
                self._check_position(request)
            if not supervisor.failure and supervisor.prepare(request, self._configuration.options):
                self._served(agenda.queue.popleft())

    def _check_position(self, request: Queued) -> None:
        """If only the last process knew the position, even "no move" would be a wrong answer."""
        if isinstance(request, (Search, SetPosition)) or (
            isinstance(request, UnknownCommand) and request.needs_position
        ):
            self._has_lost_position = request.history is AS_IT_STANDS
            if self._has_lost_position:
                why = "a command may have changed the position in a way that the bridge cannot repeat"
                self._supervisor.end(Failure(f"{self._adapter.engine_name} was restarted, and {why}"))

    def _served(self, request: Queued) -> None:
        if not self._agenda.queue or isinstance(request, (Search, Sync)):
            self._supervisor.caught_up()
        match request:
            case Search():
                self._runner.go()
            case Sync():
                self.events.append(Configured())
            case Quit():
                self.events.append(Closed(has_quit=False))

    def rest(self) -> None:
        """The host has been written to, so the engine can be sent what could wait for that."""
        self._supervisor.rest()

    def close(self, grace_ms: float, busy_ms: float) -> None:
        self._supervisor.close(grace_ms, busy_ms)
        self._repairs.run_ended()

    # The engine's events.

    def step(self) -> Failure | None:
        """Turn what the engine has done into `events`. Gives `failure`."""
        supervisor, runner = self._supervisor, self._runner
        while event := supervisor.next_event():
            match event:
                case Progress():
                    runner.reported(event)
                case Answer() | Refusal():
                    runner.answered(event)
                case Ready():
                    supervisor.got_ready()
                case Note() if supervisor.is_reopening:
                    pass  # the host has had the banner
                case Note() | Closed() if (
                    self._run.host is not NO_HOST or len(self.events) < _MAX_EARLY_NOTES
                ):
                    self.events.append(event)
                case Opened():
                    self._opened(event.description)
                case Failure():
                    supervisor.crashed(event)
                case Restarted():
                    self._restarted(event)
                case Unanswered():
                    runner.answer_for_the_engine("the engine did not answer `stop`")
            if self._agenda.queue:
                self._advance()
        return supervisor.failure

    def _opened(self, description: Description) -> None:
        source = self._adapter.source
        self._supervisor.opened(description.name)
        if self.description:
            return
        try:
            offer = Offer(description, self.settings)
        except BridgeError as error:
            self._supervisor.end(Failure(f"{source}: {error}", is_misconfigured=True))
            return
        self._configuration = Configuration(offer, self.settings.debug)
        self.description = offer.description
        for setting in self._adapter.unused_settings(description.rules):
            self._log.warning(f"{source}: {setting}")

    def _restarted(self, event: Restarted) -> None:
        """Put what the host has set, and then its search, ahead of whatever else it is waiting for."""
        self._has_lost_position = True
        self._repairs.restarted(event)
        self._runner.restarted(event)
        if self.description:
            waiting = self._agenda.queue or [self._configuration.unchanged()]
            standing = (request for request in self._configuration.start_over() if request is not waiting[0])
            self._agenda.queue = deque([*standing, *waiting])
