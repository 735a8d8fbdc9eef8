"""Reading and writing the parts that every dialect's lines are made of."""

from functools import lru_cache
from pathlib import Path

from bridge.errors import ConfigError, nearest
from bridge.games import game_named
from bridge.legacy.grammar import Grammar
from bridge.options import MAX_INTEGER
from bridge.settings.table import PLACEHOLDER, Table


def grammar_of(table: Table, role: str) -> Grammar:
    return _grammar(table.grammar, tuple(table.words.items()), role)


@lru_cache(maxsize=16)
def _grammar(path: str, words: tuple[tuple[str, str], ...], role: str) -> Grammar:
    return Grammar(Path(path), dict(words), role)


def check_dialect(table: Table, source: str) -> None:
    """Find the mistakes in a user's dialect now, rather than when an engine first says something."""
    facts = game_named(table.game).facts
    for name in PLACEHOLDER.findall(" ".join(table.go.extra.values())):
        if name not in facts:
            raise ConfigError(
                f"{source}: go.extra: unknown placeholder {name!r} in {table.game}; {nearest(name, facts)}"
            )
    samples = {"size": 5, "halfkomi": 0, "name": "x", "value": "1", "move": "a1", "text": "x"}
    for role, title, keys in (
        (
            "host",
            "commands",
            ("hello", "start", "go", "sync", "ping", "new_game", "set_option", "stop", "quit"),
        ),
        ("engine", "replies", ("hello_done", "best", "name", "sync_done", "pong")),
    ):
        grammar = grammar_of(table, role)
        for key in keys:
            template = getattr(getattr(table, title), key)
            if template and not grammar.parse(line := fill(template, **samples)):
                raise ConfigError(
                    f"{source}: {title}.{key}: {table.grammar} does not read {line!r}; "
                    "a word is renamed in the grammar and the table at once under [words]"
                )


@lru_cache(maxsize=256)
def _format(template: str) -> str:
    parts = PLACEHOLDER.split(template)
    parts[::2] = (literal.replace("{", "{{").replace("}", "}}") for literal in parts[::2])
    parts[1::2] = (f"{{{name}}}" for name in parts[1::2])
    return "".join(parts)


def fill(template: str, **values: object) -> str:
    return _format(template).format_map(values).rstrip()


def first_word(text: str) -> str:
    return "".join(text.lower().split(None, 1)[:1])


def key(field: str) -> str:
    """The word by which a field is known: `cp` in `score cp`."""
    return field.rpartition(" ")[2].lower()


def read_fields(text: str) -> dict[str, str]:
    """Each word with the one after it, which is its value if it has any."""
    words = text.lower().split()
    return dict(zip(words, [*words[1:], ""], strict=False))


def number(word: str | None, scale: float = 1) -> int | None:
    """A word as a whole number that SEI can carry, if it is a number at all."""
    if not word:
        return None
    try:
        value = int(word) if scale == 1 and word.isdigit() else round(float(word) * scale)
    except (ValueError, OverflowError):
        return None
    return value if -MAX_INTEGER <= value <= MAX_INTEGER else MAX_INTEGER if value > 0 else -MAX_INTEGER
