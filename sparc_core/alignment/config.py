"""The thresholds and weights of the steps around the network. Lengths are in metres.

SPARC-Net predicts an error for each of a box's six faces, called a face error below.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class RetrievalConfig:
    """Choosing a CAD model for a box that names none."""

    candidates: int = 4
    """Models that the index proposes and the network scores. A named model is tried as often."""
    gallery_candidates: int = 24
    """The same, for a person to choose from."""
    free_space_margin: float = 0.1
    """A cell is empty where the measured surface lies at least this far behind it."""


@dataclass(frozen=True)
class JointConfig:
    """The `joint` step, in which objects share one up direction and one floor."""

    max_lean_degrees: float = 10
    """An object that leans more has really fallen over, and is not straightened."""
    agreement: float = 3.0
    """Two faces are taken to meet if they are within this many times their summed errors."""
    floor_error: float = 0.01
    """The error of a floor that the depth map shows."""
    look_alike_agreement: float = 0.6
    """Chairs share a size if their sizes are within this share of `agreement`."""
    max_overlap_share: float = 0.4
    """Solid neighbours are moved apart only if they overlap by less than this share of a width."""


@dataclass(frozen=True)
class ShapeConfig:
    """The `shape` step, which bends a model's cage to the depth points."""

    min_points: int = 15
    max_points: int = 1200
    rounds: int = 10
    step_length: float = 1.4
    """Each update is lengthened by this factor, since reweighted least squares converges slowly."""
    effective_points: int = 300
    """A view's points weigh as much as this many of the model's own samples."""
    normal_weight: float = 0.08
    """When points are matched, a unit of difference between normals counts as this distance."""
    plane_distance: float = 0.06
    """Within this, a gap is measured to the nearest point's plane; beyond it, to the point."""
    free_space_margin: float = 0.04
    """A sample is in empty space where the measured surface lies at least this far behind it."""
    sensor_noise: float = 0.005
    robust_scale: float = 0.25
    """Gaps between `sensor_noise` and this pull equally hard. Larger ones pull less."""
    max_residual: float = 0.15
    """The most that one point adds to the misfit."""
    face_error_share: float = 0.65
    face_sigma: float = 0.026
    """The prior on each face: `face_error_share` of its face error, plus this."""
    rotation_sigma: float = 0.002
    """In radians."""
    cage_sigma: float = 0.2
    """The prior on each plane of the cage, as a share of the box."""
    other_models: int = 5
    """In a scene, this many other models are bent too, and the closest is kept."""


@dataclass(frozen=True)
class AssociationConfig:
    """Deciding which views show one object."""

    min_overlap: float = 0.2
    """The share of one box, or of its points, that must lie in the other."""
    box_margin: float = 0.05
    """3D boxes grow by this before their overlap is measured."""
    surface_tolerance: float = 0.05
    """A point is visible in a view if it is this near to that view's depth."""
    image_box_margin: float = 0.05
    """2D boxes grow by this share of their size before points are tested against them."""
    min_visible_share: float = 0.15
    min_visible_points: int = 8
    """A view must show this many of another object's points, and that share, to reject it."""
    min_share_in_box: float = 0.6
    """Of those visible points, this share must lie in the view's 2D box."""
    max_points: int = 400
    """Depth points that stand for an object."""
    max_views_compared: int = 8
    max_views_fitted: int = 16
    frames_at_once: int = 64
    max_views_kept: int = 24
    """After every `frames_at_once` frames their views join objects, which keep this many each."""


@dataclass(frozen=True)
class DoublesConfig:
    """Finding two detected objects that are really one."""

    max_overlap: float = 0.4
    """Two solids are one if more than this share of the smaller box lies in the larger."""
    min_thickness: float = 0.5
    """For that, no side of a box counts as less than this share of its middle side."""
    min_support_share: float = 0.6
    """Views under the losing class shape the object if they have this share of its support."""
    small_volume: float = 0.1
    """A class whose usual volume is below this share of another's may stand in the other's box."""
    max_shared_surface: float = 0.6
    """Two objects are one if their masks claim more than this share of each other's points."""
    surface_tolerance: float = 0.05
    min_visible_share: float = 0.3
    """Masks are compared only where they see this share of the other object's points."""


@dataclass(frozen=True)
class VotingConfig:
    """The probability that a detected object is real: a logistic function of `Votes`.

    The weights were fitted on the built-in detector's results in held-back synthetic rooms.
    """

    best_score_weight: float = 5.0
    mean_score_weight: float = 4.9
    frame_count_weight: float = 0.95
    """Of the count's logarithm."""
    max_frame_count: int = 10
    """More frames add nothing, because they repeat one another's mistakes."""
    seen_through_weight: float = -3.8
    in_view_weight: float = 1.5
    bias: float = -6.6
    min_existence: float = 0.4
    min_pose_score: float = 0.05
    """An object is left out if it is less likely to be real, or if no model fits it in any view."""
    points: int = 64
    """Of each object's depth points, and of its model, that are looked for in every frame."""
    surface_tolerance: float = 0.04
    """A point is visible if it is this near to a frame's depth, for each metre of its distance."""
    fully_visible: float = 0.5
    """A frame that shows this share of an object's points has a whole vote."""
    min_detection_weight: float = 0.25
    """The least vote of a frame that did detect the object."""
    free_space_margin: float = 0.15


