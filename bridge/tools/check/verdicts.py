"""What a check is, and what it can conclude. A check that raises nothing has passed."""

import json
from collections.abc import Awaitable, Callable
from typing import Any, Generic, Literal, TypeVar

from msgspec import Struct, field

from bridge.errors import FLUSH_HINT

P = TypeVar("P")
Level = Literal["must", "should"]
Status = Literal["pass", "fail", "unknown", "skip"]
# A check that has passed may return a setting that the engine's adapter should have.
Run = Callable[[P], Awaitable[str | None]]


class Conclusion(Exception):
    """Ends a check. The message says what was seen, and `fix` is a setting that the engine then needs."""

    def __init__(self, message: str, fix: str | None = None) -> None:
        super().__init__(message)
        self.fix = fix


class Broken(Conclusion):
    """The engine broke the rule."""


class Late(Broken):
    """It missed a tight deadline. That can be the machine's fault, so it counts only if it happens again."""


class Silent(Broken):
    """An answer was due, and the engine neither printed nor computed."""


class Unflushed(Broken):
    """The engine has printed its answer, but keeps it in a buffer."""

    def __init__(self, observed: str) -> None:
        super().__init__(f"{observed}; {FLUSH_HINT}")


class Unknown(Conclusion):
    """What the engine did fits both keeping the rule and breaking it."""


class Inapplicable(Conclusion):
    """The rule does not concern this engine."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Broken(otherwise)


class Check(Struct, Generic[P]):
    """One rule of a protocol, and how to try it with a probe of type `P`. Other trials have no name."""

    run: Run[P]
    name: str = ""
    level: Level = "should"
    clause: str = ""
    workaround: str | None = None
    stage: Literal["new", "greeted", "open"] = "open"  # how far the process has come when it begins
    essential: bool = False  # if it fails, nothing else can be tried
    after: str | None = None  # it does not apply if that check has failed
    dialect: str | None = None  # the one dialect that has this rule


def collect(checks: list[Check[P]]) -> Callable[..., Callable[[Run[P]], None]]:
    """A decorator that adds a function to these checks. Its name is the check's, its docstring the clause."""

    def decorator(level: Level, **more: Any) -> Callable[[Run[P]], None]:
        def add(run: Run[P]) -> None:
            name = run.__name__.strip("_").replace("_", "-")
            checks.append(Check(run, name, level, run.__doc__ or "", **more))

        return add

    return decorator


class Outcome(Struct):
    """How one check went. This is also its form in `check --json`."""

    name: str
    level: str
    clause: str
    status: Status
    observed: str | None = None
    exchange: list[str] = field(default_factory=list)
    workaround: str | None = None


class Findings(Struct):
    """What is learned of an engine in one process and holds for the next. Times are in seconds."""

    verdicts: dict[str, Status] = field(default_factory=dict)
    slowest: dict[str, float] = field(default_factory=dict)  # for each step that it has come through
    quick_moves: list[float] = field(default_factory=list)
    stop_lags: list[float] = field(default_factory=list)
    overruns: list[float] = field(default_factory=list)  # of a `movetime`
    needed: dict[str, Any] = field(default_factory=dict)  # settings that a check has shown it to need
    guessed: dict[str, Any] = field(default_factory=dict)  # and those that it only suggests

    def suggest(self, key: str, value: object, is_sure: bool = True) -> str:
        """Note a setting for the engine's adapter, and give its line."""
        (self.needed if is_sure else self.guessed)[key] = value
        return f"{key} = {json.dumps(value)}"

    def passed(self, check: str) -> bool:
        return self.verdicts.get(check) == "pass"

    def failed(self, check: str) -> bool:
        return self.verdicts.get(check) == "fail"
