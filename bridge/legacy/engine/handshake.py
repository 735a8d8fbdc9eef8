"""An engine's answer to the first command, and the trials that may follow it."""

from collections.abc import Callable

from bridge.errors import ConfigError
from bridge.legacy.engine.declarations import Declarations
from bridge.legacy.engine.trials import Script, Trials
from bridge.legacy.lines.grammar import Message
from bridge.model import Description
from bridge.settings.adapter import Adapter
from bridge.settings.schema import Settings

_MAX_GREETING = 10_000  # lines


class Handshake:
    """Collects what the engine declares, and has any trials made."""

    def __init__(self, adapter: Adapter, trials: dict[str, str], send: Callable[..., None]) -> None:
        """`trials` has the results of earlier processes, and takes this one's."""
        self.declared = Declarations(adapter)
        self.greeting: list[tuple[str, str]] = []  # as `Description.greeting`; a banner is no part of it
        self._send = send
        self._trials = Trials(self.declared, trials)
        self._script: Script | None = None  # while the trials go on
        self._awaited = "hello_done"

    @property
    def is_on_trial(self) -> bool:
        return self._script is not None

    def add(self, message: Message | None, line: str) -> bool:
        """True if this line ends the handshake."""
        replies, kind = self.declared.table.replies, message.kind if message else ""
        key = self.declared.add(message, line) if message else None
        has_begun = self.greeting or kind not in ("", "info", "error", "pong")
        if has_begun and kind != "pong" and not self._script and len(self.greeting) < _MAX_GREETING:
            self.greeting.append(("option", key) if key else (kind, line))
        if kind == "sync_done" and replies.hello_done == replies.sync_done:
            kind = "hello_done"
        return message is not None and kind == self._awaited and self._go_on(message.fields)

    def _go_on(self, fields: dict[str, str]) -> bool:
        self.declared.find_features()
        try:
            if self._script:
                lines, self._awaited = self._script.send(fields)
            else:
                self._script = self._trials.run(self.declared.settings())
                lines, self._awaited = next(self._script)
        except (StopIteration, ConfigError):  # `conclude` meets the same mistake, and reports it
            self._script = None
            return True
        self._send(*lines)
        return False

    def conclude(self) -> tuple[Settings, Description]:
        if self._trials.has_lost_variants:
            raise ConfigError("variants: it no longer loads the file that it loaded before")
        settings, description = self.declared.conclude()
        description.greeting = self.greeting
        return settings, description
