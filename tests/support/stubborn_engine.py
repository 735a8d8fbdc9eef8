"""A UCI engine that ignores `quit`, the end of its input and every signal that it can.

Its arguments are a folder, where it leaves a file for each stage that it reaches, and one of these manners:

healthy   answers the handshake, and a search once it is stopped
mute      never answers
crashing  exits at the first `go`, and is mute from then on
saving    takes a quarter of a second after `quit` to write a file, and then does exit
busy      computes without end
forking   leaves a helper that has no parent, no pipe and a session of its own
"""

import os
import signal
import sys
import time
from contextlib import suppress

folder, manner = sys.argv[1:]


def reach(stage):
    open(os.path.join(folder, stage), "w").close()


def say(line):
    with suppress(OSError):
        os.write(1, f"{line}\n".encode())


for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
    signal.signal(number, signal.SIG_IGN)
if manner == "forking" and not os.fork():
    os.setsid()
    os.closerange(0, 3)
    if not os.fork():
        reach("forked")
        time.sleep(600)
    os._exit(0)
if os.path.exists(os.path.join(folder, "crashed")):
    manner = "mute"
    reach("restarted")
reach("started")
while manner == "busy":
    pass
searching = False
for line in sys.stdin:
    word = "" if manner == "mute" else line.partition(" ")[0].strip()
    if word in ("uci", "isready"):
        say("uciok" if word == "uci" else "readyok")
    elif word == "go" and manner == "crashing":
        reach("crashed")
        sys.exit(3)
    elif word == "go":
        searching = True
        reach("searching")
    elif word == "stop" and searching:
        searching = False
        say("bestmove e2e4")
    elif word == "quit" and manner == "saving":
        time.sleep(0.25)
        reach("saved")
        sys.exit(0)
time.sleep(600)
