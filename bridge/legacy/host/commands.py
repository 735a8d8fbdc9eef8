"""A legacy host's lines as commands. One that cannot be read must not leave the last position standing."""

from msgspec import Struct

from bridge.errors import quoted
from bridge.legacy.host.passing import Passes
from bridge.legacy.lines.grammar import MAX_LINE, Message, clean, grammar_of
from bridge.legacy.lines.table import Table
from bridge.legacy.lines.words import first_word

# Beside the grammar's kinds: a line that it cannot read, and the end of input.
UNKNOWN, END = "unknown", "end"
_MAX_UNKNOWN_WORDS = 16


class Command(Struct):
    """One line from the host."""

    kind: str
    fields: dict[str, str]
    received: float
    text: str = ""
    line: str | None = None  # the same, if the engine can be given it as it is
    fault: str | None = None  # why it could not be read, though its first word shows its kind


class CommandReader:
    """Reads a line by the grammar. If lines do not pass, it skips unknown words first, as UCI asks."""

    def __init__(self, table: Table, passes: Passes) -> None:
        commands = table.commands
        self._grammar, self._passes = grammar_of(table, "host"), passes
        vital = (
            (commands.start, "position"),
            (commands.position, "position"),
            (commands.new_game, "new_game"),
            (commands.ban, "ban"),
            (commands.go, "go"),
            (commands.set_option, "set_option"),
        )
        self._vital = {first_word(template): kind for template, kind in vital if template}

    def read(self, line: str, now: float) -> Command | None:
        text = rest = clean(line)
        message = self._grammar.parse(text)
        if not message and self._passes < Passes.COMMANDS:
            for _ in range(_MAX_UNKNOWN_WORDS):
                if not rest or self._grammar.may_be_a_message(rest):
                    break
                rest = "".join(rest.split(None, 1)[1:])
            message = self._grammar.parse(rest)
        if message:
            is_as_given = self._passes >= Passes.COMMANDS and _has_lowercase_keywords(text, message)
            return Command(message.kind, message.fields, now, text, text if is_as_given else None)
        if not text:
            return None
        kind = self._vital.get(first_word(rest), UNKNOWN)
        if len(text) > MAX_LINE:
            return Command(
                kind, {}, now, fault=f"this command is over {MAX_LINE >> 10} KiB long: {quoted(rest)}"
            )
        if self._passes >= Passes.COMMANDS:
            return Command("go" if kind == "go" else UNKNOWN, {"fields": text}, now, text, text)
        fault = (
            f"there is no command {quoted(text)}"
            if kind == UNKNOWN
            else f"this command is malformed: {quoted(rest)}"
        )
        return Command(kind, {}, now, text, fault=fault)


def _has_lowercase_keywords(line: str, message: Message) -> bool:
    """We read `GO` as `go`, and an engine may not."""
    if line.islower():
        return True
    for name, text in message.fields.items():
        if name != "fields":
            line = line.replace(text, "", 1)
    return line.islower()
