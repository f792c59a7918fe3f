"""A surface's polygons and fields at one time."""
from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ._c import Array
from .surface import Surface


@dataclass
class Snapshot:
    points: Array
    face_offsets: Array
    face_vertices: Array
    fields: dict[str, Array]  # as stored: per face, or per point
    per_point: set[str]
    areas: Array | None = None  # if only these are known, each face is one point: its centre
    from_file: bool = False  # the faces are a geometry file's, which may be wound either way

    def on_faces(self, name: str) -> Array:
        """Point data become the mean of each face's corners."""
        values = self.fields[name].astype(float)
        if name not in self.per_point:
            return values
        sums = np.add.reduceat(values[self.face_vertices], self.face_offsets[:-1])
        return (sums.T / np.diff(self.face_offsets)).T

    def same_polygons(self, other: "Snapshot") -> bool:
        """Wherever they stand."""
        return (
            np.array_equal(self.face_offsets, other.face_offsets)
            and np.array_equal(self.face_vertices, other.face_vertices)
            and self.points.shape == other.points.shape
        )

    def same_faces(self, other: "Snapshot") -> bool:
        rounding = 1e-5 * np.ptp(self.points, axis=0).max()
        return self.same_polygons(other) and np.allclose(self.points, other.points, 0, rounding)

    def surface(self) -> Surface:
        if self.areas is not None:
            return Surface(self.points, self.areas)
        return Surface.from_polygons(self.points, self.face_offsets, self.face_vertices)

    def marks(self) -> Array:
        """A point just off each face, which tells a baffle's two sides apart."""
        faces = self.surface()
        widths = np.linalg.norm(faces.areas, axis=1, keepdims=True) ** 0.5
        return faces.centres + 0.1 * faces.areas / widths.clip(1e-300)

    def only(self, faces: Array) -> "Snapshot":
        """These faces, without fields."""
        sizes = np.diff(self.face_offsets)[faces]
        offsets = np.r_[0, np.cumsum(sizes)]
        corners = np.repeat(self.face_offsets[faces] - offsets[:-1], sizes) + np.arange(offsets[-1])
        used, vertices = np.unique(self.face_vertices[corners], return_inverse=True)
        return Snapshot(self.points[used], offsets, vertices, {}, set())
