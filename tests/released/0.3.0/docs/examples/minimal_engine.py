"""A minimal SEI Tak engine. It knows no rules: the host lists the legal moves as `roots`.

Run it with: sei-bridge run --engine sei --set send_roots=true -- python3 minimal_engine.py
"""

import json
import random
import sys

HELLO = {
    "version": 1,
    "versions": [1],
    "engine": {"name": "Minimal", "version": "1.0"},
    "rules": {f"sei-bridge.tak.{size}x{size}/1": {} for size in range(3, 9)},
    "features": {"roots": {}},
}


def emit(request, **fields):
    print(json.dumps({"re": request["id"], "ev": "done", **fields}), flush=True)


def choose(roots):
    """Your thinking goes here. This lays a random flat if it can: F*c3A, or f*c3A for Black."""
    flats = [move for move in roots if move[:2] in ("F*", "f*") and "=" not in move]
    return random.choice(flats or roots)


held = None  # an infinite search, which is answered only when the next request ends it
for line in sys.stdin:
    request = json.loads(line)
    if held and request["op"] != "ping":
        emit(held, best=choose(held["roots"]))
        held = None
    if request["op"] == "hello":
        emit(request, **HELLO)
    elif request["op"] != "search":
        emit(request)  # ping, configure and cancel
    elif "clock" in request or "limits" in request:
        emit(request, best=choose(request["roots"]))
    else:
        held = request
