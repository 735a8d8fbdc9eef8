"""A `go` that an engine has been sent, and what the bridge learns when one goes wrong."""

from bridge.core.engine_side import Experience
from bridge.legacy.limits import SAFE_SUBSET, Fields, is_safe
from bridge.model import Search
from bridge.settings.table import Table

SAFE_HISTORY = {"new_game_on_jump": True, "plays_past_draws": False, "max_history": 400}


class SentGo:
    """One `go`, and what the engine has made of it so far."""

    def __init__(self, search: Search, fields: Fields, sent_at: float) -> None:
        self.search, self.fields, self.sent_at = search, fields, sent_at
        self.root = search.history.tip
        self.has_reported = self.reported_after_stop = False
        self.was_stopped = self.was_probed = self.was_asked_again = False
        self.follows_options = False  # the engine may have to apply them before it reads this
        self.complaint: str | None = None
        self.move: str | None = None  # once it has been answered

    def note_report(self) -> None:
        self.has_reported, self.reported_after_stop, self.complaint = True, self.was_stopped, None

    def is_untried(self, experience: Experience, table: Table) -> bool:
        """Whether nothing shows that the engine can take a `go` of this kind."""
        tried = self.has_reported or frozenset(self.fields) in experience.answered
        return not tried and not is_safe(self.fields, table)

    def learn_from_ignored_stop(self, experience: Experience) -> None:
        experience.ignored_stops += 1
        # An engine that hangs ignores `stop` too, but it does not go on reporting.
        is_deaf = experience.ignored_stops > 1 or self.reported_after_stop
        if is_deaf and not experience.has_stopped:
            experience.precautions["hears_stop"] = "never"

    def learn_from_failure(self, experience: Experience, table: Table) -> None:
        if self.is_untried(experience, table):
            experience.precautions |= SAFE_SUBSET
