"""The installed product, away from the checkout, and the docs that describe it."""

import re
import runpy
import shutil
import subprocess
import sys
from functools import partial

import pytest

from tests.support import ROOT, TAK5, TTI_ENGINE, program
from tests.support.hosts import SeiHost, play_game, random_mover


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
        check_the_plug_in_example(venv, tmp_path / "author")


def check_the_plug_in_example(venv, folder):
    """The commands of the page on games, as they stand, for an SEI host that says `hello`."""
    shutil.copytree(ROOT / "docs/examples", folder / "docs/examples")
    (folder / "my-engine").write_text(f"#!{sys.executable}{TTI_ENGINE}")
    (folder / "my-engine").chmod(0o755)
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
    pages = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"]\(([^)#:]+)[)#]", page.read_text())]
    assert len(links) > 20 and not [(page, link) for page, link in links if not (page.parent / link).exists()]
