"""What a legacy engine has declared about itself, and what follows from that: its games and its options."""

from typing import Any

from msgspec.structs import replace

from bridge.errors import ConfigError
from bridge.games import announcement, game_named, repertoires
from bridge.games.base import UNCHECKED, Rules
from bridge.games.legacy import Abilities, Peers, Spelling
from bridge.legacy.lines.grammar import Message
from bridge.legacy.lines.option import OPTION_KINDS, read_option
from bridge.legacy.lines.table import VARIANT, fill
from bridge.model import Description
from bridge.options import RESERVED, Option, Value, checked, find, nearest_option, snake_case, write
from bridge.settings.adapter import Adapter
from bridge.settings.files import is_a_key
from bridge.settings.schema import Settings

# Each feature, with the type of the option that is its switch.
_FEATURES = {"lines": "int", "elo": "int", "limit_strength": "bool", "wdl": "bool", "ponder": "bool"}
_MAX_OPTIONS = 4096
_MAX_BOARD_LINES = 256
_MAX_UNDECLARED = 2**31 - 1


class Declarations:
    """The name, the boards and the options of one process."""

    abilities: Abilities  # once it is concluded
    _new_game: str  # its own command for that, if it has one

    def __init__(self, adapter: Adapter, precautions: dict[str, Any]) -> None:
        assert adapter.engine_table
        self.table, self._adapter, self._precautions = adapter.engine_table, adapter, precautions
        self.identity: dict[str, str] = {}
        self.boards: list[dict[str, str]] = []  # the fields of its `sizes` lines
        self.options: dict[str, Option] = {}
        self.features: dict[str, str] = {}  # the key of each option that has a meaning for us
        self.fixed: dict[str, Value] = {}
        self.failed: set[str] = set()  # variants that are listed, but have failed a trial
        self.spellings: dict[str, Spelling] = {}  # by variant
        self.remarks: list[tuple[str, str]] = []  # for the log, each with its level
        self.omissions: list[str] = []  # as in `Description`
        self._parameters: dict[str, str] = {}  # the key of each option that chooses the game
        self._told: dict[str, str | None] = {}  # values that are not the defaults; None if they are in doubt

    def add(self, message: Message, line: str) -> str | None:
        """Gives the key of the option that this declares, if it does, and if hosts may be shown it anew."""
        kind, fields = message.kind, message.fields
        if kind in ("name", "version", "author"):
            self.identity[kind] = fields.get("text", "")
        elif kind == "sizes" and len(self.boards) < _MAX_BOARD_LINES:
            self.boards.append(fields)
        elif kind in OPTION_KINDS and len(self.options) < _MAX_OPTIONS:
            option = read_option(kind, fields, self.table)
            option.line, key = line, self._declare(option)
            return None if any(find({key: option}, label) for label in self.table.options.hidden) else key
        return None

    def _declare(self, option: Option) -> str:
        words, label = self.table.options, option.label.lower()
        name = snake_case(option.label)
        for reserved in RESERVED:
            if option.type == "int" and label in map(str.lower, getattr(words, reserved)):
                name, option.aliases = reserved, getattr(words, reserved)
        while (name in self.options and self.options[name].label != option.label) or (
            name in RESERVED and option.type != "int"
        ):
            name += "_"
        self.options[name] = option
        return name

    def find_features(self) -> None:
        words, options = self.table.options, self.options

        def keys(labels: list[str]) -> list[str]:
            return [key for label in labels if (key := find(options, label))]

        for label, kind in words.undeclared.items():
            if not keys(words.ponder if label in words.ponder else [label]):
                self._declare(Option(kind, None, 0, _MAX_UNDECLARED, label=label, undeclared=True))
        for feature, type_ in _FEATURES.items():
            key = next((key for key in keys(getattr(words, feature)) if options[key].type == type_), None)
            # Without a rating to go with it, the switch is an option like any other.
            if key and (feature != "limit_strength" or "elo" in self.features):
                self.features[feature] = key
                options[key].feature, options[key].aliases = feature, getattr(words, feature)
        for key in keys(words.variant_file)[:1]:
            self.features["variant_file"] = key
        for key in keys(words.milliseconds)[:1]:
            self.features["milliseconds"] = key
            options[key].feature, options[key].hidden = "milliseconds", True
        ours = keys([*words.hidden, *words.fixed])
        for key in ours:
            options[key].hidden = True
        for label, value in words.fixed.items():
            self.fixed |= {key: value for key in keys([label]) if not options[key].problem(value)}
        for parameter, labels in words.parameters.items():
            for key in [key for key in keys(labels) if key not in ours][:1]:
                self._parameters[parameter] = key
                options[key].parameter, options[key].hidden = parameter, True

    # What it plays.

    @property
    def _name(self) -> str:
        return self.identity.get("name") or self._adapter.command[0]

    def settings(self) -> Settings:
        declared = game_named(self.table.games[0]).settings_from(self.boards) if self.boards else {}
        return self._adapter.settings_for(self._name, declared | self._precautions)

    def variants(self) -> list[str]:
        option = self.options.get(self._parameters.get(VARIANT, ""))
        return [value.lower() for value in option.values or ()] if option else []

    def _abilities_under(self, settings: Settings) -> Abilities:
        options = {parameter: self.options[key] for parameter, key in self._parameters.items()}
        given = {find(self.options, name): str(value) for name, value in settings.options.items()}
        presets = {parameter: given[key] for parameter, key in self._parameters.items() if key in given}
        return Abilities(options, self.boards, settings.game_keys, presets)

    def offered(self, settings: Settings) -> list[Rules]:
        names, variants, engine = self.table.games, self.variants(), self._abilities_under(settings)
        if settings.game == UNCHECKED:
            return game_named(UNCHECKED).offer(engine)
        if settings.game and settings.game not in names:
            raise ConfigError(
                f"game: its dialect carries only {', '.join(names)}; any other is `{UNCHECKED}`"
            )
        every = (rules for name in names for rules in game_named(name).offer(engine)) if variants else ()
        played = [rules for rules in every if rules.variant in variants]
        if not played:  # so it has no choice of games, or has names of its own for them
            game = game_named(settings.game or names[0])
            played = [rules for rules in game.offer(engine) if rules.variant == game.name]
        return [rules for rules in played if rules.variant not in self.failed]

    def _on_every_size(self, settings: Settings) -> list[Rules]:
        """What it would play on any board. Empty if the engine, its profile or the adapter gives sizes."""
        if "sizes" not in settings.game_keys or self.boards or self._adapter.states("sizes", self._name):
            return []
        every = game_named(self.table.games[0]).sizes
        return self.offered(replace(settings, game_keys=settings.game_keys | {"sizes": list(every)}))

    def select_variant(self, rules: Rules) -> list[str]:
        """The line that a trial of these rules needs first, if any."""
        values = {key: write(value) for key, value in self._variant_value(rules).items()}
        self._told |= values
        return self.set_options({**values})

    def undo_trials(self) -> list[str]:
        """The lines that put back the variant that it began with."""
        told, self._told = self._told, {}
        return self.set_options({key: _text(self.options[key].default) for key in told})

    def _variant_value(self, rules: Rules) -> dict[str, Value]:
        key = self._parameters.get(VARIANT)
        if not key or rules.variant not in self.variants():
            return {}
        return {key: self.options[key].read(rules.variant)}

    def conclude(self) -> tuple[Settings, Description]:
        table, options, settings = self.table, self.options, self.settings()
        self._declare_unlisted(settings)
        for key, default in checked(options, settings.defaults, "defaults").items():
            options[key].default = default
        self._told |= dict.fromkeys(filter(None, (find(options, name) for name in settings.always_set)))
        self.abilities, self._new_game = self._abilities_under(settings), settings.new_game
        has_switch = "milliseconds" in self.features
        unit = settings.time_unit or ("s" if table.options.milliseconds and not has_switch else None)
        if unit:
            self.table = replace(table, go=replace(table.go, time_unit=unit))
        lines, elo = self._feature("lines"), self._feature("elo")
        if {"elo", "limit_strength"} & self._preset_features(settings):
            elo = None  # the adapter has settled the strength
            for option in filter(None, map(self._feature, ("elo", "limit_strength"))):
                option.hidden = True
        is_checked = UNCHECKED not in (settings.game, table.games[0])  # a ban needs the legal moves
        has_roots = bool(table.go.roots or (table.commands.ban and is_checked))
        offered = self.offered(settings)
        for repertoire in repertoires(offered, Peers(self.abilities)).values():
            self.omissions += repertoire.omissions()
        return settings, Description(
            name=self._name,
            version=self.identity.get("version"),
            author=self.identity.get("author"),
            rules=announcement(offered),
            possible_rules=announcement(self._on_every_size(settings) or offered),
            options=options,
            lines=max(lines.max, 1) if lines else 1,
            strength=(elo.min, elo.max) if elo else None,
            roots=bool(settings.roots and has_roots),
            advice=bool(table.replies.resign or table.replies.advice),
            may_have_roots=has_roots,
            dialect=table.commands.hello,
            abilities=self.abilities,
            omissions=list(filter(None, [settings.remark, *self.omissions])),
        )

    def _declare_unlisted(self, settings: Settings) -> None:
        """Lc0 obeys options that it does not list, so an adapter may set any, but in a strict dialect."""
        for name, value in settings.options.items():
            key = find(self.options, name)
            if key and key == self._parameters.get(VARIANT) and settings.game == UNCHECKED:
                self._declare_variant(self.options[key], str(value))
            elif not (key or self.table.strict or is_a_key(name, Settings)):
                hint = nearest_option(name, self.options)
                self.remarks.append(
                    ("warning", f"the engine does not list the option {name!r}, but is sent it; {hint}")
                )
                self._declare(Option("string", None, label=name, hidden=True))

    def _declare_variant(self, option: Option, name: str) -> None:
        """It may be in a file of variants that the engine has yet to load."""
        if option.values and name.lower() not in self.variants():
            option.values = [*option.values, name]
            self.remarks.append(("warning", f"the engine does not list the variant {name!r}, but is sent it"))

    def _preset_features(self, settings: Settings) -> set[str]:
        """The features whose options the adapter sets. Some options are the bridge's alone to set."""
        preset = {find(self.options, name): name for name in settings.options}
        reasons = dict.fromkeys(self.fixed, "the game depends on it")
        if "milliseconds" in self.features:
            reasons[self.features["milliseconds"]] = "the clocks depend on it"
        if "lines" in self.features:
            reasons[self.features["lines"]] = "the host chooses it"
        for parameter, key in self._parameters.items():
            value = settings.options.get(preset.get(key, ""), self.options[key].default)
            if parameter == VARIANT:
                known = {rules.variant for rules in self.offered(settings)}
                if key in preset and known.isdisjoint((str(value).lower(), UNCHECKED)):
                    reasons[key] = (
                        f'the bridge does not know the rules of that variant; set `game = "{UNCHECKED}"`'
                    )
            elif value != self.options[key].default:
                advice = [game_named(name).parameters.get(parameter) for name in self.table.games]
                if "" not in advice:  # or else the game reads the value among its `presets`
                    reasons[key] = next(filter(None, advice), "the game depends on it")
        for key in reasons.keys() & preset.keys():
            raise ConfigError(f"options.{preset[key]}: it cannot be set here: {reasons[key]}")
        return {feature for feature, key in self.features.items() if key in preset}

    def _feature(self, name: str) -> Option | None:
        return self.options.get(self.features.get(name, ""))

    # What it is told.

    def initial(self) -> dict[str, str | None]:
        """Each option's value as text. None stands for one that we do not know."""
        return {key: _text(option.default) for key, option in self.options.items()} | self._told

    def game_values(self, rules: Rules) -> dict[str, Value]:
        """The values of the options that choose these rules."""
        values = rules.option_values(self.abilities).items()
        own = {self._parameters[name]: value for name, value in values if name in self._parameters}
        return self._variant_value(rules) | own

    def set_options(self, values: dict[str, str | None]) -> list[str]:
        """The line for each value. A button has None."""
        template, lines = self.table.commands.set_option, []
        for key, text in values.items():
            option = self.options.get(key)
            if not option or not template:
                continue
            if option.type == "button":
                lines.append(fill(template.partition("{name}")[0] + "{name}", name=option.label))
            else:
                # Stockfish takes `<empty>` for a file name, unless that is how it wrote the default.
                empty = "" if option.blank else self.table.options.empty
                lines.append(fill(template, name=option.label, value=text or empty))
        return lines

    def new_game(self, rules: Rules) -> str:
        commands, own = self.table.commands, self._new_game
        template = (self.boards and commands.new_game_sized) or commands.new_game
        return own or fill(template, **rules.fields())


def _text(value: Value | None) -> str | None:
    return None if value is None else write(value)
