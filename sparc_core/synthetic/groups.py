"""Furniture as people group it."""

import math

import numpy as np

from sparc_core.synthetic.furnisher import Furnisher
from sparc_core.synthetic.room import Item

WORK_CHAIRS = ("office", "sled", "shell", "dining")


def dining(f: Furnisher) -> None:
    piece, size = f.draw("table", "dining", "meeting", "square", "counter")
    table = f.somewhere(piece.model, size, by_wall=0.25)
    if table is None:
        return
    f.litter(table, 2)
    chair, chair_size = f.draw("chair", *WORK_CHAIRS, *(("armchair", "stool") * f.chance(0.4)))
    disorder, taken = f.rng.uniform(0.03, 0.5), f.rng.uniform(0.4, 1)
    for quarter in range(4):
        length, reach = size[::2] if quarter % 2 == 0 else size[::-2]
        places = max(1, int(length / (chair_size[0] + f.rng.uniform(0.06, 0.3))))
        for x in (np.arange(places) + 0.5) * length / places - length / 2:
            if f.chance(taken):
                away = reach / 2 + chair_size[2] * (
                    f.rng.uniform(-0.2, 0.45) + disorder * f.rng.random()
                )
                spot = table.spot.moved(turn=quarter * math.pi / 2)
                spot = spot.moved(x + f.rng.normal(0, 0.04), 0, away, f.rng.normal(0, disorder))
                _drape(f, f.room.fit(chair.model, spot, chair_size, amid=[table]))


def _drape(f: Furnisher, chair: Item | None) -> None:
    """A coat over the back, or a bag on the seat."""
    if chair and f.chance(0.08 * f.untidiness):
        model, size = f.prop("lump", (0.35, 0.3, 0.12), (0.55, 0.6, 0.22))
        f.room.add(
            model, chair.spot.moved(0, chair.size[1] - size[1] + 0.03, 0.38 * chair.size[2]), size
        )
    elif chair:
        f.litter(chair, 0.4, level=0.52, kinds=["lump", "box"])


def desk(f: Furnisher) -> None:
    piece, size = f.draw("table", "desk", "desk", "dining")
    table = f.somewhere(piece.model, size, by_wall=0.8)
    side = f.side()
    while table:
        screen, screen_size = f.draw("display", "monitor", "tube")
        for x in ((0.0,), (-0.52, 0.52), ())[f.rng.choice(3, p=(0.5, 0.3, 0.2))]:
            back = max(0, size[2] / 2 - screen_size[2] / 2 - f.rng.uniform(0.02, 0.25))
            spot = table.spot.moved(x * screen_size[0], 0, back, 0.5 * x + f.rng.normal(0, 0.2))
            f.on(table, screen.model, screen_size, spot)
        f.litter(table, 5)
        if f.chance(0.85):
            chair, chair_size = f.draw("chair", *WORK_CHAIRS[: f.rng.integers(1, 5)])
            gap, turn = f.rng.uniform(-0.35, 0.45), math.pi + f.rng.normal(0, 0.7)
            _drape(f, f.before(table, chair.model, chair_size, gap, f.rng.normal(0, 0.2), turn))
        if f.chance(0.5):
            under, under_size = f.draw("bin") if f.chance(0.5) else f.draw("cabinet", "file")
            if under_size[1] < size[1] - 0.05:
                spot = table.spot.moved(-side * (size[0] / 2 - under_size[0] / 2 - 0.08))
                f.room.fit(under.model, spot, under_size, amid=[table])
            else:
                f.beside(table, -side, under.model, under_size)
        table = f.beside(table, side, piece.model, size, 0.03) if f.chance(0.3) else None


