"""Our parsers: on every recorded line, and on whatever Hypothesis can think of."""

import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lark import UnexpectedInput

from bridge.games import rules_named
from bridge.legacy.lines.grammar import grammar_of, message_name
from bridge.legacy.lines.table import DIALECTS, load_table
from bridge.legacy.lines.words import number
from bridge.options import MAX_INTEGER
from tests.support import CHESS, SHOGI, TAK5, data
from tests.support.rig import RULES, Rig, sei_engine

# What real engines print that belongs to no protocol, and what the recordings send wrong on purpose.
CHATTER = re.compile(
    r"$|Unknown (Tei )?[Cc]ommand|No such option|Setting |Something went wrong|ERROR!|Error \(|"
    r"(Fairy-)?Stockfish [\d[]|Glaurung|Toga|Code was|EgbbProbe|Sjaak|Type 'help'|#\[| +[1-8a]"
)


def recordings():
    for file in data("tak/transcripts").glob("*/*.txt"):
        yield file, "tinue" if "tinue" in file.parent.name else "tei"
    for file in data("transcripts").glob("u[cs]i-*.txt"):
        yield file, file.name[:3]
    for file in data("transcripts").glob("ucci-*.txt"):
        yield file, "ucci"


def test_every_recorded_line_is_parsed_or_deliberately_skipped():
    grammars = {
        (name, sign): grammar_of(load_table(name), role)
        for name in DIALECTS
        for sign, role in (("<", "engine"), (">", "host"))
    }
    parsed = 0
    for file, dialect in recordings():
        for line in file.read_text().split("\n"):
            if line[:2] in ("< ", "> "):
                message = grammars[dialect, line[0]].parse(line[2:])
                parsed += bool(message)
                assert message or (CHATTER if line[0] == "<" else re.compile("$|nonesuch|uci$")).match(
                    line[2:]
                ), (
                    file,
                    line,
                )
                if message and " pv " in line:
                    assert message.fields.get("moves", "").split() == line.split(" pv ")[1].split()
    assert parsed > 7000


def test_every_recorded_handshake_gives_sound_options():
    for file, dialect in recordings():
        if file.parent.name == "transcripts" or file.name == "handshake.txt":
            said = [line[2:] for line in file.read_text().split("\n") if line[:2] == "< "]
            rig = Rig(dialect, said[: said.index(f"{dialect}ok")])
            defaults = {name: option["default"] for name, option in rig.hello["options"].items()}
            assert all(re.fullmatch("[a-z0-9_]+", name) for name in defaults) and "half_komi" not in defaults
            rig.request("configure", options=defaults)
            assert rig.done()["ev"] == "done" and rig.sent() == []


WORDS = """
    tinue tei uci usi teinewgame ucinewgame usinewgame isready readyok ready ping pong uciok teiok usiok
    id name ver option setoption value type spin check combo string range button default min max var
    <empty> size halfkomi HalfKomi MultiPV UCI_Elo UCI_LimitStrength Hash debug position startpos fen
    sfen tps moves go ponder ponderhit stop infinite wtime btime winc time1 time2 control movestogo
    byoyomi movetime depth nodes mate searchmoves info score cp wdl pv multipv lowerbound solved win
    resign bestmove move error true 0 1 5 -1 + 1.5 1e999 nan ² 99999999999999999999999 a1 e5 e2e4 7g7f
    x5/x5/x5/x5/x5 [TPS [Size "5"] [Komi " { } 1. --
"""
NONSENSE = st.lists(
    st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=4), max_size=9).map(" ".join), max_size=8
)
OPENERS = st.sampled_from(
    [
        "go",
        "position",
        "position startpos moves",
        "setoption name",
        "info",
        "info score",
        "option name Hash type",
        "option",
        "size",
        "bestmove",
        "move",
    ]
)
LINES = st.builds(
    lambda openers, lines: [f"{a} {b}" for a, b in zip(openers, lines, strict=False)] + lines,
    st.lists(OPENERS, max_size=8),
    NONSENSE,
)


@pytest.mark.slow
@pytest.mark.parametrize("role", ["host", "engine"])
@pytest.mark.parametrize("dialect", DIALECTS)
@given(lines=LINES)
def test_a_lines_first_words_tell_no_more_than_lark_does(dialect, role, lines):
    grammar = grammar_of(load_table(dialect), role)
    for line in filter(str.isprintable, map(str.strip, lines)):
        with suppress(UnexpectedInput):
            kind = message_name(grammar.lark.parse(line).data)
            assert grammar.may_be_a_message(line) and grammar.parse(line).kind == kind
            assert kind == "info" or not grammar.can_only_be_info(line)


@pytest.mark.slow
@pytest.mark.parametrize("dialect", DIALECTS)
@given(lines=LINES)
def test_nothing_from_a_legacy_host_hurts(dialect, lines):
    rig = Rig(
        "sei",
        sei_engine([TAK5, CHESS, SHOGI, RULES["ucci"]], features={"roots": {}, "lines": {"max": 3}}),
        host=dialect,
    )
    rig.host(*lines, "stop", "stop", "isready")
    rig.wait(2000)
    has_quit = rig.session.status == 0 and "quit" in " ".join(lines).lower()
    assert rig.session.status is None or has_quit or "3 searches" in rig.replies()[-1]


@pytest.mark.slow
@pytest.mark.parametrize("dialect", DIALECTS)
@given(greeting=LINES, lines=LINES)
def test_nothing_from_a_legacy_engine_hurts(dialect, greeting, lines):
    rig = Rig(dialect, ["id name X", *greeting])
    if rig.session.status is None and RULES[dialect] in rig.hello["rules"]:
        rig.search(limits={"movetime": 300})
        rig.engine(*lines)
        rig.wait(300)
        event = rig.events()[0]
        assert "re" not in event or event["best"] in rules_named(RULES[dialect]).start.legal()


def test_a_number_of_any_length_is_clamped_and_other_words_are_no_numbers():
    for digits in (17, 400, 5000):
        assert number("9" * digits) == number("9" * digits, 1000) == MAX_INTEGER
        assert number("-" + "9" * digits) == -MAX_INTEGER
    assert number(str(MAX_INTEGER - 1)) == MAX_INTEGER - 1
    assert [number(word) for word in ("inf", "nan", "x", "", "--1")] == [None] * 5
