"""What an adapter or a profile may say about a Tak engine."""

from typing import Annotated

from msgspec import Meta, Struct

Size = Annotated[int, Meta(ge=3, le=8)]
Komi = Annotated[float, Meta(ge=-64, le=64, multiple_of=0.5)]


class TakKeys(Struct):
    """Tak's adapter keys."""

    sizes: Annotated[
        list[Size] | None,
        Meta(description="Tak board sizes. An engine's own `size` lines replace the dialect's default."),
    ] = None
    komi: Annotated[
        list[Komi] | None,
        Meta(description="Komis, in flats. By default those that the engine declares, else 0."),
    ] = None
    reserves_in_positions: Annotated[
        bool,
        Meta(description="Whether a Tak engine's `Flats` and `Caps` also hold for a position given as TPS."),
    ] = True
