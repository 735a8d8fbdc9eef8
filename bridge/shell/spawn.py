"""Starting the engine. This needs no trio, so the engine can load while trio does."""

import os
import shlex
import shutil
import subprocess
import sys

from bridge.errors import EngineError, not_found

if sys.platform == "win32":
    from bridge.shell.job import JobTree as Tree
else:
    from bridge.shell.tree import Tree

__all__ = ["Tree", "spawn", "split_command"]


def spawn(command: list[str], cwd: str | None = None, env: dict[str, str] | None = None) -> Tree:
    """Any thread may call this. Give the result to a `Child`, which ends it."""
    try:
        return Tree(command, cwd, os.environ | (env or {}))
    except (OSError, ValueError) as error:
        shown = subprocess.list2cmdline(command) if sys.platform == "win32" else shlex.join(command)
        where = f" in the folder {cwd}" if cwd and not os.path.isdir(cwd) else ""
        cause = getattr(error, "strerror", None) or error
        if isinstance(error, FileNotFoundError) and not (where or shutil.which(command[0])):
            cause = not_found(command[0])
        raise EngineError(f"cannot start the engine `{shown}`{where}: {cause}") from None


def split_command(text: str) -> list[str]:
    """A command's words. Raises ValueError for an open quote."""
    words = shlex.shlex(text, posix=True)
    words.whitespace_split = True
    words.commenters = ""
    if sys.platform == "win32":  # backslashes and apostrophes are ordinary parts of its paths
        words.escape = ""
        words.quotes = '"'
    return list(words)
