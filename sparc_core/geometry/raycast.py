"""Ray casting against triangle meshes, with Embree."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from sparc_core.geometry.camera import Camera
from sparc_core.geometry.rotation import Array, unit
from sparc_core.geometry.transform import Rigid


@dataclass(frozen=True, eq=False)
class Hits:
    """What each ray met first. The arrays have the rays' leading axes."""

    distance: Array  # in lengths of the ray's direction; 0 for a miss
    mesh: Array  # −1 for a miss
    face: Array
    _face_normals: Array
    _directions: Array

    @property
    def normal(self) -> Array:
        """Facing the ray, whichever way the triangle is wound; zero for a miss."""
        normals = np.where(self.mesh[..., None] >= 0, self._face_normals, 0)
        side = np.einsum("...i,...i->...", normals, self._directions)
        return unit(normals) * np.where(side > 0, np.float32(-1), np.float32(1))[..., None]


class Raycaster:
    def __init__(self, meshes: Sequence[tuple[Array, Array]]) -> None:
        """Each mesh is its (V, 3) vertices and (F, 3) faces."""
        self._scene = EmbreeScene()
        self._meshes = [
            TriangleMesh(self._scene, np.array(vertices, np.float32), np.array(faces, np.int32))
            for vertices, faces in meshes
        ]

    def cast(self, origins: Array, directions: Array) -> Hits:
        shape = np.broadcast_shapes(origins.shape, directions.shape)
        starts, ways = (
            np.array(np.broadcast_to(rays, shape), np.float32, order="C").reshape(-1, 3)
            for rays in (origins, directions)
        )
        found = self._scene.run(starts, ways, output=1)
        mesh = found["geomID"].reshape(shape[:-1])
        return Hits(
            np.where(mesh >= 0, found["tfar"].reshape(shape[:-1]), np.float32(0)),
            mesh,
            found["primID"].reshape(shape[:-1]),
            found["Ng"].reshape(shape),
            ways.reshape(shape),
        )

    def view(self, camera: Camera, world_from_camera: Rigid | None = None) -> Hits:
        """One ray for each pixel: `distance` is z-depth, and normals are in the meshes' frame."""
        pose = world_from_camera or Rigid.identity()
        return self.cast(pose.translation, camera.ray_grid() @ pose.rotation.T.astype(np.float32))
