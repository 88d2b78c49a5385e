"""Chairs: dining, office, cantilever and shell chairs, stools and armchairs."""

import math

import numpy as np

from sparc_core.cad.furniture.parts import (
    BLACK,
    FABRICS,
    METALS,
    PAINTS,
    WOODS,
    Color,
    Design,
    across,
)
from sparc_core.cad.furniture.sofas import upholstered
from sparc_core.geometry import Symmetry


def chair(design: Design) -> None:
    style = design.pick_style(dining=32, office=28, sled=10, shell=9, armchair=16, stool=5)
    if style == "armchair":
        upholstered(design, design.between(0.62, 1.0), design.between(0.62, 0.92), seats=1)
        return
    if style == "stool":
        _stool(design)
        return
    office = style == "office"
    width = design.between(0.45, 0.56) if office else design.between(0.39, 0.55)
    depth, seat = width * design.between(0.9, 1.12), design.between(0.42, 0.55 if office else 0.49)
    if style == "dining" and design.chance(0.08):
        seat = design.between(0.6, 0.78)
    frame = design.pick(WOODS + PAINTS[:1] + METALS if style == "dining" else METALS)
    padded = office or design.chance(0.55)
    cover = design.pick(FABRICS if padded or style != "dining" else WOODS)
    thickness = design.between(0.05, 0.11) if padded else design.between(0.02, 0.04)
    design.cushion(across(width), (seat - thickness, seat), across(depth), cover)
    under, radius = seat - thickness, design.between(0.012, 0.028)
    if office or (style == "shell" and design.chance(0.3)):
        star_base(design, under, frame)
    elif style == "sled":
        _sled_base(design, width, depth, under, frame)
    else:
        legged_base(design, width / 2 - radius, depth / 2 - radius, under, radius, frame)
    rise = design.between(0.36, 0.68) if office else design.between(0.3, 0.55)
    with design.turned((1, 0, 0), design.between(0.03, 0.26), (0, seat, depth / 2)):
        if style == "dining" and design.chance(0.6):
            _framed_back(design, width, depth, under, seat + rise, radius, frame)
        else:
            _panel_back(design, width, depth, under, seat + rise, cover, frame)
    if design.chance(0.75 if office else 0.35):
        _arms(design, width, depth, under, seat + design.between(0.16, 0.25), frame, cover)


def legged_base(
    design: Design, half_x: float, half_z: float, height: float, radius: float, color: Color
) -> None:
    design.legs(half_x, half_z, height, radius, color)
    if design.chance(0.5):
        design.box((-half_x, half_x), (height - 0.05, height), (-half_z, half_z), color)
    if design.chance(0.4):
        level = design.between(0.12, 0.25)
        for x in (-half_x, half_x):
            design.rod((x, level, -half_z), (x, level, half_z), 0.7 * radius, color)
        design.rod((-half_x, level, 0), (half_x, level, 0), 0.7 * radius, color)


def star_base(design: Design, height: float, color: Color) -> None:
    reach, spokes, phase = (
        design.between(0.26, 0.35),
        design.pick((5, 5, 5, 4)),
        design.between(0, 7),
    )
    design.rod((0, 0.08, 0), (0, height, 0), 0.028, color)
    design.box(across(0.2), (height - 0.05, height), across(0.24), BLACK)
    for spoke in range(spokes):
        angle = phase + 2 * math.pi * spoke / spokes
        x, z = reach * math.cos(angle), reach * math.sin(angle)
        design.rod((0, 0.13, 0), (x, 0.075, z), 0.027, color, taper=0.7, sides=6)
        design.rod((x - 0.02, 0.03, z), (x + 0.02, 0.03, z), 0.03, BLACK)


def _sled_base(design: Design, width: float, depth: float, height: float, color: Color) -> None:
    radius, closed = design.between(0.011, 0.022), design.chance(0.5)
    front, back = -depth / 2, depth / 2 + 0.04
    for x in across(width):
        design.rod((x, height, front), (x, 0, front), radius, color)
        design.rod((x, radius, front), (x, radius, back), radius, color)
        if closed:
            design.rod((x, 0, back), (x, height, depth / 2), radius, color)
    design.rod((-width / 2, radius, back), (width / 2, radius, back), radius, color)


def _framed_back(
    design: Design, width: float, depth: float, low: float, top: float, radius: float, color: Color
) -> None:
    half, z = width / 2 - radius, depth / 2 - radius
    board, rail = across(0.02, z), design.between(0.05, 0.16)
    for x in (-half, half):
        design.rod((x, low, z), (x, top, z), radius, color)
    design.box((-half, half), (top - rail, top), board, color)
    count, slat = design.pick((1, 2, 3, 4, 5)), design.between(0.02, 0.05)
    if design.chance(0.5):
        for x in np.linspace(-half, half, count + 2)[1:-1]:
            design.box(across(slat if count > 1 else 0.15, x), (low, top), board, color)
    else:
        for y in np.linspace(low + 0.08, top - rail, min(count, 3) + 1)[1:-1]:
            design.box((-half, half), across(1.3 * slat, y), board, color)


def _panel_back(
    design: Design, width: float, depth: float, low: float, top: float, cover: Color, frame: Color
) -> None:
    """A board or pad in three leaves, which curve around the sitter."""
    gap = (top - low) * design.pick((0, 0, 0.2, 0.3, 0.5))
    thickness = design.between(0.02, 0.04 if design.style == "shell" else 0.09)
    half, curve = width * design.between(0.42, 0.53), design.between(0, 0.55)
    y, z = (low + gap, top), across(thickness, depth / 2)
    design.cushion(across(0.9 * half), y, z, cover, 0.015)
    shoulder = (y[0], top - design.between(0, 0.04))
    for side in (-1, 1):
        with design.turned((0, 1, 0), side * curve, (side * 0.4 * half, 0, depth / 2)):
            design.cushion((side * 0.3 * half, side * half), shoulder, z, cover, 0.03)
    if gap:
        for x in (0,) if design.style == "office" else across(1.2 * half):
            design.box(
                across(0.03 if x else 0.08, x), (low, y[0] + 0.1), across(0.025, z[1]), frame
            )
    if design.style == "office" and design.chance(0.12):
        design.cushion(across(0.28), (top - 0.01, top + 0.15), z, cover)


def _arms(
    design: Design, width: float, depth: float, low: float, top: float, frame: Color, cover: Color
) -> None:
    form, pad = design.pick(("post", "loop", "loop", "panel")), design.between(0.03, 0.075)
    front = -depth * design.between(0.2, 0.48)
    back = depth * (0.25 if form == "post" else 0.55)
    for x in across(width + pad):
        if form == "panel":
            design.cushion(across(pad, x), (low, top), (front, back), cover)
            continue
        design.cushion(across(pad, x), (top - 0.03, top), (front, back), frame)
        for z in (0.0,) if form == "post" else (front + 0.02, back - 0.04):
            design.rod((math.copysign(width / 2, x), low, z), (x, top - 0.01, z), 0.016, frame)


def _stool(design: Design) -> None:
    half, height = design.between(0.15, 0.22), design.between(0.42, 0.78)
    corner, under = design.pick((0.03, 1)), height - design.between(0.03, 0.08)
    design.loft([(y, half, half, corner) for y in (under, height)], design.pick(WOODS + FABRICS))
    legged_base(design, 0.68 * half, 0.68 * half, under, 0.017, design.pick(WOODS + METALS))
    design.symmetry = Symmetry.QUARTER
