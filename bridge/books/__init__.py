"""Opening books, as docs/books.md describes them. What differs between games is in `games/book.py`."""

from pathlib import Path

from bridge.books.base import Book, reading
from bridge.errors import ConfigError

__all__ = ["Book", "open_book"]


def open_book(path: str) -> Book:
    """Raises `ConfigError` for a file that is missing, cut short or too large. Little of it is read."""
    file = Path(path).absolute()
    with reading(file):
        if not file.stat().st_size or not file.is_file():
            raise ConfigError(f"{file}: the book is {'empty' if file.is_file() else 'not a file'}")
        if file.suffix.lower() == ".bin":
            from bridge.books.polyglot import PolyglotBook

            return PolyglotBook(file)
        from bridge.books.text import TextBook

        return TextBook(file)
