"""The line that ends an engine's search."""

from bridge.core.engine_side import Answer
from bridge.errors import Illegal
from bridge.games.base import Position
from bridge.legacy.info import InfoReader
from bridge.model import Report
from bridge.settings.schema import Settings
from bridge.settings.table import Replies


def read_best(
    fields: dict[str, str], root: Position, replies: Replies, reader: InfoReader, settings: Settings
) -> Answer:
    move = fields.get("move", "")
    if not move:
        return Answer("")
    if move == replies.resign:
        return Answer(None, advice="resign")
    if move == replies.win:
        return Answer(None, claim="win")
    if move.lower() == replies.null_move:
        return Answer(None, claim="pass", fallback="the engine answered with a null move")
    answer = Answer("" if move == replies.no_move.partition(" ")[0] else move, fields.get("ponder"))
    answer.advice = fields["advice"].lower() if "advice" in fields else None
    if score := fields.get("score"):
        as_written = settings.score_scale is None and settings.score_view == "mover"
        answer.report = Report([move], reader.read_score({"cp": score}, root))
        answer.report.wording = score if as_written else None
    return answer


def is_legal(position: Position, move: str) -> bool:
    try:
        position.play_move(move)
    except Illegal:
        return False
    return True
