"""What the bridge is measured against: peers.py relay|python-chess COMMAND..."""

import json
import os
import subprocess
import sys


def relay(command):
    """The floor: trio, copying bytes."""
    import trio

    async def copy(source, target):
        async for data in source:
            await target.send_all(data)
        await target.aclose()

    async def main():
        engine = await trio.lowlevel.open_process(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(copy, trio.lowlevel.FdStream(os.dup(0)), engine.stdin)
            nursery.start_soon(copy, engine.stdout, trio.lowlevel.FdStream(os.dup(1)))

    trio.run(main)


def python_chess(command):
    """JSON Lines on `chess.engine`, keeping its board between moves."""
    import chess.engine

    board, played, game = chess.Board(), [], 0
    with chess.engine.SimpleEngine.popen_uci(command) as engine:
        for line in sys.stdin:
            request = json.loads(line)
            moves = request["moves"]
            if moves[: len(played)] != played:
                board, played, game = chess.Board(), [], game + 1
            for move in moves[len(played) :]:
                board.push_uci(move)
            played = moves
            wanted = chess.engine.INFO_BASIC | chess.engine.INFO_SCORE | chess.engine.INFO_PV
            result = engine.play(board, chess.engine.Limit(**request["clock"]), info=wanted, game=game)
            pv, score = [move.uci() for move in result.info["pv"]], result.info["score"].relative.score()
            print(json.dumps({"best": result.move.uci(), "pv": pv, "cp": score}), flush=True)


{"relay": relay, "python-chess": python_chess}[sys.argv[1]](sys.argv[2:])
