"""Random conversations in one dialect, and a form in which two real engines' output can be compared."""

import random
import re
from dataclasses import dataclass, field, replace

from bridge.games import rules_named
from tests.support import CHESS, SHOGI, TAK5, XIANGQI, random_game
from tests.support.rig import Rig

_WORDS = """
    depth seldepth multipv score lowerbound upperbound wdl nodes nps hashfull tbhits time pv currmove
    currmovenumber cpuload visits
"""
KEYWORDS = set(_WORDS.split())
TIMED = ("time", "nps", "cpuload")


def fields(line):
    """An `info` line's fields, less those that tell the time."""
    line, _, text = line.partition(" string ")
    found, name = {"string": text.split()} if text else {}, "?"
    for word in line.split()[1:]:
        if word in KEYWORDS:
            found[name := word] = []
        else:
            found.setdefault(name, []).append(word)
    return {name: values for name, values in found.items() if name not in TIMED}


def infos(lines):
    found = [fields(line) for line in lines if line.startswith("info ")]
    return [each for each in found if each]


def options(lines, without=()):
    declared = [" ".join(line.split()) for line in lines if line.startswith("option ")]
    return [line for line in declared if not any(re.search(rf"\b{name} type", line) for name in without)]


@dataclass
class Words:
    """What a dialect's hosts and engines say. `{move}` and `{reply}` are legal moves."""

    rules: str
    options: list  # as the engine declares them
    set_options: list
    limits: list  # of searches that end by themselves
    infos: list
    answers: list
    start: str = "position startpos"
    position: str = "position fen {}"
    moves: str = " moves "
    new_game: str = ""
    others: list = field(default_factory=list)  # known commands that may come between two searches
    unlisted: str = "setoption name {} value {}"
    variant: str = ""  # the option that chooses one
    ponderhits: list = field(default_factory=list)


