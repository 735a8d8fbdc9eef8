"""Reading and writing the parts that every dialect's lines are made of."""

from functools import lru_cache
from pathlib import Path

from bridge.legacy.grammar import Grammar
from bridge.options import MAX_INTEGER
from bridge.settings.table import PLACEHOLDER, Table


def grammar_of(table: Table, role: str) -> Grammar:
    return _grammar(table.grammar, tuple(table.words.items()), role)


@lru_cache(maxsize=16)
def _grammar(path: str, words: tuple[tuple[str, str], ...], role: str) -> Grammar:
    return Grammar(Path(path), dict(words), role)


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
