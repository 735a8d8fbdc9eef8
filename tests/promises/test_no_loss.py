"""Nothing is lost in translation: options, analysis and positions. On a fake clock."""

import json

import pytest

from tests.support import CHESS, SHOGI, tak_identifiers
from tests.support.rig import STOCKFISH, Rig, as_bytes, reply, sei_engine

FALLBACK = "x_seibridge_fallback"
TAK_RACE = "a5 a1 b1 b5 c1 c5 d1 d5"


def with_options(dialect, *options, host=None, **settings):
    return Rig(dialect, ["id name X", *options], host=host or dialect, **settings)


# Options.


def test_a_host_sees_the_engines_own_declarations_in_their_order():
    assert Rig("uci", STOCKFISH, host="uci").hello == [*STOCKFISH, "uciok"]


def test_options_and_buttons_reach_the_engine_in_the_hosts_order_and_again_after_a_restart():
    rig = Rig("uci", STOCKFISH, host="uci")
    changes = [
        "SyzygyPath value /tb",
        "Hash value 16",
        "Clear Hash",
        "Threads value 2",
        "SyzygyPath value /tb",
    ]
    rig.host(*(f"setoption name {change}" for change in changes))
    assert rig.sent() == [f"setoption name {change}" for change in changes]
    rig.crash()
    assert rig.sent()[1:] == [f"setoption name {changes[index]}" for index in (1, 3, 4)]


def test_an_sei_hosts_options_are_set_in_its_order():
    rig = Rig("uci", STOCKFISH)
    rig.request("configure", options={"syzygy_path": "/tb", "threads": 2})
    assert rig.sent() == ["setoption name SyzygyPath value /tb", "setoption name Threads value 2"]


def test_usi_hash_and_ponder_reach_an_engine_that_did_not_declare_them():
    rig = with_options("usi")
    assert not [line for line in rig.hello if "option" in line]
    lines = ["setoption name USI_Hash value 64", "setoption name USI_Hash value 0"]
    lines += ["setoption name USI_Ponder value false"]
    rig.host(*lines)
    assert rig.sent() == lines and rig.replies() == []
    assert "setoption name USI_Hash value 32" in Rig("usi", options={"USI_Hash": 32}).processes[0].lines


def test_the_host_is_told_of_an_option_that_goes_nowhere():
    rig = with_options("uci", free_text=False)
    rig.host("setoption name Hash value 64", "setoption Hash 64")
    unknown, malformed = rig.replies()
    assert "no option 'Hash'" in unknown and "malformed" in malformed and rig.sent() == []


@pytest.mark.parametrize(
    ("dialect", "option", "value"),
    [
        ("usi", "USI_LimitStrength type check default false", "true"),
        ("uci", "UCI_Elo type spin default 1500 min 1000 max 2000", "1200"),
        ("uci", "UCI_ShowWDL type check default true", "false"),
        ("uci", "MultiPV type spin default 3 min 1 max 9", "1"),
        ("usi", "BookFile type filename default public.bin", "my.bin"),
    ],
)
def test_an_option_with_a_meaning_keeps_its_declared_default_and_can_be_set(dialect, option, value):
    rig = with_options(dialect, f"option name {option}")
    assert f"option name {option}" in rig.hello
    rig.host("go depth 1")
    assert not [line for line in rig.sent() if "setoption" in line]
    rig.engine("bestmove " + {"uci": "e2e4", "usi": "7g7f"}[dialect])
    rig.host(line := f"setoption name {option.split()[0]} value {value}")
    assert rig.sent() == [line]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Book type check default true", "Book type check default true"),
        ("name Book type check TRUE", "Book type check default true"),
        ("name Book type check default default false", "Book type check default false"),
        ("name Level default 3 type spin min 1 max 9", "Level type spin default 3 min 1 max 9"),
        ("name Level type spin max 9 min 1 default 3 (plies)", "Level type spin default 3 min 1 max 9"),
        ("name Cpuct type float default 1.5", "Cpuct type string default 1.5"),
        ("name Cpuct type spin default 1.5 min 0.5 max 3", "Cpuct type spin default 1.5 min 0.5 max 3"),
        ("name Book type type string book.bin", "Book type type string default book.bin"),
        ("name Style type combo default a var a var b var", "Style type combo default a var a var b"),
        ("name Style type combo default a", "Style type string default a"),
        ("name Reset type button default", "Reset type button"),
    ],
)
def test_an_oddly_written_declaration_keeps_its_option(written, shown):
    assert f"option {written}" in with_options("uci", f"option {written}").hello
    assert (
        f"option name {shown}"
        in with_options("uci", f"option {written}", "option name x type button", hide=["x"]).hello
    )