@dataclass(frozen=True)
class KeyframeConfig:
    """Choosing the frames of a long scan that the detector searches.

    The distance between two frames combines how far the camera has moved, and how far the point
    that it looks at has.
    """

    short_scan: int = 60
    """A scan of at most this many frames keeps them all."""
    look_distance: float = 2.0
    spacing: float = 0.5
    """Keyframes are added until every frame is this near to one."""
    usual_count: int = 150
    max_spacing: float = 1.2
    """Beyond `usual_count` keyframes, more are added only for frames farther away than this."""
    sharpness_candidates: int = 3
    """Of the frames near a chosen one, this many of the slowest are read, and the sharpest wins."""


@dataclass(frozen=True)
class FusionConfig:
    """One box from several views' boxes."""

    max_views: int = 60
    base_weight: float = 0.1
    """Added to each view's score, to give its weight in the vote on the heading."""
    heading_tolerance_degrees: float = 15
    """Views agree on the heading if they are this near, but for quarter turns."""
    max_heading_logit: float = 4
    """Limits one view's say in which side is the front."""
    other_heading_weight: float = 0.05
    """The weight of the faces of a view that disagrees on the heading."""
    robust_scale: float = 0.04
    """A face farther from the median than this plus twice its error has little weight."""
    outlier_share: float = 0.1
    """The share of a view's points, at each end of an axis, that may belong to something else."""
    min_points: int = 20
    """A view with fewer points does not enlarge the box."""
    views_per_outlier: int = 6
    """For every so many views, the one that reaches farthest is ignored."""
    max_growth: float = 8
    """Points move a face by at most this many face errors: farther ones are a neighbour's."""


@dataclass(frozen=True)
class ChoiceConfig:
    """Choosing an object's model and heading from several views."""

    views: int = 4
    """The best-scored views, in which the network scores each candidate."""
    candidates: tuple[int, int, int, int] = (5, 2, 2, 2)
    """Models tried at the present heading, and at each quarter turn from it."""
    min_heading_logit: float = -2.0
    """Another heading is tried only above this."""
    heading_weight: float = 2.0
    misfit_weight: float = 100.0
    """A candidate's score is its match logit, plus and minus these times the two terms."""
    look_alike_tolerance: float = 0.1
    """Two objects of a class look alike if their sizes differ by less than this share."""
    look_alike_bonus: float = 2.0
    """Added to the score of a look-alike's model, so that it wins unless clearly worse."""
    look_alike_candidates: int = 2


@dataclass(frozen=True)
class FloorConfig:
    """Finding a scene's floor, and standing an object on it."""

    frames: int = 16
    """Frames whose depth is read."""
    tolerance: float = 0.15
    """Level surfaces within this of the lowest are the floor."""
    max_gap: float = 0.3
    """An object whose bottom is farther from the floor hangs, or stands on something else."""
    max_lean_degrees: float = 25


@dataclass(frozen=True)
class OneObjectConfig:
    """Aligning one object against the other frames that show it."""

    frames_compared: int = 200
    views: int = 5
    search_margin: float = 0.5
    """Frames are ranked by how well they show the object's box, grown by this."""
    surface_tolerance: float = 0.1
    min_visible_points: int = 30
    """A frame is used if this many of the model's samples lie on its depth."""
    min_share_in_mask: float = 0.6
    """A detector's mask is the object's if it holds this share of those samples."""


@dataclass(frozen=True)
class AlignmentConfig:
    retrieval: RetrievalConfig = RetrievalConfig()
    joint: JointConfig = JointConfig()
    shape: ShapeConfig = ShapeConfig()
    association: AssociationConfig = AssociationConfig()
    doubles: DoublesConfig = DoublesConfig()
    voting: VotingConfig = VotingConfig()
    floor: FloorConfig = FloorConfig()
    one_object: OneObjectConfig = OneObjectConfig()
    fusion: FusionConfig = FusionConfig()
    choice: ChoiceConfig = ChoiceConfig()
    detected_box_error: float = 0.15
    """The face error of a detector's 3D box. The `joint` step starts by weighing it in."""
    scale_iterations: int = 2
    """Refinements of each object, before it votes on the scale of estimated depth."""
    object_scale_error: float = 0.2
    """The error, in log scale, of the depth scale that a frame's objects imply.

    It does not shrink with their number, because they share one camera and one floor.
    """
