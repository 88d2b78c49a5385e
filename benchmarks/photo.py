"""A photo's time and memory, from its file to its alignments."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from benchmarks.timing import Row
from sparc_core.alignment.pipeline import Pipeline

SIZES = {"0.3 megapixel": (640, 480), "12 megapixel": (4032, 3024), "48 megapixel": (8064, 6048)}

# In a process of its own, for the peak memory. The first photo loads the models.
ALIGN_EACH = """
import json, resource, sys, time
from sparc_core.alignment.pipeline import Pipeline
from sparc_core.options import DataOptions

pipeline, seconds = Pipeline(sys.argv[1], DataOptions(depth_model="builtin")), []
for frame in pipeline.dataset:
    start = time.perf_counter()
    assert pipeline.align(frame), "nothing was detected, so nothing was timed"
    seconds.append(time.perf_counter() - start)
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
peak *= 1 if sys.platform == "darwin" else 1024
print(json.dumps([seconds, peak]))
"""


def measure() -> Iterator[Row]:
    room = Image.fromarray(next(iter(Pipeline().dataset)).color())
    with tempfile.TemporaryDirectory() as folder:
        for number, size in enumerate([(800, 600), *SIZES.values()]):
            room.resize(size).save(Path(folder, f"{number}.jpg"), quality=92)
        environment = os.environ | {"SPARC_CACHE": str(Path(folder, ".cache"))}
        output = subprocess.check_output(
            [sys.executable, "-c", ALIGN_EACH, folder], env=environment
        )
    (first, *seconds), peak = json.loads(output)
    yield Row("First photo, with loading the three networks", first, "s")
    for name, value in zip(SIZES, seconds, strict=True):
        yield Row(f"A {name} photo: detect, estimate depth, align", value, "s", 3)
    yield Row("Peak memory for those photos", peak / 1e9, "GB", 2)
