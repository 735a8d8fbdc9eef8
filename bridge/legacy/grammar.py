"""A dialect's lark grammar: a line goes in, and a message with named fields comes out."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, Tree
from lark.exceptions import LarkError, UnexpectedInput
from lark.lexer import PatternRE, PatternStr, TerminalDef
from msgspec import Struct

from bridge.errors import ConfigError, nearest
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


class Message(Struct, frozen=True):
    kind: str
    fields: dict[str, str]  # a field that comes several times has its texts on separate lines


class Grammar:
    def __init__(self, path: Path, words: dict[str, str], role: str) -> None:
        """A parser for the lines that `role`, "host" or "engine", sends."""
        self._path, self._words = path, words
        try:
            self._lark = Lark(
                self._read(path),
                parser="lalr",
                start=role,
                source_path=str(path),
                import_paths=[self._import],
                edit_terminals=_whole_word,
                g_regex_flags=re.IGNORECASE,
                maybe_placeholders=False,
            )
        except (LarkError, re.error, OSError, RecursionError) as error:
            raise ConfigError(f"{path}: {' '.join(str(error).split())}") from None
        self._check_names(role)
        first = self._lark.parse_interactive("").choices()  # type: ignore[no-untyped-call]
        patterns = (
            terminal.pattern.to_regexp() for terminal in self._lark.terminals if terminal.name in first
        )
        # Failing in lark is slow, and a flood of chatter must not be.
        self._opens = re.compile("|".join(patterns), re.IGNORECASE).match
        self._short = lru_cache(maxsize=64)(self._parse)

    def parse(self, line: str) -> Message | None:
        if len(line) > MAX_LINE:
            return None
        line = (line if line.isprintable() else _JUNK.sub("", line)).strip()
        if not self._opens(line):
            return None
        return self._short(line) if len(line) < 12 else self._parse(line)

    def fills(self, message: str, field: str) -> bool:
        """Whether some form of a message has this field."""
        forms = (rule for rule in self._lark.rules if _message_name(rule.alias or "") == message)
        return any(_field_name(symbol.name) == field for rule in forms for symbol in rule.expansion)

    def _parse(self, line: str) -> Message | None:
        try:
            tree = self._lark.parse(line)
        except UnexpectedInput:
            return None
        fields: dict[str, str] = {}
        _collect(tree, fields)
        return Message(_message_name(tree.data), fields)

    def _read(self, path: Path) -> str:
        def renamed(match: re.Match[str]) -> str:
            return rename_words(match[1], self._words) if match[1] else match[0]

        text = read_text(path)
        return _LITERAL.sub(renamed, text) if self._words else text

    def _import(self, _base: object, name: str) -> tuple[str, str]:
        """A grammar may import its neighbours and the shipped ones."""
        for folder in (self._path.parent, DATA / "grammars"):
            if (folder / name).is_file():
                return str(folder / name), self._read(folder / name)
        raise FileNotFoundError(name)

    def _check_names(self, role: str) -> None:
        for rule in self._lark.rules:
            if rule.origin.name == role and (name := _message_name(rule.alias or role)) not in MESSAGES[role]:
                known = nearest(name, MESSAGES[role])
                raise ConfigError(
                    f"{self._path}: each line of `{role}` needs -> and a message, not {name!r}; {known}"
                )
            for symbol in rule.expansion:
                kept = symbol.is_term and not getattr(symbol, "filter_out", False)
                if kept and _field_name(symbol.name) not in FIELDS:
                    known = nearest(_field_name(symbol.name), map(str.upper, FIELDS))
                    raise ConfigError(f"{self._path}: the terminal {symbol.name} names no field; {known}")


def _whole_word(terminal: TerminalDef) -> None:
    """Without this, `infodepth5` would be read as three words."""
    if isinstance(terminal.pattern, PatternStr) and terminal.pattern.value[-1].isalnum():
        terminal.pattern = PatternRE(re.escape(terminal.pattern.value) + r"(?:\s++|$)")
        terminal.priority = _KEYWORD_PRIORITY


def _collect(tree: Tree[Any], fields: dict[str, str]) -> None:
    for child in tree.children:
        if isinstance(child, Token):
            name = _field_name(child.type)
            fields[name] = f"{fields[name]}\n{child.value}" if name in fields else child.value
        else:
            _collect(child, fields)


def _message_name(alias: str) -> str:
    return alias.rpartition("__")[2]  # lark prefixes what a grammar imports


@lru_cache(maxsize=256)
def _field_name(terminal: str) -> str:
    return _message_name(terminal).partition("_")[0].lower()
