"""The keys `time_odds`, `[cap]` and `[book]`."""

import pytest

from bridge.errors import ConfigError
from bridge.settings.adapter import Adapter


def adapter(folder, text, **flags):
    (folder / "book.txt").write_text("e4\n")
    (folder / "a.toml").write_text(f'command = ["engine"]\nengine = "uci"\n{text}\n')
    return Adapter(folder / "a.toml", flags)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time_odds = 0", "time_odds: expected `float` > 0"),
        ("time_odds = 4", "time_odds: expected `float` <= 1"),
        ("time_odds = nan", "time_odds: expected"),
        ("[cap]\nnodes = 0", "cap.nodes: expected `int` >= 1"),
        ("[cap]\nmovetime = 5", "'cap.movetime'.*movetime_ms"),
        ("[cap]\ntime_odds = 0.5", "`time_odds` goes above the first"),
        ('book = "book.txt"', "book: expected a table"),
        ("[book]\nplies = 4", "'book.file' is missing"),
        ('[book]\nfile = "none.bin"', "none.bin: the book cannot be read"),
    ],
)
def test_a_mistake_is_named_before_the_engine_starts(tmp_path, text, message):
    with pytest.raises(ConfigError, match=message):
        adapter(tmp_path, text)


def test_a_book_is_beside_its_adapter_and_flags_change_single_keys(tmp_path):
    found = adapter(tmp_path, '[book]\nfile = "book.txt"\nseed = 1', book={"plies": 4})
    assert found.book.path == tmp_path / "book.txt"
    assert (found.settings.book.seed, found.settings.book.plies) == (1, 4)
    assert not adapter(tmp_path, '[book]\nfile = "book.txt"', book={"file": ""}).shapes_searches
