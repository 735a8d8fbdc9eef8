"""A caller's mistakes are named, in each form of the API."""

import json

import chess
import pytest

import bridge
from bridge import Clock
from tests.api.support import QUICK, START, TINY, stockfish
from tests.support import program


async def opened(form, *arguments, **keywords):
    async with form.open(*arguments, **keywords):
        pass


async def test_mistakes_are_named_and_leave_the_engine_usable(form):
    mated = START.play("f2f3").play("e7e5").play("g2g4").play("d8h4")
    async with stockfish(form) as engine:
        for error, words, call in [
            (bridge.Unsupported, "does not play", lambda: engine.play(bridge.position("tak"), QUICK)),
            (bridge.Illegal, "has ended", lambda: engine.play(mated, QUICK)),
            (bridge.Illegal, "e2e5", lambda: engine.play(START, QUICK, moves=["e2e5"])),
            (bridge.Illegal, "0000", lambda: engine.play(START, QUICK, moves=["0000"])),
            (bridge.Invalid, "limit or a clock", lambda: engine.play(START)),
            (bridge.Invalid, "clock=", lambda: engine.play(START, Clock(own_seconds=1))),
            (bridge.Invalid, "not Board", lambda: engine.play(chess.Board(), QUICK)),
            (bridge.Invalid, "not Board", lambda: engine.new_game(chess.Board())),
            (
                bridge.Invalid,
                "a list of moves, not Move",
                lambda: engine.play(START, QUICK, moves=chess.Move(12, 28)),
            ),
            (bridge.Invalid, "rules: .* not str", lambda: engine.plays("chess")),
            (bridge.Invalid, "elo", lambda: engine.play(START, QUICK, elo=1)),
            (bridge.Invalid, "a dict, not list", lambda: engine.configure([("Hash", 1)])),
            (bridge.Invalid, "each name, not int", lambda: engine.configure({1: 1})),
            (bridge.ConfigError, "'Threads'", lambda: engine.configure({"Thread": None})),
            (bridge.ConfigError, "one line", lambda: engine.configure({"Unlisted": "x\nquit"})),
            (bridge.ConfigError, "no option", lambda: engine.configure({"x\nquit": 1})),
            (bridge.ConfigError, "expected 1 to", lambda: engine.configure({"Threads": 0})),
        ]:
            with pytest.raises(error, match=words):
                await call()
        result = await engine.play(START, QUICK, moves=[chess.Move.from_uci("a2a3")])
        assert (result.move, result.fallback) == ("a2a3", None)
    with pytest.raises(bridge.Invalid, match="closed"):
        await engine.play(START, QUICK)


@pytest.mark.parametrize(
    ("error", "words", "arguments", "keywords"),
    [
        (bridge.ConfigError, "protocol", ["stockfish"], {}),
        (bridge.ConfigError, "no option", [TINY, "uci"], {"options": {"a": None}}),
        (bridge.ConfigError, "cannot write", [TINY, "uci"], {"settings": {"transcript": "/no/such/file"}}),
        (bridge.EngineError, "/no/such", ["/no/such", "uci"], {}),
        (bridge.Invalid, "command: .* not NoneType", [None, "uci"], {}),
        (bridge.Invalid, "command: .* not int", [["stockfish", 1], "uci"], {}),
        (bridge.Invalid, "protocol: .* not module", [TINY, chess], {}),
        (bridge.Invalid, "options: .* not str", [TINY, "uci"], {"options": "Hash=1"}),
        (bridge.Invalid, "settings: .* not str", [TINY, "uci"], {"settings": "verbose"}),
    ],
)
async def test_an_engine_that_cannot_be_opened_says_why(form, error, words, arguments, keywords):
    with pytest.raises(error, match=words):
        await opened(form, *arguments, **keywords)


@pytest.mark.parametrize("options", ["Threads = true", "Threads = 0"])
async def test_a_bad_option_in_an_adapter_is_the_callers_mistake(form, tmp_path, options):
    adapter = tmp_path / "engine.toml"
    command = json.dumps([str(program("stockfish"))])
    adapter.write_text(f'command = {command}\nengine = "uci"\n[options]\n{options}\n')
    with pytest.raises(bridge.ConfigError, match=r"engine\.toml: options.*Threads"):
        await opened(form, adapter)


async def test_an_exception_in_the_block_comes_out_as_itself(form):
    with pytest.raises(KeyError, match="mine"):
        async with form.open(TINY, "uci") as engine, engine.analyse(START):
            raise KeyError("mine")


async def test_an_option_that_the_clocks_depend_on_is_not_offered(form):
    declared = "".join(
        f"option {name} type check default false\\n" for name in ("usemillisec", "batch", "usebook")
    )
    script = TINY[2].replace(r"uci\ *) echo uciok", f"ucci*) printf '{declared}ucciok\\n'")
    async with form.open(["/bin/sh", "-c", script], "ucci") as engine:
        assert list(engine.options) == ["usebook"]
        with pytest.raises(bridge.ConfigError, match="no option 'usemillisec'"):
            await engine.configure({"usemillisec": False})
