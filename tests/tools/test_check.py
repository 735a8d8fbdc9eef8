"""The verdicts of `sei-bridge check` on a dialect's engine, with a fake clock."""

import pytest

from bridge.tools.check.catalogue import LEGACY_CHECKS
from tests.support.examining import checks_in, examine, having, hears, says

TINUE_PARAMETERS = ("time1", "time2", "inc1", "inc2", "control", "depth", "movetime")


def check(capfd, *arguments, **traits):
    return checks_in(examine(capfd, "check", "--json", *arguments, **traits))


@pytest.mark.parametrize("dialect", ["uci", "usi", "tei", "tinue"])
def test_a_sound_engine_passes_and_soon(capfd, dialect):
    result = examine(capfd, "check", "--json", dialect=dialect, detect=True)
    checks = checks_in(result)
    assert having("fail", checks) == having("unknown", checks) == set()
    assert len(having("pass", checks)) > 22 and result.seconds < 20


FAULTS = {
    "handshake": says("uciok", ""),
    "identity": says("id name.*", ""),
    "version": {"dialect": "tinue", **says("id ver.*", "")},
    "declarations": says("default 16", "default 0"),
    "ready": hears("isready", ""),
    "legality": says(r"bestmove \w+", "bestmove a1a8"),
    "flush": {"dialect": "tinue", "flushes": "at the next command"},
    "variations": says(r" pv (\w+)", r" pv \1 \1"),
    "scores": {"score": "0.25"},
    "position": hears("position fen.*", "EXIT"),
    "takeback": {"needs_new_game": True},
    "options": hears("setoption name Hash.*", "EXIT"),
    "unknown-command": hears("nonesuch", "EXIT"),
    "crlf": hears(".*\r", ""),
    "stop": {"deaf": "always"},
    "stop-promptly": {"lag": 0.2},
    "stop-on-clock": {"deaf": "clocked"},
    "stop-at-once": hears("stop", ""),
    "stop-when-idle": {"idle_stop": "SAY bestmove e2e4"},
    "liveness": {"deaf": "always"},
    "infinite": {"ignores": ["infinite"], "thinks": 0.1},
    "infinite-holds": hears("infinite", "mate 1"),
    "movetime": {"ignores": ["movetime"]},
    "movetime-promptly": hears("movetime 300", "movetime 500"),
    "depth": {"ignores": ["depth"]},
    "nodes": {"rewrites": [("in", "go nodes.*", "go depth 1"), ("out", r"nodes \d+", "nodes 20")]},
    "mate": {"ignores": ["mate"]},
    "clock": {"reads_clock": "other"},
    "increment": hears("go wtime 400.*", "go movetime 2000"),
    "togo": hears(".*movestogo.*", ""),
    "clock-and-limit": hears("go wtime.* depth", "go depth"),
    "ponder": {"ignores": ["ponder"]},
    "roots": {"ignores": ["searchmoves"]},
    "terminal": says(r"\(none\)", "a1a1"),
    "quit": hears("quit", "EXIT"),
    "end-of-input": hears("EOF", ""),
}


@pytest.mark.parametrize("name", [check.name for check in LEGACY_CHECKS])
def test_each_check_fails_on_an_engine_that_breaks_its_rule(capfd, name):
    found = check(capfd, "--only", name, **FAULTS[name])[name]
    assert found["status"] == "fail" and found["observed"]


@pytest.mark.parametrize(
    ("name", "traits"),
    [
        ("depth", {"ignores": ["depth"], "thinks": 0.1, "reports": False}),
        ("depth", hears(r"depth \d+", "depth 2")),
        ("depth", {"depth_takes": 10}),
        ("nodes", {"ignores": ["nodes"], "thinks": 0.1}),
        ("mate", {"ignores": ["mate"], "thinks": 0.002}),
        ("togo", {"ignores": ["movestogo"]}),
        ("legality", {"dialect": "tinue", **says("^move .*", "move x")}),
        ("legality", {"dialect": "usi", **says("bestmove .*", "bestmove resign")}),
        ("movetime", {"ignores": ["movetime"], "thinks": 0.1}),
        ("clock", {"ignores": ["wtime", "btime"], "thinks": 0.1}),
        ("stop", {"ignores": ["movetime"], "thinks": 0.25, "deaf": "always"}),
        ("stop", {"ignores": ["movetime"], "thinks": 1.5, "deaf": "always"}),
        ("position", {"dialect": "tei", **hears("position tps.*", "position startpos")}),
    ],
)
def test_without_evidence_there_is_no_verdict(capfd, name, traits):
    assert check(capfd, "--only", name, **traits)[name]["status"] == "unknown"


