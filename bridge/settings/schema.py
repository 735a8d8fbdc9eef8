"""Every adapter setting but the games' own. docs/adapter-reference.md is generated from these definitions."""

import re
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from bridge.settings.files import doc

_DAY = 86_400_000
Ms = Annotated[int, Meta(ge=0, le=_DAY)]
Count = Annotated[int, Meta(ge=1, le=2**53 - 1)]  # SEI's largest integer
OptionValues = dict[str, bool | int | float | str]


class Profile(Struct, forbid_unknown_fields=True):
    """What one engine can and cannot be asked."""

    game_keys: dict[str, Any] = field(default_factory=dict)  # those that games add; see `read_settings`
    game: Annotated[
        str | None,
        doc("The game that the engine plays, or `unchecked`. By default, its dialect's first game."),
    ] = None
    variants: Annotated[str, doc("A file of variants for the engine to load at every start.")] = ""
    remark: Annotated[str, doc("A note for the engine's users, which is logged at the start.")] = ""
    positions: Annotated[bool, doc("Whether a game may start from a given position.")] = True
    limits: Annotated[
        list[Literal["depth", "nodes", "mate", "togo", "infinite"]],
        doc("The limits that the engine understands, besides times. The bridge enforces the others."),
    ] = field(default_factory=list)
    one_limit: Annotated[
        bool,
        doc("Whether the engine must get only one kind of limit in each `go`."),
    ] = False
    keeps_clock: Annotated[
        bool | None,
        doc(
            "Whether the engine still manages its clock under a cap on `depth` or `nodes`. If unset, and "
            "`one_limit` is too, it is stopped at a quarter of the clock."
        ),
    ] = None
    movetime: Annotated[
        bool | None,
        doc("Whether a USI engine understands `go movetime`. If unset, only a host's own is passed on."),
    ] = None
    ponders: Annotated[
        bool,
        doc("Whether the engine understands `go ponder`. If not, it gets an infinite search instead."),
    ] = True
    gameover: Annotated[
        bool, doc("Whether the engine expects `gameover` even from a host that sends none.")
    ] = False
    roots: Annotated[
        bool | None,
        doc(
            "Whether the engine obeys `searchmoves`. If unset, the list is passed on, but SEI hosts are not "
            "offered `roots`."
        ),
    ] = None
    hears_stop: Annotated[
        Literal["always", "unclocked", "never"],
        doc("When the engine hears `stop`. `unclocked` means only in searches without clocks."),
    ] = "always"
    stop_ms: Annotated[
        Ms, doc("How long the engine takes to answer `stop`, until the bridge has measured that.")
    ] = 20
    idle_stop: Annotated[
        bool,
        doc("Whether the engine survives a `stop` that comes after its move."),
    ] = True
    sign_of_life: Annotated[
        Literal["cpu", "probes", "none"],
        doc(
            "What shows that a silent engine is alive: CPU time, only answers to `isready` or `ping`, or "
            "nothing."
        ),
    ] = "cpu"
    settle_ms: Annotated[
        Ms, doc("How long to wait after a move, for an engine that loses commands then.")
    ] = 0
    barrier: Annotated[
        bool,
        doc("Whether to send `isready` or `ping` between searches, so that a repeated move is recognised."),
    ] = True
    restart_to_change: Annotated[
        bool, doc("Whether options and the game's parameters are fixed once the first game has begun.")
    ] = False
    loads_once: Annotated[
        bool,
        doc(
            "Whether the engine takes options only before its first `isready`. The bridge then leaves that "
            "`isready` to the host."
        ),
    ] = False
    queries: Annotated[
        list[str], doc("The engine's own commands that change no position, each by its first word.")
    ] = field(default_factory=list)
    new_game_on_jump: Annotated[
        bool, doc("Whether the engine needs a new game before a move list that does not extend the last.")
    ] = False
    plays_past_draws: Annotated[
        bool,
        doc("Whether the engine moves in a position drawn by rule. If not, it gets a shorter history there."),
    ] = True
    stateless: Annotated[
        bool, doc("Whether the engine keeps nothing between searches, so that `fresh` needs no restart.")
    ] = False
    adjudicates: Annotated[
        bool,
        doc(
            "Whether the engine may call a game over and give no move. It is then asked again without the "
            "history."
        ),
    ] = False
    new_game: Annotated[str, doc("The engine's command for a new game, if not the dialect's.")] = ""
    time_unit: Annotated[
        Literal["ms", "cs", "s"] | None, doc("The unit of the engine's clocks, if not the dialect's.")
    ] = None
    always_set: Annotated[list[str], doc("Options that must be sent even at their default values.")] = field(
        default_factory=list
    )
    max_history: Annotated[
        int, doc("The most moves to send. A longer game is sent from a later position.", ge=0)
    ] = 10_000
    clocks: Annotated[
        Literal["plain", "untried", "none", "swapped", "mirrored"],
        doc(
            "With `none`, the bridge plans each move. `untried` becomes `none` if the engine ignores its "
            "clock. For an engine that reads the wrong player's clock, `swapped` exchanges the two, and "
            "`mirrored` sends the mover's twice."
        ),
    ] = "plain"
    respell: Annotated[
        dict[str, str], doc("Characters to replace in `position`, each with its replacement.")
    ] = field(default_factory=dict)
    nodes_per_second: Annotated[
        int, doc("Turns a `nodes` limit into time, for an engine that neither takes nor reports nodes.", ge=1)
    ] = 100_000
    score_scale: Annotated[
        Annotated[float, Meta(gt=0, le=1e6)] | None,
        doc(
            "The engine's scores are multiplied by this to give `cp`. By default 1; in TINUE, 100 for "
            "decimals."
        ),
    ] = None
    score_view: Annotated[
        Literal["mover", "opponent", "first"], doc("Whose advantage a positive score is.")
    ] = "mover"
    wdl_variants: Annotated[
        list[str] | None,
        doc(
            "The variants in which the engine's `wdl` is valid. By default each plain game, such as `chess`."
        ),
    ] = None
    decisive_score: Annotated[
        int | None,
        doc(
            "A score this large is a forced result. It becomes `mate` if `mate_score` or the variation "
            "gives the distance."
        ),
    ] = None
    mate_score: Annotated[
        int | None, doc("The engine scores a forced win as this number, less the half-moves to the end.")
    ] = None
    mate_counts_from: Annotated[
        Literal["search", "game"], doc("Where the half-moves of `mate_score` are counted from.")
    ] = "search"
    mate_unit: Annotated[
        Literal["moves", "plies"] | None,
        doc("What the engine's `mate` counts, if not as in its dialect."),
    ] = None
    info_pattern: Annotated[
        str | None,
        doc(
            "A regular expression that reads free-text `info`, with groups named `cp`, `mate`, `pv`, "
            "`depth`, `seldepth`, `nodes` or `hashfull`."
        ),
    ] = None
    defaults: Annotated[
        OptionValues, doc("The engine's own defaults, for options that declare none. They are not sent.")
    ] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.info_pattern is None:
            return
        groups = ("cp", "mate", "pv", "depth", "seldepth", "nodes", "hashfull")
        try:
            names = set(re.compile(self.info_pattern).groupindex)
        except re.error as error:
            raise ValueError(f"info_pattern: {error}") from None
        if not names or not names <= set(groups):
            raise ValueError(f"info_pattern: expected groups, as in (?P<cp>...), named {', '.join(groups)}")