def lounge(f: Furnisher) -> None:
    piece, size = f.draw("sofa")
    sofa = f.somewhere(piece.model, size, by_wall=0.7, gap=0.25)
    if sofa is None:
        return
    winged = piece.style in ("chaise", "corner")
    for _ in range(f.rng.poisson(1.5 * f.untidiness * (piece.style != "ottoman"))):
        model, pillow = f.prop("lump", (0.35, 0.3, 0.15), (0.6, 0.48, 0.35))
        x, z = size[0] * f.rng.uniform(-0.35, 0.35), size[2] / 2 - f.rng.uniform(0.3, 0.5)
        f.room.add(model, sofa.spot.moved(x, 0.42, z, f.rng.normal(0, 0.4)), pillow)
    low, low_size = f.draw("table", "coffee") if f.chance(0.8) else f.draw("sofa", "ottoman")
    gap = f.rng.uniform(0.25, 0.6) + (0.95 - size[2]) * winged
    front = sofa.model.vertices[sofa.model.vertices[:, 2] < -0.3, 0]
    x = -math.copysign(0.5, front.mean()) if winged else f.rng.normal(0, 0.2)
    if f.chance(0.8) and (
        table := f.before(sofa, low.model, low_size, gap, x, f.rng.normal(0, 0.06))
    ):
        f.litter(table, 4)
        f.stock(table, low)
    _side_tables(f, sofa, 0.35)
    chair, chair_size = f.draw("chair", "armchair")
    for side in (-1, 1):
        if f.chance(0.35):
            spot = sofa.spot.moved(
                side * (size[0] / 2 + 0.5), 0, -1.1, side * f.rng.uniform(0.7, 1.7)
            )
            f.room.fit(chair.model, spot, chair_size)


def _side_tables(f: Furnisher, between: Item, chance: float) -> None:
    piece, size = f.draw("table", "side") if f.chance(0.55) else f.draw("cabinet", "bedside")
    for side in (-1, 1):
        if f.chance(chance) and (table := f.beside(between, side, piece.model, size, 0.15)):
            f.litter(table, 8)


def television(f: Furnisher) -> None:
    screen, screen_size = f.draw("display", "television", "panel")
    if screen.style == "panel":
        f.at_wall(screen.model, screen_size, lift=f.rng.uniform(0.9, 1.5), gap=0.03)
    piece, size = (
        f.draw("cabinet", "media", "dresser") if f.chance(0.7) else f.draw("table", "coffee")
    )
    if stand := f.at_wall(piece.model, size):
        f.stock(stand, piece)
        f.litter(stand, 2)
        if screen.style != "panel":
            f.on(stand, screen.model, screen_size, stand.spot.moved(turn=f.rng.normal(0, 0.12)))


def sleeping(f: Furnisher) -> None:
    piece, size = f.draw("bed")
    if bed := f.at_wall(piece.model, size):
        mattress = bed.pose.place(piece.model.vertices[np.abs(piece.model.vertices[:, 2]) < 0.3])
        level = mattress[:, 1].max(initial=0.55) - 0.05
        for _ in range(f.rng.poisson(3 * f.untidiness * (piece.style != "bunk"))):
            model, heap = f.prop("lump", (0.3, 0.1, 0.3), (0.85 * size[0], 0.26, 1.3))
            x, _, z = f.rng.uniform(-0.5, 0.5, 3) * (size - heap)
            f.room.add(model, bed.spot.moved(x, level, z, f.rng.normal(0, 0.25)), heap)
        _side_tables(f, bed, 0.65)


