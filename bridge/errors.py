"""Errors, named by whose fault they are, and help for wording them."""

import os
import re
from collections.abc import Iterable

ROOTS_HINT = "if the engine does obey it, set `roots = true` in its adapter"
FLUSH_HINT = (
    "an engine must flush its output after each line: `fflush(stdout)` in C, `flush=True` in Python's `print`"
)


class BridgeError(Exception):
    """Something that a person can put right. It is shown as a message, never as a traceback."""


class ConfigError(BridgeError):
    """A mistake in a flag, an adapter, a translation table or a grammar."""


class EngineError(BridgeError):
    """The engine cannot be used."""


class Refusal(BridgeError):
    """A request that cannot be served. `code` and `path` are those of SEI's error event."""

    code = "internal"

    def __init__(self, message: str, path: str | None = None) -> None:
        super().__init__(message)
        self.path = path


class Invalid(Refusal):
    """The request is malformed, or out of its domain."""

    code = "invalid"


class Unsupported(Refusal):
    """The request is sound, but is about a game that the engine does not play."""

    code = "unsupported"


class Illegal(Refusal):
    """A position or a move breaks the rules."""

    code = "illegal"


def printable(text: str) -> str:
    """Escape whatever could act on a terminal or break a line."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def quoted(text: str, limit: int = 120) -> str:
    """Someone else's text, short enough and safe to stand in a message."""
    return repr(text if len(text) <= limit else text[:limit] + "...")


def nearest(name: str, known: Iterable[str], always: bool = False) -> str:
    """The end of a message about an unknown name. If none is near it lists them all, unless `always`."""
    import difflib

    by_case = {candidate.lower(): candidate for candidate in known}
    if close := difflib.get_close_matches(name.lower()[:100], by_case, n=1, cutoff=0 if always else 0.6):
        return f"the nearest valid name is {by_case[close[0]]!r}"
    names = list(by_case.values())
    return (
        f"the valid names are {', '.join(names[:50])}{', ...' * (len(names) > 50)}"
        if names
        else "there are none"
    )


def not_found(program: str) -> str:
    """The end of a message about a program that could not be found."""
    if os.path.dirname(program):
        return "no such executable file"
    if re.fullmatch(r"tak.?engine", program, re.IGNORECASE):
        return 'the built-in engine is tak-engine, or in an adapter or Python ["sei-bridge", "tak-engine"]'
    debians = f"/usr/games/{program}"
    example = f", as in {debians}" if os.path.isfile(debians) else ""
    return f"no such executable file on PATH; give its whole path{example}"
