"""Tak as docs/tak-for-sei.md spells it."""

import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, cast

from bridge.games.base import Ending, Game, Played, Rules
from bridge.games.legacy import Abilities
from bridge.games.tak import ptn
from bridge.games.tak.board import PIECES
from bridge.games.tak.keys import TakKeys
from bridge.games.tak.komi import UNITLESS
from bridge.games.tak.opening import DOUBLE_STACK, DOUBLE_STACK_TAG
from bridge.games.tak.parameters import TakRepertoire, listed_boards, offered_boards
from bridge.games.tak.rules import RESERVES, TakRules, tak_rules

if TYPE_CHECKING:
    from bridge.games.book import BookNotation

_IDENTIFIER = re.compile(r"sei-bridge\.tak\.([3-8])x\1(?:\.komi(-?[0-9]{1,3}(?:\.5)?))?(\.reserves)?/1")


class Tak(Game):
    """Tak on boards of 3 to 8 squares a side, with any komi and reserves."""

    name = "tak"
    seats = ("White", "Black")
    sizes = tuple(PIECES)
    choices = MappingProxyType(
        {
            "size": "the board size, 3 to 8",
            "komi": "the flats added to Black's count",
            "flats": "each player's stones",
            "caps": "each player's capstones",
        }
    )
    parameters = MappingProxyType(
        {
            "size": "give `sizes`",
            **dict.fromkeys(("halfkomi", "komi"), "give the komi in flats, as in `komi = [2]`"),
            UNITLESS: "",
            **dict.fromkeys(RESERVES, "the host chooses the reserves"),
            DOUBLE_STACK: "the host chooses the opening",
        }
    )
    for_one_game = RESERVES  # PTN Ninja sets them after `teinewgame`, and never sets them back
    adapter_keys = TakKeys
    advice = MappingProxyType(
        {
            "komi_unit": "Change the komi in the page, or give that setting.",
            "play komi": "Change the komi in the page, or if the engine does play it, set `komi`.",
            "play size": "Change the size in the page, or if the engine does play it, add it to `sizes`.",
            "cannot play with": "Open a game with the standard reserves, or use an engine that plays these.",
        }
    )
    notation, suffix = "PTN", ".ptn"
    read_record = staticmethod(ptn.read_record)
    play_word = staticmethod(ptn.play_word)

    def board(self, size: int, halfkomi: int, any_reserves: bool = False) -> TakRules:
        return tak_rules(self, size, halfkomi, (PIECES[size], PIECES[size]) if any_reserves else None, False)

    def rules(self, identifier: str) -> Rules | None:
        match = _IDENTIFIER.fullmatch(identifier)
        rules = match and self.board(int(match[1]), int(float(match[2] or 0) * 2), bool(match[3]))
        return rules if rules and rules.id == identifier else None

    def settings_from(self, boards: Sequence[Mapping[str, str]]) -> dict[str, object]:
        sizes = sorted({size for size, _ in listed_boards(boards)})
        return {"sizes": sizes} if sizes else {}

    def offer(self, engine: Abilities) -> list[Rules]:
        kinds = (False, True) if engine.options.keys() & RESERVES else (False,)
        boards = offered_boards(engine, self.read_keys(engine.keys))
        return [
            self.board(size, halfkomi, any_reserves) for any_reserves in kinds for size, halfkomi in boards
        ]

    def allows(self, rules: Rules, keys: Mapping[str, Any]) -> bool:
        assert isinstance(rules, TakRules)
        settings: TakKeys = self.read_keys(keys)
        size_fits = settings.sizes is None or rules.size in settings.sizes
        return size_fits and (settings.komi is None or rules.halfkomi / 2 in settings.komi)

    def repertoire(self, played: Sequence[Rules]) -> TakRepertoire:
        return TakRepertoire(cast(Sequence[TakRules], played))

    def own_engine(self, wanted: Mapping[str, str]) -> list[str]:
        return ["tak-engine", f"--komi={wanted.get('komi', 0)}"]

    def size_of(self, text: str) -> int:
        return text.count("/") + 1

    def summary(self, played: Sequence[Rules]) -> str:
        sizes = ", ".join(map(str, sorted({rules.size for rules in played})))
        komis = sorted({cast(TakRules, rules).halfkomi / 2 for rules in played})
        listed = (
            ", ".join(f"{komi:g}" for komi in komis) if len(komis) < 6 else f"{komis[0]:g} to {komis[-1]:g}"
        )
        return f"tak (size {sizes}; komi {listed})"

    def is_firsts(self, cell: str) -> bool:
        return cell.rstrip("SC").endswith("1")

    def book_notation(self) -> "BookNotation":
        from bridge.games.tak.book import TakBookNotation

        return TakBookNotation()

    def result(self, ending: Ending) -> str:
        win = {"road": "R", "flats": "F"}.get(ending.reason, "1")
        return {True: f"{win}-0", False: f"0-{win}", None: "1/2-1/2"}[ending.first_wins]

    def write_record(self, game: Played) -> str:
        from bridge.games.tagged import write_tagged

        start = game.positions[0]
        rules = start.rules
        assert isinstance(rules, TakRules)
        tags: dict[str, object] = {"Size": rules.size, "Komi": f"{rules.halfkomi / 2:g}"}
        tags |= {name.capitalize(): count for name, count in rules.counts().items()}
        if rules.opening_rule.is_double:
            tags["Opening"] = DOUBLE_STACK_TAG
        if start is not rules.start:
            tags["TPS"] = start.text()
        return write_tagged(game, ("Player1", "Player2"), tags, [after.move for after in game.positions[1:]])


GAME = Tak()
