"""Games between two players under real clocks, and what their results say.

Nothing here knows how a player is reached. A player has `new_game(rules)`, `move(history, clocks)`,
which gives a `Reply` or raises `Lost`, and `thinking()`, its engine's CPU time since the last call.
"""

import time
from dataclasses import dataclass
from math import inf, log10, sqrt
from statistics import fmean, stdev

from benchmarks.programs import Lost
from bridge import Illegal, Referee

MAX_PLIES = 400


@dataclass
class Clocks:
    """Milliseconds: the time that each seat has left, and the increment."""

    left: list[float]
    inc: int


@dataclass
class Reply:
    """A player's move, and its score in centipawns from that player's side if it gave one."""

    move: str
    score: int | None
    fallback: bool


@dataclass(frozen=True)
class Adjudication:
    """When both players' scores end a game. The defaults are those usual in testing Stockfish."""

    win_score: int = 600
    win_plies: int = 6
    draw_score: int = 20
    draw_plies: int = 16
    draw_from_ply: int = 68

    def result(self, scores, ply):
        """The first seat's points, or None to play on. Scores are from the first seat's side."""
        recent = scores[-self.win_plies :]
        if len(recent) == self.win_plies and None not in recent:
            if min(recent) >= self.win_score:
                return 1
            if max(recent) <= -self.win_score:
                return 0
        recent = scores[-self.draw_plies :]
        if ply < self.draw_from_ply or len(recent) < self.draw_plies or None in recent:
            return None
        return 0.5 if max(map(abs, recent)) <= self.draw_score else None


def timed_move(player, referee, clocks, tally):
    """Get and play one move, charge it to the clock, and count it in the player's tally. Gives its score."""
    seat = 0 if referee.position.first else 1
    player.thinking()
    began = time.perf_counter()
    reply = player.move(referee.positions, clocks)
    charged = (time.perf_counter() - began) * 1000
    tally.update(moves=1, charged=charged, fallbacks=int(reply.fallback))
    if (thinking := player.thinking()) is not None:
        tally.update(measured=1, thinking=thinking)
    if reply.fallback or charged > clocks.left[seat]:
        # Time that is charged but not spent thinking shows a machine that stalled.
        what = "a fallback" if reply.fallback else "a move"
        spent = f"{charged:.0f} of {clocks.left[seat]:.0f} ms, with {thinking or 0:.0f} of thinking"
        print(f"  ({what} came after {spent})", flush=True)
    if charged > clocks.left[seat]:
        raise Lost("time")
    clocks.left[seat] += clocks.inc - charged
    try:
        referee.play(reply.move)
    except Illegal:
        raise Lost("illegal") from None
    return reply.score


def play_game(players, tallies, opening, clocks, adjudication):
    """The first seat's points. Players and their tallies are given in the order of the seats."""
    referee, scores = Referee(opening[0], MAX_PLIES), []
    for after in opening[1:]:
        referee.play(after.move)
    for player in players:
        player.new_game(opening[0].rules)
    while not referee.ending:
        if referee.position.halfmove >= 100:
            return 0.5
        if adjudication and (points := adjudication.result(scores, len(referee.positions) - 1)) is not None:
            return points
        seat = 0 if referee.position.first else 1
        try:
            score = timed_move(players[seat], referee, clocks, tallies[seat])
        except Lost as loss:
            tallies[seat][str(loss)] += 1
            return 0 if seat == 0 else 1
        scores.append(-score if score and seat == 1 else score)
    return {True: 1, None: 0.5, False: 0}[referee.ending.first_wins]


def elo(share):
    if not 0 < share < 1:
        return inf if share >= 1 else -inf
    return 400 * log10(share / (1 - share))


def elo_interval(pairs):
    """Elo and the ends of its 95% interval, from the points (0 to 2) scored in each pair of games.

    The pair is the sample, since its two games share an opening: this is the pentanomial model.
    """
    shares = [points / 2 for points in pairs]
    mean = fmean(shares)
    if len(set(shares)) == 1:  # no spread has been seen yet, which is not certainty
        return elo(mean), -inf, inf
    margin = 1.96 * stdev(shares) / sqrt(len(shares))
    return elo(mean), elo(mean - margin), elo(mean + margin)
