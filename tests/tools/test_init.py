"""What `sei-bridge init` measures and writes, with a fake clock."""

import os
import tomllib

import pytest

from bridge.settings.adapter import Adapter
from tests.support.examining import examine, hears

ALWAYS = {"command", "cwd", "engine", "options"}


@pytest.fixture
def init(capfd, tmp_path):
    """The result also has the keys that were `written`, and the `settings` that `run` would then have."""

    def run(*arguments, **traits):
        result = examine(capfd, "init", *arguments, **traits)
        assert result.returncode == 0, result.stderr
        (tmp_path / "engine.toml").write_text(result.stdout)
        result.written = {
            key: value for key, value in tomllib.loads(result.stdout).items() if key not in ALWAYS
        }
        result.settings = Adapter(tmp_path / "engine.toml").settings_for(traits.get("name", "Examinee"))
        return result

    return run


@pytest.mark.parametrize("dialect", ["uci", "usi", "tei", "tinue"])
def test_a_sound_engine_is_not_restricted(init, dialect):
    result = init(dialect=dialect, detect=True)
    settings = result.settings
    assert (settings.engine, settings.cwd) == (dialect, os.getcwd())
    assert settings.hears_stop == "always" and settings.clocks in ("plain", "untried")
    assert settings.positions and not settings.new_game_on_jump
    assert {"depth", "togo"} <= set(settings.limits)
    assert "cannot tell" not in result.stderr and ": no (" not in result.stderr
    assert result.seconds < 20
    assert (
        result.written
        == {
            "uci": {"roots": True},
            "usi": {"roots": True, "movetime": True},
            "tei": {"roots": True, "sizes": [3, 4, 5, 6, 7, 8]},
            "tinue": {},
        }[dialect]
    )


def lacking(limit):
    return lambda settings: limit not in settings.limits


def set_to(key, value):
    return lambda settings: getattr(settings, key) == value


# What is measured, an engine that lacks it though it says nothing against it, and the setting that follows.
PRETENDERS = [
    ("depth", {"ignores": ["depth"]}, lacking("depth")),
    ("depth", {"ignores": ["depth"], "thinks": 0.1}, lacking("depth")),
    ("nodes", {"ignores": ["nodes"]}, lacking("nodes")),
    ("mate", {"ignores": ["mate"]}, lacking("mate")),
    ("togo", hears(".*movestogo.*", ""), lacking("togo")),
    ("infinite", {"ignores": ["infinite"], "thinks": 0.1}, lacking("infinite")),
    ("roots", {"ignores": ["searchmoves"]}, set_to("roots", False)),
    ("position", hears("position fen.*", "position startpos"), set_to("positions", False)),
    ("takeback", {"needs_new_game": True}, set_to("new_game_on_jump", True)),
    ("stop", {"deaf": "always"}, set_to("hears_stop", "never")),
    ("stop-on-clock", {"deaf": "clocked"}, set_to("hears_stop", "unclocked")),
    ("clock", {"reads_clock": "other"}, set_to("clocks", "swapped")),
    ("clock", {"reads_clock": "first"}, set_to("clocks", "mirrored")),
    ("clock", {"ignores": ["wtime", "btime"], "thinks": 2}, set_to("clocks", "none")),
    ("stop", {"stays_stopped": True}, set_to("hears_stop", "never")),
    ("stop-when-idle", {"idle_stop": "EXIT"}, set_to("idle_stop", False)),
    ("stop-when-idle", {"idle_stop": "HANG"}, set_to("idle_stop", False)),
    ("scores", {"dialect": "tinue", "score_view": "first"}, set_to("score_view", "first")),
    ("scores", {"dialect": "tei", "score_view": "opponent"}, set_to("score_view", "opponent")),
    ("clock-and-limit", hears("go wtime.* depth", "go depth"), set_to("one_limit", True)),
    ("clock-and-limit", hears("(go wtime.*) depth.*", r"\1"), set_to("one_limit", True)),
    ("ponder", {"ignores": ["ponder"]}, set_to("ponders", False)),
    ("ponder", hears("ponderhit", ""), set_to("ponders", False)),
    ("movetime without byoyomi", {"dialect": "usi", "ignores": ["movetime"]}, set_to("movetime", False)),
    ("a change of board", {"dialect": "tei", "keeps_first_size": True}, set_to("restart_to_change", True)),
    ("scores", {"score": "0.25"}, set_to("score_scale", 100)),
    ("movetime-promptly", {"deaf": "always", "lag": 0.2}, set_to("stop_ms", 300)),
]


@pytest.mark.slow
@pytest.mark.parametrize(("subject", "traits", "follows"), PRETENDERS, ids=[row[0] for row in PRETENDERS])
def test_one_engine_has_it_and_one_only_pretends(init, subject, traits, follows):
    sound = init(dialect=traits.get("dialect", "uci"))
    assert f"  {subject}: works" in sound.stderr and not follows(sound.settings)
    pretender = init(**traits)
    assert f"  {subject}: no (" in pretender.stderr and follows(pretender.settings)


