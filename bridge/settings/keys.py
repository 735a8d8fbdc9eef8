"""An adapter's keys: the bridge's own, and beside them those that games add."""

from collections.abc import Mapping
from typing import Any, TypeVar

from msgspec import Meta

from bridge.errors import ConfigError, nearest, quoted
from bridge.games import all_games, games_with_key
from bridge.settings.files import convert, docs_of, fits
from bridge.settings.schema import Profile, Settings

P = TypeVar("P", bound=Profile)


def read_settings(values: Mapping[str, Any], kind: type[P], source: object) -> P:
    """Check every key. Those that are not of this `kind` must be a game's, and go into `game_keys`."""
    known = [key for key in kind.__struct_fields__ if key != "game_keys"]
    game_keys = {key: value for key, value in values.items() if key not in known}
    for key, value in game_keys.items():
        if any(fits({key: value}, game.adapter_keys) for game in games_with_key(key)):
            continue
        for game in games_with_key(key):
            convert({key: value}, game.adapter_keys, source)  # which says what is wrong
        added = [name for game in all_games() for name in game.adapter_keys.__struct_fields__]
        raise ConfigError(f"{source}: unknown key {quoted(key)}; {_hint(key, value, [*added, *known])}")
    own = {key: value for key, value in values.items() if key in known}
    return convert(own | {"game_keys": game_keys}, kind, source)


def _hint(key: str, value: object, names: list[str]) -> str:
    """A single value under a name that is like none of ours is most likely an option of the engine."""
    from difflib import get_close_matches

    if isinstance(value, dict | list) or get_close_matches(key.lower()[:100], names, cutoff=0.75):
        return nearest(key, names)
    option = "an option of the engine goes below a line `[options]`, or after --option"
    settings = (
        "its program is `command`, its protocol is `engine`, and adapter-reference.md has the other keys"
    )
    return option if key != key.lower() else f"{option}; {settings}"


def are_settings(values: Mapping[str, Any]) -> bool:
    try:
        read_settings(values, Settings, "")
    except ConfigError:
        return False
    return True


def description_of(key: str) -> str:
    docs = docs_of(Profile) | docs_of(Settings)
    if key not in docs:
        docs = docs_of(next(games_with_key(key)).adapter_keys)
    return docs.get(key, Meta()).description or ""