def test_a_tinue_range_may_have_fractions():
    rig = with_options(
        "tinue", "option noise range min 0.1 max 0.9", "option depth range 1 9", free_text=False
    )
    assert {"option noise range min 0.1 max 0.9", "option depth range min 1 max 9"} < set(rig.hello)
    rig.host("setoption noise 0.25", "setoption noise 1.5")
    assert rig.sent() == ["setoption noise 0.25"] and "0.1 to 0.9" in rig.replies()[0]


def test_bytes_in_another_encoding_stay_bytes_and_are_u_fffd_only_in_sei():
    name, value = (text.encode("shift_jis").decode(errors="surrogateescape") for text in ("定跡", "標準"))
    declaration = f"option name {name} type combo default x var x var {value}"
    rig = with_options("usi", declaration)
    assert declaration in rig.hello
    rig.host(f"setoption name {name} value {value}")
    assert as_bytes(rig.sent()) == "setoption name 定跡 value 標準\n".encode("shift_jis")
    rig = with_options("usi", declaration, host="sei")
    key, option = next(iter(rig.hello["options"].items()))
    assert "\ufffd" in option["values"][1]
    rig.request("configure", options={key: option["values"][1]})
    assert rig.sent() == [f"setoption name {name} value {value}"]


def test_half_komi_is_a_spin_whose_gaps_are_refused():
    rig = with_options("tei", "option name HalfKomi type combo default 0 var 0 var 4")
    assert "option name HalfKomi type spin default 0 min 0 max 4" in rig.hello
    rig.host("setoption name HalfKomi value 2", "teinewgame 5")
    assert "komi 1" in rig.replies()[0]


@pytest.mark.parametrize("setting", [{"sizes": [5]}, {"komi": [2]}, {"send_roots": True}])
def test_a_setting_that_does_nothing_is_pointed_out(setting):
    ((warning, _),) = Rig("uci", **setting).log.records
    assert f"`{next(iter(setting))}` does nothing" in warning


# Analysis.

LINES = [
    "info depth 1 seldepth 1 multipv 1 score cp 18 nodes 20 nps 10000 tbhits 0 time 2 pv e2e4",
    "info depth 2",
    "info depth 2 currmove d2d4 currmovenumber 2",
    "info string halfway",
    "info depth 2 multipv 1 score cp 30 upperbound wdl 1 2 3 hashfull 0 cpuload 990 pv d2d4 d7d5",
    "info depth 1 multipv 2 score mate -3 pv c2c4",
    "info refutation d1h5 g6h5",
]


def test_without_clocks_a_legacy_host_hears_every_line_as_it_is():
    rig = Rig("uci", STOCKFISH, host="uci")
    rig.host("setoption name MultiPV value 2", "go depth 2")
    rig.engine(*LINES, "bestmove c2c4")
    assert rig.replies() == [*LINES, "bestmove c2c4"]


