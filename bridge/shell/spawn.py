"""Starting and killing the engine. This needs no trio, so the engine can load while trio does."""

import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress

from bridge.errors import EngineError

Popen = subprocess.Popen[bytes]


def spawn(command: list[str], cwd: str | None = None, env: dict[str, str] | None = None) -> Popen:
    """Call this on the main thread: Linux ties the child's life to the thread that started it."""
    try:
        return subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            cwd=cwd,
            env=os.environ | env if env else None,
            # Its own group: Ctrl-C reaches us first, and we can end a shell wrapper with its children.
            start_new_session=True,
            preexec_fn=_die_with_parent() if sys.platform == "linux" else None,
        )
    except (OSError, ValueError) as error:
        where = f" in the folder {cwd}" if cwd and getattr(error, "filename", None) == cwd else ""
        cause = getattr(error, "strerror", None) or error
        raise EngineError(f"cannot start the engine `{shlex.join(command)}`{where}: {cause}") from None


def _die_with_parent() -> Callable[[], object]:
    import ctypes

    prctl, set_parent_death_signal = ctypes.CDLL(None).prctl, 1
    return lambda: prctl(set_parent_death_signal, signal.SIGKILL)


def kill(process: Popen) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
