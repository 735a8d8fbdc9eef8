"""A shipped profile takes something away only from the versions that need it."""

import pytest

from tests.support.rig import Rig


def told(dialect, name, go):
    rig = Rig(dialect, [f"id name {name}"], host=dialect)
    rig.host(*(["teinewgame 6"] if dialect == "tei" else []), "position startpos", go)
    return rig.go()


@pytest.mark.parametrize(
    ("dialect", "known", "later", "go"),
    [
        ("uci", "Ethereal 12.00", "Ethereal 14.00 (PEXT)", "go nodes 5000"),
        ("uci", "Ethereal 9.65", "Ethereal 13.00", "go nodes 5000"),
        ("uci", "Ethereal 14.40 (NNUE)", "Ethereal 15.00", "go wtime 9000 btime 9000 depth 9"),
        ("uci", "Stockfish 15.1", "Stockfish 19", "go mate 2"),
        ("uci", "Fairy-Stockfish 11.1 LB 64", "Stockfish dev-20270101-0a1b2c3d", "go mate 2"),
        ("uci", "Lc0 v0.32.1", "Lc0 v0.33.0", "go mate 2"),
        ("uci", "GNU Chess 6.2.7", "GNU Chess 6.3.0", "go nodes 5000"),
        ("uci", "Toga II 3.0", "Toga II 4.01", "go nodes 5000"),
        ("uci", "Glaurung 2.2", "Glaurung 3.0", "go wtime 9000 btime 9000 depth 9"),
        ("uci", "Sjaak II 1.4.1 (x86_64)", "Sjaak II 1.5.0 (x86_64)", "go nodes 5000"),
        (
            "usi",
            "YaneuraOu NNUE 9.00 64AVX2",
            "YaneuraOu NNUE 10.00 64AVX2",
            "go btime 900 wtime 900 movestogo 3",
        ),
        ("tei", "Tiltak", "Tiltak 2.0", "go depth 9"),
        ("tei", "Taktician", "Taktician 2.0", "go depth 9"),
        ("tei", "cataklysm", "cataklysm 1.0", "go depth 9"),
    ],
)
def test_a_later_version_is_asked_everything(dialect, known, later, go):
    assert told(dialect, known, go) != go
    assert told(dialect, later, go) == go


def test_ethereal_14_has_roots():
    go = "go depth 5 searchmoves a2a3"
    assert told("uci", "Ethereal 14.00", go) == go
    assert "roots" in Rig("uci", ["id name Ethereal 14.00"]).hello["features"]
    assert "roots" not in Rig("uci", ["id name Ethereal 12.00"]).hello.get("features", {})
