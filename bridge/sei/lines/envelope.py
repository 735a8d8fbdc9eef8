"""SEI's lines: strict I-JSON, one object each (sections 5, 6.3 and 6.5)."""

import json
import re
from typing import Any, NoReturn

import msgspec

from bridge.errors import Invalid, quoted
from bridge.options import MAX_INTEGER

MAX_DEPTH = 64

_encode = msgspec.json.Encoder().encode
# An escaped backslash, a surrogate pair, or in the group, half of a pair.
_ESCAPES = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]|(ud[89a-f]))", re.IGNORECASE)


def encode(value: object) -> bytes:
    try:
        return _encode(value)
    except UnicodeEncodeError:
        return as_unicode(json.dumps(msgspec.to_builtins(value), ensure_ascii=False)).encode()


def as_unicode(text: str) -> str:
    """SEI is UTF-8, so an engine's other bytes become U+FFFD."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


class Null:
    """Stands for `null`, which no field of a request accepts, not even an optional one."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) != len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise Invalid(f"the key {quoted(key)} is repeated")
            seen.add(key)
    if None in found.values():
        return {key: Null() if value is None else value for key, value in pairs}
    return found


def _number(text: str) -> float:
    number = int(text[:20]) if text.lstrip("-").isdigit() else float(text)
    if abs(number) > MAX_INTEGER:
        raise Invalid("a number is beyond 2^53 - 1")
    return number


def _constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is no number")


_decode = json.JSONDecoder(
    object_pairs_hook=_object, parse_int=_number, parse_float=_number, parse_constant=_constant
).decode


def read_request(line: bytes) -> dict[str, Any]:
    """The request's fields, with a sound `id` and `op`. `Invalid` here is an envelope error."""
    try:
        text = line.decode()
        request = _decode(text)
        if any(_ESCAPES.findall(text)):
            raise ValueError("it has half of a surrogate pair")
    except UnicodeDecodeError:
        raise Invalid("the line is not UTF-8") from None
    except ValueError as error:
        raise Invalid(f"the line is not JSON ({error}): {quoted(text)}") from None
    except RecursionError:
        raise _too_deep() from None
    if not isinstance(request, dict):
        raise Invalid("the line is not a JSON object")
    if line.count(b"[") + line.count(b"{") > MAX_DEPTH:
        _check_depth(request)
    if type(request.get("id")) is not int or request["id"] < 0:
        raise Invalid("`id` must be an integer from 0")
    if not isinstance(request.get("op"), str):
        raise Invalid("`op` must be a string")
    return request


def _check_depth(request: dict[str, Any]) -> None:
    level: list[Any] = [request]
    for _ in range(MAX_DEPTH):
        inside = (item for outer in level for item in (outer.values() if isinstance(outer, dict) else outer))
        level = [item for item in inside if isinstance(item, dict | list)]
    if level:
        raise _too_deep()


def _too_deep() -> Invalid:
    return Invalid(f"the line is nested over {MAX_DEPTH} deep")