@pytest.mark.parametrize("shows_cpu", [True, False])
@pytest.mark.parametrize("thinks", [0.01, 1, 10, float("inf")])
def test_a_tinue_engine_may_ignore_every_parameter(capfd, thinks, shows_cpu):
    traits = {"ignores": TINUE_PARAMETERS, "thinks": thinks, "shows_cpu": shows_cpu, "reports": False}
    result = examine(capfd, "check", "--json", dialect="tinue", **traits)
    passed = having("pass", checks_in(result))
    assert result.returncode == 0 and "legality" in passed
    assert not passed & {"movetime", "depth", "clock", "togo"}


@pytest.mark.parametrize(
    "traits",
    [
        {"loads": 25},
        {"loads": 8, "shows_cpu": False},
        {"first_search_loads": 20},
        {"first_search_loads": 5, "shows_cpu": False},
        {"lag": 0.45},
        {"lag": 2.5},
        {"lag": 2.5, "shows_cpu": False},
        {"depth_takes": 3},
    ],
    ids=str,
)
def test_an_engine_that_is_merely_slow_conforms(capfd, traits):
    checks = check(capfd, detect=True, **traits)
    assert having("fail", checks) <= {"stop-promptly", "movetime-promptly"}
    assert having("pass", checks) >= {"legality", "stop", "movetime", "clock"}


def test_a_busy_machine_is_not_held_against_the_engine(capfd):
    assert having("fail", check(capfd, lag=0.4, held_up=True)) == set()


def test_what_depends_on_a_failed_check_is_not_reported_again(capfd):
    assert having("fail", check(capfd, deaf="always")) == {"stop", "liveness"}
    assert having("fail", check(capfd, **hears("^go.*", ""))) == {"legality"}


def test_tinue_scores_may_count_whole_flats(capfd):
    assert check(capfd, "--only=scores", dialect="tinue", score="+0.25")["scores"]["status"] == "pass"
    found = check(capfd, "--only=scores", dialect="tinue", score="+85.5")["scores"]
    assert found["workaround"] == "score_scale = 1"


def test_a_version_is_optional_outside_tinue(capfd):
    assert "version" not in check(capfd, dialect="tei")


@pytest.mark.parametrize(
    ("only", "traits", "fix"),
    [
        ("handshake", {"loads": 12, "shows_cpu": False}, "In an adapter: handshake_ms = 60000"),
        ("handshake", {"loads": 12}, "its adapter needs: handshake_ms = 24000"),
        ("scores", {"score": "0.25"}, "In an adapter: score_scale = 100"),
        ("scores", {"score": "45000"}, "In an adapter: score_scale = 0.001"),
        ("scores", {"dialect": "tinue", "score_view": "first"}, 'In an adapter: score_view = "first"\n'),
        ("scores", {"score_view": "first"}, 'In an adapter: score_view = "first" (or else "opponent")'),
        ("clock", {"reads_clock": "first"}, 'In an adapter: clocks = "mirrored"'),
        ("stop-when-idle", {"idle_stop": "EXIT"}, "In an adapter: idle_stop = false"),
        ("stop-promptly", {"lag": 0.4}, "In an adapter: stop_ms = 600"),
    ],
)
def test_the_fix_is_named(capfd, only, traits, fix):
    assert fix in examine(capfd, "check", "--only", only, **traits).stdout


@pytest.mark.parametrize(
    "traits",
    [
        {"ignores": TINUE_PARAMETERS[:5]},
        {"ignores": TINUE_PARAMETERS[:5], "thinks": 0.8},
        {"spends": 0.9},
        hears("go time1.*", "EXIT"),
    ],
    ids=["until stop", "a fixed time", "nearly all", "dies"],
)
def test_an_engine_that_cannot_manage_a_clock_gets_the_one_setting_that_helps(capfd, traits):
    checks = check(capfd, dialect="tinue", **traits)
    assert {found["workaround"] for found in checks.values()} == {None, 'clocks = "none"'}


