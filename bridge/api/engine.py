"""What the blocking and the async engine share: all but the waiting."""

import warnings
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NoReturn

from msgspec.structs import replace

from bridge.api import convert
from bridge.api.arguments import check_names, check_position, check_type, moves_in
from bridge.api.connection import Connection, OptionValue
from bridge.api.values import Clock, Limit, check_count
from bridge.api.waiting import ONE_PROCESS
from bridge.core.requests import Search, SetOption
from bridge.errors import ROOTS_HINT, ConfigError, Illegal, Invalid, Unsupported, nearest
from bridge.games import known_rules, summary
from bridge.games.base import UNCHECKED, Position, Rules, play_given
from bridge.games.history import History
from bridge.legacy.lines.table import VARIANT, fill
from bridge.model import NO_LIMITS
from bridge.options import Option, checked, find, fold, named, nearest_option
from bridge.settings.files import is_a_key
from bridge.settings.schema import Settings


class BaseEngine:
    """What an open engine says of itself, and the checks on what it is asked."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._core = connection, connection.host.core
        assert self._core.description
        self.description = self._core.description  # all that it has declared, in the bridge's internal form
        # All but those that only a host of the engine's own dialect may see.
        options = self.description.options.items()
        self._options = {key: option for key, option in options if option.parameter or not option.hidden}
        self._history: History | None = None  # of the last search, which the next is likely to continue

    def __reduce__(self) -> NoReturn:
        raise Invalid(f"an engine cannot be pickled or copied: {ONE_PROCESS}")

    @property
    def name(self) -> str:
        return self.description.name

    @property
    def version(self) -> str | None:
        """Where the protocol gives it apart from the name."""
        return self.description.version

    @property
    def author(self) -> str | None:
        return self.description.author

    @cached_property
    def rules(self) -> tuple[Rules, ...]:
        """Every way to play that it knows."""
        return tuple(known_rules(self.description.rules))

    @property
    def options(self) -> Mapping[str, Option]:
        """Its options, by its own names. Those that choose the game are set from each position instead."""
        return {option.label or key: option for key, option in self._options.items() if not option.parameter}

    def plays(self, rules: Rules) -> bool:
        """Whether it can be asked about positions of these rules."""
        check_type("rules", rules, Rules, "rules, as `bridge.rules_of` gives them")
        if not rules.is_checked and rules.variant != UNCHECKED:
            return rules.variant in self._variants
        return rules.pairing in self.description.possible_rules.get(rules.id, ())

    @cached_property
    def _variants(self) -> list[str]:
        """Those that it can play unchecked: all that it lists, unless the adapter names its rules."""
        allowed = self._core.settings.rules
        if allowed is not None and UNCHECKED not in allowed:
            return []
        options = (option for option in self.description.options.values() if option.parameter == VARIANT)
        return [value.lower() for option in options for value in option.values or ()]

    def _rules_of(self, position: Position) -> Rules:
        check_position("position", position)
        rules = position.rules
        if self.plays(rules):
            return rules
        if rules.is_checked:
            asked = f"{rules.id} in the pairing {rules.pairing}" if len(rules.pairings()) > 1 else rules.id
            raise Unsupported(f"{self.name} does not play {asked}, only {summary(self.rules)}")
        if rules.variant == UNCHECKED:
            raise Unsupported(
                f'give the position a `variant=`, or the engine the setting `game = "{UNCHECKED}"`'
            )
        hint = f"; {nearest(rules.variant, self._variants)}" if self._variants else ""
        raise Unsupported(f"{self.name} does not list the variant {rules.variant!r}{hint}")

    def _changes(self, values: Mapping[str, OptionValue | None]) -> list[SetOption]:
        check_names("options", values)
        options, changes = self._options, list[SetOption]()
        for name, value in values.items():
            if value is not None and not find(options, name) and (change := self._unlisted(name, value)):
                changes.append(change)
                continue
            key = named(options, name, "options")
            if options[key].parameter:
                raise ConfigError(f"options.{name}: it is set from the rules of each position")
            if value is not None:
                changes.append(SetOption(key, checked(options, {name: value}, "options")[key]))
            elif options[key].type == "button":
                changes.append(SetOption(key, None))
            else:
                raise ConfigError(f"options.{name}: expected a value, since it is no button")
        return changes

    def _unlisted(self, name: str, value: OptionValue) -> SetOption | None:
        """Lc0 obeys options that it does not list. None where such a one may not be passed on."""
        adapter, table = self._connection.adapter, self._connection.adapter.engine_table
        if not table or table.strict or not table.commands.set_option or adapter.is_guarded:
            return None
        # These are missing from its options only because the bridge or the adapter keeps them out of sight.
        kept = [
            *table.options.hidden,
            *table.options.fixed,
            *table.options.milliseconds,
            *adapter.settings.rename,
        ]
        as_text = Option("string", None)
        if (
            fold(name) in map(fold, kept)
            or is_a_key(name, Settings)
            or not fold(name)
            or as_text.problem(name)
        ):
            return None
        text = str(checked({name: as_text}, {name: value}, "options")[name])
        hint = nearest_option(name, self._options)
        warnings.warn(f"{self.name} does not list the option {name!r}, but is sent it; {hint}", stacklevel=4)
        line = fill(table.commands.set_option, name=name, value=text or table.options.empty)
        return SetOption(f"unlisted {name.lower()}", text, line)

    def _search(
        self,
        position: Position,
        limit: Limit | None,
        clock: Clock | None,
        lines: int | None,
        elo: int | None,
        moves: Iterable[object] | None,
        ponder: bool = False,
        is_analysis: bool = False,
    ) -> Search:
        """Checked against what the engine can do. The host fills in when it was received."""
        rules = self._rules_of(position)
        if not ponder and (ending := position.ending):
            raise Illegal(f"there is no move to search for: the game has ended ({ending.reason})")
        if not (isinstance(limit, Limit | None) and isinstance(clock, Clock | None)):
            raise Invalid("expected a `Limit` as the limit, and a `Clock` as `clock=`")
        limits = convert.hub_limits(limit) if limit else NO_LIMITS
        if not is_analysis and not clock and limits == NO_LIMITS:
            raise Invalid("a move needs a limit or a clock; only `analyse` can go on until it is stopped")
        if lines is not None or elo is not None:
            self._check_features(lines, elo)
        self._history = history = (self._history or History(rules.start, rules.start)).leading_to(position)
        search = Search(history, received=0, limits=limits, ponder=ponder, is_analysis=is_analysis)
        search.lines, search.elo = lines, elo
        search.roots = None if moves is None else self._roots(position, moves)
        if clock:
            if not rules.is_checked and history.start is not rules.start:
                # We cannot read which side is to move, so both get the mover's time.
                clock = replace(clock, opponent_seconds=None, opponent_increment_seconds=None)
            search.clock = convert.hub_times(clock, self._core.settings.overhead_ms)
        return search

    def _check_features(self, lines: int | None, elo: int | None) -> None:
        engine = self.description
        check_count("lines", lines)
        if lines and lines > engine.lines:
            raise Unsupported(f"lines: {self.name} gives at most {engine.lines}")
        if elo is None:
            return
        if not engine.strength:
            raise Unsupported(f"elo: {self.name} cannot limit its strength")
        weakest, strongest = engine.strength
        if type(elo) is not int or not weakest <= elo <= strongest:
            raise Invalid(f"elo: expected {weakest} to {strongest}, not {elo!r}")

    def _roots(self, position: Position, moves: Iterable[object]) -> dict[str, str] | None:
        if not position.rules.is_checked:
            raise Unsupported("moves: a search cannot be restricted in an unchecked game")
        played = [play_given(position.play_move, move) for move in moves_in(moves)]
        roots = {after.pmn: after.move for after in played}
        if not roots:
            raise Invalid("moves: expected at least one")
        if len(roots) == len(position.legal()):
            return None
        if not (self.description.roots or self.description.may_have_roots):
            raise Unsupported(f"moves: {self.name} cannot restrict its search; {ROOTS_HINT}")
        return roots
