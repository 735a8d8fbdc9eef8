"""Adapter files, users' own dialects and launchers."""

import json
import re
import shutil
from functools import partial

import pytest

from bridge.errors import ConfigError
from bridge.settings.adapter import Adapter, _profiles
from bridge.settings.keys import read_settings
from bridge.settings.schema import Profile
from tests.support import BRIDGE, ROOT, SANKI, TAK5, program
from tests.support.hosts import ENVIRONMENT, LegacyHost, SeiHost, call, play_game, random_mover
from tests.support.rig import STOCKFISH, Rig

PLAIN = 'command = ["stockfish"]\nengine = "uci"\n'


def write(folder, text, name="adapter.toml"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


@pytest.fixture
def how_to(tmp_path):
    """The files of docs/new-dialect.md."""
    for name, text in re.findall(
        r"<!-- (\S+) -->\n```\w+\n(.*?)```", (ROOT / "docs/new-dialect.md").read_text(), re.S
    ):
        write(tmp_path, text, name)
    return tmp_path


def test_a_tables_game_may_have_any_letter_case(how_to):
    table = how_to / "spar.toml"
    table.write_text(table.read_text().replace('"tak"', '"TAK"'))
    assert Adapter(how_to / "drives-spar.toml").engine_table.games == ["tak"]


def test_flags_override_the_file_which_overrides_the_profile_which_overrides_the_dialect(tmp_path):
    file = write(tmp_path, 'command = "x"\nengine = "TEI"\nstop_ms = 7\nsizes = [5]\n[options]\nA = 1\nB = 1')
    settings = Adapter(file, {"sizes": [4], "options": {"B": 2}}).settings_for("Tiltak")
    assert (settings.game_keys["sizes"], settings.stop_ms, settings.limits) == (
        [4],
        7,
        ["nodes", "togo", "infinite"],
    )
    assert settings.options == {"A": 1, "B": 2} and "depth" in Adapter(file).settings.limits


def test_paths_resolve_against_the_file(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", "/home/someone")
    write(tmp_path, "", "beside")
    for command, expected in (
        ("bin/x", f"{tmp_path}/bin/x"),
        ("~/x", "/home/someone/x"),
        ("beside", f"{tmp_path}/beside"),
        ("ssh", "ssh"),
    ):
        adapter = Adapter(
            write(tmp_path, f'command = ["{command}", "a/b"]\nengine = "uci"\nlog_file = "~/log"')
        )
        assert adapter.command == [expected, "a/b"]
    assert (adapter.settings.cwd, adapter.settings.log_file) == (str(tmp_path), "/home/someone/log")


def test_the_engine_gets_its_folder_and_environment(tmp_path):
    (tmp_path / "work").mkdir()
    script = 'read x; echo "id name $WHO in ${PWD##*/}"; echo uciok; read x'
    text = f"\ufeffcommand = ['/bin/sh', '-c', '{script}']\r\nengine = 'uci'\r\n"
    text += "cwd = 'work'\r\n[env]\r\nWHO = 'Me'\r\n"
    assert call("run", write(tmp_path, text), input="uci\n").stdout.startswith("id name Me in work\n")


def test_options_can_be_set_renamed_and_hidden():
    changes = {
        "options": {"hash": "64", "Ponder": True},
        "rename": {"Skill Level": "Level"},
        "hide": ["syzygy_path"],
    }
    rig = Rig("uci", STOCKFISH, name="Fish", rules=[SANKI], free_text=False, **changes)
    assert (rig.hello["engine"]["name"], list(rig.hello["rules"])) == ("Fish", [SANKI])
    assert list(rig.hello["options"]) == ["threads", "hash", "level", "null_move_pruning"]
    assert rig.hello["options"]["hash"]["default"] == 64
    assert {"setoption name Hash value 64", "setoption name Ponder value true"} < set(rig.processes[0].lines)
    rig.request("configure", options={"level": 3, "hash": 1})
    rig.request("configure")
    values = ["Skill Level value 3", "Hash value 1", "Skill Level value 20", "Hash value 64"]
    assert rig.sent() == [f"setoption name {value}" for value in values]


def test_an_adapter_that_sets_the_strength_does_not_offer_it():
    rig = Rig("uci", STOCKFISH, options={"UCI_LimitStrength": True, "UCI_Elo": 1500})
    assert (
        "strength" not in rig.hello["features"]
        and "setoption name UCI_Elo value 1500" in rig.processes[0].lines
    )


def test_a_dialect_keeps_its_profiles_when_extended(tmp_path):
    table = write(tmp_path, 'extends = "tei"', "mine.toml")
    assert Adapter(None, {"command": "x", "engine": str(table)}).settings_for("Tiltak").game_keys[
        "sizes"
    ] == [4, 5, 6]


def test_a_dialect_that_cannot_say_a_position_is_given_none():
    rig = Rig("tinue", engine_dialect={"commands": {"position": ""}})
    rig.search(start="x5/x5/x5/x5/2,1,x3 1 2")
    assert rig.done()["code"] == "unsupported"


def test_a_flag_that_looks_like_a_number_can_be_text():
    script = "read x; echo id author $N; echo uciok; read x"
    result = call(
        "run",
        "--engine=uci",
        "--set=name=2024",
        "--set=env.N=1",
        "--",
        "/bin/sh",
        "-c",
        script,
        input="uci\n",
    )
    assert result.stdout.startswith("id name 2024\nid author 1\n")


def test_sizes_and_komi_can_be_given():
    assert list(Rig("tinue", sizes=[6], komi=[2]).hello["rules"]) == ["sei-bridge.tak.6x6.komi2/1"]


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"rename": {"Hsah": "x"}}, "no option 'Hsah'; the nearest valid name is 'Hash'"),
        ({"options": {"Hash": 0}}, "options.Hash: expected 1 to"),
        ({"options": {"name": "Mine"}}, "`name` goes above"),
        ({"options": {"MultiPV": 3}}, "the host chooses it"),
        ({"options": {"UCI_Chess960": True}}, "cannot be set here"),
        ({"hide": ["x"]}, "hide: the engine has no option"),
        ({"rename": {"Threads": "hash"}}, "two options"),
        ({"rules": ["sashite.sanki.kernel/2"]}, SANKI),
    ],
)
def test_a_setting_that_does_not_fit_the_engine_is_fatal(settings, told):
    assert told in Rig("uci", STOCKFISH, **settings).hello["message"]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (PLAIN + "stop_sm = 3", "unknown key 'stop_sm'; the nearest valid name is 'stop_ms'"),
        (PLAIN + "Sizes = [5]", "nearest valid name is 'sizes'"),
        (PLAIN + "sizes = [9]", "sizes[0]: expected `int` <= 8"),
        (PLAIN + "sizes = 5", "sizes: expected a list"),
        (PLAIN + "hears_stop = 'nevr'", "hears_stop: expected one of 'always', 'never', 'unclocked'"),
        (PLAIN + "limits = ['dept']", "limits[0]: expected one of"),
        (PLAIN + "info_pattern = '('", "info_pattern: missing )"),
        (PLAIN + "info_pattern = '(?P<score>.)'", "named cp, mate"),
        (PLAIN + "roots = yes", "line 3"),
        (PLAIN + "[env]\nA = 'x'\nB = 1", "env.B: expected a string"),
        (PLAIN + "[options]\nsizes = [5]", "`sizes` goes above"),
        (PLAIN + "protocol = 'uci'", "its protocol is `engine`"),
        ('command = ["stockfish --x"]\nengine = "uci"', "as a list"),
        (
            PLAIN + "[engine_dialect.go]\nmove_time = 'x'",
            "'go.move_time'; the nearest valid name is 'movetime'",
        ),
        (PLAIN + "[engine_dialect.words]\nbestmov = 'x'", "nearest valid name is 'bestmove'"),
        (PLAIN + "[engine_dialect.commands]\nmoves = '{move}'", "unknown placeholder 'move'"),
        (PLAIN + "[engine_dialect.commands]\nstop = 'halt'", "does not read 'halt'"),
        (PLAIN + "[engine_dialect.go]\nextra = {left = '{first_pieces}'}", "unknown placeholder"),
        (PLAIN + "[engine_dialect.profile]\nlimit = []", "nearest valid name is 'limits'"),
        (PLAIN + "[engine_dialect.checks]\ndeph = 'should'\n[host_dialect]\ngame = 'tak'", "needs `host`"),
        ('command = ["x"]\nengine = "ucl"', "nearest valid name is 'uci'"),
        ('command = ["x"]', "sei-bridge init"),
        ('engine = "uci"', "no engine"),
        ('command = "stockfish --x"\nengine = "uci"', "as a list"),
        (r'command = "C:\Users\me\x.exe"', "single quotes"),
        (r'command = "C:\temp\new"', "single quotes"),
        (PLAIN.encode("utf-16"), "save it as UTF-8"),
        ("x = " + "[" * 50_000, "nested too deeply"),
        ("#" * 300_000, "over the limit"),
    ],
    ids=lambda value: repr(value)[-40:],
)
def test_a_mistake_in_an_adapter(tmp_path, text, told):
    with pytest.raises(ConfigError) as caught:
        Adapter(write(tmp_path, text))
    assert "adapter.toml" in str(caught.value) and told in str(caught.value)


