"""Depth estimates on disk, keyed by pixels, camera and model. The least recently used go first."""

import hashlib
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from sparc_core.datasets.frame import DepthMap
from sparc_core.errors import InputError
from sparc_core.files.writing import cache_folder, replacing
from sparc_core.geometry import Array, Camera

MAX_BYTES = 512 * 2**20
_VERSION = 3  # raise it when the same model would give another estimate


class EstimateCache:
    """Where the cache cannot be read or written, the estimate is computed again."""

    def __init__(self, model: Path, max_bytes: int = MAX_BYTES) -> None:
        self._folder = cache_folder("depth-estimates")
        self._max_bytes = max_bytes
        files = sorted(model.iterdir()) if model.is_dir() else [model]
        stamps = [(file.resolve(), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        self._model = repr((_VERSION, stamps))

    def estimate(self, image: Array, camera: Camera, compute: Callable[[], DepthMap]) -> DepthMap:
        key = hashlib.sha256(f"{self._model}{camera}".encode() + image.tobytes())
        path = self._folder / f"{key.hexdigest()}.npz"
        with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return _read(path, camera)
        depth = compute()
        with suppress(OSError, InputError):
            _write(path, depth)
            self._prune()
        return depth

    def _prune(self) -> None:
        entries = [(file.stat(), file) for file in self._folder.glob("*.npz")]
        total = 0
        for status, file in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
            total += status.st_size
            if total > self._max_bytes:
                file.unlink(missing_ok=True)


def _read(path: Path, camera: Camera) -> DepthMap:
    with path.open("rb") as file, np.load(file) as maps:
        metres, normals, uncertainty = maps["metres"], maps.get("normals"), maps.get("uncertainty")
    path.touch()
    return DepthMap(metres, camera.resized(*metres.shape[::-1]), "estimate", normals, uncertainty)


def _write(path: Path, depth: DepthMap) -> None:
    maps = {"metres": depth.metres, "normals": depth.normals, "uncertainty": depth.uncertainty}
    with replacing(path) as draft:
        present = {name: values for name, values in maps.items() if values is not None}
        np.savez(draft, allow_pickle=False, **present)
