"""`sparc align`."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sparc_core.options import DataOptions

SKIPS_SHOWN = 10


def align(
    path: Path,
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    options: Annotated[DataOptions, Parameter(name="*")] = DataOptions(),  # noqa: B008
    weights: Path | None = None,
    iterations: int = 3,
    scene: Annotated[bool, Parameter(negative="")] = False,
    shape: Annotated[bool, Parameter(negative="")] = False,
    device: str = "auto",
) -> None:
    """Align CAD models to the objects in images. Run it again to resume a stopped run.

    Parameters
    ----------
    path
        A data set, one scene, a .sens file, a folder of photos or one photo.
    output
        The predictions file to write.
    weights
        Weights from `sparc train`. Default: those that ship with SPARC.
    iterations
        Refinements of each starting pose.
    scene
        Use the camera poses, and fit each object to all of its views.
    shape
        Also bend each model to its object.
    device
        cpu, cuda or auto.
    """
    from sparc_core.alignment.pipeline import Pipeline

    pipeline = Pipeline(path, options, weights, iterations, device, shape)

    from sparc_core.alignment.batch import align_to_file

    if (predictions := align_to_file(pipeline, output, scene)) is None:
        return
    notes = [f"skipped {name}: {why}" for name, why in predictions.skipped.items()][:SKIPS_SHOWN]
    if not (options.boxes or options.annotations) and (missing := pipeline.detector.missing):
        notes.append(f"the detector cannot find: {', '.join(missing)}; draw those in sparc-gui")
    objects = sum(map(len, predictions.frames.values()))
    skips = f"; {len(predictions.skipped)} frames skipped" if predictions.skipped else ""
    notes.append(
        f"{objects} objects in {len(predictions.frames)} frames written to {output}{skips}"
    )
    print(*(f"sparc: {note}" for note in notes), sep="\n", file=sys.stderr)