@pytest.mark.parametrize(
    ("name", "old", "new", "told"),
    [
        ("spar.lark", "-> best", "-> bset", "nearest valid name is 'best'"),
        ("spar.lark", '"played" RECORD', '"played" MOVES', "`position` has no field MOVES; expected SIZE"),
        ("spar.lark", '"setting" NAME', '"setting"', "`spin` needs the field NAME"),
        ("spar.lark", "-> hello_done", "-> pong", "as `hello_done`, but as `pong`"),
        ("spar.toml", '"played {moves}"', '"moved {moves}"', "commands.moves"),
        ("spar.toml", '"choose {move}"', '"choose z"', "must carry {move}"),
        ("spar.toml", '"greet"', '""', "commands.hello"),
        ("spar.toml", '"for"', '"for="', "go.movetime: a field is a word"),
        ("spar.lark", '"halt"', '"halt', "line 9"),
        ("spar.lark", "SIZE: /\\d/", "", "SIZE"),
        ("spar.lark", "SIZE: /\\d/", "SIZE: /(/", "spar.lark"),
        ("spar.lark", "%ignore", "%import nowhere.X\n%ignore", "nowhere"),
        ("spar.toml", 'no_move = "nothing"', "", "'replies.no_move' is missing"),
        ("spar.toml", '"spar.lark"', '"spat.lark"', "spat.lark: No such file"),
        ("spar.toml", 'game = "tak"', 'extends = "spar.toml"', "extends itself"),
    ],
)
def test_a_mistake_in_a_dialect_is_reported_before_the_engine_starts(how_to, name, old, new, told):
    write(how_to, (how_to / name).read_text().replace(old, new), name)
    result = call("run", "--engine", how_to / "spar.toml", "--", "touch", how_to / "started")
    assert result.returncode == 2 and result.stderr.count("\n") == 1 and told in result.stderr
    assert not (how_to / "started").exists()


