"""Reading the parts that every dialect's lines are made of."""

from math import isfinite

from bridge.options import MAX_INTEGER

_DIGITS_OF_MAX = len(str(MAX_INTEGER))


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
    if scale == 1 and word.isdecimal() and len(word) < _DIGITS_OF_MAX:
        return int(word)
    try:
        value = float(word) * scale
    except ValueError:
        return None
    if not (isfinite(value) or word.lstrip("+-").isdecimal()):
        return None
    return round(max(-MAX_INTEGER, min(value, MAX_INTEGER)))
