"""Positions, moves and records, damaged in any way that Hypothesis can think of."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.errors import Refusal
from bridge.games import game_named, rules_named
from bridge.games.notation import check_pmn, parse_feen
from tests.support import SANKI, SHOGI, TAK5, random_game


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
