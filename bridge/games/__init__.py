"""The registry of games. Each is imported only when it is used; docs/games.md says how to add one."""

import copyreg
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from importlib import import_module
from typing import cast

from bridge.errors import ConfigError, nearest, quoted
from bridge.games.base import UNCHECKED, Game, Rules
from bridge.games.legacy import Peers, Repertoire

ENTRY_POINTS = "sei_bridge.games"

# Each shipped game is the `GAME` of the module of that name. Its rules identifiers begin like this.
_SHIPPED = {
    "tak": ("sei-bridge.tak.",),
    "chess": ("sei-bridge.chess/", "sei-bridge.chess960/", "sashite.sanki."),
    "shogi": ("sei-bridge.shogi/",),
    "xiangqi": ("sei-bridge.xiangqi/",),
    UNCHECKED: (UNCHECKED,),
}
_SHIPPED_IDENTIFIERS = (  # for a message
    "sei-bridge.tak.5x5/1 or sei-bridge.tak.6x6.komi2/1 (with any size from 3 to 8, and any komi)",
    *("sei-bridge.chess/1", "sei-bridge.chess960/1", "sashite.sanki.kernel/1"),
    *("sei-bridge.shogi/1", "sei-bridge.xiangqi/1"),
)
# The fields of their `adapter_keys`, so that a key is checked without importing the other games.
_SHIPPED_KEYS = {
    "tak": ("sizes", "komi", "komi_unit", "reads_2a1", "writes_2a1", "reserves_in_positions"),
    "xiangqi": ("ranks", "host_ranks"),
}


@cache
def _plug_ins() -> dict[str, Game | str]:
    """The games of other packages. One that cannot be loaded stands as the reason, and harms no other."""
    from importlib.metadata import entry_points  # slow, so the shipped games do without it

    games: dict[str, Game | str] = {}
    for entry in entry_points(group=ENTRY_POINTS):
        try:
            game = entry.load()
        except Exception as error:
            games[entry.name] = f"{entry.value} failed with {error!r}"
        else:
            games[entry.name] = game if isinstance(game, Game) else f"{entry.value} is not a Game"
            if isinstance(game, Game):
                copyreg.pickle(type(game), lambda installed: (game_named, (installed.name,)))
    return games


def game_named(name: str) -> Game:
    if name in _SHIPPED:
        return cast(Game, import_module(f"bridge.games.{name}").GAME)
    game = next((game for known, game in _plug_ins().items() if known.lower() == name.lower()), None)
    if game is None:
        raise ConfigError(f"there is no game {name!r}; {nearest(name, [*_SHIPPED, *_plug_ins()])}")
    if isinstance(game, str):
        raise ConfigError(f"the game {name!r} cannot be loaded: {game}")
    return game


def all_games() -> list[Game]:
    return [*map(game_named, _SHIPPED), *(game for game in _plug_ins().values() if isinstance(game, Game))]


def games_with_key(key: str) -> Iterator[Game]:
    """The games that read a key of an adapter. Plug-ins are loaded only if the caller goes on to them."""
    yield from (game_named(name) for name, keys in _SHIPPED_KEYS.items() if key in keys)
    for game in _plug_ins().values():
        if isinstance(game, Game) and key in game.adapter_keys.__struct_fields__:
            yield game


@lru_cache(maxsize=4096)
def rules_named(identifier: str) -> Rules | None:
    """The rules of an identifier, in its first pairing."""
    for name, prefixes in _SHIPPED.items():
        if identifier.startswith(prefixes):
            return game_named(name).rules(identifier)
    for game in _plug_ins().values():
        if isinstance(game, Game) and (rules := game.rules(identifier)):
            return rules
    return None


def known_rules(announced: Iterable[str] | Mapping[str, list[str]]) -> list[Rules]:
    """The rules that we know among these identifiers. A mapping gives the pairings of each."""
    known = [rules for rules in map(rules_named, announced) if rules]
    if not isinstance(announced, Mapping):
        return known
    return [each for rules in known for each in rules.pairings() if each.pairing in announced[rules.id]]


def why_no_rules_are_known(announced: Iterable[str]) -> str:
    """What is wrong with an SEI engine that announces only these identifiers, and which would work."""
    theirs = list(announced)
    for rules in known_rules(theirs):
        if rules.is_checked:
            pairings = ", ".join(each.pairing for each in rules.pairings())
            return f"plays no game that the bridge knows; {rules.id} is played in the pairings {pairings}"
    added = [f"those of {name}" for name, game in _plug_ins().items() if isinstance(game, Game)]
    return (
        f"plays no game that the bridge knows; it announces {quoted(', '.join(theirs), 500)}. "
        f"These rules identifiers work: {', '.join([*_SHIPPED_IDENTIFIERS, *added])}"
    )


def announcement(played: Iterable[Rules]) -> dict[str, list[str]]:
    """Each identifier with its pairings: the opposite of `known_rules`."""
    announced: dict[str, list[str]] = {}
    for rules in played:
        announced.setdefault(rules.id, []).append(rules.pairing)
    return announced


def repertoires(played: Iterable[Rules], peers: Peers) -> dict[str, Repertoire[Rules]]:
    """These rules under each of their variant names."""
    by_variant: dict[str, list[Rules]] = {}
    for rules in played:
        by_variant.setdefault(rules.variant, []).append(rules)
    made = {name: same[0].game.repertoire(same) for name, same in by_variant.items()}
    for repertoire in made.values():
        repertoire.peers = peers
    return made


def choose_rules(offered: Iterable[Rules], wanted: Mapping[str, str]) -> Rules | None:
    """The most usual of these rules that fits a user's choices, which `Game.choices` names."""
    fitting = (rules.chosen(wanted) for rules in offered if wanted.keys() <= rules.game.choices.keys())
    return min(filter(None, fitting), key=unusualness, default=None)


def summary(offered: Iterable[Rules]) -> str:
    """What an engine plays, in a few words."""
    by_game: dict[Game, list[Rules]] = {}
    for rules in offered:
        by_game.setdefault(rules.game, []).append(rules)
    return " and ".join(game.summary(played) for game, played in by_game.items()) or "no known game"


def unusualness(rules: Rules) -> tuple[float, ...]:
    """Orders rules for a command that must pick one."""
    return rules.unusualness
