"""Printing for people, through rich: coloured and wrapped in a terminal, and as plain lines elsewhere."""

import io
import sys
from contextlib import suppress

from rich.console import Console
from rich.text import Text

from bridge.errors import printable
from bridge.shell.files import write_whole

Part = str | tuple[str, str]  # a text, perhaps with its style

GOOD, BAD, DOUBTFUL, FAINT = "green", "bold red", "yellow", "dim"
_LEAST_ROOM = 20  # columns; with fewer beside a row's head, its text goes under it


def styled(*parts: Part) -> Text:
    """Much of what is shown comes from an engine, and must not act on the terminal."""
    pairs = ((part, "") if isinstance(part, str) else part for part in parts)
    return Text.assemble(*((printable(text), style) for text, style in pairs))


class Terminal(Console):
    """Standard output. The command line turns a failed write into a message."""

    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit here, past the code that ends the engines

    def say(self, *parts: Part, head: Text | None = None) -> None:
        """One line. What does not fit in a terminal goes on below, clear of the `head`."""
        head, text = head or Text(), styled(*parts)
        if not self.is_terminal:
            lines = [head + text]
        elif self.width - len(head) < _LEAST_ROOM:
            lines = [head, *text.wrap(self, self.width)] if head.plain.strip() else [text]
        else:
            first, *rest = text.wrap(self, self.width - len(head))
            lines = [head + first, *(Text(" " * len(head)) + line for line in rest)]
        for line in lines:
            line.rstrip()
        self.print(Text("\n").join(lines), soft_wrap=True)

    def indented(self, columns: int, *parts: Part) -> None:
        self.say(*parts, head=Text(" " * columns))


class Commentary(Terminal):
    """Standard error, for a command whose output is a file. The work goes on if nobody can read it."""

    def __init__(self) -> None:
        # Not sys.stderr, which would keep a line that it could not write, and fail again at our exit.
        raw = open(2, "wb", buffering=0, closefd=False)  # noqa: SIM115
        file = io.TextIOWrapper(raw, sys.stderr.encoding, "backslashreplace", write_through=True)
        super().__init__(file=file)

    def say(self, *parts: Part, head: Text | None = None) -> None:
        with suppress(OSError):
            super().say(*parts, head=head)


def write_stdout(data: bytes) -> None:
    """A file that cannot take all of it is left as it was, since half an adapter could pass for one."""
    with open(sys.stdout.fileno(), "wb", buffering=0, closefd=False) as stdout:
        write_whole(stdout, data)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
