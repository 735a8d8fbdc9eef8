"""What an engine's scores mean: level positions show their scale, and won ones whose view they take."""

from math import ceil, log10
from statistics import median

from bridge.games.history import History
from bridge.tools.check.legacy_probe import LegacyProbe
from bridge.tools.check.positions import quiet, wins_in_one
from bridge.tools.check.verdicts import Broken, Inapplicable, Unknown

_LEVEL_CP = 100  # about what engines give a level position
_HUGE_CP = 2000
# For each `score_view`: whether a win for the mover is positive, by whether the mover is the first player.
_WIN_IS_POSITIVE = {
    "mover": {True: True, False: True},
    "first": {True: True, False: False},
    "opponent": {True: False, False: False},
}


async def examine_scores(engine: LegacyProbe) -> None:
    level = await _level_scores(engine)
    usual = median(level) if level else 0
    faults = [_wrong_scale(engine, usual)] if level and engine.settings.score_scale is None else []
    wins = {}
    for history in wins_in_one(engine.rules):
        if (is_positive := await _win_is_positive(engine, history, usual)) is not None:
            wins[history.tip.first] = is_positive
    if found := [fault for fault in (*faults, _wrong_view(engine, wins)) if fault]:
        fixes = " and ".join(fault.fix for fault in found if fault.fix)
        raise Broken("; ".join(map(str, found)), fixes or None)
    if not (wins or level):
        raise Inapplicable("it reports no scores")
    if not wins:
        raise Unknown("it did not score a win in one as a win, so its view is not known")


async def _level_scores(engine: LegacyProbe) -> list[int]:
    """Without their signs."""
    history, seen = quiet(engine.rules), []
    for _ in range(2):
        after, reports = await engine.quick_move(at=history)
        history = history.leading_to(after)
        given = [report.score for report in reports if report.score and not report.score.winner]
        seen += [abs(score.cp) for score in given if score.cp is not None]
    return seen


def _wrong_scale(engine: LegacyProbe, usual: float) -> Broken | None:
    read_with = engine.table.info.decimal_scale if engine.has_fractions else 1
    if usual >= _HUGE_CP:
        scale = read_with / 10 ** ceil(log10(usual / _LEVEL_CP))
        observed = f"it scores a level position as {usual:.0f} hundredths"
    elif usual < 10 and engine.has_fractions and read_with == 1:
        scale, observed = 100, "its scores have fractions, so they count whole pieces"
    else:
        return None
    # Fractions can only be of whole pieces, but the unit of a huge score is anyone's guess.
    fix = engine.findings.suggest("score_scale", int(scale) if scale >= 1 else scale, is_sure=scale > 1)
    return Broken(observed, fix)


async def _win_is_positive(engine: LegacyProbe, history: History, usual: float) -> bool | None:
    """The engine's own sign for a win in one. None if it misses the win, or scores it as level."""
    after, reports = await engine.quick_move(at=history)
    scores = [report.score for report in reports if report.score and (report.rank or 1) == 1]
    if not (scores and after.ending and after.ending.first_wins == history.tip.first):
        return None
    for score in reversed(scores):
        cp = score.cp or 0
        if lead := score.winner or score.mate or (cp if abs(cp) > 2 * usual else 0):
            # The score has been read in the adapter's view, which may have turned it round already.
            return (lead > 0) == _WIN_IS_POSITIVE[engine.settings.score_view][history.tip.first]
    return None


def _wrong_view(engine: LegacyProbe, wins: dict[bool, bool]) -> Broken | None:
    views = [view for view, signs in _WIN_IS_POSITIVE.items() if wins.items() <= signs.items()]
    if engine.settings.score_view in views:
        return None
    seats = engine.rules.game.seats
    observed = " and ".join(
        f"{seats[not first]}'s win in one {'above' if is_positive else 'below'} 0"
        for first, is_positive in wins.items()
    )
    fix = engine.findings.suggest("score_view", views[0], is_sure=len(views) == 1) if views else None
    others = "".join(f' (or else "{view}")' for view in views[1:])
    return Broken(f"it scores {observed}", fix and fix + others)