def test_under_clocks_too_every_line_passes_at_once():
    def line(depth, rank):
        return f"info depth {depth} multipv {rank} score cp 1 pv {'ed'[rank - 1]}2{'ed'[rank - 1]}4"

    rig = Rig("uci", STOCKFISH, host="uci")
    rig.host("go wtime 9000 btime 9000")
    for said in (line(1, 1), line(1, 2), line(2, 1), "info string a", line(3, 1), "bestmove e2e4"):
        rig.engine(said)
        assert rig.replies() == [said]


def test_what_done_holds_does_not_depend_on_when_lines_are_read():
    def done(pause):
        rig = Rig("uci", STOCKFISH)
        rig.busy = True
        rig.search(lines=2, limits={"depth": 9})
        for line in (*LINES, *["info depth 3 multipv 1 score cp 5 nodes 90 pv c2c4"] * 30, "bestmove c2c4"):
            rig.engine(line)
            rig.wait(pause)
        return rig.done() | {"elapsed": 0}

    assert done(0) == done(30) == done(150)
    assert (done(0)["hashfull"], done(0)["x_seibridge_text"]) == (0, ["halfway"])


@pytest.mark.parametrize(
    ("line", "score"),
    [("info depth 9 score cp 40 pv e2e4", {"cp": 40, "bound": "upper"}), ("info score cp 7", {"cp": 7})],
)
def test_a_weakened_engines_move_and_a_book_move_keep_a_score(line, score):
    rig = Rig("uci")
    rig.search(limits={"depth": 9})
    rig.engine(line, "bestmove a2a3")
    assert rig.done()["variations"] == [{"pv": ["a2-a3"], "score": score}]


def test_an_sei_engines_depth_may_come_in_an_info_of_its_own():
    for host in ("sei", "uci"):
        rig = Rig("sei", sei_engine([CHESS]), host=host)
        rig.search(rules=CHESS, limits={"depth": 9}) if host == "sei" else rig.host("go depth 9")
        search = rig.requests()[-1]
        reply(rig, search, "info", depth=7)
        reply(rig, search, best="e2-e4", variations=[{"pv": ["e2-e4"], "score": {"cp": 3}}])
        assert (
            '"depth":7' in rig.replies()[-1] if host == "sei" else "depth 7 score cp 3" in rig.replies()[-2]
        )


def test_free_text_passes_between_searches_and_before_the_engine_exits():
    rig = Rig("uci", ["info string hello", *STOCKFISH], host="uci")
    rig.engine("info string loaded")
    assert rig.hello[0] == "info string hello" and rig.replies() == ["info string loaded"]
    for host in ("uci", "sei"):
        rig = Rig("uci", STOCKFISH, host=host)
        rig.search(limits={"depth": 1}) if host == "sei" else rig.host("go wtime 900 btime 900")
        for _ in range(2):
            rig.engine("info string ERROR: no network")
            rig.crash(1)
        assert "ERROR: no network" in rig.replies()[-1] and rig.session.status == 1


@pytest.mark.parametrize(("written", "cp"), [("+3.00", 300), ("-0.5", -50), ("35", 35)])
def test_a_tinue_score_with_a_point_counts_flats(written, cp):
    for host, expected in (("tei", f"info score cp {cp} pv a1"), ("tinue", f"move a1 {written}")):
        rig = Rig("tinue", host=host)
        rig.host(*(["teinewgame 5", "position startpos"] if host == "tei" else ["position 5"]), "go depth 1")
        rig.engine(f"move a1 {written}")
        assert expected in rig.replies()


@pytest.mark.parametrize(
    ("new_game", "mate", "written"),
    [("size 5 halfkomi 0", 3, "solved win 3"), ("size 5", -4, "solved loss 4"), ("5", 3, "cp 999997")],
)
def test_a_forced_result_is_written_as_the_tei_host_reads_it(new_game, mate, written):
    rig = Rig("sei", sei_engine(), host="tei")
    rig.host(f"teinewgame {new_game}", "position startpos", "go depth 3")
    reply(rig, rig.requests()[-1], best="f*a1A", variations=[{"pv": ["f*a1A"], "score": {"mate": mate}}])
    assert rig.replies()[0] == f"info score {written} time 0 pv a1"


