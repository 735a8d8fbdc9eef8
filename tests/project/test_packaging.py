"""The installed product, away from the checkout, and the docs that describe it."""

import os
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
from functools import partial

import pytest

from bridge.games import rules_named
from tests.support import ROOT, TAK5, TTI_ENGINE, program
from tests.support.fairy import fairy_wasm
from tests.support.hosts import LegacyHost, SeiHost, play_game, random_mover


def run(*command, cwd=None):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installation_works_in_an_empty_environment_from_any_folder(source, tmp_path):
    copy, venv, elsewhere = tmp_path / "copy", tmp_path / "venv", tmp_path / "elsewhere"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    if source == "wheel":
        run(sys.executable, "-m", "build", copy)
        (package,) = (copy / "dist").glob("*.whl")
    else:
        for words in ("init", "add .", "-c user.name=test -c user.email=test@example.org commit -m test"):
            run(program("git"), *words.split(), cwd=copy)
        package = f"git+{copy.as_uri()}"
    run(sys.executable, "-m", "venv", venv)
    run(venv / "bin/pip", "install", package)
    shutil.rmtree(copy)
    (elsewhere / "bridge").mkdir(parents=True)
    (elsewhere / "bridge/__init__.py").write_text("raise SystemExit('this is not the package')")

    command = venv / "bin/sei-bridge"
    shown = subprocess.run(
        [command, "play", "--size=3"], cwd=elsewhere, env={}, capture_output=True, text=True
    )
    assert shown.returncode == 0 and "Result: " in shown.stdout
    with SeiHost([command, "run", "--engine", "tinue", "--", command, "tak-engine"], cwd=elsewhere) as host:
        assert play_game(TAK5, partial(host.move, limits={"depth": 2}), random_mover(0)).ending
    if source == "wheel":
        check_the_python_examples(venv, tmp_path / "user")
        check_the_examples_in_docs(venv, tmp_path / "author")
        check_the_example_adapters(venv, tmp_path / "adapters")


def check_the_example_adapters(venv, folder):
    """Each installed file of `configs/examples` gives a move. The one that needs npm's package comes last."""
    (examples,) = venv.glob("lib/*/site-packages/bridge/configs/examples")
    names = sorted((path.name for path in examples.glob("*.toml")), key=lambda name: "fairy" in name)
    assert set(names) == {path.name for path in (ROOT / "configs/examples").glob("*.toml")}
    folder.mkdir()
    stockfish = program("stockfish")
    scripts = {
        "stockfish": f"exec {stockfish}",
        "ssh": f"exec {stockfish}",  # tests/real/test_remote.py has a real connection
        "engine": "while read word rest; do case $word in uai|ugi) echo ${word}ok;; isready) echo readyok;;"
        " go) echo bestmove a1;; quit) exit;; esac; done",
    }
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    environment = os.environ | {"PATH": os.pathsep.join([str(folder), str(venv / "bin"), os.environ["PATH"]])}
    for name in names:
        settings = tomllib.loads((examples / name).read_text())
        command = [venv / "bin/sei-bridge", "run", examples / name]
        if "extends" in settings:  # a table
            command[2:] = ["--engine", examples / name, "./engine"]
        if "fairy" in name:
            fairy_wasm()
            environment["NODE_PATH"] = os.pathsep.join(
                [str(ROOT / "node_modules"), os.getenv("NODE_PATH", "")]
            )
        if settings.get("host") == "sei" or name.endswith("as-sei.toml"):
            with SeiHost(command, env=environment, cwd=folder) as host:
                start = rules_named(next(iter(host.hello["rules"]))).start
                assert host.move([start], limits={"depth": 2}).parent is start, name
            continue
        dialect = settings.get("host", "uci")
        with LegacyHost(command, dialect, env=environment, cwd=folder) as gui:
            gui.send("position 5" if dialect == "tinue" else "position startpos", "go movetime 200")
            said = gui.until("move", "bestmove")
            assert re.match(r"\w+ [a-h][1-8]", said[-1]) and "fallback" not in " ".join(said), (name, said)


def check_the_examples_in_docs(venv, folder):
    """The two engines play, and the commands of the page on games work as they stand."""
    shutil.copytree(ROOT / "docs/examples", folder / "docs/examples")
    (folder / "my-engine").write_text(f"#!{sys.executable}{TTI_ENGINE}")
    (folder / "my-engine").chmod(0o755)
    for script, flags in (("tinue_engine.py", []), ("minimal_engine.py", ["--set=send_roots=true"])):
        engine = [venv / "bin/python", f"docs/examples/{script}"]
        run(venv / "bin/sei-bridge", "play", "--size=3", *flags, "--", *engine, cwd=folder)
    (block,) = re.findall(r"^```sh\n(.*?)^```", (ROOT / "docs/games.md").read_text(), re.M | re.S)
    install, start = map(str.split, block.splitlines())
    run(venv / "bin" / install[0], *install[1:], cwd=folder)
    with SeiHost([venv / "bin" / start[0], *start[1:]], cwd=folder) as host:
        assert list(host.hello["rules"]) == ["example.tictactoe/1"]


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def check_the_python_examples(venv, folder):
    """Each is a user's whole program, with only `sei-bridge` and `stockfish` on the PATH."""
    (folder / "bin").mkdir(parents=True)
    (folder / "bin/sei-bridge").symlink_to(venv / "bin/sei-bridge")
    (folder / "bin/stockfish").symlink_to(program("stockfish"))
    examples = {
        "best": ("", r"^[a-h][12][a-h][34] [-+]\d\.\d\d for first$"),
        "loop": ("", r"^\w{4} at depth 8$"),
        "analysis": ("", r"^10 2 [-+].*^best: \w{4}$"),
        "cores": ("", r"^e2e4 [-+]\d\.\d\d for first$"),
        "game": ("", r'Player1 "Deep".*^1\. [a-d][1-4] '),
        "own": (
            "tei\nteinewgame 3\nposition startpos moves a3 a1 b1 b3\ngo movetime 9000\n",
            "^bestmove c1$",
        ),
    }
    for (name, (given, printed)), text in zip(examples.items(), python_blocks("docs/python.md"), strict=True):
        (folder / f"{name}.py").write_text(text)
        command, environment = [venv / "bin/python", f"{name}.py"], {"PATH": str(folder / "bin")}
        result = subprocess.run(
            command, cwd=folder, env=environment, input=given, capture_output=True, text=True
        )
        assert (result.returncode, result.stderr) == (0, "")
        assert re.search(printed, result.stdout, re.M | re.S), result.stdout
    run(sys.executable, "-m", "mypy", "--strict", "--python-executable", venv / "bin/python", ".", cwd=folder)


def test_the_generated_pages_are_current():
    for name, text in runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]().items():
        assert (ROOT / "docs" / name).read_text() == text, "run: python docs/generate.py"


def test_links_lead_somewhere():
    pages = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *(ROOT / "docs").rglob("*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"]\(([^)#:]+)[)#]", page.read_text())]
    assert len(links) > 20 and not [(page, link) for page, link in links if not (page.parent / link).exists()]