@pytest.mark.parametrize(
    ("subject", "traits"),
    [
        ("depth", {"ignores": ["depth"], "thinks": 0.1, "reports": False}),
        ("togo", {"ignores": ["movestogo"]}),
        ("clock", {"ignores": ["wtime", "btime", "movetime"], "thinks": 0.01}),
        ("stop", {"ignores": ["movetime"], "thinks": 0.1}),
    ],
)
def test_what_cannot_be_told_is_said_and_restricts_nothing(init, subject, traits):
    result = init(**traits)
    assert f"  {subject}: cannot tell (" in result.stderr
    assert not result.written.keys() & {"limits", "hears_stop", "clocks", "one_limit"}


def test_a_usi_engine_that_moves_at_once_on_movetime_is_not_taken_to_know_it(init):
    result = init(dialect="usi", ignores=["movetime"], thinks=0.01)
    assert "movetime without byoyomi: cannot tell" in result.stderr and "movetime" not in result.written


@pytest.mark.parametrize("traits", [{"needs_ponder_on": True}, {"dialect": "tei", "needs_increment": True}])
def test_an_engine_is_asked_as_a_host_would_ask_it(init, traits):
    assert init(**traits).written == init(dialect=traits.get("dialect", "uci")).written


def test_an_engine_that_thinks_until_stop_is_not_denied_it(init):
    settings = init(
        dialect="tinue", ignores=["time1", "time2", "movetime", "depth"], idle_stop="EXIT"
    ).settings
    assert (settings.clocks, settings.idle_stop, settings.hears_stop) == ("none", True, "always")
    assert "depth" not in settings.limits


def test_a_view_that_one_won_position_leaves_open_is_only_suggested(init):
    result = init(score_view="first")
    assert '# score_view = "first"' in result.stdout and "score_view" not in result.written


@pytest.mark.parametrize("thinks", [0.01, 10])
def test_a_tinue_engine_may_ignore_every_parameter(init, thinks):
    ignores = ["time1", "time2", "control", "depth", "movetime"]
    result = init(dialect="tinue", ignores=ignores, thinks=thinks, reports=False)
    assert result.settings.game_keys["sizes"] == [3, 4, 5, 6, 7, 8] and result.settings.hears_stop != "never"
    assert "depth: works" not in result.stderr and "togo: works" not in result.stderr


@pytest.mark.parametrize(
    ("traits", "written"),
    [
        ({"loads": 25}, {"handshake_ms": 50_000}),
        ({"lag": 2}, {"stop_ms": 3000}),
        ({"lag": 0.4, "held_up": True}, {}),
        ({"first_search_loads": 20}, {}),
    ],
)
def test_a_slow_engine_gets_more_time_and_nothing_else(init, traits, written):
    sound, result = init(), init(detect=True, **traits)
    changed = {key: value for key, value in result.written.items() if sound.written.get(key) != value}
    assert changed == written


@pytest.mark.parametrize("detect", [True, False])
def test_an_engine_that_is_silent_for_long_at_the_start_is_told_the_fix(capfd, init, detect):
    traits = {"loads": 12, "shows_cpu": False, "detect": detect}
    result = examine(capfd, "init", **traits)
    assert (result.returncode, result.stdout) == (1, "") and "--set handshake_ms=60000" in result.stderr
    assert init("--set", "handshake_ms=60000", **traits).settings.handshake_ms == 60_000


@pytest.mark.parametrize(
    "traits",
    [{"sizes": (6, 4)}, hears("^teinewgame [3578]", "EXIT"), hears("^teinewgame [3578]", "HANG")],
    ids=["plays another", "dies", "hangs"],
)
def test_sizes_are_measured(init, traits):
    assert init(dialect="tei", **traits).settings.game_keys["sizes"] == [4, 6]


def test_measured_sizes_go_before_a_shipped_profile(init):
    assert init(dialect="tei", name="Topaz", sizes=(5,)).settings.game_keys["sizes"] == [5]


def test_a_shipped_profile_keeps_a_fault_that_was_not_seen(init):
    result = init(name="Sjaak II")
    assert result.settings.hears_stop == "never" and '# hears_stop = "always"  # as measured' in result.stdout


def test_the_scale_of_huge_scores_is_only_suggested(init):
    result = init(score="45000")
    assert "# score_scale = 0.001" in result.stdout and "score_scale" not in result.written


def test_the_command_line_goes_before_what_is_measured(init):
    result = init("--set=hears_stop=never", "--option=Hash=32", name='New "one"')
    assert result.settings.hears_stop == "never" and result.settings.options == {"Hash": "32"}
