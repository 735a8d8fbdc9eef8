"""Between the API's values and the hub's."""

from collections.abc import Iterable
from typing import Literal, cast

from bridge import model
from bridge.api.values import Clock, Limit, Move, Result, Score, Seat, Variation
from bridge.games.base import Position


def _ms(seconds: float) -> int:
    return round(seconds * 1000)


def hub_limits(limit: Limit) -> model.Limits:
    movetime = None if limit.seconds is None else _ms(limit.seconds)
    return model.Limits(limit.depth, limit.nodes, movetime, limit.mate_plies)


def api_limit(limits: model.Limits) -> Limit:
    seconds = None if limits.movetime is None else limits.movetime / 1000
    return Limit(seconds=seconds, depth=limits.depth, nodes=limits.nodes, mate_plies=limits.mate)


def clock_fields(clock: Clock, position: Position) -> dict[str, int]:
    """The clock as a legacy host would give it, under the keys of a table's `[go]`."""
    own, opponent = ("first", "second") if position.first else ("second", "first")
    fields = {}
    for field, ours, theirs in (
        ("time", clock.own_seconds, clock.opponent_seconds),
        ("inc", clock.increment_seconds, clock.opponent_increment_seconds),
    ):
        if field == "time" or ours or theirs:
            fields[f"{own}_{field}"] = _ms(ours)
            fields[f"{opponent}_{field}"] = _ms(ours if theirs is None else theirs)
    if clock.byoyomi_seconds:
        fields["byoyomi"] = _ms(clock.byoyomi_seconds)
    if clock.moves_to_go:
        fields["togo"] = clock.moves_to_go
    return fields


def api_clock(clock: model.Clock) -> Clock:
    own, opponent = clock.own, clock.opp or clock.own
    byoyomi = 0
    if own.togo == 1 and not own.remaining:
        byoyomi = own.inc
    elif own.next and own.next[0].moves == 1 and not own.inc:
        byoyomi = own.next[0].time + own.next[0].inc
    return Clock(
        own_seconds=own.remaining / 1000,
        opponent_seconds=opponent.remaining / 1000,
        increment_seconds=0 if byoyomi else own.inc / 1000,
        opponent_increment_seconds=0 if byoyomi else opponent.inc / 1000,
        byoyomi_seconds=byoyomi / 1000,
        moves_to_go=None if byoyomi else own.togo,
    )


def _score(score: model.Score | None, first_move: Position) -> Score | None:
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


def result_of(done: model.Done, notes: Iterable[str]) -> Result:
    assert done.best
    info = done.info or model.Info()
    seconds = info.elapsed / 1000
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
