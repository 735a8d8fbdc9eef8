"""The engine as hosts see it, after the adapter's changes."""

from msgspec.structs import replace

from bridge.errors import ConfigError, nearest
from bridge.model import Description
from bridge.options import Offer, find
from bridge.settings.files import misplaced
from bridge.settings.schema import Settings


def offer_to_host(engine: Description, settings: Settings) -> tuple[Offer, Description]:
    for identifier in settings.rules or ():
        if identifier not in engine.rules:
            raise ConfigError(
                f"rules: the engine does not play {identifier!r}; {nearest(identifier, engine.rules)}"
            )
    rules = [
        identifier for identifier in engine.rules if settings.rules is None or identifier in settings.rules
    ]
    if not rules:
        raise ConfigError("no game is left to play: check `rules`, `sizes` and `komi`")
    for name in settings.options:
        if name in settings.__struct_fields__ and not find(engine.options, name):
            raise ConfigError(f"options: the engine has no option {name!r}; {misplaced(name)}")
    offer = Offer(
        engine.options, settings.options, settings.rename, settings.hide, settings.free_text is not False
    )
    return offer, replace(engine, name=settings.name or engine.name, rules=rules, options=offer.options)
