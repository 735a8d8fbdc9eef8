"""The file of a text book: whether it is one, and its lines."""

import codecs
from collections.abc import Iterator
from pathlib import Path

from bridge.books.base import file_errors
from bridge.errors import ConfigError

_SAMPLE_BYTES = 16 << 10
_LONGEST_LINE = 16 << 10  # a longer one is taken in parts, so that none holds a session up
_PACKED = (".zip", ".gz", ".bz2", ".xz", ".zst", ".7z", ".rar")
_OTHER_FORMATS = {
    **dict.fromkeys((".ctg", ".ctb", ".cto"), "ChessBase's CTG"),
    **dict.fromkeys((".kif", ".kifu", ".ki2", ".ki2u"), "KIF or KI2"),
    ".abk": "Arena's ABK",
    ".cbh": "ChessBase's CBH",
    ".csa": "CSA",
    ".obk": "OBK",
    ".sbk": "ShogiGUI's SBK",
    ".xqf": "XQF",
}


def encoding_of(path: Path, size: int) -> str:
    """Raises `ConfigError` for a file that is no text book, and names its format if it can."""
    with path.open("rb") as file:
        head = file.read(_SAMPLE_BYTES)
        file.seek(max(size - _SAMPLE_BYTES, 0))
        tail = file.read()
    suffix = path.suffix.lower()
    if suffix in _PACKED:
        raise ConfigError(f"{path}: the book is a {suffix} archive; unpack it first")
    is_yaneuraous = head.removeprefix(codecs.BOM_UTF8).startswith(b"#YANEURAOU-DB")
    if name := "YaneuraOu's DB" if is_yaneuraous else _OTHER_FORMATS.get(suffix):
        raise ConfigError(
            f"{path}: the format {name} is not read, only PolyGlot's .bin, PGN, PTN and rows of moves"
        )
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"  # as PowerShell's `>` writes
    if b"\0" in tail:
        raise ConfigError(f"{path}: the book is neither text nor a PolyGlot book named *.bin")
    return "utf-8-sig"


def lines_of(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    """Each line with its number."""
    # Names and comments come in any encoding, but moves are ASCII.
    with file_errors(path), path.open(encoding=encoding, errors="replace") as file:
        number, rest = 1, ""
        while part := file.readline(_LONGEST_LINE):
            text, rest = rest + part, ""
            if len(part) == _LONGEST_LINE and part[-1] != "\n":
                cut = _place_to_cut(text)
                text, rest = text[:cut], text[cut:]
            yield number, text
            number += part[-1] == "\n"
        yield number, rest


def _place_to_cut(text: str) -> int:
    """Before a game if there is one, where a line break changes nothing."""
    places = (text.rfind(mark) for mark in (" 1.", "[", " "))
    return next((place for place in places if place > 0), len(text))
