"""Finds the mistakes in a user's dialect now, rather than when an engine first says something."""

import re
from typing import Any

from bridge.errors import ConfigError, nearest
from bridge.games import game_named, unusualness
from bridge.games.base import Position
from bridge.games.legacy import Abilities
from bridge.legacy.lines.grammar import grammar_of
from bridge.legacy.lines.table import (
    PLACEHOLDER,
    VARIANT,
    OptionWords,
    Table,
    fill,
    load_table,
    rename_words,
    sections,
    texts,
)
from bridge.settings.files import docs_of
from bridge.settings.keys import read_settings
from bridge.settings.schema import Profile

# Each line, the message that it must be read as, and the placeholders that must come back from reading it.
_COMMANDS = {
    "hello": "hello",
    "sync": "sync",
    "ping": "ping",
    "set_option": "set_option name value",
    "new_game": "new_game",
    "start": "position",
    "position": "position position",
    "ban": "ban moves",
    "go": "go",
    "stop": "stop",
    "quit": "quit",
}
_REPLIES = {
    "hello_done": "hello_done",
    "sync_done": "sync_done",
    "pong": "pong",
    "name": "name text",
    "best": "best move",
}


def load_own_table(protocol: str, changes: dict[str, Any], source: str) -> Table:
    """`protocol` is a shipped dialect's name or a table's path, and `changes` come from an adapter."""
    table = load_table(protocol, changes, source)
    read_settings(table.profile, Profile, f"{source}: profile")
    _check_games(table, source)
    words, table.words = table.words, {}
    _check_words(table, words, source)
    for section, key, text in texts(table):
        setattr(section, key, rename_words(text, words))
    table.go.extra = {words.get(name, name): value for name, value in table.go.extra.items() if value}
    table.words = words
    _check_lines(table, source)
    return table


def _check_games(table: Table, source: str) -> None:
    try:
        games = list(map(game_named, table.games))
    except ConfigError as error:
        raise ConfigError(f"{source}: game: {error}") from None
    parameters = [VARIANT, *(name for game in games for name in game.parameters)]
    extended = load_table(table.extends).games if table.extends else []
    for name in [name for name in table.options.parameters if name not in parameters]:
        if any(name in game_named(other).parameters for other in extended):
            del table.options.parameters[name]  # it is of another game, so here its option is an ordinary one
        else:
            known = nearest(name, [*docs_of(OptionWords), *parameters])
            raise ConfigError(f"{source}: unknown key 'options.{name}'; {known}")


def _check_words(table: Table, words: dict[str, str], source: str) -> None:
    """`table` is the dialect before these words are renamed."""
    known = set(
        re.findall(r"(?<![\w{])\w+", " ".join([*(text for _, _, text in texts(table)), *table.go.extra]))
    )
    known |= {word for role in ("host", "engine") for word in grammar_of(table, role).keywords.values()} | {
        "default",
        "min",
        "max",
    }
    for old, new in words.items():
        if old not in known:
            raise ConfigError(f"{source}: words.{old}: the dialect has no such word; {nearest(old, known)}")
        if not re.fullmatch(r"\w[\w-]*", new):
            raise ConfigError(f"{source}: words.{old}: expected one word of letters, digits, _ and -")


def sample_position(table: Table) -> Position:
    game = game_named(table.games[0])
    offered = game.offer(Abilities({}, [], {"sizes": list(game.sizes)}))
    return min(offered, key=unusualness).start


def _check_lines(table: Table, source: str) -> None:
    start = sample_position(table)
    rules = start.rules
    boards = rules.game.repertoire([rules]).boards()
    more = {"extra": start.facts(), "new_game_sized": rules.fields(), "sizes": boards[0] if boards else {}}
    for title, section in sections(table).items():
        for key, meta in docs_of(type(section)).items():
            allowed = [*(meta.extra or {}).get("placeholders", ()), *more.get(key, ())]
            for name in PLACEHOLDER.findall(str(getattr(section, key) or "")):
                if name not in allowed:
                    raise ConfigError(
                        f"{source}: {title}.{key}: unknown placeholder {name!r}; {nearest(name, allowed)}"
                    )

    move = start.any_move()
    samples = {
        **rules.fields(),
        "name": "Sample",
        "value": "7",
        "text": "Sample",
        "move": move,
        "moves": move,
    }
    samples |= {"position": start.play(move).text()}

    def check(role: str, where: str, template: str, kind: str, *kept: str) -> None:
        if not rules.is_checked and (spelled := {"position", "move", "moves"}.intersection(kept)):
            # Nothing tells us how this game is written, so there is no sample to try the grammar with.
            for name in spelled.difference(PLACEHOLDER.findall(template)):
                raise ConfigError(f"{source}: {where}: {template!r} must carry {{{name}}}")
            return
        line = fill(template, **samples)
        message = grammar_of(table, role).parse(line)
        shared = kind == "hello_done" and template == table.replies.sync_done
        if not message or message.kind != ("sync_done" if shared else kind):
            hint = "; to rename a word in both, use [words]" if not message else f", but as `{message.kind}`"
            raise ConfigError(f"{source}: {where}: {table.grammar} does not read {line!r} as `{kind}`{hint}")
        for name in kept:
            if not any(str(samples[name]) in text for text in message.fields.values()):
                raise ConfigError(
                    f"{source}: {where}: {line!r} must carry {{{name}}}, and the grammar must keep it"
                )

    for role, title, expected in (("host", "commands", _COMMANDS), ("engine", "replies", _REPLIES)):
        for key, reading in expected.items():
            if template := getattr(getattr(table, title), key):
                check(role, f"{title}.{key}", template, *reading.split())
    check("host", "commands.moves", f"{table.commands.start} {table.commands.moves}", "position", "moves")
    if table.replies.info and table.info.pv:
        check("engine", "info.pv", f"{table.replies.info} {table.info.pv} {{moves}}", "info", "moves")
    for title, section in (("go", table.go), ("info", table.info)):
        for _, key, text in texts(table, section):
            if not re.fullmatch(r"[\w -]*", text):
                raise ConfigError(
                    f"{source}: {title}.{key}: a field is a word, which a space and its value follow"
                )
