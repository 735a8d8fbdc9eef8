"""The commands in the README and the docs do what the pages say, typed into a shell as they stand."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from tests.support import ROOT, TAK5, program
from tests.support.fairy import fairy_wasm
from tests.support.hosts import LegacyHost, play_game, random_mover

pytestmark = pytest.mark.slow

# What each kind of command prints. The first that matches counts.
PRINTS = {
    r"'tinue.*\| \./": r"^move \w+",
    r"'uci.*\| \./": r"^info depth 10 .*^bestmove \w{4}",
    r"^sei-bridge run ": r"\A\Z",
    r"^sei-bridge launcher ": r"^/",
    r"^sei-bridge play": r"^Result: ",
    r"^sei-bridge init ": r"\A\Z",
    r"^sei-bridge check --json": r'"stop".*"terminal"|"terminal".*"stop"',
    r"^sei-bridge check ": r"handshake",
    r"^fastchess ": r"^Games: 2, .*^Finished match",
}
# What makes each benchmark short, and something from the end of its report. Its figures are not judged here.
BENCHMARKS = {
    "benchmarks.strength": ("--games 2 --time 0.3", r"thinking time, of the bare engine's +\d"),
    "benchmarks.speed": ("--searches 10", r"delay, against PolyGlot +\d.*resident memory"),
    "benchmarks.resources": ("--floods 2 --searches 100", r"bytes of PTN comments: \d"),
    "benchmarks.clocks": ("two-banks --moves 4", r"two-banks +4 +\d+%"),
    "benchmarks.soak": ("8", r"^8 games.*^Processes left: 0"),
    "tests.simulation": ("", r"^100 conversations, 0 violations"),
}
# Set-up that `.ci/run` and test_packaging.py do, these tests, and the benchmarks, which run below.
NOT_TYPED = re.compile(r"python3 -m venv |tests/run|\.venv/bin/|npm install |pip install |grep -c |\(awk ")
# test_packaging.py installs this plug-in first.
NEEDS_THE_PLUG_IN = "tictactoe"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def commands(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    return [line for line in lines if not NOT_TYPED.match(line) and NEEDS_THE_PLUG_IN not in line]


PAGES = [page for page in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))) if commands(page)]


@pytest.fixture
def shell(tmp_path):
    """Starts a command in a folder like the user's, with the built-in engine as `./my-engine`."""
    for name in ("docs", "configs"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "my-engine").write_text("#!/bin/sh\nexec sei-bridge tak-engine\n")
    (tmp_path / "my-engine").chmod(0o755)
    engines = [Path(program(name)).parent for name in ("stockfish", "fairy-stockfish", "gnuchess")]
    path = os.pathsep.join(map(str, [Path(sys.executable).parent, *engines, os.environ["PATH"]]))

    def start(command, stdin=subprocess.DEVNULL):
        return subprocess.Popen(
            ["sh", "-c", command],
            cwd=tmp_path,
            env={**os.environ, "PATH": path},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    return start


def check_serve(shell, command):
    """On a free port, since tests may run side by side."""
    server = shell("exec " + command.replace("serve", "serve --port 0"))
    said = server.stdout.readline()
    server.send_signal(signal.SIGTERM)
    server.communicate()
    assert re.match("Serving (sei-bridge tak-engine|Random flats) at ws://localhost:", said)


def check_sanki_bots_engine(shell):
    fairy_wasm()
    hello = shlex.quote(json.dumps({"id": 1, "op": "hello", "versions": [1]}))
    host = shell(
        f"mkfifo answered; (echo {hello}; cat answered) | env -i ./fairy-sei | (head -1; : > answered)"
    )
    assert len(json.loads(host.communicate()[0])["rules"]["sashite.sanki.kernel/1"]["pairings"]) == 9


def check_racetrack(shell, command, folder):
    """CI cannot install racetrack. So its engines each play a game in TEI, and it runs only if it is here."""
    paths = re.findall(r"--engine path=(\S+)", command)
    assert len(paths) == 2
    for seed, path in enumerate(paths):
        with LegacyHost([folder / path], "tei") as host:
            move = partial(host.move, limits={"wtime": 5000, "btime": 5000, "winc": 100, "binc": 100})
            assert play_game(TAK5, move, random_mover(seed)).ending.first_wins
    if shutil.which("racetrack"):
        match = shell(command)
        output, errors = match.communicate()
        assert match.returncode == 0 and "Played 2 games" in output, output + errors


@pytest.mark.timeout(600)
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_of_a_page(page, shell, tmp_path):
    for name, text in re.findall(r"<!-- (\S+) -->\n```\w+\n(.*?)```", page.read_text(), re.S):
        (tmp_path / name).write_text(text)
    for command in commands(page):
        if command.startswith("sei-bridge serve"):
            check_serve(shell, command)
            continue
        if command.startswith("racetrack"):
            check_racetrack(shell, command, tmp_path)
            continue
        if command.startswith("fastchess") and not shutil.which("fastchess"):
            continue  # Debian has no package of it; the command before has played through its launcher
        process = shell(command)
        output, errors = process.communicate()
        expected = next(printed for kind, printed in PRINTS.items() if re.search(kind, command))
        assert process.returncode == 0 and re.search(expected, output, re.M | re.S), (command, output, errors)
        if "-o fairy-sei" in command:
            check_sanki_bots_engine(shell)


@pytest.mark.parametrize("command", "".join(blocks(ROOT / "docs/benchmarks.md", "sh")).splitlines())
def test_a_short_run_of_each_benchmark(command):
    _, option, module, *words = shlex.split(command.replace("100000", "100"), comments=True)
    shorter, printed = BENCHMARKS[module]
    typed = [sys.executable, option, module, *words, *shorter.split()]
    result = subprocess.run(typed, cwd=ROOT, capture_output=True, text=True)
    assert re.search(printed, result.stdout, re.M | re.S), result.stdout + result.stderr
    assert "Traceback" not in result.stderr


def test_the_readme_shows_the_python_example_that_is_run_from_the_wheel():
    assert blocks(ROOT / "README.md", "python") == blocks(ROOT / "docs/python.md", "python")[:1]


def test_the_exchange_on_the_page_of_concepts(shell):
    """Each piece of it, between the `…`, is in the transcript of that exchange."""
    table = "".join(re.findall(r"^\| \d \|.*", (ROOT / "docs/concepts.md").read_text(), re.M))
    lines = re.findall(r"`(.*?)`", table)
    start = "-rnbqk^bn-r/+p+p+p+p+p+p+p+p/8/8/8/8/+P+P+P+P+P+P+P+P/-RNBQK^BN-R / W/w"
    requests = [line.replace("-rnbqk^bn-r/…", start) for line in lines if '"op"' in line]
    sent = " ".join(map(shlex.quote, requests))
    bridge = "sei-bridge run -v --engine uci -- stockfish"
    host = f"mkfifo over; (printf '%s\\n' {sent}; cat over) | {bridge} | (grep -m1 best; : > over)"
    traffic = shell(host).communicate()[1]
    assert len(lines) == 13
    for line in lines:
        assert re.search(".*".join(map(re.escape, line.split("…"))), traffic), line


def test_the_search_in_the_readme(shell):
    """The input stays open until the answer, as it does for someone who pastes the requests."""
    readme = ROOT / "README.md"
    requests, answer = blocks(readme, "json")
    bridge = shell(commands(readme)[0] + " -v", stdin=subprocess.PIPE)
    bridge.stdin.write(requests)
    bridge.stdin.flush()
    done = next(event for event in map(json.loads, bridge.stdout) if "best" in event)
    traffic = bridge.communicate()[1]
    assert done | {"elapsed": 0} == json.loads(answer) | {"elapsed": 0}
    told = re.search(r"the engine is told `(.*?)` and `(.*?)…`, and says `(.*?)`", readme.read_text())
    assert [line for line in told.groups() if f"bridge  {line}" not in traffic] == []


def test_the_finding_on_the_page_of_check(shell):
    (finding,) = blocks(ROOT / "docs/check.md", "text")
    printed = shell("sei-bridge check --only terminal -- python3 docs/examples/tinue_engine.py").communicate()
    any_square = partial(re.sub, r"(answered '|move )\w+", r"\1")  # the example moves at random
    assert any_square(finding) in any_square(printed[0])


DIES_ONCE = """while read line; do case $line in
    uci) echo id name K; echo uciok;;
    isready) echo readyok;;
    go*) [ -e died ] || { touch died; echo oops >&2; exit 3; }; echo bestmove e2e4;;
esac; done"""


def test_the_log_on_the_page_of_tools(shell, tmp_path):
    (tmp_path / "engine.sh").write_text(DIES_ONCE)
    host = r"printf 'uci\nposition startpos\ngo movetime 100\n'"
    log = shell(f"{host} | sei-bridge run -v --engine uci -- sh engine.sh").communicate()[1]
    steady = partial(re.sub, r"(?m)^(\d{4}-\d\d-\d\d )?[\d:.]{12}|(?<=process=)\d+", "0")
    (shown,) = blocks(ROOT / "docs/tools.md", "text")
    assert set(steady(shown).splitlines()) <= set(steady(log).splitlines()), log


def test_links_name_a_heading_that_is_there():
    missing = []
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for file, anchor in re.findall(r"]\(([^)#:]*)#([^)]+)\)", page.read_text()):
            headings = re.findall(r"^#+ (.*)", (page.parent / (file or page.name)).read_text(), re.M)
            if anchor not in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]:
                missing.append((page.name, file, anchor))
    assert missing == []
