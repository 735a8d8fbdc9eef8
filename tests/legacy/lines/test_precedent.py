"""A line that fits a precedent is read exactly as lark reads it, in any grammar."""

import random
from pathlib import Path

import pytest
from lark import UnexpectedInput

from bridge.games import game_named
from bridge.legacy.lines.grammar import Grammar, Message, field_name, message_name
from bridge.legacy.lines.table import DIALECTS, load_table

HEADS = {
    "host": "go wtime 1|go|position startpos moves a1|position fen 8/8|position 5|position tps x5|isready",
    "engine": "info depth 1|info depth 1 pv a1|info|bestmove a1|bestmove a1 ponder|move a1|readyok|pong",
}
WORDS = "moves searchmoves a1 7 -1.5 mate go pv PV string message error ponder draw startpos tps x5/x5 \xa0"


def by_lark(grammar, line):
    try:
        tree = grammar.lark.parse(line)
    except UnexpectedInput:
        return None
    fields = {}
    for token in tree.scan_values(lambda _: True):
        fields.setdefault(field_name(token.type), []).append(token.value)
    return Message(message_name(tree.data), {name: "\n".join(texts) for name, texts in fields.items()})


def compare(grammar, lines, monkeypatch):
    """Gives how many of the lines were read without a call to lark."""
    expected = [by_lark(grammar, line) for line in lines]
    parsed, parse = set(), grammar.lark.parse
    monkeypatch.setattr(grammar.lark, "parse", lambda line: parsed.add(line) or parse(line))
    assert [grammar.parse(line) for line in lines] == expected
    return len({line for line, message in zip(lines, expected, strict=True) if message} - parsed)


@pytest.mark.parametrize("role", HEADS)
@pytest.mark.parametrize("dialect", DIALECTS)
def test_shipped_grammars(dialect, role, monkeypatch):
    table, rng = load_table(dialect), random.Random(0)
    grammar = Grammar(Path(table.grammar), {}, role, game_named(table.games[0]).parameters)
    heads, words = HEADS[role].split("|"), WORDS.split(" ")
    lines = [
        rng.choice([" ", " ", "  ", "\t"]).join([rng.choice(heads), *rng.choices(words, k=rng.randrange(5))])
        for _ in range(1500)
    ]
    assert compare(grammar, [line.strip() for line in lines], monkeypatch) > 20


@pytest.mark.parametrize(
    "rules",
    [
        # A rival of a higher priority, of the same, and one that only a longer line shows.
        'engine: "b" MOVE -> best | "b" TEXT -> error\nMOVE: /\\S+/\nTEXT.1: /x\\S*/',
        'engine: "b" MOVE -> best | "b" TEXT -> error\nMOVE: /[ax1]{1,3}/\nTEXT: /x[ax1]*/',
        'engine: "b" MOVE PONDER? -> best | "b" TEXT _END -> error\n'
        "MOVE: /\\S+/\nPONDER: /\\S+/\nTEXT.1: /a(?= 1$)/\n_END: /1/",
        # lark gives no text back to let the next terminal match.
        'engine: "b" MOVE PONDER -> best\nMOVE: /a+1?/\nPONDER: /[x1]/',
        # A terminal that begins with a space, a sign that a pattern matches too, and a field that repeats.
        'engine: "b" MOVE -> best | "b" TEXT -> error\nMOVE: /\\S+/\nTEXT.1: / x.*/',
        'engine: "b" MOVE -> best | "b" "+" -> pong\nMOVE: /\\S+/',
        'engine: "b" MOVES+ -> info\nMOVES: /\\S+/',
        # A group of the terminal's own, and a comment to skip.
        'engine: "b" MOVE -> best\nMOVE: /(?P<first>[ax])\\S*/',
        'engine: "b" MOVE PONDER? -> best\nMOVE: /\\S+/\nPONDER: /\\S+/\nNOTE.1: /\\+.*/\n%ignore NOTE',
    ],
)
def test_grammars_that_users_may_write(rules, tmp_path, monkeypatch):
    path, rng = tmp_path / "own.lark", random.Random(0)
    path.write_text(f"%ignore /\\s+/\n{rules}\n")
    lines = ["b " + "".join(rng.choices("aax1+ ", k=rng.randrange(5))) for _ in range(400)]
    grammar = Grammar(path, {}, "engine")
    assert any(by_lark(grammar, line.strip()) for line in lines)
    compare(grammar, [line.strip() for line in lines], monkeypatch)
