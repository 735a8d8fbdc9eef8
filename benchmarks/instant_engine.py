"""An engine that takes no time: instant_engine.py SCRIPT.json. It replays prepared answers."""

import json
import os
import sys

with open(sys.argv[1]) as file:
    script = json.load(file)
replies = {word.encode(): reply.encode() for word, reply in script["replies"].items()}
answers = [[part.encode() for part in answer] for answer in script["answers"]]
searches = 0
for line in sys.stdin.buffer:
    if line[:1] == b"{":  # SEI, with `id` and `op` first
        parts = line[:60].split(b'"')
        number, op = parts[2].strip(b":, "), parts[5]
    else:
        number, op = b"", line[:12].split()[0]
    if op in (b"go", b"search"):
        for part in answers[searches % len(answers)]:
            os.write(1, part.replace(b"#", number) if number else part)
        searches += 1
    elif op == b"quit":
        break
    elif op in replies:
        os.write(1, replies[op].replace(b"#", number))
