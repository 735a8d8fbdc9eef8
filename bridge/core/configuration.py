"""The one owner of the options: what the host has set, kept so that a new process can be told it again."""

from msgspec.structs import replace

from bridge.core.offer import Offer
from bridge.core.requests import Configure, NewGame, Queued, SetDebug, SetOption
from bridge.options import Value


class Configuration:
    """Follows the requests on their way to the engine."""

    def __init__(self, offer: Offer, always_debug: bool) -> None:
        self._offer, self._always_debug = offer, always_debug
        self._configured: dict[str, Value] = {}  # by `Configure`, under the host's names
        self._standing: dict[object, Queued] = {}  # the last request of each kind that still holds, in order
        self.options = offer.resolve({})  # under the engine side's names; replaced, never edited

    def apply(self, request: Queued) -> Queued:
        """Take in a request whose turn has come, and give it as the engine side is to see it."""
        match request:
            case SetOption():
                return self._set_option(request)
            case Configure():
                self._configured = request.values
                self._resolve()
            case SetDebug():
                self._keep(SetDebug, request)
                return SetDebug(True) if self._always_debug else request
            case NewGame(line=str()):  # in translation, the engine side begins a game by itself
                self._keep(NewGame, request)
        return request

    def _set_option(self, request: SetOption) -> Queued:
        key = self._offer.key(request.name)
        if request.value is not None:
            self._keep(request.name, request)
            self._resolve()
            if key and key not in self.options:  # back to the engine's own default, which has no value
                return Configure(self.options)
        return replace(request, name=key) if key else request

    def _keep(self, kind: object, request: Queued) -> None:
        self._standing.pop(kind, None)
        self._standing[kind] = request

    def _resolve(self) -> None:
        values = dict(self._configured)
        for request in self._standing.values():
            if isinstance(request, SetOption) and request.value is not None:
                values[request.name] = request.value
        self.options = self._offer.resolve(values)

    def start_over(self) -> list[Queued]:
        """The requests that bring a new process to where the last one stood. No button is among them."""
        standing, self._standing = list(self._standing.values()), {}
        self._resolve()
        return standing

    def unchanged(self) -> Configure:
        return Configure(self._configured)
