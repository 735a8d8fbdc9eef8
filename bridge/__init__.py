"""One typed API to game engines that speak SEI, TINUE, TEI, UCI, USI or UCCI. docs/python.md is its manual.

Each name is imported when it is first used, so that the command starts without any of them.
"""

__version__ = "0.4.0"

TYPE_CHECKING = False  # type checkers go by the name, and `typing` is slow to import
if TYPE_CHECKING:
    from bridge.api.asynchronous import AsyncAnalysis, AsyncEngine, AsyncPondering, open_async_engine
    from bridge.api.blocking import Analysis, Engine, Pondering, open_engine
    from bridge.api.positions import Referee, position, rules_of
    from bridge.api.turn import Turn
    from bridge.api.values import Clock, Limit, Move, Result, Score, Variation
    from bridge.api.written import run_engine
    from bridge.errors import BridgeError, ConfigError, EngineError, Illegal, Invalid, Refusal, Unsupported
    from bridge.games.base import Ending, Game, Position, Rules
    from bridge.options import Option
else:

    def __getattr__(name):
        from importlib import import_module

        for module, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(import_module(module), name)
                return globals()[name]
        raise AttributeError(f"module 'bridge' has no attribute {name!r}")

    def __dir__():
        return __all__


_HOMES = {
    "bridge.api.asynchronous": ("AsyncAnalysis", "AsyncEngine", "AsyncPondering", "open_async_engine"),
    "bridge.api.blocking": ("Analysis", "Engine", "Pondering", "open_engine"),
    "bridge.api.positions": ("Referee", "position", "rules_of"),
    "bridge.api.turn": ("Turn",),
    "bridge.api.values": ("Clock", "Limit", "Move", "Result", "Score", "Variation"),
    "bridge.api.written": ("run_engine",),
    "bridge.errors": (
        "BridgeError",
        "ConfigError",
        "EngineError",
        "Illegal",
        "Invalid",
        "Refusal",
        "Unsupported",
    ),
    "bridge.games.base": ("Ending", "Game", "Position", "Rules"),
    "bridge.options": ("Option",),
}

__all__ = [
    "Analysis", "AsyncAnalysis", "AsyncEngine", "AsyncPondering", "BridgeError", "Clock", "ConfigError",
    "Ending", "Engine", "EngineError", "Game", "Illegal", "Invalid", "Limit", "Move", "Option", "Pondering",
    "Position", "Referee", "Refusal", "Result", "Rules", "Score", "Turn", "Unsupported", "Variation",
    "open_async_engine", "open_engine", "position", "rules_of", "run_engine",
]  # fmt: skip
