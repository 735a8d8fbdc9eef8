"""What an adapter or a profile may say about a Tak engine."""

from typing import Annotated, Literal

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
        Meta(description="The komis that it plays, in flats. By default those that it declares, or else 0."),
    ] = None
    komi_unit: Annotated[
        Literal["flats", "halves"] | None,
        Meta(description="What its option `komi` counts. If nothing shows that, only komi 0 is played."),
    ] = None
    reads_2a1: Annotated[
        bool,
        Meta(
            description="Whether it reads `2a1` as a first move. If not, it gets a later position as a TPS."
        ),
    ] = False
    writes_2a1: Annotated[
        bool,
        Meta(description="Whether its own `2a1` begins a double black stack, for a host of its dialect."),
    ] = False
    reserves_in_positions: Annotated[
        bool,
        Meta(description="Whether a Tak engine's `Flats` and `Caps` also hold for a position given as TPS."),
    ] = True
