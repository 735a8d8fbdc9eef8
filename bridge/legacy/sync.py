"""Keeping in step with an engine, whose protocol numbers nothing: each `isready` and `ping` is counted."""

from bridge.link import EngineLink
from bridge.settings.table import Commands

_MAY_LACK_SYNC = ("ucci",)  # by their first commands, the dialects that do not require `isready`


class Synchronizer:
    """Knows when the engine is ready, and whether what it prints may be about an earlier search.

    TINUE's `ready` may follow any command, so it cannot be counted. There `ping` marks the place in the
    stream, and the first `ready` after its `pong` means that the engine is ready.
    """

    def __init__(self, commands: Commands, link: EngineLink) -> None:
        self._commands, self._link = commands, link
        self._has_pong: bool | None = None if commands.ping else False  # None until it is known
        self._marker = commands.ping or commands.sync
        self._asked = self._answered = 0  # markers
        self._barrier = self._awaited = 0  # the markers that must be answered first
        self.is_waiting = False
        self.flushes = not commands.ping  # one that does not shows an answer only when it reads a command
        self.has_sync: bool | None = None if commands.hello in _MAY_LACK_SYNC else bool(commands.sync)
        self._pongs_owed = 0  # never forgotten, as a probe may be
        self._last_line = ""

    def send(self, *lines: str) -> None:
        """Every line after the handshake goes through here, since any of them may bring out old answers."""
        self._pongs_owed += lines.count(self._commands.ping)
        self._last_line = lines[-1]
        self._link.send(*lines)

    @property
    def is_behind(self) -> bool:
        """Whether the engine has yet to reach the barrier."""
        return self._answered < self._barrier

    @property
    def has_answered_all(self) -> bool:
        return self._answered >= self._asked

    @property
    def can_count(self) -> bool:
        return bool(self._has_pong if self._commands.ping else self.has_sync)

    def ask(self, *lines: str) -> bool:
        """Send these lines, and ask whether the engine is ready. False if the dialect cannot ask."""
        commands = self._commands
        probes = [commands.ping] if commands.ping and self._has_pong is not False else []
        probes += [commands.sync] if self.has_sync is not False else []
        if lines or probes:
            self.send(*lines, *probes)
        if self._marker in probes:
            self._asked += 1
        self._awaited, self.is_waiting = self._asked, bool(probes)
        return self.is_waiting

    def barrier(self) -> str:
        """A line for the caller to send. All that the engine prints before answering it is old."""
        self._asked += 1
        self._barrier = self._asked
        return self._marker

    def probe(self) -> None:
        """Send a line that changes nothing, and that a living engine answers."""
        if self._link.pipe.backlog or not (self._commands.ping or self.has_sync):
            return
        if self._commands.ping and self._has_pong is False:
            self.send(self._commands.sync or self._marker)
        else:
            self._asked += 1
            self.send(self._marker)

    def greeted(self) -> None:
        """The handshake is over. If it needed no probe to bring it out, the engine flushes."""
        self.flushes |= not self._last_line
        self.forget_probes()

    def forget_probes(self) -> None:
        """Some engines lose a probe that comes in a search, or before their handshake."""
        if not self._commands.ping or not self._has_pong:
            self._answered = self._asked

    def doubt_flushing(self) -> None:
        if self._has_pong:
            self.flushes = False

    def do_without(self) -> None:
        """Stop waiting for the first `sync_done`, and ask for no other unless it still comes."""
        self.has_sync, self.is_waiting, self._answered = False, False, self._asked

    def heard(self, kind: str) -> bool:
        """Take in a `pong` or a `sync_done`. True if the engine has just become ready."""
        if kind == "pong":
            self._has_pong, self._pongs_owed = True, max(self._pongs_owed - 1, 0)
            # Only the answer to our very last question can have come without a command to bring it out.
            self.flushes |= not self._pongs_owed and self._last_line in (self._marker, self._commands.sync)
        else:
            self.has_sync = bool(self._commands.sync)
            if self._has_pong is None and self.is_waiting:
                self._has_pong = False
        if kind == "pong" or not self._commands.ping:
            self._answered = min(self._answered + 1, self._asked)
        ends_a_wait = kind == "sync_done" or not self._commands.sync
        if self.is_waiting and ends_a_wait and (self._answered >= self._awaited or not self.can_count):
            self.is_waiting = False
            return True
        return False
