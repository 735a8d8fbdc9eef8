"""How a search's time is divided between the engine and the bridge."""

from math import inf

from msgspec import Struct

from bridge.model import Clock, Search
from bridge.settings.schema import Settings

_MOVES_AHEAD = 30
_LEAST_MOVETIME = 30  # no flag falls on a `movetime`, so a tiny one still gets the engine's move


class Budget(Struct):
    """Moments, each `inf` if there is none. They come in this order."""

    share: float  # when an engine that manages no clock of its own should answer
    patience: float  # when one that does is told to stop, so that a hang cannot cost the whole clock
    think: float  # the last moment to be thinking
    answer: float  # when the answer goes out, whatever the engine does

    def capped(self, moment: float) -> "Budget":
        return Budget(
            min(self.share, moment), min(self.patience, moment), min(self.think, moment), self.answer
        )


UNLIMITED = Budget(inf, inf, inf, inf)


def budget_for(search: Search, settings: Settings) -> Budget:
    def early(moment: float, lead: float, most: float) -> float:
        return moment - min(lead, max(moment, 0) * most)

    share = patience = think = answer = inf
    if clock := search.clock:
        own = clock.own
        deadline = own.deadline or 0
        # A period with a quota cannot be overspent, even if the host's deadline is later.
        bound = min(deadline, own.remaining + own.inc) if own.togo else deadline
        answer = early(bound - clock.overhead, settings.margin_ms, 1 / 4)
        think = early(answer, settings.stop_ms, 1 / 2)
        share = planned_share(clock)
        patience = max(3 * share, own.remaining / 3 + own.inc)
    if (movetime := search.limits.movetime) is not None:
        answer = min(answer, max(movetime, _LEAST_MOVETIME))
        think = min(think, early(movetime, settings.stop_ms, 1 / 2))
    start = search.received
    return Budget(start + min(share, think), start + min(patience, think), start + think, start + answer)


def planned_share(clock: Clock) -> float:
    own = clock.own
    budget, each_move = own.remaining / (own.togo or _MOVES_AHEAD), float(own.inc)
    if own.togo:
        return max(budget + each_move - clock.overhead, budget / 2)
    if own.next:
        following = own.next[0]
        each_move += following.time / (following.moves or _MOVES_AHEAD) + following.inc
    return max(own.remaining - clock.overhead, 0) / _MOVES_AHEAD + max(each_move - clock.overhead, 0)
