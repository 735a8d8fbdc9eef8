"""Games as PGN. Sanki's mixed pairings get the variant names and the SAN that Fairy-Stockfish reads."""

from bridge.games.base import Played, Position
from bridge.games.chess.rules import ChessRules
from bridge.games.tagged import write_tagged


def write_pgn(game: Played) -> str:
    start, tags = game.positions[0], {}
    rules = start.rules
    assert isinstance(rules, ChessRules)
    if rules.shuffled or rules.pairing != "WW":
        tags["Variant"] = "Chess960" if rules.shuffled else rules.variant
    if tags or start is not rules.start:
        tags |= {"SetUp": "1", "FEN": start.text()}
    moves = [_san(after) + _check_sign(after) for after in game.positions[1:]]
    return write_tagged(game, ("White", "Black"), tags, moves)


def _check_sign(after: Position) -> str:
    if not after.in_check():
        return ""
    return "#" if after.ending and after.ending.reason == "checkmate" else "+"


def _san(after: Position) -> str:
    before, move = after.parent, after.move
    assert before
    if "@" in move:
        return move
    cells = before.cells()

    def letter_on(square: str) -> str:
        return cells[8 - int(square[1])][ord(square[0]) - ord("a")].upper()

    source, target = move[:2], move[2:4]
    letter = letter_on(source)
    if letter in "KG" and "~" in after.pmn:
        return "O-O" if target > source else "O-O-O"
    takes = "" if "-" in after.pmn else "x"
    promotion = f"={move[4].upper()}" if move[4:] else ""
    if letter == "P":
        return f"{source[0] if takes else ''}{takes}{target}{promotion}"
    rivals = [
        other[:2]
        for other in before.legal().values()
        if other[2:] == move[2:] and other != move and "@" not in other and letter_on(other[:2]) == letter
    ]
    origin = next(part for part in ("", *source, source) if not any(part in rival for rival in rivals))
    return f"{letter}{origin}{takes}{target}{promotion}"