def kitchen(f: Furnisher) -> None:
    piece, size = f.draw("cabinet", "base", "base_corner")
    base = f.at_wall(piece.model, size, gap=0)
    if base is None and piece.style == "base":
        base = f.in_the_open(piece.model, size)
    if base is None:
        return
    run = min(size[2], 0.6)
    worktop = Item(base.model, base.spot.moved(z=(size[2] - run) / 2), np.array([*size[:2], run]))
    f.litter(worktop, 5)
    for side in (-1, 1):
        appliance = f.prop("box", (0.6, size[1], 0.6), (0.85, size[1] + f.chance(0.5) * 1.3, 0.75))
        if f.chance(0.6) and (machine := f.beside(base, side, *appliance, gap=0.03)):
            more, more_size = f.draw("cabinet", "base", "wardrobe")
            f.beside(machine, side, more.model, more_size, gap=0.02)
    upper, upper_size = f.draw("cabinet", "wall", "wall_corner")
    lift = f.rng.uniform(1.3, 1.55)
    if upper.style == "wall":
        x = f.side() * (size[0] - upper_size[0]) / 2
        spot = base.spot.moved(x, lift, (size[2] - upper_size[2]) / 2)
        hung = f.room.fit(upper.model, spot, upper_size)
    else:
        hung = f.at_wall(upper.model, upper_size, lift, gap=0)
    if hung and upper.style == "wall" and f.chance(0.4):
        soffit = (upper_size[0] + f.rng.uniform(0, 1), 1, upper_size[2] + 0.02)
        f.room.add(f.room.items[0].model, hung.spot.moved(y=upper_size[1]), soffit)


def storage(f: Furnisher) -> None:
    piece, size = f.draw("bookshelf") if f.chance(0.5) else f.draw("cabinet")
    hung = piece.style.startswith("wall") or (size[1] < 1 and size[2] < 0.35 and f.chance(0.3))
    item, side = f.at_wall(piece.model, size, hung * f.rng.uniform(1.1, 1.5), 0.06), f.side()
    while item:
        f.stock(item, piece)
        if not piece.style.endswith("corner"):
            f.litter(item, 4)
        item = f.beside(item, side, piece.model, size, 0.03) if f.chance(0.3) else None


def bathing(f: Furnisher) -> None:
    piece, size = f.draw("bathtub")
    if tub := f.at_wall(piece.model, size, gap=0):
        for side in (-1, 1):
            if f.chance(0.6):
                partition = np.array([0.12, f.room.size[1], size[2] + f.rng.uniform(0, 0.3)])
                f.beside(tub, side, f.room.items[0].model, partition, gap=0)
        if f.chance(0.55):
            model, curtain = f.prop("curtain", (0.25, 1.5, 0.08), (0.7 * size[0], 1.8, 0.14))
            x = f.side() * (size[0] - curtain[0]) / 2
            f.room.add(model, tub.spot.moved(x, f.rng.uniform(0.1, 0.45), -size[2] / 2), curtain)
    f.at_wall(*f.prop("toilet", (0.4, 0.7, 0.62), (0.48, 0.82, 0.74)))
    vanity, vanity_size = f.draw("cabinet", "base")
    vanity_size[0] = min(vanity_size[0], 1.3)
    if basin := f.at_wall(vanity.model, vanity_size, gap=0):
        f.litter(basin, 5, kinds=["vessel"])


def bins(f: Furnisher) -> None:
    piece, size = f.draw("bin")
    anchors = [item for item in f.room.items if item.labelled and item.spot.y == 0]
    if anchors and f.chance(0.35):
        item = f.beside(anchors[f.rng.integers(len(anchors))], f.side(), piece.model, size, 0.2)
    else:
        item = f.somewhere(piece.model, size, by_wall=0.85, gap=0.5)
    side = f.side()
    while item:
        if f.chance(0.4):
            f.room.add(
                f.prop("lump", 0, 1)[0],
                item.spot.moved(y=size[1] * f.rng.uniform(0.1, 0.45)),
                size * 0.68,
            )
        if f.chance(0.5):
            piece, size = f.draw("bin")
        item = f.beside(item, side, piece.model, size) if f.chance(0.35) else None


def seating(f: Furnisher) -> None:
    piece, size = f.draw("chair")
    item = f.somewhere(piece.model, size, by_wall=0.45, gap=0.4)
    side = f.side()
    if item and f.chance(0.3):
        _side_tables(f, item, 0.6)
    while item:
        _drape(f, item)
        item = f.beside(item, side, piece.model, size, 0.25) if f.chance(0.5) else None