def test_shipped_profiles_hold_only_profile_settings():
    assert len([read_settings(profile["settings"], Profile, "profiles") for profile in _profiles()]) > 10


def test_the_how_to_extends_a_dialect(how_to):
    given = Adapter(how_to / "odd-engine.toml").given
    rig = Rig("tinue", info_pattern=given["info_pattern"], engine_dialect=given["engine_dialect"])
    rig.search(limits={"movetime": 1520})
    assert rig.sent() == ["position 5", "think movetime 1.5 turn 1"]
    rig.engine("info ply 4: -12 with a1 e5", "move b1", "play a1")
    assert rig.done()["variations"] == [{"pv": ["f*a1A", "F*e5A"], "score": {"cp": -12}}]


@pytest.mark.slow
def test_the_how_to_defines_a_dialect_that_plays_in_both_directions(how_to):
    command = [*BRIDGE, "run", how_to / "drives-spar.toml", "--transcript", how_to / "traffic"]
    with SeiHost(command, ENVIRONMENT, options={"max_depth": 2}) as host:
        assert host.hello["options"]["max_depth"]["max"] == 64
        clock = {
            "own": {"deadline": 60_000, "remaining": 60_000},
            "opp": {"remaining": 45_000},
            "overhead": 50,
        }
        assert play_game(TAK5, partial(host.move, clock=clock), random_mover(0)).ending.first_wins
        assert host.ask("search", rules=TAK5, position=START, limits={"depth": 1})["variations"]
        host.finish()
    lines = [
        record.get("line", "") for record in map(json.loads, (how_to / "traffic").read_text().splitlines())
    ]
    assert {"greet", "set max_depth 2", "board 5", "think white 59.950 black 44.950", "bye"} < set(lines)
    assert call("check", how_to / "drives-spar.toml").returncode == 0


