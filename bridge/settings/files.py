"""Reading TOML files into typed values, with errors that say where and what was expected."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from bridge.errors import ConfigError, nearest, quoted
from bridge.games import games_with_key

T = TypeVar("T", bound=msgspec.Struct)

_PACKAGE = Path(__file__).parent.parent
# A wheel has the data inside the package, a checkout beside it.
DATA = _PACKAGE if (_PACKAGE / "grammars").is_dir() else _PACKAGE.parent
_MAX_BYTES = 256 << 10
_BACKSLASH = r"write a Windows path or a pattern in single quotes, as in 'C:\engines\x.exe'"
_TOML_WORDS = {"`object`": "a table", "`array`": "a list", "`str`": "a string", "`bool`": "true or false"}


def doc(text: str, **constraints: Any) -> msgspec.Meta:
    """A setting's description, from which the reference pages are generated."""
    return msgspec.Meta(description=text, **constraints)


def docs_of(kind: type) -> dict[str, msgspec.Meta]:
    """What `doc` says of each field that this class itself declares."""
    hints = getattr(kind, "__annotations__", {}).items()
    return {key: hint.__metadata__[-1] for key, hint in hints if hasattr(hint, "__metadata__")}


def read_text(path: Path) -> str:
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path}: this is not UTF-8 text; save it as UTF-8") from None
    if len(text) > _MAX_BYTES:
        raise ConfigError(f"{path}: the file is over the limit of {_MAX_BYTES >> 10} KiB")
    return text


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        values = tomllib.loads(text)
        _refuse_control_characters(values, path, "")
        return values
    except RecursionError:
        raise ConfigError(f"{path}: the values are nested too deeply") from None
    except ValueError as error:
        where = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(where[1]) - 1].strip() if where else ""
        hint = f"; {_BACKSLASH}" if "\\" in line else ""
        if bare := re.fullmatch(r"([^=]+?) *= *(?!true|false)([A-Za-z./~][^'\"#]*)", line):
            hint = f"; text needs quotes: {bare[1]} = '{bare[2]}'"
        raise ConfigError(f"{path}: {error}" + (f": {quoted(line)}" if line else "") + hint) from None


def read_value(text: str) -> Any:
    """A flag's value: TOML if it is that, else a string, which then needs no quotes."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return text


def _refuse_control_characters(value: object, source: object, key: str) -> None:
    """In double quotes, "C:\\temp\\new" is valid TOML for a tab and a line feed."""
    if isinstance(value, str) and re.search(r"[\x00-\x1f]", value):
        raise ConfigError(f"{source}: {key}: {quoted(value)} has a control character; {_BACKSLASH}")
    if isinstance(value, list | dict):
        for name, item in value.items() if isinstance(value, dict) else (("", item) for item in value):
            _refuse_control_characters(name, source, key)
            _refuse_control_characters(item, source, f"{key}.{name}".strip("."))


def resolve(path: str, folder: Path) -> str:
    return os.path.join(folder, os.path.expanduser(path))


def merge(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in over.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = merge(base[key], value) if both else value
    return merged


def convert(values: Mapping[str, Any], kind: type[T], source: object) -> T:
    try:
        return msgspec.convert(values, kind)
    except msgspec.ValidationError as error:
        raise ConfigError(f"{source}: {_name_entry(_explain(str(error), kind), values, kind)}") from None


def fits(values: Mapping[str, Any], kind: type[T]) -> bool:
    try:
        msgspec.convert(values, kind)
    except msgspec.ValidationError:
        return False
    return True


def _name_entry(message: str, values: Mapping[str, Any], kind: type[T]) -> str:
    """msgspec does not say which entry of a table is wrong."""
    title, unnamed, rest = message.partition("[...]")
    if (
        not unnamed
        or not isinstance(entries := values.get(title), dict)
        or not fits({**values, title: {}}, kind)
    ):
        return message.replace("[...]", "")
    key = next(key for key, entry in entries.items() if not fits({**values, title: {key: entry}}, kind))
    return f"{title}.{key}{rest}" + (f"; {misplaced(key)}" if is_a_key(key, kind) else "")


def is_a_key(name: str, kind: type[T]) -> bool:
    return name in kind.__struct_fields__ or any(games_with_key(name))


def misplaced(key: str) -> str:
    return f"the setting `{key}` goes above the first [table]"


def _explain(message: str, kind: type[T]) -> str:
    from msgspec import inspect

    problem, _, where = message.partition(" - at `$")
    path = where.strip("`.")
    found: Any = inspect.type_info(kind)
    for step in re.findall(r"\w+|\[[^\]]*\]", path):
        if isinstance(found, inspect.StructType):
            found = next(field.type for field in found.fields if field.name == step)
        else:
            found = getattr(found, "item_type", None) or getattr(found, "value_type", found)
        while isinstance(found, inspect.Metadata | inspect.UnionType):
            found = found.type if isinstance(found, inspect.Metadata) else found.types[0]
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        key = f"{path}.{unknown[1]}".strip(".")
        names = [field.name for field in found.fields]
        is_shortened = any(name.startswith(unknown[1]) for name in names)
        is_misplaced = path and not is_shortened and is_a_key(unknown[1], kind)
        hint = misplaced(unknown[1]) if is_misplaced else nearest(unknown[1], names)
        return f"unknown key {quoted(key)}; {hint}"
    if missing := re.fullmatch(r"Object missing required field `(.*)`", problem):
        return f"the key {f'{path}.{missing[1]}'.strip('.')!r} is missing"
    if isinstance(found, inspect.LiteralType):
        return f"{path}: expected one of {', '.join(map(repr, found.values))}"
    problem = problem.replace(" | null", "")
    for word, plain in _TOML_WORDS.items():
        problem = problem.replace(word, plain)
    return f"{path}: {problem[0].lower()}{problem[1:]}" if path else problem
