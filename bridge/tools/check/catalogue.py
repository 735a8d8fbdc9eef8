"""Which checks an engine is put through, and in what order."""

from collections.abc import Collection
from typing import Any

from msgspec.structs import replace

from bridge.errors import ConfigError, nearest
from bridge.legacy.lines.table import Table
from bridge.tools.check import legacy_basics, legacy_limits, legacy_stopping, sei
from bridge.tools.check.verdicts import Check

LEGACY_CHECKS = [
    *legacy_basics.OPENING,
    *legacy_stopping.CHECKS,
    *legacy_limits.CHECKS,
    *legacy_stopping.AFTER_LIMITS,
    *legacy_basics.CLOSING,
]


def checks_for(table: Table | None, only: Collection[str]) -> list[Check[Any]]:
    """The checks named, or else those of the engine's protocol, each at the level that it has there."""
    every: list[Check[Any]] = LEGACY_CHECKS if table else sei.CHECKS
    levels = dict(table.checks) if table else {}
    names = [check.name for check in every]
    for name in (*only, *levels):
        if name not in names:
            raise ConfigError(f"there is no check {name!r}; {nearest(name, names)}")
    for check in every:
        if table and check.dialect not in (None, table.extends):
            levels.setdefault(check.name, "extension")
    wanted = only or [name for name in names if levels.get(name) != "extension"]
    chosen = [check for check in every if check.name in wanted]
    return [replace(check, level="should") if check.name in levels else check for check in chosen]
