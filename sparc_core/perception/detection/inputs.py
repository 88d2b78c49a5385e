"""The maps that the detector's network reads beside the encoder's features."""

from dataclasses import dataclass

import cv2
import numpy as np

from sparc_core.datasets.frame import DepthMap
from sparc_core.geometry import Array, Camera, turn
from sparc_core.geometry.depth import as_seen_by, depth_normals, depth_points
from sparc_core.geometry.gravity import estimate_gravity
from sparc_core.geometry.rotation import upright
from sparc_core.perception.pictures import resampled

MAP_PIXELS = 4  # along the side of one of the encoder's patches
CELLS = 2  # along the side of a patch; each cell makes a prediction

# The channels of `Maps.view`.
COLOR, POSITION, RAY = slice(0, 3), slice(3, 5), slice(5, 7)
VIEW_CHANNELS = 7
# The channels of `Maps.geometry`.
POINT, HEIGHT, NORMAL = slice(0, 3), slice(3, 4), slice(4, 7)
RELIEF, IS_MEASURED, HAS_FLOOR = slice(7, 8), slice(8, 9), slice(9, 10)
GEOMETRY_CHANNELS = 10

_FARTHEST = 12.0  # metres; depth beyond this counts as unknown
_RELIEF_GAIN = 20  # a step of 5% in depth gives a relief of about one


@dataclass(frozen=True, eq=False)
class Maps:
    view: Array
    """(H, W, VIEW_CHANNELS): colour, position in the image from 0 to 1, and the ray's slopes."""
    geometry: Array
    """(H, W, GEOMETRY_CHANNELS), in the level frame; all zero without depth."""
    level_from_camera: Array
    """The rotation into the level frame: +Y is up, and X and Z run along the walls."""

    @property
    def has_depth(self) -> bool:
        return bool(self.geometry[..., IS_MEASURED].any())


def make_maps(image: Array, camera: Camera, depth: DepthMap | None, grid: tuple[int, int]) -> Maps:
    """`grid` is the encoder's patches across and down."""
    camera = camera.resized(grid[0] * MAP_PIXELS, grid[1] * MAP_PIXELS)
    color = resampled(image, camera.width, camera.height).astype(np.float32)
    color = (color - color.mean(axis=(0, 1))) / (color.std() + 8)
    position = pixel_positions(camera.width, camera.height)
    view = np.dstack([color, position, camera.ray_grid()[..., :2]])
    metres = as_seen_by(depth.metres, depth.camera, camera) if depth else np.zeros(view.shape[:2])
    measured = (metres > 0) & (metres < _FARTHEST)
    if not measured.any():
        return Maps(view, np.zeros((*view.shape[:2], GEOMETRY_CHANNELS), np.float32), np.eye(3))
    return Maps(view, *_geometry(np.where(measured, metres, 0).astype(np.float32), camera))


def pixel_positions(width: int, height: int) -> Array:
    """(height, width, 2): each pixel's centre, as shares of the image's width and height."""
    across, down = ((np.arange(count, dtype=np.float32) + 0.5) / count for count in (width, height))
    return np.dstack(np.meshgrid(across, down))


def _geometry(metres: Array, camera: Camera) -> tuple[Array, Array]:
    gravity, filled = estimate_gravity(metres, camera), _holes_filled(metres)
    rotation = _level_from_camera(gravity.up, depth_normals(metres, camera))
    maps = np.zeros((*metres.shape, GEOMETRY_CHANNELS), np.float32)
    maps[..., POINT] = depth_points(filled, camera) @ rotation.T
    maps[..., NORMAL] = depth_normals(filled, camera) @ rotation.T
    maps[..., RELIEF] = np.tanh(_RELIEF_GAIN * (filled / cv2.blur(filled, (5, 5)) - 1))[..., None]
    maps[..., IS_MEASURED] = metres[..., None] > 0
    if gravity.floor is not None:
        maps[..., HEIGHT], maps[..., HAS_FLOOR] = maps[..., POINT][..., 1:2] + gravity.floor, 1
    return maps, rotation


def _holes_filled(metres: Array) -> Array:
    """Each pixel without depth takes that of the nearest with one."""
    _, nearest = cv2.distanceTransformWithLabels(
        (metres == 0).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return metres[metres > 0][nearest - 1]


def _level_from_camera(up: Array, normals: Array) -> Array:
    """Most furniture stands square to the walls, so its box is simplest on their axes."""
    # The camera's forward direction, or its image's up where it looks straight down.
    level = upright(up, np.array([0.0, 0.1 * -up[2], -1])).T
    x, _, z = (normals.reshape(-1, 3) @ level.T).T
    heading = np.angle(((x - 1j * z) ** 4).sum()) / 4  # the same for each of four walls
    return turn((0, 1, 0), -heading) @ level
