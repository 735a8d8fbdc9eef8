"""The `position` line: written for an engine, and read from a host with the rules that it means."""

from collections.abc import Callable

from bridge.core.host_side import MOVES_AT_ONCE
from bridge.errors import Illegal, Invalid, Refusal, Unsupported, quoted
from bridge.games import known_rules
from bridge.games.base import Game, Position, Rules
from bridge.games.history import History, Replay
from bridge.legacy.dialect import fill, number
from bridge.settings.table import Commands


def write_position(history: History, commands: Commands) -> str:
    start = history.start
    if start is start.rules.start:
        line = fill(commands.start, size=start.rules.size)
    else:
        line = fill(commands.position, position=start.text())
    moves = fill(commands.moves, moves=" ".join(history.moves)) if history.moves else commands.no_moves
    return f"{line} {moves}" if moves else line


def read_size(fields: dict[str, str]) -> int | None:
    size = number(fields.get("size"))
    if size is None and "size" in fields:
        raise Invalid(f"{quoted(fields['size'])} is no board size")
    return size


class PositionReader:
    """Reads a host's `position`, among the games that the engine plays."""

    def __init__(self, game: Game, identifiers: list[str], check_start: Callable[[Position], None]) -> None:
        self._game, self._check_start = game, check_start
        self.boards: dict[tuple[int, int], Rules] = {}
        for rules in known_rules(identifiers):
            if rules.game is game:
                self.boards.setdefault((rules.size, rules.halfkomi), rules)
        self._sizes = sorted({size for size, _ in self.boards})
        self._replay = Replay(game.play_word)
        self._start: tuple[str, Position] | None = None

    def rules(self, size: int | None, halfkomi: int) -> Rules:
        if size is None and len(self._sizes) > 1:
            raise Invalid("no board size has been given")
        size = self._sizes[0] if size is None else size
        if size not in self._sizes:
            raise Unsupported(
                f"the engine does not play size {size}, only {', '.join(map(str, self._sizes))}"
            )
        if (size, halfkomi) not in self.boards:
            komis = ", ".join(f"{half / 2:g}" for played, half in sorted(self.boards) if played == size)
            raise Unsupported(f"the engine does not play komi {halfkomi / 2:g} on size {size}, only {komis}")
        return self.boards[size, halfkomi]

    def read(
        self, fields: dict[str, str], size: int | None, halfkomi: int
    ) -> tuple[History | None, str | None]:
        """The game, or None if there is more of it to check; and a remark for the host.

        `size` and `halfkomi` hold where the line says nothing.
        """
        record = self._game.read_record(fields.get("record", ""))
        text, remark = fields.get("start") or record.start, None
        sizes = {
            read_size(fields),
            record.size,
            self._game.size_of(text) if text else None,
        }
        stated = sorted(size for size in sizes if size is not None)
        if len(stated) > 1:
            raise Illegal(f"the position has two sizes, {stated[0]} and {stated[1]}")
        size = stated[0] if stated else size
        if record.halfkomi is not None and record.halfkomi != halfkomi:
            if (size, record.halfkomi) in self.boards:
                halfkomi = record.halfkomi
            else:  # TINUE lets an engine ignore any tag
                remark = f"the engine does not play komi {record.halfkomi / 2:g}, so the Komi tag is ignored"
        rules = self.rules(size, halfkomi)
        try:
            start, words = self._start_of(rules, text), record.words
            if len(words) > MOVES_AT_ONCE and not self._replay.advance(start, words, MOVES_AT_ONCE):
                return None, None
            history = self._replay(start, words)
            self._check_start(history.start)  # which a null move changes
            return history, remark
        except Refusal as error:
            if error.path and (index := error.path.removeprefix("/moves/")).isdigit():
                raise Illegal(f"{error} (word {int(index) + 1} of the moves)") from None
            raise

    def _start_of(self, rules: Rules, text: str | None) -> Position:
        if not text:
            return rules.start
        if not self._start or self._start[0] != text or self._start[1].rules is not rules:
            self._start = text, rules.shared(rules.read_text(text))
        return self._start[1]
