"""Colours that stay apart for colour-blind eyes (Okabe and Ito's)."""

Color = tuple[int, int, int]

PALETTE: tuple[Color, ...] = (
    (230, 159, 0),
    (86, 180, 233),
    (204, 121, 167),
    (0, 114, 178),
    (213, 94, 0),
    (240, 228, 66),
)
TRUTH_COLOR: Color = (0, 158, 115)
