"""Which game a legacy host means: the parameters that it has set, among the rules that the engine plays."""

from collections.abc import Mapping

from bridge.errors import Unsupported, quoted
from bridge.games.base import Game, Record, Rules
from bridge.games.legacy import Repertoire
from bridge.model import Description
from bridge.options import Option
from bridge.settings.table import VARIANT, Table


class GameChoice:
    """Keeps the host's values as it wrote them: a wrong one must refuse the game, not leave the last one."""

    def __init__(self, table: Table, played: list[Rules], engine: Description) -> None:
        """`played` are the engine's rules in the dialect's games. There must be some."""
        self._usual = table.games[0]
        by_variant: dict[str, list[Rules]] = {}
        for rules in played:
            by_variant.setdefault(rules.variant, []).append(rules)
        self._repertoires = {name: same[0].game.repertoire(same) for name, same in by_variant.items()}
        own = [
            str(option.default).lower() for option in engine.options.values() if option.parameter == VARIANT
        ]
        self._default = next(name for name in (*own, self._usual, played[0].variant) if name in by_variant)
        self._lasting: dict[str, str] = {}
        self._this_game: dict[str, str] = {}
        self._is_opening = False  # between a new game and its first position
        self._fleeting = {name for rules in played for name in rules.game.for_one_game}

    def options(self) -> dict[str, Option]:
        """What to declare, by parameter."""
        options = {}
        if list(self._repertoires) != [self._usual]:
            options[VARIANT] = Option("string", self._default, values=list(self._repertoires))
        for repertoire in self._repertoires.values():
            options |= repertoire.options()
        return options

    def boards(self) -> list[dict[str, str]]:
        return self._repertoires[self._default].boards()

    def set(self, parameter: str, text: str) -> None:
        if self._is_opening and parameter in self._fleeting:
            self._this_game[parameter] = text
        else:
            self._this_game.pop(parameter, None)
            self._lasting[parameter] = text

    def new_game(self, values: Mapping[str, str]) -> None:
        self._lasting |= values
        self._this_game, self._is_opening = {}, True

    @property
    def is_named(self) -> bool:
        """Whether the host has chosen the variant. Some GUIs send back every default that they are shown."""
        return self._lasting.get(VARIANT, self._default).lower() != self._default

    def game(self) -> Game:
        return self._repertoire().played[0].game

    def rules(self) -> Rules:
        return self._repertoire().select(self._lasting | self._this_game)

    def settle(self, fields: Mapping[str, str], record: Record) -> tuple[Rules, str | None]:
        self._is_opening = False
        return self._repertoire().settle(self._lasting | self._this_game, fields, record)

    def _repertoire(self) -> Repertoire:
        variant = self._lasting.get(VARIANT, self._default)
        if repertoire := self._repertoires.get(variant.lower()):
            return repertoire
        played = ", ".join(self._repertoires)
        raise Unsupported(f"the variant {quoted(variant)} cannot be played here, only {played}")
