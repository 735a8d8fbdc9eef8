"""A dialect's lark grammar: a line goes in, and a message with named fields comes out."""

import re
from functools import lru_cache
from pathlib import Path

from lark import Lark
from lark.exceptions import LarkError
from lark.grammar import Rule
from lark.lexer import PatternRE, PatternStr, TerminalDef

from bridge.errors import ConfigError, nearest
from bridge.legacy.parser import Message, Parser, message_name
from bridge.settings.files import DATA, read_text
from bridge.settings.table import rename_words

# Each message, with the fields that it may have. It must have those in capitals.
MESSAGES = {
    "host": {
        **dict.fromkeys(("hello", "sync", "ping", "debug", "problem", "stop", "quit", "ignored"), "text"),
        "set_option": "NAME text",
        "new_game": "size",
        "new_game_sized": "size halfkomi",
        "position": "size start record",
        "go": "fields roots",
        "ponderhit": "fields",
    },
    "engine": {
        **dict.fromkeys(("name", "version", "author", "hello_done", "sync_done", "pong", "error"), "text"),
        **dict.fromkeys(("registration", "copyprotection", "ignored"), "text"),
        **dict.fromkeys(("check", "number", "string", "button"), "NAME text"),
        "spin": "NAME fields",
        "combo": "NAME default choice",
        "sizes": "SIZE halfkomi",
        "info": "fields moves text",
        "best": "move ponder score",
    },
}
MAX_LINE = 256 << 10
_KEYWORD_PRIORITY = 2
_LITERAL = re.compile(r'//.*|("(?:\\.|[^"\\\n])*"|/(?:\\.|[^/\\\n])+/)')
_JUNK = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0a-\x1f\x7f\ufeff]")


class Grammar:
    def __init__(self, path: Path, words: dict[str, str], role: str) -> None:
        """A parser for the lines that `role`, "host" or "engine", sends."""
        self._path, self._words = path, words
        self.keywords: list[str] = []
        try:
            self.lark = Lark(
                self._read(path),
                parser="lalr",
                start=role,
                source_path=str(path),
                import_paths=[self._import],
                edit_terminals=self._whole_word,
                g_regex_flags=re.IGNORECASE,
            )
        except (LarkError, re.error, OSError, RecursionError) as error:
            raise ConfigError(f"{path}: {' '.join(str(error).split())}") from None
        self._parser = Parser(self.lark)
        self._parse_word = lru_cache(maxsize=16)(self._parser.parse)  # the same few come with every move
        self._rules: dict[str, list[Rule]] = {}
        for rule in self.lark.rules:
            self._rules.setdefault(rule.origin.name, []).append(rule)
        self._check_names(role)

    def parse(self, line: str) -> Message | None:
        if len(line) > MAX_LINE:
            return None
        line = (line if line.isprintable() else _JUNK.sub("", line)).strip()
        return self._parse_word(line) if len(line) < 9 else self._parser.parse(line)

    def fills(self, message: str, field: str) -> bool:
        """Whether some form of a message has this field."""
        forms = (rule for rule in self.lark.rules if message_name(rule.alias or "") == message)
        return any(field in self._fields_of(rule) for rule in forms)

    def _fields_of(self, rule: Rule) -> set[str]:
        symbols = [symbol.name for symbol in rule.expansion]
        for name in symbols:
            inner = (symbol.name for other in self._rules.get(name, ()) for symbol in other.expansion)
            symbols += set(inner).difference(symbols)
        return {self._parser.fields[name] for name in symbols if name in self._parser.fields}

    def _read(self, path: Path) -> str:
        text = read_text(path)
        if not self._words:
            return text
        return _LITERAL.sub(lambda match: rename_words(match[1], self._words) if match[1] else match[0], text)

    def _import(self, _base: object, name: str) -> tuple[str, str]:
        """A grammar may import its neighbours and the shipped ones."""
        for folder in (self._path.parent, DATA / "grammars"):
            if (folder / name).is_file():
                return str(folder / name), self._read(folder / name)
        raise FileNotFoundError(name)

    def _check_names(self, role: str) -> None:
        for rule in self._rules[role]:
            name = message_name(rule.alias or role)
            if name not in MESSAGES[role]:
                known = nearest(name, MESSAGES[role])
                raise ConfigError(
                    f"{self._path}: each line of `{role}` needs -> and a message, not {name!r}; {known}"
                )
            allowed, fields = MESSAGES[role][name].split(), self._fields_of(rule)
            if extra := fields.difference(map(str.lower, allowed)):
                expected = ", ".join(allowed).upper()
                raise ConfigError(
                    f"{self._path}: `{name}` has no field {min(extra).upper()}; expected {expected}"
                )
            if missing := [field for field in allowed if field.isupper() and field.lower() not in fields]:
                raise ConfigError(f"{self._path}: `{name}` needs the field {missing[0]}")

    def _whole_word(self, terminal: TerminalDef) -> None:
        """Without this, `infodepth5` would be read as three words."""
        if isinstance(terminal.pattern, PatternStr) and terminal.pattern.value[-1:].isalnum():
            self.keywords.append(terminal.pattern.value)
            terminal.pattern = PatternRE(re.escape(terminal.pattern.value) + r"(?!\S)")
            terminal.priority = _KEYWORD_PRIORITY
