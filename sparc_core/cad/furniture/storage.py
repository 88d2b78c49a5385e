"""Cabinets (free-standing, built-in, wall and corner) and bookshelves."""

from itertools import pairwise, product

import numpy as np

from sparc_core.cad.furniture.parts import BLACK, METALS, PAINTS, WOODS, Color, Design, Span, across
from sparc_core.geometry import Symmetry

# The ranges of width, height and depth.
CABINET_SIZES = {
    "base": ((0.45, 3.2), (0.82, 0.95), (0.55, 0.68)),
    "base_corner": ((1.2, 3.2), (0.84, 0.95), (0.56, 0.66)),
    "wall": ((0.45, 2.8), (0.38, 1.05), (0.3, 0.42)),
    "wall_corner": ((1.0, 2.8), (0.6, 1.05), (0.3, 0.38)),
    "wardrobe": ((0.55, 2.2), (1.6, 2.35), (0.42, 0.66)),
    "dresser": ((0.6, 1.6), (0.7, 1.35), (0.4, 0.56)),
    "file": ((0.36, 0.55), (0.55, 1.4), (0.45, 0.72)),
    "bedside": ((0.36, 0.62), (0.45, 0.75), (0.34, 0.5)),
    "media": ((0.9, 2.0), (0.38, 0.7), (0.35, 0.55)),
}


def fronts(
    design: Design, x: Span, y: Span, z: float, columns: int, rows: int, color: Color
) -> None:
    """Doors (one row) or drawers, with handles, on the face at `z`."""
    metal = design.pick(METALS)
    spans = pairwise(np.linspace(*x, columns + 1)), pairwise(np.linspace(*y, rows + 1))
    for number, ((left, right), (low, high)) in enumerate(product(*spans)):
        design.box(
            (left + 0.005, right - 0.005), (low + 0.005, high - 0.005), (z - 0.018, z), color
        )
        if rows == 1 and high - low > 0.3:
            handle = (
                across(0.015, left + 0.05 if number % 2 else right - 0.05),
                across(0.14, sum(y) / 2),
            )
        else:
            handle = across(0.13, (left + right) / 2), across(0.015, (low + high) / 2)
        design.box(*handle, (z - 0.036, z - 0.018), metal)


def cabinet(design: Design) -> None:
    style = design.pick_style(
        base=20, base_corner=6, wall=17, wall_corner=4, wardrobe=14, dresser=13, file=11, bedside=8,
        media=7,
    )  # fmt: skip
    width, height, depth = (design.between(*limits) for limits in CABINET_SIZES[style])
    color = design.pick(WOODS + PAINTS)
    cabinet_run(design, across(width), height, depth, color)
    if style.endswith("corner"):
        side, length = design.pick((-1, 1)), design.between(0.4, 1.8)
        with design.wing(side, width, depth):
            cabinet_run(design, across(length, side * (width + length) / 2), height, depth, color)


def cabinet_run(design: Design, x: Span, height: float, depth: float, color: Color) -> None:
    style, width = design.style, x[1] - x[0]
    z, bottom, top = across(depth), 0.0, height
    if style in ("dresser", "bedside", "media") and design.chance(0.45):
        bottom = design.between(0.06, 0.2)
        design.legs(width / 2 - 0.04, depth / 2 - 0.04, bottom, 0.025, color)
    elif not style.startswith("wall"):
        bottom = 0.1 if style.startswith("base") else 0.04
        design.box(x, (0, bottom), (z[0] + 0.6 * bottom, z[1]), BLACK if bottom > 0.05 else color)
    if style.startswith("base") or (style != "file" and design.chance(0.4)):
        top -= 0.03
        design.box(x, (top, height), (z[0] - 0.03, z[1]), design.pick((color, *PAINTS)))
    columns = max(1, round(width / design.between(0.4, 0.65)))
    if style in ("media", "bedside") and design.chance(0.5):
        niche = bottom + (top - bottom) * design.between(0.4, 0.65)
        carcass(design, x, [niche, top], z, columns, 0.02, color, backed=True)
        top = niche
    design.box(x, (bottom, top), z, color)
    rows = 1
    if style in ("dresser", "file", "bedside") and design.chance(0.8):
        rows = max(1, round((top - bottom) / design.between(0.18, 0.34)))
    elif style.startswith("base") and design.chance(0.7):
        fronts(design, x, (top - 0.16, top), z[0], columns, 1, color)
        top -= 0.16
    fronts(design, x, (bottom, top), z[0], columns, rows, color)


def carcass(
    design: Design,
    x: Span,
    levels: list[float],
    z: Span,
    columns: int,
    board: float,
    color: Color,
    backed: bool,
) -> None:
    """Shelves whose tops are at `levels`, between uprights."""
    y = (levels[0] - board, levels[-1] - board / 2)
    for middle in np.linspace(x[0] + board / 2, x[1] - board / 2, columns + 1):
        if design.style == "rack":
            for post in (z[0] + board / 2, z[1] - board / 2):
                design.box(across(board, middle), (0, y[1]), across(board, post), color)
        else:
            design.box(across(board, middle), y, z, color)
    for level in levels:
        design.box(
            (x[0] + 0.002, x[1] - 0.002), (level - board, level), (z[0] + 0.002, z[1]), color
        )
    if backed:
        design.box(x, y, (z[1] - 0.01, z[1] + 0.002), color)
    design.shelves += [(low, high - board) for low, high in pairwise(levels)]


def bookshelf(design: Design) -> None:
    style = design.pick_style(case=55, cubes=17, rack=16, long=12)
    width = design.between(1.6, 3.6) if style == "long" else design.between(0.5, 1.5)
    height = design.between(0.7, 1.3) if design.chance(0.35) else design.between(1.4, 2.25)
    depth, board = (
        design.between(0.24, 0.5 if style == "rack" else 0.42),
        design.between(0.018, 0.04),
    )
    color, plinth = design.pick(WOODS + PAINTS), design.between(0.04, 0.12)
    rows = max(2, round(height / design.between(0.29, 0.44)))
    columns = max(1, round(width / (0.38 if style == "cubes" else design.between(0.7, 1.1))))
    levels = np.linspace(plinth, height, rows + 1).tolist()
    backed = style != "rack" and design.chance(0.5 if style == "cubes" else 0.9)
    carcass(design, across(width), levels, across(depth), columns, board, color, backed)
    if style != "rack":
        design.box(across(width), (0, plinth - board), across(depth), color)
    if not backed:
        design.symmetry = Symmetry.HALF
    elif rows > 3 and design.chance(0.2):
        fronts(design, across(width), (plinth, levels[2]), -depth / 2, 2 * columns, 1, color)
        del design.shelves[:2]
