"""Opening books, as docs/books.md describes them. What differs between games is in `games/book.py`."""

from pathlib import Path

from bridge.books.base import Book, Edition, file_errors
from bridge.errors import ConfigError

__all__ = ["Book", "Edition", "open_book"]


def open_book(path: str) -> Book:
    """Raises `ConfigError` for a file that is missing, too large or of another format. Little is read."""
    file = Path(path).absolute()
    with file_errors(file):
        if not file.stat().st_size or not file.is_file():
            raise ConfigError(f"{file}: the book is {'empty' if file.is_file() else 'not a file'}")
        if file.suffix.lower() == ".bin":
            from bridge.books.polyglot import PolyglotBook

            return PolyglotBook(file)
        from bridge.books.text import TextBook

        return TextBook(file)