class Cap(Struct, forbid_unknown_fields=True, frozen=True):
    """Limits on every search that has an end. The host's own limit stands if it is smaller."""

    nodes: Annotated[Count | None, doc("The most nodes.")] = None
    depth: Annotated[Count | None, doc("The greatest depth.")] = None
    movetime_ms: Annotated[
        Annotated[int, Meta(ge=1, le=_DAY)] | None, doc("The longest time. It never makes a move longer.")
    ] = None


class BookSettings(Struct, forbid_unknown_fields=True, frozen=True):
    """An opening book, which the bridge plays from without asking the engine."""

    file: Annotated[
        str | None, doc("A PolyGlot `.bin`, the game's own records, or one opening a row. Empty for no book.")
    ] = None
    plies: Annotated[
        Annotated[int, Meta(ge=0)] | None,
        doc("Leave the book after this many half-moves. By default it is played to its end."),
    ] = None
    choose: Annotated[
        Literal["weighted", "best", "evenly"],
        doc("`best` plays the move with the most weight. The others choose at random."),
    ] = "weighted"
    seed: Annotated[
        int | None, doc("Makes the random choice in each position repeatable, as SEI's `fresh` does.")
    ] = None
    always: Annotated[bool, doc("Use the book even in searches without a clock.")] = False


