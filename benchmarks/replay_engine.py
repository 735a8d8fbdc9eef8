"""An engine that replays prepared answers with their timing: replay_engine.py SCRIPT.json TIMES

TIMES is a file of three numbers that the host shares: the searches begun, the moment when the last
`go` was read, and the moment when its last line was about to be written, in nanoseconds.
"""

import json
import mmap
import os
import sys
import time

SPIN = 120_000  # a sleep overruns by about this many nanoseconds, so the end of each wait is spun

with open(sys.argv[1]) as file:
    script = json.load(file)
with open(sys.argv[2], "r+b") as file:
    times = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
replies = {word.encode(): reply.encode() for word, reply in script["replies"].items()}
answers = [[(at, text.encode()) for at, text in answer] for answer in script["answers"]]

for line in sys.stdin.buffer:
    began = time.monotonic_ns()
    if line[:1] == b"{":  # SEI, with `id` and `op` first
        parts = line[:60].split(b'"')
        number, op = parts[2].strip(b":, "), parts[5]
    else:
        number, op = b"", line[:12].split()[0]
    if op in (b"go", b"search"):
        answer = answers[times[0] % len(answers)]
        times[0] += 1
        times[1] = began
        for at, text in answer:
            data = text.replace(b"#", number) if number else text
            if (wait := began + at - SPIN - time.monotonic_ns()) > 0:
                time.sleep(wait / 1e9)
            while time.monotonic_ns() < began + at:
                pass
            times[2] = time.monotonic_ns()
            os.write(1, data)
    elif op == b"quit":
        break
    elif op in replies:
        os.write(1, replies[op].replace(b"#", number))
