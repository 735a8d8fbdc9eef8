"""The command's entry point. It imports nothing until Ctrl-C can no longer show a traceback."""

TYPE_CHECKING = False  # type checkers go by the name, and `typing` is slow to import
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import NoReturn


def main(argv: "Sequence[str] | None" = None) -> "NoReturn":
    try:
        from bridge.shell.signals import exit_on_signals

        exit_on_signals()
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    from bridge.cli.dispatch import run_command

    run_command(argv)
