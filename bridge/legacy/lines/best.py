"""The line that ends an engine's search."""

from bridge.core.engine_side import Answer
from bridge.legacy.lines.table import Replies


def read_best(fields: dict[str, str], line: str, replies: Replies) -> Answer:
    move = fields.get("move", "")
    if not move:
        return Answer("", line=line)
    if move == replies.resign:
        return Answer(None, advice="resign", line=line)
    if move == replies.win:
        return Answer(None, claim="win", line=line)
    if move.lower() == replies.null_move:
        return Answer(None, claim="pass", fallback="the engine answered with a null move", line=line)
    advice = fields["advice"].lower() if "advice" in fields else None
    move = "" if move == replies.no_move.partition(" ")[0] else move
    return Answer(move, fields.get("ponder"), advice=advice, line=line)
