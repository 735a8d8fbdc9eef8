"""Small books for tests."""

from bridge.books import open_book
from bridge.errors import ConfigError
from bridge.games import rules_named


def saved(folder, text, name="book.txt"):
    path = folder / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return str(path)


def read(book, rules, plies=None):
    """The finished edition of a book, or its failure."""
    while not (
        edition := book.edition(rules_named(rules) if isinstance(rules, str) else rules, plies)
    ).is_finished:
        edition.read_on()
    if edition.failure:
        raise ConfigError(edition.failure)
    return edition


def prepared(folder, text, rules, name="book.txt", plies=None):
    return read(open_book(saved(folder, text, name)), rules, plies)


def after(rules, moves=""):
    position = (rules_named(rules) if isinstance(rules, str) else rules).start
    for move in moves.split():
        position = position.play(move)
    return position


def listed(book, position):
    return {reached.move: weight for reached, weight in book.moves(position)}


def tree(book, position):
    """Every line of a book that has no repetitions, with the weight of its last move."""
    lines = {}
    for reached, weight in book.moves(position):
        lines[reached.move] = weight
        lines |= {f"{reached.move} {rest}": count for rest, count in tree(book, reached).items()}
    return lines
