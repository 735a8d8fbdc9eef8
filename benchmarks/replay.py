"""Scripts for the replaying engine, in each protocol, and the times that it reports."""

import json
import re
import struct
import sys
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

from benchmarks.programs import CHESS960, DIALECTS
from bridge.errors import Illegal

_scratch = tempfile.TemporaryDirectory()
_files = count()
_TIMES = struct.Struct("3q")


class Replay:
    """One replaying engine. Each answer is a list of (nanoseconds after `go`, text)."""

    def __init__(self, protocol, rules, answers):
        script = Path(_scratch.name, f"{next(_files)}.json")
        script.write_text(json.dumps({"replies": replies(protocol, rules), "answers": answers}))
        self._times = script.with_suffix(".times")
        self._times.write_bytes(bytes(_TIMES.size))
        program = Path(__file__).with_name("replay_engine.py")
        self.command = [sys.executable, "-SE", str(program), str(script), str(self._times)]

    @classmethod
    def of(cls, protocol, searches):
        answers = [answer(protocol, search) for search in searches]
        return cls(protocol, searches[0].history[0].rules, answers)

    def times(self):
        """The number of searches so far, and when the last one began and ended."""
        return _TIMES.unpack(self._times.read_bytes())


def replies(protocol, rules):
    if protocol == "sei":
        hello = {"version": 1, "engine": {"name": "Replay"}, "rules": {rules.id: {}}}
        done = sei_event("done") + "\n"
        return {
            "hello": sei_event("done", **hello, features={"roots": {}}) + "\n",
            "configure": done,
            "ping": done,
            "cancel": done,
        }
    if protocol == "tinue":
        return {"tinue": "id name Replay\nready\n", "isready": "ready\n", "ping": "pong\n"}
    hello = ["id name Replay", *game_options(protocol, rules), DIALECTS[protocol].hello_done]
    return {protocol: "\n".join(hello) + "\n", "isready": "readyok\n"}


def game_options(protocol, rules):
    """What the engine must declare to be asked about these rules."""
    if rules.id == CHESS960:
        yield "option name UCI_Chess960 type check default false"
    elif protocol == "uci" and rules.variant != "chess":
        yield f"option name UCI_Variant type combo default chess var chess var {rules.variant}"
    elif ".reserves" in rules.id:
        yield "option name Flats type spin default 21 min 1 max 50"


def answer(protocol, search):
    write = {"sei": sei_lines, "tinue": tinue_lines}.get(protocol, uci_lines)
    lines = [(at, f"{text}\n") for at, text in write(search, protocol)]
    if search.at == 0:
        return [(0, "".join(text for _, text in lines))]
    return lines


def uci_lines(search, protocol):
    for line in search.lines:
        yield line.at, f"{line.fields} pv {' '.join(line.pv)}" if line.pv else line.fields
    moves = search.answer[:1] if protocol == "tei" else search.answer
    yield search.at, "bestmove " + " ponder ".join(moves)


def numbers(line):
    return {name: int(value) for name, value in re.findall(r"(\w+) (-?\d+)\b", line.fields)}


def tinue_lines(search, protocol):
    score = 0
    for line in search.lines:
        if line.pv:
            said = numbers(line)
            score = said["cp"]
            counts = "nodes {nodes} time {time}".format(**said)
            yield line.at, f"info depth {said['depth']} score {score} {counts} pv {' '.join(line.pv)}"
    yield search.at, f"move {search.answer[0]} {score}"


def sei_event(event, **fields):
    """The engine puts the request's `id` in place of the `#`."""
    return '{"re":#,' + json.dumps({"ev": event, **fields}, separators=(",", ":"))[1:]


def sei_lines(search, protocol):
    fields = {}
    for line in search.lines:
        if line.pv:
            said = numbers(line)
            fields = {name: said[name] for name in ("depth", "seldepth", "nodes") if name in said}
            pv = [after.pmn for after in variation(search.history[-1], line.pv)]
            fields["variations"] = [{"pv": pv, "score": {"cp": said.get("cp", 0)}}]
            yield line.at, sei_event("info", **fields)
    yield search.at, sei_event("done", best=search.history[-1].play(search.answer[0]).pmn, **fields)


def variation(position, moves):
    """The positions that the moves lead to, as far as the rules let the game go on."""
    positions = [position]
    with suppress(Illegal):
        for move in moves:
            positions.append(positions[-1].play(move))
    return positions[1:]