_UCI_OPTIONS = [
    "option name Hash type spin default 16 min 1 max 1024",
    "option  name Skill Level type spin default 20 min 0  max 20",
    "option name Clear Hash type button",
    "option name Book File type string default <empty>",
    "option name MultiPV type spin default 1 min 1 max 500",
    "option name Style type combo default Fail High var Never var Fail High",
]
_UCI_SET_OPTIONS = [
    *("setoption name Hash value 32", "setoption name Hash value 16", "setoption name Hash value 4096"),
    *("setoption name Skill Level value 3", "setoption name Clear Hash", "setoption name MultiPV value 2"),
    *("setoption name Book File value C:\\my books\\é.bin", "setoption name Book File value <empty>"),
    *("setoption name Style value Fail High", "setoption name Style value Unlisted"),
]
_UCI_INFOS = [
    "info depth 1 multipv 1 score cp 31 upperbound wdl 1 998 1 nodes 20 tbhits 0 pv {move} {reply}",
    "info depth 2 score mate -3 movesleft 12 pv {move} {move} nonsense",
    "info currmove {move} currmovenumber 1",
    "info string NNUE evaluation  using é.nnue",
    "info",
]
_UCI_ANSWERS = ["bestmove {move}", "bestmove {move} ponder {reply}"]
WORDS = {
    "uci": Words(
        CHESS,
        [
            *_UCI_OPTIONS,
            "option name Ponder type check default false",
            "option name UCI_Variant type combo default chess var chess var fairyland",
        ],
        [*_UCI_SET_OPTIONS, "setoption name Ponder value true"],
        [
            *("depth 5", "nodes 90000", "movetime 5000", "mate 3", "depth 9 movetime 5000"),
            *("btime 50000 wtime 60000", "wtime 60000 btime 60000 winc 0 binc 0 movestogo 40"),
            "depth 5 searchmoves {move}",
        ],
        _UCI_INFOS,
        _UCI_ANSWERS,
        new_game="ucinewgame",
        others=["debug on", "debug off", "register later", "stop", "ponderhit"],
        variant="UCI_Variant",
        ponderhits=["ponderhit"],
    ),
    "usi": Words(
        SHOGI,
        [*_UCI_OPTIONS, "option name USI_Variant type combo default shogi var shogi var fairyland"],
        [*_UCI_SET_OPTIONS, "setoption name USI_Hash value 256", "setoption name USI_Ponder value true"],
        [
            *("depth 5", "nodes 90000", "movetime 5000", "btime 0 wtime 0 byoyomi 5000"),
            *("btime 60000 wtime 50000 binc 1000 winc 1000", "btime 60000 wtime 60000 byoyomi 0"),
        ],
        [*_UCI_INFOS, "info depth 3 score mate + pv {move}"],
        [*_UCI_ANSWERS, "bestmove resign", "bestmove win"],
        position="position sfen {}",
        new_game="usinewgame",
        others=["gameover win", "gameover draw", "stop"],
        variant="USI_Variant",
        ponderhits=["ponderhit", "ponderhit btime 60000 wtime 60000 byoyomi 1000"],
    ),
    "ucci": Words(
        XIANGQI,
        [
            "option usemillisec type check default true",
            "option hashsize type spin min 16 max 1024 default 16",
            "option pruning type combo var none var large default large",
            "option newgame type button",
            "option UCI_Variant type combo default xiangqi var xiangqi var fairyland",
        ],
        [
            "setoption hashsize 32",
            "setoption hashsize 4096",
            "setoption pruning none",
            "setoption usemillisec true",
        ],
        [
            *("depth 5", "nodes 90000", "time 60000 increment 0", "draw time 60000 movestogo 20"),
            "time 60000 increment 100 opptime 50000 oppincrement 100",
        ],
        ["info depth 1 score 31 pv {move} {reply}", "info time 5 nodes 20", "info message from the  book"],
        [*_UCI_ANSWERS, "bestmove {move} draw", "bestmove {move} ponder {reply} resign"],
        new_game="setoption newgame",
        others=["probe startpos", "stop"],
        unlisted="setoption {} {}",
        variant="UCI_Variant",
        ponderhits=["ponderhit", "ponderhit draw"],
    ),
    "tinue": Words(
        TAK5,
        [
            "option max_depth range min 1 max 100",
            "option style combo aggressive balanced",
            "option name string",
        ],
        [
            "setoption max_depth 7",
            "setoption max_depth 700",
            "setoption style balanced",
            "setoption name A B",
        ],
        ["", "depth 5", "movetime 5000", "time1 60000 time2 50000 inc1 0 inc2 0 matchscore 2"],
        ["info depth 1 score 31 pv {move} {reply}", "info Wait ... I don't know how to play tak."],
        ["move {move}", "move {move} +3.00", "move {move} 31"],
        start="position 5",
        position='position [TPS "{}"]',
        moves=" ",
        others=["debug on", "debug off", "stop"],
        unlisted="setoption {} {}",
    ),
}
WORDS["tei"] = replace(
    WORDS["uci"],
    rules=TAK5,
    options=_UCI_OPTIONS,
    position="position tps {}",
    new_game="teinewgame 5",
    variant="",
)
QUESTIONS, ANSWERS = ("isready", "ping"), ("readyok", "ready", "pong")
STRAY = ["Unknown command: 'x'", "", " +---+---+ ", "Nodes searched: 400", "\x1b[1mé\x1b[0m"]


