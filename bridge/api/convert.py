"""Between the API's values and the hub's."""

from collections.abc import Iterable
from typing import Literal, cast

from bridge import model
from bridge.api.values import Clock, Limit, Move, Result, Score, Seat, Variation
from bridge.core.clocks import as_times
from bridge.core.events import Done
from bridge.games.base import Position


def _ms(seconds: float) -> int:
    return round(seconds * 1000)


def hub_limits(limit: Limit) -> model.Limits:
    movetime = None if limit.seconds is None else _ms(limit.seconds)
    return model.Limits(limit.depth, limit.nodes, movetime, limit.mate_plies)


def api_limit(limits: model.Limits) -> Limit:
    seconds = None if limits.movetime is None else limits.movetime / 1000
    return Limit(seconds=seconds, depth=limits.depth, nodes=limits.nodes, mate_plies=limits.mate)


def hub_times(clock: Clock, overhead_ms: int) -> model.Times:
    own, inc = _ms(clock.own_seconds), _ms(clock.increment_seconds)
    opp = own if clock.opponent_seconds is None else _ms(clock.opponent_seconds)
    opp_inc = inc if clock.opponent_increment_seconds is None else _ms(clock.opponent_increment_seconds)
    own_inc, opp_inc_given = (inc, opp_inc) if inc or opp_inc else (None, None)
    byoyomi = _ms(clock.byoyomi_seconds) or None
    return model.Times(own, opp, own_inc, opp_inc_given, byoyomi, clock.moves_to_go, overhead=overhead_ms)


def api_clock(clock: model.Periods | model.Times) -> Clock:
    times = clock if isinstance(clock, model.Times) else as_times(clock, has_byoyomi=True)
    has_inc = not times.byoyomi
    return Clock(
        own_seconds=times.own / 1000,
        opponent_seconds=(times.own if times.opp is None else times.opp) / 1000,
        increment_seconds=has_inc * (times.own_inc or 0) / 1000,
        opponent_increment_seconds=has_inc * (times.opp_inc or 0) / 1000,
        byoyomi_seconds=(times.byoyomi or 0) / 1000,
        moves_to_go=times.togo,
    )


def _score(score: model.Evaluation | None, first_move: Position) -> Score | None:
    if not score:
        return None
    view: Seat = "second" if first_move.first else "first"
    winner = score.mate or score.winner
    if not winner and score.cp is None:
        return None
    wdl = (score.wdl[0], score.wdl[1], score.wdl[2]) if score.wdl else None
    bound = cast(Literal["lower", "upper"] | None, score.bound)
    if score.mate:
        return Score(view, None, score.mate, winner > 0, bound, wdl)
    return Score(view, score.cp, None, winner > 0 if winner else None, bound, wdl)


def variation_of(line: model.Line, elapsed_ms: float) -> Variation:
    report, moves = line.report, tuple(map(Move, line.pv))
    score = _score(line.score, line.pv[0])
    return Variation(
        moves, score, report.rank or 1, report.depth, report.seldepth, report.nodes, elapsed_ms / 1000
    )


def result_of(done: Done, notes: Iterable[str]) -> Result:
    assert done.best
    info = done.info or model.Info()
    seconds = (info.elapsed or 0) / 1000
    variations = []
    for rank, line in enumerate(info.variations, 1):
        moves, score = tuple(map(Move, line.pv)), _score(line.score, done.best)
        variations.append(Variation(moves, score, rank, info.depth, info.seldepth, info.nodes, seconds))
    return Result(
        move=Move(done.best),
        score=variations[0].score if variations else None,
        variations=tuple(variations),
        ponder=Move(done.ponder) if done.ponder else None,
        depth=info.depth,
        nodes=info.nodes,
        seconds=seconds,
        fallback=done.fallback,
        restarts=done.restarts,
        resigns=done.advice == "resign",
        claims_win=done.claim == "win",
        notes=tuple(notes),
    )
