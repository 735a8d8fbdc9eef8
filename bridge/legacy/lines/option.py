"""An engine's `option` lines, read as forgivingly as they are written."""

import re

from bridge.legacy.lines.table import Table
from bridge.legacy.lines.words import number, read_fields
from bridge.options import DECIMAL, Option

OPTION_KINDS = ("check", "spin", "number", "combo", "string", "filename", "button")
_INT32 = 2**31 - 1
_RANGE_WORDS = ("default", "min", "max")


def read_option(kind: str, fields: dict[str, str], table: Table) -> Option:
    """`kind` and `fields` are the grammar's message."""
    label, early = _split_name(fields["name"], table)
    if kind == "button":
        return Option("button", None, label=label)
    if kind == "spin":
        return _read_spin(label, f"{early} {fields.get('fields', '')}", table)
    text = fields.get("text", fields.get("default", early.partition(" ")[2] or None))
    if kind == "check":
        truths = [Option("bool", None).read(word) for word in (text or "").split()]
        return Option("bool", next((truth for truth in truths if isinstance(truth, bool)), None), label=label)

    words = table.options
    option = Option("string", "" if text == words.empty else text, label=label)
    option.numeric, option.filename = kind == "number", kind == "filename"
    if text is None and kind != "combo" and "{default}" in words.string:
        option.default, option.blank = "", True  # where the dialect declares defaults, one left out is empty
    if "choice" in fields:
        choices = ["" if choice == words.empty else choice for choice in fields["choice"].split("\n")]
        option.values = list(dict.fromkeys(choices))
        if isinstance(option.default, str):
            option.default = str(option.read(option.default))
            if option.default not in option.values:
                option.values.append(option.default)
    return option


def _split_name(name: str, table: Table) -> tuple[str, str]:
    """Some engines put the default before the type, where the grammar takes it for part of the name."""
    default = table.words.get("default", "default")
    label, *early = re.split(rf"\s+(?={default}\s)", name, maxsplit=1)
    return label, "".join(early)


def _read_spin(label: str, text: str, table: Table) -> Option:
    found = read_fields(text)
    written = [found.get(table.words.get(word, word), "") for word in _RANGE_WORDS]
    if not any(written) and len(text.split()) == 2:  # `range 1 100`
        written = ["", *text.split()]
    default, least, most = (word if DECIMAL.fullmatch(word) else None for word in written)
    if any(word and "." in word for word in (default, least, most)):
        span = (least or str(-_INT32), most or str(_INT32))
        return Option("string", default, label=label, numeric=True, span=span)
    value = number(default)
    ends = [number(least or str(-_INT32)) or 0, number(most or str(_INT32)) or 0]
    if value is not None:
        ends.append(value)
    return Option("int", value, min(ends), max(ends), label=label)
