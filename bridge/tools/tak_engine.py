"""`sei-bridge tak-engine`: the searcher, written as any user's engine would be."""

import argparse
from contextlib import suppress

from bridge import Option, Position, Turn, __version__, rules_of, run_engine
from bridge.games.tak.board import TakPosition
from bridge.tools.tak_search import Searcher

_MAX_DEPTH = 64


class SearchOver(Exception):
    """Unwinds the search from wherever it is."""


def think(position: Position, turn: Turn) -> str:
    assert isinstance(position, TakPosition)
    best = None

    def poll() -> None:
        if turn.is_cancelled or (best and turn.should_stop):  # however short the time, one ply is searched
            raise SearchOver

    searcher = Searcher(position, poll)
    with suppress(SearchOver):
        for depth, line in searcher.deepen(int(turn.options["max_depth"])):
            moves, score = [after.move for after in line.pv], line.score
            best = moves[0]
            turn.report(moves, cp=score.cp, mate_plies=score.mate, depth=depth, nodes=searcher.nodes)
            poll()
    return best or position.any_move()


def main(args: argparse.Namespace) -> int:
    run_engine(
        think,
        rules_of("tak", komi=args.komi),
        name="sei-bridge tak-engine",
        version=__version__,
        author="the sei-bridge authors",
        options={"max_depth": Option("int", _MAX_DEPTH, 1, _MAX_DEPTH)},
        protocol="tinue",
    )
    return 0
