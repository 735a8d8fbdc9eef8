"""What a legacy engine declares about itself, and the option values that follow from a set-up."""

from bridge.core.engine_side import Setup
from bridge.errors import ConfigError
from bridge.games import game_named
from bridge.legacy.dialect import fill, number, read_fields
from bridge.legacy.parser import Message
from bridge.model import Description
from bridge.options import RESERVED, Option, Value, checked, find, snake_case, write
from bridge.settings.adapter import Adapter
from bridge.settings.schema import Settings
from bridge.settings.table import Table

OPTION_KINDS = ("check", "spin", "number", "combo", "string")
_FEATURES = ("lines", "elo", "limit_strength", "halfkomi", "wdl", "ponder")
_NOT_PRESET = {"halfkomi": "give the komi in flats, as in `komi = [2]`", "lines": "the host chooses it"}
_MAX_OPTIONS = 4096
_MAX_HALFKOMI = 128
_INT32 = 2**31 - 1


class Handshake:
    def __init__(self, table: Table) -> None:
        self._table = table
        self.identity: dict[str, str] = {}
        self.boards: dict[tuple[int, int], None] = {}  # from `size` lines, in their order
        self.options: dict[str, Option] = {}
        self._blank: set[str] = set()  # options whose empty default was written as nothing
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
            self._declare(self._read_option(message.kind, fields))
        return message.kind == ("sync_done" if replies.hello_done == replies.sync_done else "hello_done")

    def _read_option(self, kind: str, fields: dict[str, str]) -> Option:
        words = self._table.options
        label, text = fields["name"], fields.get("text", fields.get("default"))
        # Where the dialect declares defaults, one that is left out is empty.
        if text == words.empty or (text is None and kind == "string" and "{default}" in words.string):
            if text is None:
                self._blank.add(label)
            text = ""
        if kind == "spin":
            found = read_fields(fields.get("fields", ""))
            default, least, most = (
                number(found.get(self._table.words.get(word, word))) for word in ("default", "min", "max")
            )
            ends = [-_INT32 if least is None else least, _INT32 if most is None else most]
            ends += [] if default is None else [default]
            return Option("int", default, min(ends), max(ends), label=label)
        if kind == "check":
            truth = Option("bool", None).read(text.split()[-1]) if text else None
            return Option("bool", truth if isinstance(truth, bool) else None, label=label)
        option = Option("string", text, label=label, numeric=kind == "number")
        if kind == "combo":
            choices = [
                "" if choice == words.empty else choice for choice in fields.get("choice", "").split("\n")
            ]
            option.values = list(dict.fromkeys(choices))
            if text is not None:
                option.default = default_choice = str(option.read(text))
                option.values += [default_choice] * (default_choice not in choices)
        return option

    def _declare(self, option: Option) -> None:
        words, label = self._table.options, option.label.lower()
        name = snake_case(option.label)
        for reserved in RESERVED:
            if option.type == "int" and label in map(str.lower, getattr(words, reserved)):
                name = reserved
        while (name in self.options and self.options[name].label != option.label) or (
            name in RESERVED and option.type != "int"
        ):
            name += "_"
        self.options[name] = option

    def conclude(self, adapter: Adapter) -> tuple[Settings, Description]:
        table, options = self._table, self.options
        name = self.identity.get("name") or adapter.command[0]
        declared = {"sizes": sorted({size for size, _ in self.boards})} if self.boards else {}
        settings = adapter.settings_for(name, declared)
        for key, default in checked(options, settings.defaults, "defaults").items():
            options[key].default = default
        for feature in _FEATURES:
            for key in filter(None, (find(options, label) for label in getattr(table.options, feature))):
                self._features.setdefault(feature, key)
                options[key].hidden = True
        for label in (*table.options.hidden, *table.options.fixed):
            if hidden := find(options, label):
                options[hidden].hidden = True
                if label in table.options.fixed and not options[hidden].problem(table.options.fixed[label]):
                    self._fixed[hidden] = table.options.fixed[label]
        if self._feature("wdl", "bool"):
            self._fixed[self._features["wdl"]] = True
        lines, elo = self._feature("lines", "int"), self._feature("elo", "int")
        if {"elo", "limit_strength"} & self._preset_features(settings):
            elo = None  # the adapter has settled the strength
        return settings, Description(
            name=name,
            version=self.identity.get("version"),
            author=self.identity.get("author"),
            rules=game_named(table.game).identifiers(self._boards(settings)),
            options=options,
            lines=max(lines.max, 1) if lines else 1,
            strength=(elo.min, elo.max) if elo else None,
            roots=settings.roots and bool(table.go.roots),
            advice=bool(table.replies.resign),
        )

    def _preset_features(self, settings: Settings) -> set[str]:
        """The features whose options the adapter sets. Some options are the bridge's alone to set."""
        preset = {find(self.options, name): name for name in settings.options}
        features = {feature for feature, key in self._features.items() if key in preset}
        reasons = {key: "the game depends on it" for key in self._fixed if key != self._features.get("wdl")}
        reasons |= {self._features[name]: why for name, why in _NOT_PRESET.items() if name in features}
        for key in reasons.keys() & preset.keys():
            raise ConfigError(f"options.{preset[key]}: it cannot be set here: {reasons[key]}")
        return features

    def _feature(self, name: str, kind: str) -> Option | None:
        option = self.options.get(self._features.get(name, ""))
        return option if option and option.type == kind else None

    def _boards(self, settings: Settings) -> list[tuple[int, int]]:
        """The engine's own komi comes first."""
        halfkomis, own = [0], 0
        if option := self.options.get(self._features.get("halfkomi", "")):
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
        """Each option's value as text. None stands for one that we do not know, or must set in any case."""
        return {
            key: None if key in self._fixed else _text(option.default) for key, option in self.options.items()
        }

    def wanted(self, setup: Setup) -> dict[str, str | None]:
        features: dict[str, Value] = {}
        if self._feature("lines", "int"):
            features["lines"] = setup.lines
        if setup.elo is not None:
            features |= {"limit_strength": True, "elo": setup.elo}
        if setup.rules and not self.boards:
            features["halfkomi"] = setup.rules.halfkomi
        values = {key: option.default for key, option in self.options.items()} | self._fixed | setup.options
        values |= {self._features[name]: value for name, value in features.items() if name in self._features}
        return {key: _text(values[key]) for key in self.options}

    def set_options(self, values: dict[str, str | None]) -> list[str]:
        lines = []
        for key, text in values.items():
            label = self.options[key].label
            # Stockfish takes `<empty>` for a file name, unless that is how it wrote the default.
            empty = "" if label in self._blank else self._table.options.empty
            lines.append(fill(self._table.commands.set_option, name=label, value=text or empty))
        return list(filter(None, lines))

    def new_game(self, size: int, halfkomi: int) -> str:
        commands = self._table.commands
        return fill(
            (self.boards and commands.new_game_sized) or commands.new_game, size=size, halfkomi=halfkomi
        )


def _text(value: Value | None) -> str | None:
    return None if value is None else write(value)
