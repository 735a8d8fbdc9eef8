"""Finding out, after a handshake, what an engine's declarations leave open about its games.

An engine may load a file of variants, and then list them although it cannot play them. And a game may have
several spellings. One search of a position with one legal move settles either. Each result is kept for the
whole run, and counts as a failure until it is in, so a process that dies of a trial is not given it again.
"""

import os
from collections.abc import Generator

from bridge.games.base import Rules
from bridge.games.history import History
from bridge.games.legacy import Spelling
from bridge.legacy.engine.declarations import Declarations
from bridge.legacy.lines.go import fixed_time, write_fields
from bridge.legacy.lines.position import write_position
from bridge.legacy.lines.table import fill
from bridge.options import find
from bridge.settings.files import DATA
from bridge.settings.schema import Settings

# Gives lines to send and the message that answers them, and is sent that message's fields.
Script = Generator[tuple[list[str], str], dict[str, str], None]

_AS_IT_IS = Spelling("plain", str, str)
_FILE = "the file of variants"
_TRIAL_MS = 100


class Trials:
    """The trials of one process."""

    def __init__(self, declared: Declarations, results: dict[str, str]) -> None:
        """`results` has the name of the spelling that passed each trial, or an empty text."""
        self._declared, self._results = declared, results
        self._has_searched = False
        self.has_lost_variants = False  # so it would play another game under the name of one announced

    def run(self, settings: Settings) -> Script:
        yield from self._load_variants(settings)
        for rules in self._declared.offered(settings):
            if not (spellings := rules.game.spellings(named=False)):
                continue
            if not (known := rules.game.engine_spelling(settings.game_keys)):
                yield from self._try(rules, rules.variant, list(spellings))
            name = known or self._results[rules.variant]
            if spelling := next((spelling for spelling in spellings if spelling.name == name), None):
                self._declared.spellings[rules.variant] = spelling
            else:
                self._declared.failed.add(rules.variant)
                self._remark(f"{rules.variant} is not offered: the engine failed a test position")
        table = self._declared.table
        if self._has_searched and table.commands.sync:  # so that a host finds it as it would a new process
            new_game = table.commands.new_game and fill(table.commands.new_game, size=0)
            lines = [
                *self._declared.undo_trials(),
                new_game,
                fill(table.commands.start, size=0),
                table.commands.sync,
            ]
            yield list(filter(None, lines)), "sync_done"

    def _remark(self, text: str) -> None:
        self._declared.omissions.append(text)

    def _load_variants(self, settings: Settings) -> Script:
        declared = self._declared
        key = declared.features.get("variant_file")
        if not (key and settings.variants):
            return
        own = (str(value) for name, value in settings.options.items() if find(declared.options, name) == key)
        path = next(own, os.path.join(DATA, "configs", "variants", settings.variants))
        before = set(declared.variants())
        if self._results.get(_FILE) != "":
            known, self._results[_FILE] = self._results.get(_FILE), ""
            yield [*declared.set_options({key: path}), declared.table.commands.hello], "hello_done"
            loaded = set(declared.variants()) - before
            tested = (
                rules for rules in declared.offered(settings) if rules.variant in loaded and rules.trial
            )
            if known:
                self._results[_FILE], self.has_lost_variants = known, not loaded
            elif rules := next(tested, None):
                del self._results[_FILE]
                yield from self._try(rules, _FILE, [_AS_IT_IS])
        if not self._results[_FILE]:
            self._declared.failed |= set(declared.variants()) - before
            self._remark(f"the variants of {path} are not offered: this build cannot read or play them")

    def _try(self, rules: Rules, subject: str, spellings: list[Spelling]) -> Script:
        if subject in self._results:
            return
        self._results[subject], self._has_searched = "", True
        table, position = self._declared.table, rules.read_text(rules.trial)
        fields = {"depth": 1} if table.go.depth else fixed_time(_TRIAL_MS, table.go)
        lines = [
            *self._declared.select_variant(rules),
            write_position(History(position, position), table.commands),
            " ".join([table.commands.go, *write_fields(fields, table.go)]),
        ]
        answer = yield lines, "best"
        for spelling in spellings:
            if spelling.read(answer.get("move", "")) == position.any_move():
                self._results[subject] = spelling.name
