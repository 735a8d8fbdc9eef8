"""What a legacy engine declares about itself, and the option values that follow from a set-up."""

from typing import Any

from bridge.core.engine_side import Setup
from bridge.errors import ConfigError
from bridge.games import game_named
from bridge.legacy.declarations import OPTION_KINDS, read_option
from bridge.legacy.dialect import fill, number
from bridge.legacy.grammar import Message
from bridge.model import Description
from bridge.options import RESERVED, Option, Value, checked, find, snake_case, write
from bridge.settings.adapter import Adapter
from bridge.settings.schema import Settings
from bridge.settings.table import Table

# Each feature, with the type of the option that is its switch; None for any type.
_FEATURES = {
    "lines": "int",
    "elo": "int",
    "limit_strength": "bool",
    "wdl": "bool",
    "ponder": "bool",
    "halfkomi": None,
}
_NOT_PRESET = {"halfkomi": "give the komi in flats, as in `komi = [2]`", "lines": "the host chooses it"}
_MAX_OPTIONS = 4096
_MAX_HALFKOMI = 128
_MAX_UNDECLARED = 2**31 - 1


class Handshake:
    """Collects the engine's answer to the first command."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self.identity: dict[str, str] = {}
        self.boards: dict[tuple[int, int], None] = {}  # from `size` lines, in their order
        self.options: dict[str, Option] = {}
        self._features: dict[str, str] = {}
        self._fixed: dict[str, Value] = {}

    def add(self, message: Message) -> bool:
        """True if this message ends the handshake."""
        fields, replies = message.fields, self._table.replies
        if message.kind in ("name", "version", "author"):
            self.identity[message.kind] = fields.get("text", "")
        elif message.kind == "sizes":
            halfkomis = [
                number(word) or 0 for word in fields.get("halfkomi", "0").split()[: 2 * _MAX_HALFKOMI + 1]
            ]
            sizes = {number(word) or 0 for word in fields["size"].split()}.intersection(range(3, 9))
            self.boards |= {
                (size, half): None
                for size in sorted(sizes)
                for half in halfkomis
                if abs(half) <= _MAX_HALFKOMI
            }
        elif message.kind in OPTION_KINDS and len(self.options) < _MAX_OPTIONS:
            self._declare(read_option(message.kind, fields, self._table))
        return message.kind == ("sync_done" if replies.hello_done == replies.sync_done else "hello_done")

    def _declare(self, option: Option) -> None:
        words, label = self._table.options, option.label.lower()
        name = snake_case(option.label)
        for reserved in RESERVED:
            if option.type == "int" and label in map(str.lower, getattr(words, reserved)):
                name, option.aliases = reserved, getattr(words, reserved)
        while (name in self.options and self.options[name].label != option.label) or (
            name in RESERVED and option.type != "int"
        ):
            name += "_"
        self.options[name] = option

    def settings(self, adapter: Adapter, precautions: dict[str, Any]) -> Settings:
        declared = {"sizes": sorted({size for size, _ in self.boards})} if self.boards else {}
        return adapter.settings_for(self.identity.get("name") or adapter.command[0], declared | precautions)

    def conclude(
        self, adapter: Adapter, precautions: dict[str, Any] | None = None
    ) -> tuple[Settings, Description]:
        table, options = self._table, self.options
        settings = self.settings(adapter, precautions or {})
        self._find_features()
        for key, default in checked(options, settings.defaults, "defaults").items():
            options[key].default = default
        for label in (*table.options.hidden, *table.options.fixed):
            if hidden := find(options, label):
                options[hidden].hidden = True
                if label in table.options.fixed and not options[hidden].problem(table.options.fixed[label]):
                    self._fixed[hidden] = table.options.fixed[label]
        lines, elo = self._feature("lines"), self._feature("elo")
        if {"elo", "limit_strength"} & self._preset_features(settings):
            elo = None  # the adapter has settled the strength
            for option in filter(None, map(self._feature, ("elo", "limit_strength"))):
                option.hidden = True
        return settings, Description(
            name=self.identity.get("name") or adapter.command[0],
            version=self.identity.get("version"),
            author=self.identity.get("author"),
            rules=game_named(table.game).identifiers(self._boards(settings)),
            options=options,
            lines=max(lines.max, 1) if lines else 1,
            strength=(elo.min, elo.max) if elo else None,
            roots=bool(settings.roots and table.go.roots),
            advice=bool(table.replies.resign),
            may_have_roots=settings.roots is None and bool(table.go.roots),
            dialect=table.commands.hello,
        )

    def _find_features(self) -> None:
        words, options = self._table.options, self.options
        for label, kind in words.undeclared.items():
            names = words.ponder if label in words.ponder else [label]
            if not any(find(options, name) for name in names):
                self._declare(Option(kind, None, 1, _MAX_UNDECLARED, label=label, undeclared=True))
        for feature, type_ in _FEATURES.items():
            keys = filter(None, (find(options, label) for label in getattr(words, feature)))
            key = next((key for key in keys if type_ in (None, options[key].type)), None)
            # Without a rating to go with it, the switch is an option like any other.
            if key and (feature != "limit_strength" or "elo" in self._features):
                self._features[feature] = key
                options[key].feature, options[key].aliases = feature, getattr(words, feature)
        if komi := self._feature("halfkomi"):
            komi.hidden = True

    def _preset_features(self, settings: Settings) -> set[str]:
        """The features whose options the adapter sets. Some options are the bridge's alone to set."""
        preset = {find(self.options, name): name for name in settings.options}
        features = {feature for feature, key in self._features.items() if key in preset}
        reasons = dict.fromkeys(self._fixed, "the game depends on it")
        reasons |= {self._features[name]: why for name, why in _NOT_PRESET.items() if name in features}
        for key in reasons.keys() & preset.keys():
            raise ConfigError(f"options.{preset[key]}: it cannot be set here: {reasons[key]}")
        return features

    def _feature(self, name: str) -> Option | None:
        return self.options.get(self._features.get(name, ""))

    def _boards(self, settings: Settings) -> list[tuple[int, int]]:
        """The engine's own komi comes first."""
        halfkomis, own = [0], 0
        if option := self._feature("halfkomi"):
            every = range(-_MAX_HALFKOMI, _MAX_HALFKOMI + 1)
            halfkomis = [half for half in every if not option.problem(option.read(str(half)))]
            own = number(str(option.default)) or 0
        if settings.komi is not None:
            wanted = [int(komi * 2) for komi in settings.komi]
            settable = {half for _, half in self.boards} or set(halfkomis)
            if (option or self.boards) and not settable >= set(wanted):
                raise ConfigError(
                    f"komi: the engine offers only {', '.join(f'{h / 2:g}' for h in sorted(settable))}"
                )
            halfkomis = wanted
        sizes = settings.sizes or []
        boards = [(size, half) for size in sizes for half in halfkomis]
        if self.boards:
            boards = [
                (size, half)
                for size, half in self.boards
                if size in sizes and (settings.komi is None or half in halfkomis)
            ]
        return sorted(boards, key=lambda board: board[1] != own)

    def initial(self) -> dict[str, str | None]:
        """Each option's value as text. None stands for one that we do not know."""
        return {key: _text(option.default) for key, option in self.options.items()}

    def wanted(self, setup: Setup) -> dict[str, str | None]:
        """Each option's value as text, in the order in which they are to be set."""
        features: dict[str, Value] = {}
        if not setup.legacy_host:  # which sets these options itself
            if self._features.get("wdl") not in setup.options:
                features["wdl"] = True
            if setup.lines is not None:
                features["lines"] = setup.lines
            if setup.elo is not None:
                features |= {"limit_strength": True, "elo": setup.elo}
        if setup.rules and not self.boards:
            features["halfkomi"] = setup.rules.halfkomi
        values = {key: option.default for key, option in self.options.items() if key not in setup.options}
        values |= self._fixed | setup.options
        values |= {self._features[name]: value for name, value in features.items() if name in self._features}
        return {key: _text(value) for key, value in values.items() if key in self.options}

    def set_options(self, values: dict[str, str | None]) -> list[str]:
        """The line for each value. A button has None."""
        template, lines = self._table.commands.set_option, []
        for key, text in values.items():
            option = self.options.get(key)
            if not option or not template:
                continue
            if option.type == "button":
                lines.append(fill(template.partition("{name}")[0] + "{name}", name=option.label))
            else:
                # Stockfish takes `<empty>` for a file name, unless that is how it wrote the default.
                empty = "" if option.blank else self._table.options.empty
                lines.append(fill(template, name=option.label, value=text or empty))
        return lines

    def new_game(self, size: int, halfkomi: int) -> str:
        commands = self._table.commands
        return fill(
            (self.boards and commands.new_game_sized) or commands.new_game, size=size, halfkomi=halfkomi
        )


def _text(value: Value | None) -> str | None:
    return None if value is None else write(value)
