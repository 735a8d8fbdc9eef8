"""Our parsers: on every recorded line, and on whatever Hypothesis can think of."""

import json
import re
from contextlib import nullcontext, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lark import UnexpectedInput

from bridge.errors import Invalid, Refusal
from bridge.games import game_named, rules_named
from bridge.games.notation import check_pmn, parse_feen
from bridge.legacy.lines.grammar import grammar_of, message_name
from bridge.legacy.lines.table import DIALECTS, load_table
from bridge.legacy.lines.words import number
from bridge.link import Lines
from bridge.options import MAX_INTEGER
from bridge.sei.lines.envelope import read_request
from tests.support import CHESS, SANKI, SHOGI, TAK5, data, random_game
from tests.support.rig import RULES, STOCKFISH, Rig, sei_engine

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
    assert rig.session.status is None or "3 searches" in rig.replies()[-1]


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


KEYS = """
    rules position moves counters halfmove ply clock own opp overhead deadline remaining inc togo time
    carry next limits depth nodes movetime mate fresh lines strength elo roots options hash versions pv
    score cp wdl variations best
"""
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-1, 3)
    | st.integers()
    | st.floats()
    | st.text(max_size=5)
    | st.just("e2-e4"),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4)
    ),
    max_leaves=8,
)
FIELDS = st.dictionaries(st.sampled_from(KEYS.split()) | st.text(max_size=3), JSON, max_size=3)


@given(op=st.sampled_from(["search", "search", "configure", "cancel", "ping"]), fields=FIELDS)
def test_every_sei_request_gets_one_end(op, fields):
    rig = Rig("uci", STOCKFISH)
    game = {"rules": SANKI, "position": rules_named(SANKI).start.feen()} if op == "search" else {}
    rig.host(json.dumps({**game, **fields, "id": 5, "op": op}), '{"id":6,"op":"cancel"}')
    rig.wait(50)
    assert [event.get("re") for event in rig.events()] in ([5, 6], [None])


@given(line=st.binary(max_size=40) | st.text('{}[]":,id1\\u', max_size=30).map(str.encode))
def test_any_bytes_from_an_sei_host_are_an_envelope_error(line):
    rig = Rig("uci")
    rig.session.host_data(0, line + b"\n")
    assert not line.strip() or (rig.done()["code"], rig.session.status) == ("invalid", 1)


@pytest.mark.parametrize(
    ("field", "problem"),
    [
        ('"a":1,"a":2', "repeated"),
        ('"a":[{"b":":","b":1}]', "repeated"),
        ('"a":1,"\\u0061":"\\u003a"', "repeated"),
        ('"a":9007199254740992', "beyond"),
        ('"a":[-9007199254740992]', "beyond"),
        ('"a":1E16', "beyond"),
        ('"a":1.5e+300', "beyond"),
        ('"a":9007199254740993.5', "beyond"),
        ('"a":NaN', "not JSON"),
        ('"a":"\\ud800"', "not JSON"),
        ('"a":9007199254740991,"b":"c:d","e":1e3,"f":null', None),
    ],
)
def test_what_i_json_forbids_is_found_anywhere_in_a_request(field, problem):
    line = f'{{"id":1,"op":"ping",{field}}}'.encode()
    with pytest.raises(Invalid, match=problem) if problem else nullcontext():
        assert read_request(line)["b"] == "c:d"


@given(hello=FIELDS, info=FIELDS, done=FIELDS)
def test_nothing_from_an_sei_engine_hurts(hello, info, done):
    rig = Rig("sei", sei_engine([CHESS], features=hello, options=hello))
    if rig.session.status is None:
        rig.search(rules=CHESS, limits={"movetime": 300})
        re = rig.requests()[-1]["id"]
        rig.engine({**info, "re": re, "ev": "info"}, {**done, "re": re, "ev": "done"})
        rig.wait(300)
        assert rig.done()["best"] in rules_named(CHESS).start.legal()


def mutated(text):
    edit = st.tuples(
        st.integers(0, len(text)),
        st.integers(0, 2),
        st.text("-+^'/ ,*~=<>.01289xXFfSCKkPpRrabhAw", max_size=2),
    )

    def apply(edits):
        result = text
        for at, cut, insert in edits:
            result = result[:at] + insert + result[at + cut :]
        return result

    return st.lists(edit, min_size=1, max_size=3).map(apply)


POSITIONS = {
    name: [p for seed in range(3) for p in random_game(rules_named(name), seed, 120)]
    for name in (SANKI, SHOGI, TAK5)
}


@pytest.mark.parametrize("name", POSITIONS)
@given(data=st.data())
def test_a_damaged_position_is_refused_or_is_another_sound_position(name, data):
    rules, position = rules_named(name), data.draw(st.sampled_from(POSITIONS[name]))
    with suppress(Refusal):
        feen = data.draw(mutated(position.feen()))
        assert rules.read_feen(parse_feen(feen)).feen() == feen
    with suppress(Refusal):
        other = rules.read_text(data.draw(mutated(position.text())))
        assert rules.read_feen(parse_feen(other.feen()), other.halfmove, other.ply).text() == other.text()
        assert all(other.play(move) for move in other.legal().values())


@pytest.mark.parametrize("name", POSITIONS)
@given(data=st.data())
def test_a_damaged_move_is_refused_or_is_another_legal_move(name, data):
    position = data.draw(st.sampled_from([p for p in POSITIONS[name] if p.parent]))
    legal = position.parent.legal()
    with suppress(Refusal):
        assert position.parent.play(data.draw(mutated(position.move))).pmn in legal
    with suppress(Refusal):
        check_pmn(pmn := data.draw(mutated(position.pmn)), "")
        assert position.parent.play_pmn(pmn).move == legal[pmn]


@pytest.mark.slow
def test_no_other_shogi_move_is_accepted():
    squares = [file + rank for file in "123456789" for rank in "abcdefghi"]
    every = [a + b + plus for a in squares for b in squares for plus in ("", "+")] + [
        f"{p}*{b}" for p in "RBGSNLP" for b in squares
    ]
    for position in POSITIONS[SHOGI][::40]:
        accepted = set()
        for move in every:
            with suppress(Refusal):
                accepted.add(position.play(move).move)
        assert accepted == set(position.legal().values())


@given(text=st.text('[]{}" SizeKomiTPS5.a1\n', max_size=60))
def test_any_ptn_gives_words_or_a_refusal(text):
    with suppress(Refusal):
        assert all(word.split() == [word] for word in game_named("tak").read_record(text).words)


@given(chunks=st.lists(st.text("ab\n", max_size=6).map(str.encode)))
def test_lines_are_the_same_however_the_bytes_are_cut(chunks):
    lines = Lines()
    whole = [lines.feed(chunk)[1] for chunk in chunks]
    assert b"".join(whole) + lines.partial == b"".join(chunks) and all(part[-1:] in b"\n" for part in whole)


def test_a_number_of_any_length_is_clamped_and_other_words_are_no_numbers():
    for digits in (17, 400, 5000):
        assert number("9" * digits) == number("9" * digits, 1000) == MAX_INTEGER
        assert number("-" + "9" * digits) == -MAX_INTEGER
    assert number(str(MAX_INTEGER - 1)) == MAX_INTEGER - 1
    assert [number(word) for word in ("inf", "nan", "x", "", "--1")] == [None] * 5
