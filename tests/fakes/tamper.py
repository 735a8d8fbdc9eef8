"""Stands before a sound engine and breaks one rule: tamper.py RULES COMMAND...

RULES is a JSON list of [direction, pattern, replacement]. The direction is "in" or "out"; the replacement
may hold several lines, "SLEEP" for a pause, "EXIT" to die, or "SAY ..." to answer for the engine.
The pattern "EOF" keeps the process alive past the end of its input.
"""

import json
import os
import re
import subprocess
import sys
import threading
import time

rules = json.loads(sys.argv[1])
engine = subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def relay(direction, source, target):
    for data in source:
        line = data.decode().removesuffix("\n")
        for way, pattern, replacement in rules:
            line = re.sub(pattern, replacement, line) if way == direction else line
        for part in line.split("\n"):
            if part == "EXIT":
                os._exit(3)
            elif part == "SLEEP":
                time.sleep(0.3)
            elif part.startswith("SAY "):
                os.write(1, part[4:].encode() + b"\n")
            else:
                target.write(part.encode() + b"\n")
                target.flush()


def feed():
    relay("in", sys.stdin.buffer, engine.stdin)
    if not any(pattern == "EOF" for _, pattern, _ in rules):
        engine.stdin.close()


threading.Thread(target=feed, daemon=True).start()
relay("out", engine.stdout, sys.stdout.buffer)
os._exit(engine.wait())
