"""What an adapter or a profile may say about a Tak engine."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Size = Annotated[int, Meta(ge=3, le=8)]
Komi = Annotated[float, Meta(ge=-64, le=64, multiple_of=0.5)]


class TakKeys(Struct):
    """Tak's adapter keys."""

    sizes: Annotated[
        list[Size] | None,
        Meta(description="The sizes to announce. By default the engine's own list, or else the dialect's."),
    ] = None
    komi: Annotated[
        list[Komi] | None,
        Meta(description="The engine's komis, in flats. By default those that it declares, or else 0."),
    ] = None
    komi_unit: Annotated[
        Literal["flats", "halves"] | None,
        Meta(description="What the engine's option `komi` counts."),
    ] = None
    reads_2a1: Annotated[
        bool,
        Meta(description="Whether the engine reads `2a1` as the first move of a double black stack."),
    ] = False
    writes_2a1: Annotated[
        bool,
        Meta(description="Whether the engine may itself open with `2a1`, under a host of its own dialect."),
    ] = False
    reserves_in_positions: Annotated[
        bool,
        Meta(description="Whether a Tak engine's `Flats` and `Caps` also hold for a position given as TPS."),
    ] = True
