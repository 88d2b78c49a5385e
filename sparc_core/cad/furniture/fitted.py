"""Storage that is made for its place: corner units, fitted kitchens, hutches and shelving."""

import math
from itertools import pairwise

import numpy as np

from sparc_core.cad.furniture.parts import METALS, PAINTS, WOODS, Color, Design, Span, across
from sparc_core.cad.furniture.storage import CABINET_SIZES, cabinet_run, carcass, fronts
from sparc_core.geometry import Symmetry


def diagonal(design: Design) -> None:
    """A cabinet whose front cuts across a corner. In a kitchen, runs go on along the walls."""
    style = design.pick_style(low_corner=28, tall_corner=27, wall_corner=30, base_corner=15)
    sizes = CABINET_SIZES.get(style)
    if sizes:
        height, depth = (design.between(*limits) for limits in sizes[1:])
        reach = depth + design.between(0.26, 0.4)
    else:
        height = design.between(0.5, 1.1) if style == "low_corner" else design.between(1.3, 2.25)
        reach = design.between(0.55, 1.25)
        depth = reach * design.between(0.08, 0.52)
    side, color, rear = design.pick((-1, 1)), design.pick(WOODS + PAINTS), depth / 2
    nose, edge = rear - reach, reach / 2
    corners = [(-edge, rear), (-edge, -rear), (edge - depth, nose), (edge, nose), (edge, rear)]
    outline = [(side * x, z) for x, z in corners]
    closed = height if sizes or design.chance(0.65) else min(0.85, 0.4 * height)
    design.prism(outline, (0, closed), color)
    middle = np.mean(outline[1:3], axis=0)
    with design.turned((0, 1, 0), side * math.pi / 4, (middle[0], 0, middle[1])):
        span = across(math.sqrt(2) * (reach - depth) - 0.04, middle[0])
        fronts(design, span, (0.05, closed - 0.03), middle[1], design.pick((1, 2)), 1, color)
    if closed < height:
        design.box(across(reach), (0, height), (rear - 0.02, rear), color)
        design.box((side * edge, side * (edge - 0.02)), (0, height), (nose, rear), color)
        for level in np.linspace(closed, height, max(2, round((height - closed) / 0.35)) + 1)[1:]:
            design.prism(outline, (level - 0.025, level), color)
    if sizes and design.chance(0.75):
        length = design.between(0.35, 2.0)
        cabinet_run(design, across(length, -side * (edge + length / 2)), height, depth, color)
    if sizes and design.chance(0.5):
        length = design.between(0.35, 1.3)
        with design.wing(side, reach, depth):
            span = across(length, side * (edge + reach - depth + length / 2))
            cabinet_run(design, span, height, depth, color)


def kitchen(design: Design) -> None:
    """Wall units that step up over a hob or a fridge, and base units around gaps and corners."""
    style = design.pick_style(wall=42, wall_corner=14, base=30, base_corner=14)
    _, height, depth = (design.between(*limits) for limits in CABINET_SIZES[style])
    width, color = design.between(1.1, 3.6), design.pick(WOODS + PAINTS)
    hung = style.startswith("wall")
    bays, height = _wall_bays if hung else _base_bays, max(height, 0.7)
    bays(design, across(width), height, depth, color)
    if style.endswith("corner"):
        side = design.pick((-1, 1))
        for end in (side, -side) if width > 2.2 and design.chance(0.3) else (side,):
            length = design.between(0.5, 1.8)
            with design.wing(end, width, depth):
                bays(design, across(length, end * (width + length) / 2), height, depth, color)


def _bays(design: Design, x: Span) -> list[Span]:
    count = max(1, round((x[1] - x[0]) / design.between(0.55, 0.9)))
    return list(pairwise(np.linspace(*x, count + 1).tolist()))


def _wall_bays(design: Design, x: Span, height: float, depth: float, color: Color) -> None:
    bays = _bays(design, x)
    whole = design.pick(bays)
    for bay in bays:
        short = bay != whole and design.chance(0.45)
        y = (short * height * design.between(0.25, 0.6), height)
        z = (-depth / 2 - (short and design.chance(0.12)) * 0.25, depth / 2)
        if not short and design.chance(0.12):
            carcass(design, bay, np.linspace(0.02, height, 4).tolist(), z, 1, 0.02, color, True)
        else:
            design.box(bay, y, z, color)
            fronts(design, bay, y, z[0], 2, 1, color)


def _base_bays(design: Design, x: Span, height: float, depth: float, color: Color) -> None:
    bays, z = _bays(design, x), across(depth)
    for number, bay in enumerate(bays):
        if 0 < number < len(bays) - 1 and design.chance(0.3):  # for knees, or a dishwasher
            design.box(bay, (height - 0.03, height), (z[0] - 0.03, z[1]), color)
        else:
            cabinet_run(design, bay, height, depth, color)
    if design.chance(0.4):
        design.box(x, (height, height + 0.1), (z[1] - 0.02, z[1]), color)


def hutch(design: Design) -> None:
    """Tall pieces: shelves on a deeper chest, a wall unit around a screen, and lockers."""
    form, design.style = design.pick(("chest", "chest", "screen", "lockers")), "wardrobe"
    width, height = design.between(0.7, 2.2), design.between(1.5, 2.2)
    depth, color = design.between(0.4, 0.6), design.pick(WOODS + PAINTS)
    x, z = across(width), across(depth)
    waist = height if form == "lockers" else design.between(0.5, 0.95)
    design.box(x, (0, waist), z, color)
    fronts(design, x, (0.06, waist), z[0], round(width / 0.4), design.pick((1, 1, 3)), color)
    if form == "screen":
        carcass(design, x, [waist, height - 0.35, height], z, 1, 0.03, color, backed=True)
    elif form == "chest":
        z, closed = (z[0] + design.between(0.08, 0.24), z[1]), design.chance(0.5)
        levels = np.linspace(waist, height, 4).tolist()
        carcass(design, x, levels, z, design.pick((1, 2)), 0.025, color, backed=True)
        if closed:
            fronts(design, x, (levels[design.pick((0, 1))], height), z[0], 2, 1, color)


def shelving(design: Design) -> None:
    """A library's two-sided stacks, leaning ladders, and boards on a wall."""
    style = design.pick_style(stacks=40, ladder=20, wall_boards=40)
    color, spacing = design.pick(WOODS + PAINTS), design.between(0.29, 0.4)
    if style == "stacks":
        width, height = design.between(0.9, 4.2), design.between(1.1, 2.3)
        levels = np.linspace(0.1, height, round(height / spacing)).tolist()
        z = across(design.between(0.45, 0.7))
        carcass(design, across(width), levels, z, round(width / 0.9), 0.025, color, backed=False)
        design.box(across(width), (0, height), across(0.02), color)
        design.symmetry = Symmetry.HALF
        return
    leaning = style == "ladder"
    width, depth = design.between(0.55, 0.9 if leaning else 2.2), design.between(0.22, 0.42)
    levels = (0.12 + spacing * np.arange(design.pick((4, 5, 6) if leaning else (2, 3, 4)))).tolist()
    top = levels[-1] + 0.15
    for level in levels:
        front = leaning * 0.6 * level / top - 1
        design.box(across(width), (level - 0.025, level), (depth * front, 0), color)
    for x in across(width if leaning else 0.7 * width):
        foot = (x, 0, -depth if leaning else -0.01)
        design.rod(foot, (x, top, -0.01), 0.018, color if leaning else METALS[0], sides=4)
    design.shelves += [(low, high - 0.025) for low, high in pairwise(levels)]
