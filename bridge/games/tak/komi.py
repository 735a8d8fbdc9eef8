"""Komi in legacy protocols: its two units, and the option by which an engine is told it.

The parameter `halfkomi` counts half flats, and `komi` whole ones. An engine's option that is only named
"komi" may count either, so it is `UNITLESS` until something shows which.
"""

import re

from msgspec import Struct

from bridge.errors import ConfigError
from bridge.games.legacy import Abilities
from bridge.games.tak.keys import TakKeys
from bridge.options import Option, Value

UNITLESS = "unitless_komi"
MAX_HALFKOMI = 128

_UNITS = {"halves": "halfkomi", "flats": "komi"}
_WHOLE = re.compile(r"([-+]?[0-9]{1,20})(?:\.0*)?")
_FLATS = re.compile(r"[-+]?[0-9]{1,9}(?:\.5?0*)?")


def whole(text: str) -> int | None:
    match = _WHOLE.fullmatch(text.strip())
    return int(match[1]) if match else None


def halves(text: str, unit: str) -> int | None:
    """The half-komi that a value of either parameter means."""
    if unit == "halfkomi":
        return whole(text)
    return int(float(text) * 2) if _FLATS.fullmatch(text.strip()) else None


def komi_values(halfkomi: int) -> dict[str, Value]:
    """A komi as each of its two parameters says it."""
    return {"halfkomi": halfkomi, "komi": str(halfkomi / 2) if halfkomi % 2 else halfkomi // 2}


def list_komis(halfkomis: list[int]) -> str:
    return ", ".join(f"{half / 2:g}" for half in sorted(halfkomis))


class KomiOption(Struct, frozen=True):
    """An engine's option for komi."""

    parameter: str  # that it carries
    option: Option
    unit: str | None  # `halfkomi` or `komi`; without one only 0 can be told, which is the same in both
    own: int | None  # the half-komi that the engine plays when it is told none, if that is known

    def value_for(self, halfkomi: int) -> Value | None:
        """None if the engine cannot be told this komi."""
        if halfkomi and not self.unit:
            return None
        unit, option = self.unit or "komi", self.option
        if option.values:
            return next((text for text in option.values if halves(text, unit) == halfkomi), None)
        value = option.read(str(komi_values(halfkomi)[unit]))
        return None if option.problem(value) else value

    def halfkomis(self) -> list[int]:
        return [half for half in range(-MAX_HALFKOMI, MAX_HALFKOMI + 1) if self.value_for(half) is not None]

    @property
    def doubt(self) -> str:
        return (
            f"the engine's option {self.option.label} may count flats or half flats, "
            'so set `komi_unit = "flats"` or `komi_unit = "halves"`'
        )


def komi_option(engine: Abilities, keys: TakKeys) -> KomiOption | None:
    """If the engine has several, the finest will do."""
    parameter = next((name for name in ("halfkomi", "komi", UNITLESS) if name in engine.options), None)
    if not parameter:
        return None
    option = engine.options[parameter]
    own = engine.presets.get(parameter, "" if option.default is None else str(option.default))
    unit = _unit_of(option, own, keys) if parameter == UNITLESS else parameter
    return KomiOption(parameter, option, unit, halves(own, unit) if unit else None)


def _unit_of(option: Option, own: str, keys: TakKeys) -> str | None:
    """If the adapter does not say, a fraction shows it, or the option's value beside the only komi."""
    if keys.komi_unit:
        return _UNITS[keys.komi_unit]
    if any("." in text for text in (own, *(option.span or ()), *(option.values or ()))):
        return "komi"
    if keys.komi and len(keys.komi) == 1 and keys.komi[0]:
        return next((unit for unit in _UNITS.values() if halves(own, unit) == 2 * keys.komi[0]), None)
    return None


def offered_halfkomis(engine: Abilities, keys: TakKeys, listed: list[int]) -> list[int]:
    """Those that the engine can be told, or else the one that it plays. Its own comes first.

    `listed` are those of the lines in which it gave its boards.
    """
    told = komi_option(engine, keys)
    wanted = None if keys.komi is None else list(dict.fromkeys(int(komi * 2) for komi in keys.komi))
    preset = halves(engine.presets.get(UNITLESS, "0"), "komi") != 0
    if preset and (listed or not told or told.option is not engine.options[UNITLESS]):
        raise ConfigError("options: the engine is told its komi as `halfkomi`; give it as in `komi = [2]`")
    if not (listed or told):
        if wanted and len(wanted) > 1:
            raise ConfigError(
                "komi: the engine has no option `halfkomi` or `komi`, so it cannot be told which to play; "
                f"give only the one that it plays, as in `komi = [{wanted[-1] / 2:g}]`, or name its "
                "option as `halfkomi` in `[engine_dialect.options]`"
            )
        return [0] if wanted is None else wanted
    possible = listed or (told.halfkomis() if told else [])
    if told and not (told.unit or listed) and (preset or any(wanted or ()) or not possible):
        raise ConfigError(f"komi: {told.doubt}")
    if wanted and not set(possible) >= set(wanted):
        raise ConfigError(f"komi: the engine offers only {list_komis(possible)}")
    own = (told and told.own) or 0
    return sorted(possible if wanted is None else wanted, key=lambda half: half != own)
