"""One timed call for each line of input, in a process of its own: callers.py FORM COMMAND...

The position is brought up to date before the timing starts. Neither library is told of a new game.
"""

import json
import sys
import time


def requests(new_board, play):
    """Each request's board and clock. The board is kept between the moves of a game."""
    board, played = new_board(), []
    for line in sys.stdin:
        request = json.loads(line)
        moves = request["moves"]
        if moves[: len(played)] != played:
            board, played = new_board(), []
        for move in moves[len(played) :]:
            board = play(board, move)
        played = moves
        yield board, request["seconds"], request["increment"]


def answer(began, move):
    ended = time.monotonic_ns()
    print(json.dumps({"began": began, "ended": ended, "best": str(move)}), flush=True)


def our_requests():
    import bridge

    for position, seconds, increment in requests(lambda: bridge.position("chess"), lambda p, m: p.play(m)):
        yield position, bridge.Clock(own_seconds=seconds, increment_seconds=increment)


def ours_blocking(command):
    import bridge

    with bridge.open_engine(command, "uci") as engine:
        for position, clock in our_requests():
            began = time.monotonic_ns()
            answer(began, engine.play(position, clock=clock).move)


async def ours_async(command):
    import bridge

    async with bridge.open_async_engine(command, "uci") as engine:
        for position, clock in our_requests():
            began = time.monotonic_ns()
            answer(began, (await engine.play(position, clock=clock)).move)


def ours_trio(command):
    import trio

    trio.run(ours_async, command)


def ours_asyncio(command):
    import asyncio

    asyncio.run(ours_async(command))


def their_requests():
    import chess.engine

    def push(board, move):
        board.push_uci(move)
        return board

    for board, seconds, increment in requests(chess.Board, push):
        clocks = {"white_clock": seconds, "black_clock": seconds}
        yield board, chess.engine.Limit(**clocks, white_inc=increment, black_inc=increment)


def their_info(with_info):
    """Our result always has a score and a checked variation. Theirs has them if it is asked."""
    from chess.engine import INFO_BASIC, INFO_NONE, INFO_PV, INFO_SCORE

    return INFO_BASIC | INFO_SCORE | INFO_PV if with_info else INFO_NONE


def theirs_blocking(command, with_info=True):
    import chess.engine

    info = their_info(with_info)
    with chess.engine.SimpleEngine.popen_uci(command) as engine:
        for board, limit in their_requests():
            began = time.monotonic_ns()
            answer(began, engine.play(board, limit, info=info).move)


def theirs_async(command, with_info=True):
    import asyncio

    import chess.engine

    async def main():
        info = their_info(with_info)
        _, engine = await chess.engine.popen_uci(command)
        for board, limit in their_requests():
            began = time.monotonic_ns()
            answer(began, (await engine.play(board, limit, info=info)).move)
        await engine.quit()

    asyncio.run(main())


FORMS = {
    "bridge, trio": ours_trio,
    "bridge, asyncio": ours_asyncio,
    "chess.engine, asyncio": theirs_async,
    "chess.engine, asyncio, move only": lambda command: theirs_async(command, with_info=False),
    "bridge, blocking": ours_blocking,
    "chess.engine, blocking": theirs_blocking,
    "chess.engine, blocking, move only": lambda command: theirs_blocking(command, with_info=False),
}

if __name__ == "__main__":
    FORMS[sys.argv[1]](sys.argv[2:])