class Settings(Profile):
    """An adapter."""

    command: Annotated[
        list[str] | str,
        doc("The engine and its arguments, as a list; a string is one path. No shell is involved."),
    ] = field(default_factory=list)
    cwd: Annotated[str | None, doc("The engine's working folder. By default, the adapter's folder.")] = None
    env: Annotated[dict[str, str], doc("Variables added to the engine's environment.")] = field(
        default_factory=dict
    )
    engine: Annotated[
        str | None,
        doc(
            "The engine's protocol: `sei`, `tinue`, `tei`, `uci`, `usi`, `ucci`, or a table's `.toml` file. "
            "By default it is detected."
        ),
    ] = None
    host: Annotated[str | None, doc("The host's protocol. By default the host's first line decides.")] = None
    engine_dialect: Annotated[dict[str, Any], doc("Changes to the translation table of `engine`.")] = field(
        default_factory=dict
    )
    host_dialect: Annotated[dict[str, Any], doc("Changes to the translation table of `host`.")] = field(
        default_factory=dict
    )
    name: Annotated[str | None, doc("The name to show instead of the engine's own.")] = None
    rules: Annotated[list[str] | None, doc("Announce only these rules identifiers.")] = None
    options: Annotated[
        OptionValues, doc("Option values, set at every start. Hosts see them as the defaults.")
    ] = field(default_factory=dict)
    rename: Annotated[dict[str, str], doc("Options to show under another name.")] = field(
        default_factory=dict
    )
    hide: Annotated[list[str], doc("Options that hosts may not see or set.")] = field(default_factory=list)
    free_text: Annotated[
        bool | None,
        doc("Whether hosts see free-text options, which can name files. By default yes, except in `serve`."),
    ] = None
    send_roots: Annotated[
        bool, doc("Give an SEI engine every legal move as `roots`, so that it needs no rules library.")
    ] = False
    debug: Annotated[bool, doc("Send `debug on` to an engine whose dialect has it.")] = False
    time_odds: Annotated[
        float,
        doc("The engine is told only this share of its time, increment or `movetime`.", gt=0, le=1),
    ] = 1.0
    cap: Annotated[Cap, doc("Limits on the engine's searches; see [below](#cap).")] = Cap()
    book: Annotated[BookSettings, doc("An opening book; see [below](#book).")] = BookSettings()
    margin_ms: Annotated[Ms, doc("How long before the flag the answer goes out, at the latest.")] = 10
    overhead_ms: Annotated[Ms, doc("Time to take off a legacy host's clocks and increments.")] = 0
    think_ms: Annotated[
        Ms,
        doc("Thinking time for a TINUE `go` with no limit, and for a limit that cannot be kept otherwise."),
    ] = 3000
    handshake_ms: Annotated[Ms, doc("How long the engine may show no sign of life in its handshake.")] = (
        10_000
    )
    ready_ms: Annotated[
        Ms,
        doc(
            "How long the engine may take to load or to stop, or show no sign of life when there is no clock."
        ),
    ] = 60_000
    grace_ms: Annotated[
        Ms, doc("How long an unfinished search may hold up the next, beyond the time that a restart takes.")
    ] = 2000
    on_failure: Annotated[
        Literal["repair", "fatal"],
        doc("`fatal` ends the bridge at the first failure, for testing an engine."),
    ] = "repair"
    log_level: Annotated[Literal["info", "warning", "error"], doc("The lowest level that is logged.")] = (
        "info"
    )
    log_file: Annotated[str | None, doc("Append the log to this file instead of stderr.")] = None
    transcript: Annotated[
        str | None, doc("Append all traffic and the engine's stderr to this file, as JSON Lines.")
    ] = None
    verbose: Annotated[bool, doc("Show the same traffic in the log, as `-v` does.")] = False
