"""The signals that end a command. This needs no trio, so it can act before anything slow is imported."""

import os
import signal


def endings() -> list[signal.Signals]:
    """One that our parent has set to be ignored, as `nohup` does, stays ignored."""
    names = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    known = [getattr(signal, name) for name in names if hasattr(signal, name)]
    return [number for number in known if signal.getsignal(number) != signal.SIG_IGN]


def status_after(number: int) -> int:
    """The exit status that a shell would report."""
    return 128 + number


def exit_on_signals() -> None:
    """For the times when no engine runs. An exception could land anywhere, and print a traceback."""
    for ending in endings():
        signal.signal(ending, lambda number, _: os._exit(status_after(number)))


def hold_signals() -> list[int]:
    """From now on, a signal only adds its exit status to this list."""
    statuses: list[int] = []
    for ending in endings():
        signal.signal(ending, lambda number, _: statuses.append(status_after(number)))
    return statuses