def test_ptn_ninja_gets_a_variation_before_every_move():
    rig = Rig("tinue", host="tei")
    rig.host("teinewgame size 5 halfkomi 0", "position startpos", "go movetime 5000")
    rig.engine("move a1")
    assert rig.replies() == ["info pv a1", "bestmove a1"]


@pytest.mark.parametrize("score", ["mate +", "mate -", "mate -0", "mate 5"])
def test_usi_mates_pass_as_they_are(score):
    rig = Rig("usi", host="usi")
    rig.host("go infinite")
    rig.engine(f"info depth 3 score {score} pv 7g7f")
    assert rig.replies() == [f"info depth 3 score {score} pv 7g7f"]


@pytest.mark.parametrize("move", ["resign", "win"])
def test_resign_and_win_are_no_fallbacks(move):
    rig = Rig("usi")
    rig.search(start="+R+R+B+BGGGGK/SS7/9/9/9/9/9/9/4k4 b 2P 1", limits={"depth": 1})
    rig.engine(f"bestmove {move}")
    assert FALLBACK not in rig.done() and rig.log.records == []


# Positions.


@pytest.mark.parametrize(
    ("host", "position", "answer"),
    [
        ("uci", "startpos moves f2f3 e7e5 g2g4 d8h4", ["info depth 0 score mate 0", "bestmove (none)"]),
        ("uci", "fen 7k/5Q2/6K1/8/8/8/8/8 b - - 0 1", ["info depth 0 score cp 0", "bestmove (none)"]),
        ("usi", "sfen 4k4/4G4/4P4/9/9/9/9/9/4K4 w - 1", ["info depth 0 score mate -0", "bestmove resign"]),
        ("tei", f"startpos moves {TAK_RACE} e1", ["info depth 0 score solved loss 0", "bestmove -- 0a1+"]),
        ("tei", "tps x5/x5/x5/x5/1,1,1,1,1 1 9", ["info depth 0 score solved win 0", "bestmove -- 0a1+"]),
        ("tinue", f"5 {TAK_RACE} e1", ["ready", "info depth 0 mate 0", "move x"]),
    ],
)
def test_a_finished_position_is_a_score_and_no_move(host, position, answer):
    rig = Rig(host, host=host)
    rig.host(*["teinewgame size 5"] * (host == "tei"), f"position {position}", "go depth 5")
    assert rig.replies() == answer
    rig.host("go infinite")
    rig.wait(5000)
    assert rig.replies() == answer[:-1]
    rig.host("stop", "stop")
    assert rig.replies() == answer[-1:] and "go" not in " ".join(rig.sent())


@pytest.mark.parametrize(
    ("host", "line", "sent"),
    [
        ("uci", "position fen r3k2r/8/8/8/8/8/8/R3K2R w AHah - 0 1", "r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 0 1"),
        ("uci", "joho and more position startpos moves e2e4", "startpos moves e2e4"),
        ("usi", "position sfen 4k4/9/4P4/9/9/9/9/9/9 b G 1", "4k4/9/4P4/9/9/9/9/9/9 b G 1"),
        ("tinue", "position 5 a1 e5 x c3", '[TPS "x4,1/x5/x5/x5/2,x4 2 2"] c3'),
    ],
)
def test_what_real_engines_take_is_taken(host, line, sent):
    rig = Rig(host, host=host, free_text=False)  # so the position is written anew
    rig.host(line, "go depth 1")
    assert rig.sent()[-2].endswith(sent)


