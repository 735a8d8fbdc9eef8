"""Runs the LALR table that lark makes of a grammar.

`Lark.parse` builds tokens with positions, and a tree, which came to a fifth of the time that the bridge
adds to a move. A line needs neither: its message is its rule's alias, and its fields are its kept terminals.
"""

import re
from collections.abc import Callable
from typing import Any

from lark import Lark
from lark.parsers.lalr_analysis import Shift
from msgspec import Struct

_END = "$END"


class Message(Struct, frozen=True):
    kind: str
    fields: dict[str, str]  # a field that comes several times has its texts on separate lines


def message_name(alias: str) -> str:
    return alias.rpartition("__")[2]  # lark prefixes what a grammar imports


def field_name(terminal: str) -> str:
    return message_name(terminal).partition("_")[0].lower()


class Parser:
    def __init__(self, lark: Lark) -> None:
        table = lark.parse_interactive("").parser_state.parse_conf
        self._start, self._end = table.start_state, table.end_state
        # A shift is the next state; a reduction is the rule's length, its name and its message.
        self._actions: dict[Any, dict[str, Any]] = {
            state: {
                symbol: target
                if action is Shift
                else (len(target.expansion), target.origin.name, message_name(target.alias or ""))
                for symbol, (action, target) in actions.items()
            }
            for state, actions in table.states.items()
        }
        symbols = (symbol for rule in lark.rules for symbol in rule.expansion)
        self.fields = {
            symbol.name: field_name(symbol.name)
            for symbol in symbols
            if not getattr(symbol, "filter_out", True)
        }
        # The order in which lark's own lexer tries them.
        terminals = sorted(
            lark.terminals, key=lambda t: (-t.priority, -t.pattern.max_width, -len(t.pattern.value), t.name)
        )
        self._patterns = {terminal.name: terminal.pattern.to_regexp() for terminal in terminals}
        ignored = "|".join(self._patterns[name] for name in lark.ignore_tokens)
        self._ignored = f"(?:{ignored})*+" if ignored else ""
        self._scanners: dict[Any, Callable[[str, int], re.Match[str] | None]] = {}

    def _scanner(self, state: Any) -> Callable[[str, int], re.Match[str] | None]:
        """Only the terminals that may come next are tried, as in lark's contextual lexer."""
        expected = (
            f"(?P<{name}>{pattern})"
            for name, pattern in self._patterns.items()
            if name in self._actions[state]
        )
        self._scanners[state] = re.compile(
            f"(?:{'|'.join(expected) or '(?!)'}){self._ignored}", re.IGNORECASE
        ).match
        return self._scanners[state]

    def parse(self, line: str) -> Message | None:
        actions, stack, at, kind = self._actions, [self._start], 0, ""
        fields: dict[str, str] = {}
        while True:
            terminal = _END
            if at < len(line):
                match = (self._scanners.get(stack[-1]) or self._scanner(stack[-1]))(line, at)
                if not match:
                    return None
                terminal, at = match.lastgroup or "", match.end()
                if name := self.fields.get(terminal):
                    fields[name] = f"{fields[name]}\n{match[terminal]}" if name in fields else match[terminal]
            while type(action := actions[stack[-1]].get(terminal)) is tuple:
                length, rule, message = action
                del stack[len(stack) - length :]
                stack.append(actions[stack[-1]][rule])
                kind = message or kind
                if terminal is _END and stack[-1] == self._end:
                    return Message(kind, fields)
            if action is None:
                return None
            stack.append(action)
