"""A legacy host's lines as messages. One that cannot be read must not leave the last position standing."""

from bridge.errors import quoted
from bridge.legacy.dialect import first_word
from bridge.log import Log
from bridge.settings.grammar import MAX_LINE, Message, clean, grammar_of
from bridge.settings.table import Table

FAULT = "fault"  # the one field of a command that could not be read
_MAX_UNKNOWN_WORDS = 16


class CommandReader:
    """Reads a line by the grammar, after any unknown words."""

    def __init__(self, table: Table, log: Log) -> None:
        commands = table.commands
        self._grammar, self._log = grammar_of(table, "host"), log
        vital = (
            (commands.start, "position"),
            (commands.position, "position"),
            (commands.new_game, "new_game"),
            (commands.ban, "ban"),
            (commands.go, "go"),
            (commands.set_option, "set_option"),
        )
        self._vital = {first_word(template): kind for template, kind in vital if template}

    def read(self, line: str) -> Message | None:
        if message := self._grammar.parse(line):
            return message
        rest = clean(line)
        for _ in range(_MAX_UNKNOWN_WORDS):
            if not rest or self._grammar.may_be_a_message(rest):
                break
            rest = "".join(rest.split(None, 1)[1:])
        if message := self._grammar.parse(rest):
            return message
        if kind := self._vital.get(first_word(rest)):
            why = f"over {MAX_LINE >> 10} KiB long" if len(line) > MAX_LINE else "malformed"
            return Message(kind, {FAULT: f"this command is {why}: {quoted(rest)}"})
        if line.strip():
            self._log.skipped("host", line)
        return None
