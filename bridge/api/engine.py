"""What the blocking and the async engine share: all but the waiting."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NoReturn

from bridge.api import convert
from bridge.api.arguments import check_names, check_position, check_type, moves_in
from bridge.api.connection import ONE_PROCESS, Connection, OptionValue
from bridge.api.host import Question, SearchKind
from bridge.api.values import Clock, Limit, check_count
from bridge.errors import ROOTS_HINT, ConfigError, Illegal, Invalid, Unsupported, nearest
from bridge.games import known_rules, summary
from bridge.games.base import UNCHECKED, Position, Rules, play_given
from bridge.legacy.lines.table import VARIANT
from bridge.model import NO_LIMITS, Description
from bridge.options import Change, Option, checked, named


class BaseEngine:
    """What an open engine says of itself, and the checks on what it is asked."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._host = connection, connection.host

    def __reduce__(self) -> NoReturn:
        raise Invalid(f"an engine cannot be pickled or copied: {ONE_PROCESS}")

    @cached_property
    def description(self) -> Description:
        """All that the engine has declared, in the bridge's internal form."""
        description = self._host.core.description
        assert description
        return description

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
        options = self._known_options.items()
        return {option.label or key: option for key, option in options if not option.parameter}

    @cached_property
    def _known_options(self) -> dict[str, Option]:
        """All but those that only a host of the engine's own dialect may see."""
        options = self.description.options.items()
        return {key: option for key, option in options if option.parameter or not option.hidden}

    def plays(self, rules: Rules) -> bool:
        """Whether it can be asked about positions of these rules."""
        check_type("rules", rules, Rules, "rules, as `bridge.rules_of` gives them")
        if not rules.is_checked and rules.variant != UNCHECKED:
            return rules.variant in self._variants
        return (rules.id, rules.pairing) in self._played

    @cached_property
    def _variants(self) -> list[str]:
        """Those that it can play unchecked: all that it lists, unless the adapter names its rules."""
        allowed = self._host.core.settings.rules
        if allowed is not None and UNCHECKED not in allowed:
            return []
        options = (option for option in self.description.options.values() if option.parameter == VARIANT)
        return [value.lower() for option in options for value in option.values or ()]

    @cached_property
    def _played(self) -> set[tuple[str, str]]:
        return {(rules.id, rules.pairing) for rules in self.rules}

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

    def _changes(self, values: Mapping[str, OptionValue | None]) -> list[Change]:
        check_names("options", values)
        options, changes = self._known_options, list[Change]()
        for name, value in values.items():
            key = named(options, name, "options")
            if options[key].parameter:
                raise ConfigError(f"options.{name}: it is set from the rules of each position")
            if value is not None:
                changes += checked(options, {name: value}, "options").items()
            elif options[key].type == "button":
                changes.append((key, None))
            else:
                raise ConfigError(f"options.{name}: expected a value, since it is no button")
        return changes

    def _question(
        self,
        position: Position,
        limit: Limit | None,
        clock: Clock | None,
        lines: int | None,
        elo: int | None,
        moves: Iterable[object] | None,
        kind: SearchKind,
    ) -> Question:
        self._rules_of(position)
        if kind is not SearchKind.PONDER and (ending := position.ending):
            raise Illegal(f"there is no move to search for: the game has ended ({ending.reason})")
        if not (isinstance(limit, Limit | None) and isinstance(clock, Clock | None)):
            raise Invalid("expected a `Limit` as the limit, and a `Clock` as `clock=`")
        limits = convert.hub_limits(limit) if limit else NO_LIMITS
        if kind is not SearchKind.ANALYSE and not clock and limits == NO_LIMITS:
            raise Invalid("a move needs a limit or a clock; only `analyse` can go on until it is stopped")
        if lines is not None or elo is not None:
            self._check_features(lines, elo)
        roots = None if moves is None else self._roots(position, moves)
        return Question(position, limits, clock, lines, elo, roots, kind)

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
