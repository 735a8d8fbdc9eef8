"""SEI's lines: whatever Hypothesis can think of, from a host and from an engine."""

import json
from contextlib import nullcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.errors import Invalid
from bridge.games import rules_named
from bridge.sei.lines.envelope import read_request
from tests.support import CHESS, SANKI
from tests.support.rig import STOCKFISH, Rig, sei_engine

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