START = "//".join(["/".join(["128"] * 5)] * 5) + " 20FCf/20fcF T/t"


@pytest.mark.slow
def test_the_shipped_examples_play():
    examples = ROOT / "configs/examples"
    program("stockfish")
    for name, rules in (("tinue-engine-as-sei", TAK5), ("stockfish-for-sei-bot", SANKI)):
        with SeiHost([*BRIDGE, "run", examples / f"{name}.toml"], ENVIRONMENT) as host:
            assert play_game(rules, partial(host.move, limits={"depth": 2}), random_mover(0)).ply > 5
    with LegacyHost([*BRIDGE, "run", examples / "sei-engine-for-tinue-gui.toml"], "tinue") as gui:
        assert play_game(TAK5, partial(gui.move, limits={}), random_mover(0)).ply > 5


@pytest.mark.parametrize("inline", [False, True])
def test_a_launcher_needs_no_arguments_environment_or_folder(tmp_path, inline):
    folder = tmp_path / """it's a "$(touch x)" `folder` \\ é"""
    folder.mkdir()
    shutil.copy(ROOT / "docs/examples/minimal_engine.py", folder / "my engine.py")
    write(
        folder, 'command = ["python3", "my engine.py"]\nengine = "sei"\nsend_roots = true', "an adapter.toml"
    )
    engine = (
        ["--engine=sei", "--set=send_roots=true", "--", "python3", "my engine.py"]
        if inline
        else ["an adapter.toml"]
    )
    assert call("launcher", "-o", "run me", *engine, cwd=folder).returncode == 0
    with LegacyHost([folder / "run me"], "tei", env={}) as gui:
        assert play_game(TAK5, partial(gui.move, limits={"movetime": 900}), random_mover(0)).ply > 5


def test_a_launcher_overwrites_nothing_unasked(tmp_path):
    adapter, existing = write(tmp_path, 'command = "/bin/cat"\nengine = "uci"'), write(tmp_path, "mine", "x")
    assert "--force" in call("launcher", "-o", existing, adapter).stderr and existing.read_text() == "mine"
    assert call("launcher", "-o", adapter, adapter, "--force").returncode == 1
    assert call("launcher", "-o", existing, adapter, "--force").returncode == 0
    assert existing.read_text().startswith("#!/bin/sh")


def test_a_launcher_does_not_take_its_engines_place(tmp_path):
    script = write(tmp_path, "pass", "engine.py")
    assert call("launcher", "-o", script, "--force", "--engine=sei", "--", "python3", script).returncode == 1
    assert (
        call(
            "launcher", "-o", tmp_path / "cat", write(tmp_path, 'command = "cat"\nengine = "uci"')
        ).returncode
        == 1
    )
    assert script.read_text() == "pass" and not (tmp_path / "cat").exists()