class Conversation:
    """Plays both a host and a healthy engine of one dialect at random, and keeps what each has said."""

    def __init__(self, dialect, seed):
        self.rng, self.words, self.dialect = random.Random(seed), WORDS[dialect], dialect
        greeting = [
            "Unknown 1.0 by someone",
            "id name  Unknown",
            "id author Someone",
            "",
            *self.words.options,
        ]
        self.rig = Rig(dialect, greeting, host=dialect)
        self.host_said, self.engine_said = (
            [dialect],
            [*greeting, "ready" if dialect == "tinue" else f"{dialect}ok"],
        )
        self.tip, self.is_in_variant = rules_named(self.words.rules).start, False
        self.needs_a_position = dialect == "tinue"  # which has no board before its first

    def spaced(self, line):
        """Names and texts keep their own spaces, so only the first gap, or each in a `go`, is odd."""
        gap = self.rng.choice([" ", " ", "  ", "\t"])
        return line.replace(" ", gap, -1 if line.startswith(("go", "position startpos", "best")) else 1)

    def with_moves(self, line):
        after = self.tip.play(self.tip.any_move())
        moves = ("P@z9", "z9z8") if self.is_in_variant else (after.move, after.any_move())
        return self.spaced(line.format(move=moves[0], reply=moves[1]))

    def host(self, *lines):
        lines = [self.with_moves(line) for line in lines if line]
        self.host_said += lines
        self.rig.host(*lines)
        self.rig.wait(self.rng.choice([6, 20]))  # a `stop` is held for the first 5 ms of a search

    def engine(self, *lines):
        lines = list(map(self.with_moves, lines))
        self.engine_said += lines
        self.rig.engine(*lines)

    def run(self):
        steps = [self.search] * 5 + [self.set_options, self.new_game, self.ask, self.known_command]
        steps += [self.unknown_command, self.unknown_go, self.unlisted_option, self.variant]
        for _ in range(25):
            self.rng.choice(steps)()
        self.host("quit")
        if self.dialect == "ucci":
            self.engine_said.append("bye")
        if self.rig.session.status is None:  # after an unknown command, the engine has the last word
            self.rig.engine(*["bye"] * (self.dialect == "ucci"))
            self.rig.crash(0)
        self.rig.session.close()

    def ask(self):
        self.host("isready")
        self.after_isready()

    def after_isready(self):
        if self.dialect == "usi":  # its engines may go back to the start, so the bridge would tell them again
            self.position()

    def set_options(self):
        self.host(*self.rng.sample(self.words.set_options, 2))

    def unlisted_option(self):
        self.host(self.words.unlisted.format("Temperature", self.rng.choice(["0.5", "a  b"])))

    def variant(self):
        if self.words.variant:
            self.is_in_variant = not self.is_in_variant
            usual = self.tip.rules.game.name
            self.host(
                self.words.unlisted.format(self.words.variant, "fairyland" if self.is_in_variant else usual)
            )
            self.position()

    def new_game(self):
        self.host(self.words.new_game, self.rng.choice(["isready", ""]))
        self.position()

    def known_command(self):
        self.host(self.rng.choice(self.words.others))

    def unknown_command(self):
        self.host(self.rng.choice(["d", "eval", "flip", "bench 16 1 2", "export_net My Net.nnue"]))
        self.engine(*self.rng.sample(STRAY, 2))
        if self.host_said[-1].startswith("bench"):
            self.engine(*[self.words.infos[0], self.words.answers[0]] * 2)

    def unknown_go(self):
        self.position()
        if self.rng.random() < 0.5:
            self.host("go perft 2")
            self.engine("{move}: 20", "", "Nodes searched: 400")
        else:
            self.host("go rtime 200")
            self.engine(self.words.infos[0], self.words.answers[0])
        self.rig.wait(600)

    def position(self):
        rng, words = self.rng, self.words
        game = list(random_game(self.tip.rules, rng.randrange(20), rng.randrange(1, 8)))
        first = rng.choice([0, 0, rng.randrange(len(game))])
        line = words.position.format(game[first].text()) if first else words.start
        moves = [position.move for position in game[first + 1 :]] + ["Q@z1"] * self.is_in_variant
        self.tip, self.needs_a_position = game[-1], False
        self.host(line + (words.moves + " ".join(moves) if moves else ""))

    def search(self):
        rng, words = self.rng, self.words
        if rng.random() < 0.8 or self.needs_a_position:
            self.position()
        limit = rng.choice(words.limits)
        if self.dialect == "ucci" and rng.random() < 0.2 and not self.is_in_variant:
            self.needs_a_position = True
            self.host(f"banmoves {max({*self.tip.legal().values()} - {self.tip.any_move()})}")
        kind = rng.choice(["", "", "infinite", "ponder" if words.ponderhits else ""])
        self.rig.busy = True
        self.host(" ".join(filter(None, ["go", kind, "" if kind == "infinite" else limit])))
        for _ in range(rng.randrange(1, 4)):
            self.engine(rng.choice(words.infos * 3 + STRAY))
            if rng.random() < 0.2:
                self.host(rng.choice(["isready", "d"]))
        self.engine(words.infos[0])
        if kind == "ponder" and rng.random() < 0.5:
            self.host(rng.choice(words.ponderhits))
        elif kind or rng.random() < 0.3:
            self.host("stop")
        self.engine(rng.choice(words.answers))
        self.rig.busy = False


def without(lines, left_out):
    return [line for line in lines if line not in left_out]
