"""How much goes between a legacy host and its engine without being translated."""

from enum import IntEnum, auto

from bridge.legacy.lines.table import Table, is_one_dialect
from bridge.settings.adapter import Adapter


class Passes(IntEnum):
    """What passes as it came. Each level includes those before it."""

    NOTHING = auto()  # they speak two protocols
    WORDING = auto()  # one dialect, so names and scores keep their form, but each line is written anew
    REPLIES = auto()  # the host hears the engine's own lines
    COMMANDS = auto()  # the engine hears the host's own lines, even those that we cannot read
    GAMES = auto()  # the host may choose any game that the engine has, even one that we cannot check


def what_passes(host: Table, adapter: Adapter, engine_dialect: str | None = None) -> Passes:
    """The engine's dialect is known only after its handshake, since another bridge may stand before it."""
    if not (adapter.engine_table and is_one_dialect(host, adapter.engine_table)):
        return Passes.WORDING if engine_dialect == host.commands.hello else Passes.NOTHING
    if adapter.is_guarded:
        return Passes.REPLIES
    return Passes.GAMES if adapter.settings.rules is None else Passes.COMMANDS
