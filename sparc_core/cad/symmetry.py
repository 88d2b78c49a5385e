"""Finding a mesh's symmetry about its up axis."""

import numpy as np

from sparc_core.cad.model import CadModel
from sparc_core.cad.surface import surface_of
from sparc_core.geometry import Symmetry, turn

# Nearly all of the turned surface must come this near to the surface, in box sizes.
PLANE_TOLERANCE, POINT_TOLERANCE, SHARE = 0.025, 0.11, 0.93
SQUARE_TOLERANCE = 0.1


def detect_symmetry(model: CadModel) -> Symmetry:
    surface = surface_of(model)

    def survives(degrees: float) -> bool:
        turned = surface.points[:400] @ turn((0, 1, 0), np.radians(degrees)).T
        distance, index = surface.tree.query(turned, k=4)
        offsets = turned[:, None] - surface.points[index]
        off_plane = np.abs((offsets * surface.normals[index]).sum(axis=-1))
        near = (off_plane < PLANE_TOLERANCE) & (distance < POINT_TOLERANCE)
        return bool(near.any(axis=1).mean() > SHARE)

    width, _, depth = model.stored_box.size
    if not survives(180):
        return Symmetry.NONE
    if abs(np.log(width / depth)) > SQUARE_TOLERANCE or not survives(90):
        return Symmetry.HALF
    return Symmetry.ROUND if survives(45) else Symmetry.QUARTER
