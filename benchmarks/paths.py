"""The ways through the bridge that are timed, one a line."""

import pathlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from benchmarks.hosts import Legacy, Page, Sei
from benchmarks.programs import CHESS, CHESS960, FAIRY_STOCKFISH, SANKI, SHOGI, TAK5, TAK8, XIANGQI, bridged
from benchmarks.race import Entrant
from benchmarks.recordings import STOCKFISH_CHESS, Recorder, record, shaped
from bridge import rules_of

# Each source gives `count` searches for a `seed`.
CHESS_GAMES = partial(record, STOCKFISH_CHESS)
# Fewer nodes, so that a search takes about as long as Stockfish's.
SHOGI_GAMES = partial(record, Recorder(FAIRY_STOCKFISH, "usi", SHOGI, nodes=10_000))
SANKI_GAMES = partial(shaped, SANKI)
MIXED_GAMES = partial(shaped, rules_of(SANKI, pairing="JC")[0])
CHESS960_GAMES = partial(shaped, CHESS960, start="bbqnnrkr/pppppppp/8/8/8/8/PPPPPPPP/BBQNNRKR w KQkq - 0 1")
XIANGQI_GAMES = partial(shaped, XIANGQI)
RESERVES_GAMES = partial(shaped, rules_of("tak", size=5, komi=0, flats=30)[0])
TAK5_GAMES = partial(shaped, TAK5)
TAK8_GAMES = partial(shaped, TAK8)

# Each host is made from the bridge's command.
UCI, USI, TEI, TINUE = (partial(Legacy, protocol=protocol) for protocol in ("uci", "usi", "tei", "tinue"))
UCI_ANALYSING = partial(UCI, go="go depth 250")
UCCI = partial(Legacy, protocol="ucci")
SEI_WITH_ROOTS = partial(Sei, roots=True)
PAGE = partial(Page, protocol="tei")

SIZES, ROOTS, SEND_ROOTS = "--set=sizes=[5,8]", "--set=roots=true", "--set=send_roots=true"
# The book is looked in for 16 half-moves, but its one opening is never played, so every search is replayed.
BOOK = pathlib.Path(__file__).with_name("opening.txt")
CAP_AND_BOOK = ("--set=cap.movetime_ms=30000", f"--set=book.file='{BOOK}'", "--set=book.plies=16")
RANKS = "--set=ranks='0-9'"  # or the bridge would find them out with a search, which cannot be replayed


@dataclass(frozen=True)
class Path:
    """A host, the engine's protocol, the searches to replay, and how the bridge is started."""

    title: str
    host: Callable
    protocol: str
    source: Callable
    flags: tuple[str, ...] = ()
    command: str = "run"
    every_line: bool = False  # whether the host must hear each `info` line

    @property
    def in_chess(self):
        """The path of `TARGETS` that has the same kinds of protocol at its ends."""
        if self.protocol == "sei":
            return SEI_ENGINE
        host_protocol = getattr(self.host, "keywords", {}).get("protocol")
        # TEI is strict, so it is translated as for an SEI host.
        return ONE_DIALECT if host_protocol == self.protocol != "tei" else HEADLINE

    def connect(self, engine):
        return self.host(bridged(self.protocol, engine, *self.flags, command=self.command))

    def entrant(self, searches):
        return Entrant(self.connect, self.protocol, searches)


HEADLINE = Path("SEI on UCI, chess", Sei, "uci", CHESS_GAMES)
ONE_DIALECT = Path("UCI on UCI, chess", UCI, "uci", CHESS_GAMES, every_line=True)
SEI_ENGINE = Path("UCI on SEI, chess", UCI, "sei", CHESS_GAMES)
# The most delay and CPU time that each may add, as shares of python-chess's.
TARGETS = {ONE_DIALECT: (0.5, 0.5), HEADLINE: (0.5, 0.5), SEI_ENGINE: (0.5, 0.5)}
PATHS = {
    "analysis": Path("UCI on UCI, without clocks", UCI_ANALYSING, "uci", CHESS_GAMES, every_line=True),
    "unchecked": Path("UCI on UCI, unchecked", UCI, "uci", CHESS_GAMES, ("--set=game='unchecked'",)),
    "shaped": Path("UCI on UCI, with a cap and a book", UCI, "uci", CHESS_GAMES, CAP_AND_BOOK),
    "roots": Path("SEI with roots on UCI", SEI_WITH_ROOTS, "uci", CHESS_GAMES, (ROOTS,)),
    "sanki": Path("SEI on UCI, Sanki", Sei, "uci", SANKI_GAMES),
    "pairing": Path("SEI on UCI, Sanki's pairing JC", Sei, "uci", MIXED_GAMES),
    "chess960": Path("SEI on UCI, Chess960", Sei, "uci", CHESS960_GAMES),
    "xiangqi": Path("SEI on UCI, xiangqi", Sei, "uci", XIANGQI_GAMES, (RANKS,)),
    "ucci": Path("UCCI on UCCI, xiangqi", UCCI, "ucci", XIANGQI_GAMES, (RANKS,)),
    "shogi": Path("SEI on USI, shogi", Sei, "usi", SHOGI_GAMES),
    "usi": Path("USI on USI, shogi", USI, "usi", SHOGI_GAMES),
    "shogi-roots": Path("SEI with roots on USI, shogi", SEI_WITH_ROOTS, "usi", SHOGI_GAMES, (ROOTS,)),
    "tak": Path("SEI on TEI, Tak 8x8", Sei, "tei", TAK8_GAMES, (SIZES,)),
    "reserves": Path("SEI on TEI, Tak 5x5 with 30 flats", Sei, "tei", RESERVES_GAMES),
    "tinue-engine": Path("SEI on TINUE, Tak 5x5", Sei, "tinue", TAK5_GAMES),
    "tinue": Path("TINUE on TEI, Tak 8x8", TINUE, "tei", TAK8_GAMES, (SIZES,)),
    "tak-roots": Path("TINUE on SEI with roots, Tak 8x8", TINUE, "sei", TAK8_GAMES, (SEND_ROOTS,)),
    "serve": Path("serve: TEI on TEI, Tak 5x5", PAGE, "tei", TAK5_GAMES, (SIZES, "--port=0"), "serve"),
}
LONG_GAMES = [(HEADLINE, CHESS), (ONE_DIALECT, CHESS), (PATHS["tak"], TAK8)]
FIRST_SEARCHES = [(HEADLINE, CHESS), (PATHS["tak"], TAK8), (PATHS["shogi"], SHOGI)]
