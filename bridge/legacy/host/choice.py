"""Which game a legacy host means: the parameters that it has set, among the rules that the engine plays."""

from collections.abc import Mapping

from bridge.errors import Unsupported, quoted
from bridge.games import game_named, repertoires
from bridge.games.base import UNCHECKED, Game, Record, Rules
from bridge.games.history import History
from bridge.games.legacy import Abilities, Peers, Repertoire
from bridge.games.unchecked import rules_of_variant
from bridge.legacy.host.passing import Passes
from bridge.legacy.lines.table import VARIANT, Table
from bridge.model import Description
from bridge.options import Option


class GameChoice:
    """Keeps the host's values as it wrote them: a wrong one must refuse the game, not leave the last one."""

    def __init__(self, table: Table, offered: list[Rules], engine: Description, passes: Passes) -> None:
        self._usual, self._games, self.passes = table.games[0], table.games, passes
        self._is_legacy = engine.dialect is not None
        self.played = played = [rules for rules in offered if rules.game.name in (*table.games, UNCHECKED)]
        if self._usual == UNCHECKED and self._is_legacy:
            self.played = played = [rules_of_variant(UNCHECKED)]
        option = next((option for option in engine.options.values() if option.parameter == VARIANT), None)
        self._listed = [value.lower() for value in option.values or ()] if option else []
        if self._listed and passes < Passes.GAMES and played == [rules_of_variant(UNCHECKED)]:
            self.played = played = list(map(rules_of_variant, self._listed))
        peers = Peers(
            # Another bridge does not tell what its legacy engine can be told.
            engine.abilities or (Abilities({}, [], {}) if self._is_legacy else None),
            share_a_dialect=passes >= Passes.WORDING,
            host_sees_defaults=passes < Passes.COMMANDS and "{default}" in table.options.spin,
        )
        self._repertoires = by_variant = repertoires(played, peers)
        self._announces_games = bool(table.commands.new_game)
        self._own_default = str(option.default).lower() if option else ""
        self._default = next(
            (name for name in (self._own_default, self._usual, *by_variant) if name in by_variant), ""
        )
        # An engine that lists none of our names has its own for the usual game, and begins with that.
        if passes is Passes.GAMES and any(name in by_variant for name in self._listed):
            self._default = self._own_default
        self._lasting: dict[str, str] = {}
        self._this_game: dict[str, str] = {}
        self._is_opening = False  # between a new game and its first position
        self._fleeting = {name for rules in played for name in rules.game.for_one_game}

    def options(self) -> dict[str, Option]:
        """What to declare, by parameter."""
        options = {}
        if list(self._repertoires) not in ([self._usual], [UNCHECKED]):
            options[VARIANT] = Option("string", self._default, values=list(self._repertoires))
        for repertoire in self._repertoires.values():
            options |= repertoire.options()
        return options

    def boards(self) -> list[dict[str, str]]:
        return self._repertoires[self._default].boards()

    def meaning(self, parameter: str) -> str | None:
        return self._repertoires[self._default].meaning(parameter)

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
        shown = self.follow(record)
        return self._repertoire().settle({**self._lasting, **self._this_game, **shown}, fields, record)

    def follow(self, record: Record) -> Mapping[str, str]:
        """Gives what these moves show, and keeps it for this game if the host says when the next begins."""
        shown = self._repertoire().shown_by(record)
        if self._announces_games:
            self._this_game |= shown
        return shown

    def restate(self, history: History) -> History:
        """The game from a later start, if the engine cannot be told its first moves."""
        untold = self._repertoire().untold_moves(history.start.rules) if history.start.ply == 1 else 0
        return history.recent(max(history.plies - untold, 0)) if untold else history

    def other_games(self) -> list[tuple[Rules, str]]:
        """The dialect's other games, each with how to choose it."""
        others = []
        for name in self._games:
            if name in self._repertoires and name != self.game().name:
                others.append((self._repertoires[name].played[0], f"choose the variant `{name}`"))
            elif name != self.game().name and self._is_legacy:
                advice = f'set `game = "{name}"` in the adapter if the engine plays that'
                others += [(rules, advice) for rules in game_named(name).offer(Abilities({}, [], {}))[:1]]
        return others

    def _repertoire(self) -> Repertoire[Rules]:
        variant = self._lasting.get(VARIANT, self._default)
        if repertoire := self._repertoires.get(variant.lower()):
            return repertoire
        if variant.lower() == self._own_default != self._default:
            return self._repertoires[self._default]
        if self.passes is Passes.GAMES:
            return Repertoire([rules_of_variant(variant.lower())])
        message = f"the variant {quoted(variant)} cannot be played here, only {', '.join(self._repertoires)}"
        if variant.lower() in self._listed:
            message += f'; set `game = "{UNCHECKED}"` in the adapter to play any that the engine lists'
        raise Unsupported(message)
