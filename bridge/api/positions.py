"""Getting a position of any game, and judging a game as venues do."""

from collections.abc import Iterable
from functools import cache

from bridge.api.arguments import check_position, check_string, check_type, moves_in
from bridge.errors import ConfigError, Illegal, Invalid, nearest, quoted
from bridge.games import game_named, rules_named
from bridge.games.base import Ending, Game, Played, Position, Rules, play_given
from bridge.games.legacy import Abilities
from bridge.games.notation import parse_feen
from bridge.options import Option

Choice = str | int | float


@cache
def _every_way_to_play(game: Game) -> list[Rules]:
    """What an engine would play that could be told every parameter. The plain game comes first."""
    options = {name: Option("int", 0) for name in game.parameters}
    offered = game.offer(Abilities(options, [], {"sizes": list(game.sizes)}))
    return sorted(offered, key=lambda rules: (rules.draws, rules.unusualness))


@cache
def _fitting(game: str, choices: tuple[tuple[str, str], ...]) -> list[Rules]:
    identified = rules_named(game)
    if not identified and "/" in game:
        raise ConfigError(f"there are no rules {quoted(game)}")
    offered = identified.pairings() if identified else _every_way_to_play(game_named(game.lower()))
    wanted, known = dict(choices), offered[0].game.choices
    for name in wanted:
        if name not in known:
            raise ConfigError(f"{game} has no choice {name!r}; {nearest(name, known)}")
    fitting = [chosen for rules in offered if (chosen := rules.chosen(wanted))]
    if not fitting:
        asked = " and ".join(f"{name} {text}" for name, text in choices)
        raise ConfigError(f"{game} is not played with {asked}")
    return fitting


def rules_of(game: str, /, **choices: Choice) -> list[Rules]:
    """Every way to play a game that fits the choices, the most usual first.

    `game` is a game's name or a rules identifier. The choices are the flags of `sei-bridge play`.
    """
    check_string("game", game)
    return list(_fitting(game, tuple((name, str(value)) for name, value in choices.items())))


def position(
    game: str | Rules,
    text: str | None = None,
    /,
    *,
    feen: str | None = None,
    moves: Iterable[object] = (),
    **choices: Choice,
) -> Position:
    """A game's start, or the position that its own notation (FEN, TPS, SFEN) or a FEEN describes.

    The rules are the first of `rules_of(game, **choices)` that have the position's board. Then `moves` are
    played: a list, or a string with spaces between them.
    """
    return _after(_start(game, text, feen, choices), moves)


def _after(reached: Position, moves: Iterable[object]) -> Position:
    for number, move in enumerate(moves_in(moves), 1):
        try:
            reached = play_given(reached.play, move)
        except Illegal as error:
            raise Illegal(f"move {number} of the list: {error}") from None
    return reached


def _start(game: str | Rules, text: str | None, feen: str | None, choices: dict[str, Choice]) -> Position:
    if isinstance(game, Rules) and choices:
        raise ConfigError("give either rules, or a game's name with choices")
    fitting = [game] if isinstance(game, Rules) else rules_of(game, **choices)
    if text is not None and feen is not None:
        raise ConfigError("give either a position's text or its FEEN")
    if text is not None:
        check_string("text", text)
        rules = _with_size(fitting, fitting[0].game.size_of(text))
        text = text.strip().removeprefix("\ufeff")
        if not rules.is_checked:  # its text is a start and the moves from there
            start, _, played = text.partition(" moves ")
            return _after(rules.shared(rules.read_text(start)), played)
        try:
            return rules.shared(rules.read_text(text))
        except Illegal as error:
            if len({other.pairing for other in fitting if other.id == rules.id}) == 1:
                raise
            hint = f"it was read as {rules.pairing}, so give `pairing=` for another"
            raise Illegal(f"{error}; {hint}") from None
    if feen is not None:
        check_string("feen", feen)
        parsed = parse_feen(feen.strip().removeprefix("\ufeff"))
        return _with_size(fitting, parsed.shape[0] if fitting[0].game.sizes else None).read_feen(parsed)
    return fitting[0].start


def _with_size(fitting: list[Rules], size: int | None) -> Rules:
    """If none has that size, the first will say what is wrong with the position."""
    return next((rules for rules in fitting if size is None or rules.size == size), fitting[0])


class Referee:
    """Follows one game, and ends it by the rules or by what they leave to venues: repetition and length."""

    def __init__(self, start: Position, max_plies: int = 1000) -> None:
        check_position("start", start)
        check_type("max_plies", max_plies, int | float, "a number")
        self.positions = [start]  # the start, then one after each move
        self.ending: Ending | None = start.ending  # set it to end the game otherwise, as on time
        self._max_plies = max_plies
        self._seen = {start.feen(): [0]}

    @property
    def position(self) -> Position:
        """The current one."""
        return self.positions[-1]

    def play(self, move: object) -> None:
        """Play a move, or raise `Illegal`. No game has a null move in it."""
        if self.ending:
            raise Illegal(f"the game has ended ({self.ending.reason})")
        after = play_given(self.position.play_move, move)
        occurrences = self._seen.setdefault(after.feen(), [])
        occurrences.append(len(self.positions))
        self.positions.append(after)
        self.ending = after.ending or self._venue_ending(occurrences)

    def _venue_ending(self, occurrences: list[int]) -> Ending | None:
        game = self.position.rules.game
        if len(occurrences) < game.repetitions:
            return Ending("move limit", None) if len(self.positions) > self._max_plies else None
        if game.perpetual_check_loses:
            cycle = self.positions[occurrences[0] + 1 :]
            for checked in (True, False):
                if all(each.in_check() for each in cycle if each.first == checked):
                    return Ending("perpetual check", checked)
        return Ending("repetition", None)

    def record(self, first: str, second: str, number: int = 1) -> str:
        """The finished game in its own file format, such as PGN or PTN, with the players' names."""
        if not self.ending:
            raise Invalid("the game has not ended")
        check_type("ending", self.ending, Ending, "an `Ending`")
        check_string("first", first)
        check_string("second", second)
        return self.position.rules.game.write_record(
            Played((first, second), number, self.positions, self.ending)
        )
