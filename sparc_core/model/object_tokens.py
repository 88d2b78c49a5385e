"""The default network's inputs: tokens that pair an image point with a CAD point, and a context.

Vectors are expressed in the current pose's frame, so that the network need not learn rotations.
B counts boxes, and N points. Stored weights depend on every layout and constant here.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import one_hot, softsign

from sparc_core.cad.classes import NETWORK_CATEGORIES
from sparc_core.model.batch import Batch
from sparc_core.model.inputs import MAPS, SOURCES, SURFACE
from sparc_core.model.layout import ChannelLayout
from sparc_core.model.network import Tokens
from sparc_core.model.poses import Poses
from sparc_core.model.priors import HIDDEN, PRIOR

SAMPLE = ChannelLayout(  # what is known of a pixel before any pose, in the camera's frame
    point=3,  # zero where the depth is unknown
    normal=3,
    ray=3,  # the point at a depth of one
    known=1,  # 1 if the pixel is in the image and has depth
    image_margin=1,  # the distance to the image's border
    in_box=2,  # the position in the 2D box, whose sides are at −1 and 1
    box_margin=1,  # the distance to the 2D box's border; negative outside it
    height=1,  # above the floor
    normal_up=1,  # the normal's component against gravity
    in_mask=1,  # 1 or −1; 0 off the image, and for a box without a mask
)
_SAMPLE_VECTORS, _SAMPLE_SCALARS = SAMPLE.span("point", "ray"), SAMPLE.span("known", "normal_up")

DISTANCES = ChannelLayout(  # from a token's image point to the model
    unit_point=3,  # from the centre, in sizes of the 3D box
    point=3,  # from the centre, in metres
    past_high_faces=3,  # beyond the 3D box's +x, +y and +z faces
    past_low_faces=3,
    gap=3,  # from the token's CAD point
    gap_along_normal=1,
    gap_along_ray=1,
)
TOKEN = ChannelLayout(
    distances=DISTANCES.width,
    normal=3,
    cad_point=3,  # in the unit box
    cad_normal=3,
    normal_dot_cad_normal=1,
    ray_dot_cad_normal=1,
    ray_dot_normal=1,
    heading_error=1,  # zero where an upright surface is parallel to a side of the 3D box
    depth=1,
    sample_scalars=_SAMPLE_SCALARS.stop - _SAMPLE_SCALARS.start,
    is_cad=1,  # 1 if the pair was made from its CAD point, 0 if from its pixel
    tilt_error=1,  # zero where the model's up is the true up
    in_mask=1,
    mask_and_box=1,  # 1 in the mask but outside the 3D box; −1 in the 3D box but outside the mask
)
CONTEXT = ChannelLayout(  # what all the tokens of a box share
    category=len(NETWORK_CATEGORIES),  # all zero for a hidden class
    depth_source=len(SOURCES),
    log_size=3,
    size=3,
    camera_position=3,
    unit_camera_position=3,  # in sizes of the 3D box
    camera_x_axis=3,
    camera_z_axis=3,
    tilt=2,  # the true up vector's x and z
    box=4,  # the 2D box's sides, from −1 to 1 across the image
    box_cut=4,  # 1 for each side that lies on the image's border
    outline_error=4,  # from each side to that of the projected model
    has_floor=1,
    camera_height=1,
    floor_gap=1,  # from the floor up to the 3D box's underside
    underside=1,  # its height, if the camera is at its usual height
    camera_pitch=1,
    focal_length=1,
)

USUAL_CAMERA_HEIGHT = 1.4  # metres
USUAL_FOCAL_LENGTH = 0.9  # image widths
CUBE_LOG_PROPORTION = -0.55  # the log of a cube's side over its diagonal
FACE_TOLERANCE = 0.03  # metres beyond the 3D box that still count as in it
MAX_IN_BOX = 2  # the limit of a sample's `in_box`


@dataclass(frozen=True)
class Gains:
    """Factors that bring features to about unit range. Each is named for its feature.

    Distances then pass through softsign, so a gain of 25 makes a feature change fastest over the
    first 1/25 m.
    """

    image_margin: float = 12
    box_margin: float = 6
    height: float = 4
    unit_point: float = 1.5
    past_faces: float = 6
    gap: float = 7
    gap_along_normal: float = 25
    gap_along_ray: float = 10
    heading_error: float = 3
    depth: float = 0.3
    tilt_error: float = 2
    tilt: float = 8
    box_cut: float = 8  # it rises from 0 to 1 over the outer eighth of each half of the image
    outline_error: float = 4
    floor_gap: float = 5
    against_usual_size: float = 2
    against_proportions: float = 4
    outside: float = 20
    mask: float = 2
    prior: float = 3  # of all `PRIOR` features, so that their weights grow quickly from zero


GAINS = Gains()


def dot(a: Tensor, b: Tensor) -> Tensor:
    """Of vectors that lie along axis 1, which is kept."""
    return (a * b).sum(1, keepdim=True)


def normalised(vectors: Tensor) -> Tensor:
    return vectors * (dot(vectors, vectors) + 1e-12).rsqrt()


def image_samples(batch: Batch, pixels: Tensor) -> Tensor:
    """(B, 2, N) pixels to (B, SAMPLE.width, N) samples."""
    values, centres = batch.read(pixels)
    extent, low, high = batch.extent, batch.box[..., :1], batch.box[..., 1:]
    margin = (torch.minimum(pixels, extent - pixels) / extent).amin(1, keepdim=True)
    in_image = margin >= 0
    known = (values[:, MAPS["depth"]] > 0) & in_image
    values = values * known
    rays, up = batch.rays(centres), batch.up[:, None]
    points, normals = rays * values[:, MAPS["depth"]], values[:, MAPS["normal"]]
    in_box = (2 * pixels - low - high) / (high - low)
    off_center = in_box.abs().amax(1, keepdim=True)
    floor = batch.floor[:, None, None]
    return SAMPLE.join(
        point=points,
        normal=normals,
        ray=rays,
        known=known,
        image_margin=softsign(GAINS.image_margin * margin),
        in_box=in_box.clamp(-MAX_IN_BOX, MAX_IN_BOX),
        box_margin=softsign(GAINS.box_margin - GAINS.box_margin * off_center),
        height=softsign(GAINS.height * (up @ points + floor)) * (known & (floor > 0)),
        normal_up=up @ normals,
        in_mask=batch.in_mask(pixels) * in_image,
    )


def object_tokens(batch: Batch, samples: Tensor, poses: Poses, cad_count: int) -> Tokens:
    """First `cad_count` CAD points, each paired with the pixel that it projects to. Then the
    image `samples`, each paired with its nearest CAD point."""
    center, rotation, size = poses.center[..., None], poses.rotation, poses.size[..., None]
    surface, cad_points = batch.placed(poses, cad_count)
    cad_pixels = batch.project(cad_points)
    image = torch.cat([image_samples(batch, cad_pixels), samples], 2)
    count, known = image.shape[2], image[:, SAMPLE["known"]]

    camera_position = -rotation.mT @ center
    vectors = rotation.mT[:, None] @ image[:, _SAMPLE_VECTORS].unflatten(1, (3, 3))
    point, normal, ray = vectors[:, 0] + camera_position, vectors[:, 1], vectors[:, 2]
    unit_point = point / size
    cad = torch.cat([surface, batch.shapes.closest(batch.shape, unit_point[..., cad_count:])], 2)
    cad_point, cad_normal = cad[:, SURFACE["point"]], normalised(cad[:, SURFACE["normal"]] / size)
    gap = torch.addcmul(point, cad_point, size, value=-1)
    half_size = size / 2
    distances = DISTANCES.join(
        unit_point=GAINS.unit_point * unit_point,
        point=point,
        past_high_faces=GAINS.past_faces * (point - half_size),
        past_low_faces=-GAINS.past_faces * (point + half_size),
        gap=GAINS.gap * gap,
        gap_along_normal=GAINS.gap_along_normal * dot(gap, cad_normal),
        gap_along_ray=GAINS.gap_along_ray * dot(gap, ray),
    )
    image_points, in_mask = image[:, SAMPLE["point"]], image[:, SAMPLE["in_mask"]]
    outside = (point.abs() - half_size).amax(1, keepdim=True) - FACE_TOLERANCE
    misplaced = (softsign(GAINS.outside * outside) * in_mask).relu() * in_mask * known
    features = TOKEN.join(
        distances=softsign(distances) * (2 * known),
        normal=normal,
        cad_point=2 * cad_point,
        cad_normal=cad_normal,
        normal_dot_cad_normal=dot(normal, cad_normal),
        ray_dot_cad_normal=dot(ray, cad_normal),
        ray_dot_normal=dot(ray, normal),
        heading_error=GAINS.heading_error * normal[:, :1] * normal[:, 2:],
        depth=GAINS.depth * image_points[:, 2:],
        sample_scalars=image[:, _SAMPLE_SCALARS],
        is_cad=(torch.arange(count, device=image.device) < cad_count).expand_as(known),
        tilt_error=GAINS.tilt_error * (normal[:, 1:2] - image[:, SAMPLE["normal_up"]]),
        in_mask=GAINS.mask * in_mask,
        mask_and_box=GAINS.mask * misplaced,
    )
    context = _context(batch, poses, camera_position[..., 0], cad_pixels)
    context = torch.cat([context, _prior_features(batch, poses.size)], 1)
    return Tokens(features, context, image_points, cad_points)


def _prior_features(batch: Batch, size: Tensor) -> Tensor:
    """(B, PRIOR.width), for poses of this (B, 3) size."""
    is_hidden = (batch.category == HIDDEN)[:, None]
    has_usual_size = is_hidden & (batch.usual_size[:, :1] > 0)
    against_usual_size = (size / batch.usual_size.where(has_usual_size, size)).log()
    stretch = (size / batch.proportions).log()
    features = PRIOR.join(
        is_hidden=is_hidden.float(),
        has_usual_size=has_usual_size.float(),
        against_usual_size=softsign(GAINS.against_usual_size * against_usual_size),
        log_proportions=softsign(batch.proportions.log() - CUBE_LOG_PROPORTION),
        against_proportions=softsign(
            GAINS.against_proportions * (stretch - stretch.mean(1, keepdim=True))
        ),
    )
    return GAINS.prior * features


def _context(batch: Batch, poses: Poses, camera_position: Tensor, cad_pixels: Tensor) -> Tensor:
    """(B, CONTEXT.width), from the (B, 3) position and the (B, 2, M) projected CAD points."""
    box, extent, floor = batch.box, batch.extent, batch.floor[:, None]
    up = (batch.up[:, None] @ poses.rotation)[:, 0]
    outline = torch.minimum(torch.stack(cad_pixels.aminmax(dim=2), 2).clamp(0), extent)
    box_size = box[..., 1:] - box[..., :1]
    has_floor = floor > 0
    underside = dot(batch.up, poses.center) - poses.size[:, 1:2] / 2  # its height above the camera
    sides = 2 * (box / extent).flatten(1) - 1
    return CONTEXT.join(
        category=one_hot(batch.category, HIDDEN + 1)[:, :HIDDEN],
        depth_source=one_hot(batch.source, len(SOURCES)),
        log_size=poses.size.log(),
        size=poses.size - 1,
        camera_position=softsign(camera_position) * 2,
        unit_camera_position=softsign(camera_position / poses.size),
        camera_x_axis=poses.rotation[:, 0],
        camera_z_axis=poses.rotation[:, 2],
        tilt=softsign(GAINS.tilt * up[:, ::2]),
        box=sides,
        box_cut=(GAINS.box_cut * sides.abs() - (GAINS.box_cut - 1)).clamp(0),
        outline_error=softsign(GAINS.outline_error * (outline - box) / box_size).flatten(1),
        has_floor=has_floor,
        camera_height=(floor - USUAL_CAMERA_HEIGHT) * has_floor,
        floor_gap=softsign(GAINS.floor_gap * (underside + floor)) * has_floor,
        underside=underside + USUAL_CAMERA_HEIGHT,
        camera_pitch=batch.up[:, 2:],
        focal_length=batch.focal[:, 0] / extent[0] - USUAL_FOCAL_LENGTH,
    )
