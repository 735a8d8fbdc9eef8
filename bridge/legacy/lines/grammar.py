"""A dialect's lark grammar: a line goes in, and a message with named fields comes out."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from lark import Lark, Token
from lark.exceptions import LarkError, UnexpectedInput
from lark.grammar import Rule, Symbol
from lark.lexer import PatternRE, PatternStr, TerminalDef
from msgspec import Struct

from bridge.errors import ConfigError, nearest
from bridge.games import game_named
from bridge.legacy.lines.precedent import precedent_of
from bridge.legacy.lines.table import Table, rename_words
from bridge.settings.files import DATA, read_text

# Each message, with the fields that it may have. It must have those in capitals.
MESSAGES = {
    "host": {
        **dict.fromkeys(("hello", "sync", "ping", "debug", "problem", "stop", "quit", "ignored"), "text"),
        "set_option": "NAME text",
        "new_game": "size",
        "new_game_sized": "size",
        "game_over": "text",
        "position": "size start record",
        "ban": "roots",
        "go": "fields roots",
        "ponderhit": "fields",
    },
    "engine": {
        **dict.fromkeys(("name", "version", "author", "hello_done", "sync_done", "pong", "error"), "text"),
        **dict.fromkeys(("registration", "copyprotection", "ignored"), "text"),
        **dict.fromkeys(("check", "number", "string", "filename", "button"), "NAME text"),
        "spin": "NAME fields",
        "combo": "NAME default choice",
        "sizes": "SIZE",
        "info": "fields moves text",
        "best": "move ponder score advice",
    },
}
_WITH_PARAMETERS = ("new_game", "new_game_sized", "position", "sizes")  # these may have any of the game's too
MAX_LINE = 256 << 10
_KEYWORD_PRIORITY = 2
_WITH_EVERY_MOVE = ("position", "go", "sync", "info", "best", "sync_done", "pong")
_MOST_PRECEDENTS = 16
_SPACES = (r"\s+", " ")
_LITERAL = re.compile(r'//.*|("(?:\\.|[^"\\\n])*"|/(?:\\.|[^/\\\n])+/)')
_JUNK = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0a-\x1f\x7f\ufeff]")


class Message(Struct, frozen=True):
    """A line as the grammar reads it."""

    kind: str
    fields: dict[str, str]  # a field that comes several times has its texts on separate lines


@lru_cache(maxsize=256)
def message_name(alias: str) -> str:
    return str(alias.rpartition("__")[2])  # lark prefixes what a grammar imports


@lru_cache(maxsize=256)
def field_name(terminal: str) -> str:
    return message_name(terminal).partition("_")[0].lower()


def clean(line: str) -> str:
    """A line without colour codes, control characters and the space around it."""
    return (line if line.isprintable() else _JUNK.sub("", line)).strip()


class Grammar:
    """A parser for the lines that one role, "host" or "engine", sends."""

    def __init__(self, path: Path, words: dict[str, str], role: str, parameters: Iterable[str] = ()) -> None:
        self._path, self._words, self._role, self._parameters = path, words, role, list(parameters)
        self.keywords: dict[str, str] = {}  # each quoted word, by its terminal
        self._literals: dict[str, str] = {}  # the pattern of each terminal that is a quoted word
        try:
            self.lark = Lark(
                self._read(path),
                parser="lalr",
                start=role,
                source_path=str(path),
                import_paths=[self._import],
                edit_terminals=self._whole_word,
                g_regex_flags=re.IGNORECASE,
                maybe_placeholders=False,
            )
        except (LarkError, re.error, OSError, RecursionError) as error:
            raise ConfigError(f"{path}: {' '.join(str(error).split())}") from None
        self._forms: set[tuple[str, ...]] = set()  # the messages with their fields that have a precedent
        self._precedents: dict[str, list[tuple[str, re.Pattern[str]]]] = {}  # by first word, with the message
        self._rules: dict[str, list[Rule]] = {}
        for rule in self.lark.rules:
            self._rules.setdefault(rule.origin.name, []).append(rule)
        self._check_names()
        forms = self._rules[role]
        others = self._openings(rule for rule in forms if message_name(rule.alias or "") != "info")
        infos = self._openings(rule for rule in forms if message_name(rule.alias or "") == "info")
        # By the grammar's own rules, these tell from a line's first words what lark could make of it.
        self.may_be_a_message = re.compile(self._openings(forms, most=1), re.IGNORECASE).match
        self.can_only_be_info = re.compile(f"(?!{others})(?:{infos})", re.IGNORECASE).match

    def parse(self, line: str) -> Message | None:
        if len(line) > MAX_LINE:
            return None
        line = clean(line)
        for kind, precedent in self._precedents.get(line.partition(" ")[0], ()):
            if match := precedent.match(line):
                return Message(kind, match.groupdict())
        if not self.may_be_a_message(line):
            return None  # lark takes many times as long to say so
        try:
            tree = self.lark.parse(line)
        except UnexpectedInput:
            return None
        tokens, fields = list(tree.scan_values(lambda _: True)), dict[str, str]()
        for token in tokens:
            name = field_name(token.type)
            fields[name] = f"{fields[name]}\n{token.value}" if name in fields else token.value
        message = Message(message_name(tree.data), fields)
        if message.kind in _WITH_EVERY_MOVE:
            self._remember(message, line, tokens)
        return message

    def _remember(self, message: Message, line: str, tokens: list[Token]) -> None:
        form = (message.kind, *message.fields)
        if form in self._forms or len(self._forms) >= _MOST_PRECEDENTS:
            return
        self._forms.add(form)
        fields = {token.start_pos: field_name(token.type) for token in tokens}
        if precedent := precedent_of(self.lark, line, fields):
            self._precedents.setdefault(line.partition(" ")[0], []).append((message.kind, precedent))

    def fills(self, message: str, field: str) -> bool:
        """Whether some form of a message has this field."""
        forms = (rule for rule in self._rules[self._role] if message_name(rule.alias or "") == message)
        return any(field in self._fields_of(rule) for rule in forms)

    def words_of(self, message: str) -> set[str]:
        """The quoted words that the forms of a message hold, in lowercase."""
        forms = (rule for rule in self._rules[self._role] if message_name(rule.alias or "") == message)
        names = {symbol.name for rule in forms for symbol in self._symbols_of(rule)}
        return {word.lower() for name, word in self.keywords.items() if name in names}

    def _fields_of(self, rule: Rule) -> set[str]:
        symbols = self._symbols_of(rule)
        return {field_name(symbol.name) for symbol in symbols if not getattr(symbol, "filter_out", True)}

    def _symbols_of(self, rule: Rule) -> list[Symbol]:
        symbols, entered = list(rule.expansion), set()
        for symbol in symbols:  # which grows as rules are entered
            if not symbol.is_term and symbol.name not in entered:
                entered.add(symbol.name)
                for inner in self._rules[symbol.name]:
                    symbols += inner.expansion
        return symbols

    def _openings(self, rules: Iterable[Rule], most: int = 2) -> str:
        """A pattern that every line of these rules begins with. Empty if they can begin with anything."""
        ignored = (self.lark.get_terminal(name).pattern.value for name in self.lark.ignore_tokens)
        if any(pattern not in _SPACES for pattern in ignored):
            return ""
        openings = set()
        for rule in rules:
            openings |= self._first_words(rule, most, entered=())
        return "" if "" in openings else "|".join(sorted(openings)) or "(?!)"

    def _first_words(self, rule: Rule, most: int, entered: tuple[str, ...]) -> set[str]:
        first = rule.expansion[0] if rule.expansion else None
        if first and not first.is_term and first.name not in entered:
            inner_rules = self._rules[first.name]
            return set().union(
                *(self._first_words(inner, most, (*entered, first.name)) for inner in inner_rules)
            )
        words = []
        for symbol in rule.expansion[:most]:
            if symbol.name not in self._literals:
                break
            words.append(self._literals[symbol.name])
        return {r"\s*".join(words)}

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

    def _check_names(self) -> None:
        role = self._role
        for rule in self._rules[role]:
            name = message_name(rule.alias or role)
            if name not in MESSAGES[role]:
                known = nearest(name, MESSAGES[role])
                raise ConfigError(
                    f"{self._path}: each line of `{role}` needs -> and a message, not {name!r}; {known}"
                )
            allowed, fields = MESSAGES[role][name].split(), self._fields_of(rule)
            if name in _WITH_PARAMETERS:
                allowed += (field for field in self._parameters if field != "size")
            if extra := fields.difference(map(str.lower, allowed)):
                expected = ", ".join(allowed).upper()
                raise ConfigError(
                    f"{self._path}: `{name}` has no field {min(extra).upper()}; expected {expected}"
                )
            if missing := [field for field in allowed if field.isupper() and field.lower() not in fields]:
                raise ConfigError(f"{self._path}: `{name}` needs the field {missing[0]}")

    def _whole_word(self, terminal: TerminalDef) -> None:
        """Without this, `infodepth5` would be read as three words."""
        if not isinstance(terminal.pattern, PatternStr):
            return
        word = terminal.pattern.value
        self._literals[terminal.name] = re.escape(word)
        if word[-1:].isalnum():
            self.keywords[terminal.name] = word
            self._literals[terminal.name] += r"(?!\S)"
            terminal.pattern = PatternRE(self._literals[terminal.name])
            terminal.priority = _KEYWORD_PRIORITY


def grammar_of(table: Table, role: str) -> Grammar:
    return _grammar(table.grammar, tuple(table.words.items()), role, table.games[0])


@lru_cache(maxsize=16)
def _grammar(path: str, words: tuple[tuple[str, str], ...], role: str, game: str) -> Grammar:
    return Grammar(Path(path), dict(words), role, game_named(game).parameters)
