"""A program may fork at any moment, whatever the bridge's threads are doing."""

import subprocess
import sys

FORKS_IN_THE_FIRST_LOOK = """
import os, signal, sys, threading, time
from bridge.shell.spawn import spawn
tree = spawn(["sleep", "60"])
look = threading.Thread(target=tree.members)
look.start()
while "psutil" not in sys.modules:
    time.sleep(0.0001)
if not os.fork():
    signal.alarm(20)
    spawn(["sleep", "60"]).kill()
    os._exit(0)
status = os.wait()[1]
look.join()
tree.kill()
print(status)
"""


def test_a_process_forked_in_the_first_look_at_an_engine_can_end_its_own():
    result = subprocess.run([sys.executable, "-c", FORKS_IN_THE_FIRST_LOOK], capture_output=True, text=True)
    assert result.stdout == "0\n", result.stderr