def test_a_null_move_from_the_engine_is_no_failure():
    rig, gui = Rig("tinue"), Rig("tinue", host="tinue")
    for _ in range(4):
        rig.search(limits={"depth": 1})
        rig.engine("move x")
        assert "null move" in rig.done()[FALLBACK]
        gui.host("position 5", "go depth 1")
        gui.engine("move x")
        assert gui.replies() == ["ready", "move x"]
    assert len(rig.processes) == len(gui.processes) == 1


def test_racetrack_is_told_at_each_step_which_sizes_the_engine_has():
    rig = Rig("sei", sei_engine(tak_identifiers([(5, 0), (6, 0)])), host="tei")
    rig.host("teinewgame 4", "isready", "position startpos moves ", "go wtime 900 btime 900")
    errors = [line for line in rig.replies() if "error" in line]
    assert len(errors) == 3 and all("size 4, only 5, 6" in line for line in errors)


# Parsing.


@pytest.mark.parametrize("host", ["sei", "uci"])
def test_a_long_history_is_checked_in_slices_between_which_the_host_is_heard(host):
    rig, shuffle = Rig("uci", host=host), "g1f3 g8f6 f3g1 f6g8 " * 2500
    rig.search(shuffle, rules=CHESS) if host == "sei" else rig.host(
        f"position startpos moves {shuffle}", "go"
    )
    assert rig.sent() == []
    if host == "sei":
        rig.request("ping")
        assert rig.events() == [{"re": 3, "ev": "done"}]
    rig.wait(1)
    assert rig.go() == ("go infinite" if host == "sei" else "go")


def test_a_users_grammar_decides_what_a_line_is(tmp_path):
    (tmp_path / "mine.lark").write_text("""
%import usi (host, engine)
%ignore /\\s+/
%extend engine: "info" "final" MOVE_ONE ["pv" _REST_ALL] -> best
    | "best" chosen -> best
chosen: "is" MOVE_ONE
MOVE_ONE: /(\\d[a-i]){2}/
_REST_ALL: /\\S.*/
""")
    for line in ("info final 7g7f pv 7g7f 3c3d", "best is 7g7f"):
        rig = Rig("usi", engine_dialect={"grammar": str(tmp_path / "mine.lark")})
        rig.search(rules=SHOGI, limits={"depth": 1})
        rig.engine(line)
        assert rig.done()["best"] == "c3-c4"


# Two bridges, back to back.


def test_two_bridges_keep_options_buttons_text_scores_and_lines():
    inner, outer = Rig("uci", STOCKFISH, opened=False), Rig("sei", opened=False, attentive=False)

    def exchange():
        inner.host(*outer.sent())
        while replies := inner.replies():
            outer.engine(*replies)
            inner.host(*outer.sent())

    outer.host("uci")
    inner.host(*outer.processes[0].lines)
    exchange()
    assert outer.replies() == [STOCKFISH[0], "id author unknown", *map(str.strip, STOCKFISH[1:]), "uciok"]
    inner.sent()
    commands = ["setoption name MultiPV value 2", "setoption name Clear Hash", "ucinewgame"]
    commands += ["position startpos", "go wtime 900 btime 800 winc 0 binc 0 movetime 50"]
    outer.host(*commands)
    exchange()
    assert [line for line in inner.sent() if "WDL" not in line] == commands
    said = [*LINES, "bestmove c2c4 ponder e7e5", "info string afterwards"]
    inner.engine(*said)
    exchange()
    assert outer.replies() == said


def test_a_host_that_did_not_ask_for_the_extension_may_not_use_it():
    rig = Rig("uci", STOCKFISH)
    rig.request("configure", x_seibridge_hub={"changes": [["clear_hash", None]]})
    assert rig.done()["code"] == "invalid" and "x_seibridge_hub" not in json.dumps(rig.hello)


def test_ucis_null_move_reaches_the_engine_as_a_position():
    rig = Rig("uci", host="uci")
    rig.host("position startpos moves e2e4 0000 d2d4", "go depth 1")
    assert "position fen rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR w KQkq - 1 2 moves d2d4" in rig.sent()
