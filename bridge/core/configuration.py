"""What the host has asked of the engine between searches, kept so that a new process can be told it again."""

from bridge.core.engine_side import Setup
from bridge.core.offer import Offer
from bridge.games.base import Rules
from bridge.model import Search
from bridge.options import Value


class Configuration:
    """The one writer of the `Setup`, but for the engine side's clearing of requests."""

    def __init__(self, offer: Offer, debug: bool) -> None:
        self._offer, self._always_debug = offer, debug
        self._values: dict[str, Value] = {}  # the host's, under its own names
        self.setup = Setup(offer.resolve({}), debug)

    def set_all(self, values: dict[str, Value]) -> None:
        """An option that is left out goes back to its default."""
        self._values = dict(values)
        self.setup.options = self._offer.resolve(values)

    def set_one(self, name: str, value: Value | None) -> None:
        """This reaches the engine even if the value is the one that it has: it may load a file again."""
        key = self._offer.key(name)
        if value is not None:
            self._values.pop(name, None)
            self.set_all({**self._values, name: value})
        if value is None or key in self.setup.options:
            self.setup.changes.append((key, value))

    def set_debug(self, on: bool) -> None:
        self.setup.debug = on or self._always_debug

    def new_game(self, rules: Rules) -> None:
        self.setup.rules, self.setup.fresh, self.setup.history = rules, True, None

    def suits(self, search: Search) -> bool:
        """Whether the search asks for no new game, and for the same `lines` and strength as the last."""
        return not search.fresh and search.lines == self.setup.lines and search.elo == self.setup.elo

    def prepare_for(self, search: Search) -> None:
        setup = self.setup
        setup.rules, setup.history = search.history.tip.rules, search.history
        setup.lines, setup.elo = search.lines, search.elo
        setup.fresh |= search.fresh

    def replay(self) -> None:
        """A new process hears each value that the host has set, in the same order, and no old button."""
        setup = self.setup
        if setup.legacy_host:
            keys = map(self._offer.key, self._values)
            buttons = [change for change in setup.changes if change[1] is None]
            setup.changes = [(key, setup.options[key]) for key in keys if key in setup.options]
            setup.changes += buttons
        setup.result = None
