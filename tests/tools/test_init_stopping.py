"""What `init` and `check` conclude about `stop`."""

import tomllib

from tests.support.examining import examine

# Deaf, but without clocks it soon moves by itself, so the first check of `stop` shows nothing.
DEAF = {"deaf": "always", "ignores": ["movetime"], "thinks": 0.5}


def test_an_engine_that_was_never_seen_to_hear_stop_is_not_said_to(capfd):
    result = examine(capfd, "init", **DEAF)
    assert "  stop: cannot tell" in result.stderr and "  stop-on-clock: no" in result.stderr
    assert tomllib.loads(result.stdout)["hears_stop"] == "never"


def test_check_suggests_the_same(capfd):
    result = examine(capfd, "check", "--only=stop", "--only=stop-on-clock", **DEAF)
    assert 'hears_stop = "never"' in result.stdout and "unclocked" not in result.stdout
