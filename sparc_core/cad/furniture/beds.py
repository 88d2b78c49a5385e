"""Beds: platform, framed, day and bunk beds."""

import numpy as np

from sparc_core.cad.furniture.parts import (
    FABRICS,
    PAINTS,
    QUADRANTS,
    WHITE,
    WOODS,
    Color,
    Design,
    across,
)


def bed(design: Design) -> None:
    style = design.pick_style(framed=62, divan=30, bunk=8)
    width = (
        design.between(0.9, 1.15)
        if style == "bunk" or design.chance(0.35)
        else design.between(1.35, 2)
    )
    length, frame = design.between(1.9, 2.2), design.pick(WOODS + PAINTS[:3])
    top = design.between(0.42, 0.75) if design.chance(0.88) else design.between(0.75, 0.98)
    deck = top - design.between(0.16, 0.28)
    x, z = across(width), across(length)
    base = 0.03 if style == "divan" else max(0.05, deck - design.between(0.08, 0.25))
    design.box(x, (base, deck), z, frame)
    design.legs(width / 2 - 0.05, length / 2 - 0.05, base + 0.01, 0.035, frame)
    bedding(design, width, length, deck, top)
    if style == "bunk":
        upper = design.between(1.25, 1.5)
        design.box(x, (upper - 0.1, upper), z, frame)
        bedding(design, width, length, upper, upper + 0.18)
        for side, end in QUADRANTS:
            post = across(0.06, side * width / 2), across(0.06, end * length / 2)
            design.box(post[0], (0, upper + 0.35), post[1], frame)
        for edge in z:
            board(design, width, edge, upper, upper + 0.35, frame)
    elif style == "framed" or design.chance(0.4):
        board(
            design,
            width + design.pick((0, 0.06, 0.12)),
            z[1],
            0,
            top + design.between(0.15, 0.75),
            frame,
        )
        if style == "framed" and design.chance(0.45):
            board(design, width, z[0], 0, top + design.between(-0.05, 0.25), frame)


def bedding(design: Design, width: float, length: float, deck: float, top: float) -> None:
    design.cushion(across(width - 0.02), (deck, top), across(length - 0.04), WHITE, 0.07)
    if design.chance(0.75):
        hang = max(0.05, top - design.between(0.12, 0.5))
        spread = (-length / 2 - 0.01, length * design.between(0.05, 0.3))
        design.cushion(
            across(width + 0.05), (hang, top + 0.035), spread, design.pick(FABRICS), 0.09
        )
    if design.chance(0.8):
        count, thickness = 1 + (width > 1.3), design.between(0.1, 0.17)
        with design.turned((1, 0, 0), -design.between(0, 0.6), (0, top, length / 2 - 0.45)):
            for middle in (np.arange(count) + 0.5) * width / count - width / 2:
                spot = across(0.4, length / 2 - 0.27)
                design.cushion(
                    across(0.6, middle), (top - 0.02, top + thickness), spot, WHITE, 0.08
                )


def board(design: Design, width: float, z: float, low: float, top: float, color: Color) -> None:
    if design.chance(0.65):
        design.cushion(
            across(width), (low, top), across(design.between(0.04, 0.12), z), color, 0.02
        )
        return
    design.box(across(width), (top - 0.08, top), across(0.04, z), color)
    for x in np.linspace(0.025 - width / 2, width / 2 - 0.025, design.pick((2, 5, 7, 9))):
        design.box(across(0.045, x), (low, top - 0.01), across(0.035, z), color)