@pytest.mark.parametrize("view", ["mover", "opponent", "first"])
@pytest.mark.parametrize("given", ["mover", "opponent", "first"])
def test_scores_pass_only_in_the_view_that_they_take(capfd, view, given):
    found = check(capfd, "--only=scores", f"--set=score_view={given}", dialect="tinue", score_view=view)
    assert found["scores"]["workaround"] == (None if view == given else f'score_view = "{view}"')


def test_a_score_that_shows_no_win_shows_no_view(capfd):
    found = check(capfd, "--only=scores", dialect="tinue", reports=False, **says("1000000", "-30"))
    assert found["scores"]["status"] == "unknown"


@pytest.mark.parametrize("tool", ["check", "init"])
@pytest.mark.parametrize(
    "traits",
    [
        {"dialect": "tinue", "flushes": "at exit", "detect": True},
        {"dialect": "tinue", "flushes": "at the next command", "ignores": TINUE_PARAMETERS},
        {"dialect": "tinue", "flushes": "all but moves"},
        {"dialect": "tei", "flushes": "at exit"},
        {"dialect": "tei", "flushes": "all but moves"},
    ],
    ids=lambda traits: f"{traits['dialect']} {traits['flushes']}",
)
def test_an_engine_that_does_not_flush_is_told_so(capfd, tool, traits):
    result = examine(capfd, tool, **traits)
    said = " ".join((result.stdout + result.stderr).split())
    assert "fflush(stdout)" in said and "handshake_ms" not in said


@pytest.mark.parametrize("thinks", [0.45, 0.95, float("inf")])
def test_a_slow_move_is_not_taken_for_an_unflushed_one(capfd, thinks):
    found = check(capfd, "--only=flush", dialect="tinue", ignores=TINUE_PARAMETERS, thinks=thinks)
    assert found["flush"]["status"] == "pass"


def test_roots_that_work_but_are_not_announced_are_pointed_out(capfd):
    assert "needs: roots = true" in examine(capfd, "check", "--only=roots", "--set=roots=false").stdout
    assert "needs" not in examine(capfd, "check", "--only=roots", "--set=roots=true").stdout


def test_a_finding_has_its_clause_its_lines_and_the_way_round(capfd):
    result = examine(capfd, "check", "--only", "roots", ignores=["searchmoves"])
    assert result.returncode == 1
    for part in ("FAIL roots", "MUST: go searchmoves", "> go movetime 60 searchmoves", "< bestmove d8h4"):
        assert part in result.stdout
    assert "In an adapter: roots = false" in result.stdout


WORDS = {"info": "note", "default": "usual", "min": "least", "max": "most", "depth": "plies", "stop": "halt"}


def check_renamed(capfd, *arguments, rewrites=(), **traits):
    rewrites = [
        *rewrites,
        *(("in", rf"\b{word}\b", "nonsense") for word in WORDS),
        *(("in", rf"\b{new}\b", word) for word, new in WORDS.items()),
        *(("out", rf"\b{word}\b", new) for word, new in WORDS.items()),
    ]
    flags = [f"--set=engine_dialect.words.{word}={new}" for word, new in WORDS.items()]
    return check(capfd, *arguments, *flags, rewrites=rewrites, **traits)


def test_a_sound_engine_with_other_words_passes(capfd):
    checks = check_renamed(capfd)
    assert having("pass", checks) == set(checks)


def test_faults_are_seen_in_other_words(capfd):
    rewrites = [("out", "default 16", "default 0")]
    checks = check_renamed(capfd, "--only=declarations", "--only=depth", rewrites=rewrites, ignores=["depth"])
    assert having("fail", checks) == {"declarations", "depth"}
    assert sum(line.startswith("< note") for line in checks["depth"]["exchange"]) == 1


def test_an_engine_with_no_stop_command_is_sent_no_empty_line(capfd):
    checks = check(capfd, "--set=engine_dialect.commands.stop=''", "--only=stop", "--only=stop-when-idle")
    assert having("skip", checks) == set(checks)


def test_more_time_is_not_the_fix_for_an_engine_that_dies_at_the_start(capfd):
    found = check(capfd, "--only=handshake", **hears("uci", "EXIT"))["handshake"]
    assert found["status"] == "fail" and found["workaround"] is None


def test_more_time_is_the_fix_for_a_slow_start_whichever_check_meets_it(capfd):
    found = check(capfd, "--only=identity", loads=12, shows_cpu=False)["identity"]
    assert found["workaround"] == "handshake_ms = 60000"
