"""A dialect's lark grammar: a line goes in, and a message with named fields comes out."""

import re
from pathlib import Path

from lark import Lark
from lark.exceptions import LarkError
from lark.lexer import PatternRE, PatternStr, TerminalDef

from bridge.errors import ConfigError, nearest
from bridge.legacy.parser import Message, Parser, message_name
from bridge.settings.files import DATA, read_text
from bridge.settings.table import rename_words

MESSAGES = {
    "host": (
        *("hello", "sync", "ping", "debug", "set_option", "new_game", "new_game_sized", "position"),
        *("go", "problem", "ponderhit", "stop", "quit", "ignored"),
    ),
    "engine": (
        *("name", "version", "author", "sizes", "check", "spin", "number", "combo", "string", "button"),
        *(
            "hello_done",
            "sync_done",
            "pong",
            "info",
            "best",
            "error",
            "registration",
            "copyprotection",
            "ignored",
        ),
    ),
}
FIELDS = (
    *("name", "text", "default", "choice", "fields", "size", "halfkomi", "start", "record"),
    *("roots", "moves", "move", "ponder", "score"),
)
MAX_LINE = 256 << 10
_KEYWORD_PRIORITY = 2
_LITERAL = re.compile(r'//.*|("(?:\\.|[^"\\\n])*"|/(?:\\.|[^/\\\n])+/)')
_JUNK = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0a-\x1f\x7f\ufeff]")


class Grammar:
    def __init__(self, path: Path, words: dict[str, str], role: str) -> None:
        """A parser for the lines that `role`, "host" or "engine", sends."""
        self._path, self._words = path, words
        try:
            self.lark = Lark(
                self._read(path),
                parser="lalr",
                start=role,
                source_path=str(path),
                import_paths=[self._import],
                edit_terminals=_whole_word,
                g_regex_flags=re.IGNORECASE,
            )
        except (LarkError, re.error, OSError, RecursionError) as error:
            raise ConfigError(f"{path}: {' '.join(str(error).split())}") from None
        self._parser = Parser(self.lark)
        self._check_names(role)

    def parse(self, line: str) -> Message | None:
        if len(line) > MAX_LINE:
            return None
        return self._parser.parse((line if line.isprintable() else _JUNK.sub("", line)).strip())

    def fills(self, message: str, field: str) -> bool:
        """Whether some form of a message has this field."""
        forms = (rule for rule in self.lark.rules if message_name(rule.alias or "") == message)
        return any(
            self._parser.fields.get(symbol.name) == field for rule in forms for symbol in rule.expansion
        )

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
        for rule in self.lark.rules:
            if rule.origin.name == role and (name := message_name(rule.alias or role)) not in MESSAGES[role]:
                known = nearest(name, MESSAGES[role])
                raise ConfigError(
                    f"{self._path}: each line of `{role}` needs -> and a message, not {name!r}; {known}"
                )
        for terminal, field in self._parser.fields.items():
            if field not in FIELDS:
                known = nearest(field, map(str.upper, FIELDS))
                raise ConfigError(f"{self._path}: the terminal {terminal} names no field; {known}")


def _whole_word(terminal: TerminalDef) -> None:
    """Without this, `infodepth5` would be read as three words."""
    if isinstance(terminal.pattern, PatternStr) and terminal.pattern.value[-1:].isalnum():
        terminal.pattern = PatternRE(re.escape(terminal.pattern.value) + r"(?!\S)")
        terminal.priority = _KEYWORD_PRIORITY
