"""The random changes that make training examples as imperfect as real inputs."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sparc_core.datasets.frame import DepthMap
from sparc_core.geometry import Array
from sparc_core.geometry.gravity import Gravity
from sparc_core.model.inputs import FrameMaps

MIRROR = np.array([-1, 1, 1], np.float32)  # swaps left and right, in the camera or in a model


@dataclass(frozen=True)
class Augmentation:
    """The defaults are the `default` preset's. A sigma is the standard deviation of a log."""

    box_error: float = 0.12
    """The most that a side of the 2D box usually moves, as a share of the box."""
    best_box_error: float = 0.2
    """Each box's limit is drawn between this share of `box_error` and all of it."""
    bad_side_share: float = 0.04
    """The share of sides that move `bad_side_factor` times as far, as when a box misses a part."""
    bad_side_factor: float = 3.3
    box_error_of_image: float = 0.0
    """The most that a side moves besides, as a share of the image."""
    max_side_shift: float = 0.4
    """The limit of the whole move, as a share of the box. Below a half, so sides cannot cross."""

    mask_share: float = 0.6
    """How often the box comes with a mask, where the true one is known."""

    other_model_share: float = 0.7
    """How often the network is given another model of the class, as real ones never match."""
    random_model_share: float = 0.45
    """How often that model is any one. Otherwise it is the closest of `model_candidates`."""
    model_candidates: int = 8
    hidden_other_model_share: float = 0.4
    """Replaces `other_model_share` for a hidden class, whose models are usually a user's own."""
    unrelated_model_share: float = 0.02
    """How often the model is one of any class. Its score must then be low."""
    cuboid_share: float = 0.07
    """How often a hidden class is given a plain box, as one with no model is."""
    turned_model_share: float = 0.4
    """How often the model is given 0 to 3 quarter turns, so that its shape, and not its class,
    must show which way it faces."""
    hidden_turned_model_share: float = 0.8
    """The same, for a hidden class."""

    hidden_class_share: float = 0.25
    """How often a class that the network has an input for is hidden from it."""
    proportions_sigma: float = 0.25
    """The most error in each of the model's proportions. Most examples have far less."""
    unknown_size_share: float = 0.4
    """How often a class has no usual size."""
    usual_size_sigma: tuple[float, float] = (0.2, 0.12)
    """The most error in a usual size's scale, and in each of its sides."""
    wrong_size_share: float = 0.1
    """How often its scale has an error of `wrong_size_sigma` besides."""
    wrong_size_sigma: float = 0.7

    mirror_share: float = 0.5
    """The share of frames that are flipped left to right, with their models."""
    size_sigma: float = 0.035
    """Of a factor that scales the whole room."""
    unanchored_share: float = 0.5
    """The share of estimated depth maps whose scale is left wrong, for the network to predict."""
    unanchored_scale_sigma: float = 0.25
    """Of their scale error."""
    anchored_scale_sigma: float = 0.06
    """Of the error that remains in the others, whose scale has been corrected."""
    depth_noise: float = 0.0
    """The most, in metres, that each pixel's depth changes in `noisy_depth_share` of the frames."""
    noisy_depth_share: float = 0.5
    color_jitter: float = 0.0
    """The most that the brightness, and each colour channel, changes, as a share."""


class AugmentedFrame(NamedTuple):
    maps: FrameMaps
    object_scale: float  # multiplies the true centres and sizes, to match the scaled depth
    log_scale: float  # of the factor that would give the depth its true scale


def augment_frame(
    rng: np.random.Generator,
    depth: DepthMap,
    color: Array | None,
    gravity: Gravity,
    config: Augmentation,
    mirrored: bool,
) -> AugmentedFrame:
    metres, camera, source, normals = depth.metres, depth.camera, depth.source, depth.normals
    up, log_scale = gravity.up, 0.0
    object_scale = depth_scale = np.exp(rng.normal(0, config.size_sigma))
    if source == "estimate" and rng.random() < config.unanchored_share:
        # In use, the first alignment is to depth of the wrong scale. The true poses get it too.
        log_scale = rng.normal(0, config.unanchored_scale_sigma)
        object_scale = depth_scale = np.exp(-log_scale)
    elif source == "estimate":
        source = "anchored"
        depth_scale = depth_scale * np.exp(rng.normal(0, config.anchored_scale_sigma))
    if config.depth_noise and rng.random() < config.noisy_depth_share:
        noise = rng.uniform(-config.depth_noise, config.depth_noise, metres.shape)
        metres = np.where(metres > 0, np.maximum(metres + noise, 0), 0)
    if color is not None:
        *channel_gains, brightness = 1 + rng.uniform(-1, 1, 4) * config.color_jitter
        color = (color * np.multiply(channel_gains, brightness)).clip(0, 255).astype(np.uint8)
    if mirrored:
        metres, up = metres[:, ::-1], up * MIRROR
        camera = replace(camera, cx=camera.width - 1 - camera.cx)
        color = None if color is None else color[:, ::-1]
        normals = None if normals is None else normals[:, ::-1] * MIRROR
    metres = (metres * np.float32(depth_scale)).astype(np.float32, copy=False)
    depth = DepthMap(metres, camera, source, normals)
    gravity = Gravity(up, gravity.floor and gravity.floor * depth_scale)
    maps = FrameMaps.of(depth, (camera.width, camera.height), color, gravity)
    return AugmentedFrame(maps, object_scale, log_scale)


def augment_usual_sizes(
    rng: np.random.Generator, own: Array, medians: Array, config: Augmentation
) -> Array:
    """(B, 3) sizes between each object's own and its class's median, with errors; or zeros."""
    column = len(own), 1
    usual = own * (medians / own) ** (2 * rng.random(column)).clip(max=1)
    scale_sigma, side_sigma = config.usual_size_sigma
    error = rng.normal(0, scale_sigma, column) + rng.normal(0, side_sigma, own.shape)
    error *= rng.random(column)
    is_wrong = rng.random(column) < config.wrong_size_share
    error += is_wrong * rng.normal(0, config.wrong_size_sigma, column)
    return usual * np.exp(error) * (rng.random(column) >= config.unknown_size_share)


def augment_proportions(rng: np.random.Generator, sizes: Array, config: Augmentation) -> Array:
    """(B, 3) sizes of models, each side with an error."""
    sigma = config.proportions_sigma * rng.random((len(sizes), 1)) ** 2
    return sizes * np.exp(sigma * rng.normal(size=sizes.shape))


def augment_boxes(rng: np.random.Generator, boxes: Array, config: Augmentation) -> Array:
    """(B, 4) boxes, in shares of the image, with the errors of detectors and of people."""
    sizes = np.tile(boxes[:, 2:] - boxes[:, :2], 2)
    limit = config.box_error * rng.uniform(config.best_box_error, 1, (len(boxes), 1))
    error = limit * rng.uniform(-1, 1, boxes.shape)
    error *= np.where(rng.random(boxes.shape) < config.bad_side_share, config.bad_side_factor, 1)
    shift = error * sizes + config.box_error_of_image * rng.uniform(-1, 1, boxes.shape)
    max_shift = config.max_side_shift * sizes
    return (boxes + np.clip(shift, -max_shift, max_shift)).clip(0, 1)
