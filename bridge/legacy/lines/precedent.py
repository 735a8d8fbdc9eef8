"""A cache of lark's readings, for the lines that come with every move.

Such lines are never the same twice, but they are the same tokens in the same order. So what is kept is the
way that lark took through a line: at each step the terminal that it chose, and those that it could have
preferred. A line that fits every step is one that lark would read in the same way. Any other goes to lark.
"""

import re
from collections.abc import Iterable, Iterator, Mapping

from lark import Lark


def precedent_of(lark: Lark, line: str, fields: Mapping[int | None, str]) -> re.Pattern[str] | None:
    """A pattern for the lines that lark reads like this one, with a group for each field.

    `fields` names the tokens that fill one, by where they start. None if no pattern can say it.
    """
    if len(lark.ignore_tokens) > 1:
        return None  # lark does not tell which of them it skipped
    try:
        pattern = re.compile("".join(_steps(lark, line, fields)) + r"\Z", lark.options.g_regex_flags)
    except re.error:  # a field that comes twice, or a name that no group may have
        return None
    has_only_fields = pattern.groups == len(fields)
    return pattern if has_only_fields and pattern.match(line) else None


def _steps(lark: Lark, line: str, fields: Mapping[int | None, str]) -> Iterator[str]:
    parser, end = lark.parse_interactive(line), 0
    for token in parser.iter_parse():
        expected = [*parser.choices(), *lark.ignore_tokens]  # type: ignore[no-untyped-call]
        if token.start_pos != end:
            yield _step(lark, lark.ignore_tokens[0], expected)
        step = _step(lark, token.type, expected)
        yield f"(?P<{fields[token.start_pos]}>{step})" if token.start_pos in fields else step
        end = token.end_pos or 0


def _step(lark: Lark, name: str, expected: Iterable[str]) -> str:
    """This terminal, where no other of as high a priority matches. Like lark, it never gives text back."""
    chosen = lark.get_terminal(name)
    rivals = [
        terminal.pattern.to_regexp()
        for terminal in lark.terminals
        if terminal.name in expected and terminal is not chosen and terminal.priority >= chosen.priority
    ]
    unrivalled = f"(?!{'|'.join(rivals)})" if rivals else ""
    return f"{unrivalled}(?>{chosen.pattern.to_regexp()})"
