"""Cutting a stream into lines."""

from hypothesis import given
from hypothesis import strategies as st

from bridge.link import Lines


@given(chunks=st.lists(st.text("ab\n", max_size=6).map(str.encode)))
def test_lines_are_the_same_however_the_bytes_are_cut(chunks):
    lines = Lines()
    whole = [lines.feed(chunk)[1] for chunk in chunks]
    assert b"".join(whole) + lines.partial == b"".join(chunks) and all(part[-1:] in b"\n" for part in whole)
