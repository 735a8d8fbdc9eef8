"""One call to an engine, whichever form of the API makes it."""

from collections.abc import Callable

from bridge.api.connection import Connection
from bridge.api.host import Ticket
from bridge.api.values import Result, Variation
from bridge.api.waiting import Waiters


class Call:
    """Make it in a `with` block. If the block is left before the call is over, its search is stopped."""

    def __init__(self, connection: Connection) -> None:
        connection.check_process()
        self._connection = connection
        self.waiters = Waiters()
        self._ticket = Ticket(self.waiters.wake)

    def __enter__(self) -> "Call":
        return self

    def __exit__(self, *_: object) -> None:
        if not self._ticket.is_over and self._connection.is_ours:
            self.send(self._connection.host.abandon)

    def send(self, method: Callable[..., None], *arguments: object) -> None:
        """Give the host this call's ticket, through one of its methods."""
        self._connection.call(method, self._ticket, *arguments)

    def stop(self) -> None:
        self._connection.check_process()
        self.send(self._connection.host.stop)

    def hit(self) -> None:
        self._connection.check_process()
        self.send(self._connection.host.hit)

    # What to wait for.

    def is_over(self) -> bool:
        self._connection.check_process()
        return self._ticket.is_over

    def has_news(self) -> bool:
        return self.is_over() or bool(self._ticket.variations)

    # What has come.

    def check(self) -> None:
        """Raise what the call failed with, if it did."""
        if self._ticket.error:
            raise self._ticket.error

    def next_variation(self) -> Variation | None:
        """None once the search is over and all have been taken."""
        if self._ticket.variations:
            return self._ticket.variations.popleft()
        self.check()
        return None

    def result(self) -> Result:
        self.check()
        assert self._ticket.result
        return self._ticket.result
