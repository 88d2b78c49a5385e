"""The default network's sizes, and the limits for any network's, which come from users' files."""

from typing import Annotated

from msgspec import Meta, Struct

from sparc_core.cad.surface import SURFACE_POINTS

Side = Annotated[int, Meta(ge=8, le=4096)]
CadCount = Annotated[int, Meta(ge=1, le=SURFACE_POINTS)]
Count = Annotated[int, Meta(ge=1, le=50_000)]
CountOrNone = Annotated[int, Meta(ge=0, le=50_000)]
Width = Annotated[int, Meta(ge=1, le=4096)]


class ObjectNetConfig(Struct, frozen=True, forbid_unknown_fields=True):
    image_size: tuple[Side, Side] = (160, 120)
    cad_points: CadCount = 96
    box_points: Count = 160
    context_points: CountOrNone = 64
    token_width: Width = 64
    heads: Width = 12
    width: Width = 256

    @property
    def token_count(self) -> int:
        return self.cad_points + self.box_points + self.context_points
