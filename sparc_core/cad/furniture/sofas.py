"""Upholstered seats: straight and L-shaped sofas, armchairs and ottomans."""

from itertools import pairwise

import numpy as np

from sparc_core.cad.furniture.parts import FABRICS, METALS, WOODS, Design, across
from sparc_core.geometry import Symmetry


def sofa(design: Design) -> None:
    style = design.pick_style(straight=56, single=10, chaise=12, corner=16, ottoman=6)
    depth = design.between(0.76, 1.05)
    if style == "ottoman":
        _ottoman(design)
    elif style == "single":
        upholstered(design, design.between(0.75, 1.15), depth, seats=1)
    elif style == "straight":
        width = design.between(1.3, 2.5)
        upholstered(
            design, width, depth, seats=design.pick((1, 2, 2) if width < 1.8 else (2, 3, 3))
        )
    else:
        wing = design.between(0.5, 0.9) if style == "chaise" else design.between(0.7, 1.9)
        upholstered(design, design.between(2.0, 3.2), depth, design.pick((3, 4)), wing)


def upholstered(design: Design, width: float, depth: float, seats: int, wing: float = 0) -> None:
    """A seat with its back at z = `depth` / 2. A wing reaches forward from one end."""
    cover, soft = design.pick(FABRICS), design.between(0.03, 0.1)
    feet, seat = design.pick((0.03, 0.05, 0.1, 0.17)), design.between(0.39, 0.49)
    top, thickness = design.between(0.68, 1.0), depth * design.between(0.12, 0.24)
    arm = 0 if design.chance(0.14) else min(design.between(0.07, 0.28), 0.2 * width)
    arm_top = min(top, seat + design.between(0.1, 0.3))
    front, rear, deck = -depth / 2, depth / 2, seat - design.between(0.1, 0.16)
    inner, loose = rear - thickness, design.chance(0.65)
    frame_top = top - loose * design.between(0.02, 0.14)
    wood, side = design.pick(WOODS + METALS), design.pick((-1, 1))
    design.legs(width / 2 - 0.07, depth / 2 - 0.07, feet + 0.01, 0.028, wood)
    design.cushion(across(width), (feet, deck), (front + 0.01, rear - 0.02), cover, 0.025)
    with design.turned((1, 0, 0), design.between(0, 0.14), (0, feet, inner)):
        design.cushion(across(width), (feet, frame_top), (inner, rear), cover, soft)
    for left, right in pairwise(np.linspace(arm - width / 2, width / 2 - arm, seats + 1)):
        design.cushion((left, right), (deck - 0.02, seat), (front, inner + 0.05), cover, soft)
        if loose:
            with design.turned((1, 0, 0), 0.2, (0, seat, inner)):
                design.cushion(
                    (left, right), (seat, top), (inner - 0.14, inner + 0.02), cover, soft
                )
    open_arms = design.chance(0.18)
    for end in (-1, 1) if arm else ():
        x = (end * width / 2, end * (width / 2 - arm))
        if open_arms:
            design.box(x, (arm_top - 0.035, arm_top), (front, rear), wood)
            design.box(
                across(0.05, sum(x) / 2), (feet, arm_top - 0.01), (front, front + 0.05), wood
            )
        else:
            design.cushion(x, (feet, arm_top), (front + 0.02, rear - 0.01), cover, 1.2 * soft)
    if not wing:
        return
    outer, reach = side * width / 2, (front - wing, front + 0.05)
    x = (outer, outer - side * depth * 0.92)
    design.cushion(x, (feet, deck), reach, cover, 0.025)
    design.cushion(x, (deck - 0.02, seat), reach, cover, soft)
    for foot in (x[0] - side * 0.07, x[1] + side * 0.07):
        design.rod((foot, 0, reach[0] + 0.07), (foot, feet + 0.01, reach[0] + 0.07), 0.028, wood)
    if design.style == "corner":
        back = (outer, outer - side * (thickness + 0.1 * loose))
        design.cushion(back, (feet, top), (reach[0], rear), cover, soft)
        if arm and design.chance(0.6):
            design.cushion(x, (feet, arm_top), (reach[0] - 0.01, reach[0] + arm), cover, soft)


def _ottoman(design: Design) -> None:
    width, depth, feet = (
        design.between(0.5, 1.2),
        design.between(0.45, 0.8),
        design.between(0.03, 0.14),
    )
    design.legs(width / 2 - 0.06, depth / 2 - 0.06, feet + 0.01, 0.025, design.pick(WOODS))
    height = (feet, design.between(0.36, 0.48))
    design.cushion(across(width), height, across(depth), design.pick(FABRICS), 0.06)
    design.symmetry = Symmetry.HALF
