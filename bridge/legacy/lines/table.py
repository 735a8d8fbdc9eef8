"""Translation tables. docs/table-reference.md is generated from these definitions.

A line is a template: its `{placeholders}` are filled in, and nothing else in it is special. An empty
one means that the dialect has no such line or word.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from bridge.errors import ConfigError, nearest
from bridge.settings.files import DATA, convert, doc, docs_of, merge, read_toml, resolve

SEI = "sei"
DIALECTS = ("tinue", "tei", "uci", "usi", "ucci")
VARIANT = "variant"  # the parameter that chooses among a dialect's games
PLACEHOLDER = re.compile(r"\{(\w*)\}")


def line(text: str, *placeholders: str, required: bool = False) -> Any:
    """A template that may use these placeholders and no others."""
    return doc(text, extra={"placeholders": placeholders}, min_length=1 if required else None)


class Section(Struct, forbid_unknown_fields=True):
    """A `[section]` of a table."""


class Commands(Section):
    """Lines from the host to the engine."""

    hello: Annotated[str, line("Opens the session.", required=True)]
    start: Annotated[str, line("Sets up the start position.", "size", required=True)]
    go: Annotated[str, line("Starts a search.", required=True)]
    position: Annotated[
        str, line("Sets up any other position. Without it, `positions` is false.", "position")
    ] = ""
    moves: Annotated[
        str, line("Follows a position, with the moves played from it. By default just the moves.", "moves")
    ] = "{moves}"
    no_moves: Annotated[str, line("Follows a position when there are no moves.")] = ""
    ban: Annotated[str, line("Lists the moves that may not be played.", "moves")] = ""
    sync: Annotated[str, line("Asks whether the engine is ready.")] = ""
    ping: Annotated[str, line("Asks for a sign of life. A `sync_done` counts only after the `pong`.")] = ""
    set_option: Annotated[
        str, line("Sets an option. To press a button, the line is cut after the name.", "name", "value")
    ] = ""
    new_game: Annotated[
        str, line("Begins a game. Without it, SEI's `fresh` restarts the engine.", "size")
    ] = ""
    new_game_sized: Annotated[
        str,
        line(
            "Begins a game, for an engine that lists its sizes. It may hold any parameter of the game.",
            "size",
        ),
    ] = ""
    debug: Annotated[str, line("Switches debugging `on` or `off`.", "state")] = ""
    stop: Annotated[str, line("Ends a search.")] = ""
    ponderhit: Annotated[str, line("Lets a pondering search go on, under its clock.")] = ""
    game_over: Annotated[str, line("The game has ended: `win`, `lose`, `draw`, or unknown.", "result")] = ""
    register: Annotated[str, line("Answers an engine that asks to be registered.")] = ""
    quit: Annotated[str, line("Ends the engine.")] = ""
    queries: Annotated[
        list[str], doc("The first words of commands that the grammar lacks, and that change no position.")
    ] = []
    sync_is_optional: Annotated[
        bool, doc("Whether an engine may lack `sync`. Such an engine always gets `position`, never `start`.")
    ] = False
    sync_new_game: Annotated[bool, doc("Whether `sync` follows `new_game`.")] = True
    sync_before_new_game: Annotated[bool, doc("Whether `sync` must come between two games.")] = False


class Replies(Section):
    """Lines from the engine to the host."""

    hello_done: Annotated[str, line("Ends the handshake.", required=True)]
    best: Annotated[str, line("Gives the move.", "move", required=True)]
    no_move: Annotated[
        str,
        line("Stands for the move when there is none. An engine may say only its first word.", required=True),
    ]
    name: Annotated[str, line("The engine's name.", "text")] = ""
    version: Annotated[
        str, line("The engine's version. Without this line, the version follows the name.", "text")
    ] = ""
    author: Annotated[str, line("The engine's author.", "text")] = ""
    sizes: Annotated[str, line("The engine's board sizes. It may hold the game's other lists.", "sizes")] = ""
    sync_done: Annotated[str, line("Answers `sync`.")] = ""
    pong: Annotated[str, line("Answers `ping`.")] = ""
    going: Annotated[str, line("Acknowledges `go`.")] = ""
    info: Annotated[str, line("Starts a progress report.")] = ""
    text: Annotated[str, line("Free text, such as the mark of a fallback move.", "text")] = ""
    error: Annotated[str, line("An error message.", "text")] = ""
    ponder: Annotated[str, line("Follows `best`, with the expected reply.", "move")] = ""
    score: Annotated[str, line("Follows `best`, with its score.", "cp")] = ""
    advice: Annotated[str, line("Follows `best`, with the advice to `resign` or `draw`.", "advice")] = ""
    no_best: Annotated[str, line("Takes the place of `best` when there is no move.")] = ""
    bye: Annotated[str, line("Answers `quit`.")] = ""
    resign: Annotated[str, line("The move that resigns.")] = ""
    win: Annotated[str, line("The move that claims a win.")] = ""
    null_move: Annotated[str, line("The move that passes. Hosts that lack it get a fallback.")] = ""
    problem: Annotated[str, line("Answers a search for a checkmate problem.")] = ""


class GoWords(Section):
    """The fields of `go`, in the order written. Each is a word, then a space and its value."""

    first_time: Annotated[str, line("Each player's time left.")] = ""
    second_time: Annotated[str, line("Each player's time left.")] = ""
    first_inc: Annotated[str, line("Each player's increment.")] = ""
    second_inc: Annotated[str, line("Each player's increment.")] = ""
    byoyomi: Annotated[str, line("Time for each move after the main time. A fixed time is sent as this.")] = (
        ""
    )
    togo: Annotated[str, line("The moves left until the next time control.")] = ""
    control: Annotated[str, line("The number of the last move before the next time control.")] = ""
    movetime: Annotated[str, line("The limit of that name.")] = ""
    depth: Annotated[str, line("The limit of that name.")] = ""
    nodes: Annotated[str, line("The limit of that name.")] = ""
    mate: Annotated[str, line("The limit of that name.")] = ""
    infinite: Annotated[str, line("An infinite search.")] = ""
    ponder: Annotated[str, line("A search on the opponent's time, which `ponderhit` continues.")] = ""
    extra: Annotated[
        dict[str, str],
        line("More fields to send, each with its value. If a host sends them, they must fit the position."),
    ] = field(default_factory=dict)
    others: Annotated[
        list[str],
        doc("Fields that only inform the engine, and pass to any engine that has them."),
    ] = []
    ignores_unknown: Annotated[
        bool, doc("Whether a word that cannot be translated is dropped with a note, rather than refused.")
    ] = False
    roots: Annotated[str, line("The moves that may be played.")] = ""
    bare: Annotated[
        Literal["infinite", "think"], doc("What a `go` with no limit means. `think` lasts `think_ms`.")
    ] = "infinite"
    by_mover: Annotated[bool, doc("Whether `first` and `second` here are the mover and its opponent.")] = (
        False
    )
    time_unit: Annotated[Literal["ms", "cs", "s"], doc("The unit of every time.")] = "ms"
    time_decimals: Annotated[
        int, doc("Decimal places in a time. It is rounded down, but not to 0.", ge=0, le=3)
    ] = 0
    inc_in_advance: Annotated[bool, doc("Whether the increment may be spent on the move that earns it.")] = (
        False
    )
    whole_clocks: Annotated[
        bool,
        doc("Whether both times and both increments are always sent, with 0 for a missing increment."),
    ] = False
    needs_inc: Annotated[
        bool, doc("Whether a clock without `togo` must give its increment, even if that is 0.")
    ] = False


class InfoWords(Section):
    """The fields of `info`, in the order written. In reading, a field is known by its last word.

    A free-text `info` is read by these words too, if it holds nothing but words and their values.
    """

    depth: Annotated[str, line("The depth, and the selective depth.")] = ""
    seldepth: Annotated[str, line("The depth, and the selective depth.")] = ""
    rank: Annotated[str, line("Which of several variations this is.")] = ""
    cp: Annotated[str, line("The score, as a number or as a distance to mate.")] = ""
    mate: Annotated[str, line("The score, as a number or as a distance to mate.")] = ""
    lower: Annotated[str, line("Marks the score as a bound.")] = ""
    upper: Annotated[str, line("Marks the score as a bound.")] = ""
    wdl: Annotated[str, line("The chances of a win, a draw and a loss.")] = ""
    win: Annotated[
        str, line("A solved position, in half-moves, for a host that has used `new_game_sized`.")
    ] = ""
    loss: Annotated[
        str, line("A solved position, in half-moves, for a host that has used `new_game_sized`.")
    ] = ""
    draw: Annotated[
        str, line("A solved position, in half-moves, for a host that has used `new_game_sized`.")
    ] = ""
    currmove: Annotated[str, line("The root move that is being searched.")] = ""
    nodes: Annotated[str, line("The search's statistics. `elapsed` is in milliseconds.")] = ""
    nps: Annotated[str, line("The search's statistics. `elapsed` is in milliseconds.")] = ""
    hashfull: Annotated[str, line("The search's statistics. `elapsed` is in milliseconds.")] = ""
    elapsed: Annotated[str, line("The search's statistics. `elapsed` is in milliseconds.")] = ""
    pv: Annotated[str, line("The variation's moves.")] = ""
    synonyms: Annotated[
        dict[str, str], doc("Other words to read, each with the key of the field that it stands for.")
    ] = field(default_factory=dict)
    mate_score: Annotated[
        int | None, doc("For hosts that know no `mate`, a mate is written as this `cp`, less the half-moves.")
    ] = None
    mate_unit: Annotated[Literal["moves", "plies"], doc("What `mate` counts, here and in `go`.")] = "plies"
    mate_unit_varies: Annotated[
        bool, doc("Whether `mate n` counts half-moves where its variation ends the game in exactly n.")
    ] = False
    signed_mate: Annotated[bool, doc("Whether `mate` may be a bare `+` or `-`.")] = False
    mate_as_number: Annotated[
        bool,
        doc("Whether a mate is written as a huge `cp` for hosts that do not get `win` and `loss`."),
    ] = False
    decimal_scale: Annotated[int, doc("A `cp` with a decimal point is multiplied by this.", ge=1)] = 1
    others: Annotated[
        bool, doc("Whether hosts skip unknown fields, so that an engine's can be passed on.")
    ] = False
    pv_before_best: Annotated[
        bool, doc("Whether a search without clocks needs a `pv` before its move, for hosts to show it.")
    ] = False


class OptionWords(Section):
    """How options are declared, and which have a special meaning. In a list of names, hosts see the first.

    Any [parameter](games.md#parameters) of the game is a key too, and `variant` chooses among several games.
    """

    check: Annotated[str, line("Declares a boolean.", "name", "default")] = ""
    spin: Annotated[str, line("Declares an integer.", "name", "default", "min", "max")] = ""
    number: Annotated[str, line("Declares a number with no range.", "name", "default")] = ""
    combo: Annotated[str, line("Declares a choice.", "name", "default", "choices")] = ""
    choice: Annotated[str, line("One of the choices. By default just the value.", "value")] = "{value}"
    string: Annotated[str, line("Declares free text, or a file's name.", "name", "default")] = ""
    filename: Annotated[str, line("Declares free text, or a file's name.", "name", "default")] = ""
    button: Annotated[str, line("Declares a button.", "name")] = ""
    fractions: Annotated[bool, doc("Whether the range of a `spin` may have fractions.")] = False
    empty: Annotated[str, line("Stands for the empty string.")] = ""
    spaces: Annotated[bool, doc("Whether hosts accept spaces in names and values.")] = False
    reserved: Annotated[list[str], doc("Words that hosts do not accept as a name or value.")] = []
    hash: Annotated[list[str], doc("The options behind SEI's `hash`, `threads` and `lines`.")] = []
    threads: Annotated[list[str], doc("The options behind SEI's `hash`, `threads` and `lines`.")] = []
    lines: Annotated[list[str], doc("The options behind SEI's `hash`, `threads` and `lines`.")] = []
    elo: Annotated[list[str], doc("The options that set SEI's `strength`, and switch it on.")] = []
    limit_strength: Annotated[list[str], doc("The options that set SEI's `strength`, and switch it on.")] = []
    milliseconds: Annotated[list[str], doc("Unless this option is on, times are in seconds.")] = []
    variant_file: Annotated[list[str], doc("Loads the file that the setting `variants` names.")] = []
    wdl: Annotated[list[str], doc("Switches `wdl` on.")] = []
    ponder: Annotated[list[str], doc("Tells hosts that they may ponder.")] = []
    undeclared: Annotated[
        dict[str, Literal["int", "bool"]], doc("Options that hosts send to every engine, each with its type.")
    ] = {}
    hidden: Annotated[
        list[str], doc("Options that would change the game, so that only a host of this dialect sees them.")
    ] = []
    fixed: Annotated[
        dict[str, bool | int | str],
        doc("Options that no host sees, each with the value that it always gets."),
    ] = {}
    parameters: dict[str, list[str]] = {}  # from the keys that are named after one


class Table(Section):
    """One dialect."""

    game: Annotated[
        str | Annotated[list[str], Meta(min_length=1)],
        doc("A shipped game, a [plug-in](games.md) or `unchecked`. In a list, the usual game comes first."),
    ]
    grammar: Annotated[str, doc("The lark grammar, relative to the table.")]
    commands: Commands
    replies: Replies
    extends: Annotated[
        str,
        doc("The table to start from: a path, or a shipped dialect, whose profiles then apply too."),
    ] = ""
    words: Annotated[
        dict[str, str],
        doc("Words to rename, in the grammar and in every line and field: letters, digits, `_` and `-`."),
    ] = field(default_factory=dict)
    go: GoWords = field(default_factory=GoWords)
    info: InfoWords = field(default_factory=InfoWords)
    options: OptionWords = field(default_factory=OptionWords)
    loses: Annotated[
        dict[Literal["engine", "host"], list[str]],
        doc("Notes on what the dialect cannot express. The bridge does not read them."),
    ] = field(default_factory=dict)
    strict: Annotated[
        bool,
        doc("Whether to translate every line, even when both sides speak this dialect."),
    ] = False
    checks: Annotated[
        dict[str, Literal["should", "extension"]],
        doc(
            "Marks a rule of `check` as only recommended (`should`), or as tried only by `init` "
            "(`extension`)."
        ),
    ] = field(default_factory=dict)
    profile: Annotated[
        dict[str, Any], doc("The profile settings of an engine that has no profile of its own.")
    ] = field(default_factory=dict)

    @property
    def games(self) -> list[str]:
        return [name.lower() for name in ([self.game] if isinstance(self.game, str) else self.game)]


def is_one_dialect(host: Table, engine: Table) -> bool:
    """Whether a line means the same to both, and is safe to pass as it came."""
    return not engine.strict and sections(host) == sections(engine)


def rename_words(text: str, words: dict[str, str]) -> str:
    return re.sub(r"(?<![\w\\{])\w+", lambda word: words.get(word[0], word[0]), text)


def sections(table: Table) -> dict[str, Section]:
    return {
        title: part for title in table.__struct_fields__ if isinstance(part := getattr(table, title), Section)
    }


def texts(table: Table, only: Section | None = None) -> Iterator[tuple[Section, str, str]]:
    """Every line and word of the dialect, with its section and key."""
    for section in [only] if only else sections(table).values():
        for key, meta in docs_of(type(section)).items():
            if meta.extra and isinstance(text := getattr(section, key), str):
                yield section, key, text


@lru_cache(maxsize=256)
def _format(template: str) -> str:
    parts = PLACEHOLDER.split(template)
    parts[::2] = (literal.replace("{", "{{").replace("}", "}}") for literal in parts[::2])
    parts[1::2] = (f"{{{name}}}" for name in parts[1::2])
    return "".join(parts)


def fill(template: str, **values: object) -> str:
    return _format(template).format_map(values).rstrip()


def load_table(protocol: str, changes: dict[str, Any] | None = None, source: str = "") -> Table:
    """A table as it is written. `validate.load_own_table` completes and checks one that is not shipped."""
    values = merge(_read(protocol, ()), changes or {})
    if isinstance(options := values.get("options"), dict):
        unknown = (key for key in options if key not in OptionWords.__struct_fields__)
        names = [key for key in unknown if isinstance(options[key], list)]
        values["options"] = {key: value for key, value in options.items() if key not in names}
        values["options"]["parameters"] = {name: options[name] for name in names}
    return convert(values, Table, source or protocol)


def _read(protocol: str, through: tuple[Path, ...]) -> dict[str, Any]:
    path = DATA / "configs" / "dialects" / f"{protocol}.toml" if protocol in DIALECTS else Path(protocol)
    if path.resolve() in through:
        raise ConfigError(f"{path}: extends: the table extends itself")
    values = read_toml(path)
    if isinstance(values.get("grammar"), str):
        values["grammar"] = resolve(values["grammar"], path.parent)
    if (base := values.pop("extends", None)) is not None:
        base = protocol_named(str(base), path.parent, f"{path}: extends", DIALECTS)
        values = merge(_read(base, (*through, path.resolve())), values)
    return values | ({"extends": protocol} if protocol in DIALECTS else {})


def protocol_named(name: str, folder: Path, where: str, known: tuple[str, ...] = (SEI, *DIALECTS)) -> str:
    if name.lower().endswith(".toml"):
        return resolve(name, folder)
    if name.lower() not in known:
        raise ConfigError(f"{where}: expected {', '.join(known)} or a .toml table; {nearest(name, known)}")
    return name.lower()
