"""What the host has asked for, and the engine has not finished."""

from collections import deque

from bridge.core.job import Job
from bridge.core.requests import Queued, Quit, Search, Sync, UnknownCommand


class Agenda:
    """The requests that wait for an idle engine, and the host's one search."""

    def __init__(self) -> None:
        self.queue: deque[Queued] = deque()  # with the job's search, while that needs a `go`
        self.job: Job | None = None

    def has(self, *kinds: type) -> bool:
        return any(isinstance(request, kinds) for request in self.queue)

    @property
    def is_awaited(self) -> bool:
        """Whether the host is waiting for any of it."""
        return bool(self.job) or self.has(Sync, UnknownCommand, Quit)

    def ask_again(self, job: Job) -> None:
        if not self.has(Search):
            self.queue.appendleft(job.search)

    def withdraw_search(self) -> None:
        self.queue = deque(request for request in self.queue if not isinstance(request, Search))
